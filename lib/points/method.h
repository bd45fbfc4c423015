/* The choice between the kd-tree and tiles. */
#ifndef POINTS_METHOD_H
#define POINTS_METHOD_H

#include "points/cloud.h"

/* Sets CLUSTR_MST_TREE or _TILES. Each rank holds its own rows of `total`, and all get one answer.
 */
clustr_status clu_choose_method(clustr_context *context, const struct cloud *cloud, int64_t total,
                                int64_t *method);

#endif
