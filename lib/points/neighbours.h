/* Exact nearest neighbours. */
#ifndef POINTS_NEIGHBOURS_H
#define POINTS_NEIGHBOURS_H

#include "points/view.h"

/* For each of the view's n rows, its t nearest other rows by (Euclidean distance, row), and those
 * distances: n rows of t each, for 1 <= t < n. It works within this process, checks the values, and
 * leaves no scratch behind. */
clustr_status clu_neighbours(clustr_context *context, const struct view *points, int64_t t,
                             int32_t *neighbours, double *distances);

#endif
