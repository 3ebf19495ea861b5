/*
 * A run, as `pentad nbody run` starts it and `pentad nbody resume` finds it again. Every rank has
 * one, with the same simulation and schedule. The others know the names of the leader's files, and
 * never touch them.
 */
#ifndef CLI_NBODY_RUN_STATE_H
#define CLI_NBODY_RUN_STATE_H

#include "nbody/run/checkpoint.h"
#include "nbody/run/film.h"
#include "nbody/run/log.h"

/* The run's files as seen from its checkpoint, so that they can move together. NULL for none. */
typedef struct stored_paths {
    const char *input; /* Only so that it is never overwritten. */
    const char *log, *snapshots, *pictures;
    const char *results; /* Each -o of the first command as RESULT=FILE, and a NUL. */
    size_t results_size;
} stored_paths;

/* All that can differ between two checkpoints of one run, or that changes with the rest. */
typedef struct run_stage {
    double time, until, interval;
    int64_t steps, last_step, outputs, log_length;
} run_stage;

enum { NO_CHECKSUM = -1, LONG_RUN_SECONDS = 1 };

/* It lives in the arena, since its parts point at each other. */
typedef struct run_state {
    cli_job *job;
    double began; /* This command, by progress_clock(). */
    pentad_nbody_simulation *simulation;
    pentad_nbody_stepping stepping;
    double tolerance; /* Of the multipole method, or 0. */
    schedule schedule;

    /* The state that was looked at last. Steps and checkpoints lose its rows. */
    bodies bodies;
    bool is_measured; /* It is the present one, and has its potentials and these: */
    energy energy;
    double energy_error;

    energy_drift drift;
    run_log log;
    const char *snapshots;     /* Their pattern, or NULL. */
    int64_t snapshot_checksum; /* The CRC-32 of the latest, or NO_CHECKSUM. */
    map_camera camera;
    film film;
    checkpoint_file checkpoint;
    run_stage saved; /* What the checkpoint holds. Zeros before the first. */
    stored_paths stored;

    bool replaces_files;  /* Which a note says. */
    int64_t first_output; /* That this command writes. */
} run_state;

/* ---- files.c ---- */

extern const option series_options[];

/*
 * Checks that the run can write its files, and that no two of them or of the -o files are one.
 * Claims them, unless a living run has.
 */
bool run_check_files(const run_state *run);

/* Checks that none of them is `input`. */
bool run_spare_input(const run_state *run, const char *input);

/* Checks that the run makes each result that -o asks for. */
bool run_check_results(const run_state *run, bool has_sum, bool has_film);

/* Checks that the snapshots and the -o files can hold the bodies, as far as is known yet. */
bool run_check_formats(const run_state *run);

/* Fills `stored` from the paths in use. */
bool run_store_paths(run_state *run);

/* The reverse, where any -o beats those stored. Checks them, and clears what a killed run left. */
bool run_restore_paths(run_state *run);

/* ---- older_files.c ---- */

/* For a new run. Refuses files that may be all that is left of another, and notes the rest. */
bool run_check_older_files(run_state *run);

/* For a resumed one. Refuses snapshots that are not its own. */
bool run_check_own_snapshots(run_state *run);

/* ---- save.c ---- */

run_stage run_stage_of(const run_state *run);

/*
 * Collective: writes the checkpoint, if the run has one and has changed since. Unless the run
 * `is_measured`, its bodies' rows are lost.
 */
bool run_save(run_state *run);

/* ---- follow.c, whose calls are collective ---- */

/* Copies the simulation's masses and present state to the bodies. */
bool run_fetch_rows(run_state *run);

/* Takes the energy that the drift counts from. */
bool run_measure_start(run_state *run);

/* Goes to the end, with the outputs and checkpoints on the way, and delivers the results. */
bool run_follow(run_state *run);

/* ---- summary.c ---- */

/* Whether the command has lasted so long that its user should not wait for the end to be told. */
bool run_is_long(const run_state *run);

/* Prints the notes and the force law to standard error, each once, unless --quiet is given. */
void run_announce(const run_state *run);

/* Reports the steps and the energy at the end. */
void run_report_end(const run_state *run);

/* Reports the log, the numbered files and the checkpoint. */
void run_report_files(const run_state *run);

#endif
