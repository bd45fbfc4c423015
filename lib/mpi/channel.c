#include "channel.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

/* MPI counts in int, so longer data travels in several messages. Tests lower this to see it. */
#ifndef MAX_MESSAGE_BYTES
#define MAX_MESSAGE_BYTES INT_MAX
#endif

/* Holds all the room that a collective needs, so that none can fail on one rank alone. */
struct channel {
    MPI_Comm comm;
    bool owns_comm;
    int rank, ranks;
    clustr_allocator allocator;
    int *counts, *offsets;  /* one for each rank */
    MPI_Request requests[]; /* two for each rank */
};

/* One part for each rank, back to back; or, if `bytes` is NULL, `each` bytes that serve for all. */
struct parts {
    char *data;
    const int64_t *bytes;
    int64_t each;
};

static int at_most(int64_t count, int64_t limit)
{
    return (int)(count < limit ? count : limit);
}

static int32_t all_reduce(void *user, int64_t *values, int64_t count, int32_t operation)
{
    const struct channel *channel = user;
    const MPI_Op operations[] = {[CLUSTR_REDUCE_SUM] = MPI_SUM,
                                 [CLUSTR_REDUCE_MIN] = MPI_MIN,
                                 [CLUSTR_REDUCE_MAX] = MPI_MAX};
    const int64_t step = MAX_MESSAGE_BYTES / sizeof *values;
    int code = MPI_SUCCESS;
    for (int64_t done = 0; done < count && code == MPI_SUCCESS; done += step)
        code = MPI_Allreduce(MPI_IN_PLACE, values + done, at_most(count - done, step), MPI_INT64_T,
                             operations[operation], channel->comm);
    return code;
}

/* Starts to send or receive the next message of every part that is longer than `done` bytes. */
static int post(struct channel *channel, struct parts parts, bool sending, int64_t done,
                int *posted)
{
    int64_t start = 0;
    for (int peer = 0; peer < channel->ranks; peer++) {
        const int64_t bytes = parts.bytes ? parts.bytes[peer] : parts.each;
        if (bytes > done) {
            char *data = parts.data + start + done;
            const int count = at_most(bytes - done, MAX_MESSAGE_BYTES);
            MPI_Request *request = &channel->requests[*posted];
            const int code =
                sending ? MPI_Isend(data, count, MPI_BYTE, peer, 0, channel->comm, request)
                        : MPI_Irecv(data, count, MPI_BYTE, peer, 0, channel->comm, request);
            if (code != MPI_SUCCESS)
                return code;
            ++*posted;
        }
        start += parts.bytes ? bytes : 0;
    }
    return MPI_SUCCESS;
}

/* After a failure, the caller frees the buffers that pending messages would still use. */
static void abandon(struct channel *channel, int posted)
{
    for (int i = 0; i < posted; i++)
        if (channel->requests[i] != MPI_REQUEST_NULL &&
            MPI_Cancel(&channel->requests[i]) == MPI_SUCCESS)
            (void)MPI_Request_free(&channel->requests[i]);
}

/* Point to point, in rounds of one message a peer. Unlike MPI_Alltoallv, this needs no agreement on
 * the number of rounds, and costs nothing for the peers that a halo exchange leaves out. */
static int exchange(struct channel *channel, struct parts sent, struct parts received)
{
    for (int64_t done = 0;; done += MAX_MESSAGE_BYTES) {
        int posted = 0;
        int code = post(channel, received, false, done, &posted);
        if (code == MPI_SUCCESS)
            code = post(channel, sent, true, done, &posted);
        for (int i = 0; i < posted && code == MPI_SUCCESS; i++)
            code = MPI_Wait(&channel->requests[i], MPI_STATUS_IGNORE);
        if (code != MPI_SUCCESS)
            abandon(channel, posted);
        if (code != MPI_SUCCESS || posted == 0)
            return code;
    }
}

static int32_t all_to_all(void *user, const void *send, const int64_t *send_bytes, void *receive,
                          const int64_t *receive_bytes)
{
    return exchange(user, (struct parts){.data = (char *)send, .bytes = send_bytes},
                    (struct parts){.data = receive, .bytes = receive_bytes});
}

static int32_t all_gather(void *user, const void *send, void *receive, const int64_t *bytes)
{
    struct channel *channel = user;
    int64_t total = 0;
    for (int rank = 0; rank < channel->ranks; total += bytes[rank++]) {
        if (total + bytes[rank] > MAX_MESSAGE_BYTES)
            return exchange(channel,
                            (struct parts){.data = (char *)send, .each = bytes[channel->rank]},
                            (struct parts){.data = receive, .bytes = bytes});
        channel->counts[rank] = (int)bytes[rank];
        channel->offsets[rank] = (int)total;
    }
    if (total == 0)
        return MPI_SUCCESS;
    return MPI_Allgatherv(send, channel->counts[channel->rank], MPI_BYTE, receive, channel->counts,
                          channel->offsets, MPI_BYTE, channel->comm);
}

/* A garbage collector may get to a context only after MPI_Finalize. */
static void release(void *user)
{
    struct channel *channel = user;
    int finalized = 0;
    if (channel->owns_comm && MPI_Finalized(&finalized) == MPI_SUCCESS && !finalized)
        (void)MPI_Comm_free(&channel->comm);
    if (channel->allocator.release)
        channel->allocator.release(channel->allocator.user, channel);
    else
        free(channel);
}

clustr_status clu_channel_open(MPI_Comm comm, const clustr_allocator *allocator,
                               clustr_communicator *communicator)
{
    int rank = 0;
    int ranks = 0;
    if (MPI_Comm_rank(comm, &rank) != MPI_SUCCESS || MPI_Comm_size(comm, &ranks) != MPI_SUCCESS)
        return CLUSTR_COMMUNICATION;
    const size_t bytes =
        sizeof(struct channel) + 2 * (size_t)ranks * (sizeof(MPI_Request) + sizeof(int));
    struct channel *channel =
        allocator ? allocator->allocate(allocator->user, bytes) : malloc(bytes);
    if (!channel)
        return CLUSTR_OUT_OF_MEMORY;
    *channel = (struct channel){.comm = comm, .rank = rank, .ranks = ranks};
    if (allocator)
        channel->allocator = *allocator;
    channel->counts = (int *)(channel->requests + 2 * (size_t)ranks);
    channel->offsets = channel->counts + ranks;
    *communicator = CLUSTR_INIT(clustr_communicator, .user = channel, .rank = rank, .ranks = ranks,
                                .all_reduce = all_reduce, .all_gather = all_gather,
                                .all_to_all = all_to_all, .release = release);
    return CLUSTR_OK;
}

void clu_channel_adopt(const clustr_communicator *communicator)
{
    ((struct channel *)communicator->user)->owns_comm = true;
}
