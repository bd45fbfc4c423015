#include "read/scan.h"

#include <stdlib.h>

struct power powers_of_ten[2 * MAX_POWER + 1];

/* Each power follows from the one before in 124 bits, rounded down, so that all the steps together
 * lose far less than the last bit of the 64 that are kept. */
__attribute__((constructor)) static void list_powers_of_ten(void)
{
    for (int step = -1; step <= 1; step += 2) {
        uint128 mantissa = (uint128)1 << 123;
        int64_t exponent = -123;
        for (int power = 0; abs(power) <= MAX_POWER; power += step) {
            powers_of_ten[MAX_POWER + power] =
                (struct power){(uint64_t)(mantissa >> 60), exponent + 60};
            mantissa = step > 0 ? mantissa * 10 : (mantissa << 4) / 10;
            for (exponent -= step > 0 ? 0 : 4; mantissa >> 124; exponent++)
                mantissa >>= 1;
        }
    }
}

static const char *skip_digits(const char *c)
{
    while (is_digit(*c))
        c++;
    return c;
}

/* The command never leaves the C locale, so strtod() takes a point. */
const char *scan_with_strtod(const char *start, char decimal, double *value)
{
    int64_t ignored = 0;
    const char *point = skip_digits(start + 1); /* past a sign, a digit or the point itself */
    const bool has_point = *start != decimal && *point == decimal;
    const char *stop = scan_exponent(has_point ? skip_digits(point + 1) : point, &ignored);
    char text[MAX_NUMBER_BYTES + 1];
    if (stop - start > MAX_NUMBER_BYTES)
        return NULL;
    for (const char *c = start; c < stop; c++)
        text[c - start] = (char)(*c == decimal ? '.' : *c);
    text[stop - start] = '\0';
    *value = strtod(text, NULL);
    return stop;
}
