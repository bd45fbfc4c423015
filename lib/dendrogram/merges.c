#include "dendrogram/merges.h"

#include "exec/parallel.h"

#include <clustr/linkage.h>

clustr_status clu_check_items(clustr_context *context, int64_t n)
{
    if (n < 1)
        return INVALID(context, "n is %" PRId64 "; it must be at least 1", n);
    if (n > MAX_ROWS)
        return TOO_LARGE(context, "n is %" PRId64 "; the limit is %" PRId64, n, MAX_ROWS);
    return CLUSTR_OK;
}

/* While a cluster has no parent, its size is negated. */
static inline clustr_status take_child(clustr_context *context, int64_t n, int64_t row,
                                       double child, int32_t *sizes)
{
    if (!(child >= 0 && child < (double)(n + row)) || child != (double)(int64_t)child)
        return INVALID(context,
                       "row %" PRId64 " of linkage merges %.17g, which is not one of the %" PRId64
                       " clusters made by then",
                       row, child, n + row);
    if (sizes[(int64_t)child] > 0)
        return INVALID(context, "row %" PRId64 " of linkage uses cluster %.0f a second time", row,
                       child);
    sizes[(int64_t)child] *= -1;
    return CLUSTR_OK;
}

static clustr_status check_row(clustr_context *context, struct merges merges, int64_t i,
                               int32_t *sizes)
{
    const double *row = merges.linkage + i * ROW_LENGTH;
    TRY(take_child(context, merges.n, i, row[LEFT], sizes));
    TRY(take_child(context, merges.n, i, row[RIGHT], sizes));
    if (!(row[HEIGHT] >= 0))
        return INVALID(context, "row %" PRId64 " of linkage has height %g", i, row[HEIGHT]);
    const int32_t size = sizes[(int64_t)row[LEFT]] + sizes[(int64_t)row[RIGHT]];
    if (row[SIZE] != size)
        return INVALID(context, "row %" PRId64 " of linkage has size %.17g, but merges %d items", i,
                       row[SIZE], (int)size);
    sizes[merges.n + i] = -size;
    return CLUSTR_OK;
}

clustr_status clu_check_merges(clustr_context *context, struct merges *merges)
{
    const int64_t n = merges->n;
    TRY(clu_check_items(context, n));
    if (n > 1 && !merges->linkage)
        return INVALID(context, "linkage is NULL");
    int32_t *sizes;
    ALLOCATE(context, sizes, 2 * n - 1);
    memset(sizes, -1, (size_t)n * sizeof *sizes);
    for (int64_t i = 0; i < n - 1; i++) {
        TRY(heartbeat_at(context, i));
        const double *ahead = merges->linkage + MIN(i + ROWS_AHEAD, n - 2) * ROW_LENGTH;
        for (enum column side = LEFT; side <= RIGHT; side++)
            if (ahead[side] >= 0 && ahead[side] < (double)(n + i))
                __builtin_prefetch(&sizes[(int64_t)ahead[side]]);
        TRY(check_row(context, *merges, i, sizes));
    }
    sizes[root_of(*merges)] *= -1;
    merges->notes = sizes;
    return CLUSTR_OK;
}

clustr_status clustr_linkage_check(clustr_context *context, const double *linkage, int64_t n)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, clu_check_merges(context, &(struct merges){linkage, .n = n}));
}

/* A row comes after its children, so going backwards goes down the tree. */
clustr_status clu_note_places(clustr_context *context, struct merges merges)
{
    int32_t *notes = merges.notes;
    notes[root_of(merges)] = 0;
    for (int64_t cluster = root_of(merges); cluster >= merges.n; cluster--) {
        TRY(heartbeat_at(context, cluster));
        fetch_below(merges, cluster);
        const int64_t left = child_of(merges, cluster, LEFT);
        notes[child_of(merges, cluster, RIGHT)] = notes[cluster] + notes[left];
        notes[left] = notes[cluster];
    }
    return CLUSTR_OK;
}
