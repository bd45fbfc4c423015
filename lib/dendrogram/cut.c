/* Flat clusters from a dendrogram. Each kind of cut only decides which merges are undone. */
#include <clustr/linkage.h>

#include "dendrogram/merges.h"
#include "exec/parallel.h"

#include <math.h>

enum {
    NOISE = -1,
    UNNAMED = -2,
    UNDONE = -3 /* a merge's note, in place of its size; its parent is undone too */
};

/* Makes the note of each whole cluster a number for its highest whole ancestor, its group. */
static clustr_status note_groups(clustr_context *context, struct merges merges, int64_t min_size,
                                 int32_t *names)
{
    int32_t *notes = merges.notes;
    int32_t groups = 1;
    names[0] = UNNAMED;
    notes[root_of(merges)] = MIN(notes[root_of(merges)], 0);
    for (int64_t cluster = root_of(merges); cluster >= merges.n; cluster--) {
        TRY(heartbeat_at(context, cluster));
        fetch_below(merges, cluster);
        for (enum column side = LEFT; side <= RIGHT; side++) {
            int32_t *note = &notes[child_of(merges, cluster, side)];
            if (notes[cluster] != UNDONE) {
                *note = notes[cluster];
                continue;
            }
            /* Without a branch, which would be a coin toss. */
            const int32_t whole = *note != UNDONE;
            names[groups] = *note < min_size ? NOISE : UNNAMED;
            *note += whole * (groups - *note);
            groups += whole;
        }
    }
    return CLUSTR_OK;
}

static clustr_status label_items(clustr_context *context, struct merges merges, int64_t min_size,
                                 int64_t *labels)
{
    if (!labels)
        return CLUSTR_OK;
    int32_t *names; /* of the groups */
    ALLOCATE(context, names, merges.n + 2);
    TRY(note_groups(context, merges, min_size, names));
    int32_t named = 0;
    for (int64_t item = 0; item < merges.n; item++) {
        TRY(heartbeat_at(context, item));
        __builtin_prefetch(&names[merges.notes[MIN(item + ROWS_AHEAD, merges.n - 1)]]);
        int32_t *name = &names[merges.notes[item]];
        const int32_t first = *name == UNNAMED;
        labels[item] = *name += first * (named - UNNAMED);
        named += first;
    }
    return CLUSTR_OK;
}

static clustr_status cut_count(clustr_context *context, struct merges merges, int64_t k,
                               int64_t min_size, int64_t *labels)
{
    TRY(clu_check_merges(context, &merges));
    if (k < 1 || k > merges.n)
        return INVALID(context, "k is %" PRId64 "; it must be 1 to the %" PRId64 " items", k,
                       merges.n);
    if (min_size < 1 || min_size > merges.n)
        return INVALID(context, "min_size is %" PRId64 "; it must be 1 to the %" PRId64 " items",
                       min_size, merges.n);
    int64_t large = 1;
    int64_t most = 1;
    for (int64_t cluster = root_of(merges); large < k; cluster--) {
        if (cluster < merges.n)
            return INVALID(context,
                           "k is %" PRId64 ", but no cut has more than %" PRId64
                           " clusters of at least %" PRId64 " items",
                           k, most, min_size);
        TRY(heartbeat_at(context, cluster));
        large += (merges.notes[child_of(merges, cluster, LEFT)] >= min_size) +
                 (merges.notes[child_of(merges, cluster, RIGHT)] >= min_size) -
                 (merges.notes[cluster] >= min_size);
        merges.notes[cluster] = UNDONE;
        most = MAX(most, large);
    }
    return label_items(context, merges, min_size, labels);
}

clustr_status clustr_cut_min_size(clustr_context *context, const double *linkage, int64_t n,
                                  int64_t k, int64_t min_size, int64_t *labels)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context,
                   cut_count(context, (struct merges){linkage, .n = n}, k, min_size, labels));
}

clustr_status clustr_cut_count(clustr_context *context, const double *linkage, int64_t n, int64_t k,
                               int64_t *labels)
{
    return clustr_cut_min_size(context, linkage, n, k, 1, labels);
}

/* Under centroid or median linkage a merge can lie below its child; it then goes with the child. */
static clustr_status cut_height(clustr_context *context, struct merges merges, double height,
                                int64_t *labels, int64_t *clusters)
{
    TRY(clu_check_merges(context, &merges));
    if (isnan(height))
        return INVALID(context, "height is NaN");
    int64_t count = 1;
    for (int64_t cluster = merges.n; cluster <= root_of(merges); cluster++) {
        TRY(heartbeat_at(context, cluster));
        if (height_of(merges, cluster) > height ||
            (count > 1 && (merges.notes[child_of(merges, cluster, LEFT)] == UNDONE ||
                           merges.notes[child_of(merges, cluster, RIGHT)] == UNDONE))) {
            merges.notes[cluster] = UNDONE;
            count++;
        }
    }
    if (clusters)
        *clusters = count;
    return label_items(context, merges, 1, labels);
}

clustr_status clustr_cut_height(clustr_context *context, const double *linkage, int64_t n,
                                double height, int64_t *labels, int64_t *clusters)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context,
                   cut_height(context, (struct merges){linkage, .n = n}, height, labels, clusters));
}
