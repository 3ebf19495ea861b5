/* The job in SI units, checked, with every kind of probe and wave brought to one form. */
#ifndef PENTAD_BEAMFORM_SETUP_H
#define PENTAD_BEAMFORM_SETUP_H

#include <pentad/beamform.h>
#include <string.h>

#include "beamform/wave.h"

PENTAD_BEGIN_C

typedef struct beamform_element {
    beamform_point position, normal; /* The normal has length 1. */
} beamform_element;

enum {
    OWNED_ELEMENTS,
    OWNED_WAVES,
    OWNED_SENSITIVITY,
    OWNED_POINTS,
    OWNED_TIMES,
    OWNED_WEIGHTS,
    OWNED_COUNT
};

#define BEAMFORM_USUAL_F_NUMBER 1.5

/* Pixels count through (rows, lines, columns). */
typedef struct beamform_extent {
    int64_t rows, lines, columns;
} beamform_extent;

/* The pixels that a plan images: all of the grid, or one rank's. Its tables hold only those. */
typedef struct beamform_part {
    beamform_extent origin, extent; /* In the setup's grid, whose list of points is cut down too. */
    int64_t first_pixel, all_pixels; /* Of the caller's grid. */
    int64_t run, period; /* From its first pixel on, the part has `run` of every `period`. */
} beamform_part;

/* The number in the caller's grid of one of the part's pixels. */
static inline int64_t beamform_whole_pixel(const beamform_part *part, int64_t pixel)
{
    return part->first_pixel + pixel / part->run * part->period + pixel % part->run;
}

/* The inverse, or -1 for a pixel of another part. */
static inline int64_t beamform_own_pixel(const beamform_part *part, int64_t pixel)
{
    const int64_t k = pixel - part->first_pixel, within = k % part->period;
    return k >= 0 && within < part->run ? k / part->period * part->run + within : -1;
}

/* Nothing is left as `auto`. The reference reads only this. */
typedef struct beamform_setup {
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
    beamform_part part;

    const beamform_element *elements;
    beamform_point centre; /* Of the box round the elements. */
    double radius;         /* From there to the farthest. */

    const beamform_wave *waves;
    const double *times, *weights; /* (transmit, pixel), or NULL. */
    int64_t irregular_waves;       /* Whose delays fit no front, and so have rows of `times`. */

    /* From an element's normal to its aperture's edge; at most a right angle, or INFINITY. */
    double half_angle;

    /* Of the traces that are summed: after demodulation and decimation. */
    int64_t trace_samples;
    double trace_frequency;

    void *owned[OWNED_COUNT];
} beamform_setup;

/*
 * The first half of a setup, which needs no grid: the elements and the waves. `options` may be
 * NULL. It still points to the caller's arrays. Release it even after a failure.
 */
pentad_status pentad_beamform_begin_setup(const pentad_beamform_probe *probe,
                                          const pentad_beamform_transmits *transmits,
                                          const pentad_beamform_recording *recording,
                                          const pentad_beamform_options *options,
                                          beamform_setup *setup);

/* The same for echoes that are not to be imaged, so that no option can be at odds with them. */
pentad_status pentad_beamform_begin_bare_setup(const pentad_beamform_probe *probe,
                                               const pentad_beamform_transmits *transmits,
                                               const pentad_beamform_recording *recording,
                                               beamform_setup *setup);

/* Once the front end is settled: takes the grid, and checks it and the tables as a whole. */
pentad_status pentad_beamform_add_grid(const pentad_beamform_grid *grid, beamform_setup *setup);

/* Then gives the setup this rank's part, as a collective; or all the pixels, if `ctx` is NULL. */
pentad_status pentad_beamform_choose_part(pentad_context *ctx, beamform_setup *setup);

/* For that choice: the cost of imaging a pixel of the grid, in terms. It is 1 or more. */
int64_t pentad_beamform_pixel_work(const beamform_setup *setup, int64_t pixel);

/* Adds the part's tables. All that the setup then points to is its own. */
pentad_status pentad_beamform_finish_setup(pentad_context *ctx, beamform_setup *setup);

/* Puts the probe's own apex in place of any NaN in the grid's. */
void pentad_beamform_settle_apex(beamform_setup *setup);

void pentad_beamform_release_setup(beamform_setup *setup);

/* ---- Bounds ---- */

typedef struct beamform_span {
    double low, high;
} beamform_span;

typedef struct beamform_box {
    beamform_point low, high;
} beamform_box;

static inline beamform_box beamform_empty_box(void)
{
    const beamform_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    return box;
}

static inline void beamform_enclose(beamform_box *box, beamform_point point)
{
    const beamform_box wider = {
        {fmin(box->low.x, point.x), fmin(box->low.y, point.y), fmin(box->low.z, point.z)},
        {fmax(box->high.x, point.x), fmax(box->high.y, point.y), fmax(box->high.z, point.z)}};
    *box = wider;
}

static inline beamform_point beamform_box_centre(const beamform_box *box)
{
    return beamform_moved(box->low, 0.5, beamform_between(box->low, box->high));
}

/* No point of the box is farther than this from `point`. */
static inline double beamform_farthest(const beamform_box *box, beamform_point point)
{
    return beamform_distance(point, beamform_box_centre(box)) +
           beamform_distance(box->low, box->high) / 2;
}

/* ---- Waves ---- */

typedef struct beamform_firing {
    double time;     /* On the recording's clock, with no lens or pulse delay. */
    double strength; /* 0 if the element is idle. */
} beamform_firing;

/* Both are for any kind of wave but a table, in a setup that is begun and not finished. */
double pentad_beamform_firing_strength(const beamform_setup *setup, int64_t transmit,
                                       int64_t element);
beamform_firing pentad_beamform_firing(const beamform_setup *setup, int64_t transmit,
                                       int64_t element);

/* Fills `waves`, which is `setup->waves`. Delays that make no simple wave get FRONT_TABLE. */
pentad_status pentad_beamform_shape_waves(const beamform_setup *setup, beamform_wave *waves);

/* Gives the focused ones among `waves`, which is `setup->waves`, their beams. */
void pentad_beamform_shape_beams(const beamform_setup *setup, beamform_wave *waves);

/* The front, time, source and direction of the wave that a transmit's delays make. */
beamform_wave pentad_beamform_fit_wave(const beamform_setup *setup, int64_t transmit);

/* When a transmit's delays first reach a point. */
double pentad_beamform_first_arrival(const beamform_setup *setup, int64_t transmit,
                                     beamform_point point);

/* Fills the rows of `times` that belong to waves of FRONT_TABLE. */
pentad_status pentad_beamform_tabulate_waves(pentad_context *ctx, const beamform_setup *setup,
                                             double *times);

static inline pentad_beamform_wave_kind beamform_wave_kind(const pentad_beamform_transmits *waves,
                                                           int64_t transmit)
{
    return waves->kinds ? waves->kinds[transmit] : waves->kind;
}

static inline int64_t beamform_lone_element(const pentad_beamform_transmits *waves,
                                            int64_t transmit)
{
    return waves->firing_elements ? waves->firing_elements[transmit] : transmit;
}

/* Without a carrier, that of RF at four samples a period. */
static inline double beamform_wavelength(const pentad_beamform_recording *recording)
{
    const double carrier = recording->center_frequency;
    return recording->sound_speed / (carrier > 0 ? carrier : recording->sampling_frequency / 4);
}

/* ---- Pixels ---- */

beamform_extent pentad_beamform_grid_extent(const pentad_beamform_grid *grid);

/* Gives the rank of one image. */
int pentad_beamform_image_shape(const beamform_setup *setup, int64_t shape[3]);

beamform_point pentad_beamform_pixel_position(const pentad_beamform_grid *grid, int64_t pixel);

/* The same for a pixel that is counted through the part of a finished setup. */
beamform_point pentad_beamform_part_position(const beamform_setup *setup, int64_t pixel);

/* The box round a block of pixels: from `first` to just before `end`, along each axis. */
beamform_box pentad_beamform_block_box(const pentad_beamform_grid *grid, beamform_extent first,
                                       beamform_extent end);

beamform_box pentad_beamform_grid_box(const pentad_beamform_grid *grid);

static inline int64_t beamform_grid_pixels(const pentad_beamform_grid *grid)
{
    const beamform_extent extent = pentad_beamform_grid_extent(grid);
    return extent.rows * extent.lines * extent.columns;
}

static inline int64_t beamform_part_pixels(const beamform_setup *setup)
{
    const beamform_extent extent = setup->part.extent;
    return extent.rows * extent.lines * extent.columns;
}

/* Copies the part's pixels from one transmit's row of a caller's table. */
static inline void beamform_copy_part(const beamform_setup *setup, const double *table,
                                      int64_t transmit, double *to)
{
    const beamform_part *part = &setup->part;
    for (int64_t k = 0; k < beamform_part_pixels(setup); k += part->run)
        memcpy(to + k, table + transmit * part->all_pixels + beamform_whole_pixel(part, k),
               (size_t)part->run * sizeof *to);
}

static inline double beamform_axis_step(const pentad_beamform_axis *axis)
{
    return axis->count > 1 ? (axis->last - axis->first) / (double)(axis->count - 1) : 0;
}

/* ---- Receiving ---- */

/* The window times the sensitivity, at an angle from the normal that is within the aperture. */
double pentad_beamform_receive_weight(const beamform_setup *setup, double angle);

static inline bool beamform_weighs_elements(const beamform_setup *setup)
{
    return setup->options.window != PENTAD_BEAMFORM_WINDOW_BOXCAR || setup->probe.sensitivity;
}

static inline bool beamform_demodulates(const beamform_setup *setup)
{
    return setup->options.demodulation != PENTAD_BEAMFORM_DEMODULATION_NONE;
}

/* Of the traces that are summed. */
static inline bool beamform_is_complex(const beamform_setup *setup)
{
    return beamform_demodulates(setup) || setup->recording.signal != PENTAD_BEAMFORM_SIGNAL_RF;
}

static inline bool beamform_is_incoherent(const beamform_setup *setup)
{
    return setup->options.compounding == PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
}

static inline pentad_type beamform_image_type(const beamform_setup *setup)
{
    return beamform_is_complex(setup) && !beamform_is_incoherent(setup) ? PENTAD_COMPLEX64
                                                                        : PENTAD_FLOAT32;
}

PENTAD_END_C

#endif
