#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "dispatch.h"
#include "formats/h5.h"
#include "fuzz.h"
#include "guard.h"
#include "report.h"

static char own_folder[4096];
static pentad_context *context;

size_t fuzz_memory_bytes = 64 << 20;

size_t small_host_memory(void) __asm__("__wrap_pentad_host_memory");

size_t small_host_memory(void)
{
    return fuzz_memory_bytes;
}

void fuzz_abort(const char *claim, const char *file, int line)
{
    fprintf(stderr, "%s:%d: false: %s; the error is '%s'\n", file, line, claim,
            cli_error_message());
    abort();
}

input_file fuzz_file(const char *name, const uint8_t *bytes, size_t size)
{
    return (input_file){
        .name = name, .extension = input_extension(name), .bytes = bytes, .size = size};
}

const char *fuzz_save(const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(name, "wb");
    fuzz_require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return name;
}

bool fuzz_command(const char *words)
{
    char *argv[64], *rest = (char *)cli_format("%s --quiet --threads 1 --backend cpu", words);
    int argc = 0;
    while (rest && argc < 64) argv[argc++] = strsep(&rest, " ");
    const cli_arena_mark mark = cli_mark();
    const bool ok = cli_dispatch(argc, argv);
    cli_release_to(mark);
    fuzz_require(strcmp(cli_error_message(), "the command failed") != 0);
    return ok && cli_exit_status() == CLI_EXIT_OK;
}

void fuzz_mend_envelope(uint8_t *bytes, size_t size)
{
    const size_t word = sizeof(uint64_t);
    if (size < 4 * word) return;
    memcpy(bytes + 2 * word, &(uint64_t){size}, word);
    memcpy(bytes + size - word, &(uint64_t){crc32_z(0, bytes, size - word)}, word);
}

pentad_context *fuzz_context(void)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = PENTAD_BACKEND_CPU;
    options.threads = 1;
    fuzz_require(context || pentad_context_create(&options, &context) == PENTAD_OK);
    return context;
}

void fuzz_touch(const pentad_array *array)
{
    const int64_t count = pentad_array_count(array), size = (int64_t)pentad_type_size(array->type);
    int64_t last = 0;
    for (int axis = 0; count > 0 && axis < array->rank; axis++)
        last += (array->shape[axis] - 1) * array->strides[axis];
    if (count == 0) return;
    fuzz_require(last >= 0);
    const volatile uint8_t *bytes = array->data;
    (void)bytes[0], (void)bytes[(last + 1) * size - 1];
}

void fuzz_start_over(void)
{
    cli_error_reset();
    report_forget();
    h5_forget_fault();
}

static void empty_working_directory(void)
{
    DIR *folder = opendir(".");
    fuzz_require(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type != DT_DIR) unlink(entry->d_name);
    closedir(folder);
}

static void finish(void)
{
    pentad_context_destroy(context);
    rmdir(own_folder);
}

/* The guard would pass a crash off as a damaged file. It sets its handlers only once. */
static void disarm_guard(void)
{
    static struct sigaction actions[NSIG];
    for (int k = 1; k < NSIG; k++) sigaction(k, NULL, &actions[k]);
    guard_begin("");
    guard_end();
    for (int k = 1; k < NSIG; k++)
        if (k != SIGVTALRM) sigaction(k, &actions[k], NULL);
}

static void prepare(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(own_folder, sizeof own_folder, "%s/pentad-fuzz-XXXXXX", parent ? parent : "/tmp");
    fuzz_require(mkdtemp(own_folder) && atexit(finish) == 0);
    cli_hold_errors();
    disarm_guard();
}

bool fuzz_run(const uint8_t *bytes, size_t size)
{
    if (!*own_folder) prepare();
    const int home = open(".", O_RDONLY);
    fuzz_require(home >= 0 && chdir(own_folder) == 0);
    fuzz_start_over();

    uint8_t *copy = cli_alloc((int64_t)size, 1);
    fuzz_require(copy);
    if (size > 0) memcpy(copy, bytes, size);
    const bool is_accepted = fuzz_target(copy, size);
    fuzz_require(is_accepted == (cli_exit_status() == CLI_EXIT_OK));

    cli_release_to(0);
    empty_working_directory();
    fuzz_require(fchdir(home) == 0 && close(home) == 0);
    return is_accepted;
}
