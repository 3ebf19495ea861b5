/* Options, laid over what a file states. An option beats the file, and the file the default. */
#ifndef CLI_BEAMFORM_SETTINGS_H
#define CLI_BEAMFORM_SETTINGS_H

#include "beamform/selection.h"
#include "beamform/source.h"
#include "beamform/tables.h"

/* A parameter that nothing gives. */
typedef struct lack {
    const char *what, *flag, *example;
} lack;

typedef struct settings {
    const option_values *options;
    source *source; /* What they are laid over. */

    /* Read before the file, since they may tell its transmits from its frames. */
    point_table sources;
    number_table delays, times;
    int64_t transmits; /* How many the options describe, or 0. */

    lack lacks[4];
    int lack_count;
} settings;

/* Refuses options that contradict each other, and reads those tables. */
bool settings_begin(const option_values *options, settings *out);

/* What the options tell a reader. */
source_hints settings_hints(const settings *s);

/* Each notes what it assumes, and adds to the lacks what it cannot assume. In this order: */
bool settings_apply_method(settings *s);
bool settings_apply_recording(settings *s);
bool settings_apply_probe(settings *s);
bool settings_apply_waves(settings *s);
bool settings_apply_grid(settings *s); /* It also settles the f-number, which depends on it. */

/* In place of all but the recording's step, for a source of images: the options may label its axes.
 */
bool settings_label_images(settings *s);

/* Fails if anything is lacking, and names each option. */
bool settings_check_complete(const settings *s);

/* Leaves only the chosen transmits in the source's description. */
bool settings_keep_transmits(const settings *s, const selection *chosen);

pentad_beamform_wave_kind wave_kind(const pentad_beamform_transmits *transmits, int64_t index);

/* ---- For those steps ---- */

/* The first of `names` that was typed, or NULL. They are separated by spaces. */
const char *settings_any(const option_values *options, const char *names);

/* Overwrites `value` if the option was typed, and says whether it was. */
bool settings_take(const settings *s, const char *name, double *value);

/* The position of the option's choice, which is its enumerator; or `value` if it was not typed. */
int settings_choice(const settings *s, const char *name, int value);

void settings_lack(settings *s, const char *what, const char *flag, const char *example);

/* Checks that a table has a row for each transmit, and a column for each of `count` of `noun`. */
bool settings_check_table(const settings *s, const number_table *t, int64_t count,
                          const char *noun);

#endif
