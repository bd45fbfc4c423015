/* The three solvers. Each fills the values and vectors of `pairs`, which are allocated with the
 * stride block_width() and room for the ghosts, and its count of steps. */
#ifndef EIGEN_SOLVERS_H
#define EIGEN_SOLVERS_H

#include "eigen/eigen.h"
#include "kernels/block/block.h"

static inline double mass_of(const struct eigenproblem *problem, int64_t vertex)
{
    return problem->graph->volumes[vertex] + problem->tau;
}

/* How many solutions there are to find. */
static inline int64_t dimension_of(const struct eigenproblem *problem)
{
    return problem->graph->total - (problem->tau == 0);
}

/* The block solver carries guard vectors beyond those that are wanted: they widen the gap that sets
 * its pace. There is one for each step of the width; but in a narrow block, a second would not
 * repay the next step's dense work. */
static inline int64_t block_width(const struct eigenproblem *problem)
{
    const int64_t guarded =
        problem->count + (problem->count < 2 * WIDTH_STEP ? 1 : problem->count / WIDTH_STEP);
    return guarded <= WIDTH_STEP / 2 ? WIDTH_STEP / 2 : round_up(guarded, WIDTH_STEP);
}

/* These two work on a graph that is whole in this process. */
clustr_status clu_solve_densely(clustr_context *context, const struct eigenproblem *problem,
                                struct eigenpairs *pairs);
clustr_status clu_solve_with_arpack(clustr_context *context, const struct eigenproblem *problem,
                                    struct eigenpairs *pairs);

/* Also polishes, and sets the residual. If it stops gaining, it sets *stalled and does not fail. */
clustr_status clu_solve_in_blocks(clustr_context *context, const struct eigenproblem *problem,
                                  struct eigenpairs *pairs, bool *stalled);

/* Mends the values at vertices of tiny mass, and makes the vectors orthonormal in float64. */
clustr_status clu_polish(clustr_context *context, const struct eigenproblem *problem,
                         struct eigenpairs *pairs, bool *failed);

clustr_status clu_total_mass(clustr_context *context, const struct eigenproblem *problem,
                             double *mass);

/* The unit vector that the constant solution is in the symmetric form of the problem, whose
 * unknowns are sqrt(mass) z. All zeros where tau is not 0. */
void clu_null_vector(const struct eigenproblem *problem, double *vector);

/* Turns unit columns of the symmetric form into the vectors of `pairs`. */
void clu_store_vectors(const struct eigenproblem *problem, struct matrix vectors,
                       struct eigenpairs *pairs);

#endif
