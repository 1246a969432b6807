#include "profiler/record/convert/tasks.h"

#include "base/time_units.h"

enum {
    TIMES_PER_RECORD = META_MAX_ARRAY_BYTES / (2 * sizeof(uint32_t) + sizeof(uint64_t)),
    SEARCH_INTERVAL_NS = 300 * MS,
};

struct tasks {
    struct process_context context;
    GHashTable *processes;   /* by pid */
    GHashTable *threads;     /* by tid */
    GHashTable *unconfirmed; /* processes that wait for their command line */
    uint32_t command_pid, command_parent;
    char *command_line; /* until the command's first exec */
    bool timing_stopped;
    bool adopts;
    uint64_t search_time; /* for unloaded libraries */
    bool has_unloaded;
    uint64_t preempted_time; /* since it was last written */
    GHashTable *heirs;       /* forked processes that may yet set a title */
    /* Stand in for tasks that are past their exit record, and which the trace knows already. */
    struct process dying_process;
    struct thread dying_thread;
};

static void thread_free(void *thread)
{
    g_free(((struct thread *)thread)->wait.frames);
    g_free(thread);
}

Tasks *tasks_new(EtlWriter *writer, const struct world *world, Modules *modules, uint32_t uid)
{
    Tasks *tasks = g_new0(Tasks, 1);
    tasks->context =
        (struct process_context){.writer = writer, .world = world, .modules = modules, .uid = uid};
    tasks->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_free);
    tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    tasks->heirs = g_hash_table_new(NULL, NULL);
    tasks->unconfirmed = g_hash_table_new(NULL, NULL);
    tasks->dying_process = (struct process){&tasks->context, .space = address_space_new(),
                                            .space_id = ++tasks->context.last_serial};
    tasks->dying_thread.process = &tasks->dying_process;
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    g_hash_table_unref(tasks->heirs);
    g_hash_table_unref(tasks->unconfirmed);
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    address_space_free(tasks->dying_process.space);
    g_free(tasks->command_line);
    g_free(tasks);
}

void tasks_follow_files(Tasks *tasks)
{
    tasks->context.follows_files = true;
}

void tasks_follow_cgroups(Tasks *tasks)
{
    tasks->context.notes_cgroups = true;
}

void tasks_follow_scripts(Tasks *tasks, Scripts *scripts)
{
    tasks->context.scripts = scripts;
}

void tasks_expect_command(Tasks *tasks, uint32_t pid, uint32_t parent_pid, const char *command_line)
{
    tasks->command_pid = pid;
    tasks->command_parent = parent_pid;
    tasks->command_line = g_strdup(command_line);
}

static void *find(GHashTable *table, uint32_t id)
{
    return g_hash_table_lookup(table, GUINT_TO_POINTER(id));
}

static void write_thread(Tasks *tasks, const struct thread *thread, enum etl_hook hook,
                         uint64_t time)
{
    etl_write_thread(tasks->context.writer, hook, time,
                     &(struct etl_thread){thread->process->pid, thread->tid, thread->name});
}

static void charge(struct thread *thread, uint64_t time)
{
    if (thread->running_since && time > thread->running_since) {
        thread->cpu_time += time - thread->running_since;
        thread->running_since = time;
    }
}

static void write_times(Tasks *tasks, struct thread *const *threads, size_t count, uint64_t time)
{
    uint32_t tids[TIMES_PER_RECORD];
    uint64_t times[TIMES_PER_RECORD];
    uint32_t cpus[TIMES_PER_RECORD];
    size_t filled = 0;

    for (size_t i = 0; i < count; i++) {
        struct thread *thread = threads[i];
        charge(thread, time);
        if (thread->cpu_time != thread->cpu_time_written) {
            tids[filled] = thread->tid;
            cpus[filled] = thread->cpus.count;
            times[filled++] = thread->cpu_time_written = thread->cpu_time;
        }
        if (filled == TIMES_PER_RECORD || (filled > 0 && i + 1 == count)) {
            meta_write(
                tasks->context.writer, time,
                &(struct meta){META_THREAD_TIMES,
                               .thread_times = {{tids, filled}, {times, filled}, {cpus, filled}}});
            filled = 0;
        }
    }
}

/* Those of one process, or all. */
static GPtrArray *list_threads(const Tasks *tasks, const struct process *process)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter all;
    void *thread;
    for (g_hash_table_iter_init(&all, tasks->threads); g_hash_table_iter_next(&all, NULL, &thread);)
        if (!process || ((struct thread *)thread)->process == process)
            g_ptr_array_add(list, thread);
    return list;
}

struct thread *tasks_find_thread(const Tasks *tasks, uint32_t tid)
{
    return find(tasks->threads, tid);
}

struct thread *tasks_find_command(const Tasks *tasks)
{
    return find(tasks->threads, tasks->command_pid);
}

GPtrArray *tasks_list_threads(const Tasks *tasks)
{
    return list_threads(tasks, NULL);
}

static void end_thread(Tasks *tasks, struct thread *thread, enum etl_hook hook, uint64_t time)
{
    write_times(tasks, &thread, 1, time);
    write_thread(tasks, thread, hook, time);
    thread->process->thread_count--;
    g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(thread->tid));
}

static void end_threads_but(Tasks *tasks, struct process *process, const struct thread *survivor,
                            enum etl_hook hook, uint64_t time)
{
    if (process->thread_count == (survivor ? 1 : 0))
        return;
    g_autoptr(GPtrArray) threads = list_threads(tasks, process);
    for (guint i = 0; i < threads->len; i++)
        if (threads->pdata[i] != survivor)
            end_thread(tasks, threads->pdata[i], hook, time);
}

static void end_process(Tasks *tasks, struct process *process, enum etl_hook hook, uint64_t time,
                        int32_t status)
{
    end_threads_but(tasks, process, NULL,
                    hook == ETL_HOOK_PROCESS_END ? ETL_HOOK_THREAD_END : ETL_HOOK_THREAD_DC_END,
                    time);
    process_end(process, hook, time, status);
    g_hash_table_remove(tasks->unconfirmed, process);
    g_hash_table_remove(tasks->heirs, process);
    g_hash_table_remove(tasks->processes, GUINT_TO_POINTER(process->pid));
}

/* `time` is 0 for one that was there before. Whoever still holds the tid has lost its exit record.
 */
static struct thread *start_thread(Tasks *tasks, struct process *process, uint32_t tid,
                                   const char *name, uint64_t time)
{
    struct thread *thread = g_new0(struct thread, 1);
    *thread = (struct thread){.tid = tid, .process = process};
    g_strlcpy(thread->name, name, sizeof(thread->name));

    struct thread *stale = find(tasks->threads, tid);
    if (stale)
        end_thread(tasks, stale, ETL_HOOK_THREAD_END, time);
    g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), thread);
    process->thread_count++;
    write_thread(tasks, thread, time ? ETL_HOOK_THREAD_START : ETL_HOOK_THREAD_DC_START, time);
    return thread;
}

static struct process *start_process(Tasks *tasks, uint32_t pid, uint32_t parent_pid, uint64_t time)
{
    struct process *stale = find(tasks->processes, pid);
    if (stale)
        end_process(tasks, stale, ETL_HOOK_PROCESS_END, time, ETL_NO_EXIT_STATUS);

    struct process *process =
        process_start(&tasks->context, time, pid, parent_pid, find(tasks->processes, parent_pid));
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

/* NULL if it is gone. */
static struct thread *adopt_thread(Tasks *tasks, uint32_t tid)
{
    struct proc_status thread;
    struct proc_status leader;
    if (!tasks->adopts || !world_read_status(tasks->context.world, tid, &thread) ||
        thread.is_zombie)
        return NULL;

    struct process *process = find(tasks->processes, thread.pid);
    if (!process && world_read_status(tasks->context.world, thread.pid, &leader)) {
        process = process_adopt(&tasks->context, &leader);
        g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(process->pid), process);
    }
    return process ? start_thread(tasks, process, tid, thread.name, 0) : NULL;
}

void tasks_adopt_unknown(Tasks *tasks)
{
    tasks->adopts = true;
}

void tasks_adopt_thread(Tasks *tasks, uint32_t tid)
{
    if (!find(tasks->threads, tid))
        adopt_thread(tasks, tid);
}

void tasks_adopt(Tasks *tasks, uint32_t pid)
{
    struct process *known = find(tasks->processes, pid);
    if (known) {
        process_refresh(known);
        return;
    }
    g_autoptr(GArray) tids = world_list_threads(tasks->context.world, pid);
    for (guint i = 0; i < tids->len; i++)
        adopt_thread(tasks, (uint32_t)g_array_index(tids, pid_t, i));
}

static struct process *process_of(Tasks *tasks, const struct task_event *event)
{
    struct process *process = find(tasks->processes, event->pid);
    if (process)
        return process;
    uint32_t parent_pid = event->pid == tasks->command_pid ? tasks->command_parent : 0;
    return start_process(tasks, event->pid, parent_pid, event->time);
}

/* Tells a thread that ended before we could adopt it from one that is past its exit record. */
static bool is_in_known_code(const Tasks *tasks, const struct task_event *event)
{
    return find(tasks->processes, event->pid) &&
           (event->sample.stack_size > 0 || !event->sample.in_kernel);
}

struct thread *tasks_thread_of(Tasks *tasks, const struct task_event *event)
{
    struct thread *thread = find(tasks->threads, event->tid);
    if (!thread && !(thread = adopt_thread(tasks, event->tid)) && tasks->adopts &&
        event->kind == EVENT_SAMPLE && !is_in_known_code(tasks, event))
        return &tasks->dying_thread;
    if (!thread || thread->process->pid != event->pid)
        thread = start_thread(tasks, process_of(tasks, event), event->tid,
                              event->kind == EVENT_EXEC ? event->name : "", event->time);

    /* A name can be set by another thread. */
    if (!thread->running_since && !tasks->timing_stopped && event->kind != EVENT_NAME)
        thread->running_since = event->time;
    return thread;
}

static void apply_fork(Tasks *tasks, const struct task_event *event)
{
    const struct thread *parent = find(tasks->threads, event->parent.tid);
    if (!parent)
        parent = adopt_thread(tasks, event->parent.tid);
    g_autofree char *name = g_strdup(parent ? parent->name : "");
    struct process *process = event->pid == event->tid
                                  ? start_process(tasks, event->pid, event->parent.pid, event->time)
                                  : process_of(tasks, event);
    start_thread(tasks, process, event->tid, name, event->time);
    if (event->pid == event->tid)
        g_hash_table_add(tasks->heirs, process);
}

static void apply_name(Tasks *tasks, struct thread *thread, const struct task_event *event)
{
    g_strlcpy(thread->name, event->name, sizeof(thread->name));
    write_thread(tasks, thread, ETL_HOOK_THREAD_NAME, event->time);
}

/* A thread that execs takes over the leader's tid, and its old one gets no exit record. */
static void apply_exec(Tasks *tasks, const struct task_event *event)
{
    struct thread *thread = tasks_thread_of(tasks, event);
    end_threads_but(tasks, thread->process, thread, ETL_HOOK_THREAD_END, event->time);

    g_autofree char *known_line =
        event->pid == tasks->command_pid ? g_steal_pointer(&tasks->command_line) : NULL;
    g_hash_table_remove(tasks->heirs, thread->process);
    process_exec(thread->process, event->time, event->name,
                 known_line ? known_line : event->command_line);
    apply_name(tasks, thread, event);
}

static void apply_presence(Tasks *tasks, const struct task_event *event)
{
    const char *name = event->present.name;
    struct process *process = find(tasks->processes, event->pid);
    if (!process) {
        process = process_presume(&tasks->context, event->pid, event->present.parent_pid);
        g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(event->pid), process);
    }
    if (name && (event->pid == event->tid || !*process->name))
        process_rename(process, name);
    struct thread *thread = find(tasks->threads, event->tid);
    if (!thread || thread->process != process)
        start_thread(tasks, process, event->tid, name ? name : "", 0);
    else if (name)
        apply_name(tasks, thread, &(struct task_event){event->time, .name = name});
}

static void apply_exit(Tasks *tasks, struct thread *thread, uint64_t time)
{
    struct process *process = thread->process;
    end_thread(tasks, thread, ETL_HOOK_THREAD_END, time);
    if (process->thread_count == 0 && process->pid != tasks->command_pid)
        end_process(tasks, process, ETL_HOOK_PROCESS_END, time, ETL_NO_EXIT_STATUS);
}

static void apply_mappings(Tasks *tasks, const struct task_event *event)
{
    struct process *process = process_of(tasks, event);
    if (event->kind == EVENT_LISTING)
        process_take_listing(process, &event->listing);
    else
        process_map(process, event->time, &event->mmap);
    if (process->unconfirmed_line)
        g_hash_table_add(tasks->unconfirmed, process);
}

void tasks_apply(Tasks *tasks, const struct task_event *event)
{
    bool is_of_mappings = event->kind == EVENT_MMAP || event->kind == EVENT_LISTING;
    struct thread *thread = find(tasks->threads, event->tid);
    if (!thread && event->tid &&
        (is_of_mappings || event->kind == EVENT_SWITCH_IN || event->kind == EVENT_CHARGE))
        thread = adopt_thread(tasks, event->tid);

    if (is_of_mappings) {
        apply_mappings(tasks, event);
    } else if (event->kind == EVENT_FORK) {
        apply_fork(tasks, event);
    } else if (event->kind == EVENT_PRESENT) {
        apply_presence(tasks, event);
    } else if (event->kind == EVENT_EXEC) {
        apply_exec(tasks, event);
    } else if (event->kind == EVENT_NAME) {
        apply_name(tasks, tasks_thread_of(tasks, event), event);
    } else if (event->kind == EVENT_EXIT && thread) {
        apply_exit(tasks, thread, event->time);
    } else if (event->kind == EVENT_CHARGE && thread) {
        thread->cpu_time = event->cpu_time;
    } else if (event->kind == EVENT_SWITCH_IN && thread && !tasks->timing_stopped) {
        thread->running_since = event->time;
        tasks->preempted_time +=
            thread->preempted_since ? event->time - thread->preempted_since : 0;
        thread->preempted_since = 0;
    } else if (event->kind == EVENT_SWITCH_OUT && thread) {
        charge(thread, event->time);
        thread->running_since = 0;
        thread->preempted_since = event->preempted ? event->time : 0;
        thread->blocked_at = event->preempted ? thread->blocked_at : event->time;
    }
}

static gboolean is_confirmed(void *process, void *unused, void *time)
{
    return process_confirm_command_line(process, *(uint64_t *)time);
}

static gboolean has_final_title(void *heir, void *unused, void *context)
{
    const Tasks *tasks = context;
    struct process *process = heir;
    bool is_final = process_look_for_title(process);
    if (process->unconfirmed_line)
        g_hash_table_add(tasks->unconfirmed, process);
    return is_final;
}

static void follow_unloading(Tasks *tasks, uint64_t time)
{
    bool is_due = time >= tasks->search_time + SEARCH_INTERVAL_NS;
    if (!is_due && !tasks->has_unloaded)
        return;
    tasks->search_time = is_due ? time : tasks->search_time;
    tasks->has_unloaded = false;
    GHashTableIter all;
    void *process;
    for (g_hash_table_iter_init(&all, tasks->processes);
         g_hash_table_iter_next(&all, NULL, &process);) {
        process_drop_unloaded(process);
        if (is_due)
            process_find_unloaded(process, time);
        tasks->has_unloaded |= ((struct process *)process)->unloaded->len > 0;
    }
}

void tasks_caught_up(Tasks *tasks, uint64_t time)
{
    follow_unloading(tasks, time);
    g_hash_table_foreach_remove(tasks->unconfirmed, is_confirmed, &time);
    g_hash_table_foreach_remove(tasks->heirs, has_final_title, tasks);
}

void tasks_write_cpu_times(Tasks *tasks, uint64_t time)
{
    g_autoptr(GPtrArray) threads = list_threads(tasks, NULL);
    write_times(tasks, (struct thread **)threads->pdata, threads->len, time);
    if (tasks->preempted_time)
        meta_write(tasks->context.writer, 0,
                   &(struct meta){META_CONTENTION, .contention.preempted = tasks->preempted_time});
    tasks->preempted_time = 0;
}

void tasks_stop_timing(Tasks *tasks, uint64_t time)
{
    tasks_write_cpu_times(tasks, time);
    tasks->timing_stopped = true;

    g_autoptr(GPtrArray) threads = list_threads(tasks, NULL);
    for (guint i = 0; i < threads->len; i++)
        ((struct thread *)threads->pdata[i])->running_since = 0;
}

void tasks_finish(Tasks *tasks, uint64_t time, int32_t command_status)
{
    struct process *command = find(tasks->processes, tasks->command_pid);
    /* It has ended before the recording began. */
    if (!command && command_status != ETL_NO_EXIT_STATUS) {
        command = start_process(tasks, tasks->command_pid, tasks->command_parent, time);
        process_exec(command, time, "", tasks->command_line);
    }
    if (command_status != ETL_NO_EXIT_STATUS)
        end_process(tasks, command, ETL_HOOK_PROCESS_END, time, command_status);

    g_autoptr(GList) survivors = g_hash_table_get_values(tasks->processes);
    for (GList *item = survivors; item; item = item->next)
        end_process(tasks, item->data, ETL_HOOK_PROCESS_DC_END, time, ETL_NO_EXIT_STATUS);
}
