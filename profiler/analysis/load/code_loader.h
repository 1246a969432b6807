/*
 * Loading, the part about code: modules, locations, their names, and the tree of stacks.
 *
 * Names arrive after the samples that need them, so a location stays without frames until then.
 * Whatever has none at the end is shown as module+offset.
 */
#pragma once

#include "profiler/analysis/load/generated_names.h"
#include "profiler/trace/address_space.h"

typedef struct code_loader CodeLoader;

/* `generated` is filled as the trace is read, and is used if an earlier pass has found reuse. */
CodeLoader *code_loader_new(Profile *profile, GeneratedNames *generated);
void code_loader_free(CodeLoader *code);

/* Takes Module, Naming, Strings, Symbols, Calls, Unnamed, Spins and Generated records, and ignores
 * the rest. */
void code_loader_apply(CodeLoader *code, const struct meta *meta);

/* The index of one of our modules by its id in the trace, or of a Windows image by its path. */
uint32_t code_loader_module(const CodeLoader *code, uint32_t id);
uint32_t code_loader_image(CodeLoader *code, const char *path, bool is_kernel);

uint32_t code_loader_location(CodeLoader *code, uint32_t module, uint64_t offset);

/* The mappings that every process has. */
AddressSpace *code_loader_kernel_space(const CodeLoader *code);

/* An address within the instruction that a word of one of our stacks stands for. */
uint64_t code_loader_instruction(const CodeLoader *code, const AddressSpace *space,
                                 const uint64_t *words, size_t index);

/* The stack in which `caller` is at the root end of the instruction at `address`. */
uint32_t code_loader_push(CodeLoader *code, uint32_t caller, const AddressSpace *space,
                          uint64_t address, uint64_t time);

/* Whether an address can mean different things at different times, with no new mapping. */
bool code_loader_depends_on_time(const CodeLoader *code);

/* The root of the stacks that broke for this reason. */
uint32_t code_loader_break(CodeLoader *code, uint8_t stack_break);

void code_loader_finish(CodeLoader *code);
