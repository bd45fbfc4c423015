/* From the embedding to labels. */
#include "kmeans/kmeans.h"
#include "spectral/directions.h"
#include "spectral/job.h"
#include "spectral/refine.h"
#include "spectral/threshold.h"

#include <math.h>

enum {
    MAX_STARTS = 4,
    /* A small graph gets more starts, of this much work in all: entries, and values in the
     * embedding. Refinement makes up for a poor start on all but the tiniest. */
    SPARE_WORK = 400000,
    SPARE_REFINED_WORK = 4000,
    FEW_CLUSTERS = 4 /* see deserves_thresholds() */
};

/* A cut within this factor of the least possible has missed no bottleneck, and has no ragged
 * boundary that moving whole regions would mend. */
static const double TIGHT = 1.5;
/* A vertex is light if its volume is less than this share of the greatest. */
static const double LIGHT = 1e-6;
/* Of k-means, where refinement will follow and move the boundaries anyway. */
static const double ROUGH_TOLERANCE = 1e-2;

/* The constant column would make no difference. */
static clustr_status run_kmeans(clustr_context *context, const struct job *job,
                                const struct group *group, clustr_kmeans_options options,
                                struct partition partition)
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
        partition.labels[i] = (int32_t)result.labels[i];
    clu_free(context, result.labels);
    return clu_tally(context, graph, partition);
}

static int64_t affordable_starts(const struct group *group, int64_t work)
{
    const int64_t size = group->graph.total * group->clusters + group->graph.total_entries;
    return MIN(MAX_STARTS, 1 + work / size);
}

/* With the volumes as weights, its inertia bounds how far the cut is from the relaxed one (Bach and
 * Jordan). Still, the least inertia need not be the least cut, so later starts are plainer. */
static clustr_status round_by_kmeans(clustr_context *context, const struct job *job,
                                     const struct group *group, int64_t start,
                                     struct partition partition)
{
    const clustr_kmeans_options options =
        CLUSTR_INIT(clustr_kmeans_options, .seed = random_bits(job->options.seed, (uint64_t)start),
                    .weights = start % 2 == 0 ? group->graph.volumes : NULL,
                    .skip_search = start > 0, .tolerance = ROUGH_TOLERANCE);
    return run_kmeans(context, job, group, options, partition);
}

static clustr_status round_by_thresholds(clustr_context *context, const struct group *group,
                                         struct partition partition)
{
    TRY(clu_split_by_thresholds(context, &group->graph, &group->pairs, partition.k,
                                partition.labels));
    return clu_tally(context, &group->graph, partition);
}

/* No cut is below the sum of the eigenvalues. */
static bool is_tight(const struct group *group, struct partition partition)
{
    double least = 0;
    for (int64_t j = 0; j < group->clusters - 1; j++)
        least += group->pairs.values[j];
    return ncut_of(partition) <= TIGHT * least;
}

/* Thresholds take a pass over the graph for each cluster. Where that is dear, they are worth it
 * only if some vertices are so light that their rows of the embedding mislead k-means. */
static clustr_status deserves_thresholds(clustr_context *context, const struct group *group,
                                         bool *deserves)
{
    const struct graph *graph = &group->graph;
    double extremes[] = {0, -INFINITY};
    for (int64_t i = 0; i < graph->n; i++) {
        extremes[0] = MAX(extremes[0], graph->volumes[i]);
        extremes[1] = MAX(extremes[1], -graph->volumes[i]);
    }
    TRY(clu_all_reduce_doubles(context, extremes, COUNT_OF(extremes), CLUSTR_REDUCE_MAX));
    *deserves = group->clusters <= FEW_CLUSTERS ||
                affordable_starts(group, SPARE_REFINED_WORK) > 1 ||
                -extremes[1] < LIGHT * extremes[0];
    return CLUSTR_OK;
}

static clustr_status round_first(clustr_context *context, const struct job *job,
                                 const struct group *group, struct partition partition)
{
    if (partition.k == 2) /* on one vector, k-means is just one of the thresholds */
        return round_by_thresholds(context, group, partition);
    bool deserves;
    TRY(round_by_kmeans(context, job, group, 0, partition));
    TRY(deserves_thresholds(context, group, &deserves));
    if (!deserves || is_tight(group, partition))
        return CLUSTR_OK;
    struct partition trial;
    TRY(clu_copy_partition(context, &group->graph, partition, &trial));
    TRY(round_by_thresholds(context, group, trial));
    (void)clu_adopt_if_lower(&group->graph, trial, partition);
    return CLUSTR_OK;
}

static clustr_status find_least_cut(clustr_context *context, const struct job *job,
                                    const struct group *group, struct partition partition)
{
    const struct graph *graph = &group->graph;
    const int64_t starts = affordable_starts(group, SPARE_REFINED_WORK);
    TRY(round_first(context, job, group, partition));
    if (starts == 1) /* refinement can use the memory */
        clu_free(context, group->pairs.vectors);
    TRY(clu_refine(context, graph, job->options.seed,
                   is_tight(group, partition) ? VERTICES : REGIONS, partition));
    for (int64_t start = 1; start < starts; start++) {
        struct partition trial;
        TRY(clu_copy_partition(context, graph, partition, &trial));
        TRY(round_by_kmeans(context, job, group, start, trial));
        TRY(clu_refine(context, graph, job->options.seed + (uint64_t)start, REGIONS, trial));
        (void)clu_adopt_if_lower(graph, trial, partition);
    }
    return CLUSTR_OK;
}

/* Regularisation asks for something other than the least cut, so refinement would undo it. Only the
 * direction of a row counts then, and it is the surer the more edges the vertex has. */
static clustr_status split_group(clustr_context *context, const struct job *job,
                                 struct group *group, struct partition partition)
{
    if (job->tau == 0 && !job->options.skip_refinement)
        return find_least_cut(context, job, group, partition);
    if (job->tau > 0)
        TRY(clu_keep_directions(context, group, job->tau));
    const bool on_arc = job->tau > 0 && group->clusters == 2; /* where all starts end alike */
    return run_kmeans(context, job, group,
                      CLUSTR_INIT(clustr_kmeans_options, .seed = job->options.seed,
                                  .weights = job->tau > 0 ? group->graph.volumes : NULL,
                                  .starts = on_arc ? 1 : affordable_starts(group, SPARE_WORK)),
                      partition);
}

/* Gives the vertices of a group its clusters, from number `first`. */
static clustr_status label_group(clustr_context *context, const struct job *job,
                                 struct group *group, int32_t first, int32_t *placed)
{
    const uint64_t mark = clu_mark(context);
    struct partition partition = {group->clusters, NULL, job->partition.tallies + first};
    ALLOCATE(context, partition.labels, group->graph.n + group->graph.ghosts);
    TRY(split_group(context, job, group, partition));
    for (int64_t i = 0; i < group->graph.n; i++)
        placed[group->vertices[i]] = first + partition.labels[i];
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_job_round(clustr_context *context, struct job *job)
{
    if (!job->wants_labels)
        return CLUSTR_OK;
    struct partition *whole = &job->partition;
    int32_t *placed;
    int32_t *firsts; /* of each group's clusters */
    whole->k = job->request.k;
    ALLOCATE(context, whole->labels, job->input->graph.n + job->input->graph.ghosts);
    ALLOCATE(context, whole->tallies, whole->k);
    ALLOCATE(context, placed, job->graph.n);
    ALLOCATE_ZEROS(context, firsts, job->group_count + 1);
    for (int64_t g = 0; g < job->group_count; g++) {
        whole->tallies[firsts[g]] = (struct tally){0, job->groups[g].volume};
        firsts[g + 1] = firsts[g] + (int32_t)job->groups[g].clusters;
    }
    for (int64_t i = 0; i < job->graph.n; i++)
        placed[i] = group_of_vertex(job, i) < 0 ? -1 : firsts[group_of_vertex(job, i)];
    for (int64_t g = 0; g < job->group_count; g++)
        if (job->groups[g].clusters > 1)
            TRY(label_group(context, job, &job->groups[g], firsts[g], placed));
    return clu_job_return(context, job, placed, sizeof *placed, whole->labels);
}
