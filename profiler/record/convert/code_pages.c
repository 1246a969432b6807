#include "profiler/record/convert/code_pages.h"

#include "base/pair_map.h"

enum {
    PAGE_BYTES = 4096,
    MOST_PAGES = 2048,
    /* Stubs are made in advance, and those used last may never be seen while the process lives. */
    PAGES_AHEAD = 15,
};

struct page {
    uint64_t read_time;
    bool has_bytes;
    uint8_t bytes[PAGE_BYTES];
};

struct code_pages {
    struct pair_map numbers; /* in `all`, + 1, by address and module */
    GPtrArray *all;
};

CodePages *code_pages_new(void)
{
    CodePages *pages = g_new0(CodePages, 1);
    pages->all = g_ptr_array_new_with_free_func(g_free);
    return pages;
}

void code_pages_free(CodePages *pages)
{
    pair_map_clear(&pages->numbers);
    g_ptr_array_unref(pages->all);
    g_free(pages);
}

static struct page *page_at(CodePages *pages, const struct process *process, uint64_t start)
{
    uint32_t *number = pair_map_slot(&pages->numbers, start, process->jit->id);
    if (!*number) {
        g_ptr_array_add(pages->all, g_new0(struct page, 1));
        *number = pages->all->len;
    }
    return pages->all->pdata[*number - 1];
}

static bool copy(struct page *page, const struct code_moment *moment, uint64_t start)
{
    const struct world *world = moment->process->context->world;
    uint32_t pid = moment->process->pid;
    page->read_time = MAX(world_now(world), moment->time);
    /* The first thread may have ended, and so may the sampled one. */
    bool is_read = world_read_memory(world, pid, start, page->bytes, PAGE_BYTES) == PAGE_BYTES ||
                   (moment->tid != pid && world_read_memory(world, moment->tid, start, page->bytes,
                                                            PAGE_BYTES) == PAGE_BYTES);
    page->has_bytes |= is_read;
    return is_read;
}

static bool is_generated(const struct process *process, uint64_t address)
{
    const struct mapping *mapping = address_space_find(process->space, address);
    return mapping && modules_get(process->context->modules, mapping->module)->jit;
}

static void read_ahead(CodePages *pages, const struct code_moment *moment, uint64_t start)
{
    for (int i = 0; i < PAGES_AHEAD && is_generated(moment->process, start += PAGE_BYTES); i++) {
        struct page *page = page_at(pages, moment->process, start);
        if (!page->read_time && !copy(page, moment, start))
            return;
    }
}

/* NULL if it was never read. */
static const uint8_t *bytes_of_page(CodePages *pages, const struct code_moment *moment,
                                    uint64_t start)
{
    if (pages->all->len >= MOST_PAGES) {
        pair_map_clear(&pages->numbers);
        g_ptr_array_set_size(pages->all, 0);
    }
    struct page *page = page_at(pages, moment->process, start);
    bool is_new = !page->read_time;
    if ((is_new || page->read_time < moment->time) && copy(page, moment, start) && is_new)
        read_ahead(pages, moment, start);
    return page->has_bytes ? page->bytes : NULL;
}

bool code_pages_read(CodePages *pages, const struct code_moment *moment, uint64_t address,
                     void *bytes, size_t size)
{
    memset(bytes, 0, size);
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGE_BYTES;
        size_t count = MIN(size - done, PAGE_BYTES - offset);
        const uint8_t *page = moment->process->jit && is_generated(moment->process, address + done)
                                  ? bytes_of_page(pages, moment, address + done - offset)
                                  : NULL;
        if (!page)
            return done > 0;
        memcpy((uint8_t *)bytes + done, page + offset, count);
        done += count;
    }
    return true;
}
