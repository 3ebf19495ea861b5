/* The checks that a computation and its verification share. Each gives the batch of all rows. */
#ifndef PENTAD_QTM_ARGUMENTS_H
#define PENTAD_QTM_ARGUMENTS_H

#include "qtm/kernels.h"

pentad_status pentad_qtm_check_index(const pentad_array *latitudes, const pentad_array *longitudes,
                                     int level, const pentad_qtm_options *options,
                                     const pentad_array *cells, qtm_batch *batch);

pentad_status pentad_qtm_check_neighbors(const pentad_array *cells, int level,
                                         const pentad_qtm_options *options,
                                         const pentad_array *neighbors, qtm_batch *batch);

#endif
