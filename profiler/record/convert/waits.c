#include "profiler/record/convert/waits.h"

#include <linux/futex.h>

#include "base/time_units.h"
#include "pmu/arch.h"
#include "profiler/record/convert/call_kind.h"

#define LONG_WAIT_NS SECOND

enum {
    BATCH = 2048,
    /* The tracepoint fires for the waker and for the woken, and with and without a stack. */
    SAME_WAKE_UP_NS = 200000,
    MOST_FAILED_LOOKS = 3,
    REASON_USER_REQUEST = 6,
    REASON_PREEMPTED = 32,
};

struct waits {
    EtlWriter *writer;
    Tasks *tasks;
    Stacks *stacks;
    const struct world *world;
    enum wait_stacks origin;
    uint64_t look_interval, least_age; /* of a wait that /proc is asked about */
    uint64_t last_look;

    size_t batched;
    uint64_t ticks[BATCH], addresses[BATCH];
    uint8_t operations[BATCH], kinds[BATCH], values[BATCH], sampled[BATCH];
};

Waits *waits_new(EtlWriter *writer, Tasks *tasks, Stacks *stacks, const struct world *world,
                 enum wait_stacks origin)
{
    Waits *waits = g_new0(Waits, 1);
    waits->writer = writer;
    waits->tasks = tasks;
    waits->stacks = stacks;
    waits->world = world;
    waits->origin = origin;
    waits->look_interval = origin == WAIT_STACKS_FROM_KERNEL ? 5 * MS : MS;
    waits->least_age = origin == WAIT_STACKS_FROM_KERNEL ? 5 * MS : 0;
    g_autoptr(GPtrArray) threads = tasks_list_threads(tasks);
    for (guint i = 0; i < threads->len; i++)
        ((struct thread *)threads->pdata[i])->wait.since = 1;
    return waits;
}

void waits_free(Waits *waits)
{
    g_free(waits);
}

static void write_batch(Waits *waits)
{
    size_t count = waits->batched;
    if (count > 0)
        meta_write(waits->writer, 0,
                   &(struct meta){META_WAITS, .waits = {{waits->ticks, count},
                                                        {waits->addresses, count},
                                                        {waits->operations, count},
                                                        {waits->kinds, count},
                                                        {waits->values, count},
                                                        {waits->sampled, count}}});
    waits->batched = 0;
}

static void add_to_batch(Waits *waits, const struct wait *wait, uint64_t ticks)
{
    size_t index = waits->batched++;
    waits->ticks[index] = ticks;
    waits->addresses[index] = wait->address;
    waits->operations[index] = wait->operation;
    waits->kinds[index] = wait->kind;
    waits->values[index] = wait->value;
    waits->sampled[index] = wait->seen_until != 0;
    if (waits->batched == BATCH)
        write_batch(waits);
}

/* Of a switch that the kernel tells of, only the registers are known, and not the call. */
static bool may_be_futex(enum wait_kind kind, uint64_t operation)
{
    int command = (int)operation & FUTEX_CMD_MASK;
    return kind == WAIT_FUTEX ||
           (kind == WAIT_UNKNOWN && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET));
}

/* `lock`, unless it is 0, goes in front of the first place in a script. */
static void keep_frames(struct wait *wait, struct etl_frames stack, uint64_t lock)
{
    if (stack.depth >= wait->room) {
        wait->room = stack.depth + 1;
        wait->frames = g_renew(uint64_t, wait->frames, wait->room);
    }
    wait->depth = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        if (lock && stack.depth < ETL_MAX_OTHER_FRAMES && scripts_is_place(stack.frames[i])) {
            wait->frames[wait->depth++] = lock;
            lock = 0;
        }
        wait->frames[wait->depth++] = stack.frames[i];
    }
}

static void hold(Waits *waits, struct thread *thread, struct etl_frames stack, enum wait_kind kind,
                 const uint64_t arguments[3])
{
    struct wait *wait = &thread->wait;
    struct reader_wait object = {arguments[0], kind};
    stacks_explain_wait(waits->stacks, may_be_futex(kind, arguments[1]), &object);
    keep_frames(wait, stack, object.is_frame ? object.name : 0);
    wait->kind = (uint8_t)object.kind;
    wait->address = object.address;
    wait->lacks_scripts = stacks_has_unread(waits->stacks);
    wait->operation = (uint8_t)arguments[1];
    wait->value = (uint8_t)arguments[2];
    wait->seen_from = wait->seen_until = 0;
}

static void apply_block(Waits *waits, struct thread *thread, const struct task_event *event)
{
    const uint64_t *registers = event->sample.registers;
    hold(waits, thread, stacks_of_sample(waits->stacks, thread, event), WAIT_UNKNOWN,
         (uint64_t[]){registers[pmu_arch.arguments[0]], registers[pmu_arch.arguments[1]],
                      registers[pmu_arch.arguments[2]]});
}

static void apply_sighting(Waits *waits, struct thread *thread, const struct task_event *event)
{
    const struct event_call *seen = &event->sample.call;
    struct proc_call call = {seen->number, .sp = seen->sp, .pc = event->sample.address};
    memcpy(call.arguments, seen->arguments, sizeof(seen->arguments));
    struct etl_frames stack = stacks_of_seen_blocked(waits->stacks, thread, event);
    if (!stack.depth)
        return;
    hold(waits, thread, stack, call_kind(waits->world, thread->tid, &call), call.arguments);
    thread->wait.seen_from = thread->wait.seen_until = event->time;
}

static void switch_out(Waits *waits, struct thread *thread, const struct task_event *event)
{
    struct wait *wait = &thread->wait;
    struct etl_switch change = {.old_tid = thread->tid, .old_state = ETL_THREAD_TERMINATED};
    wait->preempted = event->kind == EVENT_SWITCH_OUT && event->preempted;
    if (event->kind == EVENT_SWITCH_OUT) {
        change.old_state = wait->preempted ? ETL_THREAD_READY : ETL_THREAD_WAITING;
        change.old_wait_reason = wait->preempted ? REASON_PREEMPTED : REASON_USER_REQUEST;
    }
    etl_write_switch(waits->writer, event->cpu, event->time, &change, NULL);
    wait->since = event->time;
    wait->ready_time = wait->failed_looks = 0;
    wait->has_switched = true;
}

/* A look counts for the wait that it fell into, which can be a later one than we knew of. */
static bool has_stack_until(const struct wait *wait, uint64_t time)
{
    return wait->depth &&
           (!wait->seen_until || (wait->since <= wait->seen_from && wait->seen_until <= time));
}

static void switch_in(Waits *waits, struct thread *thread, const struct task_event *event)
{
    struct wait *wait = &thread->wait;
    struct etl_frames stack = {thread->process->pid, thread->tid, wait->frames,
                               wait->since && has_stack_until(wait, event->time) ? wait->depth : 0};
    uint64_t ticks = etl_write_switch(waits->writer, event->cpu, event->time,
                                      &(struct etl_switch){thread->tid}, &stack);
    if (stack.depth && !wait->preempted)
        add_to_batch(waits, wait, ticks);
    if (event->time >= wait->seen_from)
        wait->depth = 0;
    wait->since = wait->ready_time = 0;
    wait->stated = false;
    wait->has_switched = true;
}

static void apply_wake(Waits *waits, struct thread *waker, const struct task_event *event)
{
    const struct event_sample *sample = &event->sample;
    struct thread *woken = tasks_find_thread(waits->tasks, sample->woken_tid);
    if (!woken)
        return;
    struct wait *wait = &woken->wait;
    bool repeats = wait->ready_time && event->cpu == wait->ready_cpu &&
                   event->time - wait->ready_time < SAME_WAKE_UP_NS;
    bool gives_stack =
        waker && sample->has_stacks && !sample->in_interrupt && !(repeats && wait->ready_has_stack);
    struct etl_frames stack =
        gives_stack ? stacks_of_sample(waits->stacks, waker, event) : (struct etl_frames){0};
    if (!repeats) {
        wait->ready_ticks =
            etl_write_ready(waits->writer, event->cpu, event->time,
                            &(struct etl_ready){woken->tid, sample->in_interrupt}, &stack);
        wait->ready_time = event->time;
        wait->ready_cpu = event->cpu;
    } else if (gives_stack) {
        etl_write_late_stack(waits->writer, event->cpu, wait->ready_ticks, &stack);
    }
    wait->ready_has_stack = gives_stack || (repeats && wait->ready_has_stack);
}

void waits_apply(Waits *waits, const struct task_event *event)
{
    struct thread *thread = tasks_find_thread(waits->tasks, event->tid);
    if (event->kind == EVENT_WAKE)
        apply_wake(waits, thread, event);
    else if (!thread)
        return;
    else if (event->kind == EVENT_BLOCK)
        apply_block(waits, thread, event);
    else if (event->kind == EVENT_SEEN_BLOCKED)
        apply_sighting(waits, thread, event);
    else if (event->kind == EVENT_SWITCH_OUT || event->kind == EVENT_EXIT)
        switch_out(waits, thread, event);
    else if (event->kind == EVENT_SWITCH_IN ||
             (event->kind == EVENT_EXEC && !thread->wait.has_switched))
        switch_in(waits, thread, event);
    else if (event->kind == EVENT_SAMPLE && waits->origin != WAIT_STACKS_SEEN)
        thread->wait.since = 0;
}

static void look_at(Waits *waits, struct thread *thread)
{
    uint64_t from = world_now(waits->world);
    struct proc_call call;
    struct etl_frames stack = {0};
    if (world_read_call(waits->world, thread->tid, &call))
        stack = stacks_of_blocked(waits->stacks, thread, call.sp, call.pc);
    if (!stack.depth) {
        thread->wait.failed_looks++;
        return;
    }
    uint64_t until = world_now(waits->world);
    hold(waits, thread, stack, call_kind(waits->world, thread->tid, &call), call.arguments);
    thread->wait.seen_from = from;
    thread->wait.seen_until = until;
}

void waits_caught_up(Waits *waits, uint64_t now)
{
    if (waits->origin == WAIT_STACKS_SEEN || now - waits->last_look < waits->look_interval)
        return;
    waits->last_look = now;
    g_autoptr(GPtrArray) threads = tasks_list_threads(waits->tasks);
    /* The rings must not wait for a thousand threads. The rest have their turn next time. */
    for (guint i = 0; i < threads->len && world_now(waits->world) - now < 2 * MS; i++) {
        const struct wait *wait = &((struct thread *)threads->pdata[i])->wait;
        if (wait->since && wait->since + waits->least_age <= now && !wait->preempted &&
            (!wait->depth || (wait->lacks_scripts && !wait->seen_until)) &&
            wait->failed_looks < MOST_FAILED_LOOKS)
            look_at(waits, threads->pdata[i]);
    }
}

int waits_patience_ms(const Waits *waits)
{
    return waits->origin == WAIT_STACKS_SEEN ? INT_MAX : (int)(waits->look_interval / MS);
}

void waits_flush(Waits *waits, uint64_t now, bool at_the_end)
{
    write_batch(waits);
    g_autoptr(GPtrArray) threads = tasks_list_threads(waits->tasks);
    for (guint i = 0; i < threads->len; i++) {
        struct thread *thread = threads->pdata[i];
        struct wait *wait = &thread->wait;
        if (!wait->since || wait->preempted || !has_stack_until(wait, now) ||
            !(at_the_end || (!wait->stated && wait->since + LONG_WAIT_NS <= now)))
            continue;
        wait->stated = true;
        meta_write(waits->writer, now,
                   &(struct meta){META_BLOCKED, .blocked = {thread->tid,
                                                            wait->kind,
                                                            wait->operation,
                                                            wait->value,
                                                            wait->seen_until != 0,
                                                            wait->address,
                                                            {wait->frames, wait->depth}}});
    }
}
