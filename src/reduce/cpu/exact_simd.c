/*
 * The CPU's exact pass. Some sheets at a time take the fastest way that can serve: bounds on their
 * columns, if those turn out to have no width; bins; for short sums, the digits of every term;
 * or, for numbers that no float64 holds, element by element.
 */
#include "reduce/cpu/bins.h"
#include "reduce/cpu/columns.h"
#include "reduce/cpu/strips.h"
#include "reduce/totals.h"

enum {
    SHEETS_PER_TRY = 8,
    SHEETS_PER_TASK = 64,
    MOST_REST = 32,     /* Tries that are left out after failures. */
    LEAST_BOUNDED = 32, /* Elements that repay a try. */
    LEAST_BINNED = 1024 /* Terms that repay the emptying of a table of bins. */
};

typedef struct worker {
    _Alignas(CACHE_LINE) sheet_buffers buffers;
    columns bounds;
    bins binned;
    int clean_tables; /* The others have never been zeroed. */
    int rest, next_rest;

    exact_sums *sums[MOST_EXACT_COLUMNS]; /* Of the group's outputs, or NULL if settled. */
    exact_sums *own;
    exact_sums unwanted; /* Takes the terms of settled outputs, and is never read. */
    rounding_work rounding;
} worker;

static int most_outputs(const strip_plan *plan)
{
    return (int)pentad_min(plan->group_outputs, MOST_EXACT_COLUMNS / reduce_parts(plan->problem));
}

static void make_worker(const strip_plan *plan, work_space *space, void *out)
{
    const reduce_problem *p = plan->problem;
    const int outputs = most_outputs(plan), width = widest_sheet(p, outputs);
    const int64_t tables = outputs == 1 ? LEAST_TABLES : MOST_EXACT_COLUMNS;
    worker *w = out;
    w->buffers = take_buffers(space, p, width);
    w->bounds = take_columns(space, p, width);
    w->binned.tables =
        take_space(space, p->reduced.count < LEAST_BINNED ? 0 : tables * column_sums(p->form),
                   sizeof(bin_table));
    w->own = take_space(space, outputs, sizeof(exact_sums));
    w->clean_tables = w->rest = w->next_rest = 0;
}

static void count_visits(exact_sums *sums, const reduce_problem *p, int64_t visited,
                         int64_t skipped)
{
    sums->count += visited - skipped;
    exact_sums_tend(sums, p->formula.used_sums, visited);
}

/* ---- The ways ---- */

PENTAD_INLINE void add_elements_as(const group *g, element_kind kind, stretch from,
                                   exact_sums *const *sums)
{
    const reduce_problem *p = g->problem;
    for (int output = 0; output < g->outputs; output++) {
        if (!sums[output]) continue;
        reduce_place at = reduce_advance(from.first, p->kept.axes[0].stride, output);
        int64_t skipped = 0;
        for (int64_t k = 0; k < from.elements; k++) {
            skipped += !add_element(p, kind, at, exact_sums_add, sums[output]);
            at = reduce_advance(at, p->reduced.axes[0].stride, 1);
        }
        count_visits(sums[output], p, from.elements, skipped);
    }
}

static void add_elements(const group *g, stretch from, exact_sums *const *sums)
{
    const element_kind kind = element_kind_of(g->problem);
    if (kind.has_offsets)
        add_elements_as(g, (element_kind){kind.x_type, kind.y_type, true}, from, sums);
    else if (kind.x_type == PENTAD_INT64 && kind.y_type == PENTAD_INT64)
        add_elements_as(g, (element_kind){PENTAD_INT64, PENTAD_INT64, false}, from, sums);
    else
        add_elements_as(g, (element_kind){kind.x_type, kind.y_type, false}, from, sums);
}

/* Counts elements that went through sheets, whose NaNs are in the first `width` columns. */
static void count_elements(const group *g, worker *w, int64_t elements, int width)
{
    const reduce_problem *p = g->problem;
    for (int output = 0; output < g->outputs; output++) {
        double skipped = 0;
        for (int k = output * reduce_parts(p); p->skips_nan && k < width; k += g->period)
            skipped += w->buffers.skipped[k];
        if (w->sums[output]) count_visits(w->sums[output], p, elements, (int64_t)skipped);
    }
}

static bool add_if_bounds_meet(const group *g, int64_t begin, int64_t end, worker *w)
{
    const reduce_problem *p = g->problem;
    open_columns(g, &w->buffers, &w->bounds);
    add_to_columns(g, begin, end, false, &w->buffers, &w->bounds);
    close_columns(g, &w->buffers, &w->bounds);
    for (int sum = 0; sum < column_sums(p->form); sum++)
        for (int column = 0; column < g->period; column++)
            if (w->bounds.sums[sum].reach[column] != 0) return false;

    for (int output = 0; output < g->outputs; output++) {
        for (int k = 0; k < p->product_count && w->sums[output]; k++) {
            const reduce_product which = p->products[k];
            const int sum = column_sum_of(p->form, which);
            const int column = output * reduce_parts(p) + column_of(p, which);
            const double parts[] = {w->bounds.sums[sum].head[column],
                                    w->bounds.sums[sum].tail[column]};
            for (size_t part = 0; part < PENTAD_LENGTH(parts); part++)
                exact_sums_add(w->sums[output], which.sum,
                               place_double(parts[part], which.is_negated));
        }
    }
    int64_t elements = 0;
    for (int64_t number = begin; number < end; number++) elements += stretch_of(g, number).elements;
    count_elements(g, w, elements, g->period);
    return true;
}

static void add_stretch(const group *g, stretch from, worker *w)
{
    const reduce_problem *p = g->problem;
    if (p->skips_nan) memset(w->buffers.skipped, 0, (size_t)g->width * sizeof(double));
    sheet s;
    if (p->width == WIDTH_NEITHER || !fetch_sheet(g, from, &w->buffers, &s)) {
        add_elements(g, from, w->sums);
        return;
    }
    if (p->reduced.count >= (int64_t)LEAST_BINNED * (bin_tables(g) / g->period)) {
        if (w->clean_tables == 0) memset(&w->binned, 0, offsetof(bins, tables));
        for (; w->clean_tables < bin_tables(g) * column_sums(p->form); w->clean_tables++)
            memset(&w->binned.tables[w->clean_tables], 0, sizeof *w->binned.tables);
        add_to_bins(g, &s, &w->binned, w->sums);
    } else {
        exact_sums *sums[MOST_EXACT_COLUMNS];
        for (int k = 0; k < g->outputs; k++) sums[k] = w->sums[k] ? w->sums[k] : &w->unwanted;
        add_digits(p, &s, sums, g->outputs);
    }
    count_elements(g, w, from.elements, g->width);
}

/* Data that defeats the bounds tends to go on doing so, so each failure doubles the pause. */
static bool try_bounds(const group *g, int64_t begin, int64_t end, worker *w)
{
    if (w->rest > 0) {
        w->rest--;
        return false;
    }
    if (add_if_bounds_meet(g, begin, end, w)) {
        w->next_rest = 0;
        return true;
    }
    w->rest = w->next_rest;
    w->next_rest = (int)pentad_min(2 * w->next_rest + 1, MOST_REST);
    return false;
}

static void add_sheets(void *user, int64_t begin, int64_t end, int thread)
{
    const group_task *t = user;
    const group *g = t->g;
    const reduce_problem *p = g->problem;
    worker *w = (worker *)t->workers + thread;
    const bool may_bound =
        p->width != WIDTH_NEITHER && p->reduced.count >= LEAST_BOUNDED && can_bound_columns(p);

    /* Long sums of floating products would seldom be exact. */
    const bool is_coarse = p->form == FORM_VALUES || pentad_type_is_integer(p->x.type);
    const int sheets = is_coarse ? SHEETS_PER_TRY : SHEETS_PER_TRY / 4;
    for (int64_t first = begin; first < end; first += sheets) {
        const int64_t last = pentad_min(first + sheets, end);
        if (may_bound && try_bounds(g, first, last, w)) continue;
        for (int64_t number = first; number < last; number++)
            add_stretch(g, stretch_of(g, number), w);
    }
    if (w->clean_tables > 0) empty_bins(g, &w->binned, w->sums);
}

/* ---- Groups ---- */

typedef struct pass {
    worker *workers;
    const bool *unsettled_strips; /* Or NULL, if there was no first pass. */
    exact_sums *open_sums;        /* Or NULL, to write the outputs. */
} pass;

static bool is_unsettled(reduce_output output, int64_t position)
{
    const int64_t at = position * output.parts;
    return output.is_single ? ((const narrow_bits *)output.data)[at] == UNSETTLED_FLOAT32
                            : ((const wide_bits *)output.data)[at] == UNSETTLED_FLOAT64;
}

static exact_sums *cleared(exact_sums *sums, unsigned used_sums)
{
    sums->count = 0;
    for (int sum = 0; sum < SUMS; sum++) sums->uncarried[sum] = 0;
    for (int sum = 0; sum < SUMS; sum++)
        for (size_t k = 0; (used_sums >> sum & 1) && k < PENTAD_LENGTH(sums->sums->words);
             k += F64_LANES)
            vi64_store(sums->sums[sum].words + k, (vi64){0});
    return sums;
}

static void merge(exact_sums *into, exact_sums *other, unsigned used_sums)
{
    for (int sum = 0; sum < SUMS; sum++) {
        if (!(used_sums >> sum & 1)) continue;
        limbs_carry(&other->sums[sum]);
        for (int k = 0; k < LIMB_WORDS; k++) into->sums[sum].words[k] += other->sums[sum].words[k];
    }
    into->count += other->count;
    exact_sums_tend(into, used_sums, 1);
}

/* Gives each worker somewhere to add each output that is wanted, and says whether any is. */
static bool assign_sums(const pass *all, const strip *s, const group *g)
{
    const reduce_problem *p = g->problem;
    bool is_any_wanted = false;
    for (int output = 0; output < g->outputs; output++) {
        const int64_t position = g->first.result + output * p->kept.axes[0].stride.result;
        const bool is_wanted = !all->unsettled_strips || is_unsettled(p->output, position);
        is_any_wanted |= is_wanted;
        for (int thread = s->first_thread; thread < s->end_thread; thread++) {
            worker *w = &all->workers[thread];
            if (all->open_sums && thread == s->first_thread)
                w->sums[output] = &all->open_sums[position];
            else
                w->sums[output] = is_wanted ? cleared(&w->own[output], p->formula.used_sums) : NULL;
        }
    }
    return is_any_wanted;
}

static void sum_strip(void *user, const strip *s)
{
    const pass *all = user;
    if (all->unsettled_strips && !all->unsettled_strips[s->number]) return;
    const reduce_problem *p = s->plan->problem;
    worker *first = &all->workers[s->first_thread], *end = &all->workers[s->end_thread];
    group g;
    for (int at = 0; at < s->outputs; at += g.outputs) {
        g = strip_group(s, at, most_outputs(s->plan));
        if (!assign_sums(all, s, &g)) continue;
        for_each_sheet(s, &g, at, SHEETS_PER_TASK, add_sheets, &(group_task){&g, all->workers});
        for (int output = 0; output < g.outputs; output++) {
            exact_sums *sums = first->sums[output];
            for (worker *w = first + 1; w < end && sums; w++)
                merge(sums, w->sums[output], p->formula.used_sums);
            if (sums && !all->open_sums)
                exact_sums_write(sums, &p->formula, p->output,
                                 g.first.result + output * p->kept.axes[0].stride.result,
                                 &first->rounding);
        }
    }
}

static void run_pass(pentad_call *call, const reduce_problem *problem, pass all)
{
    const strip_plan plan = plan_strips(call, problem);
    all.workers = borrow_workers(&plan, sizeof(worker), make_worker);
    for_each_strip(&plan, sum_strip, &all);
}

static void finish(pentad_call *call, const reduce_problem *problem, const reduce_job *job)
{
    run_pass(call, problem, (pass){.unsettled_strips = job->was_enclosed ? job->work : NULL});
}

static void accumulate(pentad_call *call, const reduce_problem *problem, exact_sums *sums)
{
    run_pass(call, problem, (pass){.open_sums = sums});
}

const pentad_reduce_kernels PENTAD_FOR_THIS_ISA(pentad_reduce_kernels) = {
    .enclose = enclose_on_cpu, .finish = finish, .accumulate = accumulate};
