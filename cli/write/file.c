#include "write/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file being written: as the user named it, where it will be, and where it is until then. */
static const char *name;
static char target[PATH_MAX];
static char draft[PATH_MAX + 32];
static char draft_buffer[1 << 16]; /* stdio's own is one page, and a system call for each */
static volatile sig_atomic_t has_draft;

static _Noreturn void fail_to_write(const char *path)
{
    fail("cannot write %s: %s", strcmp(path, "-") == 0 ? "to standard output" : path,
         strerror(errno));
}

/* An absolute path without links. Returns false if its folder does not exist. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    char copy[PATH_MAX];
    if (realpath(path, resolved))
        return true;
    if (errno != ENOENT || snprintf(copy, sizeof copy, "%s", path) >= PATH_MAX ||
        !realpath(dirname(copy), resolved))
        return false;
    const char *slash = strrchr(path, '/');
    const size_t length = strlen(resolved);
    errno = ENAMETOOLONG;
    return snprintf(resolved + length, PATH_MAX - length, "/%s", slash ? slash + 1 : path) <
           (int)(PATH_MAX - length);
}

/* A file that the shell has opened for the command counts too, since it may be adding to it. */
static bool is_stream(const char *path)
{
    struct stat status;
    return is_one_of(span_of(path), "-|/dev/stderr") || strncmp(path, "/dev/fd/", 8) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool is_same_file(const char *a, const char *b)
{
    char first[PATH_MAX];
    char second[PATH_MAX];
    return !is_stream(a) && !is_stream(b) && resolve(a, first) && resolve(b, second) &&
           strcmp(first, second) == 0;
}

void check_writable(const char *path)
{
    char resolved[PATH_MAX];
    struct stat status;
    if (is_stream(path))
        return;
    const bool exists = stat(path, &status) == 0;
    errno = EISDIR;
    if ((exists && (S_ISDIR(status.st_mode) || access(path, W_OK) != 0)) ||
        !resolve(path, resolved) || access(dirname(resolved), W_OK) != 0)
        fail_to_write(path);
}

static mode_t mode_for(const char *path)
{
    struct stat status;
    const mode_t mask = umask(0);
    umask(mask);
    return stat(path, &status) == 0 ? status.st_mode & 0777 : 0666 & ~mask;
}

static FILE *open_draft(const char *path)
{
    if (!resolve(path, target))
        return NULL;
    (void)snprintf(draft, sizeof draft, "%.*s/.clustr-XXXXXX", (int)(strrchr(target, '/') - target),
                   target);
    has_draft = 1;
    const int descriptor = mkstemp(draft);
    has_draft = descriptor >= 0;
    if (descriptor < 0)
        return NULL;
    (void)fchmod(descriptor, mode_for(target)); /* some file systems have no modes */
    FILE *file = fdopen(descriptor, "w");
    if (file)
        (void)setvbuf(file, draft_buffer, _IOFBF, sizeof draft_buffer);
    return file;
}

FILE *begin_file(const char *path)
{
    name = path;
    FILE *file = strcmp(path, "-") == 0 ? stdout
                 : is_stream(path)      ? fopen(path, "a")
                                        : open_draft(path);
    if (!file)
        fail_to_write(path);
    __fsetlocking(file, FSETLOCKING_BYCALLER); /* one thread writes */
    return file;
}

void end_file(FILE *file)
{
    if (fflush(file) != 0 || ferror(file) || (has_draft && fsync(fileno(file)) != 0) ||
        (file != stdout && fclose(file) != 0) || (has_draft && rename(draft, target) != 0))
        fail_to_write(name);
    has_draft = 0;
}

void abandon_file(void)
{
    if (has_draft)
        (void)unlink(draft);
}

void put(FILE *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(file, format, arguments);
    va_end(arguments);
}
