/* One answer on any threads, ranks and layout; faults; and memory. */
#include "oracle.h"

enum {
    MAX_RANKS = 5
};

struct job {
    const double *points;
    int64_t starts[MAX_RANKS + 1];
    clustr_kmeans_options options; /* with the weights of all ranks */
    struct fit fit;
    struct fit *per_rank; /* if not NULL, gets each rank's centres and report */
};

static clustr_status fit_share(clustr_context *context, int64_t rank, void *argument)
{
    const struct job *job = argument;
    const int64_t first = job->starts[rank];
    const int64_t n = job->starts[rank + 1] - first;
    const clustr_matrix points =
        n > 0 ? matrix_of(job->points + first * job->fit.d, n, job->fit.d) : matrix_of(NULL, 0, 0);
    clustr_kmeans_options options = job->options;
    options.weights = options.weights && n > 0 ? options.weights + first : NULL;
    struct fit *own = job->per_rank ? &job->per_rank[rank] : NULL;
    return clustr_kmeans(context, &points, job->fit.k, &options, job->fit.labels + first,
                         own ? own->centers : NULL, own ? &own->report : NULL);
}

/* Uneven shares, and from three ranks on an empty one. */
static void share_out(struct job *job, int64_t ranks)
{
    for (int64_t rank = 0; rank <= ranks; rank++)
        job->starts[rank] = job->fit.n * rank * rank / (ranks * ranks);
    if (ranks > 2)
        job->starts[ranks - 2] = job->starts[ranks - 3];
}

static void assert_one_answer(const double *points, int64_t n, int64_t d, int64_t k,
                              clustr_kmeans_options options)
{
    const struct fit serial = fit_points(NULL, matrix_of(points, n, d), k, options);
    for (int variant = 1; variant < CONTEXT_VARIANTS; variant++) {
        clustr_context *context = new_context_variant(variant);
        const struct fit other = fit_points(context, matrix_of(points, n, d), k, options);
        assert_same_fit(serial, other);
        free_fit(other);
        clustr_context_destroy(context);
    }
    for (int64_t ranks = 2; ranks <= MAX_RANKS; ranks++) {
        struct fit per_rank[MAX_RANKS];
        struct job job = {points, {0}, options, new_fit(n, d, k), per_rank};
        for (int64_t rank = 0; rank < ranks; rank++)
            per_rank[rank] = new_fit(0, d, k);
        share_out(&job, ranks);
        struct rank_outcome *outcomes = run_on_ranks(
            (struct team){.ranks = ranks, .threads = ranks == 2 ? 2 : 1}, fit_share, &job);
        assert_int_equal(outcomes[0].status, CLUSTR_OK);
        assert_memory_equal(job.fit.labels, serial.labels, (size_t)n * sizeof *serial.labels);
        for (int64_t rank = 0; rank < ranks; rank++) {
            assert_same_fit(per_rank[rank], serial);
            free_fit(per_rank[rank]);
        }
        free(outcomes);
        free_fit(job.fit);
    }
    free_fit(serial);
}

static void a_lattice_full_of_ties(void **state)
{
    (void)state;
    double *points = NEW(double, 20000);
    for (int64_t x = 0; x < 100; x++)
        for (int64_t y = 0; y < 100; y++) {
            points[200 * x + 2 * y] = 0.1 * (double)x;
            points[200 * x + 2 * y + 1] = 0.1 * (double)y;
        }
    assert_one_answer(points, 10000, 2, 16, OPTIONS(.seed = 1));
    assert_one_answer(points, 10000, 2, 150, OPTIONS(.initial_centers = points, .max_steps = 8));
    free(points);
}

static void every_option_on_awkward_data(void **state)
{
    (void)state;
    enum {
        N = 700,
        D = 6
    };
    double *weights = awkward_points(LATTICE, 1, N, 1);
    const enum awkwardness kinds[] = {CLUSTERED,  OUTLIERS,        TIGHT_AND_FAR,
                                      MIXED_ROWS, MOSTLY_CONSTANT, HUGE_SCALE};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        double *points = awkward_points(kinds[i], 5, N, D);
        assert_one_answer(points, N, D, 12 + 5 * i,
                          OPTIONS(.metric = i == 3 ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN,
                                  .weights = i % 2 ? weights : NULL, .seeding = i % 3 == 0,
                                  .starts = 1 + (i == 2), .max_steps = 25));
        free(points);
    }
    assert_one_answer(weights, 10, 1, 3, OPTIONS(.seed = 2));
    free(weights);
}

static void any_layout(void **state)
{
    (void)state;
    enum {
        N = 200,
        D = 10,
        PADDED = 13
    };
    double *points = clustered_points(1, N, D, 5);
    free(round_to_float(points, N * D));
    double by_columns[D][N];
    float reversed[N][PADDED];
    for (int64_t i = 0; i < N * D; i++) {
        by_columns[i % D][i / D] = points[i];
        reversed[N - 1 - i / D][i % D] = (float)points[i];
    }
    const clustr_matrix layouts[] = {CLUSTR_INIT(clustr_matrix, .data = by_columns, .rows = N,
                                                 .columns = D, .row_stride = 1, .column_stride = N),
                                     CLUSTR_INIT(clustr_matrix, .data = reversed[N - 1], .rows = N,
                                                 .columns = D, .type = CLUSTR_FLOAT32,
                                                 .row_stride = -PADDED)};
    const struct fit expected = fit_points(NULL, matrix_of(points, N, D), 7, OPTIONS(.seed = 3));
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        const struct fit fit = fit_points(NULL, layouts[i], 7, OPTIONS(.seed = 3));
        assert_same_fit(expected, fit);
        free_fit(fit);
    }
    free_fit(expected);
    free(points);
}

/* Many blocks pass through each worker's room, with few centres and with several groups of them.
 * The rows are float32, last first. */
static void new_points_get_the_labels_of_the_fit(void **state)
{
    (void)state;
    enum {
        N = 9001,
        D = 14
    };
    double *points = awkward_points(NEAR_TIES, 5, N, D);
    for (int64_t i = 0; i < N; i++)
        points[i * D] += 100; /* no row is zero */
    float *floats = round_to_float(points, N * D);
    int64_t *labels = NEW(int64_t, N);
    double *distances = NEW(double, N);
    const clustr_matrix matrix =
        CLUSTR_INIT(clustr_matrix, .data = floats + (N - 1) * D, .rows = N, .columns = D,
                    .type = CLUSTR_FLOAT32, .row_stride = -D);
    for (int run = 0; run < 4; run++) {
        const int64_t k = run < 2 ? 5 : 400;
        const int64_t metric = run % 2 ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN;
        clustr_context *context = new_context(3, CLUSTR_ISA_BEST);
        const struct fit fit =
            fit_points(context, matrix, k, OPTIONS(.metric = metric, .max_steps = 2));
        const clustr_matrix centers = matrix_of(fit.centers, k, D);
        assert_ok(context,
                  clustr_kmeans_assign(context, &matrix, &centers, metric, labels, distances));
        assert_memory_equal(labels, fit.labels, N * sizeof *labels);
        double inertia = 0;
        for (int64_t i = 0; i < N; i++)
            inertia += metric == CLUSTR_COSINE ? distances[i] : distances[i] * distances[i];
        assert_close(inertia, fit.report.inertia, 1e-11);
        clustr_context_destroy(context);
        free_fit(fit);
    }
    free(points);
    free(floats);
    free(labels);
    free(distances);
}

static clustr_status call_everything(clustr_context *context, void *argument)
{
    const struct job *job = argument;
    const struct fit *fit = &job->fit;
    const clustr_matrix points = matrix_of(job->points, fit->n, fit->d);
    const clustr_matrix centers = matrix_of(job->points, 1, fit->d);
    double *distances = NEW(double, fit->n);
    clustr_status status =
        clustr_kmeans_assign(context, &points, &centers, CLUSTR_COSINE, fit->labels, distances);
    if (status == CLUSTR_OK)
        status =
            clustr_kmeans_assign(context, &points, &points, CLUSTR_EUCLIDEAN, fit->labels, NULL);
    if (status == CLUSTR_OK)
        status = clustr_kmeans_distances(context, &points, &centers, CLUSTR_EUCLIDEAN, distances);
    free(distances);
    return status == CLUSTR_OK ? fit_share(context, 0, argument) : status;
}

/* The start has an empty cluster, and the random one needs the local search. */
static void failed_allocations_and_cancels(void **state)
{
    (void)state;
    double *points = clustered_points(2, 90, 2, 6);
    const double start[12] = {0};
    const clustr_kmeans_options options[] = {OPTIONS(.seed = 1),
                                             OPTIONS(.seeding = CLUSTR_SEEDING_RANDOM, .seed = 1),
                                             OPTIONS(.initial_centers = start, .max_steps = 2)};
    for (int i = 0; i < COUNT_OF(options); i++) {
        struct job job = {points,
                          {0, 90},
                          options[i],
                          fit_points(NULL, matrix_of(points, 90, 2), 6, options[i]),
                          NULL};
        assert_true(i != 1 || job.fit.report.swaps > 0);
        assert_survives_faults(call_everything, &job, 2);
        share_out(&job, 2);
        assert_ranks_survive_faults(2, fit_share, &job);
        free_fit(job.fit);
    }
    free(points);
}

static void ranks_send_no_points(void **state)
{
    (void)state;
    enum {
        N = 100000,
        D = 8
    };
    double *points = clustered_points(3, N, D, 10);
    struct job job = {points, {0, N / 2, N}, OPTIONS(.seed = 1), new_fit(N, D, 10), NULL};
    struct rank_outcome *outcomes =
        run_on_ranks((struct team){.ranks = 2, .threads = 1}, fit_share, &job);
    assert_int_equal(outcomes[0].status, CLUSTR_OK);
    assert_in_range(outcomes[1].bytes_sent, 1, N / 2 * D * sizeof(double) / 50);
    free(outcomes);
    free_fit(job.fit);
    free(points);
}

/* Below the input's size, plus 64 bytes a point, plus a multiple of kd. */
static void memory_is_linear(void **state)
{
    (void)state;
    const int64_t shapes[][3] = {{60000, 1, 1000}, {40000, 3, 800}, {20000, 40, 300}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const int64_t n = shapes[i][0];
        const int64_t d = shapes[i][1];
        const int64_t k = shapes[i][2];
        double *values = uniform_points(4, n, d);
        float *floats = round_to_float(values, n * d);
        struct ledger ledger = {0};
        const clustr_allocator allocator = ledger_allocator(&ledger);
        const clustr_context_options options =
            CLUSTR_INIT(clustr_context_options, .allocator = &allocator);
        clustr_context *context = NULL;
        assert_int_equal(clustr_context_create(&options, &context), CLUSTR_OK);
        const clustr_matrix points = CLUSTR_INIT(clustr_matrix, .data = floats, .rows = n,
                                                 .columns = d, .type = CLUSTR_FLOAT32);
        free_fit(fit_points(context, points, k,
                            OPTIONS(.metric = d > 1 ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN,
                                    .max_steps = 4, .tolerance = 1e9)));
        assert_in_range(ledger.peak_bytes, 1, n * (d * (int64_t)sizeof(float) + 64) + 100 * k * d);
        clustr_context_destroy(context);
        free(values);
        free(floats);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lattice_full_of_ties),
        cmocka_unit_test(every_option_on_awkward_data),
        cmocka_unit_test(any_layout),
        cmocka_unit_test(new_points_get_the_labels_of_the_fit),
        cmocka_unit_test(failed_allocations_and_cancels),
        cmocka_unit_test(ranks_send_no_points),
        cmocka_unit_test(memory_is_linear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
