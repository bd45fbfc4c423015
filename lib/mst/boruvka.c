/* In each round every component takes its lightest edge, so their number at least halves. Edges are
 * totally ordered, so the only cycles are two components that take the same edge. */
#include "mst/boruvka.h"

#include "base/union_find.h"
#include "exec/collective.h"
#include "mst/round.h"

/* A component's choice, by the finder's numbers. */
struct link {
    int32_t point, outsider;
    double weight;
};

struct boruvka {
    struct round round;
    struct link *links; /* for each component */
    int32_t *targets;   /* the component that each one links to, and then its next number */
    struct keyed *edges;
    int64_t *span_roots; /* how many components before each span live on */
};

enum {
    SPAN_COMPONENTS = 8192
};

static struct keyed edge_of_link(const struct boruvka *self, struct link link)
{
    const int32_t *ids = self->round.finder->ids;
    return edge_of(ids[link.point], ids[link.outsider], link.weight);
}

static struct link link_of(const struct round *round, int64_t component)
{
    const int32_t point = round->choices[component].point;
    return (struct link){point, head_of(round, point), *weight_of(round, point)};
}

static void collect_links(void *argument, struct span span)
{
    const struct boruvka *self = argument;
    for (int64_t component = span.begin; component < span.end; component++)
        self->links[component] = link_of(&self->round, component);
}

static clustr_status agree_on_links(clustr_context *context, struct boruvka *self)
{
    const struct round *round = &self->round;
    int64_t count = 0;
    for (int64_t component = 0; component < round->count; component++)
        if (round->choices[component].point >= 0)
            self->links[count++] = link_of(round, component);
    struct parcels all;
    TRY(clu_all_gather(context, self->links, count, sizeof *self->links, &all));
    for (int64_t component = 0; component < round->count; component++)
        self->links[component].point = -1;
    for (int64_t i = 0; i < all.starts[clu_ranks(context)]; i++) {
        const struct link link = ((const struct link *)all.items)[i];
        struct link *best = &self->links[round->components[link.point]];
        if (best->point < 0 || edge_precedes(edge_of_link(self, link), edge_of_link(self, *best)))
            *best = link;
    }
    clu_free(context, all.items);
    return CLUSTR_OK;
}

static void renumber_points(void *argument, struct span span)
{
    const struct boruvka *self = argument;
    for (int64_t point = span.begin; point < span.end; point++)
        self->round.components[point] = self->targets[self->round.components[point]];
}

/* Takes each link's edge, and joins its ends. */
static clustr_status contract(clustr_context *context, struct boruvka *self, struct forest *forest)
{
    struct round *round = &self->round;
    int32_t *sets;
    ALLOCATE(context, sets, round->count);
    sets_reset(sets, round->count);
    for (int32_t component = 0; component < round->count; component++) {
        const struct link link = self->links[component];
        const int32_t a = sets_find(sets, component);
        const int32_t b = sets_find(sets, round->components[link.outsider]);
        if (a != b) {
            sets_join(sets, a, b);
            forest->edges[forest->count++] = edge_of_link(self, link);
        }
    }
    int32_t count = 0;
    for (int32_t component = 0; component < round->count; component++) {
        self->targets[component] = count;
        count += sets[component] < 0;
    }
    for (int32_t component = 0; component < round->count; component++)
        self->targets[component] = self->targets[sets_find(sets, component)];
    round->count = count;
    clu_free(context, sets);
    return clu_parallel(context, round->finder->cloud.n, grain_for(1), renumber_points, self);
}

static clustr_status start(clustr_context *context, struct boruvka *self)
{
    struct round *round = &self->round;
    const int64_t n = round->count = round->finder->cloud.n;
    const int64_t own = round->finder->lists.end - round->finder->lists.begin;
    ALLOCATE(context, round->components, n);
    ALLOCATE(context, round->choices, n);
    ALLOCATE(context, round->weights, own);
    ALLOCATE(context, round->seekers, own);
    ALLOCATE(context, self->links, n);
    ALLOCATE(context, self->targets, n);
    for (int32_t point = 0; point < n; point++)
        round->components[point] = point;
    for (int64_t i = 0; i < own; i++)
        round->weights[i] = -1; /* not yet measured */
    return CLUSTR_OK;
}

clustr_status clu_boruvka(clustr_context *context, const struct cloud *cloud, int64_t method,
                          struct forest *forest)
{
    if (cloud->n < 2)
        return CLUSTR_OK;
    const uint64_t mark = clu_mark(context);
    struct boruvka self = {0};
    TRY(clu_finder_create(context, cloud, method, KEY_GROUP, &self.round.finder));
    TRY(start(context, &self));
    while (self.round.count > 1) {
        const double done = 1 - log((double)self.round.count) / log((double)cloud->n);
        TRY(clu_progress(context, "joining components", done, done));
        TRY(clu_choose_edges(context, &self.round));
        if (clu_ranks(context) > 1)
            TRY(agree_on_links(context, &self));
        else
            TRY(clu_parallel(context, self.round.count, SPAN_COMPONENTS, collect_links, &self));
        TRY(contract(context, &self, forest));
    }
    forest->distances += clu_finder_evaluated(context, self.round.finder);
    clu_release(context, mark);
    return CLUSTR_OK;
}
