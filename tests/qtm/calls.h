/* Ways to pass arrays to the back end under test, and to get its results back. */
#ifndef TESTS_QTM_CALLS_H
#define TESTS_QTM_CALLS_H

#include "globe.h"

/* The two columns of an (n, 2) array. */
typedef struct place_columns {
    pentad_array latitudes, longitudes;
} place_columns;

place_columns places_on_host(const place *places, int64_t count);

/* How a test passes an array. */
typedef enum layout {
    ON_BACKEND,
    ON_HOST,
    STRIDED_ON_BACKEND, /* Backwards, with gaps. */
    STRIDED_ON_HOST,
    LAYOUTS
} layout;

/* A copy of a host array. It has other bytes round it, which fetch() finds unchanged. */
typedef struct laid_array {
    pentad_array view, whole;
    layout how;
} laid_array;

laid_array lay_out(pentad_context *ctx, const pentad_array *host, layout how);

/* On the back end they are two vectors; on the host, the columns of one array. */
place_columns lay_out_places(pentad_context *ctx, const place *places, int64_t count, layout how);

/* An output, whose bytes are all 0x5a. */
laid_array lay_out_blank(pentad_context *ctx, pentad_type type, int rank, const int64_t *shape,
                         layout how);

/* Waits, and gives its elements, contiguous on the host. */
void *fetch(pentad_context *ctx, const laid_array *array);

/* A fault in device data comes with the wait. */
pentad_status finished(pentad_context *ctx, pentad_status status);

pentad_verification blank_report(void);

/* Makes every long call stop at its first report of progress, or with false run again. */
void cancel_calls(pentad_context *ctx, bool cancel);

#endif
