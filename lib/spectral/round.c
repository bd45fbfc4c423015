/* From the embedding to labels. */
#include "kmeans/kmeans.h"
#include "spectral/job.h"
#include "spectral/refine.h"

#include <math.h>

enum {
    /* A bisection is the best of this many evenly spaced thresholds. */
    THRESHOLDS = 4096
};

static void normalise_rows(void *argument, struct span span)
{
    const struct group *group = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        double *row = group->pairs.vectors + i * group->pairs.stride;
        double square = 0;
        for (int64_t j = 0; j < group->clusters; j++)
            square += row[j] * row[j];
        const double scale = square > 0 ? 1 / sqrt(square) : 0;
        for (int64_t j = 0; j < group->clusters; j++)
            row[j] *= scale;
    }
}

/* The constant column would make no difference. With the volumes as weights, the inertia bounds how
 * far the cut is from the relaxed one (Bach and Jordan). */
static clustr_status run_kmeans(clustr_context *context, const struct job *job,
                                const struct group *group, bool weighted, int32_t *labels)
{
    const struct graph *graph = &group->graph;
    const struct view rows = {.data = group->pairs.vectors,
                              .n = graph->n,
                              .d = group->clusters - (job->tau == 0),
                              .row_stride = group->pairs.stride,
                              .column_stride = 1,
                              .first = graph->first,
                              .total = graph->total};
    const clustr_kmeans_options options =
        CLUSTR_INIT(clustr_kmeans_options, .seed = job->options.seed,
                    .weights = weighted ? graph->volumes : NULL);
    struct kmeans_result result = {0};
    ALLOCATE(context, result.labels, graph->n);
    TRY(clu_kmeans(context, &rows, group->clusters, &options, &result));
    if (result.report.clusters < group->clusters)
        return FAIL(&context->error, CLUSTR_NOT_CONVERGED,
                    "the embedding has fewer than %" PRId64 " distinct rows", group->clusters);
    for (int64_t i = 0; i < graph->n; i++)
        labels[i] = (int32_t)result.labels[i];
    return CLUSTR_OK;
}

/* Sorts the vertices into bins along the first vector. */
static clustr_status bin_vertices(clustr_context *context, const struct group *group, int64_t count,
                                  int32_t *bins)
{
    const struct eigenpairs *pairs = &group->pairs;
    double extremes[2] = {0, 0};
    for (int64_t i = 0; i < group->graph.n; i++) {
        extremes[0] = MAX(extremes[0], -pairs->vectors[i * pairs->stride]);
        extremes[1] = MAX(extremes[1], pairs->vectors[i * pairs->stride]);
    }
    TRY(clu_all_reduce_doubles(context, extremes, 2, CLUSTR_REDUCE_MAX));
    const double scale = ((double)count - 0.5) / (extremes[0] + extremes[1]);
    for (int64_t i = 0; i < group->graph.n; i++)
        bins[i] = (int32_t)((pairs->vectors[i * pairs->stride] + extremes[0]) * scale);
    return clu_graph_share(context, &group->graph, bins, sizeof *bins);
}

struct sweeping {
    const struct graph *graph;
    const int32_t *bins;
    double *changes; /* in the cut, as the threshold passes each vertex */
};

static void find_changes(void *argument, struct span span)
{
    const struct sweeping *job = argument;
    const struct graph graph = *job->graph;
    for (int64_t row = span.begin; row < span.end; row++) {
        int64_t count = 0;
        double sum = 0;
        for (int64_t entry = graph.offsets[row]; entry < graph.offsets[row + 1]; entry++) {
            const int32_t other = job->bins[graph.columns[entry]];
            const int sign = (other > job->bins[row]) - (other < job->bins[row]);
            if (graph.weights)
                sum += sign * graph.weights[entry];
            else
                count += sign;
        }
        job->changes[row] = sum + (double)count;
    }
}

/* The last bin below the best threshold. The first and last bins are not empty. */
static int64_t best_threshold(const struct tally *steps, int64_t count, double *above)
{
    above[count - 1] = 0;
    for (int64_t bin = count - 1; bin > 0; bin--)
        above[bin - 1] = above[bin] + steps[bin].volume;
    struct tally below = {0, 0};
    int64_t best = 0;
    double least = INFINITY;
    for (int64_t bin = 0; bin < count - 1; bin++) {
        below = (struct tally){below.cut + steps[bin].cut, below.volume + steps[bin].volume};
        const double cut = fabs(below.cut) + 0x1p-50 * below.volume; /* with its rounding */
        const double ncut = cut / below.volume + cut / above[bin];
        if (ncut < least) {
            least = ncut;
            best = bin;
        }
    }
    return best;
}

/* On one vector, k-means is one of the thresholds; this tries them all. */
static clustr_status bisect(clustr_context *context, const struct group *group, int32_t *labels)
{
    const struct graph *graph = &group->graph;
    const int64_t count = MIN(THRESHOLDS, 8 * graph->total);
    struct sweeping job = {graph, labels, NULL};
    struct tally *steps;
    double *above;
    ALLOCATE(context, job.changes, graph->n);
    ALLOCATE_ZEROS(context, steps, count);
    ALLOCATE(context, above, count);
    TRY(bin_vertices(context, group, count, labels));
    TRY(clu_parallel(context, graph->n, row_grain(graph, 1), find_changes, &job));
    for (int64_t i = 0; i < graph->n; i++) {
        steps[labels[i]].cut += job.changes[i];
        steps[labels[i]].volume += graph->volumes[i];
    }
    TRY(clu_all_reduce_doubles(context, (double *)steps, 2 * count, CLUSTR_REDUCE_SUM));
    const int64_t threshold = best_threshold(steps, count, above);
    for (int64_t i = 0; i < graph->n; i++)
        labels[i] = labels[i] > threshold;
    return CLUSTR_OK;
}

/* Regularisation asks for something other than the least cut, so refinement would undo it. */
static clustr_status split_group(clustr_context *context, const struct job *job,
                                 struct group *group, int32_t *labels)
{
    const bool refines = !job->options.skip_refinement && job->tau == 0;
    if (job->tau > 0)
        TRY(clu_parallel(context, group->graph.n, grain_for(4 + group->clusters), normalise_rows,
                         group));
    if (refines && group->clusters == 2)
        TRY(bisect(context, group, labels));
    else
        TRY(run_kmeans(context, job, group, refines, labels));
    clu_free(context, group->pairs.vectors);
    if (!refines)
        return CLUSTR_OK;
    struct partition partition = {group->clusters, labels, NULL};
    ALLOCATE(context, partition.tallies, group->clusters);
    return clu_refine(context, &group->graph, job->options.seed, partition);
}

/* A group's first cluster has the group's number, and its others follow those of all groups. */
clustr_status clu_job_round(clustr_context *context, struct job *job)
{
    if (!job->wants_labels)
        return CLUSTR_OK;
    int32_t *placed;
    ALLOCATE(context, job->labels, job->input->graph.n + job->input->graph.ghosts);
    ALLOCATE(context, placed, job->graph.n);
    for (int64_t i = 0; i < job->graph.n; i++)
        placed[i] = group_of_vertex(job, i);
    for (int64_t g = 0, next = job->group_count; g < job->group_count; g++) {
        struct group *group = &job->groups[g];
        if (group->clusters == 1)
            continue;
        const uint64_t mark = clu_mark(context);
        int32_t *labels;
        ALLOCATE(context, labels, group->graph.n + group->graph.ghosts);
        TRY(split_group(context, job, group, labels));
        for (int64_t i = 0; i < group->graph.n; i++)
            placed[group->vertices[i]] = (int32_t)(labels[i] == 0 ? g : next + labels[i] - 1);
        next += group->clusters - 1;
        clu_release(context, mark);
    }
    return clu_job_return(context, job, placed, sizeof *placed, job->labels);
}
