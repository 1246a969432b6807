#include "profiler/record/convert/call_frames.h"

#include <inttypes.h>
#include <sys/syscall.h>

#define CALL(name) [__NR_##name] = #name,
static const char *const names[CALL_FRAMES_LIMIT + 1] = {
#include "system-calls.inc"
    [CALL_FRAMES_LIMIT] = "invalid"};

uint64_t call_frames_word(struct call_frames *frames, int64_t number)
{
    uint64_t index = MIN((uint64_t)number, CALL_FRAMES_LIMIT);
    uint64_t offset = index + 1;
    if (!frames->is_named[index]) {
        g_autofree char *name = names[index] ? g_strdup_printf("[syscall: %s]", names[index])
                                             : g_strdup_printf("[syscall: %" PRIu64 "]", index);
        meta_write(
            frames->writer, 0,
            &(struct meta){META_GENERATED, .generated = {KERNEL_MODULE_ID, offset, 0, name}});
    }
    frames->is_named[index] = true;
    return KERNEL_BASE + offset;
}
