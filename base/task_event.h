/*
 * Something that happened to a recorded task, in the same form whatever the source.
 *
 * Pointers lead into the source's own memory, and last until its next event.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EVENT_MAX_REGISTERS 33

/* The most that the kernel copies. */
#define EVENT_MOST_STACK_BYTES 65528

enum task_event_kind {
    EVENT_SAMPLE,
    EVENT_MMAP,
    EVENT_NAME,
    EVENT_EXEC,
    EVENT_FORK,
    EVENT_EXIT,
    EVENT_SWITCH_IN,
    EVENT_SWITCH_OUT,
    EVENT_LOST,
    EVENT_THROTTLE,
    EVENT_UNTHROTTLE,
    /* These three fill `sample`, like EVENT_SAMPLE. */
    EVENT_BLOCK, /* the thread is about to leave the CPU */
    EVENT_WAKE,  /* it wakes another; also seen if only that other one is recorded */
    EVENT_FAULT, /* it has had a major page fault */

    EVENT_MARK,

    /* From a source that looks at tasks from time to time, and hears nothing in between. */
    EVENT_CHARGE,       /* the thread's CPU time so far, which switches then do not tell */
    EVENT_LISTING,      /* all of the process's mappings */
    EVENT_SEEN_BLOCKED, /* fills the address, the stack and the call of `sample` */

    /* From a source that replays, in place of what /proc would tell. */
    EVENT_PRESENT,     /* the thread is there, and was not seen to start */
    EVENT_KERNEL_PART, /* fills `mmap`, for the kernel proper or a loadable module */
};

enum event_user_state {
    EVENT_USER_NONE, /* a kernel thread, or a sample without stacks */
    EVENT_USER_32_BIT,
    EVENT_USER_64_BIT,
    EVENT_USER_CHAIN,   /* there are no registers, and `user_chain` is all that is known */
    EVENT_USER_FOREIGN, /* the registers are another architecture's */
};

/* A system call. The last two are only for EVENT_SEEN_BLOCKED. */
struct event_call {
    bool is_made;
    int64_t number;
    uint64_t sp;
    uint64_t arguments[3];
};

struct event_sample {
    uint64_t address;
    uint64_t period;        /* 0: the one that the plan gives its source */
    uint64_t fault_address; /* EVENT_FAULT */
    uint32_t woken_tid;     /* EVENT_WAKE */
    bool in_interrupt;      /* EVENT_WAKE: the thread only happened to be running */
    bool in_kernel;
    bool has_stacks;
    const uint64_t *kernel_frames; /* leaf first */
    size_t kernel_depth;
    struct event_call call;     /* stands for the kernel's frames, where those cannot be seen */
    const uint64_t *user_chain; /* the PC, and the return addresses that frame pointers led to */
    size_t user_chain_depth;
    bool is_chain_cut; /* at the kernel's limit on frames */
    enum event_user_state user;
    uint64_t registers[EVENT_MAX_REGISTERS]; /* by DWARF number */
    const uint8_t *stack;                    /* from the user SP upwards */
    size_t stack_size;
    bool stack_filled;  /* the copy ended for lack of room, not at an unreadable page */
    const void *glance; /* at its Python frames, taken before it ran on; see python_walker.h */
    size_t glance_size; /* 0 if there is none */
};

struct event_mapping {
    uint64_t start, size, file_offset;
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size; /* if 0, the file is known by its inode */
    uint64_t inode;
    bool is_data; /* not executable */
};

struct event_listing {
    const char *text;      /* as in /proc/PID/maps */
    uint64_t program_code; /* an address in the executable's */
};

struct event_presence {
    uint32_t parent_pid; /* 0 if it is unknown */
    const char *name;    /* may be NULL. That of a first thread is also its process's */
};

struct event_loss {
    uint64_t count;
    uint64_t since;  /* the time of the last event before the loss */
    bool samples;    /* else events of other kinds */
    uint64_t period; /* of those samples; 0 for the usual one */
};

/* `tid` is then as the thread knows itself, which in a pid namespace is another number. */
struct event_mark {
    uint32_t kind;    /* as in truecycle/mark.h */
    uint32_t dropped; /* marks before it that found no room */
    const char *text;
    const uint64_t *return_addresses; /* innermost first */
    size_t depth;
    bool is_cut;
    uint32_t uid; /* of its sender */
};

struct task_event {
    uint64_t time;
    enum task_event_kind kind;
    uint32_t cpu, pid, tid;
    uint32_t source; /* of a sample or a throttle: 0 is the timer, else its index in the plan + 1 */
    uint32_t attachment; /* the thread on which its event was opened */
    union {
        struct event_sample sample;
        struct event_mapping mmap;
        struct event_listing listing;
        struct {
            const char *name;         /* EVENT_NAME and EVENT_EXEC */
            const char *command_line; /* EVENT_EXEC; may be NULL */
        };
        uint64_t cpu_time; /* EVENT_CHARGE */
        struct {
            uint32_t pid, tid;
        } parent; /* EVENT_FORK */
        struct event_presence present;
        struct event_loss lost;
        struct event_mark mark;
        bool preempted; /* EVENT_SWITCH_OUT: it could have run on */
    };
};

static inline bool task_event_has_stacks(const struct task_event *event)
{
    return (event->kind == EVENT_SAMPLE || event->kind == EVENT_BLOCK ||
            event->kind == EVENT_WAKE || event->kind == EVENT_FAULT) &&
           event->sample.has_stacks;
}

typedef void task_event_handler(void *context, const struct task_event *event);
