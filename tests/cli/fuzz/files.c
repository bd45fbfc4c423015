/* Every format of file. The first three bytes pick the file's name, the kind of input and the
 * options; the rest is the file. What is read must be whole and consistent. */
#include "harness.h"

#include "read/formats.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHOICE_BYTES = 3
};

struct trial {
    const char *name;
    struct reading reading;
    struct source source;
    struct input input;
};

/* The next choice of `count`. */
static int64_t pick(int64_t *choices, int64_t count)
{
    const int64_t choice = *choices % count;
    *choices /= count;
    return choice;
}

/* "000" is a table for linkage, without options. */
static struct trial trial_for(const uint8_t *data)
{
    int64_t kind = (uint8_t)(data[0] - '0');
    int64_t layout = (uint8_t)(data[1] - '0');
    int64_t use = (uint8_t)(data[2] - '0');
    struct trial trial = {.reading.threads = 1};
    struct reading *reading = &trial.reading;
    trial.name = (const char *[]){"t.csv", "t.edges", "t.graph"}[pick(&kind, 3)];
    reading->form = pick(&kind, AFFINITIES + 1);
    reading->command = 1 << pick(&kind, 3);
    reading->header = pick(&layout, 3);
    reading->decimal = pick(&layout, 3);
    reading->separator = pick(&layout, 6);
    reading->drop_missing = pick(&use, 2);
    reading->columns = (const char *[]){NULL, "1", "2-3", "y,x", "1,2,3", "2,2"}[pick(&use, 6)];
    reading->names = (const char *[]){NULL, "1", "x"}[pick(&use, 3)];
    reading->truth = (const char *[]){NULL, "1", "3"}[pick(&use, 3)];
    reading->weights = (const char *[]){NULL, "2"}[pick(&use, 2)];
    return trial;
}

static void read_trial(void *argument)
{
    struct trial *trial = argument;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", trial->source.descriptor);
    source_open(&trial->source, path, NULL);
    trial->source.name = trial->name;
    read_source(&trial->source, &trial->reading, &trial->input);
}

static bool reads(const uint8_t *data, size_t size, const char *ending, struct trial *trial)
{
    *trial = trial_for(data);
    const int file = trial->source.descriptor = memfd_create("input", 0);
    EXPECT(write(file, data + CHOICE_BYTES, size - CHOICE_BYTES) >= 0);
    EXPECT(write(file, ending, strlen(ending)) >= 0);
    const bool read = survives(read_trial, trial);
    if (read)
        source_close(&trial->source);
    else
        close(trial->source.descriptor);
    if (!read && trial->input.mapping.data)
        munmap(trial->input.mapping.data, trial->input.mapping.size);
    close(file);
    return read;
}

static void check_dense(struct input *input)
{
    const struct shape *shape = &input->shape;
    const int64_t n = shape->rows;
    const int64_t names = strings_count(&input->names);
    view_values(input);
    const clustr_matrix *view = &input->view;
    EXPECT(view->rows == (shape->condensed ? n * (n - 1) / 2 : n));
    EXPECT(shape->form == POINTS || shape->condensed || view->columns == n);
    EXPECT(names == 0 || names == n + LENGTH(input->dropped, int64_t));
    EXPECT(input->classes.text.size == 0 || strings_count(&input->classes) == n);
    own_values(input); /* which reads all that is mapped */
}

static void check_edges(const struct input *input)
{
    const int64_t end_of_names = FIRST_NAMED + strings_count(&input->names);
    EXPECT(input->shape.edges == LENGTH(input->edges, clustr_edge));
    for (int64_t i = 0; i < input->shape.edges; i++) {
        const clustr_edge edge = ITEMS(input->edges, clustr_edge)[i];
        EXPECT((edge.u >= 0 || edge.u < end_of_names) && (edge.v >= 0 || edge.v < end_of_names));
    }
}

static void check_sparse(const struct input *input)
{
    const int64_t *offsets = ITEMS(input->offsets, int64_t);
    const int64_t *neighbors = ITEMS(input->neighbors, int64_t);
    const int64_t n = input->shape.rows;
    EXPECT(LENGTH(input->offsets, int64_t) == n + 2 && offsets[1] == 0);
    EXPECT(offsets[n + 1] == LENGTH(input->neighbors, int64_t));
    for (int64_t i = 0; i < offsets[n + 1]; i++)
        EXPECT(neighbors[i] >= 1 && neighbors[i] <= n && ITEMS(input->values, double)[i] >= 0);
}

static bool same_bytes(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

/* Without a line end at the very end, no row of a small file is read as a plain one, so the
 * tokenizer is the oracle for those. */
static void check_plain_rows(const uint8_t *data, size_t size, const struct input *input)
{
    struct trial ended;
    EXPECT(reads(data, size, "\n", &ended));
    EXPECT(same_bytes(&input->values, &ended.input.values));
    EXPECT(same_bytes(&input->edges, &ended.input.edges));
    EXPECT(same_bytes(&input->names.text, &ended.input.names.text));
    EXPECT(same_bytes(&input->classes.text, &ended.input.classes.text));
    free_input(&ended.input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial;
    if (size <= CHOICE_BYTES || !reads(data, size, "", &trial))
        return 0;
    const struct shape *shape = &trial.input.shape;
    if (shape->form == EDGES)
        check_edges(&trial.input);
    else if (shape->form == SPARSE)
        check_sparse(&trial.input);
    else if (shape->rows > 0)
        check_dense(&trial.input);
    const bool gzipped = data[CHOICE_BYTES] == 0x1f;
    if (!trial.source.is_npy && !gzipped && !strchr("\r\n", data[size - 1]))
        check_plain_rows(data, size, &trial.input);
    free_input(&trial.input);
    return 0;
}
