/* The command's threads. Work comes in pieces, and each thread carries one at a time through all
 * three steps, so that it stays in that thread's cache. */
#ifndef CLI_BASE_PIPELINE_H
#define CLI_BASE_PIPELINE_H

#include "base/buffer.h"

/* Each step gets `shared`, and the thread's own `piece_bytes`, which start zeroed and are kept from
 * one piece to the next. */
struct pipeline {
    void *shared;
    size_t piece_bytes;
    bool (*take)(void *shared, void *piece); /* one thread at a time; false if this is the last */
    void (*work)(void *shared, void *piece); /* all threads at once */
    void (*give)(void *shared, void *piece); /* one at a time, in the order of taking; or NULL */
    void (*release)(void *piece);            /* as the thread ends; or NULL */
};

/* Starts no more threads than there are pieces. If steps fail, so does this call, with the message
 * of the earliest piece. A step may run a pipeline of its own. */
void run_pipeline(const struct pipeline *pipeline, int64_t threads);

#endif
