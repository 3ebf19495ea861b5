/* A plan's life: its setup, its back end and its tables. */
#include "beamform/front.h"
#include "core/ranks.h"

const void *pentad_beamform_keep_table(pentad_beamform *plan, pentad_call *call, int table,
                                       const void *values, int64_t count, size_t size)
{
    pentad_buffer *buffer = &plan->tables[table];
    if (call->status == PENTAD_OK)
        call->status = pentad_buffer_reserve(plan->ctx, call->memory, count, size, buffer);
    if (call->status == PENTAD_OK)
        call->status = pentad_copy_bytes(plan->ctx, values, PENTAD_HOST, buffer->data, call->memory,
                                         (size_t)count * size);
    return buffer->data;
}

static void choose_backend(pentad_beamform *plan)
{
    const pentad_beamform_options *options = &plan->setup.options;
    const double frames = (double)options->expected_frames;
    const double samples =
        (double)(beamform_frame_traces(&plan->setup) * plan->setup.recording.samples);
    const double pixels = (double)beamform_frame_pixels(&plan->geometry);
    const double terms = pixels * plan->geometry.transmits * plan->geometry.elements / 2;

    /* The CPU finds the delays once for each vector of frames. */
    const double seconds = terms * (1e-9 + 1.5e-10 * frames) + 2e-9 * samples * frames;
    const pentad_cost cost = {.on_device = options->expected_memory == PENTAD_DEVICE,
                              .cpu_seconds = seconds,
                              .bytes = (samples + pixels) * frames * sizeof(beamform_complex)};
    plan->backend = pentad_choose_backend(plan->ctx, cost);
}

static pentad_status prepare(pentad_beamform *plan)
{
    plan->geometry = pentad_beamform_geometry_of(&plan->setup);
    choose_backend(plan);
    const bool has_pixels = beamform_part_pixels(&plan->setup) > 0;
    if (plan->backend == PENTAD_BACKEND_CPU || !has_pixels)
        plan->setup.options.precision = PENTAD_FLOAT32;
    if (plan->backend == PENTAD_BACKEND_REFERENCE) plan->setup.options.precision = PENTAD_FLOAT64;

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, pentad_backend_memory(plan->backend));
    if (has_pixels) pentad_beamform_place_geometry(plan, &call);
    pentad_beamform_design_filters(plan, &call);
    if (has_pixels && plan->backend == PENTAD_BACKEND_CUDA)
        pentad_beamform_choose_tiling(plan, &call);
    return pentad_call_end(&call);
}

/* It may leave a half-built plan. */
static pentad_status build(pentad_context *ctx, pentad_context *sharers,
                           const pentad_beamform_probe *probe,
                           const pentad_beamform_transmits *transmits,
                           const pentad_beamform_recording *recording,
                           const pentad_beamform_grid *grid, const pentad_beamform_options *options,
                           pentad_beamform **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    pentad_beamform *plan = *out = pentad_calloc(1, sizeof *plan);
    if (!plan) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a beamforming plan");
    plan->ctx = ctx;
    plan->sharers = sharers;

    beamform_setup *setup = &plan->setup;
    PENTAD_TRY(pentad_beamform_begin_setup(probe, transmits, recording, options, setup));
    PENTAD_TRY(pentad_beamform_settle_front(setup));
    PENTAD_TRY(pentad_beamform_add_grid(grid, setup));
    PENTAD_TRY(pentad_beamform_choose_part(sharers, setup));
    PENTAD_TRY(pentad_beamform_finish_setup(ctx, setup));
    return prepare(plan);
}

static pentad_status discard_if_failed(pentad_status status, pentad_beamform **out)
{
    if (status == PENTAD_OK || !out) return status;
    pentad_beamform_destroy(*out);
    *out = NULL;
    return status;
}

pentad_status pentad_beamform_create(pentad_context *ctx, const pentad_beamform_probe *probe,
                                     const pentad_beamform_transmits *transmits,
                                     const pentad_beamform_recording *recording,
                                     const pentad_beamform_grid *grid,
                                     const pentad_beamform_options *options, pentad_beamform **out)
{
    return discard_if_failed(build(ctx, NULL, probe, transmits, recording, grid, options, out),
                             out);
}

pentad_status pentad_beamform_create_part(pentad_context *ctx, const pentad_beamform_probe *probe,
                                          const pentad_beamform_transmits *transmits,
                                          const pentad_beamform_recording *recording,
                                          const pentad_beamform_grid *grid,
                                          const pentad_beamform_options *options,
                                          pentad_beamform **out)
{
    pentad_context *sharers = pentad_has_other_ranks(ctx) ? ctx : NULL;
    const pentad_status status =
        build(ctx, sharers, probe, transmits, recording, grid, options, out);
    return discard_if_failed(pentad_ranks_conclude(sharers, status), out);
}

void pentad_beamform_destroy(pentad_beamform *plan)
{
    if (!plan) return;
    for (int k = 0; k < TABLE_COUNT; k++) pentad_buffer_release(plan->ctx, &plan->tables[k]);
    pentad_beamform_release_setup(&plan->setup);
    pentad_free(plan);
}

pentad_status pentad_beamform_describe(const pentad_beamform *plan, pentad_beamform_info *info,
                                       size_t size)
{
    PENTAD_REQUIRE(plan);
    PENTAD_REQUIRE(info);
    const beamform_setup *setup = &plan->setup;
    pentad_beamform_info ours = {.backend = plan->backend,
                                 .precision = setup->options.precision,
                                 .demodulation = setup->options.demodulation,
                                 .image_type = beamform_image_type(setup),
                                 .iq_samples = setup->trace_samples,
                                 .batch_frames = pentad_beamform_batch_frames(plan),
                                 .least_float16_frames = plan->least_float16_frames,
                                 .irregular_waves = setup->irregular_waves,
                                 .first_pixel = setup->part.first_pixel};
    ours.image_rank = pentad_beamform_image_shape(setup, ours.image_shape);
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}
