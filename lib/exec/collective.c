#include "exec/collective.h"

#include "base/random.h"

/* Up to this many bytes from all ranks together, a sum of doubles is one gather. */
enum {
    GATHERED_SUM_BYTES = 1 << 16
};

/* A communicator that has failed cannot be trusted to carry the news. */
static clustr_status check(clustr_context *context, const char *function, int32_t code)
{
    if (code == 0)
        return CLUSTR_OK;
    context->collective = false;
    return FAIL(&context->error, CLUSTR_COMMUNICATION, "the communicator's %s failed with code %d",
                function, (int)code);
}

static clustr_status reduce(clustr_context *context, int64_t *values, int64_t count,
                            int32_t operation)
{
    const clustr_communicator *link = &context->communicator;
    return check(context, "all_reduce", link->all_reduce(link->user, values, count, operation));
}

/* A broadcast, made of a sum so that it needs no memory. */
static clustr_status share_error(clustr_context *context, int64_t teller)
{
    int64_t words[(sizeof(struct error) + sizeof(int64_t) - 1) / sizeof(int64_t)] = {0};
    if (teller == clu_rank(context))
        memcpy(words, &context->error, sizeof context->error);
    TRY(reduce(context, words, COUNT_OF(words), CLUSTR_REDUCE_SUM));
    memcpy(&context->error, words, sizeof context->error);
    context->collective = false;
    return context->error.status;
}

clustr_status clu_agree(clustr_context *context)
{
    if (clu_ranks(context) == 1)
        return context->error.status;
    int64_t first_failed = context->error.status != CLUSTR_OK ? clu_rank(context) : INT64_MAX;
    TRY(reduce(context, &first_failed, 1, CLUSTR_REDUCE_MIN));
    return first_failed == INT64_MAX ? CLUSTR_OK : share_error(context, first_failed);
}

clustr_status clu_all_reduce(clustr_context *context, int64_t *values, int64_t count,
                             int32_t operation)
{
    if (clu_ranks(context) == 1)
        return CLUSTR_OK;
    TRY(clu_agree(context));
    return reduce(context, values, count, operation);
}

static clustr_status sizes_in_bytes(clustr_context *context, const int64_t *starts,
                                    size_t item_size, int64_t **bytes)
{
    ALLOCATE(context, *bytes, clu_ranks(context));
    for (int64_t rank = 0; rank < clu_ranks(context); rank++)
        (*bytes)[rank] = (starts[rank + 1] - starts[rank]) * (int64_t)item_size;
    return CLUSTR_OK;
}

static clustr_status gather(clustr_context *context, const void *items, size_t item_size,
                            struct parcels all)
{
    if (clu_ranks(context) == 1)
        return clu_copy(context, all.items, items, all.starts[1] * (int64_t)item_size);
    const clustr_communicator *link = &context->communicator;
    int64_t *bytes;
    TRY(sizes_in_bytes(context, all.starts, item_size, &bytes));
    TRY(clu_agree(context));
    TRY(check(context, "all_gather", link->all_gather(link->user, items, all.items, bytes)));
    clu_free(context, bytes);
    return CLUSTR_OK;
}

clustr_status clu_exchange(clustr_context *context, struct parcels sent, size_t item_size,
                           struct parcels received)
{
    if (clu_ranks(context) == 1)
        return clu_copy(context, received.items, sent.items,
                        received.starts[1] * (int64_t)item_size);
    const clustr_communicator *link = &context->communicator;
    const uint64_t mark = clu_mark(context);
    int64_t *out;
    int64_t *in;
    TRY(sizes_in_bytes(context, sent.starts, item_size, &out));
    TRY(sizes_in_bytes(context, received.starts, item_size, &in));
    TRY(clu_agree(context));
    TRY(check(context, "all_to_all",
              link->all_to_all(link->user, sent.items, out, received.items, in)));
    clu_release(context, mark);
    return CLUSTR_OK;
}

/* The starts of parcels that hold `each` items apiece. */
static clustr_status even_starts(clustr_context *context, int64_t each, int64_t **starts)
{
    ALLOCATE(context, *starts, clu_ranks(context) + 1);
    for (int64_t rank = 0; rank <= clu_ranks(context); rank++)
        (*starts)[rank] = rank * each;
    return CLUSTR_OK;
}

static void accumulate(int64_t *starts, int64_t ranks)
{
    for (int64_t rank = 0; rank < ranks; rank++)
        starts[rank + 1] += starts[rank];
}

clustr_status clu_number(clustr_context *context, int64_t count, int64_t **starts)
{
    const int64_t ranks = clu_ranks(context);
    ALLOCATE_ZEROS(context, *starts, ranks + 1);
    (*starts)[clu_rank(context) + 1] = count;
    TRY(clu_all_reduce(context, *starts + 1, ranks, CLUSTR_REDUCE_SUM));
    accumulate(*starts, ranks);
    return CLUSTR_OK;
}

int64_t clu_owner(const clustr_context *context, const int64_t *starts, int64_t item)
{
    int64_t low = 0;
    for (int64_t high = clu_ranks(context); high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        if (starts[middle] <= item)
            low = middle;
        else
            high = middle;
    }
    return low;
}

clustr_status clu_all_gather(clustr_context *context, const void *items, int64_t count,
                             size_t item_size, struct parcels *all)
{
    TRY(clu_number(context, count, &all->starts));
    ALLOCATE_SIZED(context, all->items, all->starts[clu_ranks(context)], item_size);
    return gather(context, items, item_size, *all);
}

clustr_status clu_all_to_all(clustr_context *context, struct parcels sent, size_t item_size,
                             struct parcels *received)
{
    const int64_t ranks = clu_ranks(context);
    ALLOCATE_ZEROS(context, received->starts, ranks + 1);
    const uint64_t mark = clu_mark(context);
    int64_t *counts;
    int64_t *one_each;
    TRY(sizes_in_bytes(context, sent.starts, 1, &counts));
    TRY(even_starts(context, 1, &one_each));
    TRY(clu_exchange(context, (struct parcels){counts, one_each}, sizeof *counts,
                     (struct parcels){received->starts + 1, one_each}));
    clu_release(context, mark);
    accumulate(received->starts, ranks);
    ALLOCATE_SIZED(context, received->items, received->starts[ranks], item_size);
    return clu_exchange(context, sent, item_size, *received);
}

static void add_parts(const double *parts, int64_t ranks, int64_t count, double *sums)
{
    memcpy(sums, parts, (size_t)count * sizeof *sums);
    for (int64_t rank = 1; rank < ranks; rank++)
        for (int64_t i = 0; i < count; i++)
            sums[i] += parts[rank * count + i];
}

static clustr_status sum_gathered(clustr_context *context, double *values, int64_t count)
{
    struct parcels all;
    TRY(even_starts(context, count, &all.starts));
    ALLOCATE_SIZED(context, all.items, clu_ranks(context) * count, sizeof *values);
    TRY(gather(context, values, sizeof *values, all));
    add_parts(all.items, clu_ranks(context), count, values);
    return CLUSTR_OK;
}

/* Each rank adds up one slice, so that none holds every rank's values. */
static clustr_status sum_in_slices(clustr_context *context, double *values, int64_t count)
{
    const int64_t ranks = clu_ranks(context);
    struct parcels slices = {.items = values};
    ALLOCATE(context, slices.starts, ranks + 1);
    for (int64_t rank = 0; rank <= ranks; rank++)
        slices.starts[rank] = part_start(count, ranks, rank);
    const int64_t own = slices.starts[clu_rank(context) + 1] - slices.starts[clu_rank(context)];
    struct parcels parts;
    double *sums;
    TRY(even_starts(context, own, &parts.starts));
    ALLOCATE_SIZED(context, parts.items, ranks * own, sizeof *values);
    ALLOCATE(context, sums, own);
    TRY(clu_exchange(context, slices, sizeof *values, parts));
    add_parts(parts.items, ranks, own, sums);
    return gather(context, sums, sizeof *sums, slices);
}

static clustr_status extreme_doubles(clustr_context *context, double *values, int64_t count,
                                     int32_t operation)
{
    int64_t *ordered;
    ALLOCATE(context, ordered, count);
    for (int64_t i = 0; i < count; i++)
        ordered[i] = double_to_ordered(values[i]);
    TRY(clu_all_reduce(context, ordered, count, operation));
    for (int64_t i = 0; i < count; i++)
        values[i] = ordered_to_double(ordered[i]);
    return CLUSTR_OK;
}

clustr_status clu_all_reduce_doubles(clustr_context *context, double *values, int64_t count,
                                     int32_t operation)
{
    if (clu_ranks(context) == 1)
        return CLUSTR_OK;
    const uint64_t mark = clu_mark(context);
    if (operation != CLUSTR_REDUCE_SUM)
        TRY(extreme_doubles(context, values, count, operation));
    else if (clu_ranks(context) * count * (int64_t)sizeof *values <= GATHERED_SUM_BYTES)
        TRY(sum_gathered(context, values, count));
    else
        TRY(sum_in_slices(context, values, count));
    clu_release(context, mark);
    return CLUSTR_OK;
}

static clustr_status range_over_ranks(clustr_context *context, int64_t value, int64_t range[2])
{
    range[0] = value;
    range[1] = ~value; /* the least complement is the complement of the greatest */
    TRY(clu_all_reduce(context, range, 2, CLUSTR_REDUCE_MIN));
    range[1] = ~range[1];
    return CLUSTR_OK;
}

clustr_status clu_require_same(clustr_context *context, const char *name, int64_t value)
{
    int64_t range[2];
    TRY(range_over_ranks(context, value, range));
    if (range[0] != range[1])
        return INVALID(context, "%s differs between ranks: %" PRId64 " and %" PRId64, name,
                       range[0], range[1]);
    return CLUSTR_OK;
}

clustr_status clu_require_same_bytes(clustr_context *context, const char *name, const void *bytes,
                                     size_t size)
{
    if (clu_ranks(context) == 1)
        return CLUSTR_OK;
    uint64_t digest = size;
    for (size_t start = 0; start < size; start += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + start, MIN(sizeof word, size - start));
        digest = random_bits(digest, word);
    }
    int64_t range[2];
    TRY(range_over_ranks(context, (int64_t)digest, range));
    return range[0] == range[1] ? CLUSTR_OK : INVALID(context, "%s differs between ranks", name);
}
