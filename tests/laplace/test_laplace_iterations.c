/* Hard problems take few iterations. The counts are those of a float64 prototype, to 1e-8. */
#include "boxes.h"

enum { SPARE_ITERATIONS = 3 };

typedef enum grid_size { SMALL_SHEET, LARGE_SHEET, VOLUME } grid_size;

static void drive_along_x(box *b)
{
    set_side(b, X_LOW, PENTAD_LAPLACE_CONDITION_DIRICHLET, 1);
    set_side(b, X_HIGH, PENTAD_LAPLACE_CONDITION_DIRICHLET, 0);
}

static void poisson(box *b)
{
    set_all_sides(b, PENTAD_LAPLACE_CONDITION_DIRICHLET);
    set_balanced_source(b);
}

static void three_plates(box *b)
{
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        const bool is_within = at.y >= b->rows / 4 && at.y < 3 * b->rows / 4 &&
                               at.z >= b->pages / 4 && at.z <= 3 * b->pages / 4;
        for (int plate = 1; plate <= 3; plate++)
            if (is_within && at.x == plate * b->columns / 4) fixed_values(b)[cell] = plate - 2;
    }
}

static void fix_at_random(box *b, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        fixed_values(b)[random_bits() % (uint64_t)b->cells] = random_uniform(-1, 1);
}

static void twelve_points(box *b)
{
    fix_at_random(b, 12);
}

static void scattered_samples(box *b)
{
    b->domain.fixed_rule = PENTAD_LAPLACE_FIXED_RULE_CENTER;
    fix_at_random(b, b->cells / 50);
}

static void porous(box *b)
{
    const double *pores = blobs(b, 2, b->pages > 1 ? 0.25 : 0.6);
    for (int64_t cell = 0; cell < b->cells; cell++) conductivities(b)[cell] = pores[cell];
    drive_along_x(b);
}

static void set_rectangle(const box *b, double *values, position from, position to, double value)
{
    for (int64_t y = from.y; y < to.y; y++)
        for (int64_t x = from.x; x < to.x; x++) values[y * b->columns + x] = value;
}

/* Rooms of 4 x 4 cells between walls of one, joined by a random depth-first walk. */
static void maze(box *b)
{
    enum { ROOM = 4, PITCH = ROOM + 1 };

    static const position steps[] = {{PITCH, 0, 0}, {0, PITCH, 0}, {-PITCH, 0, 0}, {0, -PITCH, 0}};
    const position last = {(b->columns / PITCH - 1) * PITCH, (b->rows / PITCH - 1) * PITCH, 0};
    b->domain.conductivity.constant = 0;
    double *k = conductivities(b);
    position *path = test_memory(b->cells / PITCH, sizeof *path);
    for (int64_t depth = 0; depth >= 0;) {
        const position here = path[depth];
        position open[LENGTH(steps)];
        uint64_t count = 0;
        for (size_t j = 0; j < LENGTH(steps); j++) {
            const position next = {here.x + steps[j].x, here.y + steps[j].y, 0};
            const bool is_inside =
                next.x >= 0 && next.y >= 0 && next.x <= last.x && next.y <= last.y;
            if (is_inside && k[next.y * b->columns + next.x] == 0) open[count++] = next;
        }
        if (count == 0) {
            depth--;
            continue;
        }
        const position next = path[++depth] = open[random_bits() % count];
        const bool is_forward = next.x + next.y > here.x + here.y;
        const position high = is_forward ? next : here;
        set_rectangle(b, k, is_forward ? here : next, (position){high.x + ROOM, high.y + ROOM, 0},
                      1);
    }
    set_rectangle(b, fixed_values(b), (position){0, 0, 0}, (position){ROOM, ROOM, 0}, 1);
    set_rectangle(b, fixed_values(b), last, (position){last.x + ROOM, last.y + ROOM, 0}, 0);
}

static void inclusions(box *b)
{
    const double *inside = blobs(b, 3, b->pages > 1 ? 0.12 : 0.3);
    for (int64_t cell = 0; cell < b->cells; cell++)
        conductivities(b)[cell] = inside[cell] > 0 ? 1e6 : 1;
    drive_along_x(b);
}

static void checkerboard(box *b)
{
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        conductivities(b)[cell] = (at.x / 13 + at.y / 13 + at.z / 13) % 2 ? 1e6 : 1;
    }
    drive_along_x(b);
}

static void six_decades(box *b)
{
    for (int64_t cell = 0; cell < b->cells; cell++)
        conductivities(b)[cell] = pow(10, random_uniform(0, 6));
    drive_along_x(b);
}

static void anisotropy(box *b)
{
    b->domain.spacing[PENTAD_LAPLACE_AXIS_X] = 0.1;
    poisson(b);
}

static const struct {
    const char *name;
    void (*build)(box *b);
    int iterations[3]; /* By grid_size; 0 if there is no such problem. */
} problems[] = {
    {"Poisson", poisson, {7, 9, 9}},
    {"pure Neumann", set_balanced_source, {6, 6, 6}},
    {"three plates", three_plates, {9, 8, 9}},
    {"12 point electrodes", twelve_points, {8, 8, 7}},
    {"2% of cells fixed", scattered_samples, {8, 8, 8}},
    {"porous", porous, {8, 9, 12}},
    {"maze", maze, {10, 10, 0}},
    {"1e6 inclusions", inclusions, {7, 10, 9}},
    {"1e6 checkerboard", checkerboard, {7, 7, 7}},
    {"six decades", six_decades, {25, 31, 20}},
    {"anisotropy 100:1", anisotropy, {13, 15, 11}},
};

static void check_iterations(pentad_context *ctx, grid_size size)
{
    static const int64_t shapes[][3] = {{0, 194, 250}, {0, 777, 1000}, {90, 77, 100}};
    int too_slow = 0;
    for (size_t k = 0; k < LENGTH(problems); k++) {
        const int expected = problems[k].iterations[size];
        if (expected == 0) continue;
        box *b = new_box(ctx, shapes[size][0], shapes[size][1], shapes[size][2]);
        problems[k].build(b);
        solved(b);
        print_message("%-20s %2d iterations, against %2d\n", problems[k].name, b->report.iterations,
                      expected);
        assert_true(b->report.iterations > 0);
        too_slow += b->report.iterations > expected + SPARE_ITERATIONS;
    }
    assert_int_equal(too_slow, 0);
}

static void small_sheets_take_few_iterations(void **state)
{
    check_iterations(context_for_long_solve(state), SMALL_SHEET);
}

static void large_sheets_take_few_iterations(void **state)
{
    check_iterations(context_for_long_solve(state), LARGE_SHEET);
}

static void volumes_take_few_iterations(void **state)
{
    check_iterations(context_for_long_solve(state), VOLUME);
}

/* Coarse levels must not tie an inclusion that a side holds to one that is loose. */
static void inclusions_at_a_held_side_cost_no_more_iterations(void **state)
{
    box *b = new_box(context_for_long_solve(state), 0, 777, 500);
    inclusions(b);
    solved(b);
    assert_at_most(b->report.iterations, 10);
}

/* Sixteen times the cells take two more levels, and one to spare, if each level has a quarter. */
static void levels_of_uneven_media_shrink_as_a_grid_does(void **state)
{
    void (*const media[])(box *b) = {porous, inclusions, six_decades};
    pentad_context *ctx = context_for_long_solve(state);
    for (size_t k = 0; k < LENGTH(media); k++) {
        box *small = new_box(ctx, 0, 125, 125), *large = new_box(ctx, 0, 500, 500);
        media[k](small);
        media[k](large);
        solved(small);
        solved(large);
        assert_at_most(large->report.levels, small->report.levels + 3);
    }
}

/* Their nodes soon lie in a block each, and must not then be joined from end to end. */
static void thin_diagonal_wires_take_few_iterations(void **state)
{
    box *b = new_box(context_for_long_solve(state), 0, 400, 600);
    for (int64_t cell = 0; cell < b->cells; cell++) {
        const position at = position_of(b, cell);
        conductivities(b)[cell] = (at.x + at.y) % 7 < 2;
    }
    drive_along_x(b);
    solved(b);
    assert_at_most(b->report.iterations, 15);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_sheets_take_few_iterations),
        cmocka_unit_test(large_sheets_take_few_iterations),
        cmocka_unit_test(volumes_take_few_iterations),
        cmocka_unit_test(inclusions_at_a_held_side_cost_no_more_iterations),
        cmocka_unit_test(levels_of_uneven_media_shrink_as_a_grid_does),
        cmocka_unit_test(thin_diagonal_wires_take_few_iterations),
    };
    return run_on_every_backend(tests, argc, argv);
}
