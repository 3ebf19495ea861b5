/*
 * short_of_memory OUT ERRORS ARGUMENTS...: the command, with one allocation failing.
 *
 * For each number N on standard input it runs the command in a child, with its output in those two
 * files, and fails the first request from the Nth distinct stack of calls. It answers with the
 * child's wait status, and whether there was such a request. The linker's --wrap brings them here.
 */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arena.h"
#include "core/random.h"
#include "dispatch.h"
#include "error.h"

enum { MOST_STACKS = 1 << 14, DEEPEST = 32 };

static int stacks_to_go;
static volatile bool *has_failed; /* Shared with the parent. */

static bool is_new_stack(void)
{
    static uint64_t known[MOST_STACKS];
    void *frames[DEEPEST];
    uint64_t hash = 0;
    for (int k = backtrace(frames, DEEPEST); k-- > 0;)
        hash = pentad_mix_bits(hash + (uintptr_t)frames[k]);
    size_t slot = hash % MOST_STACKS;
    while (known[slot] && known[slot] != hash) slot = (slot + 1) % MOST_STACKS;
    const bool is_new = !known[slot];
    known[slot] = hash;
    return is_new;
}

static bool refuses(void)
{
    if (stacks_to_go == 0 || !is_new_stack()) return false;
    if (--stacks_to_go > 0) return false;
    *has_failed = true;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names.
#define WRAP(Result, name, failure, arguments, ...)                                                \
    Result __real_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__)                                                              \
    {                                                                                              \
        return refuses() ? failure : __real_##name arguments;                                      \
    }

WRAP(void *, malloc, NULL, (bytes), size_t bytes)
WRAP(void *, calloc, NULL, (count, size), size_t count, size_t size)
WRAP(void *, realloc, NULL, (block, bytes), void *block, size_t bytes)
WRAP(FILE *, fopen, NULL, (path, mode), const char *path, const char *mode)
WRAP(FILE *, fdopen, NULL, (descriptor, mode), int descriptor, const char *mode)
WRAP(FILE *, open_memstream, NULL, (text, size), char **text, size_t *size)

int __real_posix_memalign(void **out, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **out, size_t alignment, size_t bytes);

/* The library asks twice. */
int __wrap_posix_memalign(void **out, size_t alignment, size_t bytes)
{
    static int refusals_due;
    if (refuses()) refusals_due = 2;
    if (refusals_due == 0) return __real_posix_memalign(out, alignment, bytes);
    refusals_due--;
    return ENOMEM;
}

/* Thousands of runs need not wait for the disk. */
int __wrap_fsync(int descriptor);

int __wrap_fsync(int descriptor)
{
    return descriptor < 0 ? -1 : 0;
}

// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

static void redirect(int descriptor, const char *path, int flags)
{
    const int opened = open(path, flags, 0666);
    if (opened < 0 || dup2(opened, descriptor) < 0) abort();
    close(opened);
}

static int run_command(int argc, char **argv, int stack)
{
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, argv[1], O_WRONLY | O_CREAT | O_TRUNC);
    redirect(STDERR_FILENO, argv[2], O_WRONLY | O_CREAT | O_TRUNC);
    stacks_to_go = stack;
    cli_dispatch(argc - 3, argv + 3);
    cli_release_to(0);
    stacks_to_go = 0;
    return (int)cli_exit_status();
}

int main(int argc, char **argv)
{
    has_failed = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc < 4 || has_failed == MAP_FAILED) return CLI_EXIT_USAGE;
    is_new_stack(); /* The first backtrace loads a library. */

    for (char line[32]; fgets(line, sizeof line, stdin);) {
        *has_failed = false;
        const pid_t child = fork();
        if (child == 0) return run_command(argc, argv, (int)strtol(line, NULL, 10));
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0) return CLI_EXIT_FAILED;
        dprintf(STDOUT_FILENO, "%d %d\n", status, *has_failed);
    }
    return CLI_EXIT_OK;
}
