#include "calls.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_ITEMS = 300,
    DEGREE = 3
};

/* A copy that ends at an unmapped page, so that reading past it faults in any build. */
static void *place(struct inputs *inputs, const void *original, size_t bytes)
{
    const int64_t page = sysconf(_SC_PAGESIZE);
    const size_t mapped = (size_t)round_up((int64_t)bytes, page);
    char *start = mmap(NULL, mapped + (size_t)page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(start != MAP_FAILED && inputs->page_count < COUNT_OF(inputs->pages));
    assert_int_equal(mprotect(start, mapped, PROT_READ | PROT_WRITE), 0);
    inputs->pages[inputs->page_count++] = (struct pages){start, mapped};
    char *copy = start + mapped - bytes;
    return original ? memcpy(copy, original, bytes) : copy;
}

#define PLACE(inputs, type, count) ((type *)place(inputs, NULL, (size_t)(count) * sizeof(type)))
#define PLACE_STRUCT(inputs, type, ...) place(inputs, &CLUSTR_INIT(type, __VA_ARGS__), sizeof(type))

/* Takes over `rows`. */
static clustr_matrix *place_matrix(struct inputs *inputs, struct scene scene, double *rows,
                                   int64_t n, int64_t d)
{
    struct table table = new_table(rows, n, d, scene.type, scene.layout);
    const ptrdiff_t first = (const char *)table.matrix.data - (const char *)table.storage;
    table.matrix.data = (char *)place(inputs, table.storage, table.bytes) + first;
    free_table(table);
    return place(inputs, &table.matrix, sizeof table.matrix);
}

/* In sixteenths, which both precisions hold exactly. */
static double *sample_rows(uint64_t seed, int64_t n, int64_t d, int64_t k)
{
    double *rows = clustered_points(seed, n, d, k + 2);
    for (int64_t i = 0; i < n * d; i++)
        rows[i] = floor(16 * rows[i]) / 16;
    return rows;
}

static void place_points(struct inputs *inputs, struct scene scene)
{
    const int64_t n = scene.n;
    inputs->points = place_matrix(inputs, scene, sample_rows(1, n, scene.d, scene.k), n, scene.d);
    inputs->centers =
        place_matrix(inputs, scene, sample_rows(2, scene.k, scene.d, scene.k), scene.k, scene.d);
    inputs->ids = PLACE(inputs, int64_t, n);
    inputs->labels = PLACE(inputs, int64_t, n);
    for (int64_t i = 0; i < n; i++) {
        inputs->ids[i] = 1000003 * (n - i);
        inputs->labels[i] = i % scene.k;
    }
}

static double *symmetric_rows(int64_t n)
{
    double *rows = NEW(double, n *n);
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = 0; v < u; v++)
            rows[u * n + v] = rows[v * n + u] =
                (double)(1 + random_below((uint64_t)u, (uint64_t)v, 1000));
    return rows;
}

static void place_squares(struct inputs *inputs, struct scene scene)
{
    const int64_t n = inputs->items;
    inputs->affinities = place_matrix(inputs, scene, symmetric_rows(n), n, n);
    const clustr_matrix *square = place_matrix(inputs, scene, symmetric_rows(n), n, n);
    inputs->distances = PLACE_STRUCT(
        inputs, clustr_distances, .items = n, .data = square->data, .type = square->type,
        .square = 1, .row_stride = square->row_stride, .column_stride = square->column_stride);
}

static void place_dendrogram(struct inputs *inputs)
{
    const int64_t n = inputs->items;
    inputs->tree_count = n - 1;
    inputs->tree = PLACE(inputs, clustr_edge, n - 1);
    inputs->linkage = PLACE(inputs, double, 4 * (n - 1));
    inputs->names = PLACE(inputs, const char *, n);
    for (int64_t i = 1; i < n; i++)
        inputs->tree[i - 1] = (clustr_edge){i / 2, i, random_unit(3, (uint64_t)i)};
    for (int64_t i = 0; i < n; i++)
        inputs->names[i] = i % 2 ? "it's" : "plain";
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    assert_ok(context, clustr_linkage_of_mst(context, inputs->tree, n - 1, n, inputs->linkage));
    clustr_context_destroy(context);
}

/* A ring with short chords, stored on one side only. */
static void place_graph(struct inputs *inputs)
{
    const int64_t n = inputs->n;
    inputs->edge_count = DEGREE * n;
    inputs->edges = PLACE(inputs, clustr_edge, DEGREE * n);
    int64_t *offsets = PLACE(inputs, int64_t, n + 1);
    int64_t *columns = PLACE(inputs, int64_t, DEGREE * n);
    double *values = PLACE(inputs, double, DEGREE *n);
    for (int64_t i = 0; i < DEGREE * n; i++) {
        const int64_t step = i % DEGREE ? 2 + random_below(4, (uint64_t)i, n / 4) : 1;
        offsets[i / DEGREE + 1] = i + 1;
        columns[i] = (i / DEGREE + step) % n;
        values[i] = 1 + random_unit(5, (uint64_t)i);
        inputs->edges[i] = (clustr_edge){i / DEGREE, columns[i], values[i]};
    }
    inputs->csr = PLACE_STRUCT(inputs, clustr_csr, .rows = n, .offsets = offsets,
                               .columns = columns, .values = values);
}

struct inputs new_inputs(struct scene scene)
{
    struct inputs inputs = {.n = scene.n,
                            .k = scene.k,
                            .min_size = 2,
                            .height = 0.5,
                            .capacity = 64 * MAX_ITEMS,
                            .items = MIN(scene.n, MAX_ITEMS)};
    place_points(&inputs, scene);
    place_squares(&inputs, scene);
    place_dendrogram(&inputs);
    place_graph(&inputs);
    inputs.mst = PLACE_STRUCT(&inputs, clustr_mst_options, .metric = CLUSTR_EUCLIDEAN);
    inputs.kmeans = PLACE_STRUCT(&inputs, clustr_kmeans_options, .seed = 1);
    inputs.spectral = PLACE_STRUCT(&inputs, clustr_spectral_options, .seed = 1);
    return inputs;
}

void make_read_only(const struct inputs *inputs)
{
    for (int64_t i = 0; i < inputs->page_count; i++)
        assert_int_equal(mprotect(inputs->pages[i].start, inputs->pages[i].bytes, PROT_READ), 0);
}

void free_inputs(const struct inputs *inputs)
{
    for (int64_t i = 0; i < inputs->page_count; i++)
        munmap(inputs->pages[i].start, inputs->pages[i].bytes + (size_t)sysconf(_SC_PAGESIZE));
}
