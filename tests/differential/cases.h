/* Seeded cases that are aimed at the low-precision filters, and the checks that judge them.
 *
 * A case is made by exactly rounded arithmetic alone, so it has the same bits on any processor. */
#ifndef TESTS_DIFFERENTIAL_CASES_H
#define TESTS_DIFFERENTIAL_CASES_H

#include "support/tables.h"

struct dice {
    uint64_t key, rolls;
};

/* From `low` to `high`, both included. */
static inline int64_t roll(struct dice *dice, int64_t low, int64_t high)
{
    return low + random_below(dice->key, dice->rolls++, high - low + 1);
}

static inline bool one_in(struct dice *dice, int64_t count)
{
    return roll(dice, 1, count) == 1;
}

/* From 1 to `most`, with each power of two about as likely as the next. */
int64_t roll_size(struct dice *dice, int64_t most);
int64_t roll_columns(struct dice *dice);

/* How many multiplications the oracle may spend. A few cases get enough to reach every filter. */
int64_t roll_budget(struct dice *dice);

/* Any instruction set and executor. The caller destroys it. */
clustr_context *roll_context(struct dice *dice);

/* Rows of some shape, full of near-ties, offsets, outliers and mixed scales, that fit `type` and
 * are below 2^`max_exponent`. */
double *hard_rows(struct dice *dice, int64_t n, int64_t d, int64_t type, int max_exponent);

/* The same, in either precision and any layout. */
struct table hard_table(struct dice *dice, int64_t n, int64_t d, int max_exponent);

enum {
    LARGEST_EXPONENT = 996, /* values must be within 1e300 */
    LARGEST_SQUARED_EXPONENT = 498
};

/* `metric`, or the Euclidean one if a row has no direction under it. */
int64_t usable_metric(struct table table, int64_t metric);

/* Each checks one case, and returns a digest of the results that must be the same everywhere. */
uint64_t check_tree(struct dice *dice);
uint64_t check_neighbours(struct dice *dice);
uint64_t check_lloyd(struct dice *dice);
uint64_t check_kmeans(struct dice *dice);
uint64_t check_assignment(struct dice *dice);
uint64_t check_silhouette(struct dice *dice);

#endif
