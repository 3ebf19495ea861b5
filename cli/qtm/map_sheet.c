#include "qtm/map_sheet.h"

#include <string.h>

enum {
    LEAST_EDGED_HEIGHT = 10, /* Pixels. */
    SEGMENT_LENGTH = 24,
    MOST_SEGMENTS = 64
};

bool map_places_add(map_places *list, figure_place place)
{
    if (list->count == list->room) {
        const int64_t room = 2 * list->room + 1024;
        figure_place *places = cli_resize(list->places, room, sizeof *places);
        if (!places) return false;
        list->places = places;
        list->room = room;
    }
    list->places[list->count++] = place;
    return true;
}

map_sheet map_sheet_for(const qtm_map *map, const map_region *region, double least)
{
    const map_bounds bounds = map->has_extent ? map->extent : map_region_frame(region, least);
    return (map_sheet){.map = map, .view = map_view_of(bounds)};
}

map_bounds map_cell_bounds(int64_t cell, pentad_qtm_geometry geometry)
{
    double corners[3][2] = {0};
    pentad_qtm_cell_boundary(cell, geometry, 1, corners[0]);
    extent x = EMPTY_EXTENT, y = EMPTY_EXTENT;
    for (int k = 0; k < 3; k++) {
        extent_add(&y, corners[k][0], false);
        extent_add(&x, corners[k][1], false);
    }
    return (map_bounds){x.least, y.least, x.greatest, y.greatest};
}

static int segments_for(const map_sheet *sheet, int64_t cell)
{
    const map_view *view = &sheet->view;
    const map_bounds b = map_cell_bounds(cell, sheet->map->geometry);
    const double width = (b.east - b.west) / (view->bounds.east - view->bounds.west) * view->width;
    const double height = map_view_cell_height(view, pentad_qtm_cell_level(cell));
    return (int)fmin(ceil(fmax(width, height) / SEGMENT_LENGTH), MOST_SEGMENTS);
}

bool map_sheet_add_edges(map_sheet *sheet, int64_t cell)
{
    if (map_view_cell_height(&sheet->view, pentad_qtm_cell_level(cell)) < LEAST_EDGED_HEIGHT)
        return true;
    const int segments = segments_for(sheet, cell), count = 3 * segments;
    double points[3 * MOST_SEGMENTS][2] = {0};
    pentad_qtm_cell_boundary(cell, sheet->map->geometry, segments, points[0]);

    /* A pole is a line on the map, which each of its two edges meets at its own longitude. */
    const bool is_polar = fabs(points[0][0]) == 90;
    for (int k = 0; k <= count; k++) {
        figure_place place = {points[k % count][0], points[k % count][1]};
        if (is_polar && k % count == 0) place.longitude = points[k ? count - 1 : 1][1];
        if (!map_places_add(&sheet->edges, place)) return false;
    }
    return map_places_add(&sheet->edges, (figure_place){NAN, NAN});
}

double *map_sheet_blank(const map_sheet *sheet)
{
    const int count = sheet->view.width * sheet->view.height;
    double *image = cli_alloc(count, sizeof *image);
    for (int at = 0; image && at < count; at++) image[at] = NAN;
    return image;
}

static figure_marks line_of(const map_places *list, unsigned color, double width, double opacity)
{
    return (figure_marks){list->places, list->count, false, color, width, opacity};
}

/* Dots shrink as they crowd. */
static figure_marks dots_of(const map_places *list, unsigned color)
{
    const double width = fmin(fmax(110 / sqrt((double)list->count + 1), 0.9), 5);
    return (figure_marks){list->places, list->count, true, color, width, 1};
}

bool map_sheet_finish(const map_sheet *sheet, const double *image, figure *out)
{
    const unsigned white = 0xffffff, ink = 0x20262e, red = 0xe0301e;
    const bool is_light = out->colors == FIGURE_CLASSES;
    const double weight = sheet->sites.count ? 1.2 : 0.6; /* To stand out from regions' borders. */
    const figure_marks marks[] = {
        line_of(&sheet->edges, is_light ? ink : white, 0.6, is_light ? 0.5 : 0.7),
        line_of(&sheet->map->outline, white, weight + 1.2, is_light ? 0.8 : 0.45),
        line_of(&sheet->map->outline, ink, weight, 0.9),
        sheet->map->has_filled_shapes ? line_of(&sheet->map->shapes, ink, 0.5, 0.9)
                                      : line_of(&sheet->map->shapes, red, 1, 1),
        dots_of(&sheet->sites, is_light ? ink : white)};
    figure_marks *kept = cli_alloc(1, sizeof marks);
    if (!kept) return false;
    out->marks = memcpy(kept, marks, sizeof marks);
    out->mark_count = sizeof marks / sizeof *marks;

    const map_view *view = &sheet->view;
    out->is_map = true;
    out->image = pentad_matrix(image, PENTAD_FLOAT64, view->height, view->width);
    out->x = (figure_axis){.low = view->bounds.west, .high = view->bounds.east};
    out->y = (figure_axis){.low = view->bounds.south, .high = view->bounds.north};
    return true;
}
