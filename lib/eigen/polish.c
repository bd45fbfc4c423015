/* What a small residual does not ensure. */
#include "eigen/laplacian.h"
#include "eigen/solvers.h"

#include <math.h>

enum {
    /* Each reaches one edge further into a group of light vertices. */
    SETTLING_SWEEPS = 2,
    /* Each squares the error, which is at most BEYOND_REPAIR. */
    ORTHONORMAL_ROUNDS = 3
};

/* A vertex is light if it has less than this share of the mean mass. */
static const double LIGHT = 1e-3;
/* Nearer to 1, an eigenvalue's equation says too little about a single vertex. */
static const double HIGHEST_SETTLED = 0.9;
/* Only values that are less than this part of their unit vector are touched. Among light vertices
 * that carry a vector, errors would grow. */
static const double NEGLIGIBLE = 3e-4;
/* Inner products may be off by the first. Off by the second, two vectors may be one. */
static const double ORTHONORMAL = 2e-7;
static const double BEYOND_REPAIR = 1e-2;

static void settle_vertex(const struct eigenproblem *problem, const struct eigenpairs *pairs,
                          int64_t vertex)
{
    const struct graph *graph = problem->graph;
    for (int64_t j = 0; j < problem->count && pairs->values[j] <= HIGHEST_SETTLED; j++) {
        double sum = 0;
        const struct edges edges = edges_of(graph, vertex);
        for (int64_t e = 0; e < edges.count; e++)
            sum += weight_of(edges, e) / mass_of(problem, vertex) *
                   pairs->vectors[edges.ends[e] * pairs->stride + j];
        double *value = &pairs->vectors[vertex * pairs->stride + j];
        const double settled = sum / (1 - pairs->values[j]);
        if (fmax(fabs(*value), fabs(settled)) * sqrt(mass_of(problem, vertex)) < NEGLIGIBLE)
            *value = settled;
    }
}

/* The solvers weigh an error by its vertex's mass, so the value at an outlier can be off by orders
 * of magnitude. Its own equation gives it from its neighbours'. */
static clustr_status settle_light_vertices(clustr_context *context,
                                           const struct eigenproblem *problem, double mass,
                                           const struct eigenpairs *pairs)
{
    const struct graph *graph = problem->graph;
    const double bar = LIGHT * mass / (double)graph->total;
    int64_t any = false;
    for (int64_t i = 0; i < graph->n; i++)
        any |= mass_of(problem, i) < bar;
    TRY(clu_all_reduce(context, &any, 1, CLUSTR_REDUCE_MAX));
    for (int sweep = 0; any && sweep < SETTLING_SWEEPS; sweep++) {
        TRY(clu_graph_share(context, graph, pairs->vectors,
                            (size_t)pairs->stride * sizeof(double)));
        for (int64_t i = 0; i < graph->n; i++)
            if (mass_of(problem, i) < bar) {
                settle_vertex(problem, pairs, i);
                TRY(clu_heartbeat(context));
            }
    }
    return CLUSTR_OK;
}

/* Turns the sums from clu_grams() into the factors and offset of one step of Newton and Schulz, and
 * returns how far from orthonormal the vectors are. The guards become zero. */
static double find_repair(const struct eigenproblem *problem, double mass, int64_t width,
                          double *sums)
{
    double worst = 0;
    for (int64_t i = 0; i <= width; i++)
        for (int64_t j = 0; j < width; j++) {
            double *sum = &sums[i * width + j];
            const bool counts =
                j < problem->count && (i == width ? problem->tau == 0 : i < problem->count);
            const double error = counts ? *sum - (i == j) : 0;
            const double size = i == width ? fabs(error) / sqrt(mass) : fabs(error);
            worst = size <= worst ? worst : isfinite(size) ? size : INFINITY;
            *sum = i == width ? -error / mass : (counts && i == j) - error / 2;
        }
    return worst;
}

clustr_status clu_polish(clustr_context *context, const struct eigenproblem *problem,
                         struct eigenpairs *pairs, bool *failed)
{
    const struct graph *graph = problem->graph;
    const int64_t width = pairs->stride;
    double mass;
    struct laplacian laplacian;
    double *sums;
    TRY(clu_total_mass(context, problem, &mass));
    TRY(settle_light_vertices(context, problem, mass, pairs));
    TRY(clu_laplacian_create(context, graph, problem->tau, CLUSTR_FLOAT64, width, &laplacian));
    ALLOCATE(context, sums, (width + 1) * width);
    double error = INFINITY;
    for (int round = 0; round < ORTHONORMAL_ROUNDS && error * error > ORTHONORMAL; round++) {
        const struct product product = {pairs->vectors, laplacian.masses, .right = pairs->vectors};
        TRY(clu_grams(context, &laplacian, &product, 1, sums));
        error = find_repair(problem, mass, width, sums);
        *failed = error > BEYOND_REPAIR;
        if (*failed || error <= ORTHONORMAL)
            break;
        const struct multiplication repair = combination(
            &laplacian, pairs->vectors, by_rows(sums + width * width, 0), pairs->vectors, sums);
        TRY(clu_combine_in_place(context, &laplacian, repair));
    }
    return CLUSTR_OK;
}
