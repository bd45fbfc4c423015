/* Numbers in text. None of this depends on the locale. */
#ifndef CLI_READ_NUMBER_H
#define CLI_READ_NUMBER_H

#include "base/text.h"

struct notation {
    char decimal; /* '.' or ',' */
    bool grouped; /* thousands may be set apart, as in 1,234.5 or 1 234,5 */
};

#define PLAIN_NOTATION ((struct notation){.decimal = '.'})

/* The nearest double, if the whole cell is a decimal number. Past the range it is infinite. */
bool parse_real(struct span cell, struct notation notation, double *value);

/* Digits alone, with no leading zero, below 2^63. */
bool parse_natural(struct span cell, int64_t *value);

enum cell_type {
    CELL_MISSING, /* empty, or a marker such as NA or ? */
    CELL_INTEGER,
    CELL_NUMBER, /* meant as one, in whatever notation: 1.5, but also 1.234,5 or $3 or (12) */
    CELL_TEXT
};

enum cell_type cell_type(struct span cell);

static inline bool is_numeric(enum cell_type type)
{
    return type == CELL_INTEGER || type == CELL_NUMBER;
}

/* The decimal mark that a CELL_NUMBER proves, or 0: 1,5 and 1.234,5 prove a comma; 1,234 does not.
 */
char proven_decimal(struct span cell);

#endif
