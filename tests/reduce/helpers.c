#include "helpers.h"

#include <math.h>
#include <string.h>

pentad_reduce_options options_for(pentad_reduce_operation operation)
{
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = operation;
    return options;
}

static pentad_memory backend_memory(void)
{
    return backend_under_test() == PENTAD_BACKEND_CUDA ? PENTAD_DEVICE : PENTAD_HOST;
}

value reduce_to(pentad_context *ctx, pentad_array x, pentad_array y,
                pentad_reduce_operation operation, pentad_type precision)
{
    const bool is_dot = operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
    const pentad_reduce_options options = options_for(operation);
    const pentad_type type =
        pentad_reduce_result_type(x.type, is_dot ? y.type : x.type, &options, precision);
    const bool is_reference = pentad_context_backend(ctx) == PENTAD_BACKEND_REFERENCE;
    const pentad_memory memory =
        is_reference || x.memory != PENTAD_DEVICE ? PENTAD_HOST : backend_memory();
    const pentad_array result = test_array(ctx, memory, type, 0, NULL);
    assert_ok(pentad_reduce(ctx, &x, is_dot ? &y : NULL, &options, &result));

    value widened = {0};
    const pentad_array wide = pentad_array_view(&widened, PENTAD_COMPLEX128, 0, NULL);
    assert_ok(pentad_array_copy(ctx, &result, &wide));
    return widened;
}

static uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

bool have_same_bits(value a, value b)
{
    return bits_of(a.real) == bits_of(b.real) && bits_of(a.imaginary) == bits_of(b.imaginary);
}

void check_result(pentad_context *ctx, pentad_array x, pentad_array y,
                  pentad_reduce_operation operation, pentad_type precision, value wanted, int line)
{
    const value got[] = {
        reduce_to(ctx, x, y, operation, precision),
        reduce_to(ctx, copy_to_backend(ctx, &x), copy_to_backend(ctx, &y), operation, precision)};
    for (size_t k = 0; k < LENGTH(got); k++)
        if (!have_same_bits(got[k], wanted))
            fail_msg("line %d, %s arrays: got %a %a, wanted %a %a", line, k ? "copied" : "host",
                     got[k].real, got[k].imaginary, wanted.real, wanted.imaginary);
}

void assert_views_match_reference(pentad_context *ctx, pentad_context *reference, pentad_array x,
                                  pentad_array y, const char *what)
{
    for (size_t k = 0; k < 2 * (size_t)OPERATIONS; k++) {
        const pentad_reduce_operation operation = (pentad_reduce_operation)(k / 2);
        const pentad_type precision = k % 2 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
        if (small_cases_only() && k % 2 != (size_t)(pentad_array_count(&x) % 2)) continue;
        const value got = reduce_to(ctx, x, y, operation, precision);
        const value wanted = reduce_to(reference, x, y, operation, precision);
        if (!have_same_bits(got, wanted))
            fail_msg("%s: %s of %lld %s (and %s) in %s is %a %a, not %a %a", what,
                     pentad_reduce_operation_name(operation), (long long)pentad_array_count(&x),
                     pentad_type_name(x.type), pentad_type_name(y.type),
                     pentad_type_name(precision), got.real, got.imaginary, wanted.real,
                     wanted.imaginary);
    }
}

void assert_all_match_reference(pentad_context *ctx, pentad_context *reference, pentad_array x,
                                pentad_array y, const char *what)
{
    assert_views_match_reference(ctx, reference, copy_to_backend(ctx, &x), copy_to_backend(ctx, &y),
                                 what);
    if (backend_memory() == PENTAD_DEVICE && !small_cases_only())
        assert_views_match_reference(ctx, reference, x, y, what);
}

pentad_array drawn_vector(pentad_type type, int64_t count, double (*draw)(int64_t k))
{
    void *data = test_memory(count, pentad_type_size(type));
    const bool is_single = type == PENTAD_FLOAT32 || type == PENTAD_COMPLEX64;
    for (int64_t k = 0; k < count * (pentad_type_is_complex(type) ? 2 : 1); k++) {
        if (is_single)
            ((float *)data)[k] = (float)draw(k);
        else
            ((double *)data)[k] = draw(k);
    }
    return pentad_vector(data, type, count);
}

static double draw_normal(int64_t k)
{
    (void)k;
    return random_normal();
}

pentad_array normal_vector(pentad_type type, int64_t count)
{
    return drawn_vector(type, count, draw_normal);
}
