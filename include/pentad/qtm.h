/**
 * The quaternary triangular mesh: a global grid of triangles, equal in area and exactly nested.
 *
 * Level 0 is the eight octants of the globe, and each level splits every cell into four, so level
 * L has 8 * 4^L cells. Angles are degrees, latitude first, and areas are steradians. Ids are a
 * stored format, defined in docs/qtm-ids.md: a point has the same id in every release, on every
 * back end and on every machine.
 */
#ifndef PENTAD_QTM_H
#define PENTAD_QTM_H

#include <pentad/core.h>

/** The finest level, whose cells are about 2 cm wide on the Earth. */
#define PENTAD_QTM_MAX_LEVEL 29

/** The finest level of the HTM geometry and of HTM ids. */
#define PENTAD_QTM_MAX_HTM_LEVEL 24

/** As the level of ids that hold their own, which all but row-major ones do: each may differ. */
#define PENTAD_QTM_ANY_LEVEL (-1)

/** Kilometres: the sphere with the area of the WGS84 ellipsoid. */
#define PENTAD_QTM_EARTH_RADIUS_KM 6371.007180918474

/** Where the cells lie on the globe. An id does not record this. */
typedef enum pentad_qtm_geometry {
    /** Each cell covers pi / (2 * 4^L) steradians of the sphere. */
    PENTAD_QTM_GEOMETRY_EQUAL_AREA = 0,
    /** The same share of the ellipsoid, for geodetic latitudes. */
    PENTAD_QTM_GEOMETRY_WGS84 = 1,
    /** Dutton's: rows are equal steps of latitude. */
    PENTAD_QTM_GEOMETRY_LINEAR = 2,
    /** Great circles split at their midpoints, as in LSST's sphgeom. */
    PENTAD_QTM_GEOMETRY_HTM = 3
} pentad_qtm_geometry;

/** How a cell is spelled as an integer. A spelling renames cells; it never moves them. */
typedef enum pentad_qtm_ids {
    /** Positive. Holds its level, and sorts a cell beside its descendants. 0 means no cell. */
    PENTAD_QTM_IDS_NATIVE = 0,
    /** 0 to 8 * 4^L - 1, to index arrays: by octant, row from the pole, column. -1 is no cell. */
    PENTAD_QTM_IDS_ROW_MAJOR = 1,
    /** Dutton's address: (7 + its first digit) * 4^L + the others in base 4. 0 means no cell. */
    PENTAD_QTM_IDS_DUTTON = 2,
    /** 8 * 4^L to 16 * 4^L - 1. With the HTM geometry, they are sphgeom's. 0 means no cell. */
    PENTAD_QTM_IDS_HTM = 3,
    /** The address of Raposo's generator and of vgrid, packed as Dutton's is. 0 means no cell. */
    PENTAD_QTM_IDS_VGRID = 4
} pentad_qtm_ids;

/** What one step from a cell may cross. */
typedef enum pentad_qtm_step {
    PENTAD_QTM_STEP_EDGE = 0,  /**< An edge. */
    PENTAD_QTM_STEP_VERTEX = 1 /**< An edge or a corner. */
} pentad_qtm_step;

/* ---- One cell ----
 *
 * These need no context, allocate nothing, and may be called from any thread. A `cell` is a native
 * id. For an invalid id, level or other argument they give no cell, 0 or false, and write nothing.
 * They expect the default rounding mode.
 */

/** The value that means "no cell" in a spelling. */
PENTAD_API int64_t pentad_qtm_no_cell(pentad_qtm_ids ids);

/** The level of a native id, or -1 if it is not the id of a cell. */
PENTAD_API int pentad_qtm_cell_level(int64_t cell);

/** The cell that holds a point: latitude -90 to 90, longitude -180 to 360. */
PENTAD_API int64_t pentad_qtm_cell_at(double latitude, double longitude, int level,
                                      pentad_qtm_geometry geometry);

/** Whether `id` names a cell of `level`, which may be PENTAD_QTM_ANY_LEVEL. */
PENTAD_API bool pentad_qtm_cell_is_valid(int64_t id, int level, pentad_qtm_ids ids);

/** The same cell in another spelling. `level` may be PENTAD_QTM_ANY_LEVEL. */
PENTAD_API int64_t pentad_qtm_cell_convert(int64_t id, int level, pentad_qtm_ids from,
                                           pentad_qtm_ids to);

/** Latitude and longitude (-180 to 180) of the centre, which pentad_qtm_cell_at() takes back. */
PENTAD_API bool pentad_qtm_cell_center(int64_t cell, pentad_qtm_geometry geometry,
                                       double center[2]);

/** The most segments in an edge of a boundary. */
#define PENTAD_QTM_MAX_SEGMENTS 65536

/**
 * The outline, with each edge cut in `segments`: 3 * segments pairs of latitude and longitude,
 * anticlockwise from the apex, which is not repeated. One segment gives the corners. Cells of one
 * level give the same bits for the edge that they share.
 *
 * No cell crosses a multiple of 90 degrees, so longitudes never jump: the antimeridian is 180 or
 * -180, as suits the cell. A pole takes the longitude of the middle of its cell.
 */
PENTAD_API bool pentad_qtm_cell_boundary(int64_t cell, pentad_qtm_geometry geometry, int segments,
                                         double *points);

/** In steradians, or NaN. Times PENTAD_QTM_EARTH_RADIUS_KM squared, it is square kilometres. */
PENTAD_API double pentad_qtm_cell_area(int64_t cell, pentad_qtm_geometry geometry);

/** The cell of `level` that holds it, from 0 up to its own level. */
PENTAD_API int64_t pentad_qtm_cell_parent(int64_t cell, int level);

/** The four cells of the next level, ascending. */
PENTAD_API bool pentad_qtm_cell_children(int64_t cell, int64_t children[4]);

/** Its first and last descendant of `level`, from its own on. Just the others lie between them. */
PENTAD_API bool pentad_qtm_cell_descendants(int64_t cell, int level, int64_t range[2]);

/**
 * The three cells that share an edge with it: left, right and base.
 *
 * Left and right are as seen from outside with the nearer pole at the top, so right is east in
 * the north and west in the south. The base is the edge that faces the apex.
 */
PENTAD_API bool pentad_qtm_cell_neighbors(int64_t cell, int64_t neighbors[3]);

/**
 * The cells that share an edge or a corner with it, anticlockwise from the left neighbour, and then
 * zeros. Gives their number: 12, but 10 at the octahedron's vertices and 6 at level 0.
 */
PENTAD_API int pentad_qtm_cell_vertex_neighbors(int64_t cell, int64_t neighbors[12]);

/** The most steps in a disc. */
#define PENTAD_QTM_MAX_STEPS 1000

/** Room for any disc of k steps: 1 + 3k(k + 1)/2 over edges, 1 + 6k(k + 1) over vertices. */
PENTAD_API int64_t pentad_qtm_disc_size(int steps, pentad_qtm_step step);

/**
 * The cells within `steps` steps, nearest first and then in row-major order, from the cell itself.
 * The rest of pentad_qtm_disc_size() is 0. Gives their number.
 */
PENTAD_API int64_t pentad_qtm_cell_disc(int64_t cell, int steps, pentad_qtm_step step,
                                        int64_t *cells);

/** Room for any id as text, with its terminator. */
#define PENTAD_QTM_TEXT_SIZE 32

/**
 * Writes an id as text, and gives its length: `0x` and 16 hexadecimal digits if native, the
 * address for Dutton and vgrid, otherwise decimal. What is no id of any level gives "".
 */
PENTAD_API size_t pentad_qtm_cell_to_text(int64_t id, pentad_qtm_ids ids,
                                          char text[PENTAD_QTM_TEXT_SIZE]);

/**
 * Reads what pentad_qtm_cell_to_text() writes, from `length` characters. A native id may lack its
 * `0x`, and an HTM id may be a name such as "N3201". Anything else gives no cell.
 */
PENTAD_API int64_t pentad_qtm_cell_from_text(const char *text, size_t length, pentad_qtm_ids ids);

/* ---- Arrays ----
 *
 * These run on every back end, and give the bits of the calls above.
 *
 * `latitudes` (-90 to 90) and `longitudes` (-180 to 360, east positive) are (n) of any real type.
 * Float64 is read in place, either as two vectors or as the two columns of an (n, 2) array. A point
 * with a NaN is missing, and gets no cell.
 *
 * `cells` as an input is (n) of any integer type, all of `level`, which may be
 * PENTAD_QTM_ANY_LEVEL. The id for no cell gives that id again, or NaN.
 *
 * `options` may be NULL. An output overlaps no input, and a failure leaves it undefined. The status
 * is PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_MEMORY, PENTAD_ERROR_DEVICE,
 * PENTAD_ERROR_CANCELLED, or PENTAD_ERROR_DATA with the position of the first point out of range or
 * bad id. With every array on the device, that may come from the next pentad_wait().
 */

/** Fill with pentad_qtm_options_init(), then change the fields you need. */
typedef struct pentad_qtm_options {
    size_t size;
    pentad_qtm_geometry geometry; /**< Default: equal area. */
    pentad_qtm_ids ids;           /**< Of the cells read and written. Default: native. */
    bool skip_invalid; /**< A point out of range, or a bad id, gives no cell. Default: it fails. */
    char reserved[7];  /**< Zero. */
} pentad_qtm_options;

PENTAD_API void pentad_qtm_options_init(pentad_qtm_options *options, size_t size);

/** Finds the cell that holds each point. `cells` is (n) int64. */
PENTAD_API pentad_status pentad_qtm_index(pentad_context *ctx, const pentad_array *latitudes,
                                          const pentad_array *longitudes, int level,
                                          const pentad_qtm_options *options,
                                          const pentad_array *cells);

/** `levels` is (n) int8: each cell's level, or -1 for no cell or a bad id. No id makes it fail. */
PENTAD_API pentad_status pentad_qtm_levels(pentad_context *ctx, const pentad_array *cells,
                                           int level, const pentad_qtm_options *options,
                                           const pentad_array *levels);

/** `converted` is (n) int64 in the spelling `to`. A cell too fine for it is a bad id. */
PENTAD_API pentad_status pentad_qtm_convert(pentad_context *ctx, const pentad_array *cells,
                                            int level, pentad_qtm_ids to,
                                            const pentad_qtm_options *options,
                                            const pentad_array *converted);

/** `centers` is (n, 2) float64. */
PENTAD_API pentad_status pentad_qtm_centers(pentad_context *ctx, const pentad_array *cells,
                                            int level, const pentad_qtm_options *options,
                                            const pentad_array *centers);

/** `boundaries` is (n, 3 * segments, 2) float64. */
PENTAD_API pentad_status pentad_qtm_boundaries(pentad_context *ctx, const pentad_array *cells,
                                               int level, int segments,
                                               const pentad_qtm_options *options,
                                               const pentad_array *boundaries);

/** `areas` is (n) float64. */
PENTAD_API pentad_status pentad_qtm_areas(pentad_context *ctx, const pentad_array *cells, int level,
                                          const pentad_qtm_options *options,
                                          const pentad_array *areas);

/** `parents` is (n) int64, of `parent_level`. A coarser cell is a bad id. */
PENTAD_API pentad_status pentad_qtm_parents(pentad_context *ctx, const pentad_array *cells,
                                            int level, int parent_level,
                                            const pentad_qtm_options *options,
                                            const pentad_array *parents);

/** `children` is (n, 4) int64, each row ascending. A cell of the finest level is a bad id. */
PENTAD_API pentad_status pentad_qtm_children(pentad_context *ctx, const pentad_array *cells,
                                             int level, const pentad_qtm_options *options,
                                             const pentad_array *children);

/**
 * `ranges` is (n, 2) int64: the first and last descendant of `descendant_level`. A finer cell is a
 * bad id. Row-major ids are refused, since their descendants form no range.
 */
PENTAD_API pentad_status pentad_qtm_descendants(pentad_context *ctx, const pentad_array *cells,
                                                int level, int descendant_level,
                                                const pentad_qtm_options *options,
                                                const pentad_array *ranges);

/** `neighbors` is (n, 3) int64: left, right and base. */
PENTAD_API pentad_status pentad_qtm_neighbors(pentad_context *ctx, const pentad_array *cells,
                                              int level, const pentad_qtm_options *options,
                                              const pentad_array *neighbors);

/** `neighbors` is (n, 12) int64. */
PENTAD_API pentad_status pentad_qtm_vertex_neighbors(pentad_context *ctx, const pentad_array *cells,
                                                     int level, const pentad_qtm_options *options,
                                                     const pentad_array *neighbors);

/** `discs` is (n, pentad_qtm_disc_size()) int64. */
PENTAD_API pentad_status pentad_qtm_discs(pentad_context *ctx, const pentad_array *cells, int level,
                                          int steps, pentad_qtm_step step,
                                          const pentad_qtm_options *options,
                                          const pentad_array *discs);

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

/* ---- Nearest sites ---- */

/**
 * For cells of `level` in row-major order, finds the site nearest to each centre by great circle.
 * Sites whose distances agree to within rounding (7e-15 in the chord) tie, and the first wins.
 *
 * The sites are 1 to 2^31 - 1 points, of which missing ones are never nearest. `nearest` is (m)
 * int32 or int64, the sites' positions. `distances` is (m) float32 or float64, in degrees, or NULL.
 * They cover the cells from the row-major id `first`: for the globe, 0 and m = 8 * 4^level.
 */
PENTAD_API pentad_status pentad_qtm_voronoi(pentad_context *ctx, const pentad_array *latitudes,
                                            const pentad_array *longitudes, int level,
                                            int64_t first, const pentad_qtm_options *options,
                                            const pentad_array *nearest,
                                            const pentad_array *distances);

/**
 * Measures up to 4,096 cells against every site. The error is the number of them whose site is not
 * the nearest or whose distance is wrong, and the bound is 0.
 */
PENTAD_API pentad_status pentad_qtm_voronoi_verify(
    pentad_context *ctx, const pentad_array *latitudes, const pentad_array *longitudes, int level,
    int64_t first, const pentad_qtm_options *options, const pentad_array *nearest,
    const pentad_array *distances, pentad_verification *report);

/* ---- Bins ---- */

/**
 * Totals for the cells of one level. Sums are exact, so every statistic has the same bits in any
 * order and on any back end. Memory follows the occupied cells, and is the GPU's if the first
 * call to add or read ran there.
 */
typedef struct pentad_qtm_bins pentad_qtm_bins;

typedef enum pentad_qtm_statistic {
    /** Points. int64. */
    PENTAD_QTM_STATISTIC_COUNT = 0,
    /** Points for each steradian. This and the next are float64. */
    PENTAD_QTM_STATISTIC_DENSITY_PER_SR = 1,
    /** Of the values that are not NaN, rounded once; 0 for none. */
    PENTAD_QTM_STATISTIC_SUM = 2,
    /** Rounded once; NaN for none. */
    PENTAD_QTM_STATISTIC_MEAN = 3,
    /** NaN for none. -0 is below +0. */
    PENTAD_QTM_STATISTIC_MIN = 4,
    /** NaN for none. */
    PENTAD_QTM_STATISTIC_MAX = 5,
    /** Values that are not NaN. int64. */
    PENTAD_QTM_STATISTIC_VALUE_COUNT = 6
} pentad_qtm_statistic;

/** Makes empty bins. `options` serves every later call. `ctx` outlives them. */
PENTAD_API pentad_status pentad_qtm_bins_create(pentad_context *ctx, int level,
                                                const pentad_qtm_options *options,
                                                pentad_qtm_bins **out);

/** NULL is allowed. */
PENTAD_API void pentad_qtm_bins_destroy(pentad_qtm_bins *bins);

/** Empties the bins and keeps their memory. */
PENTAD_API pentad_status pentad_qtm_bins_clear(pentad_qtm_bins *bins);

/**
 * Adds points, but for missing ones. `values` is (n) of any real type, read as float64, or NULL.
 *
 * PENTAD_ERROR_ARGUMENT leaves the bins as they were. Another failure may leave part of the points
 * added, so every call but clear and destroy is refused after it. The call waits for the GPU.
 */
PENTAD_API pentad_status pentad_qtm_bins_add(pentad_qtm_bins *bins, const pentad_array *latitudes,
                                             const pentad_array *longitudes,
                                             const pentad_array *values);

/** The same for points that are known by their cells, of the bins' level. */
PENTAD_API pentad_status pentad_qtm_bins_add_cells(pentad_qtm_bins *bins, const pentad_array *cells,
                                                   const pentad_array *values);

/**
 * Collective (see <pentad/ranks.h>): moves the points of every rank's bins into those of `rank`,
 * exactly, and leaves the others empty. All have one level and geometry, on any back ends. On an
 * ordinary context `rank` is 0, and nothing changes. A failure has the effects that it has in
 * pentad_qtm_bins_add(), on all ranks.
 */
PENTAD_API pentad_status pentad_qtm_bins_gather(pentad_qtm_bins *bins, int rank);

/** How many cells hold a point. */
PENTAD_API pentad_status pentad_qtm_bins_occupied(pentad_qtm_bins *bins, int64_t *count);

/** Lists those cells, ascending. `cells` is int64, of that length. */
PENTAD_API pentad_status pentad_qtm_bins_cells(pentad_qtm_bins *bins, const pentad_array *cells);

/**
 * Gives a statistic of `cells`, occupied or not, in `result`, which is (n) of the statistic's type.
 * NULL stands for all 8 * 4^L cells in row-major order. The id for no cell reads as an empty one.
 */
PENTAD_API pentad_status pentad_qtm_bins_read(pentad_qtm_bins *bins, const pentad_array *cells,
                                              pentad_qtm_statistic statistic,
                                              const pentad_array *result);

/**
 * Checks the bins against all the points that they were given. The reference indexes each again,
 * and totals up to 16,384 of the occupied cells. The error is the number of those with a wrong bit
 * in a statistic, plus the points lost or gained in all; the bound is 0, and `worst` is an id.
 */
PENTAD_API pentad_status pentad_qtm_bins_verify(pentad_qtm_bins *bins,
                                                const pentad_array *latitudes,
                                                const pentad_array *longitudes,
                                                const pentad_array *values,
                                                pentad_verification *report);

/* ---- Sets ---- */

/**
 * A region made of cells of any levels, kept on the host as sorted ranges. It never changes, and
 * has no spelling or geometry of its own. Its context outlives it. A call that makes one sets
 * `*out` to NULL on failure.
 */
typedef struct pentad_qtm_set pentad_qtm_set;

/** From cells in any order, which may repeat or hold each other. */
PENTAD_API pentad_status pentad_qtm_set_from_cells(pentad_context *ctx, const pentad_array *cells,
                                                   int level, const pentad_qtm_options *options,
                                                   pentad_qtm_set **out);

/** From (n, 2) integers, each row a first and a last id of one level, in any order. */
PENTAD_API pentad_status pentad_qtm_set_from_ranges(pentad_context *ctx, const pentad_array *ranges,
                                                    int level, const pentad_qtm_options *options,
                                                    pentad_qtm_set **out);

/** NULL is allowed. */
PENTAD_API void pentad_qtm_set_destroy(pentad_qtm_set *set);

/** The result belongs to the context of `a`. */
PENTAD_API pentad_status pentad_qtm_set_union(const pentad_qtm_set *a, const pentad_qtm_set *b,
                                              pentad_qtm_set **out);

PENTAD_API pentad_status pentad_qtm_set_intersection(const pentad_qtm_set *a,
                                                     const pentad_qtm_set *b, pentad_qtm_set **out);

/** What is in `a` and not in `b`. */
PENTAD_API pentad_status pentad_qtm_set_difference(const pentad_qtm_set *a, const pentad_qtm_set *b,
                                                   pentad_qtm_set **out);

/** The coarsest level whose cells make up the set; 0 if it is empty. */
PENTAD_API int pentad_qtm_set_level(const pentad_qtm_set *set);

/** How many cells of `level` make it up, or -1 if that is coarser than the set's or is no level. */
PENTAD_API int64_t pentad_qtm_set_count(const pentad_qtm_set *set, int level);

/**
 * The fewest cells, of mixed levels, that make it up, in the order of their native ids; so not as
 * row-major ids. `cells` receives a new host array, (n) int64, for pentad_array_free().
 */
PENTAD_API pentad_status pentad_qtm_set_compact(const pentad_qtm_set *set,
                                                const pentad_qtm_options *options,
                                                pentad_array *cells);

/**
 * The fewest ranges of ids of `level`, ascending, each as its first and last id. Native ids in a
 * range are 2^(59 - 2 level) apart, and others 1. `ranges` receives a new host array, (n, 2) int64,
 * for pentad_array_free().
 */
PENTAD_API pentad_status pentad_qtm_set_ranges(const pentad_qtm_set *set, int level,
                                               const pentad_qtm_options *options,
                                               pentad_array *ranges);

/** Every cell of `level`, ascending. `cells` is int64, of the length pentad_qtm_set_count(). */
PENTAD_API pentad_status pentad_qtm_set_expand(const pentad_qtm_set *set, int level,
                                               const pentad_qtm_options *options,
                                               const pentad_array *cells);

/** `contained` is (n) uint8: 1 for a cell that is wholly in the set, else 0. On every back end. */
PENTAD_API pentad_status pentad_qtm_set_contains(const pentad_qtm_set *set,
                                                 const pentad_array *cells, int level,
                                                 const pentad_qtm_options *options,
                                                 const pentad_array *contained);

/* ---- Shapes ---- */

/**
 * Numbered shapes, each the union of some polygons. As in GeoJSON, edges are straight in longitude
 * and latitude and never wrap: -170 to 170 spans 340 degrees, and 170 to 190 spans 20. A polygon
 * holds its own boundary, and the points that an odd number of its rings surround, so the winding
 * and the order of rings do not matter. The context outlives the shapes.
 *
 * Tests against polygons are exact, with two limits. The part of one beyond 180 or -180 is moved by
 * 360, which may round its far vertices. And a coordinate should be 0 or above 1e-140 in size.
 */
typedef struct pentad_qtm_shapes pentad_qtm_shapes;

/** Makes `count` shapes, at most 2^28, with no polygons yet. */
PENTAD_API pentad_status pentad_qtm_shapes_create(pentad_context *ctx, int64_t count,
                                                  pentad_qtm_shapes **out);

/** NULL is allowed. */
PENTAD_API void pentad_qtm_shapes_destroy(pentad_qtm_shapes *shapes);

/**
 * Copies a polygon into shape number `shape`, which is not below that of the last one added.
 *
 * `latitudes` (-90 to 90) and `longitudes` (-360 to 360) are its rings, one after another. Integer
 * `ring_sizes` says how many positions each has; NULL means one ring. A ring may repeat its first
 * position at the end, and has at least three. A failure leaves the shapes as they were.
 */
PENTAD_API pentad_status pentad_qtm_shapes_add(pentad_qtm_shapes *shapes, int64_t shape,
                                               const pentad_array *latitudes,
                                               const pentad_array *longitudes,
                                               const pentad_array *ring_sizes);

/**
 * Finds the first shape that holds each point, exactly, or -1. `found` is (n) int32 or int64. Of
 * the options, only `skip_invalid` matters. The first call indexes the shapes for later ones.
 *
 * The test is in the plane, after 360 is taken from a longitude above 180. So 180 and -180 are
 * different places, and so are a pole's longitudes.
 */
PENTAD_API pentad_status pentad_qtm_join(pentad_qtm_shapes *shapes, const pentad_array *latitudes,
                                         const pentad_array *longitudes,
                                         const pentad_qtm_options *options,
                                         const pentad_array *found);

/** As pentad_qtm_index_verify(), for up to 2^16 points, which are tested against every polygon. */
PENTAD_API pentad_status pentad_qtm_join_verify(
    pentad_qtm_shapes *shapes, const pentad_array *latitudes, const pentad_array *longitudes,
    const pentad_qtm_options *options, const pentad_array *found, pentad_verification *report);

/* ---- Covers, which the host computes on every back end ---- */

/** As a shape's number: the union of the covers of all. It is not a join's -1, for none. */
#define PENTAD_QTM_ALL_SHAPES (-2)

typedef enum pentad_qtm_mode {
    PENTAD_QTM_MODE_CENTER = 0,  /**< The cells whose centres a polygon holds. */
    PENTAD_QTM_MODE_INSIDE = 1,  /**< Those that lie wholly in one polygon. */
    PENTAD_QTM_MODE_TOUCHING = 2 /**< Those that share a point with it. */
} pentad_qtm_mode;

/**
 * The cells of `level` that cover a shape. Time and memory follow its perimeter, not its area.
 *
 * @return PENTAD_OK, PENTAD_ERROR_ARGUMENT, PENTAD_ERROR_CANCELLED, or PENTAD_ERROR_MEMORY, which
 *         comes at once and gives the size if the estimate cannot fit.
 */
PENTAD_API pentad_status pentad_qtm_cover(pentad_qtm_shapes *shapes, int64_t shape, int level,
                                          pentad_qtm_mode mode, const pentad_qtm_options *options,
                                          pentad_qtm_set **out);

/** The points within a great-circle distance of a centre. */
typedef struct pentad_qtm_circle {
    double latitude, longitude;
    double radius; /**< Degrees, from 0. From 180 on, it is the globe. */
} pentad_qtm_circle;

/** The same for a circle. */
PENTAD_API pentad_status pentad_qtm_cover_circle(pentad_context *ctx,
                                                 const pentad_qtm_circle *circle, int level,
                                                 pentad_qtm_mode mode,
                                                 const pentad_qtm_options *options,
                                                 pentad_qtm_set **out);

/**
 * Estimates a cover at once: its `cells` from the area, and the cells of its `compact` form from
 * the perimeter, within a factor of a few. Polygons that overlap count twice. Either may be NULL.
 */
PENTAD_API pentad_status pentad_qtm_cover_estimate(const pentad_qtm_shapes *shapes, int64_t shape,
                                                   int level, double *cells, double *compact);

PENTAD_API pentad_status pentad_qtm_cover_circle_estimate(const pentad_qtm_circle *circle,
                                                          int level, double *cells,
                                                          double *compact);

/**
 * Tests some thousands of cells one by one: along the shape's boundary, along the set's, and at
 * random. The error is the number that the set has wrongly or lacks, the bound is 0, and `worst` is
 * the native id of one of them. A cell that the boundary only grazes is skipped.
 */
PENTAD_API pentad_status pentad_qtm_cover_verify(pentad_qtm_shapes *shapes, int64_t shape,
                                                 int level, pentad_qtm_mode mode,
                                                 const pentad_qtm_options *options,
                                                 const pentad_qtm_set *set,
                                                 pentad_verification *report);

PENTAD_API pentad_status pentad_qtm_cover_circle_verify(
    pentad_context *ctx, const pentad_qtm_circle *circle, int level, pentad_qtm_mode mode,
    const pentad_qtm_options *options, const pentad_qtm_set *set, pentad_verification *report);

#endif
