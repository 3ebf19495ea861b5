// Fixed steps and density maps on the GPU, and its kernel table.
#include <cooperative_groups.h>

#include "nbody/pull.cuh"

static __device__ void deposit_body(const nbody_field &field, const nbody_map &map, int64_t body)
{
    nbody_cell *cell = nbody_cell_of(&field, &map, body);
    if (!cell) return;
    const unsigned long long weight = nbody_weight_of(&field, &map, body);
    if (atomicAdd(&cell->low, weight) + weight < weight) atomicAdd(&cell->high, 1);
}

static __global__ void __launch_bounds__(THREADS) open_coordinates(const nbody_step step)
{
    if (thread_number() < step.field.system.count * step.field.system.dimensions)
        nbody_open_coordinate(&step, thread_number());
}

static __global__ void __launch_bounds__(THREADS)
    close_coordinates(const nbody_step step, pentad_fault_slot *fault)
{
    if (thread_number() < step.field.system.count * step.field.system.dimensions)
        raise_if_any(fault, nbody_close_coordinate(&step, thread_number()));
}

static __global__ void __launch_bounds__(THREADS)
    deposit_bodies(const nbody_field field, const nbody_map map)
{
    if (thread_number() < field.system.count) deposit_body(field, map, thread_number());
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
template <nbody_law LAW>
static __global__ void __launch_bounds__(THREADS, 2)
    step_small_system(nbody_step step, int64_t steps)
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

        auto *fault = reinterpret_cast<pentad_fault_slot *>(step.field.fault);
        for (int body = first; body - warp < count; body += stride) {
            sum_one_body<LAW>(step.field, body < count ? body : NO_BODY, fault);
            if (body >= count) continue;
            __syncwarp();
            if (lane < dimensions)
                raise_if_any(fault, nbody_close_coordinate(&step, body * dimensions + lane));
            raise_if_any(fault, nbody_input_fault(&step.field, body));
            if (lane == 0 && step.map.cells) deposit_body(step.field, step.map, body);
        }
        nbody_follow_step(&step);
    }
}

// ---- Launchers ----

static size_t work_bytes(const pentad_context *ctx, const nbody_system *system)
{
    const size_t mutual = pentad_nbody_cuda_mutual_bytes(ctx, system);
    const size_t one_way = pentad_nbody_cuda_one_way_bytes(ctx, system);
    return mutual > one_way ? mutual : one_way;
}

static pentad_status sum_forces(pentad_context *ctx, const nbody_field *field)
{
    pentad_fault_slot *fault = nullptr;
    PENTAD_TRY(find_fault_slot(ctx, *field, &fault));
    return field->at_points || field->order ? pentad_nbody_cuda_sum_one_way(ctx, *field, fault)
                                            : pentad_nbody_cuda_sum_mutual(ctx, *field, fault);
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
    pentad_fault_slot *fault = nullptr;
    PENTAD_TRY(find_fault_slot(ctx, step->field, &fault));
    return pentad_launch(ctx, close_coordinates, each_coordinate(step), *step, fault);
}

static pentad_status deposit(pentad_context *ctx, const nbody_field *field, const nbody_map *map)
{
    return pentad_launch(ctx, deposit_bodies,
                         pentad_shape_covering(field->system.count, THREADS, THREADS), *field,
                         *map);
}

static pentad_status take_steps(pentad_context *ctx, const nbody_step *first, int64_t steps)
{
    const nbody_system &system = first->field.system;
    return under_law(system.law, [&](auto law) {
        const auto kernel = step_small_system<decltype(law)::value>;
        pentad_launch_shape shape =
            pentad_shape_resident(ctx, kernel, system.count, WARPS, THREADS);
        shape.cooperative = true;
        return pentad_launch(ctx, kernel, shape, *first, steps);
    });
}

const pentad_nbody_kernels pentad_nbody_kernels_cuda = {work_bytes,
                                                        sum_forces,
                                                        check_single,
                                                        open_step,
                                                        close_step,
                                                        deposit,
                                                        pentad_nbody_cuda_take_blocks,
                                                        pentad_nbody_cuda_is_small,
                                                        take_steps,
                                                        pentad_nbody_cuda_relative_speed,
                                                        pentad_nbody_cuda_count_sources,
                                                        pentad_nbody_cuda_order_bodies};
