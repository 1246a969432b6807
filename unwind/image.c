#include "unwind/image.h"

#include <gelf.h>

#include "binary/sections.h"
#include "unwind/go_rule.h"
#include "unwind/known_code.h"
#include "unwind/other_tables.h"
#include "unwind/rows.h"

enum {
    SIGRETURN_FROM_END = 32 /* of a function with unwind information, at most */
};

struct unwind_image {
    struct unwind_file file;
    bool loaded, is_go;
    GArray *segments; /* GElf_Phdr of each PT_LOAD */
    struct eh_tables tables;
    Rows *rows;
    OtherTables *others;
    GoTable *go_table;
    Code *code;
    Reaches *reaches;
    GHashTable *rules, *derived; /* by key_of() */
};

static void *key_of(uint64_t file_offset, bool is_return)
{
    return GSIZE_TO_POINTER(2 * file_offset + is_return);
}

static void rule_free(void *data)
{
    struct rule *rule = data;
    if (rule->kind == RULE_FORMULA)
        g_free(rule->row);
    g_free(rule);
}

static void derived_free(void *derived)
{
    g_free(((struct derived *)derived)->formula);
    g_free(derived);
}

UnwindImage *unwind_image_new(const struct unwind_file *file)
{
    UnwindImage *image = g_new0(UnwindImage, 1);
    image->file = *file;
    image->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    image->rules = g_hash_table_new_full(NULL, NULL, NULL, rule_free);
    image->derived = g_hash_table_new_full(NULL, NULL, NULL, derived_free);
    image->rows = rows_new(&image->tables);
    image->others = other_tables_new(&image->file);
    return image;
}

void unwind_image_free(UnwindImage *image)
{
    other_tables_free(image->others);
    g_clear_pointer(&image->go_table, go_table_free);
    g_clear_pointer(&image->reaches, reaches_free);
    g_clear_pointer(&image->code, code_free);
    g_array_unref(image->segments);
    g_hash_table_unref(image->rules);
    g_hash_table_unref(image->derived);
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
    Elf_Data *data = elf_getdata_rawchunk(image->file.elf, (int64_t)(segment->p_offset + skipped),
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
        image->tables.frames = read_region(image, frames, section_size_at(image->file.elf, frames));
}

static void load(UnwindImage *image)
{
    if (image->loaded)
        return;
    image->loaded = true;

    GElf_Ehdr header;
    if (!gelf_getehdr(image->file.elf, &header))
        return;
    bool is_narrow = header.e_ident[EI_CLASS] == ELFCLASS32;
    if (header.e_machine != (is_narrow ? ARCH_NARROW_ELF_MACHINE : ARCH_ELF_MACHINE) ||
        !header.e_machine)
        return;
    image->is_go = sections_find(image->file.elf, ".go.buildinfo", &(GElf_Shdr){0});
    image->go_table = go_table_open(image->file.elf);
    image->code = code_new(image->file.fd, image->segments, is_narrow);
    image->reaches = reaches_new(image->code);

    GElf_Phdr segment;
    GElf_Phdr eh_segment = {0};
    for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(image->segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            eh_segment = segment;
    }
    if (!is_narrow)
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

static struct rule learn(UnwindImage *image, Remote *remote, uint64_t address)
{
    uint64_t function_end;
    const struct rule *listed =
        unwind_image_tables(image) ? rows_rule(image->rows, remote, address, &function_end) : NULL;
    if ((!listed || function_end - address <= SIGRETURN_FROM_END) &&
        known_code_is_sigreturn(image->code, address, !listed && image->go_table))
        return (struct rule){RULE_SIGNAL};
    if (listed)
        return *listed;

    struct rule rule;
    if (known_code_narrow_sigreturn(image->code, address + 1, &rule) ||
        known_code_narrow_sigreturn(image->code, address, &rule) ||
        (image->go_table &&
         go_rule_learn(image->go_table, address, code_word_bytes(image->code), &rule)) ||
        other_tables_own_rule(image->others, address, &rule))
        return rule;
    rule = known_code_rule(image->file.elf, image->code, image->file.is_loader, address);
    struct rule separate;
    return rule.kind == RULE_NONE && other_tables_separate_rule(image->others, address, &separate)
               ? separate
               : rule;
}

/* A runtime starts its threads and its handlers by a return address of its own making. */
static bool needs_call(const UnwindImage *image, const struct rule *rule)
{
    return rule->kind != RULE_SIGNAL && !rule->interrupts &&
           !(image->is_go && (rule->kind == RULE_ROOT || !image->go_table));
}

const struct rule *unwind_image_rule(UnwindImage *image, Remote *remote, uint64_t file_offset,
                                     bool is_return)
{
    struct rule *rule = g_hash_table_lookup(image->rules, key_of(file_offset, is_return));
    if (rule)
        return rule;
    rule = g_new0(struct rule, 1);
    g_hash_table_insert(image->rules, key_of(file_offset, is_return), rule);
    uint64_t address;
    if (!unwind_image_address(image, file_offset, &address))
        return rule;

    *rule = learn(image, remote, address);
    rule->keeps_frame_pointer |=
        rule->kind == RULE_FORMULA
            ? formula_keeps_frame_pointer(rule->row, code_word_bytes(image->code))
            : rule_has_frame_record(rule);
    rule->follows_no_call = is_return && needs_call(image, rule) &&
                            code_call_before(image->code, address + 1, &(uint64_t){0}) == CALL_NONE;
    return rule;
}

const struct derived *unwind_image_derive(UnwindImage *image, uint64_t file_offset, bool is_return)
{
    struct derived *derived = g_hash_table_lookup(image->derived, key_of(file_offset, is_return));
    if (derived)
        return derived;
    derived = g_new0(struct derived, 1);
    g_hash_table_insert(image->derived, key_of(file_offset, is_return), derived);
    uint64_t address;
    int64_t distance = unwind_image_distance_from_start(image, file_offset);
    if (unwind_image_address(image, file_offset, &address))
        *derived = derive_frame(image->code, address + is_return, is_return,
                                distance < 0 ? 0 : address - (uint64_t)distance);
    return derived;
}

bool unwind_image_starts_thread(UnwindImage *image, uint64_t file_offset)
{
    uint64_t address;
    return image->file.is_c_library && unwind_image_address(image, file_offset, &address) &&
           code_call_before(image->code, address + 1, &(uint64_t){0}) == CALL_INDIRECT &&
           unwind_image_derive(image, file_offset, true)->never_returns;
}

Code *unwind_image_code(UnwindImage *image)
{
    load(image);
    return image->code;
}

Reaches *unwind_image_reaches(UnwindImage *image)
{
    load(image);
    return image->reaches;
}

bool unwind_image_is_go(const UnwindImage *image)
{
    return image && image->is_go;
}

bool unwind_image_is_exhausted(const UnwindImage *image)
{
    return other_tables_are_exhausted(image->others);
}
