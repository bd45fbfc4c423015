/* The first half of building a kd-tree: the order of its points, and where it cuts that order. */
#ifndef POINTS_KD_ORDER_H
#define POINTS_KD_ORDER_H

#include "points/cloud.h"

/* A cut has the depth of its node in the high byte, and its column below. */
#define NO_CUT UINT32_MAX
enum {
    CUT_DEPTH_SHIFT = 24
};

static inline uint32_t cut_of(int depth, int64_t column)
{
    return (uint32_t)depth * (UINT32_C(1) << CUT_DEPTH_SHIFT) + (uint32_t)column;
}

static inline int32_t cut_column(uint32_t cut)
{
    return (int32_t)(cut & low_bits(CUT_DEPTH_SHIFT));
}

struct kd_place {
    int32_t row;
    uint32_t cut; /* between this place and the one before */
};

/* Fills n places, with leaves of up to LEAF_POINTS. A divide is the cut at the root. All ranks hold
 * the same cloud, share the work, and get the whole result. */
clustr_status clu_kd_order(clustr_context *context, const struct cloud *cloud,
                           struct kd_place *places);

#endif
