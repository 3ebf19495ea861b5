/* Writes UFF, the UltraSound ToolBox's HDF5 format, a batch of frames at a time. */
#ifndef CLI_BEAMFORM_UFF_WRITER_H
#define CLI_BEAMFORM_UFF_WRITER_H

#include <pentad/beamform.h>

/* The arena's. */
typedef struct uff_writer uff_writer;

typedef struct uff_target {
    const char *path; /* Created, or emptied. */
    const char *name; /* For messages. */
    int64_t frames;   /* In all. */
    bool is_complex;
    double frame_rate; /* Or 0. */
} uff_target;

/* Both fail in a build without HDF5. `recording` gives the frequencies, and may be NULL. */
uff_writer *uff_begin_images(const uff_target *target, const pentad_beamform_grid *grid,
                             const pentad_beamform_recording *recording);

/* Refuses what UFF cannot describe: delays, tables and quadrature pairs. `grid` may be NULL. */
uff_writer *uff_begin_echoes(const uff_target *target, const pentad_beamform_probe *probe,
                             const pentad_beamform_transmits *transmits,
                             const pentad_beamform_recording *recording,
                             const pentad_beamform_grid *grid);

/* The next values, contiguous on the host and in the library's order. They are stored as float32.
 */
bool uff_append(uff_writer *writer, const pentad_array *values);

/* Closes the file, which is whole only if this succeeds. */
bool uff_finish(uff_writer *writer);

#endif
