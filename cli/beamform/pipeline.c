#include "beamform/pipeline.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "beamform/grids.h"
#include "beamform/scan.h"
#include "beamform/summary.h"
#include "progress.h"

enum { MOST_VERIFIED_ROUNDS = 4 };

pentad_array pipeline_layout(const pipeline *p, int64_t frames)
{
    int64_t shape[4] = {frames};
    const int rank = 1 + grid_shape(&p->input.source.grid, shape + 1);
    return pentad_array_view(NULL, p->info.image_type, rank, shape);
}

/* ---- Opening ---- */

static bool make_plan(pipeline *p, bool by_pixels)
{
    source *s = &p->input.source;
    if (s->is_beamformed) {
        p->info.image_type = pentad_type_is_complex(s->type) ? PENTAD_COMPLEX64 : PENTAD_FLOAT32;
        p->info.image_rank = grid_shape(&s->grid, p->info.image_shape);
        p->info.batch_frames = 1;
        return true;
    }
    s->options.expected_frames = by_pixels ? s->frames : team_share_of(s->frames, 0).count;
    return cli_check((by_pixels ? pentad_beamform_create_part : pentad_beamform_create)(
                         p->job->ctx, &s->probe, &s->transmits, &s->recording, &s->grid,
                         &s->options, &p->plan),
                     s->name) &&
           scan_adopt_plan(p->plan, &p->info);
}

static double bytes_of(pentad_array array)
{
    return (double)pentad_array_count(&array) * (double)pentad_type_size(array.type);
}

/* Of this rank's images, which may be parts. */
static pentad_array own_layout(const pipeline *p, int64_t frames)
{
    int64_t shape[4] = {frames};
    memcpy(shape + 1, p->info.image_shape, sizeof p->info.image_shape);
    return pentad_array_view(NULL, p->info.image_type, 1 + p->info.image_rank, shape);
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
    if (p->info.backend != PENTAD_BACKEND_CUDA || p->split.rounds == 1 || bytes_of(layout) == 0)
        return cli_array(layout.type, layout.rank, layout.shape, out);

    pinned_array *pinned = cli_alloc(1, sizeof *pinned);
    if (!pinned || !cli_check(pentad_array_alloc(p->job->ctx, PENTAD_PINNED, layout.type,
                                                 layout.rank, layout.shape, out),
                              NULL))
        return false;
    *pinned = (pinned_array){p->job->ctx, *out};
    return cli_defer(free_pinned, pinned);
}

static bool reads_ahead(const pipeline *p)
{
    return p->split.rounds > 1 && pentad_context_threads(p->job->ctx) > 1;
}

bool pipeline_open(cli_job *job, bool wants_images, pipeline *out)
{
    *out = (pipeline){.job = job};
    pentad_verification_init(&out->verification, sizeof out->verification);
    if (!reading_open(job, wants_images, &out->input) ||
        !settings_check_complete(&out->input.settings))
        return false;

    const source *s = &out->input.source;
    const bool by_pixels = split_prefers_pixels(s);
    if (!make_plan(out, by_pixels)) return false;
    const double frame_bytes =
        2 * bytes_of(source_layout(s, 1)) + bytes_of(pipeline_layout(out, 1));
    if (!split_begin(job, s, by_pixels, &out->info, frame_bytes, &out->split)) return false;

    const int64_t batch = out->split.batch_frames;
    return make_buffer(out, own_layout(out, batch), &out->images) &&
           make_buffer(out, source_layout(s, batch), &out->echoes[0]) &&
           (!reads_ahead(out) || make_buffer(out, source_layout(s, batch), &out->echoes[1]));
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

static team_share own_frames(const pipeline *p, int64_t round)
{
    return split_frames(&p->split, round, team_rank());
}

static pentad_array echoes_of(const pipeline *p, int64_t round)
{
    return pentad_array_slice(&p->echoes[reads_ahead(p) ? round % 2 : 0], 0, 0,
                              own_frames(p, round).count);
}

static bool read_batch(pipeline *p, int64_t round)
{
    const pentad_array echoes = echoes_of(p, round);
    return reading_fill(&p->input, own_frames(p, round).first, &echoes);
}

static bool do_chore(chore c)
{
    return !c.run || c.run(c.user);
}

/* Alone, a thread does the chore first, since other ranks may be waiting for it. */
static bool read_and_image(pipeline *p, imaging *work, chore meanwhile)
{
    const int64_t round = p->rounds_formed;
    if (!reads_ahead(p)) {
        if (!do_chore(meanwhile) || !read_batch(p, round)) return false;
        form_images(work);
        return true;
    }
    if (round == 0 && !read_batch(p, 0)) return false;
    const bool has_more = round + 1 < p->split.rounds;
    pthread_t thread;
    const bool is_apart =
        (has_more || meanwhile.run) && pthread_create(&thread, NULL, form_images, work) == 0;
    if (!is_apart) form_images(work);
    const bool ok = do_chore(meanwhile) && (!has_more || read_batch(p, round + 1));
    if (is_apart) pthread_join(thread, NULL);
    return ok;
}

/* Each check samples as much as one of a whole recording would, so only a few rounds have one. */
static bool is_to_verify(const pipeline *p)
{
    for (int64_t k = 0; k < MOST_VERIFIED_ROUNDS; k++)
        if (p->rounds_formed == k * (p->split.rounds - 1) / (MOST_VERIFIED_ROUNDS - 1))
            return p->job->verify && p->plan && own_frames(p, p->rounds_formed).count > 0;
    return false;
}

static bool verify_batch(pipeline *p, const imaging *work)
{
    const source *s = &p->input.source;
    pentad_verification batch;
    pentad_verification_init(&batch, sizeof batch);
    if (!cli_check(pentad_beamform_image_verify(p->plan, &work->echoes, &work->images, &batch),
                   s->name))
        return false;
    report_join_verifications(&p->verification, &batch,
                              own_frames(p, p->rounds_formed).first * grid_pixels(&s->grid));
    return true;
}

/* The leader's first frame of a round is where the whole job stands. */
static double share_done(const pipeline *p, int64_t rounds)
{
    const split *s = &p->split;
    return rounds < s->rounds ? (double)split_frames(s, rounds, 0).first / (double)s->frames : 1;
}

bool pipeline_form(pipeline *p, chore meanwhile, pentad_array *images)
{
    const int64_t round = p->rounds_formed;
    imaging work = {.ctx = p->job->ctx, .plan = p->plan, .echoes = echoes_of(p, round)};
    *images = work.images = pentad_array_slice(&p->images, 0, 0, work.echoes.shape[0]);

    progress_part(share_done(p, round), share_done(p, round + 1));
    if (!read_and_image(p, &work, meanwhile)) return false;
    if (*work.error) return cli_fail("%s: %s", p->input.source.name, work.error);
    if (p->plan) p->job->seconds += work.seconds;
    progress_part(share_done(p, round + 1), share_done(p, round + 1));
    if (is_to_verify(p) && !verify_batch(p, &work)) return false;
    p->rounds_formed++;
    return true;
}

bool pipeline_next(pipeline *p, int64_t most, pentad_array *images)
{
    if (p->unread.shape[0] == 0 && !pipeline_form(p, (chore){0}, &p->unread)) return false;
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

bool pipeline_report(const pipeline *p)
{
    const source *s = &p->input.source;
    const int64_t frames = p->split.batch_frames;
    bool uses_float16 =
        p->info.precision == PENTAD_FLOAT16 && frames >= p->info.least_float16_frames;
    if (!team_any(&uses_float16)) return false;
    pentad_beamform_info coarsest = p->info;
    if (uses_float16) coarsest.precision = PENTAD_FLOAT16, coarsest.least_float16_frames = 1;

    /* Ten times the promised RMS error, for the worst pixel. */
    if (p->plan)
        p->job->quality = (result_quality){
            .accuracy = uses_float16 ? 1e-2 : 3e-3,
            .caveat = "a lone pixel may differ by one term at the edge of the aperture or the "
                      "record, and that the method's options must be the same as yours"};

    summary_of_recording(s);
    summary_of_grid(s);
    if (p->plan) summary_of_plan(s, &coarsest, frames);
    if (team_size() > 1)
        report_line("the ranks divided the %s", p->split.by_pixels ? "pixels" : "frames");
    return true;
}
