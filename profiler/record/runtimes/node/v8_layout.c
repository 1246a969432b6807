#include "profiler/record/runtimes/node/v8_layout.h"

#include <elf.h>

#define VERSIONS_READ "only those of Node 18, 20, 22, 24, 25 and 26 are read"

/* In the order of struct v8_version: code, bytecode, function, scope, inlining, the rest. */
static const struct v8_version versions[] = {
    {10, 2, 128, 16, 24, 48, 40, 32, 54, 16, 32, 32, 0, 2, 6, 7, 1, 3},
    {11, 3, 16, 16, 24, 48, 56, 32, 54, 16, 32, 32, 0, 2, 6, 7, 1, 3},
    {12, 4, 32, 8, 16, 48, 52, 24, 64, 16, 32, 32, 0, 2, 6, 7, 1, 3},
    {13, 6, 32, 8, 16, 52, 56, 24, 64, 24, 40, 48, 32, 3, 7, 8, 1, 3},
    {14, 1, 32, 8, 16, 52, 56, 24, 64, 24, 40, 48, 32, 3, 7, 8, 2, 3},
    {14, 6, 32, 8, 16, 52, 56, 24, 64, 24, 40, 48, 32, 3, 7, 8, 2, 4},
};

#define FIELD(name) offsetof(struct v8_layout, name)

static const struct {
    size_t field;
    const char *symbol;
    bool is_optional;
} exported[] = {
    {FIELD(function_shared), "class_JSFunction__shared__SharedFunctionInfo"},
    {FIELD(shared_flags), "class_SharedFunctionInfo__flags__int"},
    {FIELD(baseline_kind), "CodeKindBaseline"},
    {FIELD(map_type), "type_Map__MAP_TYPE"},
    {FIELD(shared_type), "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"},
    {FIELD(scope_type), "type_ScopeInfo__SCOPE_INFO_TYPE"},
    {FIELD(script_type), "type_Script__SCRIPT_TYPE"},
    {FIELD(debug_info_type), "type_DebugInfo__DEBUG_INFO_TYPE"},
    {FIELD(bytecode_type), "type_BytecodeArray__BYTECODE_ARRAY_TYPE"},
    {FIELD(interpreter_data_type), "type_InterpreterData__INTERPRETER_DATA_TYPE"},
    {FIELD(code_type), "type_Code__CODE_TYPE"},
    {FIELD(stream_type), "type_InstructionStream__INSTRUCTION_STREAM_TYPE", true},
    {FIELD(wrapper_type), "type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE",
     true},
    {FIELD(bytes_type), "type_ByteArray__BYTE_ARRAY_TYPE"},
    {FIELD(trusted_bytes_type), "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", true},
    {FIELD(wasm_frame), "frametype_WasmFrame", true},
    {FIELD(wasm_segment_frame), "frametype_WasmSegmentStartFrame", true},
    {FIELD(wasm_to_js_frame), "frametype_WasmToJsFrame", true},
    {FIELD(wasm_exit_frame), "frametype_WasmExitFrame", true},
    {FIELD(wasm_setup_frame), "frametype_WasmLiftoffSetupFrame", true},
};

static uint32_t number_at(const struct reader_host *host, const char *prefix, const char *name)
{
    g_autofree char *symbol = g_strconcat(prefix, name, NULL);
    return (uint32_t)memory_number(&host->memory, host->find_symbol(host->context, symbol).address,
                                   sizeof(uint32_t));
}

static char *read_version(struct v8_layout *layout, const struct reader_host *host)
{
    uint32_t major = number_at(host, "_ZN2v88internal7Version", "6major_E");
    uint32_t minor = number_at(host, "_ZN2v88internal7Version", "6minor_E");
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        if (versions[i].major == major && versions[i].minor == minor) {
            layout->is = versions[i];
            return NULL;
        }
    }
    return major ? g_strdup_printf("it is V8 %u.%u, and " VERSIONS_READ, major, minor)
                 : g_strdup("its V8 does not tell its version");
}

static char *read_exported(struct v8_layout *layout, const struct reader_host *host)
{
    if (number_at(host, "v8dbg_", "TaggedSize") != sizeof(uint64_t))
        return g_strdup("its V8 compresses pointers, and only builds that do not are read");
    for (size_t i = 0; i < G_N_ELEMENTS(exported); i++) {
        uint32_t number = number_at(host, "v8dbg_", exported[i].symbol);
        if (!number && !exported[i].is_optional)
            return g_strdup_printf("its V8 does not export v8dbg_%s", exported[i].symbol);
        G_STRUCT_MEMBER(uint32_t, layout, exported[i].field) = number;
    }
    return NULL;
}

bool v8_layout_read(struct v8_layout *layout, const struct reader_host *host, char **problem)
{
    if (ARCH_ELF_MACHINE != EM_X86_64) {
        *problem = g_strdup("V8 is read only on x86-64");
        return false;
    }
    /* The loader maps the code before the data, and until then other bytes stand in their place. */
    if (number_at(host, "v8dbg_", "HeapObjectTagMask") != 3)
        return false;
    layout->library = host->find_symbol(host->context, "v8dbg_SmiTag").address;
    *problem = read_version(layout, host);
    if (!*problem)
        *problem = read_exported(layout, host);
    return !*problem;
}
