/* Reads a stored matrix in the order of memory. Each pair of items is in the line of one of them.
 */
#ifndef MST_LINES_H
#define MST_LINES_H

#include "kernels/search/line.h"
#include "mst/distances.h"

#include <stdatomic.h>

struct line_reader {
    _Alignas(CACHE_LINE) struct nearest nearest;
};

struct lines {
    const clustr_distances *matrix;
    const struct line_kernels *kernels;
    void *components;            /* as the kernels want them */
    struct line_reader *readers; /* one for each worker */
    _Atomic bool flawed;
};

clustr_status clu_lines_create(clustr_context *context, const clustr_distances *matrix,
                               struct lines *lines);

void clu_lines_set_components(const struct lines *lines, const int32_t *components);

/* Makes a worker forget what it has read. */
void clu_lines_restart(const struct lines *lines, int64_t worker, double bar);

/* Enters an item's line. The worker's list then has its outsiders that are nearer than the bar. */
const struct nearest *clu_read_line(struct lines *lines, int64_t worker, int32_t item);

/* Lowers each component's entry in `lightest` to the edges that the worker has for its items. */
void clu_lines_offer(const struct lines *lines, int64_t worker, struct keyed *lightest);

/* Fails if a value that was read is NaN, or negative by more than rounding. */
clustr_status clu_lines_check(clustr_context *context, const struct lines *lines);

/* The lower quartile of a sample, so that huge values that stand for "no edge" do not count. */
double clu_typical_distance(const clustr_distances *matrix);

/* Between two different items, and never below zero. */
double clu_stored_distance(const clustr_distances *matrix, int32_t a, int32_t b);

#endif
