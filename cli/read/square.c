/* Square and triangular matrices in text, as spreadsheets, R, pandas and PHYLIP write them. */
#include "read/formats.h"

/* How the count of numbers changes from one row to the next. */
enum half {
    UPPER = -1,
    BOTH = 0,
    LOWER = 1
};

struct square {
    const char *name; /* of the file */
    struct notation notation;
    bool named;            /* each row starts with its name */
    struct strings header; /* its last cells name the columns */
    struct strings lone;   /* a name without numbers, just above the first row that has any */
    enum half half;
    int64_t first_length;

    /* Of a triangle's rows so far. The end of a row that lies towards the diagonal is its edge. */
    int64_t rows;
    bool zero_diagonal; /* each has 0 at its edge */
    bool similarities;  /* each has 1 there, and nothing larger */
};

static bool has_text_after_first(const struct sample *sample, int64_t row)
{
    int64_t texts = 0;
    for (int64_t column = 1; column < row_at(sample, row)->count; column++)
        texts += type_at(sample, row, column) == CELL_TEXT;
    return texts > 0 && texts >= row_at(sample, row)->numbers;
}

/* Whether a row that may be all numbers names the columns: it has an empty corner, or a word
 * there and then the next row's name, or it is one short of the rows of a square below it. Either
 * way, those rows have names. */
static bool heads_named_rows(const struct sample *sample, int64_t row)
{
    const struct sample_row *at = row_at(sample, row);
    if (at->count < 2 || row + 1 >= sample->count)
        return false;
    return (cell_at(sample, row, 0).length == 0 && cell_at(sample, row + 1, 0).length > 0) ||
           (type_at(sample, row, 0) == CELL_TEXT && at[1].count > 1 &&
            strcmp(cell_at(sample, row, 1).text, cell_at(sample, row + 1, 0).text) == 0) ||
           (row + 2 < sample->count && at[1].count == at->count + 1 && at[2].count == at[1].count);
}

static bool is_item_count(const struct sample *sample, int64_t row)
{
    return row_at(sample, row)->count == 1 && type_at(sample, row, 0) == CELL_INTEGER &&
           row + 1 < sample->count && type_at(sample, row + 1, 0) == CELL_TEXT;
}

/* Takes in the titles, the header and PHYLIP's count, and returns the first row of numbers. */
static int64_t read_heading(const struct sample *sample, bool forced, struct square *square)
{
    int64_t row = 0;
    for (; row < sample->count; row++) {
        const bool over_names = square->header.text.size == 0 && heads_named_rows(sample, row);
        const bool header =
            over_names || has_text_after_first(sample, row) ||
            (forced && square->header.text.size == 0 && row_at(sample, row)->count > 1);
        if (!header && row_at(sample, row)->numbers > 0 && !is_item_count(sample, row))
            break;
        strings_free(&square->lone);
        if (header)
            strings_free(&square->header);
        if (!header && row_at(sample, row)->numbers == 0)
            strings_add(&square->lone, cell_at(sample, row, 0));
        for (int64_t column = 0; header && column < row_at(sample, row)->count; column++)
            strings_add(&square->header, cell_at(sample, row, column));
        square->named = header ? over_names : square->named;
    }
    for (int64_t below = row; below < sample->count; below++)
        square->named |= type_at(sample, below, 0) == CELL_TEXT && !row_at(sample, below)->marked;
    return row;
}

static bool is_gap(struct span cell)
{
    return cell_type(cell) == CELL_MISSING && !is_infinity(cell);
}

/* -1 past the end of the sample. */
static int64_t length_of(const struct sample *sample, int64_t row, bool named)
{
    if (row >= sample->count)
        return -1;
    int64_t length = 0;
    for (int64_t column = named; column < row_at(sample, row)->count; column++)
        length += type_at(sample, row, column) != CELL_MISSING ||
                  is_infinity(cell_at(sample, row, column));
    return length;
}

static enum half half_of(const struct sample *sample, int64_t first, const struct square *square)
{
    const int64_t second = length_of(sample, first + 1, square->named);
    const int64_t third = length_of(sample, first + 2, square->named);
    if (second == square->first_length - 1 && (third < 0 || third == second - 1))
        return UPPER;
    return square->first_length <= 1 ? LOWER : BOTH;
}

/* A whole matrix is a table, and is read as fast. */
static void read_both_halves(struct source *source, const struct sample *sample, int64_t first,
                             const struct square *square, const struct reading *reading,
                             struct input *input)
{
    struct layout layout = {source->name, sample->separator, square->notation,
                            .width = row_at(sample, first)->count};
    struct selection selection = {
        .names = square->named ? 0 : NO_COLUMN, .truth = NO_COLUMN, .distances = true};
    layout.columns = NEW(struct column, layout.width);
    layout.columns[0].content = square->named ? NAMES : NUMBERS;
    for (int64_t column = square->named; column < layout.width; column++)
        PUSH(&selection.numbers, int64_t) = column;
    input->shape = (struct shape){POINTS, .columns = layout.width - square->named};
    read_rows(source, &layout, &selection, reading, input);
    const struct shape *shape = &input->shape;
    if (shape->rows != shape->columns)
        fail("%s: %" PRId64 " rows of %" PRId64 " numbers are not a square matrix%s", input->name,
             shape->rows, shape->columns,
             shape->rows == shape->columns + 1 ? "; see --header" : "");
    free_selection(&selection);
    free_layout(&layout);
}

static void add_triangle_row(const struct records *records, struct square *square,
                             struct input *input)
{
    int64_t start = square->named;
    int64_t end = records->count;
    while (end > start && is_gap(records->cells[end - 1]))
        end--;
    while (square->half == UPPER && start < end && is_gap(records->cells[start]))
        start++;
    const int64_t expected = MAX(square->first_length, 1) + square->half * square->rows++;
    if (end - start != expected)
        fail_at(records,
                "it has %" PRId64 " numbers, where a triangular matrix would have %" PRId64,
                end - start, MAX(expected, 0));
    if (square->named)
        strings_add(&input->names, records->cells[0]);
    double edge = -1;
    for (int64_t column = start; column < end; column++) {
        const double value = distance_at(records, column, square->notation);
        PUSH(&input->values, double) = value;
        square->similarities &= value <= 1;
        edge = square->half == LOWER || column == start ? value : edge;
    }
    square->similarities &= edge == 1;
    square->zero_diagonal &= edge == 0;
}

/* From the rows of either half to SciPy's: those of the upper half, without the diagonal. */
static void condense(struct input *input, enum half half, bool has_diagonal)
{
    const int64_t n = input->shape.rows;
    const double *listed = ITEMS(input->values, double);
    struct buffer upper = {0};
    buffer_reserve(&upper, input->values.size);
    for (int64_t i = 0, done = 0; i < n; i++)
        for (int64_t j = i + 1 + has_diagonal; j < n + has_diagonal; j++, done++)
            PUSH(&upper, double) =
                listed[half == LOWER ? j * (j - 1) / 2 + i : done + has_diagonal * (i + 1)];
    buffer_free(&input->values);
    input->values = upper;
    input->shape.condensed = true;
    input->shape.columns = 1;
}

/* Without its diagonal, a triangle has no numbers for its first item, or its last. */
static void name_item_without_row(const struct square *square, struct input *input)
{
    const int64_t headings = strings_count(&square->header);
    const bool corner = headings > 0 && !*strings_at(&square->header, 0);
    const bool lower = square->half == LOWER;
    const char *name = NULL;
    if (lower && strings_count(&square->lone) > 0)
        name = strings_at(&square->lone, 0);
    else if (headings >= square->rows + corner)
        name = strings_at(&square->header, lower ? corner : headings - 1);
    else
        fail("%s: the triangle has no diagonal, and nothing names its %s item", input->name,
             lower ? "first" : "last");
    struct strings names = {0};
    if (lower)
        strings_add(&names, span_of(name));
    strings_add_all(&names, &input->names.text);
    if (!lower)
        strings_add(&names, span_of(name));
    strings_free(&input->names);
    input->names = names;
}

/* In a grid without a diagonal, rising integers along the triangle's outer side may be names. */
static void question_outer_side(const struct sample *sample, int64_t first,
                                const struct square *square)
{
    const bool lower = square->half == LOWER;
    const int64_t count = lower ? sample->count - first : row_at(sample, first)->count;
    int64_t previous = -1;
    for (int64_t i = 0, value = 0; i < count; i++, previous = value)
        if (!parse_natural(cell_at(sample, first + lower * i, !lower * i), &value) ||
            value <= previous)
            return;
    if (count > 2 && first + 1 < sample->count &&
        row_at(sample, first)->width == row_at(sample, first + 1)->width)
        fail("%s: the first %s could be names or distances; say --header %s", square->name,
             lower ? "column" : "row",
             lower ? "no, or put the names in a header as well" : "yes or --header no");
}

static void read_triangle(struct source *source, char separator, struct square *square,
                          struct input *input)
{
    struct records records;
    records_of_source(&records, source, separator);
    while (next_row(&records))
        if (!records.marked || (square->named && records.count > 1 &&
                                cell_type(records.cells[records.count - 1]) != CELL_TEXT))
            add_triangle_row(&records, square, input);
    records_free(&records);
    const int64_t filled = square->half == LOWER ? square->rows : square->first_length;
    if (square->rows < MAX(filled, 1))
        fail("%s: %" PRId64 " rows are too few for a triangle, and are not a square", input->name,
             square->rows);
    if (square->similarities && filled > 2)
        fail(
            "%s: the triangle has 1 all along its edge, as similarities do; if it holds distances, "
            "add its diagonal of zeros",
            input->name);
    input->shape.rows = filled + !square->zero_diagonal;
    if (square->named && square->rows < input->shape.rows)
        name_item_without_row(square, input);
    condense(input, square->half, square->zero_diagonal);
}

/* R makes "a b" into "a.b" in a header, so names may differ; but not by being in another order. */
static void use_header(const struct square *square, struct input *input)
{
    const int64_t n = input->shape.rows;
    const int64_t headings = strings_count(&square->header);
    const int64_t first = headings > 0 && !*strings_at(&square->header, 0) ? 1 : headings - n;
    struct strings columns = {0};
    for (int64_t i = 0; i < n && (first == 0 || first == 1) && first + n == headings; i++) {
        const char *name = strings_at(&square->header, first + i);
        if (!square->named)
            strings_add(&input->names, span_of(name));
        strings_intern(&columns, name);
    }
    for (int64_t i = 0, count = strings_count(&columns); square->named && count == n && i < n;
         i++) {
        const int64_t place = strings_intern(&columns, strings_at(&input->names, i));
        if (place < n && place != i)
            fail("%s: '%.60s' is row %" PRId64 " but column %" PRId64 "; they must be in one order",
                 input->name, strings_at(&input->names, i), i + 1, place + 1);
    }
    strings_free(&columns);
}

void read_square(struct source *source, const struct reading *reading, struct input *input)
{
    struct sample sample = take_sample(source, reading);
    struct square square = {source->name, sample.notation, .zero_diagonal = true,
                            .similarities = true};
    const int64_t first = read_heading(&sample, reading->header == HEADER_YES, &square);
    if (first < sample.count) {
        square.first_length = length_of(&sample, first, square.named);
        square.half = half_of(&sample, first, &square);
        source_consume(source, row_at(&sample, first)->offset);
        if (square.half == BOTH)
            read_both_halves(source, &sample, first, &square, reading, input);
        else if (reading->form == AFFINITIES)
            fail("%s: a matrix of affinities must be square", input->name);
        else
            read_triangle(source, sample.separator, &square, input);
        if (square.half != BOTH && !square.zero_diagonal && !square.named && !reading->header &&
            square.header.text.size == 0)
            question_outer_side(&sample, first, &square);
        input->shape.form = (enum form)reading->form;
        use_header(&square, input);
    }
    free_sample(&sample);
    strings_free(&square.header);
    strings_free(&square.lone);
}
