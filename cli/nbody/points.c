#include "nbody/points.h"

#include <inttypes.h>
#include <math.h>

#include "formats/npy.h"
#include "nbody/layout.h"

static bool allocate(int64_t count, pentad_array *out)
{
    return cli_array(PENTAD_FLOAT64, 2, (int64_t[]){count, 3}, out);
}

static bool read_array(const cli_job *job, const input_file *file, pentad_array *out)
{
    pentad_array array;
    if (!npy_read(file, &array)) return false;
    if (array.rank != 2 || array.shape[1] < 2 || array.shape[1] > 3 ||
        pentad_type_is_complex(array.type))
        return cli_fail("%s: is %s of shape %s; use real x y z as (n, 3), or x y as (n, 2)",
                        file->name, pentad_type_name(array.type), cli_shape_text(&array));
    if (!allocate(array.shape[0], out)) return false;
    const pentad_array given = pentad_array_slice(out, 1, 0, array.shape[1]);
    return cli_check(pentad_array_copy(job->ctx, &array, &given), file->name);
}

static bool read_table(const input_file *file, const table *t, pentad_array *out)
{
    int columns[3];
    if (!choose_point_columns(file->name, t, columns) || !allocate(table_rows(t), out))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        const pentad_array values = pentad_array_select(out, 1, axis);
        if (columns[axis] != ABSENT && !table_numbers(t, columns[axis], &values, NULL))
            return false;
    }
    return true;
}

bool points_read(const cli_job *job, const char *path, pentad_array *out)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    const table *t = NULL;
    if (npy_matches(&file)) {
        if (!read_array(job, &file, out)) return false;
    } else {
        t = table_read(&file, NULL);
        if (!t || !read_table(&file, t, out)) return false;
    }
    const double *values = out->data;
    for (int64_t k = 0; k < pentad_array_count(out); k++)
        if (!isfinite(values[k]))
            return cli_fail("%s: %s: %c is %g; correct or remove that point", file.name,
                            row_place(t, k / 3), "xyz"[k % 3], values[k]);
    return true;
}
