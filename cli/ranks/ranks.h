/* The processes that run one command: single.c for clustr, mpi.c for clustr-mpi. Nothing else
 * differs between the two programs.
 *
 * Every rank makes these calls in the same order, on the main thread. Each begins by asking whether
 * any rank has failed, so one that fails meets the others at their next call and all end there. */
#ifndef CLI_RANKS_RANKS_H
#define CLI_RANKS_RANKS_H

#include "base/buffer.h"

#include <clustr/clustr.h>

/* The rank that writes the results. */
enum {
    ROOT = 0
};

void ranks_start(void);
int64_t own_rank(void);
int64_t rank_count(void);

/* How many threads this rank should use, of `cpus` that it may, so as to leave its neighbours on
 * the machine their share. */
int64_t ranks_share_of(int64_t cpus);

/* Comes before each call into the library that involves the other ranks. */
void ranks_agree(void);

clustr_status ranks_create_context(const clustr_context_options *options, clustr_context **context);

/* Overwrites `data` with rank `from`'s. */
void ranks_broadcast(int64_t from, void *data, size_t bytes);

/* Adds the `bytes` of rank `from` to the buffer of rank `to`. */
void ranks_send(int64_t from, const void *data, size_t bytes, int64_t to, struct buffer *into);

/* For fail(): the lowest rank that has failed prints its message, and all exit with its code. */
_Noreturn void ranks_fail(int code, const char *message);

void ranks_finish(void);

#endif
