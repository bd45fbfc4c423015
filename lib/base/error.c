#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void clu_record(struct error *error, clustr_status status, const char *format, ...)
{
    if (error->status != CLUSTR_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

const char *clustr_status_name(clustr_status status)
{
    switch (status) {
    case CLUSTR_OK:
        return "success";
    case CLUSTR_INVALID:
        return "invalid input";
    case CLUSTR_TOO_LARGE:
        return "input too large";
    case CLUSTR_OUT_OF_MEMORY:
        return "out of memory";
    case CLUSTR_CANCELLED:
        return "cancelled";
    case CLUSTR_NOT_CONVERGED:
        return "not converged";
    case CLUSTR_COMMUNICATION:
        return "communication failed";
    default:
        return "unknown status";
    }
}
