/* How long a host may have to wait to cancel: the longest gap between the start of a call, its
 * progress reports and its end, on large inputs and two threads.
 *
 *     cancel [ROWS [PART_OF_A_NAME]]     (default 5000000)
 */
#include "exec/parallel.h"
#include "support/support.h"

#include <stdio.h>

enum {
    DEGREE = 4, /* edges for each vertex */
    /* The other inputs have this many times fewer rows, so that every call takes seconds. */
    FEWER_WIDE = 50,
    FEWER_SPECTRAL = 5,
    FEWER_QUADRATIC = 250,
    WIDE = 256
};

static struct {
    const char *wanted;
    double start, last, longest;
    const char *stage, *before, *after; /* the current one; those around the longest gap */
    double at;
} watch;

static int32_t note(void *user, const char *stage, double fraction)
{
    (void)user, (void)fraction;
    const double now = clu_seconds();
    if (now - watch.last > watch.longest) {
        watch.longest = now - watch.last;
        watch.at = watch.last - watch.start;
        watch.before = watch.stage;
        watch.after = stage;
    }
    watch.stage = stage;
    watch.last = now;
    return 0;
}

static bool begins(const char *name)
{
    watch.start = watch.last = clu_seconds();
    watch.longest = 0;
    watch.stage = "start";
    return strstr(name, watch.wanted);
}

static void ends(clustr_context *context, const char *name, clustr_status status)
{
    note(NULL, "end", 1);
    printf("| %s | %.2f | %.0f | at %.2f s, %s to %s |\n", name, watch.last - watch.start,
           1e3 * watch.longest, watch.at, watch.before, watch.after);
    (void)fflush(stdout);
    assert_ok(context, status);
}

#define WATCH(name, function, ...)                                                                 \
    (begins(name) ? ends(context, name, function(context, __VA_ARGS__)) : (void)0)

/* Its pages are touched, since a host's buffers have mostly been used before. */
static void *buffer(int64_t count, size_t size)
{
    return memset(new_zeros(count, size), 1, (size_t)count * size);
}

static void watch_points(clustr_context *context, int64_t n, int64_t *labels, void *out)
{
    double *rows = uniform_points(1, MAX(3 * n, n / FEWER_WIDE * WIDE), 1);
    const clustr_matrix narrow = matrix_of(rows, n, 3);
    const clustr_matrix wide = matrix_of(rows, n / FEWER_WIDE, WIDE);
    const clustr_matrix few = matrix_of(rows, n / FEWER_QUADRATIC, WIDE);
    const clustr_matrix some = matrix_of(rows, n / FEWER_SPECTRAL, 3);
    const clustr_matrix centers = matrix_of(rows, 1000, WIDE);
    const clustr_matrix two = matrix_of(rows, 2, 3);
    const clustr_kmeans_options brief = CLUSTR_INIT(clustr_kmeans_options, .max_steps = 20);
    const clustr_mst_options disc = CLUSTR_INIT(clustr_mst_options, .splits = 2);
    WATCH("linkage, 3 columns", clustr_linkage, &narrow, NULL, out, NULL);
    WATCH("mst, 256 columns", clustr_mst, &few, NULL, out, NULL);
    WATCH("mst, DiSC", clustr_mst, &some, &disc, out, NULL);
    WATCH("kmeans, 3 columns", clustr_kmeans, &narrow, 100, &brief, labels, NULL, NULL);
    WATCH("kmeans, 256 columns", clustr_kmeans, &wide, 1000, &brief, labels, NULL, NULL);
    WATCH("kmeans_assign", clustr_kmeans_assign, &wide, &centers, CLUSTR_COSINE, labels, out);
    WATCH("kmeans_distances", clustr_kmeans_distances, &narrow, &two, CLUSTR_EUCLIDEAN, out);
    WATCH("spectral of points", clustr_spectral, &some, 8, NULL, labels, NULL, NULL, NULL);
    int64_t *ids = buffer(n, sizeof *ids);
    for (int64_t i = 0; i < n; i++) {
        ids[i] = (int64_t)scramble((uint64_t)i);
        labels[i] = i % 10;
    }
    WATCH("mst_of_part", clustr_mst_of_part, &narrow, ids, NULL, NULL, NULL, out, NULL);
    WATCH("silhouette", clustr_silhouette, &few, labels, CLUSTR_EUCLIDEAN, out, NULL);
    WATCH("adjusted_rand", clustr_adjusted_rand, labels, ids, n, out);
    free(ids);
    free(rows);
}

static void watch_dendrograms(clustr_context *context, int64_t n, int64_t *labels, void *out)
{
    clustr_edge *tree = buffer(n, sizeof *tree);
    double *linkage = buffer(4 * n, sizeof *linkage);
    for (int64_t i = 1; i < n; i++)
        tree[i - 1] =
            (clustr_edge){random_below(1, (uint64_t)i, i), i, random_unit(2, (uint64_t)i)};
    WATCH("linkage_of_mst", clustr_linkage_of_mst, tree, n - 1, n, linkage);
    assert_ok(context, clustr_linkage_of_mst(context, tree, n - 1, n, linkage));
    WATCH("cut_min_size", clustr_cut_min_size, linkage, n, 1000, 5, labels);
    WATCH("cut_height", clustr_cut_height, linkage, n, 0.5, labels, NULL);
    WATCH("leaf_order", clustr_leaf_order, linkage, n, labels, out);
    WATCH("newick", clustr_newick, linkage, n, NULL, out, n, NULL);

    const int64_t items = n / FEWER_QUADRATIC / 2;
    double *pairs = uniform_points(3, items, items);
    const clustr_distances stored = CLUSTR_INIT(clustr_distances, .items = items, .data = pairs);
    WATCH("mst_of_distances", clustr_mst_of_distances, &stored, out, NULL);
    assert_ok(context, clustr_linkage_of_mst(context, tree, items - 1, items, linkage));
    WATCH("cophenetic", clustr_cophenetic, linkage, items, pairs);
    for (int64_t i = 0; i < items * items; i++)
        pairs[i] = (i / items ^ i % items) % 16 == 1;
    const clustr_matrix square = matrix_of(pairs, items, items);
    clustr_graph *graph = NULL;
    WATCH("graph_from_dense", clustr_graph_from_dense, &square, NULL, &graph);
    clustr_graph_destroy(graph);
    free(pairs);
    free(linkage);
    free(tree);
}

/* Ten planted blocks. */
static clustr_edge *planted_edges(int64_t n)
{
    clustr_edge *edges = buffer(DEGREE * n, sizeof *edges);
    for (int64_t i = 0; i < DEGREE * n; i++) {
        const int64_t u = i / DEGREE;
        const int64_t v = random_below(4, (uint64_t)i, n / 10) * 10 + (i % 9 ? u : i / 9) % 10;
        edges[i] = (clustr_edge){u, v, 1};
    }
    return edges;
}

static void watch_graphs(clustr_context *context, int64_t n, int64_t *labels, void *out)
{
    clustr_edge *edges = planted_edges(n);
    int64_t *offsets = buffer(n + 1, sizeof *offsets);
    int64_t *columns = buffer(DEGREE * n, sizeof *columns);
    for (int64_t i = 0; i <= n; i++)
        offsets[i] = DEGREE * i;
    for (int64_t i = 0; i < DEGREE * n; i++)
        columns[i] = edges[i].v == edges[i].u ? 0 : edges[i].v;
    const clustr_csr csr =
        CLUSTR_INIT(clustr_csr, .rows = n, .offsets = offsets, .columns = columns);
    for (int64_t i = 0; i < n; i++)
        labels[i] = (int64_t)(scramble((uint64_t)i) / 2);
    clustr_graph *graphs[2] = {NULL};
    WATCH("mst_of_edges", clustr_mst_of_edges, edges, DEGREE * n, out, NULL);
    WATCH("mst_of_csr", clustr_mst_of_csr, &csr, out, NULL);
    WATCH("graph_from_csr", clustr_graph_from_csr, &csr, NULL, &graphs[0]);
    clustr_graph_destroy(graphs[0]);
    WATCH("graph_from_edges", clustr_graph_from_edges, edges, DEGREE * n, NULL, &graphs[1]);
    if (graphs[1])
        WATCH("graph_from_edges, then ncut", clustr_ncut, graphs[1], labels, out);
    clustr_graph_destroy(graphs[1]);
    free(columns);
    free(offsets);
    free(edges);

    edges = planted_edges(n / FEWER_SPECTRAL);
    assert_ok(context,
              clustr_graph_from_edges(context, edges, DEGREE * (n / FEWER_SPECTRAL), NULL, graphs));
    WATCH("spectral_of_graph", clustr_spectral_of_graph, graphs[0], 10, NULL, labels, NULL, NULL,
          NULL);
    clustr_graph_destroy(graphs[0]);
    free(edges);
}

int main(int count, char **arguments)
{
    const int64_t n = count > 1 ? strtoll(arguments[1], NULL, 10) : 5000000;
    watch.wanted = count > 2 ? arguments[2] : "";
    clustr_context *context;
    if (n < 100000 ||
        clustr_context_create(&CLUSTR_INIT(clustr_context_options, .threads = 2, .progress = note),
                              &context))
        return 1;
    int64_t *labels = buffer(n, sizeof *labels);
    void *out = buffer(4 * n, sizeof(double));
    printf("| call | seconds | longest gap, ms | where |\n| --- | --- | --- | --- |\n");
    watch_points(context, n, labels, out);
    watch_dendrograms(context, n, labels, out);
    watch_graphs(context, n, labels, out);
    clustr_context_destroy(context);
    free(out);
    free(labels);
    return 0;
}
