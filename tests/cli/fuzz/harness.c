#include "harness.h"

#include <sanitizer/allocator_interface.h>
#include <stdio.h>

enum {
    MAX_BLOCKS = 4096
};

/* What this thread has allocated since survives() began, and not freed. */
static _Thread_local bool tracking;
static void *blocks[MAX_BLOCKS];
static size_t block_count;

void report_finding(const char *condition)
{
    (void)fprintf(stderr, "expected: %s\n", condition);
    abort();
}

static void on_allocate(const volatile void *block, size_t bytes)
{
    (void)bytes;
    if (tracking && block_count < MAX_BLOCKS)
        blocks[block_count++] = (void *)block;
}

static void on_free(const volatile void *block)
{
    for (size_t i = 0; tracking && i < block_count; i++)
        if (blocks[i] == block)
            blocks[i] = blocks[--block_count];
}

bool survives(void (*step)(void *), void *argument)
{
    static int hooked;
    if (!hooked)
        hooked = __sanitizer_install_malloc_and_free_hooks(on_allocate, on_free);
    struct failure failure;
    block_count = 0;
    tracking = true;
    const bool succeeded = attempt(step, argument, &failure);
    tracking = false;
    while (!succeeded && block_count > 0)
        free(blocks[--block_count]);
    return succeeded;
}
