/* How many threads the process can keep busy. */
#ifndef EXEC_CPUS_H
#define EXEC_CPUS_H

#include <stdint.h>

/* The CPUs in the affinity mask, or fewer if a cgroup's quota says so. */
int64_t clu_allowed_cpus(void);

/* The least quota, in CPUs rounded up, of the cgroups that the file `membership` lists and of their
 * ancestors, in the hierarchy mounted at `root`. INT64_MAX if there is none. */
int64_t clu_cgroup_cpus(const char *membership, const char *root);

#endif
