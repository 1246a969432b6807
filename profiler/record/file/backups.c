#include "profiler/record/file/backups.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/trace/etl_reader.h"
#include "profiler/trace/kernel_records.h"

enum {
    /* A program that does nothing takes a few milliseconds to start. */
    LEAST_SAMPLED_NS = 10 * MS,
    LEAST_WAITING_NS = 100 * MS,
    PLENTY_OF_SAMPLES = 200,
};

/* It has samples, or waits, or counts from `stat` of a command that did not fail. */
static bool holds_something(const char *path)
{
    g_autoptr(EtlReader) reader = etl_reader_open(path, NULL);
    if (!reader) /* one that is closed to us, or past a limit, gets the benefit of the doubt */
        return etl_file_is_trace(path) || (access(path, R_OK) < 0 && errno == EACCES);

    g_autoptr(GStringChunk) text = g_string_chunk_new(1024);
    unsigned samples = 0;
    uint64_t period = 0;
    uint64_t sampled_time = 0;
    bool is_sampled = false;
    bool has_waits = false;
    bool has_failed = false;
    for (const struct etl_record *record; (record = etl_reader_next(reader));) {
        struct etl_process process;
        struct etl_collection collection;
        uint16_t hook = record->kind == ETL_RECORD_KERNEL ? record->hook : 0;
        samples += hook == ETL_HOOK_TIMER_SAMPLE || hook == ETL_HOOK_COUNTER_SAMPLE;
        if (hook == ETL_HOOK_COLLECTION_START && etl_parse_collection(record, text, &collection) &&
            collection.source == ETL_SOURCE_TIMER)
            period = collection.interval * UINT64_C(100);
        sampled_time += hook == ETL_HOOK_TIMER_SAMPLE ? period : 0;
        is_sampled |= hook == ETL_HOOK_COLLECTION_START;
        has_waits |= hook == ETL_HOOK_SWITCH;
        if (hook == ETL_HOOK_PROCESS_END && etl_parse_process(record, text, &process))
            has_failed = process.exit_status != 0;
        if (sampled_time >= LEAST_SAMPLED_NS || samples >= PLENTY_OF_SAMPLES ||
            (has_waits &&
             log_header_elapsed_ns(etl_reader_header(reader), record->ticks) >= LEAST_WAITING_NS))
            return true;
    }
    return !is_sampled && !has_failed;
}

/* Of one that we may not read, only its name tells. */
static bool is_foreign(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return false;
    if (access(path, R_OK) < 0)
        return !g_regex_match_simple("\\.etl(\\.old|\\.older)?$", path, 0, 0);
    return !etl_file_is_trace(path);
}

char *backups_survey(struct backups *backups, const char *path)
{
    backups->old = g_strconcat(path, ".old", NULL);
    backups->older = g_strconcat(path, ".older", NULL);
    if (is_foreign(path))
        return g_strdup("it is not a trace. Move it away, or choose another name with -o.");
    if (g_file_test(path, G_FILE_TEST_EXISTS) && is_foreign(backups->old))
        return g_strdup_printf("its backup would replace '%s', which is not a trace. Move that "
                               "away, or choose another name with -o.",
                               backups->old);
    backups->last_is_good = holds_something(path);
    backups->old_is_good = holds_something(backups->old);
    return NULL;
}

void backups_clear(struct backups *backups)
{
    g_free(backups->old);
    g_free(backups->older);
}

bool backups_rotate(const struct backups *backups, const char *path)
{
    if (backups->old_is_good && !backups->last_is_good)
        return true;
    if (backups->old_is_good && !is_foreign(backups->older))
        (void)rename(backups->old, backups->older);
    return rename(path, backups->old) == 0 || errno == ENOENT;
}

void backups_trim(const struct backups *backups, const char *path)
{
    if (etl_file_is_trace(backups->older) && holds_something(path))
        unlink(backups->older);
}
