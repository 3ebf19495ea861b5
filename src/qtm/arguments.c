/* Everything that a caller can get wrong, and the words for it. */
#include "qtm/arguments.h"

#include <inttypes.h>

#include "core/array.h"

void pentad_qtm_options_init(pentad_qtm_options *options, size_t size)
{
    const pentad_qtm_options defaults = {.geometry = PENTAD_QTM_EQUAL_AREA,
                                         .ids = PENTAD_QTM_NATIVE};
    pentad_export_struct(options, size, &defaults, sizeof defaults);
}

static pentad_status read_options(const pentad_qtm_options *theirs, qtm_batch *batch)
{
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    PENTAD_TRY(pentad_copy_options(&options, sizeof options, theirs));
    if (options.geometry != PENTAD_QTM_EQUAL_AREA)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "geometry is %d; use PENTAD_QTM_EQUAL_AREA",
                           (int)options.geometry);
    if (options.ids != PENTAD_QTM_NATIVE && options.ids != PENTAD_QTM_ROW_MAJOR)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "ids is %d; use PENTAD_QTM_NATIVE or PENTAD_QTM_ROW_MAJOR",
                           (int)options.ids);
    *batch = (qtm_batch){.ids = options.ids, .skip_invalid = options.skip_invalid};
    return PENTAD_OK;
}

static pentad_status check_level(int level)
{
    if (level >= 0 && level <= PENTAD_QTM_MAX_LEVEL) return PENTAD_OK;
    return pentad_fail(PENTAD_ERROR_ARGUMENT, "level is %d; use 0 to %d", level,
                       PENTAD_QTM_MAX_LEVEL);
}

static pentad_status check_vector(const pentad_array *array, const char *name, pentad_types types,
                                  int64_t length)
{
    PENTAD_TRY(pentad_check_array(array, name, types));
    return pentad_check_shape(array, name, 1, &length);
}

pentad_status pentad_qtm_check_index(const pentad_array *latitudes, const pentad_array *longitudes,
                                     int level, const pentad_qtm_options *options,
                                     const pentad_array *cells, qtm_batch *batch)
{
    PENTAD_TRY(read_options(options, batch));
    PENTAD_TRY(check_level(level));
    PENTAD_TRY(check_vector(latitudes, "latitudes", PENTAD_REAL_TYPES, PENTAD_ANY_LENGTH));
    batch->level = level;
    batch->count = latitudes->shape[0];
    PENTAD_TRY(check_vector(longitudes, "longitudes", PENTAD_REAL_TYPES, batch->count));
    PENTAD_TRY(pentad_check_output(cells, "cells", PENTAD_TYPE_BIT(PENTAD_INT64)));
    PENTAD_TRY(pentad_check_shape(cells, "cells", 1, &batch->count));
    PENTAD_TRY(pentad_check_apart(cells, "cells", latitudes, "latitudes"));
    return pentad_check_apart(cells, "cells", longitudes, "longitudes");
}

pentad_status pentad_qtm_check_neighbors(const pentad_array *cells, int level,
                                         const pentad_qtm_options *options,
                                         const pentad_array *neighbors, qtm_batch *batch)
{
    PENTAD_TRY(read_options(options, batch));
    if (level != PENTAD_QTM_ANY_LEVEL)
        PENTAD_TRY(check_level(level));
    else if (batch->ids != PENTAD_QTM_NATIVE)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "row-major ids do not hold their level; give it, from 0 to %d",
                           PENTAD_QTM_MAX_LEVEL);
    PENTAD_TRY(check_vector(cells, "cells", PENTAD_INTEGER_TYPES, PENTAD_ANY_LENGTH));
    batch->level = level;
    batch->count = cells->shape[0];
    PENTAD_TRY(pentad_check_output(neighbors, "neighbors", PENTAD_TYPE_BIT(PENTAD_INT64)));
    PENTAD_TRY(pentad_check_shape(neighbors, "neighbors", 2, (int64_t[]){batch->count, 3}));
    return pentad_check_apart(neighbors, "neighbors", cells, "cells");
}

pentad_status pentad_qtm_report_fault(uint64_t fault)
{
    if (fault == PENTAD_NO_FAULT) return PENTAD_OK;
    const uint64_t row = fault >> 8;
    const int level = (int)(fault >> 2 & 63) - 1;
    const qtm_fault_kind kind = (qtm_fault_kind)(fault & 3);

    if (kind == QTM_BAD_LATITUDE)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "latitudes[%" PRIu64 "] is outside -90 to 90; are latitudes and "
                           "longitudes swapped?",
                           row);
    if (kind == QTM_BAD_LONGITUDE)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "longitudes[%" PRIu64 "] is outside -180 to 360; give degrees", row);
    if (level == PENTAD_QTM_ANY_LEVEL)
        return pentad_fail(PENTAD_ERROR_DATA, "cells[%" PRIu64 "] is not a native id", row);
    return pentad_fail(PENTAD_ERROR_DATA, "cells[%" PRIu64 "] is not a %s id of level %d", row,
                       kind == QTM_BAD_NATIVE_ID ? "native" : "row-major", level);
}
