/* The calls on one cell: spellings, text, family, vertex neighbours and discs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "globe.h"

enum { ANY = PENTAD_QTM_ANY_LEVEL };

static int64_t native(triangle t)
{
    return id_of_triangle(t, PENTAD_QTM_IDS_NATIVE);
}

static triangle numbered(int64_t row_major, int level)
{
    return triangle_of_id(row_major, level, PENTAD_QTM_IDS_ROW_MAJOR);
}

static triangle triangle_of(int64_t cell)
{
    return triangle_of_id(cell, pentad_qtm_cell_level(cell), PENTAD_QTM_IDS_NATIVE);
}

static const char *text_of(int64_t id, pentad_qtm_ids ids)
{
    char *text = test_memory(PENTAD_QTM_TEXT_SIZE, 1);
    const size_t length = pentad_qtm_cell_to_text(id, ids, text);
    assert_int_equal(length, strlen(text));
    return text;
}

static int64_t parsed(const char *text, pentad_qtm_ids ids)
{
    return pentad_qtm_cell_from_text(text, strlen(text), ids);
}

static const char *name_at(double latitude, double longitude, pentad_qtm_geometry geometry,
                           pentad_qtm_ids ids)
{
    const int64_t cell = pentad_qtm_cell_at(latitude, longitude, 5, geometry);
    return text_of(pentad_qtm_cell_convert(cell, ANY, PENTAD_QTM_IDS_NATIVE, ids), ids);
}

static void known_places_have_their_names(void **state)
{
    (void)state;
    assert_string_equal(
        name_at(51.4779, -0.0015, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_IDS_NATIVE),
        "0x1bfb000000000000");
    assert_string_equal(
        name_at(51.4779, -0.0015, PENTAD_QTM_GEOMETRY_EQUAL_AREA, PENTAD_QTM_IDS_ROW_MAJOR),
        "3296");
    assert_string_equal(
        name_at(51.4779, -0.0015, PENTAD_QTM_GEOMETRY_LINEAR, PENTAD_QTM_IDS_DUTTON), "413312");
    assert_string_equal(
        name_at(-33.8568, 151.2153, PENTAD_QTM_GEOMETRY_LINEAR, PENTAD_QTM_IDS_DUTTON), "603032");
    assert_string_equal(name_at(51.4779, -0.0015, PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_IDS_HTM),
                        "12678");
    assert_string_equal(name_at(-33.8568, 151.2153, PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_IDS_HTM),
                        "10006");
    assert_int_equal(parsed("N012012", PENTAD_QTM_IDS_HTM), 12678);
    assert_int_equal(parsed("S0", PENTAD_QTM_IDS_HTM), 8);
    assert_int_equal(parsed("1bfb000000000000", PENTAD_QTM_IDS_NATIVE), 0x1bfb000000000000);
}

static void spellings_follow_their_definitions_and_come_back(void **state)
{
    (void)state;
    for (int i = 0; i < 6000; i++) {
        const triangle t = i < 512 ? numbered(i, 3) : random_triangle(i % 30);
        const pentad_qtm_ids from = all_spellings[random_bits() % LENGTH(all_spellings)];
        for (size_t s = 0; s < LENGTH(all_spellings) && t.level <= finest_level(0, from); s++) {
            const pentad_qtm_ids to = all_spellings[s];
            const int level = from == PENTAD_QTM_IDS_ROW_MAJOR || i % 2 ? t.level : ANY;
            const int64_t id = pentad_qtm_cell_convert(spelled(t, from), level, from, to);
            if (t.level > finest_level(0, to)) {
                assert_int_equal(id, pentad_qtm_no_cell(to));
                continue;
            }
            assert_int_equal(id, spelled(t, to));
            assert_true(pentad_qtm_cell_is_valid(id, t.level, to));
            assert_int_equal(parsed(text_of(id, to), to), id);
        }
    }
}

static void what_is_no_id_is_neither_valid_nor_text(void **state)
{
    (void)state;
    for (size_t s = 0; s < LENGTH(all_spellings); s++) {
        const pentad_qtm_ids ids = all_spellings[s];
        const int64_t none = pentad_qtm_no_cell(ids);
        const int64_t bad[] = {none, -2, INT64_MIN, INT64_MAX, (int64_t)1 << 62};
        for (size_t k = 0; k < LENGTH(bad); k++) {
            for (int level = ANY; level <= PENTAD_QTM_MAX_LEVEL; level++)
                assert_false(pentad_qtm_cell_is_valid(bad[k], level, ids));
            assert_string_equal(text_of(bad[k], ids), "");
        }
        const char *texts[] = {"", "-1", "0x", "1x", "8 8", "1.5", "N4", "99999999999999999999999"};
        for (size_t k = 0; k < LENGTH(texts); k++) assert_int_equal(parsed(texts[k], ids), none);
        assert_false(pentad_qtm_cell_is_valid(spelled(numbered(2047, 4), ids), 3, ids));
    }
    assert_false(pentad_qtm_cell_is_valid(16, ANY, PENTAD_QTM_IDS_HTM));
    assert_false(pentad_qtm_cell_is_valid(5, ANY, PENTAD_QTM_IDS_ROW_MAJOR));
    assert_int_equal(parsed("14", PENTAD_QTM_IDS_DUTTON), 0);
    assert_int_equal(parsed("90", PENTAD_QTM_IDS_VGRID), 0);
    assert_int_equal(pentad_qtm_cell_from_text("4133", 2, PENTAD_QTM_IDS_DUTTON), 11 * 4 + 1);
}

/* How many of the child's corners are corners of the parent, and the rest must be midpoints. */
static int corners_kept(triangle parent, triangle child)
{
    int kept = 0, found = 0;
    for (int k = 0; k < 27; k++) {
        const corner a = corner_of(parent, k / 9), b = corner_of(parent, k / 3 % 3);
        const corner c = corner_of(child, k % 3);
        if (k / 9 > k / 3 % 3 || c.x != a.x + b.x || c.y != a.y + b.y || c.z != a.z + b.z) continue;
        found++;
        kept += k / 9 == k / 3 % 3;
    }
    assert_int_equal(found, 3);
    return kept;
}

static void four_children_quarter_their_parent(void **state)
{
    (void)state;
    for (int i = 0; i < 3000; i++) {
        const triangle t = random_triangle(i % PENTAD_QTM_MAX_LEVEL);
        int64_t children[4], range[2];
        assert_true(pentad_qtm_cell_children(native(t), children));
        for (int k = 0; k < 4; k++) {
            assert_int_equal(corners_kept(t, triangle_of(children[k])), k > 0);
            assert_int_equal(pentad_qtm_cell_parent(children[k], t.level), native(t));
            assert_true(k == 0 || children[k - 1] < children[k]);
        }
        int64_t first = native(t), last = first;
        for (int level = t.level; level <= PENTAD_QTM_MAX_LEVEL; level++) {
            assert_true(pentad_qtm_cell_descendants(native(t), level, range));
            assert_true(range[0] == first && range[1] == last);
            assert_int_equal(pentad_qtm_cell_parent(last, t.level), native(t));
            if (pentad_qtm_cell_children(first, children)) first = children[0];
            if (pentad_qtm_cell_children(last, children)) last = children[3];
        }
    }
}

static void assert_ring_of_neighbours(triangle t, int expected)
{
    int64_t ring[12], edges[3];
    assert_int_equal(pentad_qtm_cell_vertex_neighbors(native(t), ring), expected);
    assert_true(pentad_qtm_cell_neighbors(native(t), edges));
    int place_of[3] = {-1, -1, -1};
    for (int k = 0; k < expected; k++) {
        assert_in_range(shared_corners(t, triangle_of(ring[k])), 1, 2);
        assert_int_equal(
            shared_corners(triangle_of(ring[k]), triangle_of(ring[(k + 1) % expected])), 2);
        for (int earlier = 0; earlier < k; earlier++) assert_int_not_equal(ring[earlier], ring[k]);
        for (int edge = 0; edge < 3; edge++)
            if (ring[k] == edges[edge]) place_of[edge] = k;
    }
    for (int k = expected; k < 12; k++) assert_int_equal(ring[k], 0);

    /* Anticlockwise, the base of an upright cell comes before its right edge. */
    assert_int_equal(place_of[0], 0);
    assert_int_equal(place_of[2] < place_of[1], t.column % 2 == 0);
}

static void vertex_neighbours_are_the_ring_of_cells_that_share_a_corner(void **state)
{
    (void)state;
    for (int level = 0; level <= 3; level++) {
        for (int id = 0; id < 8 << 2 * level; id++) {
            int touching = -1;
            for (int other = 0; other < 8 << 2 * level; other++)
                touching += shared_corners(numbered(id, level), numbered(other, level)) > 0;
            assert_ring_of_neighbours(numbered(id, level), touching);
        }
    }
    for (int i = 0; i < 3000; i++) {
        const triangle t = random_triangle(4 + i % 26);
        bool is_at_vertex = false;
        for (int k = 0; k < 3; k++) {
            const corner c = corner_of(t, k);
            is_at_vertex |= !c.x + !c.y + !c.z == 2;
        }
        assert_ring_of_neighbours(t, is_at_vertex ? 10 : 12);
    }
}

static int compare_row_major(const void *a, const void *b)
{
    const int64_t x = id_of_triangle(triangle_of(*(const int64_t *)a), PENTAD_QTM_IDS_ROW_MAJOR);
    const int64_t y = id_of_triangle(triangle_of(*(const int64_t *)b), PENTAD_QTM_IDS_ROW_MAJOR);
    return (x > y) - (x < y);
}

/* Adds the cell's neighbours that are new, and gives the new count. */
static int64_t visit(int64_t cell, pentad_qtm_step step, int64_t *found, int64_t count,
                     int64_t room)
{
    int64_t next[12] = {0};
    if (step == PENTAD_QTM_STEP_EDGE)
        pentad_qtm_cell_neighbors(cell, next);
    else
        pentad_qtm_cell_vertex_neighbors(cell, next);
    for (int k = 0; k < 12 && next[k]; k++) {
        int64_t at = count - 1;
        while (at >= 0 && found[at] != next[k]) at--;
        if (at >= 0) continue;
        assert_true(count < room);
        found[count++] = next[k];
    }
    return count;
}

static void discs_are_breadth_first_searches(void **state)
{
    (void)state;
    for (int i = 0; i < 600; i++) {
        const int64_t cell = native(random_triangle(i % 3 ? i % 5 : (int)(random_bits() % 30)));
        const pentad_qtm_step step = i % 2 ? PENTAD_QTM_STEP_VERTEX : PENTAD_QTM_STEP_EDGE;
        const int steps = (int)(random_bits() % (i % 2 ? 10 : 26));
        const int64_t room = pentad_qtm_disc_size(steps, step);
        assert_int_equal(room, 1 + (i % 2 ? 12 : 3) * steps * (steps + 1) / 2);

        int64_t *expected = test_memory(room, sizeof *expected);
        expected[0] = cell;
        int64_t count = 1, visited = 0;
        for (int k = 0; k < steps; k++) {
            const int64_t inner = count;
            while (visited < inner) count = visit(expected[visited++], step, expected, count, room);
            qsort(expected + inner, (size_t)(count - inner), sizeof *expected, compare_row_major);
        }
        int64_t *disc = memset(test_memory(room, sizeof *disc), 1, (size_t)room * sizeof *disc);
        assert_int_equal(pentad_qtm_cell_disc(cell, steps, step, disc), count);
        assert_memory_equal(disc, expected, (size_t)room * sizeof *disc);
    }
}

static void bad_arguments_give_nothing_and_write_nothing(void **state)
{
    (void)state;
    const int64_t good = native(numbered(77, 4)), finest = native(random_triangle(29));
    int64_t ids[12] = {7};
    double numbers[6] = {7};
    const int64_t bad[] = {0, 2, -1, 0x1000000000000000, 0x4000000000000001};
    for (size_t k = 0; k < LENGTH(bad); k++) {
        assert_false(pentad_qtm_cell_center(bad[k], PENTAD_QTM_GEOMETRY_EQUAL_AREA, numbers));
        assert_false(pentad_qtm_cell_boundary(bad[k], PENTAD_QTM_GEOMETRY_EQUAL_AREA, 1, numbers));
        assert_true(isnan(pentad_qtm_cell_area(bad[k], PENTAD_QTM_GEOMETRY_EQUAL_AREA)));
        assert_int_equal(pentad_qtm_cell_parent(bad[k], 0), 0);
        assert_false(pentad_qtm_cell_children(bad[k], ids));
        assert_false(pentad_qtm_cell_descendants(bad[k], 29, ids));
        assert_false(pentad_qtm_cell_neighbors(bad[k], ids));
        assert_int_equal(pentad_qtm_cell_vertex_neighbors(bad[k], ids), 0);
        assert_int_equal(pentad_qtm_cell_disc(bad[k], 1, PENTAD_QTM_STEP_EDGE, ids), 0);
    }
    assert_int_equal(pentad_qtm_cell_at(90.1, 0, 3, PENTAD_QTM_GEOMETRY_EQUAL_AREA), 0);
    assert_int_equal(pentad_qtm_cell_at(0, 360.1, 3, PENTAD_QTM_GEOMETRY_WGS84), 0);
    assert_int_equal(pentad_qtm_cell_at(0, NAN, 3, PENTAD_QTM_GEOMETRY_HTM), 0);
    assert_int_equal(pentad_qtm_cell_at(0, 0, 30, PENTAD_QTM_GEOMETRY_LINEAR), 0);
    assert_int_equal(pentad_qtm_cell_at(0, 0, 25, PENTAD_QTM_GEOMETRY_HTM), 0);
    assert_false(pentad_qtm_cell_center(finest, PENTAD_QTM_GEOMETRY_HTM, numbers));
    assert_false(pentad_qtm_cell_boundary(good, PENTAD_QTM_GEOMETRY_LINEAR, 0, numbers));
    assert_false(pentad_qtm_cell_boundary(good, 0, PENTAD_QTM_MAX_SEGMENTS + 1, numbers));
    assert_int_equal(pentad_qtm_cell_parent(good, 5), 0);
    assert_int_equal(pentad_qtm_cell_parent(good, -1), 0);
    assert_false(pentad_qtm_cell_children(finest, ids));
    assert_false(pentad_qtm_cell_descendants(good, 3, ids));
    assert_false(pentad_qtm_cell_descendants(good, 30, ids));
    assert_int_equal(pentad_qtm_cell_disc(good, -1, PENTAD_QTM_STEP_EDGE, ids), 0);
    assert_int_equal(pentad_qtm_disc_size(PENTAD_QTM_MAX_STEPS + 1, PENTAD_QTM_STEP_EDGE), 0);
    assert_true(ids[0] == 7 && numbers[0] == 7);
}

/* They need no context, so one back end will do. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_places_have_their_names),
        cmocka_unit_test(spellings_follow_their_definitions_and_come_back),
        cmocka_unit_test(what_is_no_id_is_neither_valid_nor_text),
        cmocka_unit_test(four_children_quarter_their_parent),
        cmocka_unit_test(vertex_neighbours_are_the_ring_of_cells_that_share_a_corner),
        cmocka_unit_test(discs_are_breadth_first_searches),
        cmocka_unit_test(bad_arguments_give_nothing_and_write_nothing),
    };
    char *arguments[] = {argv[0], "reference", argc > 2 ? argv[2] : "*"};
    return run_on_every_backend(tests, LENGTH(arguments), arguments);
}
