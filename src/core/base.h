/* Small things that every file of the library uses, in C and in CUDA. */
#ifndef PENTAD_CORE_BASE_H
#define PENTAD_CORE_BASE_H

#include <pentad/core.h>

#ifdef __cplusplus
#define PENTAD_BEGIN_C extern "C" {
#define PENTAD_END_C }
#else
#define PENTAD_BEGIN_C
#define PENTAD_END_C
#endif

/* Arithmetic that CPU and GPU kernels share. */
#ifdef __CUDACC__
#define PENTAD_INLINE static __host__ __device__ __forceinline__
#elif defined(__OPTIMIZE__) && !defined(PENTAD_INSTRUMENTED)
#define PENTAD_INLINE static inline __attribute__((always_inline))
#else /* In these builds, a copy of a kernel for each of its cases only slows the compiler. */
#define PENTAD_INLINE static inline
#endif

#define PENTAD_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Leaves a message for pentad_last_error() and gives `status`. */
#define pentad_fail(status, ...) (pentad_set_error(__VA_ARGS__), (status))

/* Returns a failure to the caller. For functions that hold nothing to release. */
#define PENTAD_TRY(call)                                                                           \
    do {                                                                                           \
        const pentad_status tried = (call);                                                        \
        if (tried != PENTAD_OK) return tried;                                                      \
    } while (0)

/* Refuses a NULL argument by name. */
#define PENTAD_REQUIRE(pointer)                                                                    \
    do {                                                                                           \
        if (!(pointer)) return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is NULL", #pointer);         \
    } while (0)

PENTAD_BEGIN_C

void pentad_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A larger `size` at the head of a struct can only be uninitialised memory. */
#define PENTAD_LARGEST_STRUCT 4096

/* Writes a size-led struct of ours into the caller's, which may be older and shorter. */
void pentad_export_struct(void *theirs, size_t their_size, const void *ours, size_t our_size);

/* Lays the caller's options, which may be NULL or shorter, over our defaults. */
pentad_status pentad_copy_options(void *ours, size_t our_size, const void *theirs);

PENTAD_END_C

PENTAD_INLINE int64_t pentad_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

PENTAD_INLINE int64_t pentad_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* `word` is not zero. */
PENTAD_INLINE int pentad_leading_zeros(uint64_t word)
{
#ifdef __CUDA_ARCH__
    return __clzll((long long)word);
#else
    return __builtin_clzll(word);
#endif
}

/* `word` is not zero. */
PENTAD_INLINE int pentad_trailing_zeros(uint64_t word)
{
    return 63 - pentad_leading_zeros(word & (0 - word));
}

PENTAD_INLINE int64_t pentad_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

PENTAD_INLINE int64_t pentad_round_up(int64_t a, int64_t multiple)
{
    return pentad_ceil_div(a, multiple) * multiple;
}

#endif
