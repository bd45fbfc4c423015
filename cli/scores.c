#include "job.h"

#include "read/formats.h"
#include "write/terminal.h"

/* The last cell of each row; or the values of a vector. */
static void read_classes(const char *path, struct strings *classes)
{
    struct source source;
    source_open(&source, path, NULL);
    const struct reading reading = {
        .form = POINTS, .decimal = DECIMAL_POINT, .truth = "1", .columns = "1"};
    if (source.is_npy) {
        struct input vector = {.name = path};
        read_npy(&source, &reading, &vector);
        strings_add_all(classes, &vector.classes.text);
        free_input(&vector);
    } else {
        struct sample sample = take_sample(&source, &reading);
        const bool table = sample.count > 0 && row_at(&sample, 0)->width > 1;
        struct records records;
        records_of_source(&records, &source, (char)(table ? sample.separator : ','));
        while (next_row(&records))
            strings_add(classes, records.cells[records.count - 1]);
        records_free(&records);
        free_sample(&sample);
    }
    source_close(&source);
}

/* Items without a label are left out. A file has a row for each place, after any header. */
static double agreement(struct job *job)
{
    const char *path = job->options->truth_file;
    struct strings *classes = &job->input.classes;
    if (path)
        read_classes(path, classes);
    const int64_t places = job->items.count + LENGTH(job->input.dropped, int64_t);
    const int64_t header = strings_count(classes) - places;
    if (path && header != 0 && header != 1)
        fail("%s has %" PRId64 " rows, but there are %" PRId64 " labels", path,
             strings_count(classes), places);
    struct strings distinct = {0};
    int64_t *found = NEW(int64_t, job->items.count);
    int64_t *known = NEW(int64_t, job->items.count);
    int64_t count = 0;
    for (int64_t i = 0; i < job->items.count; i++)
        if ((found[count] = ITEMS(job->labels, int64_t)[i]) >= 0)
            known[count++] = strings_intern(
                &distinct, strings_at(classes, path ? header + place_of(&job->items, i) : i));
    double index = 0;
    check(job, clustr_adjusted_rand(job->context, found, known, count, &index));
    free(found);
    free(known);
    strings_free(&distinct);
    return index;
}

void report_scores(struct job *job)
{
    const struct options *options = job->options;
    if (options->silhouette) {
        gather(&job->input.values);
        view_values(&job->input);
    }
    if (own_rank() != ROOT)
        return;
    if (options->reading.truth || options->truth_file)
        summary_real(&job->summary, "adjusted_rand", agreement(job));
    if (options->silhouette) {
        double mean = 0;
        check(job, clustr_silhouette(job->context, &job->input.view, ITEMS(job->labels, int64_t),
                                     options->metric, NULL, &mean));
        hide_progress();
        summary_real(&job->summary, "silhouette", mean);
    }
}
