/* Points as users bring them: layouts, scales, repeats and mistakes. */
#include "oracle.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static clustr_status mst_of(clustr_context *context, clustr_matrix points, int64_t metric,
                            clustr_edge *tree)
{
    return clustr_mst(context, &points, &CLUSTR_INIT(clustr_mst_options, .metric = metric), tree,
                      NULL);
}

static void any_scale_gives_the_same_merges(void **state)
{
    const double scales[] = {0x1p-40, 1e200, 1e-200, 0x1p-1060};
    for (int i = 0; i < COUNT_OF(scales); i++)
        for (int64_t method = CLUSTR_MST_TREE; method <= CLUSTR_MST_PRIM; method++) {
            const double rows[] = {0, scales[i], 3 * scales[i]};
            const clustr_matrix points = matrix_of(rows, 3, 1);
            double linkage[8];
            assert_ok(*state, clustr_linkage(*state, &points,
                                             &CLUSTR_INIT(clustr_mst_options, .method = method),
                                             linkage, NULL));
            const double expected[] = {0, 1, scales[i], 2, 2, 3, 2 * scales[i], 3};
            for (int j = 0; j < 8; j++)
                assert_close(linkage[j], expected[j], 1e-15);
        }
}

static void layouts_in_read_only_pages_give_one_tree(void **state)
{
    enum {
        N = 300,
        D = 5,
        PADDED = 8
    };
    const size_t bytes = 3 * N * PADDED * sizeof(double);
    double *by_rows = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(by_rows != MAP_FAILED);
    double *reversed = by_rows + N * D;
    float *by_columns = (float *)(reversed + N * PADDED);
    for (int64_t i = 0; i < N * D; i++)
        by_rows[i] = reversed[(N - 1 - i / D) * PADDED + i % D] = by_columns[i % D * N + i / D] =
            (float)random_unit(5, (uint64_t)i);
    assert_int_equal(mprotect(by_rows, bytes, PROT_READ), 0);

    clustr_edge expected[N];
    clustr_edge tree[N];
    assert_ok(*state, mst_of(*state, matrix_of(by_rows, N, D), 0, expected));
    clustr_matrix points = matrix_of(reversed + (N - 1) * PADDED, N, D);
    points.row_stride = -PADDED;
    assert_ok(*state, mst_of(*state, points, 0, tree));
    assert_same_edges(tree, expected, N - 1);
    points = CLUSTR_INIT(clustr_matrix, .data = by_columns, .rows = N, .columns = D,
                         .type = CLUSTR_FLOAT32, .row_stride = 1, .column_stride = N);
    assert_ok(*state, mst_of(*state, points, 0, tree));
    assert_same_edges(tree, expected, N - 1);
    munmap(by_rows, bytes);
}

static void rows_may_lie_far_apart(void **state)
{
    const int64_t stride = INT64_C(1) << 31;
    const size_t bytes = (size_t)(2 * stride + 1) * sizeof(float);
    float *rows = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (rows == MAP_FAILED)
        skip();
    rows[stride] = 7;
    rows[2 * stride] = 3;
    clustr_edge tree[2];
    assert_ok(*state, mst_of(*state,
                             CLUSTR_INIT(clustr_matrix, .data = rows, .rows = 3, .columns = 1,
                                         .type = CLUSTR_FLOAT32, .row_stride = stride),
                             0, tree));
    assert_same_edges(tree, (clustr_edge[]){{0, 2, 3}, {1, 2, 4}}, 2);
    munmap(rows, bytes);
}

struct errand {
    clustr_matrix points;
    clustr_mst_report report;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    clustr_context *context = NULL;
    if (clustr_context_create(NULL, &context) == CLUSTR_OK)
        clustr_mst(context, &errand->points, NULL, NULL, &errand->report);
    clustr_context_destroy(context);
    return NULL;
}

static clustr_mst_report report_on_a_small_stack(const double *rows, int64_t n, int64_t d)
{
    struct errand errand = {matrix_of(rows, n, d), CLUSTR_INIT(clustr_mst_report, .edges = 0)};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, run_errand, &errand), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(errand.report.edges, n - 1);
    return errand.report;
}

static void repeats_and_constant_columns_take_no_more_work(void **state)
{
    (void)state;
    const int64_t n = 50001;
    double *rows = uniform_points(1, n, 3);
    const int64_t random_work = report_on_a_small_stack(rows, n, 3).distances;
    for (int64_t i = 0; i < n; i++)
        rows[3 * i + 1] = 1e6;
    assert_in_range(report_on_a_small_stack(rows, n, 3).distances, 1, random_work);
    for (int64_t i = 0; i < 3 * n; i++)
        rows[i] = i == 3 * 777 ? 4 : 2;
    const clustr_mst_report report = report_on_a_small_stack(rows, n, 3);
    assert_in_range(report.distances, 1, random_work);
    assert_true(report.weight == 2);
    free(rows);
}

/* At the first gap the pairs across it differ in their last digits, and at the others they tie. */
static void far_clusters_take_no_quadratic_work(void **state)
{
    (void)state;
    const int64_t n = 20000;
    const double gaps[] = {1e9, 1e30, 1e300};
    for (int gap = 0; gap < COUNT_OF(gaps); gap++) {
        double *rows = uniform_points(4, n, 2);
        for (int64_t i = 0; i < n; i += 2)
            rows[2 * i] += gaps[gap];
        assert_in_range(report_on_a_small_stack(rows, n, 2).distances, 1, n * n / 20);
        free(rows);
    }
}

/* Between distinct rows of flags, every Chebyshev distance is 1. */
static void ties_in_tiles_take_little_more_work(void **state)
{
    const struct sample sample = make_sample(FLAGS, 1, 3000, 40);
    const clustr_matrix points = matrix_of(sample.rows, sample.n, sample.d);
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .distances = 0);
    const clustr_mst_options options = CLUSTR_INIT(clustr_mst_options, .metric = CLUSTR_CHEBYSHEV);
    assert_ok(*state, clustr_mst(*state, &points, &options, NULL, &report));
    assert_true(report.weight == 2999);
    assert_in_range(report.distances, 1, sample.n * (sample.n - 1));
    free(sample.rows);
}

static void tiny_rows_keep_their_direction(void **state)
{
    for (int64_t metric = CLUSTR_COSINE; metric <= CLUSTR_CORRELATION; metric++) {
        clustr_edge edge;
        assert_ok(*state,
                  mst_of(*state, matrix_of((double[]){0, 0x1p-1074, 0x1p-1074, 0, 1, 1}, 2, 3),
                         metric, &edge));
        assert_true(edge.weight == 0);
    }
}

static void memory_stays_under_150_bytes_a_point(void **state)
{
    (void)state;
    const int64_t n = 30000;
    struct ledger ledger = {0};
    const clustr_allocator allocator = ledger_allocator(&ledger);
    clustr_context *context = NULL;
    assert_int_equal(clustr_context_create(
                         &CLUSTR_INIT(clustr_context_options, .allocator = &allocator), &context),
                     CLUSTR_OK);
    double *rows = uniform_points(6, n, 3);
    assert_ok(context, mst_of(context, matrix_of(rows, n, 3), CLUSTR_EUCLIDEAN, NULL));
    assert_in_range(ledger.peak_bytes, 1, 150 * n);
    clustr_context_destroy(context);
    free(rows);
}

/* Work is counted, not timed: the default must stay far below all pairs where a tree can prune. */
static void the_default_follows_the_intrinsic_dimension(void **state)
{
    const int64_t n = 20000;
    const int64_t d = 12;
    double *rows = uniform_points(2, n, d);
    const clustr_matrix points = matrix_of(rows, n / 5, d);
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .method = 0);
    assert_ok(*state, clustr_mst(*state, &points, NULL, NULL, &report));
    assert_int_equal(report.method, CLUSTR_MST_TILES);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 2; j < d; j++)
            rows[i * d + j] = sin((double)j * rows[i * d]) + rows[i * d + 1];
    assert_int_equal(report_on_a_small_stack(rows, n, d).method, CLUSTR_MST_TREE);
    free(rows);
}

static void a_child_process_can_call_again(void **state)
{
    double *rows = uniform_points(3, 10000, 2);
    const clustr_matrix points = matrix_of(rows, 10000, 2);
    clustr_mst_report first = CLUSTR_INIT(clustr_mst_report, .weight = 0);
    clustr_mst_report second = first;
    assert_ok(*state, clustr_mst(*state, &points, NULL, NULL, &first));
    const pid_t child = fork();
    if (child == 0)
        _exit(clustr_mst(*state, &points, NULL, NULL, &second) || second.weight != first.weight);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    free(rows);
}

static void bad_values_are_named(void **state)
{
    double rows[] = {1, 2, 0, 0, 5, 5, 3, 4};
    const clustr_matrix points = matrix_of(rows, 4, 2);
    assert_fails(*state, mst_of(*state, points, CLUSTR_COSINE, NULL), CLUSTR_INVALID,
                 "row 1 of points is zero");
    rows[2] = 1;
    assert_fails(*state, mst_of(*state, points, CLUSTR_CORRELATION, NULL), CLUSTR_INVALID,
                 "row 2 of points is constant");
    rows[7] = 1e200;
    assert_fails(*state, mst_of(*state, points, CLUSTR_SQEUCLIDEAN, NULL), CLUSTR_INVALID,
                 "column 1");
    rows[7] = -INFINITY;
    assert_fails(*state, mst_of(*state, points, 0, NULL), CLUSTR_INVALID,
                 "-inf in row 3, column 1");
    rows[4] = NAN;
    assert_fails(*state, mst_of(*state, points, 0, NULL), CLUSTR_INVALID, "NaN in row 2, column 0");
    assert_ok(*state, mst_of(*state, matrix_of(rows, 2, 2), 0, NULL));
    assert_string_equal(clustr_context_message(*state), "");
}

static void bad_arguments_are_named(void **state)
{
    const double rows[4] = {0};
    const struct {
        clustr_matrix points;
        clustr_status status;
        const char *words;
    } cases[] = {
        {matrix_of(NULL, 2, 2), CLUSTR_INVALID, "points->data is NULL"},
        {matrix_of(rows, 0, 2), CLUSTR_INVALID, "no rows"},
        {matrix_of(rows, -1, 2), CLUSTR_INVALID, "-1 rows"},
        {matrix_of(rows, 2, 0), CLUSTR_INVALID, "0 columns"},
        {matrix_of(rows, INT64_MAX, 2), CLUSTR_TOO_LARGE, "limits"},
        {matrix_of(rows, 2, INT64_MAX), CLUSTR_TOO_LARGE, "limits"},
        {{sizeof(clustr_matrix), rows, 2, 2, .row_stride = INT64_MIN},
         CLUSTR_TOO_LARGE,
         "overflow"},
        {{sizeof(clustr_matrix), rows, 2, 2, .column_stride = 2}, CLUSTR_INVALID, "no row_stride"},
        {{sizeof(clustr_matrix), rows, 2, 2, .type = 9}, CLUSTR_INVALID, "type is 9"},
        {{sizeof(clustr_matrix), (const char *)rows + 1, 1, 2, .type = 0},
         CLUSTR_INVALID,
         "aligned"},
        {{0}, CLUSTR_INVALID, "points->size"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_fails(*state, mst_of(*state, cases[i].points, 0, NULL), cases[i].status,
                     cases[i].words);
    const clustr_matrix points = matrix_of(rows, 2, 2);
    assert_int_equal(clustr_mst(NULL, &points, NULL, NULL, NULL), CLUSTR_INVALID);
    assert_fails(*state, clustr_mst(*state, NULL, NULL, NULL, NULL), CLUSTR_INVALID,
                 "points is NULL");
    assert_fails(*state, clustr_mst(*state, &points, NULL, NULL, &(clustr_mst_report){0}),
                 CLUSTR_INVALID, "report->size");
    const struct {
        clustr_mst_options options;
        const char *words;
    } wrong[] = {
        {CLUSTR_INIT(clustr_mst_options, .metric = 99), "metric is 99"},
        {CLUSTR_INIT(clustr_mst_options, .method = -1), "method is -1"},
        {CLUSTR_INIT(clustr_mst_options, .splits = 257), "splits is 257"},
        {CLUSTR_INIT(clustr_mst_options, .merge_ways = 1), "merge_ways is 1"},
        {CLUSTR_INIT(clustr_mst_options, .metric = CLUSTR_HAMMING, .method = CLUSTR_MST_TREE),
         "Hamming"},
    };
    for (int i = 0; i < COUNT_OF(wrong); i++)
        assert_fails(*state, clustr_mst(*state, &points, &wrong[i].options, NULL, NULL),
                     CLUSTR_INVALID, wrong[i].words);
}

static clustr_status link_sample(clustr_context *context, void *argument)
{
    const struct sample *sample = argument;
    const clustr_matrix points = matrix_of(sample->rows, sample->n, sample->d);
    double *linkage = new_zeros(4 * sample->n, sizeof *linkage);
    const clustr_status status = clustr_linkage(context, &points, NULL, linkage, NULL);
    free(linkage);
    return status;
}

static void faults_leave_a_usable_context(void **state)
{
    (void)state;
    struct sample samples[] = {make_sample(UNIFORM, 1, 4200, 2), make_sample(REPEATS, 2, 600, 3),
                               make_sample(UNIFORM, 4, 40, 3), make_sample(FAR_OFFSETS, 3, 520, 9)};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        assert_survives_faults(link_sample, &samples[i], 2);
        free(samples[i].rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_scale_gives_the_same_merges),
        cmocka_unit_test(layouts_in_read_only_pages_give_one_tree),
        cmocka_unit_test(rows_may_lie_far_apart),
        cmocka_unit_test(repeats_and_constant_columns_take_no_more_work),
        cmocka_unit_test(far_clusters_take_no_quadratic_work),
        cmocka_unit_test(ties_in_tiles_take_little_more_work),
        cmocka_unit_test(tiny_rows_keep_their_direction),
        cmocka_unit_test(memory_stays_under_150_bytes_a_point),
        cmocka_unit_test(the_default_follows_the_intrinsic_dimension),
        cmocka_unit_test(a_child_process_can_call_again),
        cmocka_unit_test(bad_values_are_named),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(faults_leave_a_usable_context),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
