#include "support.h"

void check_status(const clustr_context *context, clustr_status actual, clustr_status expected,
                  const char *words, const char *file, int line)
{
    const char *message = clustr_context_message(context);
    if (actual != expected || !strstr(message, words)) {
        print_error("expected %s \"%s\", got %s \"%s\"\n", clustr_status_name(expected), words,
                    clustr_status_name(actual), message);
        _fail(file, line);
    }
}

void check_close(double actual, double expected, double tolerance, const char *file, int line)
{
    if (actual != expected && !(fabs(actual - expected) <= tolerance * fabs(expected))) {
        print_error("expected %.17g within %g, got %.17g\n", expected, tolerance, actual);
        _fail(file, line);
    }
}

static clustr_context *create(clustr_context_options options)
{
    clustr_context *context = NULL;
    assert_int_equal(clustr_context_create(&options, &context), CLUSTR_OK);
    return context;
}

clustr_context *new_context(int64_t threads, int64_t max_isa)
{
    return create(CLUSTR_INIT(clustr_context_options, .threads = threads, .max_isa = max_isa));
}

int open_context(void **state)
{
    *state = new_context(2, CLUSTR_ISA_BEST);
    return 0;
}

int close_context(void **state)
{
    clustr_context_destroy(*state);
    return 0;
}

enum {
    SHUFFLING_WORKERS = 5
};

static void run_shuffled(void *user, int64_t count, clustr_task task, void *argument)
{
    (void)user;
    static _Thread_local uint64_t key;
    key++;
    int64_t *order = NEW(int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = random_below(key, (uint64_t)i, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    for (int64_t i = 0; i < count; i++)
        task(argument, order[i], random_below(~key, (uint64_t)i, SHUFFLING_WORKERS));
    free(order);
}

clustr_executor shuffling_executor(void)
{
    return CLUSTR_INIT(clustr_executor, .workers = SHUFFLING_WORKERS, .run = run_shuffled);
}

clustr_context *new_context_variant(int variant)
{
    const clustr_executor shuffling = shuffling_executor();
    const clustr_context_options variants[CONTEXT_VARIANTS] = {
        CLUSTR_INIT(clustr_context_options, .threads = 1),
        CLUSTR_INIT(clustr_context_options, .threads = 2),
        CLUSTR_INIT(clustr_context_options, .threads = 7),
        CLUSTR_INIT(clustr_context_options, .executor = &shuffling),
        CLUSTR_INIT(clustr_context_options, .max_isa = CLUSTR_ISA_BASELINE),
        CLUSTR_INIT(clustr_context_options, .max_isa = CLUSTR_ISA_AVX2),
    };
    return create(variants[variant]);
}

int available_isas(int64_t isas[MAX_ISAS])
{
    int count = 0;
    for (int64_t isa = CLUSTR_ISA_BASELINE; isa <= CLUSTR_ISA_AVX512; isa++) {
        clustr_context *context = create(CLUSTR_INIT(clustr_context_options, .max_isa = isa));
        if (clustr_context_isa(context) == isa)
            isas[count++] = isa;
        clustr_context_destroy(context);
    }
    return count;
}
