/* Calls whose rows stand alone, so that a job is cut wherever it suits. */
#ifndef PENTAD_QTM_JOBS_H
#define PENTAD_QTM_JOBS_H

#include "core/call.h"
#include "qtm/arguments.h"

/* The arrays of a call. Points, if there are any, come last. */
typedef struct qtm_operands {
    pentad_operand all[PENTAD_MAX_OPERANDS];
    int count;
    pentad_array pairs; /* Stands for both coordinates, if they are the columns of one array. */
    bool are_paired;
} qtm_operands;

/* `array` may be NULL. */
void pentad_qtm_add_operand(qtm_operands *operands, const pentad_array *array, pentad_type type,
                            bool is_output);

void pentad_qtm_add_points(qtm_operands *operands, const pentad_array *latitudes,
                           const pentad_array *longitudes);

qtm_points pentad_qtm_points_of_piece(const qtm_operands *operands, const pentad_piece *piece);

pentad_backend pentad_qtm_choose_backend(pentad_context *ctx, const qtm_operands *operands,
                                         double cpu_seconds);

/* Asks every cell. The arguments are checked already. A query's ranges are on the host. */
pentad_status pentad_qtm_ask(pentad_context *ctx, qtm_batch batch, qtm_query query,
                             const pentad_array *cells, const pentad_array *answers);

#endif
