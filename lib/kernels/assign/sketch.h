/* Sketches: rows rounded to 16-bit integers, whose dot products are exact and twice as fast as
 * float32's. They only ever rule centres out; filter.c proves by how much they can be off.
 *
 * A row is moved and scaled into a frame that suits the bulk of the data. If it is then longer than
 * SKETCH_REACH it is pulled in to that length. Its sketch is a whole multiple of its own step in
 * each column, where the step is its length, or SKETCH_FLOOR if that is more, over SKETCH_STEPS. */
#ifndef KERNELS_ASSIGN_SKETCH_H
#define KERNELS_ASSIGN_SKETCH_H

#include <stdint.h>

/* Between these, no float32 product of sketches overflows or is subnormal. */
#define SKETCH_FLOOR 0x1p-40
#define SKETCH_REACH 0x1p40
/* A square above that of any distance between sketches. */
#define SKETCH_FAR 0x1p120f

enum {
    /* Rounding adds at most sqrt(d) / 2 <= 2048 steps of length, so dot products fit 32 bits. */
    SKETCH_STEPS = INT16_MAX,
    /* Centres, and the bounds of rows, lie side by side in strips that any vector width divides. */
    STRIP = 16
};

/* A row x is at (x - origin) * scale. The scale is a power of two. */
struct frame {
    double *origin;
    double scale;
};

struct sketches {
    int64_t pairs;   /* of columns, the last filled up with a zero */
    int16_t *values; /* 2 * pairs for each row */
    float *steps;
    float *squares; /* of the sketch's length */
};

static inline struct sketches sketches_from(struct sketches all, int64_t row)
{
    return (struct sketches){all.pairs, all.values + 2 * all.pairs * row, all.steps + row,
                             all.squares + row};
}

/* Four bytes of each of STRIP centres. A strip is a line of twice their steps, a line of their
 * squares, and a line for each pair of columns. Unused slots have step 0 and square SKETCH_FAR. */
union line {
    float reals[STRIP];
    int32_t pairs[STRIP];
};

enum {
    STEP_LINE,
    SQUARE_LINE,
    FIRST_PAIR_LINE
};

/* The sketches of centres, in slots that are cut into groups of whole strips. */
struct panel {
    union line *lines;
    int64_t pairs;
    int64_t slots;
    int64_t group_size, groups;
    float longest; /* at least SKETCH_STEPS times any of their steps */
};

static inline union line *strip_of(const struct panel *panel, int64_t slot)
{
    return panel->lines + (uint64_t)slot / STRIP * (FIRST_PAIR_LINE + panel->pairs);
}

#endif
