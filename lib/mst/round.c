/* A point's nearest outsider is the first on its list. Where the list has none, its floor usually
 * shows that the point cannot beat its component's best edge. Only the rest go on a quest. */
#include "mst/round.h"

#include "exec/collective.h"

enum {
    SPAN_POINTS = 2048,
    /* How many points ahead their lists and rows are fetched. */
    LOOKAHEAD = 24,
    /* Ranks share their bounds once components have about this many points. Smaller ones seldom
     * reach across ranks, and there are too many of them. */
    SHARED_BOUND_POINTS = 16
};

static int64_t own_points(const struct round *round)
{
    return round->finder->lists.end - round->finder->lists.begin;
}

static bool head_is_outside(const struct round *round, int32_t point)
{
    return round->components[round->heads[point]] != round->components[point];
}

/* Makes the first outsider on its list a point's head, or else the point itself. */
static bool advance(const struct round *round, int32_t point)
{
    const int32_t *list = list_of(&round->finder->lists, point);
    const int32_t home = round->components[point];
    uint32_t outside = 0;
    for (int i = 0; i < KEY_GROUP - 1; i++)
        outside |= (uint32_t)(round->components[list[i]] != home) << i;
    const int32_t head = list[__builtin_ctz(outside | 1U << (KEY_GROUP - 1))];
    round->heads[point] = head < 0 ? point : head;
    round->weights[point] = MAX(floor_weight(list[KEY_GROUP - 1]), round->weights[point]);
    return head >= 0;
}

/* Which points need each step is a matter of chance, so each loop picks out those for the next
 * without a branch. */
static void read_lists(void *argument, struct span span)
{
    const struct round round = *(const struct round *)argument;
    int32_t *listed = round.listed + span.begin;
    int32_t *stale = round.seekers + span.begin; /* not yet in use */
    int32_t stale_count = 0;
    for (int32_t i = 0, count = round.listed_counts[span.index]; i < count; i++) {
        stale[stale_count] = listed[i];
        stale_count += !head_is_outside(&round, listed[i]);
    }
    int32_t advanced = 0;
    for (int32_t i = 0; i < stale_count; i++) {
        const int32_t ahead = stale[MIN(i + LOOKAHEAD, stale_count - 1)];
        __builtin_prefetch(list_of(&round.finder->lists, ahead));
        __builtin_prefetch(finder_row(round.finder, ahead));
        __builtin_prefetch(&round.weights[ahead]);
        stale[advanced] = stale[i];
        advanced += advance(&round, stale[i]);
    }
    for (int32_t i = 0; i < advanced; i++)
        round.weights[stale[i]] = finder_weight(round.finder, stale[i], round.heads[stale[i]]);
    int32_t kept = 0;
    for (int32_t i = 0, count = round.listed_counts[span.index]; i < count; i++) {
        listed[kept] = listed[i];
        kept += round.heads[listed[i]] != listed[i];
    }
    round.listed_counts[span.index] = kept;
    for (int32_t i = 0; i < kept; i++)
        lower_bound(&round, listed[i]);
}

/* Of the points that may have their component's best edge, those that know it offer it. */
static void sort_contenders(void *argument, struct span span)
{
    const struct round round = *(const struct round *)argument;
    const int32_t first = (int32_t)round.finder->lists.begin;
    int32_t *seekers = round.seekers + span.begin;
    int32_t contenders[SPAN_POINTS] = {0};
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
        memmove(round->seekers + count, round->seekers + span * SPAN_POINTS,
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
        atomic_init(&round->choices[i].bound, weight_bits(INFINITY));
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
        round->heads[proposal.point] = proposal.head;
        round->weights[proposal.point] = proposal.weight;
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
            own[count++] = (struct proposal){point, round->heads[point], round->weights[point]};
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
    TRY(clu_parallel(context, own, SPAN_POINTS, read_lists, round));
    TRY(share_bounds(context, round));
    TRY(clu_parallel(context, own, SPAN_POINTS, sort_contenders, round));
    const int64_t seekers = join_seekers(round, divide_up(own, SPAN_POINTS));
    if (seekers > 0)
        TRY(round->finder->set_components(context, round->finder, round->components));
    TRY(clu_send_seekers(context, round, seekers, true));
    TRY(share_bounds(context, round));
    TRY(clu_send_seekers(context, round, seekers, false));
    return share_choices(context, round);
}

static void start_points(void *argument, struct span span)
{
    const struct round *round = argument;
    const int32_t first = (int32_t)round->finder->lists.begin;
    for (int32_t i = (int32_t)span.begin; i < span.end; i++) {
        round->listed[i] = round->heads[first + i] = first + i;
        round->weights[first + i] = 0;
    }
    round->listed_counts[span.index] = (int32_t)(span.end - span.begin);
}

clustr_status clu_first_round(clustr_context *context, struct finder *finder, struct round *round)
{
    const int64_t n = finder->cloud.n;
    *round = (struct round){.finder = finder, .count = n};
    ALLOCATE(context, round->components, n);
    ALLOCATE(context, round->choices, n);
    ALLOCATE(context, round->heads, n);
    ALLOCATE(context, round->weights, n);
    const int64_t own = own_points(round);
    ALLOCATE(context, round->listed, own);
    ALLOCATE(context, round->seekers, own);
    ALLOCATE(context, round->listed_counts, divide_up(own, SPAN_POINTS));
    ALLOCATE(context, round->seeker_counts, divide_up(own, SPAN_POINTS));
    for (int32_t point = 0; point < n; point++)
        round->components[point] = point;
    return clu_parallel(context, own, SPAN_POINTS, start_points, round);
}
