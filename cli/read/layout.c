/* Where a table's titles, header and data lie. */
#include "read/doubts.h"

enum {
    NO_ROW = -1
};

static int64_t filled_cells(const struct survey *table, int64_t row)
{
    int64_t count = 0;
    for (int64_t column = 0; column < row_at(&table->sample, row)->count; column++)
        count += cell_at(&table->sample, row, column).length > 0;
    return count;
}

static int64_t columns_in_use(const struct survey *table)
{
    int64_t count = 0;
    for (int64_t column = 0; column < table->layout.width; column++)
        count += table->layout.columns[column].content != NOTHING;
    return count;
}

static bool names_an_index(struct span cell)
{
    return is_one_of(cell, "|Unnamed: 0|...1|index|id|name|#|row|rowname|rownames|row.names");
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
    return columns_in_use(table) > 1 && names_an_index(cell_at(&table->sample, row, 0)) &&
           first->content != NOTHING && filled_cells(table, row) >= columns_in_use(table) - 1 &&
           (first->content != NUMBERS || first->rising ||
            (first->whole && is_typical_heading(table, row)));
}

static bool is_full(const struct survey *table, int64_t row)
{
    return 2 * filled_cells(table, row) > columns_in_use(table);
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

/* R leaves the name of its first column out. Its row names are text, or integers just below. */
static bool is_short_header(const struct survey *table, int64_t row, int64_t data)
{
    const struct layout *layout = &table->layout;
    const struct column *first = &layout->columns[0];
    const struct sample_row *at = row_at(&table->sample, row);
    if (at->width != layout->width - 1 || row + 1 != data || data == table->sample.count)
        return false;
    if (at[1].quoted)
        return true;
    if (first->content != NUMBERS)
        return !table->graph || first->rising || names_edges(table, row);
    return first->whole && !at->marked && at[1].line == at->line + 1;
}

/* A title can be one cell short too, and then integers below it are data. R's quotes tell, as
 * does a tab, which no title has in it. */
static bool may_be_title(const struct survey *table, int64_t header)
{
    const struct layout *layout = &table->layout;
    const struct sample_row *at = row_at(&table->sample, header);
    if (at->width >= layout->width || layout->columns[layout->width - 1].content == NOTHING)
        return false;
    return layout->columns[0].content == NUMBERS && !at[1].quoted &&
           !(layout->separator == '\t' && at->width > 1) && !names_edges(table, header);
}

static bool can_be_header(const struct survey *table, int64_t row, int64_t data)
{
    const struct layout *layout = &table->layout;
    const bool lacks_last = row_at(&table->sample, row)->width == layout->width - 1 &&
                            layout->columns[layout->width - 1].content == NOTHING;
    /* A lone heading beside row numbers fills only half of its row. */
    const bool over_one = columns_in_use(table) == 2 && !table->graph &&
                          layout->columns[0].content == NUMBERS && layout->columns[0].whole;
    if (is_short_header(table, row, data))
        return is_full(table, row) || over_one;
    return (is_full(table, row) || (over_one && cell_at(&table->sample, row, 0).length == 0)) &&
           (fits(table, row) || lacks_last);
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

/* `wanted` is the value of --header. */
static bool may_start_table(const struct survey *table, int64_t wanted, int64_t row)
{
    if (wanted == HEADER_YES)
        return can_be_header(table, row, row + 1);
    return wanted == HEADER_NO ? is_full(table, row) && fits(table, row)
                               : looks_like_data(table, row);
}

/* Sets *header and returns the first row of data. Rows that are mostly numbers are never titles. */
static int64_t find_data(const struct survey *table, int64_t wanted, int64_t *header)
{
    int64_t data = 0;
    while (data < table->sample.count && !may_start_table(table, wanted, data))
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
    const bool unsure = header != NO_ROW && !reading->header && may_be_title(&table, header);
    if ((header == NO_ROW || unsure) && !graph && !reading->separator && !reading->header &&
        reading->decimal != DECIMAL_POINT)
        layout->may_be_one_column = weigh_decimal_commas(&table, data);
    if (unsure)
        fail("%s: line %" PRId64
             " is one cell short, so it could be a title, or R's header above row "
             "names; say --header no or --header yes",
             source->name, row_at(&table.sample, header)->line);
    if (header != NO_ROW)
        take_header(&table, header);
    else
        layout->first_row = doubt_about_row(&table, data);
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
