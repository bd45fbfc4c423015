/* From the embedding to labels. */
#include "kmeans/kmeans.h"
#include "spectral/job.h"
#include "spectral/refine.h"
#include "spectral/threshold.h"

#include <math.h>

enum {
    /* A small graph gets more starts, of this much work in all: entries, and values in the
     * embedding. A large one gains less from them, as refinement has more levels to work on. */
    MAX_STARTS = 4,
    SPARE_WORK = 400000
};

/* Of k-means, where refinement will follow and move the boundaries anyway. */
static const double ROUGH_TOLERANCE = 1e-2;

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

/* The constant column would make no difference. */
static clustr_status run_kmeans(clustr_context *context, const struct job *job,
                                const struct group *group, clustr_kmeans_options options,
                                int32_t *labels)
{
    const struct graph *graph = &group->graph;
    const struct view rows = {.data = group->pairs.vectors,
                              .n = graph->n,
                              .d = group->clusters - (job->tau == 0),
                              .row_stride = group->pairs.stride,
                              .column_stride = 1,
                              .first = graph->first,
                              .total = graph->total};
    struct kmeans_result result = {0};
    ALLOCATE(context, result.labels, graph->n);
    TRY(clu_kmeans(context, &rows, group->clusters, &options, &result));
    if (result.report.clusters < group->clusters)
        return FAIL(&context->error, CLUSTR_NOT_CONVERGED,
                    "the embedding has fewer than %" PRId64 " distinct rows", group->clusters);
    for (int64_t i = 0; i < graph->n; i++)
        labels[i] = (int32_t)result.labels[i];
    clu_free(context, result.labels);
    return CLUSTR_OK;
}

static int64_t affordable_starts(const struct group *group)
{
    const int64_t size = group->graph.total * group->clusters + group->graph.total_entries;
    return MIN(MAX_STARTS, 1 + SPARE_WORK / size);
}

/* Try 0 is k-means with the volumes as weights, whose inertia bounds how far the cut is from the
 * relaxed one (Bach and Jordan). Still, the least inertia need not be the least cut, so try 1
 * splits by thresholds, and the rest are plainer starts of k-means. */
static clustr_status try_rounding(clustr_context *context, const struct job *job,
                                  const struct group *group, int64_t try, int32_t *labels,
                                  bool *complete)
{
    *complete = true;
    if (try == 1)
        return clu_split_by_thresholds(context, &group->graph, &group->pairs, group->clusters,
                                       labels, complete);
    const clustr_kmeans_options options =
        CLUSTR_INIT(clustr_kmeans_options, .seed = random_bits(job->options.seed, (uint64_t)try),
                    .weights = try % 3 == 0 ? group->graph.volumes : NULL, .skip_search = try > 0,
                    .tolerance = ROUGH_TOLERANCE);
    return run_kmeans(context, job, group, options, labels);
}

static clustr_status round_for_least_cut(clustr_context *context, const struct job *job,
                                         const struct group *group, struct partition partition)
{
    const struct graph *graph = &group->graph;
    /* Weights and trees make bottlenecks, where thresholds can be far better at any size. */
    const bool necked = graph->weights || is_tree_like(graph);
    const int64_t tries = MAX(1 + necked, affordable_starts(group));
    bool complete;
    if (partition.k == 2 || tries == 1) /* on one vector, k-means is just one of the thresholds */
        return try_rounding(context, job, group, partition.k == 2, partition.labels, &complete);
    int32_t *labels;
    ALLOCATE(context, labels, graph->n + graph->ghosts);
    double least = INFINITY;
    for (int64_t try = 0; try < tries; try++) {
        TRY(try_rounding(context, job, group, try, labels, &complete));
        TRY(clu_tally(context, graph, labels, partition.k, partition.tallies));
        if (complete && ncut_of(partition.tallies, partition.k) < least) {
            least = ncut_of(partition.tallies, partition.k);
            memcpy(partition.labels, labels, (size_t)graph->n * sizeof *labels);
        }
    }
    return CLUSTR_OK;
}

/* Regularisation asks for something other than the least cut, so refinement would undo it. Only the
 * direction of a row counts then, and it is the surer the more edges the vertex has. */
static clustr_status split_group(clustr_context *context, const struct job *job,
                                 struct group *group, int32_t *labels)
{
    if (job->tau > 0)
        TRY(clu_parallel(context, group->graph.n, grain_for(4 + group->clusters), normalise_rows,
                         group));
    if (job->options.skip_refinement || job->tau > 0)
        return run_kmeans(context, job, group,
                          CLUSTR_INIT(clustr_kmeans_options, .seed = job->options.seed,
                                      .weights = job->tau > 0 ? group->graph.volumes : NULL,
                                      .starts = affordable_starts(group)),
                          labels);
    struct partition partition = {group->clusters, labels, NULL};
    ALLOCATE(context, partition.tallies, group->clusters);
    TRY(round_for_least_cut(context, job, group, partition));
    clu_free(context, group->pairs.vectors);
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
