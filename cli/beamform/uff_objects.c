/* A grid, a probe and its waves as UFF describes them. */
#ifdef PENTAD_HAVE_HDF5

#include "beamform/uff_objects.h"

#include <math.h>

#include "beamform/grids.h"
#include "beamform/readers/readers.h"
#include "beamform/settings.h"
#include "formats/h5.h"

static void put_polar(hid_t parent, const char *name, double distance, double azimuth,
                      double elevation)
{
    const hid_t point = uff_put_object(parent, name, "uff.point", 1);
    uff_put_number(point, "distance", distance);
    uff_put_number(point, "azimuth", azimuth);
    uff_put_number(point, "elevation", elevation);
    H5Gclose(point);
}

static double distance_between(const double *a, const double *b)
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static double elevation_of(const double *v)
{
    return atan2(v[1], hypot(v[0], v[2]));
}

static const double origin[3];

static void put_point(hid_t parent, const char *name, const double *p)
{
    put_polar(parent, name, distance_between(p, origin), atan2(p[0], p[2]), elevation_of(p));
}

/* ---- The scan ---- */

static void put_axis(hid_t scan, const char *name, const pentad_beamform_axis *axis)
{
    double *values = axis->count > 0 ? cli_alloc(axis->count, sizeof *values) : NULL;
    if (!values) return;
    for (int64_t k = 0; k < axis->count; k++) values[k] = axis_position(axis, k);
    uff_put_vector(scan, name, axis->count, values);
    cli_free(values);
}

/* Which of our `count` values comes at `index` of the file, where depth varies fastest. */
static int64_t stored_at(int64_t index, int64_t depths, int64_t count)
{
    return index % depths * (count / depths) + index / depths;
}

/* One coordinate of every pixel. */
static void put_coordinates(hid_t scan, const pentad_beamform_grid *grid, int axis)
{
    enum { RUN_PIXELS = 1 << 16 };

    double *values = cli_alloc(RUN_PIXELS, sizeof *values), position[3];
    if (!values) return;
    int64_t shape[3];
    grid_shape(grid, shape);
    const int64_t pixels = grid_pixels(grid);
    const hid_t dataset =
        uff_create(scan, (uff_dataset){(char[]){"xyz"[axis], '\0'}, "double", H5T_IEEE_F64LE, 1,
                                       &(hsize_t){(hsize_t)pixels}});
    for (int64_t first = 0; first < pixels && !h5_fault(); first += RUN_PIXELS) {
        const int64_t count = smaller(RUN_PIXELS, pixels - first);
        for (int64_t k = 0; k < count; k++) {
            grid_position(grid, stored_at(first + k, shape[0], pixels), position);
            values[k] = position[axis];
        }
        uff_write_run((uff_run){dataset, 0, first, count}, H5T_NATIVE_DOUBLE, values);
    }
    H5Dclose(dataset);
    cli_free(values);
}

void uff_put_scan(hid_t parent, const pentad_beamform_grid *grid)
{
    static const char *const classes[] = {"uff.linear_scan", "uff.sector_scan", "uff.scan"};

    const hid_t scan = uff_put_object(parent, "scan", classes[grid->kind], 1);
    if (grid->kind == PENTAD_BEAMFORM_GRID_CARTESIAN) {
        put_axis(scan, "x_axis", &grid->x);
        put_axis(scan, "y_axis", &grid->y);
        put_axis(scan, "z_axis", &grid->z);
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        put_axis(scan, "azimuth_axis", &grid->azimuth);
        put_axis(scan, "depth_axis", &grid->range);
        put_point(scan, "origin", grid->apex);
    }
    for (int axis = 0; axis < 3; axis++) put_coordinates(scan, grid, axis);
    H5Gclose(scan);
}

/* ---- The probe and the waves ---- */

static void put_layout(hid_t group, const pentad_beamform_probe *probe)
{
    if (probe->kind == PENTAD_BEAMFORM_PROBE_MATRIX) {
        const int64_t columns = probe->elements / probe->rows;
        uff_put_number(group, "N_x", (double)columns);
        uff_put_number(group, "N_y", (double)probe->rows);
        uff_put_number(group, "pitch_x", probe->pitch);
        uff_put_number(group, "pitch_y", probe->row_pitch > 0 ? probe->row_pitch : probe->pitch);
        return;
    }

    /* A convex array's pitch is the chord in UFF, and the arc here. */
    const bool is_convex = probe->kind == PENTAD_BEAMFORM_PROBE_CONVEX;
    const double diameter = 2 * probe->radius;
    uff_put_number(group, "N", (double)probe->elements);
    uff_put_number(group, "pitch",
                   is_convex ? diameter * sin(probe->pitch / diameter) : probe->pitch);
    if (is_convex) uff_put_number(group, "radius", probe->radius);
}

/* The elements' size is not known, so they are given as squares that touch. */
void uff_put_probe(hid_t parent, const uff_acquisition *a)
{
    static const char *const classes[] = {"uff.linear_array", "uff.curvilinear_array",
                                          "uff.matrix_array", "uff.probe"};

    const int64_t count = a->probe->elements;
    double *rows = cli_alloc(7 * count, sizeof *rows);
    if (!rows) return;
    const double size = count > 1 ? distance_between(a->positions, a->positions + 3) : 0;
    for (int64_t e = 0; e < count; e++) {
        const double *p = a->positions + 3 * e, *n = a->normals + 3 * e;
        const double column[] = {p[0], p[1], p[2], atan2(n[0], n[2]), elevation_of(n), size, size};
        for (int64_t row = 0; row < 7; row++) rows[row * count + e] = column[row];
    }
    const hid_t probe = uff_put_object(parent, "probe", classes[a->probe->kind], 1);
    uff_put(probe,
            (uff_dataset){"geometry", "double", H5T_IEEE_F64LE, 2, (hsize_t[]){7, (hsize_t)count}},
            rows);
    put_point(probe, "origin", origin);
    if (a->probe->kind != PENTAD_BEAMFORM_PROBE_CUSTOM) put_layout(probe, a->probe);
    H5Gclose(probe);
    cli_free(rows);
}

/* `aim` is a plane wave's direction, or another's source. */
static double launch_path(pentad_beamform_wave_kind kind, const double *aim, const double *point)
{
    if (kind == PENTAD_BEAMFORM_WAVE_PLANE)
        return aim[0] * point[0] + aim[1] * point[1] + aim[2] * point[2];
    return (kind == PENTAD_BEAMFORM_WAVE_FOCUSED ? -1 : 1) * distance_between(aim, point);
}

/* When our time zero falls on UFF's clock. The lens and the pulse have no field but this. */
static double delay_of(const uff_acquisition *a, int64_t t, const double *aim)
{
    const pentad_beamform_transmits *transmits = a->transmits;
    const pentad_beamform_wave_kind kind = wave_kind(transmits, t);
    const int64_t elements = a->probe->elements;
    double ours = launch_path(kind, aim, origin), theirs = ours;
    if (kind != PENTAD_BEAMFORM_WAVE_PLANE && !uff_is_behind(aim)) theirs = -fabs(theirs);
    if (transmits->clock == PENTAD_BEAMFORM_CLOCK_FIRST_FIRE) {
        ours = INFINITY;
        for (int64_t e = 0; e < elements; e++)
            if (!transmits->apodization || transmits->apodization[t * elements + e] != 0)
                ours = fmin(ours, launch_path(kind, aim, a->positions + 3 * e));
    }
    return (ours - theirs) / a->recording->sound_speed - a->probe->lens_delay -
           transmits->pulse_delay - (transmits->time_offsets ? transmits->time_offsets[t] : 0);
}

/* A focused wave needs its weights even if all are 1, or a reader has to guess its aperture. */
static void put_weights(hid_t wave, const uff_acquisition *a, int64_t t)
{
    const int64_t elements = a->probe->elements;
    const double *given = a->transmits->apodization;
    if (!given && wave_kind(a->transmits, t) != PENTAD_BEAMFORM_WAVE_FOCUSED) return;
    double *weights = cli_alloc(elements, sizeof *weights);
    if (!weights) return;
    for (int64_t e = 0; e < elements; e++) weights[e] = given ? given[t * elements + e] : 1;
    const hid_t apodization = uff_put_object(wave, "apodization", "uff.apodization", 1);
    uff_put_vector(apodization, "apodization_vector", elements, weights);
    H5Gclose(apodization);
    cli_free(weights);
}

static void put_wave(hid_t parent, const char *name, const uff_acquisition *a, int64_t t)
{
    const pentad_beamform_transmits *transmits = a->transmits;
    const pentad_beamform_wave_kind kind = wave_kind(transmits, t);
    const hid_t wave = uff_put_object(parent, name, "uff.wave", 1);
    double direction[3];
    const double *aim = direction;
    if (kind == PENTAD_BEAMFORM_WAVE_PLANE) {
        const double angle = transmits->angles ? transmits->angles[t] : 0;
        const double elevation = transmits->elevations ? transmits->elevations[t] : 0;
        direction_from_angles(angle, elevation, direction);
        put_polar(wave, "source", INFINITY, angle, elevation);
    } else {
        const int64_t element = transmits->firing_elements ? transmits->firing_elements[t] : t;
        aim = kind == PENTAD_BEAMFORM_WAVE_ELEMENT ? a->positions + 3 * element
                                                   : transmits->sources + 3 * t;
        put_point(wave, "source", aim);
    }
    uff_put(wave, (uff_dataset){"wavefront", "uff.wavefront", H5T_STD_I32LE, 2, (hsize_t[]){1, 1}},
            &(double){kind != PENTAD_BEAMFORM_WAVE_PLANE});
    uff_put_number(wave, "delay", delay_of(a, t, aim));
    uff_put_number(wave, "sound_speed", a->recording->sound_speed);
    put_weights(wave, a, t);
    H5Gclose(wave);
}

void uff_put_sequence(hid_t parent, const uff_acquisition *a)
{
    const int count = (int)a->transmits->count;
    if (count == 1) {
        put_wave(parent, "sequence", a, 0);
        return;
    }
    const hid_t list = uff_put_object(parent, "sequence", "uff.wave", count);
    for (int t = 0; t < count; t++) put_wave(list, cli_format("sequence_%04d", t + 1), a, t);
    H5Gclose(list);
}

#endif
