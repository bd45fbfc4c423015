#include "graph/components.h"

#include "base/union_find.h"

enum {
    /* The search reads rows in no order, so it asks for each this many rows early. */
    LOOK_AHEAD = 8,
    /* Ranks merge pieces with their neighbours' for up to this many rounds, which settles a graph
     * of small diameter. What is left then, all ranks hear. */
    LOCAL_ROUNDS = 8,
    /* Within windows of this many vertices, rows are sorted by length, so that the processor can
     * foresee where each ends. Wider windows cost locality. */
    WINDOW = 1024,
    LENGTH_CLASSES = 64 /* longer rows count as equal */
};

/* Appends the unseen neighbours of order[head] at `tail`, and returns the new tail. */
static inline int32_t visit(const struct graph *graph, int32_t *restrict order, int32_t head,
                            int32_t tail, uint8_t *restrict unseen)
{
    if (head + 2 * LOOK_AHEAD < tail) {
        __builtin_prefetch(graph->offsets + order[head + 2 * LOOK_AHEAD]);
        __builtin_prefetch(edges_of(graph, order[head + LOOK_AHEAD]).ends);
    }
    const struct edges edges = edges_of(graph, order[head]);
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t neighbour = edges.ends[e];
        order[tail] = neighbour;
        tail += unseen[neighbour];
        unseen[neighbour] = 0;
    }
    return tail;
}

clustr_status clu_find_pieces(clustr_context *context, const struct graph *graph,
                              struct pieces *pieces)
{
    uint8_t *unseen;
    ALLOCATE(context, pieces->order, graph->n + 1);
    ALLOCATE(context, pieces->starts, graph->n + 1);
    ALLOCATE(context, pieces->depths, graph->n);
    ALLOCATE_ZEROS(context, unseen, graph->n + graph->ghosts);
    memset(unseen, 1, (size_t)graph->n);
    pieces->count = 0;
    int32_t tail = 0;
    for (int32_t root = 0; root < graph->n; root++) {
        if (!unseen[root])
            continue;
        unseen[root] = 0;
        pieces->starts[pieces->count++] = tail;
        pieces->order[tail++] = root;
        int32_t *depth = &pieces->depths[pieces->count - 1];
        *depth = 0;
        for (int32_t head = tail - 1, level_end = head; head < tail && tail < graph->n; head++) {
            if (head == level_end) {
                ++*depth;
                level_end = tail;
            }
            tail = visit(graph, pieces->order, head, tail, unseen);
            TRY(heartbeat_at(context, head));
        }
    }
    pieces->starts[pieces->count] = tail;
    clu_free(context, unseen);
    return CLUSTR_OK;
}

/* Across ranks, each vertex is named after the lowest vertex that it is known to be connected to.
 * An edge whose ends have different names gives a pair of names to merge. */

struct pairs {
    int64_t (*names)[2];
    int64_t count;
};

static clustr_status find_pairs(clustr_context *context, const struct graph *graph,
                                const int32_t *names, struct pairs *pairs)
{
    int32_t *paired; /* the last name with which each vertex has given a pair */
    ALLOCATE(context, paired, graph->n + graph->ghosts);
    memcpy(paired, names, (size_t)(graph->n + graph->ghosts) * sizeof *names);
    ALLOCATE(context, pairs->names, graph->offsets[graph->n]);
    pairs->count = 0;
    for (int64_t row = 0; row < graph->n; row++)
        for (int64_t entry = graph->offsets[row]; entry < graph->offsets[row + 1]; entry++) {
            const int32_t other = graph->columns[entry];
            if (paired[other] == names[row] || names[other] == names[row])
                continue;
            paired[other] = names[row];
            int64_t *pair = pairs->names[pairs->count];
            pair[0] = names[row];
            pair[1] = names[other];
            pairs->count += pairs->count == 0 || memcmp(pair, pair - 2, 2 * sizeof *pair) != 0;
        }
    return CLUSTR_OK;
}

/* The position of `name` among rising ids, or -1. */
static int32_t search(const struct id_map *map, int64_t name)
{
    int64_t low = 0;
    for (int64_t high = map->count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(map->ids[middle] <= name ? &low : &high) = middle;
    }
    return low < map->count && map->ids[low] == name ? (int32_t)low : -1;
}

/* Gives each of n vertices the lowest name that the pairs connect to its own, and cuts the pairs
 * down to a forest. */
static clustr_status merge_names(clustr_context *context, struct pairs *pairs, int32_t *names,
                                 int64_t n)
{
    struct id_map map;
    int32_t *sets;
    TRY(clu_id_map_create(context, plain_ids(*pairs->names, 2 * pairs->count), &map));
    ALLOCATE(context, sets, map.count);
    sets_reset(sets, map.count);
    int64_t kept = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        const int32_t a = sets_find(sets, index_of(&map, pairs->names[i][0]));
        const int32_t b = sets_find(sets, index_of(&map, pairs->names[i][1]));
        if (a != b) {
            sets[MAX(a, b)] = MIN(a, b);
            memmove(pairs->names[kept++], pairs->names[i], sizeof *pairs->names);
        }
    }
    pairs->count = kept;
    for (int32_t i = 0, old = -1, new = -1; i < n; i++) {
        if (names[i] != old) {
            const int32_t index = search(&map, old = names[i]);
            new = index < 0 ? old : (int32_t)map.ids[sets_find(sets, index)];
        }
        names[i] = new;
    }
    return CLUSTR_OK;
}

static clustr_status merge_over_ranks(clustr_context *context, const struct graph *graph,
                                      int32_t *names)
{
    const uint64_t mark = clu_mark(context);
    struct pairs pairs;
    for (int64_t round = 0, total = INT64_MAX; total > GATHERED_SIZE && round < LOCAL_ROUNDS;
         round++) {
        clu_release(context, mark);
        TRY(clu_graph_share(context, graph, names, sizeof *names));
        TRY(find_pairs(context, graph, names, &pairs));
        TRY(merge_names(context, &pairs, names, graph->n));
        total = pairs.count;
        TRY(clu_all_reduce(context, &total, 1, CLUSTR_REDUCE_SUM));
    }
    struct parcels all;
    TRY(clu_all_gather(context, pairs.names, pairs.count, sizeof *pairs.names, &all));
    TRY(merge_names(context, &(struct pairs){all.items, all.starts[clu_ranks(context)]}, names,
                    graph->n));
    clu_release(context, mark);
    return CLUSTR_OK;
}

/* Adds up the parts that have the same first vertex, into a new list that `map` indexes. */
static clustr_status add_parts(clustr_context *context, const struct component *parts,
                               int64_t count, struct id_map *map, struct component **sums)
{
    TRY(clu_id_map_create(
        context, (struct id_list){&parts->first, count, 1, sizeof *parts / sizeof(int64_t)}, map));
    ALLOCATE_ZEROS(context, *sums, map->count);
    for (const struct component *part = parts; part < parts + count; part++) {
        struct component *sum = *sums + index_of(map, part->first);
        *sum = (struct component){part->first, sum->size + part->size, sum->volume + part->volume,
                                  MAX(sum->depth, part->depth)};
    }
    return CLUSTR_OK;
}

/* `components->of` comes in with the vertices' names. */
static clustr_status tabulate(clustr_context *context, const struct graph *graph,
                              const struct pieces *pieces, struct components *components)
{
    struct component *parts;
    int64_t count = 0;
    ALLOCATE(context, parts, pieces->count);
    for (const int32_t *start = pieces->starts; start < pieces->starts + pieces->count; start++) {
        parts[count] = (struct component){components->of[pieces->order[*start]], start[1] - *start,
                                          0, pieces->depths[start - pieces->starts]};
        for (int32_t i = start[0]; i < start[1]; i++)
            parts[count].volume += graph->volumes[pieces->order[i]];
        count += parts[count].volume > 0;
    }
    struct id_map map;
    struct parcels all;
    TRY(add_parts(context, parts, count, &map, &components->list));
    TRY(clu_all_gather(context, components->list, map.count, sizeof *parts, &all));
    TRY(add_parts(context, all.items, all.starts[clu_ranks(context)], &map, &components->list));
    components->count = map.count;
    for (int64_t i = 0; i < graph->n; i++)
        components->of[i] = graph->volumes[i] > 0 ? index_of(&map, components->of[i]) : -1;
    return CLUSTR_OK;
}

clustr_status clu_find_components(clustr_context *context, const struct graph *graph,
                                  struct components *components)
{
    struct pieces pieces;
    TRY(clu_find_pieces(context, graph, &pieces));
    components->order = pieces.order;
    ALLOCATE(context, components->of, graph->n + graph->ghosts);
    for (const int32_t *start = pieces.starts; start < pieces.starts + pieces.count; start++)
        for (int32_t i = start[0]; i < start[1]; i++)
            components->of[pieces.order[i]] = (int32_t)graph->first + pieces.order[*start];
    if (graph->shared)
        TRY(merge_over_ranks(context, graph, components->of));
    TRY(tabulate(context, graph, &pieces, components));
    clu_free(context, pieces.starts);
    clu_free(context, pieces.depths);
    return CLUSTR_OK;
}

struct listing {
    const struct graph *graph;
    int32_t *vertices;
};

static void sort_window(void *argument, struct span span)
{
    const struct listing *job = argument;
    int32_t *vertices = job->vertices + span.begin;
    const int64_t count = span.end - span.begin;
    int32_t unsorted[WINDOW];
    uint8_t classes[WINDOW];
    int32_t starts[LENGTH_CLASSES + 1] = {0};
    for (int64_t i = 0; i < count; i++) {
        unsorted[i] = vertices[i];
        classes[i] = (uint8_t)MIN(row_length(job->graph, vertices[i]), LENGTH_CLASSES - 1);
        starts[classes[i] + 1]++;
    }
    for (int class = 0; class < LENGTH_CLASSES; class ++)
        starts[class + 1] += starts[class];
    for (int64_t i = 0; i < count; i++)
        vertices[starts[classes[i]]++] = unsorted[i];
}

clustr_status clu_list_component(clustr_context *context, const struct graph *graph,
                                 const struct components *components, int64_t component,
                                 int32_t **vertices, int64_t *count)
{
    int32_t *list;
    int64_t listed = 0;
    ALLOCATE(context, list, MIN(graph->n, components->list[component].size) + 1);
    for (int64_t i = 0; i < graph->n; i++) {
        list[listed] = components->order[i];
        listed += components->of[components->order[i]] == component;
    }
    *vertices = list;
    *count = listed;
    return clu_parallel(context, listed, WINDOW, sort_window, &(struct listing){graph, list});
}
