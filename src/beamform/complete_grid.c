/* The grid and the f-number that a recording calls for, where the caller has not chosen them. */
#include "beamform/checks.h"

/* Coarser steps keep a picture, or a volume, within these. Real RF has four times the rows. */
enum { MOST_PICTURE_SIDE = 2048, MOST_VOLUME_SIDE = 64, MOST_VOLUME_ROWS = 512, MOST_RAYS = 1024 };

/* Finer ones keep a small picture from looking blocky. */
enum { LEAST_PICTURE_SIDE = 256 };

#define DEGREE (BEAMFORM_PI / 180)

/* What the probe sees. */
typedef struct view {
    beamform_box probe;
    bool is_volume; /* The elements spread in y. */
    bool surrounds; /* They face each other, as in a ring. */
    bool fans_out;  /* Wider than the probe, over `angles`. */
    beamform_point apex;
    beamform_span angles;
    beamform_span depths; /* That were recorded, from the probe's face. */
} view;

static beamform_span widened(beamform_span s, double value)
{
    return (beamform_span){fmin(s.low, value), fmax(s.high, value)};
}

static double azimuth(beamform_point step)
{
    return atan2(step.x, step.z);
}

/* ---- The view ---- */

static bool is_table(const beamform_setup *setup, int64_t transmit)
{
    return beamform_wave_kind(&setup->transmits, transmit) == PENTAD_BEAMFORM_WAVE_TABLE;
}

/* The mean time at which a transmit's elements fire. */
static double launch_time(const beamform_setup *setup, int64_t transmit)
{
    if (is_table(setup, transmit)) return setup->waves[transmit].time;
    double total = 0, count = 0;
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        const beamform_firing firing = pentad_beamform_firing(setup, transmit, e);
        total += firing.time;
        count += firing.strength != 0;
    }
    return total / count;
}

static beamform_span recorded_depths(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    double launch = INFINITY, ways = 1;
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        launch = fmin(launch, launch_time(setup, t));
        if (!is_table(setup, t) || setup->transmits.times) ways = 2;
    }
    const double first =
        recording->start_time - launch - setup->probe.lens_delay - setup->transmits.pulse_delay;
    const double last = first + (double)(recording->samples - 1) / recording->sampling_frequency;
    return (beamform_span){fmax(first, 0) * recording->sound_speed / ways,
                           last * recording->sound_speed / ways};
}

/* A convex probe's outermost normals meet behind it, whatever kind describes it. */
static void view_convex(const beamform_setup *setup, view *v)
{
    const beamform_element *left = setup->elements, *right = left;
    for (const beamform_element *e = left; e < setup->elements + setup->probe.elements; e++) {
        if (azimuth(e->normal) < azimuth(left->normal)) left = e;
        if (azimuth(e->normal) > azimuth(right->normal)) right = e;
    }
    const beamform_span angles = {azimuth(left->normal), azimuth(right->normal)};
    const double least = setup->probe.kind == PENTAD_BEAMFORM_PROBE_CONVEX ? 0 : 5 * DEGREE;
    if (angles.high - angles.low <= least || left->position.x >= right->position.x) return;

    const double radius = beamform_distance(left->position, right->position) /
                          (2 * sin((angles.high - angles.low) / 2));
    v->fans_out = true;
    v->angles = angles;
    v->apex = beamform_moved(left->position, -radius, left->normal);
    if (setup->probe.kind == PENTAD_BEAMFORM_PROBE_CONVEX)
        v->apex = (beamform_point){0, 0, -setup->probe.radius};
}

/* The directions of a diverging wave's rays, out to where elements still radiate well. */
static beamform_span diverging_angles(const beamform_setup *setup, int64_t transmit)
{
    beamform_span angles = {INFINITY, -INFINITY};
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        const double angle =
            azimuth(beamform_between(setup->waves[transmit].source, setup->elements[e].position));
        if (pentad_beamform_firing_strength(setup, transmit, e) != 0)
            angles = widened(angles, fmin(fmax(angle, -45 * DEGREE), 45 * DEGREE));
    }
    return angles;
}

/* Plane waves that are steered a little, and lone elements, still image the probe's own strip. */
static void view_waves(const beamform_setup *setup, view *v)
{
    const double width = v->probe.high.x - v->probe.low.x, margin = width / 20;

    /* A phased array is small, so its waves leave that strip at a lesser angle. */
    const double pitch = width / (double)setup->probe.elements;
    const bool is_phased = !v->is_volume && pitch < 0.6 * beamform_wavelength(&setup->recording);
    const double most_steering = (is_phased ? 21 : 31) * DEGREE;
    beamform_span angles = {INFINITY, -INFINITY};
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        const beamform_wave *wave = &setup->waves[t];
        if (wave->front == FRONT_PLANE) {
            angles = widened(angles, azimuth(wave->direction));
            v->fans_out |= fabs(azimuth(wave->direction)) > most_steering;
        } else if (wave->front == FRONT_FOCUSED) {
            angles = widened(angles, azimuth(beamform_between(v->apex, wave->source)));
            v->fans_out |= wave->source.x < v->probe.low.x - margin ||
                           wave->source.x > v->probe.high.x + margin;
        } else if (wave->front == FRONT_DIVERGING) {
            const beamform_span rays = diverging_angles(setup, t);
            angles = widened(widened(angles, rays.low), rays.high);
            v->fans_out |= rays.high - rays.low > 20 * DEGREE;
        }
    }
    if (v->fans_out && angles.high - angles.low > 10 * DEGREE) v->angles = angles;
}

static view view_of(const beamform_setup *setup)
{
    view v = {.probe = beamform_empty_box(),
              .apex = setup->centre,
              .angles = {-45 * DEGREE, 45 * DEGREE},
              .depths = recorded_depths(setup)};
    beamform_point normals = {0};
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        beamform_enclose(&v.probe, setup->elements[e].position);
        normals = beamform_moved(normals, 1, setup->elements[e].normal);
    }
    v.is_volume = v.probe.high.y - v.probe.low.y > beamform_wavelength(&setup->recording) / 4;
    view_convex(setup, &v);
    v.surrounds = !v.fans_out && normals.z < 0.5 * (double)setup->probe.elements;
    if (!v.fans_out && !v.surrounds) view_waves(setup, &v);
    return v;
}

/* ---- Axes ---- */

static void complete_axis(pentad_beamform_axis *axis, beamform_span extent, double step, int most)
{
    if (axis->count != 0) return;
    const double steps = ceil((extent.high - extent.low) / step - 1e-6);
    *axis =
        (pentad_beamform_axis){extent.low, extent.high, (int64_t)fmin(fmax(steps + 1, 1), most)};
}

/* An envelope shows at half a wavelength. */
static double picture_step(const beamform_setup *setup, double longest_side)
{
    const double step = beamform_wavelength(&setup->recording) / 2;
    const double finer = longest_side > 0 ? longest_side / (LEAST_PICTURE_SIDE - 1) : step;
    return fmax(fmin(step, finer), longest_side / (MOST_PICTURE_SIDE - 1));
}

/* RF needs four rows to a period of its echo. */
static int rows_per_step(const beamform_setup *setup)
{
    const bool stays_real = setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF &&
                            setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_NONE;
    return stays_real ? 4 : 1;
}

static void settle_apex(const view *v, pentad_beamform_grid *grid)
{
    const double own[] = {v->apex.x, v->apex.y, v->apex.z};
    for (int k = 0; k < 3; k++)
        if (isnan(grid->apex[k])) grid->apex[k] = own[k];
}

void pentad_beamform_settle_apex(beamform_setup *setup)
{
    const view v = view_of(setup);
    settle_apex(&v, &setup->grid);
}

static void complete_sector(const beamform_setup *setup, const view *v, pentad_beamform_grid *grid)
{
    settle_apex(v, grid);
    const double step = picture_step(setup, v->depths.high - v->depths.low);
    const double face = v->probe.high.z - grid->apex[2];
    const int rows = rows_per_step(setup);
    complete_axis(&grid->range,
                  (beamform_span){fmax(face + v->depths.low, 0), face + v->depths.high},
                  step / rows, MOST_PICTURE_SIDE * rows);
    complete_axis(&grid->azimuth, v->angles, 2 * step / (grid->range.first + grid->range.last),
                  MOST_RAYS);
}

static beamform_box cartesian_field(const beamform_setup *setup, const view *v)
{
    beamform_box field = v->probe;
    if (v->surrounds) return field;
    if (v->fans_out && !v->is_volume) {
        pentad_beamform_grid sector = {.kind = PENTAD_BEAMFORM_GRID_SECTOR,
                                       .apex = {NAN, NAN, NAN}};
        complete_sector(setup, v, &sector);
        return pentad_beamform_grid_box(&sector);
    }
    field.low.z += v->depths.low;
    field.high.z += v->depths.high;
    if (!v->fans_out) return field;

    /* As wide as the fan is at half its depth. */
    const double flare = tan(fmin(fmax(-v->angles.low, v->angles.high), 45 * DEGREE));
    const beamform_point aside = {flare, flare, 0};
    return (beamform_box){beamform_moved(field.low, -v->depths.high / 2, aside),
                          beamform_moved(field.high, v->depths.high / 2, aside)};
}

static void complete_cartesian(const beamform_setup *setup, const view *v, bool wants_y,
                               pentad_beamform_grid *grid)
{
    const beamform_box field = cartesian_field(setup, v);
    const beamform_span x = {field.low.x, field.high.x}, z = {field.low.z, field.high.z};
    const int rows = rows_per_step(setup);
    if (wants_y || grid->y.count > 1) {
        const double step = beamform_wavelength(&setup->recording) / 2;
        complete_axis(&grid->x, x, step, MOST_VOLUME_SIDE);
        complete_axis(&grid->y, (beamform_span){field.low.y, field.high.y}, step, MOST_VOLUME_SIDE);
        complete_axis(&grid->z, z, step / rows, MOST_VOLUME_ROWS * rows);
        return;
    }
    const double step = picture_step(setup, fmax(x.high - x.low, z.high - z.low));
    complete_axis(&grid->x, x, step, MOST_PICTURE_SIDE);
    complete_axis(&grid->z, z, step / rows, MOST_PICTURE_SIDE * rows);
}

/* ---- The grid ---- */

static pentad_status choose_kind(const view *v, pentad_beamform_grid *grid, bool *wants_y)
{
    const bool is_cartesian = grid->x.count || grid->y.count || grid->z.count;
    const bool is_sector = grid->azimuth.count || grid->range.count, is_list = grid->point_count;
    if (is_cartesian + is_sector + is_list > 1)
        return REFUSE("the grid mixes kinds; give x, y and z, or azimuth and range, or points");
    const bool is_blank = !is_cartesian && !is_sector && !is_list;
    *wants_y = is_blank && v->is_volume;
    if (is_sector || (is_blank && v->fans_out && !v->is_volume))
        grid->kind = PENTAD_BEAMFORM_GRID_SECTOR;
    else
        grid->kind = is_list ? PENTAD_BEAMFORM_GRID_POINTS : PENTAD_BEAMFORM_GRID_CARTESIAN;
    return PENTAD_OK;
}

static pentad_status complete(beamform_setup *setup, pentad_beamform_grid *theirs)
{
    pentad_beamform_grid *grid = &setup->grid;
    pentad_beamform_grid_init(grid, sizeof *grid);
    PENTAD_TRY(pentad_copy_options(grid, sizeof *grid, theirs));

    const view v = view_of(setup);
    if (!(v.depths.high > 0 && isfinite(v.depths.high)))
        return REFUSE("the recording, which starts at %g s, holds no echo from in front of the "
                      "probe; check its start time and the transmits' delays",
                      setup->recording.start_time);
    bool wants_y = false;
    if (grid->kind == PENTAD_BEAMFORM_GRID_AUTO) PENTAD_TRY(choose_kind(&v, grid, &wants_y));
    if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) complete_sector(setup, &v, grid);
    if (grid->kind == PENTAD_BEAMFORM_GRID_CARTESIAN) complete_cartesian(setup, &v, wants_y, grid);
    PENTAD_TRY(pentad_beamform_check_grid(setup));
    pentad_export_struct(theirs, theirs->size, grid, sizeof *grid);
    return PENTAD_OK;
}

pentad_status pentad_beamform_complete_grid(const pentad_beamform_probe *probe,
                                            const pentad_beamform_transmits *transmits,
                                            const pentad_beamform_recording *recording,
                                            const pentad_beamform_options *options,
                                            pentad_beamform_grid *grid)
{
    PENTAD_REQUIRE(grid);
    beamform_setup setup;
    pentad_status status =
        pentad_beamform_begin_setup(probe, transmits, recording, options, &setup);
    if (status == PENTAD_OK) status = complete(&setup, grid);
    pentad_beamform_release_setup(&setup);
    return status;
}

/* ---- The f-number ---- */

static double suggested_f_number(const beamform_setup *setup)
{
    bool is_flat = true;
    for (int64_t e = 0; e < setup->probe.elements; e++)
        is_flat &= setup->elements[e].normal.z >= 0.999;
    const bool is_fan = setup->grid.kind == PENTAD_BEAMFORM_GRID_SECTOR || view_of(setup).fans_out;
    if (!is_flat || !is_fan) return BEAMFORM_USUAL_F_NUMBER;
    return setup->options.window == PENTAD_BEAMFORM_WINDOW_BOXCAR ? 0 : 0.25;
}

pentad_status pentad_beamform_suggest_f_number(const pentad_beamform_probe *probe,
                                               const pentad_beamform_transmits *transmits,
                                               const pentad_beamform_recording *recording,
                                               const pentad_beamform_grid *grid,
                                               const pentad_beamform_options *options,
                                               double *f_number)
{
    PENTAD_REQUIRE(grid);
    PENTAD_REQUIRE(f_number);
    beamform_setup setup;
    pentad_status status =
        pentad_beamform_begin_setup(probe, transmits, recording, options, &setup);
    if (status == PENTAD_OK) status = pentad_copy_options(&setup.grid, sizeof setup.grid, grid);
    if (status == PENTAD_OK) *f_number = suggested_f_number(&setup);
    pentad_beamform_release_setup(&setup);
    return status;
}
