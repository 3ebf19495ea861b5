#include "outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/npy.h"
#include "output_formats.h"

/* ---- Files ---- */

typedef struct output_files {
    struct output_files *next;
    const cli_result *result;
    const file_format *format;
    const char *path;      /* As typed. */
    const char *target;    /* With links resolved; NULL for standard output. */
    const char *temporary; /* NULL once renamed. */
    FILE *stream;          /* NULL once written. */
    int64_t frames;        /* That job_write_frames() has written. */
} output_file;

static output_file *volatile files_to_remove;

void outputs_remove_unfinished(void)
{
    for (const output_file *file = files_to_remove; file; file = file->next)
        if (file->temporary) unlink(file->temporary);
}

static void remove_files_and_die(int signal_number)
{
    outputs_remove_unfinished();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_files_on_signals(output_file *files)
{
    files_to_remove = files;
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGBUS};
    for (size_t k = 0; k < sizeof fatal / sizeof *fatal; k++)
        if (signal(fatal[k], remove_files_and_die) == SIG_IGN) signal(fatal[k], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write then fails, and says why. */
}

static void discard_file(void *object)
{
    output_file *file = object;
    if (file->stream && file->target) fclose(file->stream);
    if (file->temporary) unlink(file->temporary);
    file->temporary = NULL;
    files_to_remove = NULL;
}

static bool cannot_write(const output_file *file)
{
    return cli_fail("%s: cannot write: %s", file->target ? file->path : "standard output",
                    strerror(errno));
}

static bool is_named_by(const struct stat *existing, const char *name)
{
    struct stat input;
    const int found = strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input);
    return found == 0 && input.st_dev == existing->st_dev && input.st_ino == existing->st_ino;
}

/* The inputs are the operands, and the values of options that take a FILE. Others show later. */
static bool check_not_an_input(const cli_job *job, const char *path, const struct stat *existing)
{
    bool is_input = false;
    for (int k = 0; option_operand(job->options, k); k++)
        is_input |= is_named_by(existing, option_operand(job->options, k));
    for (const option *o = command_options(job->command); o && o->name; o++)
        if (option_given(job->options, o->name) && o->value && strcmp(o->value, "FILE") == 0)
            is_input |= is_named_by(existing, option_text(job->options, o->name));
    return is_input ? input_refuse_overwriting(path) : input_exclude_output(path, existing);
}

/* The real path of the file, or of its folder if it is new, so that two spellings compare equal. */
static const char *resolve(const char *path, bool exists)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *real = realpath(exists ? path : cli_format("%.*s.", (int)(name - path), path), NULL);
    const char *target = !real    ? NULL
                         : exists ? cli_format("%s", real)
                                  : cli_format("%s/%s", real, name);
    free(real);
    return target;
}

static bool open_beside_target(const cli_job *job, output_file *file)
{
    struct stat existing;
    const bool exists = stat(file->path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return cli_fail("%s: is not an ordinary file; use another name", file->path);
    if (exists && !check_not_an_input(job, file->path, &existing)) return false;

    const char *target = resolve(file->path, exists);
    if (!target) return cli_fail("%s: cannot write: %s", file->path, strerror(errno));
    file->target = target;
    if (exists && access(target, W_OK) != 0) return cannot_write(file);

    const int folder_length = (int)(strrchr(target, '/') - target);
    static int serial;
    int descriptor;
    const char *temporary;
    do {
        temporary =
            cli_format("%.*s/.pentad-%d-%d", folder_length, target, (int)getpid(), serial++);
        descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0) return cannot_write(file);

    file->temporary = temporary;
    if (exists) fchmod(descriptor, existing.st_mode & 0777);
    file->stream = fdopen(descriptor, "w+"); /* libtiff reads back what it wrote. */
    if (!file->stream) close(descriptor);
    return file->stream || cannot_write(file);
}

/* ---- The -o option ---- */

/* Whether the argument starts "NAME=". JSON keys have '_' where names have '-', so either will do.
 */
static bool names_result(const char *argument, const cli_result *result)
{
    const char *name = result->name;
    while (*name && (*argument == *name || (*argument == '_' && *name == '-'))) argument++, name++;
    return !*name && *argument == '=';
}

static bool choose_result(const cli_command *command, const char *argument, output_file *file)
{
    const cli_result *results = command->results;
    if (!results || !results->name)
        return cli_fail_usage("%s writes no file; leave -o out", command->verb);
    file->result = results;
    file->path = argument;

    const size_t length = strspn(argument, "abcdefghijklmnopqrstuvwxyz-_");
    if (length == 0 || argument[length] != '=') return true;
    const char *names = "";
    for (const cli_result *r = results; r->name; r++) {
        names = cli_format("%s%s%s", names, *names ? ", " : "", r->name);
        if (!names_result(argument, r)) continue;
        file->result = r;
        file->path = argument + length + 1;
        return true;
    }
    return cli_fail_usage(
        "-o %s: %s has no such result, only %s; for a file of that name, write ./%s", argument,
        command->verb, names, argument);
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

static bool is_same_target(const output_file *a, const output_file *b)
{
    return a->target && b->target ? strcmp(a->target, b->target) == 0 : a->target == b->target;
}

bool outputs_add(cli_job *job, const char *argument)
{
    output_file *file = cli_alloc(1, sizeof *file);
    if (!file || !choose_result(job->command, argument, file) || !choose_format(job->command, file))
        return false;

    const bool is_stdout = strcmp(file->path, "-") == 0;
    if (is_stdout && option_given(job->options, "json"))
        return cli_fail_usage("-o - and --json both use standard output; keep one");
    if (is_stdout) file->stream = stdout;
    const bool is_open = is_stdout || open_beside_target(job, file);
    if (!cli_defer(discard_file, file) || !is_open) return false;

    output_file **end = &job->outputs;
    for (; *end; end = &(*end)->next)
        if (is_same_target(*end, file)) return cli_fail_usage("-o names %s twice", file->path);
    *end = file;
    remove_files_on_signals(job->outputs);
    return true;
}

bool outputs_open(cli_job *job)
{
    for (int k = 0; option_text_at(job->options, "o", k); k++)
        if (!outputs_add(job, option_text_at(job->options, "o", k))) return false;
    return true;
}

bool outputs_use_stdout(const cli_job *job)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (!file->target) return true;
    return false;
}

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

static bool finish_file(output_file *file)
{
    FILE *stream = file->stream;
    if (fflush(stream) != 0 || ferror(stream)) return cannot_write(file);
    file->stream = NULL;
    return !file->target || fclose(stream) == 0 || cannot_write(file);
}

bool job_write_as(cli_job *job, const char *result, unsigned formats, const cli_content *content)
{
    for (output_file *file = job->outputs; file; file = file->next) {
        if (!asks_for(file, result, formats) || !file->stream || !file->format->write) continue;
        if (!file->format->write(file->stream, content) || !finish_file(file)) return false;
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
    for (output_file *file = job->outputs; file; file = file->next) {
        if (!asks_for(file, result, FORMAT_ARRAY) || !file->stream) continue;
        if (file->frames == 0 && !npy_write_header(file->stream, &whole)) return false;
        npy_write_values(file->stream, frames);
        if (ferror(file->stream)) return cannot_write(file);
        file->frames += frames->shape[0];
        if (file->frames == total && !finish_file(file)) return false;
    }
    return true;
}

job_path job_take_path(cli_job *job, const char *result, unsigned format)
{
    for (output_file *file = job->outputs; file; file = file->next)
        if (asks_for(file, result, format) && file->stream && finish_file(file))
            return (job_path){file->temporary, file->path};
    return (job_path){0};
}

bool outputs_commit(cli_job *job)
{
    for (const output_file *file = job->outputs; file; file = file->next)
        if (file->stream)
            return cli_fail_usage("-o %s: this run has no %s to write; see --help", file->path,
                                  file->result->name);

    json_t *written = json_array();
    report_value("files", json_incref(written));
    output_file *file = job->outputs;
    for (; file; file = file->next) {
        if (!file->target) continue;
        if (rename(file->temporary, file->target) != 0) break;
        file->temporary = NULL;
        report_line("wrote %s", file->path);
        json_array_append_new(written, report_text(file->path));
    }
    json_decref(written);
    return !file || cannot_write(file);
}
