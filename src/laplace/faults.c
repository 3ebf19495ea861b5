/* Says what a step found wrong, and where. */
#include <inttypes.h>
#include <stdio.h>

#include "laplace/plan.h"

static void fetch(const runner *run, const void *array, int32_t index, size_t size, void *item)
{
    pentad_run_copy(run, (const char *)array + (size_t)index * size, run->call->memory, item,
                    PENTAD_HOST, size);
}

static double fetch_number(const runner *run, const numbers *from, int32_t index)
{
    if (!from) return NAN;
    if (!from->data) return from->constant;

    union {
        double wide;
        float narrow;
    } item = {0};

    fetch(run, from->data, index, pentad_type_size(from->type), &item);
    return number_at(&(numbers){.data = &item, .type = from->type}, 0);
}

static pentad_status refuse_imbalance(const runner *run, const pentad_laplace *plan, int32_t cell)
{
    int32_t region = 0;
    region_total total = {0};
    if (plan->region) fetch(run, plan->region, cell, sizeof region, &region);
    fetch(run, plan->totals, region, sizeof total, &total);
    const long double net =
        ldexpl(net_of(&total), total.exponent - EXPONENT_BIAS - 31) * plan->unit;
    return pentad_fail(
        PENTAD_ERROR_DATA,
        "the region of %" PRId64
        " cell%s from %s is unbalanced: nothing holds it at a value, and its sources and inflows "
        "sum to %Lg, not 0; balance them, or hold a side or a cell",
        total.cells, total.cells == 1 ? "" : "s", pentad_laplace_indices(&plan->domain, cell).text,
        net);
}

static pentad_status refuse_face(const runner *run, const pentad_laplace *plan, int32_t cell,
                                 int side, const char *what, const numbers *values,
                                 const char *advice)
{
    const lattice *box = &plan->body.box;
    char name[48];
    snprintf(name, sizeof name, "the %s of side %s at cell ", what, pentad_laplace_side_name(side));
    const double value = fetch_number(run, values, index_on_side(box, place_of(box, cell), side));
    return pentad_laplace_refuse_value(&plan->domain, cell, name, value, advice);
}

static pentad_status refuse_short(const runner *run, const pentad_laplace *plan, int32_t cell,
                                  int side, const numbers *fixed)
{
    const int32_t other = cell_beyond(&plan->body.box, place_of(&plan->body.box, cell), side);
    const double value = fetch_number(run, fixed, cell),
                 other_value = fetch_number(run, fixed, other);
    return pentad_fail(PENTAD_ERROR_DATA,
                       "electrodes are shorted: fixed%s is %.15g and touches fixed%s, which is "
                       "%.15g; part them, or use the center rule for samples",
                       pentad_laplace_indices(&plan->domain, cell).text, value,
                       pentad_laplace_indices(&plan->domain, other).text, other_value);
}

static pentad_status refuse_load(const runner *run, const pentad_laplace *plan, int32_t cell,
                                 int kind, const loading *load)
{
    const pentad_laplace_domain *domain = &plan->domain;
    if (kind >= FAULT_SHORT) return refuse_short(run, plan, cell, kind - FAULT_SHORT, &load->fixed);
    if (kind >= FAULT_SIDE_VALUE)
        return refuse_face(run, plan, cell, kind - FAULT_SIDE_VALUE, "value",
                           &load->sides[kind - FAULT_SIDE_VALUE], "use a finite number");
    if (kind == FAULT_SOURCE)
        return pentad_laplace_refuse_value(
            domain, cell, "source", fetch_number(run, &load->source, cell), "use a finite number");
    return pentad_laplace_refuse_value(domain, cell, "fixed", fetch_number(run, &load->fixed, cell),
                                       kind == FAULT_NOT_FIXED ? "the domain leaves that cell free"
                                                               : "a fixed cell's value is finite");
}

static pentad_status refuse(const runner *run, const pentad_laplace *plan, int32_t cell, int kind,
                            fault_sources sources)
{
    const pentad_laplace_domain *domain = &plan->domain;
    static const char not_negative[] = "use a finite number, 0 or more";
    switch (kind) {
    case FAULT_CONDUCTIVITY:
        return pentad_laplace_refuse_value(domain, cell, "conductivity",
                                           fetch_number(run, sources.conductivity, cell),
                                           not_negative);
    case FAULT_WEAK_LINK:
        return pentad_fail(
            PENTAD_ERROR_DATA,
            "a face of cell %s conducts over 1e12 times less than the best; give "
            "what insulates a conductivity of 0, or narrow the range of conductivity or spacing",
            pentad_laplace_indices(domain, cell).text);
    case FAULT_WEAK_GROUND:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "a face of cell %s conducts over 1e30 times less than the best; give "
                           "what insulates a conductivity or transfer of 0",
                           pentad_laplace_indices(domain, cell).text);
    case FAULT_OVERFLOW:
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the load on cell %s would take u beyond 1e300; use larger units",
                           pentad_laplace_indices(domain, cell).text);
    case FAULT_IMBALANCE: return refuse_imbalance(run, plan, cell);
    default: break;
    }
    if (sources.load && (kind < FAULT_TRANSFER || kind >= FAULT_SIDE_VALUE))
        return refuse_load(run, plan, cell, kind, sources.load);
    const int side = kind - FAULT_TRANSFER;
    return refuse_face(run, plan, cell, side, "transfer", &plan->body.transfer[side], not_negative);
}

void pentad_laplace_refuse_faults(const runner *run, const pentad_laplace *plan, const tally *found,
                                  fault_sources sources)
{
    if (found->most[FIRST_FAULT] == -INFINITY) return;
    const int64_t key = (int64_t)-found->most[FIRST_FAULT];
    run->call->status =
        refuse(run, plan, (int32_t)(key / CELL_FAULTS), (int)(key % CELL_FAULTS), sources);
}
