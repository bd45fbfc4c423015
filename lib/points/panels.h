/* A cloud in the form that the tile kernels read: rounded, ordered, and packed into panels. */
#ifndef POINTS_PANELS_H
#define POINTS_PANELS_H

#include "kernels/search/tile.h"
#include "points/cloud.h"

struct panels {
    const struct cloud *cloud;
    const struct tile_kernels *kernels;
    double scale;
    char *rows; /* in the cloud's order */
    size_t row_bytes;
    int32_t *order;  /* the cloud's row for each point */
    float *rounding; /* for each point, as in struct margin; NULL if nothing was rounded */
    int64_t count;
    int64_t divide; /* the first panel past the cloud's divide, which starts a new one */
    char *packed;
};

/* Whether float32 can serve at all. It may still prove too coarse for the nearest distances. */
bool clu_fits_float32(const struct cloud *cloud);

/* Whether every filter value is exact, as for counts, flags and pixels. Such data is full of ties.
 */
bool clu_measures_exactly(const struct cloud *cloud);

/* In scratch. Adds the distances that the ordering took to *evaluated. */
clustr_status clu_panels(clustr_context *context, const struct cloud *cloud, int64_t type,
                         struct panels *panels, int64_t *evaluated);

/* Fills in `order`, so that most panels lie within one cluster. */
clustr_status clu_pivot_order(clustr_context *context, struct panels *panels, int64_t *evaluated);

static inline int32_t panel_start(const struct panels *panels, int64_t panel)
{
    if (panel < panels->divide)
        return (int32_t)(panel * PANEL);
    return (int32_t)MIN(panels->cloud->divide + (panel - panels->divide) * PANEL, panels->cloud->n);
}

static inline int panel_size(const struct panels *panels, int64_t panel)
{
    return panel_start(panels, panel + 1) - panel_start(panels, panel);
}

static inline int64_t panel_of(const struct panels *panels, int32_t point)
{
    const int64_t divide = panels->cloud->divide;
    return point < divide ? point / PANEL : panels->divide + (point - divide) / PANEL;
}

static inline const void *rounded_row(const struct panels *panels, int64_t point)
{
    return panels->rows + (size_t)panels->order[point] * panels->row_bytes;
}

static inline void *packed_panel(const struct panels *panels, int64_t panel)
{
    return panels->packed + (size_t)panel * PANEL * panels->row_bytes;
}

/* Starts a block with `count` adjacent points as its rows. */
static inline void set_block_rows(const struct panels *panels, int64_t first, int count,
                                  struct block *block)
{
    block->norm = norm_of(panels->cloud->metric);
    block->d = panels->cloud->d;
    block->row_count = count;
    for (int row = 0; row < count; row++)
        block->rows[row] = rounded_row(panels, first + row);
}

#endif
