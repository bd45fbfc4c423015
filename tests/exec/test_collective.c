#include "exec/collective.h"
#include "support/support.h"

#define EXPECT(condition) TRY((condition) ? CLUSTR_OK : INVALID(context, "line %d fails", __LINE__))

static clustr_status check_sums(clustr_context *context, int64_t count)
{
    const int64_t ranks = clu_ranks(context);
    double *values;
    ALLOCATE(context, values, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)(i * clu_rank(context));
    TRY(clu_all_reduce_doubles(context, values, count, CLUSTR_REDUCE_SUM));
    for (int64_t i = 0; i < count; i++)
        EXPECT(2 * values[i] == (double)(i * ranks * (ranks - 1)));
    double least = -(double)clu_rank(context);
    TRY(clu_all_reduce_doubles(context, &least, 1, CLUSTR_REDUCE_MIN));
    EXPECT(least == (double)(1 - ranks));
    return CLUSTR_OK;
}

/* Each rank r sends r copies of its number to all, and then the same to each rank apart. */
static clustr_status check_parcels(clustr_context *context)
{
    const int64_t rank = clu_rank(context);
    const int64_t ranks = clu_ranks(context);
    int64_t items[25];
    int64_t starts[6];
    for (int64_t i = 0; i < rank * ranks; i++)
        items[i] = 10 * rank + i / rank;
    for (int64_t to = 0; to <= ranks; to++)
        starts[to] = to * rank;
    struct parcels all;
    struct parcels received;
    TRY(clu_all_gather(context, items, rank, sizeof *items, &all));
    TRY(clu_all_to_all(context, (struct parcels){items, starts}, sizeof *items, &received));
    for (int64_t from = 0; from < ranks; from++) {
        EXPECT(received.starts[from + 1] - received.starts[from] == from);
        for (int64_t i = all.starts[from]; i < all.starts[from + 1]; i++) {
            EXPECT(((int64_t *)all.items)[i] == 10 * from &&
                   clu_owner(context, all.starts, i) == from);
            EXPECT(((int64_t *)received.items)[i] == 10 * from + rank);
        }
    }
    return CLUSTR_OK;
}

static clustr_status check_all(clustr_context *context)
{
    TRY(check_sums(context, 3));
    TRY(check_sums(context, 5001));
    TRY(check_parcels(context));
    return clu_require_same_bytes(context, "text", "eleven bytes", 11);
}

static clustr_status use_collectives(clustr_context *context, int64_t rank, void *argument)
{
    (void)rank, (void)argument;
    TRY(clu_begin(context, ON_ALL_RANKS));
    return clu_end(context, check_all(context));
}

static void collectives_deliver(void **state)
{
    (void)state;
    for (int64_t ranks = 1; ranks <= 5; ranks++)
        assert_ok_on_ranks(ranks, use_collectives, NULL);
}

static void one_failure_stops_all_ranks(void **state)
{
    (void)state;
    assert_ranks_survive_faults(3, use_collectives, NULL);
}

static clustr_status disagree(clustr_context *context, int64_t rank, void *in_bytes)
{
    TRY(clu_begin(context, ON_ALL_RANKS));
    return clu_end(context, in_bytes ? clu_require_same_bytes(context, "x", &rank, sizeof rank)
                                     : clu_require_same(context, "k", -rank));
}

static void differences_are_named(void **state)
{
    (void)state;
    struct rank_outcome *outcomes = run_on_ranks((struct team){.ranks = 3}, disagree, NULL);
    assert_string_equal(outcomes[1].message, "k differs between ranks: -2 and 0");
    free(outcomes);
    outcomes = run_on_ranks((struct team){.ranks = 3}, disagree, "in bytes");
    assert_string_equal(outcomes[1].message, "x differs between ranks");
    free(outcomes);
}

static int32_t fail_to_reduce(void *user, int64_t *values, int64_t count, int32_t operation)
{
    (void)values, (void)count, (void)operation;
    ++*(int *)user;
    return 17;
}

static int32_t fail_to_gather(void *user, const void *send, void *receive, const int64_t *bytes)
{
    (void)send, (void)receive, (void)bytes;
    return fail_to_reduce(user, NULL, 0, 0);
}

static int32_t fail_to_exchange(void *user, const void *send, const int64_t *send_bytes,
                                void *receive, const int64_t *receive_bytes)
{
    (void)receive_bytes;
    return fail_to_gather(user, send, receive, send_bytes);
}

static void a_broken_communicator_is_not_used_again(void **state)
{
    (void)state;
    int calls = 0;
    const clustr_communicator broken =
        CLUSTR_INIT(clustr_communicator, .user = &calls, .ranks = 2, .all_reduce = fail_to_reduce,
                    .all_gather = fail_to_gather, .all_to_all = fail_to_exchange);
    clustr_context *context = NULL;
    assert_int_equal(clustr_context_create(
                         &CLUSTR_INIT(clustr_context_options, .communicator = &broken), &context),
                     CLUSTR_OK);
    assert_fails(context, use_collectives(context, 0, NULL), CLUSTR_COMMUNICATION, "code 17");
    assert_int_equal(calls, 1);
    clustr_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collectives_deliver),
        cmocka_unit_test(one_failure_stops_all_ranks),
        cmocka_unit_test(differences_are_named),
        cmocka_unit_test(a_broken_communicator_is_not_used_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
