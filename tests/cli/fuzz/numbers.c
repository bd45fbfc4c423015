/* Numbers, against strtod() and strtoull(). Each input is tried as text, and as the bits of a
 * double, which must be written so that it reads back, and whose tie with its neighbour is the
 * hardest kind of number to round. */
#include "harness.h"

#include "read/number.h"
#include "read/scan.h"
#include "write/number.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

static bool has_only(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static void check_real(char *text)
{
    char *stop = NULL;
    const double expected = strtod(text, &stop);
    const bool valid = has_only(text, "0123456789+-.eE") && !*stop;
    for (const char *decimal = ".,"; *decimal; decimal++) {
        double found = NAN;
        const bool read = parse_real(span_of(text), (struct notation){*decimal, false}, &found);
        EXPECT(!valid || (read && found == expected && !signbit(found) == !signbit(expected)));
        EXPECT(valid || !read || strchr(text, ',') || strstr(text, "\u2212"));
        for (char *point = text; (point = strchr(point, '.'));)
            *point = ',';
    }
}

static void check_natural(const char *text)
{
    errno = 0;
    const uint64_t expected = strtoull(text, NULL, 10);
    const bool valid = has_only(text, "0123456789") && (*text != '0' || !text[1]) && errno == 0 &&
                       expected <= INT64_MAX;
    int64_t found = -1;
    EXPECT(parse_natural(span_of(text), &found) == valid);
    EXPECT(!valid || (uint64_t)found == expected);
}

/* A mark that a cell proves must be one that reads it, if any does. */
static void check_type(struct span cell)
{
    double ignored;
    const bool point = parse_real(cell, (struct notation){'.', true}, &ignored);
    const bool comma = parse_real(cell, (struct notation){',', true}, &ignored);
    EXPECT(is_numeric(cell_type(cell)) || !(point || comma));
    EXPECT(!(point && proven_decimal(cell) == ',') && !(comma && proven_decimal(cell) == '.'));
}

static void check_double(const uint8_t *data)
{
    double value;
    memcpy(&value, data, sizeof value);
    const long double tie = ((long double)value + nextafter(value, 0)) / 2;
    char text[NUMBER_BYTES];
    const char *end = format_real(value, text);
    EXPECT(end == text + strlen(text) && (isnan(value) || strtod(text, NULL) == value));
    for (int digits = 16; digits <= MAX_DIGITS + 1; digits++) {
        (void)snprintf(text, sizeof text, "%.*Lg", digits, tie);
        check_real(text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char text[MAX_NUMBER_BYTES + 1] = {0};
    memcpy(text, data, MIN(size, MAX_NUMBER_BYTES));
    check_type((struct span){(const char *)data, size});
    check_natural(text);
    check_real(text);
    if (size >= sizeof(double))
        check_double(data);
    return 0;
}
