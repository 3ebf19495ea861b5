/* The grid's showpiece: a mock sky of stars, counted in cells that merge where they are sparse. */
#include <math.h>

#include "qtm/commands.h"
#include "qtm/map_sheet.h"
#include "random.h"

enum { FINEST = 7, CELLS = 8 << 2 * FINEST, PARTS = 100 };

#define RADIANS_PER_DEGREE 0.017453292519943295

/* A normal cloud of stars, in kiloparsecs from the Sun: x is towards the Galaxy's centre. */
typedef struct population {
    int parts; /* Of all stars. */
    double centre[3], spread[3];
} population;

static const population populations[] = {
    {12, {0.2, 0, 0}, {1, 1, 0.6}},            /* The Sun's surroundings. */
    {32, {1.5, 0, 0}, {2.5, 2.5, 0.45}},       /* The near disc, */
    {34, {5, 0, 0}, {4, 4, 0.35}},             /* and the far one. */
    {18, {8.2, 0, 0}, {1.2, 0.9, 0.65}},       /* The bulge. */
    {3, {7.6, -41, -27}, {2.2, 2.2, 2.2}},     /* The Large Magellanic Cloud, */
    {1, {24, -37.3, -43.3}, {1.6, 1.6, 1.6}}}; /* and the Small. */

/* The Galaxy's north pole on the sky, and the Earth's in galactic longitude, in degrees. */
static const double pole_ra = 192.859, pole_dec = 27.128, earth_pole = 122.932;

typedef struct turn {
    double cosine, sine;
} turn;

static turn turn_of(double degrees)
{
    return (turn){cos(degrees * RADIANS_PER_DEGREE), sin(degrees * RADIANS_PER_DEGREE)};
}

static void rotate(double *x, double *y, turn by)
{
    const double turned = *x * by.cosine - *y * by.sine;
    *y = *x * by.sine + *y * by.cosine;
    *x = turned;
}

static const population *population_of(int64_t star)
{
    const population *p = populations;
    for (int64_t part = star % PARTS; part >= p->parts; p++) part -= p->parts;
    return p;
}

/* Each row starts with a declination and a right ascension. */
static bool make_stars(int64_t count, pentad_array *stars)
{
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){count, 3}, stars)) return false;
    random_fill_normal(stars, 1);
    const turn turns[] = {turn_of(180 - earth_pole), turn_of(pole_dec - 90), turn_of(pole_ra)};
    double (*rows)[3] = stars->data;
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        const population *p = population_of(i);
        double r[3];
        for (int k = 0; k < 3; k++) r[k] = p->centre[k] + p->spread[k] * rows[i][k];
        rotate(&r[0], &r[1], turns[0]);
        rotate(&r[0], &r[2], turns[1]);
        rotate(&r[0], &r[1], turns[2]);
        rows[i][0] = atan2(r[2], hypot(r[0], r[1])) / RADIANS_PER_DEGREE;
        rows[i][1] = atan2(r[1], r[0]) / RADIANS_PER_DEGREE;
    }
    return true;
}

/* The native id of a level's cell, by its position among them. */
static int64_t cell_at(int64_t position, int level)
{
    return (2 * position + 1) << 2 * (PENTAD_QTM_MAX_LEVEL - level);
}

static void destroy_bins(void *bins)
{
    pentad_qtm_bins_destroy(bins);
}

/* Counts the stars in every cell of the finest level, by ascending native id. */
static const int64_t *count_stars(demo_run *run, const pentad_array *stars)
{
    const pentad_array lat = pentad_array_select(stars, 1, 0);
    const pentad_array lon = pentad_array_select(stars, 1, 1);
    pentad_array cells, counts;
    pentad_qtm_bins *bins;
    if (!cli_array(PENTAD_INT64, 1, (int64_t[]){CELLS}, &cells) ||
        !cli_array(PENTAD_INT64, 1, (int64_t[]){CELLS}, &counts) ||
        !cli_check(pentad_qtm_bins_create(run->job->ctx, FINEST, NULL, &bins), NULL) ||
        !cli_defer(destroy_bins, bins))
        return NULL;
    for (int64_t k = 0; k < CELLS; k++) ((int64_t *)cells.data)[k] = cell_at(k, FINEST);
    const bool done =
        job_start_clock(run->job) && cli_check(pentad_qtm_bins_add(bins, &lat, &lon, NULL), NULL) &&
        cli_check(pentad_qtm_bins_read(bins, &cells, PENTAD_QTM_STATISTIC_COUNT, &counts), NULL) &&
        job_stop_clock(run->job) &&
        cli_check(pentad_qtm_bins_verify(bins, &lat, &lon, NULL, &run->verification), NULL);
    return done ? counts.data : NULL;
}

/* Covers the globe in the largest cells that are not crowded. Gives their number. */
static int64_t merge_cells(const int64_t *counts, int64_t crowd, int64_t *cells, double *densities)
{
    const double square_degree = RADIANS_PER_DEGREE * RADIANS_PER_DEGREE;
    int64_t merged = 0;
    for (int64_t first = 0, size; first < CELLS; first += size) {
        int level = FINEST;
        int64_t stars = counts[first];
        for (size = 1; level > 0 && first % (4 * size) == 0; size *= 4, level--) {
            int64_t in_parent = stars;
            for (int64_t k = size; k < 4 * size; k++) in_parent += counts[first + k];
            if (in_parent > crowd) break;
            stars = in_parent;
        }
        cells[merged] = cell_at(first / size, level);
        densities[merged] = (double)stars * square_degree /
                            pentad_qtm_cell_area(cells[merged], PENTAD_QTM_GEOMETRY_EQUAL_AREA);
        merged++;
    }
    return merged;
}

/* The sky is seen from within, so east is on the left. */
static void look_up(figure *map)
{
    pentad_array *image = &map->image;
    image->data = (double *)image->data + image->shape[1] - 1;
    image->strides[1] = -1;
    map->x = (figure_axis){"right ascension", map->x.high, map->x.low, false};
    map->y.label = "declination";
    map->is_sky = true;
}

bool qtm_demo(demo_run *run)
{
    const int64_t count =
        by_backend(pentad_context_backend(run->job->ctx), 4000000, 2000000, 200000);
    const int64_t crowd = count / 4000;
    run->task = cli_format("%s into %s", cli_counted(count, "point"), cli_counted(CELLS, "cell"));
    pentad_array stars;
    const int64_t *counts = make_stars(count, &stars) ? count_stars(run, &stars) : NULL;
    qtm_map *map = qtm_map_plain(run->job->ctx, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    int64_t *cells = cli_alloc(CELLS, sizeof *cells);
    double *densities = cli_alloc(CELLS, sizeof *densities);
    if (!counts || !map || !cells || !densities) return false;

    const int64_t merged = merge_cells(counts, crowd, cells, densities);
    run->caption = cli_format(
        "A model of the Milky Way and the Magellanic Clouds, counted in the equal triangles of "
        "level %d. Four cells make up their parent exactly, so they merge for as long as it holds "
        "at most %s. That leaves %s, and no star is lost or counted twice.",
        FINEST, cli_counted(crowd, "star"), cli_counted(merged, "cell"));
    run->check = "The reference finds the cell of every star again, and compares the total and the "
                 "counts of a sample of the cells.";
    const qtm_map_layer layer = {.title = "A mock star catalogue in nested, equal-area triangles",
                                 .cells = pentad_vector(cells, PENTAD_INT64, merged),
                                 .level = PENTAD_QTM_ANY_LEVEL,
                                 .values = pentad_vector(densities, PENTAD_FLOAT64, merged),
                                 .label = "stars per square degree",
                                 .is_count = true};
    map->has_extent = true;
    map->extent = (map_bounds){0, -90, 360, 90};
    if (!qtm_map_cells(map, &layer, &run->figure)) return false;
    look_up(&run->figure);
    return true;
}
