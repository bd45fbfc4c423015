/* An input whose files different ranks have read. Every rank makes these calls. */
#ifndef CLI_RANKS_SHARE_H
#define CLI_RANKS_SHARE_H

#include "ranks/ranks.h"
#include "read/input.h"

/* Each rank reads a run of the files. Afterwards `shape` describes the whole on every rank, and the
 * root has all names, classes, dropped rows and notes. Points are spread evenly and in order, edges
 * stay where they were read, and a matrix is on the root. */
void read_shared(char *const *paths, int64_t count, const struct reading *reading,
                 struct input *input);

/* The first of the `rows` that a rank holds when they are spread evenly. */
static inline int64_t first_row_of(int64_t rank, int64_t rows)
{
    return rank * rows / rank_count();
}

/* Leaves the root with every rank's buffer, in rank order, and the others with none. */
void gather(struct buffer *buffer);

#endif
