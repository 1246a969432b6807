#include "profiler/record/convert/converter.h"

#include "base/time_units.h"
#include "profiler/record/convert/faults.h"
#include "profiler/record/convert/preamble.h"
#include "profiler/record/convert/throttles.h"
#include "profiler/record/convert/waits.h"

#define KERNEL_NAMES_AFTER (50 * MS)
#define GENERATED_REVIEW_INTERVAL (500 * MS)

enum {
    /* Command lines and new files must be read before they vanish, and the rings do not call. */
    BUSY_PATIENCE_MS = 2,
    RUNTIME_PATIENCE_MS = 4, /* its objects move, and are gone when it ends */
    IDLE_PATIENCE_MS = 20,
};

struct converter {
    EtlWriter *writer;
    const PmuPlan *plan;
    const struct world *world;
    Modules *modules;
    Tasks *tasks;
    Namer *namer;
    Stacks *stacks;
    Scripts *scripts;
    Waits *waits; /* NULL unless they are being recorded */
    Throttles *throttles;
    struct kernel_parts kernel;
    struct faults faults;
    struct converter_totals totals;
    uint64_t start_time, last_exec_time, review_time;
    bool kernel_names_due;
    bool has_own_periods;
    bool is_polled;
    uint32_t uid; /* of the command */
};

static void write_collections(Converter *converter, enum etl_hook hook, uint64_t time)
{
    const PmuPlan *plan = converter->plan;
    etl_write_collection(converter->writer, hook, time,
                         &(struct etl_collection){
                             ETL_SOURCE_TIMER, (uint32_t)(plan->timer_period_ns / 100), "Timer"});
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        if (!plan->events[i].problem && event->period)
            etl_write_collection(converter->writer, hook, time,
                                 &(struct etl_collection){FIRST_COUNTER_SOURCE + i,
                                                          (uint32_t)event->period, event->name});
    }
}

static bool release_module(void *namer, const struct module *module)
{
    return namer_release(namer, module);
}

Converter *converter_new(EtlWriter *writer, const PmuPlan *plan,
                         const struct event_source_facts *facts, uint32_t uid, int epoll_fd)
{
    Converter *converter = g_new(Converter, 1);
    *converter = (Converter){writer,
                             plan,
                             facts->world,
                             .faults = {facts->page_size},
                             .last_exec_time = world_now(facts->world),
                             .kernel_names_due = plan->kernel_permitted && !facts->is_polled &&
                                                 facts->world->is_live,
                             .is_polled = facts->is_polled,
                             .uid = uid};
    converter->namer = namer_new(writer, epoll_fd, NAMER_STALL_LIMIT_NS);
    converter->modules = modules_new(writer, facts->world, release_module, converter->namer);
    kernel_parts_init(&converter->kernel, writer, converter->modules, facts->world);
    converter->tasks = tasks_new(writer, facts->world, converter->modules, uid);
    converter->scripts = scripts_new(writer, facts->world, converter->modules, facts->python_sites,
                                     plan->reads_runtimes);
    tasks_follow_scripts(converter->tasks, converter->scripts);
    converter->stacks = stacks_new(writer, &converter->kernel, converter->namer, plan, facts);
    converter->throttles = throttles_new(facts->cpu_limit, plan->count + 1);
    if (plan->is_continuous)
        tasks_follow_cgroups(converter->tasks);
    if (plan->faults)
        tasks_follow_files(converter->tasks);
    if (facts->is_polled || !facts->abilities.cpu_time)
        tasks_stop_timing(converter->tasks, 0);
    if (facts->is_polled)
        meta_write(writer, 0,
                   &(struct meta){META_NAMING, .naming = {KERNEL_MODULE_ID, "system calls"}});

    write_collections(converter, ETL_HOOK_COLLECTION_START, 0);
    etl_write_rundown_complete(writer);
    return converter;
}

void converter_free(Converter *converter)
{
    g_clear_pointer(&converter->waits, waits_free);
    stacks_free(converter->stacks);
    namer_free(converter->namer);
    tasks_free(converter->tasks);
    scripts_free(converter->scripts);
    kernel_parts_clear(&converter->kernel);
    modules_free(converter->modules);
    throttles_free(converter->throttles);
    g_free(converter);
}

void converter_expect_command(Converter *converter, uint32_t pid, uint32_t parent_pid,
                              const char *command_line)
{
    tasks_expect_command(converter->tasks, pid, parent_pid, command_line);
}

void converter_adopt(Converter *converter, const GArray *pids)
{
    tasks_adopt_unknown(converter->tasks);
    for (guint i = 0; i < pids->len; i++)
        tasks_adopt(converter->tasks, (uint32_t)g_array_index(pids, pid_t, i));
    scripts_caught_up(converter->scripts);
}

void converter_adopt_threads(Converter *converter, const GArray *tids)
{
    for (guint i = 0; i < tids->len; i++)
        tasks_adopt_thread(converter->tasks, (uint32_t)g_array_index(tids, pid_t, i));
}

static enum wait_stacks wait_stacks_of(const Converter *converter)
{
    if (converter->is_polled)
        return WAIT_STACKS_SEEN;
    return converter->plan->kernel_permitted ? WAIT_STACKS_FROM_KERNEL : WAIT_STACKS_FROM_PROC;
}

void converter_begin(Converter *converter)
{
    converter->start_time = world_now(converter->world);
    if (converter->plan->waits)
        converter->waits = waits_new(converter->writer, converter->tasks, converter->stacks,
                                     converter->world, wait_stacks_of(converter));
}

static void take_sample(Converter *converter, const struct task_event *event)
{
    struct thread *thread = tasks_thread_of(converter->tasks, event);
    struct etl_frames stack = stacks_of_sample(converter->stacks, thread, event);
    if (event->sample.period && !converter->has_own_periods)
        preamble_write_format(converter->writer, META_FORMAT_PERIODS_AND_INTERPRETERS);
    converter->has_own_periods |= event->sample.period != 0;
    struct etl_sample sample = {stack.frames[0], event->tid, meta_source_number(event->source),
                                .period = event->sample.period};
    etl_write_sample(converter->writer, event->cpu, event->time, event->pid, &sample, stack.frames,
                     event->sample.has_stacks ? stack.depth : 0);
    converter->totals.samples += event->source == 0;
    converter->totals.broken_stacks +=
        event->source == 0 && stack_words_break(stack.frames, stack.depth) != STACK_WHOLE;
}

static void take_loss(Converter *converter, const struct task_event *event)
{
    const struct event_loss *lost = &event->lost;
    *(lost->samples ? &converter->totals.lost_samples : &converter->totals.lost_records) +=
        lost->count;
    meta_write_loss(
        converter->writer, event->cpu, event->time,
        (struct meta_loss){lost->samples, lost->count, event->time - lost->since, lost->period});
}

/*
 * It counts only if it comes from a recorded process. Where short ones go unseen, the command takes
 * those of its own user.
 */
static void take_mark(Converter *converter, const struct task_event *event)
{
    const struct event_mark *mark = &event->mark;
    const struct thread *thread = tasks_find_thread(converter->tasks, event->tid);
    if (!thread || thread->process->pid != event->pid)
        thread = tasks_find_thread(converter->tasks, event->pid);
    size_t depth = thread ? mark->depth : 0;
    if (!thread && converter->is_polled && mark->uid == converter->uid)
        thread = tasks_find_command(converter->tasks);
    if (!thread)
        return;
    struct etl_frames stack = stacks_of_return_addresses(
        converter->stacks, thread, mark->return_addresses, depth, depth && mark->is_cut);
    meta_write(converter->writer, event->time,
               &(struct meta){META_MARK, .mark = {thread->tid,
                                                  mark->kind,
                                                  mark->dropped,
                                                  event->time,
                                                  mark->text,
                                                  {stack.frames, stack.depth}}});
}

/* A thread has a timer on each CPU that it has run on. */
static void follow_timers(Converter *converter, const struct task_event *event)
{
    bool is_running = event->kind == EVENT_SWITCH_IN || event->kind == EVENT_SAMPLE;
    struct thread *thread = is_running || event->kind == EVENT_EXIT
                                ? tasks_find_thread(converter->tasks, event->tid)
                                : NULL;
    if (thread)
        cpu_set_add(&thread->cpus, event->cpu);
    if (thread && !is_running)
        converter->totals.ended_timers += thread->cpus.count;
}

void converter_take(void *context, const struct task_event *event)
{
    Converter *converter = context;
    follow_timers(converter, event);
    if (converter->waits && event->kind == EVENT_EXIT)
        waits_apply(converter->waits, event);

    if (event->kind == EVENT_SAMPLE)
        take_sample(converter, event);
    else if (event->kind == EVENT_FAULT)
        faults_write(&converter->faults, converter->writer, converter->stacks,
                     tasks_thread_of(converter->tasks, event), event);
    else if (event->kind == EVENT_LOST)
        take_loss(converter, event);
    else if (event->kind == EVENT_MARK)
        take_mark(converter, event);
    else if (event->kind == EVENT_KERNEL_PART)
        kernel_parts_add(&converter->kernel, &event->mmap);
    else if (event->kind == EVENT_THROTTLE || event->kind == EVENT_UNTHROTTLE)
        throttles_apply(converter->throttles, event);
    else
        tasks_apply(converter->tasks, event);

    if (converter->waits && event->kind != EVENT_EXIT)
        waits_apply(converter->waits, event);
    converter->totals.throttles += event->kind == EVENT_THROTTLE;
    if (event->kind == EVENT_FORK || event->kind == EVENT_EXEC)
        converter->last_exec_time = event->time;
}

void converter_caught_up(Converter *converter, uint64_t now)
{
    tasks_caught_up(converter->tasks, now);
    scripts_caught_up(converter->scripts);
    modules_retire(converter->modules, now);
    if (converter->waits)
        waits_caught_up(converter->waits, now);
    if (now - converter->review_time > GENERATED_REVIEW_INTERVAL) {
        namer_review_generated(converter->namer, false);
        converter->review_time = now;
    }
    if (converter->kernel_names_due && now - converter->start_time > KERNEL_NAMES_AFTER) {
        namer_prepare(converter->namer, modules_get(converter->modules, KERNEL_MODULE_ID));
        converter->kernel_names_due = false;
    }
}

int converter_patience_ms(const Converter *converter)
{
    /* To stay cheap, a continuous recording does without the command lines of very short processes.
     */
    bool is_busy = !converter->plan->is_continuous &&
                   world_now(converter->world) - converter->last_exec_time < IDLE_PATIENCE_MS * MS;
    int patience = is_busy                                ? BUSY_PATIENCE_MS
                   : scripts_are_read(converter->scripts) ? RUNTIME_PATIENCE_MS
                                                          : IDLE_PATIENCE_MS;
    return converter->waits ? MIN(patience, waits_patience_ms(converter->waits)) : patience;
}

void converter_stop_timing(Converter *converter, uint64_t now, uint32_t rate)
{
    tasks_stop_timing(converter->tasks, now);
    meta_write(converter->writer, now, &(struct meta){META_SWITCHES_OFF, .switches_off = {rate}});
}

void converter_write_totals(Converter *converter, uint64_t now, uint64_t cpu_time,
                            const struct meta_faults *faults, bool at_the_end)
{
    if (converter->waits)
        waits_flush(converter->waits, now, at_the_end);
    if (faults)
        faults_write_totals(&converter->faults, converter->writer, *faults);
    scripts_flush(converter->scripts);
    throttles_write(converter->throttles, converter->writer, now);
    tasks_write_cpu_times(converter->tasks, now);
    meta_write(converter->writer, now,
               &(struct meta){META_CPU_TIME,
                              .cpu_time = {cpu_time, stacks_by_frame_pointer(converter->stacks)}});
}

void converter_finish(Converter *converter, uint64_t now, int32_t command_status)
{
    g_clear_pointer(&converter->waits, waits_free);
    scripts_flush(converter->scripts);
    tasks_finish(converter->tasks, now, command_status);
    write_collections(converter, ETL_HOOK_COLLECTION_END, now);
    namer_review_generated(converter->namer, true);
    namer_hurry(converter->namer, true);
}

const struct converter_totals *converter_totals(const Converter *converter)
{
    return &converter->totals;
}

Namer *converter_namer(const Converter *converter)
{
    return converter->namer;
}
