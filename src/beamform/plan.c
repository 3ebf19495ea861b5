/* Making a plan: defaults, the choice of back end, and the geometry in the kernels' units. */
#include "beamform/kernels.h"

/* ---- Defaults ---- */

void pentad_beamform_probe_init(pentad_beamform_probe *probe, size_t size)
{
    const pentad_beamform_probe defaults = {.kind = PENTAD_BEAMFORM_PROBE_LINEAR};
    pentad_export_struct(probe, size, &defaults, sizeof defaults);
}

void pentad_beamform_transmits_init(pentad_beamform_transmits *transmits, size_t size)
{
    const pentad_beamform_transmits defaults = {.count = 1};
    pentad_export_struct(transmits, size, &defaults, sizeof defaults);
}

void pentad_beamform_recording_init(pentad_beamform_recording *recording, size_t size)
{
    const pentad_beamform_recording defaults = {.sound_speed = 1540};
    pentad_export_struct(recording, size, &defaults, sizeof defaults);
}

void pentad_beamform_grid_init(pentad_beamform_grid *grid, size_t size)
{
    const pentad_beamform_grid defaults = {.kind = PENTAD_BEAMFORM_GRID_CARTESIAN};
    pentad_export_struct(grid, size, &defaults, sizeof defaults);
}

void pentad_beamform_options_init(pentad_beamform_options *options, size_t size)
{
    const pentad_beamform_options defaults = {
        .f_number = 1.5, .precision = PENTAD_FLOAT32, .expected_frames = 1};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static pentad_status read_setup(const pentad_beamform_probe *probe,
                                const pentad_beamform_transmits *transmits,
                                const pentad_beamform_recording *recording,
                                const pentad_beamform_grid *grid,
                                const pentad_beamform_options *options, beamform_setup *setup)
{
    PENTAD_REQUIRE(probe);
    PENTAD_REQUIRE(transmits);
    PENTAD_REQUIRE(recording);
    PENTAD_REQUIRE(grid);
    pentad_beamform_probe_init(&setup->probe, sizeof setup->probe);
    pentad_beamform_transmits_init(&setup->transmits, sizeof setup->transmits);
    pentad_beamform_recording_init(&setup->recording, sizeof setup->recording);
    pentad_beamform_grid_init(&setup->grid, sizeof setup->grid);
    pentad_beamform_options_init(&setup->options, sizeof setup->options);
    PENTAD_TRY(pentad_copy_options(&setup->probe, sizeof setup->probe, probe));
    PENTAD_TRY(pentad_copy_options(&setup->transmits, sizeof setup->transmits, transmits));
    PENTAD_TRY(pentad_copy_options(&setup->recording, sizeof setup->recording, recording));
    PENTAD_TRY(pentad_copy_options(&setup->grid, sizeof setup->grid, grid));
    PENTAD_TRY(pentad_copy_options(&setup->options, sizeof setup->options, options));

    if (setup->options.precision == PENTAD_TYPE_AUTO) setup->options.precision = PENTAD_FLOAT32;
    if (setup->options.demodulation == PENTAD_BEAMFORM_DEMODULATION_AUTO)
        setup->options.demodulation = setup->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF
                                          ? PENTAD_BEAMFORM_DEMODULATION_BUTTERWORTH
                                          : PENTAD_BEAMFORM_DEMODULATION_NONE;
    return pentad_beamform_check_setup(setup);
}

/* Points the setup at its own copy of the caller's angles and offsets, with zeros for NULL. */
static pentad_status keep_transmit_values(pentad_beamform *plan)
{
    pentad_beamform_transmits *transmits = &plan->setup.transmits;
    PENTAD_TRY(pentad_buffer_reserve(plan->ctx, PENTAD_HOST, transmits->count, 2 * sizeof(double),
                                     &plan->transmit_values));
    double *angles = plan->transmit_values.data, *offsets = angles + transmits->count;
    for (int64_t t = 0; t < transmits->count; t++) {
        angles[t] = transmits->angles ? transmits->angles[t] : 0;
        offsets[t] = transmits->time_offsets ? transmits->time_offsets[t] : 0;
    }
    transmits->angles = angles;
    transmits->time_offsets = offsets;
    return PENTAD_OK;
}

/* ---- Geometry ---- */

static double step_of(const pentad_beamform_axis *axis)
{
    return axis->count > 1 ? (axis->last - axis->first) / (double)(axis->count - 1) : 0;
}

static double samples_per_metre(const beamform_setup *setup)
{
    return setup->recording.sampling_frequency / setup->recording.sound_speed;
}

static beamform_geometry geometry_of(const beamform_setup *setup)
{
    const pentad_beamform_recording *recording = &setup->recording;
    const double pitch = setup->probe.pitch, per_metre = samples_per_metre(setup);
    const double f_number = setup->options.f_number;
    const double carrier = beamform_is_complex(setup) ? recording->center_frequency : 0;
    return (beamform_geometry){
        .columns = (int)setup->grid.x.count,
        .rows = (int)setup->grid.z.count,
        .transmits = (int)setup->transmits.count,
        .elements = (int)setup->probe.elements,
        .samples = (int)recording->samples,
        .first_x = setup->grid.x.first / pitch + (double)(setup->probe.elements - 1) / 2,
        .step_x = step_of(&setup->grid.x) / pitch,
        .first_z = setup->grid.z.first * per_metre,
        .step_z = step_of(&setup->grid.z) * per_metre,
        .reach_per_z = f_number > 0 ? fmin(1 / (2 * f_number * pitch * per_metre), 1e100) : 0,
        .least_reach = f_number > 0 ? BEAMFORM_APERTURE_SLACK : INFINITY,
        .cycles_per_sample = carrier / recording->sampling_frequency,
        .cycles_at_start = carrier * recording->start_time,
        .pitch = (float)(pitch * per_metre),
        .radians_per_sample = (float)(2 * BEAMFORM_PI * carrier / recording->sampling_frequency),
        .exact_pitch = pitch * per_metre,
    };
}

/*
 * The longest lag within any aperture, in radians: the carrier's, with those of interpolated white
 * noise, whose slope is sqrt(3) times its size. A lag grows with dx and shrinks with z, but grows
 * along an aperture's edge, so it peaks where that edge meets the farthest element.
 */
static double longest_lag(const beamform_setup *setup, const beamform_geometry *geometry)
{
    const pentad_beamform_axis *x = &setup->grid.x, *z = &setup->grid.z;
    const double f_number = setup->options.f_number;
    const double farthest =
        fmax(-x->first, x->last) + (geometry->elements - 1) * setup->probe.pitch / 2;
    const double depth = fmin(fmax(2 * f_number * farthest, z->first), z->last);
    const double dx = f_number > 0 ? fmin(farthest, depth / (2 * f_number)) : farthest;
    return (hypot(dx, depth) - depth) * samples_per_metre(setup) *
           hypot(geometry->radians_per_sample, sqrt(3));
}

static beamform_wave plane_wave(const beamform_setup *setup, int transmit)
{
    const double angle = setup->transmits.angles[transmit];
    const double per_x = setup->probe.pitch * samples_per_metre(setup) * sin(angle);

    /* The position along the array, in pitches, that the wavefront passes at time zero. */
    const double last_element = (double)(setup->probe.elements - 1);
    double zero = angle < 0 ? last_element : 0;
    if (setup->transmits.clock == PENTAD_BEAMFORM_CLOCK_ORIGIN) zero = last_element / 2;

    const double late = setup->transmits.time_offsets[transmit] - setup->recording.start_time;
    return (beamform_wave){.per_x = per_x,
                           .per_z = cos(angle) + 1,
                           .offset = late * setup->recording.sampling_frequency - per_x * zero};
}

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

static void place_waves(pentad_beamform *plan, pentad_call *call)
{
    const int count = plan->geometry.transmits;
    beamform_wave *waves = pentad_call_scratch_in(call, PENTAD_HOST, count, sizeof *waves);
    if (call->status != PENTAD_OK) return;
    for (int t = 0; t < count; t++) waves[t] = plane_wave(&plan->setup, t);
    call->status = pentad_beamform_check_reach(&plan->setup, &plan->geometry, waves);
    plan->geometry.waves =
        pentad_beamform_keep_table(plan, call, TABLE_WAVES, waves, count, sizeof *waves);
}

/* ---- The plan ---- */

static void choose_backend(pentad_beamform *plan)
{
    const pentad_beamform_options *options = &plan->setup.options;
    const double frames = (double)options->expected_frames;
    const double samples = (double)beamform_frame_samples(&plan->geometry);
    const double pixels = (double)beamform_frame_pixels(&plan->geometry);
    const double terms = pixels * plan->geometry.transmits * plan->geometry.elements / 2;

    /* The CPU finds the delays once for each vector of frames. */
    const double seconds = terms * (1e-9 + 1.5e-10 * frames) + 2e-9 * samples * frames;
    const pentad_cost cost = {.on_device = options->expected_memory == PENTAD_DEVICE,
                              .cpu_seconds = seconds,
                              .bytes = (samples + pixels) * frames * sizeof(beamform_complex)};
    plan->backend = pentad_choose_backend(plan->ctx, cost);
}

/* The float16 kernel has only short lags, but its bound is 10 dB looser. */
static void choose_arithmetic(pentad_beamform *plan)
{
    pentad_type *precision = &plan->setup.options.precision;
    const double excess = longest_lag(&plan->setup, &plan->geometry) / BEAMFORM_LONGEST_SHORT_LAG;
    if (plan->backend == PENTAD_BACKEND_CPU || excess > 3) *precision = PENTAD_FLOAT32;
    if (plan->backend == PENTAD_BACKEND_REFERENCE) *precision = PENTAD_FLOAT64;
    plan->geometry.has_long_lags = excess > 1 && *precision != PENTAD_FLOAT16;
}

static pentad_status prepare(pentad_beamform *plan)
{
    PENTAD_TRY(keep_transmit_values(plan));
    plan->geometry = geometry_of(&plan->setup);
    choose_backend(plan);
    choose_arithmetic(plan);

    pentad_call call;
    pentad_call_begin_in(&call, plan->ctx, pentad_backend_memory(plan->backend));
    place_waves(plan, &call);
    pentad_beamform_design_filters(plan, &call);
    return pentad_call_end(&call);
}

pentad_status pentad_beamform_create(pentad_context *ctx, const pentad_beamform_probe *probe,
                                     const pentad_beamform_transmits *transmits,
                                     const pentad_beamform_recording *recording,
                                     const pentad_beamform_grid *grid,
                                     const pentad_beamform_options *options, pentad_beamform **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    beamform_setup setup;
    PENTAD_TRY(read_setup(probe, transmits, recording, grid, options, &setup));

    pentad_beamform *plan = pentad_calloc(1, sizeof *plan);
    if (!plan) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for a beamforming plan");
    *plan = (pentad_beamform){.ctx = ctx, .setup = setup};

    const pentad_status status = prepare(plan);
    if (status == PENTAD_OK)
        *out = plan;
    else
        pentad_beamform_destroy(plan);
    return status;
}

void pentad_beamform_destroy(pentad_beamform *plan)
{
    if (!plan) return;
    pentad_buffer_release(plan->ctx, &plan->transmit_values);
    for (int k = 0; k < TABLE_COUNT; k++) pentad_buffer_release(plan->ctx, &plan->tables[k]);
    pentad_free(plan);
}

pentad_status pentad_beamform_describe(const pentad_beamform *plan, pentad_beamform_info *info,
                                       size_t size)
{
    PENTAD_REQUIRE(plan);
    PENTAD_REQUIRE(info);
    const pentad_beamform_info ours = {.backend = plan->backend,
                                       .precision = plan->setup.options.precision,
                                       .demodulation = plan->setup.options.demodulation,
                                       .image_type = beamform_image_type(&plan->setup)};
    pentad_export_struct(info, size, &ours, sizeof ours);
    return PENTAD_OK;
}
