/* Nearly every row is numbers and simple words between separators. Such a row is read in one pass,
 * where parsing a number also finds its end. At anything else this gives up and reports nothing;
 * the tokenizer then takes that row. */
#include "read/rows.h"

#include <math.h>

/* A column's use is one of these, or else its number's place in the row. */
enum {
    IGNORED = -1,
    BLANK = -2,
    NAME = -3,
    CLASS = -4,
    SOURCE = -5,
    TARGET = -6
};

struct plain_row {
    double *numbers;
    int64_t ends[2];
    struct span name, class;
};

static bool assign(int64_t *uses, int64_t column, int64_t use)
{
    const bool is_free = column == NO_COLUMN || uses[column] == IGNORED;
    if (column != NO_COLUMN)
        uses[column] = use;
    return is_free;
}

int64_t *plan_plain_rows(const struct table_reader *reader, enum form form)
{
    const struct layout *layout = reader->layout;
    const struct selection *selection = reader->selection;
    int64_t *uses = NEW(int64_t, layout->width);
    for (int64_t column = 0; column < layout->width; column++)
        uses[column] = IGNORED;
    bool possible = layout->separator != layout->notation.decimal &&
                    assign(uses, selection->names, NAME) && assign(uses, selection->truth, CLASS);
    if (form == EDGES)
        possible &=
            assign(uses, selection->source, SOURCE) && assign(uses, selection->target, TARGET);
    for (int64_t i = 0; i < LENGTH(selection->numbers, int64_t); i++)
        possible &= assign(uses, ITEMS(selection->numbers, int64_t)[i], i);
    for (int64_t i = 0; i < LENGTH(selection->unused, int64_t); i++)
        possible &= assign(uses, ITEMS(selection->unused, int64_t)[i], BLANK);
    if (!possible)
        free(uses);
    return possible ? uses : NULL;
}

/* The text ends in LF, which stops each scan below. */

static const char *skip_padding(const char *c, char separator)
{
    while (*c == ' ' || (*c == '\t' && separator == BLANKS))
        c++;
    return c;
}

static const char *scan_word(const char *start, char stop, struct span *word)
{
    const char *c = start;
    while (*c != stop && *c != '"' && (unsigned char)*c >= ' ')
        c++;
    *word = (struct span){start, (size_t)(c - start)};
    return c > start && (*start == ' ' || c[-1] == ' ') ? NULL : c;
}

static inline const char *scan_cell(const struct layout *layout, int64_t use, const char *c,
                                    const char *end, struct plain_row *row)
{
    const bool quoted = *c == '"';
    struct span ignored;
    c += quoted;
    if (use >= 0) {
        c = scan_real(c, end, layout->notation.decimal, &row->numbers[use]);
        c = c && isfinite(row->numbers[use]) ? c : NULL;
    } else if (use <= SOURCE) {
        c = scan_natural(c, end, &row->ends[use == TARGET]);
    } else if (use != BLANK) {
        c = scan_word(c, (char)(quoted ? '"' : layout->separator),
                      use == NAME    ? &row->name
                      : use == CLASS ? &row->class
                                     : &ignored);
    }
    return c && quoted ? (*c == '"' ? c + 1 : NULL) : c;
}

/* Returns the start of the next row, or NULL. */
__attribute__((always_inline)) static inline const char *
scan_row(const struct table_reader *reader, const char *c, const char *end, struct plain_row *row)
{
    const struct layout *layout = reader->layout;
    const char separator = layout->separator;
    c = skip_padding(c, separator);
    if (*c == '#' || *c == '%')
        return NULL;
    for (int64_t column = 0; (c = scan_cell(layout, reader->uses[column], c, end, row));) {
        if (++column == layout->width) {
            c = skip_padding(c, separator);
            c += *c == '\r';
            return *c == '\n' ? c + 1 : NULL;
        }
        if (*c != separator && !(*c == '\t' && separator == BLANKS))
            break;
        c = skip_padding(c + 1, separator);
        if (separator == BLANKS && (unsigned char)*c < ' ')
            break;
    }
    return NULL;
}

static const char *add_plain_point(const struct table_reader *reader, const char *start,
                                   const char *end, struct input *part)
{
    const struct selection *selection = reader->selection;
    const size_t bytes = (size_t)LENGTH(selection->numbers, int64_t) * sizeof(double);
    struct plain_row row = {.numbers = buffer_extend(&part->values, bytes)};
    const char *next = scan_row(reader, start, end, &row);
    if (!next) {
        part->values.size -= bytes;
        return NULL;
    }
    if (selection->names != NO_COLUMN)
        strings_add(&part->names, row.name);
    if (selection->truth != NO_COLUMN)
        strings_add(&part->classes, row.class);
    part->shape.rows++;
    return next;
}

static const char *add_plain_edge(const struct table_reader *reader, const char *start,
                                  const char *end, struct input *part)
{
    double weight = 1;
    struct plain_row row = {.numbers = &weight};
    const char *next = scan_row(reader, start, end, &row);
    if (!next || weight < 0)
        return NULL;
    PUSH(&part->edges, clustr_edge) = (clustr_edge){row.ends[0], row.ends[1], weight};
    part->shape.edges++;
    return next;
}

void add_plain_rows(const struct table_reader *reader, struct block *block, struct input *part)
{
    const char *c = block->text.text;
    const char *end = c + block->text.length;
    if (!reader->uses || c == end || end[-1] != '\n')
        return;
    for (const char *next; c < end; c = next, block->line++) {
        next = part->shape.form == EDGES ? add_plain_edge(reader, c, end, part)
                                         : add_plain_point(reader, c, end, part);
        if (!next)
            break;
    }
    block->text = (struct span){c, (size_t)(end - c)};
}
