/* Every public call that takes a context, in one table, so that a promise can be run over all. */
#ifndef TESTS_PROMISES_CALLS_H
#define TESTS_PROMISES_CALLS_H

#include "support/tables.h"

/* The sizes and form of some inputs. */
struct scene {
    int64_t n, d, k;
    int64_t type;
    enum layout layout;
};

struct pages {
    char *start;
    size_t bytes;
};

/* Good arguments for every call. Each array and struct ends where an unmapped page begins. */
struct inputs {
    int64_t n, k, min_size, metric, neighbors, capacity;
    double height;
    clustr_matrix *points, *centers;
    int64_t *ids, *labels;
    /* The quadratic forms have only the first few points. */
    int64_t items;
    clustr_matrix *affinities;
    clustr_distances *distances;
    double *linkage;
    const char **names;
    clustr_edge *tree;
    int64_t tree_count;
    /* One graph, in two forms. */
    clustr_edge *edges;
    int64_t edge_count;
    clustr_csr *csr;

    clustr_mst_options *mst;
    clustr_kmeans_options *kmeans;
    clustr_spectral_options *spectral;
    size_t report_excess; /* is added to the size of each report */
    bool omits_graph;     /* a call's `graph` is NULL */

    struct pages pages[32];
    int64_t page_count;
};

struct inputs new_inputs(struct scene scene);
void make_read_only(const struct inputs *inputs);
void free_inputs(const struct inputs *inputs);

/* The kinds of argument that a call can take, for spoiling them. */
enum argument {
    POINTS = 1 << 0,
    CENTERS = 1 << 1,
    IDS = 1 << 2,
    LABELS = 1 << 3,
    AFFINITIES = 1 << 4,
    DISTANCES = 1 << 5,
    LINKAGE = 1 << 6,
    ITEMS = 1 << 7,
    TREE = 1 << 8,
    EDGES = 1 << 9,
    CSR = 1 << 10,
    GRAPH = 1 << 11,
    K = 1 << 12,
    MIN_SIZE = 1 << 13,
    HEIGHT = 1 << 14,
    TEXT = 1 << 15,
    METRIC = 1 << 16,
    NEIGHBORS = 1 << 17,
    MST_OPTIONS = 1 << 18,
    KMEANS_OPTIONS = 1 << 19,
    SPECTRAL_OPTIONS = 1 << 20,
    REPORT = 1 << 21,
    N = 1 << 22
};

struct trial;

struct call {
    const char *name;
    clustr_status (*run)(struct trial *trial);
    bool collective;
    /* A call's first row has its `enum argument`s. Further rows force a method instead. */
    int arguments;
    int64_t method;
};

/* It ends with a row of zeros. */
extern const struct call CALLS[];
#define EACH_CALL(row) for (const struct call *(row) = CALLS; (row)->name; (row)++)

struct trial {
    const struct call *call;
    const struct inputs *in;
    bool skips_results; /* every buffer is NULL */
    uint64_t digest;    /* of the results of the last run */

    clustr_context *context;
    struct pages results[8];
    int result_count;
};

/* On ranks, each passes its share to a collective call. Any thread may use this. */
clustr_status run_trial(clustr_context *context, struct trial *trial);

/* Asserts success. A NULL context means a serial one. */
uint64_t digest_of_call(clustr_context *context, const struct call *call, const struct inputs *in);

/* The first row with that name and method. */
const struct call *find_call(const char *name, int64_t method);

#endif
