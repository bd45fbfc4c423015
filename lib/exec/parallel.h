/* Parallel regions on whichever executor the context has, with progress and cancelling. */
#ifndef EXEC_PARALLEL_H
#define EXEC_PARALLEL_H

#include "exec/context.h"

/* A task's share of a region. Spans depend on the count and grain alone, so results stored by
 * `index` and combined in order are the same on every executor. `worker` picks scratch space. */
struct span {
    int64_t begin, end;
    int64_t index;
    int64_t worker;
};

/* A task cannot fail, allocate, or start a region. */
typedef void (*span_task)(void *argument, struct span span);

/* Runs `task` over [0, count) in divide_up(count, grain) spans. A single span runs on the calling
 * thread. To keep cancelling prompt, a span should take a few milliseconds at most. */
clustr_status clu_parallel(clustr_context *context, int64_t count, int64_t grain, span_task task,
                           void *argument);

/* A grain for items that take about `nanoseconds` each: enough to pay for starting a thread. */
static inline int64_t grain_for(int64_t nanoseconds)
{
    const int64_t span_nanoseconds = 40000;
    return MAX(1, span_nanoseconds / MAX(1, nanoseconds));
}

/* Tells the host that `stage`, a string literal, has got to the fraction `from`, and that the next
 * region takes it to `to`. Fails if the host cancels. Cheap enough for every iteration. */
clustr_status clu_progress(clustr_context *context, const char *stage, double from, double to);

/* Lets the host cancel from inside a long serial loop. */
clustr_status clu_heartbeat(clustr_context *context);

/* The same at step `step` of a loop whose steps take well under a microsecond. */
static inline clustr_status heartbeat_at(clustr_context *context, int64_t step)
{
    return step % (1 << 14) == 0 ? clu_heartbeat(context) : CLUSTR_OK;
}

/* A steady clock. It may size spans, but must never change a result. */
double clu_seconds(void);

#endif
