/* One row of a table in any form: as a point, as an edge, or as an error that says where. */
#include "read/rows.h"

#include "read/scan.h"

#include <math.h>

static _Noreturn void fail_on_cell(const struct records *records, int64_t column, const char *name,
                                   const char *advice)
{
    const struct span cell = records->cells[column];
    const char *fault = "is not a number";
    if (cell.length > MAX_NUMBER_BYTES)
        fault = "is past the limit on the length of a number";
    else if (is_infinity(cell))
        fault = "is not finite";
    else if (cell_type(cell) == CELL_MISSING)
        fault = "is a missing value";
    else if (cell_type(cell) == CELL_NUMBER)
        fault =
            "is not a plain finite number (for decimal commas or thousands marks, see --decimal)";
    fail_at(records, ", column %" PRId64 "%s%.60s%s: '%.*s' %s%s", column + 1, *name ? " (" : "",
            name, *name ? ")" : "", SHOWN(cell), fault, advice);
}

static inline bool parse_finite(struct span cell, struct notation notation, double *value)
{
    return parse_real(cell, notation, value) && isfinite(*value);
}

double number_at(const struct records *records, int64_t column, const char *name,
                 struct notation notation)
{
    double value;
    if (!parse_finite(records->cells[column], notation, &value))
        fail_on_cell(records, column, name, "");
    return value;
}

int64_t integer_at(const struct records *records, int64_t column, int64_t least, int64_t most)
{
    struct span cell = records->cells[column];
    while (cell.length > 1 && *cell.text == '0')
        cell = (struct span){cell.text + 1, cell.length - 1};
    int64_t value = 0;
    if (!parse_natural(cell, &value) || value < least || value > most)
        fail_at(records,
                ", column %" PRId64 ": '%.*s' is not an integer from %" PRId64 " to %" PRId64,
                column + 1, SHOWN(records->cells[column]), least, most);
    return value;
}

double weight_at(const struct records *records, int64_t column, struct notation notation)
{
    const double weight = number_at(records, column, "", notation);
    if (weight < 0)
        fail_at(records,
                ", column %" PRId64 ": '%.*s' is negative, which no edge of a graph can be",
                column + 1, SHOWN(records->cells[column]));
    return weight;
}

double distance_at(const struct records *records, int64_t column, struct notation notation)
{
    double value;
    if (parse_real(records->cells[column], notation, &value) && value >= 0)
        return value;
    return is_infinity(records->cells[column]) ? INFINITY : weight_at(records, column, notation);
}

static bool has_width(const struct records *records, int64_t width)
{
    return records->count <= width && records->width >= width;
}

/* #1 or %fat can name a row, if the first column is for names and the rest of the row fits. */
static bool is_comment(const struct layout *layout, const struct records *records)
{
    if (layout->columns[0].content == NUMBERS || !has_width(records, layout->width))
        return true;
    for (int64_t column = 1; column < layout->width; column++)
        if (layout->columns[column].content == NUMBERS &&
            cell_type(records->cells[column]) == CELL_TEXT)
            return true;
    return false;
}

static void check_width(const struct layout *layout, const struct records *records)
{
    if (has_width(records, layout->width))
        return;
    const char *advice = records->has_quotes ? "; look for a stray quote or separator" : "";
    if (layout->may_be_one_column && records->width == 1)
        advice = "; for one column of decimal commas, say --separator semicolon";
    fail_at(records, "it has %" PRId64 " field%s where the table has %" PRId64 "%s", records->width,
            records->width == 1 ? "" : "s", layout->width, advice);
}

static void check_unused(const struct selection *selection, const struct records *records)
{
    for (int64_t i = 0; i < LENGTH(selection->unused, int64_t); i++) {
        const int64_t column = ITEMS(selection->unused, int64_t)[i];
        if (column < records->count && is_numeric(cell_type(records->cells[column])))
            fail_at(records,
                    ", column %" PRId64 ": a number, in a column whose first rows have none; take "
                    "it or leave it with --columns",
                    column + 1);
    }
}

/* Returns false for a row that is to be dropped. */
static bool parse_numbers(const struct table_reader *reader, const struct records *records,
                          double *row)
{
    const struct buffer *columns = &reader->selection->numbers;
    for (int64_t i = 0; i < LENGTH(*columns, int64_t); i++) {
        const int64_t column = ITEMS(*columns, int64_t)[i];
        if (reader->selection->distances)
            row[i] = distance_at(records, column, reader->layout->notation);
        if (reader->selection->distances ||
            parse_finite(records->cells[column], reader->layout->notation, &row[i]))
            continue;
        /* A number in another notation is not missing, and dropping those would skew the data. */
        const bool droppable = cell_type(records->cells[column]) != CELL_NUMBER;
        if (droppable && reader->drop_missing)
            return false;
        fail_on_cell(records, column, heading(reader->layout, column).text,
                     droppable ? "; --drop-missing leaves such rows unlabelled" : "");
    }
    return true;
}

static void add_point(const struct table_reader *reader, const struct records *records,
                      struct input *part)
{
    const struct selection *selection = reader->selection;
    const size_t bytes = (size_t)LENGTH(selection->numbers, int64_t) * sizeof(double);
    check_unused(selection, records);
    if (selection->names != NO_COLUMN)
        strings_add(&part->names, records->cells[selection->names]);

    if (!parse_numbers(reader, records, buffer_extend(&part->values, bytes))) {
        const int64_t place = part->shape.rows + LENGTH(part->dropped, int64_t);
        PUSH(&part->dropped, int64_t) = place;
        part->values.size -= bytes;
        return;
    }
    if (selection->truth != NO_COLUMN)
        strings_add(&part->classes, records->cells[selection->truth]);
    part->shape.rows++;
}

/* NumPy writes vertex 12 as 1.2e+01, and pandas may write it as 12.0. */
static bool is_whole_real(struct span cell, int64_t *id)
{
    double value;
    if (*cell.text > '9')
        return false;
    const bool spelled = memchr(cell.text, '+', cell.length) ||
                         (cell.length > 2 && memcmp(cell.text + cell.length - 2, ".0", 2) == 0);
    if (!spelled || *cell.text == '+' || !parse_real(cell, PLAIN_NOTATION, &value) || value < 0 ||
        value >= 0x1p53)
        return false;
    *id = (int64_t)value;
    return (double)*id == value;
}

int64_t spelled_vertex(struct span cell, struct input *part)
{
    int64_t id;
    if (is_whole_real(cell, &id))
        return id;
    strings_add(&part->names, cell);
    return FIRST_NAMED + strings_count(&part->names) - 1;
}

static int64_t vertex_at(const struct selection *selection, const struct records *records,
                         int64_t column, struct input *part)
{
    const struct span cell = records->cells[column];
    int64_t id;
    if (selection->vertices > 0)
        return integer_at(records, column, 1, selection->vertices);
    if (cell.length == 0)
        fail_at(records, ", column %" PRId64 ": the vertex is missing", column + 1);
    return parse_natural(cell, &id) ? id : spelled_vertex(cell, part);
}

static void add_edge(const struct table_reader *reader, const struct records *records,
                     struct input *part)
{
    const struct selection *selection = reader->selection;
    clustr_edge edge = {.u = vertex_at(selection, records, selection->source, part), .weight = 1};
    edge.v = vertex_at(selection, records, selection->target, part);
    if (part->shape.weighted)
        edge.weight =
            weight_at(records, *ITEMS(selection->numbers, int64_t), reader->layout->notation);
    PUSH(&part->edges, clustr_edge) = edge;
    part->shape.edges++;
}

/* In a table of one column, "" is how pandas writes a missing value. */
static bool is_empty(const struct layout *layout, const struct records *records)
{
    return records->count == 0 &&
           !(layout->width == 1 && records->width == 1 && *records->start == '"');
}

void add_row(const struct table_reader *reader, const struct records *records, struct input *part)
{
    if (is_empty(reader->layout, records)) {
        part->shape.empty_rows++;
        return;
    }
    if (records->marked && is_comment(reader->layout, records)) {
        part->shape.comments++;
        return;
    }
    check_width(reader->layout, records);
    if (part->shape.form == EDGES)
        add_edge(reader, records, part);
    else
        add_point(reader, records, part);
}
