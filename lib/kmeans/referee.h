/* Close calls between centres, made in float64. */
#ifndef KMEANS_REFEREE_H
#define KMEANS_REFEREE_H

#include "kmeans/assignment.h"

#include <math.h>

/* Sets verdicts->slots for the doubtful rows of a block, and tightens their bounds to match. */
void clu_settle_doubts(const struct assignment *assignment, struct span block,
                       struct verdicts *verdicts);

/* A float32 bound on a distance in the frame's units: above it if `sign` is 1, below if -1. The
 * constant covers what a distance loses as a subnormal number, in either precision. */
static inline float round_outward(double distance, double sign)
{
    const double bound = distance * (1 + sign * 0x1p-20) + sign * 0x1p-60;
    return bound < SKETCH_FAR ? (float)bound : sign > 0 ? INFINITY : SKETCH_FAR;
}

#endif
