/* Prim's algorithm, for a caller's function: it asks for each distance just once. */
#include "mst/distances.h"

#include "exec/parallel.h"

#include <math.h>

/* An item outside the tree, with its lightest edge into the tree. */
struct outsider {
    struct keyed edge;
    int32_t item;
};

struct finding {
    _Alignas(CACHE_LINE) struct outsider *nearest;
    struct outsider *bad; /* its edge has the bad distance */
};

struct prim {
    const clustr_distances *callback;
    struct outsider *outsiders;
    int32_t newest;
    int64_t grain;
    struct finding *findings;
};

static void relax(void *argument, struct span span)
{
    const struct prim *prim = argument;
    struct finding finding = {.nearest = prim->outsiders + span.begin};
    for (struct outsider *outsider = finding.nearest; outsider < prim->outsiders + span.end;
         outsider++) {
        const int32_t u = MIN(prim->newest, outsider->item);
        const int32_t v = MAX(prim->newest, outsider->item);
        const double weight = prim->callback->measure(prim->callback->user, u, v);
        const struct keyed edge = edge_of(u, v, weight);
        if (!(weight >= 0)) {
            outsider->edge = edge;
            finding.bad = outsider;
            break;
        }
        if (edge_precedes(edge, outsider->edge))
            outsider->edge = edge;
        if (edge_precedes(outsider->edge, finding.nearest->edge))
            finding.nearest = outsider;
    }
    prim->findings[span.index] = finding;
}

/* Brings in the nearest of `count` outsiders. An infinite edge starts a new tree instead. */
static clustr_status grow(clustr_context *context, struct prim *prim, int64_t count,
                          struct forest *forest)
{
    TRY(clu_parallel(context, count, prim->grain, relax, prim));
    forest->distances += count;
    struct outsider *nearest = prim->findings[0].nearest;
    for (int64_t span = 0; span < divide_up(count, prim->grain); span++) {
        const struct finding *finding = &prim->findings[span];
        if (finding->bad) {
            const struct keyed edge = finding->bad->edge;
            return clu_bad_distance(context, edge_u(edge), edge_v(edge), edge_weight(edge));
        }
        if (edge_precedes(finding->nearest->edge, nearest->edge))
            nearest = finding->nearest;
    }
    if (edge_weight(nearest->edge) < INFINITY)
        forest->edges[forest->count++] = nearest->edge;
    prim->newest = nearest->item;
    *nearest = prim->outsiders[count - 1];
    return CLUSTR_OK;
}

clustr_status clu_span_callback(clustr_context *context, const clustr_distances *callback,
                                struct forest *forest)
{
    const int64_t steps = callback->items - 1;
    struct prim prim = {.callback = callback, .grain = 1};
    ALLOCATE(context, prim.outsiders, steps);
    ALLOCATE(context, prim.findings, steps);
    for (int32_t item = 1; item <= steps; item++)
        prim.outsiders[item - 1] = (struct outsider){edge_of(0, item, INFINITY), item};
    for (int64_t left = steps; left > 0; left--) {
        const double done = 1 - pow((double)left / (double)steps, 2);
        TRY(clu_progress(context, "growing the tree", done, done));
        /* A call may take nanoseconds or seconds, so the last step's time sizes the spans. */
        const double start = clu_seconds();
        TRY(grow(context, &prim, left, forest));
        prim.grain = grain_for((int64_t)((clu_seconds() - start) * 1e9) * context->workers / left);
    }
    return CLUSTR_OK;
}
