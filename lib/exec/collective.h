/* Collectives among the ranks of a call; with one rank they are trivial.
 *
 * Each begins with clu_agree(). A rank that fails skips the rest of its work and agrees in
 * clu_end(), where it meets the others at their next collective, whichever that is. So an algorithm
 * needs no code of its own to fail together. It must only take the same branches on every rank. */
#ifndef EXEC_COLLECTIVE_H
#define EXEC_COLLECTIVE_H

#include "exec/context.h"

static inline int64_t clu_rank(const clustr_context *context)
{
    return context->alone ? 0 : context->communicator.rank;
}

static inline int64_t clu_ranks(const clustr_context *context)
{
    return context->alone ? 1 : context->communicator.ranks;
}

/* While alone, a rank acts as the only one, and so can run any algorithm on data of its own.
 * Returns the earlier setting, to be put back afterwards; a failure need not put it back. */
static inline bool clu_set_alone(clustr_context *context, bool alone)
{
    const bool before = context->alone;
    context->alone = alone;
    return before;
}

/* If any rank has failed, gives all the failure of the lowest such rank. */
clustr_status clu_agree(clustr_context *context);

/* In place, by a CLUSTR_REDUCE_*. */
clustr_status clu_all_reduce(clustr_context *context, int64_t *values, int64_t count,
                             int32_t operation);

/* The same for doubles. Sums are added in rank order, so all ranks get the same bits. */
clustr_status clu_all_reduce_doubles(clustr_context *context, double *values, int64_t count,
                                     int32_t operation);

/* Fails, naming the argument, unless all ranks pass the same value or the same bytes. */
clustr_status clu_require_same(clustr_context *context, const char *name, int64_t value);
clustr_status clu_require_same_bytes(clustr_context *context, const char *name, const void *bytes,
                                     size_t size);

/* Numbers items through the ranks: rank r's are (*starts)[r] to (*starts)[r + 1]. In scratch. */
clustr_status clu_number(clustr_context *context, int64_t count, int64_t **starts);

/* The rank that holds an item under such a numbering. */
int64_t clu_owner(const clustr_context *context, const int64_t *starts, int64_t item);

/* Items for or from each rank, back to back: rank r's are starts[r] to starts[r + 1]. */
struct parcels {
    void *items;
    int64_t *starts;
};

/* Gives every rank the items of all, in new scratch. */
clustr_status clu_all_gather(clustr_context *context, const void *items, int64_t count,
                             size_t item_size, struct parcels *all);

/* Delivers parcels, into new scratch. */
clustr_status clu_all_to_all(clustr_context *context, struct parcels sent, size_t item_size,
                             struct parcels *received);

/* The same where the receiver knows what will come, and has set both fields of `received`. */
clustr_status clu_exchange(clustr_context *context, struct parcels sent, size_t item_size,
                           struct parcels received);

#endif
