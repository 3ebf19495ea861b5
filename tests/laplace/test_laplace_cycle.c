/*
 * Conjugate gradients converge even over a faulty cycle, only later. So the tuned cycles are held
 * to the reference's after one iteration, where u is a multiple of the cycle's own answer.
 */
#include "boxes.h"

enum { UNIFORM, GENTLE, POROUS, MEDIA };

/* AVX-512's reciprocals are good to 2^-14, and float32's roundings add less than that again. */
static const double bound = 0x1p-13;

static const double *after_one_iteration(const box *b, pentad_context *ctx)
{
    box *once = test_memory(1, sizeof *once);
    *once = *b;
    once->ctx = ctx;
    once->u = *filled_cells(b, 0);
    once->options.max_iterations = 1;
    once->options.residual = 1e-30;
    assert_fails(try_to_solve(once), PENTAD_ERROR_NOT_CONVERGED, "1 iteration");
    return once->u.data;
}

static void compare_cycles(pentad_context *ctx, pentad_context *reference, const int64_t shape[3],
                           int medium, bool is_periodic)
{
    box *b = new_box(ctx, shape[0], shape[1], shape[2]);
    set_all_sides(b, is_periodic ? PENTAD_LAPLACE_CONDITION_PERIODIC
                                 : PENTAD_LAPLACE_CONDITION_DIRICHLET);
    const double *pores = medium == POROUS ? blobs(b, 1, 0.8) : NULL;
    for (int64_t cell = 0; cell < b->cells; cell++) {
        /* Electrodes keep u rough, so that no smooth part of it hides a local fault. */
        if (medium != UNIFORM || is_periodic) fixed_values(b)[cell] = random_bits() % 100 ? NAN : 0;
        if (medium == GENTLE) conductivities(b)[cell] = random_uniform(1, 2);
        if (pores) conductivities(b)[cell] = pores[cell] * 1e3 + 1;
        sources(b)[cell] = random_normal();
    }
    assert_at_most(relative_difference(after_one_iteration(b, ctx),
                                       after_one_iteration(b, reference), b->cells),
                   bound);
}

static void compare_on(void **state, const int64_t (*shapes)[3], size_t count)
{
    pentad_context *ctx = context_or_skip(state),
                   *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    if (backend_under_test() == PENTAD_BACKEND_REFERENCE) skip();
    for (size_t k = 0; k < count; k += small_cases_only() ? 7 : 1)
        for (int medium = UNIFORM; medium < MEDIA; medium++)
            compare_cycles(ctx, reference, shapes[k], medium, (k + (size_t)medium) % 2);
}

/* The GPU's tiles advance by 52 or 56 columns and 20 or 24 rows, and the CPU's vectors by 4 to 16.
 */
static void sheets_straddle_tiles_and_vectors(void **state)
{
    static const int64_t shapes[][3] = {
        {0, 48, 112}, {0, 20, 52},  {0, 21, 53}, {0, 24, 56}, {0, 25, 57}, {0, 82, 105},
        {0, 96, 104}, {0, 79, 111}, {0, 8, 200}, {0, 200, 8}, {0, 7, 150}, {0, 150, 15},
        {0, 40, 16},  {0, 41, 17},  {0, 38, 32}, {0, 39, 33}, {0, 600, 1}, {0, 2, 500}};
    compare_on(state, shapes, LENGTH(shapes));
}

static void volumes_straddle_bands_and_vectors(void **state)
{
    static const int64_t shapes[][3] = {{20, 6, 18},  {9, 12, 16}, {10, 11, 33},
                                        {41, 22, 20}, {2, 30, 31}, {30, 1, 30}};
    compare_on(state, shapes, LENGTH(shapes));
}

/* These fill an H100 with the taller tiles, and still end on the same level as the reference. */
static void large_sheets_straddle_tall_tiles(void **state)
{
    static const int64_t shapes[][3] = {{0, 364, 392}, {0, 393, 365}};
    pentad_context *ctx = gpu_or_skip(state),
                   *reference = extra_context(PENTAD_BACKEND_REFERENCE, 0);
    for (size_t k = 0; k < LENGTH(shapes); k++)
        for (int medium = UNIFORM; medium <= GENTLE; medium++)
            compare_cycles(ctx, reference, shapes[k], medium, k == 0 && medium == GENTLE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sheets_straddle_tiles_and_vectors),
        cmocka_unit_test(volumes_straddle_bands_and_vectors),
        cmocka_unit_test(large_sheets_straddle_tall_tiles),
    };
    return run_on_every_backend(tests, argc, argv);
}
