#include "profiler/output/export/gzip.h"

#include <stdint.h>
#include <zlib.h>

GBytes *gzipped(const void *bytes, size_t size)
{
    z_stream zip = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
    deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    zip.avail_out = (uInt)deflateBound(&zip, (uInt)size);
    uint8_t *zipped = zip.next_out = g_malloc(zip.avail_out);
    deflate(&zip, Z_FINISH);
    GBytes *result = g_bytes_new_take(zipped, zip.total_out);
    deflateEnd(&zip);
    return result;
}
