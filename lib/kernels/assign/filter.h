/* Kernels that compare sketches of rows with a panel of centres. Distances are in the frame's
 * units. Nothing is fused, so every build gives the same bits, and seeding may go by them. */
#ifndef KERNELS_ASSIGN_FILTER_H
#define KERNELS_ASSIGN_FILTER_H

#include "kernels/assign/sketch.h"
#include "kernels/dispatch.h"

enum {
    BLOCK_ROWS = 1024, /* the most rows in one call; arrays of rows are padded to whole strips */
    GAIN_BITS = 20     /* so that the gains of a block fit 31 bits */
};

/* What is known of each row's distances (Hamerly; with groups, Ding and others' Yinyang). A row
 * that only pads a strip has upper bound minus infinity. */
struct bounds {
    int32_t *slots; /* of its centre; at first, the slot after the last */
    float *upper;   /* on the distance to that centre */
    float *lower;   /* on the distance to any other centre of a group; see lower_bound() */
};

static inline float *lower_bound(struct bounds bounds, int64_t groups, int64_t row, int64_t group)
{
    return bounds.lower + ((uint64_t)row / STRIP * groups + group) * STRIP + (uint64_t)row % STRIP;
}

static inline struct bounds bounds_from(struct bounds all, int64_t groups, int64_t row)
{
    return (struct bounds){all.slots + row, all.upper + row, lower_bound(all, groups, row, 0)};
}

/* At least how far the centres have moved since the bounds were made. */
struct drifts {
    float *of_slots; /* and 0 for the slot after the last */
    float *of_groups;
};

struct row_list {
    int64_t count;
    int32_t rows[BLOCK_ROWS + STRIP];
};

struct verdicts {
    struct row_list movers;    /* rows that are sure to have another centre, */
    int32_t slots[BLOCK_ROWS]; /* and its slot, by row */
    struct row_list doubtful;  /* rows that need a shortlist */
    int64_t scans;             /* of a group for a row */
};

struct filter_kernels {
    /* Brings the bounds of `count` rows up to date, and scans the groups that they leave open. It
     * leaves bounds.slots to the caller. */
    void (*sift)(struct sketches rows, int64_t count, const struct panel *panel,
                 struct drifts drifts, struct bounds bounds, struct verdicts *verdicts);
    /* Lists the slots that can be nearest to a doubtful row, and returns their count. Its lower
     * bounds then hold for the other slots. `slots` has room for all, and a strip more. */
    int64_t (*shortlist)(struct sketches rows, int64_t row, const struct panel *panel,
                         struct bounds bounds, int32_t *slots);
    /* Lowers each row's `squares` to about its least squared distance to a panel of one group,
     * but lists the rows whose estimate might be off by a tenth or more. */
    void (*approach)(struct sketches rows, int64_t count, const struct panel *panel, float *squares,
                     struct row_list *unsure);
    /* Adds up, for each slot, by how much it would lower the rows' `squares`. Each term is scaled
     * by its row's factor, to at most 2^GAIN_BITS, and cut to an integer. */
    void (*gains)(struct sketches rows, int64_t count, const struct panel *panel,
                  const float *squares, const float *factors, int64_t *gains);
};

INTEGER_KERNEL_FAMILY(filter)

#endif
