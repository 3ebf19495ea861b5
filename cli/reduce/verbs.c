/* A verb from its options to its report: which regions are reduced, and in what order. */
#include "job.h"
#include "reduce/reduce.h"
#include "reduce/state.h"
#include "reduce/walk.h"
#include "team.h"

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

static bool reduce_spans(walk *w, int64_t first, int64_t count)
{
    const problem *p = w->problem;
    w->outputs_before = first * result_width(p);
    for (const span *s = p->spans + first; s < p->spans + first + count; s++)
        if (!reduce_samples(w, s, span_first(s), ENDLESS)) return false;
    return true;
}

/* How many spans from `first` are each too short for the ranks to share, up to a band of outputs.
 */
static int64_t count_short_spans(const walk *w, int64_t first)
{
    const problem *p = w->problem;
    const int64_t end = lesser(p->span_count, first + BAND_OUTPUTS / greater(result_width(p), 1));
    const span *s = p->spans + first;
    while (s < p->spans + end && span_end(p, s) - span_first(s) < w->ranks * samples_ahead(p)) s++;
    return s - (p->spans + first);
}

/* Each rank takes some of them whole. */
static bool deal_spans(walk *w, int64_t first, int64_t count)
{
    const team_share own = team_share_of(count, team_rank());
    w->ranks = 1;
    const bool ok = reduce_spans(w, first + own.first, own.count);
    w->ranks = team_size();
    return ok && results_gather(w->results);
}

static bool reduce_series(walk *w)
{
    const int64_t spans = w->problem->span_count;
    for (int64_t first = 0, count; first < spans; first += greater(count, 1)) {
        count = w->ranks > 1 ? count_short_spans(w, first) : 0;
        if (!(count > 1 ? deal_spans(w, first, count) : reduce_spans(w, first, 1))) return false;
    }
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
    w->expected /= w->ranks;
    if (p->series == BLOCKS || problem_keeps_axis_0(p))
        return reduce_rows(w, p->block, &p->result.shape[0]);
    if (p->series != NO_SERIES) p->result.shape[0] = p->span_count;
    return reduce_series(w);
}

/* A stream's length is checked now that it is known, and one that went on is read to its end. */
static bool finish_streams(const problem *p)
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
    return true;
}

static bool finish_inputs(const problem *p, bool is_shared)
{
    source *x = p->inputs[0].feed->source, *y = p->inputs[problem_inputs(p) - 1].feed->source;
    return (is_shared || finish_streams(p)) && spans_check(p) && source_finish(x, is_shared) &&
           (y == x || source_finish(y, is_shared));
}

static bool join_tallies(walk *w)
{
    int64_t elements[] = {w->tally.count, w->visited};
    if (!team_combine(elements, 2, PENTAD_COMBINE_SUM)) return false;
    w->tally.count = elements[0];
    w->tally.skipped = elements[1] - elements[0];
    return team_join_verifications(&w->tally.verification, 0);
}

static bool outline_result(const cli_job *job, problem *p)
{
    const source *x = problem_source(p, 0), *y = problem_last_source(p);
    const bool is_paired = x->encoding.paired || y->encoding.paired;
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
    if ((job->verify && !w.reference) || !inputs_share(&p, &w.ranks)) return false;

    const bool is_shared = w.ranks > 1;
    if ((is_shared || team_leads()) && !(reduce_all(&w, &p) && finish_inputs(&p, is_shared)))
        return false;
    if (!join_tallies(&w)) return false;
    return !team_leads() || (state_finish(w.state, p.result.shape) &&
                             results_finish(w.results, &w.tally) && state_commit(w.state));
}
