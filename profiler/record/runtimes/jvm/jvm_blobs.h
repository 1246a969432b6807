/*
 * The blobs of HotSpot's code cache: compiled methods, the interpreter, and stubs. Each is read
 * once, and is checked now and then, since its memory can be freed and used again.
 */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_layout.h"

enum jvm_blob_kind {
    JVM_BLOB_STUB,
    JVM_BLOB_ADAPTER, /* between the interpreter's way of calling and that of compiled code */
    JVM_BLOB_INTERPRETER,
    JVM_BLOB_METHOD, /* an "nmethod": compiled bytecodes, or the wrapper of a native method */
};

struct jvm_blob {
    enum jvm_blob_kind kind;
    char name[JVM_LONGEST_NAME];
    uint64_t start, code, end;
    uint64_t frame_bytes;    /* with the return address; 0 if it has no fixed frame */
    uint64_t frame_complete; /* where its prologue ends */

    /* Of a method. */
    uint64_t method, osr_entry;
    uint64_t stubs; /* follow its body: first those that pass its calls on, then its handlers */
    uint64_t deopt_handlers[2];
    uint64_t original_pc_slot; /* from the SP of a frame that returns to one of those */
    uint64_t points, points_end, scopes, metadata;

    uint64_t identity[3], checked;
    bool is_gone;
};

typedef struct jvm_blobs JvmBlobs;

JvmBlobs *jvm_blobs_new(const struct jvm *jvm);
void jvm_blobs_free(JvmBlobs *blobs);

/* Whether the address is in the code cache. This reads nothing. */
bool jvm_blobs_cover(const JvmBlobs *blobs, uint64_t address);

/* The blob with code at that address, or NULL. It lasts as long as `blobs`. */
struct jvm_blob *jvm_blobs_find(JvmBlobs *blobs, uint64_t address);

bool jvm_blobs_is_current(JvmBlobs *blobs, struct jvm_blob *blob);

size_t jvm_blobs_count(const JvmBlobs *blobs);
