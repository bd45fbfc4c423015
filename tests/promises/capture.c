#include "capture.h"

#include "support/support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void redirect(int output, int error)
{
    (void)fflush(NULL);
    assert_true(dup2(output, STDOUT_FILENO) >= 0 && dup2(error, STDERR_FILENO) >= 0);
}

struct capture start_capture(void)
{
    const struct capture capture = {memfd_create("capture", 0), dup(STDOUT_FILENO),
                                    dup(STDERR_FILENO)};
    redirect(capture.file, capture.file);
    return capture;
}

void assert_silence(struct capture capture)
{
    redirect(capture.output, capture.error);
    char text[2048] = "";
    const ssize_t length = pread(capture.file, text, sizeof text - 1, 0);
    close(capture.file);
    close(capture.output);
    close(capture.error);
    if (length != 0)
        fail_msg("something was printed: %s", text);
}
