#include "beamform/map_writer.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "beamform/grids.h"
#include "beamform/uff_files.h"

struct map_writer {
    cli_job *job;
    map_series series;
    uff_files *uff;

    view view;
    FILE *reel;  /* A film's pictures wait here, since its scale is known only after the last. */
    double peak; /* Of those. */
    int64_t frames_played;
};

/* ---- Beginning ---- */

static bool reel_failed(void)
{
    return cli_fail("cannot keep a film's frames in a temporary file: %s", strerror(errno));
}

static void close_reel(void *reel)
{
    fclose(reel);
}

static pentad_array outline_of(const map_series *series)
{
    int64_t shape[4] = {series->count};
    const int rank = 1 + grid_shape(&series->source->grid, shape + 1);
    return pentad_array_view(NULL, series->type, rank, shape);
}

map_writer *map_writer_begin(cli_job *job, const map_series *series)
{
    map_writer *w = cli_alloc(1, sizeof *w);
    if (!w) return NULL;
    *w = (map_writer){.job = job, .series = *series};
    if (job_wants(job, series->result, FORMAT_PICTURE | FORMAT_FILM) &&
        !view_begin(job, series->source, &w->view))
        return NULL;
    if (job_wants(job, series->result, FORMAT_FILM)) {
        w->reel = tmpfile();
        if (w->reel ? !cli_defer(close_reel, w->reel) : !reel_failed()) return NULL;
    }
    const pentad_array outline = outline_of(series);
    if (!job_start_array(job, series->result, &outline)) return NULL;
    const uff_target target = {.frames = series->count,
                               .is_complex = pentad_type_is_complex(series->type),
                               .frame_rate = series->rate};
    return uff_files_begin(job, series->result, target, series->source, false, &w->uff) ? w : NULL;
}

/* ---- Maps ---- */

static bool write_still(const map_writer *w)
{
    if (!job_wants(w->job, w->series.result, FORMAT_PICTURE)) return true;
    const double peak = view_peak(&w->view);
    view_to_levels(&w->view, &w->series.style, peak);
    const figure still = view_figure(&w->view, &w->series.style, peak);
    return job_write_as(w->job, w->series.result, FORMAT_PICTURE, &(cli_content){.figure = &still});
}

static size_t picture_bytes(const map_writer *w)
{
    return (size_t)pentad_array_count(&w->view.picture) * sizeof(float);
}

static bool add_to_reel(map_writer *w)
{
    if (!w->reel) return true;
    w->peak = fmax(w->peak, view_peak(&w->view));
    return fwrite(w->view.picture.data, picture_bytes(w), 1, w->reel) == 1 || reel_failed();
}

static bool draw(map_writer *w, pentad_array run)
{
    view *v = &w->view;
    const int64_t first_end = grid_pixels(&w->series.source->grid);
    while (v->picture.data && run.shape[0] > 0 && (w->reel || v->drawn < first_end)) {
        if (!view_draw(v, &run, w->series.style.decibels != 0)) return false;
        if (view_is_whole(v) && !(add_to_reel(w) && (v->drawn > first_end || write_still(w))))
            return false;
    }
    return true;
}

bool map_writer_append(map_writer *w, const pentad_array *maps)
{
    const pentad_array run = pixel_run(maps);
    return job_append(w->job, w->series.result, FORMAT_ARRAY, &(cli_content){.array = &run}) &&
           draw(w, run) && uff_files_append(w->uff, &run);
}

/* ---- Finishing ---- */

/* Each .gif plays the whole reel. */
static bool load_frame(void *user)
{
    map_writer *w = user;
    const bool is_first = w->frames_played++ % w->series.count == 0;
    if ((is_first && fseek(w->reel, 0, SEEK_SET) != 0) ||
        fread(w->view.picture.data, picture_bytes(w), 1, w->reel) != 1)
        return reel_failed();
    view_to_levels(&w->view, &w->series.style, w->peak);
    return true;
}

bool map_writer_finish(map_writer *w)
{
    const pentad_array outline = outline_of(&w->series);
    if (!job_end_appending(w->job, w->series.result, &outline) || !uff_files_finish(w->uff))
        return false;
    if (!w->reel) return true;

    figure film = view_figure(&w->view, &w->series.style, w->peak);
    film.frame_count = w->series.count;
    film.load_frame = load_frame;
    film.user = w;
    return job_write_as(w->job, w->series.result, FORMAT_FILM, &(cli_content){.figure = &film});
}
