/* Long recordings: in batches and pieces, from any memory, and in work space that does not grow. */
#include <string.h>

#include "beamform/front.h"
#include "scene.h"

enum { DISTINCT_FRAMES = 7 }; /* No batch or piece is a multiple of it. */

/* Long traces and few pixels, so that many bytes cost little time. */
static scene long_scene(chain kind)
{
    scene s = small_scene(kind);
    s.probe.elements = 2;
    s.recording.samples = small_cases_only() ? 80 : 4000;
    s.grid.x = (pentad_beamform_axis){-0.4e-3, 0.3e-3, 3};
    s.grid.z = (pentad_beamform_axis){2.7e-3, 3.9e-3, 4};
    return s;
}

/* Enough for the GPU to come round to its first buffers again, and a remainder that is joined. */
static int64_t long_frames(void)
{
    const bool is_long = backend_under_test() == PENTAD_BACKEND_CUDA && !small_cases_only();
    return is_long ? 5123 : 1027;
}

static pentad_array frames_like(pentad_context *ctx, pentad_memory memory, pentad_array like,
                                int64_t frames)
{
    like.shape[0] = frames;
    return test_array(ctx, memory, like.type, like.rank, like.shape);
}

/* The frames of `few`, over and over. */
static pentad_array repeated(pentad_context *ctx, const pentad_array *few, int64_t frames)
{
    const pentad_array all = frames_like(ctx, PENTAD_HOST, *few, frames);
    const size_t bytes = (size_t)few->strides[0] * pentad_type_size(few->type);
    for (int64_t k = 0; k < frames; k++)
        memcpy((char *)all.data + k * bytes, (char *)few->data + k % few->shape[0] * bytes, bytes);
    return all;
}

static pentad_array int16_noise(pentad_context *ctx, const scene *s)
{
    const int64_t shape[] = {DISTINCT_FRAMES, s->transmits.count, s->probe.elements,
                             s->recording.samples};
    const pentad_array echoes = test_array(ctx, PENTAD_HOST, PENTAD_INT16, 4, shape);
    for (int64_t k = 0, count = pentad_array_count(&echoes); k < count; k++)
        ((uint16_t *)echoes.data)[k] = (uint16_t)random_bits();
    return echoes;
}

/* Batches of other sizes may sum in another order; one wrong frame would give over 0.01. */
static void assert_same_images(const pentad_array *a, const pentad_array *b)
{
    assert_at_most(relative_difference(a, b), 1e-4);
}

static void a_long_recording_gives_the_same_images_from_any_memory(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    const scene s = long_scene(on_gpu ? CHAIN_BUTTERWORTH : CHAIN_RF);
    const pentad_array few = int16_noise(ctx, &s), few_images = image_of(ctx, &s, &few);
    const pentad_array echoes = repeated(ctx, &few, long_frames());
    const pentad_array whole = image_of(ctx, &s, &echoes);
    const pentad_array wanted = repeated(ctx, &few_images, long_frames());
    assert_same_images(&whole, &wanted);
    if (!on_gpu) return;

    pentad_beamform *plan = plan_of(ctx, &s);
    for (pentad_memory from = PENTAD_HOST; from <= PENTAD_PINNED; from++) {
        const pentad_array input = frames_like(ctx, from, echoes, long_frames());
        assert_ok(pentad_array_copy(ctx, &echoes, &input));
        for (pentad_memory to = PENTAD_HOST; to <= PENTAD_PINNED; to++) {
            const pentad_array output = frames_like(ctx, to, whole, long_frames());
            assert_ok(pentad_beamform_image(plan, &input, &output));
            const pentad_array got = to == PENTAD_DEVICE ? copy_to_host(ctx, &output) : output;
            assert_at_most(relative_difference(&got, &whole), 0);
        }
    }
    pentad_beamform_destroy(plan);
}

/* IQ is four times the size of its echoes, so here the downloads are what the pieces wait for. */
static void long_iq_comes_down_whole(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    const scene s = long_scene(CHAIN_BUTTERWORTH);
    const int64_t frames = long_frames() / 4;
    const pentad_array few = int16_noise(ctx, &s), echoes = repeated(ctx, &few, frames);
    const pentad_array few_iq = test_array(ctx, PENTAD_HOST, PENTAD_COMPLEX64, 4, few.shape);
    pentad_beamform *plan = plan_of(ctx, &s);
    assert_ok(pentad_beamform_demodulate(plan, &few, &few_iq));

    const pentad_array wanted = repeated(ctx, &few_iq, frames);
    for (int is_pinned = 0; is_pinned <= 1; is_pinned++) {
        const pentad_array iq =
            frames_like(ctx, is_pinned ? PENTAD_PINNED : PENTAD_HOST, few_iq, frames);
        assert_ok(pentad_beamform_demodulate(plan, &echoes, &iq));
        assert_true(memcmp(iq.data, wanted.data, (size_t)floats_in(&iq) * sizeof(float)) == 0);
    }
    pentad_beamform_destroy(plan);
}

/* One frame, seen any number of times. */
static pentad_array endless(const pentad_array *echoes, int64_t frames)
{
    pentad_array view = *echoes;
    view.shape[0] = frames;
    view.strides[0] = 0;
    return view;
}

static void work_space_does_not_grow_with_the_recording(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    if (small_cases_only()) skip(); /* They fit in one piece. */
    scene s = long_scene(CHAIN_RF);
    s.options.compounding = PENTAD_BEAMFORM_COMPOUNDING_INCOHERENT;
    const pentad_array few = int16_noise(ctx, &s);
    const int64_t frames = backend_under_test() == PENTAD_BACKEND_CUDA ? 3072 : 512;
    const pentad_array images = blank_images(&s, 2 * frames);
    pentad_beamform *plan = plan_of(ctx, &s);

    size_t peaks[2];
    for (int k = 0; k < 2; k++) {
        const pentad_array echoes = endless(&few, frames << k);
        const pentad_array some = pentad_array_slice(&images, 0, 0, frames << k);
        assert_ok(pentad_beamform_image(plan, &echoes, &some));
        peaks[k] = pentad_context_peak_bytes(ctx);
    }
    assert_int_equal(peaks[1], peaks[0]);
    pentad_beamform_destroy(plan);
}

/* MATLAB's order, with the frames backwards, into every other pixel of a wider image. */
static void strided_arrays_give_the_same_images(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = small_scene(CHAIN_BUTTERWORTH);
    const pentad_array echoes = int16_noise(ctx, &s), wanted = image_of(ctx, &s, &echoes);
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    pentad_beamform *plan = plan_of(ctx, &s);
    for (pentad_memory memory = 0; memory <= (on_gpu ? PENTAD_PINNED : PENTAD_HOST); memory++) {
        pentad_array input = frames_like(ctx, memory, echoes, DISTINCT_FRAMES);
        input.data = (int16_t *)input.data + DISTINCT_FRAMES - 1;
        for (int64_t axis = 0, stride = 1; axis < 4; stride *= input.shape[axis++])
            input.strides[axis] = axis == 0 ? -stride : stride;
        assert_ok(pentad_array_copy(ctx, &echoes, &input));

        const int64_t shape[] = {DISTINCT_FRAMES, wanted.shape[1], wanted.shape[2], 2};
        const pentad_array wider = test_array(ctx, memory, PENTAD_COMPLEX64, 4, shape);
        const pentad_array output = pentad_array_select(&wider, 3, 1);
        assert_ok(pentad_beamform_image(plan, &input, &output));
        const pentad_array got = copy_to_host(ctx, &output);
        assert_at_most(relative_difference(&got, &wanted), 0);
    }
    pentad_beamform_destroy(plan);
}

static pentad_array one_float_along(pentad_context *ctx, const pentad_array *array)
{
    const pentad_array room = frames_like(ctx, PENTAD_DEVICE, *array, array->shape[0] + 1);
    pentad_array moved = pentad_array_slice(&room, 0, 0, array->shape[0]);
    moved.data = (float *)moved.data + 1;
    assert_ok(pentad_array_copy(ctx, array, &moved));
    return moved;
}

static void device_arrays_need_only_be_aligned_to_a_component(void **state)
{
    pentad_context *ctx = gpu_or_skip(state);
    for (chain kind = 0; kind < CHAIN_COUNT; kind++) {
        const scene s = small_scene(kind);
        const pentad_array echoes = noise_echoes(&s, 9), wanted = image_of(ctx, &s, &echoes);
        const pentad_array blank = blank_images(&s, 9);
        const pentad_array input = one_float_along(ctx, &echoes);
        const pentad_array output = one_float_along(ctx, &blank);
        pentad_beamform *plan = plan_of(ctx, &s);
        assert_ok(pentad_beamform_image(plan, &input, &output));
        const pentad_array got = copy_to_host(ctx, &output);
        assert_same_images(&got, &wanted);
        pentad_beamform_destroy(plan);
    }
}

static void float32_traces_that_need_nothing_are_summed_where_they_are(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const pentad_beamform_front_kernels no_stages;
    for (chain kind = CHAIN_IQ; kind <= CHAIN_RF; kind++) {
        const scene s = small_scene(kind);
        const pentad_array noise = noise_echoes(&s, 1), echoes = copy_to_backend(ctx, &noise);
        const beamform_frames frames = {echoes.data, PENTAD_FLOAT32, 1};
        pentad_beamform *plan = plan_of(ctx, &s);
        pentad_call call;
        pentad_call_begin(&call, ctx, backend_under_test());
        assert_ptr_equal(pentad_beamform_traces(&call, plan, &no_stages, frames, NULL),
                         frames.data);
        assert_ok(pentad_call_end(&call));
        pentad_beamform_destroy(plan);
    }
}

static void a_small_remainder_joins_the_batch_before_it(void **state)
{
    (void)state;
    static const int64_t cases[][2] = {{1, 1},  {32, 1}, {33, 1}, {47, 1},
                                       {48, 2}, {65, 2}, {80, 3}};
    for (size_t k = 0; k < LENGTH(cases); k++)
        assert_int_equal(pentad_count_parts(cases[k][0], 32, 32), cases[k][1]);
    assert_int_equal(pentad_count_parts(33, 1, 1), 33);
}

typedef struct listener {
    double limit, latest;
    bool went_back;
} listener;

static bool listen(void *user, double fraction)
{
    listener *l = user;
    l->went_back |= fraction < l->latest - 1e-12;
    l->latest = fraction;
    return fraction < l->limit;
}

static void progress_only_rises_and_a_cancelled_plan_still_works(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const scene s = long_scene(CHAIN_RF);
    const pentad_array few = int16_noise(ctx, &s), few_images = image_of(ctx, &s, &few);
    const pentad_array echoes = repeated(ctx, &few, long_frames());
    const pentad_array images = blank_images(&s, long_frames());
    pentad_beamform *plan = plan_of(ctx, &s);

    listener heard = {.limit = 0.1};
    pentad_context_set_progress(ctx, listen, &heard);
    assert_fails(pentad_beamform_image(plan, &echoes, &images), PENTAD_ERROR_CANCELLED, "cancel");
    assert_true(isnan(((float *)images.data)[floats_in(&images) - 1]));

    heard = (listener){.limit = 2};
    assert_ok(pentad_beamform_image(plan, &echoes, &images));
    assert_true(!heard.went_back && fabs(heard.latest - 1) < 1e-12);
    const pentad_array wanted = repeated(ctx, &few_images, long_frames());
    assert_same_images(&images, &wanted);
    pentad_beamform_destroy(plan);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_recording_gives_the_same_images_from_any_memory),
        cmocka_unit_test(long_iq_comes_down_whole),
        cmocka_unit_test(work_space_does_not_grow_with_the_recording),
        cmocka_unit_test(strided_arrays_give_the_same_images),
        cmocka_unit_test(device_arrays_need_only_be_aligned_to_a_component),
        cmocka_unit_test(float32_traces_that_need_nothing_are_summed_where_they_are),
        cmocka_unit_test(a_small_remainder_joins_the_batch_before_it),
        cmocka_unit_test(progress_only_rises_and_a_cancelled_plan_still_works),
    };
    return run_on_every_backend(tests, argc, argv);
}
