#include "profiler/output/page/page_code.h"

#include "profiler/analysis/views/selected_samples.h"
#include "profiler/output/export/json.h"

/* Of a listing's weight. Lighter rows are kept only as the context of others. */
#define HOT_PART 0.01

enum {
    MOST_FUNCTIONS = 100,
    FEWEST_FUNCTIONS = 10,
    SAMPLE_VISITS = 20000000, /* each listing goes through all samples */
    CONTEXT_ROWS = 4,
    LONGEST_TEXT = 300,
};

struct weighed {
    const char *name;
    double weight;
};

struct weighing {
    const Profile *profile;
    GArray *functions; /* of struct weighed, by their index in the profile */
};

/* An instruction belongs to the function that holds it, and to those that are inlined there. */
static void weigh_stack(void *context, const struct value *cells)
{
    const struct weighing *weighing = context;
    const Profile *profile = weighing->profile;
    const struct location *location =
        profile_location(profile, profile_stack(profile, (size_t)cells[0].integer)->location);
    for (uint32_t level = 0; level < location->depth; level++) {
        uint32_t index = profile_frame(profile, location->first_frame + level)->function;
        struct weighed *weighed = &g_array_index(weighing->functions, struct weighed, index);
        weighed->name = profile_function(profile, index)->name;
        if (profile_function(profile, index)->kind != FUNCTION_MARKER)
            weighed->weight += cells[1].real;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    double a = ((const struct weighed *)left)->weight;
    double b = ((const struct weighed *)right)->weight;
    return (a < b) - (a > b);
}

static GArray *rank_functions(const Profile *profile, const struct selection *selection)
{
    struct weighing weighing = {profile,
                                g_array_set_size(g_array_new(false, true, sizeof(struct weighed)),
                                                 profile->code.functions->len)};
    struct query query = {.columns = {PLAIN("stack_id"), SUM("weight", NULL)}};
    (void)selected_samples_visit(profile, selection, &query, weigh_stack, &weighing, NULL);
    g_array_sort(weighing.functions, heaviest_first);
    return weighing.functions;
}

static double number_in(const json_t *rows, size_t row, const char *column)
{
    return json_number_value(json_object_get(json_array_get(rows, row), column));
}

static bool is_near_hot_row(const json_t *rows, size_t row, const char *share, double least)
{
    for (size_t near = row - MIN(row, CONTEXT_ROWS); near <= row + CONTEXT_ROWS; near++)
        if (number_in(rows, near, share) > least)
            return true;
    return false;
}

static json_t *cut_short(json_t *cell)
{
    const char *text = json_string_value(cell);
    if (!text || g_utf8_strlen(text, -1) <= LONGEST_TEXT)
        return json_incref(cell);
    return json_sprintf("%.*s...", (int)(g_utf8_offset_to_pointer(text, LONGEST_TEXT) - text),
                        text);
}

/* Those columns of the rows that are hot by `share`. A null stands for rows that are left out. */
static json_t *hot_rows(const Table *table, const char *share, const char *const *columns)
{
    json_t *rows = json_rows(table);
    json_t *kept = json_array();
    double total = 0;
    for (size_t row = 0; row < table->row_count; row++)
        total += number_in(rows, row, share);
    for (size_t row = 0, next = 0; row < table->row_count; row++) {
        if (!is_near_hot_row(rows, row, share, total * HOT_PART)) {
            if (row == next)
                json_array_append_new(kept, json_null());
            continue;
        }
        json_t *cells = json_object();
        for (const char *const *column = columns; *column; column++)
            json_object_set_new(cells, *column,
                                cut_short(json_object_get(json_array_get(rows, row), *column)));
        json_array_append_new(kept, cells);
        next = row + 1;
    }
    json_decref(rows);
    return kept;
}

/* The rows, or as text the reason why there are none. */
static json_t *listing_by(const char *view, const Profile *profile,
                          const struct view_request *request, const char *share,
                          const char *const *columns)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = view_build(view_find(view), profile, request, &error);
    return table ? hot_rows(table, share, columns) : json_text(error->message);
}

static json_t *describe_function(const Profile *profile, const struct view_request *request,
                                 bool with_source)
{
    static const char *const of_instructions[] = {
        "offset", "instruction", "target",  "loop_depth", "follows_gap", "file",
        "line",   "skid",        "samples", "self_share", NULL};
    static const char *const of_source[] = {"file",       "line",        "source", "remark",
                                            "self_share", "total_share", NULL};
    return json_pack(
        "{s:o, s:o, s:o}", "name", json_text(request->function), "instructions",
        listing_by("instructions", profile, request, "self_share", of_instructions), "source",
        with_source ? listing_by("annotate", profile, request, "total_share", of_source)
                    : json_null());
}

void page_code_describe(const Profile *profile, struct selection selection, bool with_source,
                        json_t *description)
{
    if (profile_source(profile, selection.source)->kind != SOURCE_SAMPLED)
        selection.source = TIMER_SOURCE;
    g_autoptr(GArray) ranked = rank_functions(profile, &selection);
    size_t affordable = SAMPLE_VISITS / MAX(profile->sampling.samples->len, 1);
    size_t most = CLAMP(affordable, FEWEST_FUNCTIONS, MOST_FUNCTIONS);
    json_t *functions = json_array();
    for (guint i = 0; i < MIN(ranked->len, most); i++) {
        const struct weighed *function = &g_array_index(ranked, struct weighed, i);
        struct view_request request = {selection, function->name, .leaves_out_source = true};
        if (function->weight > 0)
            json_array_append_new(functions, describe_function(profile, &request, with_source));
    }
    json_object_set_new(description, "listings",
                        json_pack("{s:o, s:i, s:i}", "functions", functions, "most", (int)most,
                                  "source", selection.source));
}
