#include "reduce/walk.h"

#include <string.h>

#include "reduce/tile.h"
#include "team.h"

/* Elements that repay a seek. */
enum { LONG_RUN = 2048 };

int64_t walk_elements_in(const problem *p, int64_t bytes)
{
    const size_t x = source_element_size(problem_source(p, 0));
    const size_t y = source_element_size(problem_last_source(p));
    return bytes / (int64_t)(x > y ? x : y);
}

static bool repeats(const grid *g, int input)
{
    for (int axis = 0; axis < g->whole.rank; axis++)
        if (g->layouts[input].strides[axis] == 0 && g->whole.length[axis] > 1) return true;
    return false;
}

static void choose_orders(const problem *p, grid *g)
{
    const bool has_y = problem_inputs(p) == 2;
    const bool y_leads = has_y && !repeats(g, 1) &&
                         (repeats(g, 0) || (problem_source(p, 0)->is_seekable &&
                                            !problem_source(p, 1)->is_seekable));
    g->leader = problem_source(p, y_leads);
    g->orders[g->order_count++] = order_of_strides(g->whole.rank, g->layouts[y_leads].strides);
    if (has_y && g->leader->is_seekable && !repeats(g, !y_leads))
        g->orders[g->order_count++] = order_of_strides(g->whole.rank, g->layouts[!y_leads].strides);
}

static grid grid_of(const problem *p, const region *r)
{
    const int added = r->block > 0;
    grid g = {.region = r, .whole = {.rank = p->rank + added}, .options = p->options};
    memcpy(g.whole.length + added, p->shape, (size_t)p->rank * sizeof *p->shape);
    g.whole.length[added] = r->block;
    g.whole.length[0] = r->rows;
    g.options.axes = g.reduced = p->options.axes << added;
    g.kept = ~g.reduced & ((1U << g.whole.rank) - 1);
    for (int k = 0; k < problem_inputs(p); k++) {
        const int64_t *strides = p->inputs[k].strides;
        g.layouts[k].origin = (r->first + k * r->span->lag) * strides[0];
        g.layouts[k].strides[0] = r->block * strides[0];
        memcpy(g.layouts[k].strides + added, strides, (size_t)p->rank * sizeof *strides);
    }
    choose_orders(p, &g);
    return g;
}

/* ---- The tiles of a band ---- */

/* --verify takes a sample of each tile, so under it the tiles do not depend on the ranks. */
typedef struct tiling {
    box size;
    axis_order order;
    bool (*compute)(walk *w, const grid *g, const box *tile, const pentad_array *values);
} tiling;

/* The outputs whose terms alternate in a file of this order. */
static int64_t interleaved_outputs(const grid *g, const box *band, const axis_order *order)
{
    int64_t outputs = 1, faster = 1;
    for (int k = 0; k < band->rank; k++) {
        const int axis = order->axes[k];
        if (has_axis(g->kept, axis))
            faster *= band->length[axis];
        else if (band->length[axis] > 1)
            outputs = faster;
    }
    return outputs;
}

static bool refuse_wide_pipe(const grid *g)
{
    return cli_fail("%s: can be read only once and in order, and memory holds the open sums of "
                    "only %d outputs; give it as an uncompressed file",
                    g->leader->name, MOST_OPEN_SUMS);
}

static bool choose_tiles(const walk *w, const grid *g, const box *band, tiling *out)
{
    int64_t outputs = 1;
    for (int k = 0; k < g->order_count; k++)
        outputs = greater(outputs, interleaved_outputs(g, band, &g->orders[k]));
    if (g->leader->is_seekable) outputs = lesser(outputs, LONG_RUN);

    const int64_t terms = greater(box_count(band, g->reduced), 1);
    const bool fits = !g->region->is_open &&
                      terms <= walk_elements_in(w->problem, LARGE_PIECE) / outputs &&
                      (outputs > 1 || terms <= walk_elements_in(w->problem, SMALL_PIECE));
    if (fits) outputs = greater(outputs, walk_elements_in(w->problem, SMALL_PIECE) / terms);
    *out = (tiling){box_first_part(band, g->kept, outputs, g->orders, g->order_count), g->orders[0],
                    fits ? tile_reduce : tile_accumulate};
    return fits || outputs <= MOST_OPEN_SUMS || refuse_wide_pipe(g);
}

/* A state has its values in C order, whatever that of the file. */
static tiling saved_tiles(const walk *w, const grid *g, const box *band)
{
    const int64_t most = w->reference || g->region->is_open
                             ? MOST_OPEN_SUMS
                             : greater(MOST_OPEN_SUMS / w->ranks, LONG_RUN);
    tiling t = {*band, order_of_c(band->rank), tile_accumulate};
    if (box_count(band, g->kept) > most) t.size = box_first_part(band, g->kept, most, &t.order, 1);
    return t;
}

/* Of the contiguous values of `whole`, those of `part`. */
static pentad_array values_of(const walk *w, const grid *g, void *data, const box *whole,
                              const box *part)
{
    int64_t shape[PENTAD_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < whole->rank; axis++)
        if (has_axis(g->kept, axis)) shape[rank++] = whole->length[axis];
    pentad_array values = pentad_array_view(data, w->problem->result.type, rank, shape);
    for (int axis = 0, k = 0; axis < whole->rank; axis++)
        if (has_axis(g->kept, axis))
            values = pentad_array_slice(&values, k++, part->start[axis] - whole->start[axis],
                                        part->length[axis]);
    return values;
}

static int64_t bytes_of(const walk *w, const grid *g, const box *part)
{
    return box_count(part, g->kept) * (int64_t)pentad_type_size(w->problem->result.type);
}

/* Leaves the values of a band, or of a share of one, in `w->values`. */
static bool reduce_tiles(walk *w, const grid *g, const tiling *t, const box *share)
{
    if (!buffer_reserve(&w->values, bytes_of(w, g, share))) return false;
    const box first = box_first_like(share, &t->size);
    box tile = first;
    do {
        const pentad_array values = values_of(w, g, w->values.bytes, share, &tile);
        if (!t->compute(w, g, &tile, &values)) return false;
    } while (box_next_part(share, &first, &t->order, &tile));
    return true;
}

static bool hand_on(walk *w, const grid *g, const void *data, const box *part)
{
    const pentad_array flat =
        pentad_vector(data, w->problem->result.type, box_count(part, g->kept));
    return results_add(w->results, &flat);
}

/* ---- A band on several ranks ---- */

/* For shares that are not whole rows of the result, one after another. */
static bool assemble_band(walk *w, const grid *g, const box *band, const cut *c)
{
    if (!buffer_reserve(&w->band, bytes_of(w, g, band))) return false;
    for (int rank = 0; rank < lesser(c->ranks, c->slabs); rank++) {
        const box share = cut_share(c, band, rank);
        const pentad_array from = values_of(w, g, w->values.bytes, &share, &share);
        const pentad_array to = values_of(w, g, w->band.bytes, band, &share);
        if ((rank > 0 && !team_receive(rank, from.data, (size_t)bytes_of(w, g, &share))) ||
            !cli_check(pentad_array_copy(w->job->ctx, &from, &to), NULL))
            return false;
    }
    return hand_on(w, g, w->band.bytes, band);
}

static bool share_outputs(walk *w, const grid *g, const tiling *t, const box *band, const cut *c)
{
    const box share = cut_share(c, band, team_rank());
    const bool has_share = team_rank() < c->slabs;
    if (has_share && !reduce_tiles(w, g, t, &share)) return false;

    const bool cuts_rows =
        __builtin_popcount(g->kept >> c->axis) == w->problem->result.rank || c->slabs == 1;
    if (cuts_rows)
        return (!has_share || hand_on(w, g, w->values.bytes, &share)) && results_gather(w->results);
    if (team_leads()) return assemble_band(w, g, band, c);
    return !has_share || team_send(0, w->values.bytes, (size_t)bytes_of(w, g, &share));
}

static bool share_terms(walk *w, const grid *g, const tiling *t, const box *band)
{
    const tiling together = {t->size, t->order, tile_accumulate_together};
    return reduce_tiles(w, g, &together, band) &&
           (!team_leads() || hand_on(w, g, w->values.bytes, band));
}

static bool reduce_band(walk *w, const grid *g, const box *band)
{
    tiling t;
    if (w->state)
        t = saved_tiles(w, g, band);
    else if (!choose_tiles(w, g, band, &t))
        return false;
    if (w->ranks == 1) return reduce_tiles(w, g, &t, band) && hand_on(w, g, w->values.bytes, band);

    const cut c = cut_across(band, g->kept, &t.size, &g->orders[0], w->ranks);
    const bool has_enough_tiles = cut_is_even(&c) || t.compute == tile_reduce;
    return has_enough_tiles && !w->state && !g->region->is_open ? share_outputs(w, g, &t, band, &c)
                                                                : share_terms(w, g, &t, band);
}

bool walk_region(walk *w, const region *r)
{
    const grid g = grid_of(w->problem, r);
    if (box_count(&g.whole, g.kept) == 0) return !w->state || reduce_band(w, &g, &g.whole);

    const axis_order order = order_of_c(g.whole.rank);
    const box first = box_first_part(&g.whole, g.kept, BAND_OUTPUTS, &order, 1);
    box band = first;
    do {
        if (!reduce_band(w, &g, &band)) return false;
    } while (box_next_part(&g.whole, &first, &order, &band));
    w->outputs_before += box_count(&g.whole, g.kept);
    return true;
}
