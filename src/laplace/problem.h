/* A caller's domain, load and options, completed and checked but for the values in their arrays. */
#ifndef PENTAD_LAPLACE_PROBLEM_H
#define PENTAD_LAPLACE_PROBLEM_H

#include <pentad/laplace.h>

#include "core/base.h"

PENTAD_BEGIN_C

/* The largest residual that `allow_rounding` accepts. */
#define PENTAD_LAPLACE_MOST_ROUNDING 1e-4

pentad_status pentad_laplace_take_domain(const pentad_laplace_domain *given,
                                         pentad_laplace_domain *domain);

/* `given` may be NULL in these three. */
pentad_status pentad_laplace_take_load(const pentad_laplace_domain *domain, bool has_fixed,
                                       const pentad_laplace_load *given, pentad_laplace_load *load);
pentad_status pentad_laplace_take_options(const pentad_laplace_options *given,
                                          pentad_laplace_options *options);

/* Also gives the problem that a sample stands for. */
pentad_status pentad_laplace_take_sample(const pentad_array *conductivity,
                                         const pentad_laplace_tortuosity_options *given,
                                         pentad_laplace_tortuosity_options *options,
                                         pentad_laplace_domain *domain, pentad_laplace_load *load);

/* An input or an output with a value for each cell. NULL passes. */
pentad_status pentad_laplace_check_cells(const pentad_laplace_domain *domain,
                                         const pentad_array *array, const char *name);
pentad_status pentad_laplace_check_result(const pentad_laplace_domain *domain,
                                          const pentad_array *array, const char *name);

/* Refuses an array that overlaps any of the problem's, which must be read whole beside it. */
pentad_status pentad_laplace_check_apart(const pentad_laplace_domain *domain,
                                         const pentad_laplace_load *load, const pentad_array *array,
                                         const char *name);

/* Refuses a report that its init call, `init`, has not filled. */
pentad_status pentad_laplace_check_report(size_t size, const char *init);

typedef struct pentad_laplace_cell_text {
    char text[48];
} pentad_laplace_cell_text;

/* "[row, column]" or "[page, row, column]", of a cell counted in C order. */
pentad_laplace_cell_text pentad_laplace_indices(const pentad_laplace_domain *domain, int64_t cell);

/* PENTAD_ERROR_DATA, as "name[row, column] is value; advice". */
pentad_status pentad_laplace_refuse_value(const pentad_laplace_domain *domain, int64_t cell,
                                          const char *name, double value, const char *advice);

/* "x-", "x+", ... */
const char *pentad_laplace_side_name(int side);

PENTAD_END_C

/* Cells along an axis, which is 1 for the z of a sheet. */
static inline int64_t pentad_laplace_extent(const pentad_laplace_domain *domain, int axis)
{
    return axis < domain->rank ? domain->shape[domain->rank - 1 - axis] : 1;
}

static inline int64_t pentad_laplace_cell_count(const pentad_laplace_domain *domain)
{
    return domain->shape[0] * domain->shape[1] *
           pentad_laplace_extent(domain, PENTAD_LAPLACE_AXIS_Z);
}

#endif
