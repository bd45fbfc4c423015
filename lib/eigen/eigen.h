/* The least solutions of (D + tau I - W) z = lambda (D + tau I) z on a connected graph. */
#ifndef EIGEN_EIGEN_H
#define EIGEN_EIGEN_H

#include "graph/graph.h"

#include <clustr/spectral.h>

enum {
    MAX_DENSE_VERTICES = 1 << 14, /* 2 GiB */
    MAX_GATHERED_EDGES = 1 << 26
};

/* An eigenvalue is right if it is within its relative tolerance, or within this. */
#define ABSOLUTE_TOLERANCE 1e-12

struct eigenproblem {
    const struct graph *graph;
    int64_t depth; /* about the diameter of the graph, or 0; it affects only the speed */
    double tau;
    /* Where tau is 0, the constant solution is known. It is left out, and not counted here. */
    int64_t count;
    int64_t solver; /* a CLUSTR_SOLVER_* */
    uint64_t seed;
    int64_t max_steps;
    double tolerance;
};

struct eigenpairs {
    double *values;  /* rising */
    double *vectors; /* a row for each own vertex; orthonormal under D + tau I */
    int64_t stride;  /* of those rows */
    double residual; /* the largest */
    int64_t solver, steps;
};

/* The result is in new scratch. The count is from 1 to the number of solutions that there are. */
clustr_status clu_eigensolve(clustr_context *context, const struct eigenproblem *problem,
                             struct eigenpairs *pairs);

#endif
