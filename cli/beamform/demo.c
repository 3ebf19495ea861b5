/* The beamformer's showpiece: a phantom of speckle, cysts and wires, from its exact echoes. */
#include <math.h>

#include "beamform/commands.h"
#include "beamform/scan.h"
#include "beamform/view.h"
#include "random.h"

enum { ELEMENTS = 128, TRANSMITS = 3, SAMPLES = 1100, SPECKLE = 7000, WIRES = 12 };

/* The phantom is in millimetres. */
static const double half_width = 16.2, top = 5.5, bottom = 30.5;

typedef struct scatterer {
    double x, y, z, strength;
} scatterer;

static const struct {
    double x, z, radius, strength;
} lesions[] = {{-9, 12, 3, 0}, {9, 12, 3, 3}, {-9, 24, 4, 3}, {9, 24, 4, 0}};

/* A column down the middle, and a row across it. */
static scatterer wire(int k)
{
    const double strength = 18;
    if (k < 6) return (scatterer){0, 0, 8 + 4 * k, strength};
    return (scatterer){(k % 2 ? 1 : -1) * (1.5 + 1.5 * floor((k - 6) / 2.0)), 0, 16, strength};
}

static scatterer *make_phantom(void)
{
    scatterer *phantom = cli_alloc(SPECKLE + WIRES, sizeof *phantom);
    if (!phantom) return NULL;
    const pentad_array numbers = pentad_vector(phantom, PENTAD_FLOAT64, 4 * SPECKLE);
    random_fill_uniform(&numbers, 1, -1, 1);

    for (scatterer *p = phantom; p < phantom + SPECKLE; p++) {
        p->x *= half_width;
        p->y = 0;
        p->z = (top + bottom + p->z * (bottom - top)) / 2;
        for (size_t k = 0; k < sizeof lesions / sizeof *lesions; k++)
            if (hypot(p->x - lesions[k].x, p->z - lesions[k].z) < lesions[k].radius)
                p->strength *= lesions[k].strength;
    }
    for (int k = 0; k < WIRES; k++) phantom[SPECKLE + k] = wire(k);

    /* To metres, with a gain that makes up for depth, as a scanner's does. */
    for (scatterer *p = phantom; p < phantom + SPECKLE + WIRES; p++)
        *p = (scatterer){1e-3 * p->x, 0, 1e-3 * p->z, p->strength * sqrt(p->z)};
    return phantom;
}

static bool record_phantom(pentad_context *ctx, scan *s)
{
    pentad_beamform_probe probe = s->probe;
    probe.sensitivity = beamform_directivity(1);
    const scatterer *phantom = make_phantom();
    if (!probe.sensitivity || !phantom || !scan_make_echoes(s, 1)) return false;
    const pentad_array rows =
        pentad_array_view(phantom, PENTAD_FLOAT64, 3, (int64_t[]){1, SPECKLE + WIRES, 4});
    const pentad_array frame = pentad_array_select(&rows, 0, 0);
    const pentad_array positions = pentad_array_slice(&rows, 2, 0, 3);
    const pentad_array strengths = pentad_array_select(&frame, 1, 3);
    return cli_check(pentad_beamform_simulate(ctx, &positions, &strengths, &probe, &s->transmits,
                                              &s->recording, &s->echoes),
                     NULL);
}

static bool draw_b_mode(const cli_job *job, const scan *s, figure *out)
{
    static const map_style style = {"A phantom in B-mode", "echo (dB)", FIGURE_GRAY, 20, 55};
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
    static const double angles[TRANSMITS] = {-0.1, 0, 0.1};
    run->task = "3 plane waves to a B-mode image";
    run->caption = "A phantom of 7,000 point scatterers, with two cysts, two bright lesions and a "
                   "cross of wires, as a 5 MHz probe of 128 elements hears it. The echoes of three "
                   "steered plane waves are demodulated, delayed and summed into one image.";
    scan s = scan_blank();
    s.probe.elements = ELEMENTS;
    s.probe.pitch = 0.26e-3;
    s.transmits.count = TRANSMITS;
    s.transmits.angles = angles;
    s.recording.samples = SAMPLES;
    s.recording.sampling_frequency = 20e6;
    s.recording.center_frequency = 5e6;
    s.grid.x = (pentad_beamform_axis){-16e-3, 16e-3, 513};
    s.grid.z = (pentad_beamform_axis){6e-3, 30e-3, 385};
    s.options.f_number = 0.9;
    s.options.window = PENTAD_BEAMFORM_WINDOW_HANN;

    cli_job *job = run->job;
    return record_phantom(job->ctx, &s) && scan_plan(job->ctx, &s) && job_start_clock(job) &&
           cli_check(pentad_beamform_image(s.plan, &s.echoes, &s.images), NULL) &&
           job_stop_clock(job) && scan_verify(&s, &run->verification) &&
           draw_b_mode(job, &s, &run->figure);
}
