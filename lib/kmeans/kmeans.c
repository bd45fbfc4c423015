#include "kmeans/kmeans.h"

#include "base/random.h"
#include "base/sized.h"
#include "exec/collective.h"
#include "kmeans/search.h"
#include "kmeans/seed.h"

#include <math.h>

enum {
    DEFAULT_MAX_STEPS = 300
};

static clustr_status check_k(clustr_context *context, int64_t k, int64_t n)
{
    if (n == 0)
        return INVALID(context, "points has no rows");
    if (k < 1 || k > n)
        return INVALID(context, "k is %" PRId64 "; it must be 1 to the number of points, %" PRId64,
                       k, n);
    if (k > MAX_CENTERS)
        return TOO_LARGE(context, "k is %" PRId64 "; the limit is %" PRId64, k, MAX_CENTERS);
    return CLUSTR_OK;
}

static clustr_status import_options(clustr_context *context, const clustr_kmeans_options *given,
                                    clustr_kmeans_options *options)
{
    TRY(clu_import(&context->error, "options", given, options, sizeof *options));
    if (options->seeding != CLUSTR_SEEDING_GREEDY && options->seeding != CLUSTR_SEEDING_RANDOM)
        return INVALID(context, "seeding is %" PRId64 "; it must be a CLUSTR_SEEDING_* value",
                       options->seeding);
    if (options->starts < 0)
        return INVALID(context, "starts is %" PRId64 "; it cannot be negative", options->starts);
    if (options->max_steps < 0)
        return INVALID(context, "max_steps is %" PRId64 "; it cannot be negative",
                       options->max_steps);
    if (isnan(options->tolerance))
        return INVALID(context, "tolerance is NaN");
    options->starts = options->initial_centers ? 1 : MAX(options->starts, 1);
    options->max_steps = options->max_steps > 0 ? options->max_steps : DEFAULT_MAX_STEPS;
    if (options->tolerance == 0 && options->initial_centers)
        options->tolerance = DEFAULT_TOLERANCE;
    options->skip_search = options->skip_search || options->initial_centers;
    return CLUSTR_OK;
}

static clustr_status require_same_options(clustr_context *context,
                                          const clustr_kmeans_options *options, int64_t k,
                                          int64_t d)
{
    TRY(clu_require_same(context, "k", k));
    TRY(clu_require_same(context, "metric", options->metric));
    TRY(clu_require_same_bytes(context, "initial_centers", options->initial_centers,
                               options->initial_centers ? (size_t)(k * d) * sizeof(double) : 0));
    TRY(clu_require_same(context, "seeding", options->seeding));
    TRY(clu_require_same(context, "seed", (int64_t)options->seed));
    TRY(clu_require_same(context, "starts", options->starts));
    TRY(clu_require_same(context, "max_steps", options->max_steps));
    TRY(clu_require_same_bytes(context, "tolerance", &options->tolerance, sizeof(double)));
    return clu_require_same(context, "skip_search", options->skip_search);
}

struct job {
    struct dataset data;
    int64_t k;
    clustr_kmeans_options options;
    struct kmeans_result *result;
    double least_inertia; /* of the starts so far, at the cost scale */
};

static clustr_status first_centers(clustr_context *context, const struct job *job, int64_t start,
                                   double **centers)
{
    const struct dataset *data = &job->data;
    if (job->options.initial_centers) {
        const struct view given = view_of_doubles(job->options.initial_centers, job->k, data->d);
        return clu_read_centers(context, "initial_centers", &given, &data->reader, centers);
    }
    ALLOCATE(context, *centers, job->k * data->d);
    return clu_seed(context, data, job->k, job->options.seeding,
                    random_bits(job->options.seed, (uint64_t)start), *centers);
}

static clustr_status keep(clustr_context *context, struct job *job, const struct lloyd *lloyd,
                          double inertia, int64_t swaps)
{
    const struct dataset *data = &job->data;
    struct kmeans_result *result = job->result;
    job->least_inertia = inertia;
    struct costs plain = {1, inertia, NULL};
    if (data->cost_scale != 1)
        TRY(clu_lloyd_costs(context, lloyd, &plain));
    /* Between rows of length 1, the squared distance is 2 (1 - cos). */
    inertia = plain.inertia / data->reader.source.weight_scale / (data->reader.spherical ? 2 : 1);
    result->report =
        CLUSTR_INIT(clustr_kmeans_report, .inertia = inertia, .steps = lloyd->steps,
                    .stop = lloyd->stop, .clusters = job->k - lloyd->sums.empty, .swaps = swaps);
    if (result->centers)
        memcpy(result->centers, lloyd->assignment.centers,
               (size_t)(job->k * data->d) * sizeof(double));
    return clu_assignment_labels(context, &lloyd->assignment, result->labels);
}

static clustr_status run_start(clustr_context *context, struct job *job, int64_t start)
{
    double *centers;
    struct lloyd lloyd;
    struct costs costs = {.scale = job->data.cost_scale};
    int64_t swaps = 0;
    TRY(first_centers(context, job, start, &centers));
    TRY(clu_lloyd_create(context, &job->data, centers, job->k, &job->options, &lloyd));
    TRY(clu_lloyd_run(context, &lloyd));
    if (job->options.skip_search)
        TRY(clu_lloyd_costs(context, &lloyd, &costs));
    else
        TRY(clu_search(context, &lloyd, &costs.inertia, &swaps));
    if (start == 0 || costs.inertia < job->least_inertia)
        TRY(keep(context, job, &lloyd, costs.inertia, swaps));
    return CLUSTR_OK;
}

clustr_status clu_kmeans(clustr_context *context, const struct view *points, int64_t k,
                         const clustr_kmeans_options *options, struct kmeans_result *result)
{
    const uint64_t mark = clu_mark(context);
    struct job job = {.k = k, .result = result};
    TRY(import_options(context, options, &job.options));
    TRY(check_k(context, k, points->total));
    TRY(require_same_options(context, &job.options, k, points->d));
    TRY(clu_dataset_create(context, points, job.options.metric, job.options.weights, k, &job.data));
    for (int64_t start = 0; start < job.options.starts; start++) {
        const uint64_t start_mark = clu_mark(context);
        TRY(run_start(context, &job, start));
        clu_release(context, start_mark);
    }
    clu_release(context, mark);
    return CLUSTR_OK;
}

static clustr_status cluster(clustr_context *context, const clustr_matrix *points, int64_t k,
                             const clustr_kmeans_options *options, struct kmeans_result *result,
                             clustr_kmeans_report *report)
{
    struct view view;
    TRY(clu_check_report(&context->error, report));
    TRY(clu_view_import(context, "points", points, &view));
    TRY(clu_kmeans(context, &view, k, options, result));
    clu_export(report, &result->report, sizeof result->report);
    return CLUSTR_OK;
}

clustr_status clustr_kmeans(clustr_context *context, const clustr_matrix *points, int64_t k,
                            const clustr_kmeans_options *options, int64_t *labels, double *centers,
                            clustr_kmeans_report *report)
{
    struct kmeans_result result = {.labels = labels, .centers = centers};
    TRY(clu_begin(context, ON_ALL_RANKS));
    return clu_end(context, cluster(context, points, k, options, &result, report));
}
