/* k-means over ranks. Only the context differs from a serial program:
 *
 *     cc mpi_kmeans.c $(pkg-config --cflags --libs clustr-mpi) && mpirun -n 3 ./a.out
 */
#include <clustr/mpi.h>

#include <stdio.h>

enum {
    ROWS = 100 /* on each rank; the counts may differ, and may be zero */
};

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double values[ROWS];
    for (int i = 0; i < ROWS; i++)
        values[i] = 100 * (i % 2) + rank;
    const clustr_matrix mine =
        CLUSTR_INIT(clustr_matrix, .data = values, .rows = ROWS, .columns = 1);

    clustr_context *context;
    int64_t labels[ROWS]; /* for this rank's rows */
    double centers[2];    /* the same on every rank, as the status is */
    clustr_status status = clustr_mpi_context_create(MPI_COMM_WORLD, NULL, &context);
    if (status == CLUSTR_OK)
        status = clustr_kmeans(context, &mine, 2, NULL, labels, centers, NULL);

    if (rank == 0 && status == CLUSTR_OK)
        printf("centres %g and %g\n", centers[labels[0]], centers[labels[1]]);
    else if (rank == 0)
        (void)fprintf(stderr, "%s\n",
                      context ? clustr_context_message(context) : clustr_status_name(status));
    clustr_context_destroy(context);
    MPI_Finalize();
    return status;
}
