/* What lies behind a source. For the source_*.c files alone. */
#ifndef CLI_REDUCE_SOURCE_READER_H
#define CLI_REDUCE_SOURCE_READER_H

#include "formats/binary_type.h"
#include "formats/input_stream.h"
#include "formats/sample_bytes.h"
#include "reduce/source.h"

/* The first member of each kind of reader. */
typedef struct source_reader {
    input_stream *stream;
    bool (*read)(source *s, int64_t first, int64_t count, void *into, int64_t *got);
    bool (*join)(source *s); /* Collective: tells rank 0 what the others have met. */
    bool (*finish)(source *s);
} source_reader;

/* `type` is what --input-type says, or NULL. */
bool source_open_table(const source_request *request, input_stream *stream, const binary_type *type,
                       source *out);

/* Whether a table's decimals can be read as that. */
bool source_table_takes(binary_type type);

/* An array that is stored as binary numbers. */
typedef struct stored_array {
    sample_bytes *bytes;
    binary_type type;
    int rank;
    int64_t shape[PENTAD_MAX_RANK]; /* The size of `bytes` decides a first length that is open. */
    bool is_fortran;
} stored_array;

bool source_open_binary(const source_request *request, const stored_array *array, source *out);

#endif
