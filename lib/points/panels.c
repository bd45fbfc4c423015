#include "points/panels.h"

#include "points/finder.h"

#include <float.h>

enum {
    /* Past this, rounding in a float32 sum would leave too wide a margin. */
    MAX_FLOAT32_COLUMNS = 1 << 15,
    /* Float32 coordinates are scaled to about this exponent: their squares still have a finite
     * sum, and distances a billion billion times smaller are still told apart. */
    FLOAT32_EXPONENT = 50
};

bool clu_fits_float32(const struct cloud *cloud)
{
    if (cloud->d > MAX_FLOAT32_COLUMNS)
        return false;
    if (cloud->metric != CLUSTR_HAMMING)
        return true;
    /* Rounding must not make unequal values equal. */
    bool exact = cloud->magnitude <= FLT_MAX;
    for (int64_t i = 0; exact && i < cloud->n * cloud->d; i++)
        exact = (float)cloud->rows[i] == cloud->rows[i];
    return exact;
}

bool clu_measures_exactly(const struct cloud *cloud)
{
    if (cloud->metric == CLUSTR_HAMMING)
        return true;
    const double term =
        norm_of(cloud->metric) == SUM_OF_SQUARES ? cloud->spread * cloud->spread : cloud->spread;
    bool exact = term * (double)cloud->d <= 0x1p24 && cloud->magnitude < 0x1p52;
    for (int64_t i = 0; exact && i < cloud->n * cloud->d; i++)
        exact = (double)(int64_t)cloud->rows[i] == cloud->rows[i];
    return exact;
}

struct conversion {
    struct panels *panels;
    double *centre;
    float *largest; /* in each row */
};

/* The median of three rows lies within the data, and no one outlier can drag it away. */
static void find_centre(const struct cloud *cloud, double *centre)
{
    const double *a = cloud_row(cloud, cloud->n / 6);
    const double *b = cloud_row(cloud, cloud->n / 2);
    const double *c = cloud_row(cloud, cloud->n * 5 / 6);
    for (int64_t j = 0; j < cloud->d; j++)
        centre[j] = fmax(fmin(a[j], b[j]), fmin(fmax(a[j], b[j]), c[j]));
}

static void convert_rows(void *argument, struct span span)
{
    const struct conversion *conversion = argument;
    const struct panels *panels = conversion->panels;
    for (int64_t row = span.begin; row < span.end; row++) {
        const double largest = panels->kernels->convert(
            cloud_row(panels->cloud, row), conversion->centre, panels->scale, panels->cloud->d,
            panels->rows + (size_t)row * panels->row_bytes);
        if (conversion->largest)
            conversion->largest[row] = (float)largest;
    }
}

static void pack_panels(void *argument, struct span span)
{
    const struct panels *panels = argument;
    for (int64_t panel = span.begin; panel < span.end; panel++) {
        const void *rows[PANEL];
        for (int i = 0; i < panel_size(panels, panel); i++)
            rows[i] = rounded_row(panels, panel_start(panels, panel) + i);
        panels->kernels->pack(rows, panel_size(panels, panel), panels->cloud->d,
                              packed_panel(panels, panel));
    }
}

/* Rounding moves a point by at most 2^-24 of its length. The other point of a pair is no longer
 * than this one plus their distance, and the relative margin covers that distance's share. So twice
 * the point's own move bounds the error; three times leaves room for rounding the bound. */
static clustr_status bound_rounding(clustr_context *context, struct panels *panels,
                                    const float *largest)
{
    const double d = (double)panels->cloud->d;
    const enum norm norm = norm_of(panels->cloud->metric);
    const double length_of_ones = norm == SUM_OF_SQUARES ? sqrt(d) : norm == SUM_OF_SIZES ? d : 1;
    ALLOCATE(context, panels->rounding, panels->cloud->n);
    for (int64_t point = 0; point < panels->cloud->n; point++)
        panels->rounding[point] = (float)(0x3p-24 * length_of_ones * largest[panels->order[point]]);
    return CLUSTR_OK;
}

clustr_status clu_panels(clustr_context *context, const struct cloud *cloud, int64_t type,
                         struct panels *panels, int64_t *evaluated)
{
    const int64_t d = cloud->d;
    *panels = (struct panels){.cloud = cloud, .kernels = tile_kernels(context->max_isa, type)};
    panels->scale = clu_float64_scale(cloud);
    panels->row_bytes = (size_t)d * panels->kernels->real_size;
    panels->divide = divide_up(cloud->divide, PANEL);
    panels->count = panels->divide + divide_up(cloud->n - cloud->divide, PANEL);

    struct conversion conversion = {.panels = panels};
    ALLOCATE_ZEROS(context, conversion.centre, d);
    if (type == CLUSTR_FLOAT32 && cloud->metric != CLUSTR_HAMMING) {
        const int exponent = cloud->spread > 0 ? ilogb(cloud->spread) : 0;
        panels->scale = ldexp(1, MIN(FLOAT32_EXPONENT - exponent, DBL_MAX_EXP - 1));
        find_centre(cloud, conversion.centre);
        ALLOCATE(context, conversion.largest, cloud->n);
    }
    ALLOCATE_SIZED(context, panels->rows, cloud->n, panels->row_bytes);
    TRY(clu_parallel(context, cloud->n, grain_for(d / 2 + 4), convert_rows, &conversion));
    TRY(clu_pivot_order(context, panels, evaluated));
    if (conversion.largest)
        TRY(bound_rounding(context, panels, conversion.largest));
    ALLOCATE_SIZED(context, panels->packed, panels->count * PANEL, panels->row_bytes);
    return clu_parallel(context, panels->count, grain_for(PANEL * d / 2), pack_panels, panels);
}
