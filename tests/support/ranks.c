/* A communicator whose ranks are threads. Each posts its buffers, and reads the others' directly.
 */
#include "support.h"

#include <pthread.h>
#include <stdio.h>

struct member {
    struct world *world;
    int64_t rank;
    pthread_t thread;
    /* What it has posted for the collective under way. */
    const char *collective;
    const void *send;
    const int64_t *send_bytes;
    int64_t count;
};

struct world {
    struct team team;
    rank_function job;
    void *argument;
    pthread_barrier_t barrier;
    struct member *members;
    struct rank_outcome *outcomes;
};

static void require(bool condition, const struct member *self)
{
    if (!condition) {
        (void)fprintf(stderr, "the ranks' collectives do not match at %s\n", self->collective);
        abort();
    }
}

static void meet(struct member *self, const char *collective, const void *send, int64_t count)
{
    self->collective = collective;
    self->send = send;
    self->count = count;
    pthread_barrier_wait(&self->world->barrier);
    require(self->world->members[0].collective == collective, self);
}

static bool breaks(struct member *self)
{
    return ++self->world->outcomes[self->rank].collectives == self->world->team.break_at;
}

static int64_t combine(int64_t a, int64_t b, int32_t operation)
{
    if (operation == CLUSTR_REDUCE_SUM)
        return a + b;
    return operation == CLUSTR_REDUCE_MIN ? MIN(a, b) : MAX(a, b);
}

/* Each rank combines one slice, and writes it to all. */
static int32_t all_reduce(void *user, int64_t *values, int64_t count, int32_t operation)
{
    struct member *self = user;
    struct world *world = self->world;
    const int64_t ranks = world->team.ranks;
    if (breaks(self))
        return 1;
    meet(self, "all_reduce", values, count);
    require(world->members[0].count == count, self);
    const int64_t end = part_start(count, ranks, self->rank + 1);
    for (int64_t i = part_start(count, ranks, self->rank); i < end; i++) {
        int64_t result = ((const int64_t *)world->members[0].send)[i];
        for (int64_t rank = 1; rank < ranks; rank++)
            result = combine(result, ((const int64_t *)world->members[rank].send)[i], operation);
        for (int64_t rank = 0; rank < ranks; rank++)
            ((int64_t *)world->members[rank].send)[i] = result;
    }
    world->outcomes[self->rank].bytes_sent += count * (int64_t)sizeof *values;
    pthread_barrier_wait(&world->barrier);
    return 0;
}

static int32_t all_gather(void *user, const void *send, void *receive, const int64_t *bytes)
{
    struct member *self = user;
    struct world *world = self->world;
    if (breaks(self))
        return 1;
    meet(self, "all_gather", send, bytes[self->rank]);
    for (int64_t rank = 0, place = 0; rank < world->team.ranks; place += bytes[rank++]) {
        require(world->members[rank].count == bytes[rank], self);
        if (bytes[rank] > 0)
            memcpy((char *)receive + place, world->members[rank].send, (size_t)bytes[rank]);
    }
    world->outcomes[self->rank].bytes_sent += bytes[self->rank] * (world->team.ranks - 1);
    pthread_barrier_wait(&world->barrier);
    return 0;
}

static int32_t all_to_all(void *user, const void *send, const int64_t *send_bytes, void *receive,
                          const int64_t *receive_bytes)
{
    struct member *self = user;
    struct world *world = self->world;
    if (breaks(self))
        return 1;
    self->send_bytes = send_bytes;
    meet(self, "all_to_all", send, 0);
    for (int64_t rank = 0, place = 0; rank < world->team.ranks; place += receive_bytes[rank++]) {
        const struct member *other = &world->members[rank];
        require(other->send_bytes[self->rank] == receive_bytes[rank], self);
        int64_t start = 0;
        for (int64_t earlier = 0; earlier < self->rank; earlier++)
            start += other->send_bytes[earlier];
        if (receive_bytes[rank] > 0)
            memcpy((char *)receive + place, (const char *)other->send + start,
                   (size_t)receive_bytes[rank]);
        world->outcomes[self->rank].bytes_sent += rank == self->rank ? 0 : send_bytes[rank];
    }
    pthread_barrier_wait(&world->barrier);
    return 0;
}

static void *run_rank(void *argument)
{
    struct member *self = argument;
    const struct team team = self->world->team;
    struct rank_outcome *outcome = &self->world->outcomes[self->rank];
    const bool faulty = self->rank == team.faulty_rank;
    int64_t countdown = faulty ? team.cancel_at : 0;
    outcome->memory.fail_at = faulty && team.fail_at ? team.fail_at + 1 : 0;

    const clustr_allocator allocator = ledger_allocator(&outcome->memory);
    const clustr_communicator communicator =
        CLUSTR_INIT(clustr_communicator, .user = self, .rank = self->rank, .ranks = team.ranks,
                    .all_reduce = all_reduce, .all_gather = all_gather, .all_to_all = all_to_all);
    const clustr_context_options options = CLUSTR_INIT(
        clustr_context_options, .threads = team.threads, .communicator = &communicator,
        .allocator = &allocator, .progress = cancel_at_zero, .progress_user = &countdown);
    clustr_context *context = NULL;
    if (clustr_context_create(&options, &context) != CLUSTR_OK)
        abort();
    outcome->status = self->world->job(context, self->rank, self->world->argument);
    (void)snprintf(outcome->message, sizeof outcome->message, "%s",
                   clustr_context_message(context));
    clustr_context_destroy(context);
    meet(self, "the end", NULL, 0);
    return NULL;
}

struct rank_outcome *run_on_ranks(struct team team, rank_function job, void *argument)
{
    struct world world = {.team = team, .job = job, .argument = argument};
    world.members = NEW(struct member, team.ranks);
    world.outcomes = NEW(struct rank_outcome, team.ranks);
    pthread_barrier_init(&world.barrier, NULL, (unsigned)team.ranks);
    for (int64_t rank = 0; rank < team.ranks; rank++) {
        struct member *member = &world.members[rank];
        member->world = &world;
        member->rank = rank;
        assert_int_equal(pthread_create(&member->thread, NULL, run_rank, member), 0);
    }
    for (int64_t rank = 0; rank < team.ranks; rank++)
        pthread_join(world.members[rank].thread, NULL);
    pthread_barrier_destroy(&world.barrier);
    free(world.members);

    for (int64_t rank = 0; rank < team.ranks; rank++) {
        assert_string_equal(world.outcomes[rank].message, world.outcomes[0].message);
        assert_int_equal(world.outcomes[rank].status, world.outcomes[0].status);
        assert_int_equal(world.outcomes[rank].memory.live_bytes, 0);
    }
    return world.outcomes;
}

void assert_ok_on_ranks(int64_t ranks, rank_function job, void *argument)
{
    struct rank_outcome *outcomes = run_on_ranks((struct team){.ranks = ranks}, job, argument);
    assert_string_equal(outcomes[0].message, "");
    assert_int_equal(outcomes[0].status, CLUSTR_OK);
    free(outcomes);
}

void assert_ranks_survive_faults(int64_t ranks, rank_function job, void *argument)
{
    struct team team = {.ranks = ranks, .faulty_rank = ranks - 1};
    for (bool struck = true; struck;) {
        team.fail_at++;
        struct rank_outcome *outcomes = run_on_ranks(team, job, argument);
        struck = outcomes[ranks - 1].memory.calls > team.fail_at;
        assert_int_equal(outcomes[0].status, struck ? CLUSTR_OUT_OF_MEMORY : CLUSTR_OK);
        free(outcomes);
    }
    team.fail_at = 0;
    clustr_status status = CLUSTR_CANCELLED;
    while (status == CLUSTR_CANCELLED) {
        team.cancel_at++;
        struct rank_outcome *outcomes = run_on_ranks(team, job, argument);
        status = outcomes[0].status;
        free(outcomes);
    }
    assert_int_equal(status, CLUSTR_OK);
}

void assert_ranks_survive_a_broken_link(int64_t ranks, rank_function job, void *argument)
{
    struct team team = {.ranks = ranks};
    for (bool struck = true; struck;) {
        team.break_at++;
        struct rank_outcome *outcomes = run_on_ranks(team, job, argument);
        struck = outcomes[0].collectives >= team.break_at;
        assert_int_equal(outcomes[0].status, struck ? CLUSTR_COMMUNICATION : CLUSTR_OK);
        assert_true(outcomes[0].collectives <= team.break_at);
        free(outcomes);
    }
}
