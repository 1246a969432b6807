/* The instructions view: a function's machine code, with the samples of each source. */
#include "base/pair_map.h"
#include "profiler/analysis/views/listing.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/analysis/views/source_text.h"
#include "profiler/analysis/views/view.h"

/* Of the listing's weight: from here on, it matters which instruction a sample is blamed on. */
#define NOTABLE_PART 0.1

enum {
    MOST_SOURCES = 16,
    LONGEST_LINE = 500, /* since each instruction repeats its line */
    MOST_TEXT_BYTES = 128 << 20,
};

/* What the function has at one instruction. */
struct tally {
    uint32_t module;
    uint64_t offset;
    int64_t samples;
    double weights[MOST_SOURCES]; /* the selected source's, and then each counter's */
    bool is_listed;
};

struct building {
    const Profile *profile;
    const char *function;
    uint32_t sources[MOST_SOURCES];
    size_t source_count, source; /* the latter is at hand */
    GArray *tallies;
    struct pair_map numbers; /* + 1, by offset and module */
    GArray *others;          /* the tallies of other functions, to which an inlined one may skid */
    struct pair_map other_numbers;
    double weight;   /* of all tallies */
    bool is_inlined; /* wherever it was sampled */
    bool has_skid;
    Table *rows;
    GHashTable *texts; /* struct source_text by file; NULL if no file is to be read */
    size_t text_bytes;
};

static struct tally *tally_at(const struct building *building, uint32_t number)
{
    return &g_array_index(building->tallies, struct tally, number - 1);
}

/* -1 if the instruction is not the function's. */
static int level_of(const Profile *profile, const struct location *location, const char *function)
{
    int level = (int)location->depth - 1;
    for (; level >= 0; level--)
        if (profile_function(
                profile, profile_frame(profile, location->first_frame + (uint32_t)level)->function)
                ->name == function)
            break;
    return level;
}

static void add_stack(void *context, const struct value *cells)
{
    struct building *building = context;
    const Profile *profile = building->profile;
    const struct location *location =
        profile_location(profile, profile_stack(profile, (size_t)cells[0].integer)->location);
    int level = level_of(profile, location, building->function);
    bool is_own = level >= 0;
    GArray *tallies = is_own ? building->tallies : building->others;
    uint32_t *number = pair_map_slot(is_own ? &building->numbers : &building->other_numbers,
                                     location->offset, location->module);
    if (!*number)
        *number = PROFILE_ADD(tallies, (struct tally){location->module, location->offset}) + 1;
    struct tally *tally = &g_array_index(tallies, struct tally, *number - 1);
    tally->weights[building->source] += cells[1].real;
    tally->samples += building->source ? 0 : cells[2].integer;
    building->is_inlined &= !is_own || (uint32_t)level + 1 < location->depth;
    building->weight += is_own && !building->source ? cells[1].real : 0;
}

static bool add_up(struct building *building, struct selection selection, GError **error)
{
    const Profile *profile = building->profile;
    building->sources[building->source_count++] = selection.source;
    for (uint32_t i = 0; i < profile->sampling.sources->len; i++)
        if (i != selection.source && profile_source(profile, i)->kind == SOURCE_SAMPLED &&
            profile_source(profile, i)->samples > 0 && building->source_count < MOST_SOURCES)
            building->sources[building->source_count++] = i;
    for (; building->source < building->source_count; building->source++) {
        struct query query = {
            .columns = {PLAIN("stack_id"), SUM("weight", NULL), SUM("count", NULL)}};
        selection.source = building->sources[building->source];
        if (!selected_samples_visit(profile, &selection, &query, add_stack, building, error))
            return false;
    }
    return true;
}

static Table *new_rows(const struct building *building)
{
    static const struct column columns[] = {{"offset", UNIT_ADDRESS},
                                            {"instruction", UNIT_TEXT},
                                            {"target", UNIT_TEXT},
                                            {"loop_depth", UNIT_ID},
                                            {"starts_loop", UNIT_FLAG},
                                            {"ends_loop", UNIT_FLAG},
                                            {"follows_gap", UNIT_FLAG},
                                            {"module", UNIT_TEXT},
                                            {"file", UNIT_TEXT},
                                            {"line", UNIT_ID},
                                            {"inlined_from", UNIT_TEXT},
                                            {"source", UNIT_TEXT},
                                            {"remark", UNIT_TEXT},
                                            {"skid", UNIT_FLAG},
                                            {"samples", UNIT_COUNT},
                                            {"self_share", UNIT_SHARE},
                                            {0}};
    Table *rows = table_new_stored(columns);
    for (size_t i = 1; i < building->source_count; i++) {
        char *name = g_strconcat(profile_source(building->profile, building->sources[i])->name,
                                 "_share", NULL);
        table_add_column(rows, table_take_text(rows, g_strdelimit(name, "-", '_')).text,
                         UNIT_SHARE);
    }
    return rows;
}

/* An interrupt is taken when an instruction has finished, and so shows the one after it. */
static bool is_skid(const struct building *building, const struct listed *listed,
                    const struct tally *tally)
{
    return building->has_skid && tally->weights[0] >= NOTABLE_PART * building->weight &&
           tally->samples > 1 && !listed->is_target && !listed->follows_gap &&
           listed[-1].code.may_stall && listed[-1].code.course == COURSE_ON;
}

static void free_text(void *text)
{
    source_text_clear(text);
    g_free(text);
}

/* Inlined code changes its file all the time, so each is read only once. */
static const struct source_text *text_of(struct building *building, const char *file)
{
    static const struct source_text unread = {.remark = "the source was not read"};
    struct source_text *text = building->texts ? g_hash_table_lookup(building->texts, file) : NULL;
    if (!text && building->texts && building->text_bytes < MOST_TEXT_BYTES) {
        text = g_new(struct source_text, 1);
        *text = source_text_read(building->profile, file);
        building->text_bytes += text->bytes;
        g_hash_table_insert(building->texts, (void *)file, text);
    }
    return text ? text : &unread;
}

/* `has_previous`: the row before is that of the instruction before. */
static void add_row(struct building *building, const struct listed *listed, struct tally *tally,
                    bool has_previous)
{
    const Profile *profile = building->profile;
    const struct source_text *text = text_of(building, listed->note.file);
    struct value cells[QUERY_MAX_COLUMNS] = {
        integer_value((int64_t)listed->code.address),
        listed->code.size ? table_copy_text(building->rows, listed->code.text) : NULL_VALUE,
        text_value(listed->callee),
        integer_value(listed->loop_depth),
        integer_value(listed->starts_loop),
        integer_value(listed->ends_loop),
        integer_value(listed->follows_gap || (!has_previous && building->rows->row_count > 0)),
        text_value(profile_module(profile, tally->module)->name),
        text_value(listed->note.file),
        integer_unless_zero(listed->note.line),
        text_value(listed->note.function),
        table_take_text(building->rows, source_text_line(text, listed->note.line, LONGEST_LINE)),
        text_value(text->remark),
        integer_value(has_previous && is_skid(building, listed, tally)),
        integer_value(tally->samples),
    };
    struct value *shares = cells + building->rows->columns->len - building->source_count;
    for (size_t i = 0; i < building->source_count; i++)
        shares[i] =
            share_value(tally->weights[i], profile_source(profile, building->sources[i])->total);
    table_add_row(building->rows, cells);
    tally->is_listed = true;
}

/* A function's name may have got an ending that tells it from its namesakes. */
static bool is_of_function(const struct building *building, const struct listed *listed)
{
    const char *name = listed->note.function;
    return name && g_str_has_prefix(building->function, name) &&
           strchr("( ", building->function[strlen(name)]);
}

/* The cost of an inlined function's last instruction shows at its caller's next one. */
static void add_skid_beyond(struct building *building, const struct listed *listed, uint32_t module)
{
    uint32_t number = pair_map_get(&building->other_numbers, listed->offset, module);
    struct tally *tally =
        number ? &g_array_index(building->others, struct tally, number - 1) : NULL;
    if (tally && is_skid(building, listed, tally))
        add_row(building, listed, tally, true);
}

static void add_function(struct building *building, const struct machine_code *piece)
{
    g_autoptr(GArray) listing = listing_of(building->profile, piece);
    bool has_previous = false;
    for (guint i = 0; i < listing->len; i++) {
        const struct listed *listed = &g_array_index(listing, struct listed, i);
        uint32_t number = pair_map_get(&building->numbers, listed->offset, piece->module);
        bool is_wanted = number || !building->is_inlined || is_of_function(building, listed);
        if (is_wanted)
            add_row(building, listed,
                    number ? tally_at(building, number) : &(struct tally){piece->module},
                    has_previous);
        else if (has_previous)
            add_skid_beyond(building, listed, piece->module);
        has_previous = is_wanted;
    }
}

static void explain_no_code(const struct building *building, GError **error)
{
    const Profile *profile = building->profile;
    const char *reason = "no sample of this source has it as the innermost function. "
                         "`--view annotate` shows the lines from which it calls others";
    bool is_sampled = building->tallies->len > 0;
    if (is_sampled && profile_module(profile, tally_at(building, 1)->module)->kind != FRAME_NATIVE)
        reason = "the code of the kernel and of runtimes is not kept. `--view annotate` shows its "
                 "lines, if it has any";
    else if (is_sampled && profile->code.machine_code->len == 0)
        reason = "it holds no machine code at all, as with --no-code or very few samples";
    else if (is_sampled)
        reason = "a trace keeps the code only of functions that have about 0.5 % of the samples or "
                 "more, if the file tells where they end. Record for longer";
    g_set_error(error, ANALYSIS_ERROR, 0, "the trace has no instructions of %s: %s.",
                building->function, reason);
}

static void add_rows(struct building *building)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 1; i <= building->tallies->len; i++) {
        const struct tally *tally = tally_at(building, i);
        const struct machine_code *piece =
            listing_find(building->profile, tally->module, tally->offset);
        if (piece &&
            g_hash_table_add(listed, g_strdup_printf("%u %" G_GUINT64_FORMAT, piece->module,
                                                     piece->function_address)))
            add_function(building, piece);
    }
    /* So that the rows add up to the function. */
    for (guint i = 1; building->rows->row_count > 0 && i <= building->tallies->len; i++) {
        struct tally *tally = tally_at(building, i);
        uint64_t bias = profile_module(building->profile, tally->module)->bias;
        if (!tally->is_listed)
            add_row(building, &(struct listed){.code.address = tally->offset + bias}, tally, false);
    }
}

Table *view_instructions(const Profile *profile, const struct view_request *request, GError **error)
{
    const char *source = profile_source(profile, request->selection.source)->name;
    g_autoptr(GArray) tallies = g_array_new(false, false, sizeof(struct tally));
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct tally));
    g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, free_text);
    struct building building = {profile,
                                request->function,
                                .tallies = tallies,
                                .others = others,
                                .is_inlined = true,
                                .texts = request->leaves_out_source ? NULL : texts,
                                .has_skid = !strstr(source, ":p")};
    if (add_up(&building, request->selection, error)) {
        building.rows = new_rows(&building);
        add_rows(&building);
    }
    if (building.rows && building.rows->row_count == 0) {
        explain_no_code(&building, error);
        g_clear_pointer(&building.rows, table_free);
    }
    pair_map_clear(&building.numbers);
    pair_map_clear(&building.other_numbers);
    return building.rows;
}
