/* The grid's showpiece: random events counted in cells, which merge where they are sparse. */
#include <math.h>

#include "qtm/commands.h"
#include "qtm/map.h"
#include "random.h"

enum { FINEST = 6, CELLS = 8 << 2 * FINEST, EVENTS = 1000000, CROWD = 1000 };

#define RADIANS_PER_DEGREE 0.017453292519943295

/* A cloud of directions round a centre, with its spread to the east and north, in radians. */
typedef struct swarm {
    double latitude, longitude, tilt; /* Degrees. */
    double length, width, depth;
} swarm;

/* Events take turns among these. Depth scatters a swarm right round the globe. */
static const swarm swarms[] = {{0, 20, 48, 4, 0.5, 4},        {0, 20, 48, 4, 0.5, 4},
                               {0, 20, 48, 4, 0.5, 4},        {0, 0, 0, 50, 50, 50},
                               {38, -105, -25, 0.3, 0.12, 0}, {-35, 115, 15, 0.16, 0.16, 0},
                               {0, 20, 48, 0.3, 0.15, 0}};

/* Turns (x, y) by `degrees`. */
static void rotate(double *x, double *y, double degrees)
{
    const double cosine = cos(degrees * RADIANS_PER_DEGREE);
    const double sine = sin(degrees * RADIANS_PER_DEGREE);
    const double turned = *x * cosine - *y * sine;
    *y = *x * sine + *y * cosine;
    *x = turned;
}

static bool make_events(pentad_array *points)
{
    pentad_array noise;
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){EVENTS, 3}, &noise) ||
        !cli_array(PENTAD_FLOAT64, 2, (int64_t[]){EVENTS, 2}, points))
        return false;
    random_fill_normal(&noise, 1);
    const double *normal = noise.data;
    double *point = points->data;
    for (size_t i = 0; i < EVENTS; i++, normal += 3, point += 2) {
        const swarm *s = &swarms[i % (sizeof swarms / sizeof *swarms)];
        double x = 1 + s->depth * normal[0];
        double y = s->length * normal[1];
        double z = s->width * normal[2];
        rotate(&y, &z, s->tilt);
        rotate(&x, &z, s->latitude);
        rotate(&x, &y, s->longitude);
        point[0] = atan2(z, hypot(x, y)) / RADIANS_PER_DEGREE;
        point[1] = atan2(y, x) / RADIANS_PER_DEGREE;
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

/* Counts the events in every cell of the finest level, by ascending native id. */
static const int64_t *count_events(demo_run *run, const pentad_array *events)
{
    const pentad_array lat = pentad_array_select(events, 1, 0);
    const pentad_array lon = pentad_array_select(events, 1, 1);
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
static int64_t merge_cells(const int64_t *counts, int64_t *cells, double *densities)
{
    const double unit_area = 1000 / (PENTAD_QTM_EARTH_RADIUS_KM * PENTAD_QTM_EARTH_RADIUS_KM);
    int64_t merged = 0;
    for (int64_t first = 0, size; first < CELLS; first += size) {
        int level = FINEST;
        int64_t events = counts[first];
        for (size = 1; level > 0 && first % (4 * size) == 0; size *= 4, level--) {
            int64_t in_parent = events;
            for (int64_t k = size; k < 4 * size; k++) in_parent += counts[first + k];
            if (in_parent > CROWD) break;
            events = in_parent;
        }
        cells[merged] = cell_at(first / size, level);
        densities[merged] = (double)events * unit_area /
                            pentad_qtm_cell_area(cells[merged], PENTAD_QTM_GEOMETRY_EQUAL_AREA);
        merged++;
    }
    return merged;
}

bool qtm_demo(demo_run *run)
{
    run->task = "1 million points into 32,768 cells";
    run->caption = "A million random events, counted in the 32,768 equal triangles of level 6. "
                   "Four cells make up their parent exactly, so where events are few the counts "
                   "are added up into larger cells, and none is lost or counted twice.";
    pentad_array events;
    const int64_t *counts = make_events(&events) ? count_events(run, &events) : NULL;
    const qtm_map *map = qtm_map_plain(run->job->ctx, PENTAD_QTM_GEOMETRY_EQUAL_AREA);
    int64_t *cells = cli_alloc(CELLS, sizeof *cells);
    double *densities = cli_alloc(CELLS, sizeof *densities);
    if (!counts || !map || !cells || !densities) return false;

    const int64_t count = merge_cells(counts, cells, densities);
    const qtm_map_layer layer = {.title = "Events in nested, equal-area triangles",
                                 .cells = pentad_vector(cells, PENTAD_INT64, count),
                                 .level = PENTAD_QTM_ANY_LEVEL,
                                 .values = pentad_vector(densities, PENTAD_FLOAT64, count),
                                 .label = "events per 1,000 km\xc2\xb2",
                                 .is_count = true};
    return qtm_map_cells(map, &layer, &run->figure);
}
