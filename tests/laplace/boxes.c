#include "boxes.h"

#include <stdlib.h>

#include "core/context.h"

pentad_context *context_for_long_solve(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only() || backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    unsetenv("PENTAD_ISA");
    const pentad_isa widest = extra_context(PENTAD_BACKEND_CPU, 1)->isa;
    setenv("PENTAD_ISA", pentad_isa_name(ctx->isa), 1);
    if (ctx->isa != widest) skip();
    return ctx;
}

static const pentad_array *kept(pentad_array array)
{
    pentad_array *copy = test_memory(1, sizeof *copy);
    *copy = array;
    return copy;
}

static const pentad_array *filled(int rank, const int64_t *shape, double value)
{
    pentad_array array = pentad_array_view(NULL, PENTAD_FLOAT64, rank, shape);
    const int64_t count = pentad_array_count(&array);
    double *values = array.data = test_memory(count, sizeof *values);
    for (int64_t k = 0; k < count; k++) values[k] = value;
    return kept(array);
}

const pentad_array *filled_cells(const box *b, double value)
{
    return filled(b->domain.rank, b->domain.shape, value);
}

const pentad_array *filled_faces(const box *b, int side, double value)
{
    const pentad_array layer = pentad_array_select(&b->u, b->domain.rank - 1 - side / 2, 0);
    return filled(layer.rank, layer.shape, value);
}

box *new_box(pentad_context *ctx, int64_t pages, int64_t rows, int64_t columns)
{
    box *b = test_memory(1, sizeof *b);
    *b = (box){.ctx = ctx, .columns = columns, .rows = rows, .pages = pages ? pages : 1};
    b->cells = b->pages * rows * columns;
    pentad_laplace_domain_init(&b->domain, sizeof b->domain);
    pentad_laplace_load_init(&b->load, sizeof b->load);
    pentad_laplace_options_init(&b->options, sizeof b->options);
    pentad_laplace_report_init(&b->report, sizeof b->report);

    const int64_t shape[] = {pages, rows, columns};
    b->domain.rank = pages ? 3 : 2;
    for (int k = 0; k < b->domain.rank; k++) b->domain.shape[k] = shape[k + !pages];
    b->u = *filled_cells(b, 0);
    return b;
}

position position_of(const box *b, int64_t cell)
{
    return (position){cell % b->columns, cell / b->columns % b->rows, cell / b->columns / b->rows};
}

static double *cell_values(const box *b, pentad_laplace_values *values)
{
    if (!values->array) values->array = filled_cells(b, values->constant);
    return values->array->data;
}

static double *face_values(const box *b, int side, pentad_laplace_values *values)
{
    if (!values->array) values->array = filled_faces(b, side, values->constant);
    return values->array->data;
}

double *conductivities(box *b)
{
    return cell_values(b, &b->domain.conductivity);
}

double *sources(box *b)
{
    return cell_values(b, &b->load.source);
}

double *fixed_values(box *b)
{
    if (!b->load.fixed) b->load.fixed = b->domain.fixed = filled_cells(b, NAN);
    return b->load.fixed->data;
}

double *side_values(box *b, int side)
{
    return face_values(b, side, &b->load.sides[side]);
}

double *transfers(box *b, int side)
{
    return face_values(b, side, &b->domain.transfer[side]);
}

void set_side(box *b, int side, pentad_laplace_condition condition, double value)
{
    b->domain.sides[side] = condition;
    b->load.sides[side] = (pentad_laplace_values){.constant = value};
}

void set_all_sides(box *b, pentad_laplace_condition condition)
{
    for (int side = 0; side < 2 * b->domain.rank; side++) set_side(b, side, condition, 0);
}

void set_balanced_source(box *b)
{
    const double *k = b->domain.conductivity.array ? conductivities(b) : NULL;
    double *f = sources(b), sum = 0, count = 0;
    for (int64_t cell = 0; cell < b->cells; cell++) {
        f[cell] = random_normal();
        if (k && k[cell] == 0) continue;
        sum += f[cell];
        count++;
    }
    for (int64_t cell = 0; cell < b->cells; cell++) f[cell] -= sum / count;
}

/* Each line of `extent` cells, `stride` apart, wraps round. */
static void blur_axis(double *field, int64_t cells, int64_t stride, int64_t extent, double blur)
{
    const int64_t radius = (int64_t)(4 * blur), taps = 2 * radius + 1;
    double *weights = test_memory(taps, sizeof *weights);
    double *line = test_memory(extent + taps, sizeof *line);
    for (int64_t k = 0; k < taps; k++) weights[k] = exp(-pow((double)(k - radius) / blur, 2) / 2);

    for (int64_t number = 0; number < cells / extent; number++) {
        double *first = field + number / stride * stride * extent + number % stride;
        for (int64_t k = 0; k < extent + taps; k++)
            line[k] = first[(k + radius * (extent - 1)) % extent * stride];
        for (int64_t k = 0; k < extent; k++) {
            double sum = 0;
            for (int64_t tap = 0; tap < taps; tap++) sum += weights[tap] * line[k + tap];
            first[k * stride] = sum;
        }
    }
}

static double value_that_a_share_exceeds(const double *field, int64_t cells, double share)
{
    double low = -1e3, high = 1e3;
    while (high - low > 1e-3) {
        const double middle = (low + high) / 2;
        int64_t above = 0;
        for (int64_t cell = 0; cell < cells; cell++) above += field[cell] > middle;
        *((double)above > share * (double)cells ? &low : &high) = middle;
    }
    return low;
}

double *blobs(const box *b, double blur, double share)
{
    double *field = test_memory(b->cells, sizeof *field);
    for (int64_t cell = 0; cell < b->cells; cell++) field[cell] = random_uniform(-1, 1);
    for (int axis = 0; axis < b->u.rank; axis++)
        blur_axis(field, b->cells, b->u.strides[axis], b->u.shape[axis], blur);
    const double threshold = value_that_a_share_exceeds(field, b->cells, share);
    for (int64_t cell = 0; cell < b->cells; cell++) field[cell] = field[cell] > threshold;
    return field;
}

static void move(pentad_context *ctx, const pentad_array **array)
{
    if (*array) *array = kept(copy_to_backend(ctx, *array));
}

box *moved_to_backend(const box *b)
{
    box *moved = test_memory(1, sizeof *moved);
    *moved = *b;
    moved->u = copy_to_backend(b->ctx, &b->u);
    move(b->ctx, &moved->domain.conductivity.array);
    move(b->ctx, &moved->domain.fixed);
    move(b->ctx, &moved->load.source.array);
    move(b->ctx, &moved->load.fixed);
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++) {
        move(b->ctx, &moved->domain.transfer[side].array);
        move(b->ctx, &moved->load.sides[side].array);
    }
    return moved;
}

pentad_status try_to_solve(box *b)
{
    pentad_laplace *plan;
    pentad_status status = pentad_laplace_create(b->ctx, &b->domain, &plan);
    if (status == PENTAD_OK)
        status = pentad_laplace_solve(plan, &b->load, NULL, &b->options, &b->u, &b->report);
    else
        assert_null(plan);
    pentad_laplace_destroy(plan);
    return status;
}

pentad_verification verdict_on(const box *b, const pentad_array *u)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    assert_ok(pentad_laplace_solve_verify(b->ctx, &b->domain, &b->load, &b->options, u, &verdict));
    return verdict;
}

const double *solved(box *b)
{
    assert_ok(try_to_solve(b));
    assert_at_most(b->report.residual, b->options.residual);
    assert_at_most(verdict_on(b, &b->u).error, b->options.residual);
    if (backend_under_test() != PENTAD_BACKEND_CUDA || small_cases_only()) return b->u.data;

    box *moved = moved_to_backend(b);
    assert_ok(pentad_array_copy(b->ctx, filled_cells(b, -7), &moved->u));
    assert_ok(try_to_solve(moved));
    assert_memory_equal(copy_to_host(b->ctx, &moved->u).data, b->u.data,
                        (size_t)b->cells * sizeof(double));
    assert_true(moved->report.dissipation == b->report.dissipation);
    return b->u.data;
}

double relative_difference(const double *got, const double *wanted, int64_t count)
{
    double difference = 0, largest = 0;
    for (int64_t k = 0; k < count; k++) {
        if (!isnan(got[k]) != !isnan(wanted[k])) return INFINITY;
        difference = fmax(difference, fabs(got[k] - wanted[k]));
        largest = fmax(largest, fabs(wanted[k]));
    }
    return difference == 0 ? 0 : difference / largest;
}

pentad_laplace_tortuosity_options flow_along(pentad_laplace_axis axis, double tolerance)
{
    pentad_laplace_tortuosity_options options;
    pentad_laplace_tortuosity_options_init(&options, sizeof options);
    options.axis = axis;
    options.tolerance = tolerance;
    return options;
}

pentad_laplace_tortuosity_report tortuosity_of(box *b, pentad_laplace_tortuosity_options options)
{
    conductivities(b);
    const pentad_array k = copy_to_backend(b->ctx, b->domain.conductivity.array);
    pentad_laplace_tortuosity_report report;
    pentad_laplace_tortuosity_report_init(&report, sizeof report);
    assert_ok(pentad_laplace_tortuosity(b->ctx, &k, &options, &b->u, &report));
    assert_at_most(report.error, options.tolerance);

    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    assert_ok(pentad_laplace_tortuosity_verify(b->ctx, &k, &options, &report, &verdict));
    assert_at_most(verdict.error, options.tolerance);
    return report;
}
