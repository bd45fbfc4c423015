/* What a host implements to run the library on its own threads or across processes. */
#ifndef CLUSTR_EXECUTOR_H
#define CLUSTR_EXECUTOR_H

#include <clustr/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*clustr_task)(void *argument, int64_t index, int64_t worker);

/* A host's scheduler: OpenMP, TBB, a game engine's jobs. Results do not depend on it. */
typedef struct clustr_executor {
    size_t size;
    void *user;
    /* How many tasks can run at once: 1 to 4096. */
    int64_t workers;
    /* Calls task(argument, index, worker) once for each index in [0, count), in any order and on
     * any threads, and returns when all have returned. `worker` is in [0, workers) and differs
     * between tasks that run at the same time. Tasks never wait for one another. */
    void (*run)(void *user, int64_t count, clustr_task task, void *argument);
} clustr_executor;

enum {
    CLUSTR_REDUCE_SUM = 0, /* the library never lets it overflow */
    CLUSTR_REDUCE_MIN = 1,
    CLUSTR_REDUCE_MAX = 2
};

/* Collectives among the processes ("ranks") that share a job; <clustr/mpi.h> makes one from an
 * MPI communicator. They are called on the thread that called the library, in the same order on
 * every rank, and return 0 for success. Parts lie back to back in rank order; a buffer of no bytes
 * may be NULL.
 *
 * With a communicator, every rank makes the same calls with the same options and its own rows,
 * possibly none. Rows are numbered through the ranks in order. If a call fails on one rank, it
 * returns the same status and message on all. */
typedef struct clustr_communicator {
    size_t size;
    void *user;
    int64_t rank;
    int64_t ranks;
    /* Combines `values` element by element over the ranks, in place, by a CLUSTR_REDUCE_*. */
    int32_t (*all_reduce)(void *user, int64_t *values, int64_t count, int32_t operation);
    /* Gives every rank all parts. Rank r sends bytes[r] bytes. The buffers do not overlap. */
    int32_t (*all_gather)(void *user, const void *send, void *receive, const int64_t *bytes);
    /* Sends send_bytes[r] bytes to each rank r, and receives receive_bytes[r] from it. */
    int32_t (*all_to_all)(void *user, const void *send, const int64_t *send_bytes, void *receive,
                          const int64_t *receive_bytes);
    /* Optional. Called once, when a context that was created with this communicator goes. */
    void (*release)(void *user);
} clustr_communicator;

#ifdef __cplusplus
}
#endif

#endif
