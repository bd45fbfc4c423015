/* How the command stops on an error, and its threads, which have to take part in that. */
#ifndef CLI_BASE_FAIL_H
#define CLI_BASE_FAIL_H

#include <inttypes.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum {
    EXIT_USAGE = 2
};

/* Prints one message and ends the command on every rank, with EXIT_FAILURE or EXIT_USAGE. In a task
 * of run_tasks(), it ends that task first. */
_Noreturn PRINTF_LIKE(1) void fail(const char *format, ...);
_Noreturn PRINTF_LIKE(1) void fail_usage(const char *format, ...);

/* Calls task(argument, i) for each i in [0, count) on up to `threads` threads. If any fail, so does
 * this call, with the message of the lowest i. Tasks may run tasks of their own. */
void run_tasks(int64_t count, int64_t threads, void (*task)(void *, int64_t), void *argument);

#endif
