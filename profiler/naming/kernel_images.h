/*
 * In the symbol helper: Image records for the kernel's code, by which other ETL readers find the
 * module of a kernel frame. They read a size as 32 bits with a sign, so each is a real range.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct kernel_images KernelImages;
typedef void packed_record_sink(const GByteArray *record);

/* Emits `parts`, an array of struct kernel_part that must outlive it. */
KernelImages *kernel_images_new(const GArray *parts, packed_record_sink *sink);

/* Emits the page around an address that is in none of them, as in code that was loaded later. */
void kernel_images_cover(KernelImages *images, uint64_t address);
