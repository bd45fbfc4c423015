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

INLINE vdouble load_doubles(const double *from)
{
    vdouble vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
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

INLINE bool lies_flat(const struct source *source)
{
    return source->column_stride == 1 && source->row_stride == source->d && !source->lengths;
}

INLINE void read_rows(int64_t d, const struct source *source, int64_t first, int64_t count,
                      double *out)
{
    for (int64_t i = 0; i < count; i++)
        copy_row(d, source, first + i, out + i * d);
}

static void read(const struct source *source, int64_t first, int64_t count, double *out)
{
    if (lies_flat(source))
        copy_row(count * source->d, source, first, out);
    else
        WITH_COLUMNS(source->d, read_rows, source, first, count, out);
}

/* Rows that are needed far apart are seldom in the cache, and the processor cannot foresee them. */
INLINE void prefetch_row(int64_t d, const struct source *source, int64_t row)
{
    enum {
        LINE = 64 / sizeof(real),
        MOST = 64 * LINE
    };
    const real *values = (const real *)source->data + row * source->row_stride;
    for (int64_t j = 0; j < MIN(d, MOST) && source->column_stride == 1; j += LINE)
        __builtin_prefetch(values + j);
}

/* How many rows ahead to prefetch. */
INLINE int64_t lead_for(int64_t d)
{
    return d > 128 ? 1 : d > 32 ? 3 : 8;
}

/* Returns whether all values are finite. */
INLINE bool widen(const double *values, int64_t count, struct magnitudes *seen)
{
    uint32_t least = seen->least;
    uint32_t greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t magnitude = bits_of(values[i]) & INT64_MAX;
        least = MIN(least, (uint32_t)((magnitude - 1) >> 32));
        greatest = MAX(greatest, (uint32_t)(magnitude >> 32));
    }
    *seen = (struct magnitudes){least, MAX(seen->greatest, greatest)};
    return greatest < bits_of(INFINITY) >> 32;
}

/* Rounds (row - origin) * factor to integers, and returns the sum of their squares. */
INLINE double round_row(int64_t d, const double *row, const double *origin, double scale,
                        double factor, union word *out)
{
    typedef int32_t vwhole __attribute__((vector_size(VECTOR_BYTES / 2)));
    typedef int16_t vshort __attribute__((vector_size(VECTOR_BYTES / 4)));
    const double rounder = 0x1.8p52;
    double square = 0;
    int64_t j = 0;
    if (d >= WIDE_LANES) {
        vdouble squares = {0};
        for (; j + WIDE_LANES <= d; j += WIDE_LANES) {
            const vdouble whole =
                (load_doubles(row + j) - load_doubles(origin + j)) * scale * factor + rounder -
                rounder;
            const vshort narrow =
                __builtin_convertvector(__builtin_convertvector(whole, vwhole), vshort);
            memcpy(out + j / 2, &narrow, sizeof narrow);
            squares += whole * whole;
        }
        for (int lane = 0; lane < WIDE_LANES; lane++)
            square += squares[lane];
    }
    for (; j < d; j++) {
        const double whole = (row[j] - origin[j]) * scale * factor + rounder - rounder;
        out[j / 2].pair[j % 2] = (int16_t)whole;
        square += whole * whole;
    }
    if (d % 2)
        out[d / 2].pair[1] = 0;
    return square;
}

enum {
    SKETCH_BATCH = 64 /* rows whose roots and quotients are taken together, in vectors */
};

INLINE void sketch_batch(int64_t d, const double *rows, int64_t count, struct frame frame,
                         struct sketches out)
{
    double lengths[SKETCH_BATCH];
    double factors[SKETCH_BATCH];
    for (int64_t i = 0; i < count; i++)
        lengths[i] = canonical_scaled_square(rows + i * d, frame.origin, d, frame.scale);
    for (int64_t i = 0; i < count; i++) {
        lengths[i] = sqrt(lengths[i]);
        factors[i] = SKETCH_STEPS / (lengths[i] + 0x1p-200);
    }
    for (int64_t i = 0; i < count; i++) {
        double scale = frame.scale;
        if (__builtin_expect(lengths[i] < SKETCH_FLOOR, 0))
            lengths[i] = 0;
        if (__builtin_expect(lengths[i] > SKETCH_REACH, 0)) {
            scale = 1 / canonical_distance(rows + i * d, frame.origin, d);
            factors[i] = SKETCH_STEPS;
            lengths[i] = SKETCH_REACH;
        }
        factors[i] = round_row(d, rows + i * d, frame.origin, scale, factors[i],
                               out.words + i * out.width + FIRST_PAIR_WORD);
    }
    for (int64_t i = 0; i < count; i++) {
        factors[i] = lengths[i] / sqrt(factors[i] + 0x1p-200);
        out.lengths[i] = (float)lengths[i];
    }
    for (int64_t i = 0; i < count; i++) {
        out.words[i * out.width + STEP_WORD].real = (float)factors[i];
        out.words[i * out.width + SQUARE_WORD].real = (float)(lengths[i] * lengths[i]);
    }
}

static void sketch(const struct source *source, int64_t first, int64_t count, struct frame frame,
                   struct sketches out, struct magnitudes *seen, double *buffer)
{
    const int64_t d = source->d;
    const int64_t batch = MIN(MAX(MIN_BUFFER / d, 1), SKETCH_BATCH);
    for (int64_t done = 0; done < count; done += batch) {
        const int64_t size = MIN(batch, count - done);
        const double *rows = buffer;
        if (sizeof(real) == sizeof(double) && lies_flat(source))
            rows = (const double *)source->data + (first + done) * d;
        else
            read(source, first + done, size, buffer);
        if (done + size < count && lies_flat(source))
            prefetch_row(MIN(batch, count - done - size) * d, source, first + done + size);
        if (widen(rows, size * d, seen))
            WITH_COLUMNS(d, sketch_batch, rows, size, frame, sketches_from(out, done));
    }
}

INLINE void square_pairings(int64_t d, const struct source *source, const struct pairing *pairings,
                            int64_t count, const double *centers, double scale, double *out,
                            double *buffer)
{
    const double *row = NULL;
    for (int64_t i = 0; i < count; i++) {
        if (d > 4 && i + lead_for(d) < count)
            prefetch_row(d, source, pairings[i + lead_for(d)].row);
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

/* Defines a function that cuts a term, or a vector of them, into limbs and passes each on. Most
 * terms end long before the last limb. */
#define DEFINE_PASS(name, type, integer_type, is_zero)                                             \
    INLINE void name(type term, const struct grid *grid, struct passage passage, int64_t stride)   \
    {                                                                                              \
        for (int64_t limb = 0;; limb++) {                                                          \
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
            if (passage.from) {                                                                    \
                memcpy(&sum, passage.from + limb * stride, sizeof sum);                            \
                sum -= units;                                                                      \
                memcpy(passage.from + limb * stride, &sum, sizeof sum);                            \
            }                                                                                      \
            if (is_zero || limb + 1 == grid->limbs)                                                \
                break;                                                                             \
        }                                                                                          \
    }

DEFINE_PASS(pass_term, double, uint64_t, bits_of(term) == 0)
DEFINE_PASS(pass_terms, vdouble, vbits, no_bit_set((vint)term))

INLINE void pass_row(int64_t d, const double *row, const struct grid *grid, struct passage passage)
{
    int64_t j = 0;
    for (; j + WIDE_LANES <= d; j += WIDE_LANES)
        pass_terms(load_doubles(row + j), grid, passage_at(passage, j), d);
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
    for (int64_t i = 0; i < count; i++) {
        const struct move move = moves[i];
        if (i + lead_for(d) < count)
            prefetch_row(d, source, moves[i + lead_for(d)].row);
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
