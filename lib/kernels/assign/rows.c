#include "kernels/assign/rows.h"

#include "base/numbers.h"
#include "kernels/canonical.h"
#include "kernels/simd.h"

#include <stdbool.h>

/* Whatever the precision of the rows, the arithmetic is on these. */
enum {
    WIDE_LANES = VECTOR_BYTES / sizeof(double)
};
typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vbits __attribute__((vector_size(VECTOR_BYTES)));

/* Calls function(d, ...), with d a constant where loops over it would be mostly overhead. */
#define WITH_COLUMNS(d, function, ...)                                                             \
    ((d) == 1   ? function(1, __VA_ARGS__)                                                         \
     : (d) == 2 ? function(2, __VA_ARGS__)                                                         \
     : (d) == 3 ? function(3, __VA_ARGS__)                                                         \
     : (d) == 4 ? function(4, __VA_ARGS__)                                                         \
                : function(d, __VA_ARGS__))

INLINE uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE void copy_row(int64_t d, const struct source *source, int64_t row, double *restrict out)
{
    const real *values = (const real *)source->data + row * source->row_stride;
    const int64_t stride = source->column_stride;
    for (int64_t j = 0; j < d; j++)
        out[j] = values[j * stride];
    if (source->lengths) {
        const double length = source->lengths[row];
        for (int64_t j = 0; j < d; j++)
            out[j] /= length;
    }
}

INLINE const double *row_of(int64_t d, const struct source *source, int64_t row, double *buffer)
{
    if (sizeof(real) == sizeof(double) && source->column_stride == 1 && !source->lengths)
        return (const double *)source->data + row * source->row_stride;
    copy_row(d, source, row, buffer);
    return buffer;
}

INLINE void read_rows(int64_t d, const struct source *source, int64_t first, int64_t count,
                      double *out)
{
    for (int64_t i = 0; i < count; i++)
        copy_row(d, source, first + i, out + i * d);
}

static void read(const struct source *source, int64_t first, int64_t count, double *out)
{
    WITH_COLUMNS(source->d, read_rows, source, first, count, out);
}

/* Returns whether all values are finite. */
INLINE bool widen(int64_t d, const double *values, struct magnitudes *seen)
{
    uint32_t least = seen->least;
    uint32_t greatest = 0;
    for (int64_t j = 0; j < d; j++) {
        const uint64_t magnitude = bits_of(values[j]) & INT64_MAX;
        least = MIN(least, (uint32_t)((magnitude - 1) >> 32));
        greatest = MAX(greatest, (uint32_t)(magnitude >> 32));
    }
    *seen = (struct magnitudes){least, MAX(seen->greatest, greatest)};
    return greatest < bits_of(INFINITY) >> 32;
}

/* Rounds (row - origin) * scale * per_step to integers, and returns the sum of their squares. */
INLINE int32_t round_row(int64_t d, const double *row, struct frame frame, double per_step,
                         int16_t *restrict out)
{
    const double rounder = 0x1.8p52;
    int32_t square = 0;
    for (int64_t j = 0; j < d; j++) {
        const double steps = (row[j] - frame.origin[j]) * frame.scale * per_step;
        const int32_t whole = (int32_t)(steps + rounder - rounder);
        out[j] = (int16_t)whole;
        square += whole * whole;
    }
    if (d % 2)
        out[d] = 0;
    return square;
}

INLINE void sketch_row(int64_t d, const double *row, struct frame frame, struct sketches out)
{
    const double length = sqrt(canonical_scaled_square(row, frame.origin, d, frame.scale));
    const float step = (float)(MIN(MAX(length, SKETCH_FLOOR), SKETCH_REACH) * (1.0 / SKETCH_STEPS));
    if (length > SKETCH_REACH)
        frame.scale = SKETCH_REACH / canonical_distance(row, frame.origin, d);
    *out.steps = step;
    *out.squares = (float)((double)step * step * round_row(d, row, frame, 1.0 / step, out.values));
}

INLINE void sketch_rows(int64_t d, const struct source *source, int64_t first, int64_t count,
                        struct frame frame, struct sketches out, struct magnitudes *seen,
                        double *buffer)
{
    struct magnitudes so_far = *seen;
    for (int64_t i = 0; i < count; i++) {
        const double *row = row_of(d, source, first + i, buffer);
        sketch_row(d, widen(d, row, &so_far) ? row : frame.origin, frame, sketches_from(out, i));
    }
    *seen = so_far;
}

static void sketch(const struct source *source, int64_t first, int64_t count, struct frame frame,
                   struct sketches out, struct magnitudes *seen, double *buffer)
{
    WITH_COLUMNS(source->d, sketch_rows, source, first, count, frame, out, seen, buffer);
}

INLINE void square_pairings(int64_t d, const struct source *source, const struct pairing *pairings,
                            int64_t count, const double *centers, double scale, double *out,
                            double *buffer)
{
    const double *row = NULL;
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || pairings[i].row != pairings[i - 1].row)
            row = row_of(d, source, pairings[i].row, buffer);
        out[i] = canonical_scaled_square(row, centers + pairings[i].center * d, d, scale);
    }
}

static void squares(const struct source *source, const struct pairing *pairings, int64_t count,
                    const double *centers, double scale, double *out, double *buffer)
{
    WITH_COLUMNS(source->d, square_pairings, source, pairings, count, centers, scale, out, buffer);
}

/* The two records that a term passes between, at the same place in each. */
struct passage {
    uint64_t *from; /* NULL for none */
    uint64_t *to;
};

static inline struct passage passage_at(struct passage passage, int64_t offset)
{
    return (struct passage){passage.from ? passage.from + offset : NULL, passage.to + offset};
}

/* Defines a function that cuts a term, or a vector of them, into limbs and passes each on. */
#define DEFINE_PASS(name, type, integer_type)                                                      \
    INLINE void name(type term, const struct grid *grid, struct passage passage, int64_t stride)   \
    {                                                                                              \
        for (int64_t limb = 0, limbs = grid->limbs; limb < limbs; limb++) {                        \
            const double rounder = grid->rounders[limb];                                           \
            const type rounded = term + rounder;                                                   \
            term -= rounded - rounder;                                                             \
            integer_type units;                                                                    \
            integer_type sum;                                                                      \
            memcpy(&units, &rounded, sizeof units);                                                \
            units -= bits_of(rounder);                                                             \
            memcpy(&sum, passage.to + limb * stride, sizeof sum);                                  \
            sum += units;                                                                          \
            memcpy(passage.to + limb * stride, &sum, sizeof sum);                                  \
            if (!passage.from)                                                                     \
                continue;                                                                          \
            memcpy(&sum, passage.from + limb * stride, sizeof sum);                                \
            sum -= units;                                                                          \
            memcpy(passage.from + limb * stride, &sum, sizeof sum);                                \
        }                                                                                          \
    }

DEFINE_PASS(pass_term, double, uint64_t)
DEFINE_PASS(pass_terms, vdouble, vbits)

INLINE void pass_row(int64_t d, const double *row, const struct grid *grid, struct passage passage)
{
    int64_t j = 0;
    for (; j + WIDE_LANES <= d; j += WIDE_LANES) {
        vdouble terms;
        memcpy(&terms, row + j, sizeof terms);
        pass_terms(terms, grid, passage_at(passage, j), d);
    }
    for (; j < d; j++)
        pass_term(row[j], grid, passage_at(passage, j), d);
}

/* A product is the exact sum of its rounded value and the error of that. */
static void pass_weighted_row(const struct source *source, int64_t row,
                              const struct record_layout *layout, struct passage passage,
                              double *buffer)
{
    const int64_t d = source->d;
    const double weight = weight_of(source, row);
    pass_term(weight, &layout->weight, passage, 1);
    for (int errors = 0; errors < 2; errors++) {
        copy_row(d, source, row, buffer);
        for (int64_t j = 0; j < d; j++)
            buffer[j] = errors ? fma(buffer[j], weight, -buffer[j] * weight) : buffer[j] * weight;
        pass_row(d, buffer, &layout->rows, passage_at(passage, layout->weight.limbs));
    }
}

INLINE void transfer_rows(int64_t d, const struct source *source, const struct move *moves,
                          int64_t count, const struct record_layout *layout, uint64_t *records,
                          double *buffer)
{
    enum {
        AHEAD = 6 /* the rows that move are far apart, and seldom in the cache */
    };
    for (int64_t i = 0; i < count; i++) {
        const struct move move = moves[i];
        __builtin_prefetch((const real *)source->data +
                           moves[MIN(i + AHEAD, count - 1)].row * source->row_stride);
        const struct passage passage = {move.from < 0 ? NULL : records + move.from * layout->size,
                                        records + move.to * layout->size};
        if (source->weights)
            pass_weighted_row(source, move.row, layout, passage, buffer);
        else
            pass_row(d, row_of(d, source, move.row, buffer), &layout->rows, passage);
    }
}

static void transfer(const struct source *source, const struct move *moves, int64_t count,
                     const struct record_layout *layout, uint64_t *records, double *buffer)
{
    WITH_COLUMNS(source->d, transfer_rows, source, moves, count, layout, records, buffer);
}

const struct rows_kernels KERNEL_TABLE(rows) = {read, sketch, squares, transfer};
