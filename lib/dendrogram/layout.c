/* The order of the leaves, and the coordinates that follow from it. */
#include <clustr/linkage.h>

#include "dendrogram/merges.h"
#include "exec/parallel.h"

static clustr_status lay_out(clustr_context *context, struct merges merges, int64_t *order,
                             double *positions)
{
    TRY(clu_check_merges(context, &merges));
    TRY(clu_note_places(context, merges));
    const int32_t *places = merges.notes;
    for (int64_t item = 0; order && item < merges.n; item++) {
        TRY(heartbeat_at(context, item));
        order[places[item]] = item;
    }
    for (int64_t cluster = 0; positions && cluster <= root_of(merges); cluster++) {
        TRY(heartbeat_at(context, cluster));
        positions[cluster] = cluster < merges.n ? places[cluster]
                                                : (positions[child_of(merges, cluster, LEFT)] +
                                                   positions[child_of(merges, cluster, RIGHT)]) /
                                                      2;
    }
    return CLUSTR_OK;
}

clustr_status clustr_leaf_order(clustr_context *context, const double *linkage, int64_t n,
                                int64_t *order, double *positions)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, lay_out(context, (struct merges){linkage, .n = n}, order, positions));
}
