/* SigMF recordings: name.sigmf-meta describes the samples of name.sigmf-data. */
#ifndef CLI_FORMATS_SIGMF_H
#define CLI_FORMATS_SIGMF_H

#include "formats/binary_type.h"
#include "formats/sample_bytes.h"

enum { SIGMF_MOST_CHANNELS = 1 << 14 };

/* In samples from the first of the file, and within the file. */
typedef struct sigmf_annotation {
    const char *label; /* Else its comment, or "". */
    int64_t start, count;
} sigmf_annotation;

/* Its memory is the arena's. */
typedef struct sigmf_recording {
    const char *datatype; /* As written, or "". */
    binary_type type;
    int64_t channels;
    double sample_rate; /* Or NAN. */
    sample_bytes *bytes;
    sigmf_annotation *annotations;
    int64_t annotation_count;
} sigmf_recording;

/* Whether the path is named like either file, or is no file and is their name without its end. */
bool sigmf_matches(const char *path);

/* The file that would describe it, if that exists; or NULL. */
const char *sigmf_find_metadata(const char *path);

/* `type` replaces the file's own, unless it is NULL. */
bool sigmf_open(const char *path, const binary_type *type, sigmf_recording *out);

#endif
