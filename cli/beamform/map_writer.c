#include "beamform/map_writer.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "beamform/uff_files.h"

struct map_writer {
    cli_job *job;
    map_series series;
    int64_t written;
    uff_files *uff;

    view view;
    FILE *reel;  /* A film's pictures wait here, since its scale is known only after the last. */
    double peak; /* Of those. */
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
    const uff_target target = {.frames = series->count,
                               .is_complex = pentad_type_is_complex(series->type),
                               .frame_rate = series->rate};
    return uff_files_begin(job, series->result, target, series->source, false, &w->uff) ? w : NULL;
}

/* ---- Maps ---- */

static bool draw(const map_writer *w, const pentad_array *maps, int64_t index)
{
    const pentad_array map = pentad_array_select(maps, 0, index);
    return view_draw(&w->view, &map, w->series.style.decibels != 0);
}

static bool write_still(const map_writer *w, const pentad_array *maps)
{
    if (w->written > 0 || !job_wants(w->job, w->series.result, FORMAT_PICTURE)) return true;
    if (!draw(w, maps, 0)) return false;
    const double peak = view_peak(&w->view);
    view_to_levels(&w->view, &w->series.style, peak);
    const figure still = view_figure(&w->view, &w->series.style, peak);
    return job_write_as(w->job, w->series.result, FORMAT_PICTURE, &(cli_content){.figure = &still});
}

static size_t picture_bytes(const map_writer *w)
{
    return (size_t)pentad_array_count(&w->view.picture) * sizeof(float);
}

static bool add_to_reel(map_writer *w, const pentad_array *maps)
{
    for (int64_t k = 0; w->reel && k < maps->shape[0]; k++) {
        if (!draw(w, maps, k)) return false;
        w->peak = fmax(w->peak, view_peak(&w->view));
        if (fwrite(w->view.picture.data, picture_bytes(w), 1, w->reel) != 1) return reel_failed();
    }
    return true;
}

bool map_writer_append(map_writer *w, const pentad_array *maps)
{
    const bool ok = job_write_frames(w->job, w->series.result, maps, w->series.count) &&
                    write_still(w, maps) && add_to_reel(w, maps) && uff_files_append(w->uff, maps);
    w->written += maps->shape[0];
    return ok;
}

/* ---- Finishing ---- */

/* Each .gif plays the whole reel. */
static bool load_frame(void *user)
{
    map_writer *w = user;
    const bool is_first = w->written++ % w->series.count == 0;
    if ((is_first && fseek(w->reel, 0, SEEK_SET) != 0) ||
        fread(w->view.picture.data, picture_bytes(w), 1, w->reel) != 1)
        return reel_failed();
    view_to_levels(&w->view, &w->series.style, w->peak);
    return true;
}

bool map_writer_finish(map_writer *w)
{
    if (!uff_files_finish(w->uff)) return false;
    if (!w->reel) return true;

    figure film = view_figure(&w->view, &w->series.style, w->peak);
    film.frame_count = w->series.count;
    film.load_frame = load_frame;
    film.user = w;
    return job_write_as(w->job, w->series.result, FORMAT_FILM, &(cli_content){.figure = &film});
}
