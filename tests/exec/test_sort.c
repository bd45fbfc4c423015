#include "exec/sort.h"
#include "support/support.h"

static int compare(const void *first, const void *second)
{
    const struct keyed *a = first;
    const struct keyed *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->value > b->value) - (a->value < b->value);
}

/* Full range, few values, one value, and sizes spread over all exponents. */
static int64_t field(uint64_t kind, uint64_t bits)
{
    const int64_t kinds[] = {(int64_t)bits, (int64_t)(bits % 5) - 2, INT64_MIN,
                             (int64_t)bits >> (bits % 64)};
    return kinds[kind % 4];
}

static void sorts_as_qsort_does(void **state)
{
    (void)state;
    const int64_t counts[] = {0, 1, 24, 25, 1000, 20000};
    for (uint64_t seed = 0; seed < 16 * COUNT_OF(counts); seed++) {
        const int64_t count = counts[seed / 16];
        struct keyed *items = NEW(struct keyed, count);
        struct keyed *expected = NEW(struct keyed, count);
        for (uint64_t i = 0; i < (uint64_t)count; i++)
            items[i] = expected[i] = (struct keyed){field(seed, random_bits(seed, i)),
                                                    field(seed / 4, random_bits(~seed, i))};
        qsort(expected, (size_t)count, sizeof *expected, compare);
        clustr_context *context = new_context_variant((int)(seed % 3) + 1);
        clu_begin(context, IN_THIS_PROCESS);
        assert_ok(context, clu_end(context, clu_parallel_sort(context, items, count)));
        assert_memory_equal(items, expected, (size_t)count * sizeof *items);
        clustr_context_destroy(context);
        free(items);
        free(expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_as_qsort_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
