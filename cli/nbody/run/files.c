/* The files of a run: that they can be written, spare the input, and are found again. */
#include <string.h>

#include "claims.h"
#include "nbody/run/series.h"
#include "nbody/run/state.h"
#include "output_formats.h"
#include "outputs.h"
#include "paths.h"

const option series_options[] = {
    {.name = "every",
     .kind = OPTION_NUMBER,
     .value = "DT",
     .help = "the simulated time between outputs: snapshots, rows of the log, and frames",
     .limit = OPTION_POSITIVE},
    {.name = "snapshots",
     .kind = OPTION_TEXT,
     .value = "FILE.EXT",
     .help =
         "write the bodies at each output, as FILE_0000.EXT and so on, in any of their formats"},
    {.name = "log",
     .kind = OPTION_TEXT,
     .value = "FILE.csv",
     .help = "add a row at each output: energy, momenta, virial ratio and Lagrangian radii"},
    {.name = "pictures",
     .kind = OPTION_TEXT,
     .value = "FILE.png",
     .help = "draw the density map at each output, as FILE_0000.png and so on; or .svg"},
    {0}};

/* ---- Checks ---- */

typedef struct run_file {
    const char *option;
    const char *path; /* NULL if the run has none. */
    unsigned formats; /* 0 if any name will do. */
    bool is_series;
} run_file;

enum { RUN_FILES = 4 };

static run_file file_of(const run_state *run, int k)
{
    return (run_file[RUN_FILES]){{"--log", run->log.path, FORMAT_TABLE, false},
                                 {"--snapshots", run->snapshots, BODY_FORMATS, true},
                                 {"--pictures", run->film.pictures, FORMAT_PICTURE, true},
                                 {"--checkpoint", run->checkpoint.path, 0, false}}[k];
}

static bool check_writable(run_file file)
{
    if (strcmp(file.path, "-") == 0)
        return cli_fail_usage("%s needs a file, and not standard output", file.option);
    const file_format *format = file_format_of(file.path);
    if (file.formats && !(format && format->kind & file.formats))
        return cli_fail_usage("%s %s: use one of %s", file.option, file.path,
                              outputs_extensions(file.formats));
    staged_file trial;
    return (!file.formats || file_format_check_built(format, file.path)) &&
           staged_plan(file.is_series ? series_path(file.path, 0) : file.path, &trial);
}

static bool check_apart(run_file file, const char *option_name, const char *path)
{
    const bool is_shared =
        file.is_series ? series_holds(file.path, path) : path_is_same_target(file.path, path);
    return !is_shared || cli_fail_usage("%s and %s would both write %s; use another name",
                                        file.option, option_name, path);
}

static bool claim(run_file file)
{
    return claim_try(file.is_series ? series_path(file.path, 0) : file.path) ||
           cli_fail("%s %s: a run that writes it is still going; stop that first, or work in "
                    "another folder",
                    file.option, file.path);
}

static bool check_file(const run_state *run, int k)
{
    const run_file file = file_of(run, k);
    bool ok = check_writable(file);
    for (int other = 0; ok && other < RUN_FILES; other++) {
        const run_file single = file_of(run, other);
        if (other != k && single.path && !single.is_series)
            ok = check_apart(file, single.option, single.path);
    }
    for (int n = 0; ok && outputs_at(run->job, n).path; n++)
        ok = check_apart(file, "-o", outputs_at(run->job, n).path);
    const char *mine = run->job->compared_path;
    if (ok && mine &&
        (file.is_series ? series_holds(file.path, mine) : path_is_same_file(file.path, mine)))
        return input_refuse_overwriting(mine);
    return ok && claim(file);
}

bool run_check_files(const run_state *run)
{
    for (int k = 0; k < RUN_FILES; k++)
        if (file_of(run, k).path && !check_file(run, k)) return false;
    return true;
}

bool run_spare_input(const run_state *run, const char *input)
{
    for (int k = 0; k < RUN_FILES; k++) {
        const run_file file = file_of(run, k);
        int64_t older;
        if (!file.path) continue;
        if (file.is_series && !series_count_existing(file.path, 0, input, &older)) return false;
        if (!file.is_series && path_is_same_file(file.path, input))
            return input_refuse_overwriting(file.path);
    }
    return true;
}

bool run_check_formats(const run_state *run)
{
    bool ok = !run->snapshots || bodies_check_fit(run->snapshots, &run->bodies);
    for (int k = 0; ok && outputs_at(run->job, k).path; k++)
        ok = bodies_check_fit(outputs_at(run->job, k).path, &run->bodies);
    return ok;
}

bool run_check_results(const run_state *run, bool has_sum, bool has_film)
{
    const bool wants_sum = job_wants(run->job, "density-sum", MAP_FORMATS);
    const bool wants_film = job_wants(run->job, "film", FILM_FORMATS) || run->film.pictures;
    if (!camera_is_on(&run->camera) &&
        (wants_sum || wants_film || job_wants(run->job, "density", MAP_FORMATS)))
        return cli_fail_usage("a density map needs a run with --density N, its cells along each "
                              "side");
    if (wants_sum && !has_sum)
        return cli_fail_usage("-o density-sum needs a run with a fixed step and without --types, "
                              "which asks for it from the start if it makes a film");
    if (wants_film && !has_film)
        return cli_fail_usage("a film needs a run that has --every DT, and -o film=FILE or "
                              "--pictures from the start");
    return true;
}

/* ---- Paths in a checkpoint ---- */

/* A checkpoint may be anyone's, so it alone cannot have a file written just anywhere. */
static bool is_near(const run_state *run, const char *path)
{
    const char *real = path_resolve(path);
    return strcmp(path, "-") == 0 || path_is_within("", path) ||
           (real && path_is_within("", real)) ||
           path_is_within(path_beside(run->checkpoint.path, ""), path);
}

static bool check_trusted(const run_state *run, const char *path)
{
    return !path || is_near(run, path) || option_given(run->job->options, "trust-paths") ||
           cli_fail("%s: its run writes %s, which is neither in the checkpoint's folder nor in "
                    "the working directory; if the run is yours, add --trust-paths",
                    run->checkpoint.path, path);
}

static bool store(const run_state *run, const char *path, const char **stored)
{
    if (!path) return true;
    if (!is_near(run, path))
        report_note("%s is outside the checkpoint's folder and this one, so resume will need "
                    "--trust-paths",
                    path);
    *stored = strcmp(path, "-") == 0 ? path : path_seen_from(run->checkpoint.path, path);
    return *stored || cannot_write(path);
}

static bool store_results(run_state *run)
{
    char *all = NULL;
    size_t size = 0;
    for (int k = 0; outputs_at(run->job, k).path; k++) {
        const output_request request = outputs_at(run->job, k);
        if (request.is_comparison) continue;
        const char *path = NULL;
        if (!store(run, request.path, &path)) return false;
        const char *argument = cli_format("%s=%s", request.result, path);
        const size_t length = strlen(argument) + 1;
        all = cli_resize(all, (int64_t)(size + length), 1);
        if (!all) return false;
        memcpy(all + size, argument, length);
        size += length;
    }
    run->stored.results = all;
    run->stored.results_size = size;
    return true;
}

bool run_store_paths(run_state *run)
{
    const char *input = option_operand(run->job->options, 0);
    if (strcmp(input, "-") != 0) run->stored.input = path_seen_from(run->checkpoint.path, input);
    return store(run, run->log.path, &run->stored.log) &&
           store(run, run->snapshots, &run->stored.snapshots) &&
           store(run, run->film.pictures, &run->stored.pictures) && store_results(run);
}

static const char *restore(const run_state *run, const char *stored)
{
    return !stored || strcmp(stored, "-") == 0 ? stored : path_beside(run->checkpoint.path, stored);
}

bool run_restore_paths(run_state *run)
{
    const stored_paths *stored = &run->stored;
    run->log.path = restore(run, stored->log);
    run->snapshots = restore(run, stored->snapshots);
    run->film.pictures = restore(run, stored->pictures);
    if (!team_leads()) return true;
    if (!check_trusted(run, run->log.path) || !check_trusted(run, run->snapshots) ||
        !check_trusted(run, run->film.pictures))
        return false;

    bool has_others = false;
    for (int k = 0; outputs_at(run->job, k).path; k++)
        has_others |= !outputs_at(run->job, k).is_comparison;
    for (size_t at = 0; at < stored->results_size; at += strlen(stored->results + at) + 1) {
        const char *rest = stored->results + at, *result = option_next_field(&rest, '=');
        const char *path = restore(run, rest ? rest : "");
        if (has_others && !is_near(run, path)) continue;
        if (!check_trusted(run, path)) return false;
        staged_remove_leftover(path);
        if (!has_others && !outputs_add(run->job, cli_format("%s=%s", result, path))) return false;
    }
    for (int k = 0; stored->input && outputs_at(run->job, k).path; k++)
        if (path_is_same_file(outputs_at(run->job, k).path, restore(run, stored->input)))
            return input_refuse_overwriting(outputs_at(run->job, k).path);
    if (!run_check_files(run) || !run_check_own_snapshots(run)) return false;
    if (run->checkpoint.path) staged_remove_leftover(run->checkpoint.path);
    if (run->snapshots) series_remove_leftover(run->snapshots);
    if (run->film.pictures) series_remove_leftover(run->film.pictures);
    return true;
}
