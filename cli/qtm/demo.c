/* The grid's showpiece: random events counted in cells, and drawn by indexing a map's pixels. */
#include <math.h>

#include "qtm/commands.h"
#include "random.h"

enum { LEVEL = 4, CELLS = 8 << 2 * LEVEL, EVENTS = 1000000, WIDTH = 1440, HEIGHT = 720 };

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

static bool make_pixel_centres(pentad_array *points)
{
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){(int64_t)HEIGHT * WIDTH, 2}, points))
        return false;
    double *point = points->data;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++, point += 2) {
            point[0] = (y + 0.5) * 180 / HEIGHT - 90;
            point[1] = (x + 0.5) * 360 / WIDTH - 180;
        }
    }
    return true;
}

/* Gives the points' row-major cells, and leaves their verification in `run`. */
static const int64_t *index_points(demo_run *run, const pentad_array *points)
{
    pentad_context *ctx = run->job->ctx;
    pentad_qtm_options options;
    pentad_qtm_options_init(&options, sizeof options);
    options.ids = PENTAD_QTM_ROW_MAJOR;
    const pentad_array lat = pentad_array_select(points, 1, 0);
    const pentad_array lon = pentad_array_select(points, 1, 1);
    pentad_array cells;
    const bool done = cli_array(PENTAD_INT64, 1, points->shape, &cells) &&
                      job_start_clock(run->job) &&
                      cli_check(pentad_qtm_index(ctx, &lat, &lon, LEVEL, &options, &cells), NULL) &&
                      job_stop_clock(run->job) &&
                      cli_check(pentad_qtm_index_verify(ctx, &lat, &lon, LEVEL, &options, &cells,
                                                        &run->verification),
                                NULL);
    return done ? cells.data : NULL;
}

static bool is_on_edge(const int64_t *pixel, int x, int y)
{
    return (x > 0 && pixel[-1] != *pixel) || (x < WIDTH - 1 && pixel[1] != *pixel) ||
           (y > 0 && pixel[-WIDTH] != *pixel) || (y < HEIGHT - 1 && pixel[WIDTH] != *pixel);
}

/* Each pixel takes its cell's count, but those on an edge stay blank, which draws the mesh. */
static void paint(const int64_t *event_cells, const int64_t *pixel_cells, float *image)
{
    float counts[CELLS] = {0};
    for (int i = 0; i < EVENTS; i++) counts[event_cells[i]]++;
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        image[i] = is_on_edge(pixel_cells + i, i % WIDTH, i / WIDTH) ? NAN : counts[pixel_cells[i]];
}

bool qtm_demo(demo_run *run)
{
    run->task = "1 million points into 2,048 cells";
    run->caption = "A million random events, counted in the 2,048 triangles of level 4. Every "
                   "cell has the same area on the sphere, so a count is a density; only the map "
                   "stretches those near the poles.";
    run->figure = (figure){.title = "Events in equal-area triangles",
                           .x = {"longitude (degrees)", -180, 180, false},
                           .y = {"latitude (degrees)", -90, 90, false},
                           .value = {.label = "events in a cell", .logarithmic = true},
                           .colors = FIGURE_VIRIDIS};
    pentad_array events;
    pentad_array pixels;
    if (!make_events(&events) || !make_pixel_centres(&pixels) ||
        !cli_array(PENTAD_FLOAT32, 2, (int64_t[]){HEIGHT, WIDTH}, &run->figure.image))
        return false;

    const int64_t *pixel_cells = index_points(run, &pixels);
    if (!pixel_cells) return false;
    const pentad_verification of_pixels = run->verification;
    const int64_t *event_cells = index_points(run, &events);
    if (!event_cells) return false;
    if (!of_pixels.passed) run->verification = of_pixels;
    if (run->verification.passed) paint(event_cells, pixel_cells, run->figure.image.data);
    return true;
}
