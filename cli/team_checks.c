#include "team_checks.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static bool all_ranks_have(int64_t value, bool *is_same)
{
    int64_t least[] = {value, ~value};
    if (!team_combine(least, 2, PENTAD_COMBINE_MIN)) return false;
    *is_same = least[0] == ~least[1];
    return true;
}

/* How many arguments, from this one on, say something that may differ from node to node. */
static int local_arguments(const char *argument)
{
    static const char *const names[] = {"--backend", "--threads"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        const size_t length = strlen(names[k]);
        if (strncmp(argument, names[k], length) == 0) return argument[length] ? 1 : 2;
    }
    return 0;
}

static uLong add_text(uLong checksum, const char *text)
{
    return crc32_z(checksum, (const Bytef *)text, strlen(text) + 1);
}

static bool check_arguments(const char *name, int argc, char **argv)
{
    uLong checksum = add_text(0, name);
    for (int k = 0; k < argc;) {
        const int skipped = local_arguments(argv[k]);
        if (skipped == 0) checksum = add_text(checksum, argv[k++]);
        k += skipped;
    }
    bool is_same;
    return all_ranks_have((int64_t)checksum, &is_same) &&
           (is_same || cli_fail_usage("the ranks were given different arguments; only --backend "
                                      "and --threads may differ"));
}

/* A file that no rank finds is left to its reader, which may know it by another name. */
static bool check_input(const char *path)
{
    struct stat file;
    const bool is_standard = strcmp(path, "-") == 0, exists = stat(path, &file) == 0;
    if (is_standard || (exists && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)))
        return cli_fail("%s: several ranks cannot share a stream; save it as a file, or use pentad",
                        is_standard ? "standard input" : path);

    const int64_t absent = -1, size = !exists ? absent : S_ISREG(file.st_mode) ? file.st_size : 0;
    const int64_t *sizes = team_gather(&size, sizeof size);
    for (int rank = 1; sizes && rank < team_size(); rank++) {
        if (sizes[rank] == sizes[0]) continue;
        const char *advice = "put it where all ranks share it";
        if (sizes[0] != absent && sizes[rank] != absent)
            return cli_fail("%s: has another size on rank %d than on rank 0; %s", path, rank,
                            advice);
        return cli_fail("%s: rank %d cannot find it; %s", path, sizes[0] == absent ? 0 : rank,
                        advice);
    }
    return sizes != NULL;
}

bool team_check_job(const cli_job *job, const char *name, int argc, char **argv)
{
    if (team_size() == 1) return true;
    if (!check_arguments(name, argc, argv) || !(job->command->is_distributed || team_refuse(name)))
        return false;
    for (int k = 0; option_operand(job->options, k); k++)
        if (!check_input(option_operand(job->options, k))) return false;
    for (const option *o = command_options(job->command); o && o->name; o++) {
        const bool names_file = o->value && strcmp(o->value, "FILE") == 0;
        for (int k = 0; names_file && option_text_at(job->options, o->name, k); k++)
            if (!check_input(option_text_at(job->options, o->name, k))) return false;
    }
    return true;
}
