/* Solving one Gauss-Radau step, judging its length, and finding where it ends. */
#include <float.h>
#include <math.h>

#include "nbody/adaptive.h"

/* ---- Solving ---- */

enum {
    MOST_SWEEPS = 32,
    MOST_SOURCES_TOGETHER = 512, /* Beyond this, threads repay taking each pair twice. */
    PAIRS_PER_TASK = 1 << 14
};

/* Shares of a body's strength. What the sweeps leave has a bias, so it must be far below an ulp. */
#define NEGLIGIBLE_ERROR 1e-19
#define ROUNDING_OF_A_PULL (8 * DBL_EPSILON)
#define WORST_ROUNDING 1e-12 /* With many terms, or in a pair that moves fast as a whole. */

pentad_status pentad_adaptive_for_targets(const adaptive_system *system, int64_t count,
                                          pentad_range_task task, void *user)
{
    if (count * system->sources <= PAIRS_PER_TASK) {
        task(user, 0, count, 0);
        return PENTAD_OK;
    }
    /* Nobody knows how many sweeps are left, so reports only give a chance to cancel. */
    const pentad_span whole = pentad_narrow_progress(system->ctx, 0, 0);
    const pentad_status status = pentad_parallel_for_watched(
        system->ctx, count, pentad_ceil_div(PAIRS_PER_TASK, system->sources), task, user);
    system->ctx->progress_span = whole;
    return status;
}

typedef struct targets {
    const adaptive_system *system;
    int64_t first;
} targets;

static void pull_on_targets(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const targets *t = user;
    t->system->kernels->pull_on(t->system, t->first + begin, t->first + end);
}

static pentad_status sum_pulls(const adaptive_system *system)
{
    targets rest = {system, 0};
    if (system->kernels->pull_together && system->sources <= MOST_SOURCES_TOGETHER) {
        system->kernels->pull_together(system);
        rest.first = system->sources;
    }
    return pentad_adaptive_for_targets(system, system->count - rest.first, pull_on_targets, &rest);
}

/* Whether some body is so deep in a softened core that its strength far exceeds its pull. */
static bool strengths_mislead(const adaptive_system *system)
{
    const double core = 1.01 * system->largest_softening;
    for (int64_t i = 0; i < system->count && core > 0; i++) {
        const adaptive_body *body = &system->bodies[i];
        if (body->sums[ADAPTIVE_STRENGTH][0] < core * body->sums[ADAPTIVE_STIFFNESS][0])
            return true;
    }
    return false;
}

pentad_status pentad_adaptive_solve(const adaptive_system *system, double step, bool *is_solved)
{
    *is_solved = false;
    double previous = 0;
    for (int sweep = 0; sweep < MOST_SWEEPS && !*is_solved; sweep++) {
        system->kernels->place(system, step);
        PENTAD_TRY(sum_pulls(system));
        const double change = system->kernels->adopt(system);
        if (isnan(change)) break;

        /* The next change would be smaller by the ratio of the last two. */
        const bool has_stalled = change == 0 || (sweep > 0 && change >= previous);
        const bool is_close = change <= ROUNDING_OF_A_PULL ||
                              (sweep > 1 && change * change <= NEGLIGIBLE_ERROR * previous);
        *is_solved =
            change <= WORST_ROUNDING && (has_stalled || (is_close && !strengths_mislead(system)));
        previous = change;
    }
    return PENTAD_OK;
}

/* ---- The length of a step ---- */

#define MOST_GROWTH 4.0
#define MOST_SHRINKAGE 16.0
#define MOST_EXCESS 2.0  /* Of an accepted step over the length that its time scale asks for. */
#define TAIL_MARGIN 32.0 /* A step aims this far below the bound, so that few are refused. */

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double seventh_root(double x)
{
    return pow(x, 1.0 / 7);
}

/* A circular orbit's term in s^7 is (step / time scale)^7 / 7!, and that is made `tolerance`. */
static double seventh_power_of_step(double tolerance)
{
    return 5040 * tolerance;
}

double pentad_adaptive_bound(double tolerance)
{
    return larger(tolerance, WORST_ROUNDING);
}

double pentad_adaptive_first_length(const adaptive_system *system, double tolerance)
{
    double stiffness = 0;
    for (int64_t i = 0; i < system->count; i++)
        stiffness = larger(stiffness, system->bodies[i].sums[ADAPTIVE_STIFFNESS][0]);
    const double frequency = sqrt(system->gravity) * sqrt(stiffness);
    return seventh_root(seventh_power_of_step(tolerance)) / frequency / MOST_EXCESS;
}

/* The largest, over the bodies, of the squares of two numbers that grow with the step. */
typedef struct strain {
    double pace2; /* The step over the time scale. */
    double tail2; /* The last Chebyshev term over the strength. */
} strain;

/*
 * Pham, Rein and Spiegel (2024) take the time scale as sqrt(2 a^2 / (a'^2 + a a'')). Here the
 * strength stands for a, since it does not vanish where pulls cancel. It is large deep in a
 * softened core, where the stiffness gives the time scale instead.
 */
static strain strain_of(const adaptive_system *system, double step)
{
    strain worst = {0};
    for (int64_t i = 0; i < system->count; i++) {
        const adaptive_body *body = &system->bodies[i];
        double readings[3][RADAU_NODES], squares[RADAU_NODES] = {0};
        system->kernels->transform(&pentad_radau_readings, body->path.pull, readings);
        const double scale = 1 / (body->sums[ADAPTIVE_STRENGTH][RADAU_NODES - 1] + DBL_MIN);
        for (int axis = 0; axis < 3; axis++)
            for (int k = RADAU_JERK; k <= RADAU_TAIL; k++)
                squares[k] += (scale * readings[axis][k]) * (scale * readings[axis][k]);

        const double by_change = (squares[RADAU_JERK] + sqrt(squares[RADAU_SNAP])) / 2;
        const double by_stiffness =
            system->gravity * step * (step * body->sums[ADAPTIVE_STIFFNESS][RADAU_NODES - 1]);
        worst.pace2 = larger(worst.pace2, larger(by_change, by_stiffness));
        worst.tail2 = larger(worst.tail2, squares[RADAU_TAIL]);
    }
    return worst;
}

/*
 * The time scale sets most steps. The tail sees what that misses: a light body that passes fast,
 * or a kink of the spline. Both pace^7 and the tail go as the 7th power of the step.
 */
adaptive_verdict pentad_adaptive_judge(const adaptive_system *system, double step, double tolerance)
{
    const strain worst = strain_of(system, step);
    const double pace7 = worst.pace2 * worst.pace2 * worst.pace2 * sqrt(worst.pace2);
    const double tail = sqrt(worst.tail2) / pentad_adaptive_bound(tolerance);
    const double excess =
        seventh_root(larger(pace7 / seventh_power_of_step(tolerance), TAIL_MARGIN * tail));
    return (adaptive_verdict){.is_accepted = excess <= MOST_EXCESS && tail <= 1,
                              .next_step =
                                  step / fmin(larger(excess, 1 / MOST_GROWTH), MOST_SHRINKAGE)};
}

/* ---- The end of a step ---- */

void pentad_adaptive_finish(const adaptive_system *system, const adaptive_path *path, double step,
                            adaptive_phase *end)
{
    const double kick = system->gravity * step;
    double readings[3][RADAU_NODES];
    system->kernels->transform(&pentad_radau_readings, path->pull, readings);
    for (int axis = 0; axis < 3; axis++) {
        const adaptive_sum x = path->start.position[axis], v = path->start.velocity[axis];
        const double *read = readings[axis];
        end->position[axis] = adaptive_add(x, step * (v.high + kick * read[RADAU_DRIFT]),
                                           step * (v.low + kick * read[RADAU_DRIFT_LOW]));
        end->velocity[axis] = adaptive_add(v, kick * read[RADAU_KICK], kick * read[RADAU_KICK_LOW]);
    }
}
