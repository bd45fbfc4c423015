/* For rows.c: making sketches, and checking the values on the way. */
#ifndef KERNELS_ASSIGN_SKETCHING_H
#define KERNELS_ASSIGN_SKETCHING_H

#include "kernels/assign/reading.h"

enum {
    SKETCH_BATCH = 64, /* rows that take each stage together, so that short ones share vectors */
    /* Squares are summed in float32 in so many stripes, which any vector width can keep, and over
     * so many columns at a time. The error that margins.h allows a length rests on both. */
    FLOAT_STRIPES = 16,
    FLOAT_RUN = 256
};

INLINE struct magnitudes magnitudes_of_doubles(const double *values, int64_t count)
{
    struct magnitudes seen = NO_MAGNITUDES;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t magnitude = bits_of(values[i]) & INT64_MAX;
        seen.least = MIN(seen.least, (uint32_t)((magnitude - 1) >> 32));
        seen.greatest = MAX(seen.greatest, (uint32_t)(magnitude >> 32));
    }
    return seen;
}

INLINE struct magnitudes magnitudes_of_floats(const float *values, int64_t count)
{
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        least = MIN(least, (bits & INT32_MAX) - 1);
        greatest = MAX(greatest, bits & INT32_MAX);
    }
    float ends[2];
    memcpy(ends, (uint32_t[]){least + 1, greatest}, sizeof ends);
    return magnitudes_of_doubles((double[]){ends[0], ends[1]}, 2);
}

/* Where this holds and the origin is float32, arithmetic in float32 places a row as float64 does.
 */
INLINE bool suits_floats(struct frame frame)
{
    return frame.narrow_origin && frame.scale > 0x1p-60 && frame.scale < 0x1p60;
}

/* A value in the frame, rounded to float32. */
INLINE float place_at(struct row row, struct frame frame, int64_t j)
{
    if (row.narrow)
        return (((const float *)row.values)[j] - frame.narrow_origin[j]) * (float)frame.scale;
    return (float)((value_at(row, j) - frame.origin[j]) * frame.scale);
}

INLINE vfloat places_at(struct row row, struct frame frame, int64_t j)
{
    const double *wide = (const double *)row.values + j;
    if (row.narrow)
        return (load_floats((const float *)row.values + j) - load_floats(frame.narrow_origin + j)) *
               (float)frame.scale;
    return narrowed(
        (load_doubles(wide) - load_doubles(frame.origin + j)) * frame.scale,
        (load_doubles(wide + WIDE_LANES) - load_doubles(frame.origin + j + WIDE_LANES)) *
            frame.scale);
}

INLINE struct row row_in_batch(int64_t d, struct row batch, int64_t i)
{
    const int64_t size = batch.narrow ? sizeof(float) : sizeof(double);
    return (struct row){(const char *)batch.values + i * d * size, batch.narrow,
                        batch.ahead + i * d};
}

/* Places a row at SKETCH_REACH. */
static __attribute__((noinline)) void pull_in(int64_t d, struct row row, const double *origin,
                                              float *place)
{
    const double scale = scale_to_retry(square_to(d, row, origin, 1));
    const double pull = SKETCH_REACH / (sqrt(square_to(d, row, origin, scale)) / scale);
    for (int64_t j = 0; j < d; j++)
        place[j] = (float)((value_at(row, j) - origin[j]) * pull);
}

/* Places whole stripes of columns, and returns the sum of their squares. It fetches the first half
 * of the row ahead, and round_row() the second. */
INLINE float place_run(struct row row, struct frame frame, int64_t j, int64_t end,
                       float *restrict place)
{
    vfloat sums[FLOAT_STRIPES / FLOAT_LANES] = {0};
    while (j < end) {
        __builtin_prefetch(row.ahead + (j >> 1), 0, 2);
        UNROLL
        for (int v = 0; v < FLOAT_STRIPES / FLOAT_LANES; v++, j += FLOAT_LANES) {
            const vfloat values = places_at(row, frame, j);
            memcpy(place + j, &values, sizeof values);
            sums[v] += values * values;
        }
    }
    UNROLL
    for (int half = FLOAT_STRIPES / FLOAT_LANES / 2; half > 0; half /= 2)
        for (int v = 0; v < half; v++)
            sums[v] += sums[v + half];
    return sum_of_floats(sums[0]);
}

/* Returns the square of the row's length. */
INLINE float place_row(int64_t d, struct row row, struct frame frame, float *restrict place)
{
    const int64_t striped = d / FLOAT_STRIPES * FLOAT_STRIPES;
    float rest = 0;
    for (int64_t j = striped; j < d; j++) {
        place[j] = place_at(row, frame, j);
        rest += place[j] * place[j];
    }
    double sum = rest;
    for (int64_t j = 0; j < striped; j += FLOAT_RUN)
        sum += place_run(row, frame, j, MIN(j + FLOAT_RUN, striped), place);
    return (float)sum;
}

/* Adding this and taking it away again rounds a small number to an integer. */
#define TO_WHOLE(value) ((value) + 0x1.8p23F - 0x1.8p23F)

/* Rounds place * factor to integers, and returns the sum of their squares. */
INLINE int32_t round_row(int64_t d, const float *place, float factor, const real *ahead,
                         union word *restrict out)
{
    int32_t square = 0;
    int64_t j = 0;
    if (d >= FLOAT_LANES) {
        vhalf squares = {0};
        for (; j + FLOAT_LANES <= d; j += FLOAT_LANES) {
            __builtin_prefetch(ahead + ((d + j) >> 1), 0, 2);
            const vhalf pairs = round_to_pairs(load_floats(place + j) * factor);
            memcpy(out + j / 2, &pairs, sizeof pairs);
            squares += pair_squares(pairs);
        }
        for (int lane = 0; lane < FLOAT_LANES / 2; lane++)
            square += squares[lane];
    }
    for (; j < d; j += 2) {
        const int32_t low = (int32_t)TO_WHOLE(place[j] * factor);
        const int32_t high = j + 1 < d ? (int32_t)TO_WHOLE(place[j + 1] * factor) : 0;
        out[j / 2].bits = pair_of(low, high);
        square += low * low + high * high;
    }
    return square;
}

/* Turns the squares of rows into lengths, and returns whether any is too long or is NaN. */
INLINE bool take_roots(float *lengths, int64_t count)
{
    int32_t far = 0;
    for (int64_t i = 0; i < count; i++) {
        const float length = sqrtf(lengths[i]);
        lengths[i] = __builtin_isless(length, (float)SKETCH_FLOOR) ? 0 : length;
        far |= !__builtin_islessequal(length, (float)SKETCH_REACH);
    }
    return far;
}

struct survey {
    struct magnitudes magnitudes;
    bool thorough;
};

/* Returns whether all values are below 2^1000. */
INLINE bool look_over(struct row batch, int64_t count, struct magnitudes *seen)
{
    const struct magnitudes own = batch.narrow ? magnitudes_of_floats(batch.values, count)
                                               : magnitudes_of_doubles(batch.values, count);
    *seen = (struct magnitudes){MIN(seen->least, own.least), MAX(seen->greatest, own.greatest)};
    return own.greatest < bits_of(0x1p1000) >> 32;
}

/* Rounds rows that are placed and measured. */
INLINE void round_batch(int64_t d, const float *restrict places, int64_t count, const real *ahead,
                        struct sketches out)
{
    const float tiny = 0x1p-120F; /* which saves a test for zero */
    const int64_t width = sketch_width(d);
    union word *restrict words = out.words;
    const float *restrict lengths = out.lengths;
    float factors[SKETCH_BATCH];
    int32_t squares[SKETCH_BATCH];
    for (int64_t i = 0; i < count; i++)
        factors[i] = SKETCH_STEPS * lengths[i] / (lengths[i] * lengths[i] + tiny);
    for (int64_t i = 0; i < count; i++)
        squares[i] = round_row(d, places + i * d, factors[i], ahead + i * d,
                               words + i * width + FIRST_PAIR_WORD);
    float steps[SKETCH_BATCH];
    for (int64_t i = 0; i < count; i++)
        steps[i] = lengths[i] / sqrtf((float)squares[i] + tiny);
    for (int64_t i = 0; i < count; i++) {
        words[i * width + STEP_WORD].real = steps[i];
        words[i * width + SQUARE_WORD].real = lengths[i] * lengths[i];
    }
}

INLINE void sketch_batch(int64_t d, bool narrow, struct row batch, int64_t count,
                         struct frame frame, struct sketches out, struct survey *survey,
                         float *restrict places)
{
    float *lengths = out.lengths;
    batch.narrow = narrow;
    for (int64_t i = 0; i < count; i++)
        lengths[i] = place_row(d, row_in_batch(d, batch, i), frame, places + i * d);
    const bool far = take_roots(lengths, count);
    if ((survey->thorough || far || !narrow) && !look_over(batch, count * d, &survey->magnitudes))
        return;
    for (int64_t i = 0; far && i < count; i++)
        if (lengths[i] > SKETCH_REACH) {
            lengths[i] = SKETCH_REACH;
            pull_in(d, row_in_batch(d, batch, i), frame.origin, places + i * d);
        }
    round_batch(d, places, count, batch.ahead, out);
}

#endif
