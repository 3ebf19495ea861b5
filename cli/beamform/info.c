/* pentad beamform info */
#include "beamform/commands.h"
#include "beamform/reading.h"
#include "beamform/scan.h"
#include "beamform/summary.h"

static void report_lacks(const settings *s)
{
    json_t *flags = json_array();
    for (int k = 0; k < s->lack_count; k++) {
        const lack *l = &s->lacks[k];
        report_line("missing: %s; add it, as in --%s %s", l->what, l->flag, l->example);
        json_array_append_new(flags, json_sprintf("--%s", l->flag));
    }
    report_value("missing_options", flags);
}

/* What `image` would refuse is still described. */
static bool report_method(const cli_job *job, source *s, bool is_complete)
{
    pentad_beamform *plan = NULL;
    s->options.expected_frames = s->frames;
    if (is_complete && pentad_beamform_create(job->ctx, &s->probe, &s->transmits, &s->recording,
                                              &s->grid, &s->options, &plan) != PENTAD_OK)
        report_note("image would fail: %s", pentad_last_error());

    pentad_beamform_info info;
    if (!plan)
        summary_of_method(s, s->options.precision);
    else if (scan_adopt_plan(plan, &info))
        summary_of_plan(s, &info, s->frames);
    return cli_exit_status() == CLI_EXIT_OK;
}

bool beamform_run_info(cli_job *job)
{
    if (job->verify) return cli_fail_usage("info computes nothing to verify; leave --verify out");
    reading input;
    if (!reading_open(job, false, &input)) return false;
    source *s = &input.source;
    summary_of_recording(s);
    summary_of_grid(s);
    if (!s->is_beamformed && !report_method(job, s, input.settings.lack_count == 0)) return false;
    report_lacks(&input.settings);
    return true;
}
