#include "profiler/record/runtimes/jvm/jvm_layout.h"

#include "base/time_units.h"

#define VERSIONS_READ "only JDK 11, 17 and 21 to 25 are read"

enum {
    MOST_FLAGS = 4096,
    /* To reuse the memory of code or a class that has just run takes a collection and a load. */
    TRUST_NS = 20 * MS,
};

static const struct {
    const char *names[2]; /* the first that exists */
    unsigned since, until;
} wanted[JVM_KEY_COUNT] = {
    [JVM_CALL_STUB_RETURN] = {{"StubRoutines::_call_stub_return_address"}},
    [JVM_HEAPS] = {{"CodeCache::_heaps"}},
    [JVM_ARRAY_LENGTH] = {{"GrowableArrayBase::_len", "GenericGrowableArray::_len"}},
    [JVM_ARRAY_DATA] = {{"GrowableArray<int>::_data"}},
    [JVM_HEAP_MEMORY] = {{"CodeHeap::_memory"}},
    [JVM_HEAP_MAP] = {{"CodeHeap::_segmap"}},
    [JVM_HEAP_SHIFT] = {{"CodeHeap::_log2_segment_size"}},
    [JVM_SPACE_START] = {{"VirtualSpace::_low_boundary"}},
    [JVM_SPACE_END] = {{"VirtualSpace::_high_boundary"}},
    [JVM_BLOCK_BYTES] = {{"HeapBlock"}},
    [JVM_BLOCK_IS_USED] = {{"HeapBlock::Header::_used"}},
    [JVM_BLOB_NAME] = {{"CodeBlob::_name"}},
    [JVM_BLOB_SIZE] = {{"CodeBlob::_size"}},
    [JVM_BLOB_FRAME_WORDS] = {{"CodeBlob::_frame_size"}},
    [JVM_BLOB_FRAME_COMPLETE] = {{"CodeBlob::_frame_complete_offset"}},
    [JVM_BLOB_CODE] = {{"CodeBlob::_code_offset", "CodeBlob::_code_begin"}},
    [JVM_BLOB_DATA] = {{"CodeBlob::_data_offset"}},
    [JVM_BLOB_MUTABLE_DATA] = {{"CodeBlob::_mutable_data"}, .since = 25},
    [JVM_BLOB_RELOCATION_SIZE] = {{"CodeBlob::_relocation_size"}, .since = 25},
    [JVM_NMETHOD_METHOD] = {{"nmethod::_method", "CompiledMethod::_method"}},
    [JVM_NMETHOD_ID] = {{"nmethod::_compile_id"}},
    [JVM_NMETHOD_OSR_ENTRY] = {{"nmethod::_osr_entry_point"}},
    [JVM_NMETHOD_STUBS] = {{"nmethod::_stub_offset"}},
    [JVM_NMETHOD_DEOPT] = {{"nmethod::_deopt_handler_offset",
                            "CompiledMethod::_deopt_handler_begin"}},
    [JVM_NMETHOD_HANDLE_DEOPT] = {{"nmethod::_deopt_mh_handler_offset",
                                   "CompiledMethod::_deopt_mh_handler_begin"}},
    [JVM_NMETHOD_ORIGINAL_PC] = {{"nmethod::_orig_pc_offset"}},
    [JVM_NMETHOD_METADATA] = {{"nmethod::_metadata_offset"}, .until = 24},
    [JVM_NMETHOD_IMMUTABLE_DATA] = {{"nmethod::_immutable_data"}, .since = 23},
    [JVM_NMETHOD_POINTS] = {{"nmethod::_scopes_pcs_offset"}},
    [JVM_NMETHOD_POINTS_END] = {{"nmethod::_scopes_data_offset", "nmethod::_dependencies_offset"}},
    [JVM_NMETHOD_SCOPES] = {{"nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin"}},
    [JVM_POINT_BYTES] = {{"PcDesc"}},
    [JVM_POINT_PC] = {{"PcDesc::_pc_offset"}},
    [JVM_POINT_SCOPE] = {{"PcDesc::_scope_decode_offset"}},
    [JVM_INTERPRETER] = {{"AbstractInterpreter::_code"}},
    [JVM_QUEUE_START] = {{"StubQueue::_stub_buffer"}},
    [JVM_QUEUE_END] = {{"StubQueue::_queue_end"}},
    [JVM_CODELET_SIZE] = {{"InterpreterCodelet::_size"}},
    [JVM_CODELET_NAME] = {{"InterpreterCodelet::_description"}},
    [JVM_METHOD_BODY] = {{"Method::_constMethod"}},
    [JVM_BODY_BYTES] = {{"ConstMethod"}},
    [JVM_BODY_POOL] = {{"ConstMethod::_constants"}},
    [JVM_BODY_WORDS] = {{"ConstMethod::_constMethod_size"}},
    [JVM_BODY_FLAGS] = {{"ConstMethod::_flags._flags", "ConstMethod::_flags"}},
    [JVM_BODY_CODE_SIZE] = {{"ConstMethod::_code_size"}},
    [JVM_BODY_NAME] = {{"ConstMethod::_name_index"}},
    [JVM_BODY_SIGNATURE] = {{"ConstMethod::_signature_index"}},
    [JVM_POOL_BYTES] = {{"ConstantPool"}},
    [JVM_POOL_CLASS] = {{"ConstantPool::_pool_holder"}},
    [JVM_POOL_FILE] = {{"ConstantPool::_source_file_name_index"}, .since = 17},
    [JVM_CLASS_FILE] = {{"InstanceKlass::_source_file_name_index"}, .until = 11},
    [JVM_CLASS_NAME] = {{"Klass::_name"}},
    [JVM_SYMBOL_LENGTH] = {{"Symbol::_length"}},
    [JVM_SYMBOL_TEXT] = {{"Symbol::_body"}},
    [JVM_THREADS] = {{"ThreadsSMRSupport::_java_thread_list"}, .since = 17},
    [JVM_THREADS_LENGTH] = {{"ThreadsList::_length"}, .since = 17},
    [JVM_THREADS_DATA] = {{"ThreadsList::_threads"}, .since = 17},
    [JVM_THREAD_MONITOR] = {{"JavaThread::_current_pending_monitor"}, .since = 17},
    [JVM_THREAD_STACK_END] = {{"JavaThread::_stack_base"}, .since = 17},
    [JVM_THREAD_STACK_SIZE] = {{"JavaThread::_stack_size"}, .since = 17},
    [JVM_FLAGS] = {{"JVMFlag::flags"}},
    [JVM_FLAG_COUNT] = {{"JVMFlag::numFlags"}},
    [JVM_FLAG_BYTES] = {{"JVMFlag"}},
    [JVM_FLAG_NAME] = {{"JVMFlag::_name"}},
    [JVM_FLAG_VALUE] = {{"JVMFlag::_addr"}},
};

uint64_t jvm_read(const struct jvm *jvm, uint64_t base, enum jvm_key key)
{
    return memory_number(jvm->memory, base + jvm->fields[key].at, jvm->fields[key].size);
}

uint64_t jvm_field(const struct jvm *jvm, const uint8_t *copy, size_t size, enum jvm_key key)
{
    const struct jvm_field *field = &jvm->fields[key];
    uint64_t number = 0;
    if (field->at < size && field->size <= size - field->at)
        memcpy(&number, copy + field->at, field->size);
    return number;
}

bool jvm_is_due(const struct jvm *jvm, uint64_t *checked)
{
    if (MAX(jvm->time, *checked) - MIN(jvm->time, *checked) < TRUST_NS)
        return false;
    *checked = jvm->time;
    return true;
}

static bool is_checked(unsigned version)
{
    return version == 11 || version == 17 || (version >= 21 && version <= 25);
}

static bool is_flag_set(const struct jvm *jvm, const char *flag)
{
    uint64_t entry = jvm_read(jvm, 0, JVM_FLAGS);
    uint64_t count = jvm_read(jvm, 0, JVM_FLAG_COUNT);
    for (size_t i = 0; i < MIN(count, MOST_FLAGS); i++, entry += jvm_offset(jvm, JVM_FLAG_BYTES)) {
        char name[JVM_LONGEST_NAME];
        jvm_tables_string(jvm->memory, jvm_read(jvm, entry, JVM_FLAG_NAME), name);
        if (g_str_equal(name, flag))
            return memory_number(jvm->memory, jvm_read(jvm, entry, JVM_FLAG_VALUE), 1);
    }
    return false;
}

/* Returns the name of a field that is missing, or NULL. */
static const char *find_fields(struct jvm *jvm, const JvmTables *tables)
{
    for (size_t key = 0; key < JVM_KEY_COUNT; key++) {
        const char *const *names = wanted[key].names;
        if (jvm->version < wanted[key].since ||
            (wanted[key].until && jvm->version > wanted[key].until))
            continue;
        jvm->fields[key] = jvm_tables_find(tables, names[0]);
        if (!jvm->fields[key].size && names[1])
            jvm->fields[key] = jvm_tables_find(tables, names[1]);
        if (!jvm->fields[key].size)
            return names[0];
    }
    return NULL;
}

static uint64_t read_static(const struct memory *memory, const JvmTables *tables, const char *name)
{
    struct jvm_field field = jvm_tables_find(tables, name);
    return memory_number(memory, field.at, field.size);
}

/* 0 while the JVM starts. The stub is made after the code cache, and before any Java code runs. */
static uint64_t find_call_stub_return(const struct reader_host *host)
{
    g_autoptr(JvmTables) tables = jvm_tables_read(host);
    return read_static(&host->memory, tables, wanted[JVM_CALL_STUB_RETURN].names[0]);
}

bool jvm_layout_read(struct jvm *jvm, const struct reader_host *host, char **problem)
{
    if (ARCH_HAS_LINK_REGISTER) {
        *problem = g_strdup("Java's frames are read only on x86-64");
        return false;
    }
    const struct memory *memory = &host->memory;
    *jvm = (struct jvm){memory, host->places};
    jvm->call_stub_return = find_call_stub_return(host);
    if (!jvm->call_stub_return)
        return false;

    /* Anew: the JVM may have filled its tables in while they were read for the stub. */
    g_autoptr(JvmTables) tables = jvm_tables_read(host);
    jvm->version = (unsigned)read_static(memory, tables, "Abstract_VM_Version::_vm_major_version");
    const char *missing = find_fields(jvm, tables);
    /* Up to JDK 8 there was one code heap, and the version was HotSpot's own. */
    if (jvm_tables_find(tables, "CodeCache::_heap").size)
        *problem = g_strdup("it is JDK 8 or older, and " VERSIONS_READ);
    else if (!is_checked(jvm->version))
        *problem = g_strdup_printf("it is JDK %u, and " VERSIONS_READ, jvm->version);
    else if (missing)
        *problem =
            g_strdup_printf("this build of JDK %u does not describe %s", jvm->version, missing);
    else
        jvm->describes_all_code = is_flag_set(jvm, "DebugNonSafepoints");
    return !*problem;
}
