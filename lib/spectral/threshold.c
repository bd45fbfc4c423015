#include "spectral/threshold.h"

#include <float.h>
#include <math.h>

enum {
    /* The thresholds are evenly spaced, so nothing is sorted or gathered. All clusters together try
     * about this many, and each at least the second number. */
    THRESHOLDS = 4096,
    FEWEST_THRESHOLDS = 64,
    /* On a small graph, more would nearly all lie between the same two vertices. */
    THRESHOLDS_PER_VERTEX = 8
};

/* A vertex is an outlier if its part of a vector is this much less than another's in its cluster.
 */
static const double NEGLIGIBLE = 1e-4;

/* What some vertices of a cluster add as a rising threshold passes them. */
struct step {
    double across;  /* to the weight between the cluster's two sides */
    double leaving; /* to the weight from its lower side to other clusters */
    double volume;
};

/* The greatest of each over a cluster, and so one reduction for all. */
struct range {
    double minus_least, greatest;
    double part;  /* of the vector's squared length, at one vertex */
    double reach; /* the size of a value at a vertex whose part is not negligible */
};

struct scan {
    const struct graph *graph;
    const struct table_kernels *kernels;
    const struct eigenpairs *pairs;
    const int32_t *labels;
    int64_t column;       /* of the vector whose thresholds are tried */
    double *values;       /* of that vector */
    struct range *ranges; /* of each cluster */
    int64_t bins;         /* for each cluster */
    int32_t *places;      /* each vertex's label times `bins`, plus its bin */
    struct step *own;     /* of each vertex */
    struct step *sums;    /* of each place */
};

struct split {
    double cost;
    int64_t cluster, last_place; /* of its lower side */
};

static struct step add(struct step a, struct step b)
{
    return (struct step){a.across + b.across, a.leaving + b.leaving, a.volume + b.volume};
}

static double part_of(const struct scan *scan, int64_t vertex)
{
    return scan->graph->volumes[vertex] * scan->values[vertex] * scan->values[vertex];
}

static clustr_status reduce_ranges(clustr_context *context, struct range *ranges, int64_t clusters)
{
    return clu_all_reduce_doubles(context, (double *)ranges, 4 * clusters, CLUSTR_REDUCE_MAX);
}

/* A solver weighs errors by volume, so light outliers can have values so large that all others
 * would share one bin. This leaves them out. */
static clustr_status narrow_ranges(clustr_context *context, const struct scan *scan,
                                   struct range *ranges, int64_t clusters)
{
    for (int64_t i = 0; i < scan->graph->n; i++)
        ranges[scan->labels[i]].part = MAX(ranges[scan->labels[i]].part, part_of(scan, i));
    TRY(reduce_ranges(context, ranges, clusters));
    for (int64_t i = 0; i < scan->graph->n; i++) {
        struct range *range = &ranges[scan->labels[i]];
        if (part_of(scan, i) >= NEGLIGIBLE * range->part)
            range->reach = MAX(range->reach, fabs(scan->values[i]));
    }
    TRY(reduce_ranges(context, ranges, clusters));
    for (struct range *range = ranges; range < ranges + clusters; range++) {
        range->minus_least = MIN(range->minus_least, range->reach);
        range->greatest = MIN(range->greatest, range->reach);
    }
    return CLUSTR_OK;
}

/* Each cluster's bins span its own values, as those of a light cluster can dwarf all others. */
static clustr_status find_ranges(clustr_context *context, const struct scan *scan, int64_t clusters)
{
    struct range *ranges = scan->ranges;
    for (int64_t cluster = 0; cluster < clusters; cluster++)
        ranges[cluster] = (struct range){.minus_least = -INFINITY, .greatest = -INFINITY};
    for (int64_t i = 0; i < scan->graph->n; i++) {
        struct range *range = &ranges[scan->labels[i]];
        range->minus_least = MAX(range->minus_least, -scan->values[i]);
        range->greatest = MAX(range->greatest, scan->values[i]);
    }
    return is_weighted(scan->graph) ? narrow_ranges(context, scan, ranges, clusters)
                                    : reduce_ranges(context, ranges, clusters);
}

static void read_values(void *argument, struct span span)
{
    const struct scan *scan = argument;
    for (int64_t i = span.begin; i < span.end; i++)
        scan->values[i] = scan->pairs->vectors[i * scan->pairs->stride + scan->column];
}

static void find_places(void *argument, struct span span)
{
    const struct scan *scan = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        const struct range range = scan->ranges[scan->labels[i]];
        const double share =
            (scan->values[i] + range.minus_least) / (range.minus_least + range.greatest + DBL_MIN);
        const double bin = MAX(0, MIN(share, 1)) * ((double)scan->bins - 0.5);
        scan->places[i] = scan->labels[i] * (int32_t)scan->bins + (int32_t)bin;
    }
}

static clustr_status place_vertices(clustr_context *context, struct scan *scan, int64_t clusters)
{
    TRY(clu_parallel(context, scan->graph->n, grain_for(4), read_values, scan));
    TRY(find_ranges(context, scan, clusters));
    TRY(clu_parallel(context, scan->graph->n, grain_for(4), find_places, scan));
    return clu_graph_share(context, scan->graph, scan->places, sizeof *scan->places);
}

/* For a graph that is not complete. The places of the vertex's cluster start at `first`. */
static struct step step_along(const struct scan *scan, struct edges edges, int32_t first,
                              int32_t place)
{
    struct step step = {0};
    int32_t counts[2] = {0, 0};
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t other = scan->places[edges.ends[e]];
        const int leaves = (uint32_t)(other - first) >= (uint32_t)scan->bins;
        const int sign = ((other > place) - (other < place)) & (leaves - 1);
        if (edges.weights) {
            step.across += sign * edges.weights[e];
            step.leaving += leaves * edges.weights[e];
        } else {
            counts[0] += sign;
            counts[1] += leaves;
        }
    }
    return add(step, (struct step){counts[0], counts[1], 0});
}

static struct step step_in_table(const struct scan *scan, int64_t row, int32_t first, int32_t place)
{
    const int32_t end = first + (int32_t)scan->bins;
    struct bins bins = {.count = 5, .bounds = {0, first, place, place + 1, end, INT32_MAX}};
    scan->kernels->add_to_bins(table_row(scan->graph, row), scan->places, 0, scan->graph->n, &bins);
    return (struct step){bins.sums[3] - bins.sums[1], bins.sums[0] + bins.sums[4], 0};
}

static void find_steps(void *argument, struct span span)
{
    const struct scan *scan = argument;
    const struct graph graph = *scan->graph;
    for (int64_t row = span.begin; row < span.end; row++) {
        const int32_t place = scan->places[row];
        const int32_t first = place - (int32_t)((uint32_t)place % (uint32_t)scan->bins);
        scan->own[row] = graph.complete ? step_in_table(scan, row, first, place)
                                        : step_along(scan, edges_of(&graph, row), first, place);
        scan->own[row].volume = graph.volumes[row];
    }
}

/* `above` has room for a cluster's bins. */
static void try_cluster(const struct scan *scan, int64_t cluster, struct step *above,
                        struct split *best)
{
    const struct step *sums = scan->sums + cluster * scan->bins;
    above[scan->bins - 1] = (struct step){0};
    for (int64_t bin = scan->bins - 1; bin > 0; bin--)
        above[bin - 1] = add(above[bin], sums[bin]);
    const struct step whole = add(above[0], sums[0]);
    struct step below = {0};
    for (int64_t bin = 0; above[bin].volume > 0; bin++) {
        below = add(below, sums[bin]);
        if (sums[bin].volume == 0)
            continue;
        /* The sum from the lighter side has the less rounding. */
        const double across =
            fabs(below.volume < above[bin].volume ? below.across : above[bin].across);
        const double cost = (across + below.leaving) / below.volume +
                            (across + above[bin].leaving) / above[bin].volume -
                            whole.leaving / whole.volume;
        if (cost < best->cost)
            *best = (struct split){cost, cluster, cluster * scan->bins + bin};
    }
}

static clustr_status find_split(clustr_context *context, struct scan *scan, int64_t clusters,
                                struct split *best)
{
    const struct graph *graph = scan->graph;
    const uint64_t mark = clu_mark(context);
    struct step *above;
    ALLOCATE_ZEROS(context, scan->sums, clusters * scan->bins);
    ALLOCATE(context, above, scan->bins);
    TRY(clu_parallel(context, graph->n, row_grain(graph, 1), find_steps, scan));
    for (int64_t i = 0; i < graph->n; i++)
        scan->sums[scan->places[i]] = add(scan->sums[scan->places[i]], scan->own[i]);
    TRY(clu_all_reduce_doubles(context, (double *)scan->sums, 3 * clusters * scan->bins,
                               CLUSTR_REDUCE_SUM));
    *best = (struct split){.cost = INFINITY, .cluster = -1};
    for (int64_t cluster = 0; cluster < clusters; cluster++)
        try_cluster(scan, cluster, above, best);
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_split_by_thresholds(clustr_context *context, const struct graph *graph,
                                      const struct eigenpairs *pairs, int64_t k, int32_t *labels)
{
    const uint64_t mark = clu_mark(context);
    struct scan scan = {graph, table_kernels(context->max_isa), .pairs = pairs, .labels = labels};
    ALLOCATE(context, scan.values, graph->n);
    ALLOCATE(context, scan.ranges, k);
    ALLOCATE(context, scan.places, graph->n + graph->ghosts);
    ALLOCATE(context, scan.own, graph->n);
    memset(labels, 0, (size_t)graph->n * sizeof *labels);
    struct split split = {0};
    for (int32_t clusters = 1; clusters < k && split.cluster >= 0; clusters++) {
        scan.bins = MAX(FEWEST_THRESHOLDS,
                        MIN(THRESHOLDS, THRESHOLDS_PER_VERTEX * graph->total) / clusters);
        scan.column = clusters - 1;
        TRY(place_vertices(context, &scan, clusters));
        TRY(find_split(context, &scan, clusters, &split));
        for (int64_t i = 0; i < graph->n; i++)
            if (labels[i] == split.cluster && scan.places[i] > split.last_place)
                labels[i] = clusters;
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}
