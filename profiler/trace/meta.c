#include "profiler/trace/meta.h"

#include "profiler/trace/etl_writer.h"
#include "profiler/trace/pack.h"
#include "profiler/trace/tracelogging.h"

#define PROVIDER_NAME "Truecycle"

/* fef086c2-0b09-5d81-dd47-225adf27a859, hashed from the name as TraceLogging tools expect. */
static const uint8_t provider_guid[16] = {0xc2, 0x86, 0xf0, 0xfe, 0x09, 0x0b, 0x81, 0x5d,
                                          0xdd, 0x47, 0x22, 0x5a, 0xdf, 0x27, 0xa8, 0x59};

struct field {
    const char *name;
    uint8_t type;
    size_t place; /* in struct meta */
};

struct schema {
    const char *name;
    struct field fields[24];
};

/* clang-format off */
#define MEMBER(member) (((struct meta *)NULL)->member)
#define FIELD(name, member) \
    {name, \
     _Generic(MEMBER(member), uint32_t: TL_U32, int32_t: TL_I32, uint64_t: TL_U64, \
              const char *: TL_WSTR), \
     offsetof(struct meta, member)}
#define ARRAY(name, type, member) {name, (type) | TL_ARRAY, offsetof(struct meta, member)}
#define BYTES(name, member) {name, TL_BYTES, offsetof(struct meta, member)}

static const struct schema schemas[META_KIND_COUNT] = {
    [META_FORMAT] = {"Format", {
        FIELD("Version", format.version),
        FIELD("Writer", format.writer)}},
    [META_MACHINE] = {"Machine", {
        FIELD("Host", machine.host),
        FIELD("Kernel", machine.kernel),
        FIELD("Architecture", machine.architecture),
        FIELD("Vendor", machine.vendor),
        FIELD("Cpu", machine.cpu),
        FIELD("Hypervisor", machine.hypervisor),
        FIELD("Family", machine.family),
        FIELD("Model", machine.model),
        FIELD("Stepping", machine.stepping),
        FIELD("Cpus", machine.cpu_count),
        FIELD("Generation", machine.generation),
        FIELD("NominalHz", machine.nominal_hz)}},
    [META_RECORDING] = {"Recording", {
        FIELD("Command", recording.command),
        FIELD("Backend", recording.backend),
        FIELD("Pid", recording.pid),
        FIELD("Simulated", recording.simulated),
        FIELD("KernelSampled", recording.kernel_sampled),
        FIELD("Paranoid", recording.paranoid),
        FIELD("StackBytes", recording.stack_bytes),
        FIELD("RingBytes", recording.ring_bytes),
        FIELD("WantedRingBytes", recording.wanted_ring_bytes),
        FIELD("CountingOnly", recording.counting_only),
        FIELD("Attached", recording.attached),
        FIELD("SystemWide", recording.system_wide),
        FIELD("TimersOnCpus", recording.timers_on_cpus),
        FIELD("Waits", recording.waits),
        FIELD("Faults", recording.faults),
        FIELD("NoWakers", recording.no_wakers),
        FIELD("Delay", recording.delay),
        FIELD("DelayWasCut", recording.delay_was_cut),
        FIELD("ByPtrace", recording.by_ptrace),
        FIELD("Refusal", recording.refusal),
        FIELD("Enabling", recording.enabling)}},
    [META_ABILITIES] = {"Abilities", {
        FIELD("CpuTime", abilities.cpu_time),
        FIELD("StackRoots", abilities.stack_roots),
        FIELD("Names", abilities.names),
        FIELD("TaskEnds", abilities.task_ends),
        FIELD("Kernel", abilities.kernel),
        FIELD("Waits", abilities.waits),
        FIELD("Wakers", abilities.wakers),
        FIELD("Faults", abilities.faults),
        FIELD("NoReadings", abilities.no_readings),
        FIELD("NoTimes", abilities.no_times),
        FIELD("NoCpus", abilities.no_cpus)}},
    [META_ORIGIN] = {"Origin", {
        FIELD("Recorder", origin.recorder),
        FIELD("Skipped", origin.skipped),
        FIELD("CopyBytes", origin.copy_bytes),
        FIELD("WasCut", origin.was_cut),
        FIELD("LeftOutChildren", origin.left_out_children),
        FIELD("KeptOnlyEnd", origin.kept_only_end),
        FIELD("Timer", origin.timer)}},
    [META_MODULE] = {"Module", {
        FIELD("Id", module.id),
        FIELD("Path", module.path),
        FIELD("BuildId", module.build_id),
        FIELD("Language", module.language),
        FIELD("Kind", module.kind)}},
    [META_MAPPING] = {"Mapping", {
        FIELD("Pid", mapping.pid),
        FIELD("Module", mapping.module),
        FIELD("Start", mapping.start),
        FIELD("Size", mapping.size),
        FIELD("FileOffset", mapping.file_offset)}},
    [META_EXEC] = {"Exec", {
        FIELD("Pid", program.pid)}},
    [META_PROGRAM] = {"Program", {
        FIELD("Pid", program.pid),
        FIELD("Executable", program.executable)}},
    [META_STRINGS] = {"Strings", {
        FIELD("First", strings.first),
        FIELD("Module", strings.module),
        BYTES("Text", strings.text)}},
    [META_SYMBOLS] = {"Symbols", {
        FIELD("Module", symbols.module),
        ARRAY("Offsets", TL_U64, symbols.offsets),
        ARRAY("Depths", TL_U8, symbols.depths),
        ARRAY("Functions", TL_U32, symbols.functions),
        ARRAY("Files", TL_U32, symbols.files),
        ARRAY("Lines", TL_U32, symbols.lines),
        ARRAY("Homes", TL_U32, symbols.homes),
        ARRAY("Variants", TL_U32, symbols.variants),
        ARRAY("StartLines", TL_U32, symbols.start_lines)}},
    [META_CALLS] = {"Calls", {
        FIELD("Module", calls.module),
        ARRAY("Offsets", TL_U64, calls.offsets),
        ARRAY("Folds", TL_U32, calls.folds),
        ARRAY("Functions", TL_U32, calls.functions),
        ARRAY("Variants", TL_U32, calls.variants)}},
    [META_UNNAMED] = {"Unnamed", {
        FIELD("Module", unnamed.module),
        ARRAY("Offsets", TL_U64, unnamed.offsets),
        ARRAY("Starts", TL_U64, unnamed.starts)}},
    [META_CODE] = {"Code", {
        FIELD("Module", code.module),
        FIELD("Machine", code.machine),
        FIELD("Offset", code.offset),
        FIELD("Address", code.address),
        FIELD("FunctionAddress", code.function_address),
        FIELD("FunctionSize", code.function_size),
        BYTES("Bytes", code.bytes),
        ARRAY("Places", TL_U32, code.places),
        ARRAY("Files", TL_U32, code.files),
        ARRAY("Lines", TL_U32, code.lines),
        ARRAY("Functions", TL_U32, code.functions),
        ARRAY("Calls", TL_U32, code.calls),
        ARRAY("Callees", TL_U32, code.callees)}},
    [META_NAMING] = {"Naming", {
        FIELD("Module", naming.module),
        FIELD("Source", naming.source),
        FIELD("File", naming.file),
        FIELD("Problem", naming.problem),
        FIELD("Tried", naming.tried),
        FIELD("HasBias", naming.has_bias),
        FIELD("Bias", naming.bias)}},
    [META_GENERATED] = {"Generated", {
        FIELD("Module", generated.module),
        FIELD("Address", generated.address),
        FIELD("Since", generated.since),
        FIELD("Name", generated.name),
        FIELD("File", generated.file),
        FIELD("Line", generated.line)}},
    [META_CPU_TIME] = {"CpuTime", {
        FIELD("Total", cpu_time.total),
        FIELD("FramePointerStacks", cpu_time.frame_pointer_stacks)}},
    [META_THREAD_TIMES] = {"ThreadTimes", {
        ARRAY("Tids", TL_U32, thread_times.tids),
        ARRAY("Times", TL_U64, thread_times.times),
        ARRAY("Cpus", TL_U32, thread_times.cpus)}},
    [META_SWITCHES_OFF] = {"SwitchesOff", {
        FIELD("Rate", switches_off.rate)}},
    [META_DROPPED] = {"Dropped", {
        FIELD("Details", dropped.details),
        FIELD("Brisk", dropped.brisk),
        FIELD("Inherited", dropped.inherited)}},
    [META_COST] = {"Cost", {
        FIELD("CpuTime", cost.cpu_time),
        FIELD("Samples", cost.samples),
        FIELD("Switches", cost.switches),
        FIELD("Tasks", cost.tasks)}},
    [META_LOSS] = {"Loss", {
        FIELD("Samples", loss.samples),
        FIELD("Count", loss.count),
        FIELD("Duration", loss.duration),
        FIELD("Period", loss.period)}},
    [META_THROTTLE] = {"Throttle", {
        FIELD("Source", throttle.source),
        FIELD("Count", throttle.count),
        FIELD("Duration", throttle.duration)}},
    [META_USAGE] = {"Usage", {
        FIELD("UserTime", usage.user_time),
        FIELD("SystemTime", usage.system_time),
        FIELD("Switches", usage.switches)}},
    [META_COUNTER] = {"Counter", {
        FIELD("Name", counter.name),
        FIELD("Role", counter.role),
        FIELD("Meaning", counter.meaning),
        FIELD("Problem", counter.problem),
        FIELD("Type", counter.type),
        FIELD("Config", counter.config),
        FIELD("User", counter.user),
        FIELD("Kernel", counter.kernel),
        FIELD("Source", counter.source),
        FIELD("TakesTurns", counter.takes_turns),
        FIELD("OneCoreType", counter.one_core_type),
        FIELD("FixedCounter", counter.fixed_counter),
        FIELD("CoreTypes", counter.core_types),
        FIELD("SlotPart", counter.slot_part),
        FIELD("SlotsEach", counter.slots_each)}},
    [META_RUN] = {"Run", {{0}}},
    [META_COUNTS] = {"Counts", {
        FIELD("CpuTime", counts.cpu_time),
        ARRAY("Values", TL_U64, counts.values),
        ARRAY("Running", TL_U64, counts.running),
        FIELD("EndsInterval", counts.ends_interval)}},
    [META_CORE_COUNTS] = {"CoreCounts", {
        FIELD("CoreType", core_counts.core_type),
        FIELD("Name", core_counts.name),
        FIELD("CpuTime", core_counts.cpu_time),
        ARRAY("Values", TL_U64, core_counts.values),
        ARRAY("Running", TL_U64, core_counts.running)}},
    [META_CONTENTION] = {"Contention", {
        FIELD("Busy", contention.busy),
        FIELD("Steal", contention.steal),
        FIELD("Throttled", contention.throttled),
        FIELD("ThrottledPeriods", contention.throttled_periods),
        FIELD("Preempted", contention.preempted)}},
    [META_SPINS] = {"Spins", {
        FIELD("Module", spins.module),
        ARRAY("Offsets", TL_U64, spins.offsets)}},
    [META_WAITS] = {"Waits", {
        ARRAY("Ticks", TL_U64, waits.ticks),
        ARRAY("Addresses", TL_U64, waits.addresses),
        ARRAY("Operations", TL_U8, waits.operations),
        ARRAY("Kinds", TL_U8, waits.kinds),
        ARRAY("Values", TL_U8, waits.values),
        ARRAY("Sampled", TL_U8, waits.sampled)}},
    [META_BLOCKED] = {"Blocked", {
        FIELD("Tid", blocked.tid),
        FIELD("Kind", blocked.kind),
        FIELD("Operation", blocked.operation),
        FIELD("Value", blocked.value),
        FIELD("Sampled", blocked.sampled),
        FIELD("Address", blocked.address),
        ARRAY("Frames", TL_U64, blocked.frames)}},
    [META_VARIABLE] = {"Variable", {
        FIELD("Pid", variable.pid),
        FIELD("Module", variable.module),
        FIELD("Address", variable.address),
        FIELD("Offset", variable.offset)}},
    [META_FAULTS] = {"Faults", {
        FIELD("Minor", faults.minor),
        FIELD("Major", faults.major)}},
    [META_MARK] = {"Mark", {
        FIELD("Tid", mark.tid),
        FIELD("Kind", mark.kind),
        FIELD("Dropped", mark.dropped),
        FIELD("Ticks", mark.ticks),
        FIELD("Text", mark.text),
        ARRAY("Frames", TL_U64, mark.frames)}},
    [META_MARKS_FULL] = {"MarksFull", {{0}}},
    [META_RETIRED] = {"Retired", {
        FIELD("Id", module.id)}},
    [META_WINDOW] = {"Window", {
        FIELD("Keep", window.keep),
        FIELD("Skipped", window.skipped)}},
    [META_SERIES] = {"Series", {
        FIELD("Recording", series.recording),
        FIELD("Number", series.number),
        FIELD("Every", series.every)}},
    [META_GAP] = {"Gap", {
        FIELD("Time", gap.time)}},
    [META_CGROUP] = {"Cgroup", {
        FIELD("Pid", cgroup.pid),
        FIELD("Path", cgroup.path)}},
    [META_SIZE_LIMIT] = {"SizeLimit", {
        FIELD("Bytes", size_limit.bytes)}},
    [META_WHOLE_RUN] = {"WholeRun", {
        FIELD("Usage", whole_run.usage),
        FIELD("TaskClock", whole_run.task_clock)}},
    [META_HIDDEN] = {"Hidden", {
        FIELD("Time", hidden.time),
        FIELD("Processes", hidden.processes),
        FIELD("Name", hidden.name),
        FIELD("Cause", hidden.cause)}},
    [META_STOPS] = {"Stops", {
        FIELD("HeldTime", stops.held_time),
        FIELD("DoubtfulExecs", stops.doubtful_execs),
        FIELD("CutCalls", stops.cut_calls),
        FIELD("UnaccountedTime", stops.unaccounted_time),
        FIELD("WasKilled", stops.was_killed)}},
    [META_PEAK_MEMORY] = {"PeakMemory", {
        FIELD("Bytes", peak_memory.bytes),
        FIELD("IsBound", peak_memory.is_bound)}},
    [META_LEFT_OUT] = {"LeftOut", {
        FIELD("Time", left_out.time),
        FIELD("Processes", left_out.processes)}},
    [META_OUTLIVED] = {"Outlived", {
        FIELD("Processes", outlived.processes),
        FIELD("AtWork", outlived.at_work),
        FIELD("Name", outlived.name)}},
    [META_PACER] = {"Pacer", {
        FIELD("Status", pacer.status)}},
    [META_CUT_SHORT] = {"CutShort", {{0}}},
    [META_FINISHED] = {"Finished", {{0}}},
};
/* clang-format on */

static bool is_array(const struct field *field)
{
    return field->type & TL_ARRAY || field->type == TL_BYTES;
}

static void pack_value(GByteArray *out, const struct field *field, const void *value)
{
    if (is_array(field)) {
        const struct meta_array *array = value;
        size_t item_size = field->type == TL_BYTES ? 1 : tracelogging_type_size(field->type);
        pack_u16(out, (uint16_t)array->count);
        pack_bytes(out, array->items, array->count * item_size);
    } else if (field->type == TL_WSTR) {
        pack_wstr(out, *(const char *const *)value);
    } else {
        pack_bytes(out, value, tracelogging_type_size(field->type));
    }
}

void meta_pack(const struct meta *meta, GByteArray *out)
{
    const struct schema *schema = &schemas[meta->kind];
    g_autoptr(GByteArray) fields = g_byte_array_new();
    for (const struct field *field = schema->fields; field->name; field++) {
        pack_str(fields, field->name);
        pack_u8(fields, field->type);
    }

    tracelogging_begin(out, provider_guid, PROVIDER_NAME, schema->name, fields);
    for (const struct field *field = schema->fields; field->name; field++)
        pack_value(out, field, (const char *)meta + field->place);
}

void meta_write(EtlWriter *writer, uint64_t ticks, const struct meta *meta)
{
    meta_pack(meta, etl_writer_scratch(writer));
    etl_writer_commit(writer, ticks);
    if (meta_changes_addresses(meta))
        etl_writer_count_change(writer);
}

void meta_write_packed(EtlWriter *writer, const uint8_t *record, size_t size)
{
    g_byte_array_append(g_byte_array_set_size(etl_writer_scratch(writer), 0), record, (guint)size);
    etl_writer_commit(writer, 0);
}

void meta_write_loss(EtlWriter *writer, uint32_t cpu, uint64_t ticks, struct meta_loss loss)
{
    etl_writer_count_lost(writer, cpu, loss.count);
    meta_write(writer, ticks, &(struct meta){META_LOSS, .loss = loss});
}

bool meta_write_finished(EtlWriter *writer, GError **error)
{
    if (!etl_writer_flush_all(writer, error))
        return false;
    meta_write(writer, 0, &(struct meta){.kind = META_FINISHED});
    return etl_writer_flush_all(writer, error);
}

static const struct field *find_field(const struct schema *schema, const struct tl_field *found)
{
    unsigned type = found->type | (found->is_array ? TL_ARRAY : 0);
    for (const struct field *field = schema->fields; field->name; field++)
        if (field->type == type && g_str_equal(field->name, found->name))
            return field;
    return NULL;
}

static void store_value(const struct field *field, struct tl_field *found, GStringChunk *text,
                        GPtrArray *arrays, void *value)
{
    if (is_array(field)) {
        void *aligned = g_memdup2(found->items.data, found->items.size);
        g_ptr_array_add(arrays, aligned);
        *(struct meta_array *)value = (struct meta_array){aligned, found->count};
    } else if (field->type == TL_WSTR) {
        g_autofree char *decoded = cursor_wstr(&found->items);
        *(const char **)value = g_string_chunk_insert_const(text, decoded);
    } else {
        memcpy(value, found->items.data, found->items.size);
    }
}

bool meta_parse(const struct etl_record *record, GStringChunk *text, GPtrArray *arrays,
                struct meta *meta)
{
    struct tl_event event;
    if (record->kind != ETL_RECORD_EVENT || memcmp(record->guid, provider_guid, 16) != 0 ||
        !tracelogging_open(record, &event))
        return false;

    memset(meta, 0, sizeof(*meta));
    while (!g_str_equal(schemas[meta->kind].name, event.name))
        if (++meta->kind == META_KIND_COUNT)
            return false;

    const struct schema *schema = &schemas[meta->kind];
    for (const struct field *field = schema->fields; field->name; field++)
        if (field->type == TL_WSTR)
            *(const char **)((char *)meta + field->place) = "";

    struct tl_field found;
    while (tracelogging_next_field(&event, &found)) {
        const struct field *field = find_field(schema, &found);
        if (field)
            store_value(field, &found, text, arrays, (char *)meta + field->place);
    }
    return true;
}
