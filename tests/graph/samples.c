#include "samples.h"

#include <stdio.h>

void add_edge(struct sample *sample, int64_t u, int64_t v, double weight)
{
    if ((sample->count & (sample->count - 1)) == 0) {
        clustr_edge *more = NEW(clustr_edge, MAX(1, 2 * sample->count));
        if (sample->count > 0)
            memcpy(more, sample->edges, (size_t)sample->count * sizeof *more);
        free(sample->edges);
        sample->edges = more;
    }
    sample->edges[sample->count++] = (clustr_edge){u, v, weight};
    sample->n = MAX(sample->n, MAX(u, v) + 1);
}

void append(struct sample *sample, struct sample other)
{
    const int64_t first = sample->n;
    for (int64_t i = 0; i < other.count; i++)
        add_edge(sample, first + other.edges[i].u, first + other.edges[i].v, other.edges[i].weight);
    free(other.edges);
}

struct sample path(int64_t n)
{
    return lattice(1, n);
}

struct sample clique(int64_t n)
{
    struct sample sample = {0};
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = u + 1; v < n; v++)
            add_edge(&sample, u, v, 1);
    return sample;
}

struct sample star(int64_t n)
{
    struct sample sample = {0};
    for (int64_t v = 1; v < n; v++)
        add_edge(&sample, 0, v, 1);
    return sample;
}

struct sample hypercube(int dimension)
{
    struct sample sample = {0};
    for (int64_t u = 0; u < INT64_C(1) << dimension; u++)
        for (int bit = 0; bit < dimension; bit++)
            if (!(u >> bit & 1))
                add_edge(&sample, u, u | INT64_C(1) << bit, 1);
    return sample;
}

struct sample lattice(int64_t rows, int64_t columns)
{
    struct sample sample = {0};
    for (int64_t u = 0; u < rows * columns; u++) {
        if ((u + 1) % columns != 0)
            add_edge(&sample, u, u + 1, 1);
        if (u + columns < rows * columns)
            add_edge(&sample, u, u + columns, 1);
    }
    return sample;
}

struct sample torus(int64_t rows, int64_t columns)
{
    struct sample sample = lattice(rows, columns);
    for (int64_t row = 0; row < rows; row++)
        add_edge(&sample, row * columns, (row + 1) * columns - 1, 1);
    for (int64_t column = 0; rows > 1 && column < columns; column++)
        add_edge(&sample, column, (rows - 1) * columns + column, 1);
    return sample;
}

struct sample barbell(int64_t bell, int64_t bar)
{
    struct sample sample = clique(bell);
    for (int64_t u = bell - 1; u < bell + bar - 1; u++)
        add_edge(&sample, u, u + 1, 1);
    append(&sample, clique(bell));
    add_edge(&sample, bell + bar - 1, bell + bar, 1);
    return sample;
}

struct sample random_tree(uint64_t seed, int64_t n)
{
    struct sample sample = {0};
    for (int64_t v = 1; v < n; v++)
        add_edge(&sample, random_below(seed, (uint64_t)v, v), v, 1);
    return sample;
}

/* Each of a vertex's edges reaches ahead by a distance from a range of its own, so none repeats. */
struct sample planted(uint64_t seed, int64_t n, int64_t blocks, int64_t degree)
{
    struct sample sample = {0};
    const int64_t range = (n / blocks / 2 - 2) / degree;
    for (int64_t u = 0; u < n; u++)
        for (int64_t i = 0; i < degree; i++) {
            const uint64_t draw = random_bits(seed, (uint64_t)(u * degree + i));
            const int64_t rows = 1 + i * range + random_below(draw, 0, range);
            const int64_t aside = random_below(draw, 1, 4) == 0 ? random_below(draw, 2, blocks) : 0;
            add_edge(&sample, u, (u + rows * blocks + aside) % n, 1);
        }
    return sample;
}

struct sample reweighted(struct sample sample, uint64_t seed, double orders)
{
    for (int64_t i = 0; i < sample.count; i++)
        sample.edges[i].weight = pow(10, orders * (random_unit(seed, (uint64_t)i) - 0.5));
    return sample;
}

struct sample shuffled(struct sample sample, uint64_t seed)
{
    int64_t *names = NEW(int64_t, sample.n);
    for (int64_t i = 0; i < sample.n; i++) {
        const int64_t other = random_below(seed, (uint64_t)i, i + 1);
        names[i] = names[other];
        names[other] = i;
    }
    for (clustr_edge *edge = sample.edges; edge < sample.edges + sample.count; edge++)
        *edge = (clustr_edge){names[edge->u], names[edge->v], edge->weight};
    free(names);
    return sample;
}

struct sample real_graph(const char *name)
{
    char file[100];
    (void)snprintf(file, sizeof file, "graphs/%s.edges", name);
    struct sample sample = {0};
    sample.edges = load_edges(file, &sample.count);
    for (int64_t i = 0; i < sample.count; i++)
        sample.n = MAX(sample.n, MAX(sample.edges[i].u, sample.edges[i].v) + 1);
    return sample;
}

/* A loop of weight 0 names a vertex without giving it an edge. */
clustr_graph *graph_of(clustr_context *context, struct sample sample)
{
    clustr_edge *edges = NEW(clustr_edge, sample.count + sample.n);
    for (int64_t i = 0; i < sample.count + sample.n; i++)
        edges[i] = i < sample.n ? (clustr_edge){i, i, 0} : sample.edges[i - sample.n];
    clustr_graph *graph;
    assert_ok(context,
              clustr_graph_from_edges(context, edges, sample.count + sample.n, NULL, &graph));
    free(edges);
    return graph;
}

static int64_t share_start(int64_t count, int64_t rank, int64_t ranks)
{
    rank += rank == 1 && ranks > 2;
    return count * rank * (rank + 1) / (ranks * (ranks + 1));
}

struct sample part_for_rank(struct sample sample, int64_t rank, int64_t ranks)
{
    const int64_t begin = share_start(sample.count, rank, ranks);
    const int64_t count = share_start(sample.count, rank + 1, ranks) - begin;
    return (struct sample){sample.n, count, count > 0 ? sample.edges + begin : NULL};
}

double plain_ncut(struct sample sample, const int64_t *labels)
{
    double *cuts = NEW(double, sample.n);
    double *volumes = NEW(double, sample.n);
    for (const clustr_edge *edge = sample.edges; edge < sample.edges + sample.count; edge++) {
        const int64_t ends[] = {labels[edge->u], labels[edge->v]};
        for (int end = 0; end < (edge->u == edge->v ? 1 : 2); end++)
            if (ends[end] >= 0) {
                volumes[ends[end]] += edge->weight;
                cuts[ends[end]] += ends[0] != ends[1] ? edge->weight : 0;
            }
    }
    double sum = 0;
    for (int64_t i = 0; i < sample.n; i++)
        sum += volumes[i] > 0 ? cuts[i] / volumes[i] : 0;
    free(cuts);
    free(volumes);
    return sum;
}
