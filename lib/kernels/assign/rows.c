#include "kernels/assign/rows.h"

#include "kernels/assign/reading.h"
#include "kernels/canonical.h"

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

static void gather(const struct source *source, int64_t first, const int32_t *rows, double *slab)
{
    for (int lane = 0; lane < SLAB; lane++) {
        const int64_t row = first + rows[lane];
        const real *values = values_of(source, row);
        for (int64_t j = 0; j < source->d; j++) {
            const double value = values[j * source->column_stride];
            slab[j * SLAB + lane] = source->lengths ? value / source->lengths[row] : value;
        }
    }
}

/* Returns whether all values are below 2^1000. */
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
    return greatest < bits_of(0x1p1000) >> 32;
}

/* Adding this and taking it away again rounds a small number to an integer. */
#define TO_WHOLE(value) ((value) + 0x1.8p52 - 0x1.8p52)

/* Rounds (row - origin) * scale * factor to integers, and returns the sum of their squares. */
INLINE double round_row(int64_t d, const double *row, const double *origin, double scale,
                        double factor, union word *restrict out)
{
    typedef int32_t vwhole __attribute__((vector_size(VECTOR_BYTES / 2)));
    typedef int16_t vshort __attribute__((vector_size(VECTOR_BYTES / 4)));
    double square = 0;
    int64_t j = 0;
    if (d >= CANONICAL_STRIPES) {
        vdouble squares = {0};
        for (; j + WIDE_LANES <= d; j += WIDE_LANES) {
            const vdouble whole =
                TO_WHOLE((load_doubles(row + j) - load_doubles(origin + j)) * scale * factor);
            const vshort narrow =
                __builtin_convertvector(__builtin_convertvector(whole, vwhole), vshort);
            memcpy(out + j / 2, &narrow, sizeof narrow);
            squares += whole * whole;
        }
        for (int lane = 0; lane < WIDE_LANES; lane++)
            square += squares[lane];
    }
    for (; j < d; j += 2) {
        const double low = TO_WHOLE((row[j] - origin[j]) * scale * factor);
        const double high = j + 1 < d ? TO_WHOLE((row[j + 1] - origin[j + 1]) * scale * factor) : 0;
        out[j / 2].bits = pair_of((int32_t)low, (int32_t)high);
        square += low * low + high * high;
    }
    return square;
}

enum {
    SKETCH_BATCH = 64 /* rows that take each stage together, so that short ones share vectors */
};

/* The lengths of rows in the frame, and the scales that take them there. */
INLINE void place_in_frame(int64_t d, const double *rows, int64_t count, struct frame frame,
                           double *restrict lengths, double *restrict scales)
{
    int64_t unusual = 0;
    for (int64_t i = 0; i < count; i++)
        lengths[i] = canonical_scaled_square(rows + i * d, frame.origin, d, frame.scale);
    for (int64_t i = 0; i < count; i++) {
        lengths[i] = sqrt(lengths[i]);
        scales[i] = frame.scale;
        /* Below the floor, the unsigned difference wraps around. */
        unusual |= bits_of(lengths[i]) - bits_of(SKETCH_FLOOR) >
                   bits_of(SKETCH_REACH) - bits_of(SKETCH_FLOOR);
    }
    for (int64_t i = 0; unusual && i < count; i++)
        if (lengths[i] < SKETCH_FLOOR) {
            lengths[i] = scales[i] = 0;
        } else if (lengths[i] > SKETCH_REACH) {
            lengths[i] = SKETCH_REACH;
            scales[i] = SKETCH_REACH / canonical_distance(rows + i * d, frame.origin, d);
        }
}

INLINE void sketch_batch(int64_t d, const double *rows, int64_t count, struct frame frame,
                         struct sketches out)
{
    const double tiny = 0x1p-200; /* which saves a test for zero */
    const int64_t width = sketch_width(d);
    union word *restrict words = out.words;
    double lengths[SKETCH_BATCH];
    double scales[SKETCH_BATCH];
    double factors[SKETCH_BATCH];
    place_in_frame(d, rows, count, frame, lengths, scales);
    for (int64_t i = 0; i < count; i++)
        factors[i] = SKETCH_STEPS / (lengths[i] + tiny);
    for (int64_t i = 0; i < count; i++)
        factors[i] = round_row(d, rows + i * d, frame.origin, scales[i], factors[i],
                               words + i * width + FIRST_PAIR_WORD);
    float steps[SKETCH_BATCH];
    float squares[SKETCH_BATCH];
    for (int64_t i = 0; i < count; i++) {
        steps[i] = (float)(lengths[i] / sqrt(factors[i] + tiny));
        squares[i] = (float)(lengths[i] * lengths[i]);
        out.lengths[i] = (float)lengths[i];
    }
    for (int64_t i = 0; i < count; i++) {
        words[i * width + STEP_WORD].real = steps[i];
        words[i * width + SQUARE_WORD].real = squares[i];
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

/* canonical_scaled_square() straight from the caller's values, while the row `ahead` is fetched. */
INLINE double long_square(int64_t d, const real *values, const real *ahead, const double *center,
                          double scale)
{
    vdouble sums[CANONICAL_STRIPES / WIDE_LANES] = {0};
    int64_t j = 0;
    while (j + CANONICAL_STRIPES <= d) {
        __builtin_prefetch(ahead + j, 0, 2);
        UNROLL
        for (int v = 0; v < CANONICAL_STRIPES / WIDE_LANES; v++, j += WIDE_LANES) {
            vdouble wide;
            UNROLL
            for (int lane = 0; lane < WIDE_LANES; lane++)
                wide[lane] = values[j + lane];
            const vdouble difference = (wide - load_doubles(center + j)) * scale;
            sums[v] += difference * difference;
        }
    }
    double s[CANONICAL_STRIPES];
    memcpy(s, sums, sizeof s);
    double sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    for (; j < d; j++) {
        const double difference = (values[j] - center[j]) * scale;
        sum += difference * difference;
    }
    return sum;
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
    const int64_t d = source->d;
    if (!has_long_rows(d, source) || source->lengths) {
        WITH_COLUMNS(d, square_pairings, source, pairings, count, centers, scale, out, buffer);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        out[i] = long_square(d, values_of(source, pairings[i].row),
                             values_of(source, pairings[MIN(i + 2, count - 1)].row),
                             centers + pairings[i].center * d, scale);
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
            if ((is_zero) || limb + 1 == grid->limbs)                                              \
                break;                                                                             \
        }                                                                                          \
    }

DEFINE_PASS(pass_term, double, uint64_t, bits_of(term) == 0)
DEFINE_PASS(pass_terms, vdouble, vbits, no_bit_set((vint)term))

/* May fetch the row `ahead` meanwhile. */
INLINE void pass_row(int64_t d, const double *row, const struct grid *grid, struct passage passage,
                     bool fetch, const real *ahead)
{
    int64_t j = 0;
    for (; j + WIDE_LANES <= d; j += WIDE_LANES) {
        if (fetch)
            __builtin_prefetch(ahead + j, 0, 2);
        pass_terms(load_doubles(row + j), grid, passage_at(passage, j), d);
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
        pass_row(d, buffer, &layout->rows, passage_at(passage, layout->weight.limbs), false, NULL);
    }
}

INLINE void transfer_rows(int64_t d, const struct source *source, const struct move *moves,
                          int64_t count, const struct record_layout *layout, uint64_t *records,
                          double *buffer)
{
    for (int64_t i = 0; i < MIN(lead_for(d), count); i++)
        prefetch_row(d, source, moves[i].row);
    for (int64_t i = 0; i < count; i++) {
        const struct move move = moves[i];
        const int64_t later = moves[MIN(i + lead_for(d), count - 1)].row;
        const bool gradual = has_long_rows(d, source) && !source->weights;
        if (!gradual)
            prefetch_row(d, source, later);
        const struct passage passage = {move.from < 0 ? NULL : records + move.from * layout->size,
                                        records + move.to * layout->size};
        if (source->weights)
            pass_weighted_row(source, move.row, layout, passage, buffer);
        else
            pass_row(d, row_of(d, source, move.row, buffer), &layout->rows, passage, gradual,
                     values_of(source, later));
    }
}

static void transfer(const struct source *source, const struct move *moves, int64_t count,
                     const struct record_layout *layout, uint64_t *records, double *buffer)
{
    WITH_COLUMNS(source->d, transfer_rows, source, moves, count, layout, records, buffer);
}

const struct rows_kernels KERNEL_TABLE(rows) = {read, gather, sketch, squares, transfer};
