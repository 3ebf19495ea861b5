/* The step of the settings that places the pixels. */
#include <math.h>
#include <string.h>

#include "beamform/grids.h"
#include "beamform/option_tables.h"
#include "beamform/settings.h"

static void take_axis(const settings *s, const char *name, double unit, pentad_beamform_axis *axis)
{
    const option_range range = option_span(s->options, name);
    if (range.count > 0)
        *axis = (pentad_beamform_axis){unit * range.first, unit * range.last, range.count};
}

static bool choose_grid_kind(const settings *s, pentad_beamform_grid_kind *kind)
{
    const char *of_sector = settings_any(s->options, "azimuth range apex");
    if (settings_any(s->options, "x y z")) *kind = PENTAD_BEAMFORM_GRID_CARTESIAN;
    if (of_sector) *kind = PENTAD_BEAMFORM_GRID_SECTOR;
    if (option_given(s->options, "points")) *kind = PENTAD_BEAMFORM_GRID_POINTS;
    *kind = settings_choice(s, "grid", (int)*kind);

    const char *misfit =
        *kind == PENTAD_BEAMFORM_GRID_SECTOR ? settings_any(s->options, "y") : of_sector;
    return !misfit || cli_fail_usage("--grid %s has no use for --%s; keep one",
                                     option_text(s->options, "grid"), misfit);
}

static bool apply_sector(const settings *s)
{
    pentad_beamform_grid *grid = &s->source->grid;
    take_axis(s, "azimuth", M_PI / 180, &grid->azimuth);
    take_axis(s, "range", 1, &grid->range);

    const option_list apex = option_numbers(s->options, "apex");
    if (apex.count == 0) return true;
    if (apex.count != 2 && apex.count != 3)
        return cli_fail_usage("--apex is '%s'; use X,Z or X,Y,Z", option_text(s->options, "apex"));
    grid->apex[0] = apex.values[0];
    grid->apex[1] = apex.count == 3 ? apex.values[1] : 0;
    grid->apex[2] = apex.values[apex.count - 1];
    return true;
}

static bool apply_points(const settings *s)
{
    const char *path = option_text(s->options, "points");
    point_table t;
    if (!path) return true;
    if (!point_table_read(path, TABLE_OF_POINTS, &t)) return false;
    s->source->grid.points = t.points;
    s->source->grid.point_count = t.count;
    return true;
}

static bool apply_pixel_tables(const settings *s)
{
    const char *flag = settings_any(s->options, "times weights");
    if (!flag) return true;
    const int64_t pixels = grid_pixels(&s->source->grid);
    if (pixels == 0)
        return cli_fail_usage("--%s needs the grid that it was made for; give each of its axes, "
                              "as in --x and --z, or --points",
                              flag);
    if (s->times.values && !settings_check_table(s, &s->times, pixels, "pixel")) return false;

    const char *path = option_text(s->options, "weights");
    number_table weights;
    if (!path) return true;
    if (!number_table_read(path, NULL, false, &weights)) return false;
    s->source->transmits.weights = weights.values;
    return settings_check_table(s, &weights, pixels, "pixel");
}

static bool take_grid(const settings *s)
{
    pentad_beamform_grid *grid = &s->source->grid;
    const bool is_stated = s->source->states & STATES_GRID;
    pentad_beamform_grid_kind kind = is_stated ? grid->kind : PENTAD_BEAMFORM_GRID_AUTO;
    if (!choose_grid_kind(s, &kind)) return false;
    const bool is_the_files = is_stated && kind == grid->kind;
    if (!is_the_files) pentad_beamform_grid_init(grid, sizeof *grid);
    if (!is_the_files && (s->source->is_beamformed || s->lack_count > 0)) /* No probe gives one. */
        memset(grid->apex, 0, sizeof grid->apex);
    grid->kind = kind;

    if (kind == PENTAD_BEAMFORM_GRID_CARTESIAN) {
        take_axis(s, "x", 1, &grid->x);
        take_axis(s, "y", 1, &grid->y);
        take_axis(s, "z", 1, &grid->z);
    }
    return (kind != PENTAD_BEAMFORM_GRID_SECTOR || apply_sector(s)) && apply_points(s) &&
           apply_pixel_tables(s);
}

static bool assume_f_number(source *from)
{
    pentad_beamform_options *o = &from->options;
    if (from->states & STATES_F_NUMBER) return true;
    const double usual = o->f_number;
    if (!cli_check(pentad_beamform_suggest_f_number(&from->probe, &from->transmits,
                                                    &from->recording, &from->grid, o, &o->f_number),
                   from->name))
        return false;
    report_note("assumed an f-number of %g%s; --f-number changes it", o->f_number,
                o->f_number < usual ? ", since the picture fans out from a flat probe" : "");
    return true;
}

bool settings_apply_grid(settings *s)
{
    source *from = s->source;
    if (!take_grid(s)) return false;
    if (s->lack_count > 0) return true;
    if (grid_pixels(&from->grid) == 0)
        report_note(
            "chose %s to cover the recording; --x and --z, or --azimuth and --range, change it",
            from->grid.kind == PENTAD_BEAMFORM_GRID_AUTO ? "a grid" : "the other axes");
    return cli_check(pentad_beamform_complete_grid(&from->probe, &from->transmits, &from->recording,
                                                   &from->options, &from->grid),
                     from->name) &&
           assume_f_number(from);
}

bool settings_label_images(settings *s)
{
    source *from = s->source;
    const option *const echo_tables[] = {beamform_probe_options, beamform_wave_options,
                                         beamform_method_options};
    const char *unused = settings_any(s->options, "transmits fs t0 bandwidth signal times weights");
    for (size_t k = 0; k < sizeof echo_tables / sizeof *echo_tables; k++)
        for (const option *o = echo_tables[k]; o->name; o++)
            if (option_given(s->options, o->name)) unused = o->name;
    if (unused)
        return cli_fail("%s: holds images, and --%s is for echoes; leave it out", from->name,
                        unused);

    /* For a sector, --x and --z are those of its scan conversion. */
    const bool is_sector = from->grid.kind == PENTAD_BEAMFORM_GRID_SECTOR;
    if (!settings_any(s->options, is_sector ? "azimuth range apex" : "x y z azimuth range points"))
        return true;
    const pentad_array stored = source_layout(from, from->frames);
    if (!take_grid(s)) return false;
    from->states |= STATES_GRID;
    const pentad_array labelled = source_layout(from, from->frames);
    return (stored.rank == labelled.rank &&
            memcmp(stored.shape, labelled.shape, sizeof stored.shape) == 0) ||
           cli_fail("%s: its images are %s, but the options' grid makes them %s; give each axis "
                    "with the count that it has",
                    from->name, cli_shape_text(&stored), cli_shape_text(&labelled));
}
