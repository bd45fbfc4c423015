#include "exec/context.h"

#include "base/isa.h"
#include "base/sized.h"
#include "exec/collective.h"
#include "exec/cpus.h"
#include "exec/pool.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MAX_WORKERS = 4096,
    MAX_RANKS = 1 << 24
};

/* Shorter makes cancelling more prompt; longer makes workers wait for one another less often. */
static const double REPORT_SECONDS = 0.02;

static clustr_status import_workers(clustr_context *context, const clustr_context_options *options)
{
    if (options->threads < CLUSTR_THREADS_AUTO || options->threads > MAX_WORKERS)
        return INVALID(context, "threads is %" PRId64 "; it must be 0 to %d, or -1 for automatic",
                       options->threads, MAX_WORKERS);
    if (!options->executor) {
        const int64_t wanted = options->threads < 0 ? clu_allowed_cpus() : options->threads;
        context->workers = MAX(1, MIN(wanted, MAX_WORKERS));
        return CLUSTR_OK;
    }
    clustr_executor *executor = &context->executor;
    TRY(clu_import(&context->error, "executor", options->executor, executor, sizeof *executor));
    if (options->threads != 0)
        return INVALID(context, "both threads and executor are set; choose one");
    if (!executor->run)
        return INVALID(context, "executor->run is NULL");
    if (executor->workers < 1 || executor->workers > MAX_WORKERS)
        return INVALID(context, "executor->workers is %" PRId64 "; it must be 1 to %d",
                       executor->workers, MAX_WORKERS);
    context->workers = executor->workers;
    return CLUSTR_OK;
}

static clustr_status import_communicator(clustr_context *context, const clustr_communicator *given)
{
    clustr_communicator *ours = &context->communicator;
    ours->ranks = 1;
    if (!given)
        return CLUSTR_OK;
    TRY(clu_import(&context->error, "communicator", given, ours, sizeof *ours));
    if (ours->rank < 0 || ours->rank >= ours->ranks || ours->ranks > MAX_RANKS)
        return INVALID(context, "communicator has rank %" PRId64 " of %" PRId64 " ranks",
                       ours->rank, ours->ranks);
    if (!ours->all_reduce || !ours->all_gather || !ours->all_to_all)
        return INVALID(context, "communicator needs all_reduce, all_gather and all_to_all");
    return CLUSTR_OK;
}

static clustr_status import_allocator(clustr_context *context, const clustr_allocator *given)
{
    clustr_allocator *ours = &context->scratch.allocator;
    *ours = clu_default_allocator();
    if (given)
        TRY(clu_import(&context->error, "allocator", given, ours, sizeof *ours));
    if (!ours->allocate || !ours->release)
        return INVALID(context, "allocator needs both allocate and release");
    return CLUSTR_OK;
}

static clustr_status configure(clustr_context *context, const clustr_context_options *given)
{
    clustr_context_options options;
    TRY(clu_import(&context->error, "options", given, &options, sizeof options));
    if (options.max_isa != CLUSTR_ISA_BEST && options.max_isa < CLUSTR_ISA_BASELINE)
        return INVALID(context, "max_isa is %" PRId64 "; it must be a CLUSTR_ISA_* value",
                       options.max_isa);
    context->max_isa = options.max_isa;
    context->progress = (struct progress){
        .callback = options.progress, .user = options.progress_user, .interval = REPORT_SECONDS};
    TRY(import_workers(context, &options));
    TRY(import_communicator(context, options.communicator));
    return import_allocator(context, options.allocator);
}

clustr_status clustr_context_options_check(const clustr_context_options *options, char *message,
                                           int64_t capacity)
{
    clustr_context trial = {0};
    const clustr_status status = configure(&trial, options);
    if (message && capacity > 0)
        (void)snprintf(message, (size_t)capacity, "%s", trial.error.message);
    return status;
}

clustr_status clustr_context_create(const clustr_context_options *options, clustr_context **context)
{
    if (!context)
        return CLUSTR_INVALID;
    *context = NULL;
    clustr_context configured = {0};
    TRY(configure(&configured, options));
    const clustr_allocator *allocator = &configured.scratch.allocator;
    *context = allocator->allocate(allocator->user, sizeof configured);
    if (!*context)
        return CLUSTR_OUT_OF_MEMORY;
    **context = configured;
    return CLUSTR_OK;
}

void clustr_context_destroy(clustr_context *context)
{
    if (!context)
        return;
    if (context->communicator.release)
        context->communicator.release(context->communicator.user);
    context->scratch.allocator.release(context->scratch.allocator.user, context);
}

const char *clustr_context_message(const clustr_context *context)
{
    return context ? context->error.message : "context is NULL";
}

int64_t clustr_context_threads(const clustr_context *context)
{
    return context ? context->workers : 0;
}

int64_t clustr_context_isa(const clustr_context *context)
{
    return context ? clu_isa(context->max_isa) : 0;
}

clustr_status clu_begin(clustr_context *context, enum scope scope)
{
    if (!context)
        return CLUSTR_INVALID;
    context->error.status = CLUSTR_OK;
    context->error.message[0] = '\0';
    context->alone = scope == IN_THIS_PROCESS;
    context->collective = scope == ON_ALL_RANKS;
    context->progress.stage = "checking the input";
    context->progress.from = context->progress.to = 0;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &context->host_cancel_state);
    (void)fegetenv(&context->host_environment);
    (void)fesetenv(FE_DFL_ENV);
    return CLUSTR_OK;
}

clustr_status clu_end(clustr_context *context, clustr_status status)
{
    clu_pool_stop(context->pool, &context->scratch.allocator);
    context->pool = NULL;
    clu_release(context, 0);
    if (status != CLUSTR_OK)
        clu_record(&context->error, status, "%s", clustr_status_name(status));
    context->alone = !context->collective;
    status = clu_agree(context);
    (void)fesetenv(&context->host_environment);
    (void)pthread_setcancelstate(context->host_cancel_state, NULL);
    return status;
}
