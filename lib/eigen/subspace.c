#include "eigen/subspace.h"

#include <cblas.h>
#include <math.h>

enum {
    X,
    W,
    P,
    PARTS
};

/* The right side of an inner product. The products with L x come from those with the residuals,
 * which are small and so accurate, and p' L p is carried over from the last step. */
enum side {
    BY_MASS,
    RESIDUAL,
    BY_ENERGY
};

static const struct term {
    int left, right;
    enum side side;
} TERMS[] = {
    {X, X, BY_MASS},  {X, X, RESIDUAL},  {X, W, BY_MASS},   {W, W, BY_MASS},
    {W, X, RESIDUAL}, {W, W, BY_ENERGY}, {X, P, BY_MASS},   {W, P, BY_MASS},
    {P, P, BY_MASS},  {P, X, RESIDUAL},  {P, W, BY_ENERGY},
};
static const int64_t TERMS_FOR_PARTS[] = {0, 2, 6, 11};

/* About a thousand times the rounding of each precision. */
static const double INDEPENDENCE_FLOAT32 = 1e-4;
static const double INDEPENDENCE_FLOAT64 = 1e-12;

static clustr_status allocate_matrices(clustr_context *context, struct subspace *subspace)
{
    const int64_t width = subspace->laplacian.width;
    struct ritz *ritz = &subspace->ritz;
    ALLOCATE_ZEROS(context, subspace->values, width);
    ALLOCATE(context, subspace->norms, width);
    ALLOCATE(context, subspace->sums, COUNT_OF(TERMS) * (width + 1) * width);
    ALLOCATE_ZEROS(context, subspace->step_energy, width * width);
    ALLOCATE_ZEROS(context, subspace->factors, PARTS * (width + 1) * width);
    ALLOCATE_SIZED(context, subspace->converted, PARTS * (width + 1),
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
    subspace->ritz.independence =
        type == CLUSTR_FLOAT32 ? INDEPENDENCE_FLOAT32 : INDEPENDENCE_FLOAT64;
    for (int64_t i = 0; i < graph->n; i++)
        subspace->volume += graph->volumes[i];
    TRY(clu_all_reduce_doubles(context, &subspace->volume, 1, CLUSTR_REDUCE_SUM));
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
        products[i] = (struct product){
            parts[term.left], term.side == BY_MASS ? laplacian->masses : NULL, rights[term.side]};
    }
    return clu_grams(context, laplacian, products, TERMS_FOR_PARTS[subspace->parts],
                     subspace->sums);
}

/* Where the constant solution is to be left out, the basis is taken as if centred. `means` gets
 * what that subtracts. */
static void find_means(const struct subspace *subspace, double *means)
{
    const int64_t width = subspace->laplacian.width;
    for (int64_t t = 0; t < TERMS_FOR_PARTS[subspace->parts]; t++)
        for (int64_t j = 0; TERMS[t].side == BY_MASS && j < width; j++) {
            const double total = subspace->sums[(t * (width + 1) + width) * width + j];
            means[TERMS[t].right * width + j] =
                subspace->problem->tau == 0 ? total / subspace->volume : 0;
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
    for (int64_t t = 0; t < TERMS_FOR_PARTS[subspace->parts]; t++)
        enter_term(subspace, TERMS[t], subspace->sums + t * (width + 1) * width);
    if (subspace->parts > P)
        enter_term(subspace, (struct term){P, P, BY_ENERGY}, subspace->step_energy);
    for (int64_t i = 0; i < ritz->size; i++)
        for (int64_t j = 0; j < ritz->size; j++)
            ritz->mass[i * ritz->size + j] -= means[i] * subspace->volume * means[j];
}

/* The new p is the part of the new x that comes from w and the old p. */
static void carry_step_energy(struct subspace *subspace)
{
    const struct ritz *ritz = &subspace->ritz;
    const int width = (int)subspace->laplacian.width;
    const int size = (int)ritz->size;
    const int count = (int)ritz->count;
    const int moving = size - width;
    double *half = subspace->sums;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, moving, moving, 1,
                ritz->vectors + width, size, ritz->energy + (int64_t)width * size + width, size, 0,
                half, moving);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, moving, 1, half, moving,
                ritz->vectors + width, size, 0, subspace->step_energy, width);
}

/* The offset that centres p goes with the factors of w. */
static void find_factors(struct subspace *subspace, const double *means)
{
    const struct ritz *ritz = &subspace->ritz;
    const int64_t width = subspace->laplacian.width;
    for (int64_t j = 0; j < ritz->count; j++) {
        double offsets[2] = {0, 0};
        for (int64_t part = 0; part < subspace->parts; part++)
            for (int64_t i = 0; i < width; i++) {
                const double factor = ritz->vectors[j * ritz->size + part * width + i];
                subspace->factors[(part * (width + 1) + i) * width + j] = factor;
                offsets[part != X] -= means[part * width + i] * factor;
            }
        for (int part = X; part <= W; part++)
            subspace->factors[(part * (width + 1) + width) * width + j] = offsets[part];
    }
    subspace->laplacian.kernels->from_doubles(subspace->factors, PARTS * (width + 1) * width,
                                              subspace->converted);
}

static const void *factor_row(const struct subspace *subspace, int part, int64_t row)
{
    const struct laplacian *laplacian = &subspace->laplacian;
    return (char *)subspace->converted +
           (part * (laplacian->width + 1) + row) * row_bytes(laplacian);
}

/* The new x and p take the places of the residuals and the spare block. */
static clustr_status move(clustr_context *context, struct subspace *subspace)
{
    const int64_t width = subspace->laplacian.width;
    const struct correction old = subspace->correction;
    const bool steps = subspace->parts > W;
    const struct combination combinations[] = {
        {.inputs = {old.w, subspace->parts > P ? subspace->p : NULL},
         .factors = {factor_row(subspace, W, 0), factor_row(subspace, P, 0)},
         .offset = factor_row(subspace, W, width),
         .out = old.spare},
        {.inputs = {subspace->x},
         .factors = {factor_row(subspace, X, 0)},
         .offset = factor_row(subspace, X, width),
         .addend = steps ? old.spare : NULL,
         .out = old.r}};
    TRY(clu_combine(context, &subspace->laplacian, combinations + !steps, 1 + steps));
    subspace->correction = (struct correction){subspace->x, old.w, subspace->p};
    subspace->x = old.r;
    subspace->p = old.spare;
    return CLUSTR_OK;
}

clustr_status clu_subspace_step(clustr_context *context, struct subspace *subspace)
{
    struct ritz *ritz = &subspace->ritz;
    double *means;
    ALLOCATE(context, means, PARTS * subspace->laplacian.width);
    TRY(take_products(context, subspace));
    find_means(subspace, means);
    fill_matrices(subspace, means);
    ritz->scale =
        subspace->parts > W ? fmax(subspace->values[subspace->active - 1], ABSOLUTE_TOLERANCE) : 1;
    TRY(clu_rayleigh_ritz(context, ritz));
    if (!ritz->broke_down) {
        find_factors(subspace, means);
        if (subspace->parts > W)
            carry_step_energy(subspace);
        TRY(move(context, subspace));
        memcpy(subspace->values, ritz->values, (size_t)ritz->count * sizeof *ritz->values);
        subspace->parts = MIN(subspace->parts + 1, PARTS);
    }
    clu_free(context, means);
    return CLUSTR_OK;
}
