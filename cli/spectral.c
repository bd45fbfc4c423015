#include "job.h"

#include "plot/plot.h"
#include "write/terminal.h"

#include <math.h>

enum {
    MAX_SUGGESTED_K = 20,
    MIN_PLOTTED_VALUES = 8,
    PLOTTED_PAST_K = 3 /* enough to show whether a gap follows the k-th */
};

/* The eigenvalues past k often lie close together, and are then slow to find exactly. */
static const double plotted_tolerance = 0.02;

struct problem {
    struct job *job;
    clustr_graph *graph; /* NULL for points */
    int64_t rows;        /* on this rank */
    int64_t total;       /* on all */
    clustr_spectral_options options;
};

struct spectrum {
    int64_t k;
    double *values;
    struct buffer vectors; /* a row of k for each item */
    clustr_spectral_report report;
};

static void build_graph(struct problem *problem)
{
    const struct job *job = problem->job;
    const struct input *input = &job->input;
    const clustr_matrix none = CLUSTR_INIT(clustr_matrix, .rows = 0);
    const clustr_csr sparse = csr_of(input);
    const clustr_graph_options options = CLUSTR_INIT(clustr_graph_options, .lasting = true);
    clustr_graph **graph = &problem->graph;
    if (input->shape.form == EDGES)
        check(job, clustr_graph_from_edges(job->context, ITEMS(input->edges, clustr_edge),
                                           LENGTH(input->edges, clustr_edge), NULL, graph));
    else if (input->shape.form == SPARSE)
        check(job, clustr_graph_from_csr(job->context, &sparse, &options, graph));
    else if (input->shape.form == AFFINITIES)
        check(job, clustr_graph_from_dense(job->context, own_rank() == ROOT ? &input->view : &none,
                                           &options, graph));
    problem->rows = *graph ? clustr_graph_size(*graph) : input->view.rows;
}

static void count_items(struct problem *problem)
{
    struct job *job = problem->job;
    problem->total = job->input.shape.rows;
    if (job->input.shape.form != EDGES)
        return;
    buffer_free(&job->input.edges);
    buffer_append(&job->items.ids, clustr_graph_ids(problem->graph),
                  (size_t)problem->rows * sizeof(int64_t));
    gather(&job->items.ids);
    problem->total = LENGTH(job->items.ids, int64_t);
    ranks_broadcast(ROOT, &problem->total, sizeof problem->total);
}

static void free_spectrum(struct spectrum *spectrum)
{
    free(spectrum->values);
    buffer_free(&spectrum->vectors);
}

static clustr_status solve(const struct problem *problem, int64_t k, int64_t *labels,
                           bool with_vectors, struct spectrum *spectrum)
{
    const struct job *job = problem->job;
    const int64_t possible = k <= problem->total + 1 ? k : 0; /* the library refuses more */
    *spectrum = (struct spectrum){k, NEW(double, possible), .report.size = sizeof spectrum->report};
    double *vectors =
        with_vectors ? ROOM_FOR(&spectrum->vectors, double, problem->rows *possible) : NULL;
    ranks_agree();
    if (problem->graph)
        return clustr_spectral_of_graph(job->context, problem->graph, k, &problem->options, labels,
                                        spectrum->values, vectors, &spectrum->report);
    return clustr_spectral(job->context, &job->input.view, k, &problem->options, labels,
                           spectrum->values, vectors, &spectrum->report);
}

/* Up to `most` eigenpairs, and at least `least`: how many vertices have edges is not known here. */
static clustr_status survey(const struct problem *problem, int64_t least, int64_t most,
                            bool with_vectors, struct spectrum *spectrum)
{
    for (int64_t k = MIN(most, problem->total);; k--) {
        const clustr_status status = solve(problem, k, NULL, with_vectors, spectrum);
        if (status != CLUSTR_INVALID || k <= least)
            return status;
        free_spectrum(spectrum);
    }
}

static int64_t suggested_k(const struct problem *problem)
{
    struct spectrum wide;
    check(problem->job, survey(problem, 1, MAX_SUGGESTED_K + 1, false, &wide));
    free_spectrum(&wide);
    return wide.report.suggested_k;
}

/* A sparse matrix has an empty row 0, which is no vertex of the file's. */
static void drop_row_zero(const struct job *job, struct buffer *rows, int64_t width)
{
    const size_t bytes = (size_t)width * sizeof(double);
    if (job->input.shape.form == SPARSE && own_rank() == ROOT && rows->size > 0)
        memmove(rows->data, rows->data + bytes, rows->size -= bytes);
}

/* A larger k sets fewer crumbs aside, and then its spectrum is that of another graph. */
static bool extends(const struct spectrum *wide, const struct spectrum *used)
{
    return wide->report.crumbs == used->report.crumbs && wide->k >= used->k;
}

/* The second and third vectors, since the first is constant on a connected graph. */
static struct buffer dots_of(const struct problem *problem, const struct spectrum *spectrum)
{
    struct buffer dots = {0};
    for (int64_t i = 0; i < problem->rows; i++) {
        const double *row = ITEMS(spectrum->vectors, double) + i * spectrum->k;
        PUSH(&dots, struct dot) = (struct dot){row[spectrum->k > 1], row[spectrum->k > 2 ? 2 : 0]};
    }
    drop_row_zero(problem->job, &dots, 2);
    gather(&dots);
    return dots;
}

static void draw(struct job *job, const struct spectrum *spectrum, const struct buffer *dots)
{
    struct buffer shown = {0};
    struct buffer labels = {0};
    for (int64_t i = 0; i < job->items.count; i++)
        if (ITEMS(job->labels, int64_t)[i] >= 0) {
            PUSH(&shown, struct dot) = ITEMS(*dots, struct dot)[i];
            PUSH(&labels, int64_t) = ITEMS(job->labels, int64_t)[i];
        }
    const char *const names[] = {"eigenvector 1", "eigenvector 2", "eigenvector 3"};
    const struct scatter scatter = {ITEMS(shown, struct dot),  ITEMS(labels, int64_t),
                                    LENGTH(labels, int64_t),   NULL,
                                    ITEMS(job->sizes, double), LENGTH(job->sizes, double),
                                    names[spectrum->k > 1],    names[spectrum->k > 2 ? 2 : 0]};
    plot_spectrum(job->options->plot, title_for(job, "Spectral clustering"), spectrum->values,
                  spectrum->k, &scatter);
    buffer_free(&shown);
    buffer_free(&labels);
}

static void write_plot(const struct problem *problem, const struct spectrum *used)
{
    struct problem rough = *problem;
    const bool has_vectors = used->k > 2;
    rough.options.tolerance = plotted_tolerance;
    struct spectrum wide;
    const int64_t most = MAX(MIN_PLOTTED_VALUES, used->k + PLOTTED_PAST_K);
    const bool wider =
        survey(&rough, used->k, most, !has_vectors, &wide) == CLUSTR_OK && extends(&wide, used);
    if (wider)
        memcpy(wide.values, used->values, (size_t)used->k * sizeof *wide.values);
    hide_progress();
    struct buffer dots = dots_of(problem, wider && !has_vectors ? &wide : used);
    if (own_rank() == ROOT)
        draw(problem->job, wider ? &wide : used, &dots);
    buffer_free(&dots);
    free_spectrum(&wide);
}

static void summarize(struct job *job, const struct spectrum *spectrum)
{
    const clustr_spectral_report *report = &spectrum->report;
    summary_real(&job->summary, "ncut", report->ncut);
    summary_reals(&job->summary, "eigenvalues", spectrum->values, spectrum->k, false);
    summary_count(&job->summary, "components", report->components);
    if (report->crumbs > 0 || job->options->json)
        summary_count(&job->summary, "crumbs", report->crumbs);
    summary_text(&job->summary, "solver",
                 report->solver == CLUSTR_SOLVER_AUTO ? "none"
                                                      : option_word("solver", report->solver));
    if (job->options->json) {
        summary_real(&job->summary, "residual", report->residual);
        summary_count(&job->summary, "lopsided", report->lopsided);
    }
    if (report->grouped)
        complain("warning", "there are more than k components, so none was split");
    else if (report->lopsided && job->options->regularize == 0)
        complain("warning", "the clusters are very lopsided, as when the least cut only trims "
                            "tendrils; --regularize auto looks for communities instead");
}

void run_spectral(struct job *job)
{
    const struct options *given = job->options;
    struct problem problem = {
        .job = job,
        .options =
            CLUSTR_INIT(clustr_spectral_options, .seed = (uint64_t)given->seed,
                        .regularization = given->regularize, .skip_refinement = given->no_refine,
                        .keep_crumbs = given->keep_crumbs, .neighbors = given->neighbors,
                        .solver = given->solver, .max_steps = given->max_steps,
                        .tolerance = isnan(given->tolerance) ? 0 : given->tolerance)};
    start_clock(job);
    build_graph(&problem);
    count_items(&problem);
    const int64_t k = given->k == AUTOMATIC ? suggested_k(&problem) : given->k;
    struct spectrum spectrum;
    int64_t *labels = ROOM_FOR(&job->labels, int64_t, problem.rows);
    check(job, solve(&problem, k, labels, given->embedding || given->plot, &spectrum));
    stop_clock(job);

    drop_row_zero(job, &job->labels, 1);
    report_labels(job, k);
    if (given->plot)
        write_plot(&problem, &spectrum);
    drop_row_zero(job, &spectrum.vectors, k);
    if (given->embedding)
        write_by_item(job, given->embedding, &spectrum.vectors, k, "z", 1);
    if (own_rank() == ROOT)
        summarize(job, &spectrum);
    free_spectrum(&spectrum);
    clustr_graph_destroy(problem.graph);
}
