/* k-means on float32 rows, on every allowed CPU. */
#include <clustr/clustr.h>

#include <stdio.h>

enum {
    N = 6,
    K = 2
};

int main(void)
{
    const float xy[N][2] = {{1, 1}, {2, 1}, {3, 4}, {10, 9}, {11, 12}, {12, 9}};
    const clustr_matrix points =
        CLUSTR_INIT(clustr_matrix, .data = xy, .rows = N, .columns = 2, .type = CLUSTR_FLOAT32);
    const clustr_context_options threads =
        CLUSTR_INIT(clustr_context_options, .threads = CLUSTR_THREADS_AUTO);
    clustr_context *context;
    if (clustr_context_create(&threads, &context) != CLUSTR_OK)
        return 1;

    const clustr_kmeans_options options = CLUSTR_INIT(clustr_kmeans_options, .seed = 7);
    clustr_kmeans_report report = {.size = sizeof report};
    int64_t labels[N];
    double centers[K][2];
    const clustr_status status =
        clustr_kmeans(context, &points, K, &options, labels, &centers[0][0], &report);

    if (status == CLUSTR_OK) {
        for (int i = 0; i < N; i++)
            printf("point %d belongs to (%g, %g)\n", i, centers[labels[i]][0],
                   centers[labels[i]][1]);
        printf("inertia %g\n", report.inertia);
    } else {
        (void)fprintf(stderr, "%s\n", clustr_context_message(context));
    }
    clustr_context_destroy(context);
    return status;
}
