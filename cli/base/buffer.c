#include "base/buffer.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_JOINED = 12,
    MIN_HUGE_BYTES = 8 << 20
};

static void *got(void *memory, double bytes)
{
    if (!memory)
        fail("out of memory: cannot get %.0f MB", bytes / 1e6);
    return memory;
}

void *allocate(int64_t count, size_t size)
{
    return got(calloc((size_t)MAX(count, 1), MAX(size, 1)), (double)count * (double)size);
}

/* Filling a large buffer costs as much in page faults as in parsing. The advice takes in the pages
 * at both ends, so that the block stays one mapping, which realloc can move without copying. */
static void prefer_huge_pages(const struct buffer *buffer)
{
    const size_t before = (uintptr_t)buffer->data % (size_t)sysconf(_SC_PAGESIZE);
    if (buffer->capacity >= MIN_HUGE_BYTES)
        (void)madvise(buffer->data - before, before + buffer->capacity + sizeof(max_align_t),
                      MADV_HUGEPAGE);
}

char *buffer_reserve(struct buffer *buffer, size_t bytes)
{
    if (buffer->capacity - buffer->size <= bytes) {
        const size_t capacity = MAX(buffer->size + bytes + 64, buffer->capacity / 2 * 3);
        buffer->data =
            got(capacity > bytes ? realloc(buffer->data, capacity) : NULL, (double)capacity);
        buffer->capacity = capacity;
        prefer_huge_pages(buffer);
    }
    return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t bytes)
{
    if (bytes > 0)
        memcpy(buffer_extend(buffer, bytes), data, bytes);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

int compare_integers(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

bool is_one_of(struct span span, const char *words)
{
    for (const char *word = words;; word++) {
        const size_t length = strcspn(word, "|");
        if (length == span.length && strncasecmp(word, span.text, length) == 0)
            return true;
        word += length;
        if (!*word)
            return false;
    }
}

void strings_add(struct strings *strings, struct span span)
{
    PUSH(&strings->starts, size_t) = strings->text.size;
    buffer_append(&strings->text, span.text, span.length);
    PUSH(&strings->text, char) = '\0';
}

void strings_add_format(struct strings *strings, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    strings_add(strings, span_of(text));
}

void strings_add_all(struct strings *strings, const struct buffer *text)
{
    for (size_t start = 0; start < text->size; start += strlen(text->data + start) + 1)
        PUSH(&strings->starts, size_t) = strings->text.size + start;
    buffer_append(&strings->text, text->data, text->size);
}

/* The slot that holds `text`, or the empty one where it belongs. The hash is FNV-1a. */
static int64_t *slot_for(const struct strings *strings, const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *c = text; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    for (hash ^= hash >> 32;; hash++) {
        int64_t *slot = &strings->slots[hash & (uint64_t)(strings->slot_count - 1)];
        if (*slot == 0 || strcmp(strings_at(strings, *slot - 1), text) == 0)
            return slot;
    }
}

int64_t strings_intern(struct strings *strings, const char *text)
{
    const int64_t count = strings_count(strings);
    if (2 * count >= strings->slot_count) {
        free(strings->slots);
        for (strings->slot_count = 64; 2 * count >= strings->slot_count;)
            strings->slot_count *= 2;
        strings->slots = NEW(int64_t, strings->slot_count);
        for (int64_t i = 0; i < count; i++)
            *slot_for(strings, strings_at(strings, i)) = i + 1;
    }
    int64_t *slot = slot_for(strings, text);
    if (*slot == 0) {
        strings_add(strings, span_of(text));
        *slot = count + 1;
    }
    return *slot - 1;
}

char *strings_join(const struct strings *strings)
{
    struct buffer joined = {0};
    for (int64_t i = 0; i < MIN(strings_count(strings), MAX_JOINED + 1); i++) {
        const char *text = i < MAX_JOINED ? strings_at(strings, i) : "...";
        buffer_append(&joined, ", ", i > 0 ? 2 : 0);
        buffer_append(&joined, text, strlen(text));
    }
    PUSH(&joined, char) = '\0';
    return joined.data;
}

void strings_free(struct strings *strings)
{
    free(strings->text.data);
    free(strings->starts.data);
    free(strings->slots);
    *strings = (struct strings){0};
}
