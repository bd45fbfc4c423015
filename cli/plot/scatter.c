#include "plot/plot.h"
#include "plot/svg.h"

#include <math.h>

/* One dot is drawn for each square of GRID pixels that has any, which bounds the file's size and,
 * unlike a sample, keeps every outlier. */
enum {
    HEIGHT = 540,
    BOTTOM = HEIGHT - 56,
    LEGEND_LEFT = PAGE_WIDTH - 130,
    GRID = 2,
    SQUARES_ACROSS = PAGE_WIDTH / GRID,
    SQUARES = SQUARES_ACROSS * HEIGHT / GRID,
    MAX_LEGEND = 20,
    MAX_COLORS = 1000,  /* each costs a path */
    MAX_CENTERS = 2000, /* more would hide the dots */
    LEFT = 84,          /* room for an axis's name and numbers */
    SPECTRUM_RIGHT = 270,
    EMBEDDING_LEFT = SPECTRUM_RIGHT + 10 + LEFT
};

struct square {
    int64_t label, count;
    int x, y;
};

static int by_label(const void *a, const void *b)
{
    const struct square *first = a;
    const struct square *second = b;
    if (first->label != second->label)
        return first->label > second->label ? 1 : -1;
    return first->y != second->y ? first->y - second->y : first->x - second->x;
}

/* Each of a square's dots is as likely as another to be the one that stays. */
static int64_t thin(const struct scatter *scatter, const struct axis *x, const struct axis *y,
                    struct square *squares)
{
    for (int64_t i = 0; i < scatter->count; i++) {
        const int left = (int)lround(place_on(x, scatter->dots[i].x));
        const int top = (int)lround(place_on(y, scatter->dots[i].y));
        struct square *square = &squares[top / GRID * SQUARES_ACROSS + left / GRID];
        const uint64_t draw = (uint64_t)i * 0x9e3779b97f4a7c15 >> 32; /* Fibonacci hashing */
        if (draw % (uint64_t)++square->count == 0)
            *square = (struct square){scatter->labels[i] % MAX_COLORS, square->count, left, top};
    }
    int64_t count = 0;
    for (int64_t i = 0; i < SQUARES; i++)
        if (squares[i].count > 0)
            squares[count++] = squares[i];
    qsort(squares, (size_t)count, sizeof *squares, by_label);
    return count;
}

/* A dot is a line of no length with round ends, the shortest way to write one. */
static void put_dots(FILE *file, const struct scatter *scatter, const struct axis *x,
                     const struct axis *y)
{
    struct square *squares = NEW(struct square, SQUARES);
    const int64_t count = thin(scatter, x, y, squares);
    const double diameter = fmin(8, fmax(3, 120 / sqrt((double)count)));
    put(file, "<g stroke-width=\"%.1f\" stroke-linecap=\"round\" stroke-opacity=\".85\">\n",
        diameter);
    for (int64_t i = 0; i < count; i++) {
        char room[COLOR_BYTES];
        if (i == 0 || squares[i].label != squares[i - 1].label)
            put(file, "<path stroke=\"%s\" d=\"", color_of(squares[i].label, room));
        put(file, "M%d %dh0", squares[i].x, squares[i].y);
        if (i + 1 == count || squares[i].label != squares[i + 1].label)
            put(file, "\"/>\n");
    }
    put(file, "</g>\n");
    free(squares);
}

static void put_centers(FILE *file, const struct scatter *scatter, const struct axis *x,
                        const struct axis *y)
{
    const int arm = scatter->clusters > MAX_LEGEND ? 3 : 5;
    for (int halo = 1; halo >= 0; halo--) {
        put(file, "<path stroke=\"%s\" stroke-width=\"%.1f\" stroke-linecap=\"round\" d=\"",
            halo ? "#fff" : "#111", 0.45 * arm + 2.5 * halo);
        for (int64_t i = 0; i < scatter->clusters; i++)
            put(file, "M%.0f %.0fl%d %dm0 %dl%d %d", place_on(x, scatter->centers[i].x) - arm,
                place_on(y, scatter->centers[i].y) - arm, 2 * arm, 2 * arm, -2 * arm, -2 * arm,
                2 * arm);
        put(file, "\"/>\n");
    }
}

static void put_legend(FILE *file, const struct scatter *scatter)
{
    put_label(file, LEGEND_LEFT + 14, PAGE_TOP + 10, " font-weight=\"bold\"", "cluster: size", 20);
    for (int64_t i = 0; i < MIN(scatter->clusters, MAX_LEGEND + 1); i++) {
        const double top = PAGE_TOP + 30 + 18 * (double)i;
        char room[COLOR_BYTES];
        char text[64];
        if (i < MAX_LEGEND) {
            put(file, "<circle cx=\"%d\" cy=\"%.0f\" r=\"5\" fill=\"%s\"/>", LEGEND_LEFT + 19,
                top - 4, color_of(i, room));
            (void)snprintf(text, sizeof text, "%" PRId64 ": %.0f", i, scatter->sizes[i]);
        } else {
            (void)snprintf(text, sizeof text, "%" PRId64 " more", scatter->clusters - i);
        }
        put_label(file, LEGEND_LEFT + 30, top, "", text, sizeof text);
    }
}

static void widen(struct axis *x, struct axis *y, const struct dot *dots, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        x->low = fmin(x->low, dots[i].x);
        x->high = fmax(x->high, dots[i].x);
        y->low = fmin(y->low, dots[i].y);
        y->high = fmax(y->high, dots[i].y);
    }
}

static void put_scatter(FILE *file, const struct scatter *scatter, double left)
{
    struct axis x = {INFINITY, -INFINITY, left, LEGEND_LEFT, scatter->x_name, false};
    struct axis y = {INFINITY, -INFINITY, BOTTOM, PAGE_TOP, scatter->y_name, false};
    const bool with_centers = scatter->centers && scatter->clusters <= MAX_CENTERS;
    widen(&x, &y, scatter->dots, scatter->count);
    widen(&x, &y, scatter->centers, with_centers ? scatter->clusters : 0);
    x = padded(x);
    y = padded(y);
    put_axes(file, &x, &y);
    put_dots(file, scatter, &x, &y);
    if (with_centers)
        put_centers(file, scatter, &x, &y);
    put_legend(file, scatter);
}

void plot_scatter(const char *path, const char *title, const struct scatter *scatter)
{
    FILE *file = begin_svg(path, HEIGHT, title);
    put_scatter(file, scatter, LEFT);
    end_svg(file);
}

void plot_spectrum(const char *path, const char *title, const double *eigenvalues, int64_t count,
                   const struct scatter *scatter)
{
    FILE *file = begin_svg(path, HEIGHT, title);
    const struct axis x = {
        0.5, (double)count + 0.5, LEFT, SPECTRUM_RIGHT, "eigenvalue (filled if used)", true};
    const struct axis y =
        padded((struct axis){0, eigenvalues[count - 1], BOTTOM, PAGE_TOP, "", false});
    put_axes(file, &x, &y);
    for (int64_t i = 0; i < count; i++)
        put(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" stroke=\"#333\" fill=\"%s\"/>\n",
            place_on(&x, (double)i + 1), place_on(&y, eigenvalues[i]), count > 30 ? 2 : 4,
            i < scatter->clusters ? "#333" : "#fff");
    put_scatter(file, scatter, EMBEDDING_LEFT);
    end_svg(file);
}
