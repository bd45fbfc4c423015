#include "base/fail.h"

#include "ranks/ranks.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct catcher {
    jmp_buf escape;
    struct failure *failure;
};

static _Thread_local struct catcher *innermost;

void fail_again(const struct failure *failure)
{
    if (!innermost)
        ranks_fail(failure->code, failure->message);
    *innermost->failure = *failure;
    longjmp(innermost->escape, 1);
}

static _Noreturn void fail_with(int code, const char *format, va_list arguments)
{
    struct failure failure = {.code = code};
    (void)vsnprintf(failure.message, sizeof failure.message, format, arguments);
    fail_again(&failure);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(EXIT_FAILURE, format, arguments);
}

void fail_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(EXIT_USAGE, format, arguments);
}

bool attempt(void (*step)(void *), void *argument, struct failure *failure)
{
    struct catcher *const outer = innermost;
    struct catcher catcher = {.failure = failure};
    if (setjmp(catcher.escape) != 0) {
        innermost = outer;
        return false;
    }
    innermost = &catcher;
    step(argument);
    innermost = outer;
    return true;
}
