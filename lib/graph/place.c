/* Cells grow from random seeds, as in Miller, Peng and Xu's low-diameter decomposition, and become
 * the vertices of a smaller graph. Once that is small, one process lines its vertices up in
 * breadth-first order, and the line is cut into equal loads. */
#include "graph/place.h"

#include "graph/assemble.h"
#include "graph/components.h"
#include "graph/rearrange.h"

enum {
    /* The share of vertices that may seed a cell doubles every other round, up to 1 in the last.
     * More rounds make larger cells. */
    ROUNDS = 20,
    MAX_LEVELS = 8, /* each is smaller by a cell's size, so few are ever used */
    /* The line is cut between bins, of which each rank gets about this many. */
    BINS_PER_RANK = 64,
    /* A vertex is as much work as this many entries. */
    VERTEX_LOAD = 16
};

/* A spread is left alone up to these: the share of entries that name a ghost, and the greatest load
 * of a rank over the mean. */
static const double FEW_CROSSING = 0.04;
static const double TOLERATED_LOAD = 1.1;
/* If more of the edges than this leave their cell, the graph has no locality to find. */
static const double MANY_CROSSING = 0.7;

struct growth {
    const struct graph *graph;
    int32_t *cells; /* the number of each vertex's seed, or -1 */
    int32_t *queue;
    int64_t head, tail;
    int32_t *claims; /* what the other ranks have made of the rows that they see */
    uint8_t *births; /* the round in which each vertex seeds a cell, if it has none by then */
};

static void claim(struct growth *growth, int32_t vertex, int32_t cell)
{
    const bool free = growth->cells[vertex] < 0;
    growth->cells[vertex] = free ? cell : growth->cells[vertex];
    growth->queue[growth->tail] = vertex;
    growth->tail += free & (vertex < growth->graph->n);
}

static clustr_status grow_once(clustr_context *context, struct growth *growth, int round)
{
    const struct graph *graph = growth->graph;
    for (int32_t i = 0; i < graph->n; i++)
        if (growth->births[i] == round)
            claim(growth, i, (int32_t)graph->first + i);
    for (const int64_t end = growth->tail; growth->head < end; growth->head++) {
        const int32_t row = growth->queue[growth->head];
        for (int64_t entry = graph->offsets[row]; entry < graph->offsets[row + 1]; entry++)
            claim(growth, graph->columns[entry], growth->cells[row]);
    }
    TRY(clu_exchange(context, (struct parcels){growth->cells + graph->n, graph->halo.received},
                     sizeof(int32_t), (struct parcels){growth->claims, graph->halo.sent}));
    for (int64_t i = 0; i < graph->halo.sent[clu_ranks(context)]; i++)
        if ((growth->claims[i] >= 0) & (growth->cells[graph->halo.rows[i]] < 0))
            claim(growth, graph->halo.rows[i], growth->claims[i]);
    return clu_heartbeat(context);
}

static clustr_status grow_cells(clustr_context *context, const struct graph *graph, int32_t *cells)
{
    const uint64_t mark = clu_mark(context);
    struct growth growth = {.graph = graph, .cells = cells};
    ALLOCATE(context, growth.queue, graph->n + 1);
    ALLOCATE(context, growth.claims, graph->halo.sent[clu_ranks(context)]);
    ALLOCATE(context, growth.births, graph->n);
    memset(cells, -1, (size_t)(graph->n + graph->ghosts) * sizeof *cells);
    for (int64_t i = 0; i < graph->n; i++) {
        const int early =
            2 * __builtin_ctzll(random_bits(0, (uint64_t)(graph->first + i)) | 1 << 30);
        growth.births[i] = (uint8_t)MAX(0, ROUNDS - early);
    }
    for (int round = 0, unclaimed = 1; unclaimed && round <= ROUNDS; round++) {
        TRY(grow_once(context, &growth, round));
        int64_t left = graph->n - growth.tail;
        TRY(clu_all_reduce(context, &left, 1, CLUSTR_REDUCE_MAX));
        unclaimed = left > 0;
    }
    clu_release(context, mark);
    return clu_graph_share(context, graph, cells, sizeof *cells);
}

/* Starts the graph of the cells, and turns the numbers of their seeds into their numbers in it. */
static clustr_status number_cells(clustr_context *context, const struct graph *graph,
                                  int32_t *cells, struct graph *coarse)
{
    int32_t *numbers;
    int32_t seeds = 0;
    ALLOCATE(context, numbers, graph->n);
    for (int64_t i = 0; i < graph->n; i++) {
        numbers[i] = seeds;
        seeds += cells[i] == graph->first + i;
    }
    TRY(clu_graph_create(context, seeds, coarse));
    memset(coarse->volumes, 0, (size_t)seeds * sizeof *coarse->volumes);
    for (int64_t i = 0; i < graph->n; i++)
        numbers[i] += (int32_t)coarse->first;
    return clu_look_up(context, graph->starts, numbers, sizeof *numbers, cells,
                       graph->n + graph->ghosts, cells);
}

static clustr_status join_cells(clustr_context *context, const struct graph *graph,
                                const int32_t *cells, int64_t crossing, struct graph *coarse)
{
    struct arc *arcs;
    int64_t count = 0;
    ALLOCATE(context, arcs, crossing + 1);
    for (int64_t row = 0; row < graph->n; row++) {
        int32_t last = -1;
        for (int64_t entry = graph->offsets[row]; entry < graph->offsets[row + 1]; entry++) {
            const int32_t other = cells[graph->columns[entry]];
            const bool news = (cells[row] < other) & (other != last);
            arcs[count] = (struct arc){cells[row], other, 1};
            count += news;
            last = news ? other : last;
        }
    }
    return clu_assemble(context, (struct arc_source){clu_read_arcs, arcs, count, .weighted = false},
                        coarse);
}

/* Counts the entries that leave their cell or, without cells, this rank; and finds their share on
 * all ranks. */
static clustr_status count_crossing(clustr_context *context, const struct graph *graph,
                                    const int32_t *cells, int64_t *own, double *share)
{
    int64_t count = 0;
    for (int64_t row = 0; cells && row < graph->n; row++)
        for (int64_t entry = graph->offsets[row]; entry < graph->offsets[row + 1]; entry++)
            count += cells[graph->columns[entry]] != cells[row];
    for (int64_t entry = 0; !cells && entry < graph->offsets[graph->n]; entry++)
        count += graph->columns[entry] >= graph->n;
    *own = count;
    TRY(clu_all_reduce(context, &count, 1, CLUSTR_REDUCE_SUM));
    *share = (double)count / (double)MAX(1, graph->total_entries);
    return CLUSTR_OK;
}

/* Sets *cells to NULL if the graph needs none, or has no use for them. */
static clustr_status shrink(clustr_context *context, const struct graph *graph, int32_t **cells,
                            struct graph *coarse)
{
    int64_t crossing;
    double share;
    *cells = NULL;
    TRY(count_crossing(context, graph, NULL, &crossing, &share));
    if (share <= FEW_CROSSING)
        return CLUSTR_OK;
    int32_t *grown;
    ALLOCATE(context, grown, graph->n + graph->ghosts);
    TRY(grow_cells(context, graph, grown));
    TRY(count_crossing(context, graph, grown, &crossing, &share));
    if (share > MANY_CROSSING)
        return CLUSTR_OK;
    *cells = grown;
    TRY(number_cells(context, graph, grown, coarse));
    return join_cells(context, graph, grown, crossing, coarse);
}

static clustr_status line_up_gathered(clustr_context *context, const struct graph *graph,
                                      int32_t *positions)
{
    struct graph whole;
    struct route route;
    struct pieces pieces;
    int32_t *places;
    TRY(clu_gather_graph(context, graph, &whole, &route));
    TRY(clu_find_pieces(context, &whole, &pieces));
    ALLOCATE(context, places, whole.n);
    for (int32_t i = 0; i < whole.n; i++)
        places[pieces.order[i]] = i;
    return clu_route_return(context, &route, places, sizeof *places, positions);
}

struct line {
    int32_t *positions; /* of the own vertices */
    int64_t length;
    bool rearranged; /* if not, a position is the vertex's number */
};

static clustr_status line_up(clustr_context *context, const struct graph *graph, struct line *line)
{
    struct graph levels[MAX_LEVELS + 1];
    levels[0] = *graph;
    int32_t *cells[MAX_LEVELS];
    int top = 0;
    for (; top < MAX_LEVELS && (top == 0 || levels[top].total_entries > GATHERED_SIZE); top++) {
        const struct graph fine = levels[top];
        TRY(shrink(context, &fine, &cells[top], &levels[top + 1]));
        if (!cells[top])
            break;
    }
    *line = (struct line){.length = levels[top].total, .rearranged = top > 0};
    ALLOCATE(context, line->positions, levels[top].n);
    for (int64_t i = 0; i < levels[top].n; i++)
        line->positions[i] = (int32_t)(levels[top].first + i);
    if (top > 0 && levels[top].total_entries <= GATHERED_SIZE)
        TRY(line_up_gathered(context, &levels[top], line->positions));
    for (; top > 0; top--) {
        TRY(clu_look_up(context, levels[top].starts, line->positions, sizeof *line->positions,
                        cells[top - 1], levels[top - 1].n, cells[top - 1]));
        line->positions = cells[top - 1];
    }
    return CLUSTR_OK;
}

static int64_t total_load(const struct graph *graph)
{
    return graph->total_entries + VERTEX_LOAD * graph->total;
}

static clustr_status cut_line(clustr_context *context, const struct graph *graph,
                              const struct line *line, int32_t *destinations)
{
    const int64_t ranks = clu_ranks(context);
    const int64_t bin_width = divide_up(line->length, BINS_PER_RANK * ranks);
    int64_t *bins; /* the load of each, and then its rank */
    ALLOCATE_ZEROS(context, bins, BINS_PER_RANK * ranks);
    for (int64_t i = 0; i < graph->n; i++)
        bins[line->positions[i] / bin_width] += VERTEX_LOAD + row_length(graph, i);
    TRY(clu_all_reduce(context, bins, BINS_PER_RANK * ranks, CLUSTR_REDUCE_SUM));
    for (int64_t bin = 0, before = 0; bin < BINS_PER_RANK * ranks; bin++) {
        const int64_t load = bins[bin];
        bins[bin] = MIN(ranks - 1, (before + load / 2) / divide_up(total_load(graph), ranks));
        before += load;
    }
    for (int64_t i = 0; i < graph->n; i++)
        destinations[i] = (int32_t)bins[line->positions[i] / bin_width];
    return CLUSTR_OK;
}

clustr_status clu_place_graph(clustr_context *context, const struct graph *graph,
                              struct graph *placed, struct route *route)
{
    *placed = *graph;
    *route = (struct route){0};
    if (!graph->shared)
        return CLUSTR_OK;
    if (is_small(graph))
        return clu_move_graph(context, graph, NULL, placed, route);

    int32_t *destinations;
    ALLOCATE(context, destinations, graph->n);
    const uint64_t mark = clu_mark(context);
    struct line line;
    TRY(line_up(context, graph, &line));
    TRY(cut_line(context, graph, &line, destinations));
    clu_release(context, mark);
    int64_t load = graph->offsets[graph->n] + VERTEX_LOAD * graph->n;
    TRY(clu_all_reduce(context, &load, 1, CLUSTR_REDUCE_MAX));
    const double mean_load = (double)total_load(graph) / (double)clu_ranks(context);
    if (line.rearranged || (double)load > TOLERATED_LOAD * mean_load)
        TRY(clu_move_graph(context, graph, destinations, placed, route));
    clu_free(context, destinations);
    return CLUSTR_OK;
}
