/* The beamformer's showpiece: a phantom of speckle, cysts and wires, from its exact echoes. */
#include <math.h>

#include "beamform/commands.h"
#include "beamform/scan.h"
#include "beamform/view.h"
#include "random.h"

enum { ELEMENTS = 128, TRANSMITS = 5, SAMPLES = 1100, DEPTH_WIRES = 4, CLOSE_WIRES = 7 };

/* The phantom is in millimetres. */
static const double half_width = 16.2, top = 5.5, bottom = 30.5;

typedef struct scatterer {
    double x, y, z, strength;
} scatterer;

/* Their strengths are against the speckle's: a cyst, and -9 dB, +6 dB and +12 dB. */
static const struct {
    double x, z, radius, strength;
} lesions[] = {{-9, 12, 3.5, 0}, {9, 12, 3.5, 4}, {-9, 24, 3.5, 2}, {9, 24, 3.5, 0.355}};

/* A column down the middle, and a row across it whose gaps close from 2 mm to 0.75 mm. */
static scatterer wire(int k, double strength)
{
    static const double row[CLOSE_WIRES] = {-4, -2, -0.25, 1.25, 2.5, 3.5, 4.25};
    static const double column[DEPTH_WIRES] = {8, 13, 23, 28};
    if (k < CLOSE_WIRES) return (scatterer){row[k], 0, 18, strength};
    return (scatterer){0, 0, column[k - CLOSE_WIRES], strength};
}

/* Each has its own tile, so that a few to a wavelength leave no holes in the speckle. */
static void scatter(scatterer *phantom, int64_t columns, int64_t rows)
{
    const pentad_array numbers = pentad_vector(phantom, PENTAD_FLOAT64, 4 * columns * rows);
    random_fill_uniform(&numbers, 1, 0, 1);
    scatterer *p = phantom;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++, p++) {
            *p = (scatterer){half_width * (2 * ((double)column + p->x) / (double)columns - 1), 0,
                             top + (bottom - top) * ((double)row + p->z) / (double)rows,
                             p->strength < 0.5 ? -1 : 1};
            for (size_t k = 0; k < sizeof lesions / sizeof *lesions; k++)
                if (hypot(p->x - lesions[k].x, p->z - lesions[k].z) < lesions[k].radius)
                    p->strength *= lesions[k].strength;
        }
    }
}

/* As (1, scatterer, 4), with `across` scatterers in each row of the speckle. */
static bool make_phantom(int64_t across, pentad_array *out)
{
    const int64_t speckle = across * across, count = speckle + DEPTH_WIRES + CLOSE_WIRES;
    if (!cli_array(PENTAD_FLOAT64, 3, (int64_t[]){1, count, 4}, out)) return false;
    scatterer *phantom = out->data;
    scatter(phantom, across, across);
    for (int k = 0; k < DEPTH_WIRES + CLOSE_WIRES; k++)
        phantom[speckle + k] = wire(k, 0.2 * (double)across);

    /* To metres, with a gain that makes up for depth, as a scanner's does. */
    for (scatterer *p = phantom; p < phantom + count; p++)
        *p = (scatterer){1e-3 * p->x, 0, 1e-3 * p->z, p->strength * sqrt(p->z)};
    return true;
}

static bool record_phantom(pentad_context *ctx, const pentad_array *phantom, scan *s)
{
    pentad_beamform_probe probe = s->probe;
    probe.sensitivity = beamform_directivity(1);
    if (!probe.sensitivity || !scan_make_echoes(s, 1)) return false;
    const pentad_array frame = pentad_array_select(phantom, 0, 0);
    const pentad_array positions = pentad_array_slice(phantom, 2, 0, 3);
    const pentad_array strengths = pentad_array_select(&frame, 1, 3);
    return cli_check(pentad_beamform_simulate(ctx, &positions, &strengths, &probe, &s->transmits,
                                              &s->recording, &s->echoes),
                     NULL);
}

static bool draw_b_mode(const cli_job *job, const scan *s, figure *out)
{
    static const map_style style = {"A phantom, from 5 plane waves at 5 MHz", "echo (dB)",
                                    FIGURE_GRAY, 20, 50};
    const source shown = {.grid = s->grid};
    view v;
    pentad_array image = pixel_run(&s->images);
    if (!view_begin(job, &shown, &v) || !view_draw(&v, &image, true)) return false;
    const double peak = view_peak(&v);
    view_to_levels(&v, &style, peak);
    *out = view_figure(&v, &style, peak);
    return true;
}

bool beamform_demo(demo_run *run)
{
    static const double angles[TRANSMITS] = {-0.24, -0.12, 0, 0.12, 0.24};
    cli_job *job = run->job;
    const pentad_backend backend = pentad_context_backend(job->ctx);
    pentad_array phantom;
    if (!make_phantom(by_backend(backend, 120, 120, 40), &phantom)) return false;

    run->task = "5 plane waves to a B-mode image";
    run->caption = cli_format(
        "A cyst, lesions of +12, +6 and -9 dB, and wires down to 0.75 mm apart, made of %s "
        "and heard by a probe of %d elements. The echoes of five steered plane waves are "
        "demodulated, delayed and summed into one image.",
        cli_counted(phantom.shape[1], "point scatterer"), ELEMENTS);
    run->check = "The whole chain is repeated in float64, for a sample of the pixels. The error is "
                 "the relative RMS difference.";
    scan s = scan_blank();
    s.probe.elements = ELEMENTS;
    s.probe.pitch = 0.26e-3;
    s.transmits.count = TRANSMITS;
    s.transmits.angles = angles;
    s.recording.samples = SAMPLES;
    s.recording.sampling_frequency = 20e6;
    s.recording.center_frequency = 5e6;
    s.grid.x = (pentad_beamform_axis){-16e-3, 16e-3, by_backend(backend, 801, 801, 161)};
    s.grid.z = (pentad_beamform_axis){6e-3, 30e-3, by_backend(backend, 601, 601, 121)};
    s.options.f_number = 0.9;
    s.options.window = PENTAD_BEAMFORM_WINDOW_HANN;

    return record_phantom(job->ctx, &phantom, &s) && scan_plan(job->ctx, &s) &&
           job_start_clock(job) &&
           cli_check(pentad_beamform_image(s.plan, &s.echoes, &s.images), NULL) &&
           job_stop_clock(job) && scan_verify(&s, &run->verification) &&
           draw_b_mode(job, &s, &run->figure);
}
