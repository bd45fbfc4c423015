#include "exec/parallel.h"

#include "exec/pool.h"

#include <math.h>
#include <time.h>

/* How much longer a batch may be than the last, whose spans may have been the cheap ones. */
static const double MAX_BATCH_GROWTH = 8;

struct region {
    span_task task;
    void *argument;
    int64_t count, grain;
    int64_t first; /* the first span of the batch that is running */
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
    index += region->first;
    const int64_t begin = index * region->grain;
    const int64_t end = begin + MIN(region->grain, region->count - begin);
    region->task(region->argument, (struct span){begin, end, index, worker});
}

/* Our own threads inherit the call's floating-point environment; a host's threads have theirs. */
static void run_span_for_host(void *argument, int64_t index, int64_t worker)
{
    fenv_t theirs;
    (void)fegetenv(&theirs);
    (void)fesetenv(FE_DFL_ENV);
    run_span(argument, index, worker);
    (void)fesetenv(&theirs);
}

static clustr_status run_batch(clustr_context *context, struct region *region, int64_t spans)
{
    if (spans > 1 && context->executor.run) {
        context->executor.run(context->executor.user, spans, run_span_for_host, region);
    } else if (spans > 1 && context->workers > 1) {
        if (!context->pool)
            context->pool = clu_pool_create(context->workers, &context->scratch.allocator);
        if (!context->pool)
            return FAIL(&context->error, CLUSTR_OUT_OF_MEMORY, "out of memory for the threads");
        clu_pool_run(context->pool, spans, run_span, region);
    } else {
        for (int64_t index = 0; index < spans; index++)
            run_span(region, index, 0);
    }
    region->first += spans;
    return CLUSTR_OK;
}

/* The callback may run only on the calling thread, which a host's executor need not use. So the
 * region runs in batches, sized by the clock, with reports between them. */
static clustr_status run_with_reports(clustr_context *context, struct region *region, int64_t spans)
{
    struct progress *progress = &context->progress;
    for (int64_t batch = context->workers; region->first < spans;) {
        const double start = clu_seconds();
        TRY(run_batch(context, region, MIN(batch, spans - region->first)));
        const double growth =
            fmin(progress->interval / (clu_seconds() - start + 1e-9), MAX_BATCH_GROWTH);
        batch = round_up(MAX(1, (int64_t)((double)batch * growth)), context->workers);
        const double done = (double)region->first / (double)spans;
        TRY(report(context, progress->from + done * (progress->to - progress->from), false));
    }
    progress->from = progress->to;
    return CLUSTR_OK;
}

clustr_status clu_parallel(clustr_context *context, int64_t count, int64_t grain, span_task task,
                           void *argument)
{
    struct region region = {task, argument, count, grain, 0};
    const int64_t spans = divide_up(count, grain);
    return context->progress.callback ? run_with_reports(context, &region, spans)
                                      : run_batch(context, &region, spans);
}
