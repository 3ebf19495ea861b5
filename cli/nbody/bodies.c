#include "nbody/bodies.h"

#include <inttypes.h>

static const char *const body_headings[] = {"m", "x", "y", "z", "vx", "vy", "vz"};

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

const char *bodies_describe(const bodies *b)
{
    return cli_format("%" PRId64 " %s in %dD", b->count, b->count == 1 ? "body" : "bodies",
                      b->dimensions);
}

static void report_first_rows(const pentad_array *matrix, const char *const *headings)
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

bool deliver_rows(cli_job *job, const char *result, const pentad_array *matrix,
                  const char *const *headings)
{
    if (!job_wants(job, result, FORMAT_ARRAY | FORMAT_TABLE)) {
        report_first_rows(matrix, headings);
        return true;
    }
    table_column columns[BODY_COLUMNS];
    const table_content headed = {.columns = columns, .column_count = (int)matrix->shape[1]};
    for (int k = 0; k < headed.column_count; k++)
        columns[k] =
            (table_column){.heading = headings[k], .values = pentad_array_select(matrix, 1, k)};
    return job_write(job, result, &(cli_content){.array = matrix, .table = &headed});
}

bool bodies_deliver(cli_job *job, const bodies *b)
{
    return deliver_rows(job, "bodies", &b->all, body_headings);
}
