/*
 * Ids are a stored format, so geometries_v1.csv never changes. Its points are poles, borders and
 * ties, one in each octant, and for each geometry pairs of adjacent doubles in different cells.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

enum { ROWS = 86 };

static const struct {
    pentad_qtm_geometry geometry;
    pentad_qtm_ids ids;
} columns[] = {{PENTAD_QTM_GEOMETRY_WGS84, PENTAD_QTM_IDS_NATIVE},
               {PENTAD_QTM_GEOMETRY_LINEAR, PENTAD_QTM_IDS_NATIVE},
               {PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_IDS_NATIVE},
               {PENTAD_QTM_GEOMETRY_LINEAR, PENTAD_QTM_IDS_DUTTON},
               {PENTAD_QTM_GEOMETRY_LINEAR, PENTAD_QTM_IDS_VGRID},
               {PENTAD_QTM_GEOMETRY_HTM, PENTAD_QTM_IDS_HTM}};

typedef struct stored {
    place places[ROWS];
    const char *texts[ROWS][LENGTH(columns)];
    char file[1 << 15];
} stored;

static const stored *read_stored(void)
{
    stored *s = test_memory(1, sizeof *s);
    FILE *file = fopen(TEST_FOLDER "/geometries_v1.csv", "r");
    if (!file) abort();
    assert_in_range(fread(s->file, 1, sizeof s->file, file), 1, sizeof s->file - 1);
    fclose(file);

    char *rest = s->file;
    strsep(&rest, "\n");
    for (int row = 0; row < ROWS; row++) {
        s->places[row].latitude = strtod(strsep(&rest, ","), NULL);
        s->places[row].longitude = strtod(strsep(&rest, ","), NULL);
        for (size_t k = 0; k < LENGTH(columns); k++) s->texts[row][k] = strsep(&rest, ",\n");
    }
    assert_string_equal(rest, "");
    return s;
}

static void points_keep_their_ids(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    const stored *s = read_stored();
    const place_columns p = lay_out_places(ctx, s->places, ROWS, ON_BACKEND);
    for (size_t k = 0; k < LENGTH(columns); k++) {
        const pentad_qtm_ids ids = columns[k].ids;
        const pentad_qtm_options options = options_in(columns[k].geometry, ids);
        const int level = finest_level(options.geometry, ids);
        const laid_array cells = lay_out_blank(ctx, PENTAD_INT64, 1, p.latitudes.shape, ON_BACKEND);
        assert_ok(pentad_qtm_index(ctx, &p.latitudes, &p.longitudes, level, &options, &cells.view));
        const int64_t *found = fetch(ctx, &cells);
        for (int row = 0; row < ROWS; row++) {
            char text[PENTAD_QTM_TEXT_SIZE];
            const size_t length = pentad_qtm_cell_to_text(found[row], ids, text);
            assert_string_equal(text, s->texts[row][k]);
            assert_int_equal(pentad_qtm_cell_from_text(text, length, ids), found[row]);

            const place at = s->places[row];
            const int64_t cell =
                pentad_qtm_cell_at(at.latitude, at.longitude, level, options.geometry);
            assert_int_equal(spelled(triangle_of_id(cell, level, PENTAD_QTM_IDS_NATIVE), ids),
                             found[row]);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(points_keep_their_ids)};
    return run_on_every_backend(tests, argc, argv);
}
