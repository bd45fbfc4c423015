/* Householder's reduction, LAPACK for the eigenvalues, and inverse iteration on all vectors side by
 * side. */
#include "eigen/symmetric.h"

#include "base/random.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

enum {
    /* The first finds each vector, or its group of close ones; the second cleans up after Gram and
     * Schmidt. */
    INVERSE_ITERATIONS = 2,
    /* A multiplication reports progress after so many rows. */
    ROWS_PER_HEARTBEAT = 32
};

/* These are shares of the matrix's norm. A shift lies this far below its eigenvalue, so that it
 * magnifies all the vectors of a repeated one alike. */
static const double SHIFT_BELOW = 16 * DBL_EPSILON;
/* The vectors of values that are further apart come out orthogonal, to the rounding over this. */
static const double CLOSE = 1e-4;

struct solver {
    const struct block_kernels *kernels;
    struct symmetric *problem;
    double *diagonal, *beside; /* of the tridiagonal form */
    double *factors;           /* of the reflectors, which the rows of the matrix hold */
    double *work;              /* three rows of the matrix */
    double norm;
    double *upper[3]; /* the diagonals of a triangular factor, in the shape of the vectors */
};

clustr_status clu_multiply_promptly(clustr_context *context, struct multiplication job)
{
    for (int64_t row = 0; row < job.shape.rows; row += ROWS_PER_HEARTBEAT) {
        struct multiplication part = job;
        part.shape.rows = MIN(ROWS_PER_HEARTBEAT, job.shape.rows - row);
        part.left.data = (double *)job.left.data + row * job.left.row_stride;
        part.out.data = (double *)job.out.data + row * job.out.row_stride;
        multiply_small(context, part);
        TRY(heartbeat_for(context, job.shape.depth));
    }
    return CLUSTR_OK;
}

/* Turns the first `size` values of a row into v, where I - factor v v' takes them to a multiple of
 * the last axis, and returns that multiple. */
static double make_reflector(double *v, int64_t size, double *factor)
{
    const double last = v[size - 1];
    double rest = 0;
    for (int64_t i = 0; i < size - 1; i++)
        rest += v[i] * v[i];
    *factor = 0;
    if (rest < DBL_MIN / DBL_EPSILON)
        return last;
    const double image = -copysign(sqrt(rest + last * last), last);
    v[size - 1] = last - image;
    *factor = 1 / (image * (image - last));
    return image;
}

/* Applies I - factor v v' on both sides of the leading `size` rows and columns. */
static void reflect_both_sides(const struct solver *solver, int64_t size, const double *v,
                               double factor)
{
    const int64_t stride = padded(solver->problem->size);
    const struct matrix matrix = by_rows(solver->problem->matrix, stride);
    double *w = solver->work + stride;
    solver->kernels->multiply(&(struct multiplication){
        {1, size, padded(size)}, by_rows(v, 0), matrix, .out = by_rows(w, 0)});
    double along = 0;
    for (int64_t i = 0; i < size; i++)
        along += w[i] * v[i];
    for (int64_t i = 0; i < padded(size); i++) {
        w[i] = i < size ? factor * (factor / 2 * along * v[i] - w[i]) : 0;
        w[i - stride] = w[i + stride] = v[i];
    }
    solver->kernels->multiply(&(struct multiplication){{size, 2, padded(size)},
                                                       by_columns(w - stride, stride),
                                                       by_rows(w, stride),
                                                       matrix,
                                                       matrix});
}

/* From the last row up. */
static clustr_status tridiagonalise(clustr_context *context, const struct solver *solver)
{
    const struct symmetric *problem = solver->problem;
    for (int64_t i = problem->size - 1; i > 0; i--) {
        double *row = problem->matrix + i * padded(problem->size);
        solver->diagonal[i] = row[i];
        memset(row + i, 0, (size_t)(padded(i) - i) * sizeof *row);
        solver->beside[i - 1] = make_reflector(row, i, &solver->factors[i]);
        reflect_both_sides(solver, i, row, solver->factors[i]);
        TRY(heartbeat_for(context, i));
    }
    solver->diagonal[0] = problem->matrix[0];
    return CLUSTR_OK;
}

static void find_values(struct solver *solver)
{
    struct symmetric *problem = solver->problem;
    const size_t bytes = (size_t)problem->size * sizeof(double);
    memcpy(problem->values, solver->diagonal, bytes);
    memcpy(solver->work, solver->beside, bytes);
    bool finite = true; /* given a NaN, LAPACK may print */
    for (int64_t i = 0; i < problem->size; i++)
        finite &= isfinite(solver->diagonal[i] + solver->beside[i]) != 0;
    problem->failed = !finite || LAPACKE_dsterf_work((lapack_int)problem->size, problem->values,
                                                     solver->work) != 0;
    solver->norm = fmax(fmax(-problem->values[0], problem->values[problem->size - 1]), FLT_MIN);
}

/* Eliminates row i + 1 of each shifted matrix, from whichever of that and row i has the larger
 * pivot. The first two diagonals come in with what is left of row i, and leave with the inverse
 * pivot and its neighbour. */
static void eliminate_row(const struct solver *solver, int64_t i)
{
    const struct symmetric *problem = solver->problem;
    const int64_t stride = padded(problem->count);
    double *restrict first = solver->upper[0] + i * stride;
    double *restrict second = solver->upper[1] + i * stride;
    double *restrict third = solver->upper[2] + i * stride;
    double *restrict z = problem->vectors + i * stride;
    const double diagonal = solver->diagonal[i + 1] + SHIFT_BELOW * solver->norm;
    for (int64_t j = 0; j < problem->count; j++) {
        const double rows[2][4] = {{first[j], second[j], 0, z[j]},
                                   {solver->beside[i], diagonal - problem->values[j],
                                    solver->beside[i + 1], z[j + stride]}};
        const bool swaps = fabs(rows[0][0]) < fabs(rows[1][0]);
        const double *kept = rows[swaps];
        const double *other = rows[!swaps];
        first[j] = 1 / copysign(MAX(fabs(kept[0]), DBL_EPSILON * solver->norm), kept[0]);
        second[j] = kept[1];
        third[j] = kept[2];
        z[j] = kept[3];
        const double share = other[0] * first[j];
        first[j + stride] = other[1] - share * kept[1];
        second[j + stride] = other[2] - share * kept[2];
        z[j + stride] = other[3] - share * kept[3];
    }
}

/* Divides each vector by its own shifted tridiagonal matrix. Two rows of zeros follow them. */
static void solve_shifted(const struct solver *solver)
{
    const struct symmetric *problem = solver->problem;
    const int64_t stride = padded(problem->count);
    double *const *upper = solver->upper;
    double *restrict z = problem->vectors;
    for (int64_t j = 0; j < problem->count; j++) {
        upper[0][j] = solver->diagonal[0] + SHIFT_BELOW * solver->norm - problem->values[j];
        upper[1][j] = solver->beside[0];
    }
    for (int64_t i = 0; i < problem->size; i++)
        eliminate_row(solver, i);
    for (int64_t row = (problem->size - 1) * stride; row >= 0; row -= stride)
        for (int64_t i = row; i < row + problem->count; i++)
            z[i] = (z[i] - upper[1][i] * z[i + stride] - upper[2][i] * z[i + 2 * stride]) *
                   upper[0][i];
}

/* The first `rows` values of the vectors [begin, end). */
struct part {
    int64_t begin, end, rows;
};

/* Subtracts factor v v' z from each z of a part. The values of v lie `step` apart. */
static void subtract_along(const struct solver *solver, struct part part, const double *v,
                           int64_t step, double factor)
{
    const struct symmetric *problem = solver->problem;
    const int64_t first = part.begin - part.begin % WIDTH_STEP;
    const int64_t columns = padded(part.end) - first;
    const struct matrix z = by_rows(problem->vectors + first, padded(problem->count));
    const struct matrix overlaps = by_rows(solver->work, 0);
    solver->kernels->multiply(
        &(struct multiplication){{1, part.rows, columns}, by_columns(v, step), z, .out = overlaps});
    for (int64_t j = first; j < first + columns; j++)
        solver->work[j - first] *= j >= part.begin && j < part.end ? -factor : 0;
    solver->kernels->multiply(
        &(struct multiplication){{part.rows, 1, columns}, by_rows(v, step), overlaps, z, z});
}

/* Gram and Schmidt's method, among the vectors of close values. */
static clustr_status orthonormalise(clustr_context *context, const struct solver *solver)
{
    struct symmetric *problem = solver->problem;
    const int64_t stride = padded(problem->count);
    for (int64_t j = 0, end = 0; j < problem->count; j++) {
        double *z = problem->vectors + j;
        double square = 0;
        for (int64_t i = 0; i < problem->size; i++)
            square += z[i * stride] * z[i * stride];
        const double scale = 1 / sqrt(square);
        problem->failed |= !isnormal(scale);
        for (int64_t i = 0; i < problem->size; i++)
            z[i * stride] *= scale;
        end = MAX(end, j + 1);
        while (end < problem->count &&
               problem->values[end] - problem->values[j] < CLOSE * solver->norm)
            end++;
        if (end > j + 1)
            subtract_along(solver, (struct part){j + 1, end, problem->size}, z, stride, 1);
        TRY(heartbeat_for(context, problem->size));
    }
    return CLUSTR_OK;
}

static clustr_status find_vectors(clustr_context *context, struct solver *solver)
{
    const struct symmetric *problem = solver->problem;
    const int64_t stride = padded(problem->count);
    for (int i = 0; i < COUNT_OF(solver->upper); i++)
        ALLOCATE(context, solver->upper[i], (problem->size + 1) * stride);
    for (int64_t row = 0; row < problem->size * stride; row += stride)
        for (int64_t i = row; i < row + problem->count; i++)
            problem->vectors[i] = random_unit(0, (uint64_t)i) - 0.5;
    for (int i = 0; i < INVERSE_ITERATIONS; i++) {
        solve_shifted(solver);
        TRY(orthonormalise(context, solver));
    }
    for (int64_t i = 1; i < problem->size; i++) {
        subtract_along(solver, (struct part){0, problem->count, i},
                       problem->matrix + i * padded(problem->size), 1, solver->factors[i]);
        TRY(heartbeat_for(context, i));
    }
    return CLUSTR_OK;
}

clustr_status clu_symmetric_eigen(clustr_context *context, struct symmetric *problem)
{
    struct solver solver = {block_kernels(context->max_isa, CLUSTR_FLOAT64), .problem = problem};
    const int64_t size = problem->size;
    ALLOCATE(context, problem->values, size);
    ALLOCATE_ZEROS(context, problem->vectors, (size + 2) * padded(problem->count));
    const uint64_t mark = clu_mark(context);
    ALLOCATE_ZEROS(context, solver.diagonal, size + 1);
    ALLOCATE_ZEROS(context, solver.beside, size + 1);
    ALLOCATE(context, solver.factors, size);
    ALLOCATE(context, solver.work, 3 * padded(size));
    TRY(tridiagonalise(context, &solver));
    find_values(&solver);
    if (!problem->failed)
        TRY(find_vectors(context, &solver));
    clu_release(context, mark);
    return CLUSTR_OK;
}
