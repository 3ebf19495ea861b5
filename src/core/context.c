#include "core/context.h"

#include <stdio.h>
#include <string.h>

#include "core/gpu.h"
#include "core/parallel.h"
#include "core/ranks.h"

enum { MOST_THREADS = 1024 };

/* What `auto` reckons the GPU to cost. */
static const double gpu_start_seconds = 0.5, gpu_call_seconds = 50e-6, link_bytes_per_second = 10e9;

const char *pentad_backend_name(pentad_backend backend)
{
    static const char *const names[] = {"auto", "cuda", "cpu", "reference"};
    return (size_t)backend < PENTAD_LENGTH(names) ? names[backend] : "unknown";
}

void pentad_context_options_init(pentad_context_options *options, size_t size)
{
    const pentad_context_options defaults = {.backend = PENTAD_BACKEND_AUTO};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static pentad_status check_options(const pentad_context_options *options)
{
    if ((unsigned)options->backend > PENTAD_BACKEND_REFERENCE)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "backend is %d; use a pentad_backend",
                           (int)options->backend);
    if (options->device < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "device is %d; use 0 or more", options->device);
    if (options->threads < 0 || options->threads > MOST_THREADS)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "threads is %d; use 1 to %d, or 0 for all cores",
                           options->threads, MOST_THREADS);
    if (!(options->progress_interval >= 0))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "progress_interval is %g; use 0 or more seconds",
                           options->progress_interval);
    return PENTAD_OK;
}

/* Ranks take the GPUs of their node in turn. Only asking how many there are starts the driver. */
static int choose_device(const pentad_context_options *options, int rank_on_node)
{
    int gpus = 0;
    const bool may_use_gpu = options->backend <= PENTAD_BACKEND_CUDA;
    if (rank_on_node == 0 || !may_use_gpu || pentad_gpu_count(&gpus) != PENTAD_OK ||
        options->device >= gpus)
        return options->device;
    return (options->device + rank_on_node) % gpus;
}

/* A failure may leave a context to destroy. */
static pentad_status create(const pentad_context_options *options, const pentad_transport *place,
                            pentad_context **out)
{
    pentad_context_options opt;
    pentad_context_options_init(&opt, sizeof opt);
    PENTAD_TRY(pentad_copy_options(&opt, sizeof opt, options));
    if (opt.threads == 0) opt.threads = place->threads;
    PENTAD_TRY(check_options(&opt));
    pentad_isa isa;
    PENTAD_TRY(pentad_host_isa(&isa));

    pentad_context *ctx = *out = pentad_calloc(1, sizeof *ctx);
    if (!ctx) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a context");
    ctx->requested = ctx->latest = opt.backend;
    ctx->isa = isa;
    ctx->threads = opt.threads ? opt.threads : pentad_default_threads();
    ctx->device = choose_device(&opt, place->rank_on_node);
    ctx->progress_span = (pentad_span){0, 1};
    ctx->progress_interval = opt.progress_interval;
    return opt.backend == PENTAD_BACKEND_CUDA ? pentad_gpu_start(ctx) : PENTAD_OK;
}

pentad_status pentad_context_create(const pentad_context_options *options, pentad_context **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    pentad_context *ctx = NULL;
    const pentad_status status = create(options, &(pentad_transport){0}, &ctx);
    if (status == PENTAD_OK)
        *out = ctx;
    else
        pentad_context_destroy(ctx);
    return status;
}

static pentad_status check_transport(const pentad_transport *t)
{
    if (t->rank < 0 || t->rank >= t->ranks || t->rank_on_node < 0 || t->rank_on_node >= t->ranks)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "rank is %d and rank_on_node %d; use 0 to below ranks, which is %d",
                           t->rank, t->rank_on_node, t->ranks);
    if (memcmp(t->reserved, (char[sizeof t->reserved]){0}, sizeof t->reserved) != 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the transport's reserved bytes are not 0");
    if (t->send && t->receive && t->poll && t->wait && t->all_reduce && t->all_gather &&
        t->broadcast)
        return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "the transport lacks a function; fill all of them");
}

/* `bare` has only a transport, so that even a rank without a context can tell the others. */
static pentad_status join_ranks(pentad_context *bare, const pentad_context_options *options,
                                pentad_context **out)
{
    PENTAD_TRY(check_transport(&bare->transport));
    PENTAD_TRY(
        pentad_ranks_conclude(bare, out ? create(options, &bare->transport, out)
                                        : pentad_fail(PENTAD_ERROR_ARGUMENT, "out is NULL")));

    /* Ranks that share a sum must cut it into the same tiles. */
    int64_t isa = (*out)->isa;
    PENTAD_TRY(pentad_ranks_combine(bare, &isa, 1, PENTAD_COMBINE_MIN));
    (*out)->isa = (pentad_isa)isa;
    (*out)->transport = bare->transport;
    return PENTAD_OK;
}

pentad_status pentad_context_create_with(const pentad_transport *transport,
                                         const pentad_context_options *options,
                                         pentad_context **out)
{
    if (out) *out = NULL;
    PENTAD_REQUIRE(transport);
    if (transport->size < offsetof(pentad_transport, release) + sizeof transport->release)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the transport's size is %zu; use its sizeof",
                           transport->size);

    pentad_context bare = {0}, *ctx = NULL;
    pentad_status status = pentad_copy_options(&bare.transport, sizeof bare.transport, transport);
    if (status == PENTAD_OK) status = join_ranks(&bare, options, out ? &ctx : NULL);
    if (status == PENTAD_OK && out) {
        *out = ctx;
        return PENTAD_OK;
    }
    pentad_context_destroy(ctx);
    if (transport->release) transport->release(transport->user);
    return status;
}

void pentad_context_destroy(pentad_context *ctx)
{
    if (!ctx) return;
    pentad_release_idle_scratch(ctx);
    if (ctx->gpu) ctx->gpu->stop(ctx);
    if (ctx->transport.release) ctx->transport.release(ctx->transport.user);
    pentad_free(ctx);
}

pentad_status pentad_gpu_enter(pentad_context *ctx, int *previous)
{
    *previous = -1;
    if (!ctx->gpu) PENTAD_TRY(pentad_gpu_start(ctx));
    return ctx->gpu->enter(ctx, previous);
}

pentad_backend pentad_choose_backend(pentad_context *ctx, pentad_cost cost)
{
    if (ctx->requested != PENTAD_BACKEND_AUTO) return ctx->requested;
    if (cost.on_device) return PENTAD_BACKEND_CUDA;

    const double gpu_seconds =
        (ctx->gpu ? gpu_call_seconds : gpu_start_seconds) + cost.bytes / link_bytes_per_second;
    const int cores = pentad_host_is_forked() ? 1 : ctx->threads;
    if (ctx->gpu_is_unusable || cost.cpu_seconds / cores <= gpu_seconds) return PENTAD_BACKEND_CPU;

    int previous;
    ctx->gpu_is_unusable = pentad_gpu_enter(ctx, &previous) != PENTAD_OK;
    if (ctx->gpu_is_unusable) return PENTAD_BACKEND_CPU;
    ctx->gpu->leave(previous);
    return PENTAD_BACKEND_CUDA;
}

pentad_status pentad_context_release_stream(pentad_context *ctx)
{
    PENTAD_REQUIRE(ctx);
    const pentad_status status = ctx->gpu ? ctx->gpu->release_stream(ctx) : PENTAD_OK;
    ctx->stream = NULL;
    return status;
}

pentad_status pentad_context_set_stream(pentad_context *ctx, void *stream)
{
    PENTAD_REQUIRE(ctx);
    if (stream != ctx->stream) PENTAD_TRY(pentad_context_release_stream(ctx));
    ctx->stream = stream;
    return PENTAD_OK;
}

void pentad_context_set_progress(pentad_context *ctx, pentad_progress_callback callback, void *user)
{
    if (!ctx) return;
    ctx->progress = callback;
    ctx->progress_user = user;
}

/* Exact at both ends, so that the end of one part is never past the start of the next. */
static double within(pentad_span span, double fraction)
{
    return fraction >= 1 ? span.end : span.begin + fraction * (span.end - span.begin);
}

pentad_span pentad_narrow_progress(pentad_context *ctx, double begin, double end)
{
    const pentad_span whole = ctx->progress_span;
    ctx->progress_span = (pentad_span){within(whole, begin), within(whole, end)};
    return whole;
}

pentad_status pentad_report_progress(pentad_context *ctx, double fraction)
{
    if (!ctx->progress || pentad_host_clock() < ctx->next_report) return PENTAD_OK;
    const double done = within(ctx->progress_span, fraction);
    const bool goes_on = ctx->progress(ctx->progress_user, done);
    ctx->next_report = pentad_host_clock() + ctx->progress_interval;
    if (goes_on) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_CANCELLED, "cancelled at %.0f %%", 100 * done);
}

pentad_status pentad_catch_up(pentad_context *ctx, pentad_backend backend)
{
    return backend == PENTAD_BACKEND_CUDA ? pentad_wait(ctx) : PENTAD_OK;
}

pentad_backend pentad_context_backend(const pentad_context *ctx)
{
    return ctx ? ctx->latest : PENTAD_BACKEND_AUTO;
}

const char *pentad_context_device_name(const pentad_context *ctx)
{
    const bool on_gpu = pentad_context_backend(ctx) == PENTAD_BACKEND_CUDA;
    return on_gpu ? ctx->gpu_info.name : pentad_host_name();
}

int pentad_context_device(const pentad_context *ctx)
{
    return ctx ? ctx->device : 0;
}

int pentad_context_threads(const pentad_context *ctx)
{
    return ctx ? ctx->threads : 0;
}

size_t pentad_context_peak_bytes(const pentad_context *ctx)
{
    return ctx ? ctx->peak_bytes : 0;
}

pentad_status pentad_wait(pentad_context *ctx)
{
    PENTAD_REQUIRE(ctx);
    if (!ctx->gpu) return PENTAD_OK;
    int previous;
    PENTAD_TRY(pentad_gpu_enter(ctx, &previous));
    const pentad_status status = ctx->gpu->wait(ctx);
    ctx->gpu->leave(previous);
    return status;
}

pentad_status pentad_timer_start(pentad_context *ctx)
{
    PENTAD_REQUIRE(ctx);
    ctx->timer_started = pentad_host_clock();
    ctx->timer_is_on_gpu = ctx->gpu != NULL;
    if (!ctx->timer_is_on_gpu) return PENTAD_OK;
    int previous;
    PENTAD_TRY(pentad_gpu_enter(ctx, &previous));
    const pentad_status status = ctx->gpu->start_timer(ctx);
    ctx->gpu->leave(previous);
    return status;
}

pentad_status pentad_timer_stop(pentad_context *ctx, double *seconds)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(seconds);
    if (ctx->timer_started == 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the timer is not running; start it first");
    if (!ctx->timer_is_on_gpu) {
        PENTAD_TRY(pentad_wait(ctx));
        *seconds = pentad_host_clock() - ctx->timer_started;
        return PENTAD_OK;
    }
    int previous;
    PENTAD_TRY(pentad_gpu_enter(ctx, &previous));
    const pentad_status status = ctx->gpu->stop_timer(ctx, seconds);
    ctx->gpu->leave(previous);
    return status;
}

pentad_status pentad_describe_system(pentad_system_info *info, size_t size)
{
    PENTAD_REQUIRE(info);
    pentad_isa isa;
    PENTAD_TRY(pentad_host_isa(&isa));
    pentad_system_info found = {.threads = pentad_default_threads(),
                                .cuda_version = pentad_gpu_toolkit()};
    snprintf(found.cpu, sizeof found.cpu, "%s", pentad_host_name());
    snprintf(found.isa, sizeof found.isa, "%s", pentad_isa_name(isa));
    if (pentad_gpu_count(&found.gpus) != PENTAD_OK)
        snprintf(found.gpu_problem, sizeof found.gpu_problem, "%s", pentad_last_error());
    pentad_export_struct(info, size, &found, sizeof found);
    return PENTAD_OK;
}

pentad_status pentad_describe_gpu(int device, pentad_gpu_info *info, size_t size)
{
    PENTAD_REQUIRE(info);
    pentad_gpu_info found;
    PENTAD_TRY(pentad_gpu_describe(device, &found));
    pentad_export_struct(info, size, &found, sizeof found);
    return PENTAD_OK;
}
