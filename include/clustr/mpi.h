/* Contexts whose calls run across the ranks of an MPI communicator. Link with libclustr-mpi
 * (pkg-config: clustr-mpi). This is the only header of the library that needs MPI. */
#ifndef CLUSTR_MPI_H
#define CLUSTR_MPI_H

#include <clustr/clustr.h>

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a context as clustr_context_create() does, with a communicator made from `comm`. Every
 * rank of `comm` calls it, and all get the same status. Every rank later calls
 * clustr_context_destroy().
 *
 * The context works on a duplicate of `comm`, so its messages never meet the host's, and an MPI
 * error comes back as CLUSTR_COMMUNICATION. The host initialises and finalises MPI. Only the thread
 * that calls the library calls MPI, so a context with threads needs just MPI_THREAD_FUNNELED.
 *
 * It is CLUSTR_INVALID if MPI is not running, if `comm` is null or an intercommunicator, or if
 * `options` already hold a communicator or are wrong on any rank. There is no context to hold a
 * message: on a rank whose options are wrong, clustr_context_options_check() names the cause. */
CLUSTR_API clustr_status clustr_mpi_context_create(MPI_Comm comm,
                                                   const clustr_context_options *options,
                                                   clustr_context **context);

/* The same from a Fortran handle. That is an integer in every MPI, so it also suits other
 * languages; mpi4py gives it as comm.py2f(). */
CLUSTR_API clustr_status clustr_mpi_context_create_fint(MPI_Fint comm,
                                                        const clustr_context_options *options,
                                                        clustr_context **context);

#ifdef __cplusplus
}
#endif

#endif
