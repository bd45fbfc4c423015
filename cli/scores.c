#include "job.h"

#include "read/formats.h"
#include "write/terminal.h"

/* The last cell of each row, and the first if there are several; or the values of a vector. */
static void read_classes(const char *path, const char *encoding, struct strings *classes,
                         struct strings *keys)
{
    struct source source;
    source_open(&source, path, has_ending(path, ".npy") ? NULL : encoding);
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
        while (next_row(&records)) {
            strings_add(classes, records.cells[records.count - 1]);
            if (table)
                strings_add(keys, records.cells[0]);
        }
        records_free(&records);
        free_sample(&sample);
    }
    source_close(&source);
}

/* Finds each item's row among `keys`, if no two are alike and every item's name is one of them. */
static bool match_names(const struct items *items, const struct strings *keys, int64_t *rows)
{
    struct strings known = {0};
    const int64_t count = strings_count(keys);
    bool matched = has_names(items);
    for (int64_t row = 0; matched && row < count; row++)
        matched = strings_intern(&known, strings_at(keys, row)) == row;
    char room[NUMBER_BYTES];
    for (int64_t i = 0; matched && i < items->count; i++) {
        rows[i] = strings_intern(&known, name_at(items, place_of(items, i), room));
        matched = rows[i] < count;
    }
    strings_free(&known);
    return matched;
}

/* Finds each item's row by its name, or else by its place, after any header. */
static void read_truth_file(struct job *job, int64_t *rows)
{
    const char *path = job->options->truth_file;
    struct strings keys = {0};
    read_classes(path, job->options->reading.encoding, &job->input.classes, &keys);
    const bool by_name = match_names(&job->items, &keys, rows);
    strings_free(&keys);
    if (by_name)
        return;
    const int64_t count = strings_count(&job->input.classes);
    const int64_t places = job->items.count + LENGTH(job->input.dropped, int64_t);
    if (count != places && count != places + 1)
        fail("%s has %" PRId64 " rows, but there are %" PRId64 " labels", path, count, places);
    for (int64_t i = 0; i < job->items.count; i++)
        rows[i] = count - places + place_of(&job->items, i);
}

/* Items without a label are left out. */
static double agreement(struct job *job)
{
    const int64_t n = job->items.count;
    int64_t *rows = NEW(int64_t, n);
    for (int64_t i = 0; i < n; i++)
        rows[i] = i;
    if (job->options->truth_file)
        read_truth_file(job, rows);
    struct strings distinct = {0};
    int64_t *found = NEW(int64_t, n);
    int64_t *known = NEW(int64_t, n);
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        if ((found[count] = ITEMS(job->labels, int64_t)[i]) >= 0)
            known[count++] = strings_intern(&distinct, strings_at(&job->input.classes, rows[i]));
    double index = 0;
    check(job, clustr_adjusted_rand(job->context, found, known, count, &index));
    free(rows);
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
