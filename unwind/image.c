#include "unwind/image.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <unistd.h>

#include "unwind/debug_frame.h"
#include "unwind/libdw_rule.h"
#include "unwind/memory_cap.h"
#include "unwind/rows.h"

enum {
    SIGRETURN_FROM_END = 32, /* of a function with unwind information, at most */
    LOADER_ENTRY_BYTES = 128,
    /* Without an index, libdw keeps about 80 bytes for each function that it passes. */
    MOST_LIBDW_BYTES = 64 << 20,
};

struct unwind_image {
    Elf *elf;
    int fd;
    bool is_loader, is_go;
    bool loaded;
    uint64_t entry;
    GArray *segments; /* GElf_Phdr of each PT_LOAD */
    struct eh_tables tables;
    Rows *rows;
    GHashTable *rules; /* by file offset */
    bool cfi_opened;
    Dwarf_CFI *cfi;
    DebugFrame *debug_frame;
    uint64_t libdw_bytes_left;
};

UnwindImage *unwind_image_new(Elf *elf, int fd, bool is_loader)
{
    UnwindImage *image = g_new0(UnwindImage, 1);
    image->elf = elf;
    image->fd = fd;
    image->is_loader = is_loader;
    image->libdw_bytes_left = MOST_LIBDW_BYTES;
    image->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    image->rules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    image->rows = rows_new(&image->tables);
    return image;
}

void unwind_image_free(UnwindImage *image)
{
    if (image->cfi)
        dwarf_cfi_end(image->cfi);
    g_clear_pointer(&image->debug_frame, debug_frame_free);
    g_array_unref(image->segments);
    g_hash_table_unref(image->rules);
    rows_free(image->rows);
    g_free(image);
}

static const GElf_Phdr *segment_at_address(const UnwindImage *image, uint64_t address)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

/* From `address` to the end of its segment, or for `limit` bytes. */
static struct eh_region read_region(const UnwindImage *image, uint64_t address, uint64_t limit)
{
    const GElf_Phdr *segment = segment_at_address(image, address);
    if (!segment)
        return (struct eh_region){0};
    uint64_t skipped = address - segment->p_vaddr;
    uint64_t size = MIN(segment->p_filesz - skipped, limit);
    Elf_Data *data = elf_getdata_rawchunk(image->elf, (int64_t)(segment->p_offset + skipped),
                                          MIN(size, MOST_TABLE_BYTES), ELF_T_BYTE);
    return data ? (struct eh_region){address, data->d_buf, data->d_size} : (struct eh_region){0};
}

static uint64_t section_size_at(Elf *elf, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_addr == address && header.sh_size)
            return header.sh_size;
    return UINT64_MAX;
}

static void load_tables(UnwindImage *image, const GElf_Phdr *eh_segment)
{
    struct eh_region header = read_region(image, eh_segment->p_vaddr, eh_segment->p_filesz);
    uint64_t frames;
    if (eh_tables_set_header(&image->tables, header, &frames))
        image->tables.frames = read_region(image, frames, section_size_at(image->elf, frames));
}

static void load(UnwindImage *image)
{
    if (image->loaded)
        return;
    image->loaded = true;

    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header) || header.e_machine != ARCH_ELF_MACHINE ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    image->entry = header.e_entry;
    image->is_go = debug_frame_find_section(image->elf, ".go.buildinfo", &(GElf_Shdr){0});

    GElf_Phdr segment;
    GElf_Phdr eh_segment = {0};
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(image->segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            eh_segment = segment;
    }
    load_tables(image, &eh_segment);
}

const struct eh_tables *unwind_image_tables(UnwindImage *image)
{
    load(image);
    return image->tables.frames.size ? &image->tables : NULL;
}

bool unwind_image_address(UnwindImage *image, uint64_t file_offset, uint64_t *address)
{
    load(image);
    for (guint i = 0; i < image->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
        if (file_offset - segment->p_offset < segment->p_filesz) {
            *address = file_offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

int64_t unwind_image_distance_from_start(UnwindImage *image, uint64_t file_offset)
{
    const struct eh_tables *tables = unwind_image_tables(image);
    uint64_t address;
    uint64_t start;
    if (!tables || !unwind_image_address(image, file_offset, &address) ||
        !eh_tables_function_start(tables, address, &start))
        return -1;
    return (int64_t)(address - start);
}

/*
 * Known by its instructions, since some C libraries give it no unwind information. A frame that
 * returns into it is looked up one byte before it, and one in the kernel just behind it.
 */
static bool is_near_sigreturn(const UnwindImage *image, uint64_t file_offset, size_t behind)
{
    uint8_t code[2 * sizeof(arch_sigreturn_code) + 1];
    size_t back = sizeof(arch_sigreturn_code) - 1 + behind;
    size_t size = back + 1 + sizeof(arch_sigreturn_code);
    return file_offset >= back &&
           pread(image->fd, code, size, (off_t)(file_offset - back)) == (ssize_t)size &&
           memmem(code, size, arch_sigreturn_code, sizeof(arch_sigreturn_code));
}

static struct rule rule_without_information(UnwindImage *image, uint64_t file_offset,
                                            uint64_t address)
{
    GElf_Shdr section;
    if (image->is_loader && address - image->entry < LOADER_ENTRY_BYTES)
        return (struct rule){.kind = RULE_ROOT};
    if (is_near_sigreturn(image, file_offset, 1))
        return (struct rule){.kind = RULE_SIGNAL};
    if (debug_frame_find_section(image->elf, ".plt", &section) &&
        address - section.sh_addr < section.sh_size)
        return rule_without_frame(arch_pushed_in_plt(address - section.sh_addr));
    if (debug_frame_find_section(image->elf, ".plt.sec", &section) &&
        address - section.sh_addr < section.sh_size)
        return rule_without_frame(0);

    uint8_t code[12];
    bool has_code = file_offset >= 8 &&
                    pread(image->fd, code, sizeof(code), (off_t)file_offset - 8) == sizeof(code);
    if (has_code && arch_is_behind_clone(code + 8)) {
        struct rule rule = rule_without_frame(0);
        rule.kind = RULE_CLONE;
        return rule;
    }
    int32_t pushed = has_code ? arch_pushed_without_frame(code + 8) : -1;
    if (pushed >= 0)
        return rule_without_frame(pushed);
    return (struct rule){.kind = RULE_NONE};
}

static struct rule learn(UnwindImage *image, Remote *remote, uint64_t file_offset)
{
    struct rule rule = {.kind = RULE_NONE};
    uint64_t address;
    if (!unwind_image_address(image, file_offset, &address))
        return rule;

    uint64_t function_end;
    const struct rule *listed =
        unwind_image_tables(image) ? rows_rule(image->rows, remote, address, &function_end) : NULL;
    if ((!listed || function_end - address <= SIGRETURN_FROM_END) &&
        is_near_sigreturn(image, file_offset, 0))
        return (struct rule){.kind = RULE_SIGNAL};
    if (listed)
        return *listed;

    /* Static programs have no index, and libunwind 1.6 rejects signed return addresses. */
    if (!image->cfi_opened) {
        struct memory_cap cap = memory_cap_set(MOST_TABLE_BYTES);
        image->cfi = dwarf_getcfi_elf(image->elf);
        memory_cap_lift(cap);
        image->debug_frame = debug_frame_open(image->elf);
    }
    image->cfi_opened = true;
    if (image->cfi && libdw_rule_learn(image->cfi, address, &image->libdw_bytes_left, &rule))
        return rule;
    if (image->debug_frame && libdw_rule_learn(debug_frame_cfi(image->debug_frame), address,
                                               &image->libdw_bytes_left, &rule))
        return rule;
    return rule_without_information(image, file_offset, address);
}

const struct rule *unwind_image_rule(UnwindImage *image, Remote *remote, uint64_t file_offset)
{
    struct rule *rule = g_hash_table_lookup(image->rules, GSIZE_TO_POINTER(file_offset));
    if (!rule) {
        rule = g_new(struct rule, 1);
        *rule = learn(image, remote, file_offset);
        g_hash_table_insert(image->rules, GSIZE_TO_POINTER(file_offset), rule);
    }
    return rule;
}

bool unwind_image_is_go(const UnwindImage *image)
{
    return image && image->is_go;
}

bool unwind_image_is_exhausted(const UnwindImage *image)
{
    return image->libdw_bytes_left < MOST_LIBDW_BYTES / 64;
}
