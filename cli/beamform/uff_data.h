/*
 * The echoes or images of a UFF file, in a build with HDF5. Values come in the library's order, and
 * may stop anywhere in a frame. A fault of HDF5's is left for h5_fault().
 */
#ifndef CLI_BEAMFORM_UFF_DATA_H
#define CLI_BEAMFORM_UFF_DATA_H

#include "beamform/uff_objects.h"
#include "beamform/uff_writer.h"

/* The arena's. */
typedef struct uff_data uff_data;

uff_data *uff_data_of_echoes(hid_t parent, const uff_target *target, int64_t waves,
                             int64_t channels, int64_t samples);
uff_data *uff_data_of_images(hid_t parent, const uff_target *target,
                             const pentad_beamform_grid *grid);

/* They are contiguous on the host. */
bool uff_data_append(uff_data *data, const pentad_array *values);

/* Gives the number of whole frames that it got. */
int64_t uff_data_close(uff_data *data);

#endif
