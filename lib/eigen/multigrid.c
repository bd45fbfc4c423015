/* A W-cycle of plain aggregation with an enlarged correction (Braess). Each level is again a graph
 * with positive weights, so one kernel serves them all, accurately, whatever the weights. The
 * first level that elimination solves cheaply is the last, and it may be the finest. */
#include "eigen/elimination.h"
#include "eigen/precondition.h"
#include "graph/coarsen.h"
#include "graph/rearrange.h"

enum {
    /* In one process, each level has at most half the vertices of the last. */
    MAX_LEVELS = 48,

    LONG_ROWS = 8, /* in entries; see ONE_STEP */
    /* Values are converted this many at a time. */
    BATCH = 128
};

/* A level is visited twice for each visit above, once it is this many times smaller than the last
 * that was. Above 2, the cost of a cycle stays linear. */
static const double SHRINK_PER_DOUBLING = 2.5;
/* Of the smoothing steps, up to a 0: the inverse roots of Chebyshev's polynomials on [1/4, 2]. A
 * second step does not repay its cost on a finest level with long rows. */
static const double ONE_STEP[] = {0.889, 0};
static const double TWO_STEPS[] = {0.573, 1.976, 0};
/* A function that is constant on aggregates has too much energy, so its correction falls short.
 * Below 2, enlarging it keeps the cycle positive definite. */
static const double ENLARGEMENT = 1.7;
/* The shift in use may be this many times the one asked for. A change costs about a cycle. */
static const double STALE_SHIFT = 8;
/* Across ranks, coarsening ends if it keeps more than this share of the vertices. */
static const double STUCK = 0.9;

struct level {
    struct graph graph;
    struct laplacian laplacian;
    double *diagonal; /* of D - W */
    double *leaks;    /* tau times the vertices merged into each */
    void *scales;     /* the inverse of the shifted diagonal */
    struct correction blocks;
    const double *damping;
    int visits, visited;
    struct groups groups; /* of the level above */
    /* The first small level is gathered. Its rows wait here, on the ranks that made them. */
    void *staging;
    struct route route;
};

struct multigrid {
    struct level levels[MAX_LEVELS];
    int count;
    struct elimination *elimination; /* of the last level, or NULL */
    double shift;
};

static void find_diagonal(void *argument, struct span span)
{
    const struct level *level = argument;
    const struct graph *graph = &level->graph;
    for (int64_t row = span.begin; row < span.end; row++) {
        double sum = 0;
        const struct edges edges = edges_of(graph, row);
        for (int64_t e = 0; e < edges.count; e++)
            sum += edges.ends[e] != row ? weight_of(edges, e) : 0;
        level->diagonal[row] = sum;
    }
}

static clustr_status add_leaks(clustr_context *context, struct level *level)
{
    ALLOCATE_ZEROS(context, level->leaks, level->groups.count);
    for (int64_t i = 0; i < level[-1].graph.n; i++)
        level->leaks[level->groups.of[i]] += level[-1].leaks[i];
    return CLUSTR_OK;
}

static clustr_status gather_level(clustr_context *context, size_t row_size, struct level *level)
{
    const struct graph spread = level->graph;
    const double *leaks = level->leaks;
    ALLOCATE_SIZED(context, level->staging, spread.n, row_size);
    TRY(clu_gather_graph(context, &spread, &level->graph, &level->route));
    ALLOCATE(context, level->leaks, level->graph.n);
    TRY(clu_route_send(context, &level->route, leaks, sizeof *leaks, level->leaks));
    clu_set_alone(context, true);
    return CLUSTR_OK;
}

static clustr_status prepare_smoother(clustr_context *context, struct level *level)
{
    const struct graph *graph = &level->graph;
    ALLOCATE(context, level->diagonal, graph->n);
    ALLOCATE_SIZED(context, level->scales, graph->n, (size_t)level->laplacian.kernels->real_size);
    return clu_parallel(context, graph->n, row_grain(graph, 1), find_diagonal, level);
}

/* Completes a level of which the groups and graph are made. */
static clustr_status equip(clustr_context *context, const struct laplacian *finest,
                           struct level *level)
{
    TRY(add_leaks(context, level));
    if (level->graph.shared && is_small(&level->graph))
        TRY(gather_level(context, row_bytes(finest), level));
    TRY(clu_laplacian_create(context, &level->graph, 0, finest->type, finest->width,
                             &level->laplacian));
    TRY(clu_block_create(context, &level->laplacian, &level->blocks.r));
    TRY(clu_block_create(context, &level->laplacian, &level->blocks.w));
    TRY(clu_block_create(context, &level->laplacian, &level->blocks.spare));
    return prepare_smoother(context, level);
}

static clustr_status start_finest(clustr_context *context, const struct laplacian *laplacian,
                                  struct level *level)
{
    const int64_t n = laplacian->graph->n;
    *level = (struct level){.graph = *laplacian->graph, .laplacian = *laplacian, .visits = 1};
    level->damping =
        level->graph.total_entries > LONG_ROWS * level->graph.total ? ONE_STEP : TWO_STEPS;
    level->laplacian.tau = 0;
    ALLOCATE_SIZED(context, level->laplacian.masses, n, (size_t)laplacian->kernels->real_size);
    ALLOCATE(context, level->leaks, n);
    for (int64_t i = 0; i < n; i++)
        level->leaks[i] = laplacian->tau;
    return prepare_smoother(context, level);
}

clustr_status clu_multigrid_create(clustr_context *context, const struct laplacian *laplacian,
                                   struct multigrid **multigrid)
{
    ALLOCATE_ZEROS(context, *multigrid, 1);
    struct level *levels = (*multigrid)->levels;
    TRY(start_finest(context, laplacian, levels));
    const bool alone = context->alone;
    int count = 1;
    for (int64_t doubled_at = levels[0].graph.total_entries; count < MAX_LEVELS; count++) {
        TRY(clu_elimination_plan(context, &levels[count - 1].laplacian,
                                 &(*multigrid)->elimination));
        if ((*multigrid)->elimination)
            break;
        const struct graph *fine = &levels[count - 1].graph;
        struct level *level = &levels[count];
        TRY(clu_aggregate(context, fine, &level->groups));
        TRY(clu_contract(context, fine, &level->groups, &level->graph));
        if (level->graph.total <= 1 || (double)level->graph.total > STUCK * (double)fine->total)
            break;
        const bool doubles =
            (double)level->graph.total_entries * SHRINK_PER_DOUBLING <= (double)doubled_at;
        doubled_at = doubles ? level->graph.total_entries : doubled_at;
        level->visits = doubles ? 2 : 1;
        level->damping = TWO_STEPS;
        TRY(equip(context, laplacian, level));
    }
    clu_set_alone(context, alone);
    (*multigrid)->count = count;
    return CLUSTR_OK;
}

struct scaling {
    const struct level *level;
    double shift;
};

/* The masses of a level take in the shift and the leaks, so that its sweeps shift by 1. */
static void find_scales(void *argument, struct span span)
{
    const struct scaling *job = argument;
    const struct level *level = job->level;
    const struct block_kernels *kernels = level->laplacian.kernels;
    for (int64_t begin = span.begin; begin < span.end; begin += BATCH) {
        const int64_t count = MIN(BATCH, span.end - begin);
        double masses[BATCH];
        double scales[BATCH];
        for (int64_t i = 0; i < count; i++) {
            masses[i] = job->shift * level->graph.volumes[begin + i] + level->leaks[begin + i];
            scales[i] = 1 / (level->diagonal[begin + i] + masses[i]);
        }
        kernels->from_doubles(masses, count,
                              (char *)level->laplacian.masses + begin * kernels->real_size);
        kernels->from_doubles(scales, count, (char *)level->scales + begin * kernels->real_size);
    }
}

/* y = keep x + gain scales (A x - r), where A is the level's shifted operator. */
static clustr_status step(clustr_context *context, const struct level *level, double gain,
                          double keep, struct sweep sweep)
{
    for (int64_t j = 0; j < level->laplacian.width; j++)
        set_coefficients(&level->laplacian, j, 1, gain, keep, 0);
    sweep.r = level->blocks.r;
    return clu_sweep(context, &level->laplacian, sweep);
}

/* Jacobi steps on the level's solution w, which is taken as zero if `fresh`. */
static clustr_status smooth(clustr_context *context, struct level *level, bool fresh)
{
    struct correction *blocks = &level->blocks;
    for (int i = 0; level->damping[i] != 0; i++) {
        void *next = blocks->spare;
        TRY(step(context, level, -level->damping[i], 1,
                 (struct sweep){
                     .scales = level->scales, .x = fresh && i == 0 ? NULL : blocks->w, .y = next}));
        blocks->spare = blocks->w;
        blocks->w = next;
    }
    return CLUSTR_OK;
}

/* The two transfers take the coarser of their levels. */

static void restrict_rows(void *argument, struct span span)
{
    const struct level *level = argument;
    level->laplacian.kernels->add_members(level[-1].blocks.spare, level->groups.starts,
                                          level->groups.members, slab_of(&level->laplacian, span),
                                          level->staging ? level->staging : level->blocks.r);
}

static void prolong_rows(void *argument, struct span span)
{
    const struct level *level = argument;
    level->laplacian.kernels->add_groups(level->staging ? level->staging : level->blocks.w,
                                         level->groups.of, level->visits == 2 ? ENLARGEMENT : 1,
                                         slab_of(&level->laplacian, span), level[-1].blocks.w);
}

/* Hands the residual of the level above down. */
static clustr_status descend(clustr_context *context, struct level *level)
{
    const struct level *above = level - 1;
    TRY(step(context, above, -1, 0,
             (struct sweep){.x = above->blocks.w, .y = above->blocks.spare}));
    const int64_t members = divide_up(MAX(1, above->graph.n), MAX(1, level->groups.count));
    TRY(clu_parallel(context, level->groups.count,
                     divide_up(block_grain(&above->laplacian), members), restrict_rows, level));
    level->visited = 0;
    if (!level->staging)
        return CLUSTR_OK;
    return clu_route_send(context, &level->route, level->staging, row_bytes(&level->laplacian),
                          level->blocks.r);
}

static clustr_status ascend(clustr_context *context, struct level *level)
{
    if (level->staging)
        TRY(clu_route_return(context, &level->route, level->blocks.w, row_bytes(&level->laplacian),
                             level->staging));
    return clu_parallel(context, level[-1].graph.n, block_grain(&level->laplacian), prolong_rows,
                        level);
}

static clustr_status set_shift(clustr_context *context, struct multigrid *multigrid, double shift)
{
    const struct level *level = multigrid->levels;
    multigrid->shift = shift;
    for (; level < multigrid->levels + multigrid->count - !!multigrid->elimination; level++)
        TRY(clu_parallel(context, level->graph.n, grain_for(2), find_scales,
                         &(struct scaling){level, shift}));
    if (multigrid->elimination)
        clu_elimination_factor(multigrid->elimination, level->leaks, shift);
    return CLUSTR_OK;
}

/* Makes all the visits to the last level. */
static clustr_status solve_coarsest(clustr_context *context, const struct multigrid *multigrid,
                                    struct level *level)
{
    if (multigrid->elimination)
        clu_elimination_solve(multigrid->elimination, level->blocks.r, level->blocks.w);
    for (int i = 0; !multigrid->elimination && i < 2 * level->visits; i++)
        TRY(smooth(context, level, i == 0));
    level->visited = level->visits;
    return CLUSTR_OK;
}

clustr_status clu_multigrid_cycle(clustr_context *context, struct multigrid *multigrid,
                                  double shift, struct correction *correction)
{
    struct level *finest = multigrid->levels;
    struct level *coarsest = finest + multigrid->count - 1;
    if (shift * STALE_SHIFT < multigrid->shift || multigrid->shift == 0)
        TRY(set_shift(context, multigrid, shift));
    finest->blocks = *correction;
    finest->visited = 0;
    /* A visit smooths, has the level below correct, and smooths again. */
    for (struct level *level = finest; finest->visited == 0;) {
        while (level < coarsest) {
            TRY(smooth(context, level, level->visited == 0));
            TRY(descend(context, ++level));
        }
        TRY(solve_coarsest(context, multigrid, level));
        for (; level > finest && level->visited == level->visits; level->visited++) {
            TRY(ascend(context, level--));
            TRY(smooth(context, level, false));
        }
    }
    *correction = finest->blocks;
    return CLUSTR_OK;
}
