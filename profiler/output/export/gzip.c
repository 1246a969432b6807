#include "profiler/output/export/gzip.h"

#include <stdint.h>
#include <zlib.h>

GBytes *gzipped(const GByteArray *bytes)
{
    z_stream zip = {.next_in = bytes->data, .avail_in = bytes->len};
    deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    zip.avail_out = (uInt)deflateBound(&zip, bytes->len);
    uint8_t *zipped = zip.next_out = g_malloc(zip.avail_out);
    deflate(&zip, Z_FINISH);
    GBytes *result = g_bytes_new_take(zipped, zip.total_out);
    deflateEnd(&zip);
    return result;
}
