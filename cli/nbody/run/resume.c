/* pentad nbody resume. */
#include <inttypes.h>
#include <string.h>

#include "nbody/checkpoint_reader.h"
#include "nbody/commands.h"
#include "nbody/run/attachment.h"
#include "progress.h"

static const option trust_options[] = {
    {.name = "trust-paths",
     .help = "let the run write its files outside the checkpoint's folder and this one"},
    {0}};

const option *const resume_shared_options[] = {end_options, checkpoint_options, trust_options,
                                               NULL};

/* ---- The library's part ---- */

static bool load_simulation(run_state *run, const input_file *file,
                            pentad_nbody_checkpoint_info *saved)
{
    if (!cli_check(pentad_nbody_checkpoint_describe(file->bytes, file->size, saved, sizeof *saved),
                   file->name))
        return false;
    run->simulation = nbody_load_simulation(run->job->ctx, file);
    return run->simulation && cli_check(pentad_nbody_simulation_stepping(
                                            run->simulation, &run->stepping, sizeof run->stepping),
                                        file->name);
}

/* All but their positions and velocities, which the run fetches when it needs them. */
static bool load_bodies(run_state *run, const char *name, pentad_nbody_info *info)
{
    bodies *b = &run->bodies;
    if (!cli_check(pentad_nbody_simulation_describe(run->simulation, info, sizeof *info), name) ||
        !bodies_of_simulation(run->simulation, name, b))
        return false;
    run->tolerance = info->tolerance;
    b->potentials = cli_alloc(b->count, sizeof *b->potentials);
    return b->potentials != NULL;
}

/* The next checkpoint records the new one, so a node without its GPU would slow the run for good.
 */
static bool check_backend(const run_state *run, pentad_backend wrote, pentad_backend goes_on)
{
    return goes_on == wrote || option_given(run->job->options, "backend") ||
           cli_fail("%s: the %s back end wrote it, and cannot be used here; see pentad doctor, or "
                    "go on with --backend %s",
                    run->bodies.name, pentad_backend_name(wrote), pentad_backend_name(goes_on));
}

static void report_origin(const run_state *run, pentad_backend wrote, const pentad_nbody_info *info)
{
    const double time = pentad_nbody_simulation_time(run->simulation);
    report_line("resumed %s at time %.12g, after %s", run->bodies.name, time,
                cli_counted(pentad_nbody_simulation_steps(run->simulation), "step"));
    report_value("resumed_at", report_number(time));
    nbody_report_law(&run->bodies);
    nbody_report_sums(run->job, info, info->method);
    if (info->backend != wrote)
        report_note("the %s back end wrote the checkpoint and %s goes on, so the bits may differ "
                    "from an unbroken run's",
                    pentad_backend_name(wrote), pentad_backend_name(info->backend));
}

/* ---- The command's part ---- */

/* A checkpoint from Python or C is a simulation alone, so a run begins where it stands. */
static bool adopt(run_state *run, size_t attachment_size)
{
    const option_values *options = run->job->options;
    const char *name = run->bodies.name;
    if (!option_given(options, "until") && !option_given(options, "steps"))
        return cli_fail_usage("%s is not from pentad nbody run, and has no end; give --until T or "
                              "--steps N",
                              name);
    if (attachment_size > 0) {
        report_note("%s has another program's attachment, so it is left as it is", name);
        run->checkpoint.path = NULL;
    }
    report_note("%s is not from pentad nbody run, so the energy error counts from its time", name);
    run->schedule.start = pentad_nbody_simulation_time(run->simulation);
    run->checkpoint.interval = option_number(options, "checkpoint-every");

    map_camera *camera = &run->camera;
    if (!cli_check(
            pentad_nbody_simulation_grid(run->simulation, &camera->grid, sizeof camera->grid),
            name))
        return false;
    camera->quantity =
        camera->grid.weight == PENTAD_NBODY_WEIGHT_MASS ? MAP_OF_MASS : MAP_OF_NUMBER;
    return run_measure_start(run);
}

static bool take_up(run_state *run, const pentad_nbody_checkpoint_info *saved)
{
    if (!attachment_is_ours(saved->attachment, saved->attachment_size))
        return adopt(run, saved->attachment_size);
    if (!attachment_read(saved->attachment, saved->attachment_size, run)) return false;
    run->saved = run_stage_of(run);
    run->first_output = run->schedule.outputs;
    return true;
}

static bool load(run_state *run)
{
    if (team_leads() && !checkpoint_claim_existing(&run->checkpoint)) return false;
    const cli_arena_mark before_file = cli_mark();
    input_file file;
    if (!input_open(run->checkpoint.path, &file)) return false;
    const cli_arena_mark after_file = cli_mark();

    pentad_nbody_checkpoint_info saved;
    pentad_nbody_info info;
    if (!load_simulation(run, &file, &saved) || !load_bodies(run, file.name, &info) ||
        !check_backend(run, saved.backend, info.backend) || !take_up(run, &saved))
        return false;
    report_origin(run, saved.backend, &info);

    /* While it is mapped, its room on the disk would outlast its name. */
    cli_release_between(before_file, after_file);
    return true;
}

bool nbody_resume(cli_job *job)
{
    const char *path = option_operand(job->options, 0);
    if (strcmp(path, "-") == 0)
        return cli_fail_usage("resume goes on writing the checkpoint, so it needs the file's name");
    run_state *run = cli_alloc(1, sizeof *run);
    if (!run) return false;
    *run = (run_state){.job = job,
                       .began = progress_clock(),
                       .snapshot_checksum = NO_CHECKSUM,
                       .film = {.camera = &run->camera, .schedule = &run->schedule},
                       .checkpoint.path = path};
    if (!load(run)) return false;
    if (option_given(job->options, "checkpoint-every"))
        run->checkpoint.interval = option_number(job->options, "checkpoint-every");
    return schedule_extend(job, run->simulation, &run->stepping, &run->schedule) &&
           run_restore_paths(run) &&
           (!team_leads() ||
            run_check_results(run, maps_are_summed(run->simulation), film_is_kept(&run->film))) &&
           run_check_formats(run) && camera_begin(&run->camera, &run->bodies) && run_follow(run);
}
