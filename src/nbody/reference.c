#include "nbody/reference.h"

#include "nbody/body.h"
#include "nbody/host.h"
#include "nbody/ring.h"

static double rounded(const nbody_system *system, double x)
{
    if (!system->single) return x;
    int exponent;
    const float fraction = (float)frexp(x, &exponent);
    return ldexp(fraction, exponent);
}

nbody_sources pentad_nbody_reference_sources(const nbody_field *field, double *rows)
{
    const nbody_system *system = &field->system;
    const nbody_sources sources = {.rows = rows, .count = system->count, .law = system->law};
    for (int64_t i = 0; i < system->count; i++) {
        for (int axis = 0; axis < 3; axis++)
            nbody_source_row(&sources, SOURCE_POSITION + axis)[i] =
                rounded(system, nbody_vector_part(field, field->positions, i, axis));
        nbody_source_row(&sources, SOURCE_MASS)[i] = rounded(system, field->masses[i]);
        nbody_source_row(&sources, SOURCE_SOFTENING)[i] = nbody_softening(field, i);
    }
    return sources;
}

nbody_target pentad_nbody_reference_target(const nbody_field *field, int64_t row)
{
    nbody_target target = {.softening = nbody_target_softening(field, row),
                           .self = field->at_points ? NBODY_NO_SOURCE : row};
    for (int axis = 0; axis < 3; axis++)
        target.position[axis] = rounded(&field->system, nbody_target_coordinate(field, row, axis));
    return target;
}

/* ---- The laws ---- */

/* Of a source of some mass: a = pull d, the potential is -depth, and d pull / d r = steep pull r.
 */
typedef struct term {
    double pull, depth, steep;
} term;

static term plummer(double mass, double distance2, double softening)
{
    const double softened2 = distance2 + softening * softening;
    const double depth = mass / sqrt(softened2), pull = depth / softened2;
    return (term){pull, depth, -3 / softened2};
}

/* GADGET's polynomials (Springel, Yoshida and White 2001), which cancel and so need more digits. */
static term spline(double mass, double distance2, double softening)
{
    const double reach = 2.8 * softening;
    if (!(distance2 < reach * reach)) return plummer(mass, distance2, 0);

    const long double h = 2.8L * softening, u = sqrtl(distance2) / h, u2 = u * u, u3 = u2 * u;
    long double f, p, slope;
    if (u < 0.5L) {
        f = 32.0L / 3 - 192 * u2 / 5 + 32 * u3;
        p = -14.0L / 5 + 16 * u2 / 3 - 48 * u2 * u2 / 5 + 32 * u2 * u3 / 5;
        slope = -384.0L / 5 + 96 * u;
    } else {
        f = 64.0L / 3 - 48 * u + 192 * u2 / 5 - 32 * u3 / 3 - 1 / (15 * u3);
        p = -16.0L / 5 + 1 / (15 * u) + 32 * u2 / 3 - 16 * u3 + 48 * u2 * u2 / 5 -
            32 * u2 * u3 / 15;
        slope = -48 / u + 384.0L / 5 - 32 * u + 1 / (5 * u2 * u3);
    }
    return (term){(double)(mass * f / (h * h * h)), (double)(-mass * p / h),
                  (double)(slope / (f * h * h))};
}

/* ---- The sum ---- */

/* Knuth's two-sum: `lost` gathers exactly what each addition rounds away. */
static void add(double value, double *sum, double *lost)
{
    const double next = *sum + value, taken = next - *sum;
    *lost += (*sum - (next - taken)) + (value - taken);
    *sum = next;
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

nbody_exact pentad_nbody_reference_sum(const nbody_sources *sources, const nbody_target *target)
{
    nbody_exact exact = {0};
    double lost[NBODY_SUMS] = {0};
    for (int64_t j = 0; j < sources->count; j++) {
        const double mass = nbody_source_row(sources, SOURCE_MASS)[j];
        if (j == target->self || mass == 0) continue;
        double d[3];
        for (int axis = 0; axis < 3; axis++)
            d[axis] = nbody_source_row(sources, SOURCE_POSITION + axis)[j] - target->position[axis];
        const double distance2 = dot(d, d), own = nbody_source_row(sources, SOURCE_SOFTENING)[j];
        const double softening = own > target->softening ? own : target->softening;
        const term t = sources->law == NBODY_SPLINE ? spline(mass, distance2, softening)
                                                    : plummer(mass, distance2, softening);

        for (int axis = 0; axis < 3; axis++) add(t.pull * d[axis], &exact.sums[axis], &lost[axis]);
        add(sources->move ? t.depth * t.depth / mass : t.depth, &exact.sums[NBODY_POTENTIAL],
            &lost[NBODY_POTENTIAL]);
        exact.magnitude +=
            t.pull * (distance2 >= DBL_MIN ? sqrt(distance2) : hypot(hypot(d[0], d[1]), d[2]));
        if (!sources->move) continue;

        exact.sums[NBODY_TIDE] += t.pull;
        double w[3];
        for (int axis = 0; axis < 3; axis++)
            w[axis] = nbody_source_row(sources, SOURCE_VELOCITY + axis)[j] - target->velocity[axis];
        for (int axis = 0; axis < 3; axis++)
            add(t.pull * (w[axis] + t.steep * dot(d, w) * d[axis]), &exact.sums[NBODY_JERK + axis],
                &lost[NBODY_JERK + axis]);
        exact.jerk_magnitude += t.pull * (1 - t.steep * distance2) * sqrt(dot(w, w));
    }
    for (int c = 0; c < NBODY_SUMS; c++) exact.sums[c] += lost[c];
    return exact;
}

/* ---- The back end ---- */

static size_t work_bytes(const pentad_context *ctx, const nbody_system *system)
{
    (void)ctx;
    return sizeof(double) * STILL_SOURCE_ROWS * (size_t)nbody_source_stride(system->count);
}

static pentad_status sum_forces(pentad_context *ctx, const nbody_field *field)
{
    const nbody_share own = pentad_nbody_share(ctx, field, nbody_target_count(field));
    PENTAD_TRY(pentad_nbody_host_check(field));
    const nbody_sources sources = pentad_nbody_reference_sources(field, field->work);
    for (int64_t i = own.first; i < own.end; i++) {
        if (field->reports_progress)
            PENTAD_TRY(pentad_report_progress(ctx, (double)(i - own.first) /
                                                       (double)(own.end - own.first)));
        const nbody_target target = pentad_nbody_reference_target(field, i);
        const nbody_exact exact = pentad_nbody_reference_sum(&sources, &target);
        if (!nbody_store(field, i, exact.sums))
            return pentad_nbody_report_fault(nbody_force_fault(field, i));
    }
    return PENTAD_OK;
}

static void predict_sources(const nbody_hermite *hermite, int64_t begin, int64_t end, double now)
{
    for (int64_t slot = begin; slot < end; slot++)
        for (int axis = 0; axis < 3; axis++) hermite_predict_source(hermite, slot, axis, now);
}

static void sum_targets(const nbody_sources *sources, const nbody_target *targets, int count,
                        double (*sums)[NBODY_SUMS])
{
    for (int t = 0; t < count; t++) {
        const nbody_exact exact = pentad_nbody_reference_sum(sources, &targets[t]);
        memcpy(sums[t], exact.sums, sizeof exact.sums);
    }
}

static pentad_status take_blocks(pentad_context *ctx, const nbody_hermite *hermite,
                                 nbody_blocks *blocks)
{
    return pentad_nbody_host_take_blocks(ctx, hermite, blocks, predict_sources, sum_targets);
}

const pentad_nbody_kernels pentad_nbody_kernels_reference = {
    .work_bytes = work_bytes,
    .sum_forces = sum_forces,
    .check_single = pentad_nbody_host_check_single,
    .open_step = pentad_nbody_host_open_step,
    .close_step = pentad_nbody_host_close_step,
    .deposit = pentad_nbody_host_deposit,
    .take_blocks = take_blocks,
};
