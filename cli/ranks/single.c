#include "ranks/ranks.h"

#include "write/terminal.h"

void ranks_start(void)
{
}

int64_t own_rank(void)
{
    return ROOT;
}

int64_t rank_count(void)
{
    return 1;
}

int64_t ranks_share_of(int64_t cpus)
{
    return cpus;
}

void ranks_agree(void)
{
}

clustr_status ranks_create_context(const clustr_context_options *options, clustr_context **context)
{
    return clustr_context_create(options, context);
}

void ranks_broadcast(int64_t from, void *data, size_t bytes)
{
    (void)from, (void)data, (void)bytes;
}

void ranks_send(int64_t from, const void *data, size_t bytes, int64_t to, struct buffer *into)
{
    (void)from, (void)to;
    buffer_append(into, data, bytes);
}

void ranks_fail(int code, const char *message)
{
    complain("error", message);
    tidy_up();
    _Exit(code); /* a leak checker would object to all that was still in use */
}

void ranks_finish(void)
{
}
