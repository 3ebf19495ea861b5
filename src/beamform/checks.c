/* Checks on the arguments, which every back end shares. */
#include <inttypes.h>

#include "beamform/plan.h"
#include "core/array.h"

/* These keep a transmit's samples within an int, and a delay's whole part exact in a float. */
enum { MOST_CHANNELS = 1 << 16, MOST_SAMPLES = 1 << 20, MOST_TRANSMIT_SAMPLES = 1 << 29 };

enum { MOST_AXIS_PIXELS = 1 << 17 };

#define REFUSE(...) pentad_fail(PENTAD_ERROR_ARGUMENT, __VA_ARGS__)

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

static pentad_status check_probe(const pentad_beamform_probe *probe)
{
    PENTAD_TRY(check_choice("probe.kind", probe->kind, PENTAD_BEAMFORM_PROBE_LINEAR));
    PENTAD_TRY(check_count("elements", probe->elements, 1, MOST_CHANNELS));
    return check_positive("pitch", probe->pitch);
}

static pentad_status check_transmits(const pentad_beamform_transmits *transmits)
{
    PENTAD_TRY(check_choice("transmits.kind", transmits->kind, PENTAD_BEAMFORM_WAVE_PLANE));
    PENTAD_TRY(check_choice("clock", transmits->clock, PENTAD_BEAMFORM_CLOCK_ORIGIN));
    PENTAD_TRY(check_count("transmits", transmits->count, 1, MOST_CHANNELS));
    for (int t = 0; t < transmits->count; t++) {
        const double angle = transmits->angles ? transmits->angles[t] : 0;
        if (!(fabs(angle) < BEAMFORM_PI / 2))
            return REFUSE("angle %d is %g radians (%g degrees); steer by less than a right angle",
                          t, angle, angle * 180 / BEAMFORM_PI);
        if (transmits->time_offsets)
            PENTAD_TRY(check_finite("one of the time_offsets", transmits->time_offsets[t]));
    }
    return PENTAD_OK;
}

static pentad_status check_recording(const pentad_beamform_recording *recording, int64_t elements)
{
    const int most_samples = (int)pentad_min(MOST_SAMPLES, MOST_TRANSMIT_SAMPLES / elements);
    PENTAD_TRY(check_choice("signal", recording->signal, PENTAD_BEAMFORM_SIGNAL_IQ));
    PENTAD_TRY(check_count("samples", recording->samples, 2, most_samples));
    PENTAD_TRY(check_positive("sampling_frequency", recording->sampling_frequency));
    PENTAD_TRY(check_not_negative("center_frequency", recording->center_frequency));
    PENTAD_TRY(check_not_negative("bandwidth", recording->bandwidth));
    PENTAD_TRY(check_finite("start_time", recording->start_time));
    return check_positive("sound_speed", recording->sound_speed);
}

static pentad_status check_axis(const char *name, const pentad_beamform_axis *axis)
{
    if (axis->count < 1 || axis->count > MOST_AXIS_PIXELS)
        return REFUSE("the grid has %" PRId64 " positions along %s; use 1 to %d", axis->count, name,
                      MOST_AXIS_PIXELS);
    if (!isfinite(axis->last - axis->first) || axis->first > axis->last)
        return REFUSE("%s runs from %g to %g m; use finite positions, the lesser first", name,
                      axis->first, axis->last);
    return PENTAD_OK;
}

static pentad_status check_grid(const pentad_beamform_grid *grid)
{
    PENTAD_TRY(check_choice("grid.kind", grid->kind, PENTAD_BEAMFORM_GRID_CARTESIAN));
    PENTAD_TRY(check_axis("x", &grid->x));
    PENTAD_TRY(check_axis("z", &grid->z));
    if (grid->z.first < 0)
        return REFUSE("z starts at %g m, behind the probe; use depths >= 0", grid->z.first);
    return PENTAD_OK;
}

static pentad_status check_options(const pentad_beamform_options *options)
{
    PENTAD_TRY(check_not_negative("f_number", options->f_number));
    PENTAD_TRY(
        check_choice("demodulation", options->demodulation, PENTAD_BEAMFORM_DEMODULATION_NONE));
    if (options->precision != PENTAD_FLOAT16 && options->precision != PENTAD_FLOAT32)
        return REFUSE("precision is %s; use float32 or float16",
                      pentad_type_name(options->precision));
    PENTAD_TRY(check_choice("expected_memory", options->expected_memory, PENTAD_PINNED));
    return check_not_negative("expected_frames", (double)options->expected_frames);
}

static pentad_status check_demodulation(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    if (!beamform_demodulates(setup)) return PENTAD_OK;
    if (recording->signal == PENTAD_BEAMFORM_SIGNAL_IQ)
        return REFUSE("the echoes are IQ already; use no demodulation");
    if (recording->center_frequency == 0)
        return REFUSE("center_frequency is 0; demodulation needs the carrier");
    if (setup->options.demodulation != PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH) return PENTAD_OK;

    if (recording->samples <= LOW_PASS_PADDING)
        return REFUSE("traces have %" PRId64 " samples; the Butterworth filter needs %d or more",
                      recording->samples, LOW_PASS_PADDING + 1);
    const double cut_off = pentad_beamform_cut_off(recording);
    if (!(cut_off >= 1e-3 && cut_off < 1))
        return REFUSE(
            "the carrier and bandwidth give a band of %g Hz; the Butterworth filter needs "
            "one between a thousandth of the sampling frequency and all of its %g Hz, "
            "so check them, or use analytic demodulation",
            cut_off * recording->sampling_frequency, recording->sampling_frequency);
    return PENTAD_OK;
}

/* Megahertz given as hertz would otherwise make an image, and a meaningless one. */
static pentad_status check_frequencies(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    const double carrier = recording->center_frequency, sampling = recording->sampling_frequency;
    if (carrier > 100 * sampling || (carrier > 0 && carrier < 1e-4 * sampling))
        return REFUSE("the carrier, %g Hz, is %s the sampling frequency, %g Hz; check their units",
                      carrier, carrier > sampling ? "over 100 times" : "under 1e-4 of", sampling);

    const double samples = setup->probe.pitch / recording->sound_speed * sampling;
    if (setup->probe.elements > 1 && samples < 1e-4)
        return REFUSE(
            "sound crosses the pitch, %g m, in %.2g of a sample at %g Hz; check the units",
            setup->probe.pitch, samples, sampling);
    return PENTAD_OK;
}

pentad_status pentad_beamform_check_setup(const beamform_setup *setup)
{
    PENTAD_TRY(check_probe(&setup->probe));
    PENTAD_TRY(check_transmits(&setup->transmits));
    PENTAD_TRY(check_recording(&setup->recording, setup->probe.elements));
    PENTAD_TRY(check_frequencies(setup));
    PENTAD_TRY(check_grid(&setup->grid));
    PENTAD_TRY(check_options(&setup->options));
    return check_demodulation(setup);
}

/* ---- The grid against the recording ---- */

static double delay_to(const beamform_geometry *geometry, const beamform_wave *wave,
                       const beamform_pixel *pixel, int element)
{
    return beamform_arrival_time(wave, pixel) +
           hypot((element - pixel->x) * geometry->pitch, pixel->z) - pixel->z;
}

static bool echoes_after_the_start(const beamform_geometry *geometry, const beamform_wave *wave,
                                   const beamform_pixel *pixel)
{
    return pixel->first < pixel->end && (delay_to(geometry, wave, pixel, pixel->first) >= 0 ||
                                         delay_to(geometry, wave, pixel, pixel->end - 1) >= 0);
}

/* Delays and apertures grow with depth, so the shallowest pixel that is late enough decides. */
static bool column_is_heard(const beamform_geometry *geometry, const beamform_wave *wave,
                            int column)
{
    bool is_heard = false;
    for (int low = 0, high = geometry->rows; low < high && !is_heard;) {
        const int row = (low + high) / 2;
        const beamform_pixel pixel = beamform_pixel_at(geometry, column, row);
        if (echoes_after_the_start(geometry, wave, &pixel)) {
            is_heard = delay_to(geometry, wave, &pixel, pixel.nearest) < geometry->samples - 1;
            high = row;
        } else {
            low = row + 1;
        }
    }
    return is_heard;
}

static bool grid_is_heard(const beamform_geometry *geometry, const beamform_wave *waves)
{
    for (int t = 0; t < geometry->transmits; t++)
        for (int column = 0; column < geometry->columns; column++)
            if (column_is_heard(geometry, &waves[t], column)) return true;
    return false;
}

/* A bound on every length and time that the kernels meet, in samples. */
static double extent_of(const beamform_geometry *geometry, const beamform_wave *waves)
{
    const double across = fabs(geometry->first_x) + (geometry->columns - 1) * geometry->step_x;
    double latest = 0;
    for (int t = 0; t < geometry->transmits; t++) latest = fmax(latest, fabs(waves[t].offset));
    return (across + geometry->elements) * geometry->pitch + geometry->first_z +
           (geometry->rows - 1) * geometry->step_z + latest;
}

pentad_status pentad_beamform_check_reach(const beamform_setup *setup,
                                          const beamform_geometry *geometry,
                                          const beamform_wave *waves)
{
    const pentad_beamform_recording *recording = &setup->recording;
    const pentad_beamform_grid *grid = &setup->grid;
    const double edge = (geometry->elements - 1) * setup->probe.pitch / 2;
    const double end =
        recording->start_time + (geometry->samples - 1) / recording->sampling_frequency;
    const double extent = extent_of(geometry, waves);

    if (isfinite(extent) && !grid_is_heard(geometry, waves))
        return REFUSE("the grid (x %.5g to %.5g mm, z %.5g to %.5g mm) is outside the recording "
                      "(x %.5g to %.5g mm, z %.5g to %.5g mm); move it, or check the units",
                      1e3 * grid->x.first, 1e3 * grid->x.last, 1e3 * grid->z.first,
                      1e3 * grid->z.last, -1e3 * edge, 1e3 * edge,
                      1e3 * recording->start_time * recording->sound_speed / 2,
                      1e3 * end * recording->sound_speed / 2);
    if (!(extent <= 2 * MOST_SAMPLES))
        return REFUSE("the grid, the probe and the start time span %.3g samples, and at most %d "
                      "are allowed; check the units",
                      extent, 2 * MOST_SAMPLES);
    return PENTAD_OK;
}

/* ---- Arrays ---- */

pentad_status pentad_beamform_check_arrays(const beamform_setup *setup, const pentad_array *echoes,
                                           const pentad_array *images)
{
    const bool is_iq = setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_IQ;
    const int64_t echo_shape[] = {PENTAD_ANY_LENGTH, setup->transmits.count, setup->probe.elements,
                                  setup->recording.samples};
    PENTAD_TRY(
        pentad_check_array(echoes, "echoes", is_iq ? PENTAD_COMPLEX_TYPES : PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_check_shape(echoes, "echoes", 4, echo_shape));

    const int64_t image_shape[] = {echoes->shape[0], setup->grid.z.count, setup->grid.x.count};
    PENTAD_TRY(pentad_check_output(
        images, "images", beamform_is_complex(setup) ? PENTAD_COMPLEX_TYPES : PENTAD_FLOAT_TYPES));
    return pentad_check_shape(images, "images", 3, image_shape);
}
