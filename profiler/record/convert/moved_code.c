#include "profiler/record/convert/moved_code.h"

#include <gelf.h>
#include <unistd.h>

enum {
    PROBES = 4,
    PROBE_BYTES = 64,
};

enum likeness {
    DIFFERENT,
    UNKNOWN, /* the memory is gone, or not filled yet */
    SAME,
};

static enum likeness compare(const struct moving_process *process, const struct module *module,
                             const struct mapping *part)
{
    static const uint8_t zeros[PROBE_BYTES];
    enum likeness likeness = UNKNOWN;
    uint32_t tid = world_living_thread(process->world, process->pid);
    for (uint64_t i = 0; i < PROBES; i++) {
        uint64_t address = part->start + (part->end - part->start) / PROBES * i;
        uint8_t theirs[PROBE_BYTES];
        uint8_t in_file[PROBE_BYTES];
        if (world_read_memory(process->world, tid, address, theirs, PROBE_BYTES) != PROBE_BYTES ||
            memcmp(theirs, zeros, PROBE_BYTES) == 0)
            continue;
        if (pread(module->fd, in_file, PROBE_BYTES, (off_t)mapping_file_offset(part, address)) !=
                PROBE_BYTES ||
            memcmp(theirs, in_file, PROBE_BYTES) != 0)
            return DIFFERENT;
        likeness = SAME;
    }
    return likeness;
}

bool moved_code_find(const struct moving_process *process, const struct event_mapping *mmap,
                     struct mapping *part)
{
    uint64_t end = mmap->start + mmap->size;
    const struct mapping *old = address_space_below(process->space, end - 1);
    const struct module *module =
        old && old->end > mmap->start ? modules_get(process->modules, old->module) : NULL;
    if (!module || !module->elf)
        return false;
    uint64_t start = MAX(old->start, mmap->start);
    *part =
        (struct mapping){start, MIN(old->end, end), mapping_file_offset(old, start), old->module};
    /* A library may have been closed, and its place given to a compiler. A program stays. */
    return compare(process, module, part) >=
           (g_strcmp0(module->path, process->executable) == 0 ? UNKNOWN : SAME);
}

/* The loaded segment on whose pages a file offset or an address lies. */
static bool find_segment(Elf *elf, uint64_t place, bool is_address, GElf_Phdr *segment)
{
    uint64_t page = (uint64_t)getpagesize();
    for (int i = 0; gelf_getphdr(elf, i, segment); i++) {
        uint64_t start = is_address ? segment->p_vaddr : segment->p_offset;
        if (segment->p_type == PT_LOAD && place >= start / page * page &&
            place < start + segment->p_filesz)
            return true;
    }
    return false;
}

bool moved_code_find_origin(const struct moving_process *process,
                            const struct event_mapping *before, const struct event_mapping *mmap,
                            struct event_mapping *origin)
{
    if (!before->inode || mmap->is_data || mmap->inode == before->inode ||
        mmap->start != before->start + before->size ||
        g_strcmp0(before->path, process->executable) != 0)
        return false;
    const struct module *module = modules_intern(process->modules, process->pid, before);
    GElf_Phdr segment;
    if (!module || !find_segment(module->elf, before->file_offset, false, &segment))
        return false;
    uint64_t address = before->file_offset + before->size + segment.p_vaddr - segment.p_offset;
    if (!find_segment(module->elf, address, true, &segment) || !(segment.p_flags & PF_X))
        return false;

    *origin = (struct event_mapping){mmap->start, mmap->size,
                                     address + segment.p_offset - segment.p_vaddr, before->path,
                                     .inode = before->inode};
    struct mapping part = {
        mmap->start, mmap->start + MIN(mmap->size, segment.p_vaddr + segment.p_filesz - address),
        origin->file_offset};
    return compare(process, module, &part) == SAME;
}
