/* Maps of nearest sites. A pixel shows the cell that holds its centre. */
#include <stdlib.h>
#include <string.h>

#include "formats/element.h"
#include "qtm/map_sheet.h"

enum {
    CROWD =
        5000, /* More sites in view would hide regions under borders, and distances under dots. */
    MOST_DOTTED = 50000
};

struct qtm_site_map {
    map_sheet sheet;
    map_runs runs; /* Row-major. */
    int64_t site_count, sites_in_view;
    int32_t *nearest; /* By pixel, as is the next. */
    double *distances;
};

static figure_place site_at(const pentad_array *latitudes, const pentad_array *longitudes,
                            int64_t i)
{
    return (figure_place){element_real(latitudes, i * latitudes->strides[0]),
                          element_real(longitudes, i * longitudes->strides[0])};
}

/* Sites that are all in one place share out nothing, so the world is shown. */
static map_sheet sheet_for_sites(const qtm_map *map, const pentad_array *latitudes,
                                 const pentad_array *longitudes, int level)
{
    enum { LEAST_ROWS = 16 };

    map_region region = map->region;
    extent x = EMPTY_EXTENT;
    for (int64_t i = 0; i < latitudes->shape[0]; i++) {
        const figure_place p = site_at(latitudes, longitudes, i);
        map_region_add(&region, (map_bounds){p.longitude, p.latitude, p.longitude, p.latitude});
        if (!isnan(p.latitude)) extent_add(&x, p.longitude, false);
    }
    const bool is_spread =
        x.least < x.greatest || region.latitudes.least < region.latitudes.greatest;
    return map_sheet_for(map, &region, is_spread ? LEAST_ROWS * ldexp(90, -level) : 180);
}

static bool add_dots(qtm_site_map *s, const pentad_array *latitudes, const pentad_array *longitudes)
{
    for (int64_t i = 0; i < s->site_count; i++) {
        const figure_place place = site_at(latitudes, longitudes, i);
        if (map_view_pixel(&s->sheet.view, place) >= 0 && ++s->sites_in_view <= MOST_DOTTED &&
            !map_places_add(&s->sheet.sites, place))
            return false;
    }
    if (s->sites_in_view > MOST_DOTTED) s->sheet.sites.count = 0;
    return true;
}

static bool add_edges(qtm_site_map *s, int level)
{
    for (const map_run *run = s->runs.runs; run < s->runs.runs + s->runs.count; run++) {
        if (run > s->runs.runs && run->cell == run[-1].cell) continue;
        const int64_t cell = pentad_qtm_cell_convert(run->cell, level, PENTAD_QTM_IDS_ROW_MAJOR,
                                                     PENTAD_QTM_IDS_NATIVE);
        if (!map_sheet_add_edges(&s->sheet, cell)) return false;
    }
    return true;
}

qtm_site_map *qtm_site_map_create(const qtm_map *map, const pentad_array *latitudes,
                                  const pentad_array *longitudes, int level)
{
    qtm_site_map *s = cli_alloc(1, sizeof *s);
    if (!s) return NULL;
    s->sheet = sheet_for_sites(map, latitudes, longitudes, level);
    s->site_count = latitudes->shape[0];
    const map_view *view = &s->sheet.view;
    s->nearest = cli_alloc((int64_t)view->width * view->height, sizeof *s->nearest);
    s->distances = map_sheet_blank(&s->sheet);
    const bool ok = s->nearest && s->distances &&
                    map_runs_of(view, map->geometry, level, PENTAD_QTM_IDS_ROW_MAJOR, &s->runs) &&
                    add_dots(s, latitudes, longitudes) && add_edges(s, level);
    return ok ? s : NULL;
}

void qtm_site_map_take(qtm_site_map *sites, int64_t first, const pentad_array *nearest,
                       const pentad_array *distances)
{
    const map_runs held = map_runs_between(&sites->runs, first, first + nearest->shape[0] - 1);
    for (const map_run *run = held.runs; run < held.runs + held.count; run++) {
        for (int at = run->pixel; at < run->pixel + run->length; at++) {
            sites->nearest[at] = (int32_t)element_integer(nearest, run->cell - first);
            if (distances) sites->distances[at] = element_real(distances, run->cell - first);
        }
    }
}

/* A pixel is blank on all ranks but one: its site is 0, and its distance NAN, of the highest bits.
 */
bool qtm_site_map_join(qtm_site_map *sites)
{
    if (team_size() == 1) return true;
    const int64_t pixels = (int64_t)sites->sheet.view.width * sites->sheet.view.height;
    int64_t *words = cli_alloc(2 * pixels, sizeof *words);
    if (!words) return false;
    int64_t *bits = words + pixels;
    for (int64_t at = 0; at < pixels; at++) words[at] = -(int64_t)sites->nearest[at];
    memcpy(bits, sites->distances, (size_t)pixels * sizeof *bits);
    if (!team_combine(words, 2 * pixels, PENTAD_COMBINE_MIN)) return false;
    for (int64_t at = 0; at < pixels; at++) sites->nearest[at] = (int32_t)-words[at];
    memcpy(sites->distances, bits, (size_t)pixels * sizeof *bits);
    cli_free(words);
    return true;
}

/* Two regions that meet on the map. */
typedef struct border {
    int32_t later, earlier;
} border;

static int compare_borders(const void *a, const void *b)
{
    const int32_t x = ((const border *)a)->later, y = ((const border *)b)->later;
    return (x > y) - (x < y);
}

/* The site of the pixel to the left (side 0) or below (side 1); at the map's edge, its own. */
static int32_t site_beside(const qtm_site_map *s, int at, int side)
{
    const int width = s->sheet.view.width;
    if (side == 0) return s->nearest[at % width ? at - 1 : at];
    return s->nearest[at >= width ? at - width : at];
}

static border *sorted_borders(const qtm_site_map *s, int *count)
{
    const int pixels = s->sheet.view.width * s->sheet.view.height;
    border *borders = cli_alloc(2 * (int64_t)pixels, sizeof *borders);
    if (!borders) return NULL;
    *count = 0;
    for (int at = 0; at < pixels; at++) {
        for (int side = 0; side < 2; side++) {
            const int32_t a = s->nearest[at], b = site_beside(s, at, side);
            if (a != b) borders[(*count)++] = a > b ? (border){a, b} : (border){b, a};
        }
    }
    qsort(borders, (size_t)*count, sizeof *borders, compare_borders);
    return borders;
}

/* Sites take the classes in turn, and pass over those of their earlier neighbours. */
static const uint8_t *choose_classes(const qtm_site_map *s)
{
    int count;
    border *borders = sorted_borders(s, &count);
    uint8_t *classes = borders ? cli_alloc(s->site_count, sizeof *classes) : NULL;
    if (!classes) return NULL;
    int next = 0;
    for (int64_t site = 0; site < s->site_count; site++) {
        bool is_taken[FIGURE_CLASS_COUNT] = {0};
        for (; next < count && borders[next].later == site; next++)
            is_taken[classes[borders[next].earlier]] = true;
        int passed = 0;
        while (passed < FIGURE_CLASS_COUNT && is_taken[(site + passed) % FIGURE_CLASS_COUNT])
            passed++;
        classes[site] = (uint8_t)((site + passed) % FIGURE_CLASS_COUNT);
    }
    cli_free(borders);
    return classes;
}

bool qtm_site_map_regions(const qtm_site_map *sites, const char *title, figure *out)
{
    const uint8_t *classes = choose_classes(sites);
    double *image = classes ? map_sheet_blank(&sites->sheet) : NULL;
    if (!image) return false;
    for (int at = 0; at < sites->sheet.view.width * sites->sheet.view.height; at++) {
        const int32_t site = sites->nearest[at];
        const bool is_border =
            site != site_beside(sites, at, 0) || site != site_beside(sites, at, 1);
        const bool is_dark = is_border && sites->sites_in_view <= CROWD;
        if (site >= 0) image[at] = classes[site] + (is_dark ? FIGURE_CLASS_COUNT : 0);
    }
    *out = (figure){.title = title, .colors = FIGURE_CLASSES};
    return map_sheet_finish(&sites->sheet, image, out);
}

bool qtm_site_map_distances(const qtm_site_map *sites, const char *title, const char *label,
                            figure *out)
{
    *out = (figure){.title = title, .value = {.label = label}};
    map_sheet sheet = sites->sheet;
    if (sites->sites_in_view > CROWD) sheet.sites.count = 0;
    return map_sheet_finish(&sheet, sites->distances, out);
}
