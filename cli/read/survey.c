#include "read/survey.h"

#include <math.h>

/* Titles and headers have no say where other rows have numbers. */
static bool votes(const struct survey *table, int64_t row)
{
    return !table->has_numbers || row_at(&table->sample, row)->numbers > 0;
}

static int64_t commonest_width(const struct survey *table)
{
    int64_t *widths = NEW(int64_t, table->sample.count);
    int64_t count = 0;
    for (int64_t row = 0; row < table->sample.count; row++)
        if (votes(table, row))
            widths[count++] = row_at(&table->sample, row)->width;
    qsort(widths, (size_t)count, sizeof *widths, compare_integers);
    int64_t best = 0;
    for (int64_t i = 0, run = 0, longest = 0; i < count; i++) {
        run = i > 0 && widths[i] == widths[i - 1] ? run + 1 : 1;
        best = run >= longest ? widths[i] : best;
        longest = MAX(longest, run);
    }
    free(widths);
    return best;
}

int64_t count_type(const struct survey *table, int64_t row, enum cell_type type)
{
    int64_t count = 0;
    for (int64_t column = 0; column < row_at(&table->sample, row)->count; column++)
        count += column < table->layout.width && table->layout.columns[column].content == NUMBERS &&
                 type_at(&table->sample, row, column) == type;
    return count;
}

bool fits(const struct survey *table, int64_t row)
{
    const struct sample_row *at = row_at(&table->sample, row);
    return at->count <= table->layout.width && at->width >= table->layout.width;
}

static void note_integer(struct span cell, double *previous, struct column *column)
{
    double value = INFINITY;
    (void)parse_real(cell, PLAIN_NOTATION, &value);
    column->rising &= value > *previous;
    column->padded |= cell.length > 1 && *cell.text == '0';
    column->shortest = MIN(column->shortest, cell.length);
    column->longest = MAX(column->longest, cell.length);
    column->negative |= value < 0;
    column->round |= cell.text[cell.length - 1] == '0';
    *previous = value;
}

/* A column with a few words among its numbers is numeric, so that the words are errors; but in the
 * first column 007 is a code, and among vertices any word is a name. */
static struct column survey_column(const struct survey *table, int64_t column, bool vertices)
{
    int64_t counts[CELL_TEXT + 1] = {0};
    struct strings distinct = {0};
    struct column found = {NUMBERS, .rising = true, .shortest = SIZE_MAX};
    double previous = -1;
    for (int64_t row = 0; row < table->sample.count; row++) {
        const enum cell_type type = type_at(&table->sample, row, column);
        if (!fits(table, row) || !votes(table, row))
            continue;
        counts[type]++;
        if (type == CELL_INTEGER && counts[CELL_NUMBER] == 0)
            note_integer(cell_at(&table->sample, row, column), &previous, &found);
        else if (type == CELL_TEXT)
            strings_intern(&distinct, cell_at(&table->sample, row, column).text);
    }
    const int64_t numbers = counts[CELL_INTEGER] + counts[CELL_NUMBER];
    found.whole = counts[CELL_NUMBER] == 0;
    found.rising &= found.whole && counts[CELL_INTEGER] > 0;
    found.counts = found.rising && numbers >= MIN_TELLING_ROWS && previous <= (double)numbers;
    if (counts[CELL_TEXT] > (vertices ? 0 : numbers))
        found.content = 2 * strings_count(&distinct) > counts[CELL_TEXT] ? NAMES : TEXT;
    else if (numbers == 0)
        found.content = NOTHING;
    else if (column == 0 && found.padded && found.whole && table->layout.width > 1)
        found.content = NAMES;
    strings_free(&distinct);
    return found;
}

static bool is_triangular(const struct sample *sample)
{
    const int64_t last = sample->count - 1;
    if (last < 2)
        return false;
    const int64_t step = row_at(sample, last)->numbers - row_at(sample, last - 1)->numbers;
    return llabs(step) == 1 &&
           row_at(sample, last - 1)->numbers - row_at(sample, last - 2)->numbers == step;
}

void take_survey(struct survey *table)
{
    const bool graph = table->graph;
    struct layout *layout = &table->layout;
    int64_t balance = 0;
    for (int64_t row = 0; row < table->sample.count; row++)
        balance += row_at(&table->sample, row)->numbers > 0 ? 1 : -1;
    table->has_numbers = graph ? balance >= 0 : balance > -table->sample.count;
    layout->width = commonest_width(table);
    layout->columns = NEW(struct column, layout->width);
    for (int64_t column = 0; column < layout->width; column++)
        layout->columns[column] = survey_column(table, column, graph && column < 2);
    struct column *ends = layout->columns;
    if (graph && layout->width > 1 && (ends[0].content >= TEXT || ends[1].content >= TEXT))
        ends[0].content = ends[1].content = TEXT;
    for (int64_t column = 0; column < layout->width; column++)
        table->numeric_columns += layout->columns[column].content == NUMBERS;
    layout->triangular = is_triangular(&table->sample);
}
