#include "read/doubts.h"

#include <math.h>

enum {
    FAR_APART = 3, /* times a column's range: any nearer, and a value may be an outlier */
    FIRST_YEAR = 1800,
    LAST_YEAR = 2200
};

struct series {
    int64_t count; /* 0 unless the row's numbers are rising integers */
    int64_t first, last;
};

static struct series series_in(const struct survey *table, int64_t row)
{
    struct series series = {.last = -1};
    for (int64_t column = 0; column < table->layout.width; column++) {
        int64_t value = 0;
        if (!is_numeric(type_at(&table->sample, row, column)))
            continue;
        if (!parse_natural(cell_at(&table->sample, row, column), &value) || value <= series.last)
            return (struct series){0};
        series.first = series.count++ == 0 ? value : series.first;
        series.last = value;
    }
    return series;
}

static bool are_years(struct series series)
{
    return series.count >= 2 && series.first >= FIRST_YEAR && series.last <= LAST_YEAR;
}

static bool counts_columns(struct series series)
{
    return series.count >= 2 && series.first <= 1 && series.last == series.first + series.count - 1;
}

bool is_typical_heading(const struct survey *table, int64_t row)
{
    return are_years(series_in(table, row)) || counts_columns(series_in(table, row));
}

static bool is_far_from_rows_below(const struct survey *table, int64_t row, int64_t column,
                                   double value)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (double other; ++row < table->sample.count;)
        if (parse_real(cell_at(&table->sample, row, column), table->layout.notation, &other)) {
            low = fmin(low, other);
            high = fmax(high, other);
        }
    return fmax(low - value, value - high) > FAR_APART * (high - low);
}

/* As wavelengths or times lie above their readings: rising, and each far from its column. */
static bool is_scale(const struct survey *table, int64_t row)
{
    double value = 0;
    double previous = -INFINITY;
    for (int64_t column = 0; column < table->layout.width; column++) {
        if (table->layout.columns[column].content != NUMBERS)
            continue;
        if (!parse_real(cell_at(&table->sample, row, column), table->layout.notation, &value) ||
            value <= previous || !is_far_from_rows_below(table, row, column, value))
            return false;
        previous = value;
    }
    return table->numeric_columns >= 3;
}

static bool may_be_heading(const struct survey *table, int64_t data)
{
    const int64_t below = table->sample.count - data - 1;
    if (below < 1)
        return false;
    const struct series series = series_in(table, data);
    bool only_whole = series.count > 0; /* every row below has a fraction */
    bool only_typical = is_typical_heading(table, data);
    for (int64_t row = data + 1; row <= data + below && (only_whole || only_typical); row++) {
        only_whole &= count_type(table, row, CELL_NUMBER) > 0;
        only_typical &= !is_typical_heading(table, row);
    }
    const bool many = below >= MIN_TELLING_ROWS;
    const bool telling = many || table->layout.columns[0].content != NUMBERS;
    if (telling && ((only_whole && series.count >= 3) || (below >= 3 && is_scale(table, data))))
        return true;
    if (many && only_whole && table->numeric_columns == 1 && series.last == 0)
        return true; /* the name that pandas gives a lone column */
    /* People who make up a small table often start it with 1, 2. */
    return only_typical &&
           (many || are_years(series) || (only_whole && (telling || series.first == 0)) ||
            (series.count > 3 && series_in(table, data + 1).count == 0));
}

enum doubt doubt_about_row(const struct survey *table, int64_t data)
{
    if (data == table->sample.count)
        return NO_DOUBT;
    const struct series series = series_in(table, data);
    const bool as_pandas = series.count > 0 && series.count == table->numeric_columns &&
                           series.last == series.count - 1;
    return may_be_heading(table, data) ? REAL_DOUBT : as_pandas ? SLIGHT_DOUBT : NO_DOUBT;
}

/* Decimals have no sign, and either a fixed length or no zero at the end. What speaks for them is
 * one heading above, a row such as "1,05", or many rows with one digit after the comma. */
bool weigh_decimal_commas(const struct survey *table, int64_t data)
{
    const struct layout *layout = &table->layout;
    if (layout->separator != ',' || layout->width != 2 || table->numeric_columns != 2 ||
        !layout->columns[0].whole || !layout->columns[1].whole || layout->columns[1].negative ||
        data == table->sample.count)
        return false;
    const struct column *decimals = &layout->columns[1];
    const struct sample_row *above = data > 0 ? row_at(&table->sample, data - 1) : NULL;
    if (decimals->padded || (above && above->width == 1 && !above->marked) ||
        (decimals->longest == 1 && table->sample.count - data >= MIN_TELLING_ROWS))
        fail("%s: line %" PRId64 " could be two numbers, or one with a decimal comma; say "
             "--separator comma or --separator semicolon",
             layout->name, row_at(&table->sample, data)->line);
    return decimals->shortest == decimals->longest || !decimals->round;
}
