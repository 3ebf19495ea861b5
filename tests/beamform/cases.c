#include "cases.h"

#include <stdlib.h>

static int failures;

pentad_context *begin_cases(void **state)
{
    failures = 0;
    setenv("PENTAD_BANDED_FRAMES", "6", 1); /* Left to itself, the GPU gathers all small jobs. */
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    return context_or_skip(state);
}

void end_cases(void)
{
    assert_int_equal(failures, 0);
}

static const char *const interpolations[] = {"nearest", "linear", "cubic", "lanczos"};
const pentad_type case_precisions[] = {PENTAD_FLOAT32, PENTAD_FLOAT16};

size_t precision_count(void)
{
    return backend_under_test() == PENTAD_BACKEND_CUDA ? 2 : 1;
}

pentad_beamform_axis axis_from(double first, double step, int64_t count)
{
    return (pentad_beamform_axis){first, first + step * (double)(count - 1), count};
}

scene fine_scene(chain kind)
{
    scene s = small_scene(kind);
    s.probe.elements = 13;
    s.recording.samples = 110;
    s.grid.x = axis_from(-0.71e-3, 0.043e-3, 17);
    s.grid.z = axis_from(2.63e-3, 0.021e-3, 9);
    return s;
}

int64_t pixels_of(const scene *s)
{
    const pentad_array image = blank_images(s, 1);
    return pentad_array_count(&image);
}

void fail_case(const char *what, const scene *s, const pentad_array *images)
{
    failures++;
    print_error("%s: %d frames of %s, %s, %s, %d transmits, %d elements, %d samples, pixels", what,
                (int)images->shape[0],
                s->recording.signal == PENTAD_BEAMFORM_SIGNAL_RF ? "RF" : "IQ",
                pentad_type_name(s->options.precision), interpolations[s->options.interpolation],
                (int)s->transmits.count, (int)s->probe.elements, (int)s->recording.samples);
    for (int k = 1; k < images->rank; k++) print_error(" %d", (int)images->shape[k]);
}

void check_echoes(pentad_context *ctx, const char *what, scene s, const pentad_array *echoes)
{
    /*
     * The terms of a few close pixels can all but cancel in some frame, which leaves only their
     * rounding. Unless it is forced to, a plan never uses float16 for so small a grid.
     */
    const size_t precisions = pixels_of(&s) < 32 ? 1 : precision_count();
    for (size_t p = 0; p < precisions; p++) {
        s.options.precision = case_precisions[p];
        const pentad_array images = image_of(ctx, &s, echoes);
        const pentad_verification report = verification_of(ctx, &s, echoes, &images);
        assert_int_equal(report.checked + report.skipped, pentad_array_count(&images));
        if (report.passed && report.skipped <= report.checked / 4) continue;
        fail_case(what, &s, &images);
        print_error(": %.1f dB, worst in frame %d at pixel %d; %d skipped\n",
                    20 * log10(report.error), (int)(report.worst / pixels_of(&s)),
                    (int)(report.worst % pixels_of(&s)), (int)report.skipped);
    }
}

void check_noise(pentad_context *ctx, const char *what, scene s, int64_t frames)
{
    const pentad_array echoes = noise_echoes(&s, frames);
    check_echoes(ctx, what, s, &echoes);
}

void check_both_kernels(pentad_context *ctx, const char *what, scene s)
{
    check_noise(ctx, what, s, backend_under_test() == PENTAD_BACKEND_CUDA ? 5 : 1); /* 4 + 1 */
    check_noise(ctx, what, s, BATCH);
}

scene as_variant(scene s, size_t variant)
{
    const bool is_real = (variant + variant / 4) % 2 == 1;
    s.recording.signal = is_real ? PENTAD_BEAMFORM_SIGNAL_RF : PENTAD_BEAMFORM_SIGNAL_IQ;
    s.options.interpolation = (pentad_beamform_interpolation)((variant + 3) % 4);
    return s;
}

const double *random_values(int64_t count, double low, double high)
{
    double *values = test_memory(count, sizeof *values);
    for (int64_t k = 0; k < count; k++) values[k] = random_uniform(low, high);
    return values;
}

scene few_terms(size_t variant, int64_t transmits)
{
    scene s = as_variant(fine_scene(CHAIN_IQ), variant);
    s.transmits.count = transmits;
    s.transmits.angles = random_values(transmits, -0.3, 0.3);
    s.transmits.time_offsets = random_values(transmits, 0, 0.2e-6);
    s.probe.elements = 5;
    s.grid.z = axis_from(2.63e-3, 0.021e-3, 5);
    return s;
}
