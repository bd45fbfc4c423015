/* What the command's fuzz targets share. */
#ifndef TESTS_CLI_FUZZ_HARNESS_H
#define TESTS_CLI_FUZZ_HARNESS_H

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define EXPECT(condition) ((condition) ? (void)0 : report_finding(#condition))
_Noreturn void report_finding(const char *condition);

/* Calls step(argument), and returns whether that went without fail(). The command frees nothing
 * when it fails, since it is about to exit, so here that is done for it. */
bool survives(void (*step)(void *), void *argument);

#endif
