/* From a sector's (range, angle) to (z, x): the calls, and the reference. */
#include "beamform/scan_convert.h"

#include <inttypes.h>

#include "core/array.h"
#include "core/call.h"

enum { MOST_POSITIONS = 1 << 17, MOST_ENCLOSING_POSITIONS = 2048 };

/* ---- The reference: each value is a sum of tents, one on each of the sector's pixels ---- */

static double tent(double position, int64_t node)
{
    return fmax(0, 1 - fabs(position - (double)node));
}

static bool is_within(double position, const sector_axis *axis)
{
    const double half = (double)(axis->count - 1) / 2;
    return fabs(position - half) <= half + SECTOR_EDGE_SLACK;
}

static double reference_value(const sector_job *job, int64_t map, double x, double z)
{
    const int64_t rays = job->azimuth.count, arcs = job->range.count;
    const double middle = job->azimuth.first + job->azimuth.step * (double)(rays - 1) / 2;
    const double aside = hypot(x, z) > 0 ? remainder(atan2(x, z) - middle, 2 * M_PI) : 0;
    double ray = (middle + aside - job->azimuth.first) / job->azimuth.step;
    double arc = (hypot(x, z) - job->range.first) / job->range.step;
    if (!is_within(ray, &job->azimuth) || !is_within(arc, &job->range)) return job->fill;
    ray = fmin(fmax(ray, 0), (double)(rays - 1));
    arc = fmin(fmax(arc, 0), (double)(arcs - 1));

    double sum = 0;
    for (int64_t r = (int64_t)floor(arc); r <= (int64_t)ceil(arc); r++)
        for (int64_t a = (int64_t)floor(ray); a <= (int64_t)ceil(ray); a++)
            sum += tent(arc, r) * tent(ray, a) * sector_read(job, (map * arcs + r) * rays + a);
    return sum;
}

static pentad_status reference_convert(pentad_context *ctx, const sector_job *job)
{
    (void)ctx;
    int64_t next = 0;
    for (int64_t map = 0; map < job->count; map++)
        for (int64_t row = 0; row < job->z.count; row++)
            for (int64_t column = 0; column < job->x.count; column++)
                sector_write(job, next++,
                             reference_value(job, map, job->x.first + (double)column * job->x.step,
                                             job->z.first + (double)row * job->z.step));
    return PENTAD_OK;
}

const pentad_sector_kernels pentad_sector_kernels_reference = {reference_convert};

/* ---- Arguments ---- */

static pentad_status take_axis(const char *name, const pentad_beamform_axis *axis, int least,
                               double origin, sector_axis *out)
{
    if (axis->count < least || axis->count > MOST_POSITIONS)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s has %" PRId64 " positions; use %d to %d",
                           name, axis->count, least, MOST_POSITIONS);
    const double step = (axis->last - axis->first) / (double)pentad_max(axis->count - 1, 1);
    if (!isfinite(step) || step < 0 || (step == 0 && least > 1))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%s runs from %g to %g; use finite ends, the lesser first", name,
                           axis->first, axis->last);
    *out = (sector_axis){axis->first - origin, step, axis->count};
    return PENTAD_OK;
}

static pentad_status take_grid(const pentad_beamform_grid *theirs, pentad_beamform_grid *ours)
{
    *ours = (pentad_beamform_grid){.size = sizeof *ours};
    return pentad_copy_options(ours, sizeof *ours, theirs);
}

static pentad_status take_sector(const pentad_beamform_grid *sector, pentad_beamform_grid *fan,
                                 sector_job *job)
{
    PENTAD_REQUIRE(sector);
    PENTAD_TRY(take_grid(sector, fan));
    if (fan->kind != PENTAD_BEAMFORM_GRID_SECTOR)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "sector.kind is %d; use PENTAD_BEAMFORM_GRID_SECTOR", (int)fan->kind);
    if (!isfinite(fan->apex[0]) || !isfinite(fan->apex[2]))
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the sector's apex is at x = %g, z = %g; use a finite point, or call "
                           "pentad_beamform_complete_grid()",
                           fan->apex[0], fan->apex[2]);
    if (fan->range.first < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the sector's range starts at %g; use 0 or more",
                           fan->range.first);
    PENTAD_TRY(take_axis("the sector's azimuth", &fan->azimuth, 2, 0, &job->azimuth));
    return take_axis("the sector's range", &fan->range, 2, 0, &job->range);
}

static pentad_status take_cartesian(const pentad_beamform_grid *cartesian, const double apex[3],
                                    sector_job *job)
{
    PENTAD_REQUIRE(cartesian);
    pentad_beamform_grid grid;
    PENTAD_TRY(take_grid(cartesian, &grid));
    if (grid.kind != PENTAD_BEAMFORM_GRID_CARTESIAN || grid.y.count > 1)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "cartesian is not a Cartesian grid of x and z alone");
    PENTAD_TRY(take_axis("the Cartesian grid's x", &grid.x, 1, apex[0], &job->x));
    return take_axis("the Cartesian grid's z", &grid.z, 1, apex[2], &job->z);
}

/* ---- The calls ---- */

typedef struct conversion {
    sector_job job;
    const pentad_sector_kernels *kernels;
} conversion;

static pentad_status convert_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    conversion *c = user;
    c->job.maps = piece->data[0];
    c->job.converted = piece->data[1];
    c->job.count = piece->rows;
    return c->kernels->convert(ctx, &c->job);
}

static pentad_status check_maps(const sector_job *job, const pentad_array *maps,
                                const pentad_array *converted)
{
    PENTAD_TRY(pentad_check_array(maps, "maps", PENTAD_FLOAT_TYPES));
    const int64_t from[] = {PENTAD_ANY_LENGTH, job->range.count, job->azimuth.count};
    PENTAD_TRY(pentad_check_shape(maps, "maps", 3, from));
    PENTAD_TRY(pentad_check_output(converted, "converted", PENTAD_FLOAT_TYPES));
    const int64_t to[] = {maps->shape[0], job->z.count, job->x.count};
    PENTAD_TRY(pentad_check_shape(converted, "converted", 3, to));
    return pentad_check_apart(converted, "converted", maps, "maps");
}

pentad_status pentad_beamform_scan_convert(pentad_context *ctx, const pentad_array *maps,
                                           const pentad_beamform_grid *sector,
                                           const pentad_beamform_grid *cartesian, double fill,
                                           const pentad_array *converted)
{
    PENTAD_REQUIRE(ctx);
    conversion c = {.job.fill = fill};
    pentad_beamform_grid fan;
    PENTAD_TRY(take_sector(sector, &fan, &c.job));
    PENTAD_TRY(take_cartesian(cartesian, fan.apex, &c.job));
    PENTAD_TRY(check_maps(&c.job, maps, converted));

    c.job.is_double = maps->type == PENTAD_FLOAT64 || converted->type == PENTAD_FLOAT64;
    const pentad_type type = c.job.is_double ? PENTAD_FLOAT64 : PENTAD_FLOAT32;
    const double values = (double)pentad_array_count(converted);
    const pentad_cost cost = {
        .on_device = maps->memory == PENTAD_DEVICE || converted->memory == PENTAD_DEVICE,
        .cpu_seconds = 3e-9 * values,
        .bytes = (values + (double)pentad_array_count(maps)) * (double)pentad_type_size(type)};
    const pentad_backend backend = pentad_choose_backend(ctx, cost);
    c.kernels = PENTAD_SELECT_KERNELS(pentad_sector_kernels, ctx, backend);

    const pentad_operand operands[] = {{maps, type, false}, {converted, type, true}};
    pentad_call call;
    pentad_call_begin(&call, ctx, backend);
    pentad_call_in_pieces(&call, operands, 2, 1, convert_piece, &c);
    return pentad_call_end(&call);
}

/* The extent of range cos(angle - direction) over the sector. */
static pentad_beamform_axis extent_towards(const pentad_beamform_grid *fan, double direction)
{
    const double from = fan->azimuth.first - direction, to = fan->azimuth.last - direction;
    const bool has_crest = 2 * M_PI * ceil(from / (2 * M_PI)) <= to;
    const bool has_trough = 2 * M_PI * ceil((from - M_PI) / (2 * M_PI)) + M_PI <= to;
    const double most = has_crest ? 1 : fmax(cos(from), cos(to));
    const double least = has_trough ? -1 : fmin(cos(from), cos(to));
    return (pentad_beamform_axis){least * (least < 0 ? fan->range.last : fan->range.first),
                                  most * (most > 0 ? fan->range.last : fan->range.first), 0};
}

static pentad_beamform_axis covering(pentad_beamform_axis extent, double origin, double step)
{
    const double steps =
        fmin(ceil((extent.last - extent.first) / step), MOST_ENCLOSING_POSITIONS - 1);
    return (pentad_beamform_axis){origin + extent.first, origin + extent.last, (int64_t)steps + 1};
}

pentad_status pentad_beamform_enclose_sector(const pentad_beamform_grid *sector,
                                             pentad_beamform_grid *cartesian)
{
    sector_job job;
    pentad_beamform_grid fan, grid;
    PENTAD_TRY(take_sector(sector, &fan, &job));
    PENTAD_REQUIRE(cartesian);
    PENTAD_TRY(take_grid(cartesian, &grid));

    const pentad_beamform_axis x = extent_towards(&fan, M_PI / 2), z = extent_towards(&fan, 0);
    const double middle_arc = job.azimuth.step * (fan.range.first + fan.range.last) / 2;
    const double longest = fmax(x.last - x.first, z.last - z.first);
    const double step =
        fmax(fmin(job.range.step, middle_arc), longest / (MOST_ENCLOSING_POSITIONS - 1));
    grid.kind = PENTAD_BEAMFORM_GRID_CARTESIAN;
    if (grid.x.count == 0) grid.x = covering(x, fan.apex[0], step);
    if (grid.z.count == 0) grid.z = covering(z, fan.apex[2], step);
    pentad_export_struct(cartesian, cartesian->size, &grid, sizeof grid);
    return PENTAD_OK;
}
