#include "unwind/image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <unistd.h>

#include "unwind/debug_frame.h"
#include "unwind/libdw_rule.h"

enum {
    EH_HEADER_BYTES = 12,
    EH_ENTRY_BYTES = 8,
    LOADER_ENTRY_BYTES = 128,
};

struct unwind_image {
    Elf *elf;
    int fd;
    bool is_loader, is_go;
    bool loaded;
    uint64_t entry;
    GArray *segments; /* GElf_Phdr of each PT_LOAD */
    struct eh_tables tables;
    GHashTable *rules; /* by file offset */
    bool cfi_opened;
    Dwarf_CFI *cfi;
    DebugFrame *debug_frame;
};

static void rule_free(void *data)
{
    struct rule *rule = data;
    g_free(rule->row);
    g_free(rule);
}

UnwindImage *unwind_image_new(Elf *elf, int fd, bool is_loader)
{
    UnwindImage *image = g_new0(UnwindImage, 1);
    image->elf = elf;
    image->fd = fd;
    image->is_loader = is_loader;
    image->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    image->rules = g_hash_table_new_full(NULL, NULL, NULL, rule_free);
    return image;
}

void unwind_image_free(UnwindImage *image)
{
    if (image->cfi)
        dwarf_cfi_end(image->cfi);
    g_clear_pointer(&image->debug_frame, debug_frame_free);
    g_array_unref(image->segments);
    g_hash_table_unref(image->rules);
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
    Elf_Data *data = elf_getdata_rawchunk(image->elf, (int64_t)(segment->p_offset + skipped),
                                          MIN(segment->p_filesz - skipped, limit), ELF_T_BYTE);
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
    /* The one layout that linkers write, and the only one that libunwind can search. */
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct eh_region header = read_region(image, eh_segment->p_vaddr, eh_segment->p_filesz);
    if (header.size < EH_HEADER_BYTES || memcmp(header.bytes, usual, sizeof(usual)) != 0)
        return;

    int32_t frames_distance;
    uint32_t count;
    memcpy(&frames_distance, header.bytes + 4, 4);
    memcpy(&count, header.bytes + 8, 4);
    if (count == 0 || count > (header.size - EH_HEADER_BYTES) / EH_ENTRY_BYTES)
        return;

    uint64_t frames = header.address + 4 + (uint64_t)(int64_t)frames_distance;
    image->tables = (struct eh_tables){
        .header = header,
        .frames = read_region(image, frames, section_size_at(image->elf, frames)),
        .index_address = header.address + EH_HEADER_BYTES,
        .index_bytes = (size_t)count * EH_ENTRY_BYTES,
    };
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
    image->is_go = find_section(image->elf, ".go.buildinfo", &(GElf_Shdr){0});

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
    if (!tables || !unwind_image_address(image, file_offset, &address))
        return -1;
    int64_t distance = -1;
    for (size_t low = 0, high = tables->index_bytes / EH_ENTRY_BYTES; low < high;) {
        size_t middle = low + (high - low) / 2;
        int32_t start;
        memcpy(&start, tables->header.bytes + EH_HEADER_BYTES + middle * EH_ENTRY_BYTES,
               sizeof(start));
        int64_t behind = (int64_t)(address - tables->header.address) - start;
        if (behind >= 0) {
            distance = behind;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return distance;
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
    if (find_section(image->elf, ".plt", &section) && address - section.sh_addr < section.sh_size)
        return rule_without_frame(arch_pushed_in_plt(address - section.sh_addr));
    if (find_section(image->elf, ".plt.sec", &section) &&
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
    if (is_near_sigreturn(image, file_offset, 0))
        return (struct rule){.kind = RULE_SIGNAL};

    const struct eh_tables *tables = unwind_image_tables(image);
    if (tables && remote_learn_rule(remote, tables, address, &rule))
        return rule;

    /* Static programs have no index, and libunwind 1.6 rejects signed return addresses. */
    if (!image->cfi_opened) {
        image->cfi = dwarf_getcfi_elf(image->elf);
        image->debug_frame = debug_frame_open(image->elf);
    }
    image->cfi_opened = true;
    if (image->cfi && libdw_learn_rule(image->cfi, address, &rule))
        return rule;
    if (image->debug_frame && libdw_learn_rule(debug_frame_cfi(image->debug_frame), address, &rule))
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
