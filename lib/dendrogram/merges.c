#include "dendrogram/merges.h"

#include <clustr/linkage.h>

clustr_status clu_check_items(clustr_context *context, int64_t n)
{
    if (n < 1)
        return INVALID(context, "n is %" PRId64 "; it must be at least 1", n);
    if (n > MAX_ROWS)
        return TOO_LARGE(context, "n is %" PRId64 "; the limit is %" PRId64, n, MAX_ROWS);
    return CLUSTR_OK;
}

static clustr_status check_child(clustr_context *context, struct merges merges, int64_t row,
                                 double child, bool *used)
{
    if (!(child >= 0 && child < (double)(merges.n + row)) || child != (double)(int64_t)child)
        return INVALID(context,
                       "row %" PRId64 " of linkage merges %.17g, which is not one of the %" PRId64
                       " clusters made by then",
                       row, child, merges.n + row);
    if (used[(int64_t)child])
        return INVALID(context, "row %" PRId64 " of linkage uses cluster %.0f a second time", row,
                       child);
    used[(int64_t)child] = true;
    return CLUSTR_OK;
}

clustr_status clu_check_merges(clustr_context *context, struct merges merges)
{
    TRY(clu_check_items(context, merges.n));
    if (merges.n > 1 && !merges.linkage)
        return INVALID(context, "linkage is NULL");
    bool *used;
    ALLOCATE_ZEROS(context, used, 2 * merges.n);
    for (int64_t i = 0; i < merges.n - 1; i++) {
        const double *row = merges.linkage + i * ROW_LENGTH;
        TRY(check_child(context, merges, i, row[LEFT], used));
        TRY(check_child(context, merges, i, row[RIGHT], used));
        if (!(row[HEIGHT] >= 0))
            return INVALID(context, "row %" PRId64 " of linkage has height %g", i, row[HEIGHT]);
        const int64_t size =
            size_of(merges, (int64_t)row[LEFT]) + size_of(merges, (int64_t)row[RIGHT]);
        if (row[SIZE] != (double)size)
            return INVALID(
                context, "row %" PRId64 " of linkage has size %.17g, but merges %" PRId64 " items",
                i, row[SIZE], size);
    }
    clu_free(context, used);
    return CLUSTR_OK;
}

clustr_status clustr_linkage_check(clustr_context *context, const double *linkage, int64_t n)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, clu_check_merges(context, (struct merges){linkage, n}));
}

/* A row comes after its children, so going backwards goes down the tree. */
clustr_status clu_first_places(clustr_context *context, struct merges merges, int32_t **places)
{
    ALLOCATE(context, *places, root_of(merges) + 1);
    int32_t *first = *places;
    first[root_of(merges)] = 0;
    for (int64_t cluster = root_of(merges); cluster >= merges.n; cluster--) {
        const int64_t left = child_of(merges, cluster, LEFT);
        first[left] = first[cluster];
        first[child_of(merges, cluster, RIGHT)] = first[cluster] + (int32_t)size_of(merges, left);
    }
    return CLUSTR_OK;
}
