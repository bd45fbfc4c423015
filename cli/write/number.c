#include "write/number.h"

#include "read/scan.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* Numbers with more zeros than this between their digits and the point get an exponent. */
enum {
    MAX_ZEROS = 4
};

/* digits * 10^power */
struct decimal {
    uint64_t digits;
    int power;
};

char *format_integer(int64_t value, char *text)
{
    char reversed[NUMBER_BYTES];
    int count = 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        reversed[count++] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *text++ = '-';
    while (count > 0)
        *text++ = reversed[--count];
    *text = '\0';
    return text;
}

/* Rounds to ever more digits, until the reader's own arithmetic gives the value back. */
static bool find_decimal(double size, struct decimal *decimal)
{
    int exponent = 0;
    const uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p63) << 1;
    const int magnitude = (int)floor(log10(size)) + 1;
    for (int power = magnitude - DBL_DIG; power >= magnitude - DBL_DECIMAL_DIG; power--) {
        if (power < -MAX_POWER || power > MAX_POWER)
            return false;
        const struct power *ten = &powers_of_ten[MAX_POWER - power];
        const uint128 halves = (uint128)mantissa * ten->mantissa >> (63 - exponent - ten->exponent);
        *decimal = (struct decimal){(uint64_t)(halves + 1) / 2, power};
        double read_back = 0;
        if (scale_digits(decimal->digits, power, false, &read_back) && read_back == size)
            return true;
    }
    return false;
}

static char *format_decimal(struct decimal decimal, char *text)
{
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.power++;
    char digits[NUMBER_BYTES];
    const int count = (int)(format_integer((int64_t)decimal.digits, digits) - digits);
    const int whole = count + decimal.power;
    const bool scientific = decimal.power >= 0 || whole < -MAX_ZEROS;
    const int point = scientific ? 1 : whole;
    for (int i = point > 0 ? 0 : point - 1; i < count; i++) {
        if (i == point)
            *text++ = '.';
        *text++ = (char)(i < 0 ? '0' : digits[i]);
    }
    *text = '\0';
    return scientific ? format_integer(whole - 1, stpcpy(text, "e")) : text;
}

char *format_real(double value, char *text)
{
    struct decimal decimal;
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value)
        return format_integer((int64_t)value, text);
    if (!isfinite(value) || !find_decimal(fabs(value), &decimal))
        return text + snprintf(text, NUMBER_BYTES, "%.*g", DBL_DECIMAL_DIG, value);
    *text = '-';
    return format_decimal(decimal, text + (value < 0));
}
