/* A build without a writer of UFF. */
#include "beamform/uff_writer.h"
#include "error.h"

uff_writer *uff_begin_images(const uff_target *target, const pentad_beamform_grid *grid,
                             const pentad_beamform_recording *recording)
{
    (void)grid, (void)recording;
    cli_error(CLI_EXIT_FAILED, "%s: this build lacks UFF; write .npy", target->name);
    return NULL;
}

uff_writer *uff_begin_echoes(const uff_target *target, const pentad_beamform_probe *probe,
                             const pentad_beamform_transmits *transmits,
                             const pentad_beamform_recording *recording,
                             const pentad_beamform_grid *grid)
{
    (void)probe, (void)transmits;
    return uff_begin_images(target, grid, recording);
}

bool uff_append(uff_writer *writer, const pentad_array *frames)
{
    (void)writer, (void)frames;
    return false;
}

bool uff_finish(uff_writer *writer)
{
    (void)writer;
    return false;
}
