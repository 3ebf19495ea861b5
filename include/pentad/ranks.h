/**
 * Contexts that span several processes, called ranks. <pentad/mpi.h> makes one from a communicator.
 *
 * Every call keeps its meaning on such a context, and works on the rank's own arrays alone, unless
 * its header calls it collective. All ranks make the collective calls in the same order. A failure
 * or a cancellation on one rank is then that call's result on all, with the same message. Only
 * PENTAD_ERROR_TRANSPORT may reach some ranks and not others, and the job should then be ended. So
 * it should if a rank passes NULL for the context, plan or other handle, and so cannot tell them.
 *
 * An ordinary context is rank 0 of 1, so a program needs no second version for a single process.
 */
#ifndef PENTAD_RANKS_H
#define PENTAD_RANKS_H

#include <pentad/core.h>

/** This process's number, from 0. */
PENTAD_API int pentad_context_rank(const pentad_context *ctx);

PENTAD_API int pentad_context_ranks(const pentad_context *ctx);

/** CUDA's number for the GPU that the context uses, or would use. */
PENTAD_API int pentad_context_device(const pentad_context *ctx);

/**
 * Where the share of `rank` starts, when `count` things are dealt out in order and as evenly as can
 * be. It ends where that of `rank` + 1 starts, and may be empty.
 */
PENTAD_API int64_t pentad_share_start(int64_t count, int rank, int ranks);

/* ---- For a library that carries messages, as libpentad_mpi does ---- */

typedef enum pentad_combination {
    PENTAD_COMBINE_SUM = 0,
    PENTAD_COMBINE_MIN = 1,
    PENTAD_COMBINE_MAX = 2
} pentad_combination;

/**
 * All that the engines know of other processes. The functions get `user` first, and are called on
 * the thread that uses the context. A size may be 0, or exceed 2^31. Zero the struct, then fill it.
 * Whatever status a function fails with, the call's is PENTAD_ERROR_TRANSPORT.
 */
typedef struct pentad_transport {
    size_t size; /**< sizeof the struct. Later releases only add fields, which may stay 0. */
    int32_t rank, ranks;
    int32_t rank_on_node;     /**< Among the ranks that share this machine's GPUs. */
    int32_t threads;          /**< Its share of the cores, if the options name none. 0 is all. */
    bool takes_device_memory; /**< In send() and receive(). Otherwise it is staged. */
    char reserved[7];         /**< Zero. */
    void *user;

    /** Begin a transfer. Those between two ranks pair off in order, and have equal sizes. */
    pentad_status (*send)(void *user, int to, const void *bytes, size_t size);
    pentad_status (*receive)(void *user, int from, void *bytes, size_t size);

    /** Moves the transfers on without waiting. A failure shows in wait(). */
    void (*poll)(void *user);

    /** Completes every transfer that has begun. */
    pentad_status (*wait)(void *user);

    /** Collective: replaces each value by its combination over the ranks. */
    pentad_status (*all_reduce)(void *user, int64_t *values, int64_t count, pentad_combination how);

    /** Collective: `all` receives the `size` bytes of each rank, in order. */
    pentad_status (*all_gather)(void *user, const void *own, size_t size, void *all);

    /** Collective: every rank receives the bytes of rank `from`. */
    pentad_status (*broadcast)(void *user, int from, void *bytes, size_t size);

    /** Called once, when the context is destroyed or cannot be made. May be NULL. */
    void (*release)(void *user);
} pentad_transport;

/** For those functions: leaves `message` for pentad_last_error(), and gives `status`. */
PENTAD_API pentad_status pentad_transport_fail(pentad_status status, const char *message);

/**
 * As pentad_context_create(), but collective. `transport` is copied. If it is unsound, the call
 * fails on that rank alone.
 *
 * A rank takes GPU `device` + `rank_on_node`, counted round the GPUs that it can see, so ranks
 * share them if there are too few. All ranks use the widest instruction set that every one has.
 */
PENTAD_API pentad_status pentad_context_create_with(const pentad_transport *transport,
                                                    const pentad_context_options *options,
                                                    pentad_context **out);

/** The context's copy, for the caller's own messages between calls. NULL if it has none. */
PENTAD_API const pentad_transport *pentad_context_transport(const pentad_context *ctx);

#endif
