#include "reduce/cpu/strips.h"

#include "reduce/slices.h"

/* Components: those that repay a task, a parallel loop, and the most between chances to cancel. */
enum { TASK_SIZE = 1 << 16, LOOP_SIZE = 1 << 17, LARGEST_TASK = 1 << 22 };

strip_plan plan_strips(pentad_call *call, const reduce_problem *problem)
{
    const int parts = reduce_parts(problem);
    const int64_t length = problem->kept.axes[0].length;
    const int outputs = group_size(problem);
    const int64_t group_components =
        (int64_t)outputs * parts * pentad_max(problem->reduced.count, 1);
    const int64_t fitting = MOST_COLUMNS / parts / outputs;
    const int64_t groups = pentad_min(pentad_ceil_div(TASK_SIZE, group_components), fitting);
    const int64_t strips = pentad_ceil_div(length, groups * outputs) * reduce_runs(&problem->kept);
    const bool are_few = strips < 2 * (int64_t)call->ctx->threads;
    return (strip_plan){call,    problem,
                        outputs, (int)groups * outputs,
                        strips,  group_components >= (are_few ? LOOP_SIZE : LARGEST_TASK)};
}

void *borrow_workers(const strip_plan *plan, size_t size, worker_maker make)
{
    const int threads = plan->call->ctx->threads;
    char *workers = pentad_call_scratch(plan->call, threads, size);
    if (!workers) return NULL;
    work_space space = {0};
    make(plan, &space, workers);
    space = (work_space){pentad_call_scratch(plan->call, threads, space.used), 0};
    if (!space.block) return NULL;
    for (int k = 0; k < threads; k++) make(plan, &space, workers + (size_t)k * size);
    return workers;
}

static strip strip_at(const strip_plan *plan, int64_t number, int first_thread, int end_thread)
{
    const reduce_space *kept = &plan->problem->kept;
    const run_part at = run_part_at(kept, plan->strips / reduce_runs(kept), number);
    const int64_t output = at.part * plan->strip_outputs;
    const reduce_place first = reduce_locate((reduce_place){0}, kept, 1, at.run);
    return (strip){plan,
                   number,
                   reduce_advance(first, kept->axes[0].stride, output),
                   (int)pentad_min(plan->strip_outputs, kept->axes[0].length - output),
                   first_thread,
                   end_thread};
}

typedef struct strip_loop {
    const strip_plan *plan;
    strip_task task;
    void *user;
} strip_loop;

static void take_strips(void *user, int64_t begin, int64_t end, int thread)
{
    const strip_loop *loop = user;
    for (int64_t number = begin; number < end; number++) {
        const strip s = strip_at(loop->plan, number, thread, thread + 1);
        loop->task(loop->user, &s);
    }
}

void for_each_strip(const strip_plan *plan, strip_task task, void *user)
{
    pentad_call *call = plan->call;
    if (call->status == PENTAD_OK && !plan->shares_sheets) {
        const int64_t size = plan->strip_outputs * pentad_max(plan->problem->reduced.count, 1);
        call->status = pentad_reduce_in_slices(call->ctx, plan->strips, TASK_SIZE / size, size,
                                               take_strips, &(strip_loop){plan, task, user});
        return;
    }
    for (int64_t number = 0; number < plan->strips && call->status == PENTAD_OK; number++) {
        const strip s = strip_at(plan, number, 0, call->ctx->threads);
        task(user, &s);
    }
}

void for_each_sheet(const strip *s, const group *g, int at, int64_t grain, pentad_range_task task,
                    void *user)
{
    if (!s->plan->shares_sheets) {
        task(user, 0, g->sheets, s->first_thread);
        return;
    }
    pentad_call *call = s->plan->call;
    if (call->status != PENTAD_OK) return;
    const double strips = (double)s->plan->strips;
    const double begin = ((double)s->number + (double)at / s->outputs) / strips;
    const double end = ((double)s->number + (double)(at + g->outputs) / s->outputs) / strips;
    const pentad_span whole = pentad_narrow_progress(call->ctx, begin, end);
    call->status = pentad_reduce_in_slices(call->ctx, g->sheets, grain,
                                           g->sheet_elements * g->outputs, task, user);
    if (s->plan->strips > 1 && call->status == PENTAD_OK)
        call->status = pentad_report_progress(call->ctx, 1);
    call->ctx->progress_span = whole;
}
