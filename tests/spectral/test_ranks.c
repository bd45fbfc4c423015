/* Spectral clustering on ranks made of threads. */
#include "eigen/oracle.h"
#include "exec/collective.h"
#include "graph/graph.h"

struct shared_job {
    struct sample sample;
    clustr_spectral_options options;
    struct result whole; /* each rank fills the rows of its vertices */
    double ncut;         /* from clustr_ncut() */
};

static clustr_status cluster_part(clustr_context *context, int64_t rank, void *argument)
{
    struct shared_job *job = argument;
    const struct sample part = part_for_rank(job->sample, rank, clu_ranks(context));
    const int64_t k = job->whole.k;
    clustr_graph *graph;
    TRY(clustr_graph_from_edges(context, part.edges, part.count, NULL, &graph));
    struct result own = new_result(clustr_graph_size(graph), k);
    double ncut = 0;
    clustr_status status = cluster_into(context, graph, job->options, &own);
    if (status == CLUSTR_OK)
        status = clustr_ncut(context, graph, own.labels, &ncut);
    for (int64_t i = 0; i < clustr_graph_size(graph); i++) {
        const int64_t id = clustr_graph_ids(graph)[i];
        job->whole.labels[id] = own.labels[i];
        memcpy(job->whole.embedding + id * k, own.embedding + i * k, (size_t)k * sizeof(double));
    }
    if (rank == clu_ranks(context) - 1) {
        memcpy(job->whole.values, own.values, (size_t)k * sizeof(double));
        job->whole.report = own.report;
        job->ncut = ncut;
    }
    free_result(own);
    clustr_graph_destroy(graph);
    return status;
}

/* `counts` ends with 0. Frees the sample. Those that are to be spread are only just large enough.
 */
static void check_on_ranks(struct sample sample, int64_t k, clustr_spectral_options options,
                           const int64_t *counts, bool same_bits)
{
    assert_true(same_bits || sample.n + 2 * sample.count > GATHERED_SIZE);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    const struct result serial = cluster(context, sample, k, options);
    for (; *counts; counts++) {
        struct shared_job job = {sample, options, new_result(sample.n, k), 0};
        assert_ok_on_ranks(*counts, cluster_part, &job);
        if (same_bits)
            assert_same_result(job.whole, serial, sample.n);
        assert_eigenvalues(job.whole.values, serial.values, k);
        assert_embedding(sample, options.regularization, job.whole);
        assert_close(job.whole.report.ncut, serial.report.ncut, 0.05);
        assert_close(job.whole.report.ncut, plain_ncut(sample, job.whole.labels), 1e-10);
        assert_close(job.ncut, job.whole.report.ncut, 1e-10);
        assert_int_equal(job.whole.report.components, serial.report.components);
        assert_int_equal(job.whole.report.unlabelled, serial.report.unlabelled);
        free_result(job.whole);
    }
    free_result(serial);
    clustr_context_destroy(context);
    free(sample.edges);
}

static void small_graphs_give_the_serial_bits(void **state)
{
    (void)state;
    for (int64_t solver = CLUSTR_SOLVER_AUTO; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        struct sample sample = reweighted(lattice(9, 14), 1, 1);
        append(&sample, barbell(9, 2));
        append(&sample, path(2));
        check_on_ranks(shuffled(sample, 1), 4, OPTIONS(.solver = solver),
                       (int64_t[]){1, 2, 3, 5, 0}, true);
    }
    check_on_ranks(path(3), 2, DEFAULTS, (int64_t[]){7, 0}, true);
}

static void a_mesh_whose_ids_have_no_locality(void **state)
{
    (void)state;
    struct sample sample = lattice(100, 266);
    for (int i = 0; i < 200; i++)
        append(&sample, path(3));
    check_on_ranks(shuffled(sample, 2), 3, DEFAULTS, (int64_t[]){2, 3, 5, 0}, false);
}

static void a_mesh_with_weights_over_twelve_orders(void **state)
{
    (void)state;
    check_on_ranks(shuffled(reweighted(lattice(160, 166), 1, 12), 1), 4, DEFAULTS,
                   (int64_t[]){3, 0}, false);
}

static void a_graph_without_geometry(void **state)
{
    (void)state;
    check_on_ranks(planted(1, 3400, 4, 20), 4, DEFAULTS, (int64_t[]){2, 5, 0}, false);
    check_on_ranks(planted(2, 3400, 2, 20), 2, OPTIONS(.regularization = 5), (int64_t[]){3, 0},
                   false);
    check_on_ranks(planted(3, 3400, 2, 20), 2, OPTIONS(.solver = CLUSTR_SOLVER_ARPACK),
                   (int64_t[]){3, 0}, false);
}

static void two_large_components(void **state)
{
    (void)state;
    struct sample sample = reweighted(planted(1, 3400, 2, 20), 1, 1);
    append(&sample, planted(2, 1500, 2, 16));
    check_on_ranks(shuffled(sample, 3), 4, DEFAULTS, (int64_t[]){3, 0}, false);
}

/* The first iterations already take all the memory, so the tolerance is loose. */
static clustr_status cluster_even_part(clustr_context *context, int64_t rank, void *argument)
{
    const struct sample *sample = argument;
    const int64_t begin = part_start(sample->count, clu_ranks(context), rank);
    const int64_t end = part_start(sample->count, clu_ranks(context), rank + 1);
    clustr_graph *graph;
    TRY(clustr_graph_from_edges(context, sample->edges + begin, end - begin, NULL, &graph));
    int64_t *labels = NEW(int64_t, clustr_graph_size(graph));
    const clustr_status status = clustr_spectral_of_graph(
        context, graph, 2, &OPTIONS(.tolerance = 0.5), labels, NULL, NULL, NULL);
    free(labels);
    clustr_graph_destroy(graph);
    return status;
}

static int64_t peak_on_ranks(struct sample *sample, int64_t ranks)
{
    struct rank_outcome *outcomes =
        run_on_ranks((struct team){.ranks = ranks, .threads = 1}, cluster_even_part, sample);
    int64_t peak = 0;
    for (int64_t rank = 0; rank < ranks; rank++) {
        assert_int_equal(outcomes[rank].status, CLUSTR_OK);
        peak = MAX(peak, outcomes[rank].memory.peak_bytes);
    }
    free(outcomes);
    return peak;
}

static void no_rank_holds_the_whole_of_a_large_graph(void **state)
{
    (void)state;
    struct sample sample = shuffled(lattice(240, 400), 1);
    assert_true(peak_on_ranks(&sample, 8) < peak_on_ranks(&sample, 1) / 3);
    free(sample.edges);
}

struct points_job {
    const double *rows;
    int64_t n, k;
    int64_t *labels;
};

static clustr_status cluster_points_part(clustr_context *context, int64_t rank, void *argument)
{
    const struct points_job *job = argument;
    const int64_t starts[] = {0, 0, job->n / 10, job->n};
    const clustr_matrix points =
        matrix_of(job->rows + 2 * starts[rank], starts[rank + 1] - starts[rank], 2);
    return clustr_spectral(context, &points, job->k, NULL,
                           rank > 0 ? job->labels + starts[rank] : NULL, NULL, NULL, NULL);
}

static void points_give_the_serial_labels(void **state)
{
    (void)state;
    enum {
        N = 600
    };
    double *rows = clustered_points(1, N, 2, 6);
    memcpy(rows + N, rows, sizeof *rows * N / 2); /* some are repeated */
    const clustr_matrix points = matrix_of(rows, N, 2);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (int64_t k = 2; k <= 8; k += 6) {
        int64_t serial[N];
        int64_t labels[N];
        assert_ok(context, clustr_spectral(context, &points, k, NULL, serial, NULL, NULL, NULL));
        assert_ok_on_ranks(3, cluster_points_part, &(struct points_job){rows, N, k, labels});
        assert_memory_equal(labels, serial, sizeof serial);
    }
    clustr_context_destroy(context);
    free(rows);
}

/* The last rank goes wrong in the way that the argument names. */
static clustr_status disagree(clustr_context *context, int64_t rank, void *argument)
{
    const char *fault = rank == 2 ? argument : "";
    const clustr_edge edge = {rank, rank + 1, strcmp(fault, "weight") == 0 ? NAN : 1};
    clustr_graph *graph;
    TRY(clustr_graph_from_edges(context, &edge, 1, NULL, &graph));
    const clustr_status status = clustr_spectral_of_graph(
        context, strcmp(fault, "graph") == 0 ? NULL : graph, 2 + (strcmp(fault, "k differs") == 0),
        &OPTIONS(.seed = strcmp(fault, "options differs") == 0), NULL, NULL, NULL, NULL);
    clustr_graph_destroy(graph);
    return status;
}

static void a_fault_on_one_rank_fails_all(void **state)
{
    (void)state;
    char faults[][16] = {"weight", "graph", "k differs", "options differs"};
    for (int64_t i = 0; i < COUNT_OF(faults); i++) {
        struct rank_outcome *outcomes =
            run_on_ranks((struct team){.ranks = 3, .threads = 1}, disagree, faults[i]);
        assert_int_equal(outcomes->status, CLUSTR_INVALID);
        assert_non_null(strstr(outcomes->message, faults[i]));
        free(outcomes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_graphs_give_the_serial_bits),
        cmocka_unit_test(a_mesh_whose_ids_have_no_locality),
        cmocka_unit_test(a_mesh_with_weights_over_twelve_orders),
        cmocka_unit_test(a_graph_without_geometry),
        cmocka_unit_test(two_large_components),
        cmocka_unit_test(no_rank_holds_the_whole_of_a_large_graph),
        cmocka_unit_test(points_give_the_serial_labels),
        cmocka_unit_test(a_fault_on_one_rank_fails_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
