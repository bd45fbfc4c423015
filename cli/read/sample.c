#include "read/sample.h"

/* More rows make a rare kind of cell likelier to be seen, and every file slower to open. */
enum {
    SAMPLE_BYTES = 1 << 16,
    MIN_SAMPLE_ROWS = 8, /* the sample grows until it has these */
    MAX_SAMPLE_ROWS = 1000,
    TRIAL_ROWS = 100 /* that each separator is tried on */
};

static void add_row(struct sample *sample, const struct records *records, size_t offset)
{
    struct sample_row row = {.first_cell = strings_count(&sample->cells),
                             .width = records->width,
                             .count = records->count,
                             .line = records->line,
                             .offset = offset,
                             .marked = records->marked,
                             .quoted = *records->start == '"'};
    for (int64_t column = 0; column < records->count; column++) {
        const enum cell_type type = cell_type(records->cells[column]);
        row.numbers += is_numeric(type);
        PUSH(&sample->types, char) = (char)type;
        strings_add(&sample->cells, records->cells[column]);
    }
    PUSH(&sample->rows, struct sample_row) = row;
    sample->count++;
}

static struct sample sample_with(struct source *source, char separator, int64_t max_rows)
{
    for (size_t bytes = SAMPLE_BYTES;; bytes *= 2) {
        struct sample sample = {.separator = separator};
        const struct block block = peek_block(source, separator, bytes);
        struct records records;
        records_of_block(&records, block);
        for (const char *after = NULL; sample.count < max_rows && next_row(&records);
             after = records.rest.text.text)
            add_row(&sample, &records, (size_t)((after ? after : records.start) - block.text.text));
        records_free(&records);
        if (sample.count >= MIN_SAMPLE_ROWS || bytes >= MAX_LINE_BYTES ||
            (source->ended && source_peek(source, 0).length == block.text.length))
            return sample;
        free_sample(&sample);
    }
}

struct fit {
    bool splits;          /* at least half of the rows */
    size_t numeric_bytes; /* "1,5;2,5" has more under a semicolon than under a comma */
    int64_t texts;
};

static struct fit try_separator(struct source *source, char separator)
{
    struct sample sample = sample_with(source, separator, TRIAL_ROWS);
    struct fit fit = {0};
    int64_t balance = 0;
    for (int64_t row = 0; row < sample.count; row++) {
        if (!row_at(&sample, row)->marked || row_at(&sample, row)->numbers > 0)
            balance += row_at(&sample, row)->width > 1 ? 1 : -1;
        for (int64_t column = 0; column < row_at(&sample, row)->count; column++) {
            const enum cell_type type = type_at(&sample, row, column);
            fit.numeric_bytes += is_numeric(type) ? cell_at(&sample, row, column).length : 0;
            fit.texts += type == CELL_TEXT && row_at(&sample, row)->numbers > 0;
        }
    }
    fit.splits = balance >= 0;
    free_sample(&sample);
    return fit;
}

/* Blanks also lie inside names, so they separate only where that leaves less text, as in
 * "1,5 2,5", or where nothing else does. */
static char choose_separator(struct source *source)
{
    char best = BLANKS;
    struct fit best_fit = {0};
    for (const char *separator = "\t;,"; *separator; separator++) {
        if (!memchr(source->window.data, *separator, source->window.size))
            continue;
        const struct fit fit = try_separator(source, *separator);
        if (fit.splits && (best == BLANKS || fit.numeric_bytes > best_fit.numeric_bytes)) {
            best = *separator;
            best_fit = fit;
        }
    }
    const struct fit blanks = try_separator(source, BLANKS);
    const bool better = blanks.splits && blanks.numeric_bytes > best_fit.numeric_bytes &&
                        blanks.texts < best_fit.texts;
    return (char)(better ? BLANKS : best);
}

/* Semicolons come from places where a point sets thousands apart, so there 1.234 proves nothing. */
static char choose_decimal(const struct sample *sample, const char *name)
{
    int64_t points = 0;
    int64_t commas = 0;
    const char *doubtful = NULL;
    for (int64_t i = 0; i < strings_count(&sample->cells); i++) {
        const char *cell = strings_at(&sample->cells, i);
        if (sample->types.data[i] != CELL_NUMBER)
            continue;
        const char mark = proven_decimal(span_of(cell));
        points += mark == '.';
        commas += mark == ',';
        if (!mark && !doubtful && strpbrk(cell, sample->separator == ';' ? ",." : ","))
            doubtful = cell;
    }
    if (doubtful && points + commas == 0)
        fail("%s: the mark in '%.60s' could set apart decimals or thousands; say --decimal comma "
             "or --decimal point",
             name, doubtful);
    return commas > points ? ',' : '.';
}

struct sample take_sample(struct source *source, const struct reading *reading)
{
    static const char separators[] = {0,    ',',    ';',
                                      '\t', BLANKS, '|'}; /* as --separator lists them */
    const char given = separators[reading->separator];
    struct sample sample = sample_with(source, BLANKS, MIN_SAMPLE_ROWS); /* gets past comments */
    free_sample(&sample);
    sample = sample_with(source, (char)(given ? given : choose_separator(source)), MAX_SAMPLE_ROWS);
    if (reading->decimal)
        sample.notation = (struct notation){reading->decimal == DECIMAL_COMMA ? ',' : '.', true};
    else
        sample.notation = (struct notation){choose_decimal(&sample, source->name), false};
    return sample;
}

void free_sample(struct sample *sample)
{
    buffer_free(&sample->rows);
    buffer_free(&sample->types);
    strings_free(&sample->cells);
}
