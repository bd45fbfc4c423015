/* What the tests under mpirun share. Every rank runs every test, and makes all of the data itself,
 * so it can hold its own part of a result against the serial one. */
#ifndef TESTS_MPI_WORLD_H
#define TESTS_MPI_WORLD_H

#include "support/support.h"

#include <clustr/mpi.h>

int64_t rank_in(MPI_Comm comm);
int64_t ranks_in(MPI_Comm comm);

/* `options` may be NULL. */
clustr_context *new_mpi_context(MPI_Comm comm, const clustr_context_options *options);

enum deal {
    EVEN,
    UNEVEN, /* rising steeply with the rank; the first of several has none */
    ALL_ON_LAST,
    DEALS
};

struct share {
    int64_t first, count;
};

struct share share_of(MPI_Comm comm, enum deal deal, int64_t n);
clustr_matrix rows_of(const double *points, int64_t d, struct share share);

/* A ring of `groups` dense groups, on ids that are far apart. */
clustr_edge *new_ring_of_groups(int64_t groups, int64_t size, int64_t *count);

/* Each returns its number of failures. */
int run_channel_tests(void);
int run_algorithm_tests(void);
int run_fault_tests(void);

#endif
