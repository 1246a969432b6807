#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "config.h"
#include "profiler/cli/cli.h"

static const struct command *const commands[] = {&command_record, &command_top,     &command_stat,
                                                 &command_report, &command_check,   &command_export,
                                                 &command_view,   &command_compare, &command_list,
                                                 &command_doctor, &command_dump,    &command_mark};

static void print_usage(FILE *stream)
{
    fputs("Usage: truecycle COMMAND [OPTION...]\n\n"
          "A sampling profiler that says when its own data cannot be trusted.\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with `truecycle record -- COMMAND`, then `truecycle report`.\n"
          "`truecycle COMMAND --help` gives options and examples.\n",
          stream);
}

/* Else the trace could become descriptor 2 and get our messages. A command still finds it closed.
 */
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* GLib would abort with a line of its own source. */
static void end_without_memory(const char *domain, GLogLevelFlags level, const char *message,
                               void *context)
{
    if (strstr(message, "failed to allocate"))
        cli_out_of_memory();
    g_log_default_handler(domain, level, message, context);
}

int main(int argc, char **argv)
{
    occupy_closed_streams();
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      end_without_memory, NULL);
    (void)setlocale(LC_CTYPE, ""); /* and no more: numbers must not follow the locale */
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }

    bool wants_help = g_str_equal(argv[1], "help");
    const char *name = wants_help && argc > 2 ? argv[2] : argv[1];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i]->name, name))
            return commands[i]->run(commands[i],
                                    wants_help ? (char *[]){"--help", NULL} : argv + 2);

    if (g_str_equal(name, "--version"))
        puts(PACKAGE_STRING);
    else if (g_str_equal(name, "help") || g_str_equal(name, "--help") || g_str_equal(name, "-h"))
        print_usage(stdout);
    else
        return cli_usage_error(NULL, "there is no command '%s'", name);
    return cli_finish(EXIT_DONE);
}
