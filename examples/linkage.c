/* Single linkage: from points to a dendrogram, and from the dendrogram to labels. */
#include <clustr/clustr.h>

#include <stdio.h>

enum {
    N = 6
};

int main(void)
{
    const double xy[N][2] = {{0, 0}, {0, 1}, {0, 3}, {8, 0}, {8, 2}, {20, 0}};
    const clustr_matrix points = CLUSTR_INIT(clustr_matrix, .data = xy, .rows = N, .columns = 2);
    double merges[N - 1][4];
    int64_t labels[N];

    clustr_context *context;
    if (clustr_context_create(NULL, &context) != CLUSTR_OK)
        return 1;
    clustr_status status = clustr_linkage(context, &points, NULL, &merges[0][0], NULL);
    if (status == CLUSTR_OK)
        status = clustr_cut_count(context, &merges[0][0], N, 3, labels);

    if (status != CLUSTR_OK)
        (void)fprintf(stderr, "%s\n", clustr_context_message(context));
    for (int i = 0; i < N - 1 && status == CLUSTR_OK; i++)
        printf("%g and %g merge at %g\n", merges[i][0], merges[i][1], merges[i][2]);
    for (int i = 0; i < N && status == CLUSTR_OK; i++)
        printf("point %d is in cluster %d\n", i, (int)labels[i]);
    clustr_context_destroy(context);
    return status;
}
