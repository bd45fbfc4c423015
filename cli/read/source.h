/* A file or standard input, gzipped or not, seen through a window that moves along it. */
#ifndef CLI_READ_SOURCE_H
#define CLI_READ_SOURCE_H

#include "base/text.h"

#include <iconv.h>
#include <zlib.h>

struct source {
    const char *name;
    int descriptor;
    gzFile file;
    bool is_npy; /* then the bytes stay as they are; in text, every line comes to end in LF */
    bool ended;  /* the window reaches the end of the file */
    struct buffer window;
    size_t position; /* in the window, of the first byte that is not consumed */
    int64_t line;    /* the number of that byte's line */
    const char *encoding;
    iconv_t converter;
    struct buffer undecoded;
};

/* "-" is standard input. `encoding` may be NULL. */
void source_open(struct source *source, const char *path, const char *encoding);
void source_close(struct source *source);

/* What is not yet consumed: at least `bytes`, unless the file ends. Valid until the next call. */
struct span source_peek(struct source *source, size_t bytes);

/* Moves past bytes that have been peeked at. */
void source_consume(struct source *source, size_t bytes);

/* Moves the window into `memory`, and leaves the old window's memory there, bytes unchanged. */
void source_swap_memory(struct source *source, struct buffer *memory);

#endif
