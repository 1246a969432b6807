/*
 * One recorded process: who it is and what it has mapped, and the records that say so.
 *
 * A process has one Start and one End. Whenever an exec changes its name or command line, a DCStart
 * restates it, which other ETL readers take as a renaming.
 */
#pragma once

#include "profiler/record/convert/file_map.h"
#include "profiler/record/convert/scripts.h"
#include "profiler/system/world.h"
#include "profiler/trace/address_space.h"
#include "profiler/trace/kernel_records.h"

/* What all processes of a recording share. */
struct process_context {
    EtlWriter *writer;
    const struct world *world;
    Modules *modules;
    uint32_t uid;
    bool follows_files; /* for page faults */
    bool notes_cgroups;
    Scripts *scripts;     /* may be NULL */
    uint64_t last_serial; /* for process keys and address-space ids */
};

struct process {
    struct process_context *context;
    uint64_t key;
    uint32_t pid, parent_pid, uid;
    uint32_t thread_count;
    char *name;
    char *executable, *command_line, *cgroup; /* NULL if unknown */
    AddressSpace *space;
    uint64_t space_id;
    GPtrArray *modules;    /* those among whose users it counts; the first is its program */
    GPtrArray *unloaded;   /* those of them that /proc no longer shows */
    FileMap *files;        /* empty unless the context follows them */
    GHashTable *variables; /* the addresses that have a Variable record */
    struct module *jit;    /* NULL until it has generated code */
    struct jit_heritage heritage;
    ScriptHosts *script_hosts;
    bool program_unknown; /* after an exec, until the first mapping names the executable */
    bool loading;         /* after an exec, until the new program is seen running */

    /* /proc may show a later exec's line. This one counts if none comes before `read_time`. */
    char *unconfirmed_line;
    uint64_t read_time;
    uint64_t start_time, title_age; /* of a forked one; the latter is that of its next look */
};

/* `parent` is NULL if it was not recorded; otherwise the new process starts as a copy of it. */
struct process *process_start(struct process_context *context, uint64_t time, uint32_t pid,
                              uint32_t parent_pid, const struct process *parent);

/* One that was running before the recording, as /proc shows it. */
struct process *process_adopt(struct process_context *context, const struct proc_status *status);

/* One that was running before the recording, of which only events tell more. */
struct process *process_presume(struct process_context *context, uint32_t pid, uint32_t parent_pid);
void process_rename(struct process *process, const char *name);

/* Catches up with what /proc shows now: new mappings, or a new program. */
void process_refresh(struct process *process);

void process_free(struct process *process);

/* `command_line` is NULL unless it is known without asking /proc. */
void process_exec(struct process *process, uint64_t time, const char *name,
                  const char *command_line);
void process_map(struct process *process, uint64_t time, const struct event_mapping *mmap);
void process_take_listing(struct process *process, const struct event_listing *listing);

/*
 * A server's forked workers write a title over their parent's command line. So that is read again a
 * few times in a worker's first second. True once that is over.
 */
bool process_look_for_title(struct process *process);

/* All records up to `time` have been seen. False while a command line remains unconfirmed. */
bool process_confirm_command_line(struct process *process, uint64_t time);

/* `hook` is End, or DCEnd for a process that outlives the recording. */
void process_end(struct process *process, enum etl_hook hook, uint64_t time, int32_t exit_status);

/* NULL if nothing is mapped there. An inherited mapping goes into the trace at its first use. */
const struct mapping *process_locate(struct process *process, uint64_t address);

/* The module in whose data the address lies, or NULL. */
const struct module *process_find_variable(const struct process *process, uint64_t address,
                                           uint64_t *elf_address);

/*
 * The kernel does not report dlclose(), so /proc is asked about the libraries whose being open
 * could be in somebody's way. Those that are gone are dropped later, after the records up to now.
 */
void process_find_unloaded(struct process *process, uint64_t now);
void process_drop_unloaded(struct process *process);
