/*
 * Finds the runtimes that a process maps, and has their readers put the program's own functions
 * into its stacks.
 *
 * Each language has one module for the whole recording. Its places are mapped into every process
 * that runs it, at addresses which no CPU has.
 */
#pragma once

#include "profiler/record/convert/modules.h"
#include "profiler/record/runtimes/reader.h"
#include "profiler/trace/address_space.h"

typedef struct scripts Scripts;

/* The runtimes of one process. NULL stands for none. */
typedef struct script_hosts ScriptHosts;

/* Unless it `reads`, it only keeps stacks from passing through generated code by mistake. */
Scripts *scripts_new(EtlWriter *writer, const struct world *world, Modules *modules,
                     struct python_sites *python_sites, bool reads);
void scripts_free(Scripts *scripts);

/* Writes the names of the places so far. */
void scripts_flush(Scripts *scripts);

/* Gives the readers that must be open before the first sample another try. */
void scripts_caught_up(Scripts *scripts);

/* Whether a reader looks into some process's memory after its samples, and so should do it soon. */
bool scripts_are_read(const Scripts *scripts);

/* The process has mapped some code. `space` and `module` must last until the hosts are freed. */
void scripts_notice(Scripts *scripts, ScriptHosts **hosts, uint32_t pid, AddressSpace *space,
                    struct module *module, const struct mapping *mapping);

/* For a forked child. */
ScriptHosts *scripts_inherit(const ScriptHosts *parent, uint32_t pid, AddressSpace *space);
void scripts_free_hosts(ScriptHosts *hosts);

/*
 * Comes before each stack's walk. Returns whether the walk must ask scripts_step() about every
 * frame, and not trust the kernel's chain of frame pointers if `omits_frame_pointers` is set.
 */
bool scripts_begin_stack(ScriptHosts *hosts, uint32_t tid, uint64_t time, const char *command_line,
                         bool *omits_frame_pointers);
enum unwind_step scripts_step(ScriptHosts *hosts, const struct stack_copy *stack, bool is_return,
                              struct registers *registers);
void scripts_weave(ScriptHosts *hosts, struct weave *weave);
void scripts_explain_wait(ScriptHosts *hosts, const struct weave *weave, struct reader_wait *wait);

/* Whether the word stands for frames that could not be read. */
bool scripts_is_unread(uint64_t word);
bool scripts_is_place(uint64_t word);
