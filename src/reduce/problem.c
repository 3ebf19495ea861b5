/* Poses a request as a problem. The order of a sum is free, so it is the one that suits memory. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "reduce/products.h"
#include "reduce/request.h"

/* Runs shorter than this cost more to start than to read with a stride. */
enum { SHORT_RUN = 16 };

/* ---- Operands ---- */

static int parts_of(const pentad_array *array, const pentad_reduce_encoding *encoding)
{
    return encoding->paired || pentad_type_is_complex(array->type) ? 2 : 1;
}

static int64_t component_stride(const pentad_array *array, int axis)
{
    return array->strides[axis] * (pentad_type_is_complex(array->type) ? 2 : 1);
}

static reduce_operand operand_of(const pentad_array *array, const pentad_reduce_encoding *encoding)
{
    const int parts = parts_of(array, encoding);
    return (reduce_operand){array->data, pentad_component_type(array->type), parts,
                            encoding->paired ? array->strides[array->rank - 1] : parts - 1,
                            encoding->offset};
}

bool pentad_reduce_reads_one_array(const reduce_request *r)
{
    const pentad_array *x = &r->x, *y = &r->y;
    return x->data == y->data && x->type == y->type && x->memory == y->memory &&
           x->rank == y->rank && r->options.x.offset == r->options.y.offset &&
           memcmp(x->strides, y->strides, (size_t)x->rank * sizeof *x->strides) == 0;
}

static reduce_width width_of(const reduce_operand *operand)
{
    const pentad_type type = operand->type;
    const int bits = 8 * (int)pentad_type_size(type);
    if (operand->offset == 0)
        return bits < 32 || type == PENTAD_FLOAT32 ? WIDTH_FLOAT32 : WIDTH_FLOAT64;
    if (!pentad_type_is_integer(type) || bits == 64) return WIDTH_NEITHER;

    /* Every difference is a whole number of units, and the largest has the most of them. */
    const factor offset = decode_double(operand->offset);
    const int unit = (int)pentad_min(offset.exponent + __builtin_ctzll(offset.magnitude), 0);
    const bool is_signed = type == PENTAD_INT8 || type == PENTAD_INT16 || type == PENTAD_INT32;
    const double least = is_signed ? -ldexp(1, bits - 1) : 0, most = least + ldexp(1, bits) - 1;
    const double units = ldexp(fmax(operand->offset - least, most - operand->offset), -unit);
    if (bits < 32 && units < ldexp(1, FLT_MANT_DIG)) return WIDTH_FLOAT32;
    return units < ldexp(1, DBL_MANT_DIG) ? WIDTH_FLOAT64 : WIDTH_NEITHER;
}

/* ---- Products ---- */

static reduce_form form_of(const reduce_request *r)
{
    const pentad_reduce_operation operation = r->options.operation;
    if (reduce_is_variance(operation)) return FORM_MOMENTS;
    if (!reduce_sums_products(operation, REAL_SUM)) return FORM_VALUES;

    const bool is_complex = parts_of(&r->x, &r->options.x) + parts_of(&r->y, &r->options.y) == 4;
    const bool is_real_product = !is_complex || operation == PENTAD_REDUCE_DOTC;
    if (reduce_is_energy(operation) || (is_real_product && pentad_reduce_reads_one_array(r)))
        return FORM_SQUARES;
    return is_complex ? FORM_COMPLEX_PRODUCTS : FORM_PRODUCTS;
}

static void list_product(reduce_problem *p, int x_part, int y_part, int sum, bool is_negated)
{
    p->products[p->product_count++] = (reduce_product){x_part, y_part, sum, is_negated};
}

/* Multiplies out (a + bi)(c + di), less the terms that the types or the form do not have. */
static void list_products(reduce_problem *p)
{
    p->product_count = 0;
    for (int i = 0; i < p->x.parts; i++) {
        if (p->form == FORM_VALUES || p->form == FORM_MOMENTS)
            list_product(p, i, FACTOR_ONE, i, false);
        if (p->form == FORM_SQUARES || p->form == FORM_MOMENTS)
            list_product(p, i, i, p->form == FORM_MOMENTS ? SQUARES_SUM : REAL_SUM, false);
        for (int j = 0; p->form >= FORM_PRODUCTS && j < p->y.parts; j++)
            list_product(p, i, j, i ^ j, i == 1 && (j == 1) != p->conjugates);
    }
}

reduce_formula pentad_reduce_formula(const reduce_request *r)
{
    const pentad_reduce_options *options = &r->options;
    const reduce_form form = form_of(r);
    const bool is_complex = parts_of(&r->x, &options->x) + parts_of(&r->y, &options->y) > 2;
    const unsigned imaginary = is_complex && form != FORM_SQUARES ? 1 << IMAGINARY_SUM : 0;
    return (reduce_formula){
        .operation = options->operation,
        .used_sums = 1 << REAL_SUM | imaginary | (form == FORM_MOMENTS ? 1 << SQUARES_SUM : 0),
        .ddof = options->ddof,
        .x_scale = options->x.scale,
        .y_scale = options->y.scale,
        .is_own_conjugate =
            is_complex && form == FORM_SQUARES && options->operation == PENTAD_REDUCE_DOTC,
        .is_bare = options->x.scale == 1 && options->y.scale == 1 && form != FORM_MOMENTS &&
                   !reduce_is_average(options->operation) && !reduce_is_root(options->operation),
        .is_complex = pentad_type_is_complex(pentad_reduce_result_like(r).type)};
}

/* ---- Axes ---- */

/* Along an axis that repeats x, it is y that moves. */
static int64_t pace_of(const reduce_axis *axis)
{
    return axis->stride.x ? axis->stride.x : axis->stride.y;
}

/* Files an axis by its pace, after turning it to run forwards. */
static void insert_axis(reduce_space *space, reduce_axis axis, reduce_place *origin)
{
    if (pace_of(&axis) < 0) {
        *origin = reduce_advance(*origin, axis.stride, axis.length - 1);
        axis.stride = reduce_advance((reduce_place){0}, axis.stride, -1);
    }
    int place = space->rank++;
    for (; place > 0 && pace_of(&space->axes[place - 1]) > pace_of(&axis); place--)
        space->axes[place] = space->axes[place - 1];
    space->axes[place] = axis;
}

static void join_axes(reduce_space *space)
{
    int rank = 1;
    for (int k = 1; k < space->rank; k++) {
        reduce_axis *last = &space->axes[rank - 1];
        const reduce_place end = reduce_advance((reduce_place){0}, last->stride, last->length);
        if (memcmp(&end, &space->axes[k].stride, sizeof end) == 0)
            last->length *= space->axes[k].length;
        else
            space->axes[rank++] = space->axes[k];
    }
    space->rank = rank;
}

static void avoid_short_runs(reduce_space *space)
{
    for (int k = 1; k < space->rank && space->axes[0].length < SHORT_RUN; k++) {
        if (space->axes[k].length <= space->axes[0].length) continue;
        const reduce_axis longer = space->axes[k];
        space->axes[k] = space->axes[0];
        space->axes[0] = longer;
    }
}

static void collect_axes(const reduce_request *r, bool is_reduced, reduce_space *space,
                         reduce_place *origin)
{
    space->count = pentad_reduce_count_along(r, is_reduced);
    space->rank = 0;
    space->axes[0] = (reduce_axis){.length = space->count};
    const bool has_elements = pentad_array_count(&r->x) > 0;
    for (int k = 0; k < r->rank && space->count > 1; k++) {
        if (reduce_request_reduces(r, k) != is_reduced || r->x.shape[k] == 1) continue;
        const reduce_place stride = {has_elements ? component_stride(&r->x, k) : 0,
                                     has_elements ? component_stride(&r->y, k) : 0,
                                     r->output_strides[k]};
        insert_axis(space, (reduce_axis){r->x.shape[k], stride}, origin);
    }
    join_axes(space);
    if (is_reduced) avoid_short_runs(space);
}

static void move_operand(reduce_operand *operand, int64_t components)
{
    if (components == 0) return;
    operand->data =
        (const char *)operand->data + components * (int64_t)pentad_type_size(operand->type);
}

int64_t pentad_reduce_pose_problem(const reduce_request *r, reduce_output output,
                                   reduce_problem *problem)
{
    reduce_problem *p = problem;
    p->x = operand_of(&r->x, &r->options.x);
    p->y = operand_of(&r->y, &r->options.y);
    p->reads_y = !pentad_reduce_reads_one_array(r);
    p->skips_nan = r->options.skip_nan &&
                   !(pentad_type_is_integer(p->x.type) && pentad_type_is_integer(p->y.type));
    p->conjugates = r->options.operation == PENTAD_REDUCE_DOTC && p->x.parts == 2;
    p->width = (reduce_width)pentad_max(width_of(&p->x), width_of(&p->y));
    p->form = form_of(r);
    list_products(p);
    p->formula = pentad_reduce_formula(r);

    reduce_place origin = {.result = r->first_output};
    collect_axes(r, false, &p->kept, &origin);
    collect_axes(r, true, &p->reduced, &origin);

    /* Neighbouring outputs of long sums are worth reading together, however few they are. */
    if (p->reduced.count < (int64_t)SHORT_RUN * SHORT_RUN) avoid_short_runs(&p->kept);
    move_operand(&p->x, origin.x);
    move_operand(&p->y, origin.y);
    p->output = output;
    if (output.data)
        p->output.data = (char *)output.data +
                         origin.result * output.parts * (int64_t)(output.is_single ? 4 : 8);
    return origin.result;
}
