#include "reduce/tile.h"

#include <math.h>

#include "progress.h"
#include "reduce/nan_count.h"
#include "team.h"

/* Of each output, to repay a visit to its accumulator. Ranks hold fewer, down to what slows it. */
enum { TERMS_A_CALL = 4096, LEAST_TERMS_A_CALL = 1024 };

static void visit(walk *w, const box *part)
{
    if (w->expected > 0) {
        const double done = (double)lesser(w->visited, w->expected) / (double)w->expected;
        progress_part(done, done);
    } else {
        progress_count(w->visited * w->ranks, "values");
    }
    w->visited += box_count(part, ~0U);
}

static bool load(walk *w, const grid *g, const box *part, pentad_array arrays[2])
{
    const problem *p = w->problem;
    const int64_t count = box_count(part, ~0U);
    visit(w, part);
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

/* A sum that cancels is only as exact as its terms are small, so --compare needs their size. */
static bool size_up_terms(walk *w, const grid *g, const pentad_array arrays[2])
{
    const pentad_reduce_operation operation = g->options.operation;
    if (!w->job->compared || (operation > PENTAD_REDUCE_DOTC && operation != PENTAD_REDUCE_MEAN))
        return true;
    double powers[2] = {1, 1};
    for (int k = 0; k < problem_inputs(w->problem); k++) {
        pentad_reduce_options all;
        pentad_reduce_options_init(&all, sizeof all);
        all.operation = PENTAD_REDUCE_POWER;
        all.x = k ? g->options.y : g->options.x;
        all.skip_nan = true;
        const pentad_array power = pentad_vector(&powers[k], PENTAD_FLOAT64, 1);
        if (!check(w, pentad_reduce(w->job->ctx, &arrays[k], NULL, &all, &power))) return false;
    }
    const double size =
        operation == PENTAD_REDUCE_SUMSQ ? powers[0] : sqrt(powers[0]) * sqrt(powers[1]);
    const double terms = (double)pentad_array_count(&arrays[0]);
    if (isfinite(size)) w->tally.term_sizes += size * terms;
    w->tally.sized_terms += terms;
    return true;
}

/* The number in the whole result of the tile's output `index`. */
static int64_t output_number(const walk *w, const grid *g, const box *tile, int64_t index)
{
    int64_t number = w->outputs_before, stride = 1;
    for (int axis = tile->rank - 1; axis >= 0; axis--) {
        if (!has_axis(g->kept, axis)) continue;
        number += (tile->start[axis] + index % tile->length[axis]) * stride;
        index /= tile->length[axis];
        stride *= g->whole.length[axis];
    }
    return number;
}

static void add_verdict(walk *w, const grid *g, const box *tile, pentad_verification *verdict)
{
    if (verdict->worst >= 0) verdict->worst = output_number(w, g, tile, verdict->worst);
    report_join_verifications(&w->tally.verification, verdict, 0);
}

bool tile_reduce(walk *w, const grid *g, const box *tile, const pentad_array *values)
{
    cli_job *job = w->job;
    pentad_array arrays[2];
    const pentad_array *x = &arrays[0], *y = problem_inputs(w->problem) == 2 ? &arrays[1] : NULL;
    if (!load(w, g, tile, arrays) || !size_up_terms(w, g, arrays) || !job_start_clock(job) ||
        !check(w, pentad_reduce(job->ctx, x, y, &g->options, values)) || !job_stop_clock(job))
        return false;
    w->tally.count += box_count(tile, ~0U);
    if (g->options.skip_nan) w->tally.count -= nan_count(tile, arrays, problem_inputs(w->problem));
    if (!job->verify) return true;

    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    if (!check(w, pentad_reduce_verify(job->ctx, x, y, &g->options, values, &verdict)))
        return false;
    add_verdict(w, g, tile, &verdict);
    return true;
}

/* ---- Through an accumulator ---- */

typedef struct open_sums {
    pentad_reduce_accumulator *sums;
    pentad_reduce_accumulator *reference; /* NULL without --verify. */
} open_sums;

/* Even empty arrays are added, so that the sums learn their type. */
static bool add(walk *w, const grid *g, const pentad_array arrays[2], const open_sums *open)
{
    const pentad_array *x = &arrays[0], *y = problem_inputs(w->problem) == 2 ? &arrays[1] : NULL;
    return size_up_terms(w, g, arrays) && job_start_clock(w->job) &&
           check(w, pentad_reduce_accumulator_add(open->sums, x, y, &g->options)) &&
           job_stop_clock(w->job) &&
           (!open->reference ||
            check(w, pentad_reduce_accumulator_add(open->reference, x, y, &g->options)));
}

static bool add_pieces(walk *w, const grid *g, const box *tile, const open_sums *open)
{
    const problem *p = w->problem;
    const region *r = g->region;
    const int64_t outputs = greater(box_count(tile, g->kept), 1);
    const int64_t terms = greater(TERMS_A_CALL / w->ranks, LEAST_TERMS_A_CALL);
    const int64_t elements = lesser(greater(outputs * terms, walk_elements_in(p, SMALL_PIECE)),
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
        pentad_array arrays[2];
        if (!load(w, g, &piece, arrays) || !add(w, g, arrays, open)) return false;
    } while (!is_empty && piece.length[0] > 0 &&
             box_next_part(tile, &first, &g->orders[0], &piece));
    return true;
}

/* The caller closes them, after a failure too. */
static bool start_sums(walk *w, const grid *g, const pentad_array *values, open_sums *open)
{
    return check(w, pentad_reduce_accumulator_create(w->job->ctx, values->rank, values->shape,
                                                     &g->options, &open->sums)) &&
           (!w->reference ||
            check(w, pentad_reduce_accumulator_create(w->reference, values->rank, values->shape,
                                                      &g->options, &open->reference)));
}

static bool finish_sums(walk *w, const grid *g, const box *tile, const pentad_array *values,
                        open_sums *open)
{
    if (!state_round(w->job, open->sums, values, &w->tally.count)) return false;
    if (open->reference) {
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!check(w, pentad_reduce_accumulator_verify(open->reference, values, &verdict)))
            return false;
        add_verdict(w, g, tile, &verdict);
        pentad_reduce_accumulator_destroy(open->reference);
        open->reference = NULL;
    }
    return !w->state || state_append(w->state, w->problem->result.rank, open->sums);
}

static void close_sums(const open_sums *open)
{
    pentad_reduce_accumulator_destroy(open->sums);
    pentad_reduce_accumulator_destroy(open->reference);
}

bool tile_accumulate(walk *w, const grid *g, const box *tile, const pentad_array *values)
{
    open_sums open = {0};
    const bool ok = start_sums(w, g, values, &open) && add_pieces(w, g, tile, &open) &&
                    finish_sums(w, g, tile, values, &open);
    close_sums(&open);
    return ok;
}

/* ---- On all ranks together ---- */

static bool add_share(walk *w, const grid *g, const box *tile, const open_sums *open)
{
    const cut c = cut_across(tile, g->reduced, NULL, &g->orders[0], w->ranks);
    const box share = cut_share(&c, tile, team_rank());
    return add_pieces(w, g, &share, open);
}

/* Of a long table, from the region's first row to the end. */
static bool add_dealt_rows(walk *w, const grid *g, const box *tile, const open_sums *open)
{
    const problem *p = w->problem;
    while (span_is_open(p, g->region->span)) {
        source_run run;
        if (!source_deal(p->inputs[0].feed->source, p->inputs[problem_inputs(p) - 1].feed->source,
                         &run))
            return false;
        const int64_t above = lesser(greater(g->region->first - run.first, 0), run.rows);
        box part = *tile;
        part.length[0] = run.rows;
        pentad_array arrays[2];
        for (int k = 0; k < problem_inputs(p); k++) {
            const pentad_array all =
                feed_view(p->inputs[k].feed, run.elements[k], &part, g->layouts[k].strides);
            arrays[k] = pentad_array_slice(&all, 0, above, run.rows - above);
        }
        part.length[0] -= above;
        visit(w, &part);
        if (!add(w, g, arrays, open)) return false;
    }
    return true;
}

/* The reference's sums go another way, so that --verify checks the all-reduce too. */
static bool join_sums(walk *w, const open_sums *open)
{
    return job_start_clock(w->job) && check(w, pentad_reduce_accumulator_all_reduce(open->sums)) &&
           job_stop_clock(w->job) &&
           (!open->reference || state_merge_on_leader(w->reference, open->reference));
}

bool tile_accumulate_together(walk *w, const grid *g, const box *tile, const pentad_array *values)
{
    open_sums open = {0};
    const bool ok = start_sums(w, g, values, &open) &&
                    (g->region->is_open ? add_dealt_rows : add_share)(w, g, tile, &open) &&
                    join_sums(w, &open) &&
                    (!team_leads() || finish_sums(w, g, tile, values, &open));
    close_sums(&open);
    return ok;
}
