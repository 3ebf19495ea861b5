/**
 * What every engine shares: errors, arrays, the context and verification reports.
 *
 * Arguments come in one order everywhere: context or plan, inputs, parameters, options, outputs.
 * A struct that starts with `size` may grow in later releases. Fill it with its init call; one that
 * has none is filled by a call that takes its size.
 * Enumerators keep their numbers.
 */
#ifndef PENTAD_CORE_H
#define PENTAD_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PENTAD_VERSION "0.1.0"

#ifdef __cplusplus
#define PENTAD_API extern "C" __attribute__((visibility("default")))
#else
#define PENTAD_API __attribute__((visibility("default")))
#endif

/** The version of the library in use, which may be later than PENTAD_VERSION. */
PENTAD_API const char *pentad_version(void);

/* ---- Errors ---- */

typedef enum pentad_status {
    PENTAD_OK = 0,
    PENTAD_ERROR_ARGUMENT = 1,      /**< A wrong shape, type, option or pointer. */
    PENTAD_ERROR_DATA = 2,          /**< A value in an array that cannot be used, such as a NaN. */
    PENTAD_ERROR_MEMORY = 3,        /**< The job does not fit the host or the device. */
    PENTAD_ERROR_DEVICE = 4,        /**< No usable GPU, or a failed CUDA call. */
    PENTAD_ERROR_CANCELLED = 5,     /**< The progress callback asked to stop. */
    PENTAD_ERROR_NOT_CONVERGED = 6, /**< An iteration ended short of its tolerance. */
    PENTAD_ERROR_TRANSPORT = 7      /**< A message between ranks failed. */
} pentad_status;

/** Says why this thread's latest failed call failed. Valid until its next failure. */
PENTAD_API const char *pentad_last_error(void);

/* ---- Arrays ---- */

typedef enum pentad_type {
    PENTAD_TYPE_AUTO = 0, /**< In options: the engine's default. Never an array's type. */
    PENTAD_INT8 = 1,
    PENTAD_UINT8 = 2,
    PENTAD_INT16 = 3,
    PENTAD_UINT16 = 4,
    PENTAD_INT32 = 5,
    PENTAD_UINT32 = 6,
    PENTAD_INT64 = 7,
    PENTAD_UINT64 = 8,
    PENTAD_FLOAT16 = 9,
    PENTAD_FLOAT32 = 10,
    PENTAD_FLOAT64 = 11,
    PENTAD_COMPLEX64 = 12,  /**< Two float32: the real part, then the imaginary. */
    PENTAD_COMPLEX128 = 13, /**< Two float64. */
    PENTAD_BFLOAT16 = 14    /**< The upper half of a float32. */
} pentad_type;

/** Bytes in one element, or 0 if `type` is not an element type. */
PENTAD_API size_t pentad_type_size(pentad_type type);

/** NumPy's name for the type, such as "complex64". */
PENTAD_API const char *pentad_type_name(pentad_type type);

PENTAD_API bool pentad_type_is_integer(pentad_type type);
PENTAD_API bool pentad_type_is_complex(pentad_type type);

typedef enum pentad_memory {
    PENTAD_HOST = 0,
    PENTAD_DEVICE = 1, /**< On the context's GPU. */
    PENTAD_PINNED = 2  /**< Page-locked host memory, which the GPU reads at the link's full rate. */
} pentad_memory;

#define PENTAD_MAX_RANK 8

/**
 * A view of memory that the caller owns. Calls never write to an input or keep its address.
 *
 * Any strides are accepted, and `data` is aligned to one real component. Contiguous arrays in
 * the back end's own memory are used in place; others are staged. Host outputs are complete on
 * return, and device outputs are ordered on the context's stream.
 */
typedef struct pentad_array {
    void *data; /**< The element whose indices are all 0. May be NULL if there are none. */
    pentad_type type;
    pentad_memory memory;
    int rank; /**< 0 to PENTAD_MAX_RANK. Rank 0 is one element. */
    int64_t shape[PENTAD_MAX_RANK];
    int64_t strides[PENTAD_MAX_RANK]; /**< In elements. May be negative, or 0 in an input. */
} pentad_array;

/** Views contiguous host memory, last axis fastest. For device memory, set `memory` after. */
PENTAD_API pentad_array pentad_array_view(const void *data, pentad_type type, int rank,
                                          const int64_t *shape);

/** pentad_array_view() for one axis. */
PENTAD_API pentad_array pentad_vector(const void *data, pentad_type type, int64_t count);

/** pentad_array_view() for two axes. */
PENTAD_API pentad_array pentad_matrix(const void *data, pentad_type type, int64_t rows,
                                      int64_t columns);

/**
 * Views `count` positions along `axis`, from `first`. A range outside the array gives a view that
 * every call refuses.
 */
PENTAD_API pentad_array pentad_array_slice(const pentad_array *array, int axis, int64_t first,
                                           int64_t count);

/** Views position `index` of `axis` and drops that axis: axis 1 of a matrix gives a column. */
PENTAD_API pentad_array pentad_array_select(const pentad_array *array, int axis, int64_t index);

/** The number of elements. */
PENTAD_API int64_t pentad_array_count(const pentad_array *array);

/* ---- Context ---- */

typedef enum pentad_backend {
    PENTAD_BACKEND_AUTO = 0, /**< The GPU for device arrays and for jobs that repay the transfer. */
    PENTAD_BACKEND_CUDA = 1,
    PENTAD_BACKEND_CPU = 2,      /**< Vector instructions and threads. */
    PENTAD_BACKEND_REFERENCE = 3 /**< Plain, slow and accurate. */
} pentad_backend;

/** "auto", "cuda", "cpu" or "reference". */
PENTAD_API const char *pentad_backend_name(pentad_backend backend);

/** One thread uses a context at a time. Separate contexts are independent. */
typedef struct pentad_context pentad_context;

typedef struct pentad_context_options {
    size_t size;
    pentad_backend backend; /**< Default: auto. */
    int device;             /**< CUDA's number for the GPU. Default: 0. */
    int threads;            /**< CPU threads. Default: 0, which is OpenMP's own default. */
    int32_t reserved;       /**< Zero. */

    /** The least seconds between two calls of the progress callback. Default: 0. */
    double progress_interval;
} pentad_context_options;

PENTAD_API void pentad_context_options_init(pentad_context_options *options, size_t size);

/**
 * Makes a context. `options` may be NULL. With the `cuda` back end the GPU starts now; otherwise
 * it starts when a call first needs it. The environment variable PENTAD_ISA (avx512, avx2 or
 * baseline) forces the CPU kernels' instruction set.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_context_create(const pentad_context_options *options,
                                               pentad_context **out);

/** Frees the context and its work space, after its plans and arrays. NULL is allowed. */
PENTAD_API void pentad_context_destroy(pentad_context *ctx);

/**
 * Orders later GPU work on `stream`, a cudaStream_t; NULL, the default, is CUDA's default stream.
 * They share work space, so the new stream waits for the old one, which must still exist.
 */
PENTAD_API pentad_status pentad_context_set_stream(pentad_context *ctx, void *stream);

/**
 * Goes back to the default stream without waiting, so that the caller may destroy its own. Later
 * work, on whichever stream is set by then, is still ordered after the earlier.
 */
PENTAD_API pentad_status pentad_context_release_stream(pentad_context *ctx);

/**
 * Hears, on the calling thread, what share of a long call is done; a call that must make a second
 * pass starts again from 0. Returns false to cancel.
 */
typedef bool (*pentad_progress_callback)(void *user, double fraction);

/** Sets the callback of later calls. NULL removes it. */
PENTAD_API void pentad_context_set_progress(pentad_context *ctx, pentad_progress_callback callback,
                                            void *user);

/** The back end that ran the latest computation; before any, the one asked for. */
PENTAD_API pentad_backend pentad_context_backend(const pentad_context *ctx);

/** The name of the processor behind pentad_context_backend(). */
PENTAD_API const char *pentad_context_device_name(const pentad_context *ctx);

/** The number of CPU threads that the context uses. */
PENTAD_API int pentad_context_threads(const pentad_context *ctx);

/** The most bytes, host and device together, held at once for arrays, plans and work space. */
PENTAD_API size_t pentad_context_peak_bytes(const pentad_context *ctx);

/**
 * Waits for the stream.
 *
 * A call on device arrays alone may return before its kernels find a fault in the data. The fault
 * then surfaces, once, at the next wait: here, or in any call on the GPU that takes a host array.
 * The outputs of that engine's calls since the wait before are undefined.
 *
 * @return PENTAD_OK, PENTAD_ERROR_DATA or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_wait(pentad_context *ctx);

/** Starts the context's stopwatch: CUDA events if the GPU is in use, else the host's clock. */
PENTAD_API pentad_status pentad_timer_start(pentad_context *ctx);

/** Waits as pentad_wait() does, and gives the time that the work since the start took. */
PENTAD_API pentad_status pentad_timer_stop(pentad_context *ctx, double *seconds);

/* ---- Memory ---- */

/**
 * Allocates a contiguous array, with undefined contents. On failure `out->data` is NULL.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY or PENTAD_ERROR_DEVICE.
 */
PENTAD_API pentad_status pentad_array_alloc(pentad_context *ctx, pentad_memory memory,
                                            pentad_type type, int rank, const int64_t *shape,
                                            pentad_array *out);

/** Frees an array just as pentad_array_alloc() gave it, and clears `data`. NULL is allowed. */
PENTAD_API void pentad_array_free(pentad_context *ctx, pentad_array *array);

/**
 * Copies between arrays of one shape that do not overlap, in any memory and with any strides.
 *
 * Types may differ: values round to nearest, and integers wrap as in C. Complex to real,
 * floating to integer and any other type to float16 or bfloat16 are refused.
 */
PENTAD_API pentad_status pentad_array_copy(pentad_context *ctx, const pentad_array *from,
                                           const pentad_array *to);

/* ---- Verification ---- */

/** The verdict of an engine's verify call, which returns PENTAD_OK whichever way it goes. */
typedef struct pentad_verification {
    size_t size;
    double error;     /**< In the engine's own measure; see its verify call. NaN never passes. */
    double bound;     /**< The most that the engine promises. */
    int64_t worst;    /**< The position of the worst element or row, or -1 if none has an error. */
    int64_t checked;  /**< How many were compared: all of a small result, else a seeded sample. */
    int64_t skipped;  /**< How many more were left out because rounding may decide them. */
    bool passed;      /**< error <= bound, and not every element was skipped. */
    char reserved[7]; /**< Zero. */
} pentad_verification;

PENTAD_API void pentad_verification_init(pentad_verification *report, size_t size);

/* ---- The machine ---- */

typedef struct pentad_system_info {
    size_t size;
    char cpu[64];
    char isa[16];          /**< The instruction set that the CPU kernels use. */
    int threads;           /**< The default number of threads. */
    int cuda_version;      /**< Of the toolkit, 1000 major + 10 minor; 0 in a build without CUDA. */
    int gpus;              /**< How many CUDA finds. */
    char gpu_problem[132]; /**< Why there are none, if so. */
} pentad_system_info;

typedef struct pentad_gpu_info {
    size_t size;
    char name[64];
    int capability; /**< 10 major + minor: 90 for an H100. */
    int multiprocessors;
    size_t memory_bytes;
} pentad_gpu_info;

/** Bytes of physical memory, or a lower limit of the container or ulimit. Larger jobs fail. */
PENTAD_API size_t pentad_host_memory(void);

/** Describes the build and the machine. `size` is sizeof *info. */
PENTAD_API pentad_status pentad_describe_system(pentad_system_info *info, size_t size);

/** Describes GPU number `device`. `size` is sizeof *info. */
PENTAD_API pentad_status pentad_describe_gpu(int device, pentad_gpu_info *info, size_t size);

#endif
