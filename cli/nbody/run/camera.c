#include "nbody/run/camera.h"

#include <math.h>
#include <string.h>

#include "nbody/commands.h"
#include "nbody/unit_names.h"
#include "quantity.h"
#include "sorting.h"

const option camera_options[] = {
    {.name = "density",
     .kind = OPTION_TEXT,
     .value = "N|NX,NY",
     .help = "map the share of the mass in each of so many cells, across and up",
     .preset = "256"},
    {.name = "box",
     .kind = OPTION_TEXT,
     .value = "XMIN,XMAX[,YMIN,YMAX[,ZMIN,ZMAX]]",
     .help = "the map's edges across, up and in depth; else a box that fits the bodies at the "
             "start"},
    {.name = "view",
     .kind = OPTION_TEXT,
     .value = "xy|xz|yz|AZIMUTH,ELEVATION",
     .help = "the plane of the map, or the direction to look from, in degrees",
     .preset = "xy"},
    {.name = "types",
     .kind = OPTION_TEXT,
     .value = "TYPE,...",
     .help = "map only these types, as in disc,bulge; all bodies still move and pull"},
    {.name = "weight",
     .kind = OPTION_CHOICE,
     .value = "mass|number", /* In the order of MAP_OF_MASS and MAP_OF_NUMBER. */
     .help = "what a cell holds a share of; number shows massless bodies too",
     .preset = "mass"},
    {.name = "smooth",
     .kind = OPTION_NUMBER,
     .value = "CELLS",
     .help = "give each body a glow this wide, in pictures and films but not in arrays",
     .limit = OPTION_BETWEEN,
     .most = WIDEST_GLOW},
    {0}};

/* ---- Options ---- */

/* Gives how many numbers there are between commas or colons, or 0 if anything else is. */
static int read_numbers(const char *text, const char *unit, int most, double *numbers)
{
    for (int count = 0; count < most; count++) {
        const size_t length = strcspn(text, ",:");
        quantity number;
        if (!parse_quantity(cli_format("%.*s", (int)length, text), unit, &number)) break;
        numbers[count] = number.value;
        if (!text[length]) return count + 1;
        text += length + 1;
    }
    return 0;
}

static bool choose_cells(const char *text, pentad_nbody_grid *grid)
{
    const char *rest = text, *across = option_next_field(&rest, ',');
    bool ok =
        parse_count(across, &grid->cells[0]) && parse_count(rest ? rest : across, &grid->cells[1]);
    for (int axis = 0; axis < 2; axis++)
        ok = ok && grid->cells[axis] >= 1 && grid->cells[axis] <= MOST_CELLS;
    return ok ||
           cli_fail_usage("--density is '%s'; use N or NX,NY, each from 1 to %d", text, MOST_CELLS);
}

static double height_over_width(const pentad_nbody_grid *grid)
{
    return (double)grid->cells[1] / (double)grid->cells[0];
}

static bool choose_box(const char *text, pentad_nbody_grid *grid)
{
    double edges[3][2] = {{0}, {0}, {-INFINITY, INFINITY}}, numbers[6];
    const int count = read_numbers(text, NULL, 6, numbers);
    if (count == 0 || count % 2 != 0)
        return cli_fail_usage("--box is '%s'; use XMIN,XMAX,YMIN,YMAX, then ZMIN,ZMAX for a slab, "
                              "or MIN,MAX for both axes",
                              text);
    memcpy(edges, numbers, (size_t)count * sizeof *numbers);
    if (count == 2) { /* The cells stay square. */
        const double trim = (edges[0][1] - edges[0][0]) * (1 - height_over_width(grid)) / 2;
        edges[1][0] = edges[0][0] + trim;
        edges[1][1] = edges[0][1] - trim;
    }
    for (int axis = 0; axis < 3; axis++) {
        grid->low[axis] = edges[axis][0];
        grid->high[axis] = edges[axis][1];
        if (grid->low[axis] >= grid->high[axis])
            return cli_fail_usage("--box runs from %g to %g in %c; put the lower edge first",
                                  grid->low[axis], grid->high[axis], "xyz"[axis]);
    }
    return true;
}

/* Exact at right angles, where a body on the edge of a cell must stay there. */
static double sine(double degrees)
{
    const double value = sin(degrees * M_PI / 180);
    return fmod(degrees, 90) == 0 ? round(value) : value;
}

static bool choose_direction(const char *text, pentad_nbody_grid *grid)
{
    static const char *const orders[] = {"xyz", "xzy", "yzx"};
    for (size_t k = 0; k < sizeof orders / sizeof *orders; k++) {
        if (strlen(text) != 2 || strncmp(text, orders[k], 2) != 0) continue;
        memset(grid->axes, 0, sizeof grid->axes);
        for (int axis = 0; axis < 3; axis++) grid->axes[axis][orders[k][axis] - 'x'] = 1;
        return true;
    }
    double angles[2];
    if (read_numbers(text, "deg", 2, angles) != 2)
        return cli_fail_usage("--view is '%s'; use xy, xz, yz, or AZIMUTH,ELEVATION in degrees",
                              text);
    const double sin_a = sine(angles[0]), cos_a = sine(angles[0] + 90);
    const double sin_e = sine(angles[1]), cos_e = sine(angles[1] + 90);
    const double axes[3][3] = {{-sin_a, cos_a, 0},
                               {-sin_e * cos_a, -sin_e * sin_a, cos_e},
                               {cos_e * cos_a, cos_e * sin_a, sin_e}};
    memcpy(grid->axes, axes, sizeof axes);
    return true;
}

static bool choose_types(const char *list, uint64_t *types)
{
    for (const char *word; (word = option_next_field(&list, ','));) {
        int type;
        if (!body_type_parse("--types", word, &type)) return false;
        *types |= UINT64_C(1) << type;
    }
    return true;
}

bool camera_choose(const cli_job *job, bool is_wanted, map_camera *out)
{
    const option_values *options = job->options;
    *out = (map_camera){0};
    if (!is_wanted && !option_given(options, "density")) {
        for (const option *o = camera_options; o->name; o++)
            if (option_given(options, o->name))
                return cli_fail_usage(
                    "--%s is for a density map, which needs -o density=FILE, a film or --density N",
                    o->name);
        return true;
    }
    out->glow = option_number(options, "smooth");
    out->quantity = nbody_uses_com4521(job) && !option_given(options, "weight")
                        ? MAP_OF_ACTIVITY
                        : option_choice(options, "weight");
    pentad_nbody_grid_init(&out->grid, sizeof out->grid);
    return choose_cells(option_text(options, "density"), &out->grid) &&
           (!option_given(options, "box") || choose_box(option_text(options, "box"), &out->grid)) &&
           choose_direction(option_text(options, "view"), &out->grid) &&
           choose_types(option_text(options, "types"), &out->types);
}

/* ---- Bodies ---- */

static bool is_drawn(const map_camera *camera, const bodies *b, int64_t row)
{
    return camera->types == 0 || camera->types >> body_type(b, row) & 1;
}

/* The library maps all bodies, so those that are not drawn weigh nothing. */
static bool weigh_by_type(map_camera *camera, const bodies *b)
{
    if (!b->types) return cli_fail("%s: has no types; leave --types out", b->name);
    if (!cli_array(PENTAD_FLOAT64, 1, &b->count, &camera->weights)) return false;
    double *weights = camera->weights.data;
    int64_t drawn = 0;
    for (int64_t row = 0; row < b->count; row++) {
        if (!is_drawn(camera, b, row)) continue;
        weights[row] = camera->quantity == MAP_OF_MASS ? b->rows[row][BODY_M] : 1;
        drawn++;
    }
    return drawn > 0 || cli_fail("%s: has no bodies of the --types to map; pentad nbody info "
                                 "lists its types",
                                 b->name);
}

bool camera_begin(map_camera *camera, const bodies *b)
{
    if (!camera_is_on(camera)) return true;
    pentad_nbody_grid *grid = &camera->grid;
    grid->size = sizeof *grid;
    grid->weight = camera->quantity == MAP_OF_MASS || camera->types != 0
                       ? PENTAD_NBODY_WEIGHT_MASS
                       : PENTAD_NBODY_WEIGHT_NUMBER;
    camera->weights = b->masses;
    camera->length_unit = bodies_have_units(b) ? body_length_text(b->units.length) : NULL;
    return (camera->types == 0 || weigh_by_type(camera, b)) &&
           cli_array(PENTAD_FLOAT64, 2, (int64_t[]){grid->cells[1], grid->cells[0]}, &camera->map);
}

/* ---- The automatic box ---- */

/* Where the drawn bodies lie along an axis, but for the strays at each end. */
static bool find_range(const map_camera *camera, const bodies *b, int axis, body_range *out)
{
    double *places = cli_alloc(b->count, sizeof *places);
    if (!places) return false;
    const double *along = camera->grid.axes[axis];
    int64_t count = 0;
    for (int64_t row = 0; row < b->count; row++) {
        const double *position = &b->rows[row][BODY_X];
        if (is_drawn(camera, b, row))
            places[count++] =
                along[0] * position[0] + along[1] * position[1] + along[2] * position[2];
    }
    sort_doubles(places, count);
    const int64_t strays = count / 50;
    *out = count > 0 ? (body_range){places[strays], places[count - 1 - strays]} : (body_range){0};
    cli_free(places);
    return true;
}

bool camera_fit_box(const cli_job *job, map_camera *camera, const bodies *b)
{
    const double room_to_move = 1.3;

    if (!camera_is_on(camera) || option_given(job->options, "box") || nbody_uses_com4521(job))
        return true;
    pentad_nbody_grid *grid = &camera->grid;
    const double shape[2] = {1, height_over_width(grid)};
    double centre[2], reach = 0;
    for (int axis = 0; axis < 2; axis++) {
        body_range range;
        if (!find_range(camera, b, axis, &range)) return false;
        centre[axis] = (range.least + range.most) / 2;
        reach = fmax(reach, room_to_move * (range.most - range.least) / 2 / shape[axis]);
    }
    const double remoteness = fmax(fabs(centre[0]), fabs(centre[1]));
    if (reach <= 1e-9 * remoteness) reach = fmax(remoteness, 1);

    /* Round numbers, which are easy to adjust in a --box. */
    const double unit = pow(10, floor(log10(reach * fmin(shape[1], 1))) - 1);
    reach = unit * ceil(reach / unit);
    for (int axis = 0; axis < 2; axis++) {
        grid->low[axis] = unit * round(centre[axis] / unit) - reach * shape[axis];
        grid->high[axis] = unit * round(centre[axis] / unit) + reach * shape[axis];
    }
    report_note("the map's box, %.10g,%.10g,%.10g,%.10g, fits the bodies at the start; --box sets "
                "another",
                grid->low[0], grid->high[0], grid->low[1], grid->high[1]);
    return true;
}
