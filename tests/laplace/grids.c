#include "grids.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/array.h"
#include "laplace/relax.h"

pentad_context *context_for_costly_test(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const char *isa = getenv("PENTAD_ISA");
    const bool is_baseline = isa && strcmp(isa, "baseline") == 0;
    if (small_cases_only() || !(is_baseline || backend_under_test() == PENTAD_BACKEND_CUDA)) skip();
    return ctx;
}

pentad_array zero_grid(pentad_type type, int64_t rows, int64_t columns)
{
    return pentad_matrix(test_memory(rows * columns, pentad_type_size(type)), type, rows, columns);
}

pentad_array random_grid(pentad_type type, int64_t rows, int64_t columns)
{
    const pentad_array grid = zero_grid(type, rows, columns);
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0; x < columns; x++) set_cell(&grid, y, x, random_uniform(-1, 1));
    return grid;
}

double cell(const pentad_array *grid, int64_t row, int64_t column)
{
    const int64_t k = row * grid->shape[1] + column;
    return grid->type == PENTAD_FLOAT32 ? ((float *)grid->data)[k] : ((double *)grid->data)[k];
}

void set_cell(const pentad_array *grid, int64_t row, int64_t column, double value)
{
    const int64_t k = row * grid->shape[1] + column;
    if (grid->type == PENTAD_FLOAT32)
        ((float *)grid->data)[k] = (float)value;
    else
        ((double *)grid->data)[k] = value;
}

static const pentad_laplace_kernels *real_kernels;

static pentad_relax_kernel kernel_of_large_grids(pentad_type type, int64_t rows, int64_t columns)
{
    return real_kernels->relax_kernel(type, rows << 10, columns << 10);
}

static pentad_status relax_as_if_large(pentad_context *ctx, const pentad_array *grid,
                                       int64_t sweeps, const pentad_array *result)
{
    pentad_relaxation job = pentad_relax_plan(ctx, grid, sweeps, result);
    real_kernels = job.kernels;
    job.kernels = &(const pentad_laplace_kernels){kernel_of_large_grids};
    job.from = grid->data;
    job.to = result->data;
    job.sweeps = sweeps;
    job.in_place = pentad_arrays_overlap(grid, result);
    pentad_call call;
    pentad_call_begin(&call, ctx, job.backend);
    pentad_relax(&call, &job);
    return pentad_call_end(&call);
}

relax_function *way_to_relax(const pentad_array *grid, int k)
{
    if (k == 0) return pentad_laplace_relax;
    const bool is_broad = grid->shape[0] > 20 && grid->shape[1] > 20;
    return k == 1 && is_broad && backend_under_test() == PENTAD_BACKEND_CUDA ? relax_as_if_large
                                                                             : NULL;
}

pentad_array relaxed(pentad_context *ctx, const pentad_array *grid, int64_t sweeps)
{
    const pentad_array nans = zero_grid(grid->type, grid->shape[0], grid->shape[1]);
    memset(nans.data, 0xFF, (size_t)pentad_array_count(grid) * pentad_type_size(grid->type));
    const pentad_array from = copy_to_backend(ctx, grid);
    pentad_array result = nans;
    for (int k = 0; way_to_relax(grid, k); k++) {
        const pentad_array to = copy_to_backend(ctx, &nans);
        assert_ok(way_to_relax(grid, k)(ctx, &from, sweeps, &to));
        if (k == 0)
            result = copy_to_host(ctx, &to);
        else
            assert_same_bits(ctx, &to, &result, sweeps);
    }
    return result;
}

pentad_array relaxed_by_reference(const pentad_array *grid, pentad_type type, int64_t sweeps)
{
    const pentad_array result = zero_grid(type, grid->shape[0], grid->shape[1]);
    assert_ok(
        pentad_laplace_relax(extra_context(PENTAD_BACKEND_REFERENCE, 1), grid, sweeps, &result));
    return result;
}

void assert_same_bits(pentad_context *ctx, const pentad_array *got, const pentad_array *wanted,
                      int64_t sweeps)
{
    const pentad_array host = copy_to_host(ctx, got);
    const int64_t rows = wanted->shape[0], columns = wanted->shape[1];
    const size_t size = pentad_type_size(wanted->type);
    for (int64_t k = 0; k < rows * columns; k++) {
        if (memcmp((char *)host.data + k * size, (char *)wanted->data + k * size, size) == 0)
            continue;
        fail_msg("%" PRId64 " x %" PRId64 " %s, %" PRId64 " sweeps: [%" PRId64 ", %" PRId64
                 "] is %a, not %a",
                 rows, columns, pentad_type_name(wanted->type), sweeps, k / columns, k % columns,
                 cell(&host, k / columns, k % columns), cell(wanted, k / columns, k % columns));
    }
}
