// The forces on tracers, and the field at points, on the GPU.
#include "nbody/one_way.cuh"

static __global__ void __launch_bounds__(THREADS)
    pack_sources(const nbody_field field, pentad_fault_slot *fault)
{
    const int64_t k = thread_number();
    if (k < field.system.count) raise_if_any(fault, nbody_input_fault(&field, k));
    if (k < field.point_count) raise_if_any(fault, nbody_point_fault(&field, k));
    if (k < nbody_field_sources(&field).count) nbody_pack_source(&field, k);
}

// The field's targets from `first` on.
struct field_job {
    nbody_field field;
    int64_t first;
    pentad_fault_slot *fault;

    __device__ nbody_target target(int k) const
    {
        return nbody_field_target(&field, first + k);
    }

    __device__ void finish(int k, const double *sums) const
    {
        store_or_raise(field, nbody_field_row(&field, first + k), sums, fault);
    }
};

template <nbody_law LAW>
static __global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sum_field(const field_job job, const slicing cut, double *partials)
{
    sum_slices<LAW, double, false>(nbody_field_sources(&job.field), cut, partials, job);
}

static __global__ void __launch_bounds__(THREADS)
    finish_field(const field_job job, const slicing cut, const double *partials)
{
    finish_slices<false>(cut, partials, job);
}

static int64_t source_length(const nbody_system *system)
{
    return STILL_SOURCE_ROWS * nbody_source_stride(system->count);
}

size_t pentad_nbody_cuda_one_way_bytes(const pentad_context *ctx, const nbody_system *system)
{
    return sizeof(double) * source_length(system) + partial_bytes(ctx);
}

pentad_status pentad_nbody_cuda_sum_one_way(pentad_context *ctx, const nbody_field &field,
                                            pentad_fault_slot *fault)
{
    const int64_t sources = nbody_field_sources(&field).count, targets = nbody_target_count(&field);
    const int64_t rows = pentad_max(field.system.count, targets);
    PENTAD_TRY(pentad_launch(ctx, pack_sources, pentad_shape_covering(rows, THREADS, THREADS),
                             field, fault));

    nbody_system in_float64 = field.system;
    in_float64.single = false;
    const double pairs = PAIRS_PER_LAUNCH * pentad_nbody_cuda_relative_speed(ctx, &in_float64);
    const int64_t per_launch =
        pentad_round_up(static_cast<int64_t>(pairs) / (sources + 1) + 1, WARP_SIZE);
    double *partials = static_cast<double *>(field.work) + source_length(&field.system);

    const nbody_share own = pentad_nbody_share(ctx, &field, targets);
    for (int64_t first = own.first; first < own.end; first += per_launch) {
        PENTAD_TRY(report_launches(ctx, field,
                                   static_cast<double>(first - own.first) /
                                       static_cast<double>(own.end - own.first)));
        const field_job job = {field, first, fault};
        const slicing cut =
            slice_for(static_cast<int>(pentad_min(per_launch, own.end - first)),
                      static_cast<int>(sources), static_cast<int>(most_blocks(ctx)));
        const pentad_launch_shape shape = {
            pentad_min(int64_t{cut.tiles} * cut.slices, MOST_WAVES * most_blocks(ctx)), THREADS};
        PENTAD_TRY(under_law(field.system.law, [&](auto law) {
            return pentad_launch(ctx, sum_field<decltype(law)::value>, shape, job, cut, partials);
        }));
        if (cut.slices > 1) PENTAD_TRY(pentad_launch(ctx, finish_field, shape, job, cut, partials));
    }
    return PENTAD_OK;
}
