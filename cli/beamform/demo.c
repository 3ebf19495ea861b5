/* The beamformer's showpiece: a phantom of speckle, cysts and wires, from its exact echoes. */
#include <complex.h>
#include <math.h>

#include "beamform/commands.h"
#include "beamform/scan.h"
#include "random.h"

enum { ELEMENTS = 192, TRANSMITS = 9, SAMPLES = 1280, SPECKLE = 24000, WIRES = 12 };

/* The pulse spans so many samples, and is tabulated at so many fractions of one. */
enum { PULSE_SAMPLES = 24, PULSE_SHIFTS = 64 };

/* The phantom is in millimetres. */
static const double half_width = 17, top = 4, bottom = 32;

typedef struct scatterer {
    double x, z, strength;
} scatterer;

static const struct {
    double x, z, radius, strength;
} lesions[] = {{-9, 12, 3, 0}, {9, 12, 3, 3}, {-9, 24, 4, 3}, {9, 24, 4, 0}};

/* A column down the middle, and a row across it. */
static scatterer wire(int k)
{
    const double strength = 28;
    if (k < 6) return (scatterer){0, 8 + 4 * k, strength};
    return (scatterer){(k % 2 ? 1 : -1) * (1.5 + 1.5 * floor((k - 6) / 2.0)), 16, strength};
}

static scatterer *make_phantom(void)
{
    scatterer *phantom = cli_alloc(SPECKLE + WIRES, sizeof *phantom);
    if (!phantom) return NULL;
    const pentad_array numbers = pentad_vector(phantom, PENTAD_FLOAT64, 3 * SPECKLE);
    random_fill_uniform(&numbers, 1, -1, 1);

    for (scatterer *p = phantom; p < phantom + SPECKLE; p++) {
        p->x *= half_width;
        p->z = (top + bottom + p->z * (bottom - top)) / 2;
        for (size_t k = 0; k < sizeof lesions / sizeof *lesions; k++)
            if (hypot(p->x - lesions[k].x, p->z - lesions[k].z) < lesions[k].radius)
                p->strength *= lesions[k].strength;
    }
    for (int k = 0; k < WIRES; k++) phantom[SPECKLE + k] = wire(k);
    return phantom;
}

typedef float pulse_table[PULSE_SHIFTS][PULSE_SAMPLES];

/* A Gaussian burst at four samples a cycle, centred in its span. */
static void make_pulses(pulse_table pulses)
{
    for (int shift = 0; shift < PULSE_SHIFTS; shift++)
        for (int n = 0; n < PULSE_SAMPLES; n++) {
            const double cycles = (n - PULSE_SAMPLES / 2.0 - (shift + 0.5) / PULSE_SHIFTS) / 4;
            pulses[shift][n] = (float)(exp(-1.4 * cycles * cycles) * cos(2 * M_PI * cycles));
        }
}

/* Adds what one element hears of one scatterer, for each transmit, on the origin clock. */
static void add_echoes(const scan *s, const double complex *directions, pulse_table pulses,
                       const scatterer *p, int element)
{
    const double samples_per_mm = 1e-3 * s->recording.sampling_frequency / s->recording.sound_speed;
    const double dx = p->x - (element - (ELEMENTS - 1) / 2.0) * 1e3 * s->probe.pitch;
    const double back = sqrt(dx * dx + p->z * p->z), cosine = p->z / back;
    if (cosine < 0.75) return;

    /* An element hears less from the side, and the scanner's gain makes up for depth. */
    const float height = (float)(p->strength * (cosine - 0.75) / p->z);
    for (int64_t t = 0; t < TRANSMITS; t++) {
        const double out = p->x * cimag(directions[t]) + p->z * creal(directions[t]);
        const double start = (out + back) * samples_per_mm - PULSE_SAMPLES / 2.0;
        if (start < 0 || start > SAMPLES - PULSE_SAMPLES) continue;
        const int at = (int)(start * PULSE_SHIFTS);
        float *restrict trace =
            (float *)s->echoes.data + (t * ELEMENTS + element) * SAMPLES + at / PULSE_SHIFTS;
        const float *restrict pulse = pulses[at % PULSE_SHIFTS];
        for (int n = 0; n < PULSE_SAMPLES; n++) trace[n] += height * pulse[n];
    }
}

static bool record_phantom(scan *s)
{
    double *angles = cli_alloc(TRANSMITS, sizeof *angles);
    const scatterer *phantom = make_phantom();
    if (!angles || !phantom || !scan_make_echoes(s, 1)) return false;

    double complex directions[TRANSMITS];
    for (int t = 0; t < TRANSMITS; t++) {
        angles[t] = (t - (TRANSMITS - 1) / 2.0) * 2.5 * M_PI / 180;
        directions[t] = cexp(I * angles[t]);
    }
    s->transmits.angles = angles;
    pulse_table pulses;
    make_pulses(pulses);

#pragma omp parallel for schedule(dynamic)
    for (int element = 0; element < ELEMENTS; element++)
        for (int k = 0; k < SPECKLE + WIRES; k++)
            add_echoes(s, directions, pulses, &phantom[k], element);
    return true;
}

bool beamform_demo(demo_run *run)
{
    run->task = "9 plane waves to a B-mode image";
    run->caption = "A phantom of 24,000 point scatterers, with two cysts, two bright lesions and a "
                   "cross of wires, as a 5 MHz probe of 192 elements hears it. The echoes of nine "
                   "steered plane waves are demodulated, delayed and summed into one image.";
    scan s = scan_blank();
    s.probe.elements = ELEMENTS;
    s.probe.pitch = 0.2e-3;
    s.transmits.count = TRANSMITS;
    s.transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;
    s.recording.samples = SAMPLES;
    s.recording.sampling_frequency = 20e6;
    s.recording.center_frequency = 5e6;
    s.grid.x = (pentad_beamform_axis){-16e-3, 16e-3, 513};
    s.grid.z = (pentad_beamform_axis){6e-3, 30e-3, 385};
    s.options.f_number = 1;
    if (!record_phantom(&s) || !scan_form_images(run->job, &s) ||
        !scan_verify(&s, &run->verification) || !scan_b_mode(&s, 1, 55, &run->figure))
        return false;
    run->figure.title = "A phantom in B-mode";
    return true;
}
