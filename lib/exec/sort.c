/* A sample sort: splitters cut the items into buckets that fit a cache, and each is a task. */
#include "exec/sort.h"

#include "base/random.h"
#include "exec/buckets.h"

enum {
    BUCKET_ITEMS = 8192,
    /* More would make the scatter miss the cache at every item. */
    MAX_BUCKETS = 1024,
    /* More samples make buckets more even. */
    SAMPLES_PER_BUCKET = 8,
    /* Searches that advance together, to hide each one's latency. */
    SEARCHES = 8
};

struct sorter {
    struct keyed *items, *spare;
    __int128_t *splitters; /* the least item of each bucket, widened; the first is unused */
    uint16_t *bucket_of;
    struct buckets buckets; /* a power of two of them */
};

/* One comparison, without a branch, for both fields. */
static __int128_t widen(struct keyed item)
{
    return (__int128_t)((__uint128_t)item.key << 64 | ((uint64_t)item.value ^ (UINT64_C(1) << 63)));
}

static void classify(void *argument, struct span span)
{
    const struct sorter *sorter = argument;
    int64_t *counts = cursors_of(&sorter->buckets, span);
    for (int64_t i = span.begin; i < span.end; i += SEARCHES) {
        const int64_t count = MIN(SEARCHES, span.end - i);
        int64_t bucket[SEARCHES] = {0};
        for (int64_t step = sorter->buckets.count / 2; step > 0; step /= 2)
            for (int64_t s = 0; s < count; s++) {
                const bool beyond =
                    widen(sorter->items[i + s]) >= sorter->splitters[bucket[s] + step];
                bucket[s] += step & -(int64_t)beyond;
            }
        for (int64_t s = 0; s < count; s++) {
            sorter->bucket_of[i + s] = (uint16_t)bucket[s];
            counts[bucket[s]]++;
        }
    }
}

static void scatter(void *argument, struct span span)
{
    const struct sorter *sorter = argument;
    int64_t *places = cursors_of(&sorter->buckets, span);
    for (int64_t i = span.begin; i < span.end; i++)
        sorter->spare[places[sorter->bucket_of[i]]++] = sorter->items[i];
}

static void sort_bucket(void *argument, struct span span)
{
    const struct sorter *sorter = argument;
    const int64_t start = sorter->buckets.starts[span.begin];
    const int64_t count = sorter->buckets.starts[span.end] - start;
    memcpy(sorter->items + start, sorter->spare + start, (size_t)count * sizeof *sorter->items);
    clu_sort(sorter->items + start, sorter->spare + start, count);
}

static void choose_splitters(struct sorter *sorter, int64_t count)
{
    const int64_t samples = sorter->buckets.count * SAMPLES_PER_BUCKET;
    for (int64_t i = 0; i < samples; i++)
        sorter->spare[i] = sorter->items[random_below(0, (uint64_t)i, count)];
    clu_sort(sorter->spare, sorter->spare + samples, samples);
    for (int64_t bucket = 0; bucket < sorter->buckets.count; bucket++)
        sorter->splitters[bucket] = widen(sorter->spare[bucket * SAMPLES_PER_BUCKET]);
}

static clustr_status sort_in_buckets(clustr_context *context, struct sorter *sorter, int64_t count)
{
    int64_t buckets = 8;
    while (buckets < MAX_BUCKETS && buckets * BUCKET_ITEMS < count)
        buckets *= 2;
    TRY(clu_buckets_create(context, count, buckets, &sorter->buckets));
    ALLOCATE(context, sorter->splitters, buckets);
    ALLOCATE(context, sorter->bucket_of, count);
    TRY(clu_touch(context, sorter->spare, count * (int64_t)sizeof *sorter->spare));
    choose_splitters(sorter, count);
    TRY(clu_parallel(context, count, sorter->buckets.grain, classify, sorter));
    clu_buckets_place(&sorter->buckets);
    TRY(clu_parallel(context, count, sorter->buckets.grain, scatter, sorter));
    return clu_parallel(context, buckets, 1, sort_bucket, sorter);
}

clustr_status clu_parallel_sort(clustr_context *context, struct keyed *items, int64_t count)
{
    const uint64_t mark = clu_mark(context);
    struct sorter sorter = {.items = items};
    ALLOCATE(context, sorter.spare, count);
    if (count <= 2 * BUCKET_ITEMS)
        clu_sort(items, sorter.spare, count);
    else
        TRY(sort_in_buckets(context, &sorter, count));
    clu_release(context, mark);
    return CLUSTR_OK;
}
