/* What the busiest rank does, sends and holds, on 1 to 190 ranks made of threads. These are counts,
 * so they mean the same on two cores as on a cluster.
 *
 *     counts [ROWS]     (default 500000)
 */
#include "graph/handle.h"
#include "graph/place.h"
#include "support/support.h"

#include <stdio.h>

static const int64_t RANK_COUNTS[] = {1, 2, 10, 50, 190};

enum {
    MAX_RANKS = 190,
    CLUSTERS = 16,
    EDGES_PER_VERTEX = 10
};

struct run {
    const double *points;
    int64_t n, d;
    const clustr_edge *edges;
    int64_t ranks;
    int64_t work[MAX_RANKS];
};

static clustr_matrix own_points(const struct run *run, int64_t rank)
{
    const int64_t first = part_start(run->n, run->ranks, rank);
    return matrix_of(run->points + first * run->d, part_start(run->n, run->ranks, rank + 1) - first,
                     run->d);
}

static clustr_status span(clustr_context *context, int64_t rank, struct run *run, int64_t method)
{
    const clustr_matrix points = own_points(run, rank);
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .distances = 0);
    TRY(clustr_mst(context, &points, &CLUSTR_INIT(clustr_mst_options, .method = method), NULL,
                   &report));
    run->work[rank] = report.distances;
    return CLUSTR_OK;
}

static clustr_status all_pairs(clustr_context *context, int64_t rank, void *run)
{
    return span(context, rank, run, CLUSTR_MST_TILES);
}

static clustr_status shared_tree(clustr_context *context, int64_t rank, void *run)
{
    return span(context, rank, run, CLUSTR_MST_TREE);
}

static clustr_status kmeans(clustr_context *context, int64_t rank, void *argument)
{
    struct run *run = argument;
    const clustr_matrix points = own_points(run, rank);
    clustr_kmeans_report report = CLUSTR_INIT(clustr_kmeans_report, .steps = 0);
    TRY(clustr_kmeans(context, &points, CLUSTERS, NULL, NULL, NULL, &report));
    run->work[rank] = points.rows * report.steps;
    return CLUSTR_OK;
}

static clustr_status with_graph(clustr_context *context, int64_t rank, const struct run *run,
                                clustr_graph **graph)
{
    const int64_t first = part_start(run->n * EDGES_PER_VERTEX, run->ranks, rank);
    const int64_t end = part_start(run->n * EDGES_PER_VERTEX, run->ranks, rank + 1);
    return clustr_graph_from_edges(context, run->edges + first, end - first, NULL, graph);
}

static clustr_status spectral(clustr_context *context, int64_t rank, void *argument)
{
    struct run *run = argument;
    clustr_graph *graph;
    TRY(with_graph(context, rank, run, &graph));
    int64_t *labels = NEW(int64_t, clustr_graph_size(graph));
    clustr_spectral_report report = CLUSTR_INIT(clustr_spectral_report, .steps = 0);
    const clustr_status status =
        clustr_spectral_of_graph(context, graph, CLUSTERS, NULL, labels, NULL, NULL, &report);
    run->work[rank] *= report.steps;
    free(labels);
    clustr_graph_destroy(graph);
    return status;
}

/* The solver works on rows as the library places them, which no public call shows. */
static clustr_status count_entries(clustr_context *context, int64_t rank, void *argument)
{
    struct run *run = argument;
    clustr_graph *graph;
    struct graph placed;
    struct route route;
    TRY(with_graph(context, rank, run, &graph));
    clu_begin(context, ON_ALL_RANKS);
    clustr_status status = clu_place_graph(context, &graph->graph, &placed, &route);
    if (status == CLUSTR_OK)
        run->work[rank] = placed.offsets[placed.n];
    status = clu_end(context, status);
    clustr_graph_destroy(graph);
    return status;
}

/* Three edges in four stay within one of the planted clusters. */
static clustr_edge *planted_edges(int64_t n)
{
    clustr_edge *edges = new_zeros(n * EDGES_PER_VERTEX, sizeof *edges);
    for (uint64_t i = 0; i < (uint64_t)(n * EDGES_PER_VERTEX); i++) {
        const int64_t u = random_below(1, i, n);
        const int64_t v = random_below(2, i, n);
        edges[i] = (clustr_edge){u, i % 4 ? v - v % CLUSTERS + u % CLUSTERS : v, 1};
    }
    return edges;
}

static void print_table(const char *title, const char *unit, rank_function job, struct run run)
{
    printf("\n%s\n\n| ranks | %s | share of serial | MB sent | peak MB |\n", title, unit);
    printf("| ---: | ---: | ---: | ---: | ---: |\n");
    double serial = 0;
    for (int i = 0; i < COUNT_OF(RANK_COUNTS); i++) {
        run.ranks = RANK_COUNTS[i];
        if (job == spectral)
            assert_ok_on_ranks(run.ranks, count_entries, &run);
        struct rank_outcome *outcomes = run_on_ranks((struct team){.ranks = run.ranks}, job, &run);
        assert_string_equal(outcomes[0].message, "");
        double work = 0, sent = 0, peak = 0;
        for (int64_t rank = 0; rank < run.ranks; rank++) {
            work = fmax(work, (double)run.work[rank]);
            sent = fmax(sent, (double)outcomes[rank].bytes_sent);
            peak = fmax(peak, (double)outcomes[rank].memory.peak_bytes);
        }
        serial = i == 0 ? work : serial;
        printf("| %d | %.3g | 1/%.1f | %.1f | %.1f |\n", (int)run.ranks, work, serial / work,
               sent / 1e6, peak / 1e6);
        (void)fflush(stdout);
        free(outcomes);
    }
}

int main(int count, char **arguments)
{
    const int64_t n = count > 1 ? strtoll(arguments[1], NULL, 10) : 500000;
    if (n < 1000) {
        (void)fprintf(stderr, "usage: counts [ROWS], with at least 1000 rows\n");
        return 2;
    }
    double *uniform = uniform_points(1, n, 10);
    double *clustered = clustered_points(1, n, 10, 20);
    clustr_edge *edges = planted_edges(n / 2);
    printf("%" PRId64 " rows; the busiest rank in each column.\n", n);
    print_table("DiSC on all pairs, uniform, 10 columns", "distances", all_pairs,
                (struct run){uniform, n, .d = 10});
    print_table("Shared kd-tree, uniform, 5 columns", "distances", shared_tree,
                (struct run){uniform, n, .d = 5});
    print_table("k-means, clustered, 10 columns, k = 16", "rows × steps", kmeans,
                (struct run){clustered, n, .d = 10});
    print_table("Spectral clustering, planted partition of half as many vertices, k = 16",
                "entries × steps", spectral, (struct run){.n = n / 2, .edges = edges});
    free(edges);
    free(clustered);
    free(uniform);
    return 0;
}
