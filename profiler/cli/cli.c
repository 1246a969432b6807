#include "profiler/cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/readable.h"
#include "base/safe_text.h"
#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = safe_text(*line);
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
    return g_error_matches(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY) ? EXIT_USAGE : EXIT_FAILED;
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno != EPIPE)
        cli_say("cannot write to standard output: %s", g_strerror(errno));
    return EXIT_FAILED;
}

static const GOptionEntry *find_option(const struct cli_syntax *syntax, const char *word)
{
    const GOptionEntry *lists[] = {syntax->options, syntax->more_options};
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const GOptionEntry *option = lists[i]; option && option->long_name; option++)
            if (word[1] == '-' ? strlen(option->long_name) + 2 == length &&
                                     g_str_has_prefix(word + 2, option->long_name)
                               : word[1] == option->short_name)
                return option;
    return NULL;
}

static bool awaits_value(const struct cli_syntax *syntax, const char *word)
{
    const GOptionEntry *option = find_option(syntax, word);
    return option && option->arg != G_OPTION_ARG_NONE && !(word[1] == '-' && strchr(word, '='));
}

/* GOption would keep the last value, without a word. */
static const char *find_repeat(const struct cli_syntax *syntax, char **options)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (; *options; options += 1 + (awaits_value(syntax, *options) && options[1])) {
        const GOptionEntry *option = find_option(syntax, *options);
        if (option && option->arg == G_OPTION_ARG_FILENAME &&
            !g_hash_table_add(seen, (void *)option))
            return option->long_name;
    }
    return NULL;
}

/* GOption knows neither where a command begins nor values that are attached, as in -F99,
 * nor the two values of --range. */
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
        } else if (!awaits_value(syntax, word)) {
            g_strv_builder_add(options, word);
        } else if (word[1] != '-' && word[2]) {
            g_strv_builder_add(options, (char[]){'-', word[1], '\0'});
            g_strv_builder_add(options, word + 2);
        } else {
            g_strv_builder_add(options, word);
            if (argv[1])
                g_strv_builder_add(options, *++argv);
            if (g_str_equal(word, "--range") && argv[1] && !g_str_has_prefix(argv[1], "--")) {
                g_strv_builder_add(options, word);
                g_strv_builder_add(options, *++argv);
            }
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
    const char *repeated = find_repeat(syntax, options + 1);
    if (repeated) {
        cli_usage_error(command, "give --%s only once%s", repeated,
                        g_str_equal(repeated, "filter") ? "; join its terms with AND" : "");
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    if (g_option_context_parse_strv(context, &options, &error))
        return g_strv_builder_end(words);
    cli_usage_error(command, "%s", error->message);
    return NULL;
}

GStrv cli_split_lists(GStrv lists)
{
    g_autofree char *joined = lists ? g_strjoinv(",", lists) : g_strdup("");
    GStrv words = g_strsplit(joined, ",", -1);
    for (char **word = words; *word; word++)
        g_strstrip(*word);
    return words;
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
    if (!text || (readable_parse_time(text, ns) && *ns >= least_ns))
        return true;
    cli_usage_error(command, "%s takes a time%s%s with its unit (us, ms, s, m, h), not '%s'",
                    option, least_ns ? " of at least " : "",
                    least_ns ? readable_time(least_ns).text : "", text);
    return false;
}

bool cli_size(const struct command *command, const char *option, const char *text, uint64_t least,
              uint64_t *bytes)
{
    if (!text)
        return true;
    char *unit;
    double size = g_ascii_strtod(text, &unit);
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr("KMGT", g_ascii_toupper(*unit)) : NULL;
    for (const char *each = "KMGT"; prefix && *each; each++) {
        size *= 1024;
        if (*each == *prefix)
            break;
    }
    unit += prefix ? 1 + (unit[1] == 'i') : 0;
    if ((!*unit || g_ascii_strcasecmp(unit, "B") == 0) && size >= (double)least && size < 1e18) {
        *bytes = (uint64_t)size;
        return true;
    }
    cli_usage_error(command, "%s takes a size of at least %s, such as 500M or 2G, not '%s'", option,
                    readable_bytes(least).text, text);
    return false;
}

bool cli_backend(const struct command *command, const char *name, struct pmu_backend *backend)
{
    g_autoptr(GError) error = NULL;
    if (!pmu_backend_init(backend, name, &error))
        cli_usage_error(command, "%s", error->message);
    return !error;
}

bool cli_counting_backend(const struct command *command, const char *name,
                          struct pmu_backend *backend)
{
    if (!cli_backend(command, name, backend))
        return false;
    if (backend->is_ptrace)
        cli_usage_error(command, "the ptrace backend has no counters; it is for record and stat");
    return !backend->is_ptrace;
}

void cli_out_of_memory(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        fputs("truecycle: out of memory. Free some, or record less with --duration or -F.\n",
              stderr);
    else
        fprintf(stderr,
                "truecycle: out of memory: `ulimit -v` allows %ju MB. Raise that, or record less "
                "with --duration or -F.\n",
                (uintmax_t)limit.rlim_cur >> 20);
    _exit(EXIT_FAILED);
}
