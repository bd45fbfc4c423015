#include "mst/oracle.h"
#include "points/neighbours.h"

static void check_row(double *weights, int64_t n, int64_t row, int64_t t, const int32_t *neighbours,
                      const double *distances)
{
    weights[row] = INFINITY;
    for (int64_t i = 0; i < t; i++) {
        int64_t nearest = 0;
        for (int64_t other = 1; other < n; other++)
            nearest = weights[other] < weights[nearest] ? other : nearest;
        assert_int_equal(neighbours[i], nearest);
        assert_true(distances[i] == weights[nearest]);
        weights[nearest] = INFINITY;
    }
}

static void agree_with_a_plain_search(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8 * FLAVOURS; seed++) {
        const bool long_rows = seed >= 6 * FLAVOURS;
        const int64_t n = 2 + random_below(seed, 0, long_rows ? 40 : 600);
        const int64_t d = (long_rows ? 300 : 1) + random_below(seed, 1, 8);
        const int64_t t = 1 + random_below(seed, 2, MIN(n - 1, 20));
        const struct sample sample = make_sample((enum flavour)(seed % FLAVOURS), seed, n, d);
        const struct view view = view_of_doubles(sample.rows, n, d);
        int32_t *neighbours = new_zeros(n * t, sizeof *neighbours);
        double *distances = new_zeros(n * t, sizeof *distances);
        clustr_context *context = new_context_variant((int)(seed % CONTEXT_VARIANTS));
        clu_begin(context, IN_THIS_PROCESS);
        assert_ok(context,
                  clu_end(context, clu_neighbours(context, &view, t, neighbours, distances)));
        double *weights = weight_matrix(sample, CLUSTR_EUCLIDEAN);
        for (int64_t row = 0; row < n; row++)
            check_row(weights + row * n, n, row, t, neighbours + row * t, distances + row * t);
        clustr_context_destroy(context);
        free(weights);
        free(distances);
        free(neighbours);
        free(sample.rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agree_with_a_plain_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
