/* Where to sketch from. Any frame gives the same labels; a fitting one gives them fast. */
#ifndef KMEANS_FRAME_H
#define KMEANS_FRAME_H

#include "kmeans/reader.h"

#include <math.h>

/* Puts the origin near the mean of the bulk of the rows, and makes their distance from it about 1.
 * Outliers, fill values and rows of no weight change neither. The frame is the same on all ranks,
 * and in scratch. */
clustr_status clu_fit_frame(clustr_context *context, const struct reader *reader, bool weighted,
                            struct frame *frame);

/* The power of two that takes a positive value to just under 1, or as near as stays finite. */
static inline double scale_for(double value)
{
    return ldexp(1, MIN(-ilogb(value) - 1, 1000));
}

#endif
