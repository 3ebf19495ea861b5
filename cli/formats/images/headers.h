/* What MetaImage and NRRD share: lines of text that describe raw voxels, here or in another file.
 */
#ifndef CLI_FORMATS_IMAGES_HEADERS_H
#define CLI_FORMATS_IMAGES_HEADERS_H

#include "formats/images/stored.h"

/* Lines of a key, a separator and a value. */
typedef struct text_header {
    const input_file *file;
    char separator;
    size_t size; /* Bytes of the file that it takes. */
} text_header;

typedef struct header_line {
    table_text key, value; /* Without the space round them. A line with no separator is all key. */
} header_line;

/* Reads the line at `*at` and moves past it, unless the header ends there. */
bool header_next_line(const text_header *h, size_t *at, header_line *out);

/* The value of a key, which is in lower case; empty if there is none. */
table_text header_value(const text_header *h, const char *key);

/* Says that the key's value is not read, and what would be. */
bool header_refuse(const text_header *h, const char *key, const char *advice);

/* Reads just `count` numbers, if the key is there. Brackets count as spaces; so do their commas. */
bool header_numbers(const text_header *h, const char *key, int count, double *numbers);

/* The same for up to four whole numbers from `least`. */
bool header_integers(const text_header *h, const char *key, int count, int64_t least,
                     int64_t *numbers);

/* Sets the shape from two or three lengths, x first. */
void layout_set_lengths(raw_layout *layout, int rank, const int64_t *lengths);

typedef struct header_voxels {
    const char *key;   /* The one that names their file, or NULL if they follow the header. */
    raw_layout layout; /* An offset of -1 means that they are the end of the file. */
    int channels;
    int64_t skipped_lines;
    bool is_deflated;
} header_voxels;

/* Their file is looked for only in or below the header's folder. */
bool header_read_voxels(const text_header *h, header_voxels voxels, stored_image *out);

#endif
