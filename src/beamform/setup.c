/* From the caller's structs to a setup: defaults, elements, apertures and copies. */
#include <string.h>

#include "beamform/checks.h"
#include "core/buffer.h"

/* ---- Defaults ---- */

void pentad_beamform_probe_init(pentad_beamform_probe *probe, size_t size)
{
    const pentad_beamform_probe defaults = {.kind = PENTAD_BEAMFORM_PROBE_LINEAR, .rows = 1};
    pentad_export_struct(probe, size, &defaults, sizeof defaults);
}

void pentad_beamform_transmits_init(pentad_beamform_transmits *transmits, size_t size)
{
    const pentad_beamform_transmits defaults = {.count = 1};
    pentad_export_struct(transmits, size, &defaults, sizeof defaults);
}

void pentad_beamform_recording_init(pentad_beamform_recording *recording, size_t size)
{
    const pentad_beamform_recording defaults = {.sound_speed = 1540};
    pentad_export_struct(recording, size, &defaults, sizeof defaults);
}

void pentad_beamform_grid_init(pentad_beamform_grid *grid, size_t size)
{
    const pentad_beamform_grid defaults = {.kind = PENTAD_BEAMFORM_GRID_CARTESIAN,
                                           .apex = {NAN, NAN, NAN}};
    pentad_export_struct(grid, size, &defaults, sizeof defaults);
}

void pentad_beamform_options_init(pentad_beamform_options *options, size_t size)
{
    const pentad_beamform_options defaults = {.f_number = BEAMFORM_USUAL_F_NUMBER,
                                              .interpolation = PENTAD_BEAMFORM_INTERPOLATION_LINEAR,
                                              .taper = 0.25,
                                              .decimation = 1,
                                              .precision = PENTAD_FLOAT32,
                                              .expected_frames = 1};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

/* ---- Elements ---- */

static pentad_status read_probe(const pentad_beamform_probe *probe, pentad_beamform_probe *ours)
{
    PENTAD_REQUIRE(probe);
    pentad_beamform_probe_init(ours, sizeof *ours);
    PENTAD_TRY(pentad_copy_options(ours, sizeof *ours, probe));
    if (ours->row_pitch == 0) ours->row_pitch = ours->pitch;
    return pentad_beamform_check_probe(ours);
}

static double centred(int64_t index, int64_t count, double pitch)
{
    return ((double)index - (double)(count - 1) / 2) * pitch;
}

static beamform_element element_of(const pentad_beamform_probe *probe, int64_t e)
{
    beamform_element element = {.normal = {0, 0, 1}};
    if (probe->kind == PENTAD_BEAMFORM_PROBE_LINEAR) {
        element.position.x = centred(e, probe->elements, probe->pitch);
    } else if (probe->kind == PENTAD_BEAMFORM_PROBE_CONVEX) {
        const double angle = centred(e, probe->elements, probe->pitch) / probe->radius;
        element.normal = (beamform_point){sin(angle), 0, cos(angle)};
        element.position.x = probe->radius * sin(angle);
        element.position.z = -2 * probe->radius * pow(sin(angle / 2), 2);
    } else if (probe->kind == PENTAD_BEAMFORM_PROBE_MATRIX) {
        const int64_t columns = probe->elements / probe->rows;
        element.position.x = centred(e % columns, columns, probe->pitch);
        element.position.y = centred(e / columns, probe->rows, probe->row_pitch);
    } else {
        element.position = beamform_point_at(probe->positions, e);
        if (probe->normals) element.normal = beamform_unit(beamform_point_at(probe->normals, e));
    }
    return element;
}

pentad_status pentad_beamform_probe_elements(const pentad_beamform_probe *probe, double *positions,
                                             double *normals)
{
    pentad_beamform_probe ours;
    PENTAD_TRY(read_probe(probe, &ours));
    for (int64_t e = 0; e < ours.elements; e++) {
        const beamform_element element = element_of(&ours, e);
        if (positions) memcpy(positions + 3 * e, &element.position, sizeof element.position);
        if (normals) memcpy(normals + 3 * e, &element.normal, sizeof element.normal);
    }
    return PENTAD_OK;
}

static void place_elements(beamform_setup *setup, beamform_element *elements)
{
    beamform_box box = beamform_empty_box();
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        elements[e] = element_of(&setup->probe, e);
        beamform_enclose(&box, elements[e].position);
    }
    setup->elements = elements;
    setup->centre = beamform_box_centre(&box);
    for (int64_t e = 0; e < setup->probe.elements; e++)
        setup->radius = fmax(setup->radius, beamform_distance(setup->centre, elements[e].position));
}

/* ---- The receive aperture ---- */

enum { RIGHT_ANGLE_STEPS = PENTAD_BEAMFORM_SENSITIVITIES / 2 };

static double sensitivity_at(const double *table, int step)
{
    return (table[RIGHT_ANGLE_STEPS - step] + table[RIGHT_ANGLE_STEPS + step]) / 2;
}

static double half_angle_of(const beamform_setup *setup)
{
    const double *table = setup->probe.sensitivity;
    const double f_number = setup->options.f_number, cutoff = setup->options.sensitivity_cutoff;
    if (!table) return f_number > 0 ? atan2(1, 2 * f_number) : INFINITY;

    double steps = RIGHT_ANGLE_STEPS;
    for (int k = RIGHT_ANGLE_STEPS; k > 0; k--) {
        const double inner = sensitivity_at(table, k - 1), outer = sensitivity_at(table, k);
        if (inner >= cutoff && outer < cutoff) steps = k - 1 + (inner - cutoff) / (inner - outer);
    }
    return fmin(atan2(1, 2 * f_number), steps / RIGHT_ANGLE_STEPS * BEAMFORM_PI / 2);
}

static double window_at(const pentad_beamform_options *options, double q)
{
    switch (options->window) {
    case PENTAD_BEAMFORM_WINDOW_HANN: return 0.5 + 0.5 * cos(BEAMFORM_PI * q);
    case PENTAD_BEAMFORM_WINDOW_HAMMING: return 0.53836 + 0.46164 * cos(BEAMFORM_PI * q);
    case PENTAD_BEAMFORM_WINDOW_TUKEY:
        return 0.5 + 0.5 * cos(BEAMFORM_PI * fmax(q - 1 + options->taper, 0) / options->taper);
    default: return 1;
    }
}

double pentad_beamform_receive_weight(const beamform_setup *setup, double angle)
{
    angle = fmin(angle, setup->half_angle);
    const double window = window_at(&setup->options, 2 * setup->options.f_number * tan(angle));
    const double *table = setup->probe.sensitivity;
    if (!table) return window;

    const double steps = angle / (BEAMFORM_PI / 2) * RIGHT_ANGLE_STEPS;
    const int k = (int)fmin(steps, RIGHT_ANGLE_STEPS - 1);
    const double inner = sensitivity_at(table, k), outer = sensitivity_at(table, k + 1);
    return window * (inner + (steps - k) * (outer - inner));
}

/* ---- The setup ---- */

static pentad_status own(beamform_setup *setup, int slot, int64_t count, size_t size)
{
    setup->owned[slot] = pentad_calloc((size_t)pentad_max(count, 1), size);
    if (setup->owned[slot]) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a beamforming table of %.3g bytes",
                       (double)count * (double)size);
}

/* Points `*values`, unless it is NULL, at a copy. */
static pentad_status own_copy(beamform_setup *setup, int slot, int64_t count, const double **values)
{
    if (!*values) return PENTAD_OK;
    PENTAD_TRY(own(setup, slot, count, sizeof **values));
    *values = memcpy(setup->owned[slot], *values, (size_t)count * sizeof **values);
    return PENTAD_OK;
}

pentad_status pentad_beamform_begin_bare_setup(const pentad_beamform_probe *probe,
                                               const pentad_beamform_transmits *transmits,
                                               const pentad_beamform_recording *recording,
                                               beamform_setup *setup)
{
    *setup = (beamform_setup){0};
    PENTAD_TRY(read_probe(probe, &setup->probe));
    PENTAD_REQUIRE(transmits);
    PENTAD_REQUIRE(recording);
    pentad_beamform_transmits_init(&setup->transmits, sizeof setup->transmits);
    pentad_beamform_recording_init(&setup->recording, sizeof setup->recording);
    PENTAD_TRY(pentad_copy_options(&setup->transmits, sizeof setup->transmits, transmits));
    PENTAD_TRY(pentad_copy_options(&setup->recording, sizeof setup->recording, recording));
    PENTAD_TRY(pentad_beamform_check_acquisition(setup));

    PENTAD_TRY(own(setup, OWNED_ELEMENTS, setup->probe.elements, sizeof *setup->elements));
    place_elements(setup, setup->owned[OWNED_ELEMENTS]);
    PENTAD_TRY(pentad_beamform_check_scale(setup));

    PENTAD_TRY(own(setup, OWNED_WAVES, setup->transmits.count, sizeof *setup->waves));
    setup->waves = setup->owned[OWNED_WAVES];
    return pentad_beamform_shape_waves(setup, setup->owned[OWNED_WAVES]);
}

pentad_status pentad_beamform_begin_setup(const pentad_beamform_probe *probe,
                                          const pentad_beamform_transmits *transmits,
                                          const pentad_beamform_recording *recording,
                                          const pentad_beamform_options *options,
                                          beamform_setup *setup)
{
    PENTAD_TRY(pentad_beamform_begin_bare_setup(probe, transmits, recording, setup));
    pentad_beamform_options *ours = &setup->options;
    pentad_beamform_options_init(ours, sizeof *ours);
    PENTAD_TRY(pentad_copy_options(ours, sizeof *ours, options));
    if (ours->precision == PENTAD_TYPE_AUTO) ours->precision = PENTAD_FLOAT32;
    PENTAD_TRY(pentad_beamform_check_options(setup));
    setup->half_angle = half_angle_of(setup);
    return PENTAD_OK;
}

pentad_status pentad_beamform_add_grid(const pentad_beamform_grid *grid, beamform_setup *setup)
{
    PENTAD_REQUIRE(grid);
    pentad_beamform_grid_init(&setup->grid, sizeof setup->grid);
    PENTAD_TRY(pentad_copy_options(&setup->grid, sizeof setup->grid, grid));
    if (setup->grid.kind == PENTAD_BEAMFORM_GRID_SECTOR) pentad_beamform_settle_apex(setup);
    PENTAD_TRY(pentad_beamform_check_grid(setup));
    PENTAD_TRY(pentad_beamform_check_tables(setup));
    return pentad_beamform_check_reach(setup);
}

static pentad_status own_points(beamform_setup *setup)
{
    pentad_beamform_grid *grid = &setup->grid;
    const bool is_list = grid->kind == PENTAD_BEAMFORM_GRID_POINTS;
    grid->points = is_list ? grid->points + 3 * setup->part.first_pixel : NULL;
    grid->point_count = is_list ? beamform_part_pixels(setup) : 0;
    return own_copy(setup, OWNED_POINTS, 3 * grid->point_count, &grid->points);
}

static pentad_status own_tables(pentad_context *ctx, beamform_setup *setup)
{
    const int64_t pixels = beamform_part_pixels(setup), entries = setup->transmits.count * pixels;
    if (setup->transmits.weights) {
        PENTAD_TRY(own(setup, OWNED_WEIGHTS, entries, sizeof *setup->weights));
        double *weights = setup->owned[OWNED_WEIGHTS];
        for (int64_t t = 0; t < setup->transmits.count; t++)
            beamform_copy_part(setup, setup->transmits.weights, t, weights + t * pixels);
        setup->weights = weights;
    }

    bool has_table = false;
    for (int64_t t = 0; t < setup->transmits.count; t++)
        has_table |= setup->waves[t].front == FRONT_TABLE;
    if (!has_table) return PENTAD_OK;
    PENTAD_TRY(own(setup, OWNED_TIMES, entries, sizeof *setup->times));
    setup->times = setup->owned[OWNED_TIMES];
    return pentad_beamform_tabulate_waves(ctx, setup, setup->owned[OWNED_TIMES]);
}

pentad_status pentad_beamform_finish_setup(pentad_context *ctx, beamform_setup *setup)
{
    PENTAD_TRY(own_points(setup));
    PENTAD_TRY(own_copy(setup, OWNED_SENSITIVITY, PENTAD_BEAMFORM_SENSITIVITIES,
                        &setup->probe.sensitivity));
    PENTAD_TRY(own_tables(ctx, setup));
    for (int64_t t = 0; t < setup->transmits.count; t++)
        setup->irregular_waves +=
            setup->waves[t].front == FRONT_TABLE &&
            beamform_wave_kind(&setup->transmits, t) == PENTAD_BEAMFORM_WAVE_DELAYS;

    /* The elements, waves and tables now hold all that these said. */
    setup->probe.positions = setup->probe.normals = NULL;
    setup->transmits = (pentad_beamform_transmits){.count = setup->transmits.count,
                                                   .pulse_delay = setup->transmits.pulse_delay};
    return PENTAD_OK;
}

void pentad_beamform_release_setup(beamform_setup *setup)
{
    for (int k = 0; k < OWNED_COUNT; k++) pentad_free(setup->owned[k]);
}
