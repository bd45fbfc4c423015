/* Memory, growing arrays and lists of strings. Each is empty when zeroed. Running out of memory
 * ends the command. */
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

/* Bytes that someone else owns, with no NUL at the end. */
struct span {
    const char *text;
    size_t length;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* The arguments for "%.*s" that show a span in a message. */
#define SHOWN(span) (int)MIN((span).length, 60), (span).text

/* Whether `span` is one of `words`, which '|' separates, in any letter case. */
bool is_one_of(struct span span, const char *words);

struct strings {
    struct buffer text;   /* back to back, each with its NUL */
    struct buffer starts; /* size_t */
    int64_t *slots;       /* strings_intern()'s hash table: an index plus one, or 0 */
    int64_t slot_count;
};

static inline int64_t strings_count(const struct strings *strings)
{
    return LENGTH(strings->starts, size_t);
}

/* Valid until the next string is added. */
static inline const char *strings_at(const struct strings *strings, int64_t index)
{
    return strings->text.data + ITEMS(strings->starts, size_t)[index];
}

void strings_add(struct strings *strings, struct span span);
PRINTF_LIKE(2) void strings_add_format(struct strings *strings, const char *format, ...);

/* Adds each string in `text`, which is laid out as the field of that name is. */
void strings_add_all(struct strings *strings, const struct buffer *text);

/* The index of a string, which is added if it is new. From then on, no other call may add any. */
int64_t strings_intern(struct strings *strings, const char *text);

/* The first few, with commas between. The caller frees it. */
char *strings_join(const struct strings *strings);

/* Keeps the memory. Not for interned strings. */
static inline void strings_clear(struct strings *strings)
{
    strings->text.size = strings->starts.size = 0;
}

void strings_free(struct strings *strings);

#endif
