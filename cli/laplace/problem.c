#include "problem.h"

#include <math.h>

#include "cells.h"
#include "labels.h"
#include "sides.h"
#include "voids.h"

static bool read_input(const option_values *options, const char *text, problem_input *input,
                       bool may_have_gaps)
{
    if (!text) return true;
    if (!cells_parse_constant(text, &input->constant))
        return cells_read(options, text, may_have_gaps ? CELLS_WITH_GAPS : CELLS_NUMBERS,
                          &input->file);
    return isfinite(input->constant) || (may_have_gaps && isnan(input->constant)) ||
           cli_fail_usage("--%s is '%s'; use a finite number or a file", input->option, text);
}

/* A number or a file, and for a file any number of LABEL=K. */
static bool read_conductivity(const option_values *options, problem_input *input)
{
    label_rules rules = {0};
    const char *given = NULL;
    for (int k = 0; option_text_at(options, input->option, k); k++) {
        const char *text = option_text_at(options, input->option, k);
        if (labels_is_rule(text)) {
            if (!labels_add_rules(&rules, text)) return false;
        } else if (given) {
            return cli_fail_usage("--conductivity is both '%s' and '%s'; keep one", given, text);
        } else {
            given = text;
        }
    }
    if (!read_input(options, given, input, false)) return false;
    if (input->constant < 0) return cli_fail_usage("--conductivity is '%s'; use 0 or more", given);

    image_data *file = &input->file;
    if (rules.count && !file->name)
        return cli_fail_usage("--conductivity LABEL=K needs a --conductivity FILE of labels too");
    if (rules.count) return labels_apply(&rules, file->name, &file->pixels, &file->pixels);
    if (!file->name || !pentad_type_is_integer(file->pixels.type)) return true;

    const char *held = labels_describe(&file->pixels);
    if (held)
        report_note("%s holds %s, taken as conductivities; --conductivity LABEL=K changes that",
                    file->name, held);
    return held != NULL;
}

static bool read_fixed(const option_values *options, problem_input *input)
{
    if (!read_input(options, option_text(options, input->option), input, true)) return false;
    image_data *file = &input->file;
    if (!file->name)
        return !option_given(options, "nodata") ||
               cli_fail_usage("--nodata goes with --fixed FILE");

    grid_voids voids;
    if (!voids_find(options, file, &voids)) return false;
    if (voids.is_marked) return voids_blank(&voids, file, 0, &file->pixels);
    const char *held = labels_describe(&file->pixels);
    return held && cli_fail_usage("%s holds %s and no NaN; say which value is free with --nodata V",
                                  file->name, held);
}

/* Every file must have the first one's shape, and the first with a spacing gives that. */
static bool find_box(const option_values *options, const problem *p, grid_view *view)
{
    const image_data *first = NULL;
    for (const problem_input *input = p->inputs; input < p->inputs + PROBLEM_INPUTS; input++) {
        const image_data *file = &input->file;
        if (!file->name) continue;
        if (!first) {
            first = file;
            view->box = cells_box(file);
        }
        if (!box_has_shape(&view->box, &file->pixels))
            return cli_fail("%s: has shape %s, but %s has %s; give every cell one value",
                            file->name, cli_shape_text(&file->pixels), first->name,
                            cli_shape_text(&first->pixels));
        if (!view->file && file->spacing[0] > 0) view->file = file;
    }
    if (!first && !box_read_size(options, &view->box)) return false;
    if (!view->box.rank)
        return cli_fail_usage("laplace solve needs a grid: give --size x=NX,y=NY, or a file to "
                              "--conductivity, --source or --fixed");
    return box_read_spacing(options, view->file, &view->box);
}

static pentad_laplace_values values_of(const problem_input *input)
{
    return (pentad_laplace_values){input->constant, input->file.name ? &input->file.pixels : NULL};
}

/* For an input that the library takes only as an array. NULL if it is NaN throughout. */
static const pentad_array *array_of(problem_input *input, const grid_box *box)
{
    pentad_array *cells = &input->file.pixels;
    if (input->file.name) return cells;
    if (isnan(input->constant)) return NULL;
    *cells = pentad_array_view(&input->constant, PENTAD_FLOAT64, box->rank, box->shape);
    for (int axis = 0; axis < box->rank; axis++) cells->strides[axis] = 0;
    return cells;
}

bool problem_read(const option_values *options, problem *out)
{
    *out = (problem){.inputs = {[INPUT_CONDUCTIVITY] = {"conductivity", .constant = 1},
                                [INPUT_SOURCE] = {"source", .constant = 0},
                                [INPUT_FIXED] = {"fixed", .constant = NAN},
                                [INPUT_GUESS] = {"guess", .constant = NAN}},
                     .solution = {.title = "Solution"}};
    problem_input *inputs = out->inputs;
    solution *s = &out->solution;
    if (!read_conductivity(options, &inputs[INPUT_CONDUCTIVITY]) ||
        !read_input(options, option_text(options, "source"), &inputs[INPUT_SOURCE], false) ||
        !read_fixed(options, &inputs[INPUT_FIXED]) ||
        !read_input(options, option_text(options, "guess"), &inputs[INPUT_GUESS], true) ||
        !find_box(options, out, &s->view))
        return false;

    solution_pose(s);
    s->domain.fixed_rule = (pentad_laplace_fixed_rule)option_choice(options, "fixed-rule");
    s->domain.conductivity = values_of(&inputs[INPUT_CONDUCTIVITY]);
    s->domain.fixed = s->load.fixed = array_of(&inputs[INPUT_FIXED], &s->view.box);
    s->load.source = values_of(&inputs[INPUT_SOURCE]);
    out->guess = array_of(&inputs[INPUT_GUESS], &s->view.box);
    return sides_read(options, &s->domain, &s->load);
}
