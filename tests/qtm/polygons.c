#include "polygons.h"

#include <math.h>

polygon box_of(double south, double west, double north, double east)
{
    place *places = test_memory(4, sizeof *places);
    places[0] = (place){south, west};
    places[1] = (place){south, east};
    places[2] = (place){north, east};
    places[3] = (place){north, west};
    return (polygon){.places = places, .ring_sizes = {4}};
}

polygon random_star(place centre, double radius, int corners, double grain)
{
    const polygon star = {.places = test_memory(corners + 3, sizeof(place)),
                          .ring_sizes = {corners, 3}};
    const double turn = random_bits() % 2 ? 2 * M_PI : -2 * M_PI;
    for (int k = 0; k < corners + 3; k++) {
        const double angle = turn * k / (k < corners ? corners : 3);
        const double reach = radius * (k < corners ? random_uniform(0.5, 1) : 0.3);
        const double latitude = fmax(fmin(centre.latitude + reach * sin(angle), 90), -90);
        star.places[k] = (place){grain * round(latitude / grain),
                                 grain * round((centre.longitude + reach * cos(angle)) / grain)};
    }
    return star;
}

pentad_qtm_shapes *shapes_of(pentad_context *ctx, const polygon *polygons, int count)
{
    pentad_qtm_shapes *shapes;
    assert_ok(pentad_qtm_shapes_create(ctx, count ? polygons[count - 1].shape + 1 : 0, &shapes));
    for (const polygon *p = polygons; p < polygons + count; p++) {
        const place_columns corners =
            lay_out_places(ctx, p->places, p->ring_sizes[0] + p->ring_sizes[1],
                           (layout)((p - polygons) % LAYOUTS));
        const pentad_array sizes = pentad_vector(p->ring_sizes, PENTAD_INT64, 2);
        assert_ok(pentad_qtm_shapes_add(shapes, p->shape, &corners.latitudes, &corners.longitudes,
                                        p->ring_sizes[1] ? &sizes : NULL));
    }
    return shapes;
}

static bool is_between(double x, double a, double b)
{
    return (a <= x && x <= b) || (b <= x && x <= a);
}

static bool holds_unwrapped(const polygon *p, double y, double x)
{
    bool is_inside = false;
    const place *ring = p->places;
    for (int r = 0; r < 2; ring += p->ring_sizes[r++]) {
        for (int64_t k = 0; k < p->ring_sizes[r]; k++) {
            const place a = ring[k], b = ring[k + 1 < p->ring_sizes[r] ? k + 1 : 0];
            if (!is_between(y, a.latitude, b.latitude)) continue;
            const double side = (b.longitude - a.longitude) * (y - a.latitude) -
                                (b.latitude - a.latitude) * (x - a.longitude);
            if (side == 0 && is_between(x, a.longitude, b.longitude)) return true;
            if ((a.latitude > y) != (b.latitude > y) && (side > 0) == (b.latitude > y))
                is_inside = !is_inside;
        }
    }
    return is_inside;
}

bool polygon_holds(const polygon *p, place point)
{
    for (int turns = -2; turns <= 1; turns++)
        if (holds_unwrapped(p, point.latitude, point.longitude + 360.0 * turns)) return true;
    return false;
}
