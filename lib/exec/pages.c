/* A first touch of fresh memory can take a millisecond a megabyte. For a large block that is work
 * to share among the threads, and too long to keep the host waiting. */
#include "exec/parallel.h"

enum {
    SMALL_PAGE = 4096,
    /* Smaller blocks are not worth a region. */
    LARGE_BLOCK = 4 * HUGE_PAGE
};

static void zero_span(void *memory, struct span span)
{
    memset((char *)memory + span.begin, 0, (size_t)(span.end - span.begin));
}

static void touch_span(void *memory, struct span span)
{
    for (int64_t byte = span.begin; byte < span.end; byte += SMALL_PAGE)
        ((char *)memory)[byte] = 0;
}

struct copying {
    char *to;
    const char *from;
};

static void copy_span(void *argument, struct span span)
{
    const struct copying *job = argument;
    memcpy(job->to + span.begin, job->from + span.begin, (size_t)(span.end - span.begin));
}

/* It leaves the share of the stage that was announced to the region that comes next. */
static clustr_status over_pages(clustr_context *context, void *argument, int64_t bytes,
                                span_task task)
{
    const double to = context->progress.to;
    context->progress.to = context->progress.from;
    const clustr_status status = clu_parallel(context, bytes, HUGE_PAGE, task, argument);
    context->progress.to = to;
    return status;
}

clustr_status clu_zero(clustr_context *context, void *memory, int64_t bytes)
{
    if (bytes >= LARGE_BLOCK)
        return over_pages(context, memory, bytes, zero_span);
    memset(memory, 0, (size_t)bytes);
    return CLUSTR_OK;
}

clustr_status clu_copy(clustr_context *context, void *to, const void *from, int64_t bytes)
{
    if (bytes >= LARGE_BLOCK)
        return over_pages(context, &(struct copying){to, from}, bytes, copy_span);
    if (bytes > 0)
        memcpy(to, from, (size_t)bytes);
    return CLUSTR_OK;
}

clustr_status clu_touch(clustr_context *context, void *memory, int64_t bytes)
{
    return bytes >= LARGE_BLOCK ? over_pages(context, memory, bytes, touch_span) : CLUSTR_OK;
}
