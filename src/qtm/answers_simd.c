/* Questions about cells on the CPU, built for each instruction set for its fused multiply-add. */
#include "core/parallel.h"
#include "core/simd.h"
#include "qtm/answers.h"

/* Elements of the answers that a thread takes at a time. */
enum { GRAIN = 1 << 12, BLOCK = 64 };

typedef struct shared_work {
    qtm_batch batch;
    qtm_query query;
    const int64_t *cells;
    void *answers;
    uint64_t fault;
} shared_work;

/* ---- The commonest questions, in stages that the compiler turns into vectors ---- */

typedef struct triangles {
    int level;
    uint64_t octants[BLOCK], rows[BLOCK], columns[BLOCK];
} triangles;

PENTAD_INLINE triangle triangle_in(const triangles *block, int64_t k)
{
    return (triangle){block->level, (unsigned)block->octants[k], block->rows[k], block->columns[k]};
}

PENTAD_INLINE void split_ids(const int64_t *cells, bool is_native, triangles *block)
{
    const int level = block->level;
    for (int64_t k = 0; k < BLOCK; k++) {
        const uint64_t id = (uint64_t)cells[k];
        const triangle t =
            is_native ? triangle_of_level(id, level) : triangle_at_row_major(id, level);
        block->octants[k] = t.octant;
        block->rows[k] = t.row;
        block->columns[k] = t.column;
    }
}

PENTAD_INLINE void find_centers(const triangles *block, pentad_qtm_geometry geometry,
                                double *restrict centers)
{
    const int64_t size = (int64_t)3 << block->level;
#pragma omp simd
    for (int64_t k = 0; k < BLOCK; k++) {
        const lattice_point p = lattice_center(block->rows[k], block->columns[k]);
        centers[2 * k] = flat_latitude(p.u, size, (unsigned)block->octants[k], geometry);
    }
    for (int64_t k = 0; k < BLOCK; k++)
        centers[2 * k + 1] = flat_longitude(lattice_center(block->rows[k], block->columns[k]),
                                            (unsigned)block->octants[k]);
}

/* The level that all the ids have, or -1 if they differ or one is no cell. */
static int shared_level(const qtm_batch *batch, const int64_t *cells)
{
    const bool is_native = batch->ids == PENTAD_QTM_IDS_NATIVE;
    const int level =
        batch->level == PENTAD_QTM_ANY_LEVEL ? pentad_qtm_cell_level(cells[0]) : batch->level;
    if (level < 0) return -1;
    const uint64_t end = is_native ? 2 * SOUTH_BIT : (uint64_t)qtm_cell_count(level);
    const uint64_t marker = is_native ? qtm_marker(level) : 0,
                   tail = is_native ? 2 * marker - 1 : 0;
    uint64_t strays = 0;
    for (int64_t k = 0; k < BLOCK; k++)
        strays |= ((uint64_t)cells[k] & (tail | (0 - end))) ^ marker;
    return strays == 0 ? level : -1;
}

/* Gives false, with nothing written, for a block that answer_row() must take. */
static bool answer_block(const qtm_batch *batch, const qtm_query *query, int64_t row,
                         const int64_t *cells, void *answers)
{
    const bool converts = query->question == QTM_CONVERSION && !qtm_is_address(query->to);
    if (!(converts || query->question == QTM_CENTER) || qtm_is_address(batch->ids) ||
        batch->geometry == PENTAD_QTM_GEOMETRY_HTM)
        return false;
    triangles block;
    block.level = shared_level(batch, cells + row);
    if (block.level < 0) return false;

    int64_t *ids = (int64_t *)answers + row;
    if (converts && query->to == batch->ids) {
        memmove(ids, cells + row, BLOCK * sizeof *ids);
        return true;
    }
    if (batch->ids == PENTAD_QTM_IDS_NATIVE)
        split_ids(cells + row, true, &block);
    else
        split_ids(cells + row, false, &block);

    if (converts && query->to == PENTAD_QTM_IDS_NATIVE)
        for (int64_t k = 0; k < BLOCK; k++) ids[k] = (int64_t)cell_of(triangle_in(&block, k));
    else if (converts)
        for (int64_t k = 0; k < BLOCK; k++) ids[k] = (int64_t)row_major_of(triangle_in(&block, k));
    else if (batch->geometry == PENTAD_QTM_GEOMETRY_EQUAL_AREA)
        find_centers(&block, PENTAD_QTM_GEOMETRY_EQUAL_AREA, (double *)answers + 2 * row);
    else
        find_centers(&block, batch->geometry, (double *)answers + 2 * row);
    return true;
}

/* ---- Any question ---- */

static void answer_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    shared_work *work = user;
    const qtm_batch batch = work->batch;
    const qtm_query query = work->query;
    for (int64_t first = begin; first < end; first += BLOCK) {
        if (first + BLOCK <= end && answer_block(&batch, &query, first, work->cells, work->answers))
            continue;
        for (int64_t row = first; row < pentad_min(first + BLOCK, end); row++) {
            const uint64_t fault = answer_row(&batch, &query, row, work->cells[row], work->answers);
            if (fault != PENTAD_NO_FAULT && !batch.skip_invalid)
                pentad_keep_lowest_fault(&work->fault, fault);
        }
    }
}

pentad_status PENTAD_FOR_THIS_ISA(pentad_qtm_answer)(pentad_context *ctx, qtm_batch batch,
                                                     qtm_query query, const int64_t *cells,
                                                     void *answers)
{
    shared_work work = {batch, query, cells, answers, PENTAD_NO_FAULT};
    pentad_parallel_for(ctx, batch.count, pentad_ceil_div(GRAIN, query.width), answer_range, &work);
    return pentad_qtm_report_fault(work.fault);
}
