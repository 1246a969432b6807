#include "profiler/analysis/views/annotate.h"

#include "profiler/analysis/views/source_text.h"

enum {
    CONTEXT_LINES = 4,
    LONGEST_GAP = 60, /* a longer run of lines without samples is left out */
};

struct line {
    const char *file;
    uint32_t number;
    double self, total;
    size_t last_stack; /* + 1, so that recursion counts once */
};

static int compare_lines(const void *left, const void *right, void *unused)
{
    const struct line *a = left;
    const struct line *b = right;
    int order = g_strcmp0(a->file, b->file);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static void charge(GTree *lines, const struct frame *frame, size_t stack, double weight,
                   bool is_leaf)
{
    struct line wanted = {frame->file, frame->line};
    struct line *line = g_tree_lookup(lines, &wanted);
    if (!line) {
        line = g_memdup2(&wanted, sizeof(wanted));
        g_tree_insert(lines, line, line);
    }
    line->self += is_leaf ? weight : 0;
    line->total += line->last_stack == stack + 1 ? 0 : weight;
    line->last_stack = stack + 1;
}

static GTree *weigh_lines(const Profile *profile, const Table *stacks, const char *function)
{
    GTree *lines = g_tree_new_full(compare_lines, NULL, g_free, NULL);
    for (size_t row = 0; row < stacks->row_count; row++) {
        uint32_t leaf = (uint32_t)table_cell(stacks, row, 0).integer;
        for (uint32_t node = leaf; node; node = profile_stack(profile, node)->caller) {
            const struct location *location =
                profile_location(profile, profile_stack(profile, node)->location);
            for (uint32_t level = 0; level < location->depth; level++) {
                const struct frame *frame = profile_frame(profile, location->first_frame + level);
                if (profile_function(profile, frame->function)->name == function)
                    charge(lines, frame, row, table_cell(stacks, row, 1).real,
                           node == leaf && level == 0);
            }
        }
    }
    return lines;
}

struct listing {
    const Profile *profile;
    Table *table;
    double whole;
    const char *file;
    struct source_text source;
    uint32_t listed; /* the last line so far */
};

static void add_row(struct listing *listing, uint32_t number, const struct line *line)
{
    const struct value cells[] = {
        line ? real_value(line->self / listing->whole) : NULL_VALUE,
        line ? real_value(line->total / listing->whole) : NULL_VALUE,
        text_value(listing->file),
        number ? integer_value(number) : NULL_VALUE,
        table_take_text(listing->table, source_text_line(&listing->source, number, SIZE_MAX)),
        text_value(listing->source.remark),
    };
    table_add_row(listing->table, cells);
    listing->listed = number;
}

static void list_up_to(struct listing *listing, uint32_t last)
{
    while (listing->listed < MIN(last, listing->source.count))
        add_row(listing, listing->listed + 1, NULL);
}

static gboolean list_line(void *key, void *unused, void *context)
{
    const struct line *line = key;
    struct listing *listing = context;
    bool is_new_file = listing->table->row_count == 0 || line->file != listing->file;

    if (is_new_file || line->number > listing->listed + LONGEST_GAP) {
        list_up_to(listing, listing->listed + CONTEXT_LINES);
        listing->listed = line->number - MIN(line->number, CONTEXT_LINES + 1);
    }
    if (is_new_file) {
        source_text_clear(&listing->source);
        listing->file = line->file;
        listing->source = source_text_read(listing->profile, line->file);
    }
    list_up_to(listing, line->number - (line->number > 0));
    add_row(listing, line->number, line);
    return false;
}

Table *annotate_table(const Profile *profile, const Table *stacks, const char *function,
                      double whole)
{
    static const struct column columns[] = {
        {"self_share", UNIT_SHARE},
        {"total_share", UNIT_SHARE},
        {"file", UNIT_TEXT},
        {"line", UNIT_ID},
        {"source", UNIT_TEXT},
        {"remark", UNIT_TEXT},
        {0},
    };
    struct listing listing = {profile, table_new_stored(columns), whole};
    g_autoptr(GTree) lines = weigh_lines(profile, stacks, function);
    g_tree_foreach(lines, list_line, &listing);
    list_up_to(&listing, listing.listed + CONTEXT_LINES);
    source_text_clear(&listing.source);
    return listing.table;
}
