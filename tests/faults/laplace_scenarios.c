#include <math.h>

#include "faults/trial.h"

enum { ROWS = 14, COLUMNS = 18 };

typedef struct problem {
    pentad_laplace_domain domain;
    pentad_laplace_load load;
    pentad_laplace_options options;
} problem;

/* Two small electrodes, at 1 and -1, between grounded sides. */
static problem two_wires(trial *t)
{
    double volts[ROWS][COLUMNS];
    for (int k = 0; k < ROWS * COLUMNS; k++) volts[k / COLUMNS][k % COLUMNS] = NAN;
    volts[7][5] = 1;
    volts[7][12] = -1;

    problem p;
    pentad_laplace_domain_init(&p.domain, sizeof p.domain);
    pentad_laplace_load_init(&p.load, sizeof p.load);
    pentad_laplace_options_init(&p.options, sizeof p.options);
    p.domain.rank = 2;
    p.domain.shape[0] = ROWS;
    p.domain.shape[1] = COLUMNS;
    p.domain.conductivity.array = random_input(t, 1, 4, PENTAD_FLOAT32, SHAPE(ROWS, COLUMNS));
    p.domain.fixed = given_input(t, pentad_matrix(volts, PENTAD_FLOAT64, ROWS, COLUMNS));
    p.domain.sides[PENTAD_LAPLACE_SIDE_Y_LOW] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    p.load.fixed = p.domain.fixed;
    p.options.residual = 1e-3;
    return p;
}

static void a_solve_from_a_guess(trial *t)
{
    problem p = two_wires(t);
    p.domain.sides[PENTAD_LAPLACE_SIDE_X_LOW] = PENTAD_LAPLACE_CONDITION_ROBIN;
    p.domain.transfer[PENTAD_LAPLACE_SIDE_X_LOW].array =
        random_input(t, 1, 2, PENTAD_INT8, SHAPE(ROWS));
    p.load.sides[PENTAD_LAPLACE_SIDE_X_LOW].array =
        random_input(t, 0, 1, PENTAD_FLOAT32, SHAPE(ROWS));
    p.load.source.array = random_input(t, -1, 1, PENTAD_FLOAT32, SHAPE(ROWS, COLUMNS));
    const pentad_array *u = output(t, PENTAD_FLOAT64, SHAPE(ROWS, COLUMNS));
    pentad_laplace *plan = NULL;
    pentad_laplace_report report;
    pentad_laplace_report_init(&report, sizeof report);
    ATTEMPT(t, pentad_laplace_create(t->ctx, &p.domain, &plan));
    ATTEMPT(t, pentad_laplace_solve(plan, &p.load, p.load.source.array, &p.options, u, &report));
    VERIFY(t, pentad_laplace_solve_verify(t->ctx, &p.domain, &p.load, &p.options, u, &t->verdict));
    NOTE(t, report.dissipation);
    pentad_laplace_destroy(plan);
}

/* It has several levels, and a mean to remove. */
static void a_solve_of_a_floating_volume(trial *t)
{
    pentad_laplace_domain domain;
    pentad_laplace_domain_init(&domain, sizeof domain);
    domain.rank = 3;
    domain.shape[0] = domain.shape[1] = domain.shape[2] = 13;
    pentad_laplace_load load;
    pentad_laplace_load_init(&load, sizeof load);
    for (int side = PENTAD_LAPLACE_SIDE_X_LOW; side <= PENTAD_LAPLACE_SIDE_X_HIGH; side++) {
        domain.sides[side] = PENTAD_LAPLACE_CONDITION_NEUMANN;
        load.sides[side].constant = side == PENTAD_LAPLACE_SIDE_X_LOW ? 1 : -1;
    }
    pentad_laplace_options options;
    pentad_laplace_options_init(&options, sizeof options);
    options.residual = 0.1;
    const pentad_array *u = output(t, PENTAD_FLOAT32, domain.rank, domain.shape);
    pentad_laplace *plan = NULL;
    ATTEMPT(t, pentad_laplace_create(t->ctx, &domain, &plan));
    ATTEMPT(t, pentad_laplace_solve(plan, &load, NULL, &options, u, NULL));
    pentad_laplace_destroy(plan);
}

static void a_flux_and_a_field(trial *t)
{
    const problem p = two_wires(t);
    const pentad_array *u = random_input(t, -1, 1, PENTAD_FLOAT32, SHAPE(ROWS, COLUMNS));
    const pentad_array *flux = output(t, PENTAD_FLOAT32, SHAPE(ROWS, COLUMNS, 2));
    const pentad_array *field = output(t, PENTAD_FLOAT64, SHAPE(ROWS, COLUMNS, 2));
    ATTEMPT(t, pentad_laplace_flux(t->ctx, &p.domain, &p.load, u, flux));
    ATTEMPT(t, pentad_laplace_field(t->ctx, &p.domain, &p.load, u, field));
}

static void a_tortuosity(trial *t)
{
    const pentad_array *pores = random_input(t, 0.6, 2, PENTAD_UINT8, SHAPE(5, 6, 7));
    const pentad_array *u = output(t, PENTAD_FLOAT32, SHAPE(5, 6, 7));
    pentad_laplace_tortuosity_options options;
    pentad_laplace_tortuosity_options_init(&options, sizeof options);
    options.tolerance = 0.1;
    pentad_laplace_tortuosity_report report;
    pentad_laplace_tortuosity_report_init(&report, sizeof report);
    ATTEMPT(t, pentad_laplace_tortuosity(t->ctx, pores, &options, u, &report));
    VERIFY(t, pentad_laplace_tortuosity_verify(t->ctx, pores, &options, &report, &t->verdict));
    NOTE(t, report.effective_conductivity);
}

static void the_modes_of_a_coupler(trial *t)
{
    problem p = two_wires(t);
    p.options.residual = 0.1;
    const pentad_array *u = output(t, PENTAD_FLOAT32, SHAPE(ROWS, COLUMNS));
    pentad_laplace_impedance_report report;
    pentad_laplace_impedance_report_init(&report, sizeof report);
    VERIFY(t, pentad_laplace_impedance(t->ctx, &p.domain, &p.options, u, &report, &t->verdict));
    NOTE(t, report.driven);
    NOTE(t, report.even);
}

static void jacobi_sweeps_apart_and_in_place(trial *t)
{
    const pentad_array *grid = random_input(t, -1, 1, PENTAD_FLOAT32, SHAPE(ROWS, COLUMNS));
    const pentad_array *swept = output(t, PENTAD_FLOAT64, SHAPE(ROWS, COLUMNS));
    ATTEMPT(t, pentad_laplace_relax(t->ctx, grid, 60, swept));
    VERIFY(t, pentad_laplace_relax_verify(t->ctx, grid, 60, swept, &t->verdict));
    ATTEMPT(t, pentad_laplace_relax(t->ctx, swept, 60, swept));
}

const scenario laplace_scenarios[] = {SCENARIO(a_solve_from_a_guess),
                                      SCENARIO(a_solve_of_a_floating_volume),
                                      SCENARIO(a_flux_and_a_field),
                                      SCENARIO(a_tortuosity),
                                      SCENARIO(the_modes_of_a_coupler),
                                      SCENARIO(jacobi_sweeps_apart_and_in_place),
                                      {0}};
