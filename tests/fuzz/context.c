/* A context's options, and the reading of a cgroup's quota from files in a folder of our own. */
#include "exec/cpus.h"
#include "input.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static char root[] = "/tmp/clustr-fuzz-XXXXXX";
static const char *const FILES[] = {"cgroup", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"};

static const char *path_of(int file)
{
    static char path[sizeof root + 32];
    (void)snprintf(path, sizeof path, "%s/%s", root, FILES[file]);
    return path;
}

static void remove_folder(void)
{
    for (int file = 0; file < COUNT_OF(FILES); file++)
        unlink(path_of(file));
    rmdir(root);
}

/* Up to the next zero byte. There are no dots, so that no path leads out of the folder. */
static void take_file(struct input *input, int file)
{
    static const char *const words[] = {
        "0::/",   "1:cpu,cpuacct:/",    ":", "/", "\n", " ", "max", "-1",
        "100000", "9223372036854775807"};
    char text[8192];
    size_t length = 0;
    for (; input->at < input->end && length + 32 < sizeof text; input->at++) {
        const uint8_t byte = *input->at;
        if (byte == 0 && input->at++)
            break;
        if (byte >= 128)
            length += (size_t)sprintf(text + length, "%s", words[byte % COUNT_OF(words)]);
        else if (byte != '.')
            text[length++] = (char)byte;
    }
    const int descriptor = open(path_of(file), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(write(descriptor, text, length), length);
    assert_int_equal(ftruncate(descriptor, (off_t)length), 0);
    close(descriptor);
}

static void fuzz_cgroup(struct input *input)
{
    static bool made;
    if (!made)
        assert_true(made = mkdtemp(root) && atexit(remove_folder) == 0);
    for (int file = 0; file < COUNT_OF(FILES); file++)
        take_file(input, file);
    assert_true(clu_cgroup_cpus(path_of(0), root) >= 1);
}

static void run_in_order(void *user, int64_t count, clustr_task task, void *argument)
{
    (void)user;
    for (int64_t index = 0; index < count; index++)
        task(argument, index, 0);
}

/* The options lie in a struct of any length, as a caller of another version would pass them. */
static void fuzz_options(struct input *input)
{
    struct ledger ledger = {0};
    clustr_allocator allocator = ledger_allocator(&ledger);
    clustr_executor executor = {.size = or_wild_size(input, sizeof executor), .run = run_in_order};
    executor.workers = or_wild(input, take(input, 5000));
    allocator.size = 8 * (size_t)take(input, sizeof allocator / 8 + 1);
    clustr_context_options options = {.size = 8 + 8 * (size_t)take(input, 12)};
    options.threads = or_wild(input, take(input, 2) * take(input, 5000));
    options.max_isa = or_wild(input, take(input, 60));
    options.executor = take(input, 2) ? &executor : NULL;
    options.allocator = take(input, 2) ? &allocator : NULL;
    char *given = ROOM(input, char, (int64_t)options.size);
    memcpy(given, &options, MIN(options.size, sizeof options));
    const bool unknown = options.size > sizeof options && turns_wild(input);
    if (unknown)
        given[options.size - 1] = 1;

    const int64_t capacity = take(input, 100);
    char *message = ROOM(input, char, capacity);
    clustr_context *context;
    const clustr_status status = clustr_context_create((void *)given, &context);
    assert_int_equal(clustr_context_options_check((void *)given, message, capacity), status);
    assert_true(status == CLUSTR_OK ? context && !unknown : !context && status == CLUSTR_INVALID);
    if (capacity > 1)
        assert_int_equal(status == CLUSTR_OK, !*message);
    if (context)
        assert_in_range(clustr_context_threads(context), 1, 4096);
    clustr_context_destroy(context);
    assert_int_equal(ledger.live_bytes, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const fuzzed_call calls[] = {fuzz_cgroup, fuzz_options};
    return fuzz_one_of(calls, COUNT_OF(calls), data, size);
}
