/* Checks on the arguments, which every back end shares. */
#include "beamform/checks.h"

#include <inttypes.h>
#include <stdio.h>

#include "beamform/front.h"

/* These keep a transmit's samples within an int, and a delay's whole part exact in a float. */
enum { MOST_CHANNELS = 1 << 16, MOST_SAMPLES = 1 << 20, MOST_TRANSMIT_SAMPLES = 1 << 29 };

enum { MOST_AXIS_PIXELS = 1 << 17, MOST_PIXELS = 1 << 30 };

/* Across a narrower aperture float32 could not tell the angles apart. */
enum { MOST_WINDOW_F_NUMBER = 10 };

/* Weights stay far within float32's range. */
#define LARGEST_WEIGHT 1e12

/* ---- Values ---- */

static pentad_status check_count(const char *name, int64_t count, int least, int most)
{
    if (count >= least && count <= most) return PENTAD_OK;
    return REFUSE("the number of %s is %" PRId64 "; use %d to %d", name, count, least, most);
}

static pentad_status check_choice(const char *name, int value, int last)
{
    if (value >= 0 && value <= last) return PENTAD_OK;
    return REFUSE("%s is %d, which is none of its enumerators", name, value);
}

static pentad_status check_finite(const char *name, double value)
{
    return isfinite(value) ? PENTAD_OK : REFUSE("%s is %g; use a finite value", name, value);
}

static pentad_status check_positive(const char *name, double value)
{
    if (isfinite(value) && value > 0) return PENTAD_OK;
    return REFUSE("%s is %g; use a finite value > 0", name, value);
}

static pentad_status check_not_negative(const char *name, double value)
{
    if (isfinite(value) && value >= 0) return PENTAD_OK;
    return REFUSE("%s is %g; use a finite value >= 0", name, value);
}

static pentad_status check_given(const char *name, const void *values, const char *user)
{
    return values ? PENTAD_OK : REFUSE("%s is NULL, and %s needs it", name, user);
}

/* One row of a table of `width` columns, or if `row` is -1 a list. NULL passes. */
static pentad_status check_row(const char *name, const double *values, int64_t row, int64_t width,
                               double limit)
{
    for (int64_t k = 0; k < width && values; k++) {
        const double value = values[pentad_max(row, 0) * width + k];
        if (isfinite(value) && fabs(value) <= limit) continue;
        char place[64];
        if (row < 0)
            snprintf(place, sizeof place, "%" PRId64, k);
        else
            snprintf(place, sizeof place, "%" PRId64 ", %" PRId64, row, k);
        if (!isfinite(value)) return REFUSE("%s[%s] is %g; use finite values", name, place, value);
        return REFUSE("%s[%s] is %g; use values from %g to %g", name, place, value, -limit, limit);
    }
    return PENTAD_OK;
}

static pentad_status check_points(const char *name, const double *points, int64_t count)
{
    for (int64_t k = 0; k < count; k++) PENTAD_TRY(check_row(name, points, k, 3, INFINITY));
    return PENTAD_OK;
}

/* ---- The probe ---- */

static pentad_status check_custom(const pentad_beamform_probe *probe)
{
    PENTAD_TRY(check_given("positions", probe->positions, "a custom probe"));
    PENTAD_TRY(check_points("positions", probe->positions, probe->elements));
    PENTAD_TRY(check_points("normals", probe->normals, probe->elements));
    for (int64_t e = 0; e < probe->elements && probe->normals; e++) {
        const beamform_point normal = beamform_point_at(probe->normals, e);
        if (normal.x == 0 && normal.y == 0 && normal.z == 0)
            return REFUSE("normal %" PRId64 " is (0, 0, 0); give the way that the element faces",
                          e);
    }
    return PENTAD_OK;
}

static pentad_status check_convex(const pentad_beamform_probe *probe)
{
    PENTAD_TRY(check_positive("radius", probe->radius));
    const double length = (double)(probe->elements - 1) * probe->pitch;
    if (length < 2 * BEAMFORM_PI * probe->radius) return PENTAD_OK;
    return REFUSE("the array, %g m long, goes more than once round its radius of %g m; check the "
                  "units of the pitch and the radius",
                  length, probe->radius);
}

static pentad_status check_matrix(const pentad_beamform_probe *probe)
{
    if (probe->rows < 1 || probe->elements % probe->rows != 0)
        return REFUSE("rows is %" PRId64 "; use a divisor of the %" PRId64 " elements", probe->rows,
                      probe->elements);
    return check_positive("row_pitch", probe->row_pitch);
}

static pentad_status check_sensitivity(const double *table)
{
    PENTAD_TRY(check_row("sensitivity", table, -1, PENTAD_BEAMFORM_SENSITIVITIES, LARGEST_WEIGHT));
    const double ahead = table ? table[PENTAD_BEAMFORM_SENSITIVITIES / 2] : 1;
    if (ahead > 0) return PENTAD_OK;
    return REFUSE("the sensitivity along the normal, its middle entry, is %g; use amplitudes, not "
                  "decibels, with one > 0 there",
                  ahead);
}

pentad_status pentad_beamform_check_probe(const pentad_beamform_probe *probe)
{
    PENTAD_TRY(check_choice("probe.kind", probe->kind, PENTAD_BEAMFORM_PROBE_CUSTOM));
    PENTAD_TRY(check_count("elements", probe->elements, 1, MOST_CHANNELS));
    PENTAD_TRY(check_finite("lens_delay", probe->lens_delay));
    PENTAD_TRY(check_sensitivity(probe->sensitivity));
    if (probe->kind == PENTAD_BEAMFORM_PROBE_CUSTOM) return check_custom(probe);
    PENTAD_TRY(check_positive("pitch", probe->pitch));
    if (probe->kind == PENTAD_BEAMFORM_PROBE_CONVEX) return check_convex(probe);
    return probe->kind == PENTAD_BEAMFORM_PROBE_MATRIX ? check_matrix(probe) : PENTAD_OK;
}

/* ---- The transmits and the recording ---- */

static pentad_status check_steering(const char *name, const double *angles, int64_t transmit)
{
    const double angle = angles ? angles[transmit] : 0;
    if (fabs(angle) < BEAMFORM_PI / 2) return PENTAD_OK;
    return REFUSE("%s %" PRId64 " is %g radians (%g degrees); steer by less than a right angle",
                  name, transmit, angle, angle * 180 / BEAMFORM_PI);
}

static pentad_status check_firing_element(const pentad_beamform_transmits *transmits,
                                          int64_t transmit, int64_t elements)
{
    const int64_t element = beamform_lone_element(transmits, transmit);
    if (element >= 0 && element < elements) return PENTAD_OK;
    return REFUSE("transmit %" PRId64 " fires element %" PRId64
                  "; use firing_elements from 0 to %" PRId64,
                  transmit, element, elements - 1);
}

static pentad_status check_delays(const double *delays, int64_t transmit, int64_t elements)
{
    PENTAD_TRY(check_given("delays", delays, "a wave of that kind"));
    for (int64_t e = 0; e < elements; e++)
        if (isinf(delays[transmit * elements + e]))
            return REFUSE("delays[%" PRId64 ", %" PRId64 "] is infinite; use a finite time, or NaN "
                          "for an idle element",
                          transmit, e);
    return PENTAD_OK;
}

static pentad_status check_wave(const pentad_beamform_transmits *transmits, int64_t transmit,
                                int64_t elements)
{
    const pentad_beamform_wave_kind kind = beamform_wave_kind(transmits, transmit);
    PENTAD_TRY(check_choice(transmits->kinds ? "one of transmits.kinds" : "transmits.kind", kind,
                            PENTAD_BEAMFORM_WAVE_TABLE));
    if (kind == PENTAD_BEAMFORM_WAVE_TABLE) return PENTAD_OK; /* It waits for the grid. */
    PENTAD_TRY(
        check_row("apodization", transmits->apodization, transmit, elements, LARGEST_WEIGHT));

    switch (kind) {
    case PENTAD_BEAMFORM_WAVE_PLANE:
        PENTAD_TRY(check_steering("angle", transmits->angles, transmit));
        return check_steering("elevation", transmits->elevations, transmit);
    case PENTAD_BEAMFORM_WAVE_ELEMENT: return check_firing_element(transmits, transmit, elements);
    case PENTAD_BEAMFORM_WAVE_DELAYS: return check_delays(transmits->delays, transmit, elements);
    default:
        PENTAD_TRY(check_given("sources", transmits->sources, "a diverging or focused wave"));
        return check_row("sources", transmits->sources, transmit, 3, INFINITY);
    }
}

static pentad_status check_transmits(const pentad_beamform_transmits *transmits, int64_t elements)
{
    PENTAD_TRY(check_choice("clock", transmits->clock, PENTAD_BEAMFORM_CLOCK_ORIGIN));
    PENTAD_TRY(check_count("transmits", transmits->count, 1, MOST_CHANNELS));
    PENTAD_TRY(check_row("time_offsets", transmits->time_offsets, -1, transmits->count, INFINITY));
    for (int64_t t = 0; t < transmits->count; t++) PENTAD_TRY(check_wave(transmits, t, elements));
    return check_finite("pulse_delay", transmits->pulse_delay);
}

static pentad_status check_recording(const pentad_beamform_recording *recording, int64_t elements)
{
    const int most_samples = (int)pentad_min(MOST_SAMPLES, MOST_TRANSMIT_SAMPLES / elements);
    PENTAD_TRY(check_choice("signal", recording->signal, PENTAD_BEAMFORM_SIGNAL_QUADRATURE));
    PENTAD_TRY(check_count("samples", recording->samples, 2, most_samples));
    PENTAD_TRY(check_positive("sampling_frequency", recording->sampling_frequency));
    PENTAD_TRY(check_not_negative("center_frequency", recording->center_frequency));
    PENTAD_TRY(check_not_negative("fractional_bandwidth", recording->fractional_bandwidth));
    if (recording->fractional_bandwidth > 2)
        return REFUSE("fractional_bandwidth is %g (%g %%); use a fraction of the carrier, up to 2",
                      recording->fractional_bandwidth, 100 * recording->fractional_bandwidth);
    PENTAD_TRY(check_finite("start_time", recording->start_time));
    if (!(recording->sound_speed >= 20 && recording->sound_speed <= 30e3))
        return REFUSE("sound_speed is %g; check its units, and use 20 to 30000 m/s",
                      recording->sound_speed);

    /* Megahertz given as hertz would otherwise make an image, and a meaningless one. */
    const double carrier = recording->center_frequency, sampling = recording->sampling_frequency;
    if (carrier > 100 * sampling || (carrier > 0 && carrier < 1e-4 * sampling))
        return REFUSE("the carrier, %g Hz, is %s the sampling frequency, %g Hz; check their units",
                      carrier, carrier > sampling ? "over 100 times" : "under 1e-4 of", sampling);
    return PENTAD_OK;
}

/* Millimetres given as metres would otherwise make an image too. */
static pentad_status check_lengths(const pentad_beamform_probe *probe,
                                   const pentad_beamform_recording *recording)
{
    if (probe->kind == PENTAD_BEAMFORM_PROBE_CUSTOM || probe->elements == 1) return PENTAD_OK;
    const double wavelengths = probe->pitch * recording->center_frequency / recording->sound_speed;
    if (wavelengths > 50)
        return REFUSE("pitch is %g m, or %.3g wavelengths; check its units, or give positions",
                      probe->pitch, wavelengths);
    if (probe->kind == PENTAD_BEAMFORM_PROBE_CONVEX && probe->radius >= 1e4 * probe->pitch)
        return REFUSE("radius is %g m, or %.3g pitches; check its units, or use a linear probe",
                      probe->radius, probe->radius / probe->pitch);
    return PENTAD_OK;
}

pentad_status pentad_beamform_check_acquisition(const beamform_setup *setup)
{
    PENTAD_TRY(check_transmits(&setup->transmits, setup->probe.elements));
    PENTAD_TRY(check_recording(&setup->recording, setup->probe.elements));
    return check_lengths(&setup->probe, &setup->recording);
}

pentad_status pentad_beamform_check_scale(const beamform_setup *setup)
{
    if (setup->probe.elements == 1) return PENTAD_OK;
    const double sampling = setup->recording.sampling_frequency;
    const double samples = 2 * setup->radius / setup->recording.sound_speed * sampling;
    const bool is_one_place = setup->probe.kind == PENTAD_BEAMFORM_PROBE_CUSTOM && samples == 0;
    if (is_one_place || (samples >= 1e-2 && samples <= 2 * MOST_SAMPLES)) return PENTAD_OK;
    return REFUSE("sound crosses the probe, %g m wide, in %.3g samples at %g Hz; check the units",
                  2 * setup->radius, samples, sampling);
}

/* ---- Options ---- */

static pentad_status check_aperture(const pentad_beamform_options *options, const double *table)
{
    PENTAD_TRY(check_not_negative("f_number", options->f_number));
    PENTAD_TRY(check_choice("window", options->window, PENTAD_BEAMFORM_WINDOW_TUKEY));
    if (options->window != PENTAD_BEAMFORM_WINDOW_BOXCAR &&
        !(options->f_number > 0 && options->f_number <= MOST_WINDOW_F_NUMBER))
        return REFUSE("f_number is %g, which leaves the window no width; use one > 0 and up to %d, "
                      "or a boxcar",
                      options->f_number, MOST_WINDOW_F_NUMBER);
    if (options->window == PENTAD_BEAMFORM_WINDOW_TUKEY &&
        !(options->taper >= 0.01 && options->taper <= 1))
        return REFUSE("taper is %g; use 0.01 to 1", options->taper);

    const double cutoff = options->sensitivity_cutoff;
    PENTAD_TRY(check_not_negative("sensitivity_cutoff", cutoff));
    if (cutoff == 0) return PENTAD_OK;
    if (!table)
        return REFUSE("sensitivity_cutoff is %g, but the probe has no sensitivity table; give one, "
                      "or use 0",
                      cutoff);
    const double ahead = table[PENTAD_BEAMFORM_SENSITIVITIES / 2];
    if (cutoff < ahead) return PENTAD_OK;
    return REFUSE("sensitivity_cutoff is %g, which leaves no aperture; use less than %g, the "
                  "sensitivity along the normal",
                  cutoff, ahead);
}

pentad_status pentad_beamform_check_options(const beamform_setup *setup)
{
    const pentad_beamform_options *options = &setup->options;
    PENTAD_TRY(check_aperture(options, setup->probe.sensitivity));
    PENTAD_TRY(check_choice("interpolation", options->interpolation,
                            PENTAD_BEAMFORM_INTERPOLATION_LANCZOS));
    PENTAD_TRY(
        check_choice("compounding", options->compounding, PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT));
    if (options->precision != PENTAD_FLOAT16 && options->precision != PENTAD_FLOAT32)
        return REFUSE("precision is %s; use float32 or float16",
                      pentad_type_name(options->precision));
    PENTAD_TRY(check_choice("expected_memory", options->expected_memory, PENTAD_PINNED));
    return check_not_negative("expected_frames", (double)options->expected_frames);
}

/* ---- The grid ---- */

static pentad_status check_axis(const char *name, const pentad_beamform_axis *axis,
                                const char *unit)
{
    if (axis->count < 1 || axis->count > MOST_AXIS_PIXELS)
        return REFUSE("the grid has %" PRId64 " positions along %s; use 1 to %d", axis->count, name,
                      MOST_AXIS_PIXELS);
    if (!isfinite(axis->last - axis->first) || axis->first > axis->last)
        return REFUSE("%s runs from %g to %g %s; use finite positions, the lesser first", name,
                      axis->first, axis->last, unit);
    return PENTAD_OK;
}

static pentad_status check_cartesian(const pentad_beamform_grid *grid,
                                     pentad_beamform_probe_kind probe)
{
    PENTAD_TRY(check_axis("x", &grid->x, "m"));
    if (grid->y.count != 0) PENTAD_TRY(check_axis("y", &grid->y, "m"));
    PENTAD_TRY(check_axis("z", &grid->z, "m"));
    const bool is_flat =
        probe == PENTAD_BEAMFORM_PROBE_LINEAR || probe == PENTAD_BEAMFORM_PROBE_MATRIX;
    if (is_flat && grid->z.first < 0)
        return REFUSE("z starts at %g m, behind the probe; use depths >= 0", grid->z.first);
    return PENTAD_OK;
}

static pentad_status check_sector(const pentad_beamform_grid *grid)
{
    PENTAD_TRY(check_axis("azimuth", &grid->azimuth, "radians"));
    PENTAD_TRY(check_axis("range", &grid->range, "m"));
    if (fmax(-grid->azimuth.first, grid->azimuth.last) > 2 * BEAMFORM_PI + 1e-6)
        return REFUSE("azimuth runs from %g to %g; use radians, within one turn of 0",
                      grid->azimuth.first, grid->azimuth.last);
    if (grid->range.first < 0)
        return REFUSE("range starts at %g m; use distances >= 0 from the apex", grid->range.first);
    return check_row("apex", grid->apex, -1, 3, INFINITY);
}

pentad_status pentad_beamform_check_grid(const beamform_setup *setup)
{
    const pentad_beamform_grid *grid = &setup->grid;
    PENTAD_TRY(check_choice("grid.kind", grid->kind, PENTAD_BEAMFORM_GRID_AUTO));
    if (grid->kind == PENTAD_BEAMFORM_GRID_AUTO)
        return REFUSE("grid.kind is auto; choose one, or call pentad_beamform_complete_grid()");
    if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        PENTAD_TRY(check_count("points", grid->point_count, 1, MOST_PIXELS));
        PENTAD_TRY(check_given("points", grid->points, "a grid of that kind"));
        return check_points("points", grid->points, grid->point_count);
    }
    PENTAD_TRY(grid->kind == PENTAD_BEAMFORM_GRID_SECTOR
                   ? check_sector(grid)
                   : check_cartesian(grid, setup->probe.kind));
    return check_count("pixels", beamform_grid_pixels(grid), 1, MOST_PIXELS);
}

pentad_status pentad_beamform_check_tables(const beamform_setup *setup)
{
    const pentad_beamform_transmits *transmits = &setup->transmits;
    const int64_t pixels = beamform_grid_pixels(&setup->grid);
    for (int64_t t = 0; t < transmits->count; t++) {
        PENTAD_TRY(check_row("weights", transmits->weights, t, pixels, LARGEST_WEIGHT));
        if (beamform_wave_kind(transmits, t) != PENTAD_BEAMFORM_WAVE_TABLE) continue;
        PENTAD_TRY(check_row("times", transmits->times, t, pixels, INFINITY));
    }
    return PENTAD_OK;
}

/* ---- Arrays ---- */

pentad_status pentad_beamform_check_arrays(const beamform_setup *setup, const pentad_array *echoes,
                                           const pentad_array *images)
{
    PENTAD_TRY(pentad_beamform_check_echoes(setup, echoes));
    const bool is_complex = pentad_type_is_complex(beamform_image_type(setup));
    PENTAD_TRY(pentad_check_output(images, "images",
                                   is_complex ? PENTAD_COMPLEX_TYPES : PENTAD_FLOAT_TYPES));
    int64_t shape[4] = {echoes->shape[0]};
    const int rank = 1 + pentad_beamform_image_shape(setup, shape + 1);
    return pentad_check_shape(images, "images", rank, shape);
}
