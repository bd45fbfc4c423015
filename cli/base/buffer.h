/* Memory and growing arrays, which are empty when zeroed. Running out of memory ends the command.
 */
#ifndef CLI_BASE_BUFFER_H
#define CLI_BASE_BUFFER_H

#include "base/fail.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define COUNT_OF(array) ((int64_t)(sizeof(array) / sizeof *(array)))

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *allocate(int64_t count, size_t size);
#define NEW(type, count) ((type *)allocate(count, sizeof(type)))

struct buffer {
    char *data;
    size_t size, capacity;
};

/* Makes room for `bytes` more without adding them, and returns where they would start. */
__attribute__((returns_nonnull)) char *buffer_reserve(struct buffer *buffer, size_t bytes);
void buffer_append(struct buffer *buffer, const void *data, size_t bytes);
void buffer_free(struct buffer *buffer);

/* Adds `bytes` that the caller fills in. */
static inline void *buffer_extend(struct buffer *buffer, size_t bytes)
{
    const bool fits = buffer->capacity - buffer->size > bytes;
    char *start = fits ? buffer->data + buffer->size : buffer_reserve(buffer, bytes);
    buffer->size += bytes;
    return start;
}

#define PUSH(buffer, type) (*(type *)buffer_extend(buffer, sizeof(type)))
#define ROOM_FOR(buffer, type, count)                                                              \
    ((type *)buffer_extend(buffer, (size_t)(count) * sizeof(type)))
#define ITEMS(buffer, type) ((type *)(buffer).data)
#define LENGTH(buffer, type) ((int64_t)((buffer).size / sizeof(type)))

/* For qsort() and bsearch() on int64_t. */
int compare_integers(const void *a, const void *b);

#endif
