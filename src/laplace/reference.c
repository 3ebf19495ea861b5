#include "laplace/reference.h"

#include <math.h>
#include <string.h>

#include "laplace/kernels.h"

/*
 * `left` is carried along the row. Reading it again just after the store is several times slower on
 * Intel processors when the two grids are equally aligned.
 */
static void sweep_f32(const float *u, int64_t rows, int64_t columns, float *swept)
{
    for (int64_t y = 0, i = 0; y < rows; y++) {
        float left = 0;
        for (int64_t x = 0; x < columns; x++, i++) {
            const float up = y > 0 ? u[i - columns] : 0, down = y + 1 < rows ? u[i + columns] : 0;
            const float centre = u[i], right = x + 1 < columns ? u[i + 1] : 0;
            swept[i] = 0.25F * ((up + down) + (left + right));
            left = centre;
        }
    }
}

static void sweep_f64(const double *u, int64_t rows, int64_t columns, double *swept)
{
    for (int64_t y = 0, i = 0; y < rows; y++) {
        double left = 0;
        for (int64_t x = 0; x < columns; x++, i++) {
            const double up = y > 0 ? u[i - columns] : 0, down = y + 1 < rows ? u[i + columns] : 0;
            const double centre = u[i], right = x + 1 < columns ? u[i + 1] : 0;
            swept[i] = 0.25 * ((up + down) + (left + right));
            left = centre;
        }
    }
}

void pentad_reference_sweep(pentad_type type, const void *from, int64_t rows, int64_t columns,
                            void *to)
{
    if (type == PENTAD_FLOAT32)
        sweep_f32(from, rows, columns, to);
    else
        sweep_f64(from, rows, columns, to);
}

/* ---- As a back end ---- */

static pentad_status screen(pentad_type type, const pentad_relax_pass *pass)
{
    const size_t size = pentad_type_size(type);
    for (int64_t i = 0; i < pass->rows * pass->columns; i++) {
        const double value = type == PENTAD_FLOAT32 ? ((const float *)pass->from)[i]
                                                    : ((const double *)pass->from)[i];
        if (!(fabs(value) <= pentad_relax_limit(size)))
            return pentad_relax_report_fault(pentad_relax_fault(pass->first_row + i / pass->columns,
                                                                i % pass->columns, pass->columns,
                                                                isnan(value), size));
    }
    return PENTAD_OK;
}

static pentad_status run_pass(pentad_type type, const pentad_relax_pass *pass)
{
    if (pass->screen) PENTAD_TRY(screen(type, pass));
    if (pass->sweeps == 0)
        memcpy(pass->to, pass->from, (size_t)(pass->rows * pass->columns) * pentad_type_size(type));
    else
        pentad_reference_sweep(type, pass->from, pass->rows, pass->columns, pass->to);
    return PENTAD_OK;
}

static pentad_status run_f32(pentad_context *ctx, const pentad_relax_pass *pass)
{
    (void)ctx;
    return run_pass(PENTAD_FLOAT32, pass);
}

static pentad_status run_f64(pentad_context *ctx, const pentad_relax_pass *pass)
{
    (void)ctx;
    return run_pass(PENTAD_FLOAT64, pass);
}

static pentad_relax_kernel relax_kernel(pentad_type type, int64_t rows, int64_t columns)
{
    (void)rows, (void)columns;
    return (pentad_relax_kernel){1, type == PENTAD_FLOAT32 ? run_f32 : run_f64};
}

const pentad_laplace_kernels pentad_laplace_kernels_reference = {relax_kernel};
