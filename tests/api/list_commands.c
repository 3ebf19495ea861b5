/* Prints what a script may rely on in the command's tables, one fact on each line. */
#include <string.h>

#include "compare/compare.h"
#include "job.h"
#include "outputs.h"

static void print_option(const char *command, const option *o)
{
    static const char *const kinds[] = {
        [OPTION_FLAG] = "nothing",    [OPTION_INTEGER] = "an integer", [OPTION_NUMBER] = "a number",
        [OPTION_NUMBERS] = "numbers", [OPTION_RANGE] = "a range",      [OPTION_CHOICE] = "a word",
        [OPTION_TEXT] = "text"};
    const char *name = cli_format("%s: %s", command, option_spelling(o));
    printf("%s takes %s%s%s\n", name, kinds[o->kind], o->unit ? " in " : "",
           o->unit ? o->unit : "");
    if (o->preset) printf("%s defaults to %s\n", name, o->preset);
    if (o->repeatable) printf("%s repeats\n", name);
    for (const char *rest = o->kind == OPTION_CHOICE ? o->value : NULL; rest;)
        printf("%s may be %s\n", name, option_next_field(&rest, '|'));
}

static void print_options(const char *command, const option *options)
{
    for (const option *o = options; o && o->name; o++) print_option(command, o);
}

static void print_command(const char *name, const cli_command *command)
{
    const char *needs = "";
    for (int k = 1; k <= command->least_operands; k++)
        needs = cli_joined(needs, ", ", cli_format("operand %d", k));
    for (const option *o = command_options(command); o && o->name; o++)
        if (o->required) needs = cli_joined(needs, ", ", option_spelling(o));
    printf("%s: needs (%s)\n", name, needs);
    for (int k = 1; k <= command->most_operands && k <= 3; k++)
        printf("%s: takes operand %d\n", name, k);
    for (const char *rest = command->operands; rest && strchr(command->operands, '|');)
        printf("%s: the operand may be %s\n", name, option_next_field(&rest, '|'));
    print_options(name, command_options(command));

    if (compare_applies_to(command)) printf("%s: has --compare\n", name);
    if (command->is_distributed) printf("%s: runs on several ranks\n", name);
    if (command->results) printf("%s: -o means %s\n", name, command->results->name);
    for (const cli_result *r = command->results; r && r->name; r++)
        for (const char *rest = outputs_extensions(r->formats); rest;)
            printf("%s: -o %s writes %s\n", name, r->name, option_next_field(&rest, ' '));
}

int main(void)
{
    print_options("any", common_options);
    print_options("any", output_options);
    print_options("any", compare_options);
    for (const cli_engine *const *engine = cli_engines; *engine; engine++)
        for (const cli_command *c = (*engine)->commands; c->verb; c++)
            print_command(cli_format("%s %s", (*engine)->name, c->verb), c);
    for (const cli_command *const *tool = cli_tools; *tool; tool++)
        print_command((*tool)->verb, *tool);
    return 0;
}
