/*
 * Whether any echo from the grid lies in the recording. Blocks of pixels are halved until bounds
 * on their echoes' times rule them out, or one pixel is heard.
 */
#include <stdio.h>

#include "beamform/checks.h"
#include "core/buffer.h"

/* Within this, a sample's number is exact in a float with bits to spare. */
enum { FARTHEST_SAMPLE = 1 << 21 };

/* A grid that is still in doubt after so many distances lies on the recording's very edge. */
enum { SEARCH_BUDGET = 1 << 23 };

typedef struct ball {
    beamform_point centre;
    double radius;
} ball;

/* Times are in metres, from the first sample. */
typedef struct search {
    const beamform_setup *setup;
    beamform_span *tables; /* Of each transmit's row of the times. Lone pixels need none. */
    double length;         /* Of the recording. */
    int64_t budget;
} search;

static double recording_length(const beamform_setup *setup)
{
    return (double)(setup->trace_samples - 1) / setup->trace_frequency *
           setup->recording.sound_speed;
}

static ball ball_round(beamform_box box)
{
    return (ball){beamform_box_centre(&box), beamform_distance(box.low, box.high) / 2};
}

static beamform_span path_span(const beamform_wave *wave, ball block)
{
    const double along =
        beamform_dot(beamform_between(wave->source, block.centre), wave->direction);
    const double distance = beamform_distance(wave->source, block.centre), r = block.radius;
    if (wave->front == FRONT_PLANE) return (beamform_span){along - r, along + r};
    if (wave->front == FRONT_DIVERGING) return (beamform_span){fmax(distance - r, 0), distance + r};
    return (beamform_span){along > r ? along - r : -distance - r,
                           along < -r ? along + r : distance + r};
}

static bool is_irregular(const beamform_setup *setup, int64_t transmit)
{
    return setup->waves[transmit].front == FRONT_TABLE &&
           beamform_wave_kind(&setup->transmits, transmit) == PENTAD_BEAMFORM_WAVE_DELAYS;
}

/* For a wave of FRONT_TABLE. A first arrival changes no faster than sound travels. */
static beamform_span table_span(const search *s, int64_t transmit, ball block, int64_t pixel)
{
    const beamform_setup *setup = s->setup;
    const double speed = setup->recording.sound_speed;
    if (is_irregular(setup, transmit)) {
        const double path = speed * pentad_beamform_first_arrival(setup, transmit, block.centre);
        return (beamform_span){path - block.radius, path + block.radius};
    }
    if (s->tables && pixel < 0) return s->tables[transmit];
    const double path =
        speed * setup->transmits.times[transmit * beamform_grid_pixels(&setup->grid) + pixel];
    return (beamform_span){path, path};
}

/* When a transmit reaches the block. `pixel` is its only one, or -1. */
static beamform_span outward_span(const search *s, int64_t transmit, ball block, int64_t pixel)
{
    const beamform_setup *setup = s->setup;
    const beamform_wave *wave = &setup->waves[transmit];
    const double speed = setup->recording.sound_speed;
    const double late = speed * (wave->time + setup->probe.lens_delay +
                                 setup->transmits.pulse_delay - setup->recording.start_time);
    const beamform_span path =
        wave->front == FRONT_TABLE ? table_span(s, transmit, block, pixel) : path_span(wave, block);
    return (beamform_span){path.low + late, path.high + late};
}

/* From the block to the elements that may hear it, which are counted. Empty if none may. */
static beamform_span return_span(const beamform_setup *setup, ball block, int64_t *hearers)
{
    const double edge = isfinite(setup->half_angle) ? cos(setup->half_angle) : -2;
    const double slack = 2 * block.radius + 1e-6 * beamform_wavelength(&setup->recording);
    beamform_span back = {INFINITY, -INFINITY};
    *hearers = 0;
    for (int64_t e = 0; e < setup->probe.elements; e++) {
        const beamform_point step = beamform_between(setup->elements[e].position, block.centre);
        const double distance = sqrt(beamform_dot(step, step));
        if (beamform_dot(step, setup->elements[e].normal) - edge * distance < -slack) continue;
        back.low = fmin(back.low, distance - block.radius);
        back.high = fmax(back.high, distance + block.radius);
        ++*hearers;
    }
    return back;
}

static bool may_be_lit(const beamform_setup *setup, const beamform_wave *wave, ball block)
{
    if (wave->front != FRONT_FOCUSED || setup->transmits.weights) return true;
    const double along =
        beamform_dot(beamform_between(wave->source, block.centre), wave->direction);
    const double across =
        beamform_distance(beamform_moved(wave->source, along, wave->direction), block.centre);
    return across - block.radius <
           wave->core + hypot((fabs(along) + block.radius) * wave->spread, wave->waist);
}

static bool may_be_heard(search *s, ball block, int64_t pixel)
{
    int64_t hearers;
    const beamform_span back = return_span(s->setup, block, &hearers);
    s->budget -= s->setup->probe.elements;
    for (int64_t t = 0; t < s->setup->transmits.count && hearers > 0; t++, s->budget--) {
        if (!may_be_lit(s->setup, &s->setup->waves[t], block)) continue;
        const beamform_span out = outward_span(s, t, block, pixel);
        if (out.high + back.high >= 0 && out.low + back.low < s->length) return true;
    }
    return false;
}

static bool is_heard(search *s, beamform_extent first, beamform_extent end)
{
    const pentad_beamform_grid *grid = &s->setup->grid;
    const beamform_extent all = pentad_beamform_grid_extent(grid);
    const int64_t rows = end.rows - first.rows, lines = end.lines - first.lines;
    const int64_t columns = end.columns - first.columns;
    const int64_t longest = pentad_max(pentad_max(rows, lines), columns);
    const int64_t pixel = (first.rows * all.lines + first.lines) * all.columns + first.columns;
    const ball block = ball_round(pentad_beamform_block_box(grid, first, end));
    if (!may_be_heard(s, block, longest == 1 ? pixel : -1)) return false;
    if (longest == 1 || s->budget < 0) return true;

    beamform_extent first_end = end, second = first;
    if (rows == longest)
        first_end.rows = second.rows += rows / 2;
    else if (lines == longest)
        first_end.lines = second.lines += lines / 2;
    else
        first_end.columns = second.columns += columns / 2;
    return is_heard(s, first, first_end) || is_heard(s, second, end);
}

static void span_tables(const beamform_setup *setup, beamform_span *tables)
{
    const int64_t pixels = beamform_grid_pixels(&setup->grid);
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        if (setup->waves[t].front != FRONT_TABLE || is_irregular(setup, t)) continue;
        beamform_span row = {INFINITY, -INFINITY};
        for (int64_t k = t * pixels; k < (t + 1) * pixels; k++) {
            const double path = setup->transmits.times[k] * setup->recording.sound_speed;
            if (path < row.low) row.low = path;
            if (path > row.high) row.high = path;
        }
        tables[t] = row;
    }
}

/* Refuses times and lengths that the kernels cannot hold. */
static pentad_status check_extent(const search *s, ball grid)
{
    const beamform_setup *setup = s->setup;
    const double back = beamform_distance(setup->centre, grid.centre) + grid.radius + setup->radius;
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        const beamform_span out = outward_span(s, t, grid, -1);
        const double samples = (fmax(fabs(out.low), fabs(out.high)) + back) *
                               setup->trace_frequency / setup->recording.sound_speed;
        if (!(samples <= FARTHEST_SAMPLE))
            return REFUSE("the grid, the probe and the times of transmit %d span %.3g samples, and "
                          "at most %d are allowed; check the units",
                          (int)t, samples, FARTHEST_SAMPLE);
    }
    return PENTAD_OK;
}

/* A grid in millimetres that is read as metres may still touch the recording with one row. */
static pentad_status check_axes(const search *s)
{
    const beamform_setup *setup = s->setup;
    const pentad_beamform_grid *grid = &setup->grid;
    const double reach = fabs(setup->recording.start_time) * setup->recording.sound_speed +
                         s->length + 2 * setup->radius;
    const bool is_cartesian = grid->kind == PENTAD_BEAMFORM_GRID_CARTESIAN;

    const struct {
        const char *name;
        const pentad_beamform_axis *axis;
        bool is_used;
    } axes[] = {{"x", &grid->x, is_cartesian},
                {"y", &grid->y, is_cartesian},
                {"z", &grid->z, is_cartesian},
                {"range", &grid->range, grid->kind == PENTAD_BEAMFORM_GRID_SECTOR}};

    for (size_t k = 0; k < sizeof axes / sizeof *axes; k++) {
        const pentad_beamform_axis *axis = axes[k].axis;
        if (axes[k].is_used && axis->count > 1 && axis->last - axis->first > 30 * reach &&
            beamform_axis_step(axis) > 10 * beamform_wavelength(&setup->recording))
            return REFUSE("%s runs from %g to %g m, but sound goes only %.3g mm in the recording; "
                          "check the units: were millimetres meant?",
                          axes[k].name, axis->first, axis->last, 1e3 * reach);
    }
    return PENTAD_OK;
}

static pentad_status refuse_unheard(const search *s, const beamform_box *grid)
{
    const beamform_setup *setup = s->setup;
    beamform_box probe = beamform_empty_box();
    for (int64_t e = 0; e < setup->probe.elements; e++)
        beamform_enclose(&probe, setup->elements[e].position);
    const double start = -outward_span(s, 0, (ball){setup->centre, 0}, -1).low;
    const double nearest = setup->waves[0].front == FRONT_TABLE
                               ? setup->recording.start_time * setup->recording.sound_speed
                               : start;
    char across[64] = "";
    if (grid->low.y != 0 || grid->high.y != 0)
        snprintf(across, sizeof across, "y %.5g to %.5g mm, ", 1e3 * grid->low.y,
                 1e3 * grid->high.y);
    return REFUSE("the grid (x %.5g to %.5g mm, %sz %.5g to %.5g mm) is outside the recording "
                  "(x %.5g to %.5g mm, z %.5g to %.5g mm, within the beams and the f-number's "
                  "aperture); move it, or check the units",
                  1e3 * grid->low.x, 1e3 * grid->high.x, across, 1e3 * grid->low.z,
                  1e3 * grid->high.z, 1e3 * probe.low.x, 1e3 * probe.high.x,
                  1e3 * (setup->centre.z + nearest / 2),
                  1e3 * (setup->centre.z + (nearest + s->length) / 2));
}

pentad_status pentad_beamform_check_reach(const beamform_setup *setup)
{
    search s = {.setup = setup,
                .tables = pentad_calloc((size_t)setup->transmits.count, sizeof *s.tables),
                .length = recording_length(setup),
                .budget = SEARCH_BUDGET};
    if (!s.tables) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a beamforming plan");
    span_tables(setup, s.tables);

    const beamform_box box = pentad_beamform_grid_box(&setup->grid);
    const ball grid = ball_round(box);
    const bool is_outside =
        isfinite(grid.radius) &&
        !is_heard(&s, (beamform_extent){0}, pentad_beamform_grid_extent(&setup->grid));
    pentad_status status = is_outside ? refuse_unheard(&s, &box) : check_extent(&s, grid);
    if (status == PENTAD_OK) status = check_axes(&s);
    pentad_free(s.tables);
    return status;
}

int64_t pentad_beamform_pixel_work(const beamform_setup *setup, int64_t pixel)
{
    /* What it costs to place a pixel, and to find its delay for a transmit, beside one term. */
    enum { PIXEL_TERMS = 16, TRANSMIT_TERMS = 8 };

    const search s = {.setup = setup, .length = recording_length(setup)};
    const ball spot = {pentad_beamform_pixel_position(&setup->grid, pixel), 0};
    int64_t hearers;
    const beamform_span back = return_span(setup, spot, &hearers);
    int64_t work = PIXEL_TERMS + hearers;
    for (int64_t t = 0; t < setup->transmits.count; t++) {
        if (!may_be_lit(setup, &setup->waves[t], spot)) continue;
        const beamform_span out = outward_span(&s, t, spot, pixel);
        const bool is_recorded = out.high + back.high >= 0 && out.low + back.low < s.length;
        work += TRANSMIT_TERMS + (is_recorded ? hearers : hearers / 4);
    }
    return work;
}
