/* Exact sums of doubles in fixed point, so that their order is free and a term can be taken back.
 *
 * A grid cuts the bits that the terms can have into limbs. Each limb is summed in 64 bits, with
 * room for the carries of all terms. Partial sums may wrap around; the whole cannot. */
#ifndef KERNELS_ASSIGN_GRID_H
#define KERNELS_ASSIGN_GRID_H

#include <stdint.h>

enum {
    MAX_LIMBS = 72 /* 2,100 bits of exponent range, at 30 or more to a limb */
};

struct grid {
    int64_t limbs;
    /* For each limb from the highest, 1.5 * 2^52 units. Adding it rounds a term to whole units,
     * and leaves their number in the low bits. */
    double rounders[MAX_LIMBS];
    double units[MAX_LIMBS]; /* times `shrink` */
    double shrink;           /* 1, or a power of two that keeps the whole sum finite */
};

/* The sums of one cluster: the limbs of its weight, and then d values for each limb of its rows. */
struct record_layout {
    struct grid weight, rows; /* without weights, the first has no limbs */
    int64_t d;
    int64_t size;
};

#endif
