/* The checks that the calls of the API share. */
#include <inttypes.h>

#include "nbody/body.h"
#include "nbody/plan.h"

pentad_status pentad_nbody_system_of(const pentad_array *array, const char *name,
                                     pentad_types types, nbody_system *system)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    PENTAD_TRY(
        pentad_check_shape(array, name, 2, (int64_t[]){PENTAD_ANY_LENGTH, PENTAD_ANY_LENGTH}));
    if (array->shape[1] != 2 && array->shape[1] != 3)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%s has %" PRId64 " columns; use 2 or 3, and a row for each body", name,
                           array->shape[1]);
    *system = (nbody_system){.count = array->shape[0], .dimensions = (int)array->shape[1]};
    return PENTAD_OK;
}

pentad_status pentad_nbody_check_vectors(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    return pentad_check_shape(array, name, 2, (int64_t[]){system->count, system->dimensions});
}

pentad_status pentad_nbody_check_scalars(const nbody_system *system, const pentad_array *array,
                                         const char *name, pentad_types types)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    return pentad_check_shape(array, name, 1, &system->count);
}

pentad_status pentad_nbody_check_forces(const pentad_nbody *plan, const nbody_arguments *given)
{
    PENTAD_REQUIRE(plan);
    nbody_system targets = plan->system;
    PENTAD_TRY(
        pentad_nbody_check_vectors(&targets, given->positions, "positions", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(&targets, given->masses, "masses", PENTAD_REAL_TYPES));
    if (given->points) {
        targets.count = PENTAD_ANY_LENGTH;
        PENTAD_TRY(
            pentad_nbody_check_vectors(&targets, given->points, "points", PENTAD_REAL_TYPES));
        targets.count = given->points->shape[0];
        PENTAD_TRY(pentad_nbody_check_count(targets.count, "points"));
    }
    PENTAD_TRY(pentad_check_output(given->accelerations, "accelerations", PENTAD_FLOAT_TYPES));
    PENTAD_TRY(pentad_nbody_check_vectors(&targets, given->accelerations, "accelerations",
                                          PENTAD_FLOAT_TYPES));
    if (!given->potentials) return PENTAD_OK;
    PENTAD_TRY(pentad_check_output(given->potentials, "potentials", PENTAD_FLOAT_TYPES));
    return pentad_nbody_check_scalars(&targets, given->potentials, "potentials",
                                      PENTAD_FLOAT_TYPES);
}

pentad_status pentad_nbody_check_count(int64_t count, const char *things)
{
    if (count < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "count is %" PRId64 "; use 0 or more", count);
    if (count > INT64_C(1) << NBODY_INDEX_BITS)
        return pentad_fail(PENTAD_ERROR_MEMORY, "%" PRId64 " %s are too many; the most is 2^%d",
                           count, things, NBODY_INDEX_BITS);
    return PENTAD_OK;
}

pentad_status pentad_nbody_read_options(const pentad_nbody_options *given,
                                        pentad_nbody_options *options)
{
    pentad_nbody_options_init(options, sizeof *options);
    PENTAD_TRY(pentad_copy_options(options, sizeof *options, given));
    if (nbody_is_wild(options->gravity) || options->gravity < NBODY_SMALLEST_GRAVITY)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "gravity is %g; use a G from %g to %g",
                           options->gravity, NBODY_SMALLEST_GRAVITY, NBODY_LARGEST_VALUE);
    if (nbody_is_wild(options->softening) || options->softening < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "softening is %g; use a length from 0 to %g",
                           options->softening, NBODY_LARGEST_VALUE);
    if (options->softenings && options->softening != 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "softening and softenings are both set; keep one");
    if ((unsigned)options->kernel > PENTAD_NBODY_KERNEL_SPLINE)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "kernel is %d; use a value of pentad_nbody_kernel",
                           (int)options->kernel);
    if (options->precision != PENTAD_TYPE_AUTO && options->precision != PENTAD_FLOAT32 &&
        options->precision != PENTAD_FLOAT64)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "precision is %s; use float32 or float64",
                           pentad_type_name(options->precision));
    if ((unsigned)options->method > PENTAD_NBODY_METHOD_AUTO)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "method is %d; use a value of pentad_nbody_method",
                           (int)options->method);
    if (!(options->tolerance >= 1e-6 && options->tolerance <= 0.1))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "tolerance is %g; use 1e-6 to 0.1",
                           options->tolerance);
    if ((unsigned)options->expected_memory > PENTAD_PINNED)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "expected_memory is %d; use a value of pentad_memory",
                           (int)options->expected_memory);
    if (options->expected_calls < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "expected_calls is %" PRId64 "; use 0 or more",
                           options->expected_calls);
    return PENTAD_OK;
}

pentad_status pentad_nbody_check_reserved(int32_t reserved)
{
    if (reserved == 0) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "reserved is %" PRId32 "; leave it 0", reserved);
}

pentad_status pentad_nbody_check_range(const pentad_nbody *plan, const double *results,
                                       const pentad_array *output)
{
    if (!output || output->type != PENTAD_FLOAT32) return PENTAD_OK;
    const int width = output->rank == 2 ? plan->system.dimensions : 1;
    return plan->kernels->check_single(plan->ctx, results, output->shape[0] * width, width);
}
