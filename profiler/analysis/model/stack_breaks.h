/* The words for each way in which a stack can fail to reach its root. */
#pragma once

#define DESCRIPTORS_REMEDY "Raise the hard limit on open files, `ulimit -Hn`, and record again."

struct stack_break_words {
    const char *frame; /* stands in place of the missing root */
    const char *code;  /* of the finding */
    const char *cause; /* completes "N % of stacks ..." */
    const char *remedy;
};

/* Has an answer for codes from later versions too. */
const struct stack_break_words *stack_break_describe(unsigned stack_break);
