#include "cases.h"

#include <float.h>

int64_t roll_size(struct dice *dice, int64_t most)
{
    const int64_t halvings = roll(dice, 0, 63 - __builtin_clzll((uint64_t)MAX(most, 1)));
    return roll(dice, (most >> (halvings + 1)) + 1, MAX(1, most >> halvings));
}

int64_t roll_columns(struct dice *dice)
{
    return roll_size(dice, one_in(dice, 8) ? 1600 : 80);
}

int64_t roll_budget(struct dice *dice)
{
    return one_in(dice, 60) ? 60000000 : 800000;
}

clustr_context *roll_context(struct dice *dice)
{
    static const int64_t caps[] = {CLUSTR_ISA_BASELINE, CLUSTR_ISA_AVX2, CLUSTR_ISA_AVX512,
                                   CLUSTR_ISA_BEST};
    if (one_in(dice, 8))
        return new_context_variant((int)roll(dice, 1, FIRST_ISA_VARIANT - 1));
    return new_context(1, caps[roll(dice, 0, COUNT_OF(caps) - 1)]);
}

enum shape {
    CUBE,
    BLOBS,
    GRID,     /* full of ties and repeats */
    PIXELS,   /* whole numbers to 255 */
    CORNERS,  /* most pairs are equally far apart */
    BEADS,    /* evenly spaced on a slanted line */
    COPIES,   /* of a few rows */
    DECAYING, /* the first columns hold most of the spread */
    EXTREMES, /* each value near an end of the range, where integer products are largest */
    SHAPES
};

struct rows {
    double *values;
    int64_t n, d;
};

static uint64_t roll_key(struct dice *dice)
{
    return random_bits(dice->key, dice->rolls++);
}

static double shape_value(enum shape shape, uint64_t key, int64_t variety, int64_t d, int64_t row,
                          int64_t column)
{
    const uint64_t column_key = random_bits(key, (uint64_t)column);
    const double unit = random_unit(column_key, (uint64_t)row);
    const uint64_t lot = random_bits(~key, (uint64_t)row);
    const double centre = random_unit(~column_key, lot % (uint64_t)(2 + variety));
    switch (shape) {
    case BLOBS:
        return centre + ldexp(unit, -(int)(key % 24));
    case GRID:
        return floor(unit * (double)(2 + variety % 9)) * (key % 2 ? 1 : 0.1);
    case PIXELS:
        return floor(128 * (centre + unit));
    case CORNERS:
        return (lot % (uint64_t)d == (uint64_t)column) +
               ((lot >> 32) % (uint64_t)d == (uint64_t)column);
    case BEADS:
        return (double)row * (random_unit(~column_key, 0) - 0.5);
    case COPIES:
        return centre;
    case DECAYING:
        return (centre + unit) / (double)(1 + column * column);
    case EXTREMES:
        return (centre < 0.5 ? -1 : 1) * (1 - ldexp(unit, -(int)(key % 12)));
    default:
        return unit - 0.5;
    }
}

/* Turns ties into near-ties, at any depth from 8-bit integers' to float64's. */
static void add_jitter(struct dice *dice, struct rows rows)
{
    const uint64_t key = roll_key(dice);
    const int depth = (int)roll(dice, 5, 54);
    for (int64_t i = 0; i < rows.n * rows.d; i++)
        rows.values[i] += ldexp(random_unit(key, (uint64_t)i) - 0.5, -depth);
}

/* One offset for all rows, or one for each of a few groups. */
static void add_offsets(struct dice *dice, struct rows rows)
{
    const uint64_t key = roll_key(dice);
    const int exponent = (int)roll(dice, 3, 52);
    const int64_t groups = roll_size(dice, 4);
    for (int64_t i = 0; i < rows.n * rows.d; i++) {
        const int64_t group = random_below(~key, (uint64_t)(i / rows.d), groups);
        rows.values[i] +=
            ldexp(random_unit(key, (uint64_t)(group * rows.d + i % rows.d)), exponent);
    }
}

/* A scale for each row, or for each column. */
static void mix_scales(struct dice *dice, struct rows rows)
{
    const uint64_t key = roll_key(dice);
    const int64_t range = roll_size(dice, 800);
    const bool by_row = one_in(dice, 2);
    for (int64_t i = 0; i < rows.n * rows.d; i++) {
        const uint64_t line = (uint64_t)(by_row ? i / rows.d : i % rows.d);
        rows.values[i] = ldexp(rows.values[i], -(int)(random_below(key, line, 4) * range / 3));
    }
}

/* Whole rows far out, or single fill values. */
static void add_outliers(struct dice *dice, struct rows rows)
{
    const int exponent = (int)roll_size(dice, 400);
    const bool whole = one_in(dice, 2);
    for (int64_t count = roll_size(dice, 1 + rows.n / 4); count > 0; count--) {
        double *row = rows.values + roll(dice, 0, rows.n - 1) * rows.d;
        for (int64_t j = 0; whole && j < rows.d; j++)
            row[j] = row[j] * 3 + ldexp(random_unit(dice->key, (uint64_t)(count + j)), exponent);
        if (!whole)
            row[roll(dice, 0, MIN(rows.d - 1, 2))] = -ldexp(1, exponent);
    }
}

/* Often to where values, or their squares, leave the range of float32 or float64. */
static void rescale(struct dice *dice, struct rows rows, int least, int most)
{
    static const int brinks[] = {-1074, -1022, -537, -450, -149, -126, -70, 64, 128, 512, 1000};
    double largest = DBL_MIN;
    for (int64_t i = 0; i < rows.n * rows.d; i++)
        largest = fmax(largest, fabs(rows.values[i]));
    const int exponent = ilogb(largest) + 1;
    int wanted = exponent;
    if (one_in(dice, 4)) {
        wanted = brinks[roll(dice, 0, COUNT_OF(brinks) - 1)];
        wanted += (int)roll(dice, -8, 24);
    }
    const int shift = MIN(MAX(wanted, least + 3), most) - exponent;
    for (int64_t i = 0; shift != 0 && i < rows.n * rows.d; i++)
        rows.values[i] = ldexp(rows.values[i], shift);
}

double *hard_rows(struct dice *dice, int64_t n, int64_t d, int64_t type, int max_exponent)
{
    const struct rows rows = {NEW(double, n *d), n, d};
    const enum shape shape = (enum shape)roll(dice, 0, SHAPES - 1);
    const uint64_t key = roll_key(dice);
    const int64_t variety = roll_size(dice, 1 + n / 3);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < d; j++)
            rows.values[i * d + j] = shape_value(shape, key, variety, d, i, j);
    if (one_in(dice, 2))
        add_jitter(dice, rows);
    if (one_in(dice, 4))
        add_offsets(dice, rows);
    if (one_in(dice, 6))
        mix_scales(dice, rows);
    if (one_in(dice, 5))
        add_outliers(dice, rows);
    if (type == CLUSTR_FLOAT32)
        rescale(dice, rows, -149, FLT_MAX_EXP - 1);
    else
        rescale(dice, rows, -1074, max_exponent);
    return rows.values;
}

struct table hard_table(struct dice *dice, int64_t n, int64_t d, int max_exponent)
{
    const int64_t type = one_in(dice, 3) ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64;
    const int64_t layout = one_in(dice, 4) ? roll(dice, 0, LAYOUTS - 1) : ROW_MAJOR;
    return new_table(hard_rows(dice, n, d, type, max_exponent), n, d, type, (enum layout)layout);
}

int64_t usable_metric(struct table table, int64_t metric)
{
    for (int64_t i = 0; (metric == CLUSTR_COSINE || metric == CLUSTR_CORRELATION) && i < table.n;
         i++) {
        const double *row = table.rows + i * table.d;
        int64_t j = 0;
        while (j < table.d && row[j] == (metric == CLUSTR_COSINE ? 0 : row[0]))
            j++;
        if (j == table.d)
            return CLUSTR_EUCLIDEAN;
    }
    return metric;
}
