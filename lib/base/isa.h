/* Which instruction sets this processor has. */
#ifndef BASE_ISA_H
#define BASE_ISA_H

#include <clustr/context.h>

/* The most capable CLUSTR_ISA_* that it has, up to the cap. */
int64_t clu_isa(int64_t max_isa);

#endif
