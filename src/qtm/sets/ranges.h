/* Lists of qtm_range. A list is tidy if it ascends and no two of its ranges touch. */
#ifndef PENTAD_QTM_SETS_RANGES_H
#define PENTAD_QTM_SETS_RANGES_H

#include "qtm/kernels.h"
#include "qtm/list.h"

/* Lengthens the last range if the new one starts at its end. An empty one is dropped. */
void pentad_qtm_add_range(pentad_call *call, qtm_list *ranges, uint64_t begin, uint64_t end);

/* The range of a native id. */
void pentad_qtm_add_cell(pentad_call *call, qtm_list *ranges, uint64_t cell);

void pentad_qtm_tidy_ranges(pentad_call *call, qtm_list *ranges);

/* Which parts are kept: bit 1 for `a` alone, 2 for `b` alone, 3 for both. */
typedef enum qtm_combination {
    QTM_UNION = 14,
    QTM_INTERSECTION = 8,
    QTM_DIFFERENCE = 2
} qtm_combination;

/* Appends the combination of two tidy lists to `out`, in tidy form. */
void pentad_qtm_combine_ranges(pentad_call *call, const qtm_list *a, const qtm_list *b,
                               qtm_combination kept, qtm_list *out);

/*
 * Takes from the front of a range, in units of `level`, the largest block that is one cell. Gives
 * that cell's level, and its position among the cells of that level.
 */
int pentad_qtm_take_block(qtm_range *range, int level, uint64_t *position);

#endif
