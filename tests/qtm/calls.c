#include "calls.h"

#include <string.h>

enum { UNTOUCHED = 0x5a };

place_columns places_on_host(const place *places, int64_t count)
{
    const pentad_array pairs = pentad_matrix(places, PENTAD_FLOAT64, count, 2);
    return (place_columns){pentad_array_select(&pairs, 1, 0), pentad_array_select(&pairs, 1, 1)};
}

static bool is_strided(layout how)
{
    return how == STRIDED_ON_BACKEND || how == STRIDED_ON_HOST;
}

/* The rows that are used, of an array that has more before and after them. */
static pentad_array used_rows(const pentad_array *whole, int64_t rows, layout how)
{
    if (!is_strided(how) || rows == 0) return pentad_array_slice(whole, 0, 1, rows);
    pentad_array view = pentad_array_slice(whole, 0, 2 * rows - 1, 1);
    view.shape[0] = rows;
    view.strides[0] *= -2;
    return view;
}

static size_t bytes_in(const pentad_array *array)
{
    return (size_t)pentad_array_count(array) * pentad_type_size(array->type);
}

laid_array lay_out_blank(pentad_context *ctx, pentad_type type, int rank, const int64_t *shape,
                         layout how)
{
    pentad_array longer = pentad_array_view(NULL, type, rank, shape);
    longer.shape[0] = (is_strided(how) ? 2 : 1) * shape[0] + 2;
    pentad_array whole = test_array(ctx, PENTAD_HOST, type, rank, longer.shape);
    memset(whole.data, UNTOUCHED, bytes_in(&whole));
    if (backend_under_test() == PENTAD_BACKEND_CUDA &&
        (how == ON_BACKEND || how == STRIDED_ON_BACKEND))
        whole = copy_to_backend(ctx, &whole);
    return (laid_array){used_rows(&whole, shape[0], how), whole, how};
}

laid_array lay_out(pentad_context *ctx, const pentad_array *host, layout how)
{
    const laid_array laid = lay_out_blank(ctx, host->type, host->rank, host->shape, how);
    assert_ok(pentad_array_copy(ctx, host, &laid.view));
    return laid;
}

place_columns lay_out_places(pentad_context *ctx, const place *places, int64_t count, layout how)
{
    const place_columns host = places_on_host(places, count);
    if (how == ON_HOST) return host;
    return (place_columns){lay_out(ctx, &host.latitudes, how).view,
                           lay_out(ctx, &host.longitudes, how).view};
}

void *fetch(pentad_context *ctx, const laid_array *array)
{
    assert_ok(pentad_wait(ctx));
    const pentad_array whole = copy_to_host(ctx, &array->whole);
    const int64_t rows = whole.shape[0];
    const size_t row_bytes = bytes_in(&whole) / (size_t)rows;
    for (int64_t row = 0; row < rows; row++) {
        if (row > 0 && row < rows - 1 && (row % 2 == 1 || !is_strided(array->how))) continue;
        const uint8_t *bytes = (const uint8_t *)whole.data + (size_t)row * row_bytes;
        for (size_t k = 0; k < row_bytes; k++)
            if (bytes[k] != UNTOUCHED) fail_msg("a byte outside the output was written");
    }
    const pentad_array used = used_rows(&whole, array->view.shape[0], array->how);
    return is_strided(array->how) ? copy_to_host(ctx, &used).data : used.data;
}

pentad_status finished(pentad_context *ctx, pentad_status status)
{
    return status == PENTAD_OK ? pentad_wait(ctx) : status;
}

pentad_verification blank_report(void)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    return report;
}

static bool refuse(void *user, double fraction)
{
    (void)user;
    (void)fraction;
    return false;
}

void cancel_calls(pentad_context *ctx, bool cancel)
{
    pentad_context_set_progress(ctx, cancel ? refuse : NULL, NULL);
}
