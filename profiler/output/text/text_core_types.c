#include "profiler/output/text/text_core_types.h"

#include "base/safe_text.h"
#include "profiler/analysis/model/core_types.h"
#include "profiler/output/text/text_table.h"

void text_core_types_print(const struct terminal *terminal, const Profile *profile)
{
    unsigned types = core_types_in(profile);
    g_autoptr(Table) table = table_new_stored(NULL);
    for (unsigned core = 0; core < types; core++) {
        g_autofree char *name = safe_text(profile->counting.core_types[core]);
        table_add_column(table, table_take_text(table, g_strconcat("On ", name, NULL)).text,
                         UNIT_COUNT);
    }
    table_add_column(table, "event", UNIT_TEXT);

    for (guint i = 0; i < profile->counting.counters->len; i++) {
        struct value cells[PMU_MAX_CORE_TYPES + 1];
        bool any = false;
        for (unsigned core = 0; core < types; core++) {
            struct count count = core_type_count(profile, core, i);
            cells[core] = count.known ? integer_value((int64_t)count.value) : NULL_VALUE;
            any |= count.known;
        }
        cells[types] = text_value(profile_counter(profile, i)->about.name);
        if (any && !profile_counter(profile, i)->about.one_core_type)
            table_add_row(table, cells);
    }
    if (table->row_count == 0)
        return;
    fputc('\n', terminal->stream);
    text_table_print(terminal, table, SIZE_MAX);
}
