/* The first step to a layout: how wide a sample's table is, and what its columns hold. */
#ifndef CLI_READ_SURVEY_H
#define CLI_READ_SURVEY_H

#include "read/layout.h"

enum {
    MIN_TELLING_ROWS = 8 /* fewer can all have a trait by chance */
};

struct survey {
    struct sample sample;
    struct layout layout;
    bool graph; /* it is known to list edges */
    bool has_numbers;
    int64_t numeric_columns;
};

void take_survey(struct survey *table);

/* Whether a row is as wide as the table, but for empty cells at its end. */
bool fits(const struct survey *table, int64_t row);

/* How many of a row's cells in numeric columns are of a type. */
int64_t count_type(const struct survey *table, int64_t row, enum cell_type type);

#endif
