/* Input is only read, in any layout; and a wrong argument gets a status, a message and silence. */
#include "calls.h"
#include "capture.h"

static void read_only_input_in_any_layout_gives_one_result(void **state)
{
    static const struct scene scenes[] = {{.n = 601, .d = 3, .k = 5}, {.n = 131, .d = 37, .k = 9}};
    for (int i = 0; i < COUNT_OF(scenes); i++) {
        struct inputs forms[2 * LAYOUTS];
        for (int form = 0; form < COUNT_OF(forms); form++) {
            struct scene scene = scenes[i];
            scene.type = form % 2 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64;
            scene.layout = (enum layout)(form / 2);
            forms[form] = new_inputs(scene);
            make_read_only(&forms[form]);
        }
        EACH_CALL (call) {
            const uint64_t expected = digest_of_call(*state, call, &forms[0]);
            /* The graph has the same form in all. */
            const bool varies = call->run != find_call("clustr_spectral_of_graph", 0)->run;
            for (int form = 1; varies && form < COUNT_OF(forms); form++)
                if (digest_of_call(*state, call, &forms[form]) != expected)
                    fail_msg("%s differs in form %d", call->name, form);
        }
        for (int form = 0; form < COUNT_OF(forms); form++)
            free_inputs(&forms[form]);
    }
}

static const struct scene SMALL = {.n = 60, .d = 2, .k = 3};

static void every_result_can_be_skipped(void **state)
{
    const struct inputs in = new_inputs(SMALL);
    EACH_CALL (call)
        assert_ok(*state, run_trial(*state, &(struct trial){call, &in, .skips_results = true}));
    free_inputs(&in);
}

static void a_null_context_is_refused(void **state)
{
    (void)state;
    const struct inputs in = new_inputs(SMALL);
    EACH_CALL (call)
        assert_fails(NULL, run_trial(NULL, &(struct trial){.call = call, .in = &in}),
                     CLUSTR_INVALID, "context is NULL");
    free_inputs(&in);
}

enum {
    /* Input past a limit is refused before anything that depends on its size is allocated. */
    MEMORY_TO_REFUSE = 1 << 16
};

struct refusal {
    int arguments;
    clustr_status status;
    const char *words;
    const char *change;
};

static void assert_refused_by(const struct call *call, const struct inputs *in,
                              struct refusal refusal)
{
    struct ledger ledger = {0};
    const clustr_allocator allocator = ledger_allocator(&ledger);
    clustr_context *context;
    assert_int_equal(clustr_context_create(
                         &CLUSTR_INIT(clustr_context_options, .allocator = &allocator), &context),
                     CLUSTR_OK);
    const struct capture capture = start_capture();
    const clustr_status status = run_trial(context, &(struct trial){.call = call, .in = in});
    assert_silence(capture);
    const char *message = clustr_context_message(context);
    if (status != refusal.status || !strstr(message, refusal.words))
        fail_msg("%s with %s gave %s, \"%s\"", call->name, refusal.change,
                 clustr_status_name(status), message);
    assert_true(status != CLUSTR_TOO_LARGE || ledger.peak_bytes < MEMORY_TO_REFUSE);
    clustr_context_destroy(context);
    assert_int_equal(ledger.live_bytes, 0);
}

/* Tries each call that takes all of the arguments, with `size` bytes at `place` changed. */
static void assert_refused(const struct inputs *in, struct refusal refusal, void *place,
                           const void *value, size_t size)
{
    char before[sizeof(int64_t)];
    memcpy(before, place, size);
    memcpy(place, value, size);
    int takers = 0;
    EACH_CALL (call)
        if ((call->arguments & refusal.arguments) == refusal.arguments) {
            assert_refused_by(call, in, refusal);
            takers++;
        }
    assert_true(takers > 0);
    memcpy(place, before, size);
}

#define REFUSED(status, arguments, place, value, words)                                            \
    assert_refused(in, (struct refusal){arguments, status, words, #place " = " #value}, &(place),  \
                   &(__typeof__(place)){value}, sizeof(__typeof__(place)))
#define WRONG(...) REFUSED(CLUSTR_INVALID, __VA_ARGS__)
#define PAST_LIMIT(...) REFUSED(CLUSTR_TOO_LARGE, __VA_ARGS__)

static void spoil_matrix(struct inputs *in, int argument, clustr_matrix **place)
{
    clustr_matrix *matrix = *place;
    double *values = (double *)matrix->data;
    WRONG(argument, *place, NULL, "is NULL");
    WRONG(argument, matrix->size, 0, "size is 0");
    WRONG(argument, matrix->data, NULL, "data is NULL");
    WRONG(argument, matrix->data, (char *)values + 1, "aligned");
    WRONG(argument, matrix->rows, -1, "-1 rows");
    WRONG(argument, matrix->columns, 0, "0 columns");
    WRONG(argument, matrix->type, 2, "type is 2");
    WRONG(argument, values[matrix->columns + 1], NAN, "1");
    WRONG(argument, values[matrix->columns + 1], -INFINITY, "inf");
    WRONG(argument, values[matrix->columns + 1], 2e300, "2e+300");
    PAST_LIMIT(argument, matrix->rows, MAX_ROWS + 1, "limit");
    PAST_LIMIT(argument, matrix->columns, (1 << 24) + 1, "limit");
    PAST_LIMIT(argument, matrix->row_stride, INT64_MIN, "strides");
    PAST_LIMIT(argument, matrix->column_stride, INT64_MAX, "strides");
}

static void wrong_matrices(void **state)
{
    struct inputs *in = *state;
    spoil_matrix(in, POINTS, &in->points);
    spoil_matrix(in, CENTERS, &in->centers);
    spoil_matrix(in, AFFINITIES, &in->affinities);
    WRONG(POINTS | KMEANS_OPTIONS, in->points->rows, 0, "no rows");
    WRONG(POINTS | SPECTRAL_OPTIONS, in->points->rows, 0, "k is 3");
    WRONG(CENTERS, in->centers->rows, 0, "centers");
    WRONG(CENTERS, in->centers->columns, 1, "columns");
    WRONG(AFFINITIES, in->affinities->rows, 59, "59");
    WRONG(AFFINITIES, ((double *)in->affinities->data)[1], -1, "(0, 1)");
    WRONG(AFFINITIES, ((double *)in->affinities->data)[1], 0.5, "(0, 1)");
}

static void wrong_distances(void **state)
{
    struct inputs *in = *state;
    double *values = (double *)in->distances->data;
    WRONG(DISTANCES, in->distances, NULL, "is NULL");
    WRONG(DISTANCES, in->distances->size, 4, "size is 4");
    WRONG(DISTANCES, in->distances->items, 0, "items is 0");
    WRONG(DISTANCES, in->distances->data, NULL, "NULL");
    WRONG(DISTANCES, in->distances->data, (char *)values + 2, "aligned");
    WRONG(DISTANCES, in->distances->type, -1, "type is -1");
    WRONG(DISTANCES, values[0], 100, "100");
    WRONG(DISTANCES, values[2], NAN, "2");
    WRONG(DISTANCES, values[2], 0.5, "0.5");
    PAST_LIMIT(DISTANCES, in->distances->items, MAX_ROWS + 1, "limit");
    PAST_LIMIT(DISTANCES, in->distances->row_stride, INT64_MAX, "strides");
}

static void wrong_graphs(void **state)
{
    struct inputs *in = *state;
    WRONG(CSR, in->csr, NULL, "is NULL");
    WRONG(CSR, in->csr->size, 0, "size is 0");
    WRONG(CSR, in->csr->rows, -1, "rows is -1");
    WRONG(CSR, in->csr->offsets, NULL, "offsets is NULL");
    WRONG(CSR, in->csr->columns, NULL, "columns is NULL");
    WRONG(CSR, in->csr->index_type, 1, "index_type is 1");
    WRONG(CSR, in->csr->value_type, 2, "value_type is 2");
    WRONG(CSR, ((int64_t *)in->csr->offsets)[2], 1, "offsets[2] is 1");
    WRONG(CSR, ((int64_t *)in->csr->columns)[0], 60, "column 60");
    WRONG(CSR, ((double *)in->csr->values)[0], -1, "(0, 1)");
    WRONG(CSR, ((double *)in->csr->values)[0], NAN, "(0, 1)");
    PAST_LIMIT(CSR, in->csr->rows, MAX_ROWS + 1, "limit");
    PAST_LIMIT(CSR, ((int64_t *)in->csr->offsets)[60], INT64_MAX, "entries");
    WRONG(EDGES, in->edges, NULL, "NULL");
    WRONG(EDGES, in->edge_count, -1, "count is -1");
    WRONG(EDGES, in->edges[0].weight, -1, "-1");
    WRONG(EDGES, in->edges[0].weight, NAN, "1");
    WRONG(EDGES | GRAPH, in->edges[0].weight, INFINITY, "inf");
    PAST_LIMIT(EDGES, in->edge_count, INT64_MAX, "overflows");
    WRONG(GRAPH, in->omits_graph, true, "graph is NULL");
}

static void wrong_dendrograms(void **state)
{
    struct inputs *in = *state;
    WRONG(ITEMS, in->items, 0, "n is 0");
    PAST_LIMIT(ITEMS, in->items, MAX_ROWS + 1, "limit");
    WRONG(TREE, in->tree, NULL, "NULL");
    WRONG(TREE, in->tree_count, -1, "count is -1");
    WRONG(TREE, in->tree[1].v, 60, "60");
    WRONG(TREE, in->tree[1].v, 1, "1");
    WRONG(TREE, in->tree[1].weight, NAN, "1");
    WRONG(LINKAGE, in->linkage, NULL, "linkage is NULL");
    WRONG(LINKAGE, in->linkage[4], 0.5, "row 1");
    WRONG(LINKAGE, in->linkage[4], 61, "row 1");
    WRONG(LINKAGE, in->linkage[4], in->linkage[0], "row 1");
    WRONG(LINKAGE, in->linkage[6], NAN, "row 1");
    WRONG(LINKAGE, in->linkage[7], 9, "row 1");
    WRONG(MIN_SIZE, in->min_size, 0, "min_size is 0");
    WRONG(HEIGHT, in->height, NAN, "height");
    WRONG(TEXT, in->capacity, -1, "capacity is -1");
    WRONG(TEXT, in->names[3], NULL, "names[3]");
}

static void wrong_counts_and_labels(void **state)
{
    struct inputs *in = *state;
    WRONG(K, in->k, 0, "k is 0");
    WRONG(K, in->k, INT64_MIN, "k is -9");
    WRONG(K, in->k, 61, "k is 61");
    WRONG(K, in->k, INT64_MAX, "k is 9");
    WRONG(N, in->n, -1, "n is -1");
    PAST_LIMIT(N, in->n, MAX_ROWS + 1, "limit");
    WRONG(LABELS, in->labels, NULL, "is NULL");
    WRONG(IDS, in->ids, NULL, "ids is NULL");
    WRONG(IDS, in->ids[1], 0, "id 0");
    WRONG(METRIC, in->metric, CLUSTR_HAMMING, "metric is 6");
    WRONG(NEIGHBORS, in->neighbors, -1, "neighbors is -1");
    WRONG(REPORT, in->report_excess, 1, "report->size");
    in->points->rows = 1 << 25;
    PAST_LIMIT(KMEANS_OPTIONS, in->k, (1 << 24) + 1, "limit");
}

static void wrong_options(void **state)
{
    struct inputs *in = *state;
    double values[60 * 2] = {1, 1, NAN};
    WRONG(MST_OPTIONS, in->mst->size, 0, "options->size");
    WRONG(MST_OPTIONS, in->mst->metric, 7, "metric is 7");
    WRONG(MST_OPTIONS, in->mst->method, -1, "method is -1");
    WRONG(MST_OPTIONS, in->mst->splits, 257, "splits is 257");
    WRONG(MST_OPTIONS, in->mst->merge_ways, 1, "merge_ways is 1");
    WRONG(KMEANS_OPTIONS, in->kmeans->size, 0, "options->size");
    WRONG(KMEANS_OPTIONS, in->kmeans->metric, CLUSTR_CITYBLOCK, "metric is 2");
    WRONG(KMEANS_OPTIONS, in->kmeans->weights, values, "2");
    WRONG(KMEANS_OPTIONS, in->kmeans->weights, values + 3, "zero");
    WRONG(KMEANS_OPTIONS, in->kmeans->initial_centers, values, "initial_centers");
    WRONG(KMEANS_OPTIONS, in->kmeans->seeding, 2, "seeding is 2");
    WRONG(KMEANS_OPTIONS, in->kmeans->starts, -1, "starts is -1");
    WRONG(KMEANS_OPTIONS, in->kmeans->max_steps, -1, "max_steps is -1");
    WRONG(KMEANS_OPTIONS, in->kmeans->tolerance, NAN, "tolerance");
    WRONG(SPECTRAL_OPTIONS, in->spectral->size, 0, "options->size");
    WRONG(SPECTRAL_OPTIONS, in->spectral->regularization, INFINITY, "regularization");
    WRONG(SPECTRAL_OPTIONS, in->spectral->solver, 9, "solver is 9");
    WRONG(SPECTRAL_OPTIONS, in->spectral->max_steps, -1, "max_steps is -1");
    WRONG(SPECTRAL_OPTIONS, in->spectral->tolerance, 1, "tolerance is 1");
    WRONG(SPECTRAL_OPTIONS | POINTS, in->spectral->neighbors, -1, "neighbors is -1");
}

static int open_inputs(void **state)
{
    static struct inputs inputs;
    inputs = new_inputs(SMALL);
    *state = &inputs;
    return 0;
}

static int close_inputs(void **state)
{
    free_inputs(*state);
    return 0;
}

#define WITH_CONTEXT(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)
#define WITH_INPUTS(test) cmocka_unit_test_setup_teardown(test, open_inputs, close_inputs)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CONTEXT(read_only_input_in_any_layout_gives_one_result),
        WITH_CONTEXT(every_result_can_be_skipped),
        cmocka_unit_test(a_null_context_is_refused),
        WITH_INPUTS(wrong_matrices),
        WITH_INPUTS(wrong_distances),
        WITH_INPUTS(wrong_graphs),
        WITH_INPUTS(wrong_dendrograms),
        WITH_INPUTS(wrong_counts_and_labels),
        WITH_INPUTS(wrong_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
