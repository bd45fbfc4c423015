/* Sorting on the context's executor, within one process. */
#ifndef EXEC_SORT_H
#define EXEC_SORT_H

#include "base/sort.h"
#include "exec/context.h"

/* Sorts by (key, value), in place. */
clustr_status clu_parallel_sort(clustr_context *context, struct keyed *items, int64_t count);

#endif
