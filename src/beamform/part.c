/* Cuts a grid into a part for each rank, with about the same work in each. */
#include "beamform/checks.h"
#include "core/ranks.h"
#include "core/verify.h"

/* The work is surveyed in so many stretches of the axis, at so many pixels of each. */
enum { MOST_STRETCHES = 128, MOST_SOUNDINGS = 64 };

/* Parts of a smaller image take too little memory for their sizes to matter. */
enum { LARGE_PIXELS = 1 << 20 };

enum { ROWS, LINES, COLUMNS, AXES };

/* A thinner part would leave too many of the kernels' patches half empty. */
static const int64_t least_inner_slices[AXES] = {[LINES] = 16, [COLUMNS] = 64};

typedef struct survey {
    beamform_extent whole;
    int axis; /* That is cut. */
    int64_t slices;
    int stretches;
    int64_t work[MOST_STRETCHES]; /* Of one slice of each. */
} survey;

static int64_t *along(beamform_extent *extent, int axis)
{
    return axis == ROWS ? &extent->rows : axis == LINES ? &extent->lines : &extent->columns;
}

/* The slices of an axis from `first` to just before `end`. */
static beamform_part slab(beamform_extent whole, int axis, int64_t first, int64_t end)
{
    int64_t stride = 1;
    for (int inner = axis + 1; inner < AXES; inner++) stride *= *along(&whole, inner);
    beamform_part part = {.extent = whole,
                          .first_pixel = first * stride,
                          .all_pixels = whole.rows * whole.lines * whole.columns,
                          .run = (end - first) * stride,
                          .period = *along(&whole, axis) * stride};
    *along(&part.origin, axis) = first;
    *along(&part.extent, axis) = end - first;
    return part;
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
    const beamform_part part =
        slab(s->whole, s->axis, stretch_start(s, stretch), stretch_start(s, stretch + 1));
    const int64_t pixels = part.all_pixels / part.period * part.run;
    const int64_t soundings = pentad_min(pixels, MOST_SOUNDINGS);
    int64_t work = 0;
    for (int64_t k = 0; k < soundings; k++)
        work += pentad_beamform_pixel_work(
            setup, beamform_whole_pixel(&part, pentad_sample_position(pixels, soundings, k)));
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

static pentad_status take_survey(pentad_context *ctx, const beamform_setup *setup, int axis,
                                 survey *out)
{
    *out = (survey){pentad_beamform_grid_extent(&setup->grid), .axis = axis};
    out->slices = *along(&out->whole, axis);
    out->stretches = (int)pentad_min(out->slices, MOST_STRETCHES);
    for (int k = pentad_context_rank(ctx); k < out->stretches; k += pentad_context_ranks(ctx))
        out->work[k] = sound_stretch(setup, out, k);
    return pentad_ranks_combine(ctx, out->work, out->stretches, PENTAD_COMBINE_SUM);
}

/* The largest part, in percent of the mean. */
static int64_t unevenness(const survey *s, int ranks)
{
    int64_t most = 0;
    for (int rank = 0; rank < ranks; rank++)
        most = pentad_max(most, find_cut(s, rank + 1, ranks) - find_cut(s, rank, ranks));
    return 100 * most * ranks / s->slices;
}

/*
 * The outermost axis keeps a part's pixels together. But few elements hear a shallow pixel, so the
 * shallow part may have most of the image, and then a cut across the probe saves memory.
 */
static pentad_status choose_cut(pentad_context *ctx, const beamform_setup *setup, survey *best)
{
    enum { EVEN_ENOUGH = 120 };

    beamform_extent whole = pentad_beamform_grid_extent(&setup->grid);
    const int ranks = pentad_context_ranks(ctx);
    int axis = whole.rows > 1 ? ROWS : whole.lines > 1 ? LINES : COLUMNS;
    PENTAD_TRY(take_survey(ctx, setup, axis, best));
    if (beamform_grid_pixels(&setup->grid) < LARGE_PIXELS) return PENTAD_OK;

    while (++axis < AXES && unevenness(best, ranks) > EVEN_ENOUGH) {
        if (*along(&whole, axis) < ranks * least_inner_slices[axis]) continue;
        survey other;
        PENTAD_TRY(take_survey(ctx, setup, axis, &other));
        if (unevenness(&other, ranks) < unevenness(best, ranks)) *best = other;
    }
    return PENTAD_OK;
}

pentad_status pentad_beamform_choose_part(pentad_context *ctx, beamform_setup *setup)
{
    beamform_extent whole = pentad_beamform_grid_extent(&setup->grid);
    setup->part = slab(whole, ROWS, 0, whole.rows);
    if (!pentad_has_other_ranks(ctx)) return PENTAD_OK;

    for (int axis = 0; axis < AXES; axis++)
        PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, *along(&whole, axis), "their grids"));
    survey s;
    PENTAD_TRY(choose_cut(ctx, setup, &s));
    const int rank = pentad_context_rank(ctx), ranks = pentad_context_ranks(ctx);
    setup->part = slab(whole, s.axis, find_cut(&s, rank, ranks), find_cut(&s, rank + 1, ranks));
    if (setup->grid.kind == PENTAD_BEAMFORM_GRID_POINTS) setup->part.origin.columns = 0;
    return PENTAD_OK;
}
