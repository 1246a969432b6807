/* A source that is not perf_event: made-up events of another machine, through to a report. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/load/load.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/views/view.h"
#include "profiler/record/trace_keeper.h"
#include "tests/unit/unit.h"

#define BOOTED (1000 * SECOND)
#define LIBRARY_BASE UINT64_C(0x7f0000000000)

typedef struct made_up {
    EventSource source;
    struct world world;
    GArray *events;
    guint delivered;
    uint64_t now, cpu_time;
    uint32_t pid;
} MadeUp;

static Dl_info glib_function(const char *name)
{
    Dl_info found;
    REQUIRE(dladdr(dlsym(RTLD_NEXT, name), &found));
    return found;
}

static uint64_t read_clock(void *made_up)
{
    return ((MadeUp *)made_up)->now;
}

/* The other machine's one library is our GLib under another path. */
static int find_file(void *unused, uint32_t pid, const struct event_mapping *mapping,
                     const char **problem)
{
    *problem = "";
    return open(glib_function("g_strv_length").dli_fname, O_RDONLY | O_CLOEXEC);
}

static uint64_t drain(EventSource *source, task_event_handler *handler, void *context)
{
    MadeUp *made_up = (MadeUp *)source;
    for (; made_up->delivered < made_up->events->len; made_up->delivered++) {
        const struct task_event *event =
            &g_array_index(made_up->events, struct task_event, made_up->delivered);
        made_up->now = event->time;
        handler(context, event);
    }
    return made_up->now;
}

static void watch(EventSource *source, int epoll_fd)
{
}

static uint64_t cpu_time(EventSource *source, bool since_launch)
{
    return ((MadeUp *)source)->cpu_time;
}

static void read_counters(EventSource *source, struct pmu_totals *totals)
{
    *totals = (struct pmu_totals){.cpu_time = cpu_time(source, false)};
}

static void add(MadeUp *made_up, struct task_event event)
{
    event.time = BOOTED + MS + made_up->cpu_time;
    event.pid = event.tid = made_up->pid;
    g_array_append_val(made_up->events, event);
}

static void add_samples(MadeUp *made_up, const char *function, unsigned count, uint64_t period)
{
    Dl_info place = glib_function(function);
    uint64_t address = LIBRARY_BASE + (uint64_t)((char *)place.dli_saddr - (char *)place.dli_fbase);
    for (unsigned i = 0; i < count; i++) {
        made_up->cpu_time += period ? period : MS;
        add(made_up, (struct task_event){.kind = EVENT_SAMPLE, .sample = {address, period}});
    }
}

static void record(MadeUp *made_up, int fd)
{
    static const struct pmu_backend backend = {.name = "made-up"};
    static const PmuPlan plan = {&backend, .timer_period_ns = MS};
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    struct trace_keeper_options options = {
        .events = {{&plan, "./server", {PMU_TARGET_CHILD, (pid_t)made_up->pid}},
                   &made_up->source,
                   .epoll_fd = epoll_fd},
        .compress = true};
    g_autoptr(TraceKeeper) keeper = trace_keeper_new(&options, fd, NULL);
    REQUIRE(keeper && trace_keeper_work(keeper, NULL));
    trace_keeper_stop(keeper, &(struct command_exit){.user_ns = made_up->cpu_time}, false);
    while (trace_keeper_progress(keeper).naming && trace_keeper_work(keeper, NULL))
        epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, 100);
    REQUIRE(trace_keeper_finish(keeper, NULL));
    close(epoll_fd);
}

/* 100 samples of the usual 1 ms in one function, and 30 of 10 ms in another. */
static Profile *replay(struct meta_abilities abilities)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct task_event));
    /* The pid is taken here too, and nothing of that process may show. */
    MadeUp made_up = {.events = events, .now = BOOTED, .pid = (uint32_t)getpid()};
    made_up.world = (struct world){false, read_clock, read_clock, find_file, &made_up};
    made_up.source = (EventSource){{&made_up.world,
                                    abilities,
                                    {.host = "elsewhere", .cpu = "Made-up CPU", .cpu_count = 1},
                                    .cpu_limit = 1},
                                   .watch = watch,
                                   .drain = drain,
                                   .finish = drain,
                                   .cpu_time = cpu_time,
                                   .read_counters = read_counters};

    add(&made_up, (struct task_event){.kind = EVENT_EXEC, .name = "launcher"});
    add(&made_up, (struct task_event){.kind = EVENT_EXEC, .name = "server"});
    add(&made_up, (struct task_event){.kind = EVENT_MMAP,
                                      .mmap = {LIBRARY_BASE, 1 << 24, 0, "/elsewhere/lib.so"}});
    add_samples(&made_up, "g_strv_length", 100, 0);
    add_samples(&made_up, "g_strsplit", 30, 10 * MS);
    add(&made_up, (struct task_event){.kind = EVENT_EXIT});
    made_up.now = BOOTED;

    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("truecycle-XXXXXX.etl", &path, NULL);
    record(&made_up, fd);
    Profile *profile = load_profile(path, NULL, NULL);
    close(fd);
    unlink(path);
    REQUIRE(profile);
    return profile;
}

static const struct meta_abilities usual_abilities = {true, true, true, true, true};

static void made_up_events_reach_a_report_with_their_periods(void)
{
    g_autoptr(Profile) profile = replay(usual_abilities);
    g_autoptr(Table) rows = view_build(view_default(profile), profile,
                                       &(struct view_request){{.pid = -1, .tid = -1}}, NULL);
    REQUIRE(rows && rows->row_count == 2);
    CU_ASSERT_STRING_EQUAL(table_cell_named(rows, 0, "function").text, "g_strsplit");
    CU_ASSERT_EQUAL(table_cell_named(rows, 0, "samples").integer, 30);
    CU_ASSERT_DOUBLE_EQUAL(table_cell_named(rows, 0, "self_s").real, 0.3, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(table_cell_named(rows, 0, "self_share").real, 0.75, 1e-9);
    CU_ASSERT_STRING_EQUAL(table_cell_named(rows, 1, "function").text, "g_strv_length");
    CU_ASSERT_DOUBLE_EQUAL(table_cell_named(rows, 1, "self_s").real, 0.1, 1e-9);

    CU_ASSERT(profile->account.sampled == 400 * MS && profile->account.cpu_time == 400 * MS);
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    CU_ASSERT_EQUAL(assessment->verdict, VERDICT_GOOD);
}

static void nothing_of_this_machine_gets_into_a_replay(void)
{
    g_autoptr(Profile) profile = replay(usual_abilities);
    REQUIRE(profile->tasks.processes->len == 2);
    CU_ASSERT_STRING_EQUAL(profile->machine.host, "elsewhere");
    CU_ASSERT_STRING_EQUAL(profile_process(profile, 1)->name, "server");
    CU_ASSERT_PTR_NULL(profile_process(profile, 1)->command_line);
    CU_ASSERT_EQUAL(profile->extent.duration / MS, 401);
    CU_ASSERT_EQUAL(profile->charges.contention.busy, 0);
}

static void a_trace_tells_only_what_its_source_declared(void)
{
    g_autoptr(Profile) profile = replay((struct meta_abilities){.cpu_time = true, .names = true});
    CU_ASSERT(profile->tells.system == SYSTEM_LINUX && profile->tells.cpu_time &&
              profile->tells.names);
    CU_ASSERT(!profile->tells.stack_roots && !profile->tells.task_ends && !profile->tells.kernel);
}

static void add_module(ScratchTrace *trace, uint32_t id, enum frame_kind kind, uint64_t start)
{
    meta_write(trace->writer, 0, &(struct meta){META_MODULE, .module = {id, "code", .kind = kind}});
    meta_write(trace->writer, 0, &(struct meta){META_MAPPING, .mapping = {1, id, start, 0x1000}});
}

static void frames_have_the_kind_of_their_module(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    scratch_trace_add_process(&trace, 1);
    meta_write(trace.writer, 0,
               &(struct meta){META_MODULE, .module = {KERNEL_MODULE_ID, "[kernel]"}});
    add_module(&trace, 2, FRAME_NATIVE, 0x1000);
    add_module(&trace, 3, FRAME_INTERPRETED, 0x2000);
    add_module(&trace, 4, FRAME_GENERATED, 0x3000);
    const uint64_t words[] = {KERNEL_BASE + 8, 0x1010, 0x2000, 0x3020, STACK_TOO_DEEP};
    etl_write_sample(trace.writer, 0, MS, 1, &(struct etl_sample){words[0], 1}, words,
                     G_N_ELEMENTS(words));

    g_autoptr(Profile) profile = scratch_trace_load(&trace);
    const enum frame_kind kinds[] = {FRAME_KERNEL, FRAME_NATIVE, FRAME_INTERPRETED, FRAME_GENERATED,
                                     FRAME_MARKER};
    const uint64_t offsets[] = {8, 0x10, 0, 0x1f, 0}; /* only a return address is moved back */
    struct frame_walk walk = frame_walk_start(profile, profile_sample(profile, 0)->stack);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        REQUIRE(frame_walk_next(&walk));
        CU_ASSERT_EQUAL(walk.kind, kinds[i]);
        CU_ASSERT_EQUAL(
            profile_location(profile, profile_stack(profile, walk.stack)->location)->offset,
            offsets[i]);
    }
}

CU_TestInfo source_tests[] = {
    TEST(made_up_events_reach_a_report_with_their_periods),
    TEST(nothing_of_this_machine_gets_into_a_replay),
    TEST(a_trace_tells_only_what_its_source_declared),
    TEST(frames_have_the_kind_of_their_module),
    CU_TEST_INFO_NULL,
};
