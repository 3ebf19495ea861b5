/* MATLAB's .mat files, versions 5 to 7.3, through matio. */
#ifndef CLI_FORMATS_MAT_H
#define CLI_FORMATS_MAT_H

#include "formats/input.h"

/* A numeric array that is not empty: a variable, or one inside a struct or a cell. */
typedef struct mat_array {
    const char *path;    /* As MATLAB would write it: RF, param.fs, TX(2).Delay or RcvData{1}. */
    const char *field;   /* Its name in the struct that holds it; NULL if no struct does. */
    pentad_array values; /* Contiguous on the host, so its axes are MATLAB's in reverse. */
} mat_array;

/* Its memory is the arena's. Text, sparse matrices and objects are left out. */
typedef struct mat_file {
    mat_array *arrays;
    int64_t count;
} mat_file;

/* Whether the file starts like one, or is named like one. */
bool mat_matches(const input_file *file);

/* A truncated or damaged file is an error, and so is any in a build without matio. */
bool mat_read(const input_file *file, mat_file *out);

#endif
