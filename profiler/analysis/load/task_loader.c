#include "profiler/analysis/load/task_loader.h"

#include "base/pair_map.h"
#include "profiler/analysis/load/name_doubts.h"
#include "profiler/trace/kernel_records.h"

struct past_space {
    uint64_t until;
    AddressSpace *space;
};

struct memory {
    AddressSpace *space;
    uint64_t version;
    GArray *past; /* NULL, or in time order */
};

struct task_loader {
    Profile *profile;
    CodeLoader *code;
    GHashTable *processes, *threads; /* index by pid, by tid */
    GArray *memories;                /* by process index */
    uint64_t last_totals;            /* their time */
    uint64_t resumed;                /* the end of the last gap, or NO_TIME */
    struct pair_map images;          /* the latest + 1, by address and process */
    NameDoubts *doubts;
};

static void past_space_clear(void *data)
{
    address_space_free(((struct past_space *)data)->space);
}

static void memory_clear(void *data)
{
    struct memory *memory = data;
    g_clear_pointer(&memory->space, address_space_free);
    g_clear_pointer(&memory->past, g_array_unref);
    memory->version++;
}

TaskLoader *task_loader_new(Profile *profile, CodeLoader *code)
{
    TaskLoader *tasks = g_new(TaskLoader, 1);
    *tasks = (TaskLoader){profile,
                          code,
                          g_hash_table_new(NULL, NULL),
                          g_hash_table_new(NULL, NULL),
                          g_array_new(false, true, sizeof(struct memory)),
                          .resumed = NO_TIME,
                          .doubts = name_doubts_new()};
    g_array_set_clear_func(tasks->memories, memory_clear);
    g_array_set_size(tasks->memories, 1);
    return tasks;
}

void task_loader_free(TaskLoader *tasks)
{
    g_hash_table_unref(tasks->processes);
    g_hash_table_unref(tasks->threads);
    g_array_unref(tasks->memories);
    pair_map_clear(&tasks->images);
    name_doubts_free(tasks->doubts);
    g_free(tasks);
}

static uint32_t find(GHashTable *table, uint32_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(id)));
}

static struct memory *memory_of(const TaskLoader *tasks, uint32_t process)
{
    return &g_array_index(tasks->memories, struct memory, process);
}

static uint32_t open_process(TaskLoader *tasks, uint32_t pid, uint64_t start)
{
    struct profile_process process = *profile_process(tasks->profile, 0);
    process.pid = pid;
    process.start = start;
    if (pid == 0 && tasks->profile->tells.system == SYSTEM_WINDOWS)
        process.name = "Idle";
    uint32_t index = PROFILE_ADD(tasks->profile->tasks.processes, process);
    g_array_set_size(tasks->memories, index + 1);
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), GUINT_TO_POINTER(index));
    return index;
}

uint32_t task_loader_process(TaskLoader *tasks, uint32_t pid)
{
    uint32_t index = find(tasks->processes, pid);
    return index ? index : open_process(tasks, pid, tasks->resumed);
}

static uint32_t open_thread(TaskLoader *tasks, uint32_t tid, uint64_t start)
{
    uint32_t index = PROFILE_ADD(
        tasks->profile->tasks.threads,
        (struct profile_thread){.tid = tid, .name = "", .start = start, .end = NO_TIME});
    g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(index));
    return index;
}

uint32_t task_loader_thread(TaskLoader *tasks, uint32_t tid)
{
    uint32_t index = find(tasks->threads, tid);
    if (index)
        return index;
    index = open_thread(tasks, tid, tasks->resumed);
    profile_thread(tasks->profile, index)->was_found = true;
    if (tid == 0 && tasks->profile->tells.system == SYSTEM_WINDOWS) {
        profile_thread(tasks->profile, index)->name = "Idle";
        task_loader_place_thread(tasks, index, 0);
    }
    return index;
}

void task_loader_place_thread(TaskLoader *tasks, uint32_t thread, uint32_t pid)
{
    if (!profile_thread(tasks->profile, thread)->process)
        profile_thread(tasks->profile, thread)->process = task_loader_process(tasks, pid);
}

static void load_process(TaskLoader *tasks, const struct etl_record *record, uint64_t time)
{
    Profile *profile = tasks->profile;
    struct etl_process found;
    if (!etl_parse_process(record, profile->text, &found))
        return;

    bool starts = record->hook == ETL_HOOK_PROCESS_START;
    uint32_t index =
        starts ? open_process(tasks, found.pid, time) : task_loader_process(tasks, found.pid);
    struct profile_process *process = profile_process(profile, index);
    process->parent_pid = found.parent_pid;
    /* A parent is older than its child, which also keeps the tree free of loops. */
    uint32_t parent = find(tasks->processes, found.parent_pid);
    if (!process->parent && parent < index && profile_process(profile, parent)->end == NO_TIME)
        process->parent = parent;
    process->command_line = *found.command_line ? found.command_line : NULL;
    name_doubts_settle(tasks->doubts, index, time, g_str_equal(found.name, process->name));
    if (*found.name)
        process->name = found.name;
    if (starts && profile->tells.system == SYSTEM_LINUX)
        process->executable =
            profile_process(profile, find(tasks->processes, found.parent_pid))->executable;

    if (record->hook == ETL_HOOK_PROCESS_END) {
        process->end = time;
        process->exit_status = found.exit_status;
        if (profile->tells.system == SYSTEM_LINUX)
            memory_clear(memory_of(tasks, index));
    }
}

static void load_thread(TaskLoader *tasks, const struct etl_record *record, uint64_t time)
{
    struct etl_thread found;
    if (!etl_parse_thread(record, tasks->profile->text, &found))
        return;

    uint32_t index = record->hook == ETL_HOOK_THREAD_START ? open_thread(tasks, found.tid, time)
                                                           : task_loader_thread(tasks, found.tid);
    task_loader_place_thread(tasks, index, found.pid);
    struct profile_thread *thread = profile_thread(tasks->profile, index);
    if (*found.name)
        thread->name = found.name;
    if (record->hook == ETL_HOOK_THREAD_END)
        thread->end = time;
}

static void add_mapping(struct memory *memory, const struct mapping *mapping)
{
    if (!memory->space)
        memory->space = address_space_new();
    address_space_add(memory->space, mapping);
    memory->version++;
}

/* A rundown mentions again what is known, and an unload can be the first mention. */
static void list_image(TaskLoader *tasks, uint32_t process, const struct mapping *mapping,
                       uint64_t start, uint64_t end)
{
    Profile *profile = tasks->profile;
    uint32_t *number = pair_map_slot(&tasks->images, mapping->start, process);
    const struct image *known = *number ? profile_image(profile, *number - 1) : NULL;
    if (!known || known->module != mapping->module || start != NO_TIME)
        *number = PROFILE_ADD(profile->tasks.images,
                              (struct image){mapping->start, mapping->end - mapping->start,
                                             mapping->file_offset, start, NO_TIME, process,
                                             mapping->module}) +
                  1;
    if (end != NO_TIME)
        profile_image(profile, *number - 1)->end = end;
}

/* Any mention shows that the image was there. One that it replaces is kept for earlier samples. */
static void load_windows_image(TaskLoader *tasks, const struct etl_record *record, uint64_t time)
{
    struct etl_image image;
    if (tasks->profile->tells.system == SYSTEM_LINUX ||
        !etl_parse_image(record, tasks->profile->text, &image))
        return;

    struct mapping mapping = {image.base, image.base + image.size, 0,
                              code_loader_image(tasks->code, image.path, image.pid == 0), true};
    list_image(tasks, image.pid ? task_loader_process(tasks, image.pid) : 0, &mapping,
               record->hook == ETL_HOOK_IMAGE_LOAD ? time : NO_TIME,
               record->hook == ETL_HOOK_IMAGE_UNLOAD ? time : NO_TIME);
    if (image.pid == 0) {
        address_space_add(code_loader_kernel_space(tasks->code), &mapping);
        return;
    }
    struct memory *memory = memory_of(tasks, task_loader_process(tasks, image.pid));
    if (memory->space && address_space_conflicts(memory->space, &mapping)) {
        if (!memory->past) {
            memory->past = g_array_new(false, false, sizeof(struct past_space));
            g_array_set_clear_func(memory->past, past_space_clear);
        }
        struct past_space past = {time, address_space_copy(memory->space)};
        g_array_append_val(memory->past, past);
    }
    add_mapping(memory, &mapping);
}

void task_loader_apply_kernel(TaskLoader *tasks, const struct etl_record *record, uint64_t time)
{
    uint16_t hook = record->hook;
    if (hook >= ETL_HOOK_PROCESS_START && hook <= ETL_HOOK_PROCESS_DC_END)
        load_process(tasks, record, time);
    else if ((hook >= ETL_HOOK_THREAD_START && hook <= ETL_HOOK_THREAD_DC_END) ||
             hook == ETL_HOOK_THREAD_NAME)
        load_thread(tasks, record, time);
    else if ((hook >= ETL_HOOK_IMAGE_UNLOAD && hook <= ETL_HOOK_IMAGE_DC_END) ||
             hook == ETL_HOOK_IMAGE_LOAD)
        load_windows_image(tasks, record, time);
}

static void load_thread_times(TaskLoader *tasks, const struct meta_thread_times *record,
                              uint64_t time)
{
    for (size_t i = 0; i < MIN(record->tids.count, record->times.count); i++) {
        uint32_t index = task_loader_thread(tasks, ((const uint32_t *)record->tids.items)[i]);
        struct profile_thread *thread = profile_thread(tasks->profile, index);
        uint64_t total = ((const uint64_t *)record->times.items)[i];
        uint64_t covered =
            thread->switched_time + profile_timer_time(tasks->profile, thread->untimed);
        uint64_t from = MAX(tasks->last_totals, thread->start == NO_TIME ? 0 : thread->start);
        if (total > covered)
            (void)PROFILE_ADD(tasks->profile->charges.shortfalls,
                              (struct shortfall){MIN(from, time), time, total - covered, index});
        thread->switched_time = total;
        if (i < record->cpus.count)
            thread->cpus = MAX(thread->cpus, ((const uint32_t *)record->cpus.items)[i]);
        thread->untimed = (struct period_sum){0};
    }
}

/* Nothing is known of a task's life during a gap, so it has one life on each side. */
static void end_all_tasks(TaskLoader *tasks, uint64_t time)
{
    Profile *profile = tasks->profile;
    for (guint i = 1; i < profile->tasks.threads->len; i++)
        if (profile_thread(profile, i)->end == NO_TIME)
            profile_thread(profile, i)->end = time;
    for (guint i = 1; i < profile->tasks.processes->len; i++) {
        if (profile_process(profile, i)->end == NO_TIME)
            profile_process(profile, i)->end = time;
        memory_clear(memory_of(tasks, i));
    }
    g_hash_table_remove_all(tasks->threads);
    g_hash_table_remove_all(tasks->processes);
}

void task_loader_apply_meta(TaskLoader *tasks, const struct meta *meta, uint64_t time)
{
    if (meta->kind == META_MAPPING) {
        const struct meta_mapping *found = &meta->mapping;
        uint32_t process = found->pid == KERNEL_PID ? 0 : task_loader_process(tasks, found->pid);
        struct mapping mapping = {found->start, found->start + found->size, found->file_offset,
                                  code_loader_module(tasks->code, found->module), true};
        if (process)
            add_mapping(memory_of(tasks, process), &mapping);
        else
            address_space_add(code_loader_kernel_space(tasks->code), &mapping);
        list_image(tasks, process, &mapping, time, NO_TIME);
    } else if (meta->kind == META_EXEC || meta->kind == META_PROGRAM) {
        uint32_t index = task_loader_process(tasks, meta->program.pid);
        profile_process(tasks->profile, index)->executable =
            meta->kind == META_PROGRAM ? meta->program.executable : NULL;
        if (meta->kind == META_EXEC) {
            memory_clear(memory_of(tasks, index));
            name_doubts_settle(tasks->doubts, index, time, false);
        }
    } else if (meta->kind == META_CGROUP) {
        uint32_t index = task_loader_process(tasks, meta->cgroup.pid);
        profile_process(tasks->profile, index)->cgroup = meta->cgroup.path;
    } else if (meta->kind == META_THREAD_TIMES) {
        load_thread_times(tasks, &meta->thread_times, time);
    } else if (meta->kind == META_CPU_TIME) {
        tasks->last_totals = time;
    } else if (meta->kind == META_GAP) {
        end_all_tasks(tasks, time - MIN(meta->gap.time, time));
        tasks->resumed = tasks->last_totals = time;
    }
}

void task_loader_miss_changes(TaskLoader *tasks, uint64_t time)
{
    GHashTableIter all;
    void *process;
    for (g_hash_table_iter_init(&all, tasks->processes);
         g_hash_table_iter_next(&all, NULL, &process);) {
        memory_clear(memory_of(tasks, GPOINTER_TO_UINT(process)));
        name_doubts_raise(tasks->doubts, GPOINTER_TO_UINT(process), time);
    }
}

void task_loader_finish(TaskLoader *tasks)
{
    name_doubts_apply(tasks->doubts, tasks->profile);
}

const AddressSpace *task_loader_space(const TaskLoader *tasks, uint32_t process, uint64_t time)
{
    const struct memory *memory = memory_of(tasks, process);
    for (guint i = 0; memory->past && i < memory->past->len; i++)
        if (time < g_array_index(memory->past, struct past_space, i).until)
            return g_array_index(memory->past, struct past_space, i).space;
    return memory->space;
}

uint64_t task_loader_space_version(const TaskLoader *tasks, uint32_t process)
{
    return memory_of(tasks, process)->version;
}
