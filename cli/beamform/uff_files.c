#include "beamform/uff_files.h"

bool uff_files_begin(cli_job *job, const char *result, uff_target target, const source *s,
                     bool are_echoes, uff_files **out)
{
    *out = NULL;
    for (job_path file; (file = job_take_path(job, result, FORMAT_UFF)).path; out = &(*out)->next) {
        if (s->is_beamformed && !(s->states & STATES_GRID))
            return cli_fail("%s: UFF needs the pixels' positions; give --x and --z", file.name);
        target.path = file.path;
        target.name = file.name;
        *out = cli_alloc(1, sizeof **out);
        if (!*out) return false;

        /* Images have no mixer's frequency, and Doppler needs the pulse's. */
        pentad_beamform_recording pulse = s->recording;
        if (s->pulse_frequency > 0) pulse.center_frequency = s->pulse_frequency;
        (*out)->writer =
            are_echoes ? uff_begin_echoes(&target, &s->probe, &s->transmits, &s->recording, NULL)
                       : uff_begin_images(&target, &s->grid, &pulse);
        if (!(*out)->writer) return false;
    }
    return cli_exit_status() == CLI_EXIT_OK;
}

bool uff_files_append(const uff_files *files, const pentad_array *frames)
{
    for (; files; files = files->next)
        if (!uff_append(files->writer, frames)) return false;
    return true;
}

bool uff_files_finish(const uff_files *files)
{
    for (; files; files = files->next)
        if (!uff_finish(files->writer)) return false;
    return true;
}
