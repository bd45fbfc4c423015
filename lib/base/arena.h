/* An arena owns blocks from the host's allocator, and releases them one at a time, back to a mark,
 * or all at once. One thread uses it. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/error.h"

#include <clustr/context.h>

enum {
    CACHE_LINE = 64, /* every block starts on one, which also suits the widest vector */
    HUGE_PAGE = 2 << 20
};

struct arena {
    clustr_allocator allocator;
    struct block *newest;
    uint64_t made; /* how many blocks so far; a mark is a value of this */
};

/* malloc and free, with a hint that large blocks should lie on huge pages. */
clustr_allocator clu_default_allocator(void);

/* Room for `count` items of `size` bytes, or NULL with the reason in `error`. Zero items are fine.
 */
__attribute__((malloc)) void *clu_arena_allocate(struct arena *arena, struct error *error,
                                                 int64_t count, size_t size);

/* NULL is allowed. */
void clu_arena_free(struct arena *arena, const void *memory);

/* Frees the blocks made since `made` had the value `mark`; 0 frees all. */
void clu_arena_release(struct arena *arena, uint64_t mark);

/* Hands a block to another arena with the same allocator, so that it can outlive this one. */
void clu_arena_move(struct arena *from, struct arena *to, const void *memory);

#endif
