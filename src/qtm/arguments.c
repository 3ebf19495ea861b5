/* Everything that a caller can get wrong, and the words for it. */
#include "qtm/arguments.h"

#include <inttypes.h>

void pentad_qtm_options_init(pentad_qtm_options *options, size_t size)
{
    const pentad_qtm_options defaults = {.geometry = PENTAD_QTM_GEOMETRY_EQUAL_AREA,
                                         .ids = PENTAD_QTM_IDS_NATIVE};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

const char *pentad_qtm_spelling_name(pentad_qtm_ids ids)
{
    static const char *const names[] = {"native", "row-major", "Dutton", "HTM", "vgrid"};
    return (size_t)ids < PENTAD_LENGTH(names) ? names[ids] : NULL;
}

pentad_status pentad_qtm_check_level(int level, const char *name, const qtm_batch *batch)
{
    const int finest = qtm_finest_level(batch->geometry, batch->ids);
    if (level >= 0 && level <= finest) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "%s is %d; use 0 to %d%s", name, level, finest,
                       finest < PENTAD_QTM_MAX_LEVEL ? " with HTM" : "");
}

pentad_status pentad_qtm_read_options(const pentad_qtm_options *theirs, qtm_batch *batch)
{
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    PENTAD_TRY(pentad_copy_options(&options, sizeof options, theirs));
    if ((unsigned)options.geometry > PENTAD_QTM_GEOMETRY_HTM)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "geometry is %d; use a pentad_qtm_geometry",
                           (int)options.geometry);
    if (!pentad_qtm_spelling_name(options.ids))
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "ids is %d; use a pentad_qtm_ids",
                           (int)options.ids);
    *batch = (qtm_batch){.level = PENTAD_QTM_ANY_LEVEL,
                         .geometry = options.geometry,
                         .ids = options.ids,
                         .skip_invalid = options.skip_invalid};
    return PENTAD_OK;
}

pentad_status pentad_qtm_check_grid(int level, const pentad_qtm_options *options, qtm_batch *batch)
{
    PENTAD_TRY(pentad_qtm_read_options(options, batch));
    batch->level = level;
    return pentad_qtm_check_level(level, "level", batch);
}

pentad_status pentad_qtm_check_any_grid(int level, const pentad_qtm_options *options,
                                        qtm_batch *batch)
{
    if (level != PENTAD_QTM_ANY_LEVEL) return pentad_qtm_check_grid(level, options, batch);
    PENTAD_TRY(pentad_qtm_read_options(options, batch));
    if (batch->ids != PENTAD_QTM_IDS_ROW_MAJOR) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "row-major ids do not hold their level; give it, from 0 to %d",
                       PENTAD_QTM_MAX_LEVEL);
}

pentad_status pentad_qtm_check_vector(const pentad_array *array, const char *name,
                                      pentad_types types, int64_t length)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    return pentad_check_shape(array, name, 1, &length);
}

pentad_status pentad_qtm_check_points(const pentad_array *latitudes, const pentad_array *longitudes,
                                      int64_t *count)
{
    PENTAD_TRY(
        pentad_qtm_check_vector(latitudes, "latitudes", PENTAD_REAL_TYPES, PENTAD_ANY_LENGTH));
    *count = latitudes->shape[0];
    return pentad_qtm_check_vector(longitudes, "longitudes", PENTAD_REAL_TYPES, *count);
}

pentad_status pentad_qtm_check_result(const pentad_array *result, const char *name,
                                      pentad_types types, int64_t length,
                                      const pentad_array *latitudes, const pentad_array *longitudes)
{
    PENTAD_TRY(pentad_check_output(result, name, types));
    PENTAD_TRY(pentad_check_shape(result, name, 1, &length));
    PENTAD_TRY(pentad_check_apart(result, name, latitudes, "latitudes"));
    return pentad_check_apart(result, name, longitudes, "longitudes");
}

pentad_status pentad_qtm_check_index(const pentad_array *latitudes, const pentad_array *longitudes,
                                     int level, const pentad_qtm_options *options,
                                     const pentad_array *cells, qtm_batch *batch)
{
    PENTAD_TRY(pentad_qtm_check_grid(level, options, batch));
    PENTAD_TRY(pentad_qtm_check_points(latitudes, longitudes, &batch->count));
    return pentad_qtm_check_result(cells, "cells", PENTAD_TYPE_BIT(PENTAD_INT64), batch->count,
                                   latitudes, longitudes);
}

pentad_status pentad_qtm_check_cells(const pentad_array *cells, int level,
                                     const pentad_qtm_options *options, qtm_batch *batch)
{
    PENTAD_TRY(pentad_qtm_check_any_grid(level, options, batch));
    PENTAD_TRY(pentad_qtm_check_vector(cells, "cells", PENTAD_INTEGER_TYPES, PENTAD_ANY_LENGTH));
    batch->count = cells->shape[0];
    return PENTAD_OK;
}

pentad_status pentad_qtm_check_answers(const pentad_array *answers, const char *name,
                                       pentad_type type, const int64_t each[2],
                                       const pentad_array *cells)
{
    const int64_t shape[] = {cells->shape[0], each[0], each[1]};
    PENTAD_TRY(pentad_check_output(answers, name, PENTAD_TYPE_BIT(type)));
    PENTAD_TRY(pentad_check_shape(answers, name, 1 + (each[0] > 0) + (each[1] > 0), shape));
    return pentad_check_apart(answers, name, cells, "cells");
}

pentad_status pentad_qtm_report_fault(uint64_t fault)
{
    if (fault == PENTAD_NO_FAULT) return PENTAD_OK;
    const uint64_t row = fault >> 16;
    const int level = (int)(fault >> 8 & 255) - 1;
    const pentad_qtm_ids ids = (pentad_qtm_ids)(fault >> 4 & 15);
    const qtm_fault_kind kind = (qtm_fault_kind)(fault & 15);

    if (kind == QTM_BAD_LATITUDE)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "latitudes[%" PRIu64 "] is outside -90 to 90; are latitudes and "
                           "longitudes swapped?",
                           row);
    if (kind == QTM_BAD_LONGITUDE)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "longitudes[%" PRIu64 "] is outside -180 to 360; give degrees", row);
    if (kind != QTM_BAD_ID)
        return pentad_fail(PENTAD_ERROR_DATA, "cells[%" PRIu64 "] is %s than level %d", row,
                           kind == QTM_TOO_FINE ? "finer" : "coarser", level);

    const char *article = ids == PENTAD_QTM_IDS_HTM ? "an" : "a";
    if (level == PENTAD_QTM_ANY_LEVEL)
        return pentad_fail(PENTAD_ERROR_DATA, "cells[%" PRIu64 "] is not %s %s id", row, article,
                           pentad_qtm_spelling_name(ids));
    return pentad_fail(PENTAD_ERROR_DATA, "cells[%" PRIu64 "] is not %s %s id of level %d", row,
                       article, pentad_qtm_spelling_name(ids), level);
}
