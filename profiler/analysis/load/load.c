/* Reads a trace into a profile, in one pass over its records. */
#include "base/time_units.h"
#include "profiler/analysis/load/derive/off_cpu.h"
#include "profiler/analysis/load/derive/time_balance.h"
#include "profiler/analysis/load/late_names.h"
#include "profiler/analysis/load/load_counters.h"
#include "profiler/analysis/load/load_faults.h"
#include "profiler/analysis/load/load_marks.h"
#include "profiler/analysis/load/load_sources.h"
#include "profiler/analysis/load/load_totals.h"
#include "profiler/analysis/load/stack_loader.h"
#include "profiler/analysis/load/wait_loader.h"
#include "profiler/analysis/load/windows/stack_parts.h"
#include "profiler/analysis/model/spinning.h"

enum {
    WINDOWS_DEFAULT_PERIOD_NS = MS,
    RECENT_OWNERS = 1024, /* a stack of ours is at most a few records of each CPU late */
};

typedef struct loader {
    Profile *profile;
    CodeLoader *code;
    TaskLoader *tasks;
    StackLoader *stacks;
    StackParts *parts;
    WaitLoader *waits;
    GHashTable *files;
    GArray *open_spans;
    struct stack_owner recent[RECENT_OWNERS];
    size_t owner_count;
    GPtrArray *arrays;      /* of the meta record at hand */
    uint64_t pending_ticks; /* of our newest sample, until its stack has come or not; else 0 */
} Loader;

static void loader_clear(Loader *loader)
{
    g_ptr_array_unref(loader->arrays);
    g_hash_table_unref(loader->files);
    g_array_unref(loader->open_spans);
    wait_loader_free(loader->waits);
    stack_parts_free(loader->parts);
    stack_loader_free(loader->stacks);
    task_loader_free(loader->tasks);
    code_loader_free(loader->code);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static void resolve_pending(Loader *loader, const struct etl_stack *stack)
{
    if (loader->pending_ticks)
        stack_loader_resolve(loader->stacks,
                             profile_sample(loader->profile, loader->profile->samples->len - 1),
                             stack);
    loader->pending_ticks = 0;
}

static void load_sample(Loader *loader, const struct etl_record *record, uint64_t time)
{
    Profile *profile = loader->profile;
    struct etl_sample found;
    if (!etl_parse_sample(record, &found))
        return;

    struct sample sample = {
        .time = time,
        .address = found.address,
        .thread = task_loader_thread(loader->tasks, found.tid),
        .cpu = (uint16_t)record->cpu,
        .source = load_source_with_id(profile, found.source),
        .flags = profile->is_ours ? 0 : found.flags,
        .is_idle = !profile->is_ours && found.tid == 0 &&
                   !(found.flags & (ETL_SAMPLE_IN_DPC | ETL_SAMPLE_IN_ISR)),
    };
    struct profile_thread *thread = profile_thread(profile, sample.thread);
    sample.process_name = profile_process(profile, thread->process)->name;
    g_array_append_val(profile->samples, sample);

    profile_source(profile, sample.source)->samples += !sample.is_idle;
    if (sample.source == TIMER_SOURCE && !sample.is_idle) {
        thread->samples++;
        thread->untimed_samples++;
        profile->charges.untimed_samples++;
    }
    if (profile->is_ours)
        loader->pending_ticks = record->ticks;
    else
        stack_parts_expect(loader->parts, record->ticks,
                           &(struct stack_owner){time, OWNER_SAMPLE, profile->samples->len - 1,
                                                 sample.thread, record->cpu});
    wait_loader_sampled(loader->waits, &sample);
}

static void expect_stack(Loader *loader, const struct etl_record *record, struct stack_owner owner)
{
    if (owner.kind && loader->profile->is_ours)
        loader->recent[loader->owner_count++ % RECENT_OWNERS] = owner;
    else if (owner.kind)
        stack_parts_expect(loader->parts, record->ticks, &owner);
}

static void load_other_stack(Loader *loader, const struct etl_stack *stack)
{
    Profile *profile = loader->profile;
    uint64_t time = log_header_elapsed_ns(&profile->header, stack->owner_ticks);
    for (size_t age = 1; age <= MIN(loader->owner_count, RECENT_OWNERS) && stack->frame_size == 8;
         age++) {
        const struct stack_owner *owner =
            &loader->recent[(loader->owner_count - age) % RECENT_OWNERS];
        if (owner->time > time)
            continue;
        if (owner->time < time)
            return;
        uint32_t thread = task_loader_thread(loader->tasks, stack->tid);
        *stack_owner_place(profile, owner) =
            stack_loader_intern(loader->stacks, thread, time,
                                stack->frames.data + stack->frames.position, stack->depth);
        if (owner->kind == OWNER_WAKE)
            profile_wake(profile, owner->index)->thread = thread;
        return;
    }
}

static bool is_stack_hook(uint16_t hook)
{
    return hook == ETL_HOOK_STACK || (hook >= ETL_HOOK_KEY_DELETE && hook <= ETL_HOOK_KEY_USER);
}

static void load_stack(Loader *loader, const struct etl_record *record)
{
    struct etl_stack stack;
    if (!etl_parse_stack(record, &stack))
        return;
    if (!loader->profile->is_ours)
        stack_parts_add(loader->parts, record, &stack);
    else if (stack.owner_ticks == loader->pending_ticks)
        resolve_pending(loader, &stack);
    else
        load_other_stack(loader, &stack);
}

static bool shows_activity(uint16_t hook)
{
    enum {
        GROUP_DISK = 0x01,
        GROUP_TCP = 0x06,
        GROUP_UDP = 0x08,
    };
    static const uint16_t hooks[] = {
        ETL_HOOK_SWITCH,        ETL_HOOK_READY,       ETL_HOOK_HARD_FAULT,
        ETL_HOOK_PROCESS_START, ETL_HOOK_PROCESS_END, ETL_HOOK_THREAD_START,
        ETL_HOOK_THREAD_END,    ETL_HOOK_IMAGE_LOAD,  ETL_HOOK_IMAGE_UNLOAD};
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
        if (hook == hooks[i])
            return true;
    return hook >> 8 == GROUP_DISK || hook >> 8 == GROUP_TCP || hook >> 8 == GROUP_UDP;
}

static void load_kernel_record(Loader *loader, const struct etl_record *record, uint64_t time)
{
    uint16_t hook = record->hook;
    if (hook == ETL_HOOK_TIMER_SAMPLE || hook == ETL_HOOK_COUNTER_SAMPLE)
        load_sample(loader, record, time);
    else if (hook == ETL_HOOK_COLLECTION_START || hook == ETL_HOOK_COLLECTION_END)
        load_collection(loader->profile, record);
    else if (hook == ETL_HOOK_SWITCH)
        expect_stack(loader, record, wait_loader_switch(loader->waits, record, time));
    else if (hook == ETL_HOOK_READY)
        expect_stack(loader, record, wait_loader_ready(loader->waits, record, time));
    else if (hook == ETL_HOOK_COMPACT_SWITCHES)
        loader->profile->has_compact_switches = true;
    else if (hook == ETL_HOOK_HARD_FAULT)
        expect_stack(loader, record,
                     load_fault(loader->profile, loader->tasks, loader->files, record, time));
    else if (etl_is_file_name(hook))
        load_file_name(loader->profile, loader->files, record);
    else if (hook == ETL_HOOK_GROUP_MASKS)
        load_group_masks(loader->profile, record->payload);
    else
        task_loader_apply_kernel(loader->tasks, record, time);
    if (hook != ETL_HOOK_TIMER_SAMPLE && shows_activity(hook))
        loader->profile->last_activity = time;
}

static bool load_meta(Loader *loader, const struct etl_record *record, uint64_t time,
                      GError **error)
{
    Profile *profile = loader->profile;
    struct meta meta;
    g_ptr_array_set_size(loader->arrays, 0);
    if (!meta_parse(record, profile->text, loader->arrays, &meta))
        return true;

    if (meta.kind == META_FORMAT && meta.format.version > META_FORMAT_VERSION) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "was written by %s in format %u; this version reads up to format %u",
                    meta.format.writer, meta.format.version, META_FORMAT_VERSION);
        return false;
    }
    profile->is_ours |= profile->samples->len == 0;
    code_loader_apply(loader->code, &meta);
    task_loader_apply_meta(loader->tasks, &meta, time);
    wait_loader_apply_meta(loader->waits, &meta, time);
    if (meta.kind == META_MARK)
        load_mark(profile, loader->tasks, loader->stacks, loader->open_spans, &meta.mark);
    load_counters_apply(profile, &meta, time);
    load_totals(profile, &meta, time);
    return true;
}

static bool load_record(Loader *loader, const struct etl_record *record, GError **error)
{
    if (record->kind == ETL_RECORD_KERNEL && is_stack_hook(record->hook)) {
        load_stack(loader, record);
        return true;
    }
    resolve_pending(loader, NULL);

    uint64_t time = log_header_elapsed_ns(&loader->profile->header, record->ticks);
    loader->profile->duration = MAX(loader->profile->duration, time);
    if (record->kind != ETL_RECORD_KERNEL)
        return load_meta(loader, record, time, error);
    load_kernel_record(loader, record, time);
    return true;
}

static void finish_windows_trace(Loader *loader)
{
    Profile *profile = loader->profile;
    struct source *timer = profile_source(profile, TIMER_SOURCE);
    for (guint i = 0; !timer->period && i < profile->samples->len; i++)
        if (profile_sample(profile, i)->source == TIMER_SOURCE)
            timer->period = WINDOWS_DEFAULT_PERIOD_NS;
    profile->losses.records = profile->header.events_lost;
    profile->finished = profile->header.end_time != 0 && profile->damage.buffers > 1 &&
                        profile->damage.buffers >= profile->header.buffers_written;
    /* The rundown is written after the trace's end. */
    if (profile->finished && profile->header.end_time > profile->header.start_time)
        profile->duration = (profile->header.end_time - profile->header.start_time) * 100;
    stack_parts_join(loader->parts);
}

static Profile *load_once(const char *path, char *const *symbol_paths, GeneratedNames *generated,
                          GError **error)
{
    g_autoptr(EtlReader) reader = etl_reader_open(path, error);
    if (!reader)
        return NULL;

    g_autoptr(Profile) profile = profile_new();
    profile->header = *etl_reader_header(reader);
    profile->access = etl_reader_access(reader);
    g_auto(Loader) loader = {.profile = profile, .arrays = g_ptr_array_new_with_free_func(g_free)};
    loader.code = code_loader_new(profile, generated);
    loader.tasks = task_loader_new(profile, loader.code);
    loader.stacks = stack_loader_new(profile, loader.code, loader.tasks);
    loader.parts = stack_parts_new(profile, loader.code, loader.tasks);
    loader.waits = wait_loader_new(profile, loader.code, loader.tasks, loader.stacks);
    loader.files = g_hash_table_new(NULL, NULL);
    loader.open_spans = g_array_new(false, false, sizeof(uint32_t));

    for (const struct etl_record *record; (record = etl_reader_next(reader));) {
        if (etl_reader_missed_changes(reader) && profile->is_ours)
            task_loader_miss_changes(loader.tasks, profile->duration);
        if (!load_record(&loader, record, error)) {
            g_prefix_error(error, "%s ", path);
            return NULL;
        }
    }
    resolve_pending(&loader, NULL);
    profile->damage = *etl_reader_damage(reader);
    /* If the record that says so is lost, samples in the kernel must not be called impossible. */
    profile->recording.kernel_sampled |= profile->is_ours && !profile->recording.command;
    if (!profile->is_ours)
        finish_windows_trace(&loader);
    profile->symbol_paths = g_strdupv((char **)symbol_paths);
    if (symbol_paths)
        late_names_add(profile, loader.code, symbol_paths);
    code_loader_finish(loader.code);
    load_counters_finish(profile);
    wait_loader_finish(loader.waits);
    task_loader_finish(loader.tasks);
    load_faults_finish(profile, loader.files);
    load_marks_finish(profile);
    account_settle(profile);
    off_cpu_settle(profile);
    spinning_settle(profile);
    load_sources_finish(profile);
    return g_steal_pointer(&profile);
}

Profile *profile_load_named(const char *path, char *const *symbol_paths, GError **error)
{
    g_autoptr(GeneratedNames) generated = generated_names_new();
    Profile *profile = load_once(path, symbol_paths, generated, error);
    if (!profile || !generated_names_have_reuse(generated))
        return profile;
    profile_free(profile);
    return load_once(path, symbol_paths, generated, error);
}

Profile *profile_load(const char *path, GError **error)
{
    return profile_load_named(path, NULL, error);
}
