/* The calls on arrays of cells: what each asks, and the shape of its answer. */
#include "qtm/jobs.h"

/* What a call's answers are called and look like. */
typedef struct answer_form {
    const char *name;
    pentad_type type;
    int64_t shape[2]; /* Of one, with zeros for axes that it lacks. */
} answer_form;

static pentad_status ask_checked(pentad_context *ctx, const pentad_array *cells, qtm_batch batch,
                                 qtm_query query, answer_form form, const pentad_array *answers)
{
    PENTAD_TRY(pentad_qtm_check_answers(answers, form.name, form.type, form.shape, cells));
    query.width = pentad_max(form.shape[0], 1) * pentad_max(form.shape[1], 1);
    if (query.question != QTM_CONVERSION) query.to = batch.ids;
    if (query.question == QTM_LEVEL) batch.skip_invalid = true;
    return pentad_qtm_ask(ctx, batch, query, cells, answers);
}

static pentad_status ask(pentad_context *ctx, const pentad_array *cells, int level,
                         const pentad_qtm_options *options, qtm_query query, answer_form form,
                         const pentad_array *answers)
{
    qtm_batch batch;
    PENTAD_TRY(pentad_qtm_check_cells(cells, level, options, &batch));
    return ask_checked(ctx, cells, batch, query, form, answers);
}

/* ---- Names ---- */

pentad_status pentad_qtm_levels(pentad_context *ctx, const pentad_array *cells, int level,
                                const pentad_qtm_options *options, const pentad_array *levels)
{
    const answer_form form = {"levels", PENTAD_INT8, {0}};
    return ask(ctx, cells, level, options, (qtm_query){.question = QTM_LEVEL}, form, levels);
}

pentad_status pentad_qtm_convert(pentad_context *ctx, const pentad_array *cells, int level,
                                 pentad_qtm_ids to, const pentad_qtm_options *options,
                                 const pentad_array *converted)
{
    if (!pentad_qtm_spelling_name(to))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "to is %d; use a pentad_qtm_ids", (int)to);
    const answer_form form = {"converted", PENTAD_INT64, {0}};
    return ask(ctx, cells, level, options, (qtm_query){QTM_CONVERSION, .to = to}, form, converted);
}

/* ---- Geometry ---- */

pentad_status pentad_qtm_centers(pentad_context *ctx, const pentad_array *cells, int level,
                                 const pentad_qtm_options *options, const pentad_array *centers)
{
    const answer_form form = {"centers", PENTAD_FLOAT64, {2}};
    return ask(ctx, cells, level, options, (qtm_query){.question = QTM_CENTER}, form, centers);
}

pentad_status pentad_qtm_boundaries(pentad_context *ctx, const pentad_array *cells, int level,
                                    int segments, const pentad_qtm_options *options,
                                    const pentad_array *boundaries)
{
    if (segments < 1 || segments > PENTAD_QTM_MAX_SEGMENTS)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "segments is %d; use 1 to %d", segments,
                           PENTAD_QTM_MAX_SEGMENTS);
    const answer_form form = {"boundaries", PENTAD_FLOAT64, {3 * (int64_t)segments, 2}};
    const qtm_query query = {QTM_BOUNDARY, .segments = segments};
    return ask(ctx, cells, level, options, query, form, boundaries);
}

pentad_status pentad_qtm_areas(pentad_context *ctx, const pentad_array *cells, int level,
                               const pentad_qtm_options *options, const pentad_array *areas)
{
    const answer_form form = {"areas", PENTAD_FLOAT64, {0}};
    return ask(ctx, cells, level, options, (qtm_query){.question = QTM_AREA}, form, areas);
}

/* ---- The hierarchy ---- */

pentad_status pentad_qtm_parents(pentad_context *ctx, const pentad_array *cells, int level,
                                 int parent_level, const pentad_qtm_options *options,
                                 const pentad_array *parents)
{
    qtm_batch batch;
    PENTAD_TRY(pentad_qtm_check_cells(cells, level, options, &batch));
    PENTAD_TRY(pentad_qtm_check_level(parent_level, "parent_level", &batch));
    const answer_form form = {"parents", PENTAD_INT64, {0}};
    return ask_checked(ctx, cells, batch, (qtm_query){QTM_PARENT, .level = parent_level}, form,
                       parents);
}

pentad_status pentad_qtm_children(pentad_context *ctx, const pentad_array *cells, int level,
                                  const pentad_qtm_options *options, const pentad_array *children)
{
    const answer_form form = {"children", PENTAD_INT64, {4}};
    return ask(ctx, cells, level, options, (qtm_query){.question = QTM_CHILDREN}, form, children);
}

pentad_status pentad_qtm_descendants(pentad_context *ctx, const pentad_array *cells, int level,
                                     int descendant_level, const pentad_qtm_options *options,
                                     const pentad_array *ranges)
{
    qtm_batch batch;
    PENTAD_TRY(pentad_qtm_check_cells(cells, level, options, &batch));
    PENTAD_TRY(pentad_qtm_check_level(descendant_level, "descendant_level", &batch));
    if (batch.ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "the row-major ids of descendants form no range; use native ids");
    const answer_form form = {"ranges", PENTAD_INT64, {2}};
    const qtm_query query = {QTM_DESCENDANTS, .level = descendant_level};
    return ask_checked(ctx, cells, batch, query, form, ranges);
}

/* ---- Neighbours ---- */

pentad_status pentad_qtm_neighbors(pentad_context *ctx, const pentad_array *cells, int level,
                                   const pentad_qtm_options *options, const pentad_array *neighbors)
{
    const answer_form form = {"neighbors", PENTAD_INT64, {3}};
    return ask(ctx, cells, level, options, (qtm_query){.question = QTM_EDGE_NEIGHBORS}, form,
               neighbors);
}

pentad_status pentad_qtm_vertex_neighbors(pentad_context *ctx, const pentad_array *cells, int level,
                                          const pentad_qtm_options *options,
                                          const pentad_array *neighbors)
{
    const answer_form form = {"neighbors", PENTAD_INT64, {12}};
    return ask(ctx, cells, level, options, (qtm_query){.question = QTM_VERTEX_NEIGHBORS}, form,
               neighbors);
}

pentad_status pentad_qtm_discs(pentad_context *ctx, const pentad_array *cells, int level, int steps,
                               pentad_qtm_step step, const pentad_qtm_options *options,
                               const pentad_array *discs)
{
    if (steps < 0 || steps > PENTAD_QTM_MAX_STEPS)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "steps is %d; use 0 to %d", steps,
                           PENTAD_QTM_MAX_STEPS);
    if ((unsigned)step > PENTAD_QTM_STEP_VERTEX)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "step is %d; use a pentad_qtm_step", (int)step);
    const answer_form form = {"discs", PENTAD_INT64, {pentad_qtm_disc_size(steps, step)}};
    return ask(ctx, cells, level, options, (qtm_query){QTM_DISC, .steps = steps, .step = step},
               form, discs);
}
