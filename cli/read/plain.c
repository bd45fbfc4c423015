/* Nearly every row is numbers and simple words between separators. Such a row is read in one pass,
 * where parsing a number also finds its end. At anything else this gives up and reports nothing;
 * the tokenizer then takes that row. */
#include "read/rows.h"

#include "read/scan.h"

#include <float.h>

/* A column's use is one of these, or else its number's place in the row. */
enum {
    IGNORED = -1,
    BLANK = -2,
    NAME = -3,
    CLASS = -4,
    SOURCE = -5,
    TARGET = -6
};

/* The reader's settings, copied so that they stay in registers. */
struct scanner {
    const int64_t *uses;
    int64_t width;
    double least; /* of the numbers */
    char separator, decimal;
    bool edges; /* known where the scanner is compiled, so that each kind of table gets its own */
};

enum {
    NOT_A_NUMBER = -1
};

struct plain_row {
    double *numbers;
    int64_t source, target; /* or NOT_A_NUMBER, and then in `words` */
    struct span words[2];   /* a point's name and class, or an edge's ends */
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

INLINE const char *scan_word(const char *start, char stop, struct span *word)
{
    const char *c = start;
    uint64_t stops;
    for (;; c += sizeof(sixteen)) {
        const sixteen text = sixteen_at(c);
        if ((stops = bits_of((sixteen)((text == (uint8_t)stop) | (text == '"') | (text < ' ')))))
            break;
    }
    c += __builtin_ctzll(stops);
    *word = (struct span){start, (size_t)(c - start)};
    return c > start && (*start == ' ' || c[-1] == ' ') ? NULL : c;
}

INLINE const char *scan_vertex(const char *start, char stop, int64_t *id, struct span *word)
{
    const char *c = scan_natural(start, id);
    if (c && (*c == stop || (unsigned char)*c < ' '))
        return c;
    *id = NOT_A_NUMBER;
    c = scan_word(start, stop, word);
    return c == start ? NULL : c;
}

/* `stop` is what ends a word. */
INLINE const char *scan_bare_cell(struct scanner scanner, int64_t use, const char *c, char stop,
                                  struct plain_row *row)
{
    struct span ignored;
    if (use >= 0) {
        double *value = &row->numbers[use];
        c = scan_real(c, scanner.decimal, value);
        return RARELY(!c || *value < scanner.least || *value > DBL_MAX) ? NULL : c;
    }
    if (scanner.edges && use == SOURCE)
        return scan_vertex(c, stop, &row->source, &row->words[0]);
    if (scanner.edges && use == TARGET)
        return scan_vertex(c, stop, &row->target, &row->words[1]);
    return use == BLANK ? c
                        : scan_word(c, stop, use == IGNORED ? &ignored : &row->words[use == CLASS]);
}

/* Blanks, quotes, line ends and the marks of comments all come no later than '%' in ASCII. */
INLINE const char *scan_cell(struct scanner scanner, int64_t column, const char *c,
                             struct plain_row *row)
{
    const int64_t use = scanner.uses[column];
    if (!RARELY((unsigned char)*c <= '%'))
        return scan_bare_cell(scanner, use, c, scanner.separator, row);
    c = skip_padding(c, scanner.separator);
    if ((column == 0 && (*c == '#' || *c == '%')) ||
        (scanner.separator == BLANKS && (unsigned char)*c < ' '))
        return NULL;
    const bool quoted = *c == '"';
    c = scan_bare_cell(scanner, use, c + quoted, (char)(quoted ? '"' : scanner.separator), row);
    return c && quoted ? (*c == '"' ? c + 1 : NULL) : c;
}

/* Returns the start of the next row, or NULL. */
INLINE const char *scan_row(struct scanner scanner, const char *c, struct plain_row *row)
{
    for (int64_t column = 0; (c = scan_cell(scanner, column, c, row)); c++) {
        if (++column == scanner.width) {
            if (RARELY(*c != '\n')) {
                c = skip_padding(c, scanner.separator);
                c += *c == '\r';
            }
            return *c == '\n' ? c + 1 : NULL;
        }
        if (RARELY(*c != scanner.separator) && !(*c == '\t' && scanner.separator == BLANKS))
            break;
    }
    return NULL;
}

static struct scanner scanner_for(const struct table_reader *reader, bool edges)
{
    const struct layout *layout = reader->layout;
    const double least = edges || reader->selection->distances ? 0 : -DBL_MAX;
    return (struct scanner){
        reader->uses, layout->width, least, layout->separator, layout->notation.decimal, edges};
}

/* Both return where they have stopped. */

static const char *add_plain_points(const struct table_reader *reader, const char *c,
                                    const char *end, struct input *part)
{
    const struct scanner scanner = scanner_for(reader, false);
    const struct selection *selection = reader->selection;
    const size_t bytes = (size_t)LENGTH(selection->numbers, int64_t) * sizeof(double);
    struct plain_row row = {0};
    for (const char *next; c < end; c = next, part->shape.rows++) {
        row.numbers = buffer_extend(&part->values, bytes);
        if (!(next = scan_row(scanner, c, &row))) {
            part->values.size -= bytes;
            break;
        }
        if (selection->names != NO_COLUMN)
            strings_add(&part->names, row.words[0]);
        if (selection->truth != NO_COLUMN)
            strings_add(&part->classes, row.words[1]);
    }
    return c;
}

static const char *add_plain_edges(const struct table_reader *reader, const char *c,
                                   const char *end, struct input *part)
{
    const struct scanner scanner = scanner_for(reader, true);
    const int64_t vertices = reader->selection->vertices;
    double weight = 1;
    struct plain_row row = {.numbers = &weight};
    for (const char *next; c < end && (next = scan_row(scanner, c, &row));
         c = next, part->shape.edges++) {
        if (vertices > 0 &&
            (MIN(row.source, row.target) < 1 || MAX(row.source, row.target) > vertices))
            break;
        if (row.source == NOT_A_NUMBER)
            row.source = spelled_vertex(row.words[0], part);
        if (row.target == NOT_A_NUMBER)
            row.target = spelled_vertex(row.words[1], part);
        PUSH(&part->edges, clustr_edge) = (clustr_edge){row.source, row.target, weight};
    }
    return c;
}

void add_plain_rows(const struct table_reader *reader, struct block *block, struct input *part)
{
    const char *c = block->text.text;
    const char *end = c + block->text.length;
    if (!reader->uses || c == end || end[-1] != '\n')
        return;
    const int64_t before = part->shape.rows + part->shape.edges;
    c = (part->shape.form == EDGES ? add_plain_edges : add_plain_points)(reader, c, end, part);
    block->line += part->shape.rows + part->shape.edges - before;
    block->text = (struct span){c, (size_t)(end - c)};
}
