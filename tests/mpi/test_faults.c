/* A fault on the last rank alone gives every rank the same error, and leaves a context that works.
 */
#include "world.h"

#include <stdio.h>

enum {
    ROWS = 300,
    COLUMNS = 3
};

enum algorithm {
    LINKAGE,
    DISC,
    KMEANS,
    SPECTRAL,
    ALGORITHMS
};

struct trial {
    clustr_context *context;
    struct ledger ledger;
    int64_t countdown;
    bool bad_value, other_options;
};

static bool is_last(void)
{
    return rank_in(MPI_COMM_WORLD) == ranks_in(MPI_COMM_WORLD) - 1;
}

static clustr_status cut_graph(const struct trial *trial, int64_t *labels)
{
    int64_t count = 0;
    clustr_edge *edges = new_ring_of_groups(3, ROWS / 3, &count);
    const struct share share = share_of(MPI_COMM_WORLD, EVEN, count);
    edges[count - 1].weight = trial->bad_value ? NAN : 1;
    clustr_graph *graph = NULL;
    clustr_status status =
        clustr_graph_from_edges(trial->context, edges + share.first, share.count, NULL, &graph);
    if (status == CLUSTR_OK)
        status = clustr_spectral_of_graph(trial->context, graph, 3 + trial->other_options, NULL,
                                          labels, NULL, NULL, NULL);
    clustr_graph_destroy(graph);
    free(edges);
    return status;
}

static clustr_status attempt(const struct trial *trial, enum algorithm algorithm)
{
    int64_t labels[ROWS];
    double linkage[4 * ROWS];
    if (algorithm == SPECTRAL)
        return cut_graph(trial, labels);
    double *rows = clustered_points(2, ROWS, COLUMNS, 3);
    rows[ROWS * COLUMNS - 1] = trial->bad_value ? NAN : 0;
    const clustr_matrix points = rows_of(rows, COLUMNS, share_of(MPI_COMM_WORLD, EVEN, ROWS));
    const clustr_mst_options options =
        CLUSTR_INIT(clustr_mst_options, .metric = trial->other_options ? CLUSTR_CITYBLOCK : 0,
                    .method = algorithm == DISC ? CLUSTR_MST_DISC : CLUSTR_MST_TREE);
    const clustr_status status =
        algorithm == KMEANS ? clustr_kmeans(trial->context, &points, 3 + trial->other_options, NULL,
                                            labels, NULL, NULL)
                            : clustr_linkage(trial->context, &points, &options, linkage, NULL);
    free(rows);
    return status;
}

/* Returns the status, having checked that all ranks have it and its message, and leaked nothing. */
static clustr_status attempt_together(struct trial *trial, enum algorithm algorithm)
{
    const int64_t idle_bytes = trial->ledger.live_bytes;
    trial->ledger.calls = 0;
    const clustr_status status = attempt(trial, algorithm);
    char own[512];
    char first[sizeof own];
    (void)snprintf(own, sizeof own, "%d %s", (int)status, clustr_context_message(trial->context));
    memcpy(first, own, sizeof own);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    assert_string_equal(own, first);
    assert_int_equal(trial->ledger.live_bytes, idle_bytes);
    return status;
}

static void for_each_algorithm(void (*test)(struct trial *, enum algorithm))
{
    for (enum algorithm algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
        struct trial trial = {0};
        const clustr_allocator allocator = ledger_allocator(&trial.ledger);
        const clustr_context_options options =
            CLUSTR_INIT(clustr_context_options, .allocator = &allocator, .progress = cancel_at_zero,
                        .progress_user = &trial.countdown);
        trial.context = new_mpi_context(MPI_COMM_WORLD, &options);
        test(&trial, algorithm);
        trial.bad_value = trial.other_options = false;
        trial.countdown = trial.ledger.fail_at = 0;
        assert_ok(trial.context, attempt_together(&trial, algorithm));
        clustr_context_destroy(trial.context);
        assert_int_equal(trial.ledger.live_bytes, 0);
    }
}

static void give_bad_arguments(struct trial *trial, enum algorithm algorithm)
{
    trial->bad_value = is_last();
    assert_fails(trial->context, attempt_together(trial, algorithm), CLUSTR_INVALID,
                 algorithm == SPECTRAL ? "edge" : "row 299");
    trial->bad_value = false;
    trial->other_options = is_last();
    if (ranks_in(MPI_COMM_WORLD) > 1)
        assert_fails(trial->context, attempt_together(trial, algorithm), CLUSTR_INVALID,
                     "between ranks");
}

/* Strikes ever later, until the call is over first. Ranks made of threads try every single point.
 */
static void strike(struct trial *trial, enum algorithm algorithm, int64_t *trigger,
                   clustr_status expected)
{
    for (int64_t point = 1;; point += 1 + point / 2) {
        *trigger = is_last() ? point : 0;
        const clustr_status status = attempt_together(trial, algorithm);
        if (status == CLUSTR_OK && point > 1)
            return;
        assert_int_equal(status, expected);
    }
}

static void fail_allocations(struct trial *trial, enum algorithm algorithm)
{
    strike(trial, algorithm, &trial->ledger.fail_at, CLUSTR_OUT_OF_MEMORY);
}

static void cancel(struct trial *trial, enum algorithm algorithm)
{
    strike(trial, algorithm, &trial->countdown, CLUSTR_CANCELLED);
}

static void a_bad_value_or_different_options(void **state)
{
    (void)state;
    for_each_algorithm(give_bad_arguments);
}

static void a_failed_allocation(void **state)
{
    (void)state;
    for_each_algorithm(fail_allocations);
}

static void a_cancel(void **state)
{
    (void)state;
    for_each_algorithm(cancel);
}

int run_fault_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_value_or_different_options),
        cmocka_unit_test(a_failed_allocation),
        cmocka_unit_test(a_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
