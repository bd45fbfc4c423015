/* Principal components by power iteration. Where that converges slowly, the components' variances
 * are close, and a mixture of them makes as good a picture. */
#include "plot/plot.h"

#include <math.h>

enum {
    ITERATIONS = 40 /* leave under 2% of a component with 10% less variance */
};

/* Of rows scaled to 1: what rounding leaves after their last component. */
static const double least_squares = 1e-20;

static double dot_product(const double *a, const double *b, int64_t d)
{
    double sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += a[j] * b[j];
    return sum;
}

static void add_multiple(double *sum, double factor, const double *vector, int64_t d)
{
    for (int64_t j = 0; j < d; j++)
        sum[j] += factor * vector[j];
}

/* Scaled too, so that squares neither overflow nor vanish. */
static void center(double *rows, int64_t n, int64_t d, double *mean)
{
    double largest = 0;
    for (int64_t i = 0; i < n; i++)
        add_multiple(mean, 1 / (double)n, rows + i * d, d);
    for (int64_t i = 0; i < n * d; i++)
        largest = fmax(largest, fabs(rows[i] -= mean[i % d]));
    for (int64_t i = 0; i < n * d && largest > 0; i++)
        rows[i] /= largest;
}

/* Finds the axis, removes it from the rows, and returns the sum of squares along it. */
static double take_component(double *rows, int64_t n, int64_t d, double *axis)
{
    double *next = NEW(double, d);
    double squares = 0;
    for (int64_t j = 0; j < d; j++)
        axis[j] = 1 + sin((double)j); /* a start that is at right angles to no likely axis */
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        memset(next, 0, (size_t)d * sizeof *next);
        for (int64_t i = 0; i < n; i++)
            add_multiple(next, dot_product(rows + i * d, axis, d), rows + i * d, d);
        squares = sqrt(dot_product(next, next, d));
        for (int64_t j = 0; j < d; j++)
            axis[j] = squares > least_squares ? next[j] / squares : 0;
    }
    for (int64_t i = 0; i < n; i++)
        add_multiple(rows + i * d, -dot_product(rows + i * d, axis, d), axis, d);
    free(next);
    return squares;
}

struct plane principal_plane(double *rows, int64_t n, int64_t d)
{
    struct plane plane = {d, NEW(double, d), {NEW(double, d), NEW(double, d)}, {0, 0}};
    center(rows, n, d, plane.mean);
    const double total = dot_product(rows, rows, n * d);
    for (int i = 0; i < 2 && total > 0; i++)
        plane.shares[i] = take_component(rows, n, d, plane.axes[i]) / total;
    return plane;
}

struct dot project(const struct plane *plane, const clustr_matrix *points, int64_t row)
{
    struct dot dot = {0};
    for (int64_t j = 0; j < plane->d; j++) {
        const double offset = value_at(points, row, j) - plane->mean[j];
        dot.x += offset * plane->axes[0][j];
        dot.y += offset * plane->axes[1][j];
    }
    return dot;
}

void free_plane(struct plane *plane)
{
    free(plane->mean);
    free(plane->axes[0]);
    free(plane->axes[1]);
}
