/* Work that is linear in the bodies, shared by the CPU and the reference back ends. */
#include "nbody/host.h"

#include <inttypes.h>

#include "core/parallel.h"
#include "nbody/body.h"

/* ---- Faults ---- */

pentad_status pentad_nbody_report_fault(uint64_t fault)
{
    if (fault == PENTAD_NO_FAULT) return PENTAD_OK;
    const uint64_t index_mask = (1ULL << NBODY_INDEX_BITS) - 1;
    const uint64_t body = (fault >> NBODY_INDEX_BITS) & index_mask, other = fault & index_mask;
    const nbody_fault_kind kind = (nbody_fault_kind)(fault >> (2 * NBODY_INDEX_BITS));

    switch (kind) {
    case NBODY_NEGATIVE_MASS:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "body %" PRIu64 " has a negative mass; masses are 0 or more", body);
    case NBODY_TINY_MASS:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "body %" PRIu64 " has a mass below %g; make it 0, or use other units",
                           body, NBODY_SMALLEST_MASS);
    case NBODY_WILD_MASS:
    case NBODY_WILD_VELOCITY:
    case NBODY_WILD_POSITION:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "body %" PRIu64 " has a %s that is NaN, infinite or beyond %g", body,
                           kind == NBODY_WILD_MASS       ? "mass"
                           : kind == NBODY_WILD_VELOCITY ? "velocity"
                                                         : "position",
                           NBODY_LARGEST_VALUE);
    case NBODY_WILD_POINT:
        return pentad_fail(PENTAD_ERROR_DATA, "point %" PRIu64 " is NaN, infinite or beyond %g",
                           body, NBODY_LARGEST_VALUE);
    case NBODY_POINT_ON_BODY:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "point %" PRIu64 " is at body %" PRIu64 ", in the precision used, where "
                           "the force is infinite; give a softening, or move it",
                           body, other);
    case NBODY_POINT_OVERFLOW:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "point %" PRIu64 " is too close to a body (under 1e-80) for its force "
                           "to be summed; give a larger softening, or use other units",
                           body);
    case NBODY_RUNAWAY:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "body %" PRIu64 " has a velocity that is NaN, infinite or beyond %g; "
                           "give a softening, or a shorter step",
                           body, NBODY_LARGEST_VALUE);
    case NBODY_COLLISION:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "body %" PRIu64 " collides with another, more closely than any step can "
                           "follow; give a softening",
                           body);
    case NBODY_COINCIDENT:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "bodies %" PRIu64 " and %" PRIu64 " are at one point, where the force "
                           "is infinite; give a softening, or merge them",
                           body, other);
    case NBODY_COINCIDENT_IN_SINGLE:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "bodies %" PRIu64 " and %" PRIu64 " are at one point once rounded to "
                           "float32; use float64 precision, or give a softening",
                           body, other);
    case NBODY_BEYOND_SINGLE:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "a result for body %" PRIu64 " is too large for float32; use float64 "
                           "arrays, or other units",
                           body);
    case NBODY_OVERFLOW: break;
    }
    return pentad_fail(PENTAD_ERROR_DATA,
                       "body %" PRIu64 " is too close to another (under 1e-80) for its force to be "
                       "summed; give a larger softening, or use other units",
                       body);
}

pentad_status pentad_nbody_host_check(const nbody_field *field)
{
    uint64_t lowest = PENTAD_NO_FAULT;
    for (int64_t body = 0; body < field->system.count; body++) {
        const uint64_t fault = nbody_input_fault(field, body);
        if (fault < lowest) lowest = fault;
    }
    for (int64_t point = 0; point < field->point_count && lowest == PENTAD_NO_FAULT; point++)
        lowest = nbody_point_fault(field, point);
    return pentad_nbody_report_fault(lowest);
}

pentad_status pentad_nbody_host_check_single(pentad_context *ctx, const double *values,
                                             int64_t count, int width)
{
    (void)ctx;
    for (int64_t k = 0; k < count; k++)
        if (nbody_is_beyond_single(values[k]))
            return pentad_nbody_report_fault(nbody_fault(NBODY_BEYOND_SINGLE, k / width, 0));
    return PENTAD_OK;
}

/* ---- Steps ---- */

enum { COORDINATES_PER_TASK = 8192 };

/* Its tasks copy the step, so that no store can be thought to change it. */
typedef struct step_job {
    const nbody_step *step;
    uint64_t fault;
} step_job;

static void open_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const nbody_step step = *((const step_job *)user)->step;
#pragma omp simd
    for (int64_t k = begin; k < end; k++) nbody_open_coordinate(&step, k);
}

static void close_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    step_job *job = user;
    const nbody_step step = *job->step;
    uint64_t fault = PENTAD_NO_FAULT;
    for (int64_t k = begin; k < end && fault == PENTAD_NO_FAULT; k++)
        fault = nbody_close_coordinate(&step, k);
    pentad_keep_lowest_fault(&job->fault, fault);
}

static pentad_status for_each_coordinate(const pentad_context *ctx, const nbody_step *step,
                                         pentad_range_task task)
{
    step_job job = {step, PENTAD_NO_FAULT};
    const int64_t coordinates = step->field.system.count * step->field.system.dimensions;
    pentad_parallel_for(ctx, coordinates, COORDINATES_PER_TASK, task, &job);
    return pentad_nbody_report_fault(job.fault);
}

pentad_status pentad_nbody_host_open_step(pentad_context *ctx, const nbody_step *step)
{
    return for_each_coordinate(ctx, step, open_range);
}

pentad_status pentad_nbody_host_close_step(pentad_context *ctx, const nbody_step *step)
{
    return for_each_coordinate(ctx, step, close_range);
}

/* ---- Maps ---- */

pentad_status pentad_nbody_host_deposit(pentad_context *ctx, const nbody_field *field,
                                        const nbody_map *map)
{
    (void)ctx;
    for (int64_t body = 0; body < field->system.count; body++) {
        nbody_cell *cell = nbody_cell_of(field, map, body);
        if (!cell) continue;
        const uint64_t weight = nbody_weight_of(field, map, body);
        cell->low += weight;
        cell->high += cell->low < weight;
    }
    return PENTAD_OK;
}
