#include "complete.h"

#include <string.h>

#include "compare/compare.h"
#include "job.h"

/* The word being typed, split after any "--option=". */
typedef struct partial_word {
    const char *head, *tail;
} partial_word;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void offer(partial_word word, const char *tail, const char *description)
{
    if (starts_with(tail, word.tail)) printf("%s%s\t%s\n", word.head, tail, description);
}

static void offer_files(const char *prefix)
{
    printf(":files\t%s\n", prefix);
}

/* `choices` are separated by '|'. */
static void offer_choices(partial_word word, const char *choices)
{
    while (*choices) {
        const int length = (int)strcspn(choices, "|");
        offer(word, cli_format("%.*s", length, choices), "");
        choices += length + (choices[length] == '|');
    }
}

static void offer_outputs(partial_word word, const cli_result *results)
{
    const char *prefix = word.head;
    for (const cli_result *r = results; r && r->name; r++) {
        const char *label = cli_format("%s=", r->name);
        if (starts_with(word.tail, label))
            prefix = cli_format("%s%s", word.head, label);
        else if (results[1].name) /* A lone result needs no name. */
            offer(word, label, r->help);
    }
    offer_files(prefix);
}

static void offer_value(partial_word word, const cli_command *command, const option *o)
{
    if (!o || o->kind == OPTION_FLAG) return;
    if (o == output_options || o == compare_options)
        offer_outputs(word, command->results);
    else if (o->kind == OPTION_CHOICE)
        offer_choices(word, o->value);
    else if (strstr(o->value, "FILE"))
        offer_files(word.head);
}

static void offer_operand(partial_word word, const cli_command *command)
{
    if (command == &bench_command) {
        for (const cli_engine *const *engine = cli_engines; *engine; engine++)
            for (const bench_case *c = (*engine)->benchmarks; c->name; c++)
                offer(word, c->name, "");
    } else if (strchr(command->operands, '|')) {
        offer_choices(word, command->operands);
    } else {
        offer_files("");
    }
}

/* The command's option number `position`, among its own and the shared ones; NULL past the last. */
static const option *option_at(const cli_command *command, int position)
{
    const option *const tables[] = {
        command_options(command), command->results ? output_options : NULL,
        compare_applies_to(command) ? compare_options : NULL, common_options};
    for (size_t k = 0; k < sizeof tables / sizeof *tables; k++)
        for (const option *o = tables[k]; o && o->name; o++)
            if (position-- == 0) return o;
    return NULL;
}

/* Finds "--name" or "--name=value". As in the parser, a single letter takes one dash or two. */
static const option *find_option(const cli_command *command, const char *word)
{
    if (word[0] != '-') return NULL;
    word += strspn(word, "-");
    const char *name = cli_format("%.*s", (int)strcspn(word, "="), word);
    for (int k = 0; option_at(command, k); k++)
        if (strcmp(option_at(command, k)->name, name) == 0) return option_at(command, k);
    return NULL;
}

static void offer_options(partial_word word, const cli_command *command)
{
    for (int k = 0; option_at(command, k); k++)
        offer(word, option_spelling(option_at(command, k)), option_at(command, k)->help);
    offer(word, "--help", "describe this command");
}

static void complete_command(const cli_command *command, int count, char **words)
{
    const char *last = words[count - 1];
    const partial_word word = {"", last};
    int operands = 0;
    bool options_ended = false;
    for (int k = 0; k < count - 1; k++) {
        const option *o = options_ended ? NULL : find_option(command, words[k]);
        if (!options_ended && strcmp(words[k], "--") == 0) {
            options_ended = true;
        } else if (!o) {
            operands++;
        } else if (o->kind != OPTION_FLAG && !strchr(words[k], '=')) {
            k++; /* To its value. */
            if (k < count - 1) continue;
            offer_value(word, command, o);
            return;
        }
    }

    const bool is_option = last[0] == '-' && !options_ended;
    const char *equals = strchr(last, '=');
    if (is_option && equals)
        offer_value((partial_word){cli_format("%.*s=", (int)(equals - last), last), equals + 1},
                    command, find_option(command, last));
    else if (!is_option && operands < command->most_operands)
        offer_operand(word, command);
    else if (!options_ended)
        offer_options(word, command);
}

static void complete_engine(const cli_engine *engine, int count, char **words)
{
    const partial_word word = {"", words[0]};
    if (count == 1 && words[0][0] == '-') offer(word, "--help", "list the verbs");
    for (const cli_command *command = engine->commands; command->verb; command++) {
        if (count == 1)
            offer(word, command->verb, command->summary);
        else if (strcmp(words[0], command->verb) == 0)
            complete_command(command, count - 1, words + 1);
    }
}

void complete_print(int count, char **words)
{
    if (count == 0) return;
    const partial_word word = {"", words[0]};
    if (count == 1 && words[0][0] == '-') {
        offer(word, "--help", "list the engines and commands");
        offer(word, "--version", "print the version");
    }
    for (const cli_engine *const *engine = cli_engines; *engine; engine++) {
        if (count == 1)
            offer(word, (*engine)->name, (*engine)->summary);
        else if (strcmp(words[0], (*engine)->name) == 0)
            complete_engine(*engine, count - 1, words + 1);
    }
    for (const cli_command *const *tool = cli_tools; *tool; tool++) {
        if (count == 1)
            offer(word, (*tool)->verb, (*tool)->summary);
        else if (strcmp(words[0], (*tool)->verb) == 0)
            complete_command(*tool, count - 1, words + 1);
    }
}
