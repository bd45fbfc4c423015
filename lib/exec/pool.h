/* The built-in threaded executor. A pool lives for one call, and starts threads as it needs them.
 */
#ifndef EXEC_POOL_H
#define EXEC_POOL_H

#include <clustr/context.h>

struct pool;

/* A pool of up to `workers`, the calling thread among them. NULL if memory is short. */
struct pool *clu_pool_create(int64_t workers, const clustr_allocator *allocator);

/* As clustr_executor's `run`. If threads cannot be started, those that exist do all the work. */
void clu_pool_run(struct pool *pool, int64_t count, clustr_task task, void *argument);

/* Joins the threads and frees the pool. NULL is allowed. */
void clu_pool_stop(struct pool *pool, const clustr_allocator *allocator);

#endif
