/* The nearest centre of each row, kept exact while the centres move.
 *
 * Bounds skip the rows and groups of centres that cannot matter, sketches rule out most of the
 * rest, and canonical float64 squares decide among what is left. */
#ifndef KMEANS_ASSIGNMENT_H
#define KMEANS_ASSIGNMENT_H

#include "kmeans/outline.h"
#include "kmeans/sums.h"

#define MAX_CENTERS (INT64_C(1) << 24)

struct assignment {
    const struct dataset *data;
    int64_t k;
    double *centers;
    struct panel panel;
    int32_t *center_of; /* each slot, and -1 for the one after the last */
    bool moved;
    struct outlines *outlines; /* may be NULL */
    struct bounds bounds;
    struct drifts drifts;
    double *leaps;      /* how far each centre last moved */
    double effort;      /* in the last pass, the share of rows and groups that was scanned */
    struct desk *desks; /* one for each worker */
};

/* Takes over `centers`. No row has one until the first clu_assignment_update(). Setting `lasting`
 * prepares for many of those. */
clustr_status clu_assignment_create(clustr_context *context, const struct dataset *data,
                                    double *centers, int64_t k, bool lasting,
                                    struct assignment *assignment);

struct shift {
    bool any;
    double squares; /* the sum of the squared moves, in the frame's units */
};

/* Moves each centre to its target, but not those whose `weights` entry is zero, unless that is
 * NULL. An update must follow before the next move. The first move may allocate scratch, which
 * must last as long as the assignment. */
clustr_status clu_assignment_move(clustr_context *context, struct assignment *assignment,
                                  const double *targets, const double *weights,
                                  struct shift *shift);

/* Gives each row its nearest centre, and keeps `sums` in step, unless that is NULL. */
clustr_status clu_assignment_update(clustr_context *context, struct assignment *assignment,
                                    const struct sums *sums);

/* For an assignment that was made on a stream: the same centres, and the nearest of them for each
 * row of a worker's window. */
struct assignment clu_assignment_window(const struct assignment *assignment,
                                        const struct dataset *window, int64_t worker);

/* Puts a row in the cluster of a slot, until the next update. */
void clu_assignment_force(const struct assignment *assignment, const struct sums *sums, int32_t row,
                          int32_t slot);

static inline int32_t label_of(const struct assignment *assignment, int64_t row)
{
    return assignment->center_of[assignment->bounds.slots[row]];
}

/* For a block of rows, the square of `scale` times each one's distance to its centre. */
void clu_assignment_squares(const struct assignment *assignment, struct span block, double scale,
                            double *squares);

/* The same for the distances themselves, right at any scale. */
void clu_assignment_distances(const struct assignment *assignment, struct span block,
                              double *distances);

clustr_status clu_assignment_labels(clustr_context *context, const struct assignment *assignment,
                                    int64_t *labels);

#endif
