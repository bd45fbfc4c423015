/* A parallel counting sort in two passes. In the first, each span counts its items of each bucket.
 * clu_buckets_place() turns the counts into places, to which the second pass moves the items. */
#ifndef EXEC_BUCKETS_H
#define EXEC_BUCKETS_H

#include "exec/parallel.h"

struct buckets {
    int64_t count;
    int64_t grain, spans; /* of both passes */
    int64_t *cursors;     /* for each span and bucket */
    int64_t *starts;      /* of each bucket, and the end of the last */
};

clustr_status clu_buckets_create(clustr_context *context, int64_t items, int64_t count,
                                 struct buckets *buckets);
void clu_buckets_place(struct buckets *buckets);

static inline int64_t *cursors_of(const struct buckets *buckets, struct span span)
{
    return buckets->cursors + span.index * buckets->count;
}

#endif
