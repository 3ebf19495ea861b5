/* A transmission line's modes, from the energy of its field with and without the dielectrics. */
#include "core/array.h"
#include "core/verify.h"
#include "laplace/plain_network.h"

enum { DRIVEN, EVEN, MODES };

static const double speed_of_light = 299792458, vacuum_permittivity = 8.8541878128e-12;

/* What a cross-section holds. */
typedef struct survey {
    bool has_live, has_negative, has_ground;
    double least_permittivity, largest_permittivity;
} survey;

typedef struct line {
    pentad_context *ctx;
    pentad_laplace_options options;
    int solves, solves_done;
    const pentad_array *volts[MODES]; /* Only a coupler has even ones. */
    const pentad_array *u;            /* The caller's, until the first solve has filled it. */
    const pentad_array *checked_u;    /* In float64, if the solves are verified. */
    pentad_verification tally;
    pentad_laplace_impedance_report report;
    bool fell_short;
} line;

void pentad_laplace_impedance_report_init(pentad_laplace_impedance_report *report, size_t size)
{
    const pentad_laplace_impedance_report empty = {0};
    pentad_export_struct(report, size, &empty, sizeof empty);
}

static bool is_grounded(pentad_laplace_condition side)
{
    return side == PENTAD_LAPLACE_CONDITION_DIRICHLET || side == PENTAD_LAPLACE_CONDITION_GHOST;
}

static pentad_status check_section(const pentad_laplace_domain *section, const pentad_array *u)
{
    if (section->rank != 2)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "the section has rank %d; use 2", section->rank);
    if (!section->fixed)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "fixed is NULL; mark the conductors in it");
    for (int side = 0; side < PENTAD_LAPLACE_SIDES; side++)
        if (section->sides[side] == PENTAD_LAPLACE_CONDITION_ROBIN)
            return pentad_fail(PENTAD_ERROR_ARGUMENT,
                               "side %s is Robin; a line's are insulated, periodic or grounded",
                               pentad_laplace_side_name(side));
    PENTAD_TRY(pentad_laplace_check_result(section, u, "u"));
    PENTAD_TRY(pentad_check_apart(u, "u", section->fixed, "fixed"));
    return pentad_check_apart(u, "u", section->conductivity.array, "conductivity");
}

/* The solver lets samples of different values touch, and electrodes touch a side. */
static pentad_status check_for_short(const plain_network *net, int64_t cell, double volts)
{
    const pentad_laplace_domain *section = net->domain;
    for (int side = 0; side < net->sides; side++) {
        const int64_t other = plain_cell_beyond(net, cell, side);
        if (other < 0 && is_grounded(section->sides[side]) && volts != 0)
            return pentad_fail(PENTAD_ERROR_DATA,
                               "a short: the conductor at %g V in cell %s touches the grounded "
                               "side %s; leave a gap",
                               volts, pentad_laplace_indices(section, cell).text,
                               pentad_laplace_side_name(side));
        const double beyond = other < 0 ? NAN : plain_value(&net->fixed_values, other);
        if (other < cell && !isnan(beyond) && beyond != volts)
            return pentad_fail(PENTAD_ERROR_DATA,
                               "a short: the conductor at %g V in cell %s touches the one at %g V "
                               "in %s; leave a gap",
                               volts, pentad_laplace_indices(section, cell).text, beyond,
                               pentad_laplace_indices(section, other).text);
    }
    return PENTAD_OK;
}

static pentad_status survey_cell(const plain_network *net, int64_t cell, survey *found)
{
    const pentad_laplace_domain *section = net->domain;
    const double volts = plain_value(&net->fixed_values, cell);
    if (isnan(volts) || section->fixed_rule == PENTAD_LAPLACE_FIXED_RULE_CENTER) {
        const double permittivity = plain_value(&net->conductivity, cell);
        if (permittivity == 0)
            return pentad_laplace_refuse_value(section, cell, "permittivity", 0,
                                               "use a number above 0");
        found->least_permittivity = fmin(found->least_permittivity, permittivity);
        found->largest_permittivity = fmax(found->largest_permittivity, permittivity);
    }
    if (isnan(volts)) return PENTAD_OK;
    if (volts != 0 && fabs(volts) != 1)
        return pentad_laplace_refuse_value(section, cell, "fixed", volts,
                                           "a conductor is 1, 0 or -1");
    found->has_live |= volts > 0;
    found->has_ground |= volts == 0;
    found->has_negative |= volts < 0;
    return check_for_short(net, cell, volts);
}

static pentad_status survey_section(const plain_network *net, survey *found)
{
    *found = (survey){.least_permittivity = INFINITY};
    for (int side = 0; side < net->sides; side++)
        found->has_ground |= is_grounded(net->domain->sides[side]);
    for (int64_t cell = 0; cell < net->cells; cell++) PENTAD_TRY(survey_cell(net, cell, found));
    if (!found->has_live)
        return pentad_fail(PENTAD_ERROR_DATA, "the line has no live conductor; put one at 1 V");
    if (!found->has_ground && !found->has_negative)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the line has no return; add a conductor at 0 V, or ground a side");
    return PENTAD_OK;
}

static pentad_status verify_solve(line *job, const pentad_laplace_domain *domain,
                                  const pentad_laplace_load *load)
{
    pentad_verification verdict = pentad_tally_begin(0);
    PENTAD_TRY(pentad_laplace_solve_verify(job->ctx, domain, load, &job->options, job->checked_u,
                                           &verdict));
    /* Each solve has its own bound, so the worst is the one that is highest against it. */
    const int64_t checked = job->tally.checked + verdict.checked;
    if (isnan(verdict.error) || verdict.error / verdict.bound > job->tally.error / job->tally.bound)
        job->tally = verdict;
    job->tally.checked = checked;
    return job->u ? pentad_array_copy(job->ctx, job->checked_u, job->u) : PENTAD_OK;
}

static pentad_status solve_mode(line *job, pentad_laplace *plan,
                                const pentad_laplace_domain *domain, int mode, double *energy)
{
    const pentad_laplace_load load = {.size = sizeof load, .fixed = job->volts[mode]};
    pentad_laplace_report solved = {.size = sizeof solved};
    const double share = 1.0 / job->solves, begin = share * job->solves_done++;
    const pentad_span whole = pentad_narrow_progress(job->ctx, begin, begin + share);
    pentad_status status = pentad_laplace_solve(plan, &load, NULL, &job->options,
                                                job->checked_u ? job->checked_u : job->u, &solved);
    if (status == PENTAD_ERROR_NOT_CONVERGED) {
        job->fell_short = true;
        status = PENTAD_OK;
    }
    if (status == PENTAD_OK && job->checked_u) status = verify_solve(job, domain, &load);
    job->ctx->progress_span = whole;

    job->u = NULL;
    job->report.iterations += solved.iterations;
    job->report.residual = fmax(job->report.residual, solved.residual);
    *energy = solved.dissipation / domain->spacing[PENTAD_LAPLACE_AXIS_Z];
    return status;
}

static pentad_status solve_modes(line *job, const pentad_laplace_domain *domain, double *energies)
{
    pentad_laplace *plan;
    pentad_status status = pentad_laplace_create(job->ctx, domain, &plan);
    for (int mode = 0; mode < MODES && job->volts[mode] && status == PENTAD_OK; mode++)
        status = solve_mode(job, plan, domain, mode, &energies[mode]);
    pentad_laplace_destroy(plan);
    return status;
}

/* From the capacitances with and without the dielectrics, over the vacuum's permittivity. */
static pentad_laplace_mode mode_of(double filled, double empty)
{
    const double admittance = speed_of_light * vacuum_permittivity;
    return (pentad_laplace_mode){.impedance = 1 / (admittance * sqrt(filled) * sqrt(empty)),
                                 .capacitance = vacuum_permittivity * filled,
                                 .inductance = 1 / (speed_of_light * admittance * empty),
                                 .velocity = speed_of_light * sqrt(empty / filled),
                                 .effective_permittivity = filled / empty};
}

static pentad_status find_modes(line *job, const pentad_laplace_domain *section,
                                const survey *found)
{
    /* A single dielectric leaves the potential as it is in a vacuum. */
    const bool is_mixed = found->least_permittivity < found->largest_permittivity;
    job->report.conductors = job->volts[EVEN] ? 2 : 1;
    job->solves = job->report.conductors * (is_mixed ? 2 : 1);
    double filled[MODES] = {NAN, NAN}, empty[MODES] = {NAN, NAN};
    if (is_mixed) PENTAD_TRY(solve_modes(job, section, filled));
    pentad_laplace_domain vacuum = *section;
    vacuum.conductivity = (pentad_laplace_values){.constant = 1};
    PENTAD_TRY(solve_modes(job, &vacuum, empty));

    /* A coupler's energy is that of two conductors, and a two-wire line's that of 2 V. */
    const double share = !found->has_negative ? 1 : found->has_ground ? 0.5 : 0.25;
    pentad_laplace_mode *modes[] = {&job->report.driven, &job->report.even};
    for (int mode = 0; mode < MODES; mode++) {
        if (!is_mixed) filled[mode] = found->largest_permittivity * empty[mode];
        *modes[mode] = mode_of(share * filled[mode], share * empty[mode]);
    }
    return PENTAD_OK;
}

static void analyse(pentad_call *call, line job, const pentad_laplace_domain *section,
                    pentad_laplace_impedance_report *report, pentad_verification *verification)
{
    const pentad_laplace_load load = {.size = sizeof load, .fixed = section->fixed};
    const plain_network net = pentad_plain_network(call, section, &load);
    survey found;
    if (call->status == PENTAD_OK) call->status = survey_section(&net, &found);
    if (call->status != PENTAD_OK) return;

    pentad_array even_volts, checked_u;
    if (found.has_negative && found.has_ground) {
        even_volts = pentad_call_scratch_like(call, PENTAD_HOST, section->fixed, PENTAD_FLOAT32);
        for (int64_t cell = 0; cell < net.cells && call->status == PENTAD_OK; cell++)
            ((float *)even_volts.data)[cell] = (float)fabs(plain_value(&net.fixed_values, cell));
        job.volts[EVEN] = &even_volts;
    }
    if (verification) {
        checked_u = pentad_call_scratch_like(call, PENTAD_HOST, section->fixed, PENTAD_FLOAT64);
        job.checked_u = &checked_u;
    }
    if (call->status == PENTAD_OK) call->status = find_modes(&job, section, &found);
    if (call->status != PENTAD_OK) return;

    pentad_export_struct(report, report->size, &job.report, sizeof job.report);
    if (verification) pentad_tally_end(&job.tally, verification);
    if (job.fell_short) call->status = PENTAD_ERROR_NOT_CONVERGED;
}

pentad_status pentad_laplace_impedance(pentad_context *ctx, const pentad_laplace_domain *section,
                                       const pentad_laplace_options *options, const pentad_array *u,
                                       pentad_laplace_impedance_report *report,
                                       pentad_verification *verification)
{
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(section);
    pentad_laplace_domain domain;
    line job = {.ctx = ctx, .u = u};
    PENTAD_TRY(pentad_laplace_take_domain(section, &domain));
    PENTAD_TRY(check_section(&domain, u));
    PENTAD_TRY(pentad_laplace_take_options(options, &job.options));
    PENTAD_REQUIRE(report);
    PENTAD_TRY(pentad_laplace_check_report(report->size, "pentad_laplace_impedance_report_init"));
    if (verification) PENTAD_TRY(pentad_check_report(verification));
    job.volts[DRIVEN] = domain.fixed;
    job.tally = pentad_tally_begin(job.options.residual);

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    analyse(&call, job, &domain, report, verification);
    return pentad_call_end(&call);
}
