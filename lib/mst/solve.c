#include "mst/solve.h"

#include "mst/boruvka.h"
#include "mst/prim.h"
#include "points/distinct.h"
#include "points/method.h"

static clustr_status run_boruvka(clustr_context *context, const struct cloud *cloud, int64_t method,
                                 struct forest *forest)
{
    if (method == CLUSTR_MST_AUTO)
        TRY(clu_choose_method(context, cloud, cloud->n, &method));
    forest->method = method;
    return clu_boruvka(context, cloud, method, forest);
}

/* A repeated row is a leaf of the tree, since its first copy offers every other row the same weight
 * under a smaller id. It hangs by its lightest edge: to that copy, or to where the copy's own
 * lightest edge leads. The second can win across a divide, or where unequal rows are 0 apart. */
static clustr_status attach_repeats(clustr_context *context, const struct cloud *cloud,
                                    const struct distinct *distinct, struct forest *forest)
{
    struct keyed *lightest;
    ALLOCATE(context, lightest, cloud->n);
    for (int64_t kind = 0; kind < distinct->cloud.n; kind++)
        lightest[distinct->cloud.ids[kind]] = edge_of(0, 0, INFINITY);
    for (int64_t i = forest->count - (distinct->cloud.n - 1); i < forest->count; i++) {
        const struct keyed edge = forest->edges[i];
        if (edge_precedes(edge, lightest[edge_u(edge)]))
            lightest[edge_u(edge)] = edge;
        if (edge_precedes(edge, lightest[edge_v(edge)]))
            lightest[edge_v(edge)] = edge;
    }
    for (int64_t row = 0; row < cloud->n; row++) {
        const int32_t id = cloud_id(cloud, row);
        const int32_t first = distinct->cloud.ids[distinct->kind_of[row]];
        if (id == first)
            continue;
        const struct keyed via = lightest[first];
        const struct keyed beside =
            edge_of(id, edge_u(via) ^ edge_v(via) ^ first, edge_weight(via));
        const struct keyed to_first = edge_of(id, first, 0);
        forest->edges[forest->count++] =
            cloud->divide || edge_precedes(beside, to_first) ? beside : to_first;
    }
    return CLUSTR_OK;
}

clustr_status clu_solve(clustr_context *context, const struct cloud *cloud, int64_t method,
                        struct forest *forest)
{
    if (method == CLUSTR_MST_PRIM || (method == CLUSTR_MST_AUTO && clu_prim_wins(cloud))) {
        forest->method = CLUSTR_MST_PRIM;
        return clu_prim(context, cloud, forest);
    }
    bool repeats;
    TRY(clu_has_many_repeats(context, cloud, &repeats));
    if (!repeats)
        return run_boruvka(context, cloud, method, forest);
    const uint64_t mark = clu_mark(context);
    struct distinct distinct;
    TRY(clu_distinct(context, cloud, &distinct));
    TRY(run_boruvka(context, &distinct.cloud, method, forest));
    TRY(attach_repeats(context, cloud, &distinct, forest));
    clu_release(context, mark);
    return CLUSTR_OK;
}
