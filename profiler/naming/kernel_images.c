#include "profiler/naming/kernel_images.h"

#include "profiler/trace/kernel_records.h"
#include "symbolize/kallsyms.h"

#define PAGE_BYTES UINT64_C(4096)

struct kernel_images {
    const GArray *parts;
    packed_record_sink *sink;
    GHashTable *pages;
};

static void emit(const KernelImages *images, struct kernel_part part)
{
    g_autofree char *name = g_strdup_printf("[%s]", part.module ? part.module : "kernel");
    g_autoptr(GByteArray) record = g_byte_array_new();
    etl_pack_image(record, ETL_HOOK_IMAGE_DC_START,
                   &(struct etl_image){part.start, part.end - part.start, 0, name});
    images->sink(record);
}

KernelImages *kernel_images_new(const GArray *parts, packed_record_sink *sink)
{
    KernelImages *images = g_new(KernelImages, 1);
    *images = (KernelImages){parts, sink, g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < parts->len; i++)
        emit(images, g_array_index(parts, struct kernel_part, i));
    return images;
}

void kernel_images_cover(KernelImages *images, uint64_t address)
{
    uint64_t page = address & ~(PAGE_BYTES - 1);
    struct kernel_part gap = {page, page + PAGE_BYTES};
    for (guint i = 0; i < images->parts->len; i++) {
        const struct kernel_part *part = &g_array_index(images->parts, struct kernel_part, i);
        if (part->end <= address)
            gap.start = MAX(gap.start, part->end);
        else if (part->start > address)
            gap.end = MIN(gap.end, part->start);
        else
            return;
    }
    if (g_hash_table_add(images->pages, GSIZE_TO_POINTER(gap.start)))
        emit(images, gap);
}
