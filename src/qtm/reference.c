/*
 * The grid as docs/qtm-ids.md defines it, a digit at a time. Neighbours come from rows and columns,
 * and not from the rule on paths that the tuned kernels use.
 */
#include <math.h>

#include "qtm/kernels.h"

typedef struct triangle {
    int level;
    int64_t octant, row, column;
} triangle;

/* Digit 0 is the central child, 1 is at the apex, and 2 and 3 are at the ends of the base. */
static triangle child(triangle parent, int64_t digit)
{
    static const int steps[2][4][2] = {
        {{1, 1}, {0, 0}, {1, 0}, {1, 2}},   /* Row and column, in an upright parent, */
        {{0, 0}, {1, 1}, {0, 1}, {0, -1}}}; /* and in an inverted one. */
    const int *step = steps[parent.column % 2][digit];
    return (triangle){parent.level + 1, parent.octant, 2 * parent.row + step[0],
                      2 * parent.column + step[1]};
}

static double odd_polynomial(double x, const double *coefficients, size_t count)
{
    double p = 0;
    for (size_t k = 0; k < count; k++) p = fma(p, x * x, coefficients[k]);
    return x * p;
}

static double distance_from_pole(double x, pentad_qtm_geometry geometry)
{
    static const double sphere[] = QTM_EQUAL_AREA_COEFFICIENTS,
                        ellipsoid[] = QTM_WGS84_COEFFICIENTS;
    if (geometry == PENTAD_QTM_GEOMETRY_LINEAR) return x;
    if (geometry == PENTAD_QTM_GEOMETRY_WGS84)
        return odd_polynomial(x, ellipsoid, PENTAD_LENGTH(ellipsoid));
    return odd_polynomial(x, sphere, PENTAD_LENGTH(sphere));
}

/* ---- HTM ---- */

typedef struct vector {
    double x, y, z;
} vector;

static vector midpoint(vector a, vector b)
{
    const vector sum = {a.x + b.x, a.y + b.y, a.z + b.z};
    const double scale = 1 / sqrt(sum.x * sum.x + sum.y * sum.y + sum.z * sum.z);
    return (vector){sum.x * scale, sum.y * scale, sum.z * scale};
}

static bool is_on_the_left(vector q, vector from, vector to)
{
    const vector a = {from.x - q.x, from.y - q.y, from.z - q.z};
    const vector b = {to.x - q.x, to.y - q.y, to.z - q.z};
    return q.x * (a.y * b.z - a.z * b.y) + q.y * (a.z * b.x - a.x * b.z) +
               q.z * (a.x * b.y - a.y * b.x) >=
           0;
}

static triangle htm_triangle(int64_t octant, double x, double t, int level)
{
    const double h = distance_from_pole(x, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    const double g = distance_from_pole(t, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    const double radius = h * sqrt(2 - h * h);
    const vector q = {radius * (1 - g * g), radius * (g * sqrt(2 - g * g)), 1 - h * h};

    vector corners[3] = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    triangle found = {.octant = octant};
    while (found.level < level) {
        vector facing[3];
        for (int k = 0; k < 3; k++)
            facing[k] = midpoint(corners[(k + 1) % 3], corners[(k + 2) % 3]);
        int kept = 0;
        while (kept < 3 && !is_on_the_left(q, facing[(kept + 2) % 3], facing[(kept + 1) % 3]))
            kept++;
        for (int k = 0; k < 3; k++)
            if (k != kept) corners[k] = facing[kept == 3 ? k : 3 - kept - k];
        found = child(found, (kept + 1) % 4);
    }
    return found;
}

/* ---- Points ---- */

static triangle triangle_of_point(double latitude, double longitude, int level,
                                  pentad_qtm_geometry geometry)
{
    if (longitude >= 180) longitude -= 360;
    if (fabs(latitude) == 90) longitude = 0;

    static const double western_borders[] = {0, 90, -180, -90};
    int quadrant = 0;
    while (longitude < western_borders[quadrant] || longitude >= western_borders[quadrant] + 90)
        quadrant++;
    const double west = western_borders[quadrant];
    const bool south = latitude < 0;
    const double t = (south ? (west + 90) - longitude : longitude - west) / 90;
    const double x = (90 - fabs(latitude)) / 90;
    const int64_t octant = quadrant + (south ? QTM_SOUTH : 0);
    if (geometry == PENTAD_QTM_GEOMETRY_HTM) return htm_triangle(octant, x, t, level);

    const double s = distance_from_pole(x, geometry);
    const int64_t one = (int64_t)1 << QTM_FRACTION_BITS;
    const int64_t u = pentad_min((int64_t)(s * (double)one), one - 1);
    const int64_t v = pentad_min((int64_t)(s * t * (double)one), u);
    const int shift = QTM_FRACTION_BITS - level;
    const int64_t row = u >> shift;
    const bool inverted = ((u - v) >> shift) + (v >> shift) < row;
    return (triangle){level, octant, row, 2 * (v >> shift) + inverted};
}

/* ---- Spellings ---- */

static int64_t native_id(triangle t)
{
    const int64_t a = ((int64_t)1 << t.level) - 1 - t.row;
    const int64_t c = t.column / 2;
    const int64_t b = t.row - c - t.column % 2;
    int64_t id = t.octant;
    for (int bit = t.level - 1; bit >= 0; bit--)
        id = 4 * id + 2 * ((b ^ c) >> bit & 1) + ((a ^ c) >> bit & 1);
    return (2 * id + 1) << 2 * (PENTAD_QTM_MAX_LEVEL - t.level);
}

static bool read_native_id(int64_t id, int level, triangle *out)
{
    if (id <= 0 || id >> QTM_OCTANT_SHIFT >= 8) return false;
    *out = (triangle){.octant = id >> QTM_OCTANT_SHIFT};
    while ((id & (2 * (int64_t)qtm_marker(out->level) - 1)) != (int64_t)qtm_marker(out->level)) {
        if (out->level == PENTAD_QTM_MAX_LEVEL) return false;
        *out = child(*out, id >> (QTM_OCTANT_SHIFT - 2 - 2 * out->level) & 3);
    }
    return level == PENTAD_QTM_ANY_LEVEL || level == out->level;
}

static bool read_row_major_id(int64_t id, int level, triangle *out)
{
    const int64_t per_octant = (int64_t)1 << 2 * level;
    if (id < 0 || id >= 8 * per_octant) return false;
    const int64_t offset = id % per_octant;
    int64_t row = (int64_t)sqrt((double)offset);
    while (row * row > offset) row--;
    while ((row + 1) * (row + 1) <= offset) row++;
    *out = (triangle){level, id / per_octant, row, offset - row * row};
    return true;
}

static int64_t spell(triangle t, pentad_qtm_ids ids)
{
    if (ids == PENTAD_QTM_IDS_NATIVE) return native_id(t);
    return (t.octant << 2 * t.level) + t.row * t.row + t.column;
}

/* ---- Neighbours ---- */

static triangle left_of(triangle t)
{
    static const int octants[] = {3, 0, 1, 2, 5, 6, 7, 4};
    if (t.column == 0) return (triangle){t.level, octants[t.octant], t.row, 2 * t.row};
    return (triangle){t.level, t.octant, t.row, t.column - 1};
}

static triangle right_of(triangle t)
{
    static const int octants[] = {1, 2, 3, 0, 7, 4, 5, 6};
    if (t.column == 2 * t.row) return (triangle){t.level, octants[t.octant], t.row, 0};
    return (triangle){t.level, t.octant, t.row, t.column + 1};
}

static triangle across_base_of(triangle t)
{
    if (t.column % 2 == 1) return (triangle){t.level, t.octant, t.row - 1, t.column - 1};
    if (t.row + 1 < (int64_t)1 << t.level)
        return (triangle){t.level, t.octant, t.row + 1, t.column + 1};
    return (triangle){t.level, t.octant ^ QTM_SOUTH, t.row, 2 * t.row - t.column};
}

/* ---- Kernels ---- */

static pentad_status index_points(pentad_context *ctx, qtm_batch batch, qtm_points points,
                                  int64_t *cells)
{
    (void)ctx;
    const int64_t stride = points.paired ? 2 : 1;
    for (int64_t i = 0; i < batch.count; i++) {
        const double latitude = points.latitudes[i * stride];
        const double longitude = points.longitudes[i * stride];
        const bool out_of_range = fabs(latitude) > 90 || longitude < -180 || longitude > 360;
        if (out_of_range && !batch.skip_invalid)
            return pentad_qtm_report_fault(qtm_point_fault(&batch, i, latitude));
        if (out_of_range || isnan(latitude) || isnan(longitude))
            cells[i] = pentad_qtm_no_cell(batch.ids);
        else
            cells[i] = spell(triangle_of_point(latitude, longitude, batch.level, batch.geometry),
                             batch.ids);
    }
    return PENTAD_OK;
}

static pentad_status find_neighbors(pentad_context *ctx, qtm_batch batch, const int64_t *cells,
                                    int64_t *neighbors)
{
    (void)ctx;
    const int64_t none = pentad_qtm_no_cell(batch.ids);
    for (int64_t i = 0; i < batch.count; i++) {
        triangle t;
        const bool valid = batch.ids == PENTAD_QTM_IDS_NATIVE
                               ? read_native_id(cells[i], batch.level, &t)
                               : read_row_major_id(cells[i], batch.level, &t);
        if (!valid && cells[i] != none && !batch.skip_invalid)
            return pentad_qtm_report_fault(qtm_id_fault(&batch, i));
        neighbors[3 * i] = valid ? spell(left_of(t), batch.ids) : none;
        neighbors[3 * i + 1] = valid ? spell(right_of(t), batch.ids) : none;
        neighbors[3 * i + 2] = valid ? spell(across_base_of(t), batch.ids) : none;
    }
    return PENTAD_OK;
}

const pentad_qtm_kernels pentad_qtm_kernels_reference = {index_points, find_neighbors,
                                                         pentad_qtm_answer_baseline};
