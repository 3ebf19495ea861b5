#include "reduce/state.h"

#include <string.h>

#include "outputs.h"
#include "paths.h"

bool state_round(cli_job *job, pentad_reduce_accumulator *sums, const pentad_array *values,
                 int64_t *count)
{
    pentad_array counts;
    if (!cli_array(PENTAD_INT64, values->rank, values->shape, &counts) || !job_start_clock(job) ||
        !cli_check(pentad_reduce_accumulator_round(sums, values, &counts), NULL) ||
        !job_stop_clock(job))
        return false;
    const int64_t *each = counts.data;
    for (int64_t k = pentad_array_count(&counts) - 1; k >= 0; k--)
        if (__builtin_add_overflow(*count, each[k], count)) *count = INT64_MAX;
    cli_free(counts.data);
    return true;
}

bool state_plan(const cli_job *job, staged_file **out)
{
    const char *path = option_text(job->options, "save");
    *out = NULL;
    if (!path) return true;
    if (strcmp(path, "-") == 0) return cli_fail_usage("--save needs the name of a file");
    for (int k = 0; option_operand(job->options, k); k++)
        if (path_is_same_file(path, option_operand(job->options, k)))
            return input_refuse_overwriting(path);
    for (int k = 0; outputs_at(job, k).path; k++)
        if (path_is_same_target(path, outputs_at(job, k).path))
            return cli_fail_usage("--save and -o both name %s", path);

    /* An input may lead to other files, as SigMF's metadata does. */
    struct stat existing;
    if (stat(path, &existing) == 0 && !input_exclude_output(path, &existing)) return false;
    *out = cli_alloc(1, sizeof **out);
    return *out && staged_plan(path, *out);
}

bool state_write(staged_file *file, pentad_reduce_accumulator *sums)
{
    size_t size = 0;
    if (!cli_check(pentad_reduce_accumulator_save(sums, NULL, 0, &size), file->path)) return false;
    void *bytes = cli_alloc((int64_t)size, 1);
    if (!bytes ||
        !cli_check(pentad_reduce_accumulator_save(sums, bytes, size, &size), file->path) ||
        !staged_open(file))
        return false;
    fwrite(bytes, 1, size, file->stream);
    cli_free(bytes);
    return staged_close(file);
}

bool state_commit(staged_file *file)
{
    if (!file) return true;
    if (!staged_commit(file)) return false;
    report_line("saved the exact sums in %s", file->path);
    report_value("state", report_text(file->path));
    return true;
}

bool state_read(const cli_job *job, const char *path, const char **name,
                pentad_reduce_accumulator **out)
{
    const cli_arena_mark mark = cli_mark();
    input_file file;
    if (!input_open(path, &file) ||
        !cli_check(pentad_reduce_accumulator_load(job->ctx, file.bytes, file.size, out), file.name))
        return false;
    *name = file.name;
    cli_release_to(mark);
    return true;
}
