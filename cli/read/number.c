#include "read/number.h"

#include <endian.h>
#include <math.h>

__extension__ typedef unsigned __int128 uint128;

enum {
    MAX_DIGITS = 19,       /* that always fit in 64 bits */
    MAX_POWER = 27,        /* of five that does */
    MAX_SHORT_DIGITS = 15, /* that always fit in a double */
    MAX_SHORT_POWER = 22,  /* of ten that does */
    MAX_NUMBER_BYTES = 400
};

static const char minus_sign[] = "\u2212";
static const char *const group_marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019", NULL};
static const char *const ornaments[] = {
    "-", "+", "(", ")", "%", "$", " ", "\u00a0", "\u20ac", "\u00a3", "\u00a5", minus_sign, NULL};

static const uint64_t powers_of_five[MAX_POWER + 1] = {
#define FOUR_FROM(power) (power), (power)*5, (power)*25, (power)*125
    FOUR_FROM(1ULL),
    FOUR_FROM(625ULL),
    FOUR_FROM(390625ULL),
    FOUR_FROM(244140625ULL),
    FOUR_FROM(152587890625ULL),
    FOUR_FROM(95367431640625ULL),
    FOUR_FROM(59604644775390625ULL)};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The number that eight digits spell, the first in the lowest byte: pairs, then fours, then all. */
static uint64_t join_digits(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (digits * 10000 + (digits >> 32)) & 0xffffffff;
}

/* Appends a run of digits to *value, which may wrap around, and returns the end of the run. Eight
 * bytes are looked at together, so that the length of a run costs no mispredicted branch. */
static inline const char *take_digits(const char *c, const char *end, uint64_t *value)
{
    const uint64_t each_byte = 0x0101010101010101;
    while (end - c >= 8) {
        uint64_t word;
        memcpy(&word, c, sizeof word);
        word = le64toh(word) ^ '0' * each_byte;
        const uint64_t others = (word | (word + (0x80 - 10) * each_byte)) & 0x80 * each_byte;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        const int unused = 32 - 4 * count; /* half of the bits, since a shift by 64 is undefined */
        *value = (*value * powers_of_five[count] << count) + join_digits(word << unused << unused);
        c += count;
        if (others)
            return c;
    }
    for (; c < end && is_digit(*c); c++)
        *value = *value * 10 + (uint64_t)(*c - '0');
    return c;
}

static double power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits * 10^exponent, correctly rounded. The quotient has at least 62 bits and its lowest records
 * any remainder, so the one rounding, in the conversion, goes as it would for the exact value. */
static double scale_exactly(uint64_t digits, int exponent)
{
    if (digits == 0 || exponent == 0)
        return (double)digits;
    if (exponent > 0)
        return (double)((uint128)digits * powers_of_five[exponent]) * power_of_two(exponent);
    const uint64_t divisor = powers_of_five[-exponent];
    const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    const uint128 dividend = (uint128)digits << shift;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    const bool inexact = quotient * divisor != (uint64_t)dividend;
    return (double)(int64_t)(quotient | inexact) * power_of_two(exponent - shift);
}

static bool parse_with_strtod(struct span cell, char decimal, double *value)
{
    char text[MAX_NUMBER_BYTES];
    if (cell.length >= sizeof text)
        return false;
    for (size_t i = 0; i < cell.length; i++)
        text[i] = (char)(cell.text[i] == decimal ? '.' : cell.text[i]);
    text[cell.length] = '\0';
    *value = strtod(text, NULL);
    return true;
}

/* Returns the end of an exponent such as e-5, or `c` if none starts there. */
static const char *take_exponent(const char *c, const char *end, int64_t *exponent)
{
    if (end - c < 2 || (*c != 'e' && *c != 'E'))
        return c;
    const char *first = c + 1 + (c[1] == '-' || c[1] == '+');
    uint64_t size = 0;
    const char *stop = take_digits(first, end, &size);
    size = stop - first > 9 ? INT32_MAX : size;
    *exponent += c[1] == '-' ? -(int64_t)size : (int64_t)size;
    return stop > first ? stop : c;
}

/* One digit is the commonest case. Predicting it lets the fraction be read without waiting. */
static inline const char *take_whole_part(const char *c, const char *end, char decimal,
                                          uint64_t *value)
{
    if (__builtin_expect(end - c < 2 || c[1] != decimal || !is_digit(*c), false))
        return take_digits(c, end, value);
    *value = (uint64_t)(*c - '0');
    return c + 1;
}

const char *scan_real(const char *start, const char *end, char decimal, double *value)
{
    if (start == end)
        return NULL;
    const bool negative = *start == '-';
    const char *first = start + (negative | (*start == '+'));
    uint64_t digits = 0;
    const char *point = take_whole_part(first, end, decimal, &digits);
    const bool has_point = point < end && *point == decimal;
    const char *last = has_point ? take_digits(point + 1, end, &digits) : point;
    int64_t count = last - first - has_point;
    int64_t exponent = point + has_point - last;
    const char *stop = take_exponent(last, end, &exponent);
    if (count == 0)
        return NULL;
    for (; count > MAX_DIGITS && (*first == '0' || *first == decimal); first++)
        count -= *first == '0';
    if (count > MAX_DIGITS || exponent < -MAX_POWER || exponent > MAX_POWER)
        return parse_with_strtod((struct span){start, (size_t)(stop - start)}, decimal, value)
                   ? stop
                   : NULL;
    const bool is_short =
        count <= MAX_SHORT_DIGITS && exponent <= 0 && exponent >= -MAX_SHORT_POWER;
    *value = is_short ? (double)(int64_t)digits / (double)(int64_t)powers_of_five[-exponent] *
                            power_of_two((int)exponent)
                      : scale_exactly(digits, (int)exponent);
    *value = copysign(*value, 0.5 - negative);
    return stop;
}

static bool parse_plain(struct span cell, char decimal, double *value)
{
    const char *end = cell.text + cell.length;
    return cell.length > 0 && scan_real(cell.text, end, decimal, value) == end;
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
    uint64_t ignored = 0;
    const char *first_mark = take_digits(start, end, &ignored);
    if (first_mark == start || first_mark - start > 3 || *start == '0')
        return first_mark;
    const char *c = first_mark;
    for (size_t mark; (mark = match(c, end, group_marks)) && *c != decimal && *c == *first_mark &&
                      take_digits(c + mark, end, &ignored) == c + mark + 3;)
        c += mark + 3;
    return c;
}

/* Rewrites a typographic minus, and takes out thousands marks if the notation has them. */
static bool parse_typeset(struct span cell, struct notation notation, double *value)
{
    char plain[MAX_NUMBER_BYTES] = {0};
    if (cell.length == 0 || cell.length >= sizeof plain)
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

const char *scan_natural(const char *start, const char *end, int64_t *value)
{
    uint64_t digits = 0;
    const char *stop = take_digits(start, end, &digits);
    *value = (int64_t)digits;
    const bool fits = stop > start && stop - start <= MAX_DIGITS && digits <= INT64_MAX;
    return fits && (*start != '0' || stop == start + 1) ? stop : NULL;
}

bool parse_natural(struct span cell, int64_t *value)
{
    const char *end = cell.text + cell.length;
    return cell.length > 0 && scan_natural(cell.text, end, value) == end;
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
    uint64_t ignored = 0;
    if (cell.length > 0 && take_digits(first, end, &ignored) == end)
        return CELL_INTEGER;
    if (reads_with(cell, '.') || reads_with(bare(cell), '.') || reads_with(bare(cell), ','))
        return CELL_NUMBER;
    static const char markers[] = "|NA|N/A|NaN|-NaN|<NA>|NULL|None|?|-|--|.|..|inf|-inf|infinity|"
                                  "-infinity|#N/A|#DIV/0!|#VALUE!|#REF!|#NUM!|#NAME?|{}";
    return is_one_of(cell, markers) ? CELL_MISSING : CELL_TEXT;
}

char proven_decimal(struct span cell)
{
    const bool point = reads_with(cell, '.');
    return (char)(point == reads_with(cell, ',') ? 0 : point ? '.' : ',');
}
