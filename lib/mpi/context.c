#include "channel.h"

#include <stdbool.h>
#include <string.h>

static bool mpi_is_running(void)
{
    int initialized = 0;
    int finalized = 0;
    return MPI_Initialized(&initialized) == MPI_SUCCESS && initialized &&
           MPI_Finalized(&finalized) == MPI_SUCCESS && !finalized;
}

static bool is_intracommunicator(MPI_Comm comm)
{
    int inter = 0;
    return comm != MPI_COMM_NULL && MPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS && !inter;
}

/* The core judges the caller's struct, whatever its version; what it accepts fits in ours. */
static clustr_status import_options(const clustr_context_options *given,
                                    clustr_context_options *options)
{
    const clustr_status status = clustr_context_options_check(given, NULL, 0);
    if (given && status == CLUSTR_OK)
        memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    options->size = sizeof *options;
    return options->communicator ? CLUSTR_INVALID : status;
}

static clustr_status create_locally(MPI_Comm comm, const clustr_context_options *given,
                                    clustr_communicator *communicator, clustr_context **context)
{
    clustr_context_options options = {0};
    clustr_status status = import_options(given, &options);
    if (status == CLUSTR_OK)
        status = clu_channel_open(comm, options.allocator, communicator);
    if (status != CLUSTR_OK)
        return status;
    options.communicator = communicator;
    status = clustr_context_create(&options, context);
    if (status != CLUSTR_OK)
        communicator->release(communicator->user);
    return status;
}

static clustr_status agree(MPI_Comm comm, clustr_status status)
{
    const int code = MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT32_T, MPI_MAX, comm);
    return code == MPI_SUCCESS ? status : CLUSTR_COMMUNICATION;
}

clustr_status clustr_mpi_context_create(MPI_Comm comm, const clustr_context_options *options,
                                        clustr_context **context)
{
    if (context)
        *context = NULL;
    if (!mpi_is_running() || !is_intracommunicator(comm))
        return CLUSTR_INVALID;
    MPI_Comm own = MPI_COMM_NULL;
    if (MPI_Comm_dup(comm, &own) != MPI_SUCCESS)
        return CLUSTR_COMMUNICATION;

    clustr_communicator communicator = {0};
    clustr_status status = CLUSTR_COMMUNICATION;
    if (MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN) == MPI_SUCCESS)
        status = create_locally(own, options, &communicator, context);
    status = agree(own, status);
    if (status == CLUSTR_OK) {
        clu_channel_adopt(&communicator);
        return CLUSTR_OK;
    }
    if (context) {
        clustr_context_destroy(*context);
        *context = NULL;
    }
    (void)MPI_Comm_free(&own);
    return status;
}

clustr_status clustr_mpi_context_create_fint(MPI_Fint comm, const clustr_context_options *options,
                                             clustr_context **context)
{
    MPI_Comm converted = mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
    return clustr_mpi_context_create(converted, options, context);
}
