/* Kernels that compare sketches of rows with a panel of centres. Distances are in the frame's
 * units. Nothing is fused, so every build gives the same bits, and seeding may go by them. */
#ifndef KERNELS_ASSIGN_FILTER_H
#define KERNELS_ASSIGN_FILTER_H

#include "kernels/assign/sketch.h"
#include "kernels/dispatch.h"

enum {
    BLOCK_ROWS = 1024,
    MAX_TILE_ROWS = 32,
    MAX_GROUPS = 64 /* a bit each in a word */
};

/* Up to BLOCK_ROWS rows, starting at a whole strip. */
struct block {
    struct sketches rows;
    int64_t count;
};

/* The outlines of a block's rows and of the centres, if there are any; see kmeans/outline.h. */
struct screen {
    struct sketches rows;
    const struct panel *panel; /* or NULL */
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
    float *of_slots; /* and 0 for the slot after the last, in whole strips */
    int64_t count;
    float *of_groups;
};

enum {
    LIST_ROOM = BLOCK_ROWS + 2 * MAX_TILE_ROWS
};

struct row_list {
    int64_t count;
    int32_t rows[LIST_ROOM];
};

struct verdicts {
    struct row_list movers;    /* rows that are sure to have another centre, */
    int32_t slots[BLOCK_ROWS]; /* and its slot, by row */
    struct row_list doubtful;  /* rows that need a referee */
    int64_t scans;             /* of a group for a row */
};

/* Takes rows and slots that only float64 can rule out: a few at a time. */
struct referee {
    void (*judge)(struct referee *referee, const int32_t *rows, const int32_t *slots,
                  int64_t count);
};

enum {
    SHORTLIST_CAPACITY = 256 /* the most that a referee gets at once */
};

struct filter_kernels {
    /* Brings the bounds up to date, and scans the groups that they leave open. It leaves
     * bounds.slots to the caller. */
    void (*sift)(struct block block, const struct panel *panel, struct screen screen,
                 struct drifts drifts, struct bounds bounds, struct verdicts *verdicts);
    /* Hands over each slot of a group that is within a listed row's upper bound, and sets its
     * lower bound for the group to that of the other slots. */
    void (*shortlist)(struct block block, const struct panel *panel, struct bounds bounds,
                      int64_t group, struct row_list *rows, struct referee *referee);
    /* Lowers each row's `squares` to about its least squared distance to a panel of one group,
     * but lists the rows whose estimate might be off by a tenth or more. */
    void (*approach)(struct block block, const struct panel *panel, float *squares,
                     struct row_list *unsure);
    /* Adds up, for each slot, the share of each listed row's square that it would save, times the
     * row's worth and cut to an integer. `worths` goes by the list, and its sum fits 31 bits.
     * `strips` is scratch: a strip of integers for each slot. */
    void (*gains)(struct block block, const struct panel *panel, const float *squares,
                  struct row_list *list, float worths[LIST_ROOM], int32_t *strips, int64_t *gains);
    /* The integer dot products of a block of long rows, as a row of `out` for each. */
    void (*dots)(struct block block, const struct panel *panel, int32_t *out);
};

INTEGER_KERNEL_FAMILY(filter)

#endif
