/* A user's program. It is both C99 and C++, and calls all three algorithms, so that a static link
 * needs every dependency. */
#include <clustr/clustr.h>

#include <stdio.h>
#include <string.h>

enum {
    N = 6
};

static void print_groups(const char *name, const int64_t *labels)
{
    printf("%s ", name);
    for (int i = 0; i < N; i++)
        putchar(labels[i] == labels[0] ? 'a' : 'b');
    putchar('\n');
}

static clustr_status cluster_points(clustr_context *context)
{
    static const double rows[N] = {0, 1, 10, 2, 11, 12};
    clustr_matrix points;
    memset(&points, 0, sizeof points);
    points.size = sizeof points;
    points.data = rows;
    points.rows = N;
    points.columns = 1;

    double linkage[4 * (N - 1)];
    int64_t merged[N];
    int64_t nearest[N];
    if (clustr_linkage(context, &points, NULL, linkage, NULL) ||
        clustr_cut_count(context, linkage, N, 2, merged) ||
        clustr_kmeans(context, &points, 2, NULL, nearest, NULL, NULL))
        return CLUSTR_INVALID;
    print_groups("linkage", merged);
    print_groups("kmeans", nearest);
    return CLUSTR_OK;
}

static clustr_status cluster_graph(clustr_context *context)
{
    static const clustr_edge edges[] = {{0, 1, 1}, {1, 3, 1}, {0, 3, 1}, {3, 2, 1},
                                        {2, 4, 1}, {4, 5, 1}, {2, 5, 1}};
    clustr_graph *graph = NULL;
    int64_t labels[N];
    clustr_status status = clustr_graph_from_edges(context, edges, 7, NULL, &graph);
    if (status == CLUSTR_OK)
        status = clustr_spectral_of_graph(context, graph, 2, NULL, labels, NULL, NULL, NULL);
    if (status == CLUSTR_OK)
        print_groups("spectral", labels);
    clustr_graph_destroy(graph);
    return status;
}

int main(void)
{
    clustr_context *context = NULL;
    if (clustr_context_create(NULL, &context) != CLUSTR_OK)
        return 1;
    const int failed = cluster_points(context) || cluster_graph(context);
    printf("%s", clustr_context_message(context));
    clustr_context_destroy(context);
    return failed;
}
