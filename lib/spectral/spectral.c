/* Spectral clustering from the options to the report, and which components take part. */
#include "base/sized.h"
#include "exec/sort.h"
#include "graph/place.h"
#include "spectral/job.h"

#include <math.h>

enum {
    DEFAULT_STEPS = 1000,
    /* A component or a cluster is tiny if it has less than 1 / (this k) of the volume. */
    TINY = 10
};

static const double DEFAULT_TOLERANCE = 1e-4;
/* Over the graph's largest weight. Past this, the weights would be lost beside it. */
static const double MAX_REGULARIZATION = 1e100;

static clustr_status check_options(clustr_context *context, const clustr_spectral_options *options)
{
    if (!isfinite(options->regularization))
        return INVALID(context, "regularization is %g; it must be finite", options->regularization);
    if (options->solver < CLUSTR_SOLVER_AUTO || options->solver > CLUSTR_SOLVER_BLOCK)
        return INVALID(context, "solver is %" PRId64 "; it must be a CLUSTR_SOLVER_* value",
                       options->solver);
    if (options->max_steps < 0)
        return INVALID(context, "max_steps is %" PRId64 "; it cannot be negative",
                       options->max_steps);
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return INVALID(context, "tolerance is %g; it must be from 0 to below 1",
                       options->tolerance);
    return CLUSTR_OK;
}

clustr_status clu_job_open(clustr_context *context, struct request request, struct job *job)
{
    *job = (struct job){.request = request, .report.size = sizeof job->report};
    clustr_spectral_options *options = &job->options;
    TRY(clu_import(&context->error, "options", request.options, options, sizeof *options));
    TRY(clu_check_report(&context->error, request.report));
    if (request.k < 1)
        return INVALID(context, "k is %" PRId64 "; it must be at least 1", request.k);
    TRY(check_options(context, options));
    options->size = sizeof *options;
    options->max_steps = options->max_steps ? options->max_steps : DEFAULT_STEPS;
    options->tolerance = options->tolerance > 0 ? options->tolerance : DEFAULT_TOLERANCE;
    TRY(clu_require_same(context, "k", request.k));
    TRY(clu_require_same_bytes(context, "options", options, sizeof *options));
    int64_t wanted[] = {request.labels != NULL, request.embedding != NULL};
    TRY(clu_all_reduce(context, wanted, COUNT_OF(wanted), CLUSTR_REDUCE_MAX));
    job->wants_labels = wanted[0];
    job->wants_embedding = wanted[1];
    return CLUSTR_OK;
}

static double total_volume(const struct components *components)
{
    double volume = 0;
    for (int64_t i = 0; i < components->count; i++)
        volume += components->list[i].volume;
    return volume;
}

static bool is_tiny(double volume, double total, int64_t k)
{
    return volume * TINY * (double)k < total;
}

static bool sets_crumbs_aside(const struct job *job, double total)
{
    double crumbs = 0;
    for (int64_t i = 0; i < job->components.count; i++)
        if (is_tiny(job->components.list[i].volume, total, job->request.k))
            crumbs += job->components.list[i].volume;
    return !job->options.keep_crumbs && 2 * crumbs < total;
}

/* The k - 1 components of largest volume stand alone. */
static clustr_status group_by_volume(clustr_context *context, struct job *job)
{
    const struct components *components = &job->components;
    const int64_t k = job->request.k;
    const double total = total_volume(components);
    const bool sets_aside = sets_crumbs_aside(job, total);
    struct keyed *order;
    ALLOCATE(context, order, components->count);
    ALLOCATE(context, job->group_of, components->count);
    for (int64_t i = 0; i < components->count; i++)
        order[i] = (struct keyed){double_to_ordered(-components->list[i].volume), i};
    TRY(clu_parallel_sort(context, order, components->count));
    for (int64_t place = 0; place < components->count; place++) {
        const int64_t i = order[place].value;
        const bool crumb = sets_aside && is_tiny(components->list[i].volume, total, k);
        job->group_of[i] = crumb ? -1 : (int32_t)MIN(place, k - 1);
    }
    return CLUSTR_OK;
}

clustr_status clu_job_survey(clustr_context *context, const clustr_graph *graph, struct job *job)
{
    job->input = graph;
    job->tau = job->options.regularization / graph->scale;
    if (job->tau > MAX_REGULARIZATION)
        return INVALID(context, "regularization is %g, which dwarfs every weight",
                       job->options.regularization);
    TRY(clu_progress(context, "finding components", 0, 0));
    TRY(clu_place_graph(context, &graph->graph, &job->graph, &job->route));
    TRY(clu_find_components(context, &job->graph, &job->components));
    return group_by_volume(context, job);
}

clustr_status clu_job_return(clustr_context *context, const struct job *job, const void *placed,
                             size_t size, void *values)
{
    if (job->route.rows)
        return clu_route_return(context, &job->route, placed, size, values);
    memcpy(values, placed, (size_t)job->graph.n * size);
    return CLUSTR_OK;
}

static clustr_status number_by_first_vertex(clustr_context *context, const struct job *job)
{
    const struct graph *graph = &job->input->graph;
    const int64_t k = job->request.k;
    const int32_t *labels = job->partition.labels;
    int64_t *numbers; /* first of each cluster's first vertex, and then of the cluster */
    struct keyed *order;
    ALLOCATE(context, numbers, k);
    ALLOCATE(context, order, k);
    for (int64_t label = 0; label < k; label++)
        numbers[label] = INT64_MAX;
    for (int64_t i = graph->n - 1; i >= 0; i--)
        if (labels[i] >= 0)
            numbers[labels[i]] = graph->first + i;
    TRY(clu_all_reduce(context, numbers, k, CLUSTR_REDUCE_MIN));
    for (int64_t label = 0; label < k; label++)
        order[label] = (struct keyed){numbers[label], label};
    TRY(clu_parallel_sort(context, order, k));
    for (int64_t place = 0; place < k; place++)
        numbers[order[place].value] = place;
    for (int64_t i = 0; job->request.labels && i < graph->n; i++)
        job->request.labels[i] = labels[i] < 0 ? -1 : numbers[labels[i]];
    return CLUSTR_OK;
}

static void judge_cut(struct partition partition, clustr_spectral_report *report)
{
    double total = 0;
    for (int64_t label = 0; label < partition.k; label++)
        total += partition.tallies[label].volume;
    int64_t tiny = 0;
    for (int64_t label = 0; label < partition.k; label++)
        tiny += is_tiny(partition.tallies[label].volume, total, partition.k);
    report->ncut = ncut_of(partition);
    report->lopsided = 2 * tiny >= partition.k;
}

clustr_status clu_job_close(clustr_context *context, struct job *job)
{
    if (job->wants_labels) {
        judge_cut(job->partition, &job->report);
        TRY(number_by_first_vertex(context, job));
    }
    clu_export(job->request.report, &job->report, sizeof job->report);
    return CLUSTR_OK;
}

static clustr_status cluster_graph(clustr_context *context, const clustr_graph *graph,
                                   struct request request)
{
    struct job job;
    TRY(clu_job_open(context, request, &job));
    TRY(clu_check_graph(context, graph));
    TRY(clu_job_survey(context, graph, &job));
    TRY(clu_job_embed(context, &job));
    TRY(clu_job_round(context, &job));
    return clu_job_close(context, &job);
}

clustr_status clustr_spectral_of_graph(clustr_context *context, const clustr_graph *graph,
                                       int64_t k, const clustr_spectral_options *options,
                                       int64_t *labels, double *eigenvalues, double *embedding,
                                       clustr_spectral_report *report)
{
    TRY(clu_begin(context, ON_ALL_RANKS));
    const struct request request = {k, options, labels, eigenvalues, embedding, report};
    return clu_end(context, cluster_graph(context, graph, request));
}
