#include "job.h"

#include "plot/plot.h"
#include "read/number.h"
#include "write/terminal.h"

#include <math.h>

/* The principal components come from about this many values, in at least this many rows. */
enum {
    SAMPLED_VALUES = 1 << 18,
    MIN_SAMPLED_ROWS = 256
};

struct fit {
    int64_t k, d;
    struct buffer centers; /* double */
    double *weights;
    clustr_kmeans_report report;
};

static clustr_matrix centers_of(const struct fit *fit)
{
    return CLUSTR_INIT(clustr_matrix, .data = fit->centers.data, .rows = fit->k, .columns = fit->d,
                       .row_stride = fit->d, .column_stride = 1);
}

/* Headings may be spelled otherwise than the input's, but not stand in another order. */
static void check_order(const struct input *centers, const struct input *input)
{
    if (!centers->shape.has_header || !input->shape.has_header)
        return;
    const int64_t d = strings_count(&centers->columns);
    for (int64_t i = 0; i < d; i++) {
        const char *name = strings_at(&centers->columns, i);
        if (strcmp(name, strings_at(&input->columns, i)) == 0)
            continue;
        for (int64_t j = 0; j < d; j++)
            if (strcmp(name, strings_at(&input->columns, j)) == 0)
                fail("%s has the columns %s, but %s has %s; --columns puts them in order",
                     centers->name, strings_join(&centers->columns), input->name,
                     strings_join(&input->columns));
    }
}

/* The file is in the input's units, as --centers writes it. */
static void read_centers(struct job *job, const char *path, struct fit *fit)
{
    struct input file = {0};
    const struct reading reading = {KMEANS, .threads = 1, .form = POINTS};
    read_files((char *const[]){(char *)path}, own_rank() == ROOT, &reading, &file);
    own_values(&file);
    ranks_broadcast(ROOT, &file.shape, sizeof file.shape);
    if (file.shape.columns != fit->d || (fit->k && file.shape.rows != fit->k))
        fail("%s has %" PRId64 " centres of %" PRId64 " columns, not %" PRId64 " of %" PRId64, path,
             file.shape.rows, file.shape.columns, fit->k ? fit->k : file.shape.rows, fit->d);
    check_order(&file, &job->input);
    fit->k = file.shape.rows;
    double *centers = ROOM_FOR(&fit->centers, double, fit->k * fit->d);
    if (own_rank() == ROOT)
        memcpy(centers, file.values.data, fit->centers.size);
    ranks_broadcast(ROOT, centers, fit->centers.size);
    for (int64_t i = 0; job->means && i < fit->k * fit->d; i++)
        centers[i] = (centers[i] - job->means[i % fit->d]) / job->deviations[i % fit->d];
    free_input(&file);
}

static void fit_centers(struct job *job, struct fit *fit)
{
    const struct options *given = job->options;
    struct buffer initial = fit->centers;
    fit->centers = (struct buffer){0};
    const clustr_kmeans_options options = CLUSTR_INIT(
        clustr_kmeans_options, .metric = given->metric, .weights = fit->weights,
        .initial_centers = ITEMS(initial, double), .seeding = given->seeding,
        .seed = (uint64_t)given->seed, .starts = given->starts, .max_steps = given->max_steps,
        .tolerance = isnan(given->tolerance) ? 0
                     : given->tolerance == 0 ? -1
                                             : given->tolerance,
        .skip_search = given->no_search);
    const int64_t possible = MIN(fit->k, job->input.shape.rows); /* the library refuses more */
    double *centers = ROOM_FOR(&fit->centers, double, possible * fit->d);
    start_clock(job);
    check(job, clustr_kmeans(job->context, &job->input.view, fit->k, &options,
                             ITEMS(job->labels, int64_t), centers, &fit->report));
    stop_clock(job);
    buffer_free(&initial);
}

static void assign(struct job *job, struct fit *fit)
{
    const clustr_matrix centers = centers_of(fit);
    const int64_t metric = job->options->metric;
    const int64_t rows = job->input.view.rows;
    struct buffer terms = {0};
    double *term = ROOM_FOR(&terms, double, rows);
    start_clock(job);
    if (rows > 0)
        check(job, clustr_kmeans_assign(job->context, &job->input.view, &centers, metric,
                                        ITEMS(job->labels, int64_t), term));
    stop_clock(job);
    for (int64_t i = 0; i < rows; i++)
        term[i] *= (metric == CLUSTR_COSINE ? 1 : term[i]) * (fit->weights ? fit->weights[i] : 1);
    gather(&terms);
    for (int64_t i = 0; i < LENGTH(terms, double); i++)
        fit->report.inertia += ITEMS(terms, double)[i];
    buffer_free(&terms);
}

/* A heading that is a number would read back as a centre. */
static void write_centers(const struct job *job, const struct fit *fit)
{
    struct strings headings = {0};
    for (int64_t j = 0; j < fit->d; j++) {
        const char *name = strings_at(&job->input.columns, j);
        strings_add_format(&headings, "%s%s",
                           cell_type(span_of(name)) == CELL_TEXT ? "" : "column ", name);
    }
    double *centers = NEW(double, fit->k * fit->d);
    for (int64_t i = 0; i < fit->k * fit->d; i++) {
        centers[i] = ITEMS(fit->centers, double)[i];
        if (job->means)
            centers[i] = centers[i] * job->deviations[i % fit->d] + job->means[i % fit->d];
    }
    const struct table table = {centers, fit->k, fit->d, .headings = &headings};
    write_table(job->options->centers, &table, &job->items);
    free(centers);
    strings_free(&headings);
}

static void write_distances(const struct job *job, const struct fit *fit)
{
    const clustr_matrix centers = centers_of(fit);
    struct buffer distances = {0};
    double *own = ROOM_FOR(&distances, double, job->input.view.rows * fit->k);
    if (distances.size > 0)
        check(job, clustr_kmeans_distances(job->context, &job->input.view, &centers,
                                           job->options->metric, own));
    write_by_item(job, job->options->distances, &distances, fit->k, "to_", 0);
    buffer_free(&distances);
}

/* The same rows on any number of ranks. */
static struct plane sampled_plane(const struct job *job)
{
    const clustr_matrix *points = &job->input.view;
    const int64_t n = job->input.shape.rows;
    const int64_t d = points->columns;
    const int64_t step = 1 + n / MAX(MIN_SAMPLED_ROWS, SAMPLED_VALUES / d);
    struct buffer sample = {0};
    for (int64_t i = 0, first = first_row_of(own_rank(), n); i < points->rows; i++)
        for (int64_t j = 0; (first + i) % step == 0 && j < d; j++)
            PUSH(&sample, double) = value_at(points, i, j);
    gather(&sample);
    struct plane plane = principal_plane(ITEMS(sample, double), LENGTH(sample, double) / d, d);
    for (double **vector = (double *[]){plane.mean, plane.axes[0], plane.axes[1], NULL}; *vector;
         vector++)
        ranks_broadcast(ROOT, *vector, (size_t)d * sizeof **vector);
    buffer_free(&sample);
    return plane;
}

/* A single column is drawn against the label. */
static struct buffer dots_of(const clustr_matrix *points, const struct plane *plane)
{
    struct buffer dots = {0};
    for (int64_t i = 0; i < points->rows; i++)
        PUSH(&dots, struct dot) =
            points->columns > 2
                ? project(plane, points, i)
                : (struct dot){value_at(points, i, 0), value_at(points, i, points->columns - 1)};
    return dots;
}

static void draw(struct job *job, const struct fit *fit, const struct plane *plane,
                 struct dot *dots)
{
    const clustr_matrix centers = centers_of(fit);
    struct buffer marks = dots_of(&centers, plane);
    const int64_t *labels = ITEMS(job->labels, int64_t);
    for (int64_t i = 0; fit->d == 1 && i < job->items.count; i++)
        dots[i].y = (double)labels[i];
    for (int64_t i = 0; fit->d == 1 && i < fit->k; i++)
        ITEMS(marks, struct dot)[i].y = (double)i;
    struct strings names = {0};
    for (int i = 0; i < 2; i++)
        if (fit->d > 2)
            strings_add_format(&names, "principal component %d (%.0f%% of the variance)", i + 1,
                               100 * plane->shares[i]);
        else if (i < fit->d)
            strings_add_format(&names, "%s%s", strings_at(&job->input.columns, i),
                               job->means ? " (standardized)" : "");
        else
            strings_add(&names, span_of("cluster"));
    const struct scatter scatter = {dots,
                                    labels,
                                    job->items.count,
                                    ITEMS(marks, struct dot),
                                    ITEMS(job->sizes, double),
                                    fit->k,
                                    strings_at(&names, 0),
                                    strings_at(&names, 1)};
    plot_scatter(job->options->plot, title_for(job, "k-means"), &scatter);
    strings_free(&names);
    buffer_free(&marks);
}

static void write_plot(struct job *job, const struct fit *fit)
{
    struct plane plane = fit->d > 2 ? sampled_plane(job) : (struct plane){0};
    struct buffer dots = dots_of(&job->input.view, &plane);
    gather(&dots);
    if (own_rank() == ROOT)
        draw(job, fit, &plane, ITEMS(dots, struct dot));
    buffer_free(&dots);
    free_plane(&plane);
}

static void summarize(struct job *job, const struct fit *fit)
{
    const char *const stops[] = {[CLUSTR_STOP_SETTLED] = "settled",
                                 [CLUSTR_STOP_TOLERANCE] = "tolerance",
                                 [CLUSTR_STOP_MAX_STEPS] = "max-steps"};
    summary_real(&job->summary, "inertia", fit->report.inertia);
    if (job->options->assign)
        return;
    summary_count(&job->summary, "steps", fit->report.steps);
    summary_text(&job->summary, "stop", stops[fit->report.stop]);
    if (fit->report.clusters < fit->k)
        complain("warning", "there are fewer distinct points than clusters, so some are empty");
}

void run_kmeans(struct job *job)
{
    const struct options *options = job->options;
    const clustr_matrix *points = &job->input.view;
    struct fit fit = {options->k, job->input.shape.columns, .report.size = sizeof fit.report};
    if (job->input.shape.weighted) {
        fit.weights = NEW(double, points->rows);
        for (int64_t i = 0; i < points->rows; i++)
            fit.weights[i] = value_at(points, i, fit.d);
    }
    if (options->init || options->assign)
        read_centers(job, options->init ? options->init : options->assign, &fit);
    ROOM_FOR(&job->labels, int64_t, points->rows);
    (options->assign ? assign : fit_centers)(job, &fit);

    report_labels(job, fit.k);
    if (own_rank() == ROOT && options->centers)
        write_centers(job, &fit);
    if (options->distances)
        write_distances(job, &fit);
    if (options->plot)
        write_plot(job, &fit);
    if (own_rank() == ROOT)
        summarize(job, &fit);
    buffer_free(&fit.centers);
    free(fit.weights);
}
