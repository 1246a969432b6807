#include "profiler/analysis/model/stack_breaks.h"

#include "profiler/trace/meta.h"

static const struct stack_break_words words[STACK_BREAK_COUNT] = {
    [STACK_WHOLE] = {"[broken]", "stacks-broken",
                     "end early for a reason this version does not know",
                     "Read the trace with the version that wrote it."},
    [STACK_TOO_DEEP] = {"[truncated: stack deeper than 64 KB]", "stacks-truncated",
                        "are deeper than the 64 KB that the kernel can copy, and lack their root",
                        "Self shares are right; the totals of outer callers are too low. Move "
                        "large buffers off the stack, or recurse less deeply."},
    [STACK_TOO_LARGE] = {"[truncated: over 8,000 frames or 8 MB]", "stacks-truncated",
                         "have over 8,000 frames or 8 MB, and lack their root",
                         "Self shares are right; the totals of outer callers are too low."},
    [STACK_SMALL_COPY] = {"[truncated: stack deeper than perf's copy]", "stacks-truncated",
                          "are deeper than the copy that perf took, and lack their root",
                          "Self shares are right; the totals of outer callers are too low. Record "
                          "with `perf record --call-graph dwarf,65528`, or with truecycle."},
    [STACK_LONG_CHAIN] = {"[truncated: more frames than the kernel follows]", "stacks-truncated",
                          "have as many frames as the kernel follows, and lack their root",
                          "Self shares are right; the totals of outer callers are too low. Raise "
                          "kernel.perf_event_max_stack, or record with truecycle."},
    [STACK_NO_FRAME_POINTER] =
        {"[broken: no frame pointer]", "callers-lost",
         "have lost callers in code without frame pointers",
         "Self shares are right, but totals are not. Record with `perf record "
         "--call-graph dwarf` or with truecycle, or build with "
         "-fno-omit-frame-pointer."},
    [STACK_FOREIGN] =
        {"[broken: another architecture]", "stacks-broken",
         "are copies with registers that cannot be unwound on this machine",
         "Self shares are right. Convert the file on a machine of its own architecture, "
         "with `truecycle export -o FILE.etl`."},
    [STACK_UNREADABLE] = {"[truncated: untouched stack page]", "stacks-truncated",
                          "end at a stack page that the program had not touched yet",
                          "The recorder maps such pages when it meets them, so a longer run has "
                          "fewer of these."},
    [STACK_NO_RULE] = {"[broken: no unwind information]", "stacks-broken",
                       "end in code that has no unwind information",
                       "Build that code with -fasynchronous-unwind-tables, or give its assembly "
                       ".cfi directives."},
    [STACK_UNMAPPED] = {"[broken: address outside any code]", "stacks-broken",
                        "lead to an address at which no code was mapped",
                        "If records were lost, mend that first. Otherwise the code switches stacks "
                        "or has wrong unwind information."},
    [STACK_BAD_FRAME] = {"[broken: impossible frame]", "stacks-broken",
                         "end where the unwind information gives an impossible frame",
                         "The code switches stacks, as coroutines do, or has wrong unwind "
                         "information."},
    [STACK_SIGNAL_STACK] = {"[truncated: signal handler on its own stack]", "stacks-truncated",
                            "are in a handler on an alternate signal stack, and lack the callers "
                            "of the interrupted function",
                            "The kernel copies only the stack in use. Build with "
                            "-fno-omit-frame-pointer, or do without SA_ONSTACK."},
    [STACK_OTHER_STACK] =
        {"[truncated: called from another stack]", "stacks-truncated",
         "run on a stack of their own, and lack the callers on the stack before it",
         "Self shares are right. Frame pointers lead across, so build that code with "
         "-fno-omit-frame-pointer."},
    [STACK_NO_REGISTERS] =
        {"[broken: /proc gives too few registers]", "stacks-broken",
         "were read from /proc, and end at a frame that needs a register which it lacks",
         "Record with kernel access."},
    [STACK_MARK_TOO_DEEP] = {"[truncated: more frames than a mark holds]", "stacks-truncated",
                             "belong to marks and have more than 127 frames",
                             "Mark from a caller."},
    [STACK_NO_FILE] = {"[broken: file could not be read]", "stacks-broken",
                       "end in code whose file could not be read",
                       "`report --view modules` says why. Keep the file in place and readable "
                       "until its program has run for a moment."},
    [STACK_NO_DESCRIPTORS] = {"[broken: recorder out of file descriptors]", "recorder-limit",
                              "end in code whose file the recorder had no descriptor left to open",
                              DESCRIPTORS_REMEDY},
    [STACK_RULES_TOO_LARGE] =
        {"[broken: unwind rules past the recorder's limit]", "recorder-limit",
         "end in code whose unwind rules take more memory than the recorder allows",
         "Self shares are right. Build that code with frame pointers."},
    [STACK_KERNEL_DOOR] = {"[broken: entering or leaving the kernel]", "stacks-broken",
                           "were taken while a thread entered or left the kernel, where its "
                           "registers or its stack cannot be read",
                           "Self shares are right; the totals of the callers of system calls are "
                           "too low. The timer's stacks are not affected."},
    [STACK_32_BIT] = {"[broken: 32-bit process]", "stacks-32-bit",
                      "belong to 32-bit processes, which were not unwound",
                      "Self shares are right. For callers, build the program for 64 bits."},
};

const struct stack_break_words *stack_break_describe(unsigned stack_break)
{
    return &words[stack_break < STACK_BREAK_COUNT ? stack_break : STACK_WHOLE];
}
