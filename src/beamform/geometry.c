/* The setup in the kernels' units, with its tables in the back end's memory. */
#include "beamform/plan.h"

enum { LEAST_RAMPS = 16, MOST_RAMPS = 1 << 13 };

/* The ramps' error as a share of the weights' RMS: its own RMS, and at a corner that one cuts. */
#define RAMP_TOLERANCE 1.5e-5
#define CORNER_TOLERANCE 1e-4

/* The float32 margin takes some eight roundings of lengths up to the farthest pixel's. */
#define MARGIN_ERROR 1e-6

beamform_geometry pentad_beamform_geometry_of(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    const beamform_extent extent = setup->part.extent, origin = setup->part.origin;
    const double rate = setup->trace_frequency, per_metre = rate / recording->sound_speed;
    const double carrier = beamform_is_complex(setup) ? recording->center_frequency : 0;
    const double radians = 2 * BEAMFORM_PI * carrier / rate;
    const double delays = setup->probe.lens_delay + setup->transmits.pulse_delay;
    const bool has_edge = isfinite(setup->half_angle);

    const beamform_box box = pentad_beamform_grid_box(&setup->grid);
    const double farthest = beamform_farthest(&box, setup->centre);

    /* The steepest signal is the carrier on interpolated white noise, of slope sqrt(3). */
    const double slope = per_metre * hypot(radians, sqrt(3)), longest_lag = setup->radius * slope;

    /* The GPU finds lags for up to three places past a line's end, and those must be short too. */
    const bool is_line = setup->probe.kind == PENTAD_BEAMFORM_PROBE_LINEAR &&
                         longest_lag + 3 * setup->probe.pitch * slope <= BEAMFORM_LONGEST_SHORT_LAG;
    return (beamform_geometry){
        .transmits = (int)setup->transmits.count,
        .elements = (int)setup->probe.elements,
        .samples = (int)setup->trace_samples,
        .samples_per_metre = per_metre,
        .centre = setup->centre,
        .grid_kind = setup->grid.kind,
        .columns = (int)extent.columns,
        .lines = (int)extent.lines,
        .rows = (int)extent.rows,
        .first_column = (int)origin.columns,
        .first_line = (int)origin.lines,
        .first_row = (int)origin.rows,
        .samples_per_second = rate,
        .zero_sample = (delays - recording->start_time) * rate,
        .cycles_per_sample = carrier / rate,
        .cycles_at_start = carrier * recording->start_time,
        .radians_per_sample = (float)radians,
        .largest_weight = 1,
        .line_pitch = is_line ? (float)(setup->probe.pitch * per_metre) : 0,
        .has_long_lags = longest_lag > BEAMFORM_LONGEST_SHORT_LAG,
        .edge_cosine = has_edge ? (float)cos(setup->half_angle) : -2,
        .doubt = (float)(MARGIN_ERROR * (farthest + setup->radius) * per_metre +
                         2 * BEAMFORM_APERTURE_SLACK),
        .exact_edge_cosine = has_edge ? cos(setup->half_angle) : -2,
        .exact_edge_sine = has_edge ? sin(setup->half_angle) : 0,
        .interpolation = setup->options.interpolation,
    };
}

/* One of the setup's own tables, or NULL. Only the GPU needs a copy. */
static const void *share_table(pentad_beamform *plan, pentad_call *call, int table,
                               const void *values, int64_t count, size_t size)
{
    if (!values || call->memory == PENTAD_HOST) return values;
    return pentad_beamform_keep_table(plan, call, table, values, count, size);
}

static void place_sector(pentad_beamform *plan, pentad_call *call)
{
    const pentad_beamform_grid *grid = &plan->setup.grid;
    beamform_geometry *geometry = &plan->geometry;
    beamform_point *rays =
        pentad_call_scratch_in(call, PENTAD_HOST, geometry->columns, sizeof *rays);
    if (call->status != PENTAD_OK) return;
    for (int k = 0; k < geometry->columns; k++) {
        const double angle =
            grid->azimuth.first + (geometry->first_column + k) * beamform_axis_step(&grid->azimuth);
        rays[k] = (beamform_point){sin(angle), 0, cos(angle)};
    }
    geometry->first = beamform_point_at(grid->apex, 0);
    geometry->first_range = grid->range.first;
    geometry->step.z = beamform_axis_step(&grid->range);
    geometry->points =
        pentad_beamform_keep_table(plan, call, TABLE_POINTS, rays, geometry->columns, sizeof *rays);
}

static void place_pixels(pentad_beamform *plan, pentad_call *call)
{
    const pentad_beamform_grid *grid = &plan->setup.grid;
    beamform_geometry *geometry = &plan->geometry;
    if (grid->kind == PENTAD_BEAMFORM_GRID_SECTOR) {
        place_sector(plan, call);
    } else if (grid->kind == PENTAD_BEAMFORM_GRID_POINTS) {
        geometry->points = share_table(plan, call, TABLE_POINTS, grid->points, grid->point_count,
                                       sizeof(beamform_point));
    } else {
        geometry->first = pentad_beamform_pixel_position(grid, 0);
        geometry->step =
            (beamform_point){beamform_axis_step(&grid->x), beamform_axis_step(&grid->y),
                             beamform_axis_step(&grid->z)};
    }
}

/* A bound, and never 0. */
static double largest_transmit_weight(const beamform_setup *setup)
{
    double largest = 0;
    if (setup->weights) {
        const int64_t entries = setup->transmits.count * beamform_part_pixels(setup);
        for (int64_t k = 0; k < entries; k++)
            if (fabs(setup->weights[k]) > largest) largest = fabs(setup->weights[k]);
        return largest > 0 ? largest : 1;
    }
    const beamform_box box = pentad_beamform_grid_box(&setup->grid);
    for (const beamform_wave *wave = setup->waves; wave < setup->waves + setup->transmits.count;
         wave++) {
        const double farthest = beamform_farthest(&box, wave->source);
        largest = fmax(largest, pow(1 + farthest * wave->fanning, wave->is_round ? 2 : 1));
    }
    return largest;
}

static void place_waves(pentad_beamform *plan, pentad_call *call)
{
    const beamform_setup *setup = &plan->setup;
    beamform_geometry *geometry = &plan->geometry;
    const int64_t entries = geometry->transmits * beamform_frame_pixels(geometry);
    geometry->waves = share_table(plan, call, TABLE_WAVES, setup->waves, geometry->transmits,
                                  sizeof *setup->waves);
    geometry->times = share_table(plan, call, TABLE_TIMES, setup->times, entries, sizeof(double));
    geometry->weights =
        share_table(plan, call, TABLE_WEIGHTS, setup->weights, entries, sizeof(double));
    geometry->largest_weight *= (float)largest_transmit_weight(setup);
}

static void place_elements(pentad_beamform *plan, pentad_call *call)
{
    const beamform_element *elements = plan->setup.elements;
    beamform_geometry *geometry = &plan->geometry;
    beamform_receiver *receivers =
        pentad_call_scratch_in(call, PENTAD_HOST, geometry->elements, sizeof *receivers);
    if (call->status != PENTAD_OK) return;
    for (int e = 0; e < geometry->elements; e++) {
        const beamform_point normal = elements[e].normal;
        const beamform_point r =
            beamform_moved((beamform_point){0}, geometry->samples_per_metre,
                           beamform_between(geometry->centre, elements[e].position));
        receivers[e] = (beamform_receiver){
            (float)r.x,      (float)r.y,      (float)r.z,      (float)beamform_dot(r, r),
            (float)normal.x, (float)normal.y, (float)normal.z, 0};
    }
    geometry->receivers = pentad_beamform_keep_table(plan, call, TABLE_RECEIVERS, receivers,
                                                     geometry->elements, sizeof *receivers);
    geometry->exact_elements =
        share_table(plan, call, TABLE_ELEMENTS, elements, geometry->elements, sizeof *elements);
}

/* Fills `count` ramps, and says whether they are close enough. */
static bool fill_ramps(const beamform_setup *setup, int count, beamform_ramp *ramps)
{
    enum { PROBES = 4 };

    const double step = tan(setup->half_angle / 2) / count;
    double noise = 0, signal = 0, worst = 0, value = pentad_beamform_receive_weight(setup, 0);
    for (int k = 0; k < count; k++) {
        const double next = pentad_beamform_receive_weight(setup, 2 * atan((k + 1) * step));
        ramps[k] = (beamform_ramp){(float)value, (float)(next - value)};
        for (int j = 0; j < PROBES; j++) {
            const double part = (j + 0.5) / PROBES;
            const double exact = pentad_beamform_receive_weight(setup, 2 * atan((k + part) * step));
            const double error = fabs(value + part * (next - value) - exact);
            worst = fmax(worst, error);
            noise += error * error;
            signal += exact * exact;
        }
        value = next;
    }
    return sqrt(noise) <= RAMP_TOLERANCE * sqrt(signal) &&
           worst <= CORNER_TOLERANCE * sqrt(signal / (count * PROBES));
}

static void place_ramps(pentad_beamform *plan, pentad_call *call)
{
    beamform_geometry *geometry = &plan->geometry;
    beamform_ramp *ramps = pentad_call_scratch_in(call, PENTAD_HOST, MOST_RAMPS, sizeof *ramps);
    if (call->status != PENTAD_OK) return;
    int count = LEAST_RAMPS;
    while (!fill_ramps(&plan->setup, count, ramps) && count < MOST_RAMPS) count *= 2;

    float largest = 0;
    for (int k = 0; k < count; k++)
        largest = fmaxf(largest, ramps[k].value + fmaxf(ramps[k].rise, 0));
    geometry->largest_weight *= largest;
    geometry->ramps_per_tangent = (float)(count / tan(plan->setup.half_angle / 2));
    geometry->last_ramp = count - 1;
    geometry->ramps =
        pentad_beamform_keep_table(plan, call, TABLE_RAMPS, ramps, count, sizeof *ramps);
}

void pentad_beamform_place_geometry(pentad_beamform *plan, pentad_call *call)
{
    place_pixels(plan, call);
    place_waves(plan, call);
    place_elements(plan, call);
    if (beamform_weighs_elements(&plan->setup)) place_ramps(plan, call);
}
