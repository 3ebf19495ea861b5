/* find_residual() and find_products() along rows. A range takes the rows that start in it. */
#include "multigrid/cpu.h"
#include "multigrid/rows.h"

PENTAD_INLINE vf64 whole_weights(const float *rounded, const float *rest, int64_t cell,
                                 bool has_rests)
{
    const vf64 weights = vf64_load_floats(rounded + cell);
    return has_rests ? weights + vf64_load_floats(rest + cell) : weights;
}

PENTAD_INLINE vf64 within(const row *line, int32_t x, bool at_end, vf64 values)
{
    return at_end ? vf64_select(vi64_lane_numbers() < line->length - x, values, (vf64){0}) : values;
}

PENTAD_INLINE void residual_vector(const descending *given, const row *line, int32_t x, bool at_end,
                                   bool has_rests, vf64 *sums)
{
    const equations *system = &given->system;
    const level *grid = &system->grid;
    const int64_t cell = line->start + x;
    const double *u = system->u + line->start;
    const vf64 here = vf64_load(u + x);
    vf64 sum = vf64_madd(-whole_weights(grid->ground, system->ground_rest, cell, has_rests), here,
                         vf64_load(system->load + cell));

    vf64 left = widened_left(line, grid->forward[0] + line->start, x, at_end);
    if (has_rests) left += widened_left(line, system->forward_rest[0] + line->start, x, at_end);
    sum = vf64_madd(left, doubles_left(line, u, x, at_end) - here, sum);
    FOR_AXES (axis, &grid->box) {
        const float *rounded = grid->forward[axis], *rest = system->forward_rest[axis];
        const vf64 next =
            axis ? vf64_load(u + x + line->after[axis]) : doubles_right(line, u, x, at_end);
        sum = vf64_madd(whole_weights(rounded, rest, cell, has_rests), next - here, sum);
        if (axis > 0)
            sum = vf64_madd(whole_weights(rounded, rest, cell + line->before[axis], has_rests),
                            vf64_load(u + x + line->before[axis]) - here, sum);
    }
    sum = within(line, x, at_end, sum * given->scale);
    sums[0] = vf64_madd(sum, sum, sums[0]);
    const vf32_narrow rounded = __builtin_convertvector(sum, vf32_narrow);
    memcpy(grid->b + cell, &rounded,
           at_end ? (size_t)pentad_min(line->length - x, F64_LANES) * sizeof(float)
                  : sizeof rounded);
}

PENTAD_INLINE void products_vector(const descending *given, const row *line, int32_t x, bool at_end,
                                   vf64 *sums)
{
    const level *grid = &given->system.grid;
    const int64_t cell = line->start + x;
    const float *z = grid->x + line->start, *p = given->system.direction + line->start;
    const vf64 z_here = vf64_load_floats(z + x), p_here = vf64_load_floats(p + x);
    const vf64 r = vf64_load_floats(grid->b + cell),
               leak = vf64_load_floats(grid->ground + cell) * z_here;
    vf64 terms[PRODUCTS] = {
        [Z_R] = r * z_here, [P_R] = r * p_here, [Z_A_Z] = leak * z_here, [Z_A_P] = leak * p_here};
    FOR_AXES (axis, &grid->box) {
        const vf64 z_next =
            axis ? vf64_load_floats(z + x + line->after[axis]) : widened_right(line, z, x, at_end);
        const vf64 p_next =
            axis ? vf64_load_floats(p + x + line->after[axis]) : widened_right(line, p, x, at_end);
        const vf64 current = vf64_load_floats(grid->forward[axis] + cell) * (z_here - z_next);
        terms[Z_A_Z] = vf64_madd(current, z_here - z_next, terms[Z_A_Z]);
        terms[Z_A_P] = vf64_madd(current, p_here - p_next, terms[Z_A_P]);
    }
    UNROLLED for (int k = 0; k < PRODUCTS; k++) sums[k] += within(line, x, at_end, terms[k]);
}

typedef enum pass { RESIDUAL_PASS, RESIDUAL_PASS_WITH_RESTS, PRODUCTS_PASS } pass;

PENTAD_INLINE void pass_vector(pass which, const descending *given, const row *line, int32_t x,
                               bool at_end, vf64 *sums)
{
    if (which == PRODUCTS_PASS)
        products_vector(given, line, x, at_end, sums);
    else
        residual_vector(given, line, x, at_end, which == RESIDUAL_PASS_WITH_RESTS, sums);
}

/* The processor's own prefetching falls behind on so many streams. */
PENTAD_INLINE void fetch_ahead(pass which, const equations *system, int64_t cell)
{
    enum { CELLS_AHEAD = 512 };

    const level *grid = &system->grid;
    const int64_t soon = cell + CELLS_AHEAD, beyond = soon + grid->box.stride[grid->box.axes - 1];
    __builtin_prefetch(grid->ground + soon);
    __builtin_prefetch(grid->b + soon);
    FOR_AXES (axis, &grid->box) __builtin_prefetch(grid->forward[axis] + soon);
    if (which == PRODUCTS_PASS) {
        __builtin_prefetch(grid->x + beyond);
        __builtin_prefetch(system->direction + beyond);
    } else {
        __builtin_prefetch(system->u + beyond);
        __builtin_prefetch(system->load + soon);
    }
}

PENTAD_INLINE void pass_rows(pass which, const step_job *job, int64_t begin, int64_t end)
{
    const descending given = *(const descending *)job->arguments;
    const int32_t length = job->box.extent[0];
    vf64 sums[PRODUCTS] = {{0}};
    for (int64_t number = pentad_ceil_div(begin, length); number * length < end; number++) {
        const row line = numbered_row(&job->box, number);
        pass_vector(which, &given, &line, 0, true, sums);
        int32_t x = F64_LANES;
        for (; x + F64_LANES < length; x += F64_LANES) {
            fetch_ahead(which, &given.system, line.start + x);
            pass_vector(which, &given, &line, x, false, sums);
        }
        if (x < length) pass_vector(which, &given, &line, x, true, sums);
    }
    UNROLLED for (int k = 0; k < PRODUCTS; k++) job->parts[begin / job->grain].sum[k] =
        vf64_sum(sums[k]);
}

static void residual_rows(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const step_job *job = user;
    if (((const descending *)job->arguments)->system.ground_rest)
        pass_rows(RESIDUAL_PASS_WITH_RESTS, job, begin, end);
    else
        pass_rows(RESIDUAL_PASS, job, begin, end);
}

static void products_rows(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    pass_rows(PRODUCTS_PASS, user, begin, end);
}

const step pentad_residual_by_rows = {.sums = 1, .on_host = residual_rows};
const step pentad_products_by_rows = {.sums = PRODUCTS, .on_host = products_rows};
