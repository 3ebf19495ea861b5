#include "outputs.h"

#include <string.h>
#include <sys/stat.h>

#include "compare/compare.h"
#include "formats/npy.h"
#include "held_bytes.h"
#include "output_formats.h"
#include "paths.h"
#include "staged_file.h"

/* ---- Files ---- */

typedef struct output_files {
    struct output_files *next;
    const cli_result *result;
    const file_format *format;
    const char *path;   /* As typed. */
    staged_file staged; /* For standard output, a stream without a target. */
    int64_t frames;     /* That job_write_frames() has written. */
    bool is_shared;
    memory_file *held; /* Where a rank other than the leader then appends. */

    /* In place of a file, for --compare. */
    bool is_captured;
    memory_file *memory; /* On the leader. */
    const char *const *headings;
} output_file;

static bool is_stdout(const output_file *file)
{
    return !file->staged.target && !file->is_captured;
}

/* The other ranks know what is wanted, but write nothing. */
static output_file *files_to_write(const cli_job *job)
{
    return team_leads() ? job->outputs : NULL;
}

/* The inputs are the operands, and the values of options that take a FILE. Others show later. */
static bool check_not_an_input(const cli_job *job, const char *path)
{
    struct stat existing;
    if (stat(path, &existing) != 0) return true;
    bool is_input = job->compared_path && path_is_same_file(path, job->compared_path);
    for (int k = 0; option_operand(job->options, k); k++)
        is_input |= path_is_same_file(path, option_operand(job->options, k));
    for (const option *o = command_options(job->command); o && o->name; o++)
        if (option_given(job->options, o->name) && o->value && strcmp(o->value, "FILE") == 0)
            is_input |= path_is_same_file(path, option_text(job->options, o->name));
    return is_input ? input_refuse_overwriting(path) : input_exclude_output(path, &existing);
}

static bool check_written(const output_file *file)
{
    if (file->is_captured) return memory_file_check(file->memory);
    return !ferror(file->staged.stream) ||
           cannot_write(file->staged.target ? file->path : "standard output");
}

static bool check_appended(const output_file *file)
{
    if (is_stdout(file)) fflush(stdout);
    return check_written(file);
}

static bool finish_file(output_file *file)
{
    if (file->staged.target) return staged_close(&file->staged);
    fflush(file->staged.stream);
    const bool is_written = check_written(file);
    file->staged.stream = NULL;
    return is_written;
}

static bool keep_if_long(const cli_job *job, output_file *file)
{
    return !job->command->is_long || !file->staged.target || staged_commit(&file->staged);
}

/* ---- The -o option ---- */

/* Whether the argument starts "NAME=", with any '-' perhaps as the '_' of a JSON key. */
static bool names_result(const char *argument, const cli_result *result)
{
    const char *name = result->name;
    while (*name && (*argument == *name || (*argument == '_' && *name == '-'))) argument++, name++;
    return !*name && *argument == '=';
}

const cli_result *outputs_find_result(const cli_command *command, const char *spelling,
                                      const char *argument, const char **path)
{
    *path = argument;
    const size_t length = strspn(argument, "abcdefghijklmnopqrstuvwxyz-_");
    if (length == 0 || argument[length] != '=') return command->results;

    *path = argument + length + 1;
    const char *names = "";
    for (const cli_result *r = command->results; r->name; r++) {
        if (names_result(argument, r)) return r;
        names = cli_joined(names, ", ", r->name);
    }
    cli_error(CLI_EXIT_USAGE,
              "%s %s: %s has no such result, only %s; for a file of that name, write ./%s",
              spelling, argument, command->verb, names, argument);
    return NULL;
}

static bool choose_result(const cli_job *job, const char *argument, output_file *file)
{
    const cli_command *command = job->command;
    if (!command->results || !command->results->name)
        return cli_fail_usage("%s writes no file; leave -o out", command->verb);
    if (!compare_applies_to(command) || !names_result(argument, comparing_results)) {
        file->result = outputs_find_result(command, "-o", argument, &file->path);
        return file->result != NULL;
    }
    file->result = comparing_results;
    file->path = strchr(argument, '=') + 1;
    return option_given(job->options, "compare") ||
           cli_fail_usage("-o %s needs --compare FILE", argument);
}

static bool choose_format(const cli_command *command, output_file *file)
{
    file->format = file_format_of(file->path);
    if (file->format && file->format->kind & file->result->formats)
        return file_format_check_built(file->format, file->path);

    const char *advice = "";
    for (const cli_result *r = command->results; file->format && r->name && !*advice; r++)
        if (r->formats & file->format->kind)
            advice = cli_format(", or write -o %s=%s", r->name, file->path);
    return cli_fail_usage("-o %s: for the %s use one of %s%s", file->path, file->result->name,
                          outputs_extensions(file->result->formats), advice);
}

static bool is_same_target(const staged_file *a, const staged_file *b)
{
    return a->target && b->target ? strcmp(a->target, b->target) == 0 : a->target == b->target;
}

bool outputs_add(cli_job *job, const char *argument)
{
    output_file *file = cli_alloc(1, sizeof *file);
    if (!file || !choose_result(job, argument, file) || !choose_format(job->command, file))
        return false;

    const bool is_dash = strcmp(file->path, "-") == 0;
    if (is_dash && option_given(job->options, "json"))
        return cli_fail_usage("-o - and --json both use standard output; keep one");
    if (!is_dash && !check_not_an_input(job, file->path)) return false;
    if (!team_leads())
        file->staged.target = is_dash ? NULL : file->path;
    else if (is_dash)
        file->staged.stream = stdout;
    else if (!staged_plan(file->path, &file->staged))
        return false;

    output_file **end = &job->outputs;
    for (; *end; end = &(*end)->next)
        if (!(*end)->is_captured && is_same_target(&(*end)->staged, &file->staged))
            return cli_fail_usage("-o names %s twice", file->path);
    *end = file;
    return is_dash || job->command->is_long || staged_open_on_leader(&file->staged);
}

bool outputs_open(cli_job *job)
{
    for (int k = 0; option_text_at(job->options, "o", k); k++)
        if (!outputs_add(job, option_text_at(job->options, "o", k))) return false;
    return true;
}

bool outputs_open_late(cli_job *job, const char *result)
{
    for (output_file *file = files_to_write(job); file; file = file->next)
        if (file->staged.target && strcmp(file->result->name, result) == 0 &&
            !staged_open(&file->staged))
            return false;
    return true;
}

output_request outputs_at(const cli_job *job, int position)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (!file->is_captured && position-- == 0)
            return (output_request){file->result->name, file->path,
                                    file->result == comparing_results};
    return (output_request){0};
}

bool outputs_use_stdout(const cli_job *job)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (is_stdout(file)) return true;
    return false;
}

/* ---- The result that --compare needs, which is the first of the list ---- */

bool outputs_capture(cli_job *job, const cli_result *result, int64_t most_bytes)
{
    output_file *file = cli_alloc(1, sizeof *file);
    if (!file) return false;
    *file = (output_file){job->outputs, result, file_format_of(".npy"),
                          cli_format("Pentad's %s", result->name), .is_captured = true};
    job->outputs = file;
    if (!team_leads()) return true;
    file->memory = memory_file_create(
        most_bytes, cli_format("%s is far larger than the file of --compare; check the command's "
                               "options, or name another result as --compare RESULT=FILE",
                               file->path));
    file->staged.stream = file->memory ? memory_file_stream(file->memory) : NULL;
    return file->memory != NULL;
}

void job_name_columns(cli_job *job, const char *result, const char *const *headings)
{
    output_file *file = job->outputs;
    if (file && file->is_captured && strcmp(file->result->name, result) == 0)
        file->headings = headings;
}

bool outputs_captured(const cli_job *job, input_file *out, const char *const **headings)
{
    const output_file *file = job->outputs;
    if (file->staged.stream)
        return cli_fail_usage("--compare: this run has no %s; see --help", file->result->name);
    *out = memory_file_contents(file->memory, file->path);
    *headings = file->headings;
    return true;
}

/* ---- Writing ---- */

static bool asks_for(const output_file *file, const char *result, unsigned formats)
{
    return strcmp(file->result->name, result) == 0 && file->format->kind & formats;
}

bool job_wants(const cli_job *job, const char *result, unsigned formats)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (asks_for(file, result, formats)) return true;
    return false;
}

bool job_wants_file(const cli_job *job, const char *result, unsigned formats)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (!file->is_captured && asks_for(file, result, formats)) return true;
    return false;
}

bool job_write_as(cli_job *job, const char *result, unsigned formats, const cli_content *content)
{
    for (output_file *file = files_to_write(job); file; file = file->next) {
        if (!asks_for(file, result, formats) || !file->staged.stream || !file->format->write)
            continue;
        if (!file->format->write(file->staged.stream, content) || !finish_file(file) ||
            !keep_if_long(job, file))
            return false;
    }
    return true;
}

bool job_write(cli_job *job, const char *result, const cli_content *content)
{
    return job_write_as(job, result, ~0U, content);
}

bool job_write_frames(cli_job *job, const char *result, const pentad_array *frames, int64_t total)
{
    pentad_array whole = *frames;
    whole.shape[0] = total;
    for (output_file *file = files_to_write(job); file; file = file->next) {
        if (!asks_for(file, result, FORMAT_ARRAY) || !file->staged.stream) continue;
        if (file->frames == 0 && !npy_write_header(file->staged.stream, &whole)) return false;
        npy_write_values(file->staged.stream, frames);
        if (!check_written(file)) return false;
        file->frames += frames->shape[0];
        if (file->frames == total && !(finish_file(file) && keep_if_long(job, file))) return false;
    }
    return true;
}

bool job_start_array(cli_job *job, const char *result, const pentad_array *outline)
{
    for (output_file *file = files_to_write(job); file; file = file->next) {
        if (!asks_for(file, result, FORMAT_ARRAY)) continue;
        if (fseek(file->staged.stream, 0, SEEK_SET) != 0) return cannot_write(file->path);
        if (!npy_write_header(file->staged.stream, outline)) return false;
    }
    return true;
}

bool job_append(cli_job *job, const char *result, unsigned format, const cli_content *part)
{
    for (output_file *file = job->outputs; file; file = file->next) {
        if (!asks_for(file, result, format) || !(team_leads() || file->held)) continue;
        FILE *stream = file->held ? memory_file_stream(file->held) : file->staged.stream;
        if (format == FORMAT_ARRAY)
            npy_write_values(stream, part->array);
        else if (!file->format->write(stream, part))
            return false;
        if (!file->held && !check_appended(file)) return false;
    }
    return true;
}

bool job_share_result(cli_job *job, const char *result, unsigned formats)
{
    for (output_file *file = job->outputs; file; file = file->next) {
        if (!asks_for(file, result, formats)) continue;
        file->is_shared = true;
        if (team_leads()) continue;
        file->held = memory_file_create(INT64_MAX, NULL);
        if (!file->held) return false;
    }
    return true;
}

/* With nothing to collect, no rank waits for another. */
bool job_collect(cli_job *job)
{
    bool shares_any = false;
    for (output_file *file = job->outputs; file; file = file->next) {
        if (!file->is_shared) continue;
        shares_any = true;
        if (file->held ? !held_bytes_send(file->held)
                       : !held_bytes_receive_all(file->staged.stream) || !check_appended(file))
            return false;
    }
    return !shares_any || table_gather_notes();
}

bool job_end_appending(cli_job *job, const char *result, const pentad_array *outline)
{
    if (!job_start_array(job, result, outline)) return false;
    for (output_file *file = files_to_write(job); file; file = file->next)
        if (asks_for(file, result, FORMAT_ARRAY | FORMAT_TABLE) && !finish_file(file)) return false;
    return true;
}

job_path job_take_path(cli_job *job, const char *result, unsigned format)
{
    for (output_file *file = files_to_write(job); file; file = file->next)
        if (asks_for(file, result, format) && file->staged.stream && finish_file(file))
            return (job_path){file->staged.temporary, file->path};
    return (job_path){0};
}

bool job_finish_path(cli_job *job, job_path taken)
{
    for (output_file *file = files_to_write(job); file; file = file->next)
        if (file->path == taken.name) return keep_if_long(job, file);
    return true;
}

bool outputs_commit(cli_job *job)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (file->staged.stream)
            return cli_fail_usage("-o %s: this run has no %s to write; see --help", file->path,
                                  file->result->name);

    json_t *written = json_array();
    report_value("files", json_incref(written));
    output_file *file = job->outputs;
    for (; file; file = file->next) {
        if (!file->staged.target) continue;
        if (file->staged.temporary && !staged_commit(&file->staged)) break;
        report_line("wrote %s", file->path);
        json_array_append_new(written, report_text(file->path));
    }
    json_decref(written);
    return !file;
}
