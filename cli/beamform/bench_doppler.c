/* Doppler's benchmarks: ensembles of speckle that fades slowly, over blood 60 dB under it. */
#include <inttypes.h>
#include <math.h>
#include <pentad/beamform.h>

#include "beamform/commands.h"
#include "random.h"

enum { TISSUE_COMPONENTS = 4 };

typedef struct flow {
    pentad_context *ctx;
    pentad_beamform_doppler_options options;
    pentad_array images, power, velocity;
} flow;

static bool fill_images(const pentad_array *images)
{
    const int64_t frames = images->shape[0], size = 2 * pentad_array_count(images) / frames;
    pentad_array patterns;
    if (!cli_array(PENTAD_FLOAT32, 2, (int64_t[]){TISSUE_COMPONENTS, size}, &patterns))
        return false;
    random_fill_normal(images, 1);
    random_fill_normal(&patterns, 2);
    for (int64_t n = 0; n < frames; n++)
        for (int k = 0; k < TISSUE_COMPONENTS; k++) {
            const float weight = (float)(1e3 * pow(0.2, k) * cos(0.03 * k * (double)n));
            const float *pattern = (float *)patterns.data + k * size;
            float *frame = (float *)images->data + n * size;
            for (int64_t at = 0; at < size; at++) frame[at] += weight * pattern[at];
        }
    return true;
}

static pentad_status map_flow(void *user)
{
    const flow *f = user;
    return pentad_beamform_doppler(f->ctx, &f->images, &f->options, &f->power, &f->velocity);
}

/* The variant is the ensemble. A sample is one pixel of one frame. */
bool beamform_bench_doppler(bench_run *run)
{
    const bool is_reference = run->backend == PENTAD_BACKEND_REFERENCE;
    const int64_t ensemble = run->variant, side = is_reference ? 32 : 128;
    const int64_t maps = is_reference ? 1 : 1600 / ensemble;
    const int64_t frames_shape[] = {maps * ensemble, side, side}, shape[] = {maps, side, side};
    flow f = {.ctx = run->ctx};
    pentad_beamform_doppler_options_init(&f.options, sizeof f.options);
    f.options.ensemble = ensemble;
    f.options.clutter = ensemble / 8;
    f.options.prf = 1e3;
    f.options.center_frequency = 5e6;
    if (!cli_array(PENTAD_COMPLEX64, 3, frames_shape, &f.images) || !fill_images(&f.images))
        return false;

    run->work = (double)pentad_array_count(&f.images);
    run->size = cli_format("%" PRId64 " x %" PRId64 " frames of %" PRId64 " x %" PRId64
                           " pixels, clutter %" PRId64,
                           maps, ensemble, side, side, f.options.clutter);
    return bench_upload(run, &f.images, &f.images) &&
           bench_array(run, PENTAD_FLOAT32, 3, shape, &f.power) &&
           bench_array(run, PENTAD_FLOAT32, 3, shape, &f.velocity) &&
           bench_time(run, map_flow, &f) &&
           cli_check(pentad_beamform_doppler_verify(f.ctx, &f.images, &f.options, &f.power,
                                                    &f.velocity, &run->verification),
                     NULL);
}
