#include "base/arena.h"
#include "base/sized.h"
#include "base/union_find.h"
#include "support/support.h"

static void arena_aligns_and_releases_to_a_mark(void **state)
{
    (void)state;
    struct ledger ledger = {0};
    struct error error = {0};
    struct arena arena = {.allocator = ledger_allocator(&ledger)};
    struct arena other = arena;
    char *first = clu_arena_allocate(&arena, &error, 3, 1);
    const int64_t held = ledger.live_bytes;
    const uint64_t mark = arena.made;
    char *blocks[4];
    for (int i = 0; i < 4; i++) {
        blocks[i] = clu_arena_allocate(&arena, &error, i, 7);
        assert_int_equal((uintptr_t)blocks[i] % CACHE_LINE, 0);
    }
    clu_arena_free(&arena, blocks[1]);
    clu_arena_move(&arena, &other, blocks[3]);
    clu_arena_release(&arena, mark);
    memset(blocks[3], 1, 21);
    clu_arena_release(&other, 0);
    assert_int_equal(ledger.live_bytes, held);
    clu_arena_free(&arena, first);
    assert_int_equal(ledger.live_bytes, 0);
}

static void arena_refuses_sizes_that_overflow(void **state)
{
    (void)state;
    struct arena arena = {.allocator = clu_default_allocator()};
    const int64_t counts[] = {-1, INT64_MAX, INT64_C(1) << 60};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        struct error error = {0};
        assert_null(clu_arena_allocate(&arena, &error, counts[i], 8));
        assert_int_equal(error.status, CLUSTR_TOO_LARGE);
    }
}

static void structs_of_other_versions_are_imported(void **state)
{
    (void)state;
    struct error error = {0};
    size_t ours[3];
    assert_int_equal(clu_import(&error, "x", (size_t[]){16, 7}, ours, sizeof ours), CLUSTR_OK);
    assert_memory_equal(ours, ((size_t[]){24, 7, 0}), sizeof ours);
    assert_int_equal(clu_import(&error, "x", (size_t[]){32, 1, 2, 0}, ours, sizeof ours),
                     CLUSTR_OK);
    assert_memory_equal(ours, ((size_t[]){24, 1, 2}), sizeof ours);
    assert_int_equal(clu_import(&error, "x", (size_t[]){32, 1, 2, 3}, ours, sizeof ours),
                     CLUSTR_INVALID);
    assert_non_null(strstr(error.message, "byte 24"));
    assert_int_equal(clu_import(&error, "x", (size_t[]){0}, ours, sizeof ours), CLUSTR_INVALID);
}

static void reports_fill_what_the_caller_has(void **state)
{
    (void)state;
    const size_t ours[] = {24, 1, 2};
    size_t shorter[] = {16, 9, 9};
    size_t longer[] = {32, 9, 9, 9};
    clu_export(shorter, ours, sizeof ours);
    clu_export(longer, ours, sizeof ours);
    assert_memory_equal(shorter, ((size_t[]){16, 1, 9}), sizeof shorter);
    assert_memory_equal(longer, ((size_t[]){32, 1, 2, 0}), sizeof longer);
}

static void ordered_integers_follow_doubles(void **state)
{
    (void)state;
    const double rising[] = {-INFINITY, -1e300, -1, -1e-320, 0, 1e-320, 2, INFINITY};
    for (int i = 0; i < COUNT_OF(rising); i++) {
        assert_true(ordered_to_double(double_to_ordered(rising[i])) == rising[i]);
        assert_true(i == 0 || double_to_ordered(rising[i - 1]) < double_to_ordered(rising[i]));
    }
}

static void random_draws_are_even(void **state)
{
    (void)state;
    int64_t counts[10] = {0};
    for (uint64_t i = 0; i < 100000; i++)
        counts[random_below(i / 100, i % 100, 10)]++;
    for (int i = 0; i < 10; i++)
        assert_in_range(counts[i], 9600, 10400);
}

static void sets_agree_with_relabelling(void **state)
{
    (void)state;
    int32_t sets[200];
    int32_t labels[200];
    sets_reset(sets, 200);
    for (int32_t i = 0; i < 200; i++)
        labels[i] = i;
    for (uint64_t step = 0; step < 400; step++) {
        const int32_t a = (int32_t)random_below(1, step, 200);
        const int32_t b = (int32_t)random_below(2, step, 200);
        const int32_t from = labels[a];
        assert_int_equal(sets_unite(sets, a, b), from != labels[b]);
        int32_t size = 0;
        for (int i = 0; i < 200; i++) {
            labels[i] = labels[i] == from ? labels[b] : labels[i];
            size += labels[i] == labels[b];
        }
        assert_int_equal(sets_size(sets, sets_find(sets, a)), size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_aligns_and_releases_to_a_mark),
        cmocka_unit_test(arena_refuses_sizes_that_overflow),
        cmocka_unit_test(structs_of_other_versions_are_imported),
        cmocka_unit_test(reports_fill_what_the_caller_has),
        cmocka_unit_test(ordered_integers_follow_doubles),
        cmocka_unit_test(random_draws_are_even),
        cmocka_unit_test(sets_agree_with_relabelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
