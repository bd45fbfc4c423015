/* Eliminating a vertex joins all its neighbours, and shares its leak among them. What remains is
 * again a graph with leaks, so no step subtracts, and the factors are accurate whatever the weights
 * (Grassmann, Taksar and Heyman). Vertices of low degree go first. */
#include "eigen/elimination.h"

#include <float.h>

enum {
    /* It is tried on a tiny graph, and on a tree-like one that one thread solves promptly. */
    TINY_VERTICES = 256,
    MAX_VERTICES = 1 << 17,
    /* It gives up past these, for each entry of the graph: the entries of the factor, the room for
     * lists of neighbours, and the steps through those lists. */
    FILL_PER_ENTRY = 3,
    ROOM_PER_ENTRY = 12,
    WORK_PER_ENTRY = 64,
    /* Or where all vertices have more neighbours than this. */
    MAX_DEGREE = 96,
    /* A higher degree is admitted once a pass takes less than one in so many vertices. */
    SLOW_PASS = 8
};

struct elimination {
    const struct laplacian *laplacian;
    /* As in struct substitution, with the numbers in float64 as well. */
    int32_t *order, *starts, *columns;
    double *shares, *inverse_pivots;
    void *converted_shares, *converted_pivots;
    /* For each vertex. */
    int32_t *steps;
    double *leaks, *row;
};

struct list {
    int32_t start, length, capacity;
};

/* The graph of the vertices that are not yet eliminated. */
struct remainder {
    struct list *lists; /* of each vertex's neighbours */
    int32_t *pool;
    int32_t *seen_by; /* the last vertex in whose list each was found */
    int64_t used, room;
    int64_t fill_left, work_left;
};

static void list_neighbours(const struct graph *graph, struct remainder *rest)
{
    for (int32_t vertex = 0; vertex < graph->n; vertex++) {
        struct list list = {(int32_t)graph->offsets[vertex], 0, (int32_t)row_length(graph, vertex)};
        const struct edges edges = edges_of(graph, vertex);
        for (int64_t e = 0; e < edges.count; e++) {
            rest->pool[list.start + list.length] = edges.ends[e];
            list.length += edges.ends[e] != vertex;
        }
        rest->lists[vertex] = list;
        rest->seen_by[vertex] = -1;
    }
    rest->used = graph->offsets[graph->n];
}

static bool make_room(struct remainder *rest, struct list *list, int32_t length)
{
    if (length <= list->capacity)
        return true;
    const int32_t capacity = length + length / 2;
    if (rest->used + capacity > rest->room)
        return false;
    memcpy(rest->pool + rest->used, rest->pool + list->start,
           (size_t)list->length * sizeof *rest->pool);
    *list = (struct list){(int32_t)rest->used, list->length, capacity};
    rest->used += capacity;
    return true;
}

/* Among the neighbours of `vertex`, those of `gone` take its place. */
static bool bypass(struct remainder *rest, int32_t vertex, int32_t gone)
{
    const struct list others = rest->lists[gone];
    struct list *list = &rest->lists[vertex];
    rest->work_left -= list->length + others.length;
    if (rest->work_left < 0 || !make_room(rest, list, list->length + others.length - 2))
        return false;
    int32_t *neighbours = rest->pool + list->start;
    int32_t length = list->length - 1;
    for (int32_t i = 0; i < length; i++) {
        neighbours[i] = neighbours[neighbours[i] == gone ? length : i];
        rest->seen_by[neighbours[i]] = vertex;
    }
    rest->seen_by[vertex] = vertex;
    for (int32_t i = others.start; i < others.start + others.length; i++)
        if (rest->seen_by[rest->pool[i]] != vertex)
            neighbours[length++] = rest->pool[i];
    list->length = length;
    return true;
}

static bool eliminate(const struct elimination *elimination, struct remainder *rest, int64_t step)
{
    const int32_t vertex = elimination->order[step];
    const struct list list = rest->lists[vertex];
    rest->fill_left -= list.length;
    if (rest->fill_left < 0)
        return false;
    elimination->starts[step + 1] = elimination->starts[step] + list.length;
    for (int32_t i = 0; i < list.length; i++) {
        elimination->columns[elimination->starts[step] + i] = rest->pool[list.start + i];
        if (!bypass(rest, rest->pool[list.start + i], vertex))
            return false;
    }
    return true;
}

/* `waiting` has room for all vertices. */
static bool find_order(const struct elimination *elimination, struct remainder *rest,
                       int32_t *waiting)
{
    int64_t left = elimination->laplacian->graph->n;
    for (int32_t i = 0; i < left; i++)
        waiting[i] = i;
    elimination->starts[0] = 0;
    for (int64_t step = 0, degree = 1; left > 0 && degree <= MAX_DEGREE;) {
        const int64_t before = left;
        left = 0;
        for (int64_t i = 0; i < before; i++) {
            if (rest->lists[waiting[i]].length > degree) {
                waiting[left++] = waiting[i];
                continue;
            }
            elimination->order[step] = waiting[i];
            if (!eliminate(elimination, rest, step++))
                return false;
        }
        if ((before - left) * SLOW_PASS < before)
            degree += 1 + degree / 8;
    }
    return left == 0;
}

static clustr_status try_order(clustr_context *context, struct elimination *elimination,
                               bool *found)
{
    const struct graph *graph = elimination->laplacian->graph;
    const int64_t entries = graph->offsets[graph->n];
    struct remainder rest = {.room = ROOM_PER_ENTRY * entries,
                             .fill_left = FILL_PER_ENTRY * entries,
                             .work_left = WORK_PER_ENTRY * entries};
    int32_t *waiting;
    ALLOCATE(context, elimination->order, graph->n);
    ALLOCATE(context, elimination->starts, graph->n + 1);
    ALLOCATE(context, elimination->columns, rest.fill_left);
    const uint64_t mark = clu_mark(context);
    ALLOCATE(context, rest.lists, graph->n);
    ALLOCATE(context, rest.pool, rest.room);
    ALLOCATE(context, rest.seen_by, graph->n);
    ALLOCATE(context, waiting, graph->n);
    list_neighbours(graph, &rest);
    *found = find_order(elimination, &rest, waiting);
    clu_release(context, mark);
    return clu_heartbeat(context);
}

static clustr_status allocate_factors(clustr_context *context, struct elimination *elimination)
{
    const int64_t n = elimination->laplacian->graph->n;
    const size_t real_size = (size_t)elimination->laplacian->kernels->real_size;
    ALLOCATE(context, elimination->steps, n);
    ALLOCATE(context, elimination->shares, elimination->starts[n]);
    ALLOCATE(context, elimination->inverse_pivots, n);
    ALLOCATE_SIZED(context, elimination->converted_shares, elimination->starts[n], real_size);
    ALLOCATE_SIZED(context, elimination->converted_pivots, n, real_size);
    ALLOCATE(context, elimination->leaks, n);
    ALLOCATE(context, elimination->row, n);
    for (int32_t step = 0; step < n; step++)
        elimination->steps[elimination->order[step]] = step;
    return CLUSTR_OK;
}

/* With at most three entries in the mean row, as in roads and power lines. */
static bool is_tree_like(const struct graph *graph)
{
    return graph->total_entries <= 3 * graph->total;
}

clustr_status clu_elimination_plan(clustr_context *context, const struct laplacian *laplacian,
                                   struct elimination **elimination)
{
    const struct graph *graph = laplacian->graph;
    *elimination = NULL;
    if (graph->shared || graph->n > (is_tree_like(graph) ? MAX_VERTICES : TINY_VERTICES))
        return CLUSTR_OK;
    const uint64_t mark = clu_mark(context);
    struct elimination *planned;
    bool found;
    ALLOCATE_ZEROS(context, planned, 1);
    planned->laplacian = laplacian;
    TRY(try_order(context, planned, &found));
    if (!found) {
        clu_release(context, mark);
        return CLUSTR_OK;
    }
    *elimination = planned;
    return allocate_factors(context, planned);
}

/* Spreads the edges that a vertex has at its step over `row`, and returns their sum. Until then,
 * its shares hold the weights that earlier steps have added. Edges to eliminated vertices land
 * where nothing reads them again. */
static double spread_edges(const struct elimination *elimination, int64_t step)
{
    const struct graph *graph = elimination->laplacian->graph;
    const int32_t vertex = elimination->order[step];
    const struct edges edges = edges_of(graph, vertex);
    for (int64_t e = 0; e < edges.count; e++)
        elimination->row[edges.ends[e]] += weight_of(edges, e);
    double sum = 0;
    for (int32_t i = elimination->starts[step]; i < elimination->starts[step + 1]; i++)
        sum += elimination->row[elimination->columns[i]] += elimination->shares[i];
    return sum;
}

static void factor_step(const struct elimination *elimination, int64_t step)
{
    const int32_t *starts = elimination->starts;
    const int32_t *columns = elimination->columns;
    double *shares = elimination->shares;
    double *row = elimination->row;
    const double leak = elimination->leaks[elimination->order[step]];
    const double inverse = 1 / (spread_edges(elimination, step) + leak + DBL_MIN);
    elimination->inverse_pivots[step] = inverse;
    for (int32_t i = starts[step]; i < starts[step + 1]; i++) {
        const double share = shares[i] = row[columns[i]] * inverse;
        const int32_t later = elimination->steps[columns[i]];
        elimination->leaks[columns[i]] += share * leak;
        for (int32_t j = starts[later]; j < starts[later + 1]; j++)
            shares[j] += share * row[columns[j]];
    }
    for (int32_t i = starts[step]; i < starts[step + 1]; i++)
        row[columns[i]] = 0;
}

void clu_elimination_factor(const struct elimination *elimination, const double *leaks,
                            double shift)
{
    const struct graph *graph = elimination->laplacian->graph;
    const struct block_kernels *kernels = elimination->laplacian->kernels;
    const int64_t fill = elimination->starts[graph->n];
    memset(elimination->shares, 0, (size_t)fill * sizeof *elimination->shares);
    for (int64_t i = 0; i < graph->n; i++) {
        elimination->leaks[i] = leaks[i] + shift * graph->volumes[i];
        elimination->row[i] = 0;
    }
    for (int64_t step = 0; step < graph->n; step++)
        factor_step(elimination, step);
    kernels->from_doubles(elimination->shares, fill, elimination->converted_shares);
    kernels->from_doubles(elimination->inverse_pivots, graph->n, elimination->converted_pivots);
}

void clu_elimination_solve(const struct elimination *elimination, const void *r, void *w)
{
    const struct laplacian *laplacian = elimination->laplacian;
    const struct substitution factors = {
        laplacian->graph->n,           elimination->order,
        elimination->starts,           elimination->columns,
        elimination->converted_shares, elimination->converted_pivots};
    memcpy(w, r, (size_t)factors.steps * row_bytes(laplacian));
    laplacian->kernels->substitute(&factors, laplacian->width, w);
}
