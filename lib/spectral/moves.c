/* Local searches in the manner of Fiduccia and Mattheyses, on the normalized cut itself. Each
 * starts at one vertex of a boundary, moves the best vertex near those that it has moved, even at a
 * loss, and in the end undoes all that came after its best state. */
#include "spectral/heap.h"
#include "spectral/refine.h"

#include <float.h>
#include <math.h>

enum {
    /* Passes over the vertices near those that have moved. */
    MAX_PASSES = 4,
    /* A search gives up after so many moves without a gain. More climbs higher hills. */
    MAX_LOSING_MOVES = 60,
    /* How many entries all searches on a graph may look at, before they stop trying losing moves.
     */
    WORK_PER_VERTEX = 8,
    LEAST_WORK = 3000,
    /* A search takes from under a microsecond to, on long rows, a millisecond. */
    SEARCHES_PER_HEARTBEAT = 64,
    /* For more clusters, the vector passes over a dense row cost more than one plain pass. */
    BINNED_CLUSTERS = 4 * MAX_BINS
};

/* A move's gain is measured against its scale: what all the edges of its vertex count for. A search
 * starts where the best move loses less than the first share, and ends once it has lost the second.
 */
static const double PROMISING = 0.4;
static const double HOPELESS = 1;
/* A smaller gain may be rounding. */
static const double NOTICEABLE = 1e-9;
/* A queued gain that is too high by less than this share is not worth queueing again. */
static const double STALE = 0.02;

enum state {
    IDLE,
    MOVED,   /* in the search that is under way */
    TRIED,   /* it was moved and put back in this pass, so it starts no search */
    HOPEFUL, /* its move loses a little, so a search starts here only while work is left */
    SEED     /* a search is to start here */
};

struct move {
    int32_t vertex, from, to; /* `to` is -1 if it cannot move */
    double gain, scale;
    double shortfall;      /* the weight of neighbours that would have to move for it to gain */
    double cut_changes[2]; /* of those two clusters */
};

struct made_move {
    int32_t vertex, from;
    struct tally before[2]; /* of the cluster that it left, and the one that it joined */
};

/* The weight from one vertex to each cluster; all zero between uses. */
struct links {
    double *weights;
    int32_t *clusters;
};

struct search {
    const struct graph *graph;
    const struct table_kernels *kernels;
    struct partition partition;
    int64_t *sizes; /* of the clusters, in this rank's vertices */
    uint8_t *states;
    double
        *shortfalls; /* of each vertex's move when it was last found, less what has moved since */
    struct links links; /* for each worker */
    struct heap heap;
    struct made_move *trail;
    int64_t work_left; /* in entries; once it is spent, no losing move is tried */
};

static int64_t links_stride(const struct search *search)
{
    return round_up(search->partition.k + 1, CACHE_LINE / sizeof(int32_t));
}

/* Each of these lists the other clusters that a vertex touches, sets its weights to them, and finds
 * its weight to its own. A loop does not count. None has a branch that depends on a label, as those
 * cannot be foreseen. */

static int64_t count_links_to_two(const struct search *search, struct links links, int32_t vertex,
                                  double *inside)
{
    const struct edges edges = edges_of(search->graph, vertex);
    const int32_t *labels = search->partition.labels;
    const int32_t own = labels[vertex];
    int32_t foreign = 0;
    int32_t loops = 0;
    for (int64_t e = 0; e < edges.count; e++) {
        foreign += labels[edges.ends[e]] ^ own;
        loops += edges.ends[e] == vertex;
    }
    links.weights[links.clusters[0] = 1 - own] = (double)foreign;
    *inside = (double)(edges.count - loops - foreign);
    return foreign > 0;
}

static int64_t add_links(const struct search *search, struct links links, int32_t vertex,
                         double *inside)
{
    const struct edges edges = edges_of(search->graph, vertex);
    const int32_t *labels = search->partition.labels;
    const int32_t own = labels[vertex];
    const int32_t loop = (int32_t)search->partition.k;
    int64_t count = 0;
    links.weights[own] = links.weights[loop] = DBL_MIN; /* so that neither is listed */
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t cluster = edges.ends[e] == vertex ? loop : labels[edges.ends[e]];
        links.clusters[count] = cluster;
        count += !(links.weights[cluster] > 0);
        links.weights[cluster] += MAX(weight_of(edges, e), DBL_MIN); /* or a 0 is listed twice */
    }
    *inside = links.weights[own] - DBL_MIN;
    links.weights[own] = 0;
    return count;
}

static int64_t add_links_in_table(const struct search *search, struct links links, int32_t vertex,
                                  double *inside)
{
    const struct reals row = table_row(search->graph, vertex);
    const struct partition partition = search->partition;
    int64_t count = 0;
    for (int32_t first = 0; first < partition.k; first += MAX_BINS) {
        struct bins bins = {.count = MIN(MAX_BINS, partition.k - first)};
        for (int32_t i = 0; i <= bins.count; i++)
            bins.bounds[i] = first + i;
        search->kernels->add_to_bins(row, partition.labels, 0, vertex, &bins);
        search->kernels->add_to_bins(row, partition.labels, vertex + 1, search->graph->n, &bins);
        memcpy(links.weights + first, bins.sums, (size_t)bins.count * sizeof *bins.sums);
    }
    *inside = links.weights[partition.labels[vertex]];
    links.weights[partition.labels[vertex]] = 0;
    for (int32_t cluster = 0; cluster < partition.k; cluster++) {
        links.clusters[count] = cluster;
        count += links.weights[cluster] > 0;
    }
    return count;
}

static int64_t find_links(const struct search *search, struct links links, int32_t vertex,
                          double *inside)
{
    if (search->graph->complete && search->partition.k <= BINNED_CLUSTERS)
        return add_links_in_table(search, links, vertex, inside);
    if (search->partition.k == 2 && !is_weighted(search->graph))
        return count_links_to_two(search, links, vertex, inside);
    return add_links(search, links, vertex, inside);
}

static struct move best_move(const struct search *search, struct links links, int32_t vertex)
{
    const struct graph *graph = search->graph;
    const int32_t from = search->partition.labels[vertex];
    double inside = 0;
    const int64_t count = find_links(search, links, vertex, &inside);
    double degree = inside;
    for (int64_t i = 0; i < count; i++)
        degree += links.weights[links.clusters[i]];
    const double volume = graph->volumes[vertex];
    const struct tally old = search->partition.tallies[from];
    const bool may_leave =
        search->sizes[from] > 1 && old.volume - volume > LEAST_REMAINDER * old.volume;
    const double relief = 2 * inside - degree;
    const double loss = (relief + volume * (old.cut / old.volume)) / (old.volume - volume);
    struct move best = {.vertex = vertex, .from = from, .to = -1, .gain = -INFINITY};
    for (int64_t i = 0; i < count; i++) {
        const int32_t to = links.clusters[i];
        const struct tally new = search->partition.tallies[to];
        const double burden = degree - 2 * links.weights[to];
        const double gain =
            -loss - (burden - volume * (new.cut / new.volume)) / (new.volume + volume);
        links.weights[to] = 0;
        if (may_leave && gain > best.gain)
            best = (struct move){vertex, from, to, gain, .cut_changes = {relief, burden}};
    }
    if (best.to >= 0) {
        const double unit = 1 / old.volume + 1 / search->partition.tallies[best.to].volume;
        best.scale = degree * unit;
        best.shortfall = -best.gain / (2 * unit);
    }
    return best;
}

static void relabel(struct search *search, int32_t vertex, int32_t from, int32_t to)
{
    search->partition.labels[vertex] = to;
    search->sizes[from]--;
    search->sizes[to]++;
}

static struct made_move apply(struct search *search, const struct move *move)
{
    struct tally *from = &search->partition.tallies[move->from];
    struct tally *to = &search->partition.tallies[move->to];
    const struct made_move made = {move->vertex, move->from, {*from, *to}};
    const double volume = search->graph->volumes[move->vertex];
    *from = (struct tally){MAX(0, from->cut + move->cut_changes[0]), from->volume - volume};
    *to = (struct tally){MAX(0, to->cut + move->cut_changes[1]), to->volume + volume};
    relabel(search, move->vertex, move->from, move->to);
    return made;
}

/* Subtracting a heavy vertex again could leave a light cluster with no volume. */
static void undo(struct search *search, const struct made_move *made)
{
    const int32_t to = search->partition.labels[made->vertex];
    search->partition.tallies[made->from] = made->before[0];
    search->partition.tallies[to] = made->before[1];
    relabel(search, made->vertex, to, made->from);
    search->states[made->vertex] = TRIED;
    search->shortfalls[made->vertex] = 0;
}

static struct move evaluate(struct search *search, int32_t vertex)
{
    search->work_left -= row_length(search->graph, vertex);
    const struct move move = best_move(search, search->links, vertex);
    search->shortfalls[vertex] = move.shortfall;
    return move;
}

/* A queued neighbour's key rises by the most that its gain can; the top is checked before use. */
static void queue_neighbours(struct search *search, const struct move *move)
{
    const struct graph *graph = search->graph;
    const struct partition partition = search->partition;
    struct heap *heap = &search->heap;
    const double unit =
        1 / partition.tallies[move->from].volume + 1 / partition.tallies[move->to].volume;
    const struct edges edges = edges_of(graph, move->vertex);
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t other = edges.ends[e];
        if (other >= graph->n || search->states[other] == MOVED ||
            partition.labels[other] == move->to)
            continue;
        if (heap->places[other]) {
            const double rise = 2 * unit * weight_of(edges, e);
            heap_set(heap, other, heap->items[heap->places[other]].key + rise);
        } else if (search->work_left > 0) {
            heap_set(heap, other, evaluate(search, other).gain);
        }
    }
}

/* Takes the best move off the queue, if there is one. */
static bool next_move(struct search *search, struct move *move)
{
    struct heap *heap = &search->heap;
    while (heap->count > 0) {
        const struct queued top = heap->items[1];
        *move = evaluate(search, top.vertex);
        if (move->to >= 0 && move->gain < top.key - STALE * move->scale) {
            heap_set(heap, top.vertex, move->gain);
            continue;
        }
        heap_pop(heap);
        if (move->to >= 0)
            return true;
    }
    return false;
}

/* The neighbours of what has moved for good are worth a search, in this pass or the next. */
static void settle(struct search *search, int32_t vertex)
{
    const struct graph *graph = search->graph;
    search->states[vertex] = IDLE;
    const struct edges edges = edges_of(graph, vertex);
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t other = edges.ends[e];
        if (other < graph->n) {
            search->shortfalls[other] -= weight_of(edges, e);
            search->states[other] = search->shortfalls[other] > 0 ? HOPEFUL : SEED;
        }
    }
}

static void search_from(struct search *search, int32_t seed)
{
    struct move move = evaluate(search, seed);
    search->states[seed] = IDLE;
    if (move.to < 0 || move.gain < -PROMISING * move.scale)
        return;
    int64_t made = 0;
    int64_t kept = 0;
    double balance = 0; /* since the best state */
    do {
        balance += move.gain;
        const bool gains = balance > NOTICEABLE * move.scale;
        if (!gains && (made - kept >= MAX_LOSING_MOVES || search->work_left <= 0 ||
                       balance < -HOPELESS * move.scale))
            break;
        search->states[move.vertex] = MOVED;
        search->trail[made++] = apply(search, &move);
        if (gains) {
            kept = made;
            balance = 0;
        }
        queue_neighbours(search, &move);
    } while (next_move(search, &move));
    heap_clear(&search->heap);
    while (made > kept)
        undo(search, &search->trail[--made]);
    for (int64_t i = 0; i < kept; i++)
        settle(search, search->trail[i].vertex);
}

static void find_seeds(void *argument, struct span span)
{
    const struct search *search = argument;
    const struct graph graph = *search->graph;
    const int32_t *labels = search->partition.labels;
    const int64_t first = span.worker * links_stride(search);
    const struct links links = {search->links.weights + first, search->links.clusters + first};
    for (int64_t row = span.begin; row < span.end; row++) {
        search->states[row] = IDLE;
        search->shortfalls[row] = 0;
        if (first_foreign(edges_of(&graph, row), labels, labels[row]) < row_length(&graph, row)) {
            const struct move move = best_move(search, links, (int32_t)row);
            search->shortfalls[row] = move.shortfall;
            if (move.gain >= -PROMISING * move.scale)
                search->states[row] = move.gain > NOTICEABLE * move.scale ? SEED : HOPEFUL;
        }
    }
}

/* The first from `vertex` on, or n. */
static int64_t next_seed(const struct search *search, int64_t vertex)
{
    const enum state least = search->work_left > 0 ? HOPEFUL : SEED;
    while (vertex < search->graph->n && search->states[vertex] < least)
        vertex++;
    return vertex;
}

static clustr_status improve_own(clustr_context *context, const struct graph *graph,
                                 struct partition partition)
{
    const uint64_t mark = clu_mark(context);
    struct search search = {graph, table_kernels(context->max_isa), .partition = partition};
    search.work_left = WORK_PER_VERTEX * graph->n + LEAST_WORK;
    ALLOCATE_ZEROS(context, search.sizes, partition.k);
    ALLOCATE(context, search.states, graph->n);
    ALLOCATE(context, search.shortfalls, graph->n);
    ALLOCATE_ZEROS(context, search.links.weights, context->workers * links_stride(&search));
    ALLOCATE(context, search.links.clusters, context->workers * links_stride(&search));
    ALLOCATE(context, search.heap.items, graph->n + 1);
    ALLOCATE_ZEROS(context, search.heap.places, graph->n);
    ALLOCATE(context, search.trail, graph->n);
    for (int64_t i = 0; i < graph->n; i++)
        search.sizes[partition.labels[i]]++;
    TRY(clu_parallel(context, graph->n, row_grain(graph, 1), find_seeds, &search));
    int64_t searches = 0;
    for (int pass = 0; pass < MAX_PASSES; pass++)
        for (int64_t seed = next_seed(&search, 0); seed < graph->n;
             seed = next_seed(&search, seed + 1)) {
            search_from(&search, (int32_t)seed);
            if (++searches % SEARCHES_PER_HEARTBEAT == 0)
                TRY(clu_heartbeat(context));
        }
    clu_release(context, mark);
    return CLUSTR_OK;
}

/* The ranks move their own vertices at the same time, so their gains need not add up. If they do
 * not, all go back. */
clustr_status clu_move_vertices(clustr_context *context, const struct graph *graph,
                                struct partition partition)
{
    if (!graph->shared)
        return improve_own(context, graph, partition);
    const uint64_t mark = clu_mark(context);
    struct partition trial;
    TRY(clu_copy_partition(context, graph, partition, &trial));
    TRY(clu_graph_share(context, graph, trial.labels, sizeof *trial.labels));
    TRY(improve_own(context, graph, trial));
    TRY(clu_tally(context, graph, trial));
    (void)clu_adopt_if_lower(graph, trial, partition);
    clu_release(context, mark);
    return CLUSTR_OK;
}
