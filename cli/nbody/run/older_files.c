/* What a run finds under the names of its log and numbered files, and whether it may replace it. */
#include <unistd.h>

#include "nbody/run/series.h"
#include "nbody/run/state.h"

/* Most likely the first half of this run, whose end is the input. */
static bool refuse_other_start(const run_state *run, const char *option_name, const char *path,
                               double time)
{
    return cli_fail("%s: is of a run from time %.12g, and this one starts at %.12g; give %s "
                    "another name, or move the older files away",
                    path, time, run->schedule.start, option_name);
}

/* A job script that is run again would otherwise undo days of work whose checkpoint is gone. */
static bool refuse_progress(const char *option_name, const char *path)
{
    return cli_fail("%s %s: holds an earlier run's outputs, which a run with --checkpoint never "
                    "replaces; resume that run, remove them, or use another name",
                    option_name, path);
}

static bool check_older_log(run_state *run)
{
    const char *path = run->log.path;
    log_opening older;
    if (!log_read_opening(path, &older)) return false;
    if (older.is_empty) return true;
    if (older.rows == 0)
        return cli_fail("%s: exists, and is not a run's log; give --log another name, or remove it",
                        path);
    if (older.first_time != run->schedule.start)
        return refuse_other_start(run, "--log", path, older.first_time);
    if (run->checkpoint.path && older.rows > 1) return refuse_progress("--log", path);
    report_note("--log %s: replaces the older log of that name", path);
    run->replaces_files = true;
    return true;
}

static bool check_first_snapshot(const run_state *run)
{
    const char *path = series_path(run->snapshots, 0);
    double time = run->schedule.start;
    return bodies_peek_time(path, &time) &&
           (time == run->schedule.start || refuse_other_start(run, "--snapshots", path, time));
}

static bool note_older_series(run_state *run, const char *option_name, const char *pattern)
{
    int64_t older;
    if (!series_count_existing(pattern, run->schedule.outputs, NULL, &older)) return false;
    if (older == 0) return true;
    report_note("%s %s: replaces the %s of that name only as far as this run goes", option_name,
                pattern, cli_counted(older, "older file"));
    run->replaces_files = true;
    return true;
}

static bool check_older_series(run_state *run, const char *option_name, const char *pattern)
{
    int64_t later = 0;
    if (run->checkpoint.path && !series_count_existing(pattern, 1, NULL, &later)) return false;
    return later > 0 ? refuse_progress(option_name, pattern)
                     : note_older_series(run, option_name, pattern);
}

bool run_check_older_files(run_state *run)
{
    return (!run->log.path || check_older_log(run)) &&
           (!run->snapshots || (check_first_snapshot(run) &&
                                check_older_series(run, "--snapshots", run->snapshots))) &&
           (!run->film.pictures || check_older_series(run, "--pictures", run->film.pictures));
}

bool run_check_own_snapshots(run_state *run)
{
    if (!run->snapshots || run->schedule.outputs == 0) return true;
    const char *last = series_path(run->snapshots, run->schedule.outputs - 1);

    /* Without it, nothing shows that the later ones are this run's own from before a kill. */
    if (access(last, F_OK) != 0) return note_older_series(run, "--snapshots", run->snapshots);
    int64_t checksum;
    return run->snapshot_checksum == NO_CHECKSUM ||
           (series_checksum(last, &checksum) &&
            (checksum == run->snapshot_checksum ||
             cli_fail("%s: is not the snapshot that the checkpoint counts on; restore that, or "
                      "move these snapshots away",
                      last)));
}
