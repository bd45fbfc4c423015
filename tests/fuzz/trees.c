/* Spanning trees from every form of input, against plain Prim. */
#include "dendrograms.h"
#include "mst/oracle.h"

static clustr_mst_options take_options(struct input *input)
{
    clustr_mst_options options = {.size = or_wild_size(input, sizeof options)};
    options.metric = or_wild(input, take(input, CLUSTR_HAMMING + 1));
    options.method = or_wild(input, take(input, CLUSTR_MST_PRIM + 1));
    options.splits = or_wild(input, take(input, 4) ? 0 : take(input, 12));
    options.merge_ways = or_wild(input, 2 * take(input, 3));
    /* Cosine and correlation refuse rows without a direction, and the kd-tree refuses Hamming. */
    input->wild |= options.metric >= CLUSTR_COSINE;
    return options;
}

static void assert_forest(struct input *input, const double *weights, int64_t n,
                          const clustr_edge *forest, clustr_mst_report report)
{
    clustr_edge *expected = ROOM(input, clustr_edge, n);
    assert_int_equal(report.edges, plain_prim(weights, n, expected));
    assert_same_edges(forest, expected, report.edges);
}

static void fuzz_points(struct input *input)
{
    const clustr_mst_options options = take_options(input);
    clustr_mst_report report = {.size = or_wild_size(input, sizeof report)};
    const struct table points = take_points(input);
    clustr_edge *tree = ROOM(input, clustr_edge, points.n - 1);
    if (!succeeded(input, clustr_mst(input->context, &points.matrix, &options, tree, &report)))
        return;
    double *weights =
        weight_matrix((struct sample){points.rows, points.n, points.d}, options.metric);
    assert_forest(input, weights, points.n, tree, report);
    free(weights);
    double *linkage = ROOM(input, double, 4 * (points.n - 1));
    assert_ok(input->context,
              clustr_linkage(input->context, &points.matrix, &options, linkage, NULL));
    assert_ok(input->context, clustr_linkage_check(input->context, linkage, points.n));
}

static void fuzz_part(struct input *input)
{
    const clustr_mst_options options = take_options(input);
    clustr_mst_report report = {.size = sizeof report};
    const struct table first = take_points(input);
    const struct table second = take_table(input, 1 + take(input, 30), first.d + turns_wild(input));
    const int64_t n = first.n + second.n;
    int64_t *ids = ROOM(input, int64_t, n);
    for (int64_t i = 0; i < n; i++)
        ids[i] = i;
    ids[0] = turns_wild(input) ? n - 1 : 0;
    clustr_edge *tree = ROOM(input, clustr_edge, n - 1);
    if (!succeeded(input, clustr_mst_of_part(input->context, &first.matrix, ids, &second.matrix,
                                             ids + first.n, &options, tree, &report)))
        return;
    const struct sample both = {ROOM(input, double, n *first.d), n, first.d};
    memcpy(both.rows, first.rows, (size_t)(first.n * both.d) * sizeof(double));
    memcpy(both.rows + first.n * both.d, second.rows, (size_t)(second.n * both.d) * sizeof(double));
    double *weights = weight_matrix(both, options.metric);
    for (int64_t i = 0; i < n * n; i++)
        weights[i] = (i / n < first.n) == (i % n < first.n) ? INFINITY : weights[i];
    assert_forest(input, weights, n, tree, report);
    free(weights);
}

struct square {
    double *weights;
    int64_t n;
};

static double look_up(void *user, int64_t u, int64_t v)
{
    const struct square *square = user;
    assert_true(u >= 0 && u < v && v < square->n);
    return square->weights[u * square->n + v];
}

/* Condensed, square, or by a callback. */
static void fuzz_distances(struct input *input)
{
    const int64_t n = 2 + take(input, 40);
    const int64_t form = take(input, 3);
    const struct table pairs = take_table(input, 1, n * (n - 1) / 2);
    struct square square = {ROOM(input, double, n *n), n};
    double *copy = NEW(double, n *n);
    for (int64_t u = 0, pair = 0; u < n; u++)
        for (int64_t v = u + 1; v < n; v++, pair++) {
            /* If a stored value below zero is accepted, it is as a rounded zero. */
            square.weights[u * n + v] = square.weights[v * n + u] =
                form < 2 && pairs.rows[pair] < 0 ? 0 : pairs.rows[pair];
            copy[u * n + v] = copy[v * n + u] = pairs.rows[pair];
        }
    if (turns_wild(input)) /* the upper half counts */
        copy[(n - 1) * n + take(input, n)] = take_value(input);
    const int64_t type = pairs.matrix.type == CLUSTR_FLOAT32;
    const struct table full = new_table(copy, n, n, type, (enum layout)take(input, LAYOUTS));
    const clustr_matrix stored = form == 1 ? full.matrix : pairs.matrix;
    const clustr_distances distances = {.size = or_wild_size(input, sizeof distances),
                                        .items = or_wild(input, n),
                                        .data = form == 2 ? NULL : stored.data,
                                        .type = stored.type,
                                        .square = form == 1,
                                        .row_stride = form == 1 ? stored.row_stride : 0,
                                        .column_stride = stored.column_stride,
                                        .measure = form == 2 || turns_wild(input) ? look_up : NULL,
                                        .user = &square};
    clustr_mst_report report = {.size = sizeof report};
    clustr_edge *tree = ROOM(input, clustr_edge, n - 1);
    if (succeeded(input, clustr_mst_of_distances(input->context, &distances, tree, &report)))
        assert_forest(input, square.weights, n, tree, report);
    free_table(full);
}

/* Repeated entries may add up in any order, and either side may count; so only totals compare. */
static void fuzz_csr(struct input *input)
{
    const int64_t n = 1 + take(input, 40);
    double *weights = ROOM(input, double, n *n);
    const clustr_csr matrix = take_csr(input, n, weights);
    clustr_mst_report report = {.size = sizeof report};
    clustr_edge *tree = ROOM(input, clustr_edge, n - 1);
    if (!succeeded(input, clustr_mst_of_csr(input->context, &matrix, tree, &report)))
        return;
    for (int64_t i = 0; i < n * n; i++)
        weights[i] = isnan(weights[i]) ? INFINITY : weights[i];
    clustr_edge *expected = ROOM(input, clustr_edge, n);
    assert_int_equal(report.edges, plain_prim(weights, n, expected));
    for (int64_t i = 0; i < report.edges; i++) {
        assert_close(tree[i].weight, expected[i].weight, 1e-4);
        assert_close(tree[i].weight, weights[tree[i].u * n + tree[i].v], 1e-4);
    }
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t place_of(const int64_t *ids, int64_t id)
{
    int64_t place = 0;
    while (ids[place] != id)
        place++;
    return place;
}

static void fuzz_edges(struct input *input)
{
    const int64_t count = 1 + take(input, 40);
    const clustr_edge *edges = take_edges(input, 1 + take(input, 40), count);
    clustr_mst_report report = {.size = sizeof report};
    clustr_edge *tree = ROOM(input, clustr_edge, count);
    if (!succeeded(input, clustr_mst_of_edges(input->context, edges, or_wild(input, count), tree,
                                              &report)))
        return;
    const int64_t n = 2 * count;
    int64_t *ids = ROOM(input, int64_t, n);
    double *weights = ROOM(input, double, n *n);
    for (int64_t i = 0; i < n; i++)
        ids[i] = i % 2 ? edges[i / 2].u : edges[i / 2].v;
    qsort(ids, (size_t)n, sizeof *ids, compare_ids);
    for (int64_t i = 0; i < n * n; i++)
        weights[i] = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        const int64_t u = place_of(ids, edges[i].u);
        const int64_t v = place_of(ids, edges[i].v);
        weights[u * n + v] = weights[v * n + u] = fmin(weights[u * n + v], edges[i].weight);
    }
    for (clustr_edge *edge = tree; edge < tree + report.edges; edge++)
        *edge = (clustr_edge){place_of(ids, edge->u), place_of(ids, edge->v), edge->weight};
    assert_forest(input, weights, n, tree, report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const fuzzed_call calls[] = {fuzz_points, fuzz_part,           fuzz_distances,
                                        fuzz_csr,    fuzz_edges,          fuzz_cuts,
                                        fuzz_newick, fuzz_linkage_of_mst, fuzz_leaf_order};
    return fuzz_one_of(calls, COUNT_OF(calls), data, size);
}
