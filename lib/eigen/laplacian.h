/* The operator L = D + tau I - W with the masses M = D + tau I, on blocks of vectors in one
 * precision, over threads and ranks. Sums are added in a fixed order. */
#ifndef EIGEN_LAPLACIAN_H
#define EIGEN_LAPLACIAN_H

#include "graph/graph.h"
#include "kernels/block/block.h"

struct laplacian {
    const struct graph *graph;
    const struct block_kernels *kernels;
    int64_t type, width;
    double tau;
    const void *weights;
    void *masses, *inverse_masses;
    double *coefficients; /* of the next sweep, for the caller to set */
    void *converted;
};

static inline size_t row_bytes(const struct laplacian *laplacian)
{
    return (size_t)(laplacian->width * laplacian->kernels->real_size);
}

static inline struct slab slab_of(const struct laplacian *laplacian, struct span span)
{
    return (struct slab){span.begin, span.end, laplacian->width};
}

/* A grain of rows, for work of about one nanosecond for each cache line of a row. */
static inline int64_t block_grain(const struct laplacian *laplacian)
{
    return grain_for(1 + (int64_t)row_bytes(laplacian) / CACHE_LINE);
}

static inline void set_coefficients(const struct laplacian *laplacian, int64_t column, double shift,
                                    double gain, double keep, double carry)
{
    double *first = laplacian->coefficients + column;
    first[SWEEP_SHIFT * laplacian->width] = shift;
    first[SWEEP_GAIN * laplacian->width] = gain;
    first[SWEEP_KEEP * laplacian->width] = keep;
    first[SWEEP_CARRY * laplacian->width] = carry;
}

clustr_status clu_laplacian_create(clustr_context *context, const struct graph *graph, double tau,
                                   int64_t type, int64_t width, struct laplacian *laplacian);

/* A block with room for the ghosts. */
clustr_status clu_block_create(clustr_context *context, const struct laplacian *laplacian,
                               void **block);

/* Runs a sweep, of which the caller sets just the scales and the blocks. It updates x's ghosts. */
clustr_status clu_sweep(clustr_context *context, const struct laplacian *laplacian,
                        struct sweep sweep);

/* r = L x - M x diag(values), and the norm of each column under the inverse of M. */
clustr_status clu_residuals(clustr_context *context, const struct laplacian *laplacian, void *x,
                            const double *values, void *r, double *norms);

/* For each product, width + 1 rows of sums, as from the gram kernel. */
clustr_status clu_grams(clustr_context *context, const struct laplacian *laplacian,
                        const struct product *products, int64_t count, double *sums);

/* The diagonal of a product. */
clustr_status clu_dots(clustr_context *context, const struct laplacian *laplacian,
                       struct product product, double *sums);

/* The multiplication that sets the block `out` to base + block factors. */
static inline struct multiplication combination(const struct laplacian *laplacian, void *out,
                                                struct matrix base, const void *block,
                                                const void *factors)
{
    const int64_t width = laplacian->width;
    return (struct multiplication){{laplacian->graph->n, width, width},
                                   by_rows(block, width),
                                   by_rows(factors, width),
                                   base,
                                   by_rows(out, width)};
}

/* Applies combinations in turn, row by row. */
clustr_status clu_combine(clustr_context *context, const struct laplacian *laplacian,
                          const struct multiplication *combinations, int64_t count);

/* Applies one whose block is also its `out`. */
clustr_status clu_combine_in_place(clustr_context *context, const struct laplacian *laplacian,
                                   struct multiplication combination);

#endif
