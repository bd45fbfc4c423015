/* The two ways that a row of a table is read. Both add it to a part of the input. */
#ifndef CLI_READ_ROWS_H
#define CLI_READ_ROWS_H

#include "read/formats.h"

struct table_reader {
    const struct layout *layout;
    const struct selection *selection;
    bool drop_missing;
    int64_t *uses; /* from plan_plain_rows() */
};

/* Any row. */
void add_row(const struct table_reader *reader, const struct records *records, struct input *part);

/* The id for a cell that is not a plain number, nor empty. A name is added to the part's. */
int64_t spelled_vertex(struct span cell, struct input *part);

/* What each column is for, or NULL if no row of this table can be plain. The caller frees it. */
int64_t *plan_plain_rows(const struct table_reader *reader, enum form form);

/* Moves `block` past the rows at its start that have nothing unusual in them. The result is
 * add_row()'s, sooner. The block is one from take_own_block(). */
void add_plain_rows(const struct table_reader *reader, struct block *block, struct input *part);

#endif
