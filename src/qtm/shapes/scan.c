/*
 * Covers by scan line. The centres of a row lie evenly on two parallels, so where edges cross those
 * gives runs of columns at once. For the other modes, the cells that the edges pass through are
 * added or taken away.
 */
#include "qtm/sets/runs.h"
#include "qtm/shapes/cover.h"

/* Columns, or thirds of a row. Far more than their rounding at the finest level. */
static const double close_call = 1e-3;

typedef struct scan {
    pentad_call *call;
    qtm_covering covering;
    double progress;
    int64_t steps;
    unsigned octant;
    qtm_list crossings; /* Keys, from which on the centres of one orientation change sides. */
    qtm_list held;      /* Runs of the cells whose centres the polygon holds, */
    qtm_list met;       /* and of those that its edges meet. */
} scan;

static uint64_t key_in(const scan *s, int64_t row, int64_t column)
{
    return run_key((triangle){s->covering.level, s->octant, (uint64_t)row, (uint64_t)column});
}

/* ---- Centres ---- */

/* The centres of one orientation in a row, numbered from the west. */
typedef struct parallel {
    int64_t thirds; /* Of a row, from the pole. */
    int64_t row, inverted, count;
    double latitude;
} parallel;

static parallel parallel_at(const scan *s, int64_t thirds)
{
    const int64_t row = thirds / 3, inverted = thirds % 3 == 1;
    return (parallel){
        thirds, row, inverted, row + 1 - inverted,
        flat_latitude(thirds, (int64_t)3 << s->covering.level, s->octant, s->covering.geometry)};
}

static int64_t column_of_center(const scan *s, const parallel *p, int64_t center)
{
    return 2 * (s->octant & QTM_SOUTH ? p->count - 1 - center : center) + p->inverted;
}

typedef struct crossing {
    int64_t centers_west;
    bool is_on_center; /* The next one. */
} crossing;

/* The edge runs north, and reaches the parallel. A close call goes to the exact test. */
static crossing cross_parallel(const scan *s, const parallel *p, qtm_edge e)
{
    const double x = e.ax + (p->latitude - e.ay) / (e.by - e.ay) * (e.bx - e.ax);
    const double at =
        ((x - western_border(s->octant)) / 90 * (double)p->thirds - 1 - (double)p->inverted) / 3;
    const int64_t next = (int64_t)ceil(at - close_call);
    if (next < 0 || next >= p->count) return (crossing){next < 0 ? 0 : p->count, false};
    if ((double)next - at > close_call) return (crossing){next, false};

    const lattice_point center =
        lattice_center((uint64_t)p->row, (uint64_t)column_of_center(s, p, next));
    const int side = side_of(e, flat_longitude(center, s->octant), p->latitude);
    return (crossing){next + (side > 0), side == 0};
}

static void hold_centers(scan *s, const parallel *p, crossing from, crossing to)
{
    const int64_t end = to.centers_west + to.is_on_center;
    for (int64_t center = from.centers_west; center < end && s->call->status == PENTAD_OK;
         center++) {
        const uint64_t key = key_in(s, p->row, column_of_center(s, p, center));
        pentad_qtm_add_range(s->call, &s->held, key, key + 1);
    }
}

/* The edge does not run south. */
static void note_crossing(scan *s, const parallel *p, qtm_edge e)
{
    const double y = p->latitude;
    if (y < e.ay || y > e.by) return;
    if (e.ay == e.by) {
        const qtm_box box = box_of_edge(e);
        hold_centers(s, p, cross_parallel(s, p, (qtm_edge){box.west, y, box.west, y + 1}),
                     cross_parallel(s, p, (qtm_edge){box.east, y, box.east, y + 1}));
        return;
    }
    const crossing c = cross_parallel(s, p, e);
    hold_centers(s, p, c, c);
    const int64_t before = s->octant & QTM_SOUTH ? p->count - c.centers_west : c.centers_west;
    if (y < e.by)
        LIST_PUSH(s->call, uint64_t, &s->crossings, key_in(s, p->row, 2 * before + p->inverted));
}

static void cross_parallels(scan *s, qtm_edge e)
{
    if (e.ay > e.by) e = (qtm_edge){e.bx, e.by, e.ax, e.ay};
    const bool south = s->octant & QTM_SOUTH;
    const double highest = south ? -e.ay : e.by, lowest = south ? -e.by : e.ay;
    if (highest < 0) return;
    const double size = (double)((int64_t)3 << s->covering.level);
    const double top = size * flat_distance((90 - highest) / 90, s->covering.geometry);
    const double bottom =
        size * flat_distance((90 - greater(lowest, 0)) / 90, s->covering.geometry);
    for (int64_t thirds = (int64_t)ceil(top - close_call);
         (double)thirds <= bottom + close_call && s->call->status == PENTAD_OK; thirds++) {
        if (thirds % 3 == 0) continue;
        const parallel p = parallel_at(s, thirds);
        note_crossing(s, &p, e);
        report_now_and_then(s->call, &s->steps, s->progress);
    }
}

/* Where only one orientation is inside, every other column is. */
static void fill_between_crossings(scan *s)
{
    uint64_t *keys = LIST_ITEMS(uint64_t, &s->crossings);
    pentad_qtm_sort_words(s->call, keys, s->crossings.count);
    unsigned inside = 0; /* Bit 0 for upright cells, bit 1 for inverted ones. */
    for (int64_t k = 0; k + 1 < s->crossings.count; k++) {
        inside ^= 1U << keys[k] % 2;
        if (inside == 3) pentad_qtm_add_range(s->call, &s->held, keys[k], keys[k + 1]);
        if (inside == 3 || inside == 0) continue;
        for (uint64_t key = keys[k] + (keys[k] % 2 != inside / 2);
             key < keys[k + 1] && s->call->status == PENTAD_OK; key += 2)
            pentad_qtm_add_range(s->call, &s->held, key, key + 1);
    }
    s->crossings.count = 0;
}

/* ---- The cells on an edge ---- */

/* A point of a segment: rows from the pole, and its share of the row's width. */
typedef struct spot {
    double u, across;
} spot;

static spot spot_along(const scan *s, const qtm_segment *g, double share)
{
    const double down = g->down[0] + share * (g->down[1] - g->down[0]);
    return (spot){(1 << s->covering.level) * flat_distance(down, s->covering.geometry),
                  g->across[0] + share * (g->across[1] - g->across[0])};
}

/* `u` is strictly between those of the segment's ends. */
static spot spot_in_row(const scan *s, const qtm_segment *g, double u)
{
    const double down = flat_down(u / (1 << s->covering.level), s->covering.geometry);
    const double share = greater(0, lesser((down - g->down[0]) / (g->down[1] - g->down[0]), 1));
    return (spot){u, g->across[0] + share * (g->across[1] - g->across[0])};
}

/*
 * Where the segment is furthest from the octant's side that it runs towards. Its distance from
 * either is a concave factor times a linear one, so has no other turning point.
 */
static spot furthest_spot(const scan *s, const qtm_segment *g)
{
    const double fall = g->down[1] - g->down[0], drift = fabs(g->across[1] - g->across[0]);
    const double gap = g->across[1] < g->across[0] ? g->across[0] : 1 - g->across[0];
    double low = 0, high = 1;
    while (high - low > 0x1p-30) {
        const double share = (low + high) / 2;
        const tangent at = flat_tangent(g->down[0] + share * fall, s->covering.geometry);
        if (at.slope * fall * (gap - share * drift) > at.value * drift)
            low = share;
        else
            high = share;
    }
    return spot_along(s, g, low);
}

/* Left edges of upright cells have whole distances from the left side, and their right edges from
 * the right. */
static void meet_columns(scan *s, int64_t row, const spot *spots, int count, double pad)
{
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (int k = 0; k < count; k++) {
        const double left = spots[k].u * spots[k].across, right = spots[k].u - left;
        first = pentad_min(first, pentad_min(2 * (int64_t)ceil(left - pad) - 1,
                                             2 * (row - (int64_t)floor(right + pad))));
        last = pentad_max(last, pentad_max(2 * (int64_t)floor(left + pad),
                                           2 * (row - (int64_t)ceil(right - pad)) + 1));
    }
    first = pentad_max(first, 0);
    last = pentad_min(last, 2 * row);
    if (first <= last)
        pentad_qtm_add_range(s->call, &s->met, key_in(s, row, first), key_in(s, row, last) + 1);
}

static void follow_segment(scan *s, const qtm_segment *g)
{
    const int64_t rows = (int64_t)1 << s->covering.level;
    const double pad =
        (s->covering.mode == PENTAD_QTM_MODE_TOUCHING ? QTM_GRAZE : -QTM_GRAZE) * (double)rows;
    const spot start = spot_along(s, g, 0), stop = spot_along(s, g, 1),
               furthest = furthest_spot(s, g);
    const int64_t first = pentad_max((int64_t)floor(start.u - pad), 0);
    const int64_t last = pentad_min((int64_t)floor(stop.u + pad), rows - 1);
    for (int64_t row = first; row <= last && s->call->status == PENTAD_OK; row++) {
        const double top = (double)row - pad, bottom = (double)row + 1 + pad;
        const spot spots[] = {top <= start.u  ? start
                              : top >= stop.u ? stop
                                              : spot_in_row(s, g, top),
                              bottom >= stop.u    ? stop
                              : bottom <= start.u ? start
                                                  : spot_in_row(s, g, bottom),
                              furthest};
        meet_columns(s, row, spots, furthest.u > top && furthest.u < bottom ? 3 : 2, pad);
        report_now_and_then(s->call, &s->steps, s->progress);
    }
}

/* ---- Polygons ---- */

/* Whether any edge does more than run along the octant's border. */
static bool enters_octant(const qtm_edge *edges, int64_t count, unsigned octant)
{
    for (int64_t k = 0; k < count; k++) {
        qtm_segment parts[MOST_SEGMENTS_OF_EDGE];
        if (pentad_qtm_clip_edge(edges[k], octant, PENTAD_QTM_MODE_INSIDE, parts) == 0) continue;
        const double down = parts->down[0] + parts->down[1],
                     across = parts->across[0] + parts->across[1];
        if (down > 0 && down < 2 && across > 0 && across < 2) return true;
    }
    return false;
}

/* An octant that is held whole goes straight to `ranges`, which spares the globe its rows. */
static void scan_octant(scan *s, const qtm_edge *edges, int64_t count, qtm_list *ranges)
{
    if (enters_octant(edges, count, s->octant)) {
        for (int64_t k = 0; k < count; k++) cross_parallels(s, edges[k]);
    } else if (edges_hold(edges, count, western_border(s->octant) + 45,
                          latitude_at(0.5, s->octant))) {
        pentad_qtm_add_cell(s->call, ranges, cell_at_position(s->octant, 0));
        return;
    } else if (s->covering.mode != PENTAD_QTM_MODE_TOUCHING) {
        return;
    }
    fill_between_crossings(s);
    for (int64_t k = 0; k < count && s->covering.mode != PENTAD_QTM_MODE_CENTER; k++) {
        qtm_segment parts[MOST_SEGMENTS_OF_EDGE];
        for (int n = pentad_qtm_clip_edge(edges[k], s->octant, s->covering.mode, parts); n > 0; n--)
            follow_segment(s, &parts[n - 1]);
    }
}

void pentad_qtm_scan_polygons(pentad_call *call, qtm_polygons polygons, qtm_covering covering,
                              qtm_list *ranges)
{
    scan s = {.call = call, .covering = covering};
    qtm_list runs = {0};
    for (int64_t k = 0; k < polygons.count && call->status == PENTAD_OK; k++) {
        const qtm_polygon *polygon = &polygons.items[k];
        s.held.count = s.met.count = 0;
        for (s.octant = 0; s.octant < 8; s.octant++)
            if (pentad_qtm_box_nears_octant(polygon->box, s.octant))
                scan_octant(&s, polygons.edges + polygon->first, polygon->count, ranges);
        pentad_qtm_tidy_ranges(call, &s.held);
        pentad_qtm_tidy_ranges(call, &s.met);
        pentad_qtm_combine_ranges(
            call, &s.held, &s.met,
            covering.mode == PENTAD_QTM_MODE_INSIDE ? QTM_DIFFERENCE : QTM_UNION, &runs);
        s.progress = (double)(k + 1) / (double)polygons.count / 2;
        if (call->status == PENTAD_OK) call->status = pentad_report_progress(call->ctx, s.progress);
    }
    pentad_qtm_list_release(call->ctx, &s.crossings);
    pentad_qtm_list_release(call->ctx, &s.held);
    pentad_qtm_list_release(call->ctx, &s.met);

    pentad_qtm_tidy_ranges(call, &runs);
    const pentad_span whole = pentad_narrow_progress(call->ctx, 0.5, 1);
    if (call->status == PENTAD_OK) pentad_qtm_ranges_from_runs(call, &runs, covering.level, ranges);
    call->ctx->progress_span = whole;
    pentad_qtm_list_release(call->ctx, &runs);
}
