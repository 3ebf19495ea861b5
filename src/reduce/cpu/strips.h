/*
 * How both passes share a problem among threads. Outputs come in strips of neighbours. Where those
 * are many and short a thread takes whole strips, and otherwise all share the sheets of each group.
 */
#ifndef PENTAD_REDUCE_CPU_STRIPS_H
#define PENTAD_REDUCE_CPU_STRIPS_H

#include "core/parallel.h"
#include "reduce/cpu/sheets.h"
#include "reduce/kernels.h"

/* In the first part of an output that the first pass could not settle. No result is such a NaN. */
#define UNSETTLED_FLOAT32 0x7FC00001U
#define UNSETTLED_FLOAT64 0x7FF8000020000000U /* Which narrows to that. */

typedef struct strip_plan {
    pentad_call *call;
    const reduce_problem *problem;
    int group_outputs, strip_outputs;
    int64_t strips;
    bool shares_sheets;
} strip_plan;

typedef struct strip {
    const strip_plan *plan;
    int64_t number;
    reduce_place first;
    int outputs;
    int first_thread, end_thread; /* Those that work on it. The first one calls the others. */
} strip;

/* What a pass gives for_each_sheet(). It has one of its own workers for each thread. */
typedef struct group_task {
    const group *g;
    void *workers;
} group_task;

typedef void (*strip_task)(void *user, const strip *s);

#define plan_strips PENTAD_FOR_THIS_ISA(pentad_reduce_plan_strips)
#define for_each_strip PENTAD_FOR_THIS_ISA(pentad_reduce_for_each_strip)
#define for_each_sheet PENTAD_FOR_THIS_ISA(pentad_reduce_for_each_sheet)
#define borrow_workers PENTAD_FOR_THIS_ISA(pentad_reduce_borrow_workers)
#define enclose_on_cpu PENTAD_FOR_THIS_ISA(pentad_reduce_enclose)

strip_plan plan_strips(pentad_call *call, const reduce_problem *problem);

/* Fills in one worker of a pass, and takes its arrays from the space. */
typedef void (*worker_maker)(const strip_plan *plan, work_space *space, void *worker);

/* One for each thread, with work space to suit the problem. NULL if the call has failed. */
void *borrow_workers(const strip_plan *plan, size_t size, worker_maker make);

void for_each_strip(const strip_plan *plan, strip_task task, void *user);

/* Runs `task` on ranges of the sheets of a group, which starts at output `at` of the strip. */
void for_each_sheet(const strip *s, const group *g, int at, int64_t grain, pentad_range_task task,
                    void *user);

/* The first pass. Its work is a flag for each strip that has an unsettled output. */
void enclose_on_cpu(pentad_call *call, const reduce_problem *problem, reduce_job *job);

/* The group from output `at` of the strip. */
static inline group strip_group(const strip *s, int at, int most_outputs)
{
    const reduce_problem *p = s->plan->problem;
    return make_group(p, reduce_advance(s->first, p->kept.axes[0].stride, at),
                      (int)pentad_min(most_outputs, s->outputs - at));
}

#endif
