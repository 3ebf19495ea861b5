/* Measures of a set of bodies, taken on the host: energies, totals and Lagrangian radii. */
#include <inttypes.h>
#include <pentad/reduce.h>

#include "core/call.h"
#include "core/random.h"
#include "nbody/body.h"
#include "nbody/plan.h"

/* ---- Reading bodies ---- */

/* The array on the host as float64, with any strides: columns of a table need no copy. */
static pentad_array in_reach(pentad_call *call, const pentad_array *array)
{
    if (array->memory != PENTAD_DEVICE && array->type == PENTAD_FLOAT64) return *array;
    const void *copy = pentad_call_input(call, array, PENTAD_FLOAT64);
    return array->rank == 1 ? pentad_vector(copy, PENTAD_FLOAT64, array->shape[0])
                            : pentad_matrix(copy, PENTAD_FLOAT64, array->shape[0], array->shape[1]);
}

/* In a plane, z is 0. */
static double component(const pentad_array *vectors, int64_t body, int axis)
{
    const double *data = vectors->data;
    return axis < vectors->shape[1] ? data[body * vectors->strides[0] + axis * vectors->strides[1]]
                                    : 0;
}

static double mass_of(const pentad_array *masses, int64_t body)
{
    return ((const double *)masses->data)[body * masses->strides[0]];
}

/* `kind` is the fault of a vector that is wild. */
static pentad_status check_bodies(const pentad_array *vectors, const pentad_array *masses,
                                  nbody_fault_kind kind)
{
    for (int64_t body = 0; body < masses->shape[0]; body++) {
        PENTAD_TRY(pentad_nbody_report_fault(nbody_mass_fault(mass_of(masses, body), body)));
        for (int axis = 0; axis < 3; axis++)
            if (nbody_is_wild(component(vectors, body, axis)))
                return pentad_nbody_report_fault(nbody_fault(kind, body, 0));
    }
    return PENTAD_OK;
}

pentad_status pentad_nbody_check_motion(pentad_context *ctx, const pentad_array *velocities,
                                        const pentad_array *masses)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const pentad_array v = in_reach(&call, velocities), m = in_reach(&call, masses);
    if (call.status == PENTAD_OK) call.status = check_bodies(&v, &m, NBODY_WILD_VELOCITY);
    return pentad_call_end(&call);
}

/* ---- Energy ---- */

pentad_status pentad_nbody_total(pentad_context *ctx, const pentad_array *masses,
                                 const pentad_array *values, double *total)
{
    /* Host arrays are not worth a journey to the GPU, and the sum is the same on either. */
    const pentad_backend latest = ctx->latest, requested = ctx->requested;
    if (requested == PENTAD_BACKEND_CUDA && masses->memory != PENTAD_DEVICE &&
        (!values || values->memory != PENTAD_DEVICE))
        ctx->requested = PENTAD_BACKEND_CPU;
    const pentad_status status = pentad_reduce_scalar(
        ctx, masses, values, values ? PENTAD_REDUCE_DOTU : PENTAD_REDUCE_SUM, total, NULL);
    ctx->latest = latest;
    ctx->requested = requested;
    return status;
}

static pentad_status twice_kinetic_energy(pentad_context *ctx, const nbody_system *system,
                                          const pentad_array *velocities,
                                          const pentad_array *masses, double *kinetic)
{
    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const pentad_array v = in_reach(&call, velocities), m = in_reach(&call, masses);
    double *speeds2 = pentad_call_scratch(&call, system->count, sizeof *speeds2);
    if (call.status == PENTAD_OK) call.status = check_bodies(&v, &m, NBODY_WILD_VELOCITY);
    if (call.status == PENTAD_OK) {
        for (int64_t body = 0; body < system->count; body++) {
            speeds2[body] = 0;
            for (int axis = 0; axis < system->dimensions; axis++)
                speeds2[body] += component(&v, body, axis) * component(&v, body, axis);
        }
        const pentad_array squares = pentad_vector(speeds2, PENTAD_FLOAT64, system->count);
        call.status = pentad_nbody_total(ctx, &m, &squares, kinetic);
    }
    return pentad_call_end(&call);
}

pentad_status pentad_nbody_energy(pentad_context *ctx, const pentad_array *velocities,
                                  const pentad_array *masses, const pentad_array *potentials,
                                  double *kinetic, double *potential)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(kinetic);
    PENTAD_REQUIRE(potential);
    nbody_system system;
    PENTAD_TRY(pentad_nbody_system_of(velocities, "velocities", PENTAD_REAL_TYPES, &system));
    PENTAD_TRY(pentad_nbody_check_scalars(&system, masses, "masses", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(&system, potentials, "potentials", PENTAD_REAL_TYPES));
    PENTAD_TRY(twice_kinetic_energy(ctx, &system, velocities, masses, kinetic));
    PENTAD_TRY(pentad_nbody_total(ctx, masses, potentials, potential));
    if (!isfinite(*potential))
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the potential energy is not finite; check the "
                           "potentials for NaN and infinity, or use other units");
    *kinetic /= 2;
    *potential /= 2;
    return PENTAD_OK;
}

/* ---- Totals ---- */

/* Knuth's two-sum: `lost` gathers exactly what each addition rounds away. */
typedef struct running_sum {
    double sum, lost;
} running_sum;

static running_sum plus(running_sum total, double term)
{
    const double next = total.sum + term, taken = next - total.sum;
    return (running_sum){next, total.lost + ((total.sum - (next - taken)) + (term - taken))};
}

static double value_of(running_sum total)
{
    return total.sum + total.lost;
}

static void sum_moments(const nbody_system *system, const pentad_array *x, const pentad_array *v,
                        const pentad_array *m, pentad_nbody_totals *totals)
{
    running_sum moment[3] = {0}, momentum[3] = {0}, spin[3] = {0};
    for (int64_t body = 0; body < system->count; body++) {
        double r[3], p[3];
        for (int axis = 0; axis < 3; axis++) {
            r[axis] = component(x, body, axis);
            p[axis] = mass_of(m, body) * component(v, body, axis);
        }
        for (int axis = 0; axis < 3; axis++) {
            const int next = (axis + 1) % 3, last = (axis + 2) % 3;
            moment[axis] = plus(moment[axis], mass_of(m, body) * r[axis]);
            momentum[axis] = plus(momentum[axis], p[axis]);
            spin[axis] = plus(spin[axis], r[next] * p[last] - r[last] * p[next]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        totals->center_of_mass[axis] = value_of(moment[axis]) / totals->mass;
        totals->momentum[axis] = value_of(momentum[axis]);
        totals->angular_momentum[axis] = value_of(spin[axis]);
    }
}

/* Summed afresh, since K - P^2 / 2M would lose a cluster's own motion to a large drift. */
static double internal_kinetic_energy(const nbody_system *system, const pentad_array *v,
                                      const pentad_array *m, const pentad_nbody_totals *totals)
{
    double drift[3];
    for (int axis = 0; axis < 3; axis++) drift[axis] = totals->momentum[axis] / totals->mass;
    running_sum twice = {0};
    for (int64_t body = 0; body < system->count; body++) {
        double speed2 = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double u = component(v, body, axis) - drift[axis];
            speed2 += u * u;
        }
        twice = plus(twice, mass_of(m, body) * speed2);
    }
    return value_of(twice) / 2;
}

pentad_status pentad_nbody_measure(pentad_context *ctx, const pentad_array *positions,
                                   const pentad_array *velocities, const pentad_array *masses,
                                   pentad_nbody_totals *totals, size_t size)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(totals);
    nbody_system system;
    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", PENTAD_REAL_TYPES, &system));
    PENTAD_TRY(pentad_nbody_check_vectors(&system, velocities, "velocities", PENTAD_REAL_TYPES));
    PENTAD_TRY(pentad_nbody_check_scalars(&system, masses, "masses", PENTAD_REAL_TYPES));

    pentad_nbody_totals ours = {0};
    PENTAD_TRY(twice_kinetic_energy(ctx, &system, velocities, masses, &ours.kinetic_energy));
    ours.kinetic_energy /= 2;
    PENTAD_TRY(pentad_nbody_total(ctx, masses, NULL, &ours.mass));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const pentad_array x = in_reach(&call, positions), v = in_reach(&call, velocities);
    const pentad_array m = in_reach(&call, masses);
    if (call.status == PENTAD_OK) call.status = check_bodies(&x, &m, NBODY_WILD_POSITION);
    if (call.status == PENTAD_OK && ours.mass > 0) {
        sum_moments(&system, &x, &v, &m, &ours);
        ours.internal_kinetic_energy = internal_kinetic_energy(&system, &v, &m, &ours);
    }
    PENTAD_TRY(pentad_call_end(&call));
    pentad_export_struct(totals, size, &ours, sizeof ours);
    return PENTAD_OK;
}

/* ---- Lagrangian radii ---- */

typedef struct shell {
    double radius, mass;
} shell;

/* Asks which radius holds so much mass. */
typedef struct question {
    double mass;
    double *radius;
} question;

static void swap_shells(shell *a, shell *b)
{
    const shell kept = *a;
    *a = *b;
    *b = kept;
}

/* Moves the shells of at most `radius` to the front, adds their mass to `held` and counts them. */
static int64_t gather_within(shell *shells, int64_t count, double radius, running_sum *held)
{
    int64_t within = 0;
    for (int64_t k = 0; k < count; k++) {
        swap_shells(&shells[within], &shells[k]); /* Always, since a branch would be a toss-up. */
        within += shells[within].radius <= radius;
    }
    for (int64_t k = 0; k < within; k++) *held = plus(*held, shells[k].mass);
    return within;
}

/* Moves the questions of at most `mass` to the front and counts them. */
static int64_t gather_questions(question *questions, int64_t count, double mass)
{
    int64_t within = 0;
    for (int64_t k = 0; k < count; k++) {
        const question asked = questions[k];
        if (asked.mass > mass) continue;
        questions[k] = questions[within];
        questions[within++] = asked;
    }
    return within;
}

/*
 * Quickselect for all questions at once. The mass `inside` lies within these shells, and each
 * question's radius is one of theirs.
 */
static void select_radii(shell *shells, int64_t count, running_sum inside, question *questions,
                         int64_t asked)
{
    while (asked > 0) {
        const double pivot = shells[pentad_mix_bits((uint64_t)count) % (uint64_t)count].radius;

        const running_sum core = inside;
        const int64_t below = gather_within(shells, count, nextafter(pivot, -1), &inside);
        const int64_t inner = below > 0 ? gather_questions(questions, asked, value_of(inside)) : 0;
        select_radii(shells, below, core, questions, inner);
        shells += below, count -= below, questions += inner, asked -= inner;

        const int64_t level = gather_within(shells, count, pivot, &inside);
        const int64_t met =
            level < count ? gather_questions(questions, asked, value_of(inside)) : asked;
        for (int64_t k = 0; k < met; k++) *questions[k].radius = pivot;
        shells += level, count -= level, questions += met, asked -= met;
    }
}

static int64_t list_shells(const nbody_system *system, const pentad_array *x, const pentad_array *m,
                           const double center[3], shell *shells)
{
    int64_t count = 0;
    for (int64_t body = 0; body < system->count; body++) {
        double d[3];
        for (int axis = 0; axis < 3; axis++) d[axis] = component(x, body, axis) - center[axis];
        const double radius2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        const double radius = radius2 >= DBL_MIN ? sqrt(radius2) : hypot(hypot(d[0], d[1]), d[2]);
        if (mass_of(m, body) > 0) shells[count++] = (shell){radius, mass_of(m, body)};
    }
    return count;
}

/*
 * A fraction such as 0.1 is rounded, and so are the sums, yet one of ten equal bodies must hold it.
 * So a little less will do, except for the whole, which takes in even the lightest body.
 */
static double mass_to_hold(double fraction, double total_mass)
{
    return fraction == 1 ? INFINITY : fraction * total_mass * (1 - 4 * DBL_EPSILON);
}

static pentad_status check_questions(const double center[3], const double *fractions, int64_t count,
                                     const double *radii)
{
    PENTAD_REQUIRE(center);
    for (int axis = 0; axis < 3; axis++)
        if (nbody_is_wild(center[axis]))
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "center[%d] is %g; use a coordinate of at most %g in size", axis,
                               center[axis], NBODY_LARGEST_VALUE);
    if (count < 0)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "count is %" PRId64 "; use 0 or more", count);
    if (count == 0) return PENTAD_OK;
    PENTAD_REQUIRE(fractions);
    PENTAD_REQUIRE(radii);
    for (int64_t k = 0; k < count; k++)
        if (!(fractions[k] > 0 && fractions[k] <= 1))
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "fractions[%" PRId64 "] is %g; use a fraction above 0 and at most 1",
                               k, fractions[k]);
    return PENTAD_OK;
}

pentad_status pentad_nbody_lagrangian_radii(pentad_context *ctx, const pentad_array *positions,
                                            const pentad_array *masses, const double center[3],
                                            const double *fractions, int64_t count, double *radii)
{
    PENTAD_REQUIRE(ctx);
    nbody_system system;
    PENTAD_TRY(pentad_nbody_system_of(positions, "positions", PENTAD_REAL_TYPES, &system));
    PENTAD_TRY(pentad_nbody_check_scalars(&system, masses, "masses", PENTAD_REAL_TYPES));
    PENTAD_TRY(check_questions(center, fractions, count, radii));

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    const pentad_array x = in_reach(&call, positions), m = in_reach(&call, masses);
    shell *shells = pentad_call_scratch(&call, system.count, sizeof *shells);
    question *questions = pentad_call_scratch(&call, count, sizeof *questions);
    double total_mass = 0;
    if (call.status == PENTAD_OK) call.status = check_bodies(&x, &m, NBODY_WILD_POSITION);
    if (call.status == PENTAD_OK) call.status = pentad_nbody_total(ctx, masses, NULL, &total_mass);
    if (call.status == PENTAD_OK) {
        for (int64_t k = 0; k < count; k++) {
            questions[k] = (question){mass_to_hold(fractions[k], total_mass), &radii[k]};
            radii[k] = 0;
        }
        const int64_t massive = list_shells(&system, &x, &m, center, shells);
        if (massive > 0) select_radii(shells, massive, (running_sum){0}, questions, count);
    }
    return pentad_call_end(&call);
}
