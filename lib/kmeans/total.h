/* The exact sum of any doubles that are not negative, and so the same in any order. */
#ifndef KMEANS_TOTAL_H
#define KMEANS_TOTAL_H

#include "exec/context.h"

enum {
    TOTAL_DIGIT_BITS = 32, /* which leaves room in each digit for the carries of MAX_ROWS terms */
    TOTAL_DIGITS = 72      /* for every exponent and the carries, in whole cache lines */
};

struct total {
    int64_t digits[TOTAL_DIGITS];
};

/* At most 2,048 terms at once. */
void clu_total_add(struct total *total, const double *terms, int64_t count);

/* Combines one total for each worker, over all ranks. */
clustr_status clu_total_combine(clustr_context *context, struct total *totals, double *sum);

#endif
