/* Numbers as text, several times sooner than printf() has them. */
#ifndef CLI_WRITE_NUMBER_H
#define CLI_WRITE_NUMBER_H

#include <stdint.h>

enum {
    NUMBER_BYTES = 32
};

/* Both write up to NUMBER_BYTES, with a NUL at the end, and return where that is. */
char *format_integer(int64_t value, char *text);

/* With enough digits to read back exactly, and nearly always the fewest. */
char *format_real(double value, char *text);

#endif
