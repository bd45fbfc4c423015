/* The fast paths against their plain oracles.
 *
 * CLUSTR_TEST_CASES says how many cases to run in all, and CLUSTR_TEST_FIRST the first seed. Each
 * test prints a digest of its results, which is the same on every processor. */
#include "cases.h"

#include <inttypes.h>

struct series {
    uint64_t (*check)(struct dice *dice);
    uint64_t percent; /* of the cases */
    uint64_t seed, end;
};

static uint64_t setting(const char *name, uint64_t usual)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : usual;
}

static void run_series(void **state)
{
    struct series *series = *state;
    const uint64_t count = setting("CLUSTR_TEST_CASES", 1500) * series->percent / 100;
    uint64_t digest = 0;
    series->seed = setting("CLUSTR_TEST_FIRST", 0);
    for (series->end = series->seed + count; series->seed < series->end; series->seed++)
        digest = scramble(digest) ^ series->check(&(struct dice){series->seed, 0});
    print_message("%" PRIu64 " cases, digest %016" PRIx64 "\n", count, digest);
}

static int name_the_failure(void **state)
{
    const struct series *series = *state;
    if (series->seed < series->end)
        print_error("To start at the case that failed, set CLUSTR_TEST_FIRST=%" PRIu64 "\n",
                    series->seed);
    return 0;
}

#define SERIES(check, percent)                                                                     \
    {                                                                                              \
#check, run_series, NULL, name_the_failure, &(struct series)                               \
        {                                                                                          \
            check, percent, 0, 0                                                                   \
        }                                                                                          \
    }

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        SERIES(check_tree, 30),   SERIES(check_neighbours, 15), SERIES(check_lloyd, 20),
        SERIES(check_kmeans, 10), SERIES(check_assignment, 20), SERIES(check_silhouette, 5),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
