/* The nearest of a few short centres, in one pass that measures them all in float64. */
#ifndef KMEANS_DIRECT_H
#define KMEANS_DIRECT_H

#include "kmeans/reader.h"

/* Making sketches for a single use takes about as long as measuring so many centres, and then
 * so many columns of others. */
enum {
    FREE_CENTERS = 4,
    DIRECT_WORK = 256
};

static inline bool direct_is_faster(int64_t d, int64_t k)
{
    return d <= MAX_SHORT_COLUMNS && (k - FREE_CENTERS) * (d + 2) <= DIRECT_WORK;
}

/* Checks the rows as it goes. `labels` and `distances` may be NULL. */
clustr_status clu_assign_directly(clustr_context *context, const struct reader *reader,
                                  const double *centers, int64_t k, int64_t *labels,
                                  double *distances);

#endif
