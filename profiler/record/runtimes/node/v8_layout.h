/*
 * Where one version of V8 keeps the fields that the reader needs, and how it numbers its types.
 *
 * V8 exports most of these for debuggers, as v8dbg_* symbols. The rest were looked up in running
 * processes of each version that is read.
 */
#pragma once

#include "profiler/record/runtimes/reader.h"

/* Offsets count from an object's start. An exported number that a version lacks is 0. */
struct v8_layout {
    struct v8_version {
        uint32_t major, minor;
        uint32_t code_header; /* from the start of the object that holds the instructions */
        uint32_t code_data, code_positions, code_flags, code_size;
        uint32_t bytecode_positions, bytecode_header;
        uint32_t shared_scope, shared_script;
        uint32_t scope_locals, scope_start; /* no start: it follows the function's names */
        uint32_t deopt_literals, deopt_shared, deopt_inlinings; /* indexes */
        uint32_t position_flag_bits;
        uint32_t regexp_kind;
    } is;
    uint64_t library; /* some address in the file that holds V8 */
    uint32_t function_shared, shared_flags, baseline_kind;
    uint32_t map_type, shared_type, scope_type, script_type, debug_info_type, bytecode_type,
        interpreter_data_type, code_type, stream_type, wrapper_type, bytes_type, trusted_bytes_type;
    uint32_t wasm_frame, wasm_segment_frame, wasm_to_js_frame, wasm_exit_frame, wasm_setup_frame;
};

/* As a reader's `open` does, this can fail without a problem while the process is starting. */
bool v8_layout_read(struct v8_layout *layout, const struct reader_host *host, char **problem);
