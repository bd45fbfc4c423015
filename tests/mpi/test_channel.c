/* The collectives themselves, and the making of a context. */
#include "world.h"

#include "mpi/channel.h"

#include <limits.h>

#ifndef MAX_MESSAGE_BYTES
#define MAX_MESSAGE_BYTES INT_MAX
#endif

/* MPI's profiling interface lets these stand in front of its own functions. */
static int64_t longest_message;
static bool reductions_break;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    longest_message = MAX(longest_message, count);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    longest_message = MAX(longest_message, count * (int64_t)sizeof(int64_t));
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, reductions_break ? MPI_OP_NULL : op,
                          comm);
}

/* From nothing, through exactly one short message, to several. */
static int64_t bytes_between(int64_t from, int64_t to)
{
    const int64_t sizes[] = {1001, 0, 200, 1, 401, 0, 199};
    return sizes[(3 * from + to) % COUNT_OF(sizes)];
}

static char byte_between(int64_t from, int64_t to, int64_t index)
{
    return (char)random_bits((uint64_t)(from * 100 + to), (uint64_t)index);
}

/* The parts for this rank from each, or from this rank for each. For a gather, all are for rank 0.
 */
static char *new_parts(const clustr_communicator *link, bool outgoing, bool gather, int64_t *bytes)
{
    char *parts = NEW(char, 1001 * link->ranks);
    for (int64_t peer = 0, at = 0; peer < link->ranks; peer++) {
        const int64_t from = outgoing ? link->rank : peer;
        const int64_t to = gather ? 0 : outgoing ? peer : link->rank;
        bytes[peer] = bytes_between(from, to);
        for (int64_t i = 0; i < bytes[peer]; i++)
            parts[at++] = byte_between(from, to, i);
    }
    return parts;
}

static void parts_arrive_whole_and_in_rank_order(void **state)
{
    const clustr_communicator *link = *state;
    int64_t *out = NEW(int64_t, link->ranks);
    int64_t *in = NEW(int64_t, link->ranks);
    for (int gather = 0; gather < 2; gather++) {
        char *sent = new_parts(link, true, gather, out);
        char *expected = new_parts(link, false, gather, in);
        char *received = NEW(char, 1001 * link->ranks);
        longest_message = 0;
        assert_int_equal(gather ? link->all_gather(link->user, sent, received, in)
                                : link->all_to_all(link->user, sent, out, received, in),
                         0);
        assert_memory_equal(received, expected, (size_t)(1001 * link->ranks));
        assert_true(longest_message <= MAX_MESSAGE_BYTES);
        free(sent);
        free(expected);
        free(received);
    }
    free(out);
    free(in);
}

static void reductions_cover_every_element(void **state)
{
    const clustr_communicator *link = *state;
    const int64_t ranks = link->ranks;
    const int64_t factors[] = {[CLUSTR_REDUCE_SUM] = ranks * (ranks + 1) / 2,
                               [CLUSTR_REDUCE_MIN] = 1,
                               [CLUSTR_REDUCE_MAX] = ranks};
    for (int32_t operation = 0; operation < COUNT_OF(factors); operation++) {
        int64_t values[103];
        for (int64_t i = 0; i < COUNT_OF(values); i++)
            values[i] = (link->rank + 1) * (i << 40);
        longest_message = 0;
        assert_int_equal(link->all_reduce(link->user, values, COUNT_OF(values), operation), 0);
        for (int64_t i = 0; i < COUNT_OF(values); i++)
            assert_int_equal(values[i], factors[operation] * (i << 40));
        assert_int_equal(longest_message, MIN((int64_t)sizeof values, MAX_MESSAGE_BYTES));
    }
}

static clustr_status cluster_two_rows(clustr_context *context)
{
    const double rows[] = {0, 1};
    const clustr_matrix points = matrix_of(rows, 2, 1);
    return clustr_linkage(context, &points, NULL, NULL, NULL);
}

static void an_mpi_error_is_a_status(void **state)
{
    if (((const clustr_communicator *)*state)->ranks == 1)
        skip();
    clustr_context *context = new_mpi_context(MPI_COMM_WORLD, NULL);
    reductions_break = true;
    assert_fails(context, cluster_two_rows(context), CLUSTR_COMMUNICATION, "all_reduce");
    reductions_break = false;
    clustr_context_destroy(context);
}

static void the_host_keeps_its_communicator_to_itself(void **state)
{
    (void)state;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    clustr_context *context = NULL;
    assert_int_equal(clustr_mpi_context_create_fint(MPI_Comm_c2f(comm), NULL, &context), CLUSTR_OK);
    int received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    assert_ok(context, cluster_two_rows(context));
    MPI_Send(&(int){7}, 1, MPI_INT, (int)rank_in(comm), 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert_int_equal(received, 7);

    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    assert_true(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_free(&comm);
    assert_ok(context, cluster_two_rows(context));
    clustr_context_destroy(context);
}

static void creation_fails_on_all_ranks_together(void **state)
{
    const clustr_communicator *link = *state;
    const bool last = link->rank == link->ranks - 1;
    clustr_context *context = NULL;
    clustr_context_options options = CLUSTR_INIT(clustr_context_options, .threads = last ? -5 : 1);
    assert_int_equal(clustr_mpi_context_create(MPI_COMM_NULL, NULL, &context), CLUSTR_INVALID);
    assert_int_equal(clustr_mpi_context_create(MPI_COMM_WORLD, &options, &context), CLUSTR_INVALID);
    assert_int_equal(clustr_mpi_context_create(MPI_COMM_WORLD, NULL, last ? NULL : &context),
                     CLUSTR_INVALID);
    options = CLUSTR_INIT(clustr_context_options, .communicator = last ? link : NULL);
    assert_int_equal(clustr_mpi_context_create(MPI_COMM_WORLD, &options, &context), CLUSTR_INVALID);
    for (int64_t call = 1; call <= 2; call++) {
        struct ledger ledger = {.fail_at = last ? call : 0};
        const clustr_allocator allocator = ledger_allocator(&ledger);
        options = CLUSTR_INIT(clustr_context_options, .allocator = &allocator);
        assert_int_equal(clustr_mpi_context_create(MPI_COMM_WORLD, &options, &context),
                         CLUSTR_OUT_OF_MEMORY);
        assert_null(context);
        assert_int_equal(ledger.live_bytes, 0);
    }
}

int run_channel_tests(void)
{
    clustr_communicator link;
    if (clu_channel_open(MPI_COMM_WORLD, NULL, &link) != CLUSTR_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(parts_arrive_whole_and_in_rank_order, &link),
        cmocka_unit_test_prestate(reductions_cover_every_element, &link),
        cmocka_unit_test_prestate(an_mpi_error_is_a_status, &link),
        cmocka_unit_test(the_host_keeps_its_communicator_to_itself),
        cmocka_unit_test_prestate(creation_fails_on_all_ranks_together, &link),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    link.release(link.user);
    return failures;
}
