/* Lloyd's steps creep, each much like the last. So where the caller has not asked for them one by
 * one, a centre overshoots its mean by as much as that mean has just moved (Nesterov's momentum).
 * It takes fewer steps, and rolls through the shallow minima in which plain ones end. */
#ifndef KMEANS_MOMENTUM_H
#define KMEANS_MOMENTUM_H

#include "kmeans/sums.h"

/* Squares are in the frame's units, and those of the rows' clusters about their own means. */
struct momentum {
    double *means, *targets;
    struct account *accounts; /* one for each cluster */
    /* The rows' weighted squares about the frame's origin are the inertia plus this. */
    double explained;
    double change, earlier_change; /* of the inertia in the last two steps, up or down */
    double push;                   /* the share of a mean's last move that is added to it */
    bool rolling;                  /* whether a step has been seen since the centres were placed */
};

clustr_status clu_momentum_create(clustr_context *context, const struct sums *sums,
                                  struct momentum *momentum);

/* For when the centres have been put somewhere else. */
void clu_momentum_reset(struct momentum *momentum);

/* Takes in the means of a new step, and sets the changes and the targets. Clears `overshoot` if the
 * means themselves are the better place to go. */
clustr_status clu_momentum_aim(clustr_context *context, struct momentum *momentum,
                               const struct sums *sums, bool *overshoot);

#endif
