/* Checks a cover cell by cell, against every edge: with no scan line, no descent and no tree. */
#include "core/parallel.h"
#include "core/random.h"
#include "qtm/answers.h"
#include "qtm/sets/set.h"
#include "qtm/shapes/cover.h"
#include "qtm/verify.h"

enum { SAMPLES = 512, GRAIN = 16 };

/* Degrees of latitude that no cell of level 0 reaches from its centre. A level halves it. */
static const double cell_reach = 160;

/* In this order, so that "or" is the greater and "and" the lesser. */
typedef enum verdict { NO, GRAZING, YES } verdict;

/* The region is a cap, or else polygons. */
typedef struct inspection {
    qtm_covering covering;
    const qtm_cap *cap;
    qtm_polygons polygons;
    qtm_list cells;
    verdict *verdicts;
} inspection;

typedef struct suspect {
    uint64_t cell;
    corners corners;
    qtm_walls walls;
    geo_point center;
} suspect;

static suspect suspect_of(uint64_t cell, pentad_qtm_geometry geometry)
{
    suspect s = {cell, octant_corners(), .center = center_of(cell, geometry)};
    for (int level = 1; level <= level_of(cell); level++) {
        const corners middle = pentad_qtm_midpoints(&s.corners, geometry);
        s.corners = corners_of_child(&s.corners, &middle, position_of(cell, level) % 4);
    }
    s.walls = pentad_qtm_walls_of(&s.corners, geometry);
    return s;
}

static bool boundary_meets(const inspection *in, const qtm_polygon *polygon, const suspect *s,
                           double pad)
{
    if (in->cap) return pentad_qtm_rim_meets(in->cap, s->cell, &s->corners, pad);
    const double y = s->center.latitude, reach = cell_reach / (1 << in->covering.level);
    if (y < polygon->box.south - reach || y > polygon->box.north + reach) return false;
    for (int32_t k = polygon->first; k < polygon->first + polygon->count; k++) {
        const qtm_edge e = in->polygons.edges[k];
        if (y < lesser(e.ay, e.by) - reach || y > greater(e.ay, e.by) + reach) continue;
        qtm_segment parts[MOST_SEGMENTS_OF_EDGE];
        for (int n = pentad_qtm_clip_edge(e, octant_of(s->cell), in->covering.mode, parts); n > 0;
             n--) {
            const qtm_arc arc = pentad_qtm_arc_of(parts[n - 1], in->covering.geometry);
            if (pentad_qtm_arc_meets(&arc, &s->walls, pad)) return true;
        }
    }
    return false;
}

/* Yes with the smaller pad, and no if not even with the larger. */
static verdict judge_boundary(const inspection *in, const qtm_polygon *polygon, const suspect *s,
                              double smaller, double larger)
{
    if (!boundary_meets(in, polygon, s, larger)) return NO;
    return boundary_meets(in, polygon, s, smaller) ? YES : GRAZING;
}

static verdict judge_center(const inspection *in, const qtm_polygon *polygon, const suspect *s)
{
    if (!in->cap)
        return polygon_holds(polygon, in->polygons.edges, s->center.longitude, s->center.latitude)
                   ? YES
                   : NO;
    const double chord = sqrt(squared_chord(
        direction_of_point(s->center.latitude, s->center.longitude), in->cap->center));
    const double clearance = in->cap->is_outside ? in->cap->chord - chord : chord - in->cap->chord;
    return clearance <= 0 ? YES : clearance < QTM_GRAZE ? GRAZING : NO;
}

/* A cap needs no polygon. */
static verdict judge(const inspection *in, const qtm_polygon *polygon, const suspect *s)
{
    const verdict held = judge_center(in, polygon, s);
    if (in->covering.mode == PENTAD_QTM_MODE_TOUCHING && held != YES)
        return (verdict)pentad_max(held,
                                   judge_boundary(in, polygon, s, QTM_GRAZE / 4, 8 * QTM_GRAZE));
    if (in->covering.mode == PENTAD_QTM_MODE_INSIDE && held != NO)
        return (verdict)pentad_min(
            held, YES - judge_boundary(in, polygon, s, -8 * QTM_GRAZE, -QTM_GRAZE / 4));
    return held;
}

static void judge_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const inspection *in = user;
    for (int64_t k = begin; k < end; k++) {
        const suspect s = suspect_of(LIST_ITEMS(uint64_t, &in->cells)[k], in->covering.geometry);
        verdict best = in->cap ? judge(in, NULL, &s) : NO;
        for (int64_t p = 0; p < in->polygons.count && best != YES; p++)
            best = (verdict)pentad_max(best, judge(in, &in->polygons.items[p], &s));
        in->verdicts[k] = best;
    }
}

/* ---- The sample ---- */

/* `cell` is of the cover's level or finer. */
static void sample_around(pentad_call *call, inspection *in, uint64_t cell)
{
    cell = parent_of(cell, in->covering.level);
    const adjacent found = native_neighbors(cell);
    const uint64_t cells[] = {cell, found.left, found.right, found.base};
    for (size_t k = 0; k < PENTAD_LENGTH(cells); k++)
        LIST_PUSH(call, uint64_t, &in->cells, cells[k]);
}

static void sample_point(pentad_call *call, inspection *in, double latitude, double longitude)
{
    const int64_t cell = pentad_qtm_cell_at(latitude, remainder(longitude, 360), in->covering.level,
                                            in->covering.geometry);
    if (cell != QTM_NO_NATIVE_CELL) sample_around(call, in, (uint64_t)cell);
}

static void sample_edges(pentad_call *call, inspection *in)
{
    if (in->polygons.count == 0) return;
    const qtm_polygon *last = &in->polygons.items[in->polygons.count - 1];
    const int64_t first = in->polygons.items[0].first, count = last->first + last->count - first;
    for (int64_t k = 0; k < SAMPLES; k++) {
        const qtm_edge e = in->polygons.edges[first + k * count / SAMPLES];
        const double share = k % 4 == 0 ? 0 : pentad_random_uniform(1, (uint64_t)k);
        sample_point(call, in, e.ay + share * (e.by - e.ay), e.ax + share * (e.bx - e.ax));
    }
}

static void sample_rim(pentad_call *call, inspection *in, pentad_qtm_circle circle)
{
    const double degree = QTM_RIGHT_ANGLE / 90, radius = lesser(circle.radius, 180) * degree,
                 tilt = circle.latitude * degree;
    sample_point(call, in, circle.latitude, circle.longitude);
    for (int k = 0; k < SAMPLES; k++) {
        const double heading = 360 * degree * k / SAMPLES, north = sin(radius) * cos(heading);
        const vec3 p = {cos(radius) * cos(tilt) - north * sin(tilt), sin(radius) * sin(heading),
                        cos(radius) * sin(tilt) + north * cos(tilt)};
        sample_point(call, in, atan2(p.z, hypot(p.x, p.y)) / degree,
                     circle.longitude + atan2(p.y, p.x) / degree);
    }
}

static void sample_set_and_globe(pentad_call *call, inspection *in, const qtm_list *ranges)
{
    const int64_t samples = pentad_min(ranges->count, SAMPLES);
    for (int64_t k = 0; k < samples; k++) {
        const qtm_range range =
            LIST_ITEMS(qtm_range, ranges)[pentad_sample_position(ranges->count, samples, k)];
        sample_around(call, in,
                      cell_at_position(k % 2 ? range.end - 1 : range.begin, PENTAD_QTM_MAX_LEVEL));
    }
    for (uint64_t k = 0; k < SAMPLES / 2; k++)
        sample_around(call, in,
                      cell_at_position(pentad_random_bits(2, k) >> 3, PENTAD_QTM_MAX_LEVEL));
}

static void drop_repeats(pentad_call *call, qtm_list *list)
{
    uint64_t *cells = LIST_ITEMS(uint64_t, list);
    pentad_qtm_sort_words(call, cells, list->count);
    int64_t kept = 0;
    for (int64_t k = 0; k < list->count; k++)
        if (kept == 0 || cells[k] != cells[kept - 1]) cells[kept++] = cells[k];
    list->count = kept;
}

static pentad_status inspect(pentad_context *ctx, inspection *in, const pentad_qtm_circle *circle,
                             const pentad_qtm_set *set, pentad_verification *report)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(set);
    PENTAD_TRY(pentad_check_report(report));
    if (set->level > in->covering.level)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "level is %d, but the set has cells of level %d",
                           in->covering.level, set->level);

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    if (circle) sample_rim(&call, in, *circle);
    sample_edges(&call, in);
    sample_set_and_globe(&call, in, &set->ranges);
    drop_repeats(&call, &in->cells);
    in->verdicts = pentad_call_scratch(&call, in->cells.count, sizeof *in->verdicts);
    if (call.status == PENTAD_OK)
        call.status = pentad_parallel_for_watched(ctx, in->cells.count, GRAIN, judge_range, in);

    pentad_verification tally = pentad_tally_begin(0);
    for (int64_t k = 0; k < in->cells.count && call.status == PENTAD_OK; k++) {
        const uint64_t cell = LIST_ITEMS(uint64_t, &in->cells)[k];
        const bool is_held =
            ranges_hold(LIST_ITEMS(qtm_range, &set->ranges), set->ranges.count, cell);
        if (in->verdicts[k] == GRAZING)
            tally.skipped++;
        else
            qtm_tally_row(&tally, (int64_t)cell, is_held == (in->verdicts[k] == YES));
    }
    if (call.status == PENTAD_OK) pentad_tally_end(&tally, report);
    pentad_qtm_list_release(ctx, &in->cells);
    return pentad_call_end(&call);
}

pentad_status pentad_qtm_cover_verify(pentad_qtm_shapes *shapes, int64_t shape, int level,
                                      pentad_qtm_mode mode, const pentad_qtm_options *options,
                                      const pentad_qtm_set *set, pentad_verification *report)
{
    inspection in = {0};
    PENTAD_TRY(pentad_qtm_select_shape(shapes, shape, &in.polygons));
    PENTAD_TRY(pentad_qtm_check_covering(level, mode, options, &in.covering));
    return inspect(shapes->ctx, &in, NULL, set, report);
}

pentad_status pentad_qtm_cover_circle_verify(pentad_context *ctx, const pentad_qtm_circle *circle,
                                             int level, pentad_qtm_mode mode,
                                             const pentad_qtm_options *options,
                                             const pentad_qtm_set *set, pentad_verification *report)
{
    inspection in = {0};
    PENTAD_TRY(pentad_qtm_check_circle(circle));
    PENTAD_TRY(pentad_qtm_check_covering(level, mode, options, &in.covering));
    const qtm_cap cap = pentad_qtm_cap_of(*circle, in.covering.geometry);
    in.cap = &cap;
    return inspect(ctx, &in, circle, set, report);
}
