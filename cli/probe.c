/* The command's reader, for bench/families/loading.py to call within its own process. */
#include "read/input.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED struct input *probe_load(char *path, int64_t form, int64_t threads);
EXPORTED double probe_sum(const struct input *input);
EXPORTED void probe_free(struct input *input);

struct input *probe_load(char *path, int64_t form, int64_t threads)
{
    struct input *input = NEW(struct input, 1);
    read_files(&path, 1, &(struct reading){SPECTRAL, threads, .form = form}, input);
    return input;
}

/* Of all values, and all ends of edges. A named vertex counts as its place among the names. */
double probe_sum(const struct input *input)
{
    double sum = 0;
    for (int64_t i = 0; i < LENGTH(input->values, double); i++)
        sum += ITEMS(input->values, double)[i];
    const clustr_edge *edges = ITEMS(input->edges, clustr_edge);
    for (int64_t i = 0; i < LENGTH(input->edges, clustr_edge); i++)
        sum += (double)(edges[i].u & ~FIRST_NAMED) + (double)(edges[i].v & ~FIRST_NAMED);
    return sum;
}

void probe_free(struct input *input)
{
    free_input(input);
    free(input);
}
