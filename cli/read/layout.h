/* How a table is laid out, as its first rows show, and which of its columns are used for what. */
#ifndef CLI_READ_LAYOUT_H
#define CLI_READ_LAYOUT_H

#include "read/input.h"
#include "read/sample.h"

enum {
    NO_COLUMN = -1
};

enum content {
    NUMBERS,
    NOTHING,
    TEXT,
    NAMES, /* text that mostly differs from row to row */
    INDEX  /* row names, as R or pandas writes them */
};

struct column {
    enum content content;
    bool whole;               /* no number in it has a fraction */
    bool padded;              /* an integer in it starts with a needless 0 */
    bool rising;              /* integers, each above the one before */
    bool counts;              /* 0, 1, 2 or 1, 2, 3, down many rows */
    size_t shortest, longest; /* of its integers, in bytes */
    bool negative, round;     /* one of them is below 0; ends in 0 */
};

enum doubt {
    NO_DOUBT,
    SLIGHT_DOUBT, /* worth a note */
    REAL_DOUBT    /* only the user can tell */
};

struct layout {
    const char *name; /* of the file */
    char separator;
    struct notation notation;
    int64_t width; /* 0 if there are no rows */
    struct column *columns;
    struct strings header;  /* empty, or a name for each column */
    int64_t titles;         /* rows that were passed over */
    int64_t first_line;     /* of the data */
    enum doubt first_row;   /* whether that is instead a header of numbers */
    bool may_be_one_column; /* of decimal commas, though it is more likely two */
    bool triangular;        /* its rows grow or shrink like those of half a matrix */
};

/* Consumes everything before the first row of data. `graph` says that it is known to list edges. */
struct layout find_layout(struct source *source, const struct reading *reading, bool graph);
void free_layout(struct layout *layout);

/* Empty without a header. A NUL follows it. */
struct span heading(const struct layout *layout, int64_t column);

/* A row's cells, by what they are for. */
struct selection {
    struct buffer numbers; /* int64_t: coordinates and then any weight; or an edge's weight */
    struct buffer unused;  /* int64_t: columns that are left out because they seem empty */
    int64_t names, truth;
    int64_t source, target;
    bool distances;   /* the numbers are a matrix's: never negative, but perhaps infinite */
    int64_t vertices; /* if not 0, each vertex is a number from 1 to this */
};

/* Both describe their choice in `input`. */
struct selection select_points(const struct layout *layout, const struct reading *reading,
                               struct input *input);
struct selection select_edges(const struct layout *layout, const struct reading *reading,
                              bool ignore_extras, struct input *input);
void free_selection(struct selection *selection);

bool names_a_source(struct span cell);
bool names_a_target(struct span cell);
bool has_edge_header(const struct layout *layout);

#endif
