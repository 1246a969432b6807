#include "profiler/cli/cli.h"

#include <errno.h>
#include <stdio.h>

#include "profiler/analysis/figures.h"
#include "profiler/output/terminal.h"

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = text_make_safe(*line);
        fprintf(stderr, "%s%s\n", line == lines ? "truecycle: " : "  ", safe);
    }
}

int cli_usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cli_say("%s\nSee `truecycle %s%s--help`.", text, command ? command->name : "",
            command ? " " : "");
    return EXIT_USAGE;
}

int cli_fail(const GError *error)
{
    cli_say("%s", error->message);
    return EXIT_FAILED;
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno != EPIPE)
        cli_say("cannot write to standard output: %s", g_strerror(errno));
    return EXIT_FAILED;
}

static bool takes_value(const GOptionEntry *options, const char *word)
{
    for (const GOptionEntry *option = options; option && option->long_name; option++)
        if (word[1] == '-' ? g_str_equal(word + 2, option->long_name)
                           : word[1] == option->short_name)
            return option->arg != G_OPTION_ARG_NONE;
    return false;
}

/* GOption knows neither where a command begins nor values that are attached, as in -F99. */
static void separate(const struct cli_syntax *syntax, char **argv, GStrvBuilder *options,
                     GStrvBuilder *words)
{
    bool options_ended = false;
    for (; *argv; argv++) {
        const char *word = *argv;
        if (!options_ended && g_str_equal(word, "--")) {
            options_ended = true;
        } else if (options_ended || word[0] != '-' || !word[1]) {
            g_strv_builder_add(words, word);
            options_ended |= syntax->command_follows;
        } else if (!takes_value(syntax->options, word) &&
                   !takes_value(syntax->more_options, word)) {
            g_strv_builder_add(options, word);
        } else if (word[1] != '-' && word[2]) {
            g_strv_builder_add(options, (char[]){'-', word[1], '\0'});
            g_strv_builder_add(options, word + 2);
        } else {
            g_strv_builder_add(options, word);
            if (argv[1])
                g_strv_builder_add(options, *++argv);
        }
    }
}

GStrv cli_parse(const struct command *command, const struct cli_syntax *syntax, char **argv)
{
    g_autofree char *program = g_strconcat("truecycle ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_set_prgname(program);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, syntax->options, NULL);
    if (syntax->more_options)
        g_option_context_add_main_entries(context, syntax->more_options, NULL);

    g_autoptr(GStrvBuilder) option_list = g_strv_builder_new();
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(option_list, program);
    separate(syntax, argv, option_list, words);

    g_auto(GStrv) options = g_strv_builder_end(option_list);
    g_autoptr(GError) error = NULL;
    if (g_option_context_parse_strv(context, &options, &error))
        return g_strv_builder_end(words);
    cli_usage_error(command, "%s", error->message);
    return NULL;
}

bool cli_number(const struct command *command, const char *option, const char *text, guint64 least,
                guint64 most, guint64 *number)
{
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL))
        return true;
    cli_usage_error(command,
                    "%s takes a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                    ", not '%s'",
                    option, least, most, text);
    return false;
}

bool cli_time(const struct command *command, const char *option, const char *text,
              uint64_t least_ns, uint64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    if (!text)
        return true;

    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++) {
        double time = number * units[i].ns;
        if (g_str_equal(unit + (*unit == ' '), units[i].name) && time >= (double)least_ns &&
            time < 1e18) {
            *ns = (uint64_t)time;
            return true;
        }
    }
    cli_usage_error(command,
                    "%s takes a time of at least %s with its unit (us, ms, s, m, h), not '%s'",
                    option, figure_time(least_ns).text, text);
    return false;
}

bool cli_backend(const struct command *command, const char *name, struct pmu_backend *backend)
{
    g_autoptr(GError) error = NULL;
    if (!pmu_backend_init(backend, name, &error))
        cli_usage_error(command, "%s", error->message);
    return !error;
}
