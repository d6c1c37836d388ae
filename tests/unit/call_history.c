/* SPDX-License-Identifier: MIT */
/* Unit tests of the prediction of a call's duration, with a simulated clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "host-lib/core/call_history.h"

constexpr int64_t WAKE_NS = 60'000;

/* Simulate the wait for a call of `duration_ns`. Returns by how much the host was late. */
static int64_t simulate_call(struct call_estimate *estimate, int64_t duration_ns)
{
    int64_t sleep_ns = call_estimate_get_sleep_ns(estimate);
    int64_t late_ns =
        sleep_ns && sleep_ns + WAKE_NS > duration_ns ? sleep_ns + WAKE_NS - duration_ns : 0;

    call_estimate_update(estimate, duration_ns + late_ns, late_ns > 0);
    return late_ns;
}

static struct call_estimate train_estimate(int64_t duration_ns)
{
    struct call_estimate estimate = {};

    for (int i = 0; i < 50; i++) {
        assert_int_equal(simulate_call(&estimate, duration_ns), 0);
    }
    return estimate;
}

static void test_host_sleeps_through_most_of_a_steady_call(void **)
{
    for (int64_t duration_ns = 200'000; duration_ns < 1'400'000; duration_ns += 100'000) {
        struct call_estimate estimate = train_estimate(duration_ns);

        assert_in_range(call_estimate_get_sleep_ns(&estimate), duration_ns / 2, duration_ns);
    }
}

static void test_short_and_long_calls_have_no_timed_sleep(void **)
{
    struct call_estimate short_call = train_estimate(50'000);
    struct call_estimate long_call = train_estimate(5'000'000'000);

    assert_int_equal(call_estimate_get_sleep_ns(&short_call), 0);
    assert_false(call_estimate_is_long(&short_call));
    assert_int_equal(call_estimate_get_sleep_ns(&long_call), 0);
    assert_true(call_estimate_is_long(&long_call));
}

static void test_call_that_becomes_short_stops_sleeping(void **)
{
    struct call_estimate estimate = train_estimate(1'400'000);
    int64_t late_ns = 0;

    for (int i = 0; i < 1000; i++) {
        late_ns += simulate_call(&estimate, 1000);
    }
    assert_in_range(late_ns, 1, 4'000'000);
    assert_int_equal(call_estimate_get_sleep_ns(&estimate), 0);
}

static void test_random_durations_are_delayed_by_under_a_tenth(void **)
{
    struct call_estimate estimate = {};
    int64_t total_ns = 0, late_ns = 0;
    unsigned int seed = 1;

    for (int i = 0; i < 10'000; i++) {
        int64_t duration_ns = rand_r(&seed) % 1'000'000;

        total_ns += duration_ns;
        late_ns += simulate_call(&estimate, duration_ns);
    }
    assert_in_range(late_ns, 0, total_ns / 10);
}

static void test_keys_do_not_share_an_estimate(void **)
{
    static struct call_history history;

    for (uint64_t key = 1; key < 1000; key++) {
        struct call_estimate *estimate = call_history_get_estimate(&history, key);

        assert_int_equal(estimate->duration_ns, 0);
        call_estimate_update(estimate, 800'000, false);
        assert_int_not_equal(call_history_get_estimate(&history, key)->duration_ns, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_host_sleeps_through_most_of_a_steady_call),
        cmocka_unit_test(test_short_and_long_calls_have_no_timed_sleep),
        cmocka_unit_test(test_call_that_becomes_short_stops_sleeping),
        cmocka_unit_test(test_random_durations_are_delayed_by_under_a_tenth),
        cmocka_unit_test(test_keys_do_not_share_an_estimate),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
