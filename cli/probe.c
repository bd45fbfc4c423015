/* The command's reader, for bench/families/loading.py to call within its own process. */
#include "read/input.h"

double probe_load(char *path, int64_t threads);

/* The sum of all coordinates, or of all ends of edges. */
__attribute__((visibility("default"))) double probe_load(char *path, int64_t threads)
{
    struct input input;
    read_files(&path, 1, &(struct reading){SPECTRAL, .threads = threads}, &input);
    double sum = 0;
    for (int64_t i = 0; i < LENGTH(input.values, double); i++)
        sum += ITEMS(input.values, double)[i];
    const clustr_edge *edges = ITEMS(input.edges, clustr_edge);
    for (int64_t i = 0; i < LENGTH(input.edges, clustr_edge); i++)
        sum += (double)(edges[i].u + edges[i].v);
    free_input(&input);
    return sum;
}
