/* The order of the leaves, and the coordinates that follow from it. */
#include <clustr/linkage.h>

#include "dendrogram/merges.h"

static clustr_status lay_out(clustr_context *context, struct merges merges, int64_t *order,
                             double *positions)
{
    int32_t *places;
    TRY(clu_check_merges(context, merges));
    TRY(clu_first_places(context, merges, &places));
    for (int64_t item = 0; order && item < merges.n; item++)
        order[places[item]] = item;
    for (int64_t cluster = 0; positions && cluster <= root_of(merges); cluster++)
        positions[cluster] = cluster < merges.n ? places[cluster]
                                                : (positions[child_of(merges, cluster, LEFT)] +
                                                   positions[child_of(merges, cluster, RIGHT)]) /
                                                      2;
    return CLUSTR_OK;
}

clustr_status clustr_leaf_order(clustr_context *context, const double *linkage, int64_t n,
                                int64_t *order, double *positions)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, lay_out(context, (struct merges){linkage, n}, order, positions));
}
