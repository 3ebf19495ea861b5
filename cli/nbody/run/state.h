/* A run, as `pentad nbody run` starts it and `pentad nbody resume` finds it again. */
#ifndef CLI_NBODY_RUN_STATE_H
#define CLI_NBODY_RUN_STATE_H

#include "nbody/run/checkpoint.h"
#include "nbody/run/film.h"
#include "nbody/run/log.h"

/* The run's files as seen from its checkpoint, so that they can move together. NULL for none. */
typedef struct stored_paths {
    const char *log, *snapshots, *pictures;
    const char *results; /* Each -o of the first command as RESULT=FILE, and a NUL. */
    size_t results_size;
} stored_paths;

/* It lives in the arena, since its parts point at each other. */
typedef struct run_state {
    cli_job *job;
    pentad_nbody_simulation *simulation;
    pentad_nbody_stepping stepping;
    schedule schedule;

    /* The state that was looked at last. */
    bodies bodies;
    bool is_measured; /* It is the present one, and has its potentials and these: */
    energy energy;
    double energy_error;

    energy_drift drift;
    run_log log;
    const char *snapshots; /* Their pattern, or NULL. */
    map_camera camera;
    film film;
    checkpoint_file checkpoint;
    stored_paths stored;
} run_state;

/* ---- files.c ---- */

extern const option series_options[];

/* Checks that the run can write its files, and that no two of them or of the -o files are one. */
bool run_check_files(const run_state *run);

/* Checks that none of them is `input`, and notes the older files that they will replace. */
bool run_spare_input(const run_state *run, const char *input);

/* Checks that the run makes each result that -o asks for. */
bool run_check_results(const run_state *run, bool has_sum, bool has_film);

/* Fills `stored` from the paths in use. */
bool run_store_paths(run_state *run);

/* The reverse, where any -o beats those stored. Checks them, and clears what a killed run left. */
bool run_restore_paths(run_state *run);

/* ---- follow.c ---- */

/* Takes the energy that the drift counts from. */
bool run_measure_start(run_state *run);

/* Goes to the end, with the outputs and checkpoints on the way, and delivers the results. */
bool run_follow(run_state *run);

/* ---- summary.c ---- */

/* Reports the steps and the energy at the end. */
void run_report_end(const run_state *run);

/* Reports the log, the numbered files and the checkpoint. */
void run_report_files(const run_state *run);

#endif
