/* Plain loops without branches, which the compiler turns into vector code. */
#include "kernels/block/entries.h"

#include "base/numbers.h"
#include "base/random.h"
#include "kernels/simd.h"

/* Among doubles that are not negative, these have the same order. */
INLINE uint64_t bits_at(const double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

/* The same for an entry and its mirror image but for the sign, and 0 on the diagonal. */
INLINE uint64_t signed_hash(int32_t row, int32_t column, uint64_t bits)
{
    const uint64_t pair = (uint64_t)(uint32_t)MIN(row, column) << 32 | (uint32_t)MAX(row, column);
    const uint64_t hash = scramble(pair + (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15));
    return (hash & (uint64_t)(int64_t) - (row < column)) -
           (hash & (uint64_t)(int64_t) - (row > column));
}

static void inspect(const struct entries *given, struct findings *findings)
{
    const struct entries entries = *given;
    const uint64_t one = bits_at(&(double){1});
    const uint64_t largest = bits_at(&entries.largest);
    uint64_t bad = 0;
    uint64_t weighted = 0;
    uint64_t zeros = 0;
    uint64_t imbalance = 0;
    for (int64_t i = 0; i < entries.count; i++) {
        const uint64_t bits = bits_at(entries.values + i);
        const uint64_t zero = bits << 1 == 0;
        bad |= (bits > largest) & ~zero;
        weighted |= bits ^ one;
        zeros |= zero;
        imbalance += signed_hash(entries.rows[i], entries.columns[i], bits);
    }
    int32_t outside = 0;
    int32_t falling = 0;
    for (int64_t i = 0; i < entries.count; i++) {
        outside |= (uint32_t)entries.columns[i] >= (uint32_t)entries.order;
        falling |= (entries.rows[i] == entries.rows[i - 1]) &
                   (entries.columns[i] <= entries.columns[i - 1]);
    }
    findings->bad |= bad || outside;
    findings->weighted |= weighted > 0;
    findings->untidy |= zeros || falling;
    findings->imbalance += imbalance;
}

const struct entries_kernels KERNEL_TABLE(entries) = {inspect};
