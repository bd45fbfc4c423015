#include "kmeans/total.h"

#include "exec/collective.h"

#include <math.h>

enum {
    FRACTION_BITS = 52,
    LEAST_EXPONENT = -1074,
    BINS = 64 /* exponents; more take longer to clear and to fold */
};

/* Adds whole * 2^place units. */
static void add_at(struct total *total, uint64_t whole, int64_t place)
{
    const uint64_t shift = (uint64_t)place % TOTAL_DIGIT_BITS;
    const uint64_t upper = whole >> (TOTAL_DIGIT_BITS - shift);
    int64_t *digits = total->digits + place / TOTAL_DIGIT_BITS;
    digits[0] += (uint32_t)(whole << shift);
    digits[1] += (uint32_t)upper;
    digits[2] += (int64_t)(upper >> TOTAL_DIGIT_BITS);
}

/* Most terms are about as large as the first few, and first go into a bin for their exponent, which
 * is three times as fast. Infinity counts as 2^1024, which is what makes the sum infinite too. */
void clu_total_add(struct total *total, const double *terms, int64_t count)
{
    uint64_t bins[BINS] = {0};
    int64_t lowest = 0;
    for (int64_t i = 0; i < count && i < BINS; i++)
        lowest = MAX(lowest, (double_to_ordered(terms[i]) >> FRACTION_BITS) - BINS * 3 / 4);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, terms + i, sizeof bits);
        const int64_t place = MAX((int64_t)(bits >> FRACTION_BITS), 1) - 1;
        const uint64_t significand = bits - ((uint64_t)place << FRACTION_BITS);
        if ((uint64_t)(place - lowest) < BINS)
            bins[place - lowest] += significand;
        else
            add_at(total, significand, place);
    }
    for (int64_t bin = 0; bin < BINS; bin++)
        if (bins[bin] != 0)
            add_at(total, bins[bin], lowest + bin);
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
