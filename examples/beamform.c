/* From 2792 x 128 RF samples to 374 x 124 pixels: the echoes of a plane wave off three wires. */
#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <pentad/beamform.h>

enum { ELEMENTS = 128, SAMPLES = 2792, ROWS = 374, COLUMNS = 124, WIRES = 3 };

#define PI 3.14159265358979323846
#define PITCH 0.298e-3
#define SAMPLING_FREQUENCY 20e6
#define CARRIER 5e6
#define SOUND_SPEED 1540.0
#define WAVELENGTH (SOUND_SPEED / CARRIER)

static const double wire_x[WIRES] = {-7.6e-3, 0.15e-3, 9.1e-3};
static const double wire_z[WIRES] = {15.1e-3, 30.0e-3, 45.0e-3};

static float echoes[ELEMENTS][SAMPLES];
static float complex image[ROWS][COLUMNS];

static double x_of(int column)
{
    return (column - (COLUMNS - 1) / 2.0) * PITCH;
}

static double z_of(int row)
{
    return (5 + row / 2.0) * WAVELENGTH;
}

/* The wave goes straight down to the wire, and a short burst comes back to each element. */
static void record_wire(double x, double z)
{
    for (int element = 0; element < ELEMENTS; element++) {
        const double path = z + hypot(x - (element - (ELEMENTS - 1) / 2.0) * PITCH, z);
        for (int n = 0; n < SAMPLES; n++) {
            const double cycles = CARRIER * (n / SAMPLING_FREQUENCY - path / SOUND_SPEED);
            echoes[element][n] += (float)(exp(-cycles * cycles) * cos(2 * PI * cycles));
        }
    }
}

static pentad_status make_plan(pentad_context *ctx, pentad_beamform **plan)
{
    pentad_beamform_probe probe;
    pentad_beamform_probe_init(&probe, sizeof probe);
    probe.elements = ELEMENTS;
    probe.pitch = PITCH;

    pentad_beamform_transmits transmits; /* By default, one plane wave that is not steered. */
    pentad_beamform_transmits_init(&transmits, sizeof transmits);

    pentad_beamform_recording recording;
    pentad_beamform_recording_init(&recording, sizeof recording);
    recording.samples = SAMPLES;
    recording.sampling_frequency = SAMPLING_FREQUENCY;
    recording.center_frequency = CARRIER;
    recording.sound_speed = SOUND_SPEED;

    pentad_beamform_grid grid;
    pentad_beamform_grid_init(&grid, sizeof grid);
    grid.x = (pentad_beamform_axis){x_of(0), x_of(COLUMNS - 1), COLUMNS};
    grid.z = (pentad_beamform_axis){z_of(0), z_of(ROWS - 1), ROWS};
    return pentad_beamform_create(ctx, &probe, &transmits, &recording, &grid, NULL, plan);
}

/* Each wire has a third of the depths to itself. */
static void print_wire(int wire)
{
    int row = wire * ROWS / WIRES, column = 0;
    for (int r = wire * ROWS / WIRES; r < (wire + 1) * ROWS / WIRES; r++)
        for (int c = 0; c < COLUMNS; c++)
            if (cabsf(image[r][c]) > cabsf(image[row][column])) row = r, column = c;
    printf("the wire at (%5.2f, %5.2f) mm is seen at (%5.2f, %5.2f) mm\n", 1e3 * wire_x[wire],
           1e3 * wire_z[wire], 1e3 * x_of(column), 1e3 * z_of(row));
}

int main(void)
{
    for (int wire = 0; wire < WIRES; wire++) record_wire(wire_x[wire], wire_z[wire]);
    const pentad_array in =
        pentad_array_view(echoes, PENTAD_FLOAT32, 4, (int64_t[]){1, 1, ELEMENTS, SAMPLES});
    const pentad_array out =
        pentad_array_view(image, PENTAD_COMPLEX64, 3, (int64_t[]){1, ROWS, COLUMNS});

    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    pentad_context *ctx = NULL;
    pentad_beamform *plan = NULL;
    pentad_status status = pentad_context_create(NULL, &ctx);
    if (status == PENTAD_OK) status = make_plan(ctx, &plan);
    if (status == PENTAD_OK) status = pentad_beamform_image(plan, &in, &out);
    if (status == PENTAD_OK) status = pentad_beamform_image_verify(plan, &in, &out, &verdict);
    pentad_beamform_destroy(plan);
    pentad_context_destroy(ctx);
    if (status != PENTAD_OK || !verdict.passed) {
        fprintf(stderr, "%s\n", status != PENTAD_OK ? pentad_last_error() : "verification failed");
        return 1;
    }

    printf("%d x %d samples to %d x %d pixels\n", SAMPLES, ELEMENTS, ROWS, COLUMNS);
    for (int wire = 0; wire < WIRES; wire++) print_wire(wire);
    printf("verified %" PRId64 " pixels: the error is %.0f dB\n", verdict.checked,
           20 * log10(verdict.error));
    return 0;
}
