/* Ids, components and placement of a graph whose edges come from many ranks. */
#include "base/union_find.h"
#include "graph/components.h"
#include "graph/handle.h"
#include "graph/place.h"
#include "samples.h"

enum {
    MAX_RANKS = 6
};

/* Ids that are far apart, of both signs, and in the order of the vertices. */
static const int64_t ID_STEP = 1000003;
static const int64_t FIRST_ID = -5000000000;

struct findings {
    struct sample sample;
    int64_t *numbers; /* of each vertex */
    int64_t *lowest;  /* vertex of each vertex's component */
    int64_t *sizes;   /* of that component */
    int64_t held[MAX_RANKS], placed[MAX_RANKS], ghosts[MAX_RANKS];
};

static clustr_status examine(clustr_context *context, const clustr_graph *graph,
                             struct findings *found)
{
    struct components components;
    TRY(clu_find_components(context, &graph->graph, &components));
    for (int64_t i = 0; i < graph->graph.n; i++) {
        const int64_t vertex = (graph->ids[i] - FIRST_ID) / ID_STEP;
        found->numbers[vertex] = graph->graph.first + i;
        found->lowest[vertex] = components.list[components.of[i]].first;
        found->sizes[vertex] = components.list[components.of[i]].size;
    }
    struct graph placed;
    struct route route;
    TRY(clu_place_graph(context, &graph->graph, &placed, &route));
    found->held[clu_rank(context)] = graph->graph.n;
    found->placed[clu_rank(context)] = placed.n;
    found->ghosts[clu_rank(context)] = placed.ghosts;
    return CLUSTR_OK;
}

static clustr_status examine_part(clustr_context *context, int64_t rank, void *argument)
{
    struct findings *found = argument;
    const struct sample part = part_for_rank(found->sample, rank, clu_ranks(context));
    clustr_edge *edges = NEW(clustr_edge, part.count);
    for (int64_t i = 0; i < part.count; i++)
        edges[i] = (clustr_edge){FIRST_ID + ID_STEP * part.edges[i].u,
                                 FIRST_ID + ID_STEP * part.edges[i].v, 1};
    clustr_graph *graph;
    clustr_status status = clustr_graph_from_edges(context, edges, part.count, NULL, &graph);
    free(edges);
    if (status == CLUSTR_OK && clu_begin(context, ON_ALL_RANKS) == CLUSTR_OK)
        status = clu_end(context, examine(context, graph, found));
    clustr_graph_destroy(graph);
    return status;
}

static void assert_components(const struct findings *found)
{
    const struct sample sample = found->sample;
    int32_t *sets = NEW(int32_t, sample.n);
    sets_reset(sets, sample.n);
    for (int64_t i = 0; i < sample.count; i++) {
        const int32_t a = sets_find(sets, (int32_t)sample.edges[i].u);
        const int32_t b = sets_find(sets, (int32_t)sample.edges[i].v);
        if (a != b)
            sets_join(sets, a, b);
    }
    int64_t *lowest = NEW(int64_t, sample.n);
    for (int32_t i = (int32_t)sample.n - 1; i >= 0; i--)
        lowest[sets_find(sets, i)] = i;
    for (int32_t i = 0; i < sample.n; i++) {
        assert_int_equal(found->numbers[i], i);
        assert_int_equal(found->lowest[i], lowest[sets_find(sets, i)]);
        assert_int_equal(found->sizes[i], sets_size(sets, sets_find(sets, i)));
    }
    free(lowest);
    free(sets);
}

/* A large graph is to be spread evenly, with at most this share of ghosts. Frees the sample. */
static void check_spread(struct sample sample, double ghosts)
{
    struct findings found = {.sample = sample,
                             .numbers = NEW(int64_t, sample.n),
                             .lowest = NEW(int64_t, sample.n),
                             .sizes = NEW(int64_t, sample.n)};
    for (int64_t ranks = 2; ranks <= MAX_RANKS; ranks += 3) {
        assert_ok_on_ranks(ranks, examine_part, &found);
        assert_components(&found);
        const double even = (double)sample.n / (double)ranks;
        for (int64_t rank = 0; sample.n + 2 * sample.count > GATHERED_SIZE && rank < ranks;
             rank++) {
            assert_close((double)found.held[rank], even, 0.3);
            assert_close((double)found.placed[rank], even, 0.15);
            assert_true((double)found.ghosts[rank] <= ghosts * even);
        }
    }
    free(found.numbers);
    free(found.lowest);
    free(found.sizes);
    free(sample.edges);
}

static void small_forests(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct sample sample = {0};
        for (uint64_t tree = 0; tree <= 3 * seed; tree++)
            append(&sample, random_tree(tree, 2 + random_below(seed, tree, 20)));
        check_spread(shuffled(sample, seed), 0);
    }
}

static void a_mesh_is_spread_in_regions_whatever_its_ids(void **state)
{
    (void)state;
    check_spread(lattice(200, 200), 0.06);
    check_spread(shuffled(lattice(200, 200), 1), 0.15);
}

static void long_paths_with_random_ids(void **state)
{
    (void)state;
    struct sample sample = path(150000);
    append(&sample, path(100000));
    check_spread(shuffled(sample, 1), 0.01);
}

static void a_graph_without_geometry_is_spread_evenly(void **state)
{
    (void)state;
    check_spread(planted(1, 10000, 4, 10), MAX_RANKS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_forests),
        cmocka_unit_test(a_mesh_is_spread_in_regions_whatever_its_ids),
        cmocka_unit_test(long_paths_with_random_ids),
        cmocka_unit_test(a_graph_without_geometry_is_spread_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
