#include "profiler/analysis/load/record_loader.h"

#include "profiler/analysis/load/from_windows/windows_trace.h"
#include "profiler/analysis/load/load_abilities.h"
#include "profiler/analysis/load/load_counters.h"
#include "profiler/analysis/load/load_faults.h"
#include "profiler/analysis/load/load_marks.h"
#include "profiler/analysis/load/load_sources.h"
#include "profiler/analysis/load/load_totals.h"

#define LONGEST_PERIOD (UINT64_C(1) << 40) /* so that a damaged one cannot overflow a sum */

void record_loader_init(RecordLoader *loader, Profile *profile, GeneratedNames *generated)
{
    *loader = (RecordLoader){.profile = profile, .arrays = g_ptr_array_new_with_free_func(g_free)};
    loader->code = code_loader_new(profile, generated);
    loader->tasks = task_loader_new(profile, loader->code);
    loader->stacks = stack_loader_new(profile, loader->code, loader->tasks);
    loader->parts = stack_parts_new(profile, loader->code, loader->tasks);
    loader->waits = wait_loader_new(profile, loader->code, loader->tasks, loader->stacks);
    loader->files = g_hash_table_new(NULL, NULL);
    loader->open_spans = g_array_new(false, false, sizeof(uint32_t));
}

void record_loader_clear(RecordLoader *loader)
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

static void resolve_pending(RecordLoader *loader, const struct etl_stack *stack)
{
    if (loader->pending_ticks)
        stack_loader_resolve(
            loader->stacks,
            profile_sample(loader->profile, loader->profile->sampling.samples->len - 1), stack);
    loader->pending_ticks = 0;
}

static void add_sample(Profile *profile, const struct sample *sample, uint64_t own_period)
{
    guint index = PROFILE_ADD(profile->sampling.samples, *sample);
    if (own_period)
        g_array_append_vals(g_array_set_size(profile->sampling.periods, index), &own_period, 1);
    if (sample->is_idle)
        return;
    struct source *source = profile_source(profile, sample->source);
    source->samples++;
    period_sum_add(&source->sampled, own_period);
    if (sample->source == TIMER_SOURCE) {
        struct profile_thread *thread = profile_thread(profile, sample->thread);
        thread->samples++;
        cpu_set_add(&thread->sampled_on, sample->cpu);
        thread->cpus = MAX(thread->cpus, thread->sampled_on.count);
        period_sum_add(&thread->sampled, own_period);
        period_sum_add(&thread->untimed, own_period);
        period_sum_add(&profile->charges.untimed, own_period);
    }
}

static void load_sample(RecordLoader *loader, const struct etl_record *record, uint64_t time)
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
        .source = load_sources_index(profile, found.source),
        .flags = profile->tells.system == SYSTEM_LINUX ? 0 : found.flags,
        .is_idle = profile->tells.system == SYSTEM_WINDOWS && found.tid == 0 &&
                   !(found.flags & (ETL_SAMPLE_IN_DPC | ETL_SAMPLE_IN_ISR)),
    };
    struct profile_thread *thread = profile_thread(profile, sample.thread);
    sample.process_name = profile_process(profile, thread->process)->name;
    add_sample(profile, &sample,
               profile->tells.system == SYSTEM_LINUX ? MIN(found.period, LONGEST_PERIOD) : 0);

    if (profile->tells.system == SYSTEM_LINUX)
        loader->pending_ticks = record->ticks;
    else
        stack_parts_expect(loader->parts, record->ticks,
                           &(struct stack_owner){time, OWNER_SAMPLE,
                                                 profile->sampling.samples->len - 1, sample.thread,
                                                 record->cpu});
    wait_loader_sampled(loader->waits, &sample);
}

static void expect_stack(RecordLoader *loader, const struct etl_record *record,
                         struct stack_owner owner)
{
    if (owner.kind && loader->profile->tells.system == SYSTEM_LINUX)
        loader->recent[loader->owner_count++ % RECENT_OWNERS] = owner;
    else if (owner.kind)
        stack_parts_expect(loader->parts, record->ticks, &owner);
}

static void load_other_stack(RecordLoader *loader, const struct etl_stack *stack)
{
    Profile *profile = loader->profile;
    uint64_t time = log_header_elapsed_ns(&profile->file.header, stack->owner_ticks);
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

static void load_stack(RecordLoader *loader, const struct etl_record *record)
{
    struct etl_stack stack;
    if (!etl_parse_stack(record, &stack))
        return;
    if (loader->profile->tells.system == SYSTEM_WINDOWS)
        stack_parts_add(loader->parts, record, &stack);
    else if (stack.owner_ticks == loader->pending_ticks)
        resolve_pending(loader, &stack);
    else
        load_other_stack(loader, &stack);
}

static void load_kernel_record(RecordLoader *loader, const struct etl_record *record, uint64_t time)
{
    uint16_t hook = record->hook;
    if (hook == ETL_HOOK_TIMER_SAMPLE || hook == ETL_HOOK_COUNTER_SAMPLE)
        load_sample(loader, record, time);
    else if (hook == ETL_HOOK_COLLECTION_START || hook == ETL_HOOK_COLLECTION_END)
        load_sources_collection(loader->profile, record);
    else if (hook == ETL_HOOK_SWITCH)
        expect_stack(loader, record, wait_loader_switch(loader->waits, record, time));
    else if (hook == ETL_HOOK_READY)
        expect_stack(loader, record, wait_loader_ready(loader->waits, record, time));
    else if (hook == ETL_HOOK_COMPACT_SWITCHES)
        loader->profile->waiting.has_compact_switches = true;
    else if (hook == ETL_HOOK_HARD_FAULT)
        expect_stack(loader, record,
                     load_faults_add(loader->profile, loader->tasks, loader->files, record, time));
    else if (etl_is_file_name(hook))
        load_faults_name_file(loader->profile, loader->files, record);
    else if (hook == ETL_HOOK_GROUP_MASKS)
        load_sources_group_masks(loader->profile, record->payload);
    else
        task_loader_apply_kernel(loader->tasks, record, time);
    if (hook != ETL_HOOK_TIMER_SAMPLE && windows_trace_shows_activity(hook))
        loader->profile->extent.last_activity = time;
}

static bool load_meta(RecordLoader *loader, const struct etl_record *record, uint64_t time,
                      GError **error)
{
    Profile *profile = loader->profile;
    struct meta meta;
    g_ptr_array_set_size(loader->arrays, 0);
    if (!meta_parse(record, profile->text, loader->arrays, &meta))
        return true;

    if (meta.kind == META_FORMAT && meta.format.version > META_FORMAT_NEWEST) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "was written by %s in format %u; this version reads up to format %u",
                    meta.format.writer, meta.format.version, META_FORMAT_NEWEST);
        return false;
    }
    load_abilities_apply_meta(profile, &meta);
    code_loader_apply(loader->code, &meta);
    task_loader_apply_meta(loader->tasks, &meta, time);
    wait_loader_apply_meta(loader->waits, &meta, time);
    if (meta.kind == META_MARK)
        load_marks_add(profile, loader->tasks, loader->stacks, loader->open_spans, &meta.mark);
    load_counters_apply(profile, &meta, time);
    load_totals(profile, &meta, time);
    return true;
}

static bool load_record(RecordLoader *loader, const struct etl_record *record, GError **error)
{
    if (record->kind == ETL_RECORD_KERNEL && is_stack_hook(record->hook)) {
        load_stack(loader, record);
        return true;
    }
    resolve_pending(loader, NULL);

    uint64_t time = log_header_elapsed_ns(&loader->profile->file.header, record->ticks);
    loader->profile->extent.duration = MAX(loader->profile->extent.duration, time);
    if (record->kind != ETL_RECORD_KERNEL)
        return load_meta(loader, record, time, error);
    load_kernel_record(loader, record, time);
    return true;
}

bool record_loader_read(RecordLoader *loader, EtlReader *reader, GError **error)
{
    Profile *profile = loader->profile;
    profile->file.header = *etl_reader_header(reader);
    profile->file.access = etl_reader_access(reader);
    load_abilities_begin(profile);
    for (const struct etl_record *record; (record = etl_reader_next(reader));) {
        if (etl_reader_missed_changes(reader) && profile->tells.system == SYSTEM_LINUX)
            task_loader_miss_changes(loader->tasks, profile->extent.duration);
        if (!load_record(loader, record, error))
            return false;
    }
    resolve_pending(loader, NULL);
    profile->file.damage = *etl_reader_damage(reader);
    return true;
}
