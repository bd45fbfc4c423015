#include "exec/pool.h"

#include "base/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    /* A waiting thread yields this often, for some 300 microseconds, before it sleeps. That bridges
     * the serial steps between regions, and gives way where threads outnumber cores. */
    YIELDS_BEFORE_SLEEP = 1000,
    /* Tasks need less, but they may run the host's code; so a larger default is kept. */
    MIN_STACK_BYTES = 1 << 20
};

struct job {
    clustr_task task; /* NULL while there is none to join */
    void *argument;
    int64_t count;
};

struct pool {
    pthread_mutex_t lock; /* guards `job`, `stopping`, and changes to `posted` and `busy` */
    pthread_cond_t posting, idling;
    struct job job;
    bool stopping;
    _Atomic int64_t posted; /* rises with each job, and to stop */
    _Atomic int64_t busy;   /* threads that joined the job and have not left it */
    _Atomic int64_t next_task;
    _Atomic int64_t last_worker;
    int64_t started, capacity;
    pthread_t threads[];
};

static void take_tasks(struct pool *pool, struct job job, int64_t worker)
{
    for (int64_t index; (index = atomic_fetch_add(&pool->next_task, 1)) < job.count;)
        job.task(job.argument, index, worker);
}

/* Returns with the lock held. */
static void await_posting(struct pool *pool, int64_t seen)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool->posted == seen; i++)
        sched_yield();
    while (pthread_mutex_trylock(&pool->lock) != 0) /* it is held only briefly */
        sched_yield();
    while (pool->posted == seen)
        pthread_cond_wait(&pool->posting, &pool->lock);
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    const int64_t worker = ++pool->last_worker;
    for (int64_t seen = 0;;) {
        await_posting(pool, seen);
        seen = pool->posted;
        const struct job job = pool->job;
        const bool stopping = pool->stopping;
        pool->busy += job.task != NULL;
        pthread_mutex_unlock(&pool->lock);
        if (stopping)
            return NULL;
        if (!job.task)
            continue;
        take_tasks(pool, job, worker);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->idling);
        pthread_mutex_unlock(&pool->lock);
    }
}

/* The threads block signals, so that the host's handlers run only on its own. But a fault that is
 * blocked kills the process, even if the host maps its pages on demand or reports its crashes. */
static sigset_t signals_to_block(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t signals;
    sigfillset(&signals);
    for (int64_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

static void start_threads(struct pool *pool, int64_t wanted)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    size_t stack_bytes = 0;
    (void)pthread_attr_getstacksize(&attributes, &stack_bytes);
    (void)pthread_attr_setstacksize(&attributes, MAX(stack_bytes, MIN_STACK_BYTES));
    const sigset_t blocked = signals_to_block();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    while (pool->started < MIN(wanted, pool->capacity)) {
        if (pthread_create(&pool->threads[pool->started], &attributes, work, pool) == 0)
            pool->started++;
        else
            pool->capacity = pool->started;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

static void post(struct pool *pool, struct job job, bool stopping)
{
    pthread_mutex_lock(&pool->lock);
    pool->job = job;
    pool->stopping = stopping;
    pool->next_task = 0;
    pool->posted++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->posting);
}

/* Waits only for threads that joined the job, never for one that has yet to wake. */
static void finish(struct pool *pool)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP && pool->busy > 0; i++)
        sched_yield();
    while (pthread_mutex_trylock(&pool->lock) != 0)
        sched_yield();
    pool->job.task = NULL;
    while (pool->busy > 0)
        pthread_cond_wait(&pool->idling, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

struct pool *clu_pool_create(int64_t workers, const clustr_allocator *allocator)
{
    struct pool *pool =
        allocator->allocate(allocator->user, sizeof *pool + (size_t)workers * sizeof(pthread_t));
    if (pool)
        *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .posting = PTHREAD_COND_INITIALIZER,
                              .idling = PTHREAD_COND_INITIALIZER,
                              .capacity = workers - 1};
    return pool;
}

void clu_pool_run(struct pool *pool, int64_t count, clustr_task task, void *argument)
{
    const struct job job = {task, argument, count};
    post(pool, job, false);
    if (pool->started < MIN(count - 1, pool->capacity))
        start_threads(pool, count - 1);
    take_tasks(pool, job, 0);
    finish(pool);
}

void clu_pool_stop(struct pool *pool, const clustr_allocator *allocator)
{
    if (!pool)
        return;
    post(pool, (struct job){0}, true);
    for (int64_t i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->posting);
    pthread_cond_destroy(&pool->idling);
    pthread_mutex_destroy(&pool->lock);
    allocator->release(allocator->user, pool);
}
