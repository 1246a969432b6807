/* What the commands share: exit statuses, messages and option parsing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "pmu/backend.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_PROBLEM_FOUND = 3,
    /* Where the status is otherwise the recorded command's own. */
    EXIT_OUR_FAILURE = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    const char *examples;
    int (*run)(const struct command *command, char **argv);
};

extern const struct command command_record, command_report, command_check, command_export,
    command_dump, command_stat, command_doctor, command_list, command_compare, command_mark,
    command_view, command_top;

/* To standard error, behind our name, with further lines indented and all of it made safe. */
G_GNUC_PRINTF(1, 2) void cli_say(const char *format, ...);

/* These say what went wrong, and return the exit status. */
G_GNUC_PRINTF(2, 3) int cli_usage_error(const struct command *command, const char *format, ...);
int cli_fail(const GError *error);

/* `status`, unless standard output could not be written. */
int cli_finish(int status);

struct cli_syntax {
    const GOptionEntry *options, *more_options; /* the latter may be NULL */
    bool command_follows;                       /* options end at the first other word */
};

/*
 * Parses the options in `argv` and returns the other words, or NULL after a usage error. Answers
 * --help and exits. Text options should be G_OPTION_ARG_FILENAME, which no locale can reject.
 */
GStrv cli_parse(const struct command *command, const struct cli_syntax *syntax, char **argv);

/* The words of a repeatable option, each of whose values is a list with commas. `lists` may be
 * NULL. */
GStrv cli_split_lists(GStrv lists);

/* Parses the text of a numeric option if it was given. False after a usage error. */
bool cli_number(const struct command *command, const char *option, const char *text, guint64 least,
                guint64 most, guint64 *number);

/* The same for a time with its unit: us, ms, s, m or h. */
bool cli_time(const struct command *command, const char *option, const char *text,
              uint64_t least_ns, uint64_t *ns);

/* The same for a size in bytes, or with K, M or G, which are powers of 1,024. */
bool cli_size(const struct command *command, const char *option, const char *text, uint64_t least,
              uint64_t *bytes);

/* The same for --backend, whose default is the real one. */
bool cli_backend(const struct command *command, const char *name, struct pmu_backend *backend);
bool cli_counting_backend(const struct command *command, const char *name,
                          struct pmu_backend *backend);

/* Says so without allocating anything, and exits. */
G_GNUC_NORETURN void cli_out_of_memory(void);
