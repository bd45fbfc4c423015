/* Graphs for tests, as edge lists on the vertices 0 to n - 1 in which no pair repeats. */
#ifndef TESTS_GRAPH_SAMPLES_H
#define TESTS_GRAPH_SAMPLES_H

#include "support/support.h"

struct sample {
    int64_t n, count;
    clustr_edge *edges;
};

void add_edge(struct sample *sample, int64_t u, int64_t v, double weight);
/* Adds another sample on new vertices, and frees it. */
void append(struct sample *sample, struct sample other);

struct sample path(int64_t n);
struct sample clique(int64_t n);
struct sample star(int64_t n);
struct sample hypercube(int dimension);
struct sample lattice(int64_t rows, int64_t columns);
/* Sides of 1 or of at least 3; with one row it is a ring. */
struct sample torus(int64_t rows, int64_t columns);
struct sample barbell(int64_t bell, int64_t bar);
struct sample random_tree(uint64_t seed, int64_t n);
/* Vertex i is in block i % blocks, and draws `degree` edges, three quarters of them inside it. */
struct sample planted(uint64_t seed, int64_t n, int64_t blocks, int64_t degree);

/* The same sample, with weights spread evenly over so many orders of magnitude. */
struct sample reweighted(struct sample sample, uint64_t seed, double orders);
/* The same sample, with its vertices renamed at random. */
struct sample shuffled(struct sample sample, uint64_t seed);

/* A file of the public data, or a skipped test. */
struct sample real_graph(const char *name);

/* Vertex i is row i, with or without edges. */
clustr_graph *graph_of(clustr_context *context, struct sample sample);

/* The part of the edges that a rank brings: uneven, and none at all on rank 1 of three or more. */
struct sample part_for_rank(struct sample sample, int64_t rank, int64_t ranks);

/* The normalized cut by its definition. Labels are below n. */
double plain_ncut(struct sample sample, const int64_t *labels);

#endif
