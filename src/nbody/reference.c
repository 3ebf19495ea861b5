#include "nbody/reference.h"

#include "nbody/body.h"
#include "nbody/host.h"

static double rounded(const nbody_system *system, double x)
{
    if (!system->single) return x;
    int exponent;
    const float fraction = (float)frexp(x, &exponent);
    return ldexp(fraction, exponent);
}

void pentad_nbody_reference_sources(const nbody_field *field, nbody_source *sources)
{
    const nbody_system *system = &field->system;
    for (int64_t i = 0; i < system->count; i++) {
        sources[i] = (nbody_source){.mass = rounded(system, field->masses[i])};
        for (int axis = 0; axis < system->dimensions; axis++)
            sources[i].position[axis] =
                rounded(system, field->positions[i * system->dimensions + axis]);
    }
}

/* Knuth's two-sum: `lost` gathers exactly what each addition rounds away. */
static void add(double term, double *sum, double *lost)
{
    const double next = *sum + term, taken = next - *sum;
    *lost += (*sum - (next - taken)) + (term - taken);
    *sum = next;
}

nbody_exact pentad_nbody_reference_sum(const nbody_system *system, const nbody_source *sources,
                                       int64_t body)
{
    nbody_exact exact = {0};
    double lost[NBODY_COMPONENTS] = {0};
    for (int64_t j = 0; j < system->count; j++) {
        if (j == body || sources[j].mass == 0) continue;
        double d[3];
        for (int axis = 0; axis < 3; axis++)
            d[axis] = sources[j].position[axis] - sources[body].position[axis];
        const double distance2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        const double softened2 = distance2 + system->softening * system->softening;
        const double potential = sources[j].mass / sqrt(softened2), pull = potential / softened2;

        for (int axis = 0; axis < 3; axis++) add(pull * d[axis], &exact.sums[axis], &lost[axis]);
        add(potential, &exact.sums[NBODY_POTENTIAL], &lost[NBODY_POTENTIAL]);
        exact.magnitude +=
            pull * (distance2 >= DBL_MIN ? sqrt(distance2) : hypot(hypot(d[0], d[1]), d[2]));
    }
    for (int c = 0; c < NBODY_COMPONENTS; c++) exact.sums[c] += lost[c];
    return exact;
}

static size_t work_bytes(const pentad_context *ctx, const nbody_system *system)
{
    (void)ctx;
    return sizeof(nbody_source) * (size_t)system->count;
}

static pentad_status sum_forces(pentad_context *ctx, const nbody_field *field)
{
    const int64_t count = field->system.count;
    PENTAD_TRY(pentad_nbody_host_check(field));
    pentad_nbody_reference_sources(field, field->work);
    for (int64_t i = 0; i < count; i++) {
        if (field->reports_progress)
            PENTAD_TRY(pentad_report_progress(ctx, (double)i / (double)count));
        const nbody_exact exact = pentad_nbody_reference_sum(&field->system, field->work, i);
        if (!nbody_store(field, i, exact.sums))
            return pentad_nbody_report_fault(nbody_force_fault(field, i));
    }
    return PENTAD_OK;
}

const pentad_nbody_kernels pentad_nbody_kernels_reference = {
    .work_bytes = work_bytes,
    .sum_forces = sum_forces,
    .check_single = pentad_nbody_host_check_single,
    .open_step = pentad_nbody_host_open_step,
    .close_step = pentad_nbody_host_close_step,
    .deposit = pentad_nbody_host_deposit,
};
