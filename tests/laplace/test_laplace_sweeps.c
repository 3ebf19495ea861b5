/* The sweeps against mathematics, and each back end against the reference. */
#include <float.h>
#include <math.h>

#include "grids.h"

static void check_grid(pentad_context *ctx, const pentad_array *grid, int64_t sweeps)
{
    const pentad_array got = relaxed(ctx, grid, sweeps);
    const pentad_array wanted = relaxed_by_reference(grid, grid->type, sweeps);
    assert_same_bits(ctx, &got, &wanted, sweeps);
}

static void check_shape(pentad_context *ctx, int64_t rows, int64_t columns, int64_t sweeps)
{
    FOR_EACH_PRECISION(type)
    {
        const pentad_array grid = random_grid(type, rows, columns);
        check_grid(ctx, &grid, sweeps);
    }
}

/* ---- Mathematics ---- */

static void check_eigenmode(pentad_context *ctx, pentad_type type, int rows, int columns,
                            int arches_down, int arches_across)
{
    const int sweeps = 25;
    const double down = M_PI * arches_down / (rows + 1),
                 across = M_PI * arches_across / (columns + 1);
    const pentad_array mode = zero_grid(type, rows, columns);
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            set_cell(&mode, y, x,
                     sin(M_PI * ((y + 1) * arches_down % (2 * rows + 2)) / (rows + 1)) *
                         sin(M_PI * ((x + 1) * arches_across % (2 * columns + 2)) / (columns + 1)));

    /* A sweep rounds twice and magnifies no error. The factor's power loses as much again. */
    const double bound = 2 * sweeps * (type == PENTAD_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
    const double factor = pow((cos(down) + cos(across)) / 2, sweeps);
    const pentad_array got = relaxed(ctx, &mode, sweeps);
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++)
            assert_at_most(fabs(cell(&got, y, x) - factor * cell(&mode, y, x)), bound);
}

static void eigenmodes_decay_by_their_eigenvalues(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    FOR_EACH_PRECISION(type)
    {
        check_eigenmode(ctx, type, 70, 101, 1, 1);
        check_eigenmode(ctx, type, 70, 101, 7, 12);
        check_eigenmode(ctx, type, 70, 101, 69, 98); /* Nearly a chequerboard: it changes sign. */
        check_eigenmode(ctx, type, 3, 40, 1, 2);
    }
}

static double binomial(int n, int k)
{
    double ways = k >= 0 && k <= n;
    for (int j = 1; j <= k; j++) ways = ways * (n - j + 1) / j;
    return ways;
}

/* Turned by 45 degrees, a walk on the grid is two independent walks on a line. */
static void a_point_spreads_as_a_random_walk(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int side = 71, middle = side / 2, steps = 20;
    const pentad_array point = zero_grid(PENTAD_FLOAT64, side, side);
    set_cell(&point, middle, middle, pow(4, steps));
    const pentad_array got = relaxed(ctx, &point, steps);
    for (int y = -middle; y <= middle; y++) {
        for (int x = -middle; x <= middle; x++) {
            const double walks = (steps + x + y) % 2 ? 0
                                                     : binomial(steps, (steps + x + y) / 2) *
                                                           binomial(steps, (steps + x - y) / 2);
            assert_true(cell(&got, middle + y, middle + x) == walks);
        }
    }
}

static void opposite_neighbours_are_added_first(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const float cross[3][3] = {{0, 0x1p30F, 0}, {1, 0, 3}, {0, -0x1p30F, 0}};
    const pentad_array grid = pentad_matrix(cross, PENTAD_FLOAT32, 3, 3);
    const pentad_array got = relaxed(ctx, &grid, 1);
    assert_true(cell(&got, 1, 1) == 1); /* Any other order loses the 1 or the 3. */
}

/* ---- The same bits ---- */

static void small_and_thin_grids_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t sides[] = {1, 3, 33, 2, 7, 8, 9, 15, 16, 17, 31, 32, 63, 64, 65};
    const size_t count = small_cases_only() ? 3 : LENGTH(sides);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) check_shape(ctx, sides[i], sides[j], 5);
        const int64_t length = (small_cases_only() ? 13000 : 26000) / sides[i];
        const int64_t sweeps = small_cases_only() ? 2 : 53;
        check_shape(ctx, sides[i], length, sweeps);
        check_shape(ctx, length, sides[i], sweeps);
    }
}

/* The edge falls at every distance from the seam between two of the GPU's strips or tiles. */
static void every_width_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t columns = 65; columns <= 260; columns += small_cases_only() ? 103 : 1)
        check_shape(ctx, small_cases_only() ? 21 : 65 + columns % 50, columns, 17);
}

static void grids_of_many_tiles_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    check_shape(ctx, 66, 1025, 1);
    if (small_cases_only()) return;
    static const int64_t widths[] = {511, 512, 513, 928, 929, 1023, 1024, 1025, 1856, 1857};
    for (size_t k = 0; k < LENGTH(widths); k++) check_shape(ctx, 67, widths[k], 48);
    check_shape(ctx, 1201, 1300, 17);
    check_shape(ctx, 9001, 131, 17);
}

static void every_number_of_sweeps_matches_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int64_t sweeps = 0; sweeps <= 50; sweeps += small_cases_only() ? 51 : 1) {
        check_shape(ctx, 67, 196, sweeps);
        check_shape(ctx, 67, 197, sweeps);
        check_shape(ctx, 40, 600, sweeps);
    }
    if (small_cases_only()) return;
    check_shape(ctx, 50, 41, 2500);
    check_shape(ctx, 2, 13000, 1601);
}

static void subnormals_and_signed_zeros_match_the_reference(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    FOR_EACH_PRECISION(type)
    {
        const double least = type == PENTAD_FLOAT32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
        for (int64_t rows = 5; rows <= 70; rows += 65) {
            const pentad_array faint = zero_grid(type, rows, 80), zeros = zero_grid(type, rows, 80);
            for (int64_t y = 0; y < rows; y++) {
                for (int64_t x = 0; x < 80; x++) {
                    set_cell(&faint, y, x,
                             least * round(random_uniform(-1, 1) * pow(1.25, (double)x)));
                    set_cell(&zeros, y, x, -0.0);
                }
            }
            check_grid(ctx, &faint, 9);
            check_grid(ctx, &zeros, 2);

            const pentad_array got = relaxed(ctx, &faint, 1);
            assert_int_equal(fpclassify(cell(&got, 2, 40) * (DBL_TRUE_MIN / least)), FP_SUBNORMAL);
        }
    }
}

static void the_largest_values_allowed_do_not_overflow(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    FOR_EACH_PRECISION(type)
    {
        const double largest = type == PENTAD_FLOAT32 ? FLT_MAX / 4 : DBL_MAX / 4;
        const pentad_array grid = zero_grid(type, 70, 70);
        for (int64_t k = 0; k < 70 * 70; k++) set_cell(&grid, k / 70, k % 70, -largest);
        const pentad_array got = relaxed(ctx, &grid, 9);
        assert_true(cell(&got, 35, 35) == -largest);
        check_grid(ctx, &grid, 9);
    }
}

static void any_number_of_threads_gives_the_same_bits(void **state)
{
    context_or_skip(state);
    const int64_t sweeps = small_cases_only() ? 2 : 49;
    const int most_threads = backend_under_test() == PENTAD_BACKEND_CPU ? 16 : 1;
    FOR_EACH_PRECISION(type)
    {
        const pentad_array grid = random_grid(type, 301, 1100);
        const pentad_array wanted = relaxed_by_reference(&grid, type, sweeps);
        for (int threads = 1; threads <= most_threads; threads += 3) {
            pentad_context *ctx = extra_context(backend_under_test(), threads);
            const pentad_array got = relaxed(ctx, &grid, sweeps);
            assert_same_bits(ctx, &got, &wanted, sweeps);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eigenmodes_decay_by_their_eigenvalues),
        cmocka_unit_test(a_point_spreads_as_a_random_walk),
        cmocka_unit_test(opposite_neighbours_are_added_first),
        cmocka_unit_test(small_and_thin_grids_match_the_reference),
        cmocka_unit_test(every_width_matches_the_reference),
        cmocka_unit_test(grids_of_many_tiles_match_the_reference),
        cmocka_unit_test(every_number_of_sweeps_matches_the_reference),
        cmocka_unit_test(subnormals_and_signed_zeros_match_the_reference),
        cmocka_unit_test(the_largest_values_allowed_do_not_overflow),
        cmocka_unit_test(any_number_of_threads_gives_the_same_bits),
    };
    return run_on_every_backend(tests, argc, argv);
}
