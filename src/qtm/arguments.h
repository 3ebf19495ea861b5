/* The checks that the grid's calls share. Those with a `batch` describe all rows in it. */
#ifndef PENTAD_QTM_ARGUMENTS_H
#define PENTAD_QTM_ARGUMENTS_H

#include "core/array.h"
#include "qtm/kernels.h"

/* A site's or a shape's number. */
#define QTM_NUMBER_TYPES (PENTAD_TYPE_BIT(PENTAD_INT32) | PENTAD_TYPE_BIT(PENTAD_INT64))

/* NULL if it is no spelling. */
const char *pentad_qtm_spelling_name(pentad_qtm_ids ids);

pentad_status pentad_qtm_read_options(const pentad_qtm_options *theirs, qtm_batch *batch);

/* The batch's geometry and spelling have this level. */
pentad_status pentad_qtm_check_level(int level, const char *name, const qtm_batch *batch);

/* Both of the above. */
pentad_status pentad_qtm_check_grid(int level, const pentad_qtm_options *options, qtm_batch *batch);

/* The same where PENTAD_QTM_ANY_LEVEL is allowed. */
pentad_status pentad_qtm_check_any_grid(int level, const pentad_qtm_options *options,
                                        qtm_batch *batch);

pentad_status pentad_qtm_check_vector(const pentad_array *array, const char *name,
                                      pentad_types types, int64_t length);

pentad_status pentad_qtm_check_points(const pentad_array *latitudes, const pentad_array *longitudes,
                                      int64_t *count);

/* A vector that is computed from those points. */
pentad_status pentad_qtm_check_result(const pentad_array *result, const char *name,
                                      pentad_types types, int64_t length,
                                      const pentad_array *latitudes,
                                      const pentad_array *longitudes);

pentad_status pentad_qtm_check_index(const pentad_array *latitudes, const pentad_array *longitudes,
                                     int level, const pentad_qtm_options *options,
                                     const pentad_array *cells, qtm_batch *batch);

pentad_status pentad_qtm_check_cells(const pentad_array *cells, int level,
                                     const pentad_qtm_options *options, qtm_batch *batch);

/* One answer for each cell. `each` is an answer's shape, with zeros for axes that it lacks. */
pentad_status pentad_qtm_check_answers(const pentad_array *answers, const char *name,
                                       pentad_type type, const int64_t each[2],
                                       const pentad_array *cells);

#endif
