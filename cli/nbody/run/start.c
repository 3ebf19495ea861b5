/* pentad nbody run. */
#include <string.h>

#include "nbody/commands.h"
#include "nbody/run/state.h"
#include "outputs.h"
#include "progress.h"

const option run_options[] = {
    {.name = "checkpoint",
     .kind = OPTION_TEXT,
     .value = "NEW_FILE",
     .help = "keep the run in this new file, from which pentad nbody resume goes on"},
    {0}};

const option *const run_shared_options[] = {
    checkpoint_options, end_options,    stepping_options, law_options,        precision_options,
    method_options,     series_options, camera_options,   byte_order_options, NULL};

const cli_result run_results[] = {
    {"bodies", BODY_FORMATS, "the bodies at the end; as an array (n, 7): m x y z vx vy vz"},
    {"density", MAP_FORMATS, "(y, x): the map at the end"},
    {"density-sum", MAP_FORMATS, "(y, x): the sum of the maps of all steps, if they are fixed"},
    {"film", FILM_FORMATS, "(frame, y, x): the map at each output"},
    {0}};

static bool wants_film(const run_state *run)
{
    return run->film.pictures || job_wants(run->job, "film", FILM_FORMATS);
}

static bool wants_map_files(const cli_job *job)
{
    return option_given(job->options, "pictures") || job_wants(job, "film", FILM_FORMATS) ||
           job_wants(job, "density", MAP_FORMATS) || job_wants(job, "density-sum", MAP_FORMATS);
}

/* A film's grid is large, and is not summed unless that is asked for. */
static bool sums_maps(const run_state *run)
{
    return camera_is_on(&run->camera) && has_fixed_step(&run->stepping) && run->camera.types == 0 &&
           (!wants_film(run) || job_wants(run->job, "density-sum", MAP_FORMATS));
}

static bool check_method(const run_state *run)
{
    const char *name = integrator_name(run->stepping.integrator);
    const char *varying =
        has_fixed_step(&run->stepping) ? NULL : cli_format("--integrator %s", name);
    return nbody_check_method(run->job, varying) && (!varying || team_refuse(varying));
}

static bool take_files(run_state *run)
{
    return run_check_files(run) && run_spare_input(run, option_operand(run->job->options, 0)) &&
           (!run->checkpoint.path ||
            (checkpoint_check_new(&run->checkpoint) && run_store_paths(run)));
}

static bool choose_files(run_state *run)
{
    const option_values *options = run->job->options;
    run->log.path = option_text(options, "log");
    run->snapshots = option_text(options, "snapshots");
    run->film.pictures = option_text(options, "pictures");
    run->checkpoint.path = option_text(options, "checkpoint");
    run->checkpoint.interval = option_number(options, "checkpoint-every");

    const bool has_outputs = run->log.path || run->snapshots || wants_film(run);
    if (has_outputs && !option_given(options, "every"))
        return cli_fail_usage("snapshots, a log and a film need --every DT, the simulated time "
                              "between two outputs");
    if (!has_outputs && option_given(options, "every"))
        return cli_fail_usage("--every has nothing to write; add --snapshots, --log, --pictures "
                              "or -o film=FILE");
    if (!run->checkpoint.path && option_given(options, "checkpoint-every"))
        return cli_fail_usage("--checkpoint-every needs --checkpoint FILE");
    return run_check_results(run, sums_maps(run), true) && (!team_leads() || take_files(run));
}

static bool read_bodies(run_state *run)
{
    bodies *b = &run->bodies;
    if (!bodies_read(run->job, nbody_uses_com4521(run->job), b)) return false;

    /* A simulation in a plane has no z, so a resumed run could not know of a -0 there. */
    for (int64_t row = 0; b->dimensions == 2 && row < b->count; row++)
        b->rows[row][BODY_Z] = b->rows[row][BODY_VZ] = 0;
    if (!b->potentials) b->potentials = cli_alloc(b->count, sizeof *b->potentials);
    return b->potentials != NULL;
}

/* Adaptive steps are not to be had in every precision and on every back end. */
static bool report_choices(run_state *run, const pentad_nbody_options *law)
{
    pentad_nbody_info info;
    if (!cli_check(pentad_nbody_simulation_describe(run->simulation, &info, sizeof info), NULL))
        return false;
    const char *name = integrator_name(run->stepping.integrator);
    nbody_report_sums(run->job, &info, law->method);
    run->tolerance = info.tolerance;
    if (info.precision != law->precision)
        report_note("%s sums the forces in float64, whatever --precision says", name);
    if (option_choice(run->job->options, "backend") == PENTAD_BACKEND_CUDA &&
        info.backend != PENTAD_BACKEND_CUDA)
        report_note("%s runs on the CPU, whatever --backend says", name);
    return true;
}

/* The first forces alone may take minutes. */
static bool hear_first_forces(void *run, double fraction)
{
    if (run_is_long(run)) run_announce(run);
    progress_show(fraction);
    return true;
}

static bool make_simulation(run_state *run)
{
    bodies *b = &run->bodies;
    pentad_nbody_options law;
    if (!nbody_choose_law(run->job, b, &law) || !run_check_formats(run) ||
        !schedule_estimate_evaluations(run->job, &run->schedule, &run->stepping, b,
                                       &law.expected_calls))
        return false;
    if (has_fixed_step(&run->stepping) && !nbody_hint_at_method(run->job, b, &law)) return false;
    pentad_context_set_progress(run->job->ctx, hear_first_forces, run);
    run->simulation = nbody_simulation(run->job->ctx, b, &law, &run->stepping);
    return run->simulation && report_choices(run, &law) &&
           cli_check(pentad_nbody_simulation_stepping(run->simulation, &run->stepping,
                                                      sizeof run->stepping),
                     NULL) &&
           (!sums_maps(run) ||
            cli_check(pentad_nbody_simulation_set_grid(run->simulation, &run->camera.grid), NULL));
}

/* On a disk that the user has chosen for large files, since TMPDIR is often memory. */
static bool open_reel(run_state *run)
{
    const char *neighbor = run->checkpoint.path;
    for (int k = 0; !neighbor && outputs_at(run->job, k).path; k++)
        if (strcmp(outputs_at(run->job, k).result, "film") == 0)
            neighbor = outputs_at(run->job, k).path;
    if (!neighbor) neighbor = run->film.pictures;
    return reel_open(&run->film.reel, neighbor ? neighbor : run->job->compared_path, NULL, 0);
}

bool nbody_run(cli_job *job)
{
    run_state *run = cli_alloc(1, sizeof *run);
    if (!run) return false;
    *run = (run_state){.job = job,
                       .began = progress_clock(),
                       .snapshot_checksum = NO_CHECKSUM,
                       .film = {.camera = &run->camera, .schedule = &run->schedule}};
    return schedule_choose(job, &run->stepping, &run->schedule) && check_method(run) &&
           camera_choose(job, wants_map_files(job), &run->camera) && choose_files(run) &&
           read_bodies(run) && schedule_begin(run->bodies.time, &run->stepping, &run->schedule) &&
           (!team_leads() || run_check_older_files(run)) &&
           camera_begin(&run->camera, &run->bodies) &&
           camera_fit_box(job, &run->camera, &run->bodies) && make_simulation(run) &&
           (!wants_film(run) || !team_leads() || open_reel(run)) && run_measure_start(run) &&
           run_follow(run);
}
