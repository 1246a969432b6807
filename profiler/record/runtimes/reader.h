/*
 * What the recorder needs of a language's runtime to show the program's own functions.
 *
 * A reader is opened for each process that maps its runtime. It knows that process only through its
 * host, and writes nothing to it. It never guesses: a frame that fails its checks is unread, and a
 * version that it does not know is refused.
 */
#pragma once

#include "profiler/record/runtimes/memory.h"
#include "profiler/record/runtimes/places.h"
#include "profiler/record/runtimes/python/python_sites.h"
#include "profiler/record/runtimes/weave.h"

struct reader_symbol {
    uint64_t address; /* in the process; 0 if there is no such symbol */
    uint64_t size;
};

/* It outlasts the reader. */
struct reader_host {
    struct memory memory;
    Places *places;
    /* Among what the runtime's own file exports. */
    struct reader_symbol (*find_symbol)(void *context, const char *name);
    /* Whether the address lies in code that has no file. */
    bool (*is_generated)(void *context, uint64_t address);
    void *context;
    uint32_t pid;
    struct python_sites *python_sites; /* NULL if the source takes no glances */
    uint64_t (*now)(void *context);    /* on the clock of the samples */
};

/* A futex wait, whose fields a reader may put right. */
struct reader_wait {
    uint64_t address;    /* that stands for the lock */
    enum wait_kind kind; /* WAIT_UNKNOWN leaves it to the names in the stack */
    uint64_t name;       /* a place whose function is the lock's name, or 0 */
    bool is_frame;       /* that place also stands in the stack, below the script's functions */
};

struct reader_kind {
    const char *module;   /* the path of the module that has its places */
    const char *telltale; /* a symbol that only its runtime exports */
    bool takes_glances;   /* and so is opened at once, and not with the process's first stack */
    /* Its generated code uses the frame pointer's register for other things, without this option.
     */
    const char *frame_pointer_option;

    /*
     * NULL if it cannot read this runtime, and `problem` then says why, as a clause. Without a
     * problem the runtime is still starting, and this is called again.
     */
    void *(*open)(const struct reader_host *host, char **problem);
    void (*close)(void *reader);

    /* As in struct unwind_space, with the time of the sample. May be NULL. */
    enum unwind_step (*step)(void *reader, uint64_t time, const struct stack_copy *stack,
                             bool is_return, struct registers *registers);
    void (*weave)(void *reader, struct weave *weave);
    /* Follows the weave of the waiting thread's stack. May be NULL. */
    void (*explain_wait)(void *reader, const struct weave *weave, struct reader_wait *wait);
};

extern const struct reader_kind python_reader, jvm_reader, node_reader;
