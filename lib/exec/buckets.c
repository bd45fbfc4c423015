#include "exec/buckets.h"

enum {
    /* A span has this many items for each bucket, so that its counts cost little beside them. */
    ITEMS_PER_CURSOR = 32,
    MIN_GRAIN = 4096
};

clustr_status clu_buckets_create(clustr_context *context, int64_t items, int64_t count,
                                 struct buckets *buckets)
{
    buckets->count = count;
    buckets->grain = MAX(MIN_GRAIN, ITEMS_PER_CURSOR * count);
    buckets->spans = divide_up(items, buckets->grain);
    ALLOCATE_ZEROS(context, buckets->cursors, buckets->spans * count);
    ALLOCATE_ZEROS(context, buckets->starts, count + 1);
    return CLUSTR_OK;
}

void clu_buckets_place(struct buckets *buckets)
{
    const int64_t count = buckets->count;
    int64_t *starts = buckets->starts;
    for (int64_t span = 0; span < buckets->spans; span++)
        for (int64_t bucket = 0; bucket < count; bucket++) {
            int64_t *cursor = &buckets->cursors[span * count + bucket];
            const int64_t earlier = starts[bucket + 1];
            starts[bucket + 1] += *cursor;
            *cursor = earlier;
        }
    for (int64_t bucket = 0; bucket < count; bucket++)
        starts[bucket + 1] += starts[bucket];
    for (int64_t span = 0; span < buckets->spans; span++)
        for (int64_t bucket = 0; bucket < count; bucket++)
            buckets->cursors[span * count + bucket] += starts[bucket];
}
