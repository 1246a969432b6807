#include "base/time_units.h"
#include "profiler/record/convert/tasks.h"
#include "profiler/trace/kernel_records.h"
#include "tests/unit/unit.h"

/* Above the kernel's limit, so that /proc knows none of them. */
enum {
    SHELL = 5000000,
    CHILD,
    WORKER,
};

/* Plays the records, a millisecond apart, and loads what was written. */
static Profile *play(struct task_event *records, size_t count)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    Modules *modules = modules_new(trace.writer, &world_live, NULL, NULL);
    Tasks *tasks = tasks_new(trace.writer, &world_live, modules, 0);
    tasks_expect_command(tasks, SHELL, 1, "sh -c x");

    for (size_t i = 0; i < count; i++) {
        records[i].time = (i + 1) * MS;
        tasks_apply(tasks, &records[i]);
    }
    tasks_write_cpu_times(tasks, (count + 1) * MS);
    tasks_finish(tasks, (count + 1) * MS, 3);
    tasks_free(tasks);
    modules_free(modules);
    return scratch_trace_load(&trace);
}

static void a_reused_pid_is_a_new_process(void)
{
    struct task_event records[] = {
        {.kind = EVENT_EXEC, .pid = SHELL, .tid = SHELL, .name = "sh"},
        {.kind = EVENT_MMAP, .pid = SHELL, .tid = SHELL, .mmap = {0x1000, 0x1000, 0, "/gone/sh"}},
        {.kind = EVENT_FORK, .pid = CHILD, .tid = CHILD, .parent = {SHELL, SHELL}},
        {.kind = EVENT_EXEC, .pid = CHILD, .tid = CHILD, .name = "a-very-long-nam"},
        {.kind = EVENT_MMAP,
         .pid = CHILD,
         .tid = CHILD,
         .mmap = {0x1000, 0x1000, 0, "/gone/a-very-long-name"}},
        {.kind = EVENT_EXIT, .pid = CHILD, .tid = CHILD},
        {.kind = EVENT_FORK, .pid = CHILD, .tid = CHILD, .parent = {SHELL, SHELL}},
    };
    g_autoptr(Profile) profile = play(records, G_N_ELEMENTS(records));
    REQUIRE(profile->tasks.processes->len == 4);
    const struct profile_process *shell = profile_process(profile, 1);
    const struct profile_process *first = profile_process(profile, 2);
    const struct profile_process *second = profile_process(profile, 3);

    CU_ASSERT(shell->exit_status == 3 && g_str_equal(shell->command_line, "sh -c x"));
    CU_ASSERT(first->pid == CHILD && first->parent_pid == SHELL);
    CU_ASSERT(first->start / MS == 3 && first->end / MS == 6);
    CU_ASSERT_STRING_EQUAL(first->name, "a-very-long-name");
    CU_ASSERT(!first->command_line && first->exit_status == ETL_NO_EXIT_STATUS);

    CU_ASSERT(second->pid == CHILD && second->end == NO_TIME);
    CU_ASSERT_STRING_EQUAL(second->executable, "/gone/sh");
    CU_ASSERT_STRING_EQUAL(second->command_line, "sh -c x");
}

static void switches_add_up_to_each_threads_time(void)
{
    struct task_event records[] = {
        {.kind = EVENT_EXEC, .pid = SHELL, .tid = SHELL, .name = "sh"},
        {.kind = EVENT_FORK, .pid = SHELL, .tid = WORKER, .parent = {SHELL, SHELL}},
        {.kind = EVENT_SWITCH_OUT, .pid = SHELL, .tid = SHELL},
        {.kind = EVENT_SWITCH_IN, .pid = SHELL, .tid = WORKER},
        {.kind = EVENT_NAME, .pid = SHELL, .tid = WORKER, .name = "worker"},
        {.kind = EVENT_SWITCH_IN, .pid = SHELL, .tid = SHELL},
        {.kind = EVENT_EXIT, .pid = SHELL, .tid = WORKER},
    };
    g_autoptr(Profile) profile = play(records, G_N_ELEMENTS(records));
    REQUIRE(profile->tasks.threads->len == 3);
    CU_ASSERT_EQUAL(profile_thread(profile, 1)->switched_time, 4 * MS);
    CU_ASSERT_EQUAL(profile_thread(profile, 2)->switched_time, 3 * MS);
    CU_ASSERT_STRING_EQUAL(profile_thread(profile, 2)->name, "worker");
}

static void a_lost_exit_does_not_merge_two_processes(void)
{
    struct task_event records[] = {
        {.kind = EVENT_EXEC, .pid = SHELL, .tid = SHELL, .name = "sh"},
        {.kind = EVENT_FORK, .pid = CHILD, .tid = CHILD, .parent = {SHELL, SHELL}},
        {.kind = EVENT_EXEC, .pid = CHILD, .tid = CHILD, .name = "first"},
        {.kind = EVENT_FORK, .pid = CHILD, .tid = CHILD, .parent = {SHELL, SHELL}},
    };
    g_autoptr(Profile) profile = play(records, G_N_ELEMENTS(records));
    REQUIRE(profile->tasks.processes->len == 4);
    CU_ASSERT_STRING_EQUAL(profile_process(profile, 2)->name, "first");
    CU_ASSERT_STRING_EQUAL(profile_process(profile, 3)->name, "sh");
}

static void a_tracers_sample_does_not_end_a_wait(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    meta_write(trace.writer, 0,
               &(struct meta){META_RECORDING, .recording = {.waits = true, .by_ptrace = true}});
    scratch_trace_add_process(&trace, SHELL);
    const uint64_t address = 0x1000;
    const struct etl_frames none = {0};
    const struct etl_switch in = {.new_tid = SHELL};
    const struct etl_switch out = {.old_tid = SHELL, .old_state = ETL_THREAD_WAITING};
    etl_write_switch(trace.writer, 0, MS, &in, &none);
    etl_write_switch(trace.writer, 0, 2 * MS, &out, &none);
    etl_write_sample(trace.writer, 0, 9 * MS, SHELL, &(struct etl_sample){address, SHELL}, &address,
                     1);
    etl_write_switch(trace.writer, 0, 10 * MS, &in,
                     &(struct etl_frames){SHELL, SHELL, &address, 1});

    g_autoptr(Profile) profile = scratch_trace_load(&trace);
    REQUIRE(profile->waiting.stints->len >= 2);
    const struct stint *wait = profile_stint(profile, 1);
    CU_ASSERT(wait->left / MS == 2 && wait->entered / MS == 10 && wait->stack);
}

CU_TestInfo tasks_tests[] = {
    TEST(a_reused_pid_is_a_new_process),
    TEST(switches_add_up_to_each_threads_time),
    TEST(a_lost_exit_does_not_merge_two_processes),
    TEST(a_tracers_sample_does_not_end_a_wait),
    CU_TEST_INFO_NULL,
};
