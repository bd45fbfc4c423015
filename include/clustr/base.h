/* Statuses, the version, and the initialiser for sized structs. */
#ifndef CLUSTR_BASE_H
#define CLUSTR_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define CLUSTR_API __attribute__((visibility("default")))
#else
#define CLUSTR_API
#endif

/* A struct with its size set, the named fields given, and the rest at their defaults:
 *
 *     clustr_kmeans_options options = CLUSTR_INIT(clustr_kmeans_options, .seed = 7);
 *
 * A report has no fields to give: `clustr_kmeans_report report = {.size = sizeof report};`.
 * In C++ and other languages, zero the struct and set `size` to its size in bytes. */
#define CLUSTR_INIT(type, ...) ((type){.size = sizeof(type), __VA_ARGS__})

/* What a call that can fail returns. clustr_context_message() gives the details. After a failure
 * the context stays usable, and result buffers hold nothing of use unless the call says so. */
typedef int32_t clustr_status;

enum {
    CLUSTR_OK = 0,
    CLUSTR_INVALID = 1,       /* an argument, or a value in the input, is wrong */
    CLUSTR_TOO_LARGE = 2,     /* the input is past a stated limit */
    CLUSTR_OUT_OF_MEMORY = 3, /* the allocator refused a request */
    CLUSTR_CANCELLED = 4,     /* the progress callback asked to stop */
    CLUSTR_NOT_CONVERGED = 5, /* an eigensolver did not reach its tolerance */
    CLUSTR_COMMUNICATION = 6  /* a function of the communicator failed */
};

/* A few words for a status, such as "out of memory". Never NULL. */
CLUSTR_API const char *clustr_status_name(clustr_status status);

/* The version of the library that is loaded, as "major.minor.patch". */
CLUSTR_API const char *clustr_version(void);

#ifdef __cplusplus
}
#endif

#endif
