/* A point's nearest outsider is the first on its list. Where the list has none, its floor usually
 * shows that the point cannot beat its component's best edge. Only the rest go on a quest. */
#include "mst/round.h"

#include "exec/collective.h"

enum {
    SPAN_POINTS = 4096,
    SPAN_SEEKERS = 64,
    /* One span of seekers in so many goes first, so that the others start with good bounds. */
    SCOUTING_STEP = 16,
    /* Ranks share their bounds once components have about this many points. Smaller ones seldom
     * reach across ranks, and there are too many of them. */
    SHARED_BOUND_POINTS = 16
};

static double bound_of(const struct round *round, int32_t point)
{
    return atomic_load_explicit(&round->choices[round->components[point]].bound,
                                memory_order_relaxed);
}

static struct keyed head_edge(const struct round *round, int32_t point)
{
    const int32_t *ids = round->finder->ids;
    return edge_of(ids[point], ids[head_of(round, point)], *weight_of(round, point));
}

static bool beats(const struct round *round, int32_t point, int32_t rival)
{
    if (*weight_of(round, point) != *weight_of(round, rival))
        return *weight_of(round, point) < *weight_of(round, rival);
    return edge_precedes(head_edge(round, point), head_edge(round, rival));
}

/* The point's head and weight must then stay as they are for the rest of the round. */
static void offer(const struct round *round, int32_t point)
{
    struct choice *choice = &round->choices[round->components[point]];
    int32_t rival = atomic_load_explicit(&choice->point, memory_order_acquire);
    while (rival < 0 || beats(round, point, rival))
        if (atomic_compare_exchange_weak(&choice->point, &rival, point)) {
            const double bound = MIN(bound_of(round, point), *weight_of(round, point));
            atomic_store_explicit(&choice->bound, bound, memory_order_relaxed);
            return;
        }
}

/* Drops the insiders from the front of a list, and brings the point's weight up to date. */
static void advance_list(const struct round *round, int32_t point)
{
    int32_t *list = list_of(&round->finder->lists, point);
    int dropped = 0;
    while (list[dropped] >= 0 && round->components[list[dropped]] == round->components[point])
        dropped++;
    const int32_t head = list[dropped];
    double *weight = weight_of(round, point);
    if (head < 0)
        *weight = MAX(*weight, floor_weight(head));
    else if (dropped > 0 || *weight < 0)
        *weight = finder_weight(round->finder, point, head);
    int32_t shifted[2 * KEY_GROUP] = {0};
    memcpy(shifted, list, KEY_GROUP * sizeof *list);
    memcpy(list, shifted + dropped, KEY_GROUP * sizeof *list);
}

/* The points of a span that may yet have their component's best edge, but have run out of list. */
struct gathering {
    const struct round *round;
    int32_t *counts; /* for each span; they lie at its start in `seekers` */
};

static void read_lists(void *argument, struct span span)
{
    const struct gathering *gathering = argument;
    const struct round round = *gathering->round;
    int32_t *seekers = round.seekers + span.begin;
    int32_t count = 0;
    for (int64_t i = span.begin; i < span.end; i++) {
        const int32_t point = (int32_t)(round.finder->lists.begin + i);
        if (round.weights[i] > bound_of(&round, point))
            continue;
        advance_list(&round, point);
        if (round.weights[i] > bound_of(&round, point))
            continue;
        if (head_of(&round, point) >= 0)
            offer(&round, point);
        else
            seekers[count++] = point;
    }
    gathering->counts[span.index] = count;
}

static bool may_win(const struct round *round, int32_t point)
{
    return *weight_of(round, point) <= bound_of(round, point);
}

static int64_t join_seekers(const struct gathering *gathering, int64_t spans)
{
    int32_t *seekers = gathering->round->seekers;
    int64_t count = 0;
    for (int64_t span = 0; span < spans; span++)
        for (int64_t i = 0; i < gathering->counts[span]; i++) {
            seekers[count] = seekers[span * SPAN_POINTS + i];
            count += may_win(gathering->round, seekers[count]);
        }
    return count;
}

struct outing {
    struct quest quest;
    const struct finder *finder;
    struct candidate found[MAX_SEEKERS];
    double limits[MAX_SEEKERS]; /* the weights behind the ceilings */
};

static void visit_outsider(struct quest *quest, int seeker, int32_t outsider)
{
    struct outing *outing = (struct outing *)quest;
    const struct finder *finder = outing->finder;
    const struct candidate candidate = {finder_weight(finder, quest->seekers[seeker], outsider),
                                        finder->ids[outsider], outsider};
    if (!candidate_precedes(candidate, outing->found[seeker]))
        return;
    outing->found[seeker] = candidate;
    for (int i = 0; i < quest->count; i++)
        if (quest->homes[i] == quest->homes[seeker] && candidate.weight < outing->limits[i]) {
            outing->limits[i] = candidate.weight;
            quest->ceilings[i] = clu_filter_ceiling(finder, quest->seekers[i], candidate.weight);
        }
}

/* Fills a quest from the front of `seekers`, and returns how many of them it has dealt with. */
static int64_t muster(const struct round *round, const int32_t *seekers, int64_t count,
                      struct outing *outing)
{
    const struct finder *finder = round->finder;
    struct quest *quest = &outing->quest;
    int64_t end = seekers[0] + finder->quest_spread;
    if (seekers[0] < finder->cloud.divide)
        end = MIN(end, finder->cloud.divide);
    int64_t taken = 0;
    for (quest->count = 0;
         taken < count && seekers[taken] < end && quest->count < finder->quest_size; taken++) {
        const int32_t point = seekers[taken];
        const double limit = bound_of(round, point);
        if (*weight_of(round, point) > limit)
            continue;
        const int i = quest->count++;
        quest->seekers[i] = point;
        quest->homes[i] = round->components[point];
        quest->ceilings[i] = clu_filter_ceiling(finder, point, limit);
        outing->limits[i] = limit;
        outing->found[i] = (struct candidate){INFINITY, INT32_MAX, -1};
    }
    return taken;
}

/* A quest saw everything up to a seeker's limit. What it found there is the nearest outsider, and
 * becomes the seeker's list; otherwise the limit is a new floor. */
static void record_outing(const struct round *round, const struct outing *outing)
{
    for (int i = 0; i < outing->quest.count; i++) {
        const int32_t point = outing->quest.seekers[i];
        if (outing->found[i].weight > outing->limits[i]) {
            *weight_of(round, point) = ordered_to_double(double_to_ordered(outing->limits[i]) + 1);
            continue;
        }
        int32_t *list = list_of(&round->finder->lists, point);
        list[1] = list[0];
        list[0] = outing->found[i].point;
        *weight_of(round, point) = outing->found[i].weight;
        offer(round, point);
    }
}

struct campaign {
    const struct round *round;
    bool scouting;
};

static void send_seekers(void *argument, struct span span)
{
    const struct campaign *campaign = argument;
    const struct round *round = campaign->round;
    if ((span.index % SCOUTING_STEP == 0) != campaign->scouting)
        return;
    struct outing outing = {.quest = {.components = round->components, .visit = visit_outsider},
                            .finder = round->finder};
    for (int64_t next = span.begin; next < span.end;) {
        next += muster(round, round->seekers + next, span.end - next, &outing);
        if (outing.quest.count > 0)
            round->finder->seek(round->finder, &outing.quest, span.worker);
        record_outing(round, &outing);
    }
}

static clustr_status share_bounds(clustr_context *context, const struct round *round)
{
    if (clu_ranks(context) == 1 || round->count * SHARED_BOUND_POINTS > round->finder->cloud.n)
        return CLUSTR_OK;
    int64_t *bounds;
    ALLOCATE(context, bounds, round->count);
    for (int64_t i = 0; i < round->count; i++)
        bounds[i] = double_to_ordered(round->choices[i].bound);
    TRY(clu_all_reduce(context, bounds, round->count, CLUSTR_REDUCE_MIN));
    for (int64_t i = 0; i < round->count; i++)
        atomic_init(&round->choices[i].bound, ordered_to_double(bounds[i]));
    clu_free(context, bounds);
    return CLUSTR_OK;
}

static void clear_choices(void *argument, struct span span)
{
    const struct round *round = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        atomic_init(&round->choices[i].point, -1);
        atomic_init(&round->choices[i].bound, INFINITY);
    }
}

clustr_status clu_choose_edges(clustr_context *context, struct round *round)
{
    struct finder *finder = round->finder;
    const int64_t own = finder->lists.end - finder->lists.begin;
    const int64_t spans = divide_up(own, SPAN_POINTS);
    struct gathering gathering = {.round = round};
    ALLOCATE(context, gathering.counts, spans);
    TRY(clu_parallel(context, round->count, grain_for(1), clear_choices, round));
    TRY(clu_parallel(context, own, SPAN_POINTS, read_lists, &gathering));
    TRY(share_bounds(context, round));
    const int64_t seekers = join_seekers(&gathering, spans);
    clu_free(context, gathering.counts);

    if (seekers > 0)
        TRY(finder->set_components(context, finder, round->components));
    TRY(clu_parallel(context, seekers, SPAN_SEEKERS, send_seekers,
                     &(struct campaign){round, true}));
    TRY(share_bounds(context, round));
    return clu_parallel(context, seekers, SPAN_SEEKERS, send_seekers,
                        &(struct campaign){round, false});
}
