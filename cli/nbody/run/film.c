#include "nbody/run/film.h"

#include <string.h>

#include "nbody/run/series.h"
#include "output_formats.h"

static bool write_picture(const film *f, int64_t number, const pentad_array *image)
{
    const char *when = cli_format("at time %.6g", schedule_output_time(f->schedule, number));
    const figure picture = map_figure(f->camera, f->range, image, when);
    staged_file *file = series_open(f->pictures, number);
    return file &&
           file_format_of(f->pictures)->write(file->stream, &(cli_content){.figure = &picture}) &&
           staged_close(file) && staged_commit(file);
}

bool film_add(film *f, pentad_context *ctx, const bodies *b)
{
    pentad_array image;
    return map_bodies(ctx, f->camera, b) && map_develop(f->camera, &f->range, &image) &&
           (!f->pictures || write_picture(f, f->reel.frames, &image)) &&
           reel_append(&f->reel, &f->camera->map);
}

/* ---- Playing the reel ---- */

typedef struct projector {
    film *film;
    pentad_array screen;
} projector;

static bool show_next(void *user)
{
    const projector *p = user;
    const cli_arena_mark mark = cli_mark();
    map_range unused = {0};
    pentad_array image;
    const bool ok = reel_play(&p->film->reel, &p->film->camera->map) &&
                    map_develop(p->film->camera, &unused, &image);
    if (ok) memcpy(p->screen.data, image.data, (size_t)pentad_array_count(&image) * sizeof(double));
    cli_release_to(mark);
    return ok;
}

static bool write_arrays(film *f, cli_job *job)
{
    const pentad_array *map = &f->camera->map;
    const pentad_array frame =
        pentad_array_view(map->data, map->type, 3, (int64_t[]){1, map->shape[0], map->shape[1]});
    bool ok = true;
    for (int64_t k = 0; ok && k < f->reel.frames; k++)
        ok = reel_play(&f->reel, map) && job_write_frames(job, "film", &frame, f->reel.frames);
    return ok;
}

static bool write_pictures(projector *p)
{
    const cli_arena_mark mark = cli_mark();
    bool ok = true;
    for (int64_t k = 0; ok && k < p->film->reel.frames; k++) {
        ok = show_next(p) && write_picture(p->film, k, &p->screen);
        cli_release_to(mark);
    }
    return ok;
}

static bool write_gifs(projector *p, cli_job *job)
{
    figure moving = map_figure(p->film->camera, p->film->range, &p->screen, "in time");
    moving.frame_count = p->film->reel.frames;
    moving.load_frame = show_next;
    moving.user = p;
    return job_write_as(job, "film", FORMAT_FILM, &(cli_content){.figure = &moving});
}

bool film_deliver(film *f, cli_job *job)
{
    if (!film_is_kept(f)) return true;
    projector p = {.film = f};
    return cli_array(PENTAD_FLOAT64, 2, f->camera->map.shape, &p.screen) &&
           (!job_wants(job, "film", FORMAT_ARRAY) || write_arrays(f, job)) &&
           (!f->pictures || write_pictures(&p)) && write_gifs(&p, job);
}
