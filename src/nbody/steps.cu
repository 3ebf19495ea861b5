// Time steps and density maps on the GPU, and its kernel table.
#include <cooperative_groups.h>

#include "nbody/device.cuh"
#include "nbody/pull.cuh"

static __device__ int64_t thread_number()
{
    return int64_t{blockIdx.x} * THREADS + threadIdx.x;
}

static __device__ void deposit_body(const nbody_step &step, int64_t body)
{
    nbody_cell *cell = nbody_cell_of(&step, body);
    if (!cell) return;
    const unsigned long long weight = nbody_weight_of(&step, body);
    if (atomicAdd(&cell->low, weight) + weight < weight) atomicAdd(&cell->high, 1);
}

static __global__ void __launch_bounds__(THREADS) open_coordinates(const nbody_step step)
{
    if (thread_number() < step.field.system.count * step.field.system.dimensions)
        nbody_open_coordinate(&step, thread_number());
}

static __global__ void __launch_bounds__(THREADS) close_coordinates(const nbody_step step)
{
    if (thread_number() < step.field.system.count * step.field.system.dimensions)
        nbody_close_coordinate(&step, thread_number());
}

static __global__ void __launch_bounds__(THREADS) deposit_bodies(const nbody_step step)
{
    if (thread_number() < step.field.system.count) deposit_body(step, thread_number());
}

static __global__ void __launch_bounds__(THREADS)
    find_beyond_single(const double *values, int64_t count, int width, pentad_fault_slot *fault)
{
    if (thread_number() < count && nbody_is_beyond_single(values[thread_number()]))
        pentad_raise_fault(fault, nbody_fault(NBODY_BEYOND_SINGLE, thread_number() / width, 0));
}

// Many steps of a small system in one launch.
//
// Work:     a warp keeps the same bodies throughout, with a lane for each coordinate.
// Limit:    latency: one barrier across the grid in each step. One is enough, since a step writes
//           the copy of the positions that the step before it did not read.
// Rounding: as in the separate kernels, whose arithmetic it shares.
static __global__ void __launch_bounds__(THREADS)
    step_small_system(nbody_step step, int64_t steps, pentad_fault_slot *fault)
{
    const int lane = static_cast<int>(threadIdx.x) % WARP_SIZE;
    const int warp = static_cast<int>(threadIdx.x) / WARP_SIZE;
    const int first = static_cast<int>(thread_number() / WARP_SIZE);
    const int stride = static_cast<int>(gridDim.x) * WARPS;
    const int count = static_cast<int>(step.field.system.count);
    const int dimensions = step.field.system.dimensions;

    for (int64_t taken = 0; taken < steps; taken++) {
        for (int body = first; body < count && lane < dimensions; body += stride)
            nbody_open_coordinate(&step, body * dimensions + lane);
        cooperative_groups::this_grid().sync();

        for (int body = first; body - warp < count; body += stride) {
            sum_one_body(step.field, body < count ? body : NO_BODY, fault);
            if (body >= count) continue;
            __syncwarp();
            if (lane < dimensions) nbody_close_coordinate(&step, body * dimensions + lane);
            check_body(step.field, body, fault);
            if (lane == 0 && step.map.cells) deposit_body(step, body);
        }
        nbody_swap_states(&step);
    }
}

static pentad_status check_single(pentad_context *ctx, const double *values, int64_t count,
                                  int width)
{
    pentad_fault_slot *fault = nullptr;
    PENTAD_TRY(pentad_watch_for_fault(ctx, pentad_nbody_report_fault, &fault));
    return pentad_launch(ctx, find_beyond_single, pentad_shape_covering(count, THREADS, THREADS),
                         values, count, width, fault);
}

static pentad_launch_shape each_coordinate(const nbody_step *step)
{
    const nbody_system &system = step->field.system;
    return pentad_shape_covering(system.count * system.dimensions, THREADS, THREADS);
}

static pentad_status open_step(pentad_context *ctx, const nbody_step *step)
{
    return pentad_launch(ctx, open_coordinates, each_coordinate(step), *step);
}

static pentad_status close_step(pentad_context *ctx, const nbody_step *step)
{
    return pentad_launch(ctx, close_coordinates, each_coordinate(step), *step);
}

static pentad_status deposit(pentad_context *ctx, const nbody_step *step)
{
    return pentad_launch(ctx, deposit_bodies,
                         pentad_shape_covering(step->field.system.count, THREADS, THREADS), *step);
}

static pentad_status take_steps(pentad_context *ctx, const nbody_step *first, int64_t steps)
{
    pentad_fault_slot *fault = nullptr;
    PENTAD_TRY(pentad_watch_for_fault(ctx, pentad_nbody_report_fault, &fault));
    pentad_launch_shape shape =
        pentad_shape_resident(ctx, step_small_system, first->field.system.count, WARPS, THREADS);
    shape.cooperative = true;
    return pentad_launch(ctx, step_small_system, shape, *first, steps, fault);
}

const pentad_nbody_kernels pentad_nbody_kernels_cuda = {pentad_nbody_cuda_work_bytes,
                                                        pentad_nbody_cuda_sum_forces,
                                                        check_single,
                                                        open_step,
                                                        close_step,
                                                        deposit,
                                                        pentad_nbody_cuda_is_small,
                                                        take_steps,
                                                        pentad_nbody_cuda_relative_speed};
