/* One run of the command, and the steps that its three algorithms share. Every rank runs the same
 * code on its own rows; results are gathered on the root, which writes them. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "ranks/share.h"
#include "write/summary.h"
#include "write/table.h"

struct job {
    const struct options *options;
    clustr_context *context;
    struct input input;
    double *means, *deviations; /* of the columns, if they were standardized */
    double started, seconds;
    struct summary summary;

    /* Once the labels are gathered, on the root. */
    struct items items;
    struct buffer labels; /* int64_t; empty if a dendrogram was not cut */
    struct buffer sizes;  /* double, for each cluster */
    char title[200];
};

/* Each clusters the input, calls report_labels(), and adds its own results. */
void run_linkage(struct job *job);
void run_kmeans(struct job *job);
void run_spectral(struct job *job);

/* Fails with the library's message. */
void check(const struct job *job, clustr_status status);

/* Around the clustering alone. */
void start_clock(struct job *job);
void stop_clock(struct job *job);

/* Gathers and writes the labels, and starts the summary with the input and at least `k` sizes. */
void report_labels(struct job *job, int64_t k);

/* Gathers `rows` of `width` values, one for each item, and writes them under headings that count
 * from `first`. */
void write_by_item(const struct job *job, const char *path, struct buffer *rows, int64_t width,
                   const char *prefix, int64_t first);

const char *title_for(struct job *job, const char *algorithm);

/* Gives each column a mean of 0 and a deviation of 1, with the same bits on any number of ranks. */
void standardize(struct job *job);

/* The scores that the options ask for. May gather the points. */
void report_scores(struct job *job);

#endif
