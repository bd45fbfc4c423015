/* Square and lower-triangular matrices in text, as spreadsheets, R, pandas and PHYLIP write them.
 */
#include "read/formats.h"

#include <math.h>

struct square {
    struct notation notation;
    bool named;            /* each row starts with its name */
    struct strings header; /* its last cells name the columns */
    struct strings lone;   /* a name without numbers, just above the first row that has any */
    int64_t rows;
    int64_t first_length;
    bool zero_diagonal; /* each row so far ends in 0 */
    bool similarities;  /* each ends in 1, and has nothing larger */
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
    return cell_at(sample, row, 0).length == 0 ||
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

static bool is_infinity(struct span cell)
{
    return is_one_of(cell, "inf|infinity");
}

static void add_row(const struct records *records, struct square *square, struct input *input)
{
    int64_t end = records->count;
    while (end > square->named && cell_type(records->cells[end - 1]) == CELL_MISSING &&
           !is_infinity(records->cells[end - 1]))
        end--;
    const int64_t length = end - square->named;
    square->first_length = square->rows == 0 ? length : square->first_length;
    const int64_t expected = square->first_length <= 1 ? square->rows + 1 : square->first_length;
    if (length != expected)
        fail_at(records,
                "it has %" PRId64 " numbers, where a square or lower-triangular matrix would have "
                "%" PRId64,
                length, expected);
    if (square->named)
        strings_add(&input->names, records->cells[0]);
    double value = 0;
    for (int64_t column = square->named; column < end; column++) {
        const struct span cell = records->cells[column];
        if (!parse_real(cell, square->notation, &value) || value < 0)
            value = is_infinity(cell) ? INFINITY : weight_at(records, column, square->notation);
        PUSH(&input->values, double) = value;
        square->similarities &= value <= 1;
    }
    square->similarities &= value == 1;
    square->zero_diagonal &= value == 0;
    square->rows++;
}

/* From the rows of the lower half to SciPy's rows of the upper half. */
static void condense(struct input *input, bool has_diagonal)
{
    const int64_t n = input->shape.rows;
    const double *lower = ITEMS(input->values, double);
    struct buffer upper = {0};
    buffer_reserve(&upper, input->values.size);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1 + has_diagonal; j < n + has_diagonal; j++)
            PUSH(&upper, double) = lower[j * (j - 1) / 2 + i];
    buffer_free(&input->values);
    input->values = upper;
    input->shape.condensed = true;
    input->shape.columns = 1;
}

/* Without its diagonal, a triangle has no numbers for the first item. */
static void name_first_item(const struct square *square, struct input *input)
{
    struct strings names = {0};
    const int64_t headings = strings_count(&square->header);
    const bool corner = headings > 0 && !*strings_at(&square->header, 0);
    if (strings_count(&square->lone) > 0)
        strings_add(&names, span_of(strings_at(&square->lone, 0)));
    else if (headings >= square->rows + corner)
        strings_add(&names, span_of(strings_at(&square->header, corner)));
    else
        fail("%s: the triangle has no diagonal, and nothing names its first item", input->name);
    strings_add_all(&names, &input->names.text);
    strings_free(&input->names);
    input->names = names;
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

static void settle_shape(const struct square *square, struct input *input)
{
    int64_t n = square->rows;
    if (square->first_length > 1 && n != square->first_length)
        fail("%s: %" PRId64 " rows of %" PRId64 " numbers are not a square matrix%s", input->name,
             n, square->first_length, n == square->first_length + 1 ? "; see --header" : "");
    const bool triangle = square->first_length == 1;
    if (triangle && input->shape.form == AFFINITIES)
        fail("%s: a matrix of affinities must be square", input->name);
    if (triangle && square->similarities && n > 2)
        fail("%s: the triangle's rows all end in 1, as similarities do; if it holds distances, add "
             "its diagonal of zeros",
             input->name);
    const bool has_diagonal = square->zero_diagonal;
    if (triangle && !has_diagonal && square->named)
        name_first_item(square, input);
    n += triangle && !has_diagonal;
    input->shape.rows = input->shape.columns = n;
    if (triangle)
        condense(input, has_diagonal);
    use_header(square, input);
}

void read_square(struct source *source, const struct reading *reading, struct input *input)
{
    struct sample sample = take_sample(source, reading);
    struct square square = {
        .notation = sample.notation, .zero_diagonal = true, .similarities = true};
    const int64_t first = read_heading(&sample, reading->header == HEADER_YES, &square);
    if (first < sample.count) {
        source_consume(source, row_at(&sample, first)->offset);
        struct records records;
        records_of_source(&records, source, sample.separator);
        while (next_row(&records))
            if (!records.marked ||
                (square.named && records.count > 1 && is_numeric(cell_type(records.cells[1]))))
                add_row(&records, &square, input);
        records_free(&records);
    }
    if (square.rows > 0) {
        input->shape.form = (enum form)reading->form;
        settle_shape(&square, input);
    }
    free_sample(&sample);
    strings_free(&square.header);
    strings_free(&square.lone);
}
