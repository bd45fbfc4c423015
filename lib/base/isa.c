#include "base/isa.h"

#include <stdbool.h>

/* The features asked for here are the flags in kernels/meson.build. */
int64_t clu_isa(int64_t max_isa)
{
    __attribute__((unused)) const int64_t cap = max_isa == CLUSTR_ISA_BEST ? INT64_MAX : max_isa;
#if defined(__x86_64__)
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512vl");
    if (avx512 && cap >= CLUSTR_ISA_AVX512)
        return CLUSTR_ISA_AVX512;
    if (avx2 && cap >= CLUSTR_ISA_AVX2)
        return CLUSTR_ISA_AVX2;
#elif defined(__aarch64__)
    if (cap >= CLUSTR_ISA_NEON)
        return CLUSTR_ISA_NEON;
#endif
    return CLUSTR_ISA_BASELINE;
}
