#include "beamform/pipeline.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "beamform/grids.h"
#include "beamform/scan.h"
#include "beamform/summary.h"
#include "progress.h"

/* A batch grows to the first size to repay its calls, and to the second to fill the kernels. */
static const double ample_bytes = 16e6, most_bytes = 1e9;

enum { MOST_VERIFIED_BATCHES = 4 };

pentad_array pipeline_layout(const pipeline *p, int64_t frames)
{
    int64_t shape[4] = {frames};
    const int rank = 1 + grid_shape(&p->input.source.grid, shape + 1);
    return pentad_array_view(NULL, p->info.image_type, rank, shape);
}

/* ---- Opening ---- */

static bool make_plan(pipeline *p)
{
    source *s = &p->input.source;
    if (s->is_beamformed) {
        p->info.image_type = pentad_type_is_complex(s->type) ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;
        p->info.image_rank = grid_shape(&s->grid, p->info.image_shape);
        p->info.batch_frames = 1;
        return true;
    }
    s->options.expected_frames = s->frames;
    return cli_check(pentad_beamform_create(p->job->ctx, &s->probe, &s->transmits, &s->recording,
                                            &s->grid, &s->options, &p->plan),
                     s->name) &&
           scan_adopt_plan(p->plan, &p->info);
}

static double bytes_of(pentad_array array)
{
    return (double)pentad_array_count(&array) * (double)pentad_type_size(array.type);
}

static int64_t choose_batch(const pipeline *p)
{
    const source *s = &p->input.source;
    const double frame = 2 * bytes_of(source_layout(s, 1)) + bytes_of(pipeline_layout(p, 1));
    const double multiple = (double)p->info.batch_frames;
    const double wanted = multiple * fmax(floor(ample_bytes / frame / multiple), 1);
    const double room = floor(fmin(most_bytes, (double)pentad_host_memory() / 8) / frame);
    return smaller((int64_t)fmax(fmin(wanted, room), 1), s->frames);
}

typedef struct pinned_array {
    pentad_context *ctx;
    pentad_array array;
} pinned_array;

static void free_pinned(void *object)
{
    pinned_array *pinned = object;
    pentad_array_free(pinned->ctx, &pinned->array);
}

/* Pinned for the GPU, unless there is too little to repay the pinning. */
static bool make_buffer(const pipeline *p, pentad_array layout, pentad_array *out)
{
    if (p->info.backend != PENTAD_BACKEND_CUDA || p->batch_frames == p->input.source.frames)
        return cli_array(layout.type, layout.rank, layout.shape, out);

    pinned_array *pinned = cli_alloc(1, sizeof *pinned);
    if (!pinned || !cli_check(pentad_array_alloc(p->job->ctx, PENTAD_PINNED, layout.type,
                                                 layout.rank, layout.shape, out),
                              NULL))
        return false;
    *pinned = (pinned_array){p->job->ctx, *out};
    return cli_defer(free_pinned, pinned);
}

bool pipeline_open(cli_job *job, bool wants_images, pipeline *out)
{
    *out = (pipeline){.job = job};
    pentad_verification_init(&out->verification, sizeof out->verification);
    if (!reading_open(job, wants_images, &out->input) ||
        !settings_check_complete(&out->input.settings) || !make_plan(out))
        return false;

    const source *s = &out->input.source;
    const int64_t batch = out->batch_frames = choose_batch(out);
    return make_buffer(out, pipeline_layout(out, batch), &out->images) &&
           make_buffer(out, source_layout(s, batch), &out->echoes[0]) &&
           (batch == s->frames || make_buffer(out, source_layout(s, batch), &out->echoes[1]));
}

/* ---- One batch ---- */

/* Calls only the library, so it may run while another thread uses the arena. */
typedef struct imaging {
    pentad_context *ctx;
    pentad_beamform *plan;
    pentad_array echoes, images;
    double seconds;
    char error[512]; /* Empty if it succeeded. The library keeps its own for each thread. */
} imaging;

static void *form_images(void *user)
{
    imaging *work = user;
    pentad_status status = pentad_timer_start(work->ctx);
    if (status == PENTAD_OK)
        status = work->plan ? pentad_beamform_image(work->plan, &work->echoes, &work->images)
                            : pentad_array_copy(work->ctx, &work->echoes, &work->images);
    if (status == PENTAD_OK) status = pentad_timer_stop(work->ctx, &work->seconds);
    if (status != PENTAD_OK) snprintf(work->error, sizeof work->error, "%s", pentad_last_error());
    return NULL;
}

/* The echoes of the batch that starts at frame `first`. */
static pentad_array echoes_from(const pipeline *p, int64_t first)
{
    return pentad_array_slice(&p->echoes[first / p->batch_frames % 2], 0, 0,
                              smaller(p->batch_frames, p->input.source.frames - first));
}

static bool read_batch(pipeline *p, int64_t first)
{
    const pentad_array echoes = echoes_from(p, first);
    return reading_next(&p->input, &echoes);
}

static bool image_while_reading(pipeline *p, imaging *work, int64_t next)
{
    const bool has_more = next < p->input.source.frames;
    pthread_t thread;
    const bool is_apart = has_more && pentad_context_threads(work->ctx) > 1 &&
                          pthread_create(&thread, NULL, form_images, work) == 0;
    if (!is_apart) form_images(work);
    const bool is_read = !has_more || read_batch(p, next);
    if (is_apart) pthread_join(thread, NULL);
    return is_read && (!*work->error || cli_fail("%s: %s", p->input.source.name, work->error));
}

/* Each check samples as much as one of a whole recording would, so only a few batches have one. */
static bool is_to_verify(const pipeline *p)
{
    const int64_t batch = p->frames_formed / p->batch_frames;
    const int64_t last = (p->input.source.frames - 1) / p->batch_frames;
    for (int64_t k = 0; k < MOST_VERIFIED_BATCHES; k++)
        if (batch == k * last / (MOST_VERIFIED_BATCHES - 1)) return p->job->verify && p->plan;
    return false;
}

static bool verify_batch(pipeline *p, const imaging *work)
{
    pentad_verification batch;
    pentad_verification_init(&batch, sizeof batch);
    if (!cli_check(pentad_beamform_image_verify(p->plan, &work->echoes, &work->images, &batch),
                   p->input.source.name))
        return false;
    report_join_verifications(&p->verification, &batch, p->frames_formed * work->images.strides[0]);
    return true;
}

static bool form_batch(pipeline *p)
{
    const int64_t first = p->frames_formed, total = p->input.source.frames;
    if (first == 0 && !read_batch(p, 0)) return false;
    imaging work = {.ctx = p->job->ctx, .plan = p->plan, .echoes = echoes_from(p, first)};
    const int64_t next = first + work.echoes.shape[0];
    work.images = pentad_array_slice(&p->images, 0, 0, next - first);

    progress_part((double)first / (double)total, (double)next / (double)total);
    if (!image_while_reading(p, &work, next)) return false;
    if (p->plan) p->job->seconds += work.seconds;
    progress_part((double)next / (double)total, (double)next / (double)total);
    if (is_to_verify(p) && !verify_batch(p, &work)) return false;
    p->frames_formed = next;
    p->unread = work.images;
    return true;
}

bool pipeline_next(pipeline *p, int64_t most, pentad_array *images)
{
    if (p->unread.shape[0] == 0 && !form_batch(p)) return false;
    const int64_t left = p->unread.shape[0], count = smaller(most, left);
    *images = pentad_array_slice(&p->unread, 0, 0, count);
    p->unread = pentad_array_slice(&p->unread, 0, count, left - count);
    return true;
}

bool pipeline_read(pipeline *p, const pentad_array *to)
{
    pentad_array images;
    for (int64_t done = 0; done < to->shape[0]; done += images.shape[0]) {
        if (!pipeline_next(p, to->shape[0] - done, &images)) return false;
        const pentad_array part = pentad_array_slice(to, 0, done, images.shape[0]);
        if (!cli_check(pentad_array_copy(p->job->ctx, &images, &part), NULL)) return false;
    }
    return true;
}

/* ---- The report ---- */

void pipeline_report(const pipeline *p)
{
    const source *s = &p->input.source;
    summary_of_recording(s);
    summary_of_grid(s);
    if (p->plan) summary_of_plan(s, &p->info, p->batch_frames);
}
