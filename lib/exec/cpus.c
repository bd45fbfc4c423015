#include "exec/cpus.h"

#include "base/numbers.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PATH_CAPACITY = 1024,
    MEMBERSHIP_CAPACITY = 4096
};

/* A file that cannot be read gives "". */
static void read_text(const char *path, char *text, size_t capacity)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[MAX(length, 0)] = '\0';
    if (file >= 0)
        (void)close(file);
}

/* The first two numbers in a file; 0 where there is none. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2])
{
    char path[2 * PATH_CAPACITY];
    char text[64];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    read_text(path, text, sizeof text);
    char *rest = NULL;
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t quota_in(const char *folder)
{
    int64_t limit[2];
    read_numbers(folder, "cpu.max", limit);
    if (limit[1] <= 0) { /* cgroup v1 has a file for each number */
        int64_t period[2];
        read_numbers(folder, "cpu.cfs_quota_us", limit);
        read_numbers(folder, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    return limit[0] > 0 && limit[1] > 0 ? 1 + (limit[0] - 1) / limit[1] : INT64_MAX;
}

static int64_t least_quota_above(const char *root, const char *controllers, const char *group)
{
    char folder[PATH_CAPACITY];
    (void)snprintf(folder, sizeof folder, "%s/%s%s/", root, controllers, group);
    int64_t least = INT64_MAX;
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder + strlen(root);) {
        *slash = '\0';
        const int64_t quota = quota_in(folder);
        least = MIN(least, quota);
    }
    return least;
}

int64_t clu_cgroup_cpus(const char *membership, const char *root)
{
    char text[MEMBERSHIP_CAPACITY];
    read_text(membership, text, sizeof text);
    int64_t least = INT64_MAX;
    char *lines = text;
    /* A line is "id:controllers:group", with no controllers under cgroup v2. */
    for (char *group; (group = strsep(&lines, "\n"));) {
        (void)strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group && (!*controllers || strstr(controllers, "cpu"))) {
            const int64_t quota = least_quota_above(root, controllers, group);
            least = MIN(least, quota);
        }
    }
    return least;
}

int64_t clu_allowed_cpus(void)
{
    int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        cpus = CPU_COUNT(&mask);
#endif
    const int64_t quota = clu_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    return MAX(1, MIN(cpus, quota));
}
