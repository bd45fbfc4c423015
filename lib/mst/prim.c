/* Prim's algorithm, for distances that can only be looked up: it asks for each pair once. */
#include "base/sized.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/distances.h"
#include "mst/edges.h"

#include <math.h>

enum {
    /* Distances that are fetched together, before any is looked at. */
    BATCH = 256,
    /* A callback's cost is unknown, so it gets short spans. */
    MATRIX_SPAN = 2048,
    CALLBACK_SPAN = 128,
    /* Joined items are swept out once they take one place in so many. */
    SWEEP_SHARE = 32
};

struct finding {
    _Alignas(CACHE_LINE) int64_t nearest; /* a place, or -1 if all in the span have joined */
    int64_t bad;                          /* a place with a bad distance, or -1 */
    double bad_value;
};

/* The items outside the tree, in rising order, each with its lightest edge into the tree. */
struct prim {
    struct distances distances;
    int32_t *items; /* negative once joined */
    int32_t *parents;
    double *weights;
    int64_t count, joined;
    int32_t newest;
    struct finding *findings;
};

static struct keyed edge_at(const struct prim *prim, int64_t place)
{
    return edge_of(prim->parents[place], prim->items[place], prim->weights[place]);
}

static int64_t nearer(const struct prim *prim, int64_t a, int64_t b)
{
    return a < 0 || (b >= 0 && edge_precedes(edge_at(prim, b), edge_at(prim, a))) ? b : a;
}

static void relax(void *argument, struct span span)
{
    const struct prim prim = *(const struct prim *)argument;
    struct finding finding = {.nearest = -1, .bad = -1};
    double least = INFINITY;
    for (int64_t first = span.begin; first < span.end; first += BATCH) {
        double values[BATCH];
        const int64_t count = MIN(BATCH, span.end - first);
        clu_distances_from(&prim.distances, prim.newest, prim.items + first, count, values);
        for (int64_t place = first; place < first + count; place++) {
            const double value = values[place - first];
            if (!(value > prim.weights[place])) {
                if (!(value >= 0) && finding.bad < 0)
                    finding = (struct finding){finding.nearest, place, value};
                if (value < prim.weights[place] || prim.newest < prim.parents[place]) {
                    prim.weights[place] = value;
                    prim.parents[place] = prim.newest;
                }
            }
            if (prim.weights[place] <= least && prim.items[place] >= 0) {
                finding.nearest = nearer(&prim, finding.nearest, place);
                least = prim.weights[place];
            }
        }
    }
    prim.findings[span.index] = finding;
}

static void sweep(struct prim *prim)
{
    int64_t kept = 0;
    for (int64_t place = 0; place < prim->count; place++) {
        prim->parents[kept] = prim->parents[place];
        prim->weights[kept] = prim->weights[place];
        prim->items[kept] = prim->items[place];
        kept += prim->items[place] >= 0;
    }
    prim->count = kept;
    prim->joined = 0;
}

/* Brings in the nearest item. An infinite edge starts a new tree of the forest instead. */
static clustr_status grow(clustr_context *context, struct prim *prim, struct forest *forest)
{
    const int64_t grain = prim->distances.given.measure ? CALLBACK_SPAN : MATRIX_SPAN;
    TRY(clu_parallel(context, prim->count, grain, relax, prim));
    forest->distances += prim->count - prim->joined;
    int64_t nearest = -1;
    for (int64_t span = 0; span < divide_up(prim->count, grain); span++) {
        const struct finding *finding = &prim->findings[span];
        if (finding->bad >= 0) {
            const struct keyed pair = edge_of(prim->newest, prim->items[finding->bad], 0);
            return clu_bad_distance(context, edge_u(pair), edge_v(pair), finding->bad_value);
        }
        nearest = nearer(prim, nearest, finding->nearest);
    }
    if (prim->weights[nearest] < INFINITY)
        forest->edges[forest->count++] = edge_at(prim, nearest);
    prim->newest = prim->items[nearest];
    prim->items[nearest] = -1;
    if (++prim->joined * SWEEP_SHARE > prim->count)
        sweep(prim);
    return CLUSTR_OK;
}

static clustr_status find_tree(clustr_context *context, const clustr_distances *distances,
                               clustr_edge *tree, clustr_mst_report *report)
{
    struct prim prim = {0};
    TRY(clu_check_report(&context->error, report));
    TRY(clu_distances_import(context, distances, &prim.distances));
    const int64_t steps = prim.count = prim.distances.given.items - 1;
    struct forest forest = {0};
    ALLOCATE(context, forest.edges, steps);
    ALLOCATE(context, prim.items, steps);
    ALLOCATE_ZEROS(context, prim.parents, steps);
    ALLOCATE(context, prim.weights, steps);
    ALLOCATE(context, prim.findings, divide_up(steps, CALLBACK_SPAN));
    for (int32_t place = 0; place < steps; place++) {
        prim.items[place] = place + 1;
        prim.weights[place] = INFINITY;
    }
    for (int64_t step = 0; step < steps; step++) {
        const double done = 1 - pow(1 - (double)step / (double)steps, 2);
        TRY(clu_progress(context, "growing the tree", done, done));
        TRY(grow(context, &prim, &forest));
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
