/* libclustr: exact single linkage, k-means and normalized-cut spectral clustering.
 *
 * clustr_linkage(), clustr_kmeans() and clustr_spectral() take points. A call with `_of_` in its
 * name takes another form of input, and one with `_from_` makes an object that you destroy.
 *
 * Arguments come in one order: the context, the input, any options (NULL for the defaults), the
 * caller's result buffers (NULL skips one) and any report (NULL skips it).
 *
 * Input is borrowed and never written. A struct with a `size` field must have it set to its own
 * size, which lets it grow in later versions; any other field left at zero takes its default.
 */
#ifndef CLUSTR_CLUSTR_H
#define CLUSTR_CLUSTR_H

#include <clustr/base.h>
#include <clustr/context.h>
#include <clustr/data.h>
#include <clustr/executor.h>
#include <clustr/graph.h>
#include <clustr/kmeans.h>
#include <clustr/linkage.h>
#include <clustr/mst.h>
#include <clustr/score.h>
#include <clustr/spectral.h>

#endif
