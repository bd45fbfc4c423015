/* MPI_COMM_WORLD keeps its default handler here, so an MPI error ends the job. */
#include "ranks/ranks.h"

#include "write/terminal.h"

#include <clustr/mpi.h>

#include <sched.h>

enum {
    MAX_MESSAGE_BYTES = 1 << 30
};

static int rank, ranks;

void ranks_start(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

int64_t own_rank(void)
{
    return rank;
}

int64_t rank_count(void)
{
    return ranks;
}

/* `message` is NULL on a rank that has not failed. */
static void stop_if_any_failed(int code, const char *message)
{
    int first = message ? rank : ranks;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == ranks)
        return;
    tidy_up();
    if (first == rank)
        complain("error", message);
    MPI_Bcast(&code, 1, MPI_INT, first, MPI_COMM_WORLD);
    MPI_Finalize();
    exit(code);
}

void ranks_agree(void)
{
    stop_if_any_failed(0, NULL);
}

/* Ranks that the launcher has bound to CPUs of their own keep them all. */
int64_t ranks_share_of(int64_t cpus)
{
    ranks_agree();
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    cpu_set_t own = {0};
    cpu_set_t any = {0};
    int neighbors = 1;
    (void)sched_getaffinity(0, sizeof own, &own);
    MPI_Allreduce(&own, &any, sizeof own, MPI_BYTE, MPI_BOR, machine);
    MPI_Comm_size(machine, &neighbors);
    MPI_Comm_free(&machine);
    const int64_t available = cpus < CPU_COUNT(&own) ? cpus : CPU_COUNT(&any);
    return MAX(1, MIN(cpus, available / neighbors));
}

clustr_status ranks_create_context(const clustr_context_options *options, clustr_context **context)
{
    ranks_agree();
    return clustr_mpi_context_create(MPI_COMM_WORLD, options, context);
}

static int next_count(size_t bytes, size_t done)
{
    return (int)MIN(bytes - done, MAX_MESSAGE_BYTES);
}

void ranks_broadcast(int64_t from, void *data, size_t bytes)
{
    ranks_agree();
    for (size_t done = 0; done < bytes; done += MAX_MESSAGE_BYTES)
        MPI_Bcast((char *)data + done, next_count(bytes, done), MPI_BYTE, (int)from,
                  MPI_COMM_WORLD);
}

void ranks_send(int64_t from, const void *data, size_t bytes, int64_t to, struct buffer *into)
{
    if (from == to) {
        buffer_append(into, data, rank == to ? bytes : 0);
        return;
    }
    ranks_broadcast(from, &bytes, sizeof bytes);
    if (bytes == 0)
        return;
    char *room = rank == to ? buffer_extend(into, bytes) : NULL;
    ranks_agree();
    for (size_t done = 0; done < bytes; done += MAX_MESSAGE_BYTES)
        if (room)
            MPI_Recv(room + done, next_count(bytes, done), MPI_BYTE, (int)from, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        else if (rank == from)
            MPI_Send((const char *)data + done, next_count(bytes, done), MPI_BYTE, (int)to, 0,
                     MPI_COMM_WORLD);
}

void ranks_fail(int code, const char *message)
{
    stop_if_any_failed(code, message);
    abort();
}

void ranks_finish(void)
{
    ranks_agree();
    MPI_Finalize();
}
