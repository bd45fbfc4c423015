/* The first failure of a call: its status and message. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <clustr/base.h>

#include <inttypes.h>

enum {
    MESSAGE_CAPACITY = 320
};

struct error {
    clustr_status status;
    char message[MESSAGE_CAPACITY];
};

/* Keeps this failure unless there is an earlier one. */
__attribute__((cold, format(printf, 3, 4))) void
clu_record(struct error *error, clustr_status status, const char *format, ...);

/* Records a failure and has its status as value: `return FAIL(error, CLUSTR_INVALID, ...)`. */
#define FAIL(error, status, ...) (clu_record(error, status, __VA_ARGS__), (clustr_status)(status))

/* Returns early on failure. That leaks nothing, since scratch memory belongs to the call. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        const clustr_status tried = (expression);                                                  \
        if (tried != CLUSTR_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

#endif
