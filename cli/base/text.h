/* Pieces of text, and lists of strings, which are empty when zeroed. */
#ifndef CLI_BASE_TEXT_H
#define CLI_BASE_TEXT_H

#include "base/buffer.h"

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

/* The same for each of `others`, but sooner. Returns their indices (int64_t). */
struct buffer strings_intern_all(struct strings *strings, const struct strings *others);

/* The first few, with commas between. The caller frees it. */
char *strings_join(const struct strings *strings);

/* Keeps the memory. Not for interned strings. */
static inline void strings_clear(struct strings *strings)
{
    strings->text.size = strings->starts.size = 0;
}

void strings_free(struct strings *strings);

#endif
