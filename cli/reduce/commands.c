/* The verbs of `pentad reduce`, and their options. */
#include <limits.h>

#include "reduce/reduce.h"

static const option COLUMN[] = {
    {.name = "column",
     .kind = OPTION_TEXT,
     .value = "NAME",
     .repeatable = true,
     .help = "of a table: one, by heading or number from 1; REAL,IMAGINARY for complex values; or "
             "all that hold numbers"},
    {0}};

/* A dot product takes each of these once for x and once for y. */
/* clang-format off */
#define READING_OPTIONS(...)                                                                       \
    {.name = "channel", __VA_ARGS__, .value = "N",                                                 \
     .help = "of a recording, or axis 1 of an array: one, by number from 0, or I,Q for complex "   \
             "values (default: all)"},                                                             \
    {.name = "input-type", .mistaken_as = "dtype", __VA_ARGS__, .value = "TYPE",                   \
     .help = "the type of raw samples, such as cu8, cs16, cf32, u8, i16 or ri16_be; or f32 to "    \
             "round a table's decimals straight to float32"},                                      \
    {.name = "offset", __VA_ARGS__, .value = "X",                                                  \
     .help = "subtracted exactly from each stored number (default: mid-range for unsigned "        \
             "I and Q, else 0)"},                                                                  \
    {.name = "scale", __VA_ARGS__, .value = "X",                                                   \
     .help = "then multiplies it exactly; may be a ratio such as 1/32768 (default: 1)"},           \
    {.name = "sample-rate", .mistaken_as = "fs", __VA_ARGS__, .value = "RATE",                   \
     .help = "samples a second along axis 0, such as 2.4MHz (default: SigMF's)"}
/* clang-format on */

static const option READING_ONE[] = {READING_OPTIONS(.kind = OPTION_TEXT), {0}};
static const option READING_TWO[] = {READING_OPTIONS(.kind = OPTION_TEXT, .repeatable = true), {0}};

static const option CHOOSING[] = {
    {.name = "axis",
     .mistaken_as = "dim",
     .kind = OPTION_TEXT,
     .value = "AXES",
     .repeatable = true,
     .help = "reduce only these: 0, -1 or 0,2 as in NumPy, or z, y, x for the last three "
             "(default: all)"},
    {.name = "start",
     .kind = OPTION_TEXT,
     .value = "N",
     .help = "the first sample along axis 0, counted from 0, or a time such as 10ms"},
    {.name = "count",
     .kind = OPTION_TEXT,
     .value = "N",
     .help = "how many samples, or a time (default: the rest)"},
    {.name = "annotation",
     .kind = OPTION_TEXT,
     .value = "LABEL",
     .help = "the samples of a SigMF annotation, by label or number from 0; all gives a value "
             "for each"},
    {.name = "block",
     .kind = OPTION_TEXT,
     .value = "N",
     .help = "a value for each N samples, or for each stretch of time; -o FILE.svg plots them"},
    {.name = "skip-nan", .help = "leave out elements with a NaN, and a table's empty cells"},
    {0}};

static const option KEEPING[] = {
    {.name = "result-type",
     .mistaken_as = "precision",
     .kind = OPTION_CHOICE,
     .value = "f32|f64",
     .help = "precision of the result (default: the input's; f64 for integers and text)"},
    {.name = "save",
     .kind = OPTION_TEXT,
     .value = "STATE_FILE",
     .help = "keep the exact sums, for pentad reduce merge"},
    {0}};

#define DDOF_OPTION                                                                                \
    .name = "ddof", .kind = OPTION_INTEGER, .value = "N", .limit = OPTION_NOT_NEGATIVE

static const option DDOF[] = {
    {DDOF_OPTION, .preset = "0", .help = "divide by the count less N; 1 gives the sample variance"},
    {0}};

static const option NEW_DDOF[] = {
    {DDOF_OPTION, .help = "for var and std: divide by the count less N (default: as saved)"}, {0}};

static const option LAG[] = {
    {.name = "lag",
     .kind = OPTION_TEXT,
     .value = "K",
     .help = "pair x[k] with y[k+K] along axis 0, where both exist; K is samples or a time, of "
             "either sign, and MIN:MAX gives a value for each lag"},
    {0}};

static const option *const OF_ONE[] = {CHOOSING, KEEPING, COLUMN, READING_ONE, NULL};
static const option *const OF_TWO[] = {CHOOSING, KEEPING, COLUMN, READING_TWO, NULL};

static const cli_result RESULTS[] = {
    {"value", FORMAT_ARRAY | FORMAT_TABLE | FORMAT_PICTURE, "the result, or a plot of it"}, {0}};

#define DETAILS                                                                                    \
    "The result is the exact value, rounded once, so it is the same on every back end. FILE is a " \
    ".npy array, a table, a raw IQ recording (.cu8, .cs8, .cs16, .cf32, .cf64), a SigMF "          \
    "recording, or - for standard input. It may be larger than memory."

#define DOT_DETAILS                                                                                \
    DETAILS " x and y have one shape, or with --axis they broadcast as in NumPy. With one FILE "   \
            "both come from it. An option that says how to read a file serves both, or if it is "  \
            "given twice, x and then y."

#define COMMAND(name, operation, files, own_options, text, arguments)                              \
    {.verb = (name),                                                                               \
     .operands = (files) == 2 ? "FILE [FILE]" : "FILE",                                            \
     .least_operands = 1,                                                                          \
     .most_operands = (files),                                                                     \
     .summary = (text),                                                                            \
     .details = (files) == 2 ? DOT_DETAILS : DETAILS,                                              \
     .example = "pentad reduce " arguments,                                                        \
     .options = (own_options),                                                                     \
     .shared_options = (files) == 2 ? OF_TWO : OF_ONE,                                             \
     .results = RESULTS,                                                                           \
     .is_distributed = true,                                                                       \
     .variant = (operation),                                                                       \
     .run = reduce_run}

static const cli_command COMMANDS[] = {
    COMMAND("sum", PENTAD_REDUCE_SUM, 1, NULL, "the sum of the values",
            "sum ledger.csv --column amount"),
    COMMAND("mean", PENTAD_REDUCE_MEAN, 1, NULL, "the mean of the values",
            "mean frames.npy --axis 0 -o mean.npy"),
    COMMAND("var", PENTAD_REDUCE_VAR, 1, DDOF, "the variance: the mean of |x - mean|^2",
            "var monday.npy --save monday.state"),
    COMMAND("std", PENTAD_REDUCE_STD, 1, DDOF, "the standard deviation",
            "std trials.csv --column speed --ddof 1 --skip-nan"),
    COMMAND("power", PENTAD_REDUCE_POWER, 1, NULL, "the mean of |x|^2",
            "power capture.cu8 --sample-rate 2MHz --block 1ms -o power.svg"),
    COMMAND("energy", PENTAD_REDUCE_ENERGY, 1, NULL, "the sum of |x|^2",
            "energy capture.sigmf-meta --annotation all"),
    COMMAND("norm", PENTAD_REDUCE_NORM, 1, NULL, "the square root of the sum of |x|^2",
            "norm residual.npy --verify"),
    COMMAND("sumsq", PENTAD_REDUCE_SUMSQ, 1, NULL, "the sum of x*x, which is complex if x is",
            "sumsq z.npy --result-type f64"),
    COMMAND("dotu", PENTAD_REDUCE_DOTU, 2, LAG, "the sum of x*y",
            "dotu orders.csv --column price --column quantity"),
    COMMAND("dotc", PENTAD_REDUCE_DOTC, 2, LAG, "the sum of conj(x)*y",
            "dotc capture.cf32 --lag 1"),
    {.verb = "merge",
     .operands = "STATE...",
     .least_operands = 1,
     .most_operands = INT_MAX,
     .summary = "combine the exact sums that --save kept",
     .details = "The states have one operation and one shape. The result is the very one that "
                "the operation gives on all of their data together, in whatever order they come.",
     .example = "pentad reduce merge monday.state tuesday.state --save week.state",
     .options = NEW_DDOF,
     .shared_options = (const option *const[]){KEEPING, NULL},
     .results = RESULTS,
     .run = reduce_merge},
    {0}};

const cli_engine reduce_engine = {.name = "reduce",
                                  .summary = "correctly rounded sums, statistics and dot products",
                                  .commands = COMMANDS,
                                  .benchmarks = reduce_benchmarks,
                                  .demo = reduce_demo,
                                  .check = reduce_check};
