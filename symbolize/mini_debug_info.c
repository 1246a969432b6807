#include "symbolize/mini_debug_info.h"

#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_BYTES (UINT64_C(256) << 20)

ElfFile *mini_debug_info_open(const ElfFile *file)
{
    GElf_Shdr header;
    Elf_Scn *section = sections_find(file->elf, ".gnu_debugdata", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!data || lzma_stream_decoder(&stream, MOST_BYTES, 0) != LZMA_OK)
        return NULL;

    int fd = memfd_create("gnu_debugdata", MFD_CLOEXEC);
    stream.next_in = data->d_buf;
    stream.avail_in = data->d_size;
    for (lzma_ret status = LZMA_OK; status == LZMA_OK && stream.total_out < MOST_BYTES;) {
        uint8_t piece[65536];
        stream.next_out = piece;
        stream.avail_out = sizeof(piece);
        status = lzma_code(&stream, LZMA_FINISH);
        if (write(fd, piece, sizeof(piece) - stream.avail_out) < 0)
            break;
    }
    lzma_end(&stream);
    return elf_file_adopt(fd, file->path);
}
