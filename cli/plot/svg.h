/* What the pictures share: the page, colours, axes and text. Lengths are in pixels. */
#ifndef CLI_PLOT_SVG_H
#define CLI_PLOT_SVG_H

#include "write/file.h"

enum {
    PAGE_WIDTH = 880,
    PAGE_TOP = 52, /* below the title */
    COLOR_BYTES = 8,
    NOISE = -1,
    MIXED = -2 /* as a label: items of several clusters */
};

/* An axis over less than this could not be divided into ticks. */
#define LEAST_EXTENT 1e-300

FILE *begin_svg(const char *path, int height, const char *title);
void end_svg(FILE *file);

const char *color_of(int64_t label, char room[COLOR_BYTES]);

/* Text of the user's, cut to about `max_bytes`. `attributes` are written as they are. */
void put_label(FILE *file, double x, double y, const char *attributes, const char *text,
               size_t max_bytes);

/* Values from `low` to `high` lie between two places on the page. */
struct axis {
    double low, high;
    double from, to;
    const char *name;
    bool whole; /* ticks at integers only */
};

/* With a margin around the values, and some width even if they have none. */
struct axis padded(struct axis axis);

double place_on(const struct axis *axis, double value);

/* Grid lines, numbers and names. An axis without a name gets none of these. */
void put_axes(FILE *file, const struct axis *x, const struct axis *y);

#endif
