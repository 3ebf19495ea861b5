/*
 * Jacobi sweeps of a square plate with cold edges. It starts as one arch of a sine each way, which
 * keeps its shape and shrinks by cos(pi / (n + 1)) in every sweep.
 */
#include <math.h>
#include <pentad/laplace.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 511, SWEEPS = 2000 };

static double before[N][N], after[N][N];

static void check(pentad_status status)
{
    if (status == PENTAD_OK) return;
    fprintf(stderr, "laplace: %s\n", pentad_last_error());
    exit(EXIT_FAILURE);
}

int main(void)
{
    const double angle = acos(-1) / (N + 1);
    for (int y = 0; y < N; y++)
        for (int x = 0; x < N; x++) before[y][x] = sin((y + 1) * angle) * sin((x + 1) * angle);
    const pentad_array grid = pentad_matrix(before, PENTAD_FLOAT64, N, N);
    const pentad_array result = pentad_matrix(after, PENTAD_FLOAT64, N, N);

    pentad_context *ctx;
    check(pentad_context_create(NULL, &ctx));
    check(pentad_laplace_relax(ctx, &grid, SWEEPS, &result));
    printf("%d sweeps of %d x %d cells on %s\n", SWEEPS, N, N, pentad_context_device_name(ctx));
    printf("centre %.12f\ntheory %.12f\n", after[N / 2][N / 2], pow(cos(angle), SWEEPS));

    pentad_verification report;
    pentad_verification_init(&report, sizeof report);
    check(pentad_laplace_relax_verify(ctx, &grid, SWEEPS, &result, &report));
    printf("%s: %lld cells against the reference\n", report.passed ? "verified" : "FAILED",
           (long long)report.checked);

    pentad_context_destroy(ctx);
    return report.passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
