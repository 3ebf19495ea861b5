#include "dispatch.h"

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
        if (team_leads()) help_command(stdout, command, name);
        return true;
    }
    return job_run(command, name, argc, argv);
}

static bool run_engine(const cli_engine *engine, int argc, char **argv)
{
    if (argc > 0 && is_help(argv[0])) {
        if (team_leads()) help_engine(stdout, engine);
        return true;
    }
    const char *verbs = "";
    for (const cli_command *command = engine->commands; command->verb; command++) {
        if (argc > 0 && strcmp(argv[0], command->verb) == 0)
            return run_command(command, cli_format("%s %s", engine->name, command->verb), argc - 1,
                               argv + 1);
        verbs = cli_joined(verbs, ", ", command->verb);
    }
    if (argc == 0) return cli_fail_usage("%s needs a verb: %s", engine->name, verbs);
    return cli_fail_usage("%s has no verb '%s'; use one of %s", engine->name, argv[0], verbs);
}

/* Gives whether the arguments only ask for a text, which is then printed. */
static bool answer(int argc, char **argv)
{
    const bool prints = team_leads();
    if (argc == 0 || is_help(argv[0]) || strcmp(argv[0], "help") == 0) {
        if (prints) help_overview(stdout);
    } else if (strcmp(argv[0], "--version") == 0) {
        if (prints) printf("pentad %s\n", pentad_version());
    } else if (strcmp(argv[0], "--manual") == 0) {
        if (prints) manual_print(stdout);
    } else if (strcmp(argv[0], "--complete") == 0) {
        if (prints) complete_print(argc - 1, argv + 1);
    } else {
        return false;
    }
    return true;
}

static bool run(int argc, char **argv)
{
    for (const cli_engine *const *engine = cli_engines; *engine; engine++)
        if (strcmp(argv[0], (*engine)->name) == 0) return run_engine(*engine, argc - 1, argv + 1);
    for (const cli_command *const *tool = cli_tools; *tool; tool++)
        if (strcmp(argv[0], (*tool)->verb) == 0)
            return run_command(*tool, (*tool)->verb, argc - 1, argv + 1);
    return cli_fail_usage("there is no command '%s'; see pentad --help", argv[0]);
}

bool cli_dispatch(int argc, char **argv)
{
    cli_watch_json_memory();
    /* Only the first error prints, so this one shows only if the failure gave no reason. */
    return answer(argc, argv) || run(argc, argv) || cli_fail("the command failed");
}
