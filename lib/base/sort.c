/* A radix sort from the top digit down. Each level spends its digit on the range that the items
 * really have, so clustered keys cost no empty passes. */
#include "base/sort.h"

#include "base/numbers.h"

#include <stdbool.h>

enum {
    /* Up to here, insertion beats counting. */
    FEW_ITEMS = 24,
    /* A level takes 2 KiB of stack and uses up at least 5 of the 128 bits. */
    MAX_DIGIT_BITS = 8
};

static bool precedes(struct keyed a, struct keyed b)
{
    return a.key < b.key || (a.key == b.key && a.value < b.value);
}

/* `from` and `to` may be the same. */
static void insert_all(const struct keyed *from, struct keyed *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const struct keyed item = from[i];
        int64_t place = i;
        for (; place > 0 && precedes(item, to[place - 1]); place--)
            to[place] = to[place - 1];
        to[place] = item;
    }
}

static int bit_length(uint64_t bits)
{
    return bits ? 64 - __builtin_clzll(bits) : 0;
}

struct digit {
    bool of_value;
    int64_t least;
    int shift;
    int buckets;
};

static uint64_t offset_of(struct keyed item, const struct digit *digit)
{
    return (uint64_t)(digit->of_value ? item.value : item.key) - (uint64_t)digit->least;
}

/* It has one bucket if the field is the same in all items. */
static struct digit top_digit(const struct keyed *items, int64_t count, bool of_value)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (int64_t i = 0; i < count; i++) {
        const int64_t field = of_value ? items[i].value : items[i].key;
        least = MIN(least, field);
        most = MAX(most, field);
    }
    const uint64_t range = (uint64_t)most - (uint64_t)least;
    const int bits = MIN(MAX_DIGIT_BITS, bit_length((uint64_t)count) + 1);
    const int shift = MAX(0, bit_length(range) - bits);
    return (struct digit){of_value, least, shift, (int)(range >> shift) + 1};
}

/* NOLINTNEXTLINE(misc-no-recursion): the width of the keys bounds the depth. */
void clu_sort(struct keyed *items, struct keyed *spare, int64_t count)
{
    if (count <= FEW_ITEMS) {
        insert_all(items, items, count);
        return;
    }
    struct digit digit = top_digit(items, count, false);
    if (digit.buckets == 1)
        digit = top_digit(items, count, true);
    if (digit.buckets == 1)
        return;

    int64_t ends[(1 << MAX_DIGIT_BITS) + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        ends[(offset_of(items[i], &digit) >> digit.shift) + 1]++;
    for (int bucket = 1; bucket < digit.buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (int64_t i = 0; i < count; i++)
        spare[ends[offset_of(items[i], &digit) >> digit.shift]++] = items[i];

    int64_t start = 0;
    for (int bucket = 0; bucket < digit.buckets; start = ends[bucket++])
        if (ends[bucket] - start > FEW_ITEMS)
            clu_sort(spare + start, items + start, ends[bucket] - start);
    /* Only small buckets are still out of order, so one pass finishes them all. */
    insert_all(spare, items, count);
}
