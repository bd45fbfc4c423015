/* Small arithmetic, and the limits on sizes. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stdint.h>
#include <string.h>

/* Rows and vertices are numbered in 32 bits inside the library, with room left for padding. */
#define MAX_ROWS ((INT64_C(1) << 31) - (INT64_C(1) << 16))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) ((int64_t)(sizeof(array) / sizeof *(array)))

static inline int64_t divide_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

static inline int64_t round_up(int64_t count, int64_t step)
{
    return divide_up(count, step) * step;
}

/* Where part `index` starts when `count` items are cut into `parts` nearly equal ones. */
static inline int64_t part_start(int64_t count, int64_t parts, int64_t index)
{
    return count / parts * index + count % parts * index / parts;
}

/* An integer that orders as the double does, so that integer sorts and reductions serve both. */
static inline int64_t double_to_ordered(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static inline double ordered_to_double(int64_t ordered)
{
    const int64_t bits = ordered < 0 ? ordered ^ INT64_MAX : ordered;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
