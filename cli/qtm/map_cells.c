/*
 * Maps of listed cells. A pixel shows the cell that holds its centre, and also any small cell whose
 * own centre it holds, so that none is lost between pixels.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/element.h"
#include "qtm/map_sheet.h"

enum { SMALL_HEIGHT = 4 }; /* Pixels. */

typedef struct cell_list {
    int64_t *cells; /* Native. */
    int64_t count;
    int coarsest, finest;
} cell_list;

typedef struct canvas {
    map_sheet sheet;
    map_runs runs;
    int level; /* Of the runs. */
    double *image;
    int *counts;     /* Of the cells in each pixel's mean. NULL: it shows the greatest. */
    bool *has_small; /* By pixel. */
} canvas;

static bool canvas_for(const qtm_map *map, const cell_list *list, int level, bool takes_means,
                       canvas *out)
{
    map_region region = map->region;
    for (int64_t i = 0; i < list->count && !map->has_extent; i++)
        if (list->cells[i]) map_region_add(&region, map_cell_bounds(list->cells[i], map->geometry));
    *out = (canvas){.sheet = map_sheet_for(map, &region, 0), .level = level};
    const int pixels = out->sheet.view.width * out->sheet.view.height;
    out->image = map_sheet_blank(&out->sheet);
    out->has_small = cli_alloc(pixels, sizeof *out->has_small);
    if (takes_means) out->counts = cli_alloc(pixels, sizeof *out->counts);
    return out->image && out->has_small && (out->counts || !takes_means) &&
           map_runs_of(&out->sheet.view, map->geometry, level, PENTAD_QTM_IDS_NATIVE, &out->runs);
}

static void paint_pixel(const canvas *c, int at, double value)
{
    const int count = c->counts ? ++c->counts[at] : 1;
    if (count == 1)
        c->image[at] = fmax(c->image[at], value);
    else
        c->image[at] = c->image[at] / count * (count - 1) + value / count;
}

/* Gives whether any pixel's centre is in the cell. */
static bool paint_cell(const canvas *c, int64_t cell, double value)
{
    int centre_pixel = -1;
    double centre[2];
    if (map_view_cell_height(&c->sheet.view, pentad_qtm_cell_level(cell)) < SMALL_HEIGHT &&
        pentad_qtm_cell_center(cell, c->sheet.map->geometry, centre))
        centre_pixel = map_view_pixel(&c->sheet.view, (figure_place){centre[0], centre[1]});
    if (centre_pixel >= 0) {
        paint_pixel(c, centre_pixel, value);
        c->has_small[centre_pixel] = true;
    }
    int64_t range[2] = {0};
    pentad_qtm_cell_descendants(cell, c->level, range);
    const map_runs held = map_runs_between(&c->runs, range[0], range[1]);
    for (const map_run *run = held.runs; run < held.runs + held.count; run++)
        for (int at = run->pixel; at < run->pixel + run->length; at++)
            if (at != centre_pixel) paint_pixel(c, at, value);
    return held.count > 0;
}

/* The pixel some steps from another, or -1. */
static int pixel_beside(const map_view *view, int at, int right, int up)
{
    const int x = at % view->width + right, y = at / view->width + up;
    return x < 0 || x >= view->width || y < 0 || y >= view->height ? -1 : y * view->width + x;
}

static bool is_alone(const canvas *c, int at)
{
    int painted = 0;
    for (int k = 0; k < 9; k++) {
        const int other = pixel_beside(&c->sheet.view, at, k % 3 - 1, k / 3 - 1);
        painted += other >= 0 && !isnan(c->image[other]);
    }
    return painted == 1;
}

static void draw_dot(const canvas *c, int at, int radius, double *grown)
{
    for (int up = -radius; up <= radius; up++) {
        for (int right = -radius; right <= radius; right++) {
            const int other = pixel_beside(&c->sheet.view, at, right, up);
            if (other >= 0 && up * up + right * right <= radius * (radius + 1) &&
                isnan(c->image[other]))
                grown[other] = fmax(grown[other], c->image[at]);
        }
    }
}

/* Small cells spread over blank pixels as dots: the emptier the map, the larger. */
static bool grow_dots(canvas *c)
{
    const int pixels = c->sheet.view.width * c->sheet.view.height;
    double *grown = cli_alloc(pixels, sizeof *grown);
    if (!grown) return false;
    memcpy(grown, c->image, (size_t)pixels * sizeof *grown);
    int painted = 0;
    for (int at = 0; at < pixels; at++) painted += !isnan(c->image[at]);
    const int radius = painted < 200 ? 5 : painted < 2000 ? 3 : painted < 20000 ? 2 : 1;
    for (int at = 0; at < pixels; at++)
        if (c->has_small[at] && (radius > 1 || is_alone(c, at))) draw_dot(c, at, radius, grown);
    cli_free(c->image);
    c->image = grown;
    return true;
}

static bool finish(canvas *c, figure *out)
{
    cli_free(c->runs.runs);
    return grow_dots(c) && map_sheet_finish(&c->sheet, c->image, out);
}

static void find_levels(cell_list *list)
{
    list->coarsest = PENTAD_QTM_MAX_LEVEL;
    list->finest = 0;
    for (int64_t i = 0; i < list->count; i++) {
        const int level = pentad_qtm_cell_level(list->cells[i]);
        if (level >= 0 && level < list->coarsest) list->coarsest = level;
        if (level > list->finest) list->finest = level;
    }
}

/* The finest cell is on top, so that a parent does not hide its children. */
static bool draw_levels(const qtm_map *map, const cell_list *list, figure *out)
{
    const bool is_mixed = list->coarsest < list->finest;
    out->colors = is_mixed ? FIGURE_VIRIDIS : FIGURE_CLASSES;
    out->value = (figure_axis){"level", list->coarsest, list->finest, false};
    out->has_whole_values = true;
    canvas c;
    if (!canvas_for(map, list, list->finest, false, &c)) return false;
    for (const int64_t *cell = list->cells; cell < list->cells + list->count; cell++)
        if (*cell && paint_cell(&c, *cell, is_mixed ? pentad_qtm_cell_level(*cell) : 0) &&
            !map_sheet_add_edges(&c.sheet, *cell))
            return false;
    return finish(&c, out);
}

static bool has_wide_range(const canvas *c)
{
    extent e = EMPTY_EXTENT;
    for (int at = 0; at < c->sheet.view.width * c->sheet.view.height; at++)
        extent_add(&e, c->image[at], true);
    return e.greatest >= 20 * e.least;
}

static bool draw_values(const qtm_map *map, const cell_list *list, const qtm_map_layer *layer,
                        figure *out)
{
    canvas c;
    if (!canvas_for(map, list, list->finest, !layer->is_count, &c)) return false;
    for (int64_t i = 0; i < list->count; i++) {
        const double value = element_real(&layer->values, i);
        if (list->cells[i] && !isnan(value) && paint_cell(&c, list->cells[i], value) &&
            !map_sheet_add_edges(&c.sheet, list->cells[i]))
            return false;
    }
    out->value =
        (figure_axis){.label = layer->label, .logarithmic = layer->is_count && has_wide_range(&c)};
    out->has_whole_values = pentad_type_is_integer(layer->values.type);
    return finish(&c, out);
}

static int compare_cells(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static void drop_repeats(cell_list *list)
{
    qsort(list->cells, (size_t)list->count, sizeof *list->cells, compare_cells);
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++)
        if (kept == 0 || list->cells[i] != list->cells[kept - 1])
            list->cells[kept++] = list->cells[i];
    list->count = kept;
}

bool qtm_map_cells(const qtm_map *map, const qtm_map_layer *layer, figure *out)
{
    *out = (figure){.title = layer->title};
    cell_list list = {.count = layer->cells.shape[0]};
    list.cells = cli_alloc(list.count, sizeof *list.cells);
    if (!list.cells) return false;
    const int64_t *ids = layer->cells.data;
    for (int64_t i = 0; i < list.count; i++)
        list.cells[i] =
            pentad_qtm_cell_convert(ids[i], layer->level, layer->ids, PENTAD_QTM_IDS_NATIVE);
    find_levels(&list);
    if (layer->values.data) return draw_values(map, &list, layer, out);
    drop_repeats(&list);
    return draw_levels(map, &list, out);
}

/* The cells of one level that make up the list are never spelled out: the pixels name them. */
static bool draw_expanded(const qtm_map *map, const cell_list *list, int level, figure *out)
{
    out->colors = FIGURE_CLASSES;
    canvas c;
    if (!canvas_for(map, list, level, false, &c)) return false;
    for (int64_t i = 0; i < list->count; i++) paint_cell(&c, list->cells[i], 0);
    for (const map_run *run = c.runs.runs; run < c.runs.runs + c.runs.count; run++)
        if ((run == c.runs.runs || run->cell != run[-1].cell) && !isnan(c.image[run->pixel]) &&
            !map_sheet_add_edges(&c.sheet, run->cell))
            return false;
    return finish(&c, out);
}

bool qtm_map_set(const qtm_map *map, const char *title, const pentad_qtm_set *set, int level,
                 figure *out)
{
    *out = (figure){.title = title};
    pentad_array compact;
    if (!cli_check(pentad_qtm_set_compact(set, NULL, &compact), NULL)) return false;
    cell_list list = {.cells = compact.data, .count = compact.shape[0]};
    find_levels(&list);
    const bool ok = level == PENTAD_QTM_ANY_LEVEL ? draw_levels(map, &list, out)
                                                  : draw_expanded(map, &list, level, out);
    pentad_array_free(map->ctx, &compact);
    return ok;
}
