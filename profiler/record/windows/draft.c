#include "profiler/record/windows/draft.h"

#include "base/time_units.h"

#define LONGEST_WAIT_FOR_NAMES (30 * SECOND)

enum {
    MOST_DRAFTS = 64
};

void draft_free(struct draft *draft)
{
    g_clear_pointer(&draft->writer, etl_writer_free);
    g_clear_pointer(&draft->file, trace_file_free);
    g_clear_error(&draft->failure);
    g_free(draft);
}

void drafts_take_names(const GQueue *ended, NameStore *names, const Recopy *from,
                       const struct part_note *note)
{
    if (meta_names_offsets(from->meta))
        name_store_take(names, from->meta);
    if (recopy_is(from, META_RETIRED))
        name_store_retire(names, from->meta->module.id, note->end_ticks);
    bool may_come_late = recopy_is(from, META_NAMING) || recopy_is(from, META_GENERATED);
    for (const GList *item = ended->head; item && may_come_late; item = item->next) {
        const struct draft *draft = item->data;
        if (draft->writer)
            meta_write_packed(draft->writer, from->record->whole.data, from->record->whole.size);
    }
}

struct draft *drafts_pop_ready(GQueue *ended, const struct part_note *note)
{
    const struct draft *oldest = g_queue_peek_head(ended);
    bool is_ready = oldest && ((note->is_named && oldest->end_ticks < note->end_ticks) ||
                               ended->length > MOST_DRAFTS ||
                               note->end_ticks > oldest->end_ticks + LONGEST_WAIT_FOR_NAMES);
    return is_ready ? g_queue_pop_head(ended) : NULL;
}

bool draft_publish(struct draft *draft, const NameStore *names, bool is_whole)
{
    GError **error = &draft->failure;
    return draft->writer &&
           name_store_write(names, draft->writer, trace_file_fd(draft->file), error) &&
           (is_whole ? meta_write_finished : etl_writer_flush_all)(draft->writer, error) &&
           trace_file_publish(draft->file, error) && trace_file_finish(draft->file, error);
}
