#include "base/buffer.h"

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MIN_GROWTH = 64,         /* spares a new buffer its first few moves */
    MIN_HUGE_BYTES = 4 << 20 /* less would leave much of its last huge page unused */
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
        const size_t capacity = MAX(buffer->size + bytes + MIN_GROWTH, buffer->capacity / 2 * 3);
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
