/* Putting a run into its checkpoint. */
#include "nbody/run/attachment.h"

run_stage run_stage_of(const run_state *run)
{
    return (run_stage){.time = pentad_nbody_simulation_time(run->simulation),
                       .until = run->schedule.until,
                       .interval = run->checkpoint.interval,
                       .steps = pentad_nbody_simulation_steps(run->simulation),
                       .last_step = run->schedule.steps,
                       .outputs = run->schedule.outputs,
                       .log_length = run->log.length};
}

static bool is_same_stage(run_stage a, run_stage b)
{
    return a.time == b.time && a.until == b.until && a.interval == b.interval &&
           a.steps == b.steps && a.last_step == b.last_step && a.outputs == b.outputs &&
           a.log_length == b.log_length;
}

static bool write_checkpoint(run_state *run)
{
    const cli_arena_mark mark = cli_mark();
    size_t size;
    const void *attachment = attachment_write(run, &size);
    const bool ok = attachment && log_sync(&run->log) &&
                    checkpoint_write(&run->checkpoint, run->simulation, attachment, size);
    cli_release_to(mark);
    return ok;
}

bool run_save(run_state *run)
{
    if (!run->checkpoint.path) return true;
    const run_stage stage = run_stage_of(run);
    bool has_changed = !is_same_stage(stage, run->saved); /* Only the leader knows of the log. */
    if (!team_any(&has_changed)) return false;
    if (!has_changed) return true;

    /* The rows are a copy of the simulation's, and about as large as the checkpoint. */
    cli_forget(run->bodies.rows);
    if (team_leads() && !write_checkpoint(run)) return false;
    run->saved = stage;
    return !run->is_measured || run_fetch_rows(run);
}
