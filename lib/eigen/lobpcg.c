/* The block solver: LOBPCG, in float32 for as long as that can resolve the eigenvalues.
 *
 * A polynomial preconditioner is best where the wanted eigenvalues are not small, as in social
 * graphs. Multigrid takes over where they turn out small, or the graph's diameter foretells it.
 * The start is random, so that no eigenvector is left out of it. */
#include "eigen/subspace.h"

#include <float.h>
#include <math.h>

enum {
    /* So many steps without a gain are a stall. */
    PATIENCE_FLOAT32 = 6,
    PATIENCE_FLOAT64 = 25,
    /* After a stall or a breakdown, a new start often succeeds. */
    RUNS_FLOAT64 = 3,
    /* With fewer vertices than this for each column, the blocks are too nearly dependent for
     * float32. */
    VERTICES_PER_COLUMN = 5,
    /* Its matrices are indexed by LAPACK in 32 bits. */
    MAX_WIDTH = 10000,
    FEW_VERTICES = 10000, /* see DOUBT */
    /* In a block at least this wide, dense work outweighs the sparse products. */
    WIDE = 16,
    /* Beside a polynomial, the last step p saves less than it costs a wide block, unless this many
     * steps show that convergence is slow. */
    STEPS_WITHOUT_P = 6,
    /* Random values are converted this many at a time. */
    BATCH = 256
};

/* Multigrid takes over when the block's last value falls below this. It takes more and lighter
 * steps than a polynomial, so in a wide block the bar is lower in proportion. */
static const double MESH_LIKE = 0.01;
/* Its shift, over that value. A shift keeps far smaller eigenvalues from taking over all columns.
 */
static const double SHIFT = 0.01;
/* About how far r' w can fall short of r' inverse(L) r after one cycle. */
static const double CYCLE_SHORTFALL = 2;
/* The last value stands in for the first beyond the block, and may be too high: trust this share of
 * the gap to it. */
static const double TRUSTED_GAP = 0.5;
/* An eigenvalue just below a crowd of others shows in the residuals only by its vector's share of
 * the random start, which grows as the root of the width. So they count this many times more, over
 * that root, on a graph that is small enough for another digit to cost little. */
static const double DOUBT = 20;
/* The error of an unsettled block counts as at least this many times what is allowed. One is
 * unsettled if its last value has just fallen by the second factor; see is_unsettled(). */
static const double UNSETTLED_EXCESS = 2;
static const double PLUNGE = 100;
/* On a nearly dependent basis, a value's rounding can be this share of its fall in the last step.
 */
static const double FALL_ROUNDING = 1e-3;
/* The spectrum is taken to end so many deviations above 1, which in a dense graph is far below 2,
 * or this factor above the highest value yet seen. */
static const double DEVIATIONS = 6;
static const double HEADROOM = 1.05;
/* An error has fallen clearly if it is below this share of the least so far. */
static const double CLEAR_FALL = 0.9;
/* Float32 serves for errors and masses down to these. An error counts as a share of its own value,
 * as it is, and as a share of the block's last value. */
static const double FLOAT32_TOLERANCE = 1e-6;
static const double FLOAT32_ERROR = 2e-12;
static const double FLOAT32_SPREAD = 1e-9;
static const double FLOAT32_MASS = 1e-12;

struct solve {
    struct subspace subspace;
    struct multigrid *multigrid;
    double *energies;       /* r' w */
    double *earlier_values; /* before the last step */
    double highest;         /* a guess at the top of the spectrum */
    int64_t steps, gained_at;
    int64_t drawn_at; /* the step at which the vectors were random, and their values assumed */
    double least_excess, least_trace, first_excess;
    /* Of all steps. A column that rounding has spoilt starts again, with a far higher value. */
    double least_last;
};

static double last_value(const struct subspace *subspace)
{
    return subspace->values[subspace->active - 1];
}

static double allowed_error(const struct subspace *subspace, int64_t j)
{
    return fmax(subspace->problem->tolerance * subspace->values[j], ABSOLUTE_TOLERANCE);
}

/* Small residuals say nothing of an eigenvector that the block has yet to find. Random vectors have
 * them where nearly all eigenvalues are 1, as in a wide kernel; and the first corrections lose a
 * direction if they are nearly dependent. The next step finds it in the residuals. */
static bool is_unsettled(const struct solve *solve)
{
    const struct subspace *subspace = &solve->subspace;
    const int64_t age = solve->steps - solve->drawn_at;
    return age == 0 || (age == 1 && subspace->ritz.dependent) ||
           solve->earlier_values[subspace->active - 1] >
               PLUNGE * fmax(last_value(subspace), ABSOLUTE_TOLERANCE);
}

/* The worst ratio of a wanted eigenvalue's error to what is allowed. The error is at most the
 * residual, and at most its square over the gap (Kato and Temple). With `energies`, the residual's
 * rough part, which costs an eigenvalue little, is discounted. */
static double excess_error(const struct solve *solve, const double *energies)
{
    const struct subspace *subspace = &solve->subspace;
    const double doubt = subspace->problem->graph->total > FEW_VERTICES
                             ? 1
                             : fmax(1, DOUBT / sqrt((double)subspace->active));
    const double beyond = fmin(solve->least_last, last_value(subspace));
    double worst = is_unsettled(solve) ? UNSETTLED_EXCESS : 0;
    for (int64_t j = 0; j < subspace->problem->count; j++) {
        double residual = subspace->norms[j];
        if (energies && energies[j] > 0)
            residual = fmin(residual, sqrt(CYCLE_SHORTFALL * last_value(subspace) * energies[j]));
        residual *= doubt;
        const double gap = TRUSTED_GAP * (beyond - subspace->values[j]);
        const double error = gap > residual ? residual * residual / gap : residual;
        const double excess = fmin(error, fabs(subspace->values[j])) / allowed_error(subspace, j);
        worst = isfinite(residual) ? fmax(worst, excess) : INFINITY;
    }
    return worst;
}

/* On a mesh, the last value ends up near the block's width over the square of the diameter. */
static double foreseen_last_value(const struct subspace *subspace)
{
    const double depth = (double)subspace->problem->depth;
    const bool foretells = subspace->problem->tau == 0 && depth > 0;
    return fmin(last_value(subspace),
                foretells ? (double)subspace->active / (depth * depth) : INFINITY);
}

/* Where there are weights, the diameter can foretell a value that is far too low. */
static double choose_shift(const struct subspace *subspace)
{
    const double last = is_weighted(subspace->problem->graph) ? last_value(subspace)
                                                              : foreseen_last_value(subspace);
    return SHIFT * fmax(last, ABSOLUTE_TOLERANCE);
}

/* Sets the corrections, unless they are not needed, and finds the excess error. */
static clustr_status correct(clustr_context *context, struct solve *solve, double *excess)
{
    struct subspace *subspace = &solve->subspace;
    struct correction *correction = &subspace->correction;
    const double last = last_value(subspace);
    if (solve->steps != solve->drawn_at)
        solve->least_last = fmin(solve->least_last, last);
    *excess = excess_error(solve, NULL);
    if (*excess <= 1)
        return CLUSTR_OK;
    if (!solve->multigrid &&
        foreseen_last_value(subspace) < MESH_LIKE * fmin(1, WIDE / (double)subspace->active))
        TRY(clu_multigrid_create(context, &subspace->laplacian, &solve->multigrid));
    if (!solve->multigrid && subspace->active >= WIDE && solve->steps < STEPS_WITHOUT_P)
        subspace->parts = 2; /* x and w */
    if (!solve->multigrid)
        return clu_chebyshev(context, &subspace->laplacian, subspace->values,
                             (struct landmarks){last, subspace->ritz.beyond[0], solve->highest},
                             correction);
    TRY(clu_multigrid_cycle(context, solve->multigrid, choose_shift(subspace), correction));
    TRY(clu_dots(context, &subspace->laplacian,
                 (struct product){.left = correction->r, .right = correction->w}, solve->energies));
    *excess = excess_error(solve, solve->energies);
    return CLUSTR_OK;
}

/* A gain is a clear fall in the error, or in the values, whose errors can rise while they fall. */
static bool has_stalled(struct solve *solve, double excess)
{
    const struct subspace *subspace = &solve->subspace;
    double trace = 0;
    for (int64_t j = 0; j < subspace->problem->count; j++)
        trace += log(fmax(subspace->values[j], ABSOLUTE_TOLERANCE));
    if (excess < CLEAR_FALL * solve->least_excess ||
        trace < solve->least_trace - subspace->problem->tolerance) {
        solve->least_excess = fmin(solve->least_excess, excess);
        solve->least_trace = fmin(solve->least_trace, trace);
        solve->gained_at = solve->steps;
    }
    return solve->steps - solve->gained_at >
           (subspace->laplacian.type == CLUSTR_FLOAT64 ? PATIENCE_FLOAT64 : PATIENCE_FLOAT32);
}

/* Then rounding can spoil the least value, however small its residual is. */
static bool needs_float64(const struct subspace *subspace)
{
    return subspace->laplacian.type == CLUSTR_FLOAT32 &&
           allowed_error(subspace, 0) < fmax(FLOAT32_ERROR, FLOAT32_SPREAD * last_value(subspace));
}

/* A step on x alone carries no errors from earlier steps. One comes before a success where those
 * can matter: on the problems that get float64, and if a value has just fallen so far that it may
 * still have the rounding of the earlier one. */
static bool needs_refreshing(const struct solve *solve)
{
    const struct subspace *subspace = &solve->subspace;
    bool doubtful = subspace->laplacian.type == CLUSTR_FLOAT64;
    for (int64_t j = 0; j < subspace->problem->count; j++)
        doubtful |= allowed_error(subspace, j) <
                    fmax(FLOAT32_TOLERANCE * solve->earlier_values[j],
                         FALL_ROUNDING * (solve->earlier_values[j] - subspace->values[j]));
    return doubtful && subspace->ritz.size > subspace->laplacian.width;
}

static clustr_status report_progress(clustr_context *context, struct solve *solve)
{
    solve->first_excess = fmax(solve->first_excess, fmin(solve->least_excess, DBL_MAX));
    const double done = fmin(1, fmax(0, 1 - log(solve->least_excess) / log(solve->first_excess)));
    return clu_progress(context, "finding eigenvectors", done, done);
}

/* A random vector's residual is the spectrum's deviation. But a complete graph is mostly a kernel,
 * whose spectrum ends at 1; if it is not, the next step shows that. */
static double guess_highest(const struct subspace *subspace)
{
    return subspace->problem->graph->complete
               ? 1
               : 1 + DEVIATIONS * subspace->norms[subspace->active - 1];
}

/* *stalled comes in true. */
static clustr_status iterate(clustr_context *context, struct solve *solve, bool *stalled)
{
    struct subspace *subspace = &solve->subspace;
    solve->multigrid = NULL;
    solve->gained_at = solve->steps;
    solve->least_excess = solve->least_trace = INFINITY;

    for (;; solve->steps++) {
        memcpy(solve->earlier_values, subspace->values, (size_t)subspace->active * sizeof(double));
        TRY(clu_subspace_step(context, subspace));
        if (subspace->ritz.broke_down)
            return CLUSTR_OK;
        TRY(clu_subspace_measure(context, subspace));
        if (solve->steps == 0)
            solve->highest = guess_highest(subspace);
        solve->highest = fmax(solve->highest, HEADROOM * subspace->ritz.beyond[1]);
        if (needs_float64(subspace))
            return CLUSTR_OK;
        double excess;
        TRY(correct(context, solve, &excess));
        if (excess <= 1 && needs_refreshing(solve)) {
            subspace->parts = 1;
            continue;
        }
        *stalled = !(excess <= 1);
        if (excess <= 1 || has_stalled(solve, excess))
            return CLUSTR_OK;
        if (solve->steps >= subspace->problem->max_steps)
            return FAIL(&context->error, CLUSTR_NOT_CONVERGED,
                        "the block solver did not converge in %" PRId64
                        " steps: an eigenvalue's error may be %.3g times its tolerance",
                        solve->steps, excess);
        TRY(report_progress(context, solve));
    }
}

/* Each vertex has an equal share of each vector's mass. One draw gives four values of 16 bits. */
static void randomise_rows(void *argument, struct span span)
{
    const struct solve *solve = argument;
    const struct subspace *subspace = &solve->subspace;
    const struct laplacian *laplacian = &subspace->laplacian;
    const uint64_t key = subspace->problem->seed + (uint64_t)solve->steps; /* a new start differs */
    const int64_t width = laplacian->width;
    double batch[BATCH];
    int64_t filled = 0;
    char *to = (char *)subspace->x + span.begin * row_bytes(laplacian);
    for (int64_t row = span.begin; row < span.end; row++) {
        const double scale = 0x1p-15 / sqrt(mass_of(subspace->problem, row));
        for (int64_t j = 0; j < width; j += 4) {
            const uint64_t place = (uint64_t)((laplacian->graph->first + row) * width + j);
            const uint64_t bits = random_bits(key, place);
            for (int i = 0; i < 4; i++)
                batch[filled++] = j + i < subspace->active ? scale * (int16_t)(bits >> 16 * i) : 0;
            if (filled == BATCH || (row + 1 == span.end && j + 4 == width)) {
                laplacian->kernels->from_doubles(batch, filled, to);
                to += filled * laplacian->kernels->real_size;
                filled = 0;
            }
        }
    }
}

struct widening {
    const struct laplacian *laplacian;
    const char *from;
    double *to;
};

static void widen_rows(void *argument, struct span span)
{
    const struct widening *job = argument;
    const int64_t width = job->laplacian->width;
    job->laplacian->kernels->to_doubles(job->from + span.begin * row_bytes(job->laplacian),
                                        (span.end - span.begin) * width,
                                        job->to + span.begin * width);
}

static clustr_status widen(clustr_context *context, const struct laplacian *laplacian,
                           const void *from, double *to)
{
    return clu_parallel(context, laplacian->graph->n, block_grain(laplacian), widen_rows,
                        &(struct widening){laplacian, from, to});
}

/* Random vectors have values near 1. Taking that as exact spares a product, and leaves the first
 * step just to make them orthonormal. */
static clustr_status start_at_random(clustr_context *context, struct solve *solve)
{
    struct subspace *subspace = &solve->subspace;
    const struct laplacian *laplacian = &subspace->laplacian;
    const int64_t n = laplacian->graph->n;
    for (int64_t j = 0; j < subspace->active; j++)
        subspace->values[j] = 1;
    TRY(clu_zero(context, subspace->correction.r, n * (int64_t)row_bytes(laplacian)));
    return clu_parallel(context, n, grain_for(laplacian->width), randomise_rows, solve);
}

/* For a subspace in float64. */
static clustr_status start_from(clustr_context *context, const struct eigenpairs *pairs,
                                struct subspace *subspace)
{
    TRY(widen(context, &subspace->laplacian, pairs->vectors, subspace->x));
    return clu_subspace_measure(context, subspace);
}

/* Iterates in one precision, from the vectors of `pairs` if `resumes`, and leaves its own there. */
static clustr_status run(clustr_context *context, const struct eigenproblem *problem, int64_t type,
                         bool resumes, struct solve *solve, struct eigenpairs *pairs, bool *stalled)
{
    const uint64_t mark = clu_mark(context);
    struct subspace *subspace = &solve->subspace;
    const struct laplacian *laplacian = &subspace->laplacian;
    TRY(clu_subspace_create(context, problem, type, subspace));
    ALLOCATE(context, solve->energies, laplacian->width);
    ALLOCATE(context, solve->earlier_values, laplacian->width);
    solve->drawn_at = resumes ? -2 : solve->steps;
    TRY(resumes ? start_from(context, pairs, subspace) : start_at_random(context, solve));
    TRY(iterate(context, solve, stalled));
    TRY(widen(context, laplacian, subspace->x, pairs->vectors));
    memcpy(pairs->values, subspace->values, (size_t)laplacian->width * sizeof *pairs->values);
    pairs->steps = solve->steps;
    pairs->residual = 0;
    for (int64_t j = 0; j < problem->count; j++)
        pairs->residual = fmax(pairs->residual, subspace->norms[j]);
    clu_release(context, mark);
    return CLUSTR_OK;
}

static clustr_status suits_float32(clustr_context *context, const struct eigenproblem *problem,
                                   bool *suits)
{
    const struct graph *graph = problem->graph;
    int64_t unfit = problem->tolerance < FLOAT32_TOLERANCE || problem->tau > 1 / FLOAT32_MASS ||
                    graph->total < VERTICES_PER_COLUMN * block_width(problem);
    for (int64_t i = 0; i < graph->n; i++)
        unfit |= graph->volumes[i] < FLOAT32_MASS;
    TRY(clu_all_reduce(context, &unfit, 1, CLUSTR_REDUCE_MAX));
    *suits = !unfit;
    return CLUSTR_OK;
}

clustr_status clu_solve_in_blocks(clustr_context *context, const struct eigenproblem *problem,
                                  struct eigenpairs *pairs, bool *stalled)
{
    if (block_width(problem) > MAX_WIDTH)
        return TOO_LARGE(context, "%" PRId64 " eigenvectors are too many for the block solver",
                         problem->count);
    struct solve solve = {.least_last = 2};
    bool single;
    TRY(suits_float32(context, problem, &single));
    bool resumes = false;
    *stalled = true;
    for (int i = !single; i <= RUNS_FLOAT64 && *stalled; i++) {
        const int64_t type = i == 0 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64;
        TRY(run(context, problem, type, resumes, &solve, pairs, stalled));
        resumes = *stalled && !solve.subspace.ritz.broke_down;
        if (!*stalled)
            TRY(clu_polish(context, problem, pairs, stalled));
    }
    return CLUSTR_OK;
}
