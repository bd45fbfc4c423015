#include "exec/parallel.h"

#include "exec/pool.h"

#include <math.h>
#include <stdatomic.h>
#include <time.h>

struct region {
    span_task task;
    void *argument;
    int64_t count, grain, spans;
    clustr_task step; /* what the executor is running */
    /* For running in shifts: */
    _Atomic int64_t next_span;
    double deadline;
};

double clu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static clustr_status report(clustr_context *context, double fraction, bool always)
{
    struct progress *progress = &context->progress;
    if (!progress->callback ||
        (!always && clu_seconds() - progress->reported_at < progress->interval))
        return CLUSTR_OK;
    const bool cancel = progress->callback(progress->user, progress->stage, fraction) != 0;
    progress->reported_at = clu_seconds();
    if (cancel)
        return FAIL(&context->error, CLUSTR_CANCELLED, "cancelled while %s", progress->stage);
    return CLUSTR_OK;
}

clustr_status clu_progress(clustr_context *context, const char *stage, double from, double to)
{
    struct progress *progress = &context->progress;
    const bool new_stage = strcmp(stage, progress->stage) != 0;
    progress->stage = stage;
    progress->from = from;
    progress->to = to;
    return report(context, from, new_stage);
}

clustr_status clu_heartbeat(clustr_context *context)
{
    return report(context, context->progress.from, false);
}

static void run_span(void *argument, int64_t index, int64_t worker)
{
    const struct region *region = argument;
    const int64_t begin = index * region->grain;
    const int64_t end = begin + MIN(region->grain, region->count - begin);
    region->task(region->argument, (struct span){begin, end, index, worker});
}

/* Takes spans until the deadline, and at least one. */
static void run_shift(void *argument, int64_t shift, int64_t worker)
{
    (void)shift;
    struct region *region = argument;
    for (int64_t index; (index = region->next_span++) < region->spans;) {
        run_span(region, index, worker);
        if (clu_seconds() >= region->deadline)
            return;
    }
}

/* Our own threads inherit the call's floating-point environment; a host's threads have theirs. */
static void step_for_host(void *argument, int64_t index, int64_t worker)
{
    const struct region *region = argument;
    fenv_t theirs;
    (void)fegetenv(&theirs);
    (void)fesetenv(FE_DFL_ENV);
    region->step(argument, index, worker);
    (void)fesetenv(&theirs);
}

static clustr_status execute(clustr_context *context, int64_t count, clustr_task step,
                             struct region *region)
{
    if (count > 1 && context->executor.run) {
        region->step = step;
        context->executor.run(context->executor.user, count, step_for_host, region);
    } else if (count > 1 && context->workers > 1) {
        if (!context->pool)
            context->pool = clu_pool_create(context->workers, &context->scratch.allocator);
        if (!context->pool)
            return FAIL(&context->error, CLUSTR_OUT_OF_MEMORY, "out of memory for the threads");
        clu_pool_run(context->pool, count, step, region);
    } else {
        for (int64_t index = 0; index < count; index++)
            step(region, index, 0);
    }
    return CLUSTR_OK;
}

/* The callback may run only on the calling thread, which a host's executor need not use. So the
 * workers stop whenever a report is due. */
static clustr_status run_in_shifts(clustr_context *context, struct region *region)
{
    struct progress *progress = &context->progress;
    while (region->next_span < region->spans) {
        region->deadline = progress->reported_at + progress->interval;
        const int64_t shifts = MIN(context->workers, region->spans - region->next_span);
        TRY(execute(context, shifts, run_shift, region));
        const double done = fmin((double)region->next_span / (double)region->spans, 1);
        TRY(report(context, progress->from + done * (progress->to - progress->from), false));
    }
    progress->from = progress->to;
    return CLUSTR_OK;
}

clustr_status clu_parallel(clustr_context *context, int64_t count, int64_t grain, span_task task,
                           void *argument)
{
    struct region region = {task, argument, count, grain, .spans = divide_up(count, grain)};
    return context->progress.callback ? run_in_shifts(context, &region)
                                      : execute(context, region.spans, run_span, &region);
}
