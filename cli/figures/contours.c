#include "figures/contours.h"

#include "arena.h"

enum { WANTED_LEVELS = 14, MOST_SAMPLES = 2048, PIXELS_PER_LINE_WIDTH = 700 };

/* The share of a drawing that lines may cover. */
#define MOST_COVER 0.4

static double line_width(int width, int height)
{
    return fmax(1, fmax(width, height) / PIXELS_PER_LINE_WIDTH);
}

/* ---- Tracing, by marching squares ---- */

/* The picture's places on the colour bar, top row first, and the size of the drawing. */
typedef struct samples {
    float *fractions;
    int rows, columns, width, height;
} samples;

typedef struct corner {
    contour_point at;
    float fraction;
} corner;

/* Samples lie at the middles of cells. Those beyond the grid repeat its edge, so lines reach it. */
static corner corner_at(const samples *s, int row, int column)
{
    const int y = row < 0 ? 0 : row - (row == s->rows);
    const int x = column < 0 ? 0 : column - (column == s->columns);
    return (corner){{(float)((x + column + 1) / 2.0 * s->width / s->columns),
                     (float)((y + row + 1) / 2.0 * s->height / s->rows)},
                    s->fractions[(int64_t)y * s->columns + x]};
}

static bool add_piece(contour *c, contour_point from, contour_point to)
{
    if ((c->count & (c->count - 1)) == 0) {
        c->pieces = cli_resize(c->pieces, 2 * c->count + 1, sizeof *c->pieces);
        if (!c->pieces) return false;
    }
    c->pieces[c->count][0] = from;
    c->pieces[c->count++][1] = to;
    return true;
}

/* The corners go round a square, or round the triangle that a NaN leaves of it. */
static bool cross_cell(const corner *corners, int count, contour *c)
{
    /* Slightly above, so that a plateau at a round value is not traced through its rounding. */
    const float level = (float)(c->fraction + 1e-6);
    contour_point crossings[4];
    int found = 0;
    float sum = 0;
    for (int k = 0; k < count; k++) {
        const corner a = corners[k], b = corners[(k + 1) % count];
        sum += a.fraction;
        if ((a.fraction > level) == (b.fraction > level)) continue;
        const float t = (level - a.fraction) / (b.fraction - a.fraction);
        crossings[found++] =
            (contour_point){a.at.x + t * (b.at.x - a.at.x), a.at.y + t * (b.at.y - a.at.y)};
    }
    /* At a saddle, the two corners on the mean's side stay joined. */
    const int turn = found == 4 && (sum / 4 > level) != (corners[0].fraction > level);
    for (int k = 0; k + 1 < found; k += 2)
        if (!add_piece(c, crossings[k + turn], crossings[(k + turn + 1) % found])) return false;
    return true;
}

static bool trace_cell(const samples *s, int row, int column, contour_set *set)
{
    corner corners[4];
    int count = 0;
    float least = INFINITY, greatest = -INFINITY;
    for (int k = 0; k < 4; k++) {
        const corner c = corner_at(s, row + k / 2, column + (k == 1 || k == 2));
        if (isnan(c.fraction)) continue;
        corners[count++] = c;
        if (c.fraction < least) least = c.fraction;
        if (c.fraction > greatest) greatest = c.fraction;
    }
    for (contour *c = set->contours; count >= 3 && c < set->contours + set->count; c++)
        if (c->fraction > least - 1e-5 && c->fraction < greatest && !cross_cell(corners, count, c))
            return false;
    return true;
}

/* The ends of the colour bar get none: they are where electrodes and clipped values lie. */
static void choose_levels(const picture *p, const palette *colors, contour_set *set)
{
    tick_set round;
    scale_ticks(&p->value, WANTED_LEVELS, &round);
    set->count = 0;
    for (const tick *t = round.ticks; t < round.ticks + round.count; t++) {
        if (!*t->text || t->fraction < 1e-3 || t->fraction > 1 - 1e-3) continue;
        const uint8_t *rgb = colors->rgb[(int)(t->fraction * PALETTE_LEVELS)];
        set->contours[set->count++] = (contour){
            .fraction = t->fraction, .is_white = 0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2] < 120};
    }
}

static double length_of(const contour_set *set)
{
    double length = 0;
    for (const contour *c = set->contours; c < set->contours + set->count; c++)
        for (int64_t k = 0; k < c->count; k++)
            length += hypotf(c->pieces[k][1].x - c->pieces[k][0].x,
                             c->pieces[k][1].y - c->pieces[k][0].y);
    return length;
}

static int sample_count(int64_t elements, int pixels)
{
    return (int)fmin((double)elements, fmin(pixels, MOST_SAMPLES));
}

bool contours_trace(const picture *p, const palette *colors, int width, int height,
                    contour_set *out)
{
    samples s = {.rows = sample_count(p->frames.shape[1], height),
                 .columns = sample_count(p->frames.shape[2], width),
                 .width = width,
                 .height = height};
    s.fractions = cli_alloc((int64_t)s.rows * s.columns, sizeof *s.fractions);
    if (!s.fractions) return false;
    picture_sample(p, s.rows, s.columns, s.fractions);

    choose_levels(p, colors, out);
    for (int row = -1; row < s.rows; row++)
        for (int column = -1; column < s.columns; column++)
            if (!trace_cell(&s, row, column, out)) return false;
    cli_free(s.fractions);
    const double cover = length_of(out) * line_width(width, height) / width / height;
    out->opacity = cover < MOST_COVER / 4 ? 0.7 : 0.4;
    if (cover > MOST_COVER) out->count = 0;
    return true;
}

/* ---- Painting ---- */

static double distance_to(const contour_point ends[2], double x, double y)
{
    const double dx = ends[1].x - ends[0].x, dy = ends[1].y - ends[0].y;
    x -= ends[0].x, y -= ends[0].y;
    const double along = fmin(fmax((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0), 1);
    return hypot(x - along * dx, y - along * dy);
}

/* Ink is positive for white and negative for black. The most wins, so joints are no darker. */
static void ink_piece(const contour_point ends[2], bool is_white, const raster *r, int8_t *ink)
{
    const double reach = line_width(r->width, r->height) / 2 + 0.5;
    const int left = (int)fmax(fminf(ends[0].x, ends[1].x) - reach, 0);
    const int top = (int)fmax(fminf(ends[0].y, ends[1].y) - reach, 0);
    const int right = (int)fmin(fmaxf(ends[0].x, ends[1].x) + reach, r->width - 1);
    const int bottom = (int)fmin(fmaxf(ends[0].y, ends[1].y) + reach, r->height - 1);
    for (int y = top; y <= bottom; y++) {
        for (int x = left; x <= right; x++) {
            const int cover =
                (int)(INT8_MAX * fmin(reach - distance_to(ends, x + 0.5, y + 0.5), 1));
            int8_t *pixel = &ink[(int64_t)y * r->width + x];
            if (cover > *pixel && cover > -*pixel) *pixel = (int8_t)(is_white ? cover : -cover);
        }
    }
}

bool contours_paint(const contour_set *set, const raster *r, const palette *colors,
                    pentad_array *out)
{
    const int64_t count = (int64_t)r->width * r->height;
    int8_t *ink = cli_alloc(count, 1);
    if (!ink || !cli_array(PENTAD_UINT8, 3, (int64_t[]){r->height, r->width, 3}, out)) return false;
    for (const contour *c = set->contours; c < set->contours + set->count; c++)
        for (int64_t k = 0; k < c->count; k++) ink_piece(c->pieces[k], c->is_white, r, ink);

    uint8_t *to = out->data;
    for (int64_t k = 0; k < count; k++) {
        const double share = set->opacity * ink[k] / INT8_MAX;
        for (int channel = 0; channel < 3; channel++) {
            const int under = colors->rgb[r->levels[k]][channel];
            *to++ = (uint8_t)(under + (int)(share * (share > 0 ? 255 - under : under)));
        }
    }
    cli_free(ink);
    return true;
}
