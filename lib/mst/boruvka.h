/* Boruvka's algorithm over a cloud. */
#ifndef MST_BORUVKA_H
#define MST_BORUVKA_H

#include "mst/edges.h"
#include "points/cloud.h"

/* Appends the cloud's n - 1 tree edges to `forest`, unsorted and under the cloud's ids, by
 * CLUSTR_MST_TREE or _TILES. Several ranks can share a run of the first kind: they then hold the
 * same cloud, and get the same edges. It leaves no scratch behind. */
clustr_status clu_boruvka(clustr_context *context, const struct cloud *cloud, int64_t method,
                          struct forest *forest);

#endif
