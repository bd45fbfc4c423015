#include "base/sized.h"

#include "base/numbers.h"

#include <string.h>

/* No version's struct will be longer; the limit catches a size that was never set. */
enum {
    MAX_STRUCT_SIZE = 4096
};

static size_t size_of(const void *sized)
{
    return *(const size_t *)sized;
}

static clustr_status check_size(struct error *error, const char *name, size_t size)
{
    if (size < sizeof(size_t) || size > MAX_STRUCT_SIZE || size % sizeof(size_t) != 0)
        return FAIL(error, CLUSTR_INVALID,
                    "%s->size is %zu; set it to the size of the struct, as CLUSTR_INIT does", name,
                    size);
    return CLUSTR_OK;
}

clustr_status clu_import(struct error *error, const char *name, const void *theirs, void *ours,
                         size_t our_size)
{
    memset(ours, 0, our_size);
    if (theirs) {
        const size_t size = size_of(theirs);
        TRY(check_size(error, name, size));
        for (size_t byte = our_size; byte < size; byte++)
            if (((const unsigned char *)theirs)[byte] != 0)
                return FAIL(error, CLUSTR_INVALID,
                            "%s sets a field at byte %zu that libclustr %s does not know", name,
                            byte, clustr_version());
        memcpy(ours, theirs, MIN(size, our_size));
    }
    memcpy(ours, &our_size, sizeof our_size);
    return CLUSTR_OK;
}

clustr_status clu_check_report(struct error *error, const void *report)
{
    return report ? check_size(error, "report", size_of(report)) : CLUSTR_OK;
}

void clu_export(void *report, const void *ours, size_t our_size)
{
    if (!report)
        return;
    const size_t size = size_of(report);
    memset(report, 0, size);
    memcpy(report, ours, MIN(size, our_size));
    memcpy(report, &size, sizeof size);
}
