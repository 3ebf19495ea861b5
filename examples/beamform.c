/* From 2792 x 128 RF samples to 374 x 124 pixels: the echoes of a plane wave off three wires. */
#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <pentad/beamform.h>

enum { ELEMENTS = 128, SAMPLES = 2792, ROWS = 374, COLUMNS = 124, WIRES = 3 };

#define PITCH 0.298e-3
#define CARRIER 5e6
#define WAVELENGTH (1540 / CARRIER)

static const double wires[WIRES][3] = {
    {-7.6e-3, 0, 15.1e-3}, {0.15e-3, 0, 30.0e-3}, {9.1e-3, 0, 45.0e-3}};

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

/* One description of the scanner serves to simulate the echoes and to plan their image. */
static pentad_status record_and_plan(pentad_context *ctx, const pentad_array *recorded,
                                     pentad_beamform **plan)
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
    recording.sampling_frequency = 4 * CARRIER;
    recording.center_frequency = CARRIER;

    const pentad_array scatterers =
        pentad_array_view(wires, PENTAD_FLOAT64, 3, (int64_t[]){1, WIRES, 3});
    const pentad_status status =
        pentad_beamform_simulate(ctx, &scatterers, NULL, &probe, &transmits, &recording, recorded);
    if (status != PENTAD_OK) return status;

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
    printf("the wire at (%5.2f, %5.2f) mm is seen at (%5.2f, %5.2f) mm\n", 1e3 * wires[wire][0],
           1e3 * wires[wire][2], 1e3 * x_of(column), 1e3 * z_of(row));
}

int main(void)
{
    const pentad_array in =
        pentad_array_view(echoes, PENTAD_FLOAT32, 4, (int64_t[]){1, 1, ELEMENTS, SAMPLES});
    const pentad_array out =
        pentad_array_view(image, PENTAD_COMPLEX64, 3, (int64_t[]){1, ROWS, COLUMNS});

    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    pentad_context *ctx = NULL;
    pentad_beamform *plan = NULL;
    pentad_status status = pentad_context_create(NULL, &ctx);
    if (status == PENTAD_OK) status = record_and_plan(ctx, &in, &plan);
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
