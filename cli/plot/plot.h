/* The three pictures. Each stays small and readable however many items there are. */
#ifndef CLI_PLOT_PLOT_H
#define CLI_PLOT_PLOT_H

#include "write/table.h"

struct dendrogram {
    const struct items *items;
    const double *linkage;
    const double *positions; /* from clustr_leaf_order() */
    const int64_t *labels;   /* NULL without a cut */
};

void plot_dendrogram(const char *path, const char *title, const struct dendrogram *dendrogram);

struct dot {
    double x, y;
};

struct scatter {
    const struct dot *dots;
    const int64_t *labels;
    int64_t count;
    const struct dot *centers; /* NULL, or one for each cluster */
    const double *sizes;
    int64_t clusters;
    const char *x_name, *y_name;
};

void plot_scatter(const char *path, const char *title, const struct scatter *scatter);

/* The first `scatter->clusters` of the eigenvalues are marked as used. */
void plot_spectrum(const char *path, const char *title, const double *eigenvalues, int64_t count,
                   const struct scatter *scatter);

/* The two directions in which points vary most. */
struct plane {
    int64_t d;
    double *mean, *axes[2];
    double shares[2]; /* of the variance */
};

/* Changes `rows`. */
struct plane principal_plane(double *rows, int64_t n, int64_t d);
struct dot project(const struct plane *plane, const clustr_matrix *points, int64_t row);
void free_plane(struct plane *plane);

#endif
