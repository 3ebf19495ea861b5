#include "sides.h"

#include <math.h>

#include "arena.h"
#include "cells.h"
#include "error.h"
#include "formats/text.h"

const char *side_name(int side)
{
    static const char *const names[] = {"x-", "x+", "y-", "y+", "z-", "z+"};
    return names[side];
}

typedef struct side_setting {
    const char *text; /* The whole argument. */
    int breadth;      /* How many sides it names. A narrower setting beats a broader one. */
    pentad_laplace_condition condition;
    const char *transfer, *value; /* A number or a file; NULL if the condition takes none. */
} side_setting;

static bool parse_condition(const char *text, side_setting *out)
{
    static const struct {
        const char *name;
        pentad_laplace_condition condition;
        int values;
    } kinds[] = {{"insulated", PENTAD_LAPLACE_CONDITION_INSULATED, 0},
                 {"periodic", PENTAD_LAPLACE_CONDITION_PERIODIC, 0},
                 {"dirichlet", PENTAD_LAPLACE_CONDITION_DIRICHLET, 1},
                 {"ghost", PENTAD_LAPLACE_CONDITION_GHOST, 1},
                 {"neumann", PENTAD_LAPLACE_CONDITION_NEUMANN, 1},
                 {"robin", PENTAD_LAPLACE_CONDITION_ROBIN, 2}};

    const table_text name = text_of(option_next_field(&text, ':'));
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        if (!text_is(name, kinds[k].name)) continue;
        out->condition = kinds[k].condition;
        if (kinds[k].values == 2) out->transfer = option_next_field(&text, ':');
        if (kinds[k].values >= 1) out->value = option_next_field(&text, ':');
        return !text && (kinds[k].values == 0 || (out->value && *out->value)) &&
               (!out->transfer || *out->transfer);
    }
    return false;
}

/* Gives how many sides the name means, from `*first`, or 0. */
static int parse_sides(const char *name, int rank, int *first)
{
    *first = 0;
    if (text_is(text_of(name), "all")) return 2 * rank;
    const int axis = ascii_lower(*name) - 'x';
    if (axis < 0 || axis > 2) return 0;
    *first = 2 * axis + (name[1] == '+');
    if (!name[1]) return 2;
    return (name[1] == '-' || name[1] == '+') && !name[2];
}

static bool add_setting(const char *text, int rank, side_setting settings[PENTAD_LAPLACE_SIDES])
{
    const char *condition = text, *name = option_next_field(&condition, '=');
    int first;
    side_setting setting = {.text = text, .breadth = parse_sides(name, rank, &first)};
    if (!setting.breadth || !condition)
        return cli_fail_usage(
            "--side is '%s'; use such as x-=dirichlet:1, where the side is x-, x+, y-, y+, "
            "z- or z+, an axis for both its sides, or all",
            text);
    if (!parse_condition(condition, &setting))
        return cli_fail_usage("--side is '%s'; the conditions are dirichlet:U, ghost:U, neumann:Q, "
                              "robin:H:U, periodic and insulated",
                              text);
    if (first >= 2 * rank)
        return cli_fail_usage("--side is '%s', but the grid is 2D; use x and y", text);

    for (int side = first; side < first + setting.breadth; side++) {
        if (settings[side].breadth == setting.breadth)
            return cli_fail_usage("--side sets %s twice; keep one", side_name(side));
        if (!settings[side].text || settings[side].breadth > setting.breadth)
            settings[side] = setting;
    }
    return true;
}

static bool read_faces(const char *path, const pentad_laplace_domain *domain, int side,
                       pentad_array *faces)
{
    if (!cells_read_faces(path, faces)) return false;
    const pentad_array cells = pentad_array_view(NULL, PENTAD_UINT8, domain->rank, domain->shape);
    const pentad_array wanted = pentad_array_select(&cells, domain->rank - 1 - side / 2, 0);

    /* A table's one row or column is a vector. */
    if (wanted.rank == 1 && faces->rank == 2 && (faces->shape[0] == 1 || faces->shape[1] == 1))
        *faces = pentad_array_select(faces, faces->shape[0] == 1 ? 0 : 1, 0);
    const grid_box box = box_of_shape(wanted.rank, wanted.shape);
    return box_has_shape(&box, faces) ||
           cli_fail("%s: has shape %s, but side %s has %s faces; give each one a value", path,
                    cli_shape_text(faces), side_name(side), cli_shape_text(&wanted));
}

static bool read_values(const char *text, const pentad_laplace_domain *domain, int side,
                        pentad_laplace_values *out)
{
    if (!text) return true;
    if (cells_parse_constant(text, &out->constant))
        return isfinite(out->constant) ||
               cli_fail_usage("--side gives %s the value %s; use a finite number", side_name(side),
                              text);
    pentad_array *faces = cli_alloc(1, sizeof *faces);
    *out = (pentad_laplace_values){.array = faces};
    return faces && read_faces(text, domain, side, faces);
}

bool sides_read(const option_values *options, pentad_laplace_domain *domain,
                pentad_laplace_load *load)
{
    side_setting settings[PENTAD_LAPLACE_SIDES] = {0};
    for (int k = 0; option_text_at(options, "side", k); k++)
        if (!add_setting(option_text_at(options, "side", k), domain->rank, settings)) return false;

    for (int side = 0; side < 2 * domain->rank; side++) {
        const side_setting *own = &settings[side], *opposite = &settings[side ^ 1];
        if (opposite->condition == PENTAD_LAPLACE_CONDITION_PERIODIC) {
            if (own->condition != PENTAD_LAPLACE_CONDITION_PERIODIC && own->text &&
                own->breadth <= opposite->breadth)
                return cli_fail_usage("--side %s joins %s to %s, which cannot also be '%s'",
                                      opposite->text, side_name(side ^ 1), side_name(side),
                                      own->text);
            own = opposite;
        }
        domain->sides[side] = own->condition;
        if (!read_values(own->transfer, domain, side, &domain->transfer[side]) ||
            !read_values(own->value, domain, side, &load->sides[side]))
            return false;
        if (domain->transfer[side].constant < 0)
            return cli_fail_usage("--side is '%s'; use an H of 0 or more", own->text);
    }
    return true;
}
