#include "job.h"

#include "write/terminal.h"

void check(const struct job *job, clustr_status status)
{
    if (status != CLUSTR_OK)
        fail("%s", clustr_context_message(job->context));
}

void start_clock(struct job *job)
{
    ranks_agree();
    job->started = seconds_now();
}

void stop_clock(struct job *job)
{
    job->seconds = seconds_now() - job->started;
    hide_progress();
}

static void list_items(struct job *job)
{
    const struct input *input = &job->input;
    struct items *items = &job->items;
    items->input = input;
    items->count = input->shape.form == EDGES ? LENGTH(items->ids, int64_t) : input->shape.rows;
    const int64_t dropped = LENGTH(input->dropped, int64_t);
    for (int64_t place = 0, next = 0; dropped > 0 && place < items->count + dropped; place++)
        if (next < dropped && ITEMS(input->dropped, int64_t)[next] == place)
            next++;
        else
            PUSH(&items->places, int64_t) = place;
}

static void summarize_notes(struct job *job)
{
    struct input *input = &job->input;
    struct strings distinct = {0};
    if (input->shape.comments > 0)
        strings_add_format(&input->notes, "comment lines among the data: %" PRId64,
                           input->shape.comments);
    if (input->shape.empty_rows > 0 && input->shape.form == POINTS)
        strings_add_format(&input->notes, "empty rows, which get no label: %" PRId64,
                           input->shape.empty_rows);
    if (input->dropped.size > 0)
        strings_add_format(&input->notes, "rows dropped for missing values: %" PRId64,
                           LENGTH(input->dropped, int64_t));
    for (int64_t i = 0; i < strings_count(&input->notes); i++)
        strings_intern(&distinct, strings_at(&input->notes, i));
    summary_texts(&job->summary, "notes", &distinct, true);
    strings_free(&distinct);
}

static void summarize_input(struct job *job)
{
    const struct shape *shape = &job->input.shape;
    const bool graph = is_graph(shape);
    const char *kind = option_word("input", graph ? EDGES : shape->form);
    summary_text(&job->summary, "input", kind);
    summary_count(&job->summary, "n", job->items.count);
    if (shape->form == POINTS)
        summary_count(&job->summary, "d", shape->columns);
    if (graph) {
        summary_count(&job->summary, "edges", shape->edges);
        summary_text(&job->summary, "weights", shape->weighted ? "given" : "all 1");
    }
    if (shape->has_header || job->options->reading.columns)
        summary_texts(&job->summary, "columns", &job->input.columns, false);
    summarize_notes(job);
}

static void summarize_labels(struct job *job, int64_t k)
{
    const int64_t *labels = ITEMS(job->labels, int64_t);
    for (int64_t i = 0; i < job->items.count; i++)
        k = MAX(k, labels[i] + 1);
    double *sizes = memset(ROOM_FOR(&job->sizes, double, k), 0, (size_t)k * sizeof *sizes);
    int64_t unlabelled = LENGTH(job->input.dropped, int64_t);
    for (int64_t i = 0; i < job->items.count; i++)
        if (labels[i] < 0)
            unlabelled++;
        else
            sizes[labels[i]]++;
    summary_count(&job->summary, "k", k);
    summary_reals(&job->summary, "sizes", sizes, k, true);
    if (unlabelled > 0 || job->options->json)
        summary_count(&job->summary, "unlabelled", unlabelled);
}

static void write_labels(const struct job *job)
{
    const int64_t n = job->items.count;
    double *labels = NEW(double, n);
    for (int64_t i = 0; i < n; i++)
        labels[i] = (double)ITEMS(job->labels, int64_t)[i];
    const struct table table = {
        labels, n, 1, .header = "label", .vector = true, .integers = true, .by_item = true};
    write_table(job->options->labels, &table, &job->items);
    free(labels);
}

void report_labels(struct job *job, int64_t k)
{
    gather(&job->labels);
    if (own_rank() != ROOT)
        return;
    list_items(job);
    summarize_input(job);
    if (job->labels.size > 0)
        summarize_labels(job, k);
    if (job->options->labels)
        write_labels(job);
}

void write_by_item(const struct job *job, const char *path, struct buffer *rows, int64_t width,
                   const char *prefix, int64_t first)
{
    gather(rows);
    if (own_rank() != ROOT)
        return;
    struct strings headings = {0};
    for (int64_t column = 0; column < width; column++)
        strings_add_format(&headings, "%s%" PRId64, prefix, first + column);
    const struct table table = {ITEMS(*rows, double), job->items.count, width,
                                .headings = &headings, .by_item = true};
    write_table(path, &table, &job->items);
    strings_free(&headings);
}

const char *title_for(struct job *job, const char *algorithm)
{
    (void)snprintf(job->title, sizeof job->title, "%s of %.50s%s (n = %" PRId64 ")", algorithm,
                   basename(job->input.name), job->options->file_count > 1 ? " and others" : "",
                   job->items.count);
    return job->title;
}
