/* The context: where a call runs, where its memory comes from, and why it failed. */
#ifndef CLUSTR_CONTEXT_H
#define CLUSTR_CONTEXT_H

#include <clustr/base.h>
#include <clustr/executor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread uses a context at a time; separate contexts are independent. Between calls it holds
 * no threads and no scratch memory, so fork() and dlclose() are safe. */
typedef struct clustr_context clustr_context;

/* Replaces malloc and free. Called only on the thread that called the library. */
typedef struct clustr_allocator {
    size_t size;
    void *user;
    /* Returns memory aligned as malloc's is, or NULL. */
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *block);
} clustr_allocator;

/* Called on the calling thread as each stage starts, and every few hundredths of a second within
 * one. `fraction` is the share of that stage that is done. Return nonzero to cancel the call. The
 * callback must not use the context. */
typedef int32_t (*clustr_progress)(void *user, const char *stage, double fraction);

enum {
    CLUSTR_THREADS_AUTO = -1 /* as many as CPU affinity and the cgroup quota allow */
};

/* Instruction sets, from the least capable to the most. */
enum {
    CLUSTR_ISA_BEST = 0,
    CLUSTR_ISA_BASELINE = 10,
    CLUSTR_ISA_NEON = 20,
    CLUSTR_ISA_AVX2 = 30,
    CLUSTR_ISA_AVX512 = 40
};

/* The structs that these point to are copied; their `user` data must outlive the context. */
typedef struct clustr_context_options {
    size_t size;
    /* Up to 4096, or CLUSTR_THREADS_AUTO. The default is one: the calling thread. */
    int64_t threads;
    /* The most capable CLUSTR_ISA_* that the kernels may use. Extensions beyond the highest of
     * those, such as VNNI, are used by default but not under that cap. */
    int64_t max_isa;
    /* Runs tasks in place of the library's own threads; `threads` must then be 0. */
    const clustr_executor *executor;
    const clustr_communicator *communicator;
    const clustr_allocator *allocator;
    clustr_progress progress;
    void *progress_user;
} clustr_context_options;

/* Makes a context. On failure *context is NULL; clustr_context_options_check() names the cause. */
CLUSTR_API clustr_status clustr_context_create(const clustr_context_options *options,
                                               clustr_context **context);

/* Checks options as clustr_context_create() does, and writes what is wrong with them, or "", into
 * `message`, cut to `capacity` bytes. */
CLUSTR_API clustr_status clustr_context_options_check(const clustr_context_options *options,
                                                      char *message, int64_t capacity);

/* NULL is allowed. */
CLUSTR_API void clustr_context_destroy(clustr_context *context);

/* Why the context's last call failed, or "" if it did not. Valid until its next call. */
CLUSTR_API const char *clustr_context_message(const clustr_context *context);

/* How many tasks the context runs at once: what CLUSTR_THREADS_AUTO came to, for instance. */
CLUSTR_API int64_t clustr_context_threads(const clustr_context *context);

/* The CLUSTR_ISA_* that the context's kernels use on this processor. */
CLUSTR_API int64_t clustr_context_isa(const clustr_context *context);

#ifdef __cplusplus
}
#endif

#endif
