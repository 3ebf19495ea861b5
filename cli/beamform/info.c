/* pentad beamform info */
#include "beamform/commands.h"
#include "beamform/reading.h"
#include "beamform/summary.h"

static void report_lacks(const settings *s)
{
    json_t *flags = json_array();
    for (int k = 0; k < s->lack_count; k++) {
        const lack *l = &s->lacks[k];
        report_line("missing: %s; add it, as in --%s %s", l->what, l->flag, l->example);
        json_array_append_new(flags, json_sprintf("--%s", l->flag));
    }
    report_value("missing", flags);
}

bool beamform_run_info(cli_job *job)
{
    if (job->verify) return cli_fail_usage("info computes nothing to verify; leave --verify out");
    reading input;
    if (!reading_open(job, false, &input)) return false;
    const source *s = &input.source;
    summary_of_recording(s);
    summary_of_grid(s);
    if (!s->is_beamformed) summary_of_method(s, s->options.precision);
    report_lacks(&input.settings);
    return true;
}
