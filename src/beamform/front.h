/*
 * The front end: from the samples that a scanner stored to the traces that are summed.
 *
 *     level -> butterworth, analytic or quadrature -> decimate
 *
 * A plan runs only the stages that it needs, and float32 traces that need none stay where they are.
 */
#ifndef PENTAD_BEAMFORM_FRONT_H
#define PENTAD_BEAMFORM_FRONT_H

#include "beamform/plan.h"
#include "core/array.h"

PENTAD_BEGIN_C

/* These cross the link as they are. Wider types become float32 on their own side of it. */
#define BEAMFORM_NARROW_TYPES                                                                      \
    (PENTAD_TYPE_BIT(PENTAD_INT8) | PENTAD_TYPE_BIT(PENTAD_UINT8) |                                \
     PENTAD_TYPE_BIT(PENTAD_INT16) | PENTAD_TYPE_BIT(PENTAD_UINT16) |                              \
     PENTAD_TYPE_BIT(PENTAD_FLOAT16))

/* Whole frames, contiguous, in the call's memory. */
typedef struct beamform_frames {
    const void *data;
    pentad_type type; /* Of each real value: narrow, or float32. */
    int count;
} beamform_frames;

/* Complex values are aligned as pairs, but for the input of `level`. Work space is the call's. */
typedef pentad_status beamform_stage(pentad_call *call, const pentad_beamform *plan,
                                     const beamform_frames *from, float *to);

typedef struct pentad_beamform_front_kernels {
    beamform_stage *level;       /* Any type to float32, less the offset or each trace's mean. */
    beamform_stage *butterworth; /* RF to decimated IQ. */
    beamform_stage *analytic, *quadrature; /* To IQ at the recording's rate. */
    beamform_stage *decimate;              /* From there to the rate of the sum. */

    /* totals += |values|, each of one or two `parts`. */
    pentad_status (*add_magnitudes)(pentad_context *ctx, const float *values, int parts,
                                    int64_t count, float *totals);

    bool butterworth_reads_int16; /* Otherwise only `level` reads anything but float32. */
} pentad_beamform_front_kernels;

PENTAD_DECLARE_KERNELS(pentad_beamform_front_kernels);

/* Values in a recorded sample. */
static inline int beamform_recorded_parts(const beamform_setup *setup)
{
    return setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF ? 1 : 2;
}

static inline int64_t beamform_frame_traces(const beamform_setup *setup)
{
    return setup->transmits.count * setup->probe.elements;
}

/* The type in which the kernels take an array of echoes. */
static inline pentad_type beamform_staged_type(pentad_type type)
{
    if (PENTAD_TYPE_BIT(type) & BEAMFORM_NARROW_TYPES) return type;
    return pentad_type_is_complex(type) ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;
}

/*
 * For a recording whose samples and frequencies are checked: settles `auto`, refuses what the front
 * end cannot do, and gives the setup the length and rate of its traces.
 */
pentad_status pentad_beamform_settle_front(beamform_setup *setup);

pentad_status pentad_beamform_check_echoes(const beamform_setup *setup, const pentad_array *echoes);

/* The traces to sum. They are in `to`, or if that is NULL in work space of `call` or in `echoes`.
 */
const float *pentad_beamform_traces(pentad_call *call, const pentad_beamform *plan,
                                    const pentad_beamform_front_kernels *kernels,
                                    beamform_frames echoes, float *to);

/* The same by the reference, for one frame of a caller's echoes, in a call on the host. */
const float *pentad_beamform_exact_traces(pentad_call *call, const pentad_beamform *plan,
                                          const pentad_array *frame);

/* How many frames go through the chain at a time. */
int pentad_beamform_batch_frames(const pentad_beamform *plan);

PENTAD_END_C

#endif
