#include "profiler/record/runtimes/memory.h"

bool memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return size == 0 || (address && memory->read(memory->context, address, bytes, size) == size);
}

uint64_t memory_number(const struct memory *memory, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return memory_read(memory, address, &number, MIN(size, sizeof(number))) ? number : 0;
}

char *memory_text(const struct memory *memory, uint64_t address, size_t length, size_t width)
{
    union {
        uint8_t narrow[MEMORY_MOST_CHARACTERS];
        gunichar2 wide[MEMORY_MOST_CHARACTERS];
        gunichar whole[MEMORY_MOST_CHARACTERS];
    } text;
    length = MIN(length, MEMORY_MOST_CHARACTERS);
    if (!memory_read(memory, address, &text, length * width))
        return NULL;
    if (width == sizeof(gunichar2))
        return g_utf16_to_utf8(text.wide, (glong)length, &(glong){0}, NULL, NULL);
    for (size_t i = length; width == 1 && i-- > 0;)
        text.whole[i] = text.narrow[i];
    return g_ucs4_to_utf8(text.whole, (glong)length, NULL, NULL, NULL);
}
