/* The sketches of centres, laid out for the filter. */
#ifndef KMEANS_CODEBOOK_H
#define KMEANS_CODEBOOK_H

#include "kmeans/dataset.h"

struct codebook {
    struct panel panel;
    struct sketches sketches; /* the same, a row for each slot */
};

/* Room for `slots` centres in one group. */
clustr_status clu_codebook_create(clustr_context *context, const struct dataset *data,
                                  int64_t slots, struct codebook *codebook);

/* Workers may fill different strips at once. */
void clu_codebook_put(const struct codebook *codebook, const struct dataset *data, int64_t slot,
                      const double *center);

/* Call when the slots have changed: those from `slots` on go out of use. */
void clu_codebook_seal(struct codebook *codebook, int64_t slots);

/* Fills the first slots from adjacent centres, as one group. */
clustr_status clu_codebook_fill(clustr_context *context, struct codebook *codebook,
                                const struct dataset *data, const double *centers, int64_t count);

/* Orders k centres so that each run of `group_size` lies close together. */
clustr_status clu_order_centers(clustr_context *context, const struct dataset *data,
                                const double *centers, int64_t k, int64_t group_size,
                                int32_t *order);

#endif
