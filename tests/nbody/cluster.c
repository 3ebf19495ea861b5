#include "cluster.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const pentad_type both_precisions[2] = {PENTAD_FLOAT32, PENTAD_FLOAT64};

cluster empty_cluster(int64_t count, int dimensions)
{
    cluster c = {.count = count, .dimensions = dimensions};
    pentad_nbody_options_init(&c.options, sizeof c.options);
    c.x = test_memory(count * dimensions, sizeof(double));
    c.v = test_memory(count * dimensions, sizeof(double));
    c.a = test_memory(count * dimensions, sizeof(double));
    c.m = test_memory(count, sizeof(double));
    c.phi = test_memory(count, sizeof(double));
    c.positions = pentad_matrix(c.x, PENTAD_FLOAT64, count, dimensions);
    c.velocities = pentad_matrix(c.v, PENTAD_FLOAT64, count, dimensions);
    c.accelerations = pentad_matrix(c.a, PENTAD_FLOAT64, count, dimensions);
    c.masses = pentad_vector(c.m, PENTAD_FLOAT64, count);
    c.potentials = pentad_vector(c.phi, PENTAD_FLOAT64, count);
    return c;
}

cluster random_cluster(int64_t count, int dimensions)
{
    const cluster c = empty_cluster(count, dimensions);
    for (int64_t k = 0; k < count * dimensions; k++) {
        c.x[k] = random_normal();
        c.v[k] = 0.3 * random_normal();
    }
    for (int64_t body = 0; body < count; body++)
        c.m[body] = random_uniform(0.1, 1.9) / (double)count;
    return c;
}

void soften(cluster *c, softening_law law, double largest)
{
    c->options.kernel =
        law == PLUMMER_EACH ? PENTAD_NBODY_KERNEL_PLUMMER : PENTAD_NBODY_KERNEL_SPLINE;
    c->options.softening = law == SPLINE_COMMON ? largest : 0;
    c->options.softenings = NULL;
    if (law == SPLINE_COMMON) return;

    double *each = test_memory(c->count, sizeof *each);
    for (int64_t body = 0; body < c->count; body++)
        each[body] = body % 5 == 4 ? 0 : random_uniform(0, largest);
    pentad_array *view = test_memory(1, sizeof *view);
    *view = pentad_vector(each, PENTAD_FLOAT64, c->count);
    c->options.softenings = view;
}

void make_tracers(const cluster *c, int64_t stride)
{
    for (int64_t body = 0; body < c->count; body++)
        c->m[body] *= body % stride == stride / 2 ? (double)stride : 0;
}

int64_t tiled_count(void)
{
    if (backend_under_test() == PENTAD_BACKEND_CUDA) return 3100;
    return backend_under_test() == PENTAD_BACKEND_CPU && !small_cases_only() ? 2066 : 530;
}

bool tiles_are_slow(void)
{
    return small_cases_only() && backend_under_test() == PENTAD_BACKEND_CUDA;
}

pentad_status compute_forces(pentad_context *ctx, const cluster *c, bool with_potential)
{
    for (int64_t k = 0; k < c->count * c->dimensions; k++) c->a[k] = NAN;
    for (int64_t body = 0; body < c->count; body++) c->phi[body] = NAN;

    pentad_nbody *plan = NULL;
    assert_ok(pentad_nbody_create(ctx, c->count, c->dimensions, &c->options, &plan));
    const pentad_status status = pentad_nbody_forces(
        plan, &c->positions, &c->masses, &c->accelerations, with_potential ? &c->potentials : NULL);
    pentad_nbody_destroy(plan);
    return status;
}

pentad_verification verify_forces(pentad_context *ctx, const cluster *c, bool with_potential)
{
    pentad_nbody *plan = NULL;
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(pentad_nbody_create(ctx, c->count, c->dimensions, &c->options, &plan));
    assert_ok(pentad_nbody_forces_verify(plan, &c->positions, &c->masses, &c->accelerations,
                                         with_potential ? &c->potentials : NULL, &report));
    pentad_nbody_destroy(plan);
    return report;
}

void assert_forces_within_bound(pentad_context *ctx, const cluster *c, bool with_potential)
{
    assert_ok(compute_forces(ctx, c, with_potential));
    const pentad_verification report = verify_forces(ctx, c, with_potential);
    const double bound = c->options.precision == PENTAD_FLOAT32 ? 2e-6 : 1e-14;
    if (!(report.error <= bound) || !report.passed)
        fail_msg("%" PRId64 " bodies in %dD, %s: body %" PRId64 " has error %.3g", c->count,
                 c->dimensions, pentad_type_name(c->options.precision), report.worst, report.error);
}

pentad_nbody_stepping stepping_of(pentad_nbody_integrator integrator, double time_step)
{
    pentad_nbody_stepping stepping;
    pentad_nbody_stepping_init(&stepping, sizeof stepping);
    stepping.integrator = integrator;
    stepping.time_step = time_step;
    return stepping;
}

pentad_nbody_simulation *start_stepping(pentad_context *ctx, const cluster *c,
                                        const pentad_nbody_stepping *stepping)
{
    pentad_nbody_simulation *simulation = NULL;
    assert_ok(pentad_nbody_simulation_create(ctx, &c->positions, &c->velocities, &c->masses,
                                             stepping, &c->options, &simulation));
    return simulation;
}

pentad_status try_simulation(pentad_context *ctx, const cluster *c,
                             pentad_nbody_integrator integrator, double time_step,
                             pentad_nbody_simulation **out)
{
    const pentad_nbody_stepping stepping = stepping_of(integrator, time_step);
    return pentad_nbody_simulation_create(ctx, &c->positions, &c->velocities, &c->masses, &stepping,
                                          &c->options, out);
}

pentad_nbody_simulation *start_simulation(pentad_context *ctx, const cluster *c,
                                          pentad_nbody_integrator integrator, double time_step)
{
    const pentad_nbody_stepping stepping = stepping_of(integrator, time_step);
    return start_stepping(ctx, c, &stepping);
}

cluster present_state(pentad_nbody_simulation *simulation, const cluster *c)
{
    cluster now = empty_cluster(c->count, c->dimensions);
    now.options = c->options;
    memcpy(now.m, c->m, (size_t)c->count * sizeof *c->m);
    assert_ok(pentad_nbody_simulation_state(simulation, &now.positions, &now.velocities));
    return now;
}

void assert_same_state(const cluster *a, const cluster *b)
{
    const size_t bytes = (size_t)(a->count * a->dimensions) * sizeof(double);
    assert_memory_equal(a->x, b->x, bytes);
    assert_memory_equal(a->v, b->v, bytes);
}

double total_energy(pentad_nbody_simulation *simulation)
{
    double kinetic = NAN, potential = NAN;
    assert_ok(pentad_nbody_simulation_energy(simulation, &kinetic, &potential));
    return kinetic + potential;
}

pentad_verification verify_state(pentad_nbody_simulation *simulation, const cluster *state)
{
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    assert_ok(
        pentad_nbody_simulation_verify(simulation, &state->positions, &state->velocities, &report));
    return report;
}
