/* A point's nearest outsider is the first on its list. Where the list has none, its floor usually
 * shows that the point cannot beat its component's best edge. Only the rest go on a quest. */
#include "mst/round.h"

#include "exec/collective.h"

enum {
    /* Ranks share their bounds once components have about this many points. Smaller ones seldom
     * reach across ranks, and there are too many of them. */
    SHARED_BOUND_POINTS = 16
};

static bool head_is_outside(const struct round *round, int32_t point)
{
    return round->components[round->heads.points[point]] != round->components[point];
}

static void read_lists(void *argument, struct span span)
{
    const struct round round = *(const struct round *)argument;
    const struct window all = {round.components, 0, (int32_t)round.finder->cloud.n};
    int32_t *listed = round.listed + span.begin;
    int32_t count = round.listed_counts[span.index];
    clu_refresh_heads(round.heads, all, listed, count, round.seekers + span.begin);
    round.listed_counts[span.index] = count = clu_drop_exhausted(round.heads, listed, count);
    for (int32_t i = 0; i < count; i++)
        lower_bound(&round, listed[i]);
}

/* Of the points that may have their component's best edge, those that know it offer it. */
static void sort_contenders(void *argument, struct span span)
{
    const struct round round = *(const struct round *)argument;
    const int32_t first = (int32_t)round.finder->lists.begin;
    int32_t *seekers = round.seekers + span.begin;
    int32_t contenders[BLOCK_POINTS] = {0};
    int32_t count = 0;
    for (int32_t point = first + (int32_t)span.begin; point < first + span.end; point++) {
        contenders[count] = point;
        count += may_win(&round, point);
    }
    int32_t knowing = 0;
    int32_t seeking = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t point = contenders[knowing] = seekers[seeking] = contenders[i];
        const bool knows = head_is_outside(&round, point);
        knowing += knows;
        seeking += !knows;
    }
    for (int32_t i = 0; i < knowing; i++) {
        offer(&round, contenders[i]);
        lower_bound(&round, contenders[i]);
    }
    round.seeker_counts[span.index] = seeking;
}

static int64_t join_seekers(const struct round *round, int64_t spans)
{
    int64_t count = 0;
    for (int64_t span = 0; span < spans; count += round->seeker_counts[span++])
        memmove(round->seekers + count, round->seekers + span * BLOCK_POINTS,
                (size_t)round->seeker_counts[span] * sizeof *round->seekers);
    return count;
}

static clustr_status share_bounds(clustr_context *context, const struct round *round)
{
    if (clu_ranks(context) == 1 || round->count * SHARED_BOUND_POINTS > round->finder->cloud.n)
        return CLUSTR_OK;
    int64_t *bounds;
    ALLOCATE(context, bounds, round->count);
    for (int64_t i = 0; i < round->count; i++)
        bounds[i] = round->choices[i].bound;
    TRY(clu_all_reduce(context, bounds, round->count, CLUSTR_REDUCE_MIN));
    for (int64_t i = 0; i < round->count; i++)
        atomic_init(&round->choices[i].bound, bounds[i]);
    clu_free(context, bounds);
    return CLUSTR_OK;
}

static void clear_choices(void *argument, struct span span)
{
    const struct round *round = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        atomic_init(&round->choices[i].point, -1);
        atomic_init(&round->choices[i].bound, double_to_ordered(INFINITY));
    }
}

struct proposal {
    int32_t point, head;
    double weight;
};

struct ballot {
    const struct round *round;
    const struct proposal *proposals;
};

static void take_proposals(void *argument, struct span span)
{
    const struct ballot *ballot = argument;
    const struct round *round = ballot->round;
    for (int64_t i = span.begin; i < span.end; i++) {
        const struct proposal proposal = ballot->proposals[i];
        if (proposal.point >= round->finder->lists.begin &&
            proposal.point < round->finder->lists.end)
            continue;
        round->heads.points[proposal.point] = proposal.head;
        round->heads.weights[proposal.point] = proposal.weight;
        offer(round, proposal.point);
    }
}

static clustr_status share_choices(clustr_context *context, const struct round *round)
{
    if (clu_ranks(context) == 1)
        return CLUSTR_OK;
    const uint64_t mark = clu_mark(context);
    struct proposal *own;
    int64_t count = 0;
    ALLOCATE(context, own, MIN(round->count, own_points(round)));
    for (int64_t component = 0; component < round->count; component++) {
        const int32_t point = round->choices[component].point;
        if (point >= 0)
            own[count++] =
                (struct proposal){point, round->heads.points[point], round->heads.weights[point]};
    }
    struct parcels all;
    TRY(clu_all_gather(context, own, count, sizeof *own, &all));
    TRY(clu_parallel(context, all.starts[clu_ranks(context)], grain_for(5), take_proposals,
                     &(struct ballot){round, all.items}));
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_choose_edges(clustr_context *context, struct round *round)
{
    const int64_t own = own_points(round);
    TRY(clu_parallel(context, round->count, grain_for(1), clear_choices, round));
    TRY(clu_parallel(context, own, BLOCK_POINTS, read_lists, round));
    TRY(share_bounds(context, round));
    TRY(clu_parallel(context, own, BLOCK_POINTS, sort_contenders, round));
    const int64_t seekers = join_seekers(round, divide_up(own, BLOCK_POINTS));
    if (seekers > 0)
        TRY(round->finder->set_components(context, round->finder, round->components));
    TRY(clu_send_seekers(context, round, seekers, true));
    TRY(share_bounds(context, round));
    TRY(clu_send_seekers(context, round, seekers, false));
    return share_choices(context, round);
}
