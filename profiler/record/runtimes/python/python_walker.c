#include "profiler/record/runtimes/python/python_walker.h"

#include "profiler/record/runtimes/python/python_code.h"
#include "profiler/record/runtimes/python/python_threads.h"

enum {
    PAGE_BYTES = 4096,
    PAGES_KEPT = 4,
    FIRST_SHIM_OWNER = 3,
    INSTRUCTION_BYTES = 2,
};

/* Neighbouring frames share a page, and a page costs no more to read than a frame. */
struct page {
    uint64_t address, last_use;
    uint8_t bytes[PAGE_BYTES];
};

struct python_walker {
    struct python_layout layout;
    PythonCodes *codes;
    PythonThreads *threads;
    size_t frame_bytes;
    uint64_t glances;
    GByteArray *texts;
};

struct walk {
    PythonWalker *walker;
    const struct memory *memory;
    uint64_t now;
    GByteArray *glance;
    uint32_t depth, anchored; /* how many frames there are, and how many have their anchor */
    uint64_t steps, reads;
    struct page pages[PAGES_KEPT];
};

PythonWalker *python_walker_new(const struct memory *memory, const struct python_site *site,
                                char **problem)
{
    struct python_layout layout;
    if (!python_layout_read(&layout, memory, site, problem))
        return NULL;
    PythonWalker *walker = g_new(PythonWalker, 1);
    *walker = (PythonWalker){layout, python_codes_new(&walker->layout, site->code_type),
                             python_threads_new(&walker->layout, site->runtime),
                             MAX(layout.at[FRAME_OWNER], layout.at[FRAME_COPY] + 3) + 1,
                             .texts = g_byte_array_new()};
    return walker;
}

void python_walker_free(PythonWalker *walker)
{
    python_codes_free(walker->codes);
    python_threads_free(walker->threads);
    g_byte_array_unref(walker->texts);
    g_free(walker);
}

static bool read_paged(struct walk *walk, uint64_t address, void *bytes, size_t size)
{
    size_t offset = address % PAGE_BYTES;
    if (address < PAGE_BYTES || offset + size > PAGE_BYTES)
        return memory_read(walk->memory, address, bytes, size);
    struct page *page = walk->pages;
    for (size_t i = 1; i < PAGES_KEPT && page->address != address - offset; i++)
        if (walk->pages[i].address == address - offset || walk->pages[i].last_use < page->last_use)
            page = &walk->pages[i];
    if (page->address != address - offset &&
        !memory_read(walk->memory, address - offset, page->bytes, PAGE_BYTES))
        return false;
    page->address = address - offset;
    page->last_use = ++walk->reads;
    memcpy(bytes, page->bytes + offset, size);
    return true;
}

static struct python_code *code_of(struct walk *walk, const uint8_t *frame, uint64_t address)
{
    PythonWalker *walker = walk->walker;
    struct python_code *code = python_codes_recall(walker->codes, address);
    if (code && code->last_glance == walker->glances)
        return code;
    uint64_t hash = python_hash(0, frame, walker->layout.at[FRAME_INSTRUCTION] + sizeof(uint64_t));
    return python_codes_read(walker->codes, walk->memory, address, hash, walk->now);
}

/* -1 before its first instruction. */
static int64_t index_in(struct walk *walk, const uint8_t *frame, uint64_t address,
                        const struct python_code *code)
{
    const uint32_t *at = walk->walker->layout.at;
    uint64_t instruction = python_field(frame, at[FRAME_INSTRUCTION]);
    uint64_t start = address + at[CODE_INSTRUCTIONS];
    uint32_t copy = code->copies ? (uint32_t)python_field(frame, at[FRAME_COPY]) : 0;
    if (copy) /* behind their number */
        start = memory_word(walk->memory, code->copies + (1 + (uint64_t)copy) * sizeof(uint64_t));
    return (int64_t)(instruction - start) / INSTRUCTION_BYTES;
}

static bool add_frame(struct walk *walk, const uint8_t *frame)
{
    PythonWalker *walker = walk->walker;
    /* From 3.14 on, its lowest bits are tags. */
    uint64_t address = python_field(frame, walker->layout.at[FRAME_CODE]) & ~UINT64_C(3);
    struct python_code *code = code_of(walk, frame, address);
    if (!code || code->is_shim)
        return code;
    int64_t index = index_in(walk, frame, address, code);
    if (index < -1 || (index >= 0 && (uint64_t)index > code->length))
        return false;

    if (code->last_glance != walker->glances) {
        code->last_glance = walker->glances;
        code->text_in_glance = walker->texts->len;
        g_byte_array_append(walker->texts, (uint8_t *)code->name, (guint)strlen(code->name) + 1);
        g_byte_array_append(walker->texts, (uint8_t *)code->file, (guint)strlen(code->file) + 1);
    }
    struct python_frame found = {0, code->identity, python_code_line(code, index), code->first_line,
                                 code->text_in_glance};
    g_byte_array_append(walk->glance, (const uint8_t *)&found, sizeof(found));
    walk->depth++;
    return true;
}

static struct python_glance *head_of(const struct walk *walk)
{
    return (void *)walk->glance->data;
}

static void anchor_frames(struct walk *walk, uint64_t anchor)
{
    for (; walk->anchored < walk->depth; walk->anchored++)
        head_of(walk)->frames[walk->anchored].anchor = anchor;
}

/* Of Python 3.11. */
struct c_frame {
    uint64_t is_traced, frame, previous;
};

static bool read_outer_c_frame(struct walk *walk, struct c_frame *c_frame, uint64_t *address)
{
    *address = c_frame->previous;
    *c_frame = (struct c_frame){0};
    return !*address || read_paged(walk, *address, c_frame, sizeof(*c_frame));
}

/*
 * One call of the interpreter's loop runs a row of frames. In 3.11 each call has a _PyCFrame on its
 * stack, which leads to the first of them. Later versions have a shim frame there, behind the last.
 */
static bool walk_frames(struct walk *walk, struct python_top top)
{
    const struct python_layout *layout = &walk->walker->layout;
    uint8_t frame[PYTHON_LARGEST_HEAD] = {0};
    struct c_frame outer = {0};
    uint64_t row = 0;
    uint64_t outer_row = top.c_frame;
    if (layout->minor == 11 && !read_paged(walk, top.c_frame, &outer, sizeof(outer)))
        return false;
    for (uint64_t address = top.frame; address;
         address = python_field(frame, layout->at[FRAME_PREVIOUS])) {
        head_of(walk)->is_cut = ++walk->steps > PYTHON_MOST_FRAMES;
        if (head_of(walk)->is_cut)
            break;
        while (address == outer.frame && ++walk->steps < PYTHON_MOST_FRAMES) {
            anchor_frames(walk, row);
            row = outer_row;
            if (!read_outer_c_frame(walk, &outer, &outer_row))
                return false;
        }
        if (!read_paged(walk, address, frame, walk->walker->frame_bytes))
            return false;
        if (layout->minor > 11 && frame[layout->at[FRAME_OWNER]] >= FIRST_SHIM_OWNER)
            anchor_frames(walk, address);
        else if (!add_frame(walk, frame))
            return false;
    }
    if (row)
        anchor_frames(walk, row);
    return true;
}

static bool is_anchored(const struct walk *walk)
{
    return walk->anchored == walk->depth || head_of(walk)->is_cut;
}

/*
 * A generator that yields forgets its caller some instructions before it stops being the top. In
 * 3.12 the rows further out can still be found, through the _PyCFrame of the row before.
 */
static bool walk_past_yield(struct walk *walk, struct python_top top)
{
    struct {
        uint64_t frame, previous;
    } own, outer;
    if (!read_paged(walk, top.c_frame, &own, sizeof(own)) ||
        !read_paged(walk, own.previous, &outer, sizeof(outer)))
        return false;
    g_byte_array_append(walk->glance, (const uint8_t *)&(struct python_frame){.is_gap = true},
                        sizeof(struct python_frame));
    walk->depth++;
    anchor_frames(walk, top.c_frame);
    return walk_frames(walk, (struct python_top){outer.frame, own.previous}) && is_anchored(walk);
}

static bool walk_top(struct walk *walk, struct python_top top)
{
    if (!walk_frames(walk, top))
        return false;
    bool is_yielding = walk->walker->layout.minor == 12 && walk->steps == 1;
    return is_anchored(walk) || (is_yielding && walk_past_yield(walk, top));
}

void python_walker_glance(PythonWalker *walker, const struct memory *memory,
                          struct python_thread thread, uint64_t now, GByteArray *glance)
{
    struct walk walk;
    memset(&walk, 0, offsetof(struct walk, pages));
    for (size_t i = 0; i < PAGES_KEPT; i++)
        walk.pages[i].address = walk.pages[i].last_use = 0;
    walk.walker = walker;
    walk.memory = memory;
    walk.now = now;
    walk.glance = g_byte_array_set_size(glance, sizeof(struct python_glance));
    *head_of(&walk) = (struct python_glance){0};
    g_byte_array_set_size(walker->texts, 0);
    walker->glances++;

    struct python_top tops[PYTHON_MOST_TOPS];
    int count =
        python_threads_find_tops(walker->threads, memory, thread.tid, thread.is_first, now, tops);
    bool is_sound = count >= 0;
    for (int i = 0; i < count && is_sound; i++)
        is_sound = walk_top(&walk, tops[i]);
    if (!is_sound) {
        g_byte_array_set_size(glance, 0);
        return;
    }
    head_of(&walk)->depth = walk.depth;
    g_byte_array_append(glance, walker->texts->data, walker->texts->len);
}
