#include "kernels/dispatch.h"

int64_t clu_integer_isa(int64_t max_isa)
{
    const int64_t isa = clu_isa(max_isa);
#if defined(__x86_64__)
    if (isa == CLUSTR_ISA_AVX512 && max_isa != isa && __builtin_cpu_supports("avx512vnni"))
        return CLUSTR_ISA_AVX512VNNI;
#endif
    return isa;
}
