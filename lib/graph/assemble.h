/* Builds the rows of a graph from edges that come in any order, on any rank. */
#ifndef GRAPH_ASSEMBLE_H
#define GRAPH_ASSEMBLE_H

#include "graph/graph.h"

/* An edge between two vertices, by their numbers. The weight is not negative, nor -0. */
struct arc {
    int32_t u, v;
    double weight;
};

/* Arcs are read in batches, so that they need never all exist at once. */
struct arc_source {
    /* Writes arcs [begin, end) to `arcs`. Tasks call it. */
    void (*read)(const void *data, int64_t begin, int64_t end, struct arc *arcs);
    const void *data;
    int64_t count;
    bool weighted;    /* if not, on every rank, all weights are taken as 1 */
    bool keeps_zeros; /* if not, an edge of weight 0 is dropped */
    /* If 0, a pair keeps its largest weight. Otherwise the arcs are the entries of a matrix: they
     * add up on each side, and two sides may differ by this, relatively. */
    double asymmetry;
};

/* For a source whose data is an array of arcs. */
void clu_read_arcs(const void *data, int64_t begin, int64_t end, struct arc *arcs);

/* Fills a graph from clu_graph_create() with rows in rising order, and links it. Its volumes are
 * left unset. */
clustr_status clu_assemble(clustr_context *context, struct arc_source source, struct graph *graph);

#endif
