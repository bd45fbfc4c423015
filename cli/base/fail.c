#include "base/fail.h"

#include "base/buffer.h"
#include "ranks/ranks.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct failure {
    int code;
    char message[1024];
};

struct batch {
    void (*task)(void *, int64_t);
    void *argument;
    pthread_mutex_t lock;
    int64_t next;
    int64_t end; /* a task that fails lowers this to its own index */
    struct failure failure;
};

static _Thread_local struct failure latest;
static _Thread_local jmp_buf *running_task;

static _Noreturn void give_up(void)
{
    if (running_task)
        longjmp(*running_task, 1);
    ranks_fail(latest.code, latest.message);
}

static _Noreturn void fail_with(int code, const char *format, va_list arguments)
{
    latest.code = code;
    (void)vsnprintf(latest.message, sizeof latest.message, format, arguments);
    give_up();
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(EXIT_FAILURE, format, arguments);
}

void fail_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(EXIT_USAGE, format, arguments);
}

static bool succeeds(const struct batch *batch, int64_t index)
{
    jmp_buf *const outer = running_task;
    jmp_buf escape;
    if (setjmp(escape) != 0) {
        running_task = outer;
        return false;
    }
    running_task = &escape;
    batch->task(batch->argument, index);
    running_task = outer;
    return true;
}

static void *work(void *argument)
{
    struct batch *batch = argument;
    pthread_mutex_lock(&batch->lock);
    while (batch->next < batch->end) {
        const int64_t index = batch->next++;
        pthread_mutex_unlock(&batch->lock);
        const bool failed = !succeeds(batch, index);
        pthread_mutex_lock(&batch->lock);
        if (failed && index < batch->end) {
            batch->end = index;
            batch->failure = latest;
        }
    }
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

void run_tasks(int64_t count, int64_t threads, void (*task)(void *, int64_t), void *argument)
{
    struct batch batch = {
        .task = task, .argument = argument, .lock = PTHREAD_MUTEX_INITIALIZER, .end = count};
    const int64_t wanted = MAX(0, MIN(count, threads) - 1);
    pthread_t *helpers = NEW(pthread_t, wanted);
    int64_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &batch) == 0)
        started++;
    work(&batch);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    if (batch.end < count) {
        latest = batch.failure;
        give_up();
    }
}
