/* The plan: the job as the caller described it, and as the tuned kernels see it. */
#ifndef PENTAD_BEAMFORM_PLAN_H
#define PENTAD_BEAMFORM_PLAN_H

#include "beamform/filters.h"
#include "beamform/geometry.h"
#include "core/call.h"

PENTAD_BEGIN_C

/* In SI units, with nothing left as `auto` or NULL. The reference reads only this. */
typedef struct beamform_setup {
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
} beamform_setup;

enum { TABLE_WAVES, TABLE_MIXER, TABLE_TWIDDLES, TABLE_GAINS, TABLE_COUNT };

struct pentad_beamform {
    pentad_context *ctx;
    pentad_backend backend;
    beamform_setup setup;
    beamform_geometry geometry;
    beamform_filters filters;
    pentad_buffer transmit_values;     /* On the host: what `setup.transmits` points to. */
    pentad_buffer tables[TABLE_COUNT]; /* What `geometry` and `filters` point to. */
};

static inline bool beamform_demodulates(const beamform_setup *setup)
{
    return setup->options.demodulation != PENTAD_BEAMFORM_DEMODULATION_NONE;
}

/* The type in which the kernels take echoes. */
static inline pentad_type beamform_echo_type(const beamform_setup *setup)
{
    return setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;
}

/* The type of the traces that are summed, and so of the images. */
static inline pentad_type beamform_image_type(const beamform_setup *setup)
{
    return beamform_demodulates(setup) ? PENTAD_COMPLEX64 : beamform_echo_type(setup);
}

static inline bool beamform_is_complex(const beamform_setup *setup)
{
    return beamform_image_type(setup) == PENTAD_COMPLEX64;
}

/* Copies a table from the host into the back end's memory, for as long as the plan lives. */
const void *pentad_beamform_keep_table(pentad_beamform *plan, pentad_call *call, int table,
                                       const void *values, int64_t count, size_t size);

/* Refuses values that are wrong in themselves or beside each other. */
pentad_status pentad_beamform_check_setup(const beamform_setup *setup);

/* Refuses a grid that hears no echo, or lies too far off for the kernels' arithmetic. */
pentad_status pentad_beamform_check_reach(const beamform_setup *setup,
                                          const beamform_geometry *geometry,
                                          const beamform_wave *waves);

pentad_status pentad_beamform_check_arrays(const beamform_setup *setup, const pentad_array *echoes,
                                           const pentad_array *images);

PENTAD_END_C

#endif
