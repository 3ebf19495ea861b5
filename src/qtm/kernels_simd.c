/* The grid on the CPU. The arithmetic is in cells.h; these loops feed it whole vectors. */
#include "qtm/lanes_vector.h"

#include "core/parallel.h"
#include "qtm/htm.h"
#include "qtm/kernels.h"

/* Rows that a thread takes at a time: tens of microseconds of work. */
enum { GRAIN = 1 << 15 };

typedef struct shared_work {
    qtm_batch batch;
    qtm_points points;     /* The input of an index, */
    const uint64_t *cells; /* or of a search for neighbours. */
    uint64_t *output;
    uint64_t fault;
} shared_work;

/* Of a mask that has one. */
PENTAD_INLINE int first_true_lane(mask lanes)
{
    int lane = 0;
    while (lane < F64_LANES - 1 && !lanes[lane]) lane++;
    return lane;
}

/* ---- Index ---- */

enum { BLOCK_VECTORS = 16, BLOCK = BLOCK_VECTORS * F64_LANES };

PENTAD_INLINE void load_points(qtm_points points, int64_t vector, real *latitude, real *longitude)
{
    if (points.paired) {
        real_load_pairs(points.latitudes + 2 * vector * F64_LANES, latitude, longitude);
    } else {
        *latitude = vf64_load(points.latitudes + vector * F64_LANES);
        *longitude = vf64_load(points.longitudes + vector * F64_LANES);
    }
}

/* Gives false if the block has a pole, a NaN or a point out of range. */
PENTAD_INLINE bool find_ordinary_bearings(qtm_points points, bearing bearings[BLOCK_VECTORS])
{
    real latitudes[BLOCK_VECTORS], longitudes[BLOCK_VECTORS], quadrants[BLOCK_VECTORS];
    const mask everywhere = vi64_splat(-1);
    mask ordinary = everywhere;
    for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
        prefetch_ahead(points.latitudes + k * F64_LANES);
        load_points(points, k, &latitudes[k], &longitudes[k]);
        ordinary &=
            (real_abs(latitudes[k]) < 90) & (longitudes[k] >= -180) & (longitudes[k] <= 360);
        quadrants[k] = quadrant_of(longitudes[k]);
    }
    if (vi32_any((vi32)~ordinary)) return false;

    for (int64_t k = 0; k < BLOCK_VECTORS; k++)
        bearings[k] = bearing_in_quadrant(quadrants[k], real_abs(latitudes[k]), longitudes[k],
                                          latitudes[k] < 0, everywhere);
    return true;
}

static void find_any_bearings(shared_work *work, int64_t row, qtm_points points,
                              bearing bearings[BLOCK_VECTORS])
{
    for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
        real latitude;
        real longitude;
        load_points(points, k, &latitude, &longitude);
        bearings[k] = bearing_of_point(latitude, longitude);

        const mask bad = is_out_of_range(latitude, longitude);
        if (vi32_any((vi32)bad) && !work->batch.skip_invalid) {
            const int lane = first_true_lane(bad);
            pentad_keep_lowest_fault(
                &work->fault,
                qtm_point_fault(&work->batch, row + k * F64_LANES + lane, latitude[lane]));
        }
    }
}

PENTAD_INLINE void find_flat_places(const bearing bearings[BLOCK_VECTORS], const double *upcoming,
                                    pentad_qtm_geometry geometry, place places[BLOCK_VECTORS])
{
    for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
        prefetch_ahead(upcoming + k * F64_LANES);
        places[k] = flat_place(bearings[k], geometry);
    }
}

static void find_htm_places(const bearing bearings[BLOCK_VECTORS], int level,
                            place places[BLOCK_VECTORS])
{
    htm_search searches[BLOCK_VECTORS];
    for (int64_t k = 0; k < BLOCK_VECTORS; k++) searches[k] = htm_search_for(bearings[k]);
    for (int step = 0; step < level; step++)
        for (int64_t k = 0; k < BLOCK_VECTORS; k++) htm_search_step(&searches[k]);
    for (int64_t k = 0; k < BLOCK_VECTORS; k++)
        places[k] = place_in_cell(searches[k].row, searches[k].column, level);
}

/*
 * Indexes BLOCK points, the first of which is row `row`. One point's arithmetic is a chain too
 * long for the processor to overlap with the next, so each stage runs over the whole block. The
 * stages share the prefetching, which keeps memory busy throughout.
 */
PENTAD_INLINE void index_block(shared_work *work, int64_t row, qtm_points points,
                               pentad_qtm_ids ids, uint64_t *cells)
{
    bearing bearings[BLOCK_VECTORS];
    if (!find_ordinary_bearings(points, bearings)) find_any_bearings(work, row, points, bearings);

    place places[BLOCK_VECTORS];
    const int level = work->batch.level;
    const double *upcoming = points.paired ? points.latitudes + BLOCK : points.longitudes;
    if (work->batch.geometry == PENTAD_QTM_GEOMETRY_EQUAL_AREA)
        find_flat_places(bearings, upcoming, PENTAD_QTM_GEOMETRY_EQUAL_AREA, places);
    else if (work->batch.geometry == PENTAD_QTM_GEOMETRY_HTM)
        find_htm_places(bearings, level, places);
    else
        find_flat_places(bearings, upcoming, work->batch.geometry, places);

    for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
        prefetch_ahead(cells + k * F64_LANES);
        vu64_store(cells + k * F64_LANES, cell_at(bearings[k], places[k], level, ids));
    }
}

PENTAD_INLINE void index_range_as(shared_work *work, int64_t begin, int64_t end, pentad_qtm_ids ids)
{
    const qtm_points all = work->points;
    const int64_t stride = all.paired ? 2 : 1;
    int64_t row = begin;
    for (; row + BLOCK <= end; row += BLOCK)
        index_block(work, row, qtm_points_from(all, row), ids, work->output + row);
    if (row == end) return;

    double latitudes[BLOCK] = {0};
    double longitudes[BLOCK] = {0};
    uint64_t cells[BLOCK];
    for (int64_t k = 0; k < end - row; k++) {
        latitudes[k] = all.latitudes[(row + k) * stride];
        longitudes[k] = all.longitudes[(row + k) * stride];
    }
    index_block(work, row, (qtm_points){latitudes, longitudes, false}, ids, cells);
    memcpy(work->output + row, cells, (size_t)(end - row) * sizeof *cells);
}

static void index_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    shared_work *work = user;
    if (work->batch.ids == PENTAD_QTM_IDS_NATIVE)
        index_range_as(work, begin, end, PENTAD_QTM_IDS_NATIVE);
    else
        index_range_as(work, begin, end, PENTAD_QTM_IDS_ROW_MAJOR);
}

static pentad_status index_points(pentad_context *ctx, qtm_batch batch, qtm_points points,
                                  int64_t *cells)
{
    shared_work work = {batch, points, .output = (uint64_t *)cells, .fault = PENTAD_NO_FAULT};
    pentad_parallel_for(ctx, batch.count, GRAIN, index_range, &work);
    return pentad_qtm_report_fault(work.fault);
}

/* ---- Neighbours ---- */

PENTAD_INLINE void neighbors_vector(shared_work *work, const qtm_batch *batch, int64_t row,
                                    word cell, uint64_t *triples)
{
    const adjacent found = neighbors_of_cell(cell, batch->level, batch->ids);
    word_store_triples(triples, found.left, found.right, found.base);

    const mask bad = is_bad_id(cell, found, batch->ids);
    if (__builtin_expect(vi32_any((vi32)bad), 0) && !batch->skip_invalid)
        pentad_keep_lowest_fault(&work->fault,
                                 qtm_id_fault(&work->batch, row + first_true_lane(bad)));
}

PENTAD_INLINE void neighbors_range_as(shared_work *work, int64_t begin, int64_t end,
                                      pentad_qtm_ids ids)
{
    qtm_batch batch = work->batch;
    batch.ids = ids;
    const uint64_t *const cells = work->cells;
    uint64_t *const neighbors = work->output;

    int64_t row = begin;
    for (; row + F64_LANES <= end; row += F64_LANES) {
        prefetch_ahead(cells + row);
        for (int64_t k = 0; k < 3; k++) prefetch_ahead(neighbors + 3 * row + k * F64_LANES);
        neighbors_vector(work, &batch, row, vu64_load(cells + row), neighbors + 3 * row);
    }
    if (row == end) return;

    /* The padding is 0, which is no fault in either spelling. */
    uint64_t triples[3 * F64_LANES];
    neighbors_vector(work, &batch, row, vu64_load_first(cells + row, end - row), triples);
    memcpy(neighbors + 3 * row, triples, (size_t)(end - row) * 3 * sizeof *triples);
}

static void neighbors_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    shared_work *work = user;
    if (work->batch.ids == PENTAD_QTM_IDS_NATIVE)
        neighbors_range_as(work, begin, end, PENTAD_QTM_IDS_NATIVE);
    else
        neighbors_range_as(work, begin, end, PENTAD_QTM_IDS_ROW_MAJOR);
}

static pentad_status find_neighbors(pentad_context *ctx, qtm_batch batch, const int64_t *cells,
                                    int64_t *neighbors)
{
    shared_work work = {batch, .cells = (const uint64_t *)cells, .output = (uint64_t *)neighbors,
                        .fault = PENTAD_NO_FAULT};
    pentad_parallel_for(ctx, batch.count, GRAIN, neighbors_range, &work);
    return pentad_qtm_report_fault(work.fault);
}

const pentad_qtm_kernels PENTAD_FOR_THIS_ISA(pentad_qtm_kernels) = {
    index_points, find_neighbors, PENTAD_FOR_THIS_ISA(pentad_qtm_answer)};
