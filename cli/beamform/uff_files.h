/* All the .uff files that -o names for one result, written together. */
#ifndef CLI_BEAMFORM_UFF_FILES_H
#define CLI_BEAMFORM_UFF_FILES_H

#include "beamform/source.h"
#include "beamform/uff_writer.h"

/* The arena's. NULL is none. */
typedef struct uff_files {
    uff_writer *writer;
    struct uff_files *next;
} uff_files;

/* `target` lacks only the names. The frames are those of `s`, or images on its grid. */
bool uff_files_begin(cli_job *job, const char *result, uff_target target, const source *s,
                     bool are_echoes, uff_files **out);

bool uff_files_append(const uff_files *files, const pentad_array *frames);
bool uff_files_finish(const uff_files *files);

#endif
