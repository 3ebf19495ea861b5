/*
 * The pieces of a UFF file, in a build with HDF5. The library refuses what follows from a call that
 * failed, so a writer may put many, and then ask h5_fault() once.
 */
#ifndef CLI_BEAMFORM_UFF_OBJECTS_H
#define CLI_BEAMFORM_UFF_OBJECTS_H

#include <hdf5.h>
#include <pentad/beamform.h>

#include "formats/h5_writer.h"

/* An attribute. */
void uff_put_flag(hid_t object, const char *name, int flag);

/* A list if `count` is above 1. The caller closes it. */
hid_t uff_put_object(hid_t parent, const char *name, const char *class, int count);

typedef struct uff_dataset {
    const char *name, *class;
    hid_t type;
    int rank;
    const hsize_t *shape;
} uff_dataset;

/* The caller fills and closes it. */
hid_t uff_create(hid_t parent, uff_dataset d);

/* Of a dataset: values along its last axis, or all of a frame. With four axes it has several. */
typedef struct uff_run {
    hid_t dataset;
    int64_t frame, first, count;
} uff_run;

void uff_write_run(uff_run run, hid_t type, const void *values);
void uff_read_run(uff_run run, hid_t type, void *values);

void uff_put(hid_t parent, uff_dataset d, const double *values);
void uff_put_vector(hid_t parent, const char *name, int64_t count, const double *values);
void uff_put_number(hid_t parent, const char *name, double value);

typedef struct uff_acquisition {
    const pentad_beamform_probe *probe;
    const pentad_beamform_transmits *transmits;
    const pentad_beamform_recording *recording;
    double *positions, *normals; /* Of the probe's elements. */
} uff_acquisition;

void uff_put_scan(hid_t parent, const pentad_beamform_grid *grid);
void uff_put_probe(hid_t parent, const uff_acquisition *a);
void uff_put_sequence(hid_t parent, const uff_acquisition *a);

#endif
