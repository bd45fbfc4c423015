#include "read/number.h"

#include "read/scan.h"

static const char minus_sign[] = "\u2212";
static const char *const group_marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019", NULL};
static const char *const ornaments[] = {
    "-", "+", "(", ")", "%", "$", " ", "\u00a0", "\u20ac", "\u00a3", "\u00a5", minus_sign, NULL};

/* A cell as the scanners need it. */
struct padded {
    char text[MAX_NUMBER_BYTES + SCAN_PADDING];
};

/* Returns the end of the copy, or NULL if the cell is too long for a number. */
static const char *pad(struct span cell, struct padded *padded)
{
    if (cell.length > MAX_NUMBER_BYTES)
        return NULL;
    memcpy(padded->text, cell.text, cell.length);
    return memset(padded->text + cell.length, 0, SCAN_PADDING);
}

static bool parse_plain(struct span cell, char decimal, double *value)
{
    struct padded padded;
    const char *end = pad(cell, &padded);
    return end && scan_real(padded.text, decimal, value) == end;
}

bool parse_natural(struct span cell, int64_t *value)
{
    struct padded padded;
    const char *end = pad(cell, &padded);
    return end && scan_natural(padded.text, value) == end;
}

static const char *skip_digits(const char *c, const char *end)
{
    while (c < end && is_digit(*c))
        c++;
    return c;
}

/* The length of whichever of `words` starts at `c`, or 0. */
static size_t match(const char *c, const char *end, const char *const *words)
{
    for (; *words; words++)
        if ((size_t)(end - c) >= strlen(*words) && memcmp(c, *words, strlen(*words)) == 0)
            return strlen(*words);
    return 0;
}

/* The end of the digits at `start`, taking in groups of three that a mark other than `decimal`
 * sets apart. */
static const char *skip_groups(const char *start, const char *end, char decimal)
{
    const char *first_mark = skip_digits(start, end);
    if (first_mark == start || first_mark - start > 3 || *start == '0')
        return first_mark;
    const char *c = first_mark;
    for (size_t mark; (mark = match(c, end, group_marks)) && *c != decimal && *c == *first_mark &&
                      skip_digits(c + mark, end) == c + mark + 3;)
        c += mark + 3;
    return c;
}

/* Rewrites a typographic minus, and takes out thousands marks if the notation has them. */
static bool parse_typeset(struct span cell, struct notation notation, double *value)
{
    char plain[MAX_NUMBER_BYTES];
    if (cell.length == 0 || cell.length > sizeof plain)
        return false;
    const char *end = cell.text + cell.length;
    const char *c = cell.text + match(cell.text, end, (const char *const[]){"-", minus_sign, NULL});
    size_t length = 0;
    if (c > cell.text)
        plain[length++] = '-';
    for (const char *stop = notation.grouped ? skip_groups(c, end, notation.decimal) : c; c < end;
         c++)
        if (c >= stop || is_digit(*c))
            plain[length++] = *c;
    return parse_plain((struct span){plain, length}, notation.decimal, value);
}

bool parse_real(struct span cell, struct notation notation, double *value)
{
    return parse_plain(cell, notation.decimal, value) || parse_typeset(cell, notation, value);
}

/* Without the signs, brackets and currency symbols around it. */
static struct span bare(struct span cell)
{
    const char *start = cell.text;
    const char *end = cell.text + cell.length;
    for (size_t length; (length = match(start, end, ornaments));)
        start += length;
    const char *stop = end;
    while (stop > start && !is_digit(stop[-1]) && stop[-1] != '.')
        stop--;
    const char *c = stop;
    for (size_t length; (length = match(c, end, ornaments));)
        c += length;
    return c == end ? (struct span){start, (size_t)(stop - start)} : cell;
}

static bool reads_with(struct span cell, char decimal)
{
    double ignored;
    return parse_real(cell, (struct notation){decimal, .grouped = true}, &ignored);
}

enum cell_type cell_type(struct span cell)
{
    const char *end = cell.text + cell.length;
    const char *first = cell.text + (cell.length > 1 && *cell.text == '-');
    const char *point = skip_digits(first, end);
    if (point > first && point == end)
        return CELL_INTEGER;
    if (point > first && *point == '.' && skip_digits(point + 1, end) == end)
        return CELL_NUMBER; /* as below, but sooner */
    if (reads_with(cell, '.') || reads_with(bare(cell), '.') || reads_with(bare(cell), ','))
        return CELL_NUMBER;
    static const char markers[] = "|NA|N/A|NaN|-NaN|<NA>|NULL|None|?|-|--|.|..|inf|-inf|infinity|"
                                  "-infinity|#N/A|#DIV/0!|#VALUE!|#REF!|#NUM!|#NAME?|{}";
    return is_one_of(cell, markers) ? CELL_MISSING : CELL_TEXT;
}

char proven_decimal(struct span cell)
{
    const char *end = cell.text + cell.length;
    const char *after = end;
    while (after > cell.text && after[-1] != '.' && after[-1] != ',')
        after--;
    if (after == cell.text || skip_digits(after, end) != after + 3)
        return (char)(after == cell.text ? 0 : after[-1]);
    const bool point = reads_with(cell, '.');
    return (char)(point == reads_with(cell, ',') ? 0 : point ? '.' : ',');
}
