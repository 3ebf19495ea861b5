/* A point target under any probe and waves, with its echoes' times in closed form. */
#ifndef TESTS_BEAMFORM_TRIAL_H
#define TESTS_BEAMFORM_TRIAL_H

#include "scene.h"

#define MM 1e-3
#define DEGREE (PI / 180)

enum { MOST_ELEMENTS = 48, MOST_WAVES = 5, PIXELS = 9 };

static const double speed = 1540, carrier = 5e6;
static const double time_offsets[MOST_WAVES] = {0.21e-6, 0, -0.4e-6, 0.05e-6, 1.3e-6};

typedef struct point {
    double x, y, z;
} point;

static inline double distance(point a, point b)
{
    return hypot(hypot(a.x - b.x, a.y - b.y), a.z - b.z);
}

typedef enum layout { LINEAR, PHASED, CONVEX, MATRIX, SCATTERED } layout;

typedef struct wave {
    pentad_beamform_wave_kind kind;
    double angle, elevation;
    point source;
    int first, idle; /* The first element that fires, and how many at the far end do not. */
} wave;

#define PLANE(degrees) {.kind = PENTAD_BEAMFORM_WAVE_PLANE, .angle = (degrees) * DEGREE}
#define FROM(x, y, z)                                                                              \
    .kind = PENTAD_BEAMFORM_WAVE_DIVERGING, .source = {(x) * MM, (y) * MM, (z) * MM}
#define ONTO(x, y, z) .kind = PENTAD_BEAMFORM_WAVE_FOCUSED, .source = {(x) * MM, (y) * MM, (z) * MM}
#define ELEMENT(e)                                                                                 \
    {.kind = PENTAD_BEAMFORM_WAVE_ELEMENT, .first = (e), .idle = MOST_ELEMENTS - 1 - (e)}

typedef struct trial {
    layout probe;
    point target; /* In millimetres. */
    int count;
    wave waves[MOST_WAVES];
    double lens_delay, pulse_delay;
} trial;

/* How the waves are told to the library. Each has a time zero of its own. */
typedef enum form { FIRST_FIRE, ORIGIN, DELAYS, TABLE, FORM_COUNT } form;

point layout_element(layout probe, int64_t e);

/* When the echo of `p` peaks, on the recording's clock. */
double trial_echo_time(const trial *job, int transmit, form way, point p, int element);

/* Its pixels are the target, then a ring a quarter wavelength from it. All elements listen. */
scene trial_scene(const trial *job, form way, chain kind);
point trial_pixel(const scene *s, int k);

/* The target returns a Gaussian burst of unit height, whose carrier peaks with it. */
pentad_array trial_echoes(const trial *job, form way, const scene *s);

#endif
