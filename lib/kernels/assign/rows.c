#include "kernels/assign/rows.h"

#include "kernels/assign/sketching.h"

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
            slab[j * SLAB + lane] =
                source->lengths ? unit_value(value, source->lengths[row]) : value;
        }
    }
}

static struct magnitudes sketch(const struct source *source, int64_t first, int64_t count,
                                struct frame frame, struct sketches out, bool survey,
                                double *buffer)
{
    const int64_t d = source->d;
    const int64_t most = MIN(MAX(MIN_BUFFER / d, 1), SKETCH_BATCH);
    const bool in_place = lies_flat(source) && (KERNEL_BITS == 64 || suits_floats(frame));
    const bool narrow = KERNEL_BITS == 32 && in_place;
    float *places = (float *)(buffer + buffer_size(d) / 3 * 2);
    struct survey seen = {NO_MAGNITUDES, survey};
    for (int64_t done = 0; done < count; done += most) {
        const int64_t size = MIN(most, count - done);
        const struct row batch = {in_place ? (const void *)values_of(source, first + done) : buffer,
                                  narrow,
                                  values_of(source, first + done + lead_for(most * d) * most)};
        const struct sketches part = sketches_from(out, done);
        if (!in_place)
            read(source, first + done, size, buffer);
        if (narrow)
            WITH_COLUMNS(d, sketch_batch, true, batch, size, frame, part, &seen, places);
        else
            WITH_COLUMNS(d, sketch_batch, false, batch, size, frame, part, &seen, places);
    }
    return seen.magnitudes;
}

INLINE void square_pairings(int64_t d, bool narrow, const struct source *source,
                            const struct pairing *pairings, int64_t count, const double *centers,
                            double scale, double *out, double *buffer)
{
    struct row row = {.narrow = narrow};
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || pairings[i].row != pairings[i - 1].row)
            row = row_of(d, narrow, source, pairings[i].row,
                         pairings[MIN(i + lead_for(d), count - 1)].row, buffer);
        out[i] = square_to(d, row, centers + pairings[i].center * d, scale);
    }
}

static void squares(const struct source *source, const struct pairing *pairings, int64_t count,
                    const double *centers, double scale, double *out, double *buffer)
{
    WITH_ROWS(source->d, is_usable_in_place(source), square_pairings, source, pairings, count,
              centers, scale, out, buffer);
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

INLINE void pass_values(int64_t count, struct row row, const struct grid *grid,
                        struct passage passage, int64_t d)
{
    int64_t j = 0;
    for (; j + WIDE_LANES <= count; j += WIDE_LANES)
        pass_terms(vector_at(row, j), grid, passage_at(passage, j), d);
    for (; j < count; j++)
        pass_term(value_at(row, j), grid, passage_at(passage, j), d);
}

/* A product is the exact sum of its rounded value and the error of that. */
INLINE void pass_weighted_row(int64_t d, struct row row, double weight,
                              const struct record_layout *layout, struct passage passage)
{
    enum {
        PIECE = 64 /* columns, on the stack */
    };
    pass_term(weight, &layout->weight, passage, 1);
    for (int64_t first = 0; first < d; first += PIECE) {
        const int64_t count = MIN(PIECE, d - first);
        double parts[2][PIECE];
        for (int64_t j = 0; j < count; j++) {
            parts[0][j] = value_at(row, first + j) * weight;
            parts[1][j] = fma(value_at(row, first + j), weight, -parts[0][j]);
        }
        for (int part = 0; part < 2; part++)
            pass_values(count, (struct row){parts[part], false, row.ahead + first}, &layout->rows,
                        passage_at(passage, layout->weight.limbs + first), d);
    }
}

INLINE void transfer_rows(int64_t d, bool narrow, const struct source *source,
                          const struct move *moves, int64_t count,
                          const struct record_layout *layout, uint64_t *records, double *buffer)
{
    for (int64_t i = 0; i < MIN(lead_for(d), count); i++)
        prefetch_ends(d, source, moves[i].row);
    for (int64_t i = 0; i < count; i++) {
        const struct move move = moves[i];
        const struct row row =
            row_of(d, narrow, source, move.row, moves[MIN(i + lead_for(d), count - 1)].row, buffer);
        const struct passage passage = {move.from < 0 ? NULL : records + move.from * layout->size,
                                        records + move.to * layout->size};
        if (source->weights)
            pass_weighted_row(d, row, weight_of(source, move.row), layout, passage);
        else
            pass_values(d, row, &layout->rows, passage, d);
    }
}

static void transfer(const struct source *source, const struct move *moves, int64_t count,
                     const struct record_layout *layout, uint64_t *records, double *buffer)
{
    WITH_ROWS(source->d, is_usable_in_place(source), transfer_rows, source, moves, count, layout,
              records, buffer);
}

const struct rows_kernels KERNEL_TABLE(rows) = {read, gather, sketch, squares, transfer};
