#include "profiler/wpt/wpa_profile.h"

#include "profiler/wpt/xml.h"

struct reader {
    WpaProfile *profile;
    struct wpa_preset *preset;
    const xmlNode *node; /* of the preset */
    const Table *ours;   /* without rows */
    bool expand;
    size_t count, key_count;
    double priorities[QUERY_MAX_COLUMNS]; /* in sorting; negative for a column that does not sort */
    GString *lacking;
};

static void preset_free(void *data)
{
    struct wpa_preset *preset = data;
    table_free(preset->header);
    g_clear_pointer(&preset->filter, filter_free);
    g_free(preset->aliases);
    g_free(preset);
}

static const char *keep(WpaProfile *profile, char *text)
{
    g_autofree char *owned = text;
    return g_string_chunk_insert(profile->text, owned);
}

static void note_lack(struct reader *reader, const char *name, const char *detail)
{
    g_string_append_printf(reader->lacking, "%s%s%s", reader->lacking->len ? ", " : "", name,
                           detail);
}

/* The four counts are places of dividers, in a list that holds the dividers too. */
static bool count_keys(const xmlNode *preset, size_t *keys, GError **error)
{
    static const char *const others[] = {"LeftFrozenColumnCount", "RightFrozenColumnCount",
                                         "GraphColumnCount"};
    double place = 0;
    if (!xml_number(preset, "KeyColumnCount", &place, error))
        return false;
    size_t before = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        double other = 0;
        if (!xml_number(preset, others[i], &other, error))
            return false;
        before += other < place;
    }
    *keys = (size_t)place - MIN(before, (size_t)place);
    return true;
}

/* False for a mode that we lack. */
static bool read_aggregate(const xmlNode *node, const struct wpa_column *column, enum unit unit,
                           enum aggregate *aggregate)
{
    static const char *const modes[] = {"None",    "Sum",   "Min",        "Max",
                                        "Average", "Count", "UniqueCount"};
    const char *mode = xml_attribute(node, "AggregationMode");
    for (*aggregate = AGGREGATE_UNIQUE;
         *aggregate > AGGREGATE_NONE && g_ascii_strcasecmp(mode, modes[*aggregate]) != 0;)
        --*aggregate;
    /* A row that is in the range only by its wait or its run has a count of 0. */
    if (*aggregate == AGGREGATE_COUNT && g_str_equal(column->ours, "count"))
        *aggregate = AGGREGATE_SUM;
    if (unit == UNIT_TEXT && (*aggregate == AGGREGATE_SUM || *aggregate == AGGREGATE_AVERAGE))
        return false;
    return *aggregate || !*mode || g_ascii_strcasecmp(mode, modes[0]) == 0;
}

static const struct time_unit {
    char letter;
    const char *name;
    struct number_format format;
} time_units[] = {
    {'s', "s", {1, 9}}, {'m', "ms", {1e3, 6}}, {'u', "µs", {1e6, 3}}, {'n', "ns", {1e9, 0}}};

/* NULL unless the column is a time. */
static const struct time_unit *time_unit_of(const struct wpa_column *column, const char *format)
{
    const struct time_unit *found = NULL;
    for (size_t i = 0; column->time_unit && i < G_N_ELEMENTS(time_units); i++)
        if (format[0] == time_units[i].letter ||
            (!found && column->time_unit == time_units[i].letter))
            found = &time_units[i];
    return found;
}

static void add_heading(struct reader *reader, const xmlNode *node, const struct wpa_column *column,
                        enum unit unit)
{
    const char *format = xml_attribute(node, "CellFormat");
    const char *name = *xml_attribute(node, "Name") ? xml_attribute(node, "Name") : column->name;
    const struct time_unit *time = unit == UNIT_COUNT ? NULL : time_unit_of(column, format);
    const char *digits = strchr(format, 'N');
    struct number_format shown = time ? time->format : (struct number_format){0};
    if (unit == UNIT_SHARE)
        shown = (struct number_format){100, 2};
    else if (unit == UNIT_SECONDS && !time) /* a counter's weight, which is events */
        shown = (struct number_format){1, 0};
    if (digits && g_ascii_isdigit(digits[1]) && unit != UNIT_TEXT && unit != UNIT_ADDRESS)
        shown = (struct number_format){MAX(shown.scale, 1), digits[1] - '0'};
    reader->preset->formats[reader->count] = shown;
    table_add_column(
        reader->preset->header,
        keep(reader->profile, time ? g_strdup_printf("%s (%s)", name, time->name) : g_strdup(name)),
        unit);
}

static const struct wpa_column *find_column(struct reader *reader, const xmlNode *node)
{
    const char *name = xml_attribute(node, "Name");
    const struct wpa_column *column =
        wpa_column_find(reader->preset->table, xml_attribute(node, "Guid"), name);
    bool is_tag =
        g_str_has_prefix(xml_attribute(xml_child(node, "StackOptionsParameter"), "Mode"),
                         "StackTag") ||
        g_str_equal(xml_attribute(xml_child(node, "StackOptionsParameter"), "Mode"), "FrameTags");
    if (!column || is_tag)
        note_lack(reader, *name ? name : xml_attribute(node, "Guid"), is_tag ? " as tags" : "");
    return is_tag ? NULL : column;
}

/* Keys come first in the file, so whether the rows are grouped is known by the time it matters. */
static bool read_column(struct reader *reader, const xmlNode *node, bool among_keys, GError **error)
{
    const struct wpa_column *column =
        xml_flag(node, "IsVisible") ? find_column(reader, node) : NULL;
    bool is_key = among_keys && (reader->expand || reader->key_count == 0);
    if (!column && is_key && xml_flag(node, "IsVisible")) {
        g_string_append(reader->lacking, " (a key, whose groups are merged)");
        reader->key_count++;
    }
    if (!column)
        return true;
    if (reader->count + 1 == QUERY_MAX_COLUMNS)
        return xml_fail(node, error, "a table may show at most %d columns", QUERY_MAX_COLUMNS - 1);
    enum unit unit =
        table_column(reader->ours, (size_t)table_find_column(reader->ours, column->ours))->unit;
    enum aggregate aggregate = AGGREGATE_NONE;
    if (!is_key && reader->key_count > 0) {
        if (!read_aggregate(node, column, unit, &aggregate)) {
            g_autofree char *detail =
                g_strconcat(" as ", xml_attribute(node, "AggregationMode"), NULL);
            note_lack(reader, column->name, detail);
            return true;
        }
        if (!aggregate)
            return true;
    }
    const char *order = xml_attribute(node, "SortOrder");
    bool falls = g_ascii_strcasecmp(order, "Descending") == 0;
    reader->priorities[reader->count] = 0;
    if (!xml_number(node, "SortPriority", &reader->priorities[reader->count], error))
        return false;
    if (!falls && g_ascii_strcasecmp(order, "Ascending") != 0)
        reader->priorities[reader->count] = is_key ? G_MAXINT : -1;
    add_heading(reader, node, column, aggregate_unit(aggregate, unit));
    reader->preset->query.columns[reader->count] = (struct query_column){
        column->ours, keep(reader->profile, g_strdup_printf("%zu", reader->count)), aggregate,
        .direction = falls ? DIRECTION_FALLING : DIRECTION_RISING};
    reader->count++;
    reader->key_count += is_key;
    return true;
}

static void settle_order(struct reader *reader)
{
    struct query *query = &reader->preset->query;
    for (size_t rank = 0; rank < QUERY_MAX_SORT; rank++) {
        size_t first = reader->count;
        for (size_t i = 0; i < reader->count; i++)
            if (reader->priorities[i] >= 0 &&
                (first == reader->count || reader->priorities[i] < reader->priorities[first]))
                first = i;
        if (first == reader->count)
            return;
        query->sort[rank] = query->columns[first].title;
        reader->priorities[first] = -1;
    }
}

/* A bare number is in the unit that the column is shown in. */
static struct filter_alias alias_of(struct reader *reader, const char *name)
{
    const xmlNode *shown = NULL;
    XML_FOR_EACH (node, xml_child(reader->node, "Columns"), "Column")
        if (!shown && g_ascii_strcasecmp(xml_attribute(node, "Name"), name) == 0)
            shown = node;
    const struct wpa_column *column =
        wpa_column_find(reader->preset->table, xml_attribute(shown, "Guid"), name);
    if (!column) {
        note_lack(reader, name, " (in the filter, where it counts as empty)");
        return (struct filter_alias){0};
    }
    const struct time_unit *time = time_unit_of(column, xml_attribute(shown, "CellFormat"));
    double unit = g_str_equal(column->ours, "share") ? 0.01 : 1;
    return (struct filter_alias){column->ours, time ? 1 / time->format.scale : unit};
}

static bool read_filter(struct reader *reader, GError **error)
{
    struct wpa_preset *preset = reader->preset;
    const char *text = xml_attribute(reader->node, "InitialFilterQuery");
    g_autoptr(GError) wrong = NULL;
    if (*text && (preset->filter = filter_parse(text, &wrong))) {
        preset->aliases = g_new(struct filter_alias, preset->filter->terms->len);
        for (guint i = 0; i < preset->filter->terms->len; i++)
            preset->aliases[i] =
                alias_of(reader, ((struct filter_node *)preset->filter->terms->pdata[i])->name);
        preset->query.filter = preset->filter;
        preset->query.aliases = preset->aliases;
        preset->query.drops_matches = !xml_flag(reader->node, "InitialFilterShouldKeep");
        g_autoptr(Table) shape = query_shape(&preset->query, reader->ours, &wrong);
    }
    return !wrong || xml_fail(reader->node, error, "%s", wrong->message);
}

static bool read_preset(WpaProfile *profile, const struct wpa_table *table, const xmlNode *node,
                        bool expand, GError **error)
{
    g_autoptr(Profile) empty = profile_new();
    g_autoptr(Table) ours =
        table_kind_find(table->ours, NULL)->build(empty, &(struct selection){NULL, -1, -1});
    g_autoptr(GString) lacking = g_string_new(NULL);
    struct wpa_preset *preset = g_new0(struct wpa_preset, 1);
    struct reader reader = {profile, preset, node, ours, expand, .lacking = lacking};
    g_ptr_array_add(profile->presets, preset);
    preset->table = table;
    preset->header = table_new_stored(NULL);
    preset->file_name =
        keep(profile,
             g_strdelimit(g_strdup_printf("%s_%.180s", table->name, xml_attribute(node, "Name")),
                          " /\\:*?\"<>|\t\r\n", '_'));

    size_t keys;
    size_t place = 0;
    if (!count_keys(node, &keys, error))
        return false;
    XML_FOR_EACH (column, xml_child(node, "Columns"), "Column")
        if (!read_column(&reader, column, place++ < keys, error))
            return false;
    preset->query.grouped = reader.key_count > 0;
    settle_order(&reader);
    g_autoptr(GError) wrong = NULL;
    if (!read_filter(&reader, &wrong)) {
        g_ptr_array_add(
            profile->remarks,
            g_strdup_printf("'%s' is left out. %s", xml_attribute(node, "Name"), wrong->message));
        g_ptr_array_remove(profile->presets, preset);
        profile->has_bad_filter = true;
        return true;
    }
    if (lacking->len)
        g_ptr_array_add(profile->remarks,
                        g_strdup_printf("%s, '%s': we lack the columns %s.", table->name,
                                        xml_attribute(node, "Name"), lacking->str));
    if (reader.count == 0) {
        g_ptr_array_add(profile->remarks,
                        g_strdup_printf("%s, '%s' is left out: it shows no column that we have.",
                                        table->name, xml_attribute(node, "Name")));
        g_ptr_array_remove(profile->presets, preset);
    }
    return true;
}

static bool read_graph(WpaProfile *profile, const xmlNode *graph, bool expand, GError **error)
{
    const xmlNode *preset = xml_child(graph, "Preset");
    const struct wpa_table *table = wpa_table_find(xml_attribute(graph, "Guid"));
    if (table && preset)
        return read_preset(profile, table, preset, expand, error);
    if (table)
        g_ptr_array_add(
            profile->remarks,
            g_strdup_printf("%s is left out: the file has no preset for it.", table->name));
    else
        g_ptr_array_add(profile->remarks,
                        g_strdup_printf("'%s' is left out: we lack its table, %s.",
                                        xml_attribute(preset, "Name"),
                                        xml_attribute(graph, "Guid")));
    return true;
}

WpaProfile *wpa_profile_read(const char *path, bool expand, GError **error)
{
    g_autoptr(xmlDoc) document = xml_read(path, "WpaProfileContainer", error);
    if (!document)
        return NULL;
    g_autoptr(WpaProfile) profile = g_new(WpaProfile, 1);
    *profile = (WpaProfile){g_ptr_array_new_with_free_func(preset_free),
                            g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(1024)};
    XML_FOR_EACH (view, xml_child(xml_child(xmlDocGetRootElement(document), "Content"), "Views"),
                  "View")
        XML_FOR_EACH (graph, xml_child(view, "Graphs"), "Graph")
            if (!read_graph(profile, graph, expand, error))
                return NULL;
    if (profile->presets->len + profile->remarks->len == 0)
        g_ptr_array_add(profile->remarks, g_strdup("its views hold no table."));
    return g_steal_pointer(&profile);
}

void wpa_profile_free(WpaProfile *profile)
{
    g_ptr_array_unref(profile->presets);
    g_ptr_array_unref(profile->remarks);
    g_string_chunk_free(profile->text);
    g_free(profile);
}

Table *wpa_preset_prepare(const struct wpa_preset *preset, const Profile *trace,
                          struct selection selection, struct query *query, GError **error)
{
    const struct table_kind *kind = table_kind_find(preset->table->ours, NULL);
    *query = preset->query;
    selection.source = preset->table->of_counters ? ALL_SAMPLED_SOURCES : TIMER_SOURCE;
    g_autoptr(Table) table = table_kind_build(kind, trace, &selection, query);
    if (!table_kind_restrict(table, &selection, query, error))
        return NULL;
    query->filter = preset->filter;
    if (preset->table->of_counters)
        query_add_condition(query, "source_id", COMPARE_GREATER, integer_value(TIMER_SOURCE));
    return g_steal_pointer(&table);
}

const char *wpa_preset_absence(const struct wpa_preset *preset, const Profile *trace)
{
    bool has_counters = false;
    for (guint i = TIMER_SOURCE + 1; i < trace->sampling.sources->len; i++)
        has_counters |= profile_source(trace, i)->samples > 0;
    if (preset->table->of_counters && !has_counters)
        return "the trace has no counter samples; they need a PMU and record -e, or WPR's "
               "PmcProfile keyword";
    const char *absence = table_kind_absence(table_kind_find(preset->table->ours, NULL), trace);
    return absence ? absence : "no row is within the range and passes the filter";
}
