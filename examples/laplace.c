/*
 * The capacitance of a square coaxial line whose inner side is half the outer. The corners make
 * the error fall as h^(4/3), so two grids extrapolate to the value that conformal mapping gives.
 */
#include <math.h>
#include <pentad/laplace.h>
#include <stdio.h>
#include <stdlib.h>

enum { FINEST = 512 };

static const double exact = 10.23409257;

static double volts[FINEST * FINEST], potential[FINEST * FINEST];

static void check(pentad_status status)
{
    if (status == PENTAD_OK) return;
    fprintf(stderr, "laplace: %s\n", pentad_last_error());
    exit(EXIT_FAILURE);
}

/* Over the vacuum's permittivity, on n x n cells. */
static double capacitance(pentad_context *ctx, int n)
{
    for (int y = 0; y < n; y++) {
        for (int x = 0; x < n; x++) {
            const bool is_inner = x >= n / 4 && x < 3 * n / 4 && y >= n / 4 && y < 3 * n / 4;
            volts[y * n + x] = is_inner ? 1 : NAN;
        }
    }
    const pentad_array fixed = pentad_matrix(volts, PENTAD_FLOAT64, n, n);
    const pentad_array u = pentad_matrix(potential, PENTAD_FLOAT64, n, n);

    pentad_laplace_domain domain;
    pentad_laplace_domain_init(&domain, sizeof domain);
    domain.rank = 2;
    domain.shape[0] = domain.shape[1] = n;
    domain.fixed = &fixed;
    for (int side = 0; side < 4; side++) domain.sides[side] = PENTAD_LAPLACE_CONDITION_DIRICHLET;

    pentad_laplace_load load; /* The sides keep their default value, 0. */
    pentad_laplace_load_init(&load, sizeof load);
    load.fixed = &fixed;

    pentad_laplace *plan;
    pentad_laplace_report report;
    pentad_laplace_report_init(&report, sizeof report);
    check(pentad_laplace_create(ctx, &domain, &plan));
    check(pentad_laplace_solve(plan, &load, NULL, NULL, &u, &report));
    pentad_laplace_destroy(plan);

    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    check(pentad_laplace_solve_verify(ctx, &domain, &load, NULL, &u, &verdict));
    printf("%d x %d cells: %.6f after %d iterations on %s; residual %.1e, %s\n", n, n,
           report.dissipation, report.iterations, pentad_context_device_name(ctx), verdict.error,
           verdict.passed ? "verified" : "FAILED");
    if (!verdict.passed) exit(EXIT_FAILURE);
    return report.dissipation;
}

int main(void)
{
    pentad_context *ctx;
    check(pentad_context_create(NULL, &ctx));
    const double coarse = capacitance(ctx, FINEST / 2), fine = capacitance(ctx, FINEST);
    pentad_context_destroy(ctx);

    const double limit = fine + (fine - coarse) / (pow(2, 4.0 / 3) - 1);
    printf("extrapolated %.5f\nexact        %.5f\n", limit, exact);
    return fabs(limit - exact) < 1e-4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
