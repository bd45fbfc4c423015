/* The choice among the builds of a family of kernels.
 *
 * A family is a struct of function pointers, `struct NAME_kernels`, in a header that ends with
 * KERNEL_FAMILY(NAME). Its source defines `const struct NAME_kernels KERNEL_TABLE(NAME)`, and its
 * users call `NAME_kernels(context->max_isa, CLUSTR_FLOAT32)`. */
#ifndef KERNELS_DISPATCH_H
#define KERNELS_DISPATCH_H

#include "base/isa.h"

#include <clustr/data.h>

#if defined(__x86_64__)
#define FOR_EACH_ISA(X, name)                                                                      \
    X(name, avx512, AVX512) X(name, avx2, AVX2) X(name, baseline, BASELINE)
#elif defined(__aarch64__)
#define FOR_EACH_ISA(X, name) X(name, neon, NEON) X(name, baseline, BASELINE)
#else
#define FOR_EACH_ISA(X, name) X(name, baseline, BASELINE)
#endif

#define DECLARE_TABLES(name, isa, ISA)                                                             \
    extern const struct name##_kernels clu_##name##_##isa##_f32, clu_##name##_##isa##_f64;

#define PICK_TABLE(name, isa, ISA)                                                                 \
    if (chosen == CLUSTR_ISA_##ISA)                                                                \
        table = type == CLUSTR_FLOAT32 ? &clu_##name##_##isa##_f32 : &clu_##name##_##isa##_f64;

#define KERNEL_FAMILY(name)                                                                        \
    FOR_EACH_ISA(DECLARE_TABLES, name)                                                             \
    static inline const struct name##_kernels *name##_kernels(int64_t max_isa, int64_t type)       \
    {                                                                                              \
        const int64_t chosen = clu_isa(max_isa);                                                   \
        const struct name##_kernels *table = &clu_##name##_baseline_f64;                           \
        FOR_EACH_ISA(PICK_TABLE, name)                                                             \
        return table;                                                                              \
    }

/* For a family that is built in float64 alone: `NAME_kernels(context->max_isa)`. */
#define DECLARE_DOUBLE_TABLE(name, isa, ISA)                                                       \
    extern const struct name##_kernels clu_##name##_##isa##_f64;

#define PICK_DOUBLE_TABLE(name, isa, ISA)                                                          \
    if (chosen == CLUSTR_ISA_##ISA)                                                                \
        table = &clu_##name##_##isa##_f64;

#define DOUBLE_KERNEL_FAMILY(name)                                                                 \
    FOR_EACH_ISA(DECLARE_DOUBLE_TABLE, name)                                                       \
    static inline const struct name##_kernels *name##_kernels(int64_t max_isa)                     \
    {                                                                                              \
        const int64_t chosen = clu_isa(max_isa);                                                   \
        const struct name##_kernels *table = &clu_##name##_baseline_f64;                           \
        FOR_EACH_ISA(PICK_DOUBLE_TABLE, name)                                                      \
        return table;                                                                              \
    }

/* For a family of 16-bit dot products, which is built in float32 alone, and once more for the
 * processors whose AVX-512 has VNNI: `NAME_kernels(context->max_isa)`. */
enum {
    CLUSTR_ISA_AVX512VNNI = CLUSTR_ISA_AVX512 + 1
};

/* clu_isa(), but CLUSTR_ISA_AVX512VNNI where the processor has it and the cap is
 * above AVX-512. */
int64_t clu_integer_isa(int64_t max_isa);

#if defined(__x86_64__)
#define FOR_EACH_INTEGER_ISA(X, name) X(name, avx512vnni, AVX512VNNI) FOR_EACH_ISA(X, name)
#else
#define FOR_EACH_INTEGER_ISA(X, name) FOR_EACH_ISA(X, name)
#endif

#define DECLARE_INTEGER_TABLE(name, isa, ISA)                                                      \
    extern const struct name##_kernels clu_##name##_##isa##_f32;

#define PICK_INTEGER_TABLE(name, isa, ISA)                                                         \
    if (chosen == CLUSTR_ISA_##ISA)                                                                \
        table = &clu_##name##_##isa##_f32;

#define INTEGER_KERNEL_FAMILY(name)                                                                \
    FOR_EACH_INTEGER_ISA(DECLARE_INTEGER_TABLE, name)                                              \
    static inline const struct name##_kernels *name##_kernels(int64_t max_isa)                     \
    {                                                                                              \
        const int64_t chosen = clu_integer_isa(max_isa);                                           \
        const struct name##_kernels *table = &clu_##name##_baseline_f32;                           \
        FOR_EACH_INTEGER_ISA(PICK_INTEGER_TABLE, name)                                             \
        return table;                                                                              \
    }

#endif
