/* The context, and how an engine picks a back end and that back end's kernels. */
#ifndef PENTAD_CORE_CONTEXT_H
#define PENTAD_CORE_CONTEXT_H

#include <pentad/ranks.h>

#include "core/buffer.h"
#include "core/fault.h"
#include "core/host.h"

PENTAD_BEGIN_C

typedef struct pentad_gpu pentad_gpu;

#define PENTAD_SCRATCH_SLOTS 32

/* Work space that calls borrow like a stack. It stays allocated, so a warm call allocates none. */
typedef struct pentad_scratch_stack {
    pentad_buffer slots[PENTAD_SCRATCH_SLOTS];
    int used;
} pentad_scratch_stack;

typedef struct pentad_span {
    double begin, end;
} pentad_span;

struct pentad_context {
    pentad_backend requested, latest;
    pentad_isa isa;
    int threads;

    int device;
    void *stream;
    pentad_gpu *gpu;          /* NULL until a call needs the GPU. */
    pentad_gpu_info gpu_info; /* Filled when `gpu` is. */
    bool gpu_is_unusable;     /* So that `auto` asks only once. */

    pentad_progress_callback progress;
    void *progress_user;
    pentad_span progress_span;
    double progress_interval, next_report; /* On the host's clock. */

    pentad_scratch_stack scratch[PENTAD_PINNED + 1]; /* By pentad_memory. */
    size_t held_bytes[PENTAD_PINNED + 1], peak_bytes;
    size_t large_blocks; /* Allocated on the host so far. */

    double timer_started;
    bool timer_is_on_gpu;

    pentad_transport transport; /* All zeros in an ordinary context. */
    bool has_transfers;         /* That have begun and not been waited for. */
    bool all_ranks_failed;      /* They have agreed on that, in the present call. */
};

/* What `auto` weighs. Estimates within a factor of two will do. */
typedef struct pentad_cost {
    bool on_device;     /* Some argument is a device array. */
    double cpu_seconds; /* On one core. */
    double bytes;       /* That would cross the link, both ways together. */
} pentad_cost;

/* The back end for a job: the one asked for, or the cheaper. Never PENTAD_BACKEND_AUTO. */
pentad_backend pentad_choose_backend(pentad_context *ctx, pentad_cost cost);

/* Where a back end's kernels read and write. */
static inline pentad_memory pentad_backend_memory(pentad_backend backend)
{
    return backend == PENTAD_BACKEND_CUDA ? PENTAD_DEVICE : PENTAD_HOST;
}

/* Waits if the back end is one whose kernels return before they are done. */
pentad_status pentad_catch_up(pentad_context *ctx, pentad_backend backend);

/*
 * Makes later reports count from `begin` to `end` of the present span, for one part of a job.
 * Gives that span, which the caller puts back in `progress_span` afterwards.
 */
pentad_span pentad_narrow_progress(pentad_context *ctx, double begin, double end);

/* Tells the caller how far a long call is. Gives PENTAD_ERROR_CANCELLED if they want no more. */
pentad_status pentad_report_progress(pentad_context *ctx, double fraction);

/*
 * An engine's kernels are a struct of function pointers, `table`, filled once by each back end
 * as table_reference, table_cuda and, in a *_simd.c file, PENTAD_FOR_THIS_ISA(table).
 */
#define PENTAD_DECLARE_KERNELS(table)                                                              \
    extern const table table##_reference, table##_baseline, table##_avx2, table##_avx512,          \
        table##_cuda

#ifdef __x86_64__
#define PENTAD_CPU_KERNELS(table, ctx)                                                             \
    ((ctx)->isa == PENTAD_ISA_AVX512 ? &table##_avx512                                             \
     : (ctx)->isa == PENTAD_ISA_AVX2 ? &table##_avx2                                               \
                                     : &table##_baseline)
#else
#define PENTAD_CPU_KERNELS(table, ctx) ((void)(ctx), &table##_baseline)
#endif

#ifdef PENTAD_HAVE_CUDA
#define PENTAD_CUDA_KERNELS(table) (&table##_cuda)
#else
#define PENTAD_CUDA_KERNELS(table) ((const table *)NULL) /* No call on `cuda` can begin. */
#endif

/* For a table that has no reference. */
#define PENTAD_SELECT_TUNED_KERNELS(table, ctx, backend)                                           \
    ((backend) == PENTAD_BACKEND_CUDA ? PENTAD_CUDA_KERNELS(table) : PENTAD_CPU_KERNELS(table, ctx))

#define PENTAD_SELECT_KERNELS(table, ctx, backend)                                                 \
    ((backend) == PENTAD_BACKEND_CUDA  ? PENTAD_CUDA_KERNELS(table)                                \
     : (backend) == PENTAD_BACKEND_CPU ? PENTAD_CPU_KERNELS(table, ctx)                            \
                                       : &table##_reference)

PENTAD_END_C

#endif
