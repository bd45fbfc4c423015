/* Numbers that may not be what they seem: a first row that names the columns, or two columns that
 * are one with decimal commas. */
#ifndef CLI_READ_DOUBTS_H
#define CLI_READ_DOUBTS_H

#include "read/survey.h"

/* Whether a row's numbers are such as often name columns: 0, 1, 2 or 1, 2, 3, or years. */
bool is_typical_heading(const struct survey *table, int64_t row);

/* Whether the first row of data rises as a header does, and the rows below it look otherwise. */
enum doubt doubt_about_row(const struct survey *table, int64_t data);

/* For a table without a header, whose rows may be like "1,5". Fails if anything speaks for decimal
 * commas, and otherwise returns whether they are possible. */
bool weigh_decimal_commas(const struct survey *table, int64_t data);

#endif
