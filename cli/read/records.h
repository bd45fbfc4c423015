/* The tokenizer of every text format: blocks of whole records, and the cells of each record.
 * A record is a line, or several where a quoted cell has line ends in it. */
#ifndef CLI_READ_RECORDS_H
#define CLI_READ_RECORDS_H

#include "read/source.h"

#include <csv.h>

enum {
    MAX_LINE_BYTES = 16 << 20,
    MAX_CELLS = 1 << 22,  /* in a line */
    BLANKS = ' ',         /* as a separator: any run of spaces and tabs */
    BLOCK_BYTES = 1 << 18 /* a thread's piece: long beside taking turns, small beside the cache */
};

struct block {
    const char *name; /* of the file */
    struct span text;
    int64_t line; /* the first */
    char separator;
};

/* The whole records in the next `bytes` or so, and at least one unless the file has ended. They are
 * valid until the source has to read more. */
struct block peek_block(struct source *source, char separator, size_t bytes);
struct block take_block(struct source *source, char separator, size_t bytes);

/* take_block() into `memory`, where the text stays valid and SCAN_PADDING bytes follow it. */
struct block take_own_block(struct source *source, char separator, struct buffer *memory);

struct records {
    /* The current record. Cells have no quotes or outer blanks. */
    const struct span *cells;
    int64_t width; /* how many cells it has */
    int64_t count; /* the same without empty cells at the end: 0 in an empty row */
    const char *start;
    int64_t line;
    bool marked; /* it starts with # or %, as both comments and names can */

    int64_t comments; /* lines that were passed over: a mark, then a blank or another mark */
    struct block rest;
    struct source *source;
    bool has_quotes;
    struct buffer cell_buffer, unquoted;
    struct csv_parser parser;
};

void records_of_block(struct records *records, struct block block);
void records_of_source(struct records *records, struct source *source, char separator);

/* Leaves what follows the current record in the source, unconsumed. */
void records_give_back(struct records *records);

void records_free(struct records *records);

/* Moves to the next record, or returns false at the end. */
bool next_record(struct records *records);

/* The same, passing over empty rows. */
bool next_row(struct records *records);

/* fail(), with the file and line before the message. */
_Noreturn PRINTF_LIKE(2) void fail_at(const struct records *records, const char *format, ...);

#endif
