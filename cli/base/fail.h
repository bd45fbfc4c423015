/* How the command stops on an error. */
#ifndef CLI_BASE_FAIL_H
#define CLI_BASE_FAIL_H

#include <inttypes.h>
#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum {
    EXIT_USAGE = 2,
    MESSAGE_BYTES = 1024
};

/* Prints one message and ends the command on every rank, with EXIT_FAILURE or EXIT_USAGE. Within
 * attempt(), it ends that instead. Nothing is freed. */
_Noreturn PRINTF_LIKE(1) void fail(const char *format, ...);
_Noreturn PRINTF_LIKE(1) void fail_usage(const char *format, ...);

struct failure {
    int code;
    char message[MESSAGE_BYTES];
};

/* Calls step(argument) and returns true; or, if that fails, fills in `failure`. */
bool attempt(void (*step)(void *), void *argument, struct failure *failure);

/* Passes on what attempt() has caught, from any thread. */
_Noreturn void fail_again(const struct failure *failure);

#endif
