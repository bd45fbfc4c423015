#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum {
    MAX_JOINED = 12,
    MIN_SLOTS = 64,
    AHEAD = 8 /* look-ups that cover the wait for memory */
};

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
    char text[MESSAGE_BYTES];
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

/* FNV-1a, folded so that its high bits count too. */
static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *c = text; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    return hash ^ hash >> 32;
}

static int64_t *slot_at(const struct strings *strings, uint64_t hash)
{
    return &strings->slots[hash & (uint64_t)(strings->slot_count - 1)];
}

/* Keeps the table at most a third full with `more` strings added, since each slot that is passed
 * costs a look at its string. */
static void reserve_slots(struct strings *strings, int64_t more)
{
    const int64_t count = strings_count(strings);
    if (3 * (count + more) < strings->slot_count)
        return;
    free(strings->slots);
    for (strings->slot_count = MIN_SLOTS; 3 * (count + more) >= strings->slot_count;)
        strings->slot_count *= 2;
    strings->slots = NEW(int64_t, strings->slot_count);
    for (int64_t i = 0; i < count; i++) {
        uint64_t hash = hash_of(strings_at(strings, i));
        while (*slot_at(strings, hash) != 0)
            hash++;
        *slot_at(strings, hash) = i + 1;
    }
}

static int64_t find_or_add(struct strings *strings, const char *text, uint64_t hash)
{
    int64_t *slot;
    while (*(slot = slot_at(strings, hash++)) != 0)
        if (strcmp(strings_at(strings, *slot - 1), text) == 0)
            return *slot - 1;
    strings_add(strings, span_of(text));
    return (*slot = strings_count(strings)) - 1;
}

int64_t strings_intern(struct strings *strings, const char *text)
{
    reserve_slots(strings, 1);
    return find_or_add(strings, text, hash_of(text));
}

/* A look-up misses the cache at a slot, at its string's start and at the text. Each is asked for in
 * turn, for look-ups that lie ever less far ahead. */
struct buffer strings_intern_all(struct strings *strings, const struct strings *others)
{
    const int64_t count = strings_count(others);
    struct buffer indices = {0};
    if (count == 0)
        return indices;
    reserve_slots(strings, count);
    uint64_t *hashes = NEW(uint64_t, count + 3 * AHEAD);
    for (int64_t i = 0; i < count; i++)
        hashes[i] = hash_of(strings_at(others, i));
    for (int64_t i = 0, found; i < count; i++) {
        __builtin_prefetch(slot_at(strings, hashes[i + 3 * AHEAD]));
        if ((found = *slot_at(strings, hashes[i + 2 * AHEAD])))
            __builtin_prefetch(&ITEMS(strings->starts, size_t)[found - 1]);
        if ((found = *slot_at(strings, hashes[i + AHEAD])))
            __builtin_prefetch(strings_at(strings, found - 1));
        PUSH(&indices, int64_t) = find_or_add(strings, strings_at(others, i), hashes[i]);
    }
    free(hashes);
    return indices;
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
