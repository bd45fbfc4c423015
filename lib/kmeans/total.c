#include "kmeans/total.h"

#include "exec/collective.h"

#include <math.h>

enum {
    FRACTION_BITS = 52,
    LEAST_EXPONENT = -1074
};

/* Infinity counts as 2^1024, which is what makes the sum infinite too. */
void clu_total_add(struct total *total, const double *terms, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = (uint64_t)double_to_ordered(terms[i]);
        const uint64_t place = MAX(bits >> FRACTION_BITS, 1) - 1;
        const uint64_t significand = bits - (place << FRACTION_BITS);
        const uint64_t shift = place % TOTAL_DIGIT_BITS;
        const uint64_t upper = significand >> (TOTAL_DIGIT_BITS - shift);
        int64_t *digits = total->digits + place / TOTAL_DIGIT_BITS;
        digits[0] += (uint32_t)(significand << shift);
        digits[1] += (uint32_t)upper;
        digits[2] += (int64_t)(upper >> TOTAL_DIGIT_BITS);
    }
}

/* Rounds the leading 96 bits or fewer, after the carries. */
static double value_of(struct total *total)
{
    int64_t *digits = total->digits;
    int top = 2;
    for (int i = 0; i + 1 < TOTAL_DIGITS; i++) {
        digits[i + 1] += digits[i] >> TOTAL_DIGIT_BITS;
        digits[i] &= UINT32_MAX;
        top = digits[i] != 0 ? MAX(top, i) : top;
    }
    __uint128_t leading = 0;
    for (int i = top; i >= top - 2; i--)
        leading = leading << TOTAL_DIGIT_BITS | (uint64_t)digits[i];
    return ldexp((double)leading, (top - 2) * TOTAL_DIGIT_BITS + LEAST_EXPONENT);
}

clustr_status clu_total_combine(clustr_context *context, struct total *totals, double *sum)
{
    for (int64_t worker = 1; worker < context->workers; worker++)
        for (int i = 0; i < TOTAL_DIGITS; i++)
            totals->digits[i] += totals[worker].digits[i];
    TRY(clu_all_reduce(context, totals->digits, TOTAL_DIGITS, CLUSTR_REDUCE_SUM));
    *sum = value_of(totals);
    return CLUSTR_OK;
}
