/* Most long rows, such as embeddings and images, vary mainly along a few axes. The outline of a
 * sketch is its coordinates along those, and the length of the rest. Outlines are never farther
 * apart than their sketches, and a fraction as long, so they can close a group of centres first.
 *
 * Only speed depends on them, so each rank goes its own way. */
#ifndef KMEANS_OUTLINE_H
#define KMEANS_OUTLINE_H

#include "kmeans/dataset.h"

struct outlines {
    const struct dataset *data;
    struct panel axes;
    double shrink; /* makes sure that the axes stretch no vector */
    struct sketches rows;
    struct panel centers;
};

/* Takes the axes from the centres. The result is in scratch, or NULL where it would not pay. */
clustr_status clu_outlines_create(clustr_context *context, const struct dataset *data,
                                  const struct panel *centers, struct outlines **result);

/* Call when the centres have changed. */
clustr_status clu_outlines_follow(clustr_context *context, struct outlines *outlines,
                                  const struct panel *centers);

#endif
