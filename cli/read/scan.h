/* A plain number at the start of some text, read without a branch on its sign or on each digit,
 * since those cannot be predicted. The text must be followed by SCAN_PADDING bytes that may be
 * read. */
#ifndef CLI_READ_SCAN_H
#define CLI_READ_SCAN_H

#include "read/digits.h"

#include <stdbool.h>

__extension__ typedef unsigned __int128 uint128;

#define INLINE __attribute__((always_inline)) static inline
#define RARELY(condition) __builtin_expect(condition, false)

enum {
    SEEN_BYTES = 32, /* in which a number's end is looked for */
    SCAN_PADDING = 2 * SEEN_BYTES,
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

static inline bool starts_exponent(char c)
{
    return c == 'e' || c == 'E';
}

/* Adds an exponent such as e-5 and returns its end, or returns `c` if none starts there. */
static inline const char *scan_exponent(const char *c, int64_t *power)
{
    if (!starts_exponent(*c))
        return c;
    const char *first = c + 1 + ((c[1] == '-') | (c[1] == '+'));
    const char *stop = first;
    int64_t size = 0;
    for (; is_digit(*stop); stop++)
        size = size < INT32_MAX ? size * 10 + (*stop - '0') : size;
    *power += c[1] == '-' ? -size : size;
    return stop > first ? stop : c;
}

/* Where `count` bytes, from -16 to 32, have all bits set and are followed by zeros. */
static inline const char *mask_of(int64_t count)
{
    static const uint64_t masks[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return (const char *)&masks[4] - count;
}

/* Digits in text: `count` from `first`, with one character to pass over after the first `whole`. */
struct digits {
    const char *first;
    int64_t whole, count;
};

/* Of at most eight digits. Both sides of the division are exact, so it rounds correctly. */
static inline double short_value(struct digits digits, uint64_t negative)
{
    static const double divisors[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                          {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    const uint64_t before = eight_at(mask_of(digits.whole));
    const uint64_t text =
        (eight_at(digits.first) & before) | (eight_at(digits.first + 1) & ~before);
    const int64_t padded =
        (int64_t)join_eight(text & eight_at(mask_of(digits.count)) & 0x0f0f0f0f0f0f0f0f);
    return (double)padded / divisors[negative][8 - digits.whole];
}

/* With zeros after them, up to MAX_DIGITS. At most 16 are whole. */
static inline uint64_t padded_digits(struct digits digits)
{
    const char *first = digits.first;
    const sixteen before = sixteen_at(mask_of(digits.whole));
    const sixteen head = (sixteen_at(first) & before) | (sixteen_at(first + 1) & ~before);
    const uint64_t tail = eight_at(first + 17) & eight_at(mask_of(digits.count - 16)) & 0x0f0f0f;
    const uint64_t last = ((tail * 10 + (tail >> 8)) & 0xff) * 10 + (tail >> 16);
    return join_sixteen((head - '0') & sixteen_at(mask_of(digits.count))) * 1000 + last;
}

/* digits * 10^power, scaled by a power of two, lies between `low` and `low` + 2. Where both round
 * to one double, so does all between them. */
static inline bool scale_digits(uint64_t digits, int64_t power, uint64_t negative, double *value)
{
    if (power < -MAX_POWER || power > MAX_POWER)
        return false;
    const struct power *ten = &powers_of_ten[MAX_POWER + power];
    const int shift = __builtin_clzll(digits | 1);
    const int64_t low = (int64_t)((uint128)(digits << shift) * ten->mantissa >> 65);
    const union {
        uint64_t bits;
        double real;
    } two = {(uint64_t)(1023 + 65 + ten->exponent - shift) << 52 | negative << 63};
    *value = (double)low * two.real;
    return (double)(low + 2 * (digits != 0)) <= (double)low;
}

/* Takes the zeros off the front of a fraction such as 0.00123, until its digits fit. */
static inline void drop_leading_zeros(struct digits *digits, int64_t *power)
{
    if (digits->whole != 1 || *digits->first != '0')
        return;
    digits->whole = 0;
    do {
        digits->first++;
        digits->count--;
        --*power;
    } while (digits->count > MAX_DIGITS && digits->first[1] == '0');
}

/* Sets the nearest double, which past the range is infinite. Returns where the number stops, or
 * NULL if there is none. */
INLINE const char *scan_real(const char *start, char decimal, double *value)
{
    const uint64_t negative = *start == '-';
    const int64_t sign = (*start == '-') | (*start == '+');
    const uint64_t stops =
        (non_digits(start) | non_digits(start + 16) << 16 | 3ULL << SEEN_BYTES) ^ (uint64_t)sign;
    const int64_t point = __builtin_ctzll(stops);
    struct digits digits = {start + sign, point - sign, point - sign};
    int64_t end = point;
    if (!RARELY(start[point] != decimal)) {
        end = __builtin_ctzll(stops & (stops - 1));
        digits.count += end - point - 1;
    }
    if (RARELY(digits.count == 0))
        return NULL;
    if (digits.count <= 8 && !starts_exponent(start[end])) {
        *value = short_value(digits, negative);
        return start + end;
    }
    int64_t power = digits.whole - MAX_DIGITS;
    if (RARELY(digits.count > MAX_DIGITS))
        drop_leading_zeros(&digits, &power);
    const char *stop = scan_exponent(start + end, &power);
    if (RARELY(digits.count > MAX_DIGITS || digits.whole > 16 || end >= SEEN_BYTES ||
               !scale_digits(padded_digits(digits), power, negative, value)))
        return scan_with_strtod(start, decimal, value);
    return stop;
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
