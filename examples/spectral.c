/* Spectral clustering of an edge list: two triangles and a weak bridge. Ids can be any integers. */
#include <clustr/clustr.h>

#include <stdio.h>

int main(void)
{
    const clustr_edge edges[] = {{10, 11, 1}, {11, 12, 1}, {12, 10, 1},  {20, 21, 1},
                                 {21, 22, 1}, {22, 20, 1}, {12, 20, 0.5}};
    clustr_context *context;
    if (clustr_context_create(NULL, &context) != CLUSTR_OK)
        return 1;

    clustr_graph *graph = NULL;
    clustr_spectral_report report = {.size = sizeof report};
    int64_t labels[6]; /* clustr_graph_size() of them */
    clustr_status status = clustr_graph_from_edges(context, edges, 7, NULL, &graph);
    if (status == CLUSTR_OK)
        status = clustr_spectral_of_graph(context, graph, 2, NULL, labels, NULL, NULL, &report);

    if (status == CLUSTR_OK) {
        for (int i = 0; i < 6; i++)
            printf("vertex %d is in cluster %d\n", (int)clustr_graph_ids(graph)[i], (int)labels[i]);
        printf("normalized cut %.4f\n", report.ncut);
    } else {
        (void)fprintf(stderr, "%s\n", clustr_context_message(context));
    }
    clustr_graph_destroy(graph);
    clustr_context_destroy(context);
    return status;
}
