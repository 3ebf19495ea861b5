/*
 * --verify for results that the library has no verify call for. Each check takes another way to
 * the answer, for a sample of rows spread over the result, and reports how many are wrong.
 */
#ifndef CLI_QTM_CELL_CHECKS_H
#define CLI_QTM_CELL_CHECKS_H

#include "qtm/cell_rows.h"

typedef enum qtm_kinship {
    QTM_SAME_CELL,
    QTM_PARENT,     /* Of the level of the result's grid. */
    QTM_CHILDREN,   /* Four for each row. */
    QTM_DESCENDANTS /* The first and the last, of the level of the result's grid. */
} qtm_kinship;

/* Cells that were made from the given ones. */
typedef struct qtm_kin {
    qtm_kinship kinship;
    qtm_grid grid;
    const int64_t *cells;
    const double (*centers)[2]; /* Of each of `cells`. */
} qtm_kin;

/* The reference indexes centres, which must fall in the cells that are said to hold them. */
bool qtm_verify_kin(const cli_job *job, const cell_rows *given, const qtm_kin *kin);

/* As steps: the cells that share a corner, without the cell itself. */
enum { QTM_CORNER_RING = -1 };

/* Walks from each cell to its neighbours, and must meet just the cells in its row of `found`. */
bool qtm_verify_walks(const cell_rows *given, int steps, pentad_qtm_step step,
                      const pentad_array *found);

typedef enum qtm_set_operation { QTM_UNION, QTM_INTERSECTION, QTM_DIFFERENCE } qtm_set_operation;

/* Looks cells at the ends of all three up in the plain lists. `second` may be NULL for a union. */
bool qtm_verify_set(const cli_job *job, const cell_rows *first, const cell_rows *second,
                    qtm_set_operation operation, const pentad_qtm_set *result);

#endif
