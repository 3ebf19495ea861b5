/* Frames, transmits or elements that an option picks: I,J,... or FIRST:LAST or FIRST:LAST:N. */
#ifndef CLI_BEAMFORM_SELECTION_H
#define CLI_BEAMFORM_SELECTION_H

#include "options.h"

typedef struct selection {
    int64_t count;
    int64_t first, step; /* The step is 0 unless they rise evenly. */
    const int64_t *list; /* Or NULL, if those two say it all. */
} selection;

/* Picks among `available` of `noun`; all of them if the option is absent. */
bool selection_read(const option_values *options, const char *name, int64_t available,
                    const char *noun, selection *out);

static inline int64_t selection_at(const selection *s, int64_t position)
{
    return s->list ? s->list[position] : s->first + position * s->step;
}

#endif
