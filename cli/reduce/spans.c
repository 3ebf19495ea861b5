/* The stretches of axis 0 that --start, --count, --annotation, --lag and --block choose. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "quantity.h"
#include "reduce/verb_problem.h"

enum { MOST_LAGS = 1 << 20 };

/* ---- Where spans end ---- */

int64_t problem_samples(const problem *p, int input)
{
    int64_t samples = p->inputs[input].samples;
    if (samples == SOURCE_OPEN_ENDED) samples = problem_source(p, input)->shape[0];
    return samples == SOURCE_OPEN_ENDED ? ENDLESS : samples;
}

static bool is_open_ended(const problem *p, int input)
{
    return p->inputs[input].samples == SOURCE_OPEN_ENDED && problem_samples(p, input) == ENDLESS;
}

int64_t span_first(const span *s)
{
    return s->start + greater(0, -s->lag);
}

int64_t span_end(const problem *p, const span *s)
{
    int64_t end = lesser(s->start + s->count, problem_samples(p, 0));
    if (problem_inputs(p) == 2)
        end = lesser(end, lesser(s->start + s->count, problem_samples(p, 1)) - s->lag);
    return greater(end, span_first(s));
}

bool span_is_open(const problem *p, const span *s)
{
    return span_end(p, s) > span_first(s) &&
           (is_open_ended(p, 0) || (problem_inputs(p) == 2 && is_open_ended(p, 1)));
}

bool span_reach(const problem *p, const span *s, int64_t first, int64_t wanted, int64_t *reached)
{
    const int64_t count = lesser(wanted, span_end(p, s) - first);
    const bool is_shared = feeds_move_together(p->inputs[0].feed, p->inputs[1].feed);
    for (int k = 0; k < problem_inputs(p) - is_shared && count > 0; k++) {
        const int64_t shift = is_shared ? lesser(s->lag, 0) : k * s->lag;
        const int64_t overlap = is_shared ? llabs(s->lag) : 0, stride = p->inputs[k].strides[0];
        if (is_open_ended(p, k) &&
            !feed_hold(p->inputs[k].feed, (first + shift) * stride, (count + overlap) * stride))
            return false;
    }
    *reached = greater(0, lesser(wanted, span_end(p, s) - first));
    return true;
}

span span_of_row(const problem *p, int64_t row)
{
    if (p->series != BLOCKS) return p->spans[row];
    span block = p->spans[0];
    block.start = span_first(&p->spans[0]) + row * p->block;
    block.count = lesser(p->block, span_end(p, &p->spans[0]) - block.start);
    return block;
}

bool spans_check(const problem *p)
{
    for (const span *s = p->spans; s < p->spans + p->span_count; s++)
        for (int k = 0; k < problem_inputs(p); k++) {
            const int64_t samples = problem_samples(p, k);
            const bool has_count = s->count != ENDLESS;
            if (has_count ? s->start + s->count <= samples : s->start <= samples) continue;
            const char *what = s->annotation >= 0 ? cli_format("annotation %" PRId64, s->annotation)
                               : has_count        ? "the range"
                                                  : "--start";
            return cli_fail("%s: has %s along axis 0, and %s %s %" PRId64,
                            problem_source(p, k)->name, cli_counted(samples, "sample"), what,
                            has_count ? "needs" : "is", s->start + (has_count ? s->count : 0));
        }
    if (!p->needs_equal_lengths) return true;

    const int64_t x = problem_samples(p, 0), y = problem_samples(p, 1);
    return x == y || x == ENDLESS || y == ENDLESS ||
           cli_fail("%s has length %" PRId64 " and %s has length %" PRId64 "; a dot product needs "
                    "equal lengths, or --count or --lag to take part of them",
                    problem_source(p, 0)->name, x, problem_source(p, 1)->name, y);
}

/* ---- Samples and times ---- */

static bool count_samples_in(const problem *p, const char *name, const char *text, double seconds,
                             int64_t *samples)
{
    if (isnan(p->sample_rate))
        return cli_fail("--%s %s is a time, and %s has no sample rate; give --sample-rate, or a "
                        "number of samples",
                        name, text, problem_source(p, 0)->name);
    const double exact = seconds * p->sample_rate;
    *samples = llround(copysign(fmin(fabs(exact), (double)ENDLESS), exact));
    if (fabs(exact) < ENDLESS && fabs(exact - (double)*samples) > 0x1p-50 * fabs(exact))
        report_note("--%s %s is %.15g samples, and is taken as %" PRId64, name, text, exact,
                    *samples);
    return true;
}

static bool read_samples(const problem *p, const char *name, const char *text, int64_t least,
                         int64_t *samples)
{
    quantity time;
    if (!parse_count(text, samples)) {
        if (!parse_quantity(text, "s", &time) || !time.has_unit)
            return cli_fail_usage("--%s is '%s'; use a whole number of samples, or a time with its "
                                  "unit, such as 10ms",
                                  name, text);
        if (!count_samples_in(p, name, text, time.value, samples)) return false;
    }
    /* Positions in elements and in bytes must not overflow. */
    const int64_t most = ENDLESS / 16 / greater(problem_width(p), 1);
    if (*samples > most || *samples < -most)
        return cli_fail_usage("--%s is '%s', which is beyond any file", name, text);
    return *samples >= least ||
           cli_fail_usage("--%s is '%s'; use %s or more", name, text, cli_counted(least, "sample"));
}

static bool read_option(const cli_job *job, const problem *p, const char *name, int64_t least,
                        int64_t *samples)
{
    const char *text = option_text(job->options, name);
    return !text || read_samples(p, name, text, least, samples);
}

/* ---- Series ---- */

static bool begin_series(const cli_job *job, problem *p, series_kind kind)
{
    static const char *const names[] = {
        [BLOCKS] = "--block", [ANNOTATIONS] = "several annotations", [LAGS] = "several lags"};
    if (p->series != NO_SERIES)
        return cli_fail_usage("%s and %s do not go together; keep one", names[p->series],
                              names[kind]);
    if (problem_keeps_axis_0(p))
        return cli_fail_usage("with %s, axis 0 is reduced; add 0 to --axis", names[kind]);
    if (option_given(job->options, "save"))
        return cli_fail_usage("--save keeps the sums of one stretch of samples, so it does not go "
                              "with %s",
                              names[kind]);
    p->series = kind;
    return true;
}

static const char *list_annotations(const source *s)
{
    enum { MOST_LISTED = 8 };

    const char *list = "";
    for (int64_t k = 0; k < lesser(s->annotation_count, MOST_LISTED); k++)
        list = cli_format("%s%s%" PRId64 " \"%.40s\"", list, k ? ", " : "", k,
                          s->annotations[k].label);
    return cli_format("%s%s", list, s->annotation_count > MOST_LISTED ? ", ..." : "");
}

/* A label comes before a number, and before the word "all". */
static bool choose_annotations(const cli_job *job, const char *text, problem *p)
{
    if (option_given(job->options, "start") || option_given(job->options, "count"))
        return cli_fail_usage("--annotation chooses the samples, so leave out --start and --count");
    const source *s = problem_source(p, 0);
    if (s->annotation_count == 0)
        return cli_fail("%s: has no SigMF annotations; use --start and --count", s->name);
    bool is_label = false;
    for (int64_t k = 0; k < s->annotation_count; k++)
        is_label |= strcmp(s->annotations[k].label, text) == 0;
    const bool is_all = !is_label && strcmp(text, "all") == 0;
    int64_t number = -1;
    if (is_label || !parse_count(text, &number)) number = -1;

    p->spans = cli_alloc(s->annotation_count, sizeof *p->spans);
    if (!p->spans) return false;
    p->span_count = 0;
    for (int64_t k = 0; k < s->annotation_count; k++) {
        const source_annotation *a = &s->annotations[k];
        if (is_all || k == number || strcmp(a->label, text) == 0)
            p->spans[p->span_count++] = (span){.start = lesser(a->start, ENDLESS),
                                               .count = lesser(a->count, ENDLESS),
                                               .annotation = k};
    }
    if (p->span_count == 0)
        return cli_fail("%s: has no annotation '%s'; give all, or one of %s", s->name, text,
                        list_annotations(s));
    return (!is_all && p->span_count == 1) || begin_series(job, p, ANNOTATIONS);
}

/* K, or MIN:MAX for every lag between them. */
static bool read_lags(const problem *p, const char *text, int64_t *least, int64_t *most)
{
    const char *rest = text;
    const char *low = option_next_field(&rest, ':');
    if (rest && strchr(rest, ':'))
        return cli_fail_usage("--lag is '%s'; use K, or MIN:MAX for every lag between", text);
    if (!read_samples(p, "lag", low, -ENDLESS, least)) return false;
    *most = *least;
    if (rest && !read_samples(p, "lag", rest, -ENDLESS, most)) return false;
    return (*least <= *most && *most - *least < MOST_LAGS) ||
           cli_fail_usage("--lag is '%s'; use MIN:MAX in rising order, with %d lags at most", text,
                          MOST_LAGS);
}

/* One window serves both x and y, unless they lie too far apart for it. */
static bool part_feeds_if_far(problem *p, int64_t lag)
{
    const operand *x = &p->inputs[0];
    const source *s = x->feed->source;
    const size_t twins_size = x->feed->twin ? source_element_size(x->feed->twin->source) : 0;
    const int64_t bytes = x->strides[0] * (int64_t)(source_element_size(s) + twins_size);
    const int64_t longest = (s->is_seekable ? LARGE_PIECE : LONGEST_DELAY) / greater(bytes, 1);
    if (!feeds_move_together(x->feed, p->inputs[1].feed) || lag <= longest) return true;
    if (!s->is_seekable)
        return cli_fail("%s: can be read only once, so memory limits the lag to %s; give it as an "
                        "uncompressed file",
                        s->name, cli_counted(longest, "sample"));
    p->inputs[1].feed = cli_alloc(1, sizeof(feed));
    if (p->inputs[1].feed) p->inputs[1].feed->source = x->feed->source;
    return p->inputs[1].feed != NULL;
}

static bool choose_lags(const cli_job *job, const char *text, problem *p)
{
    int64_t least = 0, most = 0;
    if (!read_lags(p, text, &least, &most) || !part_feeds_if_far(p, greater(most, -least)))
        return false;
    if (strchr(text, ':')) {
        const span chosen = p->spans[0];
        p->span_count = most - least + 1;
        p->spans = cli_alloc(p->span_count, sizeof *p->spans);
        if (!p->spans || !begin_series(job, p, LAGS)) return false;
        for (int64_t k = 0; k < p->span_count; k++) p->spans[k] = chosen;
    }
    for (int64_t k = 0; k < p->span_count; k++) p->spans[k].lag = lesser(least + k, most);
    return true;
}

bool spans_choose(const cli_job *job, problem *p)
{
    p->spans = cli_alloc(1, sizeof *p->spans);
    if (!p->spans) return false;
    p->spans[0] = (span){.count = ENDLESS, .annotation = -1};
    p->span_count = 1;

    const char *annotation = option_text(job->options, "annotation");
    const char *lags = option_text(job->options, "lag");
    if (!read_option(job, p, "start", 0, &p->spans[0].start) ||
        !read_option(job, p, "count", 0, &p->spans[0].count) ||
        !read_option(job, p, "block", 1, &p->block) ||
        (annotation && !choose_annotations(job, annotation, p)) ||
        (lags && !choose_lags(job, lags, p)) || (p->block && !begin_series(job, p, BLOCKS)))
        return false;
    p->needs_equal_lengths = problem_inputs(p) == 2 && !lags && p->spans[0].count == ENDLESS;
    return spans_check(p);
}
