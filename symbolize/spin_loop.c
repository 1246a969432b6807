#include "symbolize/spin_loop.h"

#include <string.h>
#include <unistd.h>

enum {
    LONGEST_LOOP = 40 /* bytes */
};

/* `code` has LONGEST_LOOP bytes on either side of the instruction, which is at 0. */
typedef bool loop_test(const uint8_t *code, int jump);

static bool is_short_loop(int start, int jump)
{
    return start <= 0 && jump - start <= LONGEST_LOOP;
}

static bool x86_loops_over_pause(const uint8_t *code, int jump)
{
    static const uint8_t pause[] = {0xf3, 0x90};
    int start = jump + 2 + (int8_t)code[jump + 1];
    bool is_jump = (code[jump] & 0xf0) == 0x70 || code[jump] == 0xeb;
    return is_jump && is_short_loop(start, jump) &&
           memmem(code + start, (size_t)(jump - start), pause, sizeof(pause));
}

static uint32_t word_at(const uint8_t *code, int place)
{
    uint32_t word;
    memcpy(&word, code + place, sizeof(word));
    return word;
}

static bool arm64_loops_over_hint(const uint8_t *code, int jump)
{
    uint32_t word = word_at(code, jump);
    int start = 1;
    if ((word & 0xff000010) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        start = jump + ((int32_t)(word << 8) >> 13) * 4;
    else if ((word & 0xfc000000) == 0x14000000) /* b */
        start = jump + ((int32_t)(word << 6) >> 6) * 4;
    for (int at = start; is_short_loop(start, jump) && at < jump; at += 4) {
        word = word_at(code, at);
        if (word == 0xd503203f /* yield */ || word == 0xd503205f /* wfe */ ||
            word == 0xd5033fdf /* isb */)
            return true;
    }
    return false;
}

bool spin_loop_contains(const ElfFile *file, uint64_t file_offset)
{
    GElf_Ehdr header;
    uint8_t bytes[2 * LONGEST_LOOP + 4];
    if (file_offset < LONGEST_LOOP || !gelf_getehdr(file->elf, &header) ||
        pread(file->fd, bytes, sizeof(bytes), (off_t)(file_offset - LONGEST_LOOP)) != sizeof(bytes))
        return false;
    bool is_arm = header.e_machine == EM_AARCH64;
    loop_test *test = is_arm ? arm64_loops_over_hint : x86_loops_over_pause;
    for (int jump = 0; jump <= LONGEST_LOOP; jump += is_arm ? 4 : 1)
        if (test(bytes + LONGEST_LOOP, jump))
            return true;
    return false;
}
