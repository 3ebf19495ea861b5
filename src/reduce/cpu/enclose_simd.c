/* The CPU's first pass: bounds the columns of each strip, and settles its outputs in vectors. */
#include <stdatomic.h>

#include "reduce/cpu/columns.h"
#include "reduce/cpu/strips.h"
#include "reduce/settle.h"

enum { SHEETS_PER_TASK = 8 };

typedef struct worker {
    _Alignas(CACHE_LINE) sheet_buffers buffers;
    columns of_group, of_strip;
    double *skipped; /* In the strip's columns. */
} worker;

static void make_worker(const strip_plan *plan, work_space *space, void *out)
{
    const reduce_problem *p = plan->problem;
    const int width = widest_sheet(p, plan->group_outputs),
              strip_width = plan->strip_outputs * reduce_parts(p);
    worker *w = out;
    w->buffers = take_buffers(space, p, width);
    w->of_group = take_columns(space, p, width);
    w->of_strip = take_columns(space, p, strip_width);
    w->skipped = take_space(space, column_room(strip_width), sizeof(double));
}

typedef struct pass {
    worker *workers;
    bool *unsettled_strips;
    atomic_bool has_unsettled;
} pass;

static void add_sheets(void *user, int64_t begin, int64_t end, int thread)
{
    const group_task *t = user;
    worker *w = (worker *)t->workers + thread;
    add_to_columns(t->g, begin, end, t->g->problem->output.is_single, &w->buffers, &w->of_group);
}

/* Files a worker's balls among the strip's, from column `first`. */
static void collect(const group *g, const worker *from, worker *to, int first, bool adds)
{
    for (int column = 0; column < g->period; column += F64_LANES) {
        for (int sum = 0; sum < column_sums(g->problem->form); sum++) {
            ball b = load_balls(&from->of_group, sum, column);
            if (adds) b = ball_add(b, load_balls(&to->of_strip, sum, first + column));
            store_balls(&to->of_strip, sum, first + column, b);
        }
        if (!g->problem->skips_nan) continue;
        double *skipped = to->skipped + first + column;
        vf64_store(skipped, vf64_load(from->buffers.skipped + column) +
                                (adds ? vf64_load(skipped) : vf64_splat(0)));
    }
}

/* One column of each of a vector of outputs. */
PENTAD_INLINE vf64 pick(const double *values, int output, int parts, int column)
{
    if (parts == 1) return vf64_load(values + output);
    const double *pairs = values + 2 * (size_t)output;
    return vf64_shuffle(vf64_load(pairs), vf64_load(pairs + F64_LANES),
                        2 * vi64_lane_numbers() + column);
}

PENTAD_INLINE ball pick_product(const reduce_problem *p, const columns *c, int output, int parts,
                                reduce_product which)
{
    const int sum = column_sum_of(p->form, which), column = column_of(p, which);
    const ball b = {pick(c->sums[sum].head, output, parts, column),
                    pick(c->sums[sum].tail, output, parts, column),
                    pick(c->sums[sum].reach, output, parts, column)};
    return which.is_negated ? ball_negate(b) : b;
}

PENTAD_INLINE ball pick_sum(const reduce_problem *p, const columns *c, int output, int parts,
                            unsigned used_sums, int sum)
{
    ball total = ball_of(vf64_splat(0));
    if (!(used_sums >> sum & 1)) return total;
    if (parts == 1 && used_sums == 1 << REAL_SUM) return load_balls(c, 0, output);
    bool is_first = true;
    for (int k = 0; k < p->product_count; k++) {
        if (p->products[k].sum != sum) continue;
        const ball term = pick_product(p, c, output, parts, p->products[k]);
        total = is_first ? term : ball_add(total, term);
        is_first = false;
    }
    return total;
}

PENTAD_INLINE void store_outputs(reduce_output output, int64_t first, int64_t stride, int count,
                                 const vf64 parts[2])
{
    if (count == F64_LANES && stride == 1 && output.parts == 1) {
        const vf32_narrow narrow = __builtin_convertvector(parts[0], vf32_narrow);
        if (output.is_single)
            memcpy((float *)output.data + first, &narrow, sizeof narrow);
        else
            vf64_store((double *)output.data + first, parts[0]);
        return;
    }
    for (int k = 0; k < count; k++) {
        for (int part = 0; part < output.parts; part++) {
            const int64_t at = (first + k * stride) * output.parts + part;
            if (output.is_single)
                ((float *)output.data)[at] = (float)parts[part][k];
            else
                ((double *)output.data)[at] = parts[part][k];
        }
    }
}

/* Gives whether every output is settled. `used_sums` and `parts` are the problem's own. */
PENTAD_INLINE bool settle_strip_as(const strip *s, const columns *c, const double *skipped,
                                   unsigned used_sums, int parts)
{
    const reduce_problem *p = s->plan->problem;
    const reduce_formula formula = p->formula; /* Copies, which no store can change. */
    const reduce_output to = p->output;
    const int64_t stride = p->kept.axes[0].stride.result;
    vi64 doubts = {0};
    for (int output = 0; output < s->outputs; output += F64_LANES) {
        ball sums[SUMS];
        UNROLLED for (int sum = 0; sum < SUMS; sum++) sums[sum] =
            pick_sum(p, c, output, parts, used_sums, sum);
        vf64 count = vf64_splat((double)p->reduced.count);
        if (p->skips_nan) count -= pick(skipped, output, parts, 0);

        verdict v = settle(sums, count, &formula, used_sums, to.is_single);
        v.parts[0] = vf64_select(v.is_sure, v.parts[0], (vf64)vu64_splat(UNSETTLED_FLOAT64));
        doubts |= ~v.is_sure & (vi64_lane_numbers() < s->outputs - output);
        store_outputs(to, s->first.result + output * stride, stride,
                      (int)pentad_min(F64_LANES, s->outputs - output), v.parts);
    }
    return !vi32_any((vi32)doubts);
}

/* Short float32 sums are mostly exact, and then their heads are all there is to round. */
static bool store_if_exact(const strip *s, columns c)
{
    const reduce_problem *p = s->plan->problem;
    const reduce_output to = p->output;
    const int64_t first = s->first.result, outputs = s->outputs;
    if (!p->formula.is_bare || p->kept.axes[0].stride.result != 1 || outputs % F64_LANES != 0)
        return false;
    vu64 rest = {0};
    for (int output = 0; output < outputs; output += F64_LANES) {
        const ball b = load_balls(&c, 0, output);
        rest |= (vu64)b.tail | (vu64)b.radius;
    }
    if (vi32_any((vi32)(rest != 0))) return false;
    for (int output = 0; output < outputs; output += F64_LANES) {
        const vf64 parts[2] = {load_balls(&c, 0, output).head + 0.0, vf64_splat(0)};
        store_outputs(to, first + output, 1, F64_LANES, parts);
    }
    return true;
}

static bool settle_strip(const strip *s, const columns *c, const double *skipped)
{
    const reduce_problem *p = s->plan->problem;
    const columns own = *c; /* A copy, whose pointers no store can change. */
    if (p->product_count == 1)
        return store_if_exact(s, own) || settle_strip_as(s, &own, skipped, 1 << REAL_SUM, 1);
    return settle_strip_as(s, &own, skipped, p->formula.used_sums, reduce_parts(p));
}

static void enclose_strip(void *user, const strip *s)
{
    pass *all = user;
    worker *first = &all->workers[s->first_thread], *end = &all->workers[s->end_thread];
    const reduce_problem *p = s->plan->problem;
    group g = strip_group(s, 0, s->plan->group_outputs);
    const bool is_one_group = g.outputs == s->outputs && first + 1 == end;
    for (int at = 0; at < s->outputs; at += g.outputs) {
        if (at + g.outputs > s->outputs) g = strip_group(s, at, g.outputs);
        g.first = reduce_advance(s->first, p->kept.axes[0].stride, at);
        for (worker *w = first; w < end; w++) open_columns(&g, &w->buffers, &w->of_group);
        for_each_sheet(s, &g, at, SHEETS_PER_TASK, add_sheets, &(group_task){&g, all->workers});
        for (worker *w = first; w < end; w++) {
            close_columns(&g, &w->buffers, &w->of_group);
            if (!is_one_group) collect(&g, w, first, at * reduce_parts(p), w > first);
        }
    }
    all->unsettled_strips[s->number] =
        !settle_strip(s, is_one_group ? &first->of_group : &first->of_strip,
                      is_one_group ? first->buffers.skipped : first->skipped);
    if (all->unsettled_strips[s->number]) all->has_unsettled = true;
}

void enclose_on_cpu(pentad_call *call, const reduce_problem *problem, reduce_job *job)
{
    if (!can_bound_columns(problem)) return;
    const strip_plan plan = plan_strips(call, problem);
    pass all = {.workers = borrow_workers(&plan, sizeof(worker), make_worker)};
    job->work = all.unsettled_strips = pentad_call_scratch(call, plan.strips, sizeof(bool));
    for_each_strip(&plan, enclose_strip, &all);
    job->was_enclosed = true;
    job->is_settled = !all.has_unsettled;
}
