#include "eigen/blas.h"

#include <cblas.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    BUFFER_MEBIBYTES = 129,
    /* After a fork it starts its threads again, and exits if it cannot. */
    THREAD_MEBIBYTES = 9
};

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

clustr_status clu_prepare_blas(clustr_context *context)
{
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
        return CLUSTR_OK;
    const int mebibytes = BUFFER_MEBIBYTES + THREAD_MEBIBYTES * openblas_get_num_threads();
    const size_t bytes = (size_t)mebibytes << 20;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return FAIL(&context->error, CLUSTR_OUT_OF_MEMORY,
                    "out of memory: the process's limit leaves OpenBLAS less than %d MiB",
                    mebibytes);
    (void)munmap(room, bytes);
    const double one = 1;
    double solution = 1;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, 1, &one, 1, &solution, 1);
    return CLUSTR_OK;
}
