#include "core/convert.h"
#include "reduce/cpu/sheets.h"

enum {
    NARROW = 16,
    LONG_ROW = 1024, /* Components that repay the merging of one output's own columns. */
    SHORT_COPY = 16
};

/* ---- Groups ---- */

/* Whether the parts of `outputs` neighbours lie side by side. */
static bool has_dense_rows(const reduce_operand *operand, int64_t output_stride, int parts,
                           int outputs)
{
    return operand->part_stride == parts - 1 && (outputs == 1 || output_stride == parts);
}

static bool is_single(const reduce_problem *p)
{
    return p->width == WIDTH_FLOAT32 && !p->skips_nan;
}

static bool rows_are_in_place(const reduce_problem *p, int outputs)
{
    const pentad_type type = is_single(p) ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    const reduce_place stride = p->kept.axes[0].stride;
    return !p->skips_nan && p->x.type == type && p->y.type == type &&
           has_dense_rows(&p->x, stride.x, reduce_parts(p), outputs) &&
           has_dense_rows(&p->y, stride.y, reduce_parts(p), outputs);
}

/* Whether vectors can turn rows into columns: elements are dense, and each is one lane. */
static bool can_turn_operand(const reduce_problem *p, const reduce_operand *operand, int64_t stride)
{
    const int parts = reduce_parts(p);
    return operand->type == (is_single(p) ? PENTAD_FLOAT32 : PENTAD_FLOAT64) && stride == parts &&
           operand->part_stride == parts - 1 && (parts == 1 || is_single(p));
}

static bool can_turn(const reduce_problem *p)
{
    return can_turn_operand(p, &p->x, p->reduced.axes[0].stride.x);
}

int group_size(const reduce_problem *problem)
{
    const reduce_axis *kept = &problem->kept.axes[0], *reduced = &problem->reduced.axes[0];
    const int parts = reduce_parts(problem);
    int64_t columns = rows_are_in_place(problem, 2) ? MOST_COLUMNS : SHEET_SIZE / BATCH_ROWS;
    const bool runs_along = kept->stride.x == 0 ? reduced->stride.y < kept->stride.y
                                                : reduced->stride.x < kept->stride.x;
    if (runs_along && kept->stride.x != parts) {
        if (reduced->length * parts >= (can_turn(problem) ? LONG_ROW : LONG_ROW / 4)) return 1;

        /* Short rows are turned into columns, as many as fit one sheet whole. */
        const int64_t fitting =
            SHEET_SIZE / BATCH_ROWS / pentad_max(reduced->length / BATCH_ROWS + 1, 1);
        columns = pentad_max(fitting - fitting % SHORT_COPY, (int64_t)CHAINS * F64_LANES);
    }
    return (int)pentad_min(kept->length, parts == 2 ? columns / 2 : columns);
}

group make_group(const reduce_problem *problem, reduce_place first, int outputs)
{
    const int parts = reduce_parts(problem);
    const reduce_axis *along = &problem->reduced.axes[0];
    const int period = outputs * parts;
    const bool is_dense = along->stride.x == period && along->stride.y == period;
    const bool may_be_in_place = rows_are_in_place(problem, outputs);

    /* A ragged group is folded, if that pays, or else leaves its last few outputs to another. */
    if (period % F64_LANES != 0 && period > (is_dense ? MOST_COLUMNS / F64_LANES : NARROW))
        return make_group(problem, first, (period - period % F64_LANES) / parts);
    const int panel_width = CHAINS / column_sums(problem->form) * F64_LANES;
    int fold = 1;
    while (fold * period % F64_LANES != 0 ||
           (fold * period < panel_width && (is_dense || !may_be_in_place)))
        fold *= 2;

    const int width = fold * period;
    const int64_t batches = pentad_max(SHEET_SIZE / BATCH_ROWS / pentad_max(width, 1), 1);
    const int64_t elements = batches * BATCH_ROWS * fold;
    const int64_t sheets_in_run = pentad_ceil_div(along->length, elements);
    return (group){.problem = problem,
                   .first = first,
                   .outputs = outputs,
                   .period = period,
                   .width = width,
                   .is_single = is_single(problem),
                   .is_in_place = may_be_in_place && (fold == 1 || is_dense),
                   .sheet_elements = elements,
                   .sheets_in_run = sheets_in_run,
                   .sheets = sheets_in_run * reduce_runs(&problem->reduced)};
}

stretch stretch_of(const group *g, int64_t number)
{
    const reduce_space *reduced = &g->problem->reduced;
    const run_part at = run_part_at(reduced, g->sheets_in_run, number);
    const reduce_place first = reduce_locate(g->first, reduced, 1, at.run);
    const int64_t element = at.part * g->sheet_elements;
    return (stretch){reduce_advance(first, reduced->axes[0].stride, element),
                     pentad_min(g->sheet_elements, reduced->axes[0].length - element)};
}

/* ---- Gathering ---- */

/* One operand of a stretch. */
typedef struct source {
    const reduce_operand *operand;
    int64_t first, element_stride, output_stride;
} source;

PENTAD_INLINE void convert_as(const source *from, void *to, pentad_type to_type,
                              pentad_conversion_run run)
{
    pentad_conversion c; /* A run reads only these. */
    c.from = from->operand->data;
    c.from_type = from->operand->type;
    c.to = to;
    c.to_type = to_type;
    run.from += from->first;
    if (run.from_step == 1 && run.to_step == 1) /* Constant steps let the compiler vectorise. */
        pentad_convert_run(&c, (pentad_conversion_run){run.from, 1, run.to, 1, run.count});
    else
        pentad_convert_run(&c, run);
}

static void convert(const group *g, const source *from, void *to, pentad_conversion_run run)
{
    if (g->is_single)
        convert_as(from, to, PENTAD_FLOAT32, run);
    else
        convert_as(from, to, PENTAD_FLOAT64, run);
}

#define DEFINE_TURN(V, Lane, LANES)                                                                \
    static void V##_turn(const Lane *from, int64_t stride, int64_t elements, int outputs,          \
                         Lane to[])                                                                \
    {                                                                                              \
        for (int output = 0; output < outputs; output += (LANES)) {                                \
            for (int64_t next = 0; next < elements; next += (LANES)) {                             \
                const int64_t k = pentad_min(next, elements - (LANES)); /* The last overlaps. */   \
                V square[LANES];                                                                   \
                UNROLLED for (int j = 0; j < (LANES); j++)                                         \
                {                                                                                  \
                    __builtin_prefetch(from + (output + j + outputs) * stride + k);                \
                    square[j] = V##_load(from + (output + j) * stride + k);                        \
                }                                                                                  \
                V##_transpose(square);                                                             \
                UNROLLED for (int j = 0; j < (LANES); j++)                                         \
                    V##_store(to + (k + j) * outputs + output, square[j]);                         \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_TURN(vf32, float, F32_LANES)
DEFINE_TURN(vf64, double, F64_LANES)

/* Copies rows of elements into columns, a square at a time, if the shape allows. */
static bool turn_elements(const group *g, const source *from, int64_t elements, void *to)
{
    const int parts = reduce_parts(g->problem);
    const bool is_narrow = g->is_single && parts == 1;
    const int lanes = is_narrow ? F32_LANES : F64_LANES;
    if (elements < lanes || g->outputs % lanes != 0 || from->output_stride % parts != 0 ||
        !can_turn_operand(g->problem, from->operand, from->element_stride))
        return false;
    const void *first = (const char *)from->operand->data +
                        from->first * (int64_t)(g->is_single ? sizeof(float) : sizeof(double));
    if (is_narrow)
        vf32_turn(first, from->output_stride, elements, g->outputs, to);
    else
        vf64_turn(first, from->output_stride / parts, elements, g->outputs, to);
    return true;
}

/* Copies in the longest runs that the source has. */
static void copy_elements(const group *g, const source *from, int64_t elements, void *to)
{
    const int parts = g->period / g->outputs;
    const int64_t along = from->element_stride, across = from->output_stride;
    if (has_dense_rows(from->operand, across, parts, g->outputs) &&
        (along == g->period || g->period >= SHORT_COPY)) {
        const int64_t together = along == g->period ? elements : 1;
        for (int64_t k = 0; k < elements; k += together)
            convert(g, from, to,
                    (pentad_conversion_run){k * along, 1, k * g->period, 1, together * g->period});
        return;
    }
    for (int part = 0; part < parts; part++) {
        const int64_t first = part * from->operand->part_stride;
        for (int64_t k = 0; elements > g->outputs && k < g->outputs; k++)
            convert(g, from, to,
                    (pentad_conversion_run){first + k * across, along, k * parts + part, g->period,
                                            elements});
        for (int64_t k = 0; elements <= g->outputs && k < elements; k++)
            convert(g, from, to,
                    (pentad_conversion_run){first + k * along, across, k * g->period + part, parts,
                                            g->outputs});
    }
}

/* Fills `room` components. Gives false if they are not exact. */
static bool gather(const group *g, const source *from, int64_t elements, int64_t room, double *to)
{
    if (!turn_elements(g, from, elements, to)) copy_elements(g, from, elements, to);
    const int64_t count = elements * g->period;
    const size_t size = g->is_single ? sizeof(float) : sizeof(double);
    memset((char *)to + (size_t)count * size, 0, (size_t)(room - count) * size);

    const double offset = from->operand->offset;
    float *singles = (float *)to;
    for (int64_t k = 0; offset != 0 && g->is_single && k < count; k++) singles[k] -= (float)offset;
    for (int64_t k = 0; offset != 0 && !g->is_single && k < count; k++) to[k] -= offset;

    if (from->operand->type != PENTAD_INT64 && from->operand->type != PENTAD_UINT64) return true;
    vf64 largest = {0};
    for (int64_t k = 0; k < room; k += F64_LANES)
        largest = vf64_max_magnitude(vf64_load(to + k), largest);
    return !vi32_any((vi32)(largest >= 0x1p53));
}

static void drop_nans(const sheet *s, int parts, double *x, double *y, double *skipped)
{
    for (int64_t row = 0; row < s->rows; row++) {
        for (int column = 0; column < s->width; column += F64_LANES) {
            const int64_t at = row * s->width + column;
            const vf64 a = vf64_load(x + at), b = vf64_load(y + at);
            vi64 is_nan = (a != a) | (b != b); // NOLINT(misc-redundant-expression)
            if (parts == 2) is_nan |= (vi64)swap_pairs((vf64)is_nan);
            vf64_store(x + at, (vf64)((vi64)a & ~is_nan));
            vf64_store(y + at, (vf64)((vi64)b & ~is_nan));
            vf64_store(skipped + column,
                       vf64_load(skipped + column) + (vf64)((vi64)vf64_splat(1) & is_nan));
        }
    }
}

bool fetch_sheet(const group *g, stretch from, sheet_buffers *buffers, sheet *out)
{
    const reduce_problem *p = g->problem;
    const reduce_place along = p->reduced.axes[0].stride, across = p->kept.axes[0].stride;
    const int fold = g->width / g->period;
    const int64_t rows = pentad_ceil_div(from.elements, fold);
    if (g->is_in_place && rows * fold == from.elements) {
        const int64_t size = g->is_single ? sizeof(float) : sizeof(double);
        *out = (sheet){(const char *)p->x.data + from.first.x * size,
                       (const char *)p->y.data + from.first.y * size,
                       fold * along.x,
                       fold * along.y,
                       rows,
                       g->width,
                       g->is_single};
        return true;
    }
    double *x = buffers->x, *y = buffers->y;
    *out = (sheet){x, y, g->width, g->width, rows, g->width, g->is_single};
    const source x_source = {&p->x, from.first.x, along.x, across.x};
    const source y_source = {&p->y, from.first.y, along.y, across.y};
    if (!gather(g, &x_source, from.elements, rows * g->width, x)) return false;
    if (p->reads_y && !gather(g, &y_source, from.elements, rows * g->width, y)) return false;
    if (p->skips_nan) drop_nans(out, reduce_parts(p), x, y, buffers->skipped);
    return true;
}
