/* From cells to their neighbours, judged by the corners that they share on the octahedron. */
#include "mesh.h"

static bool has_corner(triangle t, corner wanted)
{
    for (int which = 0; which < 3; which++) {
        const corner c = corner_of(t, which);
        if (c.x == wanted.x && c.y == wanted.y && c.z == wanted.z) return true;
    }
    return false;
}

/* Each neighbour has both ends of its edge and not the corner opposite, and names the cell back. */
static void assert_true_neighbors(pentad_context *ctx, const int64_t *cells, int64_t count,
                                  int level, pentad_qtm_ids ids)
{
    static const int opposite_corner[] = {RIGHT_CORNER, LEFT_CORNER, APEX};
    const int64_t *neighbors = find_neighbors(ctx, cells, count, level, ids);
    const int64_t *theirs = find_neighbors(ctx, neighbors, 3 * count, level, ids);
    for (int64_t i = 0; i < count; i++) {
        const triangle cell = triangle_of_id(cells[i], level, ids);
        for (int edge = 0; edge < 3; edge++) {
            const triangle neighbor = triangle_of_id(neighbors[3 * i + edge], level, ids);
            for (int which = 0; which < 3; which++)
                if (has_corner(neighbor, corner_of(cell, which)) ==
                    (which == opposite_corner[edge]))
                    fail_msg("level %d, cell %lld, edge %d", level, (long long)cells[i], edge);
            const int64_t *back = theirs + 3 * (3 * i + edge);
            assert_int_equal((back[0] == cells[i]) + (back[1] == cells[i]) + (back[2] == cells[i]),
                             1);
        }
    }
}

static int64_t *random_cells(int64_t count, int level, pentad_qtm_ids ids)
{
    int64_t *cells = test_memory(count, sizeof *cells);
    for (int64_t i = 0; i < count; i++) cells[i] = id_of_triangle(random_triangle(level), ids);
    return cells;
}

static void known_cells_have_their_neighbors(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t cells[] = {3296, 5574, 0, 961, 3009};
    const int64_t expected[][3] = {{3295, 196, 3326},
                                   {5573, 5575, 5532},
                                   {3072, 1024, 2},
                                   {4095, 962, 5119},
                                   {2047, 3010, 7167}};
    assert_memory_equal(find_neighbors(ctx, cells, 5, 5, PENTAD_QTM_IDS_ROW_MAJOR), expected,
                        sizeof expected);
}

static void every_cell_to_level_8_shares_its_edges(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (int level = 0; level <= (small_cases_only() ? 3 : 8); level++) {
        const int64_t count = (int64_t)8 << 2 * level;
        int64_t *cells = test_memory(count, sizeof *cells);
        for (int64_t i = 0; i < count; i++) cells[i] = i;
        assert_true_neighbors(ctx, cells, count, level, PENTAD_QTM_IDS_ROW_MAJOR);
        for (int64_t i = 0; i < count; i++) cells[i] = (2 * i + 1) << (58 - 2 * level);
        assert_true_neighbors(ctx, cells, count, level, PENTAD_QTM_IDS_NATIVE);
    }
}

static void samples_to_level_29_share_their_edges(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const int64_t count = small_cases_only() ? 50 : 2000;
    for (int level = 9; level <= PENTAD_QTM_MAX_LEVEL; level++)
        for (size_t s = 0; s < LENGTH(spellings); s++)
            assert_true_neighbors(ctx, random_cells(count, level, spellings[s]), count, level,
                                  spellings[s]);
}

static void any_count_shares_its_edges(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t k = 0; k < LENGTH(ragged_counts); k++) {
        const int64_t count = ragged_counts[k];
        if (small_cases_only() && count > 2000) continue;
        for (size_t s = 0; s < LENGTH(spellings); s++)
            assert_true_neighbors(ctx, random_cells(count, 12, spellings[s]), count, 12,
                                  spellings[s]);
    }
}

static void native_ids_may_mix_their_levels(void **state)
{
    pentad_context *ctx = context_or_skip(state);

    enum { COUNT = PENTAD_QTM_MAX_LEVEL + 1 };

    int64_t cells[COUNT];
    for (int level = 0; level < COUNT; level++)
        cells[level] = id_of_triangle(random_triangle(level), PENTAD_QTM_IDS_NATIVE);
    const int64_t *found =
        find_neighbors(ctx, cells, COUNT, PENTAD_QTM_ANY_LEVEL, PENTAD_QTM_IDS_NATIVE);
    for (int level = 0; level < COUNT; level++, found += 3)
        assert_memory_equal(found,
                            find_neighbors(ctx, &cells[level], 1, level, PENTAD_QTM_IDS_NATIVE),
                            3 * sizeof *found);
}

static void no_cell_has_no_neighbors(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    for (size_t s = 0; s < LENGTH(spellings); s++) {
        const int64_t none = pentad_qtm_no_cell(spellings[s]);
        const int64_t expected[] = {none, none, none};
        assert_memory_equal(find_neighbors(ctx, &none, 1, 7, spellings[s]), expected,
                            sizeof expected);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_cells_have_their_neighbors),
        cmocka_unit_test(every_cell_to_level_8_shares_its_edges),
        cmocka_unit_test(samples_to_level_29_share_their_edges),
        cmocka_unit_test(any_count_shares_its_edges),
        cmocka_unit_test(native_ids_may_mix_their_levels),
        cmocka_unit_test(no_cell_has_no_neighbors),
    };
    return run_on_every_backend(tests, argc, argv);
}
