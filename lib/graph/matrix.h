/* A graph from a square sparse matrix. */
#ifndef GRAPH_MATRIX_H
#define GRAPH_MATRIX_H

#include "graph/graph.h"

#include <clustr/graph.h>

struct indices {
    const void *data;
    int64_t type; /* CLUSTR_INT64 or CLUSTR_INT32 */
};

/* A clustr_csr whose fields and offsets are checked. */
struct sparse_matrix {
    int64_t rows;
    struct indices offsets, columns;
    const void *values;
    int64_t value_type;
    int64_t precision; /* the type that the values were computed in */
    bool distances;    /* if so, a stored 0 is an edge, and infinity is allowed */
    enum tenure {
        PASSING,
        LASTING,   /* the columns outlive the graph, which may read them */
        EXPENDABLE /* they and the values are scratch, as int32 and float64, for it to take over */
    } tenure;
};

/* How far rounding in this precision may take the two sides of a matrix apart, relatively. */
static inline double allowed_asymmetry(int64_t precision)
{
    return precision == CLUSTR_FLOAT32 ? 1e-5 : 1e-7;
}

clustr_status clu_import_csr(clustr_context *context, const clustr_csr *csr,
                             struct sparse_matrix *matrix);

/* Checks the entries, and makes linked rows of them as clustr_graph_from_csr() describes. The
 * volumes are left unset. */
clustr_status clu_read_matrix(clustr_context *context, struct sparse_matrix matrix,
                              struct graph *graph);

#endif
