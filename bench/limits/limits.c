/* How close the hot kernels come to the machine's limits. Each job is a whole public call that
 * spends most of its time in one kernel, so its preparation counts against it. */
#include "exec/parallel.h"
#include "machine.h"
#include "support/support.h"

#include <stdio.h>

enum {
    THREADS = 2,
    TURNS = 5
};

struct job {
    const char *name, *unit;
    double (*peak)(int threads);
    int64_t n, d;
    /* Given n rows of d uniform values, returns the work done, in the peak's unit. */
    double (*run)(clustr_context *context, const clustr_matrix *points);
};

static double tiles(clustr_context *context, const clustr_matrix *points)
{
    const clustr_mst_options options = CLUSTR_INIT(clustr_mst_options, .method = CLUSTR_MST_TILES);
    clustr_mst_report report = {.size = sizeof report};
    assert_ok(context, clustr_mst(context, points, &options, NULL, &report));
    return (double)report.distances * (double)points->columns;
}

static double sweeps(clustr_context *context, const clustr_matrix *values)
{
    const clustr_distances condensed =
        CLUSTR_INIT(clustr_distances, .items = values->rows, .data = values->data);
    clustr_mst_report report = {.size = sizeof report};
    assert_ok(context, clustr_mst_of_distances(context, &condensed, NULL, &report));
    return (double)report.distances * sizeof(double);
}

/* So early, and on uniform rows, no bound rules a centre out. The filter multiplies 16-bit
 * integers, so it can pass the limit for float32. */
static double lloyd(clustr_context *context, const clustr_matrix *points)
{
    const int64_t k = 512;
    const clustr_kmeans_options options =
        CLUSTR_INIT(clustr_kmeans_options, .initial_centers = points->data, .max_steps = 3);
    clustr_kmeans_report report = {.size = sizeof report};
    assert_ok(context, clustr_kmeans(context, points, k, &options, NULL, NULL, &report));
    return (double)((report.steps + 1) * points->rows * k * points->columns);
}

static double assignment(clustr_context *context, const clustr_matrix *points)
{
    const clustr_matrix centers = matrix_of(points->data, 8, points->columns);
    int64_t *labels = NEW(int64_t, points->rows);
    assert_ok(context,
              clustr_kmeans_assign(context, points, &centers, CLUSTR_EUCLIDEAN, labels, NULL));
    free(labels);
    return (double)(points->rows * points->columns) * sizeof(double);
}

static const struct job JOBS[] = {
    {"linkage by tiles, 16k×256", "multiply-adds", peak_multiply_adds, 16000, 256, tiles},
    {"linkage of a condensed matrix, 10k items", "bytes", peak_reading, 10000, 5000, sweeps},
    {"three steps of k-means, 50k×256, k=512", "multiply-adds", peak_multiply_adds, 50000, 256,
     lloyd},
    {"assigning 200k×256 to 8 centres", "bytes", peak_reading, 200000, 256, assignment},
};

static double best_rate(clustr_context *context, const struct job *job)
{
    double *rows = uniform_points(1, job->n, job->d);
    const clustr_matrix points = matrix_of(rows, job->n, job->d);
    double best = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        const double start = clu_seconds();
        const double work = job->run(context, &points);
        best = fmax(best, work / (clu_seconds() - start));
    }
    free(rows);
    return best;
}

int main(void)
{
    clustr_context *context;
    if (clustr_context_create(&CLUSTR_INIT(clustr_context_options, .threads = THREADS), &context))
        return 1;
    puts("| job | counted | 10⁹ a second | the machine's limit | share |");
    puts("| --- | --- | ---: | ---: | ---: |");
    for (const struct job *job = JOBS; job < JOBS + COUNT_OF(JOBS); job++) {
        const double before = job->peak(THREADS);
        const double rate = best_rate(context, job);
        const double peak = fmax(before, job->peak(THREADS));
        printf("| %s | %s | %.0f | %.0f | %.0f%% |\n", job->name, job->unit, rate / 1e9, peak / 1e9,
               100 * rate / peak);
    }
    clustr_context_destroy(context);
    return 0;
}
