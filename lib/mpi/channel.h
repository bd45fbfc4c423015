/* The collectives of clustr_communicator on one MPI communicator, with 64-bit counts. */
#ifndef MPI_CHANNEL_H
#define MPI_CHANNEL_H

#include <clustr/mpi.h>

/* Fills in `communicator`, whose release frees its memory but leaves `comm` to the caller until
 * clu_channel_adopt(). Involves no other rank. `allocator` may be NULL. */
clustr_status clu_channel_open(MPI_Comm comm, const clustr_allocator *allocator,
                               clustr_communicator *communicator);

/* From now on, releasing `communicator` frees its MPI communicator too. */
void clu_channel_adopt(const clustr_communicator *communicator);

#endif
