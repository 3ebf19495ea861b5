/* A verb from its options to its report: which regions are reduced, and in what order. */
#include "job.h"
#include "reduce/reduce.h"
#include "reduce/state.h"
#include "reduce/walk.h"

/* The samples of a stream that are read ahead at a time, to learn whether they exist. */
static int64_t samples_ahead(const problem *p)
{
    return greater(walk_elements_in(p, SMALL_PIECE) / greater(problem_width(p), 1), 1);
}

/* Makes one row of outputs. */
static bool reduce_samples(walk *w, const span *s, int64_t first, int64_t count)
{
    const problem *p = w->problem;
    const int64_t rows =
        lesser(lesser(count, span_end(p, s) - first), ENDLESS / greater(problem_width(p), 1));
    return walk_region(w, &(region){s, first, rows, .is_open = span_is_open(p, s)});
}

static bool reduce_spans(walk *w)
{
    const problem *p = w->problem;
    for (const span *s = p->spans; s < p->spans + p->span_count; s++)
        if (!reduce_samples(w, s, span_first(s), ENDLESS)) return false;
    return true;
}

/* Makes a row of outputs for each `block` samples, or for each sample if that is 0. */
static bool reduce_rows(walk *w, int64_t block, int64_t *rows)
{
    const problem *p = w->problem;
    const span *s = &p->spans[0];
    const int64_t step = greater(block, 1), ahead = samples_ahead(p) / step * step;
    for (int64_t first = span_first(s);;) {
        const bool is_open = span_is_open(p, s);
        int64_t count = 0;
        if (!span_reach(p, s, first, is_open ? greater(ahead, 1) : ENDLESS, &count)) return false;
        if (count == 0 && (*rows > 0 || !w->state)) return true;

        /* A block that is short, or too long to look through for the end, goes alone. */
        const int64_t whole = count / step;
        if (whole == 0 && block > 0 ? !reduce_samples(w, s, first, block)
                                    : !walk_region(w, &(region){s, first, whole, block, false}))
            return false;
        if (count == 0) return true;
        *rows += greater(whole, 1);
        first += greater(whole, 1) * step;
    }
}

/* A short stream is read whole, and can then be gone through like a file. */
static bool read_short_streams(const problem *p)
{
    for (int k = 0; k < problem_inputs(p); k++)
        if (p->inputs[k].samples == SOURCE_OPEN_ENDED &&
            !feed_hold(p->inputs[k].feed, 0,
                       LARGE_PIECE / (int64_t)source_element_size(problem_source(p, k))))
            return false;
    return true;
}

static bool reduce_all(walk *w, problem *p)
{
    const bool is_saved_by_sample = w->state && problem_keeps_axis_0(p);
    if ((p->span_count > 1 || is_saved_by_sample) && !read_short_streams(p)) return false;
    if (is_saved_by_sample && span_is_open(p, &p->spans[0]))
        return cli_fail("--save: a stream that keeps axis 0 has too many results; reduce it too");

    for (const span *s = p->spans; s < p->spans + p->span_count; s++) {
        int64_t elements = 0;
        if (span_is_open(p, s) ||
            __builtin_mul_overflow(span_end(p, s) - span_first(s), problem_width(p), &elements) ||
            __builtin_add_overflow(w->expected, elements, &w->expected)) {
            w->expected = 0;
            break;
        }
    }
    if (p->series == BLOCKS || problem_keeps_axis_0(p))
        return reduce_rows(w, p->block, &p->result.shape[0]);
    if (p->series != NO_SERIES) p->result.shape[0] = p->span_count;
    return reduce_spans(w);
}

/* A stream's length is checked now that it is known, and one that went on is read to its end. */
static bool finish_inputs(const problem *p)
{
    for (int k = 0; k < problem_inputs(p); k++) {
        const span *s = &p->spans[0];
        feed *f = p->inputs[k].feed;
        const int64_t last = s->start + (s->count == ENDLESS ? 0 : s->count) - 1;
        const int64_t element = last * p->inputs[k].strides[0];
        if (p->inputs[k].samples == SOURCE_OPEN_ENDED && element >= f->end &&
            !feed_hold(f, element, p->inputs[k].strides[0]))
            return false;
        if (p->needs_equal_lengths && !feed_drain(f)) return false;
    }
    if (!spans_check(p) || !source_finish(p->inputs[0].feed->source)) return false;
    return problem_inputs(p) == 1 || problem_source(p, 0) == problem_source(p, 1) ||
           source_finish(p->inputs[1].feed->source);
}

static bool outline_result(const cli_job *job, problem *p)
{
    const source *x = problem_source(p, 0), *y = problem_last_source(p);
    const bool is_paired = x->encoding.is_paired || y->encoding.is_paired;
    if (p->rank + (p->series == BLOCKS) + is_paired > PENTAD_MAX_RANK)
        return cli_fail("%s: has too many axes for this job; reshape it to %d or fewer", x->name,
                        PENTAD_MAX_RANK - 2);
    pentad_array *result = &p->result;
    result->type =
        pentad_reduce_result_type(x->type, problem_inputs(p) == 2 ? y->type : PENTAD_TYPE_AUTO,
                                  &p->options, option_precision(job->options, "result-type"));
    result->rank = p->series != NO_SERIES || problem_keeps_axis_0(p);
    for (int axis = 1; axis < p->rank; axis++)
        if (!has_axis(p->options.axes, axis)) result->shape[result->rank++] = p->shape[axis];
    return true;
}

bool reduce_run(cli_job *job)
{
    const pentad_reduce_operation operation = (pentad_reduce_operation)job->command->variant;
    problem p = {.options = reduce_options(operation)};
    p.options.ddof = option_integer(job->options, "ddof");
    p.options.skip_nan = option_given(job->options, "skip-nan");

    walk w = {.job = job, .problem = &p};
    pentad_verification_init(&w.tally.verification, sizeof w.tally.verification);
    if (!state_plan(job, &w.state) || !inputs_open(job, reduce_is_dot(operation) ? 2 : 1, &p) ||
        !axes_arrange(job, &p) || !spans_choose(job, &p) || !outline_result(job, &p))
        return false;
    w.results = results_start(job, &p);
    if (!w.results) return false;
    if (job->verify) w.reference = job_context(job, PENTAD_BACKEND_REFERENCE);
    if ((job->verify && !w.reference) || !reduce_all(&w, &p) || !finish_inputs(&p)) return false;

    w.tally.skipped = w.visited - w.tally.count;
    return state_finish(w.state, p.result.shape) && results_finish(w.results, &w.tally) &&
           state_commit(w.state);
}
