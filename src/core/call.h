/*
 * One public call on one back end. It turns the caller's arrays into contiguous memory that the
 * kernels can use, lends work space, and pins the floating-point mode.
 *
 * The first failure sticks in `status` and makes later steps do nothing, so a call is checked once:
 *
 *     pentad_call call;
 *     pentad_call_begin(&call, ctx, backend);
 *     const float *x = pentad_call_input(&call, in, PENTAD_FLOAT32);
 *     float *y = pentad_call_output(&call, out, PENTAD_FLOAT32);
 *     if (call.status == PENTAD_OK) call.status = kernels->run(ctx, x, count, y);
 *     return pentad_call_end(&call);
 *
 * Calls may nest. An array used in place is aligned only to one real component.
 */
#ifndef PENTAD_CORE_CALL_H
#define PENTAD_CORE_CALL_H

#include "core/context.h"

PENTAD_BEGIN_C

#define PENTAD_CALL_OUTPUTS 8

typedef struct pentad_call {
    pentad_context *ctx;
    pentad_memory memory; /* Of everything that the call hands out. */
    pentad_status status;

    struct {
        pentad_array staged;
        const pentad_array *target;
    } outputs[PENTAD_CALL_OUTPUTS];

    int output_count;
    bool uses_gpu;
    bool must_wait;          /* The GPU may still be reading the caller's host memory. */
    unsigned earlier_faults; /* The kinds that were being watched before this call. */
    int callers_device;      /* To restore, or -1. */
    int scratch_marks[PENTAD_PINNED + 1];
    pentad_float_mode callers_float_mode;
} pentad_call;

/* Begins a computation, which pentad_context_backend() will report. */
void pentad_call_begin(pentad_call *call, pentad_context *ctx, pentad_backend backend);

/* Begins supporting work in `memory`, such as a copy or a verification, which it will not. */
void pentad_call_begin_in(pentad_call *call, pentad_context *ctx, pentad_memory memory);

/* The array's elements as contiguous `type`. An array of NULL gives NULL. */
const void *pentad_call_input(pentad_call *call, const pentad_array *array, pentad_type type);

/* Room for them, which reaches the array when the call ends well. NULL gives NULL. */
void *pentad_call_output(pentad_call *call, const pentad_array *array, pentad_type type);

/* Work space until the call ends, with undefined contents. */
void *pentad_call_scratch(pentad_call *call, int64_t count, size_t size);

/* The same, in any memory. */
void *pentad_call_scratch_in(pentad_call *call, pentad_memory memory, int64_t count, size_t size);

/* Work space whose size is not known yet: the caller reserves it, as often as need be. */
pentad_buffer *pentad_call_borrow(pentad_call *call, pentad_memory memory);

/* A contiguous array there, of the shape of `like`. */
pentad_array pentad_call_scratch_like(pentad_call *call, pentad_memory memory,
                                      const pentad_array *like, pentad_type type);

/* As pentad_array_copy(), for arrays that are checked already. */
void pentad_call_copy(pentad_call *call, const pentad_array *from, const pentad_array *to);

/* Whether the call's kernels can use the array as it is. */
bool pentad_call_uses_in_place(const pentad_call *call, const pentad_array *array,
                               pentad_type type);

/* Delivers the outputs, waiting if any is on the host, and gives the call's status. */
pentad_status pentad_call_end(pentad_call *call);

/* ---- Jobs that can be cut along their arrays' first axis ---- */

#define PENTAD_MAX_OPERANDS 4

typedef struct pentad_operand {
    const pentad_array *array; /* NULL if absent. Of rank 1 or more; all have one first length. */
    pentad_type type;          /* As the kernel wants it. */
    bool is_output;
} pentad_operand;

typedef struct pentad_piece {
    int64_t first, rows;             /* Along the first axis. */
    void *data[PENTAD_MAX_OPERANDS]; /* Those rows of each operand, contiguous. */
} pentad_piece;

typedef pentad_status (*pentad_piece_kernel)(pentad_context *ctx, const pentad_piece *piece,
                                             void *user);

/*
 * How many parts of `size` rows there are, if the last also takes a remainder of under half a
 * `multiple`, which would run badly alone.
 */
static inline int64_t pentad_count_parts(int64_t rows, int64_t size, int64_t multiple)
{
    return pentad_max(pentad_ceil_div(rows - (multiple - 1) / 2, size), 1);
}

/*
 * Runs `kernel` over all rows, in order, in pieces of a multiple of `row_multiple` rows but for the
 * last, as pentad_count_parts() cuts them. Operands that cannot be used in place are staged piece
 * by piece, so the job needs little memory, and on the GPU the work on a piece overlaps the upload
 * of the next and the download of the one before. Device operands that are all used in place make
 * one piece. A kernel's own progress reports count within its piece. No rows, no pieces.
 */
void pentad_call_in_pieces(pentad_call *call, const pentad_operand *operands, int operand_count,
                           int64_t row_multiple, pentad_piece_kernel kernel, void *user);

PENTAD_END_C

#endif
