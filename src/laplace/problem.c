#include "laplace/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/array.h"

enum { DEFAULT_ITERATIONS = 500 };

/* Leaves room for indices to be rounded up to whole blocks of threads. */
static const int64_t most_cells = INT32_MAX - (1 << 20);

/* Products of a few such lengths stay far inside float64. */
static const double shortest_spacing = 1e-30, longest_spacing = 1e30;

void pentad_laplace_domain_init(pentad_laplace_domain *domain, size_t size)
{
    const pentad_laplace_domain defaults = {.spacing = {1, 1, 1}, .conductivity.constant = 1};
    pentad_export_struct(domain, size, &defaults, sizeof defaults);
}

void pentad_laplace_load_init(pentad_laplace_load *load, size_t size)
{
    const pentad_laplace_load defaults = {0};
    pentad_export_struct(load, size, &defaults, sizeof defaults);
}

void pentad_laplace_options_init(pentad_laplace_options *options, size_t size)
{
    const pentad_laplace_options defaults = {.residual = 1e-8,
                                             .max_iterations = DEFAULT_ITERATIONS};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

void pentad_laplace_report_init(pentad_laplace_report *report, size_t size)
{
    const pentad_laplace_report empty = {0};
    pentad_export_struct(report, size, &empty, sizeof empty);
}

void pentad_laplace_tortuosity_options_init(pentad_laplace_tortuosity_options *options, size_t size)
{
    const pentad_laplace_tortuosity_options defaults = {
        .max_iterations = DEFAULT_ITERATIONS, .spacing = {1, 1, 1}, .tolerance = 1e-5};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

void pentad_laplace_tortuosity_report_init(pentad_laplace_tortuosity_report *report, size_t size)
{
    const pentad_laplace_tortuosity_report empty = {0};
    pentad_export_struct(report, size, &empty, sizeof empty);
}

const char *pentad_laplace_side_name(int side)
{
    static const char *const names[] = {"x-", "x+", "y-", "y+", "z-", "z+"};
    return names[side];
}

pentad_laplace_cell_text pentad_laplace_indices(const pentad_laplace_domain *domain, int64_t cell)
{
    const int64_t columns = pentad_laplace_extent(domain, PENTAD_LAPLACE_AXIS_X);
    const int64_t rows = pentad_laplace_extent(domain, PENTAD_LAPLACE_AXIS_Y);
    char page[16] = "";
    if (domain->rank == 3) snprintf(page, sizeof page, "%d, ", (int)(cell / (rows * columns)));
    pentad_laplace_cell_text indices;
    snprintf(indices.text, sizeof indices.text, "[%s%d, %d]", page, (int)(cell / columns % rows),
             (int)(cell % columns));
    return indices;
}

pentad_status pentad_laplace_refuse_value(const pentad_laplace_domain *domain, int64_t cell,
                                          const char *name, double value, const char *advice)
{
    char number[32] = "NaN";
    if (!isnan(value)) snprintf(number, sizeof number, "%g", value);
    return pentad_fail(PENTAD_ERROR_DATA, "%s%s is %s; %s", name,
                       pentad_laplace_indices(domain, cell).text, number, advice);
}

pentad_status pentad_laplace_check_report(size_t size, const char *init)
{
    if (size >= sizeof size && size <= PENTAD_LARGEST_STRUCT) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "report->size is %zu; fill the report with %s()",
                       size, init);
}

pentad_status pentad_laplace_check_cells(const pentad_laplace_domain *domain,
                                         const pentad_array *array, const char *name)
{
    if (!array) return PENTAD_OK;
    PENTAD_TRY(pentad_check_array(array, name, PENTAD_REAL_TYPES));
    return pentad_check_shape(array, name, domain->rank, domain->shape);
}

pentad_status pentad_laplace_check_result(const pentad_laplace_domain *domain,
                                          const pentad_array *array, const char *name)
{
    if (!array) return PENTAD_OK;
    PENTAD_TRY(pentad_check_output(array, name, PENTAD_FLOAT_TYPES));
    return pentad_check_shape(array, name, domain->rank, domain->shape);
}

pentad_status pentad_laplace_check_apart(const pentad_laplace_domain *domain,
                                         const pentad_laplace_load *load, const pentad_array *array,
                                         const char *name)
{
    PENTAD_TRY(pentad_check_apart(array, name, domain->conductivity.array, "conductivity"));
    PENTAD_TRY(pentad_check_apart(array, name, domain->fixed, "fixed"));
    PENTAD_TRY(pentad_check_apart(array, name, load->fixed, "fixed"));
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++) {
        PENTAD_TRY(
            pentad_check_apart(array, name, domain->transfer[side].array, "a side's transfer"));
        PENTAD_TRY(pentad_check_apart(array, name, load->sides[side].array, "a side's values"));
    }
    return pentad_check_apart(array, name, load->source.array, "source");
}

static pentad_status check_constant(const pentad_laplace_values *values, const char *name,
                                    bool may_be_negative)
{
    if (values->array || (isfinite(values->constant) && (may_be_negative || values->constant >= 0)))
        return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is %g; use a finite number%s", name,
                       values->constant, may_be_negative ? "" : ", 0 or more");
}

static pentad_status check_faces(const pentad_laplace_domain *domain, int side,
                                 const pentad_laplace_values *values, const char *what,
                                 bool may_be_negative)
{
    char name[32];
    snprintf(name, sizeof name, "the %s of side %s", what, pentad_laplace_side_name(side));
    if (!values->array) return check_constant(values, name, may_be_negative);

    const int across = domain->rank - 1 - side / 2;
    const int64_t shape[] = {domain->shape[across == 0], domain->shape[across == 2 ? 1 : 2]};
    PENTAD_TRY(pentad_check_array(values->array, name, PENTAD_REAL_TYPES));
    return pentad_check_shape(values->array, name, domain->rank - 1, shape);
}

static bool is_zero(const pentad_laplace_values *values)
{
    return !values->array && values->constant == 0;
}

static pentad_status check_box(const pentad_laplace_domain *domain)
{
    if (domain->rank != 2 && domain->rank != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the grid has rank %d; use 2 or 3", domain->rank);
    double cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t extent = pentad_laplace_extent(domain, axis);
        const double spacing = domain->spacing[axis];
        if (extent < 1)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "the grid has %" PRId64 " cells along %c; use 1 or more", extent,
                               'x' + axis);
        if (!(spacing >= shortest_spacing && spacing <= longest_spacing))
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "the spacing along %c is %g; use a length from %g to %g", 'x' + axis,
                               spacing, shortest_spacing, longest_spacing);
        cells *= (double)extent;
    }
    if (cells > (double)most_cells)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the grid has %.4g cells; the most is %" PRId64 ", about 1290 cubed",
                           cells, most_cells);
    return PENTAD_OK;
}

static pentad_status check_side(const pentad_laplace_domain *domain, int side)
{
    const pentad_laplace_condition condition = domain->sides[side];
    const char *name = pentad_laplace_side_name(side);
    if ((unsigned)condition > PENTAD_LAPLACE_CONDITION_GHOST)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "side %s has condition %d; use a pentad_laplace_condition", name,
                           (int)condition);
    if (side / 2 >= domain->rank && condition != PENTAD_LAPLACE_CONDITION_INSULATED)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "a 2D grid has no side %s; use x and y", name);
    if (condition == PENTAD_LAPLACE_CONDITION_PERIODIC && domain->sides[side ^ 1] != condition)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "side %s is periodic, so %s must be too", name,
                           pentad_laplace_side_name(side ^ 1));
    if (condition == PENTAD_LAPLACE_CONDITION_ROBIN)
        return check_faces(domain, side, &domain->transfer[side], "transfer", false);
    if (is_zero(&domain->transfer[side])) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "side %s has a transfer, which only Robin sides take",
                       name);
}

pentad_status pentad_laplace_take_domain(const pentad_laplace_domain *given,
                                         pentad_laplace_domain *domain)
{
    if (!given) return pentad_fail(PENTAD_ERROR_ARGUMENT, "domain is NULL");
    pentad_laplace_domain_init(domain, sizeof *domain);
    PENTAD_TRY(pentad_copy_options(domain, sizeof *domain, given));
    PENTAD_TRY(check_box(domain));
    if ((unsigned)domain->fixed_rule > PENTAD_LAPLACE_FIXED_RULE_CENTER)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "fixed_rule is %d; use a pentad_laplace_fixed_rule",
                           (int)domain->fixed_rule);
    PENTAD_TRY(check_constant(&domain->conductivity, "conductivity", false));
    PENTAD_TRY(pentad_laplace_check_cells(domain, domain->conductivity.array, "conductivity"));
    PENTAD_TRY(pentad_laplace_check_cells(domain, domain->fixed, "fixed"));
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++) PENTAD_TRY(check_side(domain, side));
    return PENTAD_OK;
}

pentad_status pentad_laplace_take_load(const pentad_laplace_domain *domain, bool has_fixed,
                                       const pentad_laplace_load *given, pentad_laplace_load *load)
{
    pentad_laplace_load_init(load, sizeof *load);
    PENTAD_TRY(pentad_copy_options(load, sizeof *load, given));
    PENTAD_TRY(check_constant(&load->source, "source", true));
    PENTAD_TRY(pentad_laplace_check_cells(domain, load->source.array, "source"));
    if (has_fixed && !load->fixed)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the load's fixed is NULL, and the domain's is not; give the values");
    PENTAD_TRY(pentad_laplace_check_cells(domain, load->fixed, "fixed"));
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++) {
        if (is_zero(&load->sides[side])) continue;
        const pentad_laplace_condition condition = domain->sides[side];
        if (condition == PENTAD_LAPLACE_CONDITION_INSULATED ||
            condition == PENTAD_LAPLACE_CONDITION_PERIODIC)
            return pentad_fail(PENTAD_ERROR_ARGUMENT, "side %s is %s, and takes no value",
                               pentad_laplace_side_name(side),
                               condition == PENTAD_LAPLACE_CONDITION_PERIODIC ? "periodic"
                                                                              : "insulated");
        PENTAD_TRY(check_faces(domain, side, &load->sides[side], "value", true));
    }
    return PENTAD_OK;
}

static pentad_status check_iterations(int max_iterations)
{
    if (max_iterations >= 0) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "max_iterations is %d; use 0 or more",
                       max_iterations);
}

pentad_status pentad_laplace_take_options(const pentad_laplace_options *given,
                                          pentad_laplace_options *options)
{
    pentad_laplace_options_init(options, sizeof *options);
    PENTAD_TRY(pentad_copy_options(options, sizeof *options, given));
    if (!(options->residual > 0 && options->residual < 1))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "residual is %g; use a number between 0 and 1",
                           options->residual);
    if (options->reserved[0] || options->reserved[1] || options->reserved[2])
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "reserved is not 0; leave it so");
    return check_iterations(options->max_iterations);
}

pentad_status pentad_laplace_take_sample(const pentad_array *conductivity,
                                         const pentad_laplace_tortuosity_options *given,
                                         pentad_laplace_tortuosity_options *options,
                                         pentad_laplace_domain *domain, pentad_laplace_load *load)
{
    PENTAD_TRY(pentad_check_array(conductivity, "conductivity", PENTAD_REAL_TYPES));
    pentad_laplace_tortuosity_options_init(options, sizeof *options);
    PENTAD_TRY(pentad_copy_options(options, sizeof *options, given));

    pentad_laplace_domain_init(domain, sizeof *domain);
    domain->rank = conductivity->rank;
    domain->conductivity.array = conductivity;
    for (int k = 0; k < 3; k++) {
        domain->shape[k] = k < domain->rank ? conductivity->shape[k] : 0;
        domain->spacing[k] = options->spacing[k];
    }
    PENTAD_TRY(check_box(domain));
    if ((unsigned)options->axis >= (unsigned)domain->rank)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "axis is %d; a %dD sample has %s",
                           (int)options->axis, domain->rank,
                           domain->rank == 2 ? "x (0) and y (1)" : "x (0), y (1) and z (2)");
    if (!(options->tolerance >= 1e-12 && options->tolerance <= 0.1))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "tolerance is %g; use 1e-12 to 0.1",
                           options->tolerance);

    const int inlet = 2 * (int)options->axis;
    domain->sides[inlet] = domain->sides[inlet + 1] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    pentad_laplace_load_init(load, sizeof *load);
    load->sides[inlet].constant = 1;
    return check_iterations(options->max_iterations);
}
