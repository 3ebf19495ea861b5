/* Takes polygons from the caller. */
#include "qtm/shapes/shapes.h"

#include <inttypes.h>

#include "qtm/arguments.h"

enum { MOST_SHAPES = 1 << 28, MOST_EDGES = 1 << 28, FEWEST_IN_RING = 3 };

static const double radians_per_degree = QTM_RIGHT_ANGLE / 90;

pentad_status pentad_qtm_shapes_create(pentad_context *ctx, int64_t count, pentad_qtm_shapes **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    if (count < 0 || count > MOST_SHAPES)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "count is %" PRId64 "; use 0 to %d", count,
                           MOST_SHAPES);
    *out = pentad_calloc(1, sizeof **out);
    if (!*out) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for shapes");
    **out = (pentad_qtm_shapes){.ctx = ctx, .count = count};
    return PENTAD_OK;
}

static void forget_tree(pentad_qtm_shapes *shapes)
{
    pentad_qtm_release_tree(shapes->ctx, &shapes->tree);
    pentad_buffer_release(shapes->ctx, &shapes->device_tree);
    shapes->device_locator.top = NULL;
}

void pentad_qtm_shapes_destroy(pentad_qtm_shapes *shapes)
{
    if (!shapes) return;
    forget_tree(shapes);
    pentad_qtm_list_release(shapes->ctx, &shapes->polygons);
    pentad_qtm_list_release(shapes->ctx, &shapes->edges);
    pentad_free(shapes);
}

static pentad_status check_shape_number(const pentad_qtm_shapes *shapes, int64_t shape)
{
    if (shape >= 0 && shape < shapes->count) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "shape is %" PRId64 ", but there are %" PRId64 ", from 0", shape,
                       shapes->count);
}

static int64_t polygons_before(const pentad_qtm_shapes *shapes, int64_t shape)
{
    int64_t low = 0, high = shapes->polygons.count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (LIST_ITEMS(qtm_polygon, &shapes->polygons)[middle].shape < shape)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pentad_status pentad_qtm_select_shape(const pentad_qtm_shapes *shapes, int64_t shape,
                                      qtm_polygons *polygons)
{
    PENTAD_REQUIRE(shapes);
    *polygons = (qtm_polygons){LIST_ITEMS(qtm_polygon, &shapes->polygons), shapes->polygons.count,
                               LIST_ITEMS(qtm_edge, &shapes->edges)};
    if (shape == PENTAD_QTM_ALL_SHAPES) return PENTAD_OK;
    PENTAD_TRY(check_shape_number(shapes, shape));
    const int64_t first = polygons_before(shapes, shape);
    polygons->count = polygons_before(shapes, shape + 1) - first;
    if (first > 0) polygons->items += first;
    return PENTAD_OK;
}

/* ---- Adding ---- */

typedef struct rings {
    const double *x, *y;
    int64_t positions;
    const int64_t *sizes;
    int64_t count;
} rings;

static pentad_status check_rings(const rings *r)
{
    int64_t left = r->positions;
    for (int64_t k = 0; k < r->count && left >= 0; k++) {
        if (r->sizes[k] < FEWEST_IN_RING)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "ring %" PRId64 " has %" PRId64 " positions; it needs at least %d",
                               k, r->sizes[k], FEWEST_IN_RING);
        left -= r->sizes[k];
    }
    if (left != 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "ring_sizes do not add up to the %" PRId64 " positions", r->positions);

    for (int64_t k = 0; k < r->positions; k++) {
        if (isnan(r->x[k]) || isnan(r->y[k]))
            return pentad_fail(PENTAD_ERROR_DATA, "position %" PRId64 " of the polygon has a NaN",
                               k);
        if (fabs(r->y[k]) > 90)
            return pentad_qtm_report_fault(qtm_point_fault(&(qtm_batch){0}, k, r->y[k]));
        if (fabs(r->x[k]) > 360)
            return pentad_fail(PENTAD_ERROR_DATA,
                               "longitudes[%" PRId64 "] is outside -360 to 360; give degrees", k);
    }
    return PENTAD_OK;
}

static bool is_on_octant_border(qtm_edge e)
{
    return (e.ax == e.bx && fmod(e.ax, 90) == 0) || (e.ay == e.by && fmod(e.ay, 90) == 0);
}

/* Gives the ring's area: the integral of sin(latitude) over longitude, from its first latitude. */
static double add_ring(pentad_call *call, qtm_list *edges, const double *x, const double *y,
                       int64_t size, qtm_polygon *polygon)
{
    const double base = y[0] * radians_per_degree;
    double area = 0;
    for (int64_t k = 0; k < size; k++) {
        const qtm_edge e = {x[k], y[k], x[(k + 1) % size], y[(k + 1) % size]};
        if (k > 0 && e.ax == e.bx && e.ay == e.by) continue;
        LIST_PUSH(call, qtm_edge, edges, e.ax, e.ay, e.bx, e.by);
        polygon->box = box_around(polygon->box, box_of_edge(e));

        const double width = (e.bx - e.ax) * radians_per_degree,
                     half = (e.by - e.ay) / 2 * radians_per_degree;
        const double middle = e.ay * radians_per_degree + half;
        area += width * (sin(middle) * (half == 0 ? 1 : sin(half) / half) - sin(base));
        if (!is_on_octant_border(e)) polygon->perimeter += hypot(width * cos(middle), 2 * half);
    }
    return fabs(area);
}

static void add_copy(pentad_call *call, pentad_qtm_shapes *shapes, qtm_polygon polygon, double turn)
{
    const int32_t first = (int32_t)shapes->edges.count;
    for (int32_t k = polygon.first; k < polygon.first + polygon.count && call->status == PENTAD_OK;
         k++) {
        const qtm_edge e = LIST_ITEMS(qtm_edge, &shapes->edges)[k];
        LIST_PUSH(call, qtm_edge, &shapes->edges, e.ax + turn, e.ay, e.bx + turn, e.by);
    }
    polygon.box.west += turn;
    polygon.box.east += turn;
    LIST_PUSH(call, qtm_polygon, &shapes->polygons, polygon.shape, first, polygon.count,
              polygon.box, 0, 0);
}

static void add_polygon(pentad_call *call, pentad_qtm_shapes *shapes, int32_t shape, const rings *r)
{
    qtm_polygon polygon = {shape, (int32_t)shapes->edges.count,
                           .box = {r->x[0], r->y[0], r->x[0], r->y[0]}};
    double largest = 0, all = 0;
    for (int64_t k = 0, at = 0; k < r->count; at += r->sizes[k++]) {
        const double area =
            add_ring(call, &shapes->edges, r->x + at, r->y + at, r->sizes[k], &polygon);
        largest = greater(largest, area);
        all += area;
    }
    polygon.area = fabs(2 * largest - all); /* The others are holes. */
    polygon.count = (int32_t)shapes->edges.count - polygon.first;

    qtm_polygon *added = pentad_qtm_list_extend(call, &shapes->polygons, 1, sizeof polygon);
    if (added) *added = polygon;
    if (polygon.box.east > 180) add_copy(call, shapes, polygon, -360);
    if (polygon.box.west < -180) add_copy(call, shapes, polygon, 360);
}

/* Whether the rings are one box that goes right round the globe, as a raster's bounds often do. */
static bool is_band(const rings *r, qtm_box *box)
{
    *box = (qtm_box){r->x[0], r->y[0], r->x[0], r->y[0]};
    for (int64_t k = 1; k < r->positions; k++)
        *box = box_around(*box, (qtm_box){r->x[k], r->y[k], r->x[k], r->y[k]});
    if (r->count > 1 || box->east - box->west < 360) return false;

    int parity = 0;
    for (int64_t k = 0; k < r->positions; k++) {
        const int64_t next = (k + 1) % r->positions;
        const qtm_edge e = {r->x[k], r->y[k], r->x[next], r->y[next]};
        if (!(e.ax == e.bx && (e.ax == box->west || e.ax == box->east)) &&
            !(e.ay == e.by && (e.ay == box->south || e.ay == box->north)))
            return false;
        parity ^= cast_ray(e, (box->west + box->east) / 2, (box->south + box->north) / 2);
    }
    return parity == RAY_CROSSES;
}

/* A band's sides move to the antimeridian, where they cross no cell. */
static void add_rings(pentad_call *call, pentad_qtm_shapes *shapes, int32_t shape, const rings *r)
{
    qtm_box box;
    const bool goes_round = is_band(r, &box);
    const double x[] = {-180, 180, 180, -180}, y[] = {box.south, box.south, box.north, box.north};
    const int64_t corners = PENTAD_LENGTH(x);
    add_polygon(call, shapes, shape, goes_round ? &(rings){x, y, corners, &corners, 1} : r);
}

static pentad_status check_addition(const pentad_qtm_shapes *shapes, int64_t shape,
                                    int64_t positions, const pentad_array *ring_sizes)
{
    PENTAD_TRY(check_shape_number(shapes, shape));
    if (polygons_before(shapes, shape + 1) < shapes->polygons.count)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "shape %" PRId64 " comes after a later one; add them in order", shape);
    if (positions > MOST_EDGES - shapes->edges.count)
        return pentad_fail(PENTAD_ERROR_MEMORY, "the shapes would have over 2^28 edges");
    if (!ring_sizes) return PENTAD_OK;
    return pentad_qtm_check_vector(ring_sizes, "ring_sizes", PENTAD_INTEGER_TYPES,
                                   PENTAD_ANY_LENGTH);
}

pentad_status pentad_qtm_shapes_add(pentad_qtm_shapes *shapes, int64_t shape,
                                    const pentad_array *latitudes, const pentad_array *longitudes,
                                    const pentad_array *ring_sizes)
{
    PENTAD_REQUIRE(shapes);
    rings r;
    PENTAD_TRY(pentad_qtm_check_points(latitudes, longitudes, &r.positions));
    PENTAD_TRY(check_addition(shapes, shape, r.positions, ring_sizes));

    pentad_call call;
    pentad_call_begin_in(&call, shapes->ctx, PENTAD_HOST);
    r.x = pentad_call_input(&call, longitudes, PENTAD_FLOAT64);
    r.y = pentad_call_input(&call, latitudes, PENTAD_FLOAT64);
    r.sizes = ring_sizes ? pentad_call_input(&call, ring_sizes, PENTAD_INT64) : &r.positions;
    r.count = ring_sizes ? ring_sizes->shape[0] : 1;
    if (call.status == PENTAD_OK) call.status = check_rings(&r);

    const int64_t polygons = shapes->polygons.count, edges = shapes->edges.count;
    if (call.status == PENTAD_OK && r.count > 0) {
        forget_tree(shapes);
        add_rings(&call, shapes, (int32_t)shape, &r);
    }
    if (call.status != PENTAD_OK) {
        shapes->polygons.count = polygons;
        shapes->edges.count = edges;
    }
    return pentad_call_end(&call);
}
