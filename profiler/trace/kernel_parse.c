#include "profiler/trace/kernel_records.h"

static const char *keep(GStringChunk *chunk, char *owned)
{
    const char *kept = g_string_chunk_insert_const(chunk, owned);
    g_free(owned);
    return kept;
}

/* The last part of the user's SID. */
static uint32_t parse_user(struct cursor *in, size_t pointer_size)
{
    if (cursor_u32(in) == 0)
        return 0;
    cursor_take(in, 2 * pointer_size - 4 + 1); /* the rest of the token; the SID's revision */
    unsigned parts = cursor_u8(in);
    cursor_take(in, 6); /* authority */

    uint32_t last = 0;
    while (parts-- > 0)
        last = cursor_u32(in);
    return last;
}

bool etl_parse_process(const struct etl_record *record, GStringChunk *text,
                       struct etl_process *process)
{
    struct cursor in = record->payload;
    process->key = cursor_uint(&in, record->pointer_size);
    process->pid = cursor_u32(&in);
    process->parent_pid = cursor_u32(&in);
    cursor_take(&in, 4); /* session */
    process->exit_status = (int32_t)cursor_u32(&in);
    if (record->version >= 3)
        cursor_take(&in, record->pointer_size); /* page directory */
    if (record->version >= 4)
        cursor_take(&in, 4); /* flags */
    process->uid = parse_user(&in, record->pointer_size);
    process->name = keep(text, g_utf8_make_valid(cursor_str(&in), -1));
    process->command_line = keep(text, cursor_wstr(&in));
    return !in.overrun;
}

bool etl_parse_thread(const struct etl_record *record, GStringChunk *text,
                      struct etl_thread *thread)
{
    struct cursor in = record->payload;
    thread->pid = cursor_u32(&in);
    thread->tid = cursor_u32(&in);
    bool whole = !in.overrun;

    /* Older records end before the name, which then reads as "". */
    if (record->hook != ETL_HOOK_THREAD_NAME)
        cursor_take(&in, (size_t)record->pointer_size * 7 + 8);
    thread->name = keep(text, cursor_wstr(&in));
    return whole;
}

bool etl_parse_image(const struct etl_record *record, GStringChunk *text, struct etl_image *image)
{
    struct cursor in = record->payload;
    image->base = cursor_uint(&in, record->pointer_size);
    image->size = cursor_uint(&in, record->pointer_size);
    image->pid = cursor_u32(&in);
    cursor_take(&in, (size_t)record->pointer_size + 28);
    image->path = keep(text, cursor_wstr(&in));
    return !in.overrun;
}

bool etl_parse_collection(const struct etl_record *record, GStringChunk *text,
                          struct etl_collection *collection)
{
    struct cursor in = record->payload;
    collection->source = cursor_u32(&in);
    collection->interval = cursor_u32(&in);
    cursor_take(&in, 4); /* the interval before */
    collection->name = record->version >= 3 ? keep(text, cursor_wstr(&in)) : "";
    return !in.overrun;
}

bool etl_parse_sample(const struct etl_record *record, struct etl_sample *sample)
{
    struct cursor in = record->payload;
    sample->address = cursor_uint(&in, record->pointer_size);
    sample->tid = cursor_u32(&in);
    uint16_t count_or_source = cursor_u16(&in);
    sample->source = record->hook == ETL_HOOK_TIMER_SAMPLE ? ETL_SOURCE_TIMER : count_or_source;
    sample->flags = cursor_u8(&in);
    bool is_whole = !in.overrun;
    cursor_u8(&in);
    sample->period = cursor_left(&in) == sizeof(uint64_t) ? cursor_u64(&in) : 0;
    return is_whole;
}

bool etl_parse_switch(const struct etl_record *record, struct etl_switch *change)
{
    struct cursor in = record->payload;
    change->new_tid = cursor_u32(&in);
    change->old_tid = cursor_u32(&in);
    change->new_priority = (int8_t)cursor_u8(&in);
    cursor_take(&in, 3); /* old priority, C-state, spare */
    change->old_wait_reason = cursor_u8(&in);
    cursor_take(&in, 1); /* wait mode */
    change->old_state = cursor_u8(&in);
    return !in.overrun;
}

bool etl_parse_ready(const struct etl_record *record, struct etl_ready *ready)
{
    struct cursor in = record->payload;
    ready->tid = cursor_u32(&in);
    cursor_take(&in, 2); /* adjustment of its priority */
    ready->in_interrupt = cursor_u8(&in) & 1;
    return !in.overrun;
}

bool etl_parse_fault(const struct etl_record *record, struct etl_fault *fault)
{
    struct cursor in = record->payload;
    fault->start_ticks = cursor_u64(&in);
    fault->file_offset = cursor_u64(&in);
    fault->address = cursor_uint(&in, record->pointer_size);
    fault->file_key = cursor_uint(&in, record->pointer_size);
    fault->tid = cursor_u32(&in);
    fault->bytes = cursor_u32(&in);
    return !in.overrun;
}

bool etl_parse_file(const struct etl_record *record, GStringChunk *text, struct etl_file *file)
{
    struct cursor in = record->payload;
    file->key = cursor_uint(&in, record->pointer_size);
    file->path = keep(text, cursor_wstr(&in));
    return !in.overrun;
}

bool etl_parse_stack(const struct etl_record *record, struct etl_stack *stack)
{
    struct cursor in = record->payload;
    *stack = (struct etl_stack){.frame_size = record->pointer_size};

    if (record->hook != ETL_HOOK_KEY_DELETE && record->hook != ETL_HOOK_KEY_RUNDOWN) {
        stack->owner_ticks = cursor_u64(&in);
        stack->pid = cursor_u32(&in);
        stack->tid = cursor_u32(&in);
    }
    if (record->hook != ETL_HOOK_STACK)
        stack->key = cursor_uint(&in, record->pointer_size);
    stack->depth = cursor_left(&in) / record->pointer_size;
    stack->frames = in;
    return !in.overrun;
}

void etl_stack_frames(const struct etl_stack *stack, uint64_t *frames)
{
    struct cursor in = stack->frames;
    if (stack->frame_size == 8 && stack->depth > 0)
        memcpy(frames, cursor_take(&in, stack->depth * 8), stack->depth * 8);
    else
        for (size_t i = 0; i < stack->depth; i++)
            frames[i] = cursor_u32(&in);
}

const char *etl_hook_name(uint16_t hook)
{
    static const struct {
        uint16_t hook;
        const char *name;
    } names[] = {
        {ETL_HOOK_TIMER_SAMPLE, "SampledProfile"},
        {ETL_HOOK_STACK, "Stack"},
        {ETL_HOOK_COUNTER_SAMPLE, "PmcInterrupt"},
        {ETL_HOOK_SWITCH, "CSwitch"},
        {ETL_HOOK_READY, "ReadyThread"},
        {ETL_HOOK_HARD_FAULT, "HardFault"},
        {ETL_HOOK_FILE_NAME, "FileIo/Name"},
        {ETL_HOOK_FILE_CREATE, "FileIo/FileCreate"},
        {ETL_HOOK_FILE_DELETE, "FileIo/FileDelete"},
        {ETL_HOOK_FILE_RUNDOWN, "FileIo/FileRundown"},
        {ETL_HOOK_LOG_HEADER, "Header"},
        {ETL_HOOK_GROUP_MASKS, "Extension"},
        {ETL_HOOK_RUNDOWN_COMPLETE, "RundownComplete"},
        {ETL_HOOK_PROCESS_START, "Process/Start"},
        {ETL_HOOK_PROCESS_END, "Process/End"},
        {ETL_HOOK_PROCESS_DC_START, "Process/DCStart"},
        {ETL_HOOK_PROCESS_DC_END, "Process/DCEnd"},
        {ETL_HOOK_THREAD_START, "Thread/Start"},
        {ETL_HOOK_THREAD_END, "Thread/End"},
        {ETL_HOOK_THREAD_DC_START, "Thread/DCStart"},
        {ETL_HOOK_THREAD_DC_END, "Thread/DCEnd"},
        {ETL_HOOK_THREAD_NAME, "Thread/SetName"},
        {ETL_HOOK_IMAGE_LOAD, "Image/Load"},
        {ETL_HOOK_IMAGE_UNLOAD, "Image/Unload"},
        {ETL_HOOK_IMAGE_DC_START, "Image/DCStart"},
        {ETL_HOOK_IMAGE_DC_END, "Image/DCEnd"},
        {ETL_HOOK_CPU_CONFIG, "Config/CPU"},
        {ETL_HOOK_COLLECTION_START, "CollectionStart"},
        {ETL_HOOK_COLLECTION_END, "CollectionEnd"},
        {ETL_HOOK_KEY_DELETE, "StackKey/Delete"},
        {ETL_HOOK_KEY_RUNDOWN, "StackKey/Rundown"},
        {ETL_HOOK_KEY_KERNEL, "StackKey/Kernel"},
        {ETL_HOOK_KEY_USER, "StackKey/User"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].hook == hook)
            return names[i].name;
    return NULL;
}
