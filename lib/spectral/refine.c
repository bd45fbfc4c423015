/* A cycle merges vertices within their clusters, level by level, and then moves vertices on each
 * level from the coarsest back. A move on a coarse level shifts a whole region. */
#include "spectral/refine.h"

#include "graph/coarsen.h"
#include "graph/rearrange.h"

enum {
    /* Matching about halves the vertices, so this is room enough for any graph. */
    MAX_LEVELS = 40,
    MAX_CYCLES = 12, /* WORTHWHILE mostly ends them after two or three */
    /* Coarsening ends at this many vertices for each cluster. */
    COARSEST = 2
};

/* Cycles go on while each lowers the cut by this share. */
static const double WORTHWHILE = 0.02;
/* Coarsening ends if it keeps more than this share of the vertices and entries, as it does where
 * the graph has no locality. */
static const double STUCK = 0.9;

struct level {
    struct graph graph;
    int32_t *labels;
    /* How it comes from the level above: by merging groups, or else by being gathered. */
    struct groups groups;
    struct route route;
};

static clustr_status gather_level(clustr_context *context, const struct level *fine,
                                  struct level *level)
{
    TRY(clu_gather_graph(context, &fine->graph, &level->graph, &level->route));
    ALLOCATE(context, level->labels, level->graph.n);
    TRY(clu_route_send(context, &level->route, fine->labels, sizeof *fine->labels, level->labels));
    clu_set_alone(context, true);
    return CLUSTR_OK;
}

static clustr_status merge_level(clustr_context *context, const struct level *fine, uint64_t seed,
                                 struct level *level)
{
    TRY(clu_match(context, &fine->graph, fine->labels, seed, &level->groups));
    TRY(clu_contract(context, &fine->graph, &level->groups, &level->graph));
    ALLOCATE(context, level->labels, level->graph.n + level->graph.ghosts);
    for (int64_t i = 0; i < fine->graph.n; i++)
        level->labels[level->groups.of[i]] = fine->labels[i];
    return CLUSTR_OK;
}

static clustr_status coarsen(clustr_context *context, struct partition partition, uint64_t seed,
                             struct level *levels, int *count)
{
    for (*count = 1; *count < MAX_LEVELS; ++*count) {
        const struct level above = levels[*count - 1];
        const struct level *fine = &above;
        struct level *level = &levels[*count];
        *level = (struct level){0};
        if (fine->graph.shared && is_small(&fine->graph)) {
            TRY(gather_level(context, fine, level));
            continue;
        }
        if (fine->graph.total <= COARSEST * partition.k)
            break;
        TRY(merge_level(context, fine, random_bits(seed, (uint64_t)*count), level));
        if ((double)size_of(&level->graph) > STUCK * (double)size_of(&fine->graph))
            break;
    }
    return CLUSTR_OK;
}

static clustr_status project(clustr_context *context, const struct level *level,
                             struct partition fine)
{
    if (level->groups.of) {
        for (int64_t i = 0; i < level[-1].graph.n; i++)
            fine.labels[i] = level->labels[level->groups.of[i]];
        return CLUSTR_OK;
    }
    clu_set_alone(context, false);
    TRY(clu_route_return(context, &level->route, level->labels, sizeof *fine.labels, fine.labels));
    return clu_tally(context, &level[-1].graph, fine);
}

static clustr_status cycle(clustr_context *context, const struct graph *graph, uint64_t seed,
                           struct partition partition)
{
    const uint64_t mark = clu_mark(context);
    struct level *levels;
    int count;
    ALLOCATE(context, levels, MAX_LEVELS);
    levels[0] = (struct level){.graph = *graph, .labels = partition.labels};
    TRY(coarsen(context, partition, seed, levels, &count));
    for (int i = count - 1; i >= 0; i--) {
        partition.labels = levels[i].labels;
        if (i < count - 1)
            TRY(project(context, &levels[i + 1], partition));
        if (i < count - 1 && !levels[i + 1].groups.of)
            continue; /* the same graph as the last, which was gathered from it */

        if (i > 0) /* a single vertex that is a good cluster has an eigenvector to itself */
            TRY(clu_exchange_clusters(context, &levels[i].graph, partition));
        TRY(clu_move_vertices(context, &levels[i].graph, partition));
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_refine(clustr_context *context, const struct graph *graph, uint64_t seed,
                         enum effort effort, struct partition partition)
{
    struct partition trial;
    TRY(clu_copy_partition(context, graph, partition, &trial));
    for (int i = 0; i < (effort == REGIONS ? MAX_CYCLES : 1); i++) {
        TRY(clu_progress(context, "refining the cut", (double)i / MAX_CYCLES,
                         (double)i / MAX_CYCLES));
        const double before = ncut_of(partition);
        TRY(effort == REGIONS ? cycle(context, graph, random_bits(seed, (uint64_t)i), trial)
                              : clu_move_vertices(context, graph, trial));
        if (is_weighted(graph)) /* where those range widely, running tallies can be far off */
            TRY(clu_tally(context, graph, trial));
        (void)clu_adopt_if_lower(graph, trial, partition);
        if (ncut_of(partition) >= before * (1 - WORTHWHILE))
            break;
    }
    return CLUSTR_OK;
}
