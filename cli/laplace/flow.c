#include "flow.h"

#include <math.h>

#include "arena.h"
#include "sides.h"

static void report_outflow(const solution *s, const pentad_laplace_report *report)
{
    json_t *outflow = json_object();
    const char *line = "";
    for (int side = 0; side < 2 * s->domain.rank; side++) {
        json_object_set_new(outflow, side_name(side), report_number(report->outflow[side]));
        if (s->domain.sides[side] != PENTAD_LAPLACE_CONDITION_INSULATED)
            line = cli_format("%s, %s %.7g", line, side_name(side), report->outflow[side]);
    }
    report_value("outflow", outflow);
    if (*line) report_line("outflow: %s", line + 2);
}

static bool is_held_evenly(const solution *s, int side)
{
    const pentad_laplace_condition condition = s->domain.sides[side];
    return (condition == PENTAD_LAPLACE_CONDITION_DIRICHLET ||
            condition == PENTAD_LAPLACE_CONDITION_GHOST) &&
           !s->load.sides[side].array;
}

int flow_driven_axis(const solution *s)
{
    if (s->load.fixed || s->load.source.array || s->load.source.constant != 0) return -1;
    int driven = -1;
    for (int side = 0; side < 2 * s->domain.rank; side++) {
        const pentad_laplace_condition condition = s->domain.sides[side];
        const pentad_laplace_values value = s->load.sides[side];
        const bool is_passive =
            condition == PENTAD_LAPLACE_CONDITION_INSULATED ||
            condition == PENTAD_LAPLACE_CONDITION_PERIODIC ||
            (condition == PENTAD_LAPLACE_CONDITION_NEUMANN && !value.array && !value.constant);
        if (is_passive) continue;
        if (!is_held_evenly(s, side) || !is_held_evenly(s, side ^ 1) ||
            value.constant == s->load.sides[side ^ 1].constant ||
            (driven >= 0 && driven != side / 2))
            return -1;
        driven = side / 2;
    }
    return driven;
}

/* A tortuosity reports a blockage before its first iteration. It knows no periodic sides. */
static bool is_blocked(pentad_context *ctx, const solution *s, int axis)
{
    if (!s->domain.conductivity.array) return s->domain.conductivity.constant == 0;
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++)
        if (s->domain.sides[side] == PENTAD_LAPLACE_CONDITION_PERIODIC) return false;
    pentad_laplace_tortuosity_options options;
    pentad_laplace_tortuosity_options_init(&options, sizeof options);
    options.axis = (pentad_laplace_axis)axis;
    options.max_iterations = 0;
    pentad_laplace_tortuosity_report found;
    pentad_laplace_tortuosity_report_init(&found, sizeof found);
    return pentad_laplace_tortuosity(ctx, s->domain.conductivity.array, &options, NULL, &found) ==
               PENTAD_OK &&
           found.blockage != PENTAD_LAPLACE_BLOCKAGE_OPEN;
}

/* The dissipation gives the current far better than either outflow, so it shows their error. */
static double conductance_along(pentad_context *ctx, const solution *s, int axis,
                                const pentad_laplace_report *report)
{
    const double tolerable = 1e-4;
    const int low = 2 * axis, high = low + 1;
    const double drop = s->load.sides[low].constant - s->load.sides[high].constant;
    const double current = report->dissipation / drop;
    const double miss =
        fmax(fabs(report->outflow[high] - current), fabs(report->outflow[low] + current));
    if (miss < tolerable * fabs(current)) return current / drop;
    if (is_blocked(ctx, s, axis)) {
        report_note("no path joins side %s to %s, so nothing flows", side_name(low),
                    side_name(high));
        return 0;
    }
    report_note("the outflows should be %.7g, and miss by up to %.2g; a lower --residual may help",
                fabs(current), miss);
    return current / drop;
}

static void report_conductance(const solution *s, int axis, double conductance)
{
    const grid_box *box = &s->view.box;
    const int low = 2 * axis, high = low + 1;
    const int ghosts = (s->domain.sides[low] == PENTAD_LAPLACE_CONDITION_GHOST) +
                       (s->domain.sides[high] == PENTAD_LAPLACE_CONDITION_GHOST);
    const double length = ((double)box_extent(box, axis) + 0.5 * ghosts) * box->spacing[axis];
    double area = 1;
    for (int other = 0; other < 3; other++)
        if (other != axis) area *= (double)box_extent(box, other) * box->spacing[other];

    const double effective = conductance * length / area;
    const char letter[] = {axis_letter(axis), '\0'};
    report_line("along %s: effective conductivity %.9g, conductance %.9g", letter, effective,
                conductance);
    report_value("conductance", report_number(conductance));
    report_value("effective_conductivity", json_pack("{so}", letter, report_number(effective)));
}

static bool note_short(const solution *s, int side)
{
    const int across = s->domain.rank - 1 - side / 2;
    const pentad_laplace_values *held = &s->load.sides[side];
    pentad_array cells = pentad_array_select(s->load.fixed, across,
                                             side % 2 ? s->domain.shape[across] - 1 : 0),
                 faces = {0};
    if (!cli_array_as(&cells, PENTAD_FLOAT64, &cells) ||
        (held->array && !cli_array_as(held->array, PENTAD_FLOAT64, &faces)))
        return false;
    for (int64_t face = 0; face < pentad_array_count(&cells); face++) {
        const double electrode = ((const double *)cells.data)[face];
        const double value = faces.data ? ((const double *)faces.data)[face] : held->constant;
        if (isnan(electrode) || electrode == value) continue;
        report_note(
            "an electrode at %g touches side %s, at %g; what flows through that short is left out",
            electrode, side_name(side), value);
        break;
    }
    return true;
}

bool flow_report(pentad_context *ctx, const solution *s, const pentad_laplace_report *report)
{
    report_outflow(s, report);
    const int axis = flow_driven_axis(s);
    if (axis >= 0) report_conductance(s, axis, conductance_along(ctx, s, axis, report));
    if (!s->load.fixed || s->domain.fixed_rule != PENTAD_LAPLACE_FIXED_RULE_SURFACE) return true;
    for (int side = 0; side < 2 * s->domain.rank; side++)
        if (s->domain.sides[side] == PENTAD_LAPLACE_CONDITION_DIRICHLET && !note_short(s, side))
            return false;
    return true;
}
