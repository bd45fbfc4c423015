#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

/* It lies just before the memory that it describes. */
struct block {
    struct block *older;
    struct block *newer;
    void *allocation;
    uint64_t serial;
};

enum {
    OVERHEAD = sizeof(struct block) + CACHE_LINE - 1
};

static void *default_allocate(void *user, size_t bytes)
{
    (void)user;
#ifdef MADV_HUGEPAGE
    /* First touches of small pages would cost as much as a pass over the data. Even a quarter of a
     * huge page takes longer in small ones than the whole does. */
    if (bytes >= HUGE_PAGE) {
        void *memory = NULL;
        if (bytes % HUGE_PAGE > HUGE_PAGE / 4)
            bytes += HUGE_PAGE - bytes % HUGE_PAGE;
        if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0)
            return NULL;
        (void)madvise(memory, bytes, MADV_HUGEPAGE);
        return memory;
    }
#endif
    return malloc(bytes);
}

static void default_release(void *user, void *block)
{
    (void)user;
    free(block);
}

clustr_allocator clu_default_allocator(void)
{
    return CLUSTR_INIT(clustr_allocator, .allocate = default_allocate, .release = default_release);
}

static struct block *block_of(const void *memory)
{
    return (struct block *)memory - 1;
}

static void attach(struct arena *arena, struct block *block)
{
    block->older = arena->newest;
    block->newer = NULL;
    block->serial = arena->made++;
    if (arena->newest)
        arena->newest->newer = block;
    arena->newest = block;
}

static void detach(struct arena *arena, const struct block *block)
{
    if (block->older)
        block->older->newer = block->newer;
    if (block->newer)
        block->newer->older = block->older;
    else
        arena->newest = block->older;
}

void *clu_arena_allocate(struct arena *arena, struct error *error, int64_t count, size_t size)
{
    size_t bytes;
    if (count < 0 || __builtin_mul_overflow((size_t)count, size, &bytes) ||
        bytes > PTRDIFF_MAX - OVERHEAD) {
        clu_record(error, CLUSTR_TOO_LARGE, "the size of %" PRId64 " items of %zu bytes overflows",
                   count, size);
        return NULL;
    }
    char *allocation = arena->allocator.allocate(arena->allocator.user, bytes + OVERHEAD);
    if (!allocation) {
        clu_record(error, CLUSTR_OUT_OF_MEMORY, "out of memory: could not allocate %zu bytes",
                   bytes);
        return NULL;
    }
    char *memory = allocation + OVERHEAD - (uintptr_t)(allocation + OVERHEAD) % CACHE_LINE;
    block_of(memory)->allocation = allocation;
    attach(arena, block_of(memory));
    return memory;
}

void clu_arena_free(struct arena *arena, const void *memory)
{
    if (!memory)
        return;
    detach(arena, block_of(memory));
    arena->allocator.release(arena->allocator.user, block_of(memory)->allocation);
}

void clu_arena_release(struct arena *arena, uint64_t mark)
{
    while (arena->newest && arena->newest->serial >= mark)
        clu_arena_free(arena, arena->newest + 1);
}

void clu_arena_move(struct arena *from, struct arena *to, const void *memory)
{
    detach(from, block_of(memory));
    attach(to, block_of(memory));
}
