/* In each round every component takes its lightest edge, so their number at least halves. Edges are
 * totally ordered, so the only cycles are two components that take the same edge. */
#include "mst/boruvka.h"

#include "exec/buckets.h"
#include "mst/round.h"

/* The choices make trees of components. Of the two that chose each other, the lower is the root;
 * every other component adds its edge. */
struct contraction {
    const struct round *round;
    _Atomic int32_t *parents;
    int32_t *numbers; /* of the roots, in the next round */
    _Atomic bool moved;
    struct buckets kinds; /* roots, then the others */
    struct keyed *edges;
};

static int32_t target_of(const struct round *round, int64_t component)
{
    const int32_t point =
        atomic_load_explicit(&round->choices[component].point, memory_order_relaxed);
    return round->components[round->heads.points[point]];
}

static int32_t parent_of(const struct contraction *self, int64_t component)
{
    return atomic_load_explicit(&self->parents[component], memory_order_relaxed);
}

static void find_parents(void *argument, struct span span)
{
    struct contraction *self = argument;
    int64_t roots = 0;
    for (int32_t component = (int32_t)span.begin; component < span.end; component++) {
        const int32_t target = target_of(self->round, component);
        const int32_t is_root =
            (target_of(self->round, target) == component) & (component < target);
        atomic_init(&self->parents[component], target + is_root * (component - target));
        roots += is_root;
    }
    cursors_of(&self->kinds, span)[0] = roots;
    cursors_of(&self->kinds, span)[1] = span.end - span.begin - roots;
}

/* Any value that a race lets it read is an ancestor, so each pass at least halves every path. */
static void jump(void *argument, struct span span)
{
    struct contraction *self = argument;
    int32_t moves = 0;
    for (int64_t component = span.begin; component < span.end; component++) {
        const int32_t above = parent_of(self, parent_of(self, parent_of(self, component)));
        const int32_t top = parent_of(self, above);
        atomic_store_explicit(&self->parents[component], top, memory_order_relaxed);
        moves |= top ^ above;
    }
    if (moves)
        self->moved = true;
}

static void take_edges(void *argument, struct span span)
{
    const struct contraction *self = argument;
    int32_t number = (int32_t)cursors_of(&self->kinds, span)[0];
    struct keyed *edges = self->edges + cursors_of(&self->kinds, span)[1] - self->kinds.starts[1];
    struct keyed spare;
    for (int64_t component = span.begin; component < span.end; component++) {
        const bool is_root = parent_of(self, component) == component;
        struct keyed *const places[2] = {edges, &spare};
        *places[is_root] = head_edge(&self->round->heads, self->round->choices[component].point);
        self->numbers[component] = number;
        number += is_root;
        edges += !is_root;
    }
}

static void renumber(void *argument, struct span span)
{
    const struct contraction *self = argument;
    int32_t *components = self->round->components;
    for (int64_t point = span.begin; point < span.end; point++)
        components[point] = self->numbers[parent_of(self, components[point])];
}

static clustr_status contract(clustr_context *context, struct round *round,
                              struct contraction *self, struct forest *forest)
{
    const uint64_t mark = clu_mark(context);
    self->edges = forest->edges + forest->count;
    TRY(clu_buckets_create(context, round->count, 2, &self->kinds));
    TRY(clu_parallel(context, round->count, self->kinds.grain, find_parents, self));
    clu_buckets_place(&self->kinds);
    do {
        self->moved = false;
        TRY(clu_parallel(context, round->count, grain_for(2), jump, self));
    } while (self->moved);
    TRY(clu_parallel(context, round->count, self->kinds.grain, take_edges, self));
    TRY(clu_parallel(context, round->finder->cloud.n, grain_for(1), renumber, self));
    forest->count += round->count - self->kinds.starts[1];
    round->count = self->kinds.starts[1];
    clu_release(context, mark);
    return CLUSTR_OK;
}

static clustr_status start_rounds(clustr_context *context, struct finder *finder,
                                  struct round *round, struct forest *forest)
{
    const int64_t n = finder->cloud.n;
    *round = (struct round){.finder = finder, .heads.finder = finder};
    const int64_t own = own_points(round);
    ALLOCATE(context, round->components, n);
    ALLOCATE(context, round->heads.points, n);
    ALLOCATE(context, round->heads.weights, n);
    ALLOCATE(context, round->listed, own);
    ALLOCATE(context, round->seekers, own);
    ALLOCATE(context, round->listed_counts, divide_up(own, BLOCK_POINTS));
    ALLOCATE(context, round->seeker_counts, divide_up(own, BLOCK_POINTS));
    TRY(clu_progress(context, "joining components", 0, 0));
    TRY(clu_join_in_blocks(context, round, forest));
    ALLOCATE(context, round->choices, round->count);
    return CLUSTR_OK;
}

clustr_status clu_boruvka(clustr_context *context, const struct cloud *cloud, int64_t method,
                          struct forest *forest)
{
    if (cloud->n < 2)
        return CLUSTR_OK;
    const uint64_t mark = clu_mark(context);
    struct finder *finder;
    struct round round;
    struct contraction contraction = {.round = &round};
    TRY(clu_finder_create(context, cloud, method, KEY_GROUP, &finder));
    TRY(start_rounds(context, finder, &round, forest));
    ALLOCATE(context, contraction.parents, round.count);
    ALLOCATE(context, contraction.numbers, round.count);
    while (round.count > 1) {
        const double done = 1 - log((double)round.count) / log((double)cloud->n);
        TRY(clu_progress(context, "joining components", done, done));
        TRY(clu_choose_edges(context, &round));
        TRY(contract(context, &round, &contraction, forest));
    }
    forest->distances += clu_finder_evaluated(context, finder);
    clu_release(context, mark);
    return CLUSTR_OK;
}
