#include "manual.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "compare/compare.h"
#include "help.h"
#include "job.h"

enum { SOURCE_WIDTH = 72 };

static const char introduction[] =
    ".SH NAME\n"
    "pentad \\- " HELP_SUMMARY "\n"
    ".SH SYNOPSIS\n"
    ".B pentad\n"
    ".I ENGINE VERB INPUT...\n"
    ".RI [ options ]\n"
    ".br\n"
    ".B pentad\n"
    ".I COMMAND\n"
    ".RI [ options ]\n"
    ".br\n"
    ".B pentad \\-\\-help\n"
    "|\n"
    ".B \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "Each engine has a section below, with its verbs.\n"
    "An option beats the input file, and the file beats the default.\n"
    "Whatever is assumed is said in a note.\n"
    ".PP\n"
    "A count may be written 1000, 1e6 or 2\\(ha20.\n"
    "A quantity may carry a unit (5MHz, \\-19mm, 10us) and is SI without one;\n"
    "an angle is in degrees.\n"
    "A range MIN:MAX:N includes both ends.\n"
    ".PP\n"
    "An input of \\- is standard input.\n"
    "Files are written beside their targets and renamed when all are whole,\n"
    "and an input is never overwritten.\n";

static const char conclusion[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B OMP_NUM_THREADS\nThe number of CPU threads without \\-\\-threads.\n"
    ".TP\n.B PENTAD_ISA\nForces the CPU's instruction set: avx512, avx2 or baseline.\n"
    ".TP\n.B PENTAD_BANDED_FRAMES\nThe fewest frames that the GPU beamforms on its tensor cores; 0 "
    "is never.\n"
    ".TP\n.B CUDA_VISIBLE_DEVICES\nThe first GPU in this list is the one used.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nBad input or a failed run.\nNothing is written.\n"
    ".TP\n.B 2\nBad usage.\n"
    ".TP\n.B 3\nThe result failed verification or a comparison, and is still written;\n"
    "or a solve did not converge, and nothing is.\n"
    ".SH SEE ALSO\n"
    ".B pentad\\-mpi\n"
    "is the same command on the ranks of an MPI job.\n"
    "The pages in\n"
    ".I share/doc/pentad\n"
    "describe each engine, the file formats and the C library.\n";

static const char *escape(char c)
{
    switch (c) {
    case '\\': return "\\e";
    case '-': return "\\-";
    case '^': return "\\(ha";
    case '~': return "\\(ti";
    case '"': return "\\(dq";
    case '\'': return "\\(aq";
    case '`': return "\\(ga";
    default: return NULL;
    }
}

/* Prints plain text as lines of roff. A blank line in it starts a paragraph. */
static void print_text(FILE *stream, const char *text)
{
    int column = 0;
    for (const char *c = text; *c; c++) {
        if (column == 0 && (*c == '.' || *c == ' ')) fputs("\\&", stream);
        if (*c == '\n') {
            fputs(c[1] == '\n' ? "\n.sp\n" : "\n.br\n", stream);
            c += strspn(c + 1, "\n");
            column = 0;
        } else if (*c == ' ' && column + strcspn(c + 1, " \n") >= SOURCE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        } else {
            column += escape(*c) ? fprintf(stream, "%s", escape(*c)) : fprintf(stream, "%c", *c);
        }
    }
    fputc('\n', stream);
}

static void print_entry(FILE *stream, const char *term, const char *text)
{
    fputs(".TP\n.B ", stream);
    for (; *term; term++) fputs(escape(*term) ? escape(*term) : (char[]){*term, 0}, stream);
    fputc('\n', stream);
    print_text(stream, text);
}

static void print_options(FILE *stream, const option *options)
{
    for (const option *o = options; o && o->name; o++)
        print_entry(stream, help_option_usage(o), help_option_text(o));
}

static void print_paragraph(FILE *stream, const char *text)
{
    fputs(".PP\n", stream);
    print_text(stream, text);
}

static void print_command(FILE *stream, const cli_command *command, const char *name)
{
    fprintf(stream, ".SS pentad %s\n", name);
    print_text(stream, command->summary);
    print_paragraph(stream, cli_format("Usage: %s", help_usage(command, name)));
    if (command->details) print_paragraph(stream, command->details);
    print_options(stream, command_options(command));

    if (command->results) print_paragraph(stream, "Results:");
    for (const cli_result *r = command->results; r && r->name; r++)
        print_entry(stream, r->name, help_result_text(r));

    print_paragraph(stream, "Example:");
    fputs(".RS\n", stream);
    print_text(stream, command->example);
    fputs(".RE\n", stream);
}

static void print_title(FILE *stream)
{
    const char *reproducible_time = getenv("SOURCE_DATE_EPOCH");
    const time_t now = reproducible_time ? strtoll(reproducible_time, NULL, 10) : time(NULL);
    struct tm day;
    char date[32] = "";
    if (gmtime_r(&now, &day)) strftime(date, sizeof date, "%F", &day);
    fprintf(stream, ".TH PENTAD 1 %s \"Pentad %s\" \"User Commands\"\n", date, pentad_version());
    fputs(".nh\n.ad l\n", stream); /* Hyphens and stretched spaces would spoil the examples. */
}

static void print_engine(FILE *stream, const cli_engine *engine)
{
    fputs(".SH ", stream);
    for (const char *c = engine->name; *c; c++) fputc(toupper((unsigned char)*c), stream);
    fputc('\n', stream);
    print_text(stream, engine->summary);
    for (const cli_command *c = engine->commands; c->verb; c++)
        print_command(stream, c, cli_format("%s %s", engine->name, c->verb));
}

void manual_print(FILE *stream)
{
    print_title(stream);
    fputs(introduction, stream);

    fputs(".SH OPTIONS\nEvery command takes these.\n", stream);
    print_options(stream, common_options);
    print_entry(stream, "--help", "describe the engine or the command");
    print_paragraph(
        stream, "Those that have results also take these. Without RESULT each means the first.");
    print_options(stream, output_options);
    print_options(stream, compare_options);

    for (const cli_engine *const *engine = cli_engines; *engine; engine++)
        print_engine(stream, *engine);
    fputs(".SH OTHER COMMANDS\n", stream);
    for (const cli_command *const *tool = cli_tools; *tool; tool++)
        print_command(stream, *tool, (*tool)->verb);
    fputs(conclusion, stream);
}
