/* The search for outsiders by points whose lists have run out. */
#include "mst/round.h"

enum {
    SPAN_SEEKERS = MAX_SEEKERS,
    /* One span of seekers in so many goes first, so that the others start with good bounds. */
    SCOUTING_STEP = 16,
    /* After so many visits in vain a quest is among ties, which no margin can prune: two clusters
     * can be so far apart that all their pairs have one weight. It then prunes by id as well. */
    TIE_STORM = 256
};

struct outing {
    struct quest quest;
    const struct finder *finder;
    int64_t worker, vain_visits;
    struct candidate found[MAX_SEEKERS];
    double limits[MAX_SEEKERS]; /* the weights behind the ceilings */
};

static uint32_t screen_node(struct quest *quest, uint32_t seekers, int32_t node)
{
    const struct outing *outing = (const struct outing *)quest;
    for (uint32_t left = seekers; left;) {
        const int i = take_bit(&left);
        const struct candidate best =
            outing->finder->best_in(outing->finder, quest->seekers[i], node, outing->worker);
        if (best.weight > outing->limits[i] || !candidate_precedes(best, outing->found[i]))
            seekers &= ~(UINT32_C(1) << i);
    }
    return seekers;
}

static void visit_outsider(struct quest *quest, int seeker, int32_t outsider)
{
    struct outing *outing = (struct outing *)quest;
    const struct finder *finder = outing->finder;
    const struct candidate candidate = {finder_weight(finder, quest->seekers[seeker], outsider),
                                        finder->ids[outsider], outsider};
    if (!candidate_precedes(candidate, outing->found[seeker])) {
        if (++outing->vain_visits == TIE_STORM && finder->best_in)
            quest->screen = screen_node;
        return;
    }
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
        if (!may_win(round, point))
            continue;
        const double limit = bound_of(round, point);
        const int i = quest->count++;
        quest->seekers[i] = point;
        quest->homes[i] = round->components[point];
        quest->ceilings[i] = clu_filter_ceiling(finder, point, limit);
        outing->limits[i] = limit;
        outing->found[i] = (struct candidate){INFINITY, INT32_MAX, -1};
    }
    quest->screen = NULL;
    outing->vain_visits = 0;
    quest->home = common_component(quest->homes, 0, quest->count);
    return taken;
}

/* A quest saw everything up to a seeker's limit. What it found there is the nearest outsider, and
 * becomes the seeker's head; otherwise the limit is a new floor. */
static void record_outing(const struct round *round, const struct outing *outing)
{
    for (int i = 0; i < outing->quest.count; i++) {
        const int32_t point = outing->quest.seekers[i];
        if (outing->found[i].weight > outing->limits[i]) {
            round->heads.weights[point] =
                ordered_to_double(double_to_ordered(outing->limits[i]) + 1);
            continue;
        }
        round->heads.points[point] = outing->found[i].point;
        round->heads.weights[point] = outing->found[i].weight;
        offer(round, point);
        lower_bound(round, point);
    }
}

struct campaign {
    const struct round *round;
    int64_t count;
    bool scouting;
};

static void send_seekers(void *argument, struct span task)
{
    const struct campaign *campaign = argument;
    const struct round *round = campaign->round;
    const int64_t span = campaign->scouting ? task.index * SCOUTING_STEP
                                            : task.index + task.index / (SCOUTING_STEP - 1) + 1;
    const int64_t end = MIN((span + 1) * SPAN_SEEKERS, campaign->count);
    struct outing outing = {.quest = {.components = round->components, .visit = visit_outsider},
                            .finder = round->finder,
                            .worker = task.worker};
    for (int64_t next = span * SPAN_SEEKERS; next < end;) {
        next += muster(round, round->seekers + next, end - next, &outing);
        if (outing.quest.count > 0)
            round->finder->seek(round->finder, &outing.quest, task.worker);
        round->finder->workers[task.worker].evaluated += outing.vain_visits;
        record_outing(round, &outing);
    }
}

clustr_status clu_send_seekers(clustr_context *context, const struct round *round, int64_t count,
                               bool scouts)
{
    const int64_t spans = divide_up(count, SPAN_SEEKERS);
    const int64_t scout_spans = divide_up(spans, SCOUTING_STEP);
    return clu_parallel(context, scouts ? scout_spans : spans - scout_spans, 1, send_seekers,
                        &(struct campaign){round, count, scouts});
}
