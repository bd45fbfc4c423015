/* A few new points, such as one query, are measured against all the centres where those lie. That
 * takes less than preparing the centres for any other way. */
#ifndef KMEANS_FEW_H
#define KMEANS_FEW_H

#include "kmeans/reader.h"

/* Copying and sketching a centre takes as long as measuring it against FEW_POINTS points, and
 * fitting a frame as long as FEW_PAIRS distances. */
enum {
    FEW_POINTS = 10,
    FEW_PAIRS = 1000
};

static inline bool are_few(int64_t n, int64_t k)
{
    return (n - FEW_POINTS) * k <= FEW_PAIRS;
}

/* The canonical squares from each point to each centre, n by k, in scratch. The result is NULL if
 * one of them is out of range, as it is for any bad value. */
clustr_status clu_measure_few(clustr_context *context, const struct reader *points,
                              const struct view *centers, double **squares);

#endif
