#include "nbody/bodies.h"

#include <inttypes.h>

bool bodies_alloc(int64_t count, int dimensions, bodies *out)
{
    *out = (bodies){.count = count};
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){count, BODY_COLUMNS}, &out->all)) return false;
    out->rows = out->all.data;
    out->masses = pentad_array_select(&out->all, 1, BODY_M);
    bodies_set_dimensions(out, dimensions);
    return true;
}

void bodies_set_dimensions(bodies *b, int dimensions)
{
    b->dimensions = dimensions;
    b->positions = pentad_array_slice(&b->all, 1, BODY_X, dimensions);
    b->velocities = pentad_array_slice(&b->all, 1, BODY_VX, dimensions);
}

bool bodies_add(bodies *b, unsigned which)
{
    if (which & WITH_IDS) b->ids = cli_alloc(b->count, sizeof *b->ids);
    if (which & WITH_TYPES) b->types = cli_alloc(b->count, sizeof *b->types);
    if (which & WITH_SOFTENINGS) b->softenings = cli_alloc(b->count, sizeof *b->softenings);
    return cli_exit_status() != CLI_EXIT_FAILED;
}

void bodies_truncate(bodies *b, int64_t count)
{
    b->count = b->all.shape[0] = b->masses.shape[0] = count;
    bodies_set_dimensions(b, b->dimensions);
}

const char *bodies_describe(const bodies *b)
{
    return cli_format("%" PRId64 " %s in %dD", b->count, b->count == 1 ? "body" : "bodies",
                      b->dimensions);
}

const char *body_kernel_name(pentad_nbody_kernel kernel)
{
    return kernel == PENTAD_NBODY_KERNEL_SPLINE ? "spline" : "plummer";
}

const char *body_range_text(body_range range)
{
    return range.least == range.most ? cli_format("%.12g", range.most)
                                     : cli_format("%.12g to %.12g", range.least, range.most);
}

body_range bodies_softening(const bodies *b)
{
    body_range range = {0};
    for (int64_t row = 0; b->softenings && row < b->count; row++)
        body_range_add(&range, b->softenings[row], row == 0);
    return range;
}

void bodies_extent(const bodies *b, body_range extent[3])
{
    for (int axis = 0; axis < 3; axis++) extent[axis] = (body_range){0};
    for (int64_t row = 0; row < b->count; row++)
        for (int axis = 0; axis < 3; axis++)
            body_range_add(&extent[axis], b->rows[row][BODY_X + axis], row == 0);
}

void report_first_rows(const pentad_array *matrix, const char *const *headings)
{
    enum { MOST_SHOWN = 5 };

    const int64_t rows = matrix->shape[0], columns = matrix->shape[1];
    const double *values = matrix->data;
    for (int64_t row = -1; row < rows && row < MOST_SHOWN; row++) {
        const char *line = "";
        for (int64_t k = 0; k < columns; k++)
            line = row < 0 ? cli_format("%s%14s", line, headings[k])
                           : cli_format("%s%14.7g", line, values[row * columns + k]);
        report_line("%s", line);
    }
    if (rows > MOST_SHOWN)
        report_line("and %" PRId64 " more; -o FILE writes them all", rows - MOST_SHOWN);
}
