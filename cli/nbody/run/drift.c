#include "nbody/run/drift.h"

#include <math.h>

/* The one body that has mass, among others; or NULL. */
static const double *lone_mass(const bodies *b)
{
    const double *found = NULL;
    for (int64_t row = 0; row < b->count; row++) {
        if (b->rows[row][BODY_M] == 0) continue;
        if (found) return NULL;
        found = b->rows[row];
    }
    return b->count > 1 ? found : NULL;
}

/* Of unit masses in the frame of `centre`, which feels no force. */
static energy tracers_energy(const bodies *b, const double *centre)
{
    energy tracers = {0};
    for (int64_t row = 0; row < b->count; row++) {
        for (int value = BODY_VX; value <= BODY_VZ; value++) {
            const double speed = b->rows[row][value] - centre[value];
            tracers.kinetic += speed * speed / 2;
        }
        tracers.potential += b->potentials[row];
    }
    return tracers;
}

/* In the frame of the centre of mass. */
static energy internal_energy(const bodies *b, energy total)
{
    energy internal = {.potential = total.potential};
    for (int value = BODY_VX; value <= BODY_VZ; value++) {
        double mass = 0, momentum = 0;
        for (int64_t row = 0; row < b->count; row++) {
            mass += b->rows[row][BODY_M];
            momentum += b->rows[row][BODY_M] * b->rows[row][value];
        }
        for (int64_t row = 0; row < b->count && mass > 0; row++) {
            const double speed = b->rows[row][value] - momentum / mass;
            internal.kinetic += b->rows[row][BODY_M] * speed * speed / 2;
        }
    }
    return internal;
}

static energy watched_energy(int64_t kind, const bodies *b, energy total)
{
    const double *centre = lone_mass(b);
    if (centre) return tracers_energy(b, centre);
    return kind == DRIFT_INTERNAL ? internal_energy(b, total) : total;
}

static double magnitudes_of(energy e)
{
    return e.kinetic + fabs(e.potential);
}

void drift_begin(energy_drift *drift, const bodies *b, energy e)
{
    const double within = magnitudes_of(internal_energy(b, e));
    const bool is_fast = e.potential != 0 && magnitudes_of(e) > 3 * within;
    int64_t kind = lone_mass(b) ? DRIFT_OF_TRACERS : is_fast ? DRIFT_INTERNAL : DRIFT_OF_TOTAL;

    const energy watched = watched_energy(kind, b, e);
    const double sum = watched.kinetic + watched.potential;
    const bool is_near_zero = fabs(sum) < 1e-3 * magnitudes_of(watched);
    if (is_near_zero && kind == DRIFT_OF_TOTAL) kind = DRIFT_NEAR_ZERO;
    *drift = (energy_drift){.initial = e.kinetic + e.potential,
                            .kind = kind,
                            .reference = sum,
                            .scale = is_near_zero ? magnitudes_of(watched) : fabs(sum)};
}

double drift_measure(energy_drift *drift, const bodies *b, energy e)
{
    const energy watched = watched_energy(drift->kind, b, e);
    const double change = watched.kinetic + watched.potential - drift->reference;
    const double error = change == 0 ? 0 : fabs(change) / drift->scale;
    if (error > drift->worst) {
        drift->worst = error;
        drift->worst_time = b->time;
    }
    return error;
}

/* What no sound use of the integrator comes near. */
static double large_drift(pentad_nbody_integrator integrator)
{
    if (integrator == PENTAD_NBODY_INTEGRATOR_ADAPTIVE) return 1e-6;
    return integrator == PENTAD_NBODY_INTEGRATOR_HERMITE ? 1e-3 : 1e-2;
}

static const char *remedy(pentad_nbody_integrator integrator, bool is_softened)
{
    switch (integrator) {
    case PENTAD_NBODY_INTEGRATOR_LEAPFROG:
        return is_softened ? "shorten --dt, or raise --softening"
                           : "shorten --dt; for close encounters give --softening, or use "
                             "--integrator hermite or adaptive";
    case PENTAD_NBODY_INTEGRATOR_HERMITE: return "lower --eta, or raise --softening";
    case PENTAD_NBODY_INTEGRATOR_ADAPTIVE: return "lower --step-tolerance, or raise --softening";
    default: return "use --integrator leapfrog, or shorten --dt";
    }
}

const char *drift_warning(const energy_drift *drift, const pentad_nbody_stepping *stepping,
                          double tolerance, const bodies *b)
{
    if (drift->worst <= large_drift(stepping->integrator)) return NULL;
    /* The multipole method's errors are in the forces, and in the potentials that measure them. */
    const bool may_be_the_method = drift->worst < 10 * tolerance;
    return cli_format("the energy had drifted by %.3g %% at time %.6g; %s%s", 100 * drift->worst,
                      drift->worst_time, may_be_the_method ? "lower --tolerance, or " : "",
                      remedy(stepping->integrator, bodies_softening(b).most > 0));
}

void drift_report(const energy_drift *drift, const bodies *b, double error)
{
    int64_t tracers = 0;
    for (int64_t row = 0; row < b->count; row++) tracers += b->rows[row][BODY_M] == 0;
    if (tracers > 0 && drift->kind != DRIFT_OF_TRACERS)
        report_note("the energy error says nothing of the %s; check those with shorter steps",
                    cli_counted(tracers, "massless tracer"));
    if (drift->kind == DRIFT_INTERNAL)
        report_note("the whole system moves fast, so the energy error is that in the frame of its "
                    "centre of mass");
    if (drift->kind == DRIFT_NEAR_ZERO)
        report_note("the energy starts near 0, so its error is relative to kinetic + |potential|");
    if (drift->kind == DRIFT_OF_TRACERS)
        report_note("only one body has mass, so the energy error is that of the others' orbits "
                    "about it, per unit mass");
    report_line("energy at the start %.12g: a relative change of %.2g", drift->initial, error);
    report_value("initial_energy", report_number(drift->initial));
    report_value("energy_error", report_number(error));
}
