#include "qtm/map_view.h"

#include <stdlib.h>

#include "arena.h"

enum { MOST_WIDTH = 800, MOST_HEIGHT = 560, LEAST_SIDE = 80 }; /* In pixels of SVG. */

#define RADIANS_PER_DEGREE 0.017453292519943295

void map_region_init(map_region *region)
{
    region->latitudes = EMPTY_EXTENT;
    for (int k = 0; k < 360; k++) region->longitudes[k] = EMPTY_EXTENT;
}

void map_region_add(map_region *region, map_bounds part)
{
    if (isnan(part.west + part.south + part.east + part.north)) return;
    extent_add(&region->latitudes, part.south, false);
    extent_add(&region->latitudes, part.north, false);
    for (int degree = (int)floor(part.west); degree <= part.east; degree++) {
        const int kept = (degree % 360 + 360) % 360;
        extent_add(&region->longitudes[kept], fmax(part.west, degree) + (kept - degree), false);
        extent_add(&region->longitudes[kept], fmin(part.east, degree + 1) + (kept - degree), false);
    }
}

/* All but the widest gap. */
static extent longitudes_of(const map_region *region)
{
    extent span = {0, 360};
    double east = NAN;
    for (int degree = 0; degree < 2 * 360; degree++) {
        const extent *e = &region->longitudes[degree % 360];
        const double turn = degree < 360 ? 0 : 360;
        if (e->least > e->greatest) continue;
        const double west = e->least + turn - 360;
        if (east - west < span.greatest - span.least) span = (extent){west, east};
        east = e->greatest + turn;
    }
    return span;
}

/* How much shorter a degree of longitude is drawn than one of latitude. */
static double squeeze_of(double south, double north)
{
    return cos((south + north) / 2 * RADIANS_PER_DEGREE);
}

map_bounds map_region_frame(const map_region *region, double least)
{
    const double with_margin = 1.12, widest = 2.5, narrowest = 0.8;
    const extent y = region->latitudes;
    if (y.least > y.greatest) return MAP_WORLD;
    const extent x = longitudes_of(region);
    double width = with_margin * (x.greatest - x.least);
    double height = fmax(with_margin * (y.greatest - y.least), least);
    if (width > 240) width = 360;

    const double squeeze = squeeze_of(y.least, y.greatest);
    height = fmax(height, width * squeeze / widest);
    width = fmin(fmax(width, height * narrowest / squeeze), 360);
    if (height >= 180 || (width == 360 && height > 100)) return MAP_WORLD;

    const double middle = width == 360 ? 0 : remainder((x.least + x.greatest) / 2, 360);
    const double south = fmin(fmax((y.least + y.greatest - height) / 2, -90), 90 - height);
    return (map_bounds){middle - width / 2, south, middle + width / 2, fmin(south + height, 90)};
}

map_view map_view_of(map_bounds b)
{
    const double aspect = (b.east - b.west) * squeeze_of(b.south, b.north) / (b.north - b.south);
    const double height = fmin(MOST_HEIGHT, MOST_WIDTH / aspect);
    return (map_view){b, FIGURE_MAP_DENSITY * (int)lround(fmax(height * aspect, LEAST_SIDE)),
                      FIGURE_MAP_DENSITY * (int)lround(fmax(height, LEAST_SIDE))};
}

int map_view_pixel(const map_view *view, figure_place place)
{
    const map_bounds *b = &view->bounds;
    const double east = place.longitude - b->west;
    const double x = (east - 360 * floor(east / 360)) / (b->east - b->west);
    const double y = (place.latitude - b->south) / (b->north - b->south);
    if (!(x <= 1 && y >= 0 && y <= 1)) return -1;
    return (int)fmin(y * view->height, view->height - 1) * view->width +
           (int)fmin(x * view->width, view->width - 1);
}

double map_view_cell_height(const map_view *view, int level)
{
    return ldexp(90, -level) / (view->bounds.north - view->bounds.south) * view->height;
}

static int compare_runs(const void *a, const void *b)
{
    const int64_t x = ((const map_run *)a)->cell, y = ((const map_run *)b)->cell;
    return (x > y) - (x < y);
}

bool map_runs_of(const map_view *view, pentad_qtm_geometry geometry, int level, pentad_qtm_ids ids,
                 map_runs *out)
{
    const map_bounds *b = &view->bounds;
    map_run *runs = cli_alloc((int64_t)view->width * view->height, sizeof *runs);
    if (!runs) return false;
    int count = 0;
    for (int y = 0; y < view->height; y++) {
        const double latitude = b->south + (y + 0.5) / view->height * (b->north - b->south);
        for (int x = 0; x < view->width; x++) {
            const double longitude = b->west + (x + 0.5) / view->width * (b->east - b->west);
            const int64_t cell = pentad_qtm_cell_convert(
                pentad_qtm_cell_at(latitude, remainder(longitude, 360), level, geometry), level,
                PENTAD_QTM_IDS_NATIVE, ids);
            if (x == 0 || cell != runs[count - 1].cell)
                runs[count++] = (map_run){.cell = cell, .pixel = y * view->width + x};
            runs[count - 1].length++;
        }
    }
    qsort(runs, (size_t)count, sizeof *runs, compare_runs);
    *out = (map_runs){runs, count};
    return true;
}

map_runs map_runs_between(const map_runs *all, int64_t first, int64_t last)
{
    int start = 0;
    for (int end = all->count; start < end;) {
        const int middle = start + (end - start) / 2;
        if (all->runs[middle].cell < first)
            start = middle + 1;
        else
            end = middle;
    }
    map_runs found = {.runs = all->runs + start};
    while (start + found.count < all->count && found.runs[found.count].cell <= last) found.count++;
    return found;
}
