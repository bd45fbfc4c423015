/* clustr and clustr-mpi: read, cluster, write, summarize. */
#include "job.h"

#include "write/terminal.h"

/* OpenBLAS's own header has a different name and place on each system. */
void openblas_set_num_threads(int threads);
__attribute__((weak)) int blas_thread_shutdown_(void);

/* OpenBLAS starts a thread for each CPU as it loads, and those spin on the CPUs that ours need. */
static void quiet_openblas(void)
{
    openblas_set_num_threads(1);
    if (blas_thread_shutdown_)
        (void)blas_thread_shutdown_();
}

static int64_t allowed_cpus(void)
{
    const clustr_context_options options =
        CLUSTR_INIT(clustr_context_options, .threads = CLUSTR_THREADS_AUTO);
    clustr_context *context = NULL;
    const int64_t cpus = clustr_context_create(&options, &context) == CLUSTR_OK
                             ? clustr_context_threads(context)
                             : 1;
    clustr_context_destroy(context);
    return cpus;
}

static void create_context(struct job *job, struct reading *reading)
{
    const int64_t share = ranks_share_of(allowed_cpus());
    reading->threads = reading->threads ? reading->threads : share;
    const clustr_context_options options = CLUSTR_INIT(
        clustr_context_options, .threads = reading->threads,
        .progress = own_rank() == ROOT ? show_progress : NULL, .progress_user = &job->started);
    char message[256];
    if (clustr_context_options_check(&options, message, sizeof message) != CLUSTR_OK)
        fail_usage("%s", message);
    const clustr_status status = ranks_create_context(&options, &job->context);
    if (status != CLUSTR_OK)
        fail("%s", clustr_status_name(status));
}

static void check_input(const struct job *job)
{
    const struct options *options = job->options;
    const struct shape *shape = &job->input.shape;
    const enum command command = options->reading.command;
    const char *name = strcmp(options->files[0], "-") == 0 ? "standard input" : options->files[0];
    if (shape->rows == 0 && shape->edges == 0)
        fail("%s has no %s", name, shape->form ? "row without a missing value" : "data");
    if (shape->form == POINTS)
        return;
    if (command == KMEANS)
        fail("k-means needs points, but %s is a graph or a matrix; see --input, or clustr spectral",
             name);
    if (shape->form == (command == LINKAGE ? AFFINITIES : DISTANCES))
        fail_usage("linkage takes --input distances, and spectral takes --input affinities");
    if (options->for_points)
        fail_usage("--%s is for points, but %s is a graph or a matrix", options->for_points, name);
    if (options->reading.columns && shape->form != EDGES)
        fail_usage("--columns is for points and edge lists, but %s is a matrix", name);
}

static void print_summary(struct job *job)
{
    FILE *file = own_rank() != ROOT              ? NULL
                 : job->options->prints_a_result ? stderr
                                                 : begin_file("-");
    summary_real(&job->summary, "seconds", job->seconds);
    summary_end(&job->summary, file);
    if (file == stdout)
        end_file(file);
}

static void free_job(struct job *job)
{
    clustr_context_destroy(job->context);
    free_input(&job->input);
    free(job->means);
    free(job->deviations);
    buffer_free(&job->items.places);
    buffer_free(&job->items.ids);
    buffer_free(&job->labels);
    buffer_free(&job->sizes);
}

static void run(struct options *options)
{
    if (own_rank() == ROOT)
        check_paths(options);
    struct job job = {.options = options};
    create_context(&job, &options->reading);

    const double started = seconds_now();
    read_shared(options->files, options->file_count, &options->reading, &job.input);
    const double read_seconds = seconds_now() - started;
    check_input(&job);
    if (options->reading.standardize)
        standardize(&job);

    summary_start(&job.summary, options->json);
    const enum command command = options->reading.command;
    (command == LINKAGE ? run_linkage : command == KMEANS ? run_kmeans : run_spectral)(&job);
    report_scores(&job);
    if (options->json)
        summary_real(&job.summary, "read_seconds", read_seconds);
    print_summary(&job);

    ranks_agree();
    free_job(&job);
}

int main(int argc, char **argv)
{
    quiet_openblas();
    ranks_start();
    handle_signals();
    struct options options = parse_options(argc, argv);
    if (!options.request)
        run(&options);
    else if (own_rank() == ROOT)
        answer_request(&options);
    ranks_finish();
    return EXIT_SUCCESS;
}
