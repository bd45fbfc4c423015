#include "support.h"

#include <stdio.h>

void *new_zeros(int64_t count, size_t size)
{
    void *memory = calloc((size_t)MAX(count, 1), size);
    if (!memory)
        abort();
    return memory;
}

double random_normal(uint64_t key, uint64_t index)
{
    const double radius = sqrt(-2 * log(1 - random_unit(key, 2 * index)));
    return radius * cos(2 * M_PI * random_unit(key, 2 * index + 1));
}

double *uniform_points(uint64_t seed, int64_t n, int64_t d)
{
    double *points = new_zeros(n * d, sizeof *points);
    for (int64_t i = 0; i < n * d; i++)
        points[i] = random_unit(seed, (uint64_t)i);
    return points;
}

double *clustered_points(uint64_t seed, int64_t n, int64_t d, int64_t clusters)
{
    double *points = new_zeros(n * d, sizeof *points);
    for (int64_t i = 0; i < n; i++) {
        const int64_t cluster = random_below(random_bits(seed, 0), (uint64_t)i, clusters);
        for (int64_t j = 0; j < d; j++)
            points[i * d + j] =
                100 * random_unit(random_bits(seed, 1), (uint64_t)(cluster * d + j)) +
                2 * random_normal(random_bits(seed, 2), (uint64_t)(i * d + j));
    }
    return points;
}

static FILE *open_or_skip(const char *name)
{
    const char *folder = getenv("CLUSTR_TEST_DATA");
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s", folder ? folder : ".", name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        skip();
        abort(); /* skip() does not return, but is not declared so */
    }
    return file;
}

json_t *load_json(const char *name)
{
    FILE *file = open_or_skip(name);
    json_t *document = json_loadf(file, 0, NULL);
    (void)fclose(file);
    assert_non_null(document);
    return document;
}

double *json_doubles(const json_t *array, int64_t *n, int64_t *d)
{
    const size_t rows = json_array_size(array);
    const bool nested = json_is_array(json_array_get(array, 0));
    const size_t columns = nested ? json_array_size(json_array_get(array, 0)) : 1;
    assert_true(rows > 0);
    double *values = new_zeros((int64_t)(rows * columns), sizeof *values);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            const json_t *row = json_array_get(array, i);
            values[i * columns + j] = json_number_value(nested ? json_array_get(row, j) : row);
        }
    if (n)
        *n = (int64_t)rows;
    if (d)
        *d = (int64_t)columns;
    return values;
}

/* Version 1, row-major float64: the data sets have no other form. */
double *load_npy(const char *name, int64_t *n, int64_t *d)
{
    FILE *file = open_or_skip(name);
    char header[256];
    assert_int_equal(fseek(file, 10, SEEK_SET), 0);
    assert_non_null(fgets(header, sizeof header, file));
    assert_non_null(strstr(header, "'<f8', 'fortran_order': False"));
    char *rest = NULL;
    *n = strtoll(strchr(header, '(') + 1, &rest, 10);
    *d = strtoll(rest + 1, NULL, 10);
    double *values = new_zeros(*n * *d, sizeof *values);
    assert_int_equal(fread(values, sizeof *values, (size_t)(*n * *d), file), *n * *d);
    (void)fclose(file);
    return values;
}

clustr_edge *load_edges(const char *name, int64_t *count)
{
    FILE *file = open_or_skip(name);
    char line[256];
    for (*count = 0; fgets(line, sizeof line, file);)
        ++*count;
    rewind(file);
    clustr_edge *edges = NEW(clustr_edge, *count);
    for (clustr_edge *edge = edges; fgets(line, sizeof line, file); edge++) {
        char *rest = NULL;
        char *end = NULL;
        edge->u = strtoll(line, &rest, 10);
        edge->v = strtoll(rest, &rest, 10);
        edge->weight = strtod(rest, &end);
        if (end == rest)
            edge->weight = 1;
    }
    (void)fclose(file);
    return edges;
}
