/* Finds the command that the arguments name. */
#include <string.h>

#include "complete.h"
#include "help.h"
#include "job.h"
#include "manual.h"

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool run_command(const cli_command *command, const char *name, int argc, char **argv)
{
    for (int k = 0; k < argc && strcmp(argv[k], "--") != 0; k++) {
        if (!is_help(argv[k])) continue;
        help_command(stdout, command, name);
        return true;
    }
    return job_run(command, name, argc, argv);
}

static bool run_engine(const cli_engine *engine, int argc, char **argv)
{
    if (argc > 0 && is_help(argv[0])) {
        help_engine(stdout, engine);
        return true;
    }
    const char *verbs = "";
    for (const cli_command *command = engine->commands; command->verb; command++) {
        if (argc > 0 && strcmp(argv[0], command->verb) == 0)
            return run_command(command, cli_format("%s %s", engine->name, command->verb), argc - 1,
                               argv + 1);
        verbs = cli_format("%s%s%s", verbs, *verbs ? ", " : "", command->verb);
    }
    if (argc == 0) return cli_fail_usage("%s needs a verb: %s", engine->name, verbs);
    return cli_fail_usage("%s has no verb '%s'; use one of %s", engine->name, argv[0], verbs);
}

static bool dispatch(int argc, char **argv)
{
    if (argc == 0 || is_help(argv[0]) || strcmp(argv[0], "help") == 0) {
        help_overview(stdout);
        return true;
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("pentad %s\n", pentad_version());
        return true;
    }
    if (strcmp(argv[0], "--manual") == 0) {
        manual_print(stdout);
        return true;
    }
    if (strcmp(argv[0], "--complete") == 0) {
        complete_print(argc - 1, argv + 1);
        return true;
    }
    for (const cli_engine *const *engine = cli_engines; *engine; engine++)
        if (strcmp(argv[0], (*engine)->name) == 0) return run_engine(*engine, argc - 1, argv + 1);
    for (const cli_command *const *tool = cli_tools; *tool; tool++)
        if (strcmp(argv[0], (*tool)->verb) == 0)
            return run_command(*tool, (*tool)->verb, argc - 1, argv + 1);
    return cli_fail_usage("there is no command '%s'; see pentad --help", argv[0]);
}

int main(int argc, char **argv)
{
    /* Only the first error prints, so this one shows only if the failure gave no reason. */
    if (!dispatch(argc - 1, argv + 1)) cli_error(CLI_EXIT_FAILED, "the command failed");
    cli_release_to(0);
    return (int)cli_exit_status();
}
