// Finding and starting a GPU, and the operations of gpu.h.
#include <atomic>
#include <cstdio>
#include <initializer_list>

#include <unistd.h>

#include "core/gpu_state.cuh"

namespace
{

constexpr int OLDEST_CAPABILITY = 75;

// A child cannot use the CUDA state that it inherits, and some calls on it hang.
std::atomic<pid_t> process_using_cuda{0};

bool cuda_is_inherited()
{
    return pentad_host_is_forked() && process_using_cuda != 0 && process_using_cuda != getpid();
}

pentad_status refuse_inherited_cuda()
{
    return pentad_fail(PENTAD_ERROR_DEVICE, "CUDA cannot run in a process forked after it started; "
                                            "spawn the process, or use the cpu back end");
}

pentad_status select_device(const pentad_context *ctx, int *previous)
{
    *previous = -1;
    if (cuda_is_inherited()) return refuse_inherited_cuda();
    int current = 0;
    PENTAD_CUDA_TRY(cudaGetDevice(&current));
    if (current == ctx->device) return PENTAD_OK;
    PENTAD_CUDA_TRY(cudaSetDevice(ctx->device));
    *previous = current;
    return PENTAD_OK;
}

void leave(int previous)
{
    if (previous >= 0) cudaSetDevice(previous);
}

pentad_status enter(const pentad_context *ctx, int *previous)
{
    PENTAD_TRY(select_device(ctx, previous));
    pentad_gpu_state *state = gpu_state(ctx);
    if (!state->is_released) return PENTAD_OK;
    state->is_released = false;
    const pentad_status status = pentad_cuda_status(
        cudaStreamWaitEvent(pentad_stream(ctx), state->released), "a change of stream");
    if (status != PENTAD_OK) leave(*previous);
    return status;
}

pentad_status release_stream(const pentad_context *ctx)
{
    pentad_gpu_state *state = gpu_state(ctx);
    if (state->is_released) return PENTAD_OK; // Nothing has run since the last time.
    int previous;
    PENTAD_TRY(select_device(ctx, &previous));
    const cudaError_t error = cudaEventRecord(state->released, pentad_stream(ctx));
    state->is_released = error == cudaSuccess;
    leave(previous);
    return pentad_cuda_status(error, "a change of stream");
}

// Accepts a state that is half built.
void stop(pentad_context *ctx)
{
    pentad_gpu_state *state = gpu_state(ctx);
    if (!cuda_is_inherited()) {
        cudaFree(state->words);
        for (cudaStream_t stream : {state->upload_stream, state->download_stream})
            if (stream) cudaStreamDestroy(stream);
        for (cudaEvent_t event :
             {state->uploaded, state->released, state->timer_start, state->timer_stop})
            if (event) cudaEventDestroy(event);
        for (cudaEvent_t event : state->slot_done)
            if (event) cudaEventDestroy(event);
    }
    pentad_free(state);
    ctx->gpu = nullptr;
}

pentad_status allocate(pentad_memory memory, size_t bytes, void **data)
{
    const bool on_device = memory == PENTAD_DEVICE;
    const cudaError_t error = on_device ? cudaMalloc(data, bytes) : cudaMallocHost(data, bytes);
    const pentad_status status = pentad_cuda_status(error, "an allocation");
    if (status != PENTAD_ERROR_MEMORY) return status;

    const double gigabytes = static_cast<double>(bytes) / 1e9;
    size_t unused = 0, total = 0;
    if (!on_device || cudaMemGetInfo(&unused, &total) != cudaSuccess)
        return pentad_fail(status, "the job needs %.3g GB more %s memory than there is", gigabytes,
                           on_device ? "GPU" : "pinned");
    return pentad_fail(status, "the job needs another %.3g GB of GPU memory, and %.3g GB is free",
                       gigabytes, static_cast<double>(unused) / 1e9);
}

void release(pentad_memory memory, void *data)
{
    if (cuda_is_inherited()) return;
    (memory == PENTAD_DEVICE ? cudaFree : cudaFreeHost)(data);
}

pentad_status zero(const pentad_context *ctx, void *data, size_t bytes)
{
    return pentad_cuda_status(cudaMemsetAsync(data, 0, bytes, pentad_stream(ctx)), "a memset");
}

pentad_status copy_on(cudaStream_t stream, const void *from, void *to, size_t bytes)
{
    return pentad_cuda_status(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream),
                              "a copy");
}

pentad_status copy(const pentad_context *ctx, const void *from, void *to, size_t bytes)
{
    return copy_on(pentad_stream(ctx), from, to, bytes);
}

pentad_status clear_faults(const pentad_context *ctx, int first_kind, int kinds)
{
    pentad_fault_slot *slots = gpu_state(ctx)->words->faults + first_kind;
    PENTAD_CUDA_TRY(cudaMemsetAsync(slots, 0xFF, kinds * sizeof *slots, pentad_stream(ctx)));
    return PENTAD_OK;
}

// Whether the kind was being watched, which it then is not.
bool stop_watching(pentad_gpu_state *state, int kind)
{
    const unsigned before = state->watched_faults;
    state->watched_faults &= ~(1U << kind);
    return state->watched_faults != before;
}

pentad_status wait_for_stream(const pentad_context *ctx)
{
    pentad_gpu_state *state = gpu_state(ctx);
    pentad_fault_slot faults[FAULT_KINDS] = {};
    if (state->watched_faults) PENTAD_TRY(copy(ctx, state->words->faults, faults, sizeof faults));
    PENTAD_CUDA_TRY(cudaStreamSynchronize(pentad_stream(ctx)));

    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        if (!stop_watching(state, kind) || faults[kind] == PENTAD_NO_FAULT) continue;
        PENTAD_TRY(clear_faults(ctx, kind, 1));
        return state->reporters[kind](faults[kind]);
    }
    return PENTAD_OK;
}

void drain(const pentad_context *ctx, unsigned kept)
{
    pentad_gpu_state *state = gpu_state(ctx);
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (!(kept >> kind & 1) && stop_watching(state, kind)) clear_faults(ctx, kind, 1);
    cudaStreamSynchronize(state->upload_stream);
    cudaStreamSynchronize(pentad_stream(ctx));
    cudaStreamSynchronize(state->download_stream);
}

pentad_status start_timer(const pentad_context *ctx)
{
    PENTAD_CUDA_TRY(cudaEventRecord(gpu_state(ctx)->timer_start, pentad_stream(ctx)));
    return PENTAD_OK;
}

pentad_status stop_timer(const pentad_context *ctx, double *seconds)
{
    const pentad_gpu_state *state = gpu_state(ctx);
    PENTAD_CUDA_TRY(cudaEventRecord(state->timer_stop, pentad_stream(ctx)));
    PENTAD_TRY(wait_for_stream(ctx));
    float milliseconds = 0;
    PENTAD_CUDA_TRY(cudaEventElapsedTime(&milliseconds, state->timer_start, state->timer_stop));
    *seconds = milliseconds / 1e3;
    return PENTAD_OK;
}

pentad_status upload(const pentad_context *ctx, const void *from, void *to, size_t bytes)
{
    const pentad_gpu_state *state = gpu_state(ctx);
    PENTAD_TRY(copy_on(state->upload_stream, from, to, bytes));
    PENTAD_CUDA_TRY(cudaEventRecord(state->uploaded, state->upload_stream));
    PENTAD_CUDA_TRY(cudaStreamWaitEvent(pentad_stream(ctx), state->uploaded));
    return PENTAD_OK;
}

pentad_status mark_slot(const pentad_context *ctx, int slot)
{
    PENTAD_CUDA_TRY(cudaEventRecord(gpu_state(ctx)->slot_done[slot], pentad_stream(ctx)));
    return PENTAD_OK;
}

pentad_status download(const pentad_context *ctx, int slot, const void *from, void *to,
                       size_t bytes)
{
    const pentad_gpu_state *state = gpu_state(ctx);
    PENTAD_CUDA_TRY(cudaStreamWaitEvent(state->download_stream, state->slot_done[slot]));
    PENTAD_TRY(copy_on(state->download_stream, from, to, bytes));
    PENTAD_CUDA_TRY(cudaEventRecord(state->slot_done[slot], state->download_stream));
    return PENTAD_OK;
}

pentad_status await_slot(const pentad_context *ctx, int slot)
{
    PENTAD_CUDA_TRY(cudaEventSynchronize(gpu_state(ctx)->slot_done[slot]));
    return PENTAD_OK;
}

// Never launched: its attributes say whether, and as what, this build's kernels load.
__global__ void probe()
{
}

pentad_status build_state(pentad_context *ctx)
{
    pentad_gpu_state *state = gpu_state(ctx);
    cudaFuncAttributes attributes;
    PENTAD_TRY(pentad_cuda_status(cudaFuncGetAttributes(&attributes, probe),
                                  "loading the kernels; build with this card's architecture in "
                                  "CMAKE_CUDA_ARCHITECTURES"));
    state->architecture = attributes.ptxVersion;

    PENTAD_CUDA_TRY(cudaStreamCreateWithFlags(&state->upload_stream, cudaStreamNonBlocking));
    PENTAD_CUDA_TRY(cudaStreamCreateWithFlags(&state->download_stream, cudaStreamNonBlocking));
    PENTAD_CUDA_TRY(cudaEventCreate(&state->timer_start));
    PENTAD_CUDA_TRY(cudaEventCreate(&state->timer_stop));
    PENTAD_CUDA_TRY(cudaEventCreateWithFlags(&state->uploaded, cudaEventDisableTiming));
    PENTAD_CUDA_TRY(cudaEventCreateWithFlags(&state->released, cudaEventDisableTiming));
    for (cudaEvent_t &event : state->slot_done)
        PENTAD_CUDA_TRY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));

    PENTAD_CUDA_TRY(cudaMalloc(&state->words, sizeof *state->words));
    state->zero_byte = &state->words->zero_byte;
    PENTAD_TRY(zero(ctx, state->words, sizeof *state->words));
    return clear_faults(ctx, 0, FAULT_KINDS);
}

void fill_operations(pentad_gpu *gpu)
{
    gpu->enter = enter;
    gpu->leave = leave;
    gpu->stop = stop;
    gpu->allocate = allocate;
    gpu->release = release;
    gpu->zero = zero;
    gpu->copy = copy;
    gpu->convert = pentad_gpu_convert;
    gpu->wait = wait_for_stream;
    gpu->drain = drain;
    gpu->release_stream = release_stream;
    gpu->start_timer = start_timer;
    gpu->stop_timer = stop_timer;
    gpu->upload = upload;
    gpu->mark_slot = mark_slot;
    gpu->download = download;
    gpu->await_slot = await_slot;
}

} // namespace

int pentad_gpu_toolkit(void)
{
    return CUDART_VERSION;
}

pentad_status pentad_gpu_count(int *count)
{
    *count = 0;
    if (cuda_is_inherited()) return refuse_inherited_cuda();
    process_using_cuda = getpid();
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaSuccess) return PENTAD_OK;
    cudaGetLastError();
    *count = 0;

    // Some other library started CUDA in the parent.
    if (error == cudaErrorInitializationError && pentad_host_is_forked())
        return refuse_inherited_cuda();

    // The runtime calls a missing driver an old one.
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (error == cudaErrorNoDevice)
        return pentad_fail(PENTAD_ERROR_DEVICE, "no NVIDIA GPU is visible");
    if (error == cudaErrorInsufficientDriver && driver > 0)
        return pentad_fail(PENTAD_ERROR_DEVICE,
                           "no usable NVIDIA driver: it serves CUDA %d, and this build needs %d",
                           driver / 1000, CUDART_VERSION / 1000);
    if (driver == 0) return pentad_fail(PENTAD_ERROR_DEVICE, "no usable NVIDIA driver");
    return pentad_fail(PENTAD_ERROR_DEVICE, "no usable NVIDIA driver: %s",
                       cudaGetErrorString(error));
}

pentad_status pentad_gpu_describe(int device, pentad_gpu_info *info)
{
    int count = 0;
    PENTAD_TRY(pentad_gpu_count(&count));
    if (device < 0 || device >= count)
        return pentad_fail(PENTAD_ERROR_DEVICE, "device is %d; this machine has GPUs 0 to %d",
                           device, count - 1);
    cudaDeviceProp properties;
    PENTAD_CUDA_TRY(cudaGetDeviceProperties(&properties, device));
    *info = {};
    info->size = sizeof *info;
    snprintf(info->name, sizeof info->name, "%.63s", properties.name);
    info->capability = 10 * properties.major + properties.minor;
    info->multiprocessors = properties.multiProcessorCount;
    info->memory_bytes = properties.totalGlobalMem;
    return PENTAD_OK;
}

pentad_status pentad_gpu_start(pentad_context *ctx)
{
    PENTAD_TRY(pentad_gpu_describe(ctx->device, &ctx->gpu_info));
    if (ctx->gpu_info.capability < OLDEST_CAPABILITY)
        return pentad_fail(PENTAD_ERROR_DEVICE, "%s is sm_%d; Pentad needs sm_%d or later",
                           ctx->gpu_info.name, ctx->gpu_info.capability, OLDEST_CAPABILITY);

    auto *state = static_cast<pentad_gpu_state *>(pentad_calloc(1, sizeof(pentad_gpu_state)));
    if (!state) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory to start the GPU");
    ctx->gpu = state;
    fill_operations(state);

    int previous = -1;
    pentad_status status = enter(ctx, &previous);
    if (status == PENTAD_OK) status = build_state(ctx);
    if (status != PENTAD_OK) stop(ctx);
    leave(previous);
    return status;
}
