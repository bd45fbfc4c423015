/* How close the hot kernels come to the machine's limits. Each job, mostly a whole public call,
 * spends most of its time in one kernel, and its preparation counts against it. */
#include "eigen/laplacian.h"
#include "exec/parallel.h"
#include "machine.h"
#include "support/support.h"

#include <stdio.h>

enum {
    THREADS = 2,
    TURNS = 5,
    BAND = 2048, /* entries in a row of the graph */
    REPEATS = 100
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

/* The operator of a graph that joins each vertex to the next `band`, and two float32 blocks with
 * the points' values. */
static clustr_status make_operator(clustr_context *context, const clustr_matrix *points,
                                   int64_t band, struct graph *graph, struct laplacian *laplacian,
                                   void *blocks[2])
{
    const int64_t n = points->rows;
    TRY(clu_graph_create(context, n, graph));
    for (int64_t i = 0; i < n; i++)
        graph->volumes[i] = (double)(graph->offsets[i + 1] = band);
    TRY(clu_graph_reserve(context, false, graph));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < band; j++)
            graph->columns[i * band + j] = (int32_t)(MIN(i, n - band) + j);
    TRY(clu_laplacian_create(context, graph, 0, CLUSTR_FLOAT32, points->columns, laplacian));
    for (int i = 0; i < 2; i++) {
        TRY(clu_block_create(context, laplacian, &blocks[i]));
        laplacian->kernels->from_doubles(points->data, n * points->columns, blocks[i]);
    }
    return CLUSTR_OK;
}

static clustr_status repeat_product(clustr_context *context, const clustr_matrix *points,
                                    bool sparse)
{
    struct graph graph;
    struct laplacian laplacian;
    void *blocks[2];
    double *sums;
    TRY(make_operator(context, points, sparse ? BAND : 1, &graph, &laplacian, blocks));
    ALLOCATE(context, sums, (points->columns + 1) * points->columns);
    for (int64_t j = 0; j < points->columns; j++)
        set_coefficients(&laplacian, j, 0, 1, 0, 0);
    const struct product product = {.left = blocks[0], .right = blocks[1]};
    for (int i = 0; i < REPEATS; i++)
        TRY(sparse ? clu_sweep(context, &laplacian, (struct sweep){.x = blocks[0], .y = blocks[1]})
                   : clu_grams(context, &laplacian, &product, 1, sums));
    return CLUSTR_OK;
}

static double sparse_products(clustr_context *context, const clustr_matrix *points)
{
    assert_ok(context, clu_begin(context, IN_THIS_PROCESS));
    assert_ok(context, clu_end(context, repeat_product(context, points, true)));
    return (double)(points->rows * BAND * REPEATS) * sizeof(int32_t);
}

static double inner_products(clustr_context *context, const clustr_matrix *points)
{
    assert_ok(context, clu_begin(context, IN_THIS_PROCESS));
    assert_ok(context, clu_end(context, repeat_product(context, points, false)));
    return (double)(points->rows * points->columns * points->columns * REPEATS);
}

static const struct job JOBS[] = {
    {"linkage by tiles, 16k×256", "multiply-adds", peak_multiply_adds, 16000, 256, tiles},
    {"linkage of a condensed matrix, 10k items", "bytes", peak_reading, 10000, 5000, sweeps},
    {"three steps of k-means, 50k×256, k=512", "multiply-adds", peak_multiply_adds, 50000, 256,
     lloyd},
    {"assigning 200k×256 to 8 centres", "bytes", peak_reading, 200000, 256, assignment},
    {"sparse products of 20M entries with 4 vectors", "bytes", peak_reading, 10000, 4,
     sparse_products},
    {"inner products of two blocks, 20k×64", "multiply-adds", peak_multiply_adds, 20000, 64,
     inner_products},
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
