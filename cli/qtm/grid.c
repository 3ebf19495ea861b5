#include "qtm/grid.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/text.h"

enum { GEOMETRY_COUNT = 4, SPELLING_COUNT = 5 };

static const char *const geometry_names[] = {"equal-area", "wgs84", "linear", "htm"};
static const char *const geometry_suffixes[] = {"_equal_area", "_wgs84", "_linear", "_htm"};
static const char *const ids_names[] = {"native", "row-major", "dutton", "htm", "vgrid"};
static const char *const ids_headings[] = {"qtm_cell", "qtm_row_major", "qtm_dutton", "qtm_htm",
                                           "qtm_vgrid"};

const char *qtm_geometry_name(pentad_qtm_geometry geometry)
{
    return geometry_names[geometry];
}

const char *qtm_ids_name(pentad_qtm_ids ids)
{
    return ids_names[ids];
}

/* ---- Recording ---- */

const char *qtm_grid_text(const qtm_grid *grid)
{
    return cli_format("%s, %s ids", geometry_names[grid->options.geometry],
                      ids_names[grid->options.ids]);
}

int64_t qtm_grid_id_step(const qtm_grid *grid)
{
    return grid->options.ids == PENTAD_QTM_IDS_NATIVE ? (int64_t)1 << (59 - 2 * grid->level) : 1;
}

int qtm_grid_id_length(const qtm_grid *grid)
{
    const pentad_qtm_ids ids = grid->options.ids;
    const int level = grid->level == PENTAD_QTM_ANY_LEVEL ? PENTAD_QTM_MAX_LEVEL : grid->level;
    if (ids == PENTAD_QTM_IDS_NATIVE) return 18;
    return ids == PENTAD_QTM_IDS_DUTTON || ids == PENTAD_QTM_IDS_VGRID ? level + 1
                                                                       : 2 + level * 3 / 5;
}

json_t *qtm_grid_json(const qtm_grid *grid)
{
    return json_pack("{so ss ss}", "level",
                     grid->level == PENTAD_QTM_ANY_LEVEL ? json_null() : json_integer(grid->level),
                     "geometry", geometry_names[grid->options.geometry], "ids",
                     ids_names[grid->options.ids]);
}

/* The geometry that a heading has if it names none, or -1. */
static int implied_geometry(pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_NATIVE || ids == PENTAD_QTM_IDS_ROW_MAJOR)
        return PENTAD_QTM_GEOMETRY_EQUAL_AREA;
    return ids == PENTAD_QTM_IDS_HTM ? PENTAD_QTM_GEOMETRY_HTM : -1;
}

const char *qtm_grid_heading(const qtm_grid *grid)
{
    const pentad_qtm_ids ids = grid->options.ids;
    const int geometry = (int)grid->options.geometry;
    const bool needs_level = ids == PENTAD_QTM_IDS_ROW_MAJOR && grid->level != PENTAD_QTM_ANY_LEVEL;
    return cli_format("%s%s%s", ids_headings[ids],
                      geometry == implied_geometry(ids) ? "" : geometry_suffixes[geometry],
                      needs_level ? cli_format("_L%d", grid->level) : "");
}

/* ---- Reading a record ---- */

/* Moves past the one of `words` that `*text` starts with and gives its position, or gives -1. */
static int take_word(const char **text, const char *const *words, int count)
{
    for (int k = 0; k < count; k++) {
        const size_t length = strlen(words[k]);
        if (strncasecmp(*text, words[k], length) != 0) continue;
        *text += length;
        return k;
    }
    return -1;
}

static int take_level(const char **text)
{
    if (strncasecmp(*text, "_L", 2) != 0 || !ascii_is_digit((*text)[2])) return -1;
    char *end;
    const long level = strtol(*text + 2, &end, 10);
    if (level > PENTAD_QTM_MAX_LEVEL) return -1;
    *text = end;
    return (int)level;
}

bool qtm_record_from_heading(const char *heading, qtm_record *out)
{
    *out = QTM_NO_RECORD;
    const int ids = heading ? take_word(&heading, ids_headings, SPELLING_COUNT) : -1;
    if (ids < 0) return false;
    const int geometry = take_word(&heading, geometry_suffixes, GEOMETRY_COUNT);
    const int level = take_level(&heading);
    if (*heading && *heading != '_') return false; /* A second such column ends in _2. */
    *out = (qtm_record){ids, geometry < 0 ? implied_geometry(ids) : geometry, level};
    return true;
}

static int position_of(const json_t *word, const char *const *words, int count)
{
    for (int k = 0; json_is_string(word) && k < count; k++)
        if (strcmp(json_string_value(word), words[k]) == 0) return k;
    return -1;
}

bool qtm_record_from_json(const json_t *object, qtm_record *out)
{
    const json_t *level = json_object_get(object, "level");
    const json_int_t number = json_is_integer(level) ? json_integer_value(level) : -1;
    *out = (qtm_record){
        position_of(json_object_get(object, "ids"), ids_names, SPELLING_COUNT),
        position_of(json_object_get(object, "geometry"), geometry_names, GEOMETRY_COUNT),
        number >= 0 && number <= PENTAD_QTM_MAX_LEVEL ? (int)number : -1};
    return out->ids >= 0 && out->geometry >= 0;
}

/* ---- Options ---- */

bool qtm_grid_check_level(const qtm_grid *grid, int level, const char *option_name)
{
    const bool is_htm = grid->options.geometry == PENTAD_QTM_GEOMETRY_HTM;
    if (level <= PENTAD_QTM_MAX_HTM_LEVEL || (!is_htm && grid->options.ids != PENTAD_QTM_IDS_HTM))
        return true;
    return cli_fail_usage("--%s is '%d'; use 0 to %d with %s", option_name, level,
                          PENTAD_QTM_MAX_HTM_LEVEL, is_htm ? "the htm geometry" : "htm ids");
}

/* Other programs use these spellings with one geometry each. */
static void note_unusual_geometry(pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_HTM)
        report_note("--ids htm only spells the cells, which are equal-area; for the ids of sphgeom "
                    "and other HTM programs, add --geometry htm");
    if (ids == PENTAD_QTM_IDS_DUTTON)
        report_note("--ids dutton only spells the cells, which are equal-area; for Dutton's own "
                    "cells, add --geometry linear");
}

/* Lets an option fill what is not recorded. `names` is NULL for a number. */
static bool merge(const option_values *options, const char *name, const char *const *names,
                  const char *source, int *recorded)
{
    if (!option_given(options, name)) return true;
    const int given = (int)option_integer(options, name);
    if (*recorded >= 0 && *recorded != given)
        return cli_fail("%s records %s %s, but --%s is %s; leave the option out", source, name,
                        names ? names[*recorded] : cli_format("%d", *recorded), name,
                        option_text(options, name));
    *recorded = given;
    return true;
}

bool qtm_grid_from_record(const option_values *options, qtm_record record, const char *source,
                          qtm_grid *out)
{
    if (!merge(options, "ids", ids_names, source, &record.ids) ||
        !merge(options, "geometry", geometry_names, source, &record.geometry) ||
        !merge(options, "level", NULL, source, &record.level))
        return false;
    if (record.ids < 0)
        record.ids =
            record.geometry == PENTAD_QTM_GEOMETRY_HTM ? PENTAD_QTM_IDS_HTM : PENTAD_QTM_IDS_NATIVE;

    out->level = record.level;
    pentad_qtm_options_init(&out->options, sizeof out->options);
    out->options.ids = (pentad_qtm_ids)record.ids;
    if (record.geometry >= 0)
        out->options.geometry = (pentad_qtm_geometry)record.geometry;
    else
        note_unusual_geometry(out->options.ids);
    return qtm_grid_check_level(out, out->level, "level");
}

bool qtm_grid_from_options(const option_values *options, qtm_grid *out)
{
    return qtm_grid_from_record(options, QTM_NO_RECORD, NULL, out);
}

bool qtm_grid_for_points(const option_values *options, qtm_grid *out)
{
    if (!qtm_grid_from_options(options, out)) return false;
    if (out->options.ids == PENTAD_QTM_IDS_VGRID)
        report_note("--ids vgrid only spells the cells; vgrid's own cells lie elsewhere, so it "
                    "gives most points another address");
    return true;
}
