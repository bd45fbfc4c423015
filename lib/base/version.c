#include <clustr/base.h>

const char *clustr_version(void)
{
    return CLUSTR_VERSION;
}
