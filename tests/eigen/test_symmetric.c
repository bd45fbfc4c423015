/* The small symmetric eigensolver, on matrices that are made from their spectra. */
#include "eigen/symmetric.h"
#include "support/support.h"

enum {
    MAX_SIZE = 64,
    SPECTRA = 7
};

struct sample {
    int64_t size;
    double values[MAX_SIZE];
    double matrix[MAX_SIZE][MAX_SIZE];
};

/* Rising, and at most 1 in size. Most are hard for inverse iteration. */
static double value_in(int spectrum, int64_t i, int64_t size)
{
    const double share = (double)i / (double)size;
    const double values[SPECTRA] = {2 * share - 1,
                                    0,
                                    1,
                                    floor(3 * share) / 3,
                                    pow(1e-20, 1 - share),
                                    0.5 + 4e-15 * (double)i,
                                    floor(4 * share) / 4 + 1e-9 * share};
    return values[spectrum];
}

static void rotate(struct sample *sample, int64_t a, int64_t b, double angle)
{
    for (int side = 0; side < 2; side++)
        for (int64_t i = 0; i < sample->size; i++) {
            double *x = side ? &sample->matrix[i][a] : &sample->matrix[a][i];
            double *y = side ? &sample->matrix[i][b] : &sample->matrix[b][i];
            const double turned = cos(angle) * *x - sin(angle) * *y;
            *y = sin(angle) * *x + cos(angle) * *y;
            *x = turned;
        }
}

/* With few rotations, the matrix falls into blocks. */
static struct sample make_sample(uint64_t seed, int spectrum)
{
    struct sample sample = {.size = 1 + random_below(seed, 0, MAX_SIZE)};
    for (int64_t i = 0; i < sample.size; i++)
        sample.matrix[i][i] = sample.values[i] = value_in(spectrum, i, sample.size);
    for (uint64_t i = 1; i <= seed % 4 * 2 * (uint64_t)sample.size; i++) {
        const int64_t a = random_below(seed, 3 * i, sample.size);
        const int64_t b = random_below(seed, 3 * i + 1, sample.size);
        if (a != b)
            rotate(&sample, a, b, 6 * random_unit(seed, 3 * i + 2));
    }
    return sample;
}

static clustr_status solve(clustr_context *context, const struct sample *sample,
                           struct symmetric *problem)
{
    const int64_t stride = padded(sample->size);
    ALLOCATE_ZEROS(context, problem->matrix, sample->size * stride);
    for (int64_t i = 0; i < sample->size; i++)
        memcpy(problem->matrix + i * stride, sample->matrix[i],
               (size_t)sample->size * sizeof(double));
    return clu_symmetric_eigen(context, problem);
}

static void assert_eigenpair(const struct sample *sample, const struct symmetric *problem,
                             int64_t j)
{
    const int64_t stride = padded(problem->count);
    const double *z = problem->vectors;
    for (int64_t i = 0; i < sample->size; i++) {
        double residual = -problem->values[j] * z[i * stride + j];
        for (int64_t l = 0; l < sample->size; l++)
            residual += sample->matrix[i][l] * z[l * stride + j];
        assert_true(fabs(residual) < 3e-13);
    }
    for (int64_t other = 0; other <= j; other++) {
        double overlap = -(other == j);
        for (int64_t i = 0; i < sample->size; i++)
            overlap += z[i * stride + j] * z[i * stride + other];
        assert_true(fabs(overlap) < 1e-9);
    }
}

static clustr_status check_sample(clustr_context *context, uint64_t seed)
{
    const struct sample sample = make_sample(seed, (int)(seed % SPECTRA));
    struct symmetric problem = {sample.size, .count = 1 + random_below(seed, 1, sample.size)};
    TRY(solve(context, &sample, &problem));
    assert_false(problem.failed);
    for (int64_t j = 0; j < sample.size; j++)
        assert_true(fabs(problem.values[j] - sample.values[j]) < 1e-14);
    for (int64_t j = 0; j < problem.count; j++)
        assert_eigenpair(&sample, &problem, j);
    return CLUSTR_OK;
}

static void repeated_and_close_values_get_orthonormal_vectors(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 280; seed++) {
        clustr_context *context = new_context(1, seed % 3 ? CLUSTR_ISA_BEST : CLUSTR_ISA_BASELINE);
        assert_int_equal(clu_begin(context, IN_THIS_PROCESS), CLUSTR_OK);
        assert_int_equal(clu_end(context, check_sample(context, seed)), CLUSTR_OK);
        clustr_context_destroy(context);
    }
}

static void a_matrix_that_is_not_finite_fails(void **state)
{
    (void)state;
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (int i = 0; i < 2; i++) {
        struct sample sample = {.size = 3, .matrix = {{1, 2, 3}, {2, 1, 0}, {3, 0, 1}}};
        sample.matrix[1][2] = sample.matrix[2][1] = i ? NAN : INFINITY;
        struct symmetric problem = {sample.size, .count = 2};
        assert_int_equal(clu_begin(context, IN_THIS_PROCESS), CLUSTR_OK);
        assert_int_equal(clu_end(context, solve(context, &sample, &problem)), CLUSTR_OK);
        assert_true(problem.failed);
    }
    clustr_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_and_close_values_get_orthonormal_vectors),
        cmocka_unit_test(a_matrix_that_is_not_finite_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
