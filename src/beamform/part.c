/* Cuts a grid into a part for each rank, with about the same work in each. */
#include "beamform/checks.h"
#include "core/ranks.h"
#include "core/verify.h"

/* The work is surveyed in so many stretches of the axis, at so many pixels of each. */
enum { MOST_STRETCHES = 128, MOST_SOUNDINGS = 64 };

typedef struct survey {
    int64_t slices, slice_pixels; /* Along the axis that is cut. */
    int stretches;
    int64_t work[MOST_STRETCHES]; /* Of one slice of each. */
} survey;

/* The outermost that has a length, so that a part's pixels lie together in an image. */
static int64_t *axis_to_cut(beamform_extent *of, beamform_extent whole)
{
    return whole.rows > 1 ? &of->rows : whole.lines > 1 ? &of->lines : &of->columns;
}

static int64_t stretch_start(const survey *s, int stretch)
{
    return pentad_share_start(s->slices, stretch, s->stretches);
}

static int64_t stretch_slices(const survey *s, int stretch)
{
    return stretch_start(s, stretch + 1) - stretch_start(s, stretch);
}

static int64_t sound_stretch(const beamform_setup *setup, const survey *s, int stretch)
{
    const int64_t first = stretch_start(s, stretch) * s->slice_pixels;
    const int64_t pixels = stretch_slices(s, stretch) * s->slice_pixels;
    const int64_t soundings = pentad_min(pixels, MOST_SOUNDINGS);
    int64_t work = 0;
    for (int64_t k = 0; k < soundings; k++)
        work +=
            pentad_beamform_pixel_work(setup, first + pentad_sample_position(pixels, soundings, k));
    return work / soundings;
}

/* The first slice of `rank`. Whole numbers make every rank find the same. */
static int64_t find_cut(const survey *s, int rank, int ranks)
{
    int64_t total = 0;
    for (int k = 0; k < s->stretches; k++) total += s->work[k] * stretch_slices(s, k);
    int64_t left = pentad_share_start(total, rank, ranks);
    for (int k = 0; k < s->stretches; left -= s->work[k] * stretch_slices(s, k), k++)
        if (left < s->work[k] * stretch_slices(s, k))
            return stretch_start(s, k) + (left + s->work[k] / 2) / s->work[k];
    return s->slices;
}

pentad_status pentad_beamform_choose_part(pentad_context *ctx, beamform_setup *setup)
{
    const beamform_extent whole = pentad_beamform_grid_extent(&setup->grid);
    beamform_part *part = &setup->part;
    *part = (beamform_part){.extent = whole, .all_pixels = beamform_grid_pixels(&setup->grid)};
    if (!pentad_has_other_ranks(ctx)) return PENTAD_OK;

    const int rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    survey s = {.slices = *axis_to_cut(&part->extent, whole)};
    s.slice_pixels = part->all_pixels / s.slices;
    s.stretches = (int)pentad_min(s.slices, MOST_STRETCHES);
    for (int k = rank; k < s.stretches; k += ranks) s.work[k] = sound_stretch(setup, &s, k);
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, s.slices << 32 | s.slice_pixels, "their grids"));
    PENTAD_TRY(pentad_ranks_combine(ctx, s.work, s.stretches, PENTAD_COMBINE_SUM));

    const int64_t first = find_cut(&s, rank, ranks);
    *axis_to_cut(&part->extent, whole) = find_cut(&s, rank + 1, ranks) - first;
    if (setup->grid.kind != PENTAD_BEAMFORM_GRID_POINTS) *axis_to_cut(&part->origin, whole) = first;
    part->first_pixel = first * s.slice_pixels;
    return PENTAD_OK;
}
