#include "unwind/code.h"

#include <gelf.h>
#include <unistd.h>

#include "base/bisect.h"

enum {
    WINDOW_BYTES = 1024,
    MOST_INSTRUCTIONS = 1 << 18, /* that are remembered */
    BLOCK_BYTES = 64 << 10,      /* whose entries are sought together */
    NEARBY_BYTES = 512 << 10,
};

struct code {
    int fd;
    const GArray *segments;
    bool is_narrow;
    uint64_t window_start; /* 0 if the window is empty */
    uint8_t window[WINDOW_BYTES + INSTRUCTION_MOST_BYTES];
    struct pair_map numbers; /* by address, counted from 1 */
    GArray *instructions;
    struct pair_map endings;
    GHashTable *entries; /* a sorted array for each block: its own, and those of the one before */
};

Code *code_new(int fd, const GArray *segments, bool is_narrow)
{
    Code *code = g_new(Code, 1);
    *code =
        (Code){fd, segments, is_narrow,
               .instructions = g_array_new(false, false, sizeof(struct instruction)),
               .entries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return code;
}

void code_free(Code *code)
{
    pair_map_clear(&code->numbers);
    pair_map_clear(&code->endings);
    g_array_unref(code->instructions);
    g_hash_table_unref(code->entries);
    g_free(code);
}

size_t code_word_bytes(const Code *code)
{
    return code->is_narrow ? sizeof(uint32_t) : sizeof(uint64_t);
}

static const GElf_Phdr *segment_at(const Code *code, uint64_t address)
{
    for (guint i = 0; i < code->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(code->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_filesz && segment->p_flags & PF_X)
            return segment;
    }
    return NULL;
}

bool code_read(const Code *code, uint64_t anchor, uint64_t address, void *bytes, size_t size)
{
    const GElf_Phdr *segment = segment_at(code, anchor);
    memset(bytes, 0, size);
    if (!segment)
        return false;
    uint64_t skipped =
        anchor - address > anchor - segment->p_vaddr ? segment->p_vaddr - address : 0;
    uint64_t start = address + skipped - segment->p_vaddr;
    return skipped < size && pread(code->fd, (uint8_t *)bytes + skipped,
                                   MIN(size - skipped, segment->p_filesz - start),
                                   (off_t)(segment->p_offset + start)) > 0;
}

static struct instruction decode(Code *code, uint64_t address)
{
    if (!code->window_start || address - code->window_start >= WINDOW_BYTES)
        code->window_start =
            code_read(code, address, address, code->window, sizeof(code->window)) ? address : 0;
    return code->window_start && segment_at(code, address)
               ? instruction_decode(code->window + (address - code->window_start), address,
                                    code->is_narrow)
               : (struct instruction){.size = 1, .flow = FLOW_STOP};
}

struct instruction code_instruction(Code *code, uint64_t address)
{
    if (code->instructions->len == MOST_INSTRUCTIONS) {
        pair_map_clear(&code->numbers);
        g_array_set_size(code->instructions, 0);
    }
    uint32_t *number = pair_map_slot(&code->numbers, address, 0);
    if (!*number) {
        struct instruction instruction = decode(code, address);
        *number = g_array_append_val(code->instructions, instruction)->len;
    }
    return g_array_index(code->instructions, struct instruction, *number - 1);
}

struct pair_map *code_endings(Code *code)
{
    return &code->endings;
}

enum call_kind code_call_before(const Code *code, uint64_t return_address, uint64_t *target)
{
    uint8_t bytes[8];
    int64_t distance;
    if (!code_read(code, return_address - 1, return_address - sizeof(bytes), bytes, sizeof(bytes)))
        return CALL_UNREADABLE;
    enum call_kind kind = arch_call_before(bytes + sizeof(bytes), &distance);
    *target = kind == CALL_DIRECT ? return_address + (uint64_t)distance : 0;
    return kind;
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static GArray *find_entries(const Code *code, uint64_t anchor, uint64_t block)
{
    const size_t size = 2 * NEARBY_BYTES + BLOCK_BYTES;
    GArray *entries = g_array_new(false, false, sizeof(uint64_t));
    g_autofree uint8_t *bytes = g_malloc(size + INSTRUCTION_MOST_BYTES);
    code_read(code, anchor, block - NEARBY_BYTES, bytes, size + INSTRUCTION_MOST_BYTES);
    for (size_t i = 0; i < size; i++) {
        uint64_t target = instruction_guess_reference(bytes + i, block - NEARBY_BYTES + i);
        if (target && target - (block - BLOCK_BYTES) < 2 * (uint64_t)BLOCK_BYTES)
            g_array_append_val(entries, target);
    }
    g_array_sort(entries, compare_addresses);
    return entries;
}

uint64_t code_entry_below(Code *code, uint64_t address)
{
    uint64_t block = address - address % BLOCK_BYTES;
    GArray *entries = g_hash_table_lookup(code->entries, GSIZE_TO_POINTER(block));
    if (!entries) {
        entries = find_entries(code, address, block);
        g_hash_table_insert(code->entries, GSIZE_TO_POINTER(block), entries);
    }
    size_t count = BISECT(i, entries->len, g_array_index(entries, uint64_t, i) <= address);
    return count ? g_array_index(entries, uint64_t, count - 1) : 0;
}
