/* The one float64 distance that makes every close decision. It depends on its two rows alone: the
 * order of summation is fixed and nothing is fused, so every build gives the same bits. */
#ifndef KERNELS_CANONICAL_H
#define KERNELS_CANONICAL_H

#include <math.h>
#include <stdint.h>

enum {
    CANONICAL_STRIPES = 8
};

/* From here up, what underflowed in a sum of squares is far below its last bit. */
#define CANONICAL_LEAST_SQUARE 0x1p-900

static inline double canonical_sum_of_stripes(const double s[CANONICAL_STRIPES])
{
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

/* The sum of ((a - b) * scale)^2. Whole groups of eight columns go into eight sums, which any
 * vector width can keep; the remaining columns follow one by one. */
static inline __attribute__((always_inline)) double
canonical_scaled_square(const double *a, const double *b, int64_t d, double scale)
{
    double sum = 0;
    int64_t j = 0;
    if (d >= CANONICAL_STRIPES) {
        double s[CANONICAL_STRIPES] = {0};
        for (; j + CANONICAL_STRIPES <= d; j += CANONICAL_STRIPES)
            for (int stripe = 0; stripe < CANONICAL_STRIPES; stripe++) {
                const double difference = (a[j + stripe] - b[j + stripe]) * scale;
                s[stripe] += difference * difference;
            }
        sum = canonical_sum_of_stripes(s);
    }
    for (; j < d; j++) {
        const double difference = (a[j] - b[j]) * scale;
        sum += difference * difference;
    }
    return sum;
}

/* 1 if a square at scale 1 can be trusted, or else a better scale. */
static inline double scale_to_retry(double square)
{
    return square < CANONICAL_LEAST_SQUARE ? 0x1p600 : square < INFINITY ? 1 : 0x1p-600;
}

/* The Euclidean distance, right at any scale. It is zero only between equal rows. */
static inline double canonical_distance(const double *a, const double *b, int64_t d)
{
    const double square = canonical_scaled_square(a, b, d, 1);
    const double scale = scale_to_retry(square);
    if (scale == 1)
        return sqrt(square);
    return sqrt(canonical_scaled_square(a, b, d, scale)) / scale;
}

#endif
