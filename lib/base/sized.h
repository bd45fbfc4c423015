/* Public structs that begin with their own size, as callers of any version lay them out. */
#ifndef BASE_SIZED_H
#define BASE_SIZED_H

#include "base/error.h"

/* Copies the caller's struct into ours. NULL gives zeros and a shorter struct is extended with
 * them. A longer one is refused if it sets a field that this version does not know. */
clustr_status clu_import(struct error *error, const char *name, const void *theirs, void *ours,
                         size_t our_size);

/* Checks, before any work is done, that the caller's report is NULL or has its size set. */
clustr_status clu_check_report(struct error *error, const void *report);

/* Fills as much of a checked report as the caller has room for, and zeroes what we do not know. */
void clu_export(void *report, const void *ours, size_t our_size);

#endif
