/* A plain number at the start of some text, read without a branch on its length or its sign, since
 * those cannot be predicted. The text must be followed by SCAN_PADDING bytes that may be read. */
#ifndef CLI_READ_SCAN_H
#define CLI_READ_SCAN_H

#include "read/digits.h"

#include <stdbool.h>

__extension__ typedef unsigned __int128 uint128;

enum {
    SCAN_PADDING = 64,
    MAX_NUMBER_BYTES = 400, /* enough to write out any double without an exponent */
    MAX_DIGITS = 19,        /* that always fit in 64 bits */
    MAX_POWER = 280         /* of ten, by which so many digits are still a normal double */
};

/* A power of ten is from `mantissa` to `mantissa` + 1.001, times 2^`exponent`. */
struct power {
    uint64_t mantissa; /* its top bit is set */
    int64_t exponent;
};

extern struct power powers_of_ten[2 * MAX_POWER + 1];

/* scan_real() for the numbers that are too long, too large, too small or too near a tie. */
const char *scan_with_strtod(const char *start, char decimal, double *value);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Adds an exponent such as e-5 and returns its end, or returns `c` if none starts there. */
static inline const char *scan_exponent(const char *c, int64_t *power)
{
    if (*c != 'e' && *c != 'E')
        return c;
    const char *first = c + 1 + ((c[1] == '-') | (c[1] == '+'));
    const char *stop = first;
    int64_t size = 0;
    for (; is_digit(*stop); stop++)
        size = size < INT32_MAX ? size * 10 + (*stop - '0') : size;
    *power += c[1] == '-' ? -size : size;
    return stop > first ? stop : c;
}

/* The MAX_DIGITS digits that start with `count` from the text and go on with zeros. One character
 * is passed over after the first `whole`, which are at most 16. */
static inline uint64_t padded_digits(const char *first, int64_t whole, int64_t count)
{
    static const uint64_t masks[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const char *none = (const char *)&masks[4]; /* n bytes before it, the first n are set */
    const sixteen before = sixteen_at(none - whole);
    const sixteen head = (sixteen_at(first) & before) | (sixteen_at(first + 1) & ~before);
    const uint64_t tail = eight_at(first + 17) & eight_at(none + 16 - count) & 0x0f0f0f;
    const uint64_t last = ((tail * 10 + (tail >> 8)) & 0xff) * 10 + (tail >> 16);
    return join_sixteen((head - '0') & sixteen_at(none - count)) * 1000 + last;
}

/* digits * 10^power, scaled by a power of two, lies between `low` and `low` + 2. Where both round
 * to one double, so does all between them. */
static inline bool scale_digits(uint64_t digits, int64_t power, bool negative, double *value)
{
    if (power < -MAX_POWER || power > MAX_POWER)
        return false;
    const struct power *ten = &powers_of_ten[MAX_POWER + power];
    const int shift = __builtin_clzll(digits | 1);
    const int64_t low = (int64_t)((uint128)(digits << shift) * ten->mantissa >> 65);
    const union {
        uint64_t bits;
        double real;
    } two = {(uint64_t)(1023 + 65 + ten->exponent - shift) << 52 | (uint64_t)negative << 63};
    *value = (double)low * two.real;
    return (double)(low + 2 * (digits != 0)) <= (double)low;
}

/* Sets the nearest double, which past the range is infinite. Returns where the number stops, or
 * NULL if there is none. */
__attribute__((always_inline)) static inline const char *scan_real(const char *start, char decimal,
                                                                   double *value)
{
    const bool negative = *start == '-';
    const uint64_t sign = negative | (*start == '+');
    const uint64_t stops = (non_digits(start) | non_digits(start + 16) << 16 | 3ULL << 32) ^ sign;
    const int64_t point = __builtin_ctzll(stops);
    int64_t end = point;
    int64_t whole = point - (int64_t)sign;
    int64_t count = whole;
    if (__builtin_expect_with_probability(start[point] == decimal, true, 0.99)) {
        end = __builtin_ctzll(stops & (stops - 1));
        count += end - point - 1;
    }
    const char *first = start + sign;
    int64_t power = whole - MAX_DIGITS;
    if (__builtin_expect(count == 0 || count > MAX_DIGITS || whole > 16, false)) {
        if (count == 0)
            return NULL;
        if (whole == 1 && *first == '0') /* as in 0.00123, whose zeros need no room */
            for (whole = 0; count > MAX_DIGITS && (first[1] == '0' || first[1] == decimal); first++)
                count--, power--;
        if (count > MAX_DIGITS || whole > 16 || end >= 32)
            return scan_with_strtod(start, decimal, value);
    }
    const char *stop = scan_exponent(start + end, &power);
    if (__builtin_expect(scale_digits(padded_digits(first, whole, count), power, negative, value),
                         true))
        return stop;
    return scan_with_strtod(start, decimal, value);
}

/* Digits alone, with no leading zero, below 2^63. Returns where they stop, or NULL. */
static inline const char *scan_natural(const char *start, int64_t *value)
{
    const uint64_t each = 0x0101010101010101;
    const uint64_t word = eight_at(start) ^ '0' * each;
    const uint64_t others = (word | (word + (0x80 - 10) * each)) & 0x80 * each;
    const uint64_t count = others ? (uint64_t)__builtin_ctzll(others) / 8 : 8;
    if (count == 0 || (*start == '0' && count > 1))
        return NULL;
    uint64_t number = join_eight(word << (64 - 8 * count));
    const char *stop = start + count;
    for (; !others && is_digit(*stop); stop++)
        number = number * 10 + (uint64_t)(*stop - '0');
    *value = (int64_t)number;
    return stop - start <= MAX_DIGITS && number <= INT64_MAX ? stop : NULL;
}

#endif
