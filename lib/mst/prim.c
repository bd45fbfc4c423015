/* Prim's algorithm, for distances that can only be looked up: it asks for each pair once. */
#include "base/sized.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/distances.h"
#include "mst/edges.h"

#include <math.h>

enum {
    /* A shelf's distances are all fetched before any is looked at, so that cache misses overlap. */
    SHELF_ITEMS = 256,
    /* Items for one task. A callback's cost is unknown, so it gets few. */
    MATRIX_SPAN = 2048,
    CALLBACK_SPAN = 128
};

/* Items outside the tree, each with its lightest edge into the tree. An item stays on its shelf, so
 * only that shelf closes the gap when it joins. */
struct shelf {
    _Alignas(CACHE_LINE) int32_t *items; /* rising */
    int32_t *parents;
    double *weights;
    int64_t count;
    int64_t nearest; /* a place */
    int32_t bad;     /* an item with a bad distance, or -1 */
    double bad_value;
};

struct prim {
    struct distances distances;
    struct shelf *shelves;
    int64_t shelf_count;
    int32_t newest;
};

static struct keyed edge_at(const struct shelf *shelf, int64_t place)
{
    return edge_of(shelf->parents[place], shelf->items[place], shelf->weights[place]);
}

static void relax(struct shelf *shelf, int64_t place, int32_t newest, double value)
{
    if (!(value >= 0) && shelf->bad < 0) {
        shelf->bad = shelf->items[place];
        shelf->bad_value = value;
    }
    if (value < shelf->weights[place] || newest < shelf->parents[place]) {
        shelf->weights[place] = value;
        shelf->parents[place] = newest;
    }
    if (edge_precedes(edge_at(shelf, place), edge_at(shelf, shelf->nearest)))
        shelf->nearest = place;
}

static void relax_shelves(void *argument, struct span span)
{
    const struct prim *prim = argument;
    for (int64_t index = span.begin; index < span.end; index++) {
        struct shelf *shelf = &prim->shelves[index];
        const double *weights = shelf->weights;
        double values[SHELF_ITEMS];
        clu_distances_from(&prim->distances, prim->newest, shelf->items, shelf->count, values);
        for (int64_t place = 0, count = shelf->count; place < count; place++)
            if (__builtin_expect(!(values[place] > weights[place]), 0))
                relax(shelf, place, prim->newest, values[place]);
    }
}

static void take_nearest(struct shelf *shelf)
{
    const int64_t gap = shelf->nearest;
    const size_t after = (size_t)(--shelf->count - gap);
    memmove(shelf->items + gap, shelf->items + gap + 1, after * sizeof *shelf->items);
    memmove(shelf->parents + gap, shelf->parents + gap + 1, after * sizeof *shelf->parents);
    memmove(shelf->weights + gap, shelf->weights + gap + 1, after * sizeof *shelf->weights);
    shelf->nearest = 0;
    double least = INFINITY;
    for (int64_t place = 0; place < shelf->count; place++)
        if (shelf->weights[place] <= least &&
            !edge_precedes(edge_at(shelf, shelf->nearest), edge_at(shelf, place))) {
            shelf->nearest = place;
            least = shelf->weights[place];
        }
}

/* Brings in the nearest item. An infinite edge starts a new tree of the forest instead. */
static clustr_status grow(clustr_context *context, struct prim *prim, int64_t outside,
                          struct forest *forest)
{
    const int64_t span = prim->distances.given.measure ? CALLBACK_SPAN : MATRIX_SPAN;
    const int64_t grain = divide_up(span * prim->shelf_count, outside);
    TRY(clu_parallel(context, prim->shelf_count, grain, relax_shelves, prim));
    forest->distances += outside;
    struct shelf *best = prim->shelves;
    for (struct shelf *shelf = best; shelf < prim->shelves + prim->shelf_count; shelf++) {
        if (shelf->bad >= 0)
            return clu_bad_distance(context, MIN(prim->newest, shelf->bad),
                                    MAX(prim->newest, shelf->bad), shelf->bad_value);
        if (shelf->count > 0 && (best->count == 0 || edge_precedes(edge_at(shelf, shelf->nearest),
                                                                   edge_at(best, best->nearest))))
            best = shelf;
    }
    if (best->weights[best->nearest] < INFINITY)
        forest->edges[forest->count++] = edge_at(best, best->nearest);
    prim->newest = best->items[best->nearest];
    take_nearest(best);
    return CLUSTR_OK;
}

static clustr_status stock_shelves(clustr_context *context, struct prim *prim, int64_t count)
{
    struct shelf all;
    ALLOCATE(context, all.items, count);
    ALLOCATE_ZEROS(context, all.parents, count);
    ALLOCATE(context, all.weights, count);
    for (int32_t place = 0; place < count; place++) {
        all.items[place] = place + 1;
        all.weights[place] = INFINITY;
    }
    prim->shelf_count = divide_up(count, SHELF_ITEMS);
    ALLOCATE(context, prim->shelves, prim->shelf_count);
    for (int64_t first = 0; first < count; first += SHELF_ITEMS)
        prim->shelves[first / SHELF_ITEMS] =
            (struct shelf){all.items + first, all.parents + first, all.weights + first,
                           MIN(SHELF_ITEMS, count - first), .bad = -1};
    return CLUSTR_OK;
}

static clustr_status find_tree(clustr_context *context, const clustr_distances *distances,
                               clustr_edge *tree, clustr_mst_report *report)
{
    struct prim prim = {0};
    TRY(clu_check_report(&context->error, report));
    TRY(clu_distances_import(context, distances, &prim.distances));
    const int64_t steps = prim.distances.given.items - 1;
    struct forest forest = {0};
    ALLOCATE(context, forest.edges, steps);
    TRY(stock_shelves(context, &prim, steps));
    for (int64_t step = 0; step < steps; step++) {
        const double done = 1 - pow(1 - (double)step / (double)steps, 2);
        TRY(clu_progress(context, "growing the tree", done, done));
        TRY(grow(context, &prim, steps - step, &forest));
    }
    TRY(clu_parallel_sort(context, forest.edges, forest.count));
    clu_export_forest(&forest, NULL, tree, report);
    return CLUSTR_OK;
}

clustr_status clustr_mst_of_distances(clustr_context *context, const clustr_distances *distances,
                                      clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, find_tree(context, distances, tree, report));
}
