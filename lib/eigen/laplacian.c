#include "eigen/laplacian.h"

#include <math.h>

enum {
    /* Dense products go through this many rows at a time: they stay in the cache, and their sums in
     * float32 stay accurate. */
    TILE = 128,
    /* Each span of a product has sums of its own, which are added up by one thread. */
    MAX_PARTIAL_SUMS = 128,
    /* Roughly; it sizes the spans of dense products. */
    MULTIPLIES_PER_NANOSECOND = 32,
    /* A product with a larger block prefetches its rows, so many entries early. */
    CACHED_BYTES = 1 << 20,
    LOOK_AHEAD = 160
};

static void convert_rows(void *argument, struct span span)
{
    const struct laplacian *laplacian = argument;
    const struct block_kernels *kernels = laplacian->kernels;
    const struct graph *graph = laplacian->graph;
    for (int64_t begin = span.begin; begin < span.end; begin += TILE) {
        const int64_t count = MIN(TILE, span.end - begin);
        double masses[TILE];
        double inverses[TILE];
        for (int64_t i = 0; i < count; i++) {
            masses[i] = graph->volumes[begin + i] + laplacian->tau;
            inverses[i] = 1 / masses[i];
        }
        const int64_t place = begin * kernels->real_size;
        kernels->from_doubles(masses, count, (char *)laplacian->masses + place);
        kernels->from_doubles(inverses, count, (char *)laplacian->inverse_masses + place);
    }
    if (laplacian->weights != graph->weights) {
        const int64_t first = graph->offsets[span.begin];
        kernels->from_doubles(graph->weights + first, graph->offsets[span.end] - first,
                              (float *)laplacian->weights + first);
    }
}

clustr_status clu_laplacian_create(clustr_context *context, const struct graph *graph, double tau,
                                   int64_t type, int64_t width, struct laplacian *laplacian)
{
    const struct block_kernels *kernels = block_kernels(context->max_isa, type);
    const size_t size = (size_t)kernels->real_size;
    *laplacian = (struct laplacian){.graph = graph,
                                    .kernels = kernels,
                                    .type = type,
                                    .width = width,
                                    .tau = tau,
                                    .weights = graph->weights};
    if (graph->weights && type == CLUSTR_FLOAT32 && !graph->complete)
        ALLOCATE_SIZED(context, laplacian->weights, graph->offsets[graph->n], size);
    ALLOCATE_SIZED(context, laplacian->masses, graph->n, size);
    ALLOCATE_SIZED(context, laplacian->inverse_masses, graph->n, size);
    ALLOCATE(context, laplacian->coefficients, SWEEP_COEFFICIENTS * width);
    ALLOCATE_SIZED(context, laplacian->converted, SWEEP_COEFFICIENTS * width, size);
    const int64_t grain = laplacian->weights != graph->weights ? row_grain(graph, 1) : grain_for(2);
    return clu_parallel(context, graph->n, grain, convert_rows, laplacian);
}

clustr_status clu_block_create(clustr_context *context, const struct laplacian *laplacian,
                               void **block)
{
    const struct graph *graph = laplacian->graph;
    ALLOCATE_SIZED(context, *block, graph->n + graph->ghosts, row_bytes(laplacian));
    return CLUSTR_OK;
}

struct sweeping {
    const struct laplacian *laplacian;
    struct sweep sweep;
};

static void sweep_rows(void *argument, struct span span)
{
    const struct sweeping *job = argument;
    const struct graph *graph = job->laplacian->graph;
    struct sweep sweep = job->sweep;
    const bool cached =
        (size_t)(graph->n + graph->ghosts) * row_bytes(job->laplacian) <= CACHED_BYTES;
    if (!cached && graph->offsets[span.end] + LOOK_AHEAD <= graph->offsets[graph->n])
        sweep.look_ahead = LOOK_AHEAD;
    job->laplacian->kernels->sweep(&sweep, slab_of(job->laplacian, span));
}

clustr_status clu_sweep(clustr_context *context, const struct laplacian *laplacian,
                        struct sweep sweep)
{
    const struct graph *graph = laplacian->graph;
    laplacian->kernels->from_doubles(laplacian->coefficients, SWEEP_COEFFICIENTS * laplacian->width,
                                     laplacian->converted);
    sweep.offsets = graph->offsets;
    sweep.columns = graph->columns;
    sweep.weights = laplacian->weights;
    if (graph->complete) {
        sweep.table = table_row(graph, 0);
        sweep.order = graph->n;
    }
    sweep.masses = laplacian->masses;
    sweep.leak = laplacian->tau;
    sweep.coefficients = laplacian->converted;
    int64_t grain = block_grain(laplacian);
    if (sweep.x) {
        TRY(clu_graph_share(context, graph, (void *)sweep.x, row_bytes(laplacian)));
        grain = row_grain(graph, 1 + (int64_t)row_bytes(laplacian) / CACHE_LINE);
        grain = graph->complete ? round_up(grain, 4 * TABLE_ROWS) : grain;
    }
    return clu_parallel(context, graph->n, grain, sweep_rows, &(struct sweeping){laplacian, sweep});
}

clustr_status clu_residuals(clustr_context *context, const struct laplacian *laplacian, void *x,
                            const double *values, void *r, double *norms)
{
    for (int64_t j = 0; j < laplacian->width; j++)
        set_coefficients(laplacian, j, -values[j], 1, 0, 0);
    TRY(clu_sweep(context, laplacian, (struct sweep){.x = x, .y = r}));
    TRY(clu_dots(context, laplacian, (struct product){r, laplacian->inverse_masses, .right = r},
                 norms));
    for (int64_t j = 0; j < laplacian->width; j++)
        norms[j] = sqrt(norms[j]);
    return CLUSTR_OK;
}

struct summing {
    const struct laplacian *laplacian;
    void (*kernel)(const struct product *, struct slab, double *);
    const struct product *products;
    int64_t count, size; /* of the products, and of the sums of each */
    double *partial;     /* for each span */
};

static void sum_rows(void *argument, struct span span)
{
    const struct summing *job = argument;
    double *sums = job->partial + span.index * job->count * job->size;
    memset(sums, 0, (size_t)(job->count * job->size) * sizeof *sums);
    for (int64_t begin = span.begin; begin < span.end; begin += TILE) {
        const struct slab tile = {begin, MIN(begin + TILE, span.end), job->laplacian->width};
        for (int64_t i = 0; i < job->count; i++)
            job->kernel(&job->products[i], tile, sums + i * job->size);
    }
}

static clustr_status sum_products(clustr_context *context, struct summing job, double *sums)
{
    const int64_t n = job.laplacian->graph->n;
    const int64_t size = job.count * job.size;
    /* A span's sums take no more memory than its rows. */
    const int64_t least =
        MAX(grain_for(1 + size / MULTIPLIES_PER_NANOSECOND), size / job.laplacian->width);
    const int64_t grain = round_up(MAX(least, n / MAX_PARTIAL_SUMS), TILE);
    ALLOCATE(context, job.partial, divide_up(n, grain) * size);
    TRY(clu_parallel(context, n, grain, sum_rows, &job));
    memset(sums, 0, (size_t)size * sizeof *sums);
    for (int64_t span = 0; span < divide_up(n, grain); span++)
        for (int64_t i = 0; i < size; i++)
            sums[i] += job.partial[span * size + i];
    clu_free(context, job.partial);
    return clu_all_reduce_doubles(context, sums, size, CLUSTR_REDUCE_SUM);
}

clustr_status clu_grams(clustr_context *context, const struct laplacian *laplacian,
                        const struct product *products, int64_t count, double *sums)
{
    const int64_t size = (laplacian->width + 1) * laplacian->width;
    return sum_products(
        context, (struct summing){laplacian, laplacian->kernels->gram, products, count, size, NULL},
        sums);
}

clustr_status clu_dots(clustr_context *context, const struct laplacian *laplacian,
                       struct product product, double *sums)
{
    const int64_t size = laplacian->width;
    return sum_products(
        context, (struct summing){laplacian, laplacian->kernels->dots, &product, 1, size, NULL},
        sums);
}

struct combining {
    const struct laplacian *laplacian;
    const struct multiplication *combinations;
    int64_t count;
    char *tiles; /* one for each worker, if the combination is in place */
};

static void skip_rows(const struct laplacian *laplacian, struct matrix *matrix, int64_t rows)
{
    matrix->data = (char *)matrix->data + rows * matrix->row_stride * laplacian->kernels->real_size;
}

static void combine_rows(void *argument, struct span span)
{
    const struct combining *job = argument;
    const size_t bytes = row_bytes(job->laplacian);
    for (int64_t begin = span.begin; begin < span.end; begin += TILE)
        for (int64_t i = 0; i < job->count; i++) {
            struct multiplication tile = job->combinations[i];
            tile.shape.rows = MIN(TILE, span.end - begin);
            skip_rows(job->laplacian, &tile.left, begin);
            skip_rows(job->laplacian, &tile.base, begin);
            skip_rows(job->laplacian, &tile.out, begin);
            if (job->tiles)
                tile.left.data = memcpy(job->tiles + span.worker * TILE * bytes, tile.left.data,
                                        (size_t)tile.shape.rows * bytes);
            job->laplacian->kernels->multiply(&tile);
        }
}

static clustr_status combine(clustr_context *context, struct combining job)
{
    const int64_t multiplies = job.count * job.laplacian->width * job.laplacian->width;
    const int64_t grain = round_up(grain_for(4 + multiplies / MULTIPLIES_PER_NANOSECOND), TILE);
    return clu_parallel(context, job.laplacian->graph->n, grain, combine_rows, &job);
}

clustr_status clu_combine(clustr_context *context, const struct laplacian *laplacian,
                          const struct multiplication *combinations, int64_t count)
{
    return combine(context, (struct combining){laplacian, combinations, count, NULL});
}

clustr_status clu_combine_in_place(clustr_context *context, const struct laplacian *laplacian,
                                   struct multiplication combination)
{
    char *tiles;
    ALLOCATE_SIZED(context, tiles, context->workers * TILE, row_bytes(laplacian));
    return combine(context, (struct combining){laplacian, &combination, 1, tiles});
}
