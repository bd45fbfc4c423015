/* Output files, one at a time. A file is replaced only once its new content is whole. */
#ifndef CLI_WRITE_FILE_H
#define CLI_WRITE_FILE_H

#include "base/text.h"

#include <stdio.h>

/* Fails now if begin_file() would later, so that no work is lost. */
void check_writable(const char *path);

/* Whether two paths lead to one regular file, which need not exist yet. */
bool is_same_file(const char *a, const char *b);

/* "-" is standard output. It, a pipe or a device is written directly. Writes need no checks, since
 * end_file() reports any that failed. */
FILE *begin_file(const char *path);
void end_file(FILE *file);

/* Removes an unfinished file. Safe in a signal handler. */
void abandon_file(void);

PRINTF_LIKE(2) void put(FILE *file, const char *format, ...);

#endif
