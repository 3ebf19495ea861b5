/* The maps of a run's outputs: the result "film", and the numbered files of --pictures. */
#ifndef CLI_NBODY_RUN_FILM_H
#define CLI_NBODY_RUN_FILM_H

#include "nbody/run/maps.h"
#include "nbody/run/reel.h"
#include "nbody/run/schedule.h"

enum { FILM_FORMATS = FORMAT_FILM | FORMAT_ARRAY };

typedef struct film {
    const map_camera *camera;
    const schedule *schedule;
    const char *pictures; /* Their pattern, or NULL. */
    reel reel;            /* Open on the leader, if the run keeps frames. */
    map_range range;      /* Of all frames so far. */
} film;

static inline bool film_is_kept(const film *f)
{
    return f->reel.spool != NULL;
}

/* Maps the bodies as the next frame. Its picture gets the colour scale that is known so far. */
bool film_add(film *f, pentad_context *ctx, const bodies *b);

/* Writes the film, and all pictures again, on one scale. */
bool film_deliver(film *f, cli_job *job);

#endif
