#include "profiler/trace/ledger.h"

#include "profiler/trace/kernel_records.h"
#include "profiler/trace/meta.h"

/* Each kind of record must be given its fate here, so a new one does not compile until it has. */
#pragma GCC diagnostic error "-Wswitch-enum"

#define ANOTHER_SLOT UINT64_MAX /* the record replaces none */

enum owner_kind {
    OWNER_TRACE,
    OWNER_PROCESS,
    OWNER_MEMORY,
    OWNER_THREAD,
    OWNER_MODULE,
};

enum {
    HOOK_POSITION = 6
};

struct entry {
    uint64_t sequence;
    GByteArray *bytes;
};

struct ledger {
    GHashTable *owners; /* of each, its entries by slot */
    uint64_t sequence;
    Baseline *totals;
};

static void entry_free(void *data)
{
    g_byte_array_unref(((struct entry *)data)->bytes);
    g_free(data);
}

Ledger *ledger_new(void)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .owners = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .totals = baseline_new()};
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_hash_table_unref(ledger->owners);
    baseline_free(ledger->totals);
    g_free(ledger);
}

static void *owner(enum owner_kind kind, uint32_t id)
{
    return GSIZE_TO_POINTER((uint64_t)kind << 32 | id);
}

/* A record that replaces another takes its place in the order, except among mappings. */
static void keep(Ledger *ledger, enum owner_kind kind, uint32_t id, uint64_t slot,
                 const struct etl_record *record)
{
    GHashTable *entries = g_hash_table_lookup(ledger->owners, owner(kind, id));
    if (!entries) {
        entries = g_hash_table_new_full(NULL, NULL, NULL, entry_free);
        g_hash_table_insert(ledger->owners, owner(kind, id), entries);
    }
    ledger->sequence++;
    void *key = GSIZE_TO_POINTER(slot == ANOTHER_SLOT ? ~ledger->sequence : slot);
    const struct entry *old = kind == OWNER_MEMORY ? NULL : g_hash_table_lookup(entries, key);
    struct entry entry = {
        old ? old->sequence : ledger->sequence,
        g_byte_array_append(g_byte_array_new(), record->whole.data, (guint)record->whole.size)};
    g_hash_table_insert(entries, key, g_memdup2(&entry, sizeof(entry)));
}

static void drop(Ledger *ledger, enum owner_kind kind, uint32_t id)
{
    g_hash_table_remove(ledger->owners, owner(kind, id));
}

/* Ranges start and end on pages, which leaves the low bits for telling records apart. */
static uint64_t slot_of_range(uint64_t start, uint64_t size, unsigned tag)
{
    return ((start + (size << 24)) << 1 >> 1) | tag;
}

static void take_kernel(Ledger *ledger, const struct etl_record *record, GStringChunk *text)
{
    struct etl_image image;
    switch ((enum etl_hook)record->hook) {
    case ETL_HOOK_PROCESS_START:
    case ETL_HOOK_PROCESS_DC_START:
        keep(ledger, OWNER_PROCESS, record->pid, 0, record);
        break;
    case ETL_HOOK_PROCESS_END:
        drop(ledger, OWNER_PROCESS, record->pid);
        drop(ledger, OWNER_MEMORY, record->pid);
        break;
    case ETL_HOOK_THREAD_START:
    case ETL_HOOK_THREAD_DC_START:
    case ETL_HOOK_THREAD_NAME:
        keep(ledger, OWNER_THREAD, record->tid, record->hook == ETL_HOOK_THREAD_NAME, record);
        break;
    case ETL_HOOK_THREAD_END:
        drop(ledger, OWNER_THREAD, record->tid);
        break;
    case ETL_HOOK_IMAGE_LOAD:
    case ETL_HOOK_IMAGE_DC_START:
        if (etl_parse_image(record, text, &image))
            keep(ledger, OWNER_MEMORY, image.pid, slot_of_range(image.base, 0, 1), record);
        break;
    case ETL_HOOK_CPU_CONFIG:
    case ETL_HOOK_COLLECTION_START:
    case ETL_HOOK_RUNDOWN_COMPLETE:
        keep(ledger, OWNER_TRACE, 0, ANOTHER_SLOT, record);
        break;
    /* These tell of a moment, or are written anew for each file or each use. */
    case ETL_HOOK_LOG_HEADER:
    case ETL_HOOK_GROUP_MASKS:
    case ETL_HOOK_HARD_FAULT:
    case ETL_HOOK_PROCESS_DC_END:
    case ETL_HOOK_FILE_NAME:
    case ETL_HOOK_FILE_CREATE:
    case ETL_HOOK_FILE_DELETE:
    case ETL_HOOK_FILE_RUNDOWN:
    case ETL_HOOK_THREAD_DC_END:
    case ETL_HOOK_SWITCH:
    case ETL_HOOK_COMPACT_SWITCHES:
    case ETL_HOOK_READY:
    case ETL_HOOK_TIMER_SAMPLE:
    case ETL_HOOK_COUNTER_SAMPLE:
    case ETL_HOOK_COLLECTION_END:
    case ETL_HOOK_IMAGE_UNLOAD:
    case ETL_HOOK_IMAGE_DC_END:
    case ETL_HOOK_STACK:
    case ETL_HOOK_KEY_DELETE:
    case ETL_HOOK_KEY_RUNDOWN:
    case ETL_HOOK_KEY_KERNEL:
    case ETL_HOOK_KEY_USER:
        break;
    }
}

static void take_meta(Ledger *ledger, const struct meta *meta, const struct etl_record *record)
{
    uint32_t module = 0;
    uint64_t slot = ANOTHER_SLOT;
    switch (meta->kind) {
    case META_FORMAT:
    case META_MACHINE:
    case META_RECORDING:
    case META_ABILITIES:
    case META_ORIGIN:
    case META_COUNTER:
    case META_RUN:
    case META_SWITCHES_OFF:
    case META_DROPPED:
        keep(ledger, OWNER_TRACE, 0, ANOTHER_SLOT, record);
        return;
    case META_MAPPING:
        keep(ledger, OWNER_MEMORY, meta->mapping.pid,
             slot_of_range(meta->mapping.start, meta->mapping.size, 2), record);
        return;
    case META_VARIABLE:
        keep(ledger, OWNER_MEMORY, meta->variable.pid, ANOTHER_SLOT, record);
        return;
    case META_PROGRAM:
        keep(ledger, OWNER_MEMORY, meta->program.pid, 0, record);
        return;
    case META_CGROUP:
        keep(ledger, OWNER_PROCESS, meta->cgroup.pid, 1, record);
        return;
    case META_EXEC:
        drop(ledger, OWNER_MEMORY, meta->program.pid);
        return;
    case META_RETIRED:
        drop(ledger, OWNER_MODULE, meta->module.id);
        return;
    case META_MODULE:
        module = meta->module.id;
        break;
    case META_NAMING:
        module = meta->naming.module;
        slot = 0;
        break;
    case META_STRINGS:
        module = meta->strings.module;
        break;
    case META_SYMBOLS:
        module = meta->symbols.module;
        break;
    case META_CALLS:
        module = meta->calls.module;
        break;
    case META_UNNAMED:
        module = meta->unnamed.module;
        break;
    case META_CODE:
        module = meta->code.module;
        break;
    case META_SPINS:
        module = meta->spins.module;
        break;
    case META_GENERATED:
        module = meta->generated.module;
        break;
    case META_CPU_TIME:
    case META_COUNTS:
    case META_THREAD_TIMES: /* these are in `totals` */
    /* These tell of a moment or of the time since the last, and go with it. */
    case META_COST:
    case META_LOSS:
    case META_THROTTLE:
    case META_USAGE:
    case META_CORE_COUNTS:
    case META_CONTENTION:
    case META_WAITS:
    case META_BLOCKED:
    case META_FAULTS:
    case META_MARK:
    case META_MARKS_FULL:
    case META_WINDOW:
    case META_SERIES:
    case META_GAP:
    case META_SIZE_LIMIT:
    case META_WHOLE_RUN:
    case META_HIDDEN:
    case META_STOPS:
    case META_PEAK_MEMORY:
    case META_LEFT_OUT:
    case META_OUTLIVED:
    case META_PACER:
    case META_CUT_SHORT:
    case META_FINISHED:
    case META_KIND_COUNT:
        return;
    }
    keep(ledger, OWNER_MODULE, module, slot, record);
}

void ledger_take(Ledger *ledger, const Recopy *from)
{
    baseline_take(ledger->totals, from->record, from->meta);
    if (from->record->kind == ETL_RECORD_KERNEL)
        take_kernel(ledger, from->record, from->text);
    else if (from->meta)
        take_meta(ledger, from->meta, from->record);
}

const Baseline *ledger_totals(const Ledger *ledger)
{
    return ledger->totals;
}

static GPtrArray *list_entries(const Ledger *ledger)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter owners;
    GHashTableIter slots;
    void *entries;
    void *entry;
    for (g_hash_table_iter_init(&owners, ledger->owners);
         g_hash_table_iter_next(&owners, NULL, &entries);)
        for (g_hash_table_iter_init(&slots, entries); g_hash_table_iter_next(&slots, NULL, &entry);)
            g_ptr_array_add(list, entry);
    return list;
}

size_t ledger_count(const Ledger *ledger)
{
    g_autoptr(GPtrArray) entries = list_entries(ledger);
    return entries->len;
}

static int oldest_first(const void *left, const void *right)
{
    uint64_t a = (*(struct entry *const *)left)->sequence;
    uint64_t b = (*(struct entry *const *)right)->sequence;
    return (a > b) - (a < b);
}

/* What started in the past is only described. */
static void turn_into_rundown(GByteArray *record)
{
    static const uint16_t hooks[][2] = {{ETL_HOOK_PROCESS_START, ETL_HOOK_PROCESS_DC_START},
                                        {ETL_HOOK_THREAD_START, ETL_HOOK_THREAD_DC_START},
                                        {ETL_HOOK_IMAGE_LOAD, ETL_HOOK_IMAGE_DC_START}};
    for (size_t i = 0; record->data[2] == ETL_SYSTEM_64 && i < G_N_ELEMENTS(hooks); i++)
        if (memcmp(record->data + HOOK_POSITION, &hooks[i][0], sizeof(uint16_t)) == 0)
            memcpy(record->data + HOOK_POSITION, &hooks[i][1], sizeof(uint16_t));
}

void ledger_write(const Ledger *ledger, EtlWriter *writer)
{
    g_autoptr(GPtrArray) entries = list_entries(ledger);
    g_ptr_array_sort(entries, oldest_first);
    for (guint i = 0; i < entries->len; i++) {
        const GByteArray *bytes = ((struct entry *)entries->pdata[i])->bytes;
        turn_into_rundown(g_byte_array_append(g_byte_array_set_size(etl_writer_scratch(writer), 0),
                                              bytes->data, bytes->len));
        etl_writer_commit(writer, 0);
        etl_writer_count_change(writer);
    }
}
