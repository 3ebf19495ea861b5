/* NumPy's .npy format. */
#ifndef CLI_FORMATS_NPY_H
#define CLI_FORMATS_NPY_H

#include <stdio.h>

#include "formats/input_stream.h"
#include "formats/tree.h"

/* Whether the file starts like one, or is named like one. */
bool npy_matches(const input_file *file);

/*
 * Reads any numeric type, byte order and memory order, as a read-only host array in the native
 * byte order. Fortran order shows in the strides, and booleans read as uint8.
 */
bool npy_read(const input_file *file, pentad_array *out);

/* The same for `count` indices of the first axis, from `first`. No others come into memory. */
bool npy_read_rows(const input_file *file, int64_t first, int64_t count, pentad_array *out);

/* The same array as a node, whose parts are read on demand. */
bool npy_open(const input_file *file, tree_node *out);

/* For a reader that streams the elements itself. */
typedef struct npy_description {
    pentad_array array; /* Without data. */
    bool is_big_endian, is_fortran;
    bool is_void;   /* Two bytes of no type, as bfloat16 is saved. They show as uint16. */
    int64_t offset; /* Of the first element. */
    double file_size;
} npy_description;

bool npy_describe(const input_file *head, npy_description *out);

/* The same from the start of a stream, which is then held to that size. */
bool npy_describe_stream(input_stream *stream, input_file *head, npy_description *out);

/* Holds the array against the bytes that follow the header. */
bool npy_check_size(const char *name, const pentad_array *array, size_t available);

/* Writes a host array of any strides, in C order. The caller checks the stream for errors. */
bool npy_write(FILE *stream, const pentad_array *array);

/*
 * Its two halves, for an array whose values come in runs along its first axis. The header has one
 * size for any length of that axis, so it can be written again in the end.
 */
bool npy_write_header(FILE *stream, const pentad_array *array);
void npy_write_values(FILE *stream, const pentad_array *array);

#endif
