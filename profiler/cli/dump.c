#include "profiler/output/text/dump.h"
#include "base/readable.h"
#include "profiler/cli/input.h"

static void note_damage(const char *path, const EtlReader *reader)
{
    const struct etl_damage *damage = etl_reader_damage(reader);
    uint32_t expected = etl_reader_header(reader)->buffers_written;
    if (damage->damaged_buffers || damage->unread_bytes || damage->buffers < expected)
        cli_say("%s is not whole: %u of %u buffers are there, %u of them damaged, and %s bytes "
                "follow the last.",
                path, damage->buffers, expected, damage->damaged_buffers,
                readable_count(damage->unread_bytes).text);
}

static int run(const struct command *command, char **argv)
{
    gboolean counts = false;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"counts", 0, 0, G_OPTION_ARG_NONE, &counts, "Only count the records of each type", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    if (!input_parse(&input, command, options, INPUT_ONE_FILE, argv))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(EtlReader) reader = trace_input_read(input.path, &error);
    if (!reader)
        return cli_fail(error);
    (counts ? dump_counts : dump_records)(stdout, reader, as_json);
    note_damage(input.path, reader);
    return cli_finish(EXIT_DONE);
}

const struct command command_dump = {
    "dump",
    "[FILE]",
    "Print the raw records of any ETL file.",
    "  truecycle dump | less\n"
    "  truecycle dump windows.etl --counts\n",
    run,
};
