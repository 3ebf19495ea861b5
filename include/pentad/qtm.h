/**
 * The quaternary triangular mesh: a global grid of triangles, equal in area and exactly nested.
 *
 * Level 0 is the eight octants of the globe, and each level splits every cell into four, so level
 * L has 8 * 4^L cells. Angles are degrees. Ids are a stored format, defined in docs/qtm.md: a
 * point has the same id in every release, on every back end and on every machine.
 */
#ifndef PENTAD_QTM_H
#define PENTAD_QTM_H

#include <pentad/core.h>

/** The finest level, whose cells are about 2 cm wide on the Earth. */
#define PENTAD_QTM_MAX_LEVEL 29

/** As the level of native ids that a call reads: each may have its own. */
#define PENTAD_QTM_ANY_LEVEL (-1)

/** Where the cells lie on the globe. An id does not record this. */
typedef enum pentad_qtm_geometry {
    PENTAD_QTM_EQUAL_AREA = 0 /**< Each cell covers pi / (2 * 4^L) steradians of the sphere. */
} pentad_qtm_geometry;

/** How a cell is spelled as an integer. */
typedef enum pentad_qtm_ids {
    /** Positive. Holds its level, and sorts a cell beside its descendants. No cell is 0. */
    PENTAD_QTM_NATIVE = 0,
    /** 0 to 8 * 4^L - 1, to index arrays: by octant, row from the pole, column. No cell is -1. */
    PENTAD_QTM_ROW_MAJOR = 1
} pentad_qtm_ids;

/** Fill with pentad_qtm_options_init(), then change the fields you need. */
typedef struct pentad_qtm_options {
    size_t size;
    pentad_qtm_geometry geometry; /**< Default: equal area. */
    pentad_qtm_ids ids;           /**< Of the cells read and written. Default: native. */
    bool skip_invalid; /**< A point out of range, or a bad id, gives no cell. Default: it fails. */
    char reserved[7];  /**< Zero. */
} pentad_qtm_options;

PENTAD_API void pentad_qtm_options_init(pentad_qtm_options *options, size_t size);

/** The value that means "no cell" in a spelling. */
PENTAD_API int64_t pentad_qtm_no_cell(pentad_qtm_ids ids);

/** The level of a native id, or -1 if it is not the id of a cell. */
PENTAD_API int pentad_qtm_level(int64_t cell);

/**
 * Finds the cell that holds each point.
 *
 * `latitudes` (-90 to 90) and `longitudes` (-180 to 360, east positive) are (n) of any real type.
 * Float64 is read in place, either as two vectors or as the two columns of an (n, 2) array. A
 * point with a NaN is missing, and gets no cell. `level` is 0 to 29, and `options` may be NULL.
 * `cells` is (n) int64 and overlaps no input; a failure leaves its contents undefined.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE,
 *         PENTAD_ERROR_CANCELLED, or PENTAD_ERROR_DATA with the position of the first point out of
 *         range. With every array on the device, that comes from the next pentad_wait().
 */
PENTAD_API pentad_status pentad_qtm_index(pentad_context *ctx, const pentad_array *latitudes,
                                          const pentad_array *longitudes, int level,
                                          const pentad_qtm_options *options,
                                          const pentad_array *cells);

/**
 * Finds the three cells that share an edge with each cell: left, right and base.
 *
 * Left and right are as seen from outside with the nearer pole at the top, so right is east in
 * the north and west in the south. The base is the edge that lies on a parallel.
 *
 * `cells` is (n) of any integer type, all of `level`, which for native ids may be
 * PENTAD_QTM_ANY_LEVEL. The neighbours of no cell are no cell. `options` may be NULL.
 * `neighbors` is (n, 3) int64 and does not overlap `cells`; a failure leaves it undefined.
 *
 * @return As pentad_qtm_index(). PENTAD_ERROR_DATA gives the position of the first bad id.
 */
PENTAD_API pentad_status pentad_qtm_neighbors(pentad_context *ctx, const pentad_array *cells,
                                              int level, const pentad_qtm_options *options,
                                              const pentad_array *neighbors);

/**
 * Checks a result of pentad_qtm_index() against the reference: every row up to 2^20, and beyond
 * that 2^20 of them, in runs spread over the array. The error is the number of checked rows that
 * differ, the bound is 0, and the worst row is the first that differs.
 */
PENTAD_API pentad_status pentad_qtm_index_verify(pentad_context *ctx, const pentad_array *latitudes,
                                                 const pentad_array *longitudes, int level,
                                                 const pentad_qtm_options *options,
                                                 const pentad_array *cells,
                                                 pentad_verification *report);

/** The same for a result of pentad_qtm_neighbors(). */
PENTAD_API pentad_status pentad_qtm_neighbors_verify(pentad_context *ctx, const pentad_array *cells,
                                                     int level, const pentad_qtm_options *options,
                                                     const pentad_array *neighbors,
                                                     pentad_verification *report);

#endif
