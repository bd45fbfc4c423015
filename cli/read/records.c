#include "read/records.h"

#include "read/number.h"
#include "read/scan.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    PARSER_BLOCK_BYTES = 1 << 16 /* by which libcsv grows a cell; its own 128 take quadratic time */
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static bool is_mark(char c)
{
    return c == '#' || c == '%';
}

static bool is_padding(char c, char separator)
{
    return is_blank(c) && (c != separator || c == BLANKS);
}

static const char *find(const char *from, const char *end, char c)
{
    const char *found = memchr(from, c, (size_t)(end - from));
    return found ? found : end;
}

/* Whether only padding lies between a quote and the edge of its cell, looking one way. */
static bool at_cell_edge(const char *quote, int step, const char *limit, char separator)
{
    const char *c = quote;
    while (c != limit && is_padding(c[step], separator))
        c += step;
    return c == limit || c[step] == separator || c[step] == '\n' ||
           (separator == BLANKS && c != quote);
}

static const char *closing_quote(const char *opening, const char *end)
{
    const char *quote = find(opening + 1, end, '"');
    while (end - quote > 1 && quote[1] == '"')
        quote = find(quote + 2, end, '"');
    return quote;
}

/* The LF that ends the record at `start`, or `end`. A quote that is not properly closed takes no
 * later lines with it. `more` says that the file goes on past `end`. */
static const char *record_end(const char *start, const char *end, char separator, bool more)
{
    const char *line_end = find(start, end, '\n');
    for (const char *quote = start;
         !is_mark(*start) && (quote = find(quote, line_end, '"')) < line_end; quote++) {
        if (!at_cell_edge(quote, -1, start, separator))
            continue;
        quote = closing_quote(quote, end);
        if (quote == end)
            return more ? end : line_end;
        if (!at_cell_edge(quote, 1, end - 1, separator))
            break;
        if (quote > line_end)
            line_end = find(quote, end, '\n');
    }
    return line_end;
}

static size_t whole_records(struct span text, char separator)
{
    const char *end = text.text + text.length;
    const char *cut = text.text;
    if (find(cut, end, '"') == end) {
        const char *last = memrchr(cut, '\n', text.length);
        return last ? (size_t)(last + 1 - cut) : 0;
    }
    for (const char *next; cut < end && (next = record_end(cut, end, separator, true)) < end;)
        cut = next + 1;
    return (size_t)(cut - text.text);
}

struct block peek_block(struct source *source, char separator, size_t bytes)
{
    for (;; bytes = MIN(2 * bytes, MAX_LINE_BYTES)) {
        struct span text = source_peek(source, bytes);
        const bool is_all = source->ended && text.length <= bytes;
        if (!is_all)
            text.length = whole_records((struct span){text.text, bytes}, separator);
        if (is_all || text.length > 0)
            return (struct block){source->name, text, source->line, separator};
        if (bytes >= MAX_LINE_BYTES)
            fail("%s: line %" PRId64 " is longer than the limit of %d MiB, or opens a quote that "
                 "is never closed",
                 source->name, source->line, MAX_LINE_BYTES >> 20);
    }
}

struct block take_block(struct source *source, char separator, size_t bytes)
{
    const struct block block = peek_block(source, separator, bytes);
    source_consume(source, block.text.length);
    return block;
}

/* The file is read straight into `memory`; only the start of the next record is copied. */
struct block take_own_block(struct source *source, char separator, struct buffer *memory)
{
    source_swap_memory(source, memory);
    struct block block = take_block(source, separator, BLOCK_BYTES);
    const size_t offset = (size_t)(block.text.text - source->window.data);
    source_swap_memory(source, memory);
    memset(buffer_reserve(memory, SCAN_PADDING), 0, SCAN_PADDING);
    block.text.text = memory->data + offset;
    return block;
}

static void start_block(struct records *records, struct block block)
{
    records->rest = block;
    records->has_quotes = block.text.length > 0 && memchr(block.text.text, '"', block.text.length);
}

void records_of_block(struct records *records, struct block block)
{
    *records = (struct records){0};
    (void)csv_init(&records->parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&records->parser, (unsigned char)block.separator);
    csv_set_blk_size(&records->parser, PARSER_BLOCK_BYTES);
    start_block(records, block);
}

void records_of_source(struct records *records, struct source *source, char separator)
{
    records_of_block(records, take_block(source, separator, BLOCK_BYTES));
    records->source = source;
}

void records_give_back(struct records *records)
{
    records->source->position -= records->rest.text.length;
    records->source->line = records->rest.line;
    records->rest.text.length = 0;
}

void records_free(struct records *records)
{
    csv_free(&records->parser);
    buffer_free(&records->cell_buffer);
    buffer_free(&records->unquoted);
}

static inline void add_cell(struct records *records, const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    if (LENGTH(records->cell_buffer, struct span) == MAX_CELLS)
        fail_at(records, "it has more cells than the limit of %d", MAX_CELLS);
    PUSH(&records->cell_buffer, struct span) = (struct span){start, (size_t)(end - start)};
}

static void split_at_separators(struct records *records, const char *start, const char *end)
{
    for (const char *stop = NULL; stop != end; start = stop + 1) {
        stop = find(start, end, records->rest.separator);
        add_cell(records, start, stop);
    }
}

static void split_at_blanks(struct records *records, const char *start, const char *end)
{
    for (const char *stop = start; start < end; start = ++stop) {
        while (stop < end && ((unsigned char)*stop > ' ' || !is_blank(*stop)))
            stop++;
        if (stop > start)
            add_cell(records, start, stop);
    }
}

static void add_unquoted(void *text, size_t length, void *argument)
{
    struct records *records = argument;
    if (!text && records->rest.separator == BLANKS)
        return;
    const char *copy = records->unquoted.data + records->unquoted.size;
    if (text)
        buffer_append(&records->unquoted, text, length);
    add_cell(records, copy, copy + length);
}

static void feed_parser(struct records *records, const char *text, size_t length)
{
    if (csv_parse(&records->parser, text, length, add_unquoted, NULL, records) != length)
        fail_at(records, "%s", csv_strerror(csv_error(&records->parser)));
}

/* libcsv knows one separator, so where any blank is one, it is given spaces for tabs. */
static void split_quoted(struct records *records, const char *start, const char *end)
{
    records->unquoted.size = 0;
    buffer_reserve(&records->unquoted, (size_t)(end - start)); /* so that the cells do not move */
    end -= end[-1] == '\r';
    for (const char *tab; records->rest.separator == BLANKS && (tab = find(start, end, '\t')) < end;
         start = tab + 1) {
        feed_parser(records, start, (size_t)(tab - start));
        feed_parser(records, " ", 1);
    }
    feed_parser(records, start, (size_t)(end - start));
    (void)csv_fini(&records->parser, add_unquoted, NULL, records);
}

static void split(struct records *records, const char *start, const char *end)
{
    records->cell_buffer.size = 0;
    if (records->has_quotes && find(start, end, '"') < end) {
        split_quoted(records, start, end);
        for (const char *c = start; (c = find(c, end, '\n')) < end; c++)
            records->rest.line++;
    } else if (records->rest.separator == BLANKS) {
        split_at_blanks(records, start, end);
    } else {
        split_at_separators(records, start, end);
    }
    records->cells = ITEMS(records->cell_buffer, struct span);
    records->count = records->width = LENGTH(records->cell_buffer, struct span);
    while (records->count > 0 && records->cells[records->count - 1].length == 0)
        records->count--;
}

/* Sets the record's start and line, and returns its end, or NULL if there are no more. */
static const char *take_record(struct records *records)
{
    struct block *rest = &records->rest;
    if (rest->text.length == 0 && records->source)
        start_block(records, take_block(records->source, rest->separator, BLOCK_BYTES));
    if (rest->text.length == 0)
        return NULL;
    const char *start = records->start = rest->text.text;
    const char *limit = start + rest->text.length;
    const char *end = records->has_quotes ? record_end(start, limit, rest->separator, false)
                                          : find(start, limit, '\n');
    rest->text.text = end + (end < limit);
    rest->text.length = (size_t)(limit - rest->text.text);
    records->line = rest->line++;
    return end;
}

bool next_record(struct records *records)
{
    for (const char *end; (end = take_record(records)); records->comments++) {
        const char *first = records->start;
        while (first < end && *first == ' ')
            first++;
        records->marked = first < end && is_mark(*first);
        if (!records->marked || (first + 1 < end && !is_blank(first[1]) && !is_mark(first[1]))) {
            split(records, records->start, end);
            records->marked =
                records->marked && cell_type(records->cells[0]) != CELL_MISSING; /* #N/A */
            return true;
        }
    }
    return false;
}

bool next_row(struct records *records)
{
    while (next_record(records))
        if (records->count > 0)
            return true;
    return false;
}

void fail_at(const struct records *records, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail("%s: line %" PRId64 "%s%s", records->rest.name, records->line, *message == ',' ? "" : ": ",
         message);
}
