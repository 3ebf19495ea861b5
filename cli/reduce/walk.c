#include "reduce/walk.h"

#include <string.h>

#include "progress.h"
#include "reduce/nan_count.h"

enum {
    BAND_OUTPUTS = 1 << 19,
    LONG_RUN = 2048,    /* Elements that repay a seek. */
    TERMS_A_CALL = 4096 /* Of each output, to repay a visit to its accumulator. */
};

/* A region as the library sees it. Blocks have split axis 0 in two. */
typedef struct grid {
    const region *region;
    box whole;
    pentad_reduce_options options;
    uint32_t reduced, kept;
    layout layouts[2];

    /* Of the inputs whose order matters. The first leads, and is a pipe if any is. */
    axis_order orders[2];
    int order_count;
    const source *leader;
} grid;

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

/* ---- One tile ---- */

static bool load(walk *w, const grid *g, const box *part, pentad_array arrays[2])
{
    const problem *p = w->problem;
    const int64_t count = box_count(part, ~0U);
    if (w->expected > 0) {
        const double done = (double)w->visited / (double)w->expected;
        progress_part(done, done);
    } else {
        progress_count(w->visited, "values");
    }
    w->visited += count;

    if (count > 0 && feeds_move_together(p->inputs[0].feed, p->inputs[1].feed) &&
        !feed_hold_both(p->inputs[0].feed, &g->layouts[0], &g->layouts[1], part))
        return false;
    for (int k = 0; k < problem_inputs(p); k++) {
        feed *f = p->inputs[k].feed;
        if (count == 0)
            arrays[k] = feed_view(f, NULL, part, g->layouts[k].strides);
        else if (!feed_load(f, &g->layouts[k], part, &w->spares[k], &arrays[k]))
            return false;
    }
    return true;
}

static bool check(const walk *w, pentad_status status)
{
    return cli_check(status, problem_source(w->problem, 0)->name);
}

/* `values` views part of the band, which follows the outputs so far. */
static void add_verdict(walk *w, const pentad_array *values, pentad_verification *verdict)
{
    if (verdict->worst >= 0) {
        int64_t rest = verdict->worst;
        verdict->worst =
            ((char *)values->data - w->band.bytes) / (int64_t)pentad_type_size(values->type);
        for (int axis = values->rank - 1; axis >= 0; rest /= values->shape[axis--])
            verdict->worst += rest % values->shape[axis] * values->strides[axis];
    }
    report_join_verifications(&w->tally.verification, verdict, results_count(w->results));
}

static bool reduce_at_once(walk *w, const grid *g, const box *tile, const pentad_array *values)
{
    cli_job *job = w->job;
    pentad_array arrays[2];
    const pentad_array *x = &arrays[0], *y = problem_inputs(w->problem) == 2 ? &arrays[1] : NULL;
    if (!load(w, g, tile, arrays) || !job_start_clock(job) ||
        !check(w, pentad_reduce(job->ctx, x, y, &g->options, values)) || !job_stop_clock(job))
        return false;
    w->tally.count += box_count(tile, ~0U);
    if (g->options.skip_nan) w->tally.count -= nan_count(tile, arrays, problem_inputs(w->problem));
    if (!job->verify) return true;

    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!check(w, pentad_reduce_verify(job->ctx, x, y, &g->options, values, &verdict)))
        return false;
    add_verdict(w, values, &verdict);
    return true;
}

/* `check_sums` is NULL without --verify. */
static bool add_pieces(walk *w, const grid *g, const box *tile, pentad_reduce_accumulator *sums,
                       pentad_reduce_accumulator *check_sums)
{
    const problem *p = w->problem;
    const region *r = g->region;
    const int64_t outputs = greater(box_count(tile, g->kept), 1);
    const int64_t elements =
        lesser(greater(outputs * TERMS_A_CALL, walk_elements_in(p, SMALL_PIECE)),
               walk_elements_in(p, LARGE_PIECE));
    const bool is_empty = box_count(tile, ~0U) == 0;
    const box first =
        is_empty ? *tile
                 : box_first_part(tile, g->reduced, elements / outputs, g->orders, g->order_count);
    box piece = first;
    do {
        if (r->is_open &&
            !span_reach(p, r->span, r->first + piece.start[0], piece.length[0], &piece.length[0]))
            return false;

        /* Even an empty piece is added, so that the sums learn their type. */
        pentad_array arrays[2];
        const pentad_array *x = &arrays[0], *y = problem_inputs(p) == 2 ? &arrays[1] : NULL;
        if (!load(w, g, &piece, arrays) || !job_start_clock(w->job) ||
            !check(w, pentad_reduce_accumulator_add(sums, x, y, &g->options)) ||
            !job_stop_clock(w->job) ||
            (check_sums && !check(w, pentad_reduce_accumulator_add(check_sums, x, y, &g->options))))
            return false;
    } while (!is_empty && piece.length[0] > 0 &&
             box_next_part(tile, &first, &g->orders[0], &piece));
    return true;
}

static bool accumulate(walk *w, const grid *g, const box *tile, const pentad_array *values)
{
    pentad_reduce_accumulator *sums = NULL, *check_sums = NULL;
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    const bool ok =
        check(w, pentad_reduce_accumulator_create(w->job->ctx, &g->options, values->rank,
                                                  values->shape, &sums)) &&
        (!w->reference ||
         check(w, pentad_reduce_accumulator_create(w->reference, &g->options, values->rank,
                                                   values->shape, &check_sums))) &&
        add_pieces(w, g, tile, sums, check_sums) &&
        state_round(w->job, sums, values, &w->tally.count) &&
        (!check_sums || check(w, pentad_reduce_accumulator_verify(check_sums, values, &verdict)));
    if (ok && check_sums) add_verdict(w, values, &verdict);
    pentad_reduce_accumulator_destroy(check_sums);

    const bool is_saved =
        ok && (!w->state || state_append(w->state, w->problem->result.rank, sums));
    pentad_reduce_accumulator_destroy(sums);
    return is_saved;
}

/* ---- One band ---- */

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

/* The part of the band's contiguous values that a tile fills. */
static pentad_array values_of(const walk *w, const grid *g, const box *band, const box *tile)
{
    int64_t shape[PENTAD_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < band->rank; axis++)
        if (has_axis(g->kept, axis)) shape[rank++] = band->length[axis];
    pentad_array values = pentad_array_view(w->band.bytes, w->problem->result.type, rank, shape);
    for (int axis = 0, k = 0; axis < band->rank; axis++)
        if (has_axis(g->kept, axis))
            values = pentad_array_slice(&values, k++, tile->start[axis] - band->start[axis],
                                        tile->length[axis]);
    return values;
}

static bool reduce_tiles(walk *w, const grid *g, const box *band)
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
    if (!fits && outputs > MOST_OPEN_SUMS) return refuse_wide_pipe(g);

    const box first = box_first_part(band, g->kept, outputs, g->orders, g->order_count);
    box tile = first;
    do {
        const pentad_array values = values_of(w, g, band, &tile);
        if (!(fits ? reduce_at_once : accumulate)(w, g, &tile, &values)) return false;
    } while (box_next_part(band, &first, &g->orders[0], &tile));
    return true;
}

/* A state has its values in C order, whatever that of the file. */
static bool save_tiles(walk *w, const grid *g, const box *band)
{
    const axis_order order = order_of_c(band->rank);
    const bool is_whole = box_count(band, g->kept) <= MOST_OPEN_SUMS;
    const box first = is_whole ? *band : box_first_part(band, g->kept, MOST_OPEN_SUMS, &order, 1);
    box tile = first;
    do {
        const pentad_array values = values_of(w, g, band, &tile);
        if (!accumulate(w, g, &tile, &values)) return false;
    } while (!is_whole && box_next_part(band, &first, &order, &tile));
    return true;
}

static bool reduce_band(walk *w, const grid *g, const box *band)
{
    const pentad_type type = w->problem->result.type;
    const int64_t outputs = box_count(band, g->kept);
    if (!buffer_reserve(&w->band, outputs * (int64_t)pentad_type_size(type)) ||
        !(w->state ? save_tiles : reduce_tiles)(w, g, band))
        return false;
    const pentad_array flat = pentad_vector(w->band.bytes, type, outputs);
    return results_add(w->results, &flat);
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
    return true;
}
