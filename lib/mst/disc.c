/* The rows are cut into s splits. An edge of the whole tree is also in the tree of any subgraph
 * that has it, so it is enough to merge the trees of the splits and of the edges between each two.
 * The paper solves the union of each two instead, and so measures a split's own pairs s - 1 times.
 *
 * A job is two splits: either the edges between them, or each one's own, which is as much work. */
#include "mst/disc.h"

#include "exec/collective.h"
#include "exec/parallel.h"
#include "mst/fetch.h"
#include "mst/solve.h"

enum {
    DEFAULT_MERGE_WAYS = 4
};

/* More splits balance better but repeat more set-up; the fewest that keep this share of the ranks'
 * time in use are taken. */
static const double WANTED_EFFICIENCY = 0.9;

struct disc {
    const struct cloud *own;
    int64_t *row_starts; /* of the ranks */
    int64_t n, splits, merge_ways, solver;
    struct forest *forest; /* what this rank has found, not yet all merged */
    int64_t capacity;
};

struct job {
    struct request rows;
    bool between;
};

static int64_t count_jobs(int64_t splits)
{
    return splits * (splits - 1) / 2 + divide_up(splits, 2);
}

static int64_t balanced_splits(int64_t ranks)
{
    for (int64_t splits = 1; splits < MAX_SPLITS; splits++) {
        const double work = (double)(splits * splits) / 2;
        const double time = splits == 1 ? 0.5 : (double)divide_up(count_jobs(splits), ranks);
        if (work >= WANTED_EFFICIENCY * time * (double)ranks)
            return splits;
    }
    return MAX_SPLITS;
}

static struct stretch split_rows(const struct disc *disc, int64_t split)
{
    return (struct stretch){part_start(disc->n, disc->splits, MIN(split, disc->splits)),
                            part_start(disc->n, disc->splits, MIN(split + 1, disc->splits))};
}

/* Jobs run through each split's pairs in turn, so that neighbours share a split and merging them
 * drops many edges. Past the last job, the splits are empty. */
static struct job job_at(const struct disc *disc, int64_t index)
{
    for (int64_t split = 0; split < disc->splits; split++) {
        if (split % 2 == 0 && index-- == 0)
            return (struct job){{{split_rows(disc, split), split_rows(disc, split + 1)}}, false};
        const int64_t other = split + 1 + index;
        if (other < disc->splits)
            return (struct job){{{split_rows(disc, split), split_rows(disc, other)}}, true};
        index = other - disc->splits;
    }
    return (struct job){0};
}

/* Solves the rows of one or two stretches, and puts the edges under their global numbers. */
static clustr_status solve_part(clustr_context *context, struct disc *disc, const double *rows,
                                struct stretch first, struct stretch second)
{
    const int64_t first_count = first.end - first.begin;
    struct cloud part = *disc->own;
    part.rows = rows;
    part.n = first_count + second.end - second.begin;
    part.divide = part.n > first_count ? first_count : 0;
    if (part.n < 2)
        return CLUSTR_OK;
    struct forest *forest = disc->forest;
    if (forest->count + part.n - 1 > disc->capacity)
        TRY(clu_kruskal(context, forest, disc->n));
    const int64_t known = forest->count;
    TRY(clu_solve(context, &part, disc->solver, forest));
    for (int64_t i = known; i < forest->count; i++) {
        int64_t ends[2] = {edge_u(forest->edges[i]), edge_v(forest->edges[i])};
        for (int end = 0; end < 2; end++)
            ends[end] += ends[end] < first_count ? first.begin : second.begin - first_count;
        forest->edges[i] =
            edge_of((int32_t)ends[0], (int32_t)ends[1], edge_weight(forest->edges[i]));
    }
    return CLUSTR_OK;
}

static clustr_status do_job(clustr_context *context, struct disc *disc, struct job job,
                            const double *rows)
{
    const struct stretch first = job.rows.stretches[0];
    const struct stretch second = job.rows.stretches[1];
    const struct stretch none = {0};
    if (job.between)
        return solve_part(context, disc, rows, first, second);
    TRY(solve_part(context, disc, rows, first, none));
    return solve_part(context, disc, rows + (first.end - first.begin) * disc->own->d, second, none);
}

/* In each wave every rank fetches and solves one job. */
static clustr_status map(clustr_context *context, struct disc *disc)
{
    const int64_t ranks = clu_ranks(context);
    struct request *requests;
    ALLOCATE(context, requests, ranks);
    for (int64_t first = 0; first < count_jobs(disc->splits); first += ranks) {
        for (int64_t rank = 0; rank < ranks; rank++)
            requests[rank] = job_at(disc, first + rank).rows;
        const struct job job = job_at(disc, first + clu_rank(context));
        double *rows;
        TRY(clu_fetch_rows(context, disc->own, disc->row_starts, requests, &rows));
        const bool was_alone = clu_set_alone(context, true);
        TRY(do_job(context, disc, job, rows));
        clu_set_alone(context, was_alone);
        clu_free(context, rows);
    }
    return CLUSTR_OK;
}

/* Sends a rank's edges to the ranks in [first, last), in equal parts, and takes what comes. */
static clustr_status send_forest(clustr_context *context, struct forest *forest, int64_t first,
                                 int64_t last)
{
    struct parcels sent = {.items = forest->edges};
    ALLOCATE_ZEROS(context, sent.starts, clu_ranks(context) + 1);
    for (int64_t rank = first; rank <= clu_ranks(context); rank++)
        sent.starts[rank] = part_start(forest->count, last - first, MIN(rank, last) - first);
    struct parcels received;
    TRY(clu_all_to_all(context, sent, sizeof *forest->edges, &received));
    clu_free(context, forest->edges);
    forest->edges = received.items;
    forest->count = received.starts[clu_ranks(context)];
    return CLUSTR_OK;
}

/* Each rank that still has edges hands them to the first of its K, until rank 0 has them all. */
static clustr_status reduce(clustr_context *context, const struct disc *disc)
{
    struct forest *forest = disc->forest;
    const int64_t rank = clu_rank(context);
    TRY(clu_kruskal(context, forest, disc->n));
    if (clu_ranks(context) == 1)
        return CLUSTR_OK;
    for (int64_t group = 1; group < clu_ranks(context);) {
        group *= disc->merge_ways;
        const int64_t leader = rank - rank % group;
        TRY(send_forest(context, forest, leader, leader + 1));
        if (forest->count > 0)
            TRY(clu_kruskal(context, forest, disc->n));
    }
    /* Dealt out first, so that rank 0 need not send the whole tree to each of the others. */
    TRY(send_forest(context, forest, 0, clu_ranks(context)));
    struct parcels tree;
    TRY(clu_all_gather(context, forest->edges, forest->count, sizeof *forest->edges, &tree));
    clu_free(context, forest->edges);
    forest->edges = tree.items;
    forest->count = disc->n - 1;
    return CLUSTR_OK;
}

clustr_status clu_disc(clustr_context *context, const struct cloud *own,
                       const clustr_mst_options *options, struct forest *forest)
{
    const int64_t ranks = clu_ranks(context);
    struct disc disc = {.own = own, .forest = forest};
    TRY(clu_number(context, own->n, &disc.row_starts));
    disc.n = disc.row_starts[ranks];
    disc.splits = options->splits ? options->splits : balanced_splits(ranks);
    disc.splits = MIN(disc.splits, disc.n);
    disc.merge_ways = options->merge_ways ? options->merge_ways : DEFAULT_MERGE_WAYS;
    disc.solver = options->method == CLUSTR_MST_DISC ? CLUSTR_MST_AUTO : options->method;

    /* Room for this rank's trees, or for K whole ones; when that fills, they are merged. */
    const int64_t waves = divide_up(count_jobs(disc.splits), ranks);
    disc.capacity = MIN(waves * 2 * divide_up(disc.n, disc.splits), disc.merge_ways * disc.n);
    ALLOCATE(context, forest->edges, disc.capacity);
    TRY(map(context, &disc));
    TRY(clu_progress(context, "merging trees", 0, 0));
    TRY(reduce(context, &disc));
    forest->method = CLUSTR_MST_DISC;
    forest->splits = disc.splits;
    return CLUSTR_OK;
}
