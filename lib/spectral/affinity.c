#include "spectral/affinity.h"

#include "graph/assemble.h"

#include "points/distinct.h"
#include "points/neighbours.h"

#include <math.h>

/* Points: the affinity of neighbours at distance d is exp(-d^2 / (s s')), where s and s' are the
 * distances from each to one of its own further neighbours (Zelnik-Manor and Perona). */

enum {
    DEFAULT_NEIGHBOURS = 10
};

/* Which of a point's neighbours sets its scale, as a share of them. */
static const double SCALE_AT = 0.4;
/* An outlier's edges would otherwise vanish, and leave it a piece of its own. */
static const double LEAST_AFFINITY = 1e-4;

struct neighbour_lists {
    struct distinct distinct;
    int64_t t, n; /* neighbours of each distinct row, and all rows */
    int32_t *neighbours;
    double *distances; /* and later their affinities */
    double *scales;
    int32_t *copies; /* of each distinct row */
    bool joins_copies;
};

static void weigh_neighbours(void *argument, struct span span)
{
    const struct neighbour_lists *lists = argument;

    for (int64_t row = span.begin; row < span.end; row++)
        for (int64_t i = row * lists->t; i < (row + 1) * lists->t; i++) {
            const double distance = lists->distances[i];
            const double exponent =
                (distance / lists->scales[row]) * (distance / lists->scales[lists->neighbours[i]]);
            lists->distances[i] = fmax(exp(-exponent), LEAST_AFFINITY);
        }
}

static clustr_status list_neighbours(clustr_context *context, const struct view *points, int64_t t,
                                     struct neighbour_lists *lists)
{
    struct cloud cloud;
    TRY(clu_cloud_prepare(context, "points", points, CLUSTR_EUCLIDEAN, &cloud));
    TRY(clu_distinct(context, &cloud, &lists->distinct));
    const struct cloud *kinds = &lists->distinct.cloud;
    lists->n = cloud.n;
    lists->t = t = MIN(t, kinds->n - 1);
    ALLOCATE_ZEROS(context, lists->copies, kinds->n);
    for (int64_t row = 0; row < cloud.n; row++)
        lists->copies[lists->distinct.kind_of[row]]++;
    if (t == 0)
        return CLUSTR_OK;
    ALLOCATE(context, lists->neighbours, kinds->n * t);
    ALLOCATE(context, lists->distances, kinds->n * t);
    ALLOCATE(context, lists->scales, kinds->n);
    const struct view view = view_of_doubles(kinds->rows, kinds->n, kinds->d);
    TRY(clu_neighbours(context, &view, t, lists->neighbours, lists->distances));
    const int64_t scale_at = (int64_t)ceil(SCALE_AT * (double)t - 1e-9) - 1;
    for (int64_t row = 0; row < kinds->n; row++)
        lists->scales[row] = lists->distances[row * t + scale_at];
    return clu_parallel(context, kinds->n, grain_for(10 * t), weigh_neighbours, lists);
}

/* The copies of a row share one unit of weight, so that no point is a cluster for being repeated.
 * A first copy has a loop of weight 0, which is no edge, or of weight 1 if there is no other point.
 */
static struct arc copy_arc(const struct neighbour_lists *lists, int64_t row)
{
    const int32_t kind = lists->distinct.kind_of[row];
    const int32_t first = cloud_id(&lists->distinct.cloud, kind);
    const double weight =
        row == first ? lists->t == 0 : (double)lists->joins_copies / lists->copies[kind];
    return (struct arc){first, (int32_t)row, weight};
}

/* The neighbours come first, and then an arc for each row if any needs one. */
static void read_neighbours(const void *data, int64_t begin, int64_t end, struct arc *arcs)
{
    const struct neighbour_lists *lists = data;
    const struct cloud *kinds = &lists->distinct.cloud;
    const int64_t listed = kinds->n * lists->t;
    for (int64_t i = begin; i < end; i++)
        *arcs++ = i >= listed
                      ? copy_arc(lists, i - listed)
                      : (struct arc){cloud_id(kinds, i / lists->t),
                                     cloud_id(kinds, lists->neighbours[i]), lists->distances[i]};
}

/* The search runs in one process, so rank 0 gets all the rows. */
static clustr_status gather_points(clustr_context *context, struct view *points)
{
    struct extent extent;
    struct route route;
    double *own;
    double *all;
    TRY(clu_view_scan(context, "points", points, &extent));
    TRY(clu_route_assign(context, NULL, points->n, &route));
    const int64_t n = route.received[clu_ranks(context)];
    ALLOCATE(context, all, n * points->d);
    ALLOCATE(context, own, points->n * points->d);
    for (int64_t i = 0; i < points->n; i++)
        for (int64_t j = 0; j < points->d; j++)
            own[i * points->d + j] = view_at(points, i, j);
    TRY(clu_route_send(context, &route, own, (size_t)points->d * sizeof *own, all));
    clu_free(context, own);
    *points = view_of_doubles(all, n, points->d);
    return CLUSTR_OK;
}

static clustr_status tell_firsts(clustr_context *context, const struct neighbour_lists *lists,
                                 const struct graph *graph, int32_t **firsts)
{
    struct route route;
    int32_t *all;
    ALLOCATE(context, *firsts, graph->n);
    ALLOCATE(context, all, lists->n);
    for (int64_t row = 0; row < lists->n; row++)
        all[row] = cloud_id(&lists->distinct.cloud, lists->distinct.kind_of[row]);
    TRY(clu_route_assign(context, NULL, graph->n, &route));
    return clu_route_return(context, &route, all, sizeof *all, *firsts);
}

/* The lists are empty on all ranks but the first. */
static clustr_status search(clustr_context *context, const struct neighbourhood *given,
                            struct graph *graph, struct neighbour_lists *lists)
{
    struct view points;
    if (given->neighbours < 0)
        return INVALID(context, "neighbors is %" PRId64 "; it cannot be negative",
                       given->neighbours);
    const int64_t t = given->neighbours > 0 ? given->neighbours : DEFAULT_NEIGHBOURS;
    TRY(clu_require_same(context, "neighbors", t));
    TRY(clu_view_import(context, "points", given->points, &points));
    TRY(clu_graph_create(context, points.n, graph));
    if (graph->shared && points.total > 0)
        TRY(gather_points(context, &points));
    const bool alone = clu_set_alone(context, true);
    if (points.n > 0)
        TRY(list_neighbours(context, &points, t, lists));
    clu_set_alone(context, alone);
    return CLUSTR_OK;
}

clustr_status clu_build_from_points(clustr_context *context, const void *input, clustr_graph *made)
{
    const struct neighbourhood *given = input;
    struct neighbour_lists lists = {0};
    TRY(search(context, given, &made->graph, &lists));
    const int64_t kinds = lists.distinct.cloud.n;
    int64_t most_kinds = kinds;
    TRY(clu_all_reduce(context, &most_kinds, 1, CLUSTR_REDUCE_MAX));
    lists.joins_copies = !given->firsts || most_kinds < given->k;
    if (!lists.joins_copies && most_kinds < made->graph.total)
        TRY(tell_firsts(context, &lists, &made->graph, given->firsts));
    const int64_t count = kinds * lists.t + (kinds < lists.n || lists.t == 0 ? lists.n : 0);
    const struct arc_source source = {read_neighbours, &lists, count, .weighted = true};
    TRY(clu_assemble(context, source, &made->graph));
    clu_free(context, lists.neighbours);
    clu_free(context, lists.distances);
    return CLUSTR_OK;
}

static clustr_status build_from_matrix(clustr_context *context, const void *input,
                                       clustr_graph *made)
{
    const struct neighbourhood neighbourhood = {input, .neighbours = made->options.neighbors};
    return clu_build_from_points(context, &neighbourhood, made);
}

clustr_status clustr_graph_from_points(clustr_context *context, const clustr_matrix *points,
                                       const clustr_graph_options *options, clustr_graph **graph)
{
    return clu_publish_graph(context, build_from_matrix, points, options, graph);
}
