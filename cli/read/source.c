#include "read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MIN_READ_BYTES = 1 << 16, /* fewer cost more in calls than in copying */
    MAX_READ_BYTES = 1 << 20, /* so that memory follows what a file holds */
    MAX_UTF8_GROWTH = 4,
    COUNTED_RUN = 240 /* whole vectors, whose count of lines fits in a byte */
};

static const char npy_magic[] = "\x93NUMPY";
static const char byte_order_mark[] = "\xef\xbb\xbf";

static int64_t count_lines(const char *text, size_t length)
{
    int64_t lines = 0;
    for (size_t start = 0; start < length; start += COUNTED_RUN) {
        uint8_t in_run = 0; /* a narrow count lets the loop use every lane of a vector */
        for (size_t i = start; i < MIN(length, start + COUNTED_RUN); i++)
            in_run += text[i] == '\n';
        lines += in_run;
    }
    return lines;
}

static int64_t line_at(const struct source *source, const char *place)
{
    const char *start = source->window.data + source->position;
    return source->line + count_lines(start, (size_t)(place - start));
}

static void read_more(struct source *source, size_t bytes, struct buffer *into)
{
    const int got = gzread(source->file, buffer_reserve(into, bytes), (unsigned)bytes);
    int code = Z_OK;
    (void)gzerror(source->file, &code);
    if (code != Z_OK)
        fail("%s: %s", source->name,
             code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged or cut short");
    into->size += (size_t)got;
    source->ended = (size_t)got < bytes;
}

/* A character that the read has cut in two stays in `undecoded` for the next time. */
static void decode_more(struct source *source, size_t bytes)
{
    struct buffer *raw = &source->undecoded;
    read_more(source, bytes, raw);
    char *in = raw->data;
    size_t room = raw->size * MAX_UTF8_GROWTH;
    char *out = buffer_reserve(&source->window, room);
    const bool stopped = iconv(source->converter, &in, &raw->size, &out, &room) == (size_t)-1;
    if (stopped && (errno != EINVAL || source->ended))
        fail("%s: line %" PRId64 " is not valid %s", source->name, line_at(source, out),
             source->encoding);
    source->window.size = (size_t)(out - source->window.data);
    memmove(raw->data, in, raw->size);
}

/* Refuses binary data, and makes a line end of each CR that no LF follows. */
static void clean_text(struct source *source, size_t from)
{
    char *start = source->window.data + from;
    char *end = source->window.data + source->window.size;
    const char *nul = memchr(start, '\0', (size_t)(end - start));
    if (nul)
        fail("%s: line %" PRId64 " has a NUL byte, so this is not plain text; save a workbook as "
             "CSV, and read UTF-16 with --encoding UTF-16",
             source->name, line_at(source, nul));
    start -= from > 0; /* the byte after the previous read's last was not known */
    for (char *cr = start; (cr = memchr(cr, '\r', (size_t)(end - cr))) && cr + 1 < end; cr++)
        if (cr[1] != '\n')
            *cr = '\n';
}

static bool starts_with(const struct buffer *buffer, const char *prefix)
{
    return buffer->size >= strlen(prefix) && memcmp(buffer->data, prefix, strlen(prefix)) == 0;
}

static void grow_window(struct source *source, size_t wanted)
{
    const size_t bytes = MIN(MAX(wanted, MIN_READ_BYTES), MAX_READ_BYTES);
    const size_t before = source->window.size;
    const bool first = !source->window.data;
    if (source->encoding)
        decode_more(source, bytes);
    else
        read_more(source, bytes, &source->window);
    source->is_npy |= first && starts_with(&source->window, npy_magic);
    if (!source->is_npy)
        clean_text(source, before);
}

void source_open(struct source *source, const char *path, const char *encoding)
{
    const bool piped = strcmp(path, "-") == 0;
    *source = (struct source){.name = piped ? "standard input" : path, .line = 1};
    source->descriptor = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (source->descriptor < 0 || !(source->file = gzdopen(source->descriptor, "rb")))
        fail("%s: %s", source->name, strerror(errno));
    (void)gzbuffer(source->file, MIN_READ_BYTES / 2); /* larger reads bypass its buffers */
    source->encoding = encoding;
    if (encoding && (intptr_t)(source->converter = iconv_open("UTF-8", encoding)) == -1)
        fail_usage("--encoding: '%s' is not known; `iconv -l` lists the names", encoding);
    grow_window(source, 0);
    if (starts_with(&source->window, byte_order_mark))
        source->position = strlen(byte_order_mark);
}

void source_close(struct source *source)
{
    (void)gzclose(source->file);
    if (source->encoding)
        (void)iconv_close(source->converter);
    buffer_free(&source->window);
    buffer_free(&source->undecoded);
}

struct span source_peek(struct source *source, size_t bytes)
{
    struct buffer *window = &source->window;
    if (!source->ended && window->size - source->position < bytes) {
        window->size -= source->position;
        memmove(window->data, window->data + source->position, window->size);
        source->position = 0;
        while (!source->ended && window->size < bytes)
            grow_window(source, bytes - window->size);
    }
    return (struct span){window->data + source->position, window->size - source->position};
}

void source_consume(struct source *source, size_t bytes)
{
    source->line += count_lines(source->window.data + source->position, bytes);
    source->position += bytes;
}

void source_swap_memory(struct source *source, struct buffer *memory)
{
    const struct span rest = source_peek(source, 0);
    struct buffer window = {memory->data, .capacity = memory->capacity};
    memcpy(buffer_extend(&window, rest.length), rest.text, rest.length);
    *memory = source->window;
    source->window = window;
    source->position = 0;
}
