/* ARPACK-ng's restarted Lanczos method, on the symmetric form.
 *
 * It misses copies of a repeated eigenvalue and reports success. So what it finds is projected out,
 * and it runs again until it finds nothing lower. */
#include "eigen/blas.h"
#include "eigen/solvers.h"

#include <arpack.h>
#include <cblas.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A longer Lanczos basis costs more for each product, and resolves closer eigenvalues. It grows
     * fourfold whenever so many restarts do not suffice. */
    FIRST_BASIS = 32,
    LONGEST_BASIS = 512,
    RESTARTS_PER_BASIS = 100,
    /* ARPACK's work array has about this squared, in 32-bit integers. */
    MAX_BASIS = 46000,
    /* Between looks at the lock, and at whether the host has cancelled. */
    LOCK_WAIT_NANOSECONDS = 1000000
};

/* ARPACK looks for the greatest of TOP - lambda, so that what is projected out, at 0, lies below.
 */
static const double TOP = 3;
/* The residual of the first try. It settles eigenvalues from this over their tolerance. */
static const double FIRST_RESIDUAL = 1e-8;

/* A value is new if it is lower than the last by this share of its tolerance. */
static const double NEWS = 0.1;

/* ARPACK keeps the state of a solve in static variables. So it has a lock: the id of the process
 * that is using it, or 0. */
static _Atomic pid_t arpack_holder;
static _Atomic uintptr_t holding_thread; /* or 0 */

struct search {
    const struct eigenproblem *problem;
    int64_t n;
    double *scales; /* 1 / sqrt(mass) */
    double *known;  /* the null vector, and then the `found` eigenvectors */
    double *values; /* of those eigenvectors, rising */
    double *overlaps;
    double *scaled; /* the vector that is being multiplied, times `scales` */
    double *product;
    int64_t found, restarts, basis;
    double residual;
};

/* One run of ARPACK. */
struct run {
    a_int wanted, basis, max_restarts;
    double *start, *vectors, *values, *work, *small_work;
    a_int *selection;
    uint64_t key; /* of its random starts */
    bool converged;
};

static void project(const struct search *search, double *vector)
{
    const int n = (int)search->n;
    const int known = (int)search->found + 1;
    cblas_dgemv(CblasColMajor, CblasTrans, n, known, 1, search->known, n, vector, 1, 0,
                search->overlaps, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, known, -1, search->known, n, search->overlaps, 1, 1,
                vector, 1);
}

static void multiply_rows(void *argument, struct span span)
{
    const struct search *search = argument;
    const struct graph *graph = search->problem->graph;
    for (int64_t row = span.begin; row < span.end; row++) {
        double sum = 0;
        const struct edges edges = edges_of(graph, row);
        for (int64_t e = 0; e < edges.count; e++)
            sum += weight_of(edges, e) * search->scaled[edges.ends[e]];
        search->product[row] = (TOP - 1) * search->product[row] + search->scales[row] * sum;
    }
}

static clustr_status multiply(clustr_context *context, struct search *search, const double *x,
                              double *y)
{
    const int64_t n = search->n;
    memcpy(y, x, (size_t)n * sizeof *y);
    project(search, y);
    for (int64_t i = 0; i < n; i++)
        search->scaled[i] = search->scales[i] * y[i];
    search->product = y;
    TRY(clu_parallel(context, n, row_grain(search->problem->graph, 1), multiply_rows, search));
    project(search, y);
    /* Given a NaN, ARPACK prints, or ends the process. */
    for (int64_t i = 0; i < n; i++)
        if (!isfinite(y[i]))
            return FAIL(&context->error, CLUSTR_NOT_CONVERGED,
                        "a product for ARPACK is not finite");
    return clu_heartbeat(context);
}

static void draw_start(const struct search *search, uint64_t key, double *start)
{
    for (int64_t i = 0; i < search->n; i++)
        start[i] = random_unit(key, (uint64_t)i) - 0.5;
}

/* When the basis comes to span an invariant subspace, ARPACK draws a new start from a seed that the
 * process shares, and asks for its product with request -1. It gets that of one of ours instead. */
static clustr_status run_locked(clustr_context *context, struct search *search, struct run *run)
{
    const a_int n = (a_int)search->n;
    const a_int small_size = run->basis * (run->basis + 8);
    const double tolerance = search->residual / TOP;
    a_int parameters[11] = {[0] = 1, [2] = run->max_restarts, [3] = 1, [6] = 1};
    a_int places[11] = {0};
    a_int request = 0;
    a_int info = 1; /* the first start is ours too */
    for (uint64_t products = 0;; products++) {
        dsaupd_c(&request, "I", n, "LA", run->wanted, tolerance, run->start, run->basis,
                 run->vectors, n, parameters, places, run->work, run->small_work, small_size,
                 &info);
        if (request != 1 && request != -1)
            break;
        double *x = run->work + places[0] - 1;
        if (request == -1 && products > 0)
            draw_start(search, random_bits(run->key, products), x);
        TRY(multiply(context, search, x, run->work + places[1] - 1));
    }
    search->restarts += MAX(1, MIN(parameters[2], run->max_restarts));
    run->converged = info == 0 && parameters[4] >= run->wanted;
    if (run->converged)
        dseupd_c(1, "A", run->selection, run->values, run->vectors, n, 0, "I", n, "LA", run->wanted,
                 tolerance, run->start, run->basis, run->vectors, n, parameters, places, run->work,
                 run->small_work, small_size, &info);
    run->converged &= info == 0;
    return CLUSTR_OK;
}

/* Waits in short spells, so that the host can cancel. If the holder is another process, this one
 * was forked from it, and the thread that would unlock does not exist here. */
static clustr_status take_lock(clustr_context *context)
{
    for (const pid_t self = getpid(); atomic_exchange(&arpack_holder, self) == self;) {
        if (holding_thread == (uintptr_t)pthread_self())
            return INVALID(context, "ARPACK is not re-entrant, so its progress callback cannot "
                                    "start another solve with it");
        (void)nanosleep(&(struct timespec){.tv_nsec = LOCK_WAIT_NANOSECONDS}, NULL);
        TRY(clu_heartbeat(context));
    }
    holding_thread = (uintptr_t)pthread_self();
    return CLUSTR_OK;
}

static clustr_status run_once(clustr_context *context, struct search *search, struct run *run)
{
    const int64_t n = search->n;
    ALLOCATE(context, run->start, n);
    ALLOCATE(context, run->vectors, n * run->basis);
    ALLOCATE(context, run->values, run->basis);
    ALLOCATE(context, run->work, 3 * n);
    ALLOCATE_ZEROS(context, run->small_work, (int64_t)run->basis * (run->basis + 8));
    ALLOCATE_ZEROS(context, run->selection, run->basis);
    run->key = random_bits(search->problem->seed, (uint64_t)search->restarts);
    draw_start(search, run->key, run->start);
    TRY(clu_prepare_blas(context));
    project(search, run->start);
    TRY(take_lock(context));
    const clustr_status status = run_locked(context, search, run);
    holding_thread = 0;
    arpack_holder = 0;
    return status;
}

/* Finds `wanted` more eigenpairs, with as long a basis as that takes. */
static clustr_status converge(clustr_context *context, struct search *search, int64_t wanted,
                              struct run *run)
{
    const uint64_t mark = clu_mark(context);
    const int64_t limit = search->problem->max_steps;
    for (run->converged = false; !run->converged;) {
        if (search->restarts >= limit)
            return FAIL(&context->error, CLUSTR_NOT_CONVERGED,
                        "ARPACK did not converge in %" PRId64 " restarts", limit);
        clu_release(context, mark);
        const bool longest = search->basis >= MIN(search->n, LONGEST_BASIS);
        *run =
            (struct run){.wanted = (a_int)wanted,
                         .basis = (a_int)MIN(search->n, search->basis + 2 * wanted),
                         .max_restarts = (a_int)MIN(limit - search->restarts,
                                                    longest ? INT32_MAX - 1 : RESTARTS_PER_BASIS)};
        TRY(run_once(context, search, run));
        if (!run->converged && !longest)
            search->basis *= 4;
    }
    return CLUSTR_OK;
}

/* Keeps an eigenpair if it is among the least so far, by a margin that matters. */
static bool admit(struct search *search, double value, const double *vector)
{
    const struct eigenproblem *problem = search->problem;
    const double margin = NEWS * MAX(problem->tolerance * value, ABSOLUTE_TOLERANCE);
    if (search->found == problem->count && value + margin >= search->values[search->found - 1])
        return false;
    search->found = MIN(search->found + 1, problem->count);
    const size_t bytes = (size_t)search->n * sizeof *vector;
    double *vectors = search->known + search->n;
    int64_t place = search->found - 1;
    for (; place > 0 && search->values[place - 1] > value; place--) {
        search->values[place] = search->values[place - 1];
        memcpy(vectors + place * search->n, vectors + (place - 1) * search->n, bytes);
    }
    search->values[place] = value;
    memcpy(vectors + place * search->n, vector, bytes);
    return true;
}

static clustr_status find_all(clustr_context *context, struct search *search)
{
    const int64_t count = search->problem->count;
    const uint64_t mark = clu_mark(context);
    search->found = 0;
    for (bool news = true; news && search->found < dimension_of(search->problem);) {
        struct run run = {0};
        TRY(converge(context, search, MAX(1, MIN(count - search->found, search->n - 1)), &run));
        news = false;
        for (int64_t j = run.wanted - 1; j >= 0; j--)
            news |= admit(search, TOP - run.values[j], run.vectors + j * search->n);
        clu_release(context, mark);
    }
    return CLUSTR_OK;
}

clustr_status clu_solve_with_arpack(clustr_context *context, const struct eigenproblem *problem,
                                    struct eigenpairs *pairs)
{
    const int64_t n = problem->graph->n;
    if (n > INT32_MAX / 3 || MIN(n, LONGEST_BASIS + 2 * problem->count) > MAX_BASIS)
        return TOO_LARGE(context,
                         "%" PRId64 " vectors of length %" PRId64 " are too many for ARPACK",
                         problem->count, n);
    struct search search = {.problem = problem,
                            .n = n,
                            .values = pairs->values,
                            .basis = FIRST_BASIS,
                            .residual = FIRST_RESIDUAL};
    ALLOCATE(context, search.scales, n);
    ALLOCATE(context, search.scaled, n);
    ALLOCATE(context, search.known, n * (problem->count + 1));
    ALLOCATE(context, search.overlaps, problem->count + 1);
    for (int64_t i = 0; i < n; i++)
        search.scales[i] = 1 / sqrt(mass_of(problem, i));
    clu_null_vector(problem, search.known);
    for (;;) {
        TRY(find_all(context, &search));
        const double needed = MAX(problem->tolerance * search.values[0], ABSOLUTE_TOLERANCE);
        if (search.residual <= needed)
            break;
        search.residual = needed / 4;
    }
    clu_store_vectors(problem, by_columns(search.known + n, n), pairs);
    pairs->steps = search.restarts;
    return CLUSTR_OK;
}
