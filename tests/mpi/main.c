#include "world.h"

#include <stdio.h>

enum {
    LINKS_PER_VERTEX = 5
};

int64_t rank_in(MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int64_t ranks_in(MPI_Comm comm)
{
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    return ranks;
}

clustr_context *new_mpi_context(MPI_Comm comm, const clustr_context_options *options)
{
    clustr_context *context = NULL;
    assert_int_equal(clustr_mpi_context_create(comm, options, &context), CLUSTR_OK);
    return context;
}

static int64_t start_of(int64_t rank, int64_t ranks, enum deal deal, int64_t n)
{
    if (rank == ranks || deal == EVEN)
        return n * rank / ranks;
    return deal == UNEVEN && rank > 0 ? n * (rank - 1) * (rank - 1) / (ranks * ranks) : 0;
}

struct share share_of(MPI_Comm comm, enum deal deal, int64_t n)
{
    const int64_t first = start_of(rank_in(comm), ranks_in(comm), deal, n);
    return (struct share){first, start_of(rank_in(comm) + 1, ranks_in(comm), deal, n) - first};
}

clustr_matrix rows_of(const double *points, int64_t d, struct share share)
{
    return share.count > 0 ? matrix_of(points + share.first * d, share.count, d)
                           : matrix_of(NULL, 0, 0);
}

clustr_edge *new_ring_of_groups(int64_t groups, int64_t size, int64_t *count)
{
    const int64_t n = groups * size;
    const int64_t spacing = 5000000011;
    *count = n * LINKS_PER_VERTEX;
    clustr_edge *edges = NEW(clustr_edge, *count);
    for (int64_t i = 0; i < *count; i++) {
        const int64_t u = i % n;
        const int64_t group = (u + (i % 97 == 0)) % groups;
        const int64_t v = (int64_t)(random_bits(3, (uint64_t)i) % (uint64_t)size) * groups + group;
        edges[i] = (clustr_edge){u * spacing, v * spacing, (double)(1 + i % 3)};
    }
    return edges;
}

static bool is_refused(void)
{
    clustr_context *context = NULL;
    return clustr_mpi_context_create(MPI_COMM_WORLD, NULL, &context) == CLUSTR_INVALID &&
           clustr_mpi_context_create_fint(0, NULL, &context) == CLUSTR_INVALID && !context;
}

/* Also tests what can only be seen before MPI starts and after it ends. */
int main(void)
{
    int failures = !is_refused();
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (rank_in(MPI_COMM_WORLD) > 0 && !freopen("/dev/null", "w", stdout))
        return EXIT_FAILURE;
    failures += run_channel_tests();
    failures += run_algorithm_tests();
    failures += run_fault_tests();
    clustr_context *outliving = new_mpi_context(MPI_COMM_WORLD, NULL);
    MPI_Finalize();
    clustr_context_destroy(outliving);
    return failures + !is_refused();
}
