/* Lays x and y on common axes, and chooses those to reduce. */
#include <inttypes.h>
#include <string.h>

#include "quantity.h"
#include "reduce/verb_problem.h"

const char *axes_shape_text(const source *s)
{
    const char *text = "";
    for (int axis = 0; axis < s->rank; axis++) {
        const bool is_known = s->shape[axis] != SOURCE_OPEN_ENDED;
        text = cli_format("%s%s%s", text, axis ? ", " : "",
                          is_known ? cli_format("%" PRId64, s->shape[axis]) : "N");
    }
    return cli_format("(%s)", text);
}

/* A source as an array without data. Axes of length 1 make up `rank`, before its own or after. */
static pentad_array outline(const source *s, int rank, bool pads_before)
{
    pentad_array a = {.rank = rank};
    const int added = pads_before ? rank - s->rank : 0;
    for (int axis = 0; axis < rank; axis++) a.shape[axis] = 1;
    int64_t stride = 1;
    for (int k = 0; k < s->rank; k++) {
        const int axis = s->is_fortran ? k : s->rank - 1 - k;
        a.shape[added + axis] = s->shape[axis];
        a.strides[added + axis] = stride;
        stride *= s->shape[axis];
    }
    return a;
}

/* The lengths of axis 0 are compared once it is known which samples are wanted. */
static bool have_equal_rows(const pentad_array *x, const pentad_array *y)
{
    return memcmp(x->shape + 1, y->shape + 1, (size_t)(x->rank - 1) * sizeof *x->shape) == 0;
}

/* Moves y's axes past those of length 1, so that a column and a row can be multiplied. */
static bool align_squeezed(const pentad_array *x, pentad_array *y)
{
    pentad_array aligned = *x;
    int from = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        aligned.strides[axis] = 0;
        if (x->shape[axis] == 1) continue;
        while (from < y->rank && y->shape[from] == 1) from++;
        if (from == y->rank || (axis > 0 && y->shape[from] != x->shape[axis])) return false;
        aligned.shape[axis] = y->shape[from];
        aligned.strides[axis] = y->strides[from++];
    }
    while (from < y->rank && y->shape[from] == 1) from++;
    if (from == y->rank) *y = aligned;
    return from == y->rank;
}

static void repeat_to_match(pentad_array *a, const pentad_array *other, int first_axis)
{
    for (int axis = first_axis; axis < a->rank; axis++) {
        if (a->shape[axis] != 1 || other->shape[axis] == 1) continue;
        a->shape[axis] = axis == 0 ? ENDLESS : other->shape[axis];
        a->strides[axis] = 0;
    }
}

static bool match(const cli_job *job, const problem *p, pentad_array *x, pentad_array *y)
{
    const source *a = problem_source(p, 0), *b = problem_source(p, 1);
    const bool has_axes = option_given(job->options, "axis");
    const bool is_lagged = option_given(job->options, "lag");
    if (has_axes) {
        repeat_to_match(x, y, is_lagged);
        repeat_to_match(y, x, is_lagged);
    }
    const char *need = has_axes ? "a dot product needs shapes that broadcast as in NumPy"
                                : "a dot product needs equal shapes, or --axis to broadcast them";
    if (is_lagged) {
        if (have_equal_rows(x, y) && (!has_axes || a->rank == b->rank)) return true;
        need = "--lag needs axis 0 in both, and the other axes to match";
    } else if (have_equal_rows(x, y) || (!has_axes && align_squeezed(x, y))) {
        return true;
    }
    return cli_fail("%s has shape %s and %s has shape %s; %s", a->name, axes_shape_text(a), b->name,
                    axes_shape_text(b), need);
}

/* Only axis 0 can be open-ended, so a stream that lies along another must be short. */
static bool learn_short_lengths(problem *p)
{
    for (int k = 0; k < 2; k++) {
        feed *f = p->inputs[k].feed;
        const source *s = f->source;
        if (s->rank > 0 && s->shape[0] == SOURCE_OPEN_ENDED &&
            s->rank < problem_source(p, 1 - k)->rank &&
            !feed_hold(f, 0, LARGE_PIECE / (int64_t)source_element_size(s)))
            return false;
    }
    return true;
}

/* The letters are those of the last three axes, (z, y, x). */
static bool add_axis(const char *text, problem *p, int rank)
{
    const char *letter = strlen(text) == 1 ? strchr("xyz", text[0]) : NULL;
    int64_t axis = letter ? 'x' - *letter - 1 : 0;
    if (!letter && !parse_count(text, &axis))
        return cli_fail_usage("--axis is '%s'; use numbers as NumPy does, or x, y or z for the "
                              "last three",
                              text);
    if (axis < -rank || axis >= rank) {
        const source *s = problem_source(p, problem_source(p, 0)->rank < rank);
        return cli_fail("%s: has shape %s, so it has no axis %s", s->name, axes_shape_text(s),
                        text);
    }
    if (axis < 0) axis += rank;
    if (has_axis(p->options.axes, (int)axis))
        return cli_fail_usage("--axis names axis %" PRId64 " twice", axis);
    p->options.axes |= 1U << axis;
    return true;
}

static bool choose_axes(const cli_job *job, problem *p, int rank)
{
    p->options.axes = option_given(job->options, "axis") ? 0 : (1U << p->rank) - 1;
    const char *rest = NULL;
    for (int k = 0; (rest = option_text_at(job->options, "axis", k)); k++)
        for (const char *field; (field = option_next_field(&rest, ','));)
            if (!add_axis(field, p, rank)) return false;
    return true;
}

bool axes_arrange(const cli_job *job, problem *p)
{
    const bool has_y = problem_inputs(p) == 2;
    if (has_y && !learn_short_lengths(p)) return false;
    const source *x = problem_source(p, 0), *y = problem_last_source(p);
    const int rank = (int)greater(x->rank, y->rank);
    p->rank = (int)greater(rank, 1);

    const bool broadcasts = option_given(job->options, "axis");
    pentad_array outlines[] = {outline(x, p->rank, broadcasts), outline(y, p->rank, broadcasts)};
    if (has_y && !match(job, p, &outlines[0], &outlines[1])) return false;
    memcpy(p->shape, outlines[0].shape, sizeof p->shape);
    p->shape[0] = 1;
    for (int k = 0; k < problem_inputs(p); k++) {
        memcpy(p->inputs[k].strides, outlines[k].strides, sizeof outlines[k].strides);
        p->inputs[k].samples = outlines[k].shape[0];
        for (int axis = 1; axis < p->rank; axis++)
            if (outlines[k].shape[axis] == SOURCE_OPEN_ENDED)
                return feed_refuse_going_back(p->inputs[k].feed);
    }
    return choose_axes(job, p, rank);
}
