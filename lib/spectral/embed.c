/* Each component is solved on its own, so no eigenvector, and no cluster, straddles two. */
#include "exec/sort.h"
#include "graph/rearrange.h"
#include "spectral/job.h"

#include <math.h>

enum {
    /* Where the rows are this long on average, reordering them does not pay for the copy. */
    LONG_ROWS = 128
};

/* Also counts what is set aside, and settles the automatic regularisation. */
static clustr_status form_groups(clustr_context *context, struct job *job)
{
    const struct component *list = job->components.list;
    const int64_t k = job->request.k;
    int64_t vertices = 0;
    double volume = 0;
    ALLOCATE_ZEROS(context, job->groups, MIN(k, job->components.count));
    for (int64_t i = 0; i < job->components.count; i++) {
        job->report.crumbs += job->group_of[i] < 0;
        if (job->group_of[i] < 0)
            continue;
        struct group *group = &job->groups[job->group_of[i]];
        job->group_count += group->volume == 0;
        if (group->volume == 0 || list[i].volume > list[group->component].volume)
            group->component = i;
        group->volume += list[i].volume;
        vertices += list[i].size;
        volume += list[i].volume;
    }
    job->report.components = job->components.count;
    job->report.grouped = job->components.count - job->report.crumbs > k;
    job->report.unlabelled = job->graph.total - vertices;
    if (k > vertices)
        return INVALID(context, "k is %" PRId64 ", but there are only %" PRId64 " vertices%s", k,
                       vertices, job->report.unlabelled > 0 ? " that are not set aside" : "");
    if (job->tau < 0)
        job->tau = volume / (double)vertices;
    return CLUSTR_OK;
}

/* Without regularisation, a group's first solution is constant and is not among its pairs. */
static int64_t known_solutions(const struct job *job)
{
    return job->tau == 0;
}

/* How many clusters a group would get if it won all that are left to share. */
static int64_t most_clusters(const struct job *job, const struct group *group)
{
    return MIN(job->components.list[group->component].size, job->request.k - job->group_count + 1);
}

static double eigenvalue(const struct job *job, const struct group *group, int64_t j)
{
    return j < known_solutions(job) ? 0 : group->pairs.values[j - known_solutions(job)];
}

static clustr_status extract(clustr_context *context, const struct job *job, struct group *group)
{
    const struct graph *graph = &job->graph;
    if (graph->complete || (job->components.list[group->component].size == graph->total &&
                            graph->total_entries >= LONG_ROWS * graph->total)) {
        group->graph = *graph;
        ALLOCATE(context, group->vertices, graph->n);
        for (int32_t i = 0; i < graph->n; i++)
            group->vertices[i] = i;
        return CLUSTR_OK;
    }
    int64_t count;
    TRY(clu_list_component(context, graph, &job->components, group->component, &group->vertices,
                           &count));
    return clu_subgraph(context, graph, group->vertices, count, &group->graph);
}

static clustr_status solve_group(clustr_context *context, struct job *job, struct group *group)
{
    const struct eigenproblem problem = {.graph = &group->graph,
                                         .depth = job->components.list[group->component].depth,
                                         .tau = job->tau,
                                         .count = most_clusters(job, group) - known_solutions(job),
                                         .solver = job->options.solver,
                                         .seed = job->options.seed,
                                         .max_steps = job->options.max_steps,
                                         .tolerance = job->options.tolerance};
    if (problem.count == 0)
        return CLUSTR_OK;
    TRY(extract(context, job, group));
    return clu_eigensolve(context, &problem, &group->pairs);
}

static void report_solvers(struct job *job)
{
    double largest = 0;
    for (const struct group *group = job->groups; group < job->groups + job->group_count; group++) {
        job->report.residual = fmax(job->report.residual, group->pairs.residual);
        if (group->vertices && group->volume > largest) {
            largest = group->volume;
            job->report.solver = group->pairs.solver;
            job->report.steps = group->pairs.steps;
        }
    }
}

/* Gives each group a cluster, and each of the rest to the group with the least next eigenvalue.
 * `solutions` gets the k chosen in rising order, each with its group and number in the value. */
static clustr_status share_clusters(clustr_context *context, struct job *job,
                                    struct keyed *solutions)
{
    for (int64_t i = 0; i < job->request.k; i++) {
        struct group *best = i < job->group_count ? &job->groups[i] : NULL;
        for (int64_t g = 0; i >= job->group_count && g < job->group_count; g++) {
            struct group *group = &job->groups[g];
            if (group->clusters < most_clusters(job, group) &&
                (!best ||
                 eigenvalue(job, group, group->clusters) < eigenvalue(job, best, best->clusters)))
                best = group;
        }
        if (!best)
            return INVALID(context, "k is %" PRId64 ", but there are too few vertices",
                           job->request.k);
        solutions[i] = (struct keyed){double_to_ordered(eigenvalue(job, best, best->clusters)),
                                      best->clusters << 32 | (best - job->groups)};
        best->clusters++;
    }
    return clu_parallel_sort(context, solutions, job->request.k);
}

/* A gap after the first eigenvalue would suggest one cluster, so it counts only if it is alone. */
static int64_t suggest_k(const struct job *job, const struct keyed *solutions)
{
    const int64_t k = job->request.k;
    if (job->group_count == k || k <= 2)
        return k;
    int64_t suggested = 2;
    double widest = 0;
    for (int64_t j = 2; j < k; j++) {
        const double below = ordered_to_double(solutions[j - 1].key);
        const double gap = ordered_to_double(solutions[j].key) - below;
        if (gap > widest) {
            widest = gap;
            suggested = j;
        }
    }
    return suggested;
}

struct filling {
    const struct job *job;
    const struct group *group;
    const int64_t *columns; /* of each of that group's solutions */
    double *embedding;
};

static void fill_solved(void *argument, struct span span)
{
    const struct filling *filling = argument;
    const struct group *group = filling->group;
    const int64_t known = known_solutions(filling->job);
    const double scale = 1 / sqrt(filling->job->input->scale);
    for (int64_t i = span.begin; i < span.end; i++) {
        double *row = filling->embedding + group->vertices[i] * filling->job->request.k;
        for (int64_t j = known; j < group->clusters; j++)
            row[filling->columns[j]] =
                scale * group->pairs.vectors[i * group->pairs.stride + j - known];
    }
}

/* The constant solutions come first, in the order of their groups. */
static void fill_constant(void *argument, struct span span)
{
    const struct filling *filling = argument;
    const struct job *job = filling->job;
    for (int64_t i = span.begin; i < span.end; i++) {
        double *row = filling->embedding + i * job->request.k;
        memset(row, 0, (size_t)job->request.k * sizeof *row);
        const int32_t group = group_of_vertex(job, i);
        if (group >= 0 && known_solutions(job))
            row[group] = 1 / sqrt(job->groups[group].volume) / sqrt(job->input->scale);
    }
}

static clustr_status fill_embedding(clustr_context *context, const struct job *job,
                                    const struct keyed *solutions, double *embedding)
{
    const int64_t k = job->request.k;
    int64_t *columns;
    ALLOCATE(context, columns, k);
    struct filling filling = {job, NULL, columns, embedding};
    TRY(clu_parallel(context, job->graph.n, grain_for(4 + k), fill_constant, &filling));
    for (int64_t g = 0; g < job->group_count; g++) {
        filling.group = &job->groups[g];
        if (!filling.group->vertices)
            continue;
        for (int64_t column = 0; column < k; column++)
            if ((solutions[column].value & UINT32_MAX) == g)
                columns[solutions[column].value >> 32] = column;
        TRY(clu_parallel(context, filling.group->graph.n, grain_for(4 + k), fill_solved, &filling));
    }
    return CLUSTR_OK;
}

/* A rank that passed no buffer takes part all the same, with one of scratch. */
static clustr_status export_embedding(clustr_context *context, struct job *job,
                                      const struct keyed *solutions)
{
    const size_t size = (size_t)job->request.k * sizeof(double);
    if (!job->request.embedding)
        ALLOCATE_SIZED(context, job->request.embedding, job->input->graph.n, size);
    if (!job->route.rows)
        return fill_embedding(context, job, solutions, job->request.embedding);
    double *placed;
    ALLOCATE_SIZED(context, placed, job->graph.n, size);
    TRY(fill_embedding(context, job, solutions, placed));
    TRY(clu_job_return(context, job, placed, size, job->request.embedding));
    clu_free(context, placed);
    return CLUSTR_OK;
}

clustr_status clu_job_embed(clustr_context *context, struct job *job)
{
    TRY(form_groups(context, job));
    for (int64_t g = 0; g < job->group_count; g++)
        TRY(solve_group(context, job, &job->groups[g]));
    report_solvers(job);
    struct keyed *solutions;
    ALLOCATE(context, solutions, job->request.k);
    TRY(share_clusters(context, job, solutions));
    job->report.suggested_k = suggest_k(job, solutions);
    for (int64_t j = 0; job->request.eigenvalues && j < job->request.k; j++)
        job->request.eigenvalues[j] = ordered_to_double(solutions[j].key);
    return job->wants_embedding ? export_embedding(context, job, solutions) : CLUSTR_OK;
}
