/* The tree of a stored matrix, in a few sweeps through it: most often one or two. Prim's algorithm
 * would read each value once, but half of them down columns, at a cache miss each.
 *
 * While there are many components, a sweep is a round of Boruvka's algorithm, which at least halves
 * them. It also collects all edges below a bar, a few for each item, and Kruskal's algorithm on
 * those does most of the joining. Once few are left, one sweep finds the lightest edge between each
 * two of them. */
#include "base/random.h"
#include "base/union_find.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/lines.h"

#include <math.h>

enum {
    /* A sweep aims at so many light edges for each item, but at no more than one for so many pairs:
     * sorting them should not take longer than the sweep. */
    LIGHT_EDGES_PER_ITEM = 8,
    PAIRS_PER_LIGHT_EDGE = 128,
    /* The bar is the sample of this rank, which makes it good to about a quarter. There is room for
     * this many times the edges that it should let through. */
    BAR_RANK = 16,
    LIGHT_ROOM = 3,
    /* The last sweep goes over all items for each component, so it waits until those have about so
     * many items; and until their pairs take no more room than the light edges. */
    LAST_COMPONENT_ITEMS = 16,
    /* A task of the last sweep reads at most so many lines, all of one component. */
    BATCH_LINES = 256
};

struct sweep {
    struct lines lines;
    struct forest *forest;
    int32_t n, count; /* of items and of components */
    int32_t *sets;
    int32_t *components;
    struct keyed *edges;
    int64_t room;
    _Atomic int64_t light_edges;
    struct keyed *by_component; /* in the last sweep: the items */
    int32_t *batch_starts;
};

static void number_components(struct sweep *sweep)
{
    sweep->count = 0;
    for (int32_t item = 0; item < sweep->n; item++)
        if (sweep->sets[item] < 0)
            sweep->components[item] = sweep->count++;
    for (int32_t item = 0; item < sweep->n; item++)
        sweep->components[item] = sweep->components[sets_find(sweep->sets, item)];
    clu_lines_set_components(&sweep->lines, sweep->components);
}

/* An empty place holds a loop, which joins nothing. */
static void clear_edges(struct keyed *edges, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        edges[i] = edge_of(0, 0, INFINITY);
}

static void join(const struct sweep *sweep, int64_t count)
{
    for (const struct keyed *edge = sweep->edges; edge < sweep->edges + count; edge++)
        if (sets_unite(sweep->sets, edge_u(*edge), edge_v(*edge)))
            sweep->forest->edges[sweep->forest->count++] = *edge;
}

static clustr_status join_in_order(clustr_context *context, const struct sweep *sweep,
                                   int64_t count)
{
    TRY(clu_lines_check(context, &sweep->lines));
    TRY(clu_parallel_sort(context, sweep->edges, count));
    join(sweep, count);
    return CLUSTR_OK;
}

/* A weight that about as many edges between components are below as a sweep aims at. */
static double choose_bar(const struct sweep *sweep)
{
    const int64_t n = sweep->n;
    const int64_t pairs_per_edge = MAX(PAIRS_PER_LIGHT_EDGE, n / (2 * LIGHT_EDGES_PER_ITEM));
    if (n / 2 < pairs_per_edge) /* less than an edge an item would add nothing to Boruvka's */
        return 0;
    double least[BAR_RANK];
    for (int i = 0; i < BAR_RANK; i++)
        least[i] = INFINITY;
    for (int64_t sample = 0; sample < BAR_RANK * pairs_per_edge; sample++) {
        const int32_t a = (int32_t)random_below(0, (uint64_t)sample, n);
        const int32_t b = (int32_t)random_below(1, (uint64_t)sample, n);
        if (sweep->components[a] == sweep->components[b])
            continue;
        const double weight = clu_stored_distance(sweep->lines.matrix, a, b);
        for (int i = BAR_RANK - 1; i >= 0 && weight < least[i]; i--)
            least[i] = i > 0 ? MAX(least[i - 1], weight) : weight;
    }
    return least[BAR_RANK - 1];
}

static void read_lines(void *argument, struct span span)
{
    struct sweep *sweep = argument;
    for (int32_t item = (int32_t)span.begin; item < span.end; item++) {
        const struct nearest *nearest = clu_read_line(&sweep->lines, span.worker, item);
        const int64_t count = nearest->light_count;
        const int64_t start = count ? atomic_fetch_add(&sweep->light_edges, count) : 0;
        if (start + count > sweep->room || sweep->lines.flawed)
            continue;
        for (int64_t i = 0; i < count; i++) {
            const int32_t other = nearest->light[i];
            sweep->edges[start + i] =
                edge_of(item, other, clu_stored_distance(sweep->lines.matrix, item, other));
        }
    }
}

static clustr_status sweep_for_light_edges(clustr_context *context, struct sweep *sweep)
{
    const double bar = choose_bar(sweep);
    for (int64_t worker = 0; worker < context->workers; worker++)
        clu_lines_restart(&sweep->lines, worker, bar);
    sweep->light_edges = 0;
    TRY(clu_parallel(context, sweep->n, grain_for(sweep->n / 8), read_lines, sweep));
    /* Kruskal's algorithm needs all the edges below the bar, or none. */
    TRY(join_in_order(context, sweep, sweep->light_edges <= sweep->room ? sweep->light_edges : 0));
    clear_edges(sweep->edges, sweep->count);
    for (int64_t worker = 0; worker < context->workers; worker++)
        clu_lines_offer(&sweep->lines, worker, sweep->edges);
    join(sweep, sweep->count);
    return CLUSTR_OK;
}

static void read_batches(void *argument, struct span span)
{
    struct sweep *sweep = argument;
    for (int64_t batch = span.begin; batch < span.end; batch++) {
        struct keyed *lightest = sweep->edges + batch * sweep->count;
        clu_lines_restart(&sweep->lines, span.worker, 0);
        for (int32_t i = sweep->batch_starts[batch]; i < sweep->batch_starts[batch + 1]; i++)
            clu_read_line(&sweep->lines, span.worker, (int32_t)sweep->by_component[i].value);
        clear_edges(lightest, sweep->count);
        clu_lines_offer(&sweep->lines, span.worker, lightest);
    }
}

/* After lines of one component alone, each other item's nearest outsider is in that component. */
static clustr_status sweep_for_all_pairs(clustr_context *context, struct sweep *sweep)
{
    ALLOCATE(context, sweep->by_component, sweep->n);
    ALLOCATE(context, sweep->batch_starts, sweep->n + 1);
    struct keyed *items = sweep->by_component;
    for (int32_t item = 0; item < sweep->n; item++)
        items[item] = (struct keyed){sweep->components[item], item};
    TRY(clu_parallel_sort(context, items, sweep->n));
    int64_t batches = 0;
    for (int32_t i = 0; i < sweep->n; i++)
        if (i % BATCH_LINES == 0 || items[i].key != items[i - 1].key)
            sweep->batch_starts[batches++] = i;
    sweep->batch_starts[batches] = sweep->n;
    clu_free(context, sweep->edges);
    ALLOCATE(context, sweep->edges, batches * sweep->count);
    const int64_t values = (int64_t)sweep->n * sweep->n / 2 / MAX(batches, 1);
    TRY(clu_parallel(context, batches, grain_for(values / 4), read_batches, sweep));
    return join_in_order(context, sweep, batches * sweep->count);
}

static bool few_components(const struct sweep *sweep)
{
    const int64_t count = sweep->count;
    return count * LAST_COMPONENT_ITEMS <= sweep->n &&
           count * (count + sweep->n / BATCH_LINES) <= sweep->room;
}

clustr_status clu_sweep_matrix(clustr_context *context, const clustr_distances *matrix,
                               struct forest *forest)
{
    const int64_t n = matrix->items;
    struct sweep sweep = {
        .forest = forest, .n = (int32_t)n, .room = LIGHT_ROOM * LIGHT_EDGES_PER_ITEM * n};
    TRY(clu_lines_create(context, matrix, &sweep.lines));
    ALLOCATE(context, sweep.sets, n);
    ALLOCATE(context, sweep.components, n);
    ALLOCATE(context, sweep.edges, sweep.room);
    sets_reset(sweep.sets, n);
    /* A sweep that adds no edge has found a forest. */
    for (int64_t before = -1; before < forest->count && forest->count < n - 1;) {
        before = forest->count;
        forest->distances += n * (n - 1) / 2;
        number_components(&sweep);
        const double done = 1 - log(sweep.count) / log((double)n);
        const bool last = few_components(&sweep);
        TRY(clu_progress(context, "reading the distances", done, last ? 1 : done));
        if (last)
            return sweep_for_all_pairs(context, &sweep);
        TRY(sweep_for_light_edges(context, &sweep));
    }
    return CLUSTR_OK;
}
