#include "profiler/analysis/load/load_faults.h"

#include "profiler/analysis/load/load_abilities.h"

struct stack_owner load_faults_add(Profile *profile, TaskLoader *tasks, GHashTable *files,
                                   const struct etl_record *record, uint64_t time)
{
    struct etl_fault found;
    if (!etl_parse_fault(record, &found))
        return (struct stack_owner){0};
    load_abilities_see(profile, ETL_HOOK_HARD_FAULT);
    uint32_t thread = task_loader_thread(tasks, found.tid);
    uint64_t start = log_header_elapsed_ns(&profile->file.header, found.start_ticks);
    struct fault fault = {.time = time,
                          .duration = start < time ? time - start : NO_TIME,
                          .address = found.address,
                          .file_offset = found.file_offset,
                          .file_key = found.file_key,
                          .file = g_hash_table_lookup(files, GSIZE_TO_POINTER(found.file_key)),
                          .process_name = profile_process_of(profile, thread)->name,
                          .thread = thread,
                          .bytes = found.bytes,
                          .cpu = (uint16_t)record->cpu};
    return (struct stack_owner){time, OWNER_FAULT, PROFILE_ADD(profile->paging.faults, fault),
                                thread, record->cpu};
}

void load_faults_name_file(Profile *profile, GHashTable *files, const struct etl_record *record)
{
    struct etl_file file;
    if (etl_parse_file(record, profile->text, &file))
        g_hash_table_insert(files, GSIZE_TO_POINTER(file.key), (void *)file.path);
}

void load_faults_finish(Profile *profile, GHashTable *files)
{
    uint32_t no_stack = 0;
    for (guint i = 0; i < profile->paging.faults->len; i++) {
        struct fault *fault = profile_fault(profile, i);
        if (!fault->file)
            fault->file = g_hash_table_lookup(files, GSIZE_TO_POINTER(fault->file_key));
        if (profile->tells.system == SYSTEM_WINDOWS)
            fault->process_name = profile_process_of(profile, fault->thread)->name;
        if (!fault->stack)
            fault->stack = no_stack =
                no_stack ? no_stack : profile_add_marker(profile, "[no stack]");
    }
    profile->paging.fault_totals.major =
        MAX(profile->paging.fault_totals.major, profile->paging.faults->len);
}
