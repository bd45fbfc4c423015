#include "spectral/threshold.h"

#include <float.h>
#include <math.h>

enum {
    /* The thresholds are evenly spaced, so nothing is sorted or gathered. All clusters together try
     * about this many, and each at least the second number. */
    THRESHOLDS = 4096,
    FEWEST_THRESHOLDS = 64
};

/* What some vertices of a cluster add as a rising threshold passes them. */
struct step {
    double across;  /* to the weight between the cluster's two sides */
    double leaving; /* to the weight from its lower side to other clusters */
    double volume;
};

struct scan {
    const struct graph *graph;
    int64_t bins;      /* for each cluster */
    int32_t *places;   /* each vertex's label times `bins`, plus its bin */
    struct step *own;  /* of each vertex */
    struct step *sums; /* of each place */
};

struct split {
    double cost;
    int64_t cluster, last_place; /* of its lower side */
};

static struct step add(struct step a, struct step b)
{
    return (struct step){a.across + b.across, a.leaving + b.leaving, a.volume + b.volume};
}

/* Each cluster's bins span its own values, as those of a light cluster can dwarf all others. */
static clustr_status place_vertices(clustr_context *context, const struct scan *scan,
                                    const double *vector, int64_t stride, const int32_t *labels,
                                    int64_t clusters)
{
    const int64_t n = scan->graph->n;
    double(*extremes)[2]; /* minus the least, and the greatest */
    ALLOCATE(context, extremes, clusters);
    for (int64_t cluster = 0; cluster < clusters; cluster++)
        extremes[cluster][0] = extremes[cluster][1] = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
        extremes[labels[i]][0] = MAX(extremes[labels[i]][0], -vector[i * stride]);
        extremes[labels[i]][1] = MAX(extremes[labels[i]][1], vector[i * stride]);
    }
    TRY(clu_all_reduce_doubles(context, *extremes, 2 * clusters, CLUSTR_REDUCE_MAX));
    for (int64_t i = 0; i < n; i++) {
        const double *range = extremes[labels[i]];
        const double share = (vector[i * stride] + range[0]) / (range[0] + range[1] + DBL_MIN);
        scan->places[i] =
            labels[i] * (int32_t)scan->bins + (int32_t)(share * ((double)scan->bins - 0.5));
    }
    clu_free(context, extremes);
    return clu_graph_share(context, scan->graph, scan->places, sizeof *scan->places);
}

static void find_steps(void *argument, struct span span)
{
    const struct scan *scan = argument;
    const struct graph graph = *scan->graph;
    const uint32_t bins = (uint32_t)scan->bins;
    for (int64_t row = span.begin; row < span.end; row++) {
        const int32_t place = scan->places[row];
        const int32_t first = place - (int32_t)((uint32_t)place % bins);
        struct step step = {.volume = graph.volumes[row]};
        int32_t counts[2] = {0, 0};
        for (int64_t entry = graph.offsets[row]; entry < graph.offsets[row + 1]; entry++) {
            const int32_t other = scan->places[graph.columns[entry]];
            const int leaves = (uint32_t)(other - first) >= bins;
            const int sign = ((other > place) - (other < place)) & (leaves - 1);
            if (graph.weights) {
                step.across += sign * graph.weights[entry];
                step.leaving += leaves * graph.weights[entry];
            } else {
                counts[0] += sign;
                counts[1] += leaves;
            }
        }
        scan->own[row] = add(step, (struct step){counts[0], counts[1], 0});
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
                                      const struct eigenpairs *pairs, int64_t k, int32_t *labels,
                                      bool *complete)
{
    const uint64_t mark = clu_mark(context);
    struct scan scan = {.graph = graph};
    ALLOCATE(context, scan.places, graph->n + graph->ghosts);
    ALLOCATE(context, scan.own, graph->n);
    memset(labels, 0, (size_t)graph->n * sizeof *labels);
    *complete = true;
    for (int32_t clusters = 1; clusters < k && *complete; clusters++) {
        scan.bins = MAX(FEWEST_THRESHOLDS, MIN(THRESHOLDS, 8 * graph->total) / clusters);
        struct split split;
        TRY(place_vertices(context, &scan, pairs->vectors + clusters - 1, pairs->stride, labels,
                           clusters));
        TRY(find_split(context, &scan, clusters, &split));
        for (int64_t i = 0; i < graph->n; i++)
            if (labels[i] == split.cluster && scan.places[i] > split.last_place)
                labels[i] = clusters;
        *complete = split.cluster >= 0;
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}
