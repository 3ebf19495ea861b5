/* All of the library's memory comes from here, where sizes are checked and counted. */
#ifndef PENTAD_CORE_BUFFER_H
#define PENTAD_CORE_BUFFER_H

#include "core/base.h"

PENTAD_BEGIN_C

/* Aligned to 64 bytes or more. All zeros is an empty buffer. */
typedef struct pentad_buffer {
    void *data;
    size_t bytes;
    pentad_memory memory;
} pentad_buffer;

/* Makes room for `count` items of `size` bytes. Growing loses the contents; it never shrinks. */
pentad_status pentad_buffer_reserve(pentad_context *ctx, pentad_memory memory, int64_t count,
                                    size_t size, pentad_buffer *buffer);

void pentad_buffer_release(pentad_context *ctx, pentad_buffer *buffer);

/* Frees the work space that earlier calls left, which a failed allocation also does. */
void pentad_release_idle_scratch(pentad_context *ctx);

/* Lends idle host memory to the system until it is written again. Its contents are lost. */
void pentad_discard_pages(void *data, size_t bytes);

/* For small structs, such as plans. */
void *pentad_calloc(size_t count, size_t size);
void pentad_free(void *pointer);

/* Both are ordered on the stream where a device takes part; a copy to the host waits for it. */
pentad_status pentad_zero_bytes(pentad_context *ctx, void *data, pentad_memory memory,
                                size_t bytes);
pentad_status pentad_copy_bytes(pentad_context *ctx, const void *from, pentad_memory from_memory,
                                void *to, pentad_memory to_memory, size_t bytes);

PENTAD_END_C

#endif
