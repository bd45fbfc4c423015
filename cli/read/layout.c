/* Where a table's titles, header and data lie. */
#include "read/survey.h"

#include <math.h>

enum {
    NO_ROW = -1,
    MIN_TELLING_ROWS = 8, /* fewer can all have fractions by chance */
    FAR_APART = 3         /* times a column's range: any nearer, and a value may be an outlier */
};

/* How many of a row's cells in numeric columns are of a type. */
static int64_t count_type(const struct survey *table, int64_t row, enum cell_type type)
{
    int64_t count = 0;
    for (int64_t column = 0; column < row_at(&table->sample, row)->count; column++)
        count += column < table->layout.width && table->layout.columns[column].content == NUMBERS &&
                 type_at(&table->sample, row, column) == type;
    return count;
}

static int64_t filled_cells(const struct survey *table, int64_t row)
{
    int64_t count = 0;
    for (int64_t column = 0; column < row_at(&table->sample, row)->count; column++)
        count += cell_at(&table->sample, row, column).length > 0;
    return count;
}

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
    return series.count >= 2 && series.first >= 1800 && series.last <= 2200;
}

/* Numbers that often name columns: 0, 1, 2 from pandas, or years. */
static bool is_typical_heading(struct series series)
{
    return are_years(series) || (series.count >= 2 && series.last == series.count - 1);
}

static bool names_an_index(struct span cell)
{
    return is_one_of(cell, "|Unnamed: 0|index|id|#|rowname|rownames|row.names");
}

static bool names_edges(const struct survey *table, int64_t row)
{
    bool source = false;
    bool target = false;
    for (int64_t column = 0; column < row_at(&table->sample, row)->count; column++) {
        source |= names_a_source(cell_at(&table->sample, row, column));
        target |= names_a_target(cell_at(&table->sample, row, column));
    }
    return source && target;
}

/* A header of numbers gives itself away by its corner, above a column that can name rows. */
static bool heads_an_index(const struct survey *table, int64_t row)
{
    const struct column *first = &table->layout.columns[0];
    return table->layout.width > 1 && names_an_index(cell_at(&table->sample, row, 0)) &&
           first->content != NOTHING && filled_cells(table, row) >= table->layout.width - 1 &&
           (first->content != NUMBERS || first->rising ||
            (first->whole && is_typical_heading(series_in(table, row))));
}

static bool is_full(const struct survey *table, int64_t row)
{
    int64_t in_use = 0;
    for (int64_t column = 0; column < table->layout.width; column++)
        in_use += table->layout.columns[column].content != NOTHING;
    return 2 * filled_cells(table, row) > in_use;
}

/* Whether the numeric columns have something in a row, and it is all numbers or markers like NA. */
static bool is_wordless(const struct survey *table, int64_t row)
{
    bool filled = false;
    for (int64_t column = 0; column < table->layout.width; column++)
        filled |= table->layout.columns[column].content == NUMBERS &&
                  cell_at(&table->sample, row, column).length > 0;
    return filled && count_type(table, row, CELL_TEXT) == 0;
}

static bool has_header_below(const struct survey *table, int64_t row)
{
    return row + 1 < table->sample.count && fits(table, row + 1) &&
           !row_at(&table->sample, row + 1)->marked &&
           count_type(table, row + 1, CELL_TEXT) == table->numeric_columns;
}

static bool looks_like_data(const struct survey *table, int64_t row)
{
    const int64_t fractions = count_type(table, row, CELL_NUMBER);
    const int64_t numbers = fractions + count_type(table, row, CELL_INTEGER);
    if (!fits(table, row) ||
        (row_at(&table->sample, row)->marked && table->layout.columns[0].content == NUMBERS))
        return false;
    if (table->numeric_columns == 0)
        return is_full(table, row) && !names_edges(table, row);
    if (numbers < table->numeric_columns && has_header_below(table, row))
        return false;
    return is_wordless(table, row) ||
           (2 * numbers >= table->numeric_columns &&
            (fractions > 0 || numbers >= count_type(table, row, CELL_TEXT)));
}

/* R leaves the name of its first column out. A title can be one cell short too, but not often
 * where cells have a separator of their own and there are several. */
static bool is_short_header(const struct survey *table, int64_t row, int64_t data)
{
    const struct layout *layout = &table->layout;
    const struct column *first = &layout->columns[0];
    if (row_at(&table->sample, row)->width != layout->width - 1 || row + 1 != data)
        return false;
    if (row_at(&table->sample, data)->quoted)
        return true;
    if (first->content != NUMBERS)
        return !table->graph || first->rising || names_edges(table, row);
    if (layout->width == 2 && layout->separator == ',')
        return false;
    return first->whole && (first->rising || (layout->separator != BLANKS && layout->width > 2));
}

static bool can_be_header(const struct survey *table, int64_t row, int64_t data)
{
    const struct layout *layout = &table->layout;
    const bool lacks_last = row_at(&table->sample, row)->width == layout->width - 1 &&
                            layout->columns[layout->width - 1].content == NOTHING;
    return is_full(table, row) &&
           (fits(table, row) || lacks_last || is_short_header(table, row, data));
}

/* The fullest row above the data; of equals one without numbers; and then the first, unless an
 * empty line sets it apart. */
static int64_t find_header(const struct survey *table, int64_t data)
{
    int64_t best = NO_ROW;
    int64_t most = 0;
    for (int64_t row = 0; row < data; row++) {
        const struct sample_row *at = row_at(&table->sample, row);
        const int64_t filled =
            filled_cells(table, row) + (cell_at(&table->sample, row, 0).length == 0);
        if (!can_be_header(table, row, data) ||
            (at->numbers == filled_cells(table, row) && !at->quoted) ||
            (at->marked && 2 * at->numbers >= filled))
            continue;
        const bool set_apart = row > 0 && (at->line > at[-1].line + 1 || at[-1].marked);
        const int64_t merit = 2 * filled + (at->numbers == 0);
        if (merit > most || (merit == most && set_apart)) {
            best = row;
            most = merit;
        }
    }
    return best;
}

/* Two words just above weighted edges between names may be an edge that lacks its weight. */
static bool may_be_an_edge(const struct survey *table, int64_t row, int64_t data)
{
    const struct sample_row *at = row_at(&table->sample, row);
    return table->graph && table->layout.columns[0].content != NUMBERS && at->count == 2 &&
           data < table->sample.count && at->line + 1 == row_at(&table->sample, data)->line;
}

/* Sets *header and returns the first row of data. Rows that are mostly numbers are never titles. */
static int64_t find_data(const struct survey *table, int64_t wanted, int64_t *header)
{
    int64_t data = 0;
    while (data < table->sample.count &&
           !(wanted ? is_full(table, data) && can_be_header(table, data, data + 1)
                    : looks_like_data(table, data)))
        data++;
    *header = NO_ROW;
    if (wanted == HEADER_YES && data < table->sample.count)
        *header = data;
    else if (!wanted)
        *header = find_header(table, data);
    if (!wanted && data < table->sample.count && *header == NO_ROW && heads_an_index(table, data))
        *header = data;
    if (*header != NO_ROW)
        return *header + 1;
    for (int64_t row = 0; row < data; row++) {
        const struct sample_row *at = row_at(&table->sample, row);
        if (!at->marked && (2 * at->numbers > at->count || may_be_an_edge(table, row, data)))
            return row;
    }
    return data;
}

static void take_header(struct survey *table, int64_t row)
{
    struct layout *layout = &table->layout;
    const bool shifted = row_at(&table->sample, row)->width < layout->width &&
                         layout->columns[layout->width - 1].content != NOTHING;
    for (int64_t column = 0; column < layout->width; column++)
        strings_add(&layout->header, column < shifted
                                         ? span_of("")
                                         : cell_at(&table->sample, row, column - shifted));
    for (int64_t column = 0; column < layout->width - 1; column++) {
        struct column *at = &layout->columns[column];
        const struct span name = heading(layout, column);
        if (at->content == NOTHING)
            continue;
        if (!names_an_index(name) || (at->content == NUMBERS && !at->whole))
            break;
        at->content = INDEX;
    }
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

/* Rising numbers may be a header, if the rows below them look otherwise. */
static bool is_doubtful(const struct survey *table, int64_t data)
{
    const int64_t below = table->sample.count - data - 1;
    if (below < 1)
        return false;
    const struct series series = series_in(table, data);
    bool alone = true;
    bool only_years = are_years(series);
    for (int64_t row = data + 1; row < table->sample.count; row++) {
        alone &= count_type(table, row, CELL_NUMBER) > 0;
        only_years &= !are_years(series_in(table, row));
    }
    const bool telling = below >= MIN_TELLING_ROWS || table->layout.columns[0].content != NUMBERS;
    if (only_years ||
        (telling && ((alone && series.count >= 3) || (below >= 3 && is_scale(table, data)))))
        return true;
    return is_typical_heading(series) &&
           (alone || (series.count > 3 && series_in(table, data + 1).count == 0));
}

/* What gives "1,5" away as one number is a single heading above it, or a row such as "1,05". */
static void refuse_lone_column(const struct survey *table, const struct reading *reading,
                               int64_t data)
{
    const struct layout *layout = &table->layout;
    if (layout->separator != ',' || layout->width != 2 || table->numeric_columns != 2 ||
        !layout->columns[0].whole || !layout->columns[1].whole || data == table->sample.count ||
        reading->separator || reading->header)
        return;
    const struct sample_row *above = data > 0 ? row_at(&table->sample, data - 1) : NULL;
    if (layout->columns[1].padded || (above && above->width == 1 && !above->marked))
        fail("%s: line %" PRId64 " could be two numbers, or one with a decimal comma; say "
             "--separator comma or --separator semicolon",
             layout->name, row_at(&table->sample, data)->line);
}

struct layout find_layout(struct source *source, const struct reading *reading, bool graph)
{
    struct survey table = {.sample = take_sample(source, reading), .graph = graph};
    struct layout *layout = &table.layout;
    *layout = (struct layout){.name = source->name,
                              .separator = table.sample.separator,
                              .notation = table.sample.notation};
    take_survey(&table);
    int64_t header = NO_ROW;
    const int64_t data = find_data(&table, reading->header, &header);
    layout->titles = header == NO_ROW ? data : header;
    if (header != NO_ROW)
        take_header(&table, header);
    else if (!graph)
        refuse_lone_column(&table, reading, data);
    layout->starts_with_labels = is_doubtful(&table, data);
    layout->first_line = data < table.sample.count ? row_at(&table.sample, data)->line : 0;
    const bool header_only = !graph && !table.has_numbers && table.sample.count == 1;
    if (data < table.sample.count && !header_only)
        source_consume(source, row_at(&table.sample, data)->offset);
    else
        layout->width = 0;

    free_sample(&table.sample);
    return *layout;
}

void free_layout(struct layout *layout)
{
    free(layout->columns);
    strings_free(&layout->header);
}
