/* For filter.c: bounds on a true distance, from its estimate by sketches.
 *
 * Let x and c be a row and a centre in the frame, at distance D, after any pulling in or zeroing.
 * Let their sketches be at distance R, and A = |x|.
 *
 * 1. Each value is rounded by at most 0.505 of SKETCH_STEPS, so a sketch's direction is off by an
 *    angle t with sin t <= 0.505 sqrt(d) / SKETCH_STEPS < 0.064. That makes
 *        t <= e = 0.51 sqrt(d) / SKETCH_STEPS.
 *    The sketches differ from x and c as if the shorter alone were turned, by at most 2e. Their
 *    lengths are right to 16u, with u = 2^-24: the float32 square of one has a chain of at most 25
 *    roundings. Since |c| <= A + D,
 *        |D - R| <= 2e min(A, |c|) + 32u A + 16u D.
 * 2. The dot product is exact. Rounding the two steps (by 2.5u each), the squares and the rest of
 *    the estimate costs at most
 *        2u (A^2 + |c|^2) + 16u A |c| + u R^2 < 32u A^2 + 14u R^2.
 * 3. A key is an estimate with b low bits overwritten, which changes it by a factor within 2^(b-23)
 *    of 1. `relative` is twice that, plus 128u. This covers the terms in D and R above, those of
 *    step 6 and the rounding of the functions below, and leaves their results a factor of at least
 *    8u from D: far more than the rounding of canonical_scaled_square(). So a centre whose lower
 *    bound exceeds the upper bound of another also loses to it in float64.
 * 4. Zeroing moves each of x and c by less than SKETCH_FLOOR.
 * 5. Pulling in can only shorten a distance. If A + D is under half of SKETCH_REACH, neither was
 *    pulled in; otherwise there is no upper bound.
 * 6. Let B be the axes of the outlines, with |Bv|^2 <= (1 - 2^-10) |v|^2, and S^2 = I - B'B.
 *    The map from v to (Bv, |Sv|) keeps lengths, and shortens distances. Computing it from a
 *    float32 step turns the result by less than 2^-17. The outline is then sketched in turn, so
 *    the errors of step 1 come twice. */
#ifndef KERNELS_ASSIGN_MARGINS_H
#define KERNELS_ASSIGN_MARGINS_H

#include "kernels/assign/sketch.h"
#include "kernels/simd.h"

#include <math.h>

struct margins {
    int32_t index_mask; /* the low bits of a key, which number a slot within its group */
    float relative;
    float turn; /* 2e */
    float longest;
};

INLINE int32_t index_mask_of(const struct panel *panel)
{
    return (int32_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(panel->group_size - 1) | 1));
}

INLINE struct margins margins_of(const struct panel *panel)
{
    const int32_t mask = index_mask_of(panel);
    const float columns = 2 * (float)(panel->sketches.width - FIRST_PAIR_WORD);
    return (struct margins){mask, (float)(mask + 1) * 0x1p-22F + 0x1p-17F,
                            1.02F / SKETCH_STEPS * sqrtf(columns), panel->longest};
}

/* For lower bounds alone. */
INLINE struct margins margins_of_outlines(const struct panel *outlines, const struct panel *panel)
{
    struct margins margins = margins_of(panel);
    margins.turn += margins_of(outlines).turn + 0x1p-16F;
    return margins;
}

INLINE vreal distance_error(vreal lengths, struct margins margins)
{
    return margins.turn * minimum(lengths, splat(margins.longest)) + 0x1p-18F * lengths +
           (float)(3 * SKETCH_FLOOR);
}

INLINE vreal square_error(vreal lengths)
{
    return 0x1p-19F * lengths * lengths;
}

INLINE vreal at_least(vreal keys, vreal lengths, struct margins margins)
{
    const vreal squares = keys * (1 - margins.relative) - square_error(lengths);
    return square_root(maximum(squares, splat(0))) - distance_error(lengths, margins);
}

INLINE vreal at_most(vreal keys, vreal lengths, struct margins margins)
{
    const vreal squares = maximum(keys, splat(0)) * (1 + margins.relative) + square_error(lengths);
    const vreal bounds = square_root(squares) + distance_error(lengths, margins);
    return if_less(lengths + bounds, splat(SKETCH_REACH / 2), bounds, splat(INFINITY));
}

/* The estimate above which a centre is sure to be farther than `distances`. */
INLINE vreal ceiling_for(vreal distances, vreal lengths, struct margins margins)
{
    const vreal reach = distances + distance_error(lengths, margins);
    return (reach * reach + square_error(lengths)) * (1 + 2 * margins.relative);
}

#endif
