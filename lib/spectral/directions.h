#ifndef SPECTRAL_DIRECTIONS_H
#define SPECTRAL_DIRECTIONS_H

#include "spectral/job.h"

/* Scales each row of a regularised embedding to length 1. A row that is too faint to have a
 * direction takes that of a vertex near it. */
clustr_status clu_keep_directions(clustr_context *context, const struct group *group, double tau);

#endif
