/* Gaussian elimination on D - W + diag(leaks), for the graphs on which it adds few edges: trees,
 * roads, and any that are tiny. The graph is whole in this process. */
#ifndef EIGEN_ELIMINATION_H
#define EIGEN_ELIMINATION_H

#include "eigen/laplacian.h"

struct elimination;

/* Finds an order of the vertices, in time linear in the graph. Sets *elimination to NULL if that
 * fails, or is not worth trying. */
clustr_status clu_elimination_plan(clustr_context *context, const struct laplacian *laplacian,
                                   struct elimination **elimination);

/* Each vertex's leak is its entry in `leaks`, plus the positive `shift` times its volume. */
void clu_elimination_factor(const struct elimination *elimination, const double *leaks,
                            double shift);

/* Solves for the block r with the last factors. */
void clu_elimination_solve(const struct elimination *elimination, const void *r, void *w);

#endif
