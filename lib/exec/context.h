/* The context from inside, and the frame around every public call:
 *
 *     TRY(clu_begin(context, ON_ALL_RANKS));
 *     return clu_end(context, do_the_work(context, ...));
 *
 * The frame owns the scratch memory and the threads, and tells the other ranks of a failure. So
 * the work in between just returns a status, from any depth and on any rank. */
#ifndef EXEC_CONTEXT_H
#define EXEC_CONTEXT_H

#include "base/arena.h"
#include "base/error.h"
#include "base/numbers.h"

#include <clustr/context.h>

#include <fenv.h>
#include <stdbool.h>

struct progress {
    clustr_progress callback;
    void *user;
    const char *stage;
    double from, to;              /* the part of the stage that the next parallel region covers */
    double interval, reported_at; /* in seconds */
};

struct clustr_context {
    struct error error;
    struct arena scratch;
    int64_t workers; /* a task's worker is below this */
    int64_t max_isa;
    clustr_executor executor;         /* the host's, if `run` is set */
    struct pool *pool;                /* otherwise ours, once a call needs it */
    clustr_communicator communicator; /* rank 0 of 1 without one */
    bool alone;                       /* see clu_set_alone() */
    bool collective;                  /* the other ranks still expect to hear from this call */
    struct progress progress;
    fenv_t host_environment;
    int host_cancel_state;
};

enum scope {
    ON_ALL_RANKS,
    IN_THIS_PROCESS
};

/* Fails only for a NULL context. Until clu_end(), arithmetic rounds to nearest, keeps subnormals
 * and does not trap, whatever the host has set; and pthread_cancel() waits. */
clustr_status clu_begin(clustr_context *context, enum scope scope);
clustr_status clu_end(clustr_context *context, clustr_status status);

/* `return INVALID(context, "k is %d", k)`: the message names the argument, row and value. */
#define INVALID(context, ...) FAIL(&(context)->error, CLUSTR_INVALID, __VA_ARGS__)
#define TOO_LARGE(context, ...) FAIL(&(context)->error, CLUSTR_TOO_LARGE, __VA_ARGS__)

/* Points `pointer` at `count` new items of scratch, or returns from the function. They last until
 * clu_free(), clu_release() or the end of the call. Not for use inside a task. */
#define ALLOCATE(context, pointer, count)                                                          \
    ALLOCATE_SIZED(context, pointer, count, sizeof(__typeof__(*(pointer))))

#define ALLOCATE_SIZED(context, pointer, count, size)                                              \
    do {                                                                                           \
        (pointer) = clu_arena_allocate(&(context)->scratch, &(context)->error, count, size);       \
        if (!(pointer))                                                                            \
            return (context)->error.status == CLUSTR_TOO_LARGE ? CLUSTR_TOO_LARGE                  \
                                                               : CLUSTR_OUT_OF_MEMORY;             \
    } while (0)

#define ALLOCATE_ZEROS(context, pointer, count)                                                    \
    do {                                                                                           \
        ALLOCATE(context, pointer, count);                                                         \
        TRY(clu_zero(context, pointer, (count) * (int64_t)sizeof(__typeof__(*(pointer)))));        \
    } while (0)

/* As memset and memcpy, but on all threads, and so that the host can cancel. */
clustr_status clu_zero(clustr_context *context, void *memory, int64_t bytes);
clustr_status clu_copy(clustr_context *context, void *to, const void *from, int64_t bytes);

/* Maps the pages of new scratch, and spoils its content. It comes before a scatter, whose first
 * span would otherwise wait for them all. */
clustr_status clu_touch(clustr_context *context, void *memory, int64_t bytes);

static inline void clu_free(clustr_context *context, const void *memory)
{
    clu_arena_free(&context->scratch, memory);
}

static inline uint64_t clu_mark(const clustr_context *context)
{
    return context->scratch.made;
}

/* Frees all scratch that was allocated since the mark. */
static inline void clu_release(clustr_context *context, uint64_t mark)
{
    clu_arena_release(&context->scratch, mark);
}

#endif
