/* A linkage matrix, checked. Clusters are numbered as in it: n items, then one for each row. */
#ifndef DENDROGRAM_MERGES_H
#define DENDROGRAM_MERGES_H

#include "exec/context.h"

enum column {
    LEFT,
    RIGHT,
    HEIGHT,
    SIZE,
    ROW_LENGTH
};

struct merges {
    const double *linkage;
    int64_t n;
    /* For each of the 2n - 1 clusters: its size, until a walk from the root down has passed its
     * parent and put what it finds there. One array takes one cache miss a cluster. */
    int32_t *notes;
};

/* How many rows ahead a walk through the matrix fetches the notes of their children. */
enum {
    ROWS_AHEAD = 32
};

clustr_status clu_check_items(clustr_context *context, int64_t n);

/* Fills in `notes`, in scratch. */
clustr_status clu_check_merges(clustr_context *context, struct merges *merges);

/* Makes each cluster's note the place of its first item from the left. */
clustr_status clu_note_places(clustr_context *context, struct merges merges);

static inline int64_t root_of(struct merges merges)
{
    return 2 * merges.n - 2;
}

static inline int64_t child_of(struct merges merges, int64_t cluster, enum column side)
{
    return (int64_t)merges.linkage[(cluster - merges.n) * ROW_LENGTH + side];
}

static inline double height_of(struct merges merges, int64_t cluster)
{
    return cluster < merges.n ? 0 : merges.linkage[(cluster - merges.n) * ROW_LENGTH + HEIGHT];
}

/* For a walk from the root down: fetches the notes that it will soon come to. */
static inline __attribute__((always_inline)) void fetch_below(struct merges merges, int64_t cluster)
{
    const int64_t ahead = MAX(cluster - ROWS_AHEAD, merges.n);
    __builtin_prefetch(&merges.notes[child_of(merges, ahead, LEFT)]);
    __builtin_prefetch(&merges.notes[child_of(merges, ahead, RIGHT)]);
}

#endif
