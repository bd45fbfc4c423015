/* Lloyd's steps creep, each much like the last. So where the caller has not asked for them one by
 * one, a centre overshoots its mean by as much as that mean has just moved (Nesterov's momentum).
 * It takes about half the steps, and rolls through the shallow minima in which plain steps end. */
#ifndef KMEANS_MOMENTUM_H
#define KMEANS_MOMENTUM_H

#include "kmeans/sums.h"

/* Squares are in the frame's units, and those of the rows' clusters about their own means. */
struct momentum {
    double *means, *targets;
    double *shares; /* each cluster's part of `explained`, and then by how much that last grew */
    /* The rows' weighted squares about the frame's origin are the inertia plus this. */
    double explained;
    double gain, earlier_gain; /* by how much the last two steps lowered the inertia */
    double push;               /* the share of a mean's last move that is added to it */
    bool rolling;              /* whether a step has been seen since the centres were placed */
};

clustr_status clu_momentum_create(clustr_context *context, const struct sums *sums,
                                  struct momentum *momentum);

/* For when the centres have been put somewhere else. */
void clu_momentum_reset(struct momentum *momentum);

/* Takes in the means of a new step, and sets the gains and the targets. Clears `overshoot` if the
 * means themselves are the better place to go. */
clustr_status clu_momentum_aim(clustr_context *context, struct momentum *momentum,
                               const struct sums *sums, bool *overshoot);

#endif
