/* The caller's distances, from a matrix that is never copied or from a callback. */
#ifndef MST_DISTANCES_H
#define MST_DISTANCES_H

#include "exec/context.h"

#include <clustr/mst.h>

struct distances {
    clustr_distances given; /* with its strides filled in */
    bool mirrored;          /* a square matrix whose halves are equal to the last bit */
};

/* Checks all of a square matrix. Other forms are checked as they are read. */
clustr_status clu_distances_import(clustr_context *context, const clustr_distances *given,
                                   struct distances *distances);

/* The distances from `item` to others, which rise and do not include it. */
void clu_distances_from(const struct distances *distances, int32_t item, const int32_t *others,
                        int64_t count, double *values);

clustr_status clu_bad_distance(clustr_context *context, int64_t u, int64_t v, double value);

/* Where the pair u < v lies in a condensed matrix of n items. */
static inline int64_t condensed_index(int64_t n, int64_t u, int64_t v)
{
    return u * (2 * n - u - 3) / 2 + v - 1;
}

#endif
