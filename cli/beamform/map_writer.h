/* Writes a series of images or maps, as they come, to each .npy, .uff, .png, .svg and .gif. */
#ifndef CLI_BEAMFORM_MAP_WRITER_H
#define CLI_BEAMFORM_MAP_WRITER_H

#include "beamform/view.h"

enum { MAP_FORMATS = FORMAT_ARRAY | FORMAT_UFF | FORMAT_PICTURE | FORMAT_FILM };

/* The arena's. */
typedef struct map_writer map_writer;

typedef struct map_series {
    const char *result;   /* Its name for -o. */
    const source *source; /* For its grid and frequencies. */
    int64_t count;
    double rate;      /* Maps a second, or 0. */
    pentad_type type; /* Float32 or complex64. */
    map_style style;
} map_series;

/* Costs nothing where no -o asks for the result. */
map_writer *map_writer_begin(cli_job *job, const map_series *series);

/* The next pixels, contiguous on the host. They need not be whole maps, and their shape is ignored.
 */
bool map_writer_append(map_writer *writer, const pentad_array *maps);

/* A still picture is of the first map. A film is of all, on one scale. */
bool map_writer_finish(map_writer *writer);

#endif
