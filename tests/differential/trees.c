/* Spanning trees against plain Prim, and neighbours against a plain search. */
#include "cases.h"

#include "mst/oracle.h"
#include "points/neighbours.h"

static struct table roll_points(struct dice *dice, int64_t metric)
{
    const int64_t d = roll_columns(dice);
    const int64_t most = (int64_t)sqrt((double)roll_budget(dice) / (double)(d + 20));
    return hard_table(dice, roll(dice, 2, 2 + most), d,
                      metric == CLUSTR_SQEUCLIDEAN ? LARGEST_SQUARED_EXPONENT : LARGEST_EXPONENT);
}

struct search {
    struct table points;
    clustr_mst_options options;
    int64_t ranks;
    clustr_edge *tree;
};

static clustr_status search_on_rank(clustr_context *context, int64_t rank, void *argument)
{
    const struct search *search = argument;
    const clustr_matrix rows = rows_of_rank(search->points.matrix, rank, search->ranks);
    return clustr_mst(context, &rows, &search->options, rank == 0 ? search->tree : NULL, NULL);
}

uint64_t check_tree(struct dice *dice)
{
    const int64_t metric = one_in(dice, 3) ? CLUSTR_EUCLIDEAN : roll(dice, 0, CLUSTR_HAMMING);
    struct search search = {roll_points(dice, metric), .options.size = sizeof search.options};
    const struct sample sample = {search.points.rows, search.points.n, search.points.d};
    const size_t bytes = (size_t)(sample.n - 1) * sizeof(clustr_edge);
    search.options.metric = usable_metric(search.points, metric);
    search.tree = NEW(clustr_edge, sample.n - 1);
    double *weights = weight_matrix(sample, search.options.metric);
    clustr_edge *expected = NEW(clustr_edge, sample.n);
    plain_prim(weights, sample.n, expected);

    for (int64_t method = CLUSTR_MST_TREE; method <= CLUSTR_MST_PRIM; method++) {
        if (method == CLUSTR_MST_DISC) /* `splits` selects it, with each of the others inside */
            continue;
        const bool forced =
            !one_in(dice, 8) && (metric != CLUSTR_HAMMING || method != CLUSTR_MST_TREE);
        search.options.method = forced ? method : CLUSTR_MST_AUTO;
        search.options.splits = one_in(dice, 8) ? roll(dice, 1, 6) : 0;
        search.options.merge_ways = roll(dice, 2, 4);
        search.ranks = one_in(dice, 100) ? roll(dice, 2, 3) : 1;
        memset(search.tree, 0, bytes);
        clustr_context *context = roll_context(dice);
        if (search.ranks > 1)
            assert_ok_on_ranks(search.ranks, search_on_rank, &search);
        else
            assert_ok(context, search_on_rank(context, 0, &search));
        assert_same_edges(search.tree, expected, sample.n - 1);
        clustr_context_destroy(context);
    }
    const uint64_t digest = digest_of(0, search.tree, bytes);
    free(expected);
    free(weights);
    free(search.tree);
    free_table(search.points);
    return digest;
}

/* The list rises by (weight, row), and just t rows are not past its end. */
static void assert_nearest(const double *weights, int64_t n, int64_t row, int64_t t,
                           const int32_t *neighbours, const double *distances)
{
    for (int64_t i = 0; i < t; i++) {
        assert_true(neighbours[i] >= 0 && neighbours[i] < n && neighbours[i] != row);
        assert_true(distances[i] == weights[neighbours[i]]);
        assert_true(i == 0 || distances[i - 1] < distances[i] ||
                    (distances[i - 1] == distances[i] && neighbours[i - 1] < neighbours[i]));
    }
    int64_t within = 0;
    for (int64_t other = 0; other < n; other++)
        within +=
            other != row && (weights[other] < distances[t - 1] ||
                             (weights[other] == distances[t - 1] && other <= neighbours[t - 1]));
    assert_int_equal(within, t);
}

static clustr_status find_neighbours(clustr_context *context, const clustr_matrix *points,
                                     int64_t t, int32_t *neighbours, double *distances)
{
    struct view view;
    TRY(clu_view_import(context, "points", points, &view));
    return clu_neighbours(context, &view, t, neighbours, distances);
}

uint64_t check_neighbours(struct dice *dice)
{
    const struct table points = roll_points(dice, CLUSTR_EUCLIDEAN);
    const int64_t n = points.n;
    const int64_t t = roll_size(dice, MIN(n - 1, 40));
    int32_t *neighbours = NEW(int32_t, n * t);
    double *distances = NEW(double, n *t);
    clustr_context *context = roll_context(dice);
    clu_begin(context, IN_THIS_PROCESS);
    assert_ok(context,
              clu_end(context, find_neighbours(context, &points.matrix, t, neighbours, distances)));
    double *weights = weight_matrix((struct sample){points.rows, n, points.d}, CLUSTR_EUCLIDEAN);
    for (int64_t row = 0; row < n; row++)
        assert_nearest(weights + row * n, n, row, t, neighbours + row * t, distances + row * t);
    const uint64_t digest = digest_of(0, distances, (size_t)(n * t) * sizeof *distances);
    clustr_context_destroy(context);
    free(weights);
    free(distances);
    free(neighbours);
    free_table(points);
    return digest;
}
