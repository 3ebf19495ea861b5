#include "help.h"

#include <string.h>

#include "compare/compare.h"
#include "job.h"
#include "outputs.h"

enum { WIDTH = 88, VERB_COLUMN = 14, OPTION_COLUMN = 28 };

/* Prints from `column`, where the cursor is, and wraps back to it. */
static void print_wrapped(FILE *stream, const char *text, int column)
{
    int at = column;
    while (*text) {
        const int length = (int)strcspn(text, " \n");
        if (at > column && at + 1 + length > WIDTH) {
            fprintf(stream, "\n%*s", column, "");
            at = column;
        }
        at += fprintf(stream, "%s%.*s", at > column ? " " : "", length, text);
        text += length;
        if (*text == '\n') {
            fprintf(stream, "\n%*s", column, "");
            at = column;
        }
        if (*text) text++;
    }
    fputc('\n', stream);
}

static void print_entry(FILE *stream, const char *term, const char *text, int column)
{
    const int used = fprintf(stream, "  %s", term);
    if (used + 2 > column)
        fprintf(stream, "\n%*s", column, "");
    else
        fprintf(stream, "%*s", column - used, "");
    print_wrapped(stream, text, column);
}

const char *help_option_usage(const option *o)
{
    if (o->kind == OPTION_FLAG) return option_spelling(o);
    return cli_format("%s %s", option_spelling(o), o->value);
}

const char *help_option_text(const option *o)
{
    const char *facts = "";
    if (o->unit) facts = cli_format("%s, in %s", facts, o->unit);
    if (o->limit == OPTION_BETWEEN) facts = cli_format("%s, %s", facts, option_bounds(o));
    if (o->preset) facts = cli_format("%s, default %s", facts, o->preset);
    if (o->required) facts = cli_format("%s, required", facts);
    if (o->repeatable) facts = cli_format("%s, repeatable", facts);
    return *facts ? cli_format("%s (%s)", o->help, facts + 2) : o->help;
}

const char *help_result_text(const cli_result *result)
{
    return cli_format("%s (%s)", result->help, outputs_extensions(result->formats));
}

const char *help_usage(const cli_command *command, const char *name)
{
    const char *usage = cli_format("pentad %s", name);
    if (command->operands) usage = cli_format("%s %s", usage, command->operands);
    for (const option *o = command->options; o && o->name; o++)
        if (o->required) usage = cli_format("%s %s", usage, help_option_usage(o));
    return cli_format("%s [options]", usage);
}

static void print_options(FILE *stream, const option *options)
{
    for (const option *o = options; o && o->name; o++)
        print_entry(stream, help_option_usage(o), help_option_text(o), OPTION_COLUMN);
}

static void print_distributed_verbs(FILE *stream)
{
    fputs("\nAs mpirun -n N pentad-mpi, these verbs share their work among the ranks:\n", stream);
    for (const cli_engine *const *engine = cli_engines; *engine; engine++) {
        const char *verbs = "";
        for (const cli_command *c = (*engine)->commands; c->verb; c++)
            if (c->is_distributed) verbs = cli_joined(verbs, ", ", c->verb);
        print_entry(stream, (*engine)->name, verbs, VERB_COLUMN);
    }
}

void help_overview(FILE *stream)
{
    fputs("Pentad: " HELP_SUMMARY ".\n\n"
          "Usage: pentad ENGINE VERB INPUT... [options]\n\nEngines:\n",
          stream);
    for (const cli_engine *const *engine = cli_engines; *engine; engine++) {
        const char *verbs = "";
        for (const cli_command *c = (*engine)->commands; c->verb; c++)
            verbs = cli_joined(verbs, ", ", c->verb);
        print_entry(stream, (*engine)->name, cli_format("%s: %s", (*engine)->summary, verbs),
                    VERB_COLUMN);
    }
    fputs("\nOther commands:\n", stream);
    for (const cli_command *const *tool = cli_tools; *tool; tool++)
        print_entry(stream, (*tool)->verb, (*tool)->summary, VERB_COLUMN);
    if (team_is_joined()) print_distributed_verbs(stream);
    fputs("\nAdd --help to any of them, or ask for the --version.\n"
          "Exit status: 0 done; 1 bad input or a failed run; 2 bad usage; 3 not verified or\n"
          "not converged.\n",
          stream);
}

void help_engine(FILE *stream, const cli_engine *engine)
{
    fprintf(stream, "pentad %s: %s\n\nUsage: pentad %s VERB INPUT... [options]\n\nVerbs:\n",
            engine->name, engine->summary, engine->name);
    for (const cli_command *c = engine->commands; c->verb; c++)
        print_entry(stream, c->verb, c->summary, VERB_COLUMN);
    fprintf(stream, "\nFor a verb's options: pentad %s VERB --help\n", engine->name);
}

void help_command(FILE *stream, const cli_command *command, const char *name)
{
    print_wrapped(stream, cli_format("pentad %s: %s", name, command->summary), 0);
    fprintf(stream, "\nUsage: %s\n\n", help_usage(command, name));
    if (command->details) {
        print_wrapped(stream, command->details, 0);
        fputc('\n', stream);
    }

    fputs("Options:\n", stream);
    print_options(stream, command_options(command));
    if (command->results) print_options(stream, output_options);
    if (compare_applies_to(command)) print_options(stream, compare_options);
    print_options(stream, common_options);

    if (command->results) fputs("\nResults, of which -o FILE writes the first:\n", stream);
    for (const cli_result *r = command->results; r && r->name; r++)
        print_entry(stream, r->name, help_result_text(r), OPTION_COLUMN);
    fprintf(stream, "\nExample:\n  %s\n", command->example);
}
