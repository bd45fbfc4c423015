#include "eigen/subspace.h"

#include "eigen/symmetric.h"

#include <math.h>

enum {
    X,
    W,
    P,
    PARTS
};

/* The matrices that are carried from one step to the next. */
enum {
    ZERO,
    P_BY_MASS,
    P_BY_ENERGY,
    P_WITH_X,
    CARRIED
};

/* The right side of an inner product. Those with L x come from those with the residuals, which are
 * small and so accurate. */
enum side {
    BY_MASS,
    RESIDUAL,
    BY_ENERGY
};

/* The products that are taken from the blocks. The rest follow from the last step: the
 * residuals are orthogonal to p, and the products of p are carried over. */
static const struct term {
    int left, right;
    enum side side;
} TERMS[] = {
    {X, X, BY_MASS},  {X, X, RESIDUAL},  {X, W, BY_MASS}, {W, W, BY_MASS},
    {W, X, RESIDUAL}, {W, W, BY_ENERGY}, {P, W, BY_MASS}, {P, W, BY_ENERGY},
};

/* The places of two of them, both by mass. */
enum {
    X_WITH_X = 0,
    X_WITH_W = 2
};

/* How many of them a step on so many parts takes. */
static const int64_t TERMS_FOR_PARTS[] = {0, 2, 6, 8};

/* About the square root of the rounding of each precision, as errors are carried from step to step.
 */
static const double INDEPENDENCE_FLOAT32 = 1e-4;
static const double INDEPENDENCE_FLOAT64 = 1e-8;

static clustr_status allocate_matrices(clustr_context *context, struct subspace *subspace)
{
    const int64_t width = subspace->laplacian.width;
    struct ritz *ritz = &subspace->ritz;
    ALLOCATE_ZEROS(context, subspace->values, width);
    ALLOCATE(context, subspace->norms, width);
    ALLOCATE(context, subspace->sums, COUNT_OF(TERMS) * (width + 1) * width);
    ALLOCATE_ZEROS(context, subspace->carried, CARRIED * width * width);
    ALLOCATE(context, subspace->offset, width);
    ALLOCATE_SIZED(context, subspace->converted, PARTS * width + 1,
                   row_bytes(&subspace->laplacian));
    ALLOCATE(context, ritz->energy, PARTS * width * PARTS * width);
    ALLOCATE(context, ritz->mass, PARTS * width * PARTS * width);
    ALLOCATE(context, ritz->values, width);
    ALLOCATE(context, ritz->vectors, width * PARTS * width);
    return CLUSTR_OK;
}

clustr_status clu_subspace_create(clustr_context *context, const struct eigenproblem *problem,
                                  int64_t type, struct subspace *subspace)
{
    const struct graph *graph = problem->graph;
    const int64_t width = block_width(problem);
    *subspace = (struct subspace){
        .problem = problem, .active = MIN(width, dimension_of(problem)), .parts = 1};
    subspace->ritz.count = subspace->active;
    subspace->ritz.width = width;
    subspace->ritz.independence =
        type == CLUSTR_FLOAT32 ? INDEPENDENCE_FLOAT32 : INDEPENDENCE_FLOAT64;
    TRY(clu_total_mass(context, problem, &subspace->volume));
    TRY(clu_laplacian_create(context, graph, problem->tau, type, width, &subspace->laplacian));
    void **blocks[] = {&subspace->x, &subspace->p, &subspace->correction.r, &subspace->correction.w,
                       &subspace->correction.spare};
    for (int64_t i = 0; i < COUNT_OF(blocks); i++)
        TRY(clu_block_create(context, &subspace->laplacian, blocks[i]));
    return allocate_matrices(context, subspace);
}

clustr_status clu_subspace_measure(clustr_context *context, struct subspace *subspace)
{
    return clu_residuals(context, &subspace->laplacian, subspace->x, subspace->values,
                         subspace->correction.r, subspace->norms);
}

static double *sums_of(const struct subspace *subspace, int64_t term)
{
    return subspace->sums + term * (subspace->laplacian.width + 1) * subspace->laplacian.width;
}

static double *carried(const struct subspace *subspace, int which)
{
    return subspace->carried + which * subspace->laplacian.width * subspace->laplacian.width;
}

static clustr_status take_products(clustr_context *context, struct subspace *subspace)
{
    const struct laplacian *laplacian = &subspace->laplacian;
    const struct correction *correction = &subspace->correction;
    if (subspace->parts > W) {
        for (int64_t j = 0; j < laplacian->width; j++)
            set_coefficients(laplacian, j, 0, 1, 0, 0);
        TRY(clu_sweep(context, laplacian,
                      (struct sweep){.x = correction->w, .y = correction->spare}));
    }
    const void *parts[] = {subspace->x, correction->w, subspace->p};
    struct product products[COUNT_OF(TERMS)];
    for (int64_t i = 0; i < COUNT_OF(TERMS); i++) {
        const struct term term = TERMS[i];
        const void *rights[] = {parts[term.right], correction->r, correction->spare};
        products[i] =
            (struct product){parts[term.left], term.side == BY_MASS ? laplacian->masses : NULL,
                             rights[term.side], .lower = term.left == term.right};
    }
    return clu_grams(context, laplacian, products, TERMS_FOR_PARTS[subspace->parts],
                     subspace->sums);
}

/* The last step should have left x orthonormal. If its basis was too nearly dependent for that,
 * what it carries over for p is wrong too, and the errors would grow from step to step. */
static bool has_drifted(const struct subspace *subspace)
{
    const int64_t width = subspace->laplacian.width;
    double worst = 0;
    for (int64_t i = 0; i < subspace->active; i++)
        for (int64_t j = 0; j <= i; j++)
            worst = fmax(worst, fabs(sums_of(subspace, X_WITH_X)[i * width + j] - (i == j)));
    return worst > subspace->ritz.independence;
}

/* Where the constant solution is to be left out, x and w are taken as if centred: x too, or what
 * rounding leaves of a constant in it would grow. `means` gets what that subtracts. */
static void find_means(const struct subspace *subspace, double *means)
{
    const int64_t width = subspace->laplacian.width;
    for (int part = X; subspace->problem->tau == 0 && part < MIN(subspace->parts, P); part++) {
        const double *totals = sums_of(subspace, part == W ? X_WITH_W : X_WITH_X) + width * width;
        for (int64_t j = 0; j < width; j++)
            means[part * width + j] = totals[j] / subspace->volume;
    }
}

/* Of two mirrored entries it uses the one in the lower column, where the residual is smaller. */
static void enter_term(struct subspace *subspace, struct term term, const double *sums)
{
    const struct ritz *ritz = &subspace->ritz;
    const int64_t width = subspace->laplacian.width;
    double *matrix = term.side == BY_MASS ? ritz->mass : ritz->energy;
    for (int64_t i = 0; i < width; i++)
        for (int64_t j = 0; j < (term.left == term.right ? i + 1 : width); j++) {
            const int64_t row = term.left * width + i;
            const int64_t column = term.right * width + j;
            double entry = sums[i * width + j];
            if (term.side == RESIDUAL)
                entry += ritz->mass[row * ritz->size + column] * subspace->values[j];
            matrix[row * ritz->size + column] = matrix[column * ritz->size + row] = entry;
        }
}

static void fill_matrices(struct subspace *subspace, const double *means)
{
    struct ritz *ritz = &subspace->ritz;
    const int64_t width = subspace->laplacian.width;
    ritz->size = subspace->parts * width;

    if (subspace->parts > P) {
        enter_term(subspace, (struct term){P, P, BY_MASS}, carried(subspace, P_BY_MASS));
        enter_term(subspace, (struct term){P, P, BY_ENERGY}, carried(subspace, P_BY_ENERGY));
        enter_term(subspace, (struct term){P, X, BY_MASS}, carried(subspace, P_WITH_X));
        enter_term(subspace, (struct term){P, X, RESIDUAL}, carried(subspace, ZERO));
    }
    for (int64_t t = 0; t < TERMS_FOR_PARTS[subspace->parts]; t++)
        enter_term(subspace, TERMS[t], sums_of(subspace, t));
    for (int64_t i = 0; i < ritz->size; i++)
        for (int64_t j = 0; j < ritz->size; j++)
            ritz->mass[i * ritz->size + j] -= means[i] * subspace->volume * means[j];
}

/* The new p is the part of the new x that comes from w and the old p. This finds its products,
 * under `matrix`, with the part of the new x that comes from `first` and the later parts. */
static clustr_status carry(clustr_context *context, const struct subspace *subspace,
                           const double *matrix, int first, int which)
{
    const struct ritz *ritz = &subspace->ritz;
    const int64_t width = ritz->width;
    const int64_t skipped = first * width;
    const struct matrix half = by_rows(subspace->sums, width);
    TRY(clu_multiply_promptly(
        context, (struct multiplication){{ritz->size - width, ritz->size - skipped, width},
                                         by_rows(matrix + width * ritz->size + skipped, ritz->size),
                                         by_rows(ritz->vectors + skipped * width, width),
                                         .out = half}));
    return clu_multiply_promptly(
        context, (struct multiplication){{width, ritz->size - width, width},
                                         by_columns(ritz->vectors + width * width, width),
                                         half,
                                         .out = by_rows(carried(subspace, which), width)});
}

/* In the blocks' precision: the factors of a part, or after the last the offset. */
static void *factors_of(const struct subspace *subspace, int part)
{
    const struct laplacian *laplacian = &subspace->laplacian;
    return (char *)subspace->converted + part * laplacian->width * row_bytes(laplacian);
}

static void convert_factors(const clustr_context *context, const struct subspace *subspace,
                            const double *means)
{
    const struct ritz *ritz = &subspace->ritz;
    const struct block_kernels *kernels = subspace->laplacian.kernels;
    multiply_small(context, (struct multiplication){{1, ritz->size, ritz->width},
                                                    by_rows(means, 0),
                                                    by_rows(ritz->vectors, ritz->width),
                                                    .out = by_rows(subspace->offset, 0)});
    for (int64_t j = 0; j < ritz->width; j++)
        subspace->offset[j] = -subspace->offset[j];
    kernels->from_doubles(ritz->vectors, ritz->size * ritz->width, factors_of(subspace, X));
    kernels->from_doubles(subspace->offset, ritz->width, factors_of(subspace, PARTS));
}

/* The new x and p take the places of the residuals and the spare block. */
static clustr_status move(clustr_context *context, struct subspace *subspace)
{
    const struct laplacian *laplacian = &subspace->laplacian;
    const struct correction old = subspace->correction;
    const void *blocks[] = {subspace->x, old.w, subspace->p};
    struct matrix base = by_rows(factors_of(subspace, PARTS), 0);
    struct multiplication combinations[PARTS];
    for (int i = 0; i < subspace->parts; i++) {
        const int part = (int)subspace->parts - 1 - i;
        combinations[i] = combination(laplacian, part == X ? old.r : old.spare, base, blocks[part],
                                      factors_of(subspace, part));
        base = combinations[i].out;
    }
    TRY(clu_combine(context, laplacian, combinations, subspace->parts));
    subspace->correction = (struct correction){subspace->x, old.w, subspace->p};
    subspace->x = old.r;
    subspace->p = old.spare;
    return CLUSTR_OK;
}

static clustr_status take_step(clustr_context *context, struct subspace *subspace,
                               const double *means)
{
    const struct ritz *ritz = &subspace->ritz;
    convert_factors(context, subspace, means);
    if (subspace->parts > W) {
        TRY(carry(context, subspace, ritz->mass, W, P_BY_MASS));
        TRY(carry(context, subspace, ritz->energy, W, P_BY_ENERGY));
        TRY(carry(context, subspace, ritz->mass, X, P_WITH_X));
    }
    TRY(move(context, subspace));
    memcpy(subspace->values, ritz->values, (size_t)ritz->count * sizeof *ritz->values);
    subspace->parts = MIN(subspace->parts + 1, PARTS);
    return CLUSTR_OK;
}

clustr_status clu_subspace_step(clustr_context *context, struct subspace *subspace)
{
    struct ritz *ritz = &subspace->ritz;
    double *means;
    ALLOCATE_ZEROS(context, means, PARTS * subspace->laplacian.width);
    TRY(take_products(context, subspace));
    if (subspace->parts > P && has_drifted(subspace))
        subspace->parts = P;
    find_means(subspace, means);
    fill_matrices(subspace, means);
    ritz->scale =
        subspace->parts > W ? fmax(subspace->values[subspace->active - 1], ABSOLUTE_TOLERANCE) : 1;
    TRY(clu_rayleigh_ritz(context, ritz));
    if (!ritz->broke_down)
        TRY(take_step(context, subspace, means));
    clu_free(context, means);
    return CLUSTR_OK;
}
