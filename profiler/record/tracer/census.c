#include "profiler/record/tracer/census.h"

#include <unistd.h>

#include "base/time_units.h"
#include "pmu/backend.h"
#include "pmu/sampling/attach.h"
#include "profiler/record/tracer/leak_check.h"
#include "profiler/system/command_line.h"
#include "profiler/system/proc.h"

enum {
    DORMANT_AFTER_NS = 250 * MS,
    DORMANT_VISITS = 64, /* in each census */
    /* A child can pass to a thread that never runs. */
    SWEEP_INTERVAL_NS = 500 * MS,
    /* Without ASLR an exec can go unseen, so a hold of this age is looked into. */
    DOUBTFUL_HOLD_NS = 10 * MS,
    CLOSED_ADDRESS = 1,
};

static void tell(Census *census, struct task_event event)
{
    if (!census->is_adopting)
        mail_put(census->mail, &event);
}

struct traced_thread *census_find(const Census *census, uint32_t tid)
{
    return g_hash_table_lookup(census->by_tid, GUINT_TO_POINTER(tid));
}

static struct traced_thread *add_thread(Census *census, struct traced_process *process,
                                        uint32_t tid)
{
    struct traced_thread *thread = g_new(struct traced_thread, 1);
    *thread = (struct traced_thread){{process->pid, tid},
                                     process,
                                     .state.letter = 'R',
                                     .refusal = HIDDEN_NOT,
                                     .shown = ACTIVITY_RUNNING};
    process->thread_count++;
    g_ptr_array_add(census->threads, thread);
    g_hash_table_insert(census->by_tid, GUINT_TO_POINTER(tid), thread);
    return thread;
}

static void thread_free(void *item)
{
    struct traced_thread *thread = item;
    if (--thread->process->thread_count == 0) {
        code_map_clear(&thread->process->code);
        g_free(thread->process);
    }
    task_files_close(&thread->files);
    g_free(thread->hold.transfer);
    g_free(thread);
}

static void tell_birth(Census *census, const struct traced_thread *thread,
                       const struct task_files *parent)
{
    struct task_event event = traced_event(thread, EVENT_FORK);
    event.parent.pid = parent->pid;
    event.parent.tid = parent->tid;
    tell(census, event);
    if (census->is_sampling && census->has_waits)
        tell(census, traced_event(thread, EVENT_SWITCH_IN));
}

static struct traced_thread *add_process(Census *census, uint32_t pid, uint32_t parent_pid)
{
    struct traced_process *process = g_new0(struct traced_process, 1);
    process->pid = pid;
    process->parent_pid = parent_pid;
    family_add(census->totals.family, pid, parent_pid);
    return add_thread(census, process, pid);
}

static void find_children(Census *census, struct task_files *parent, uint64_t child_faults)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
    task_files_read_children(parent, pids);
    for (guint i = 0; i < pids->len; i++) {
        uint32_t pid = g_array_index(pids, uint32_t, i);
        if (census_find(census, pid) ||
            g_hash_table_contains(census->ignored, GUINT_TO_POINTER(pid)))
            continue;
        if (census->takes_children) {
            struct traced_thread *child = add_process(census, pid, parent->pid);
            child->process->parents_child_faults = child_faults;
            tell_birth(census, child, parent);
        } else {
            g_hash_table_add(census->ignored, GUINT_TO_POINTER(pid));
            census->totals.has_left_out = true;
        }
    }
}

static void find_threads(Census *census, const struct traced_thread *known)
{
    g_autoptr(GArray) tids = pmu_list_threads((pid_t)known->files.pid);
    for (guint i = 0; i < tids->len; i++) {
        uint32_t tid = (uint32_t)g_array_index(tids, pid_t, i);
        if (!census_find(census, tid))
            tell_birth(census, add_thread(census, known->process, tid), &known->files);
    }
}

/* An exec by another thread takes the leader away, and its tracer is not told. */
static void forget_lost_hold(struct traced_thread *thread)
{
    struct proc_status status;
    if (thread->hold.phase == HOLD_NONE || !proc_read_status(thread->files.tid, &status) ||
        status.tracer_pid == (uint32_t)getpid())
        return;
    traced_drop_hold(thread);
}

static void tell_exec(Census *census, const struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    process->is_held = process->is_leak_check_known = process->has_leak_check = false;
    code_map_clear(&process->code);
    g_autofree char *line = census->is_sampling ? command_line_read(process->pid) : NULL;
    struct task_event event = traced_event(thread, EVENT_EXEC);
    event.name = thread->state.name;
    event.command_line = line;
    tell(census, event);
}

/* True if the thread, whose state has just been read, shows that an exec is over. */
static bool follow_program(struct traced_thread *thread, bool is_renamed)
{
    struct traced_process *process = thread->process;
    const struct task_state *state = &thread->state;
    bool has_memory = state->mapped_bytes > 0;
    if (has_memory && !state->image.code)
        return false; /* the exec is under way */

    bool is_leader = thread->files.tid == process->pid;
    bool is_first_exec = is_leader && state->has_had_exec && !process->has_had_exec;
    process->has_had_exec |= is_first_exec;
    if (!has_memory)
        return is_first_exec;

    bool was_closed = process->is_closed;
    process->is_closed = state->image.code == CLOSED_ADDRESS;
    if (process->is_closed)
        return is_first_exec || (is_leader && is_renamed && !was_closed && process->image.code);
    bool is_other =
        process->image.code && memcmp(&process->image, &state->image, sizeof(state->image)) != 0;
    /* Only the leader can have had the exec, and it will be visited too. */
    if (is_other && !is_leader)
        return false;
    process->image = state->image;
    return is_first_exec || is_other;
}

static void read_code(Census *census, struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    if (!census->is_sampling || process->is_held || process->is_closed || !thread->state.image.code)
        return;
    code_map_read(&process->code, &thread->files, &thread->state, census->mail);
    if (!process->is_leak_check_known && leak_check_is_possible(&thread->state)) {
        process->is_leak_check_known = true;
        process->has_leak_check = leak_check_is_on(thread->files.tid, &process->code);
    }
}

/* False if it is gone. Sets `is_in_exec` if it is in one or has had one. */
static bool read_state(Census *census, struct traced_thread *thread, bool *is_in_exec)
{
    struct task_state before = thread->state;
    if (!task_files_read_state(&thread->files, &thread->state))
        return false;
    bool is_renamed = !g_str_equal(before.name, thread->state.name);
    bool has_had_exec = follow_program(thread, is_renamed);
    *is_in_exec = has_had_exec || (thread->state.mapped_bytes && !thread->state.image.code);
    if (has_had_exec || census->time > thread->hold.asked_at + DOUBTFUL_HOLD_NS)
        forget_lost_hold(thread);
    if (has_had_exec) {
        tell_exec(census, thread);
    } else if (*is_in_exec || thread->process->is_held) {
        g_strlcpy(thread->state.name, before.name, sizeof(before.name));
    } else if (is_renamed && census->is_sampling) {
        struct task_event event = traced_event(thread, EVENT_NAME);
        event.name = thread->state.name;
        tell(census, event);
    }
    return true;
}

void census_read_code(Census *census, struct traced_thread *thread)
{
    if (read_state(census, thread, &(bool){0}))
        read_code(census, thread);
}

static void take_charge(Census *census, struct traced_thread *thread, struct task_charge charge)
{
    if (!totals_charge(&census->totals, thread, charge, census->is_sampling) ||
        !census->is_sampling || thread->process->is_held)
        return;
    struct task_event event = traced_event(thread, EVENT_CHARGE);
    event.cpu_time = thread->cpu_time;
    tell(census, event);
}

void census_read_charge(Census *census, struct traced_thread *thread)
{
    struct task_charge charge;
    if (task_files_read_charge(&thread->files, &charge))
        take_charge(census, thread, charge);
}

static bool is_dead(const struct task_state *state)
{
    return state->letter == 'Z' || state->letter == 'X';
}

/* A thread that has an exec takes over the leader's tid, and brings its own account along. */
static bool is_reborn(struct traced_thread *thread, struct task_charge charge)
{
    struct task_state state;
    bool is_changed = charge.cpu_time != thread->charge.cpu_time;
    thread->charge = charge;
    if (!is_changed || !task_files_read_state(&thread->files, &state) || is_dead(&state))
        return false;
    thread->has_ended = false;
    thread->cpu_time = 0;
    thread->weights = (struct weights){0};
    thread->state.letter = 'R';
    return true;
}

/* False if it is gone. */
static bool visit(Census *census, struct traced_thread *thread, bool is_thorough)
{
    struct task_charge charge;
    if (!task_files_read_charge(&thread->files, &charge))
        return false;
    if (thread->has_ended && !is_reborn(thread, charge))
        return true;
    bool has_run = memcmp(&charge, &thread->charge, sizeof(charge)) != 0;
    if (!has_run && thread->state.mapped_bytes && !is_thorough)
        return true;

    bool is_in_exec;
    if (!read_state(census, thread, &is_in_exec))
        return false;
    if (is_in_exec && thread->process->thread_count > 1 && thread->ran_at)
        thread->charge = charge;
    census->active_count += has_run;
    thread->ran_at = has_run ? census->time : thread->ran_at;
    if (code_map_is_due(&thread->process->code, &thread->state, census->time))
        read_code(census, thread);
    take_charge(census, thread, charge);
    if (thread->state.thread_count != thread->process->thread_count)
        find_threads(census, thread);
    find_children(census, &thread->files, thread->state.child_faults);
    thread->is_ending = is_dead(&thread->state);
    return true;
}

bool census_is_dormant(const Census *census, const struct traced_thread *thread)
{
    return thread->state.letter != 'R' && census->time - thread->ran_at > DORMANT_AFTER_NS;
}

static bool may_rest(const Census *census, const struct traced_thread *thread, guint index)
{
    guint turns = census->threads->len / DORMANT_VISITS + 1;
    return census_is_dormant(census, thread) && (census->count + index) % turns != 0;
}

static void tell_end(Census *census, struct traced_thread *thread)
{
    struct task_event event = traced_event(thread, EVENT_SWITCH_IN);
    event.time = census->time;
    if (!thread->has_ended && !thread->process->is_held) {
        /* A wait gets its stack when it ends. */
        if (census->is_sampling && census->has_waits && thread->shown != ACTIVITY_RUNNING)
            tell(census, event);
        event.kind = EVENT_EXIT;
        tell(census, event);
    }
    thread->has_ended = true;
    thread->is_ending = false;
}

/* If a parent ignores SIGCHLD, the kernel adds its children's accounts to nobody's. */
static bool has_left_no_account(const Census *census, const struct traced_process *process)
{
    struct traced_thread *parent = census_find(census, process->parent_pid);
    struct task_state state;
    return parent && task_files_read_state(&parent->files, &state) && !state.is_exiting &&
           state.child_faults == process->parents_child_faults;
}

static void remove_threads(Census *census, const GPtrArray *gone, uint64_t interval)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; i < gone->len; i++) {
        struct traced_thread *thread = gone->pdata[i];
        g_array_append_val(pids, thread->files.pid);
        tell_end(census, thread);
        /* With those like it that came and went unseen, it stands for about that much. */
        if (thread->process->thread_count == 1 && has_left_no_account(census, thread->process))
            census->totals.now.unaccounted_time += interval;
        g_hash_table_remove(census->by_tid, GUINT_TO_POINTER(thread->files.tid));
        g_ptr_array_remove_fast(census->threads, thread);
    }
    /* A thread that has taken the place of one of these has not changed the count. */
    for (guint i = 0; i < pids->len; i++) {
        struct traced_thread *leader = census_find(census, g_array_index(pids, uint32_t, i));
        struct task_state state;
        if (leader && task_files_read_state(&leader->files, &state) &&
            state.thread_count != leader->process->thread_count)
            find_threads(census, leader);
    }
}

static gboolean is_gone(void *pid, void *unused, void *context)
{
    return !proc_exists(GPOINTER_TO_UINT(pid));
}

void census_take(Census *census, uint64_t now, bool is_thorough)
{
    uint64_t interval = now - census->time;
    census->time = now;
    census->count++;
    census->active_count = 0;
    if (now - census->sweep_time >= SWEEP_INTERVAL_NS || is_thorough) {
        is_thorough = true;
        census->sweep_time = now;
        g_hash_table_foreach_remove(census->ignored, is_gone, NULL);
    }
    if (census->totals.has_command)
        find_children(census, &census->own, 0);

    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    for (guint i = 0; i < census->threads->len; i++) {
        struct traced_thread *thread = census->threads->pdata[i];
        if ((is_thorough || !may_rest(census, thread, i)) && !visit(census, thread, is_thorough))
            g_ptr_array_add(gone, thread);
    }
    for (guint i = 0; i < census->threads->len; i++)
        if (((struct traced_thread *)census->threads->pdata[i])->is_ending)
            tell_end(census, census->threads->pdata[i]);
    remove_threads(census, gone, interval);
    census->mail->time = MAX(census->mail->time, now);
}

Census *census_new(const struct tracer_options *options, uint32_t command, struct mail *mail)
{
    uint32_t self = (uint32_t)getpid();
    Census *census = g_new(Census, 1);
    *census = (Census){g_ptr_array_new_with_free_func(thread_free),
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new(NULL, NULL),
                       totals_new(command),
                       mail,
                       {self, self},
                       .has_waits = options->waits,
                       .is_adopting = true,
                       .takes_children = !options->no_children};
    g_hash_table_add(census->ignored, GINT_TO_POINTER(getppid()));
    if (command)
        add_process(census, command, self)->process->is_held = true;
    for (guint i = 0; !command && i < options->pids->len; i++)
        add_process(census, (uint32_t)g_array_index(options->pids, pid_t, i), 0);
    census_take(census, pmu_now(), true);
    census->is_adopting = false;
    census->takes_children = true;
    return census;
}

void census_start(Census *census, bool is_sampling)
{
    census_take(census, pmu_now(), true);
    census->is_sampling = is_sampling;
    for (guint i = 0; i < census->threads->len; i++) {
        struct traced_thread *thread = census->threads->pdata[i];
        if (thread->process->is_held)
            return;
        thread->cpu_time = 0;
        thread->time_in_calls = thread->state.system_time;
        thread->shown = ACTIVITY_BLOCKED;
        thread->is_wait_unseen = true;
    }
    totals_restart(&census->totals);
}
