/* Lloyd's algorithm cannot carry a centre across the data, so it leaves some groups of points with
 * two centres and others with half of one. Each round here merges the pairs of clusters that cost
 * least to merge, splits as many that gain most from it, runs Lloyd's algorithm again, and keeps
 * the result if it is better. */
#include "kmeans/search.h"

#include "base/sort.h"
#include "kmeans/split.h"

#include <math.h>

enum {
    MAX_ROUNDS = 12,
    MERGE_TILE = 12 /* rows of distances between centres that a worker holds */
};

/* A swap that gains more than it costs is sure to help. One that gains this share of its cost often
 * does, once the neighbours have adjusted. A lower share finds more, and wastes more rounds. */
static const double HOPEFUL_SHARE = 0.5;
/* The search goes on while each round lowers the inertia by this share, or by this multiple of what
 * its merges cost. The second is for many columns, where noise makes up most of the inertia. */
static const double WORTHWHILE_SHARE = 5e-3;
static const double WORTHWHILE_MULTIPLE = 1;

struct merges {
    const struct lloyd *lloyd;
    struct slabs centers;
    double *distances;     /* a tile for each worker */
    int32_t *partners;     /* for each cluster, the one that it costs least to merge with */
    struct keyed *ranking; /* clusters by that cost */
};

static void find_partner(const struct merges *merges, int64_t cluster, const double *distances)
{
    const struct lloyd *lloyd = merges->lloyd;
    const double *weights = lloyd->sums.weights;
    double least = INFINITY;
    int64_t partner = cluster == 0;
    for (int64_t other = 0; other < lloyd->k; other++) {
        const double distance = distances[other] * lloyd->data->cost_scale;
        /* No merge costs less than half the lighter cluster's move. */
        if (MIN(weights[cluster], weights[other]) * distance * distance >= 2 * least ||
            other == cluster)
            continue;
        const double cost = merge_cost(weights[cluster], weights[other], distance * distance);
        partner = cost < least ? other : partner;
        least = MIN(cost, least);
    }
    merges->partners[cluster] = (int32_t)partner;
    merges->ranking[cluster] = (struct keyed){double_to_ordered(least), cluster};
}

static void find_partners(void *argument, struct span span)
{
    const struct merges *merges = argument;
    const struct lloyd *lloyd = merges->lloyd;
    double *distances = merges->distances + span.worker * MERGE_TILE * lloyd->k;
    for (int64_t first = span.begin; first < span.end; first += MERGE_TILE) {
        const int64_t count = MIN(MERGE_TILE, span.end - first);
        lloyd->data->dense->distances(lloyd->assignment.centers + first * lloyd->data->d, count,
                                      merges->centers, distances,
                                      buffer_of(&lloyd->data->reader, span.worker));
        for (int64_t i = 0; i < count; i++)
            find_partner(merges, first + i, distances + i * lloyd->k);
    }
}

static clustr_status rank_merges(clustr_context *context, const struct lloyd *lloyd,
                                 struct merges *merges)
{
    const int64_t k = lloyd->k;
    const int64_t d = lloyd->data->d;
    *merges = (struct merges){.lloyd = lloyd};
    ALLOCATE(context, merges->partners, k);
    ALLOCATE(context, merges->ranking, 2 * k);
    const uint64_t mark = clu_mark(context);
    ALLOCATE(context, merges->distances, context->workers * MERGE_TILE * k);
    TRY(clu_slabs_create(context, lloyd->assignment.centers, k, d, &merges->centers));
    const int64_t grain = MERGE_TILE * grain_for(MERGE_TILE * k * (2 + d / 16));
    TRY(clu_parallel(context, k, grain, find_partners, merges));
    clu_sort(merges->ranking, merges->ranking + k, k);
    clu_release(context, mark);
    return CLUSTR_OK;
}

struct plan {
    const struct lloyd *lloyd;
    const struct costs *costs;
    struct merges merges;
    struct splits splits;
    bool *involved; /* a cluster takes part in one swap at most */
    double *centers;
    int64_t swaps;
    double merge_costs; /* of those */
};

/* The place in the ranking of the cheapest merge that is still free and spares `cluster`, or -1. */
static int64_t cheapest_merge(const struct plan *plan, int64_t from, int64_t cluster)
{
    for (int64_t place = from; place < plan->lloyd->k; place++) {
        const int64_t donor = plan->merges.ranking[place].value;
        const int64_t partner = plan->merges.partners[donor];
        if (!plan->involved[donor] && !plan->involved[partner] && donor != cluster &&
            partner != cluster)
            return place;
    }
    return -1;
}

/* The donor's partner takes over both their clusters, and the donor takes half of the split one. */
static void swap(struct plan *plan, int64_t split, int64_t donor)
{
    const int64_t d = plan->lloyd->data->d;
    const int64_t cluster = plan->splits.clusters[split];
    const int64_t partner = plan->merges.partners[donor];
    const double *weights = plan->lloyd->sums.weights;
    const double share =
        weights[donor] > 0 ? weights[donor] / (weights[donor] + weights[partner]) : 0;
    double *centers = plan->centers;
    for (int64_t j = 0; j < d; j++) {
        centers[partner * d + j] += share * (centers[donor * d + j] - centers[partner * d + j]);
        centers[cluster * d + j] = plan->splits.halves[2 * split * d + j];
        centers[donor * d + j] = plan->splits.halves[(2 * split + 1) * d + j];
    }
    plan->involved[cluster] = plan->involved[donor] = plan->involved[partner] = true;
    plan->swaps++;
}

/* Plans all swaps that are sure to help or, if there is none, the most hopeful one. */
static void pair_up(struct plan *plan, const struct keyed *by_gain)
{
    int64_t from = 0;
    for (int64_t i = 0; i < plan->splits.count; i++) {
        const int64_t split = by_gain[i].value;
        const int64_t cluster = plan->splits.clusters[split];
        if (plan->involved[cluster])
            continue;
        const int64_t place = cheapest_merge(plan, from, cluster);
        if (place < 0)
            continue;
        const double cost = ordered_to_double(plan->merges.ranking[place].key);
        const double gain = plan->splits.gains[split];
        const double hope = MAX(HOPEFUL_SHARE * cost, WORTHWHILE_SHARE * plan->costs->inertia);
        if (gain > cost || (plan->swaps == 0 && gain > hope)) {
            swap(plan, split, plan->merges.ranking[place].value);
            plan->merge_costs += cost;
        }
        if (gain <= cost)
            return;
        from = place;
    }
}

static clustr_status make_plan(clustr_context *context, struct plan *plan)
{
    const struct lloyd *lloyd = plan->lloyd;
    TRY(rank_merges(context, lloyd, &plan->merges));
    const double least_cost = ordered_to_double(plan->merges.ranking[0].key);
    TRY(clu_try_splits(context, lloyd, plan->costs, HOPEFUL_SHARE * least_cost, &plan->splits));
    struct keyed *by_gain;
    ALLOCATE(context, by_gain, 2 * plan->splits.count);
    ALLOCATE_ZEROS(context, plan->involved, lloyd->k);
    for (int64_t i = 0; i < plan->splits.count; i++)
        by_gain[i] = (struct keyed){double_to_ordered(-plan->splits.gains[i]), i};
    clu_sort(by_gain, by_gain + plan->splits.count, plan->splits.count);
    pair_up(plan, by_gain);
    return CLUSTR_OK;
}

static clustr_status copy_centers(clustr_context *context, const struct lloyd *lloyd, double **copy)
{
    ALLOCATE(context, *copy, lloyd->k * lloyd->data->d);
    memcpy(*copy, lloyd->assignment.centers, (size_t)(lloyd->k * lloyd->data->d) * sizeof **copy);
    return CLUSTR_OK;
}

/* A round that fails leaves costs->squares stale, but is also the last. */
static clustr_status search_round(clustr_context *context, struct lloyd *lloyd, struct costs *costs,
                                  int64_t *swaps, bool *worthwhile)
{
    struct plan plan = {.lloyd = lloyd, .costs = costs};
    *worthwhile = false;
    TRY(clu_sums_means(context, &lloyd->sums));
    TRY(copy_centers(context, lloyd, &plan.centers));
    TRY(make_plan(context, &plan));
    if (plan.swaps == 0)
        return CLUSTR_OK;

    const int64_t stop = lloyd->stop;
    double *before;
    struct costs after = *costs;
    TRY(copy_centers(context, lloyd, &before));
    TRY(clu_lloyd_jump(context, lloyd, plan.centers));
    TRY(clu_lloyd_run(context, lloyd));
    TRY(clu_lloyd_costs(context, lloyd, &after));
    if (after.inertia < costs->inertia) {
        *worthwhile = after.inertia > 0 &&
                      costs->inertia - after.inertia > MIN(WORTHWHILE_SHARE * costs->inertia,
                                                           WORTHWHILE_MULTIPLE * plan.merge_costs);
        *costs = after;
        *swaps += plan.swaps;
        return CLUSTR_OK;
    }
    lloyd->stop = stop;
    return clu_lloyd_jump(context, lloyd, before);
}

clustr_status clu_search(clustr_context *context, struct lloyd *lloyd, double *inertia,
                         int64_t *swaps)
{
    const int rounds = lloyd->k >= 3 ? MAX_ROUNDS : 0; /* a swap takes three clusters */
    struct costs costs = {.scale = lloyd->data->cost_scale};
    if (rounds > 0)
        ALLOCATE(context, costs.squares, lloyd->data->n);
    TRY(clu_lloyd_costs(context, lloyd, &costs));
    bool worthwhile = isfinite(costs.inertia) && costs.inertia > 0;
    for (int round = 0; worthwhile && round < rounds && lloyd->steps < lloyd->max_steps; round++) {
        const uint64_t mark = clu_mark(context);
        TRY(search_round(context, lloyd, &costs, swaps, &worthwhile));
        clu_release(context, mark);
    }
    clu_free(context, costs.squares);
    *inertia = costs.inertia;
    return CLUSTR_OK;
}
