/* Bounds on the sum of each column of a group's sheets. */
#ifndef PENTAD_REDUCE_CPU_COLUMNS_H
#define PENTAD_REDUCE_CPU_COLUMNS_H

#include "reduce/ball.h"
#include "reduce/cpu/sheets.h"

/*
 * While terms are being added, head - reach <= a column's sum <= head + tail. Closing the columns
 * makes each a ball, with the reach as its radius.
 */
typedef struct columns {
    struct {
        double *head, *tail, *reach;
        double *scale; /* The largest term that has been measured. */
    } sums[2];

    bool is_empty;       /* And the sums are undefined. */
    int sheets_to_flush; /* Lasts from group to group. */
} columns;

static inline columns take_columns(work_space *space, const reduce_problem *p, int width)
{
    columns c = {0};
    for (int sum = 0; sum < column_sums(p->form); sum++) {
        double **const rows[] = {&c.sums[sum].head, &c.sums[sum].tail, &c.sums[sum].reach,
                                 &c.sums[sum].scale};
        for (size_t k = 0; k < PENTAD_LENGTH(rows); k++)
            *rows[k] = take_space(space, column_room(width), sizeof(double));
    }
    return c;
}

#define open_columns PENTAD_FOR_THIS_ISA(pentad_reduce_open_columns)
#define add_to_columns PENTAD_FOR_THIS_ISA(pentad_reduce_add_to_columns)
#define close_columns PENTAD_FOR_THIS_ISA(pentad_reduce_close_columns)

/* Without a fused multiply-add, only products that are exact can be bounded. */
static inline bool can_bound_columns(const reduce_problem *p)
{
    return VECTOR_HAS_FMA || p->form == FORM_VALUES || p->width == WIDTH_FLOAT32;
}

/* Clears the columns, and the buffers' counts of NaNs. */
void open_columns(const group *g, sheet_buffers *buffers, columns *c);

/* Adds the sheets from `begin` to `end`. `is_rough` allows bounds that suit only float32. */
void add_to_columns(const group *g, int64_t begin, int64_t end, bool is_rough,
                    sheet_buffers *buffers, columns *c);

/* Leaves one period of balls, and of counts. */
void close_columns(const group *g, sheet_buffers *buffers, columns *c);

PENTAD_INLINE ball load_balls(const columns *c, int sum, int column)
{
    return (ball){vf64_load(c->sums[sum].head + column), vf64_load(c->sums[sum].tail + column),
                  vf64_load(c->sums[sum].reach + column)};
}

PENTAD_INLINE void store_balls(columns *c, int sum, int column, ball b)
{
    vf64_store(c->sums[sum].head + column, b.head);
    vf64_store(c->sums[sum].tail + column, b.tail);
    vf64_store(c->sums[sum].reach + column, b.radius);
}

#endif
