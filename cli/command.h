/* What an engine gives the command line, and what its commands get back. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdio.h>

#include "arena.h"
#include "error.h"
#include "figures/figure.h"
#include "formats/image.h"
#include "formats/table_writer.h"
#include "formats/vtk.h"
#include "options.h"
#include "report.h"
#include "team.h"

typedef struct cli_command cli_command;

/* What a command tells --compare of how far two right answers may part. Zeros say nothing. */
typedef struct result_quality {
    pentad_type precision; /* That it computed in, where its arrays are wider. */
    double accuracy;       /* The relative error that its method leaves in a value. */
    double roundings;      /* How many epsilons a plain program may lose on this input. */
    double least_size;     /* What a value that cancels was the size of, on the way. */
    bool adds_up;          /* Many inputs go into one value, so a race could lose some. */
    const char *caveat;    /* Another innocent cause, for when no pattern fits. */
} result_quality;

/* One run of one command. */
typedef struct cli_job {
    const cli_command *command;
    const option_values *options; /* Its operands are the input files. */
    pentad_context *ctx;          /* As --backend and --threads say. */
    bool verify;
    double seconds; /* Spent between job_start_clock() and job_stop_clock(). */
    struct output_files *outputs;

    /* Of --compare. */
    const char *compared_result, *compared_path;
    struct side *compared; /* On the leader. */
    result_quality quality;
} cli_job;

/* The kinds of file that -o can write, chosen by extension. */
enum {
    FORMAT_ARRAY = 1,   /* .npy */
    FORMAT_TABLE = 2,   /* .csv, .tsv, .txt */
    FORMAT_PICTURE = 4, /* .png, .svg */
    FORMAT_FILM = 8,    /* .gif */
    FORMAT_PAGE = 16,   /* .html */
    FORMAT_UFF = 32,    /* .uff, which only job_take_path() gives out */
    FORMAT_TIFF = 64,   /* .tif, .tiff */
    FORMAT_VTK = 128,   /* .vti */

    /* Of bodies. Only job_take_path() gives these out. */
    FORMAT_GADGET = 256, /* .hdf5, .h5 */
    FORMAT_TIPSY = 512,  /* .tipsy, .std */
    FORMAT_SNAPSHOT = FORMAT_GADGET | FORMAT_TIPSY,

    FORMAT_GEOJSON = 1024 /* .geojson, .json */
};

/* Something that a command can write. -o FILE means the first, and -o NAME=FILE any. */
typedef struct cli_result {
    const char *name;
    unsigned formats;
    const char *help;
} cli_result;

/* Lists of options, results and commands end with a row of zeros. */
struct cli_command {
    const char *verb;
    const char *operands; /* For the usage line, such as "FILE [FILE]". */
    int least_operands, most_operands;
    const char *summary; /* One line, lower case, no full stop. */
    const char *details; /* A paragraph or two, wrapped by --help. */
    const char *example;
    const option *options; /* Beside --backend, --threads, --verify, --json, --quiet and -o. */
    const option *const *shared_options; /* More tables, which other verbs take too; then NULL. */
    const cli_result *results;

    /* Its -o files are opened late, so that a kill leaves no temporary file, and each is named as
     * soon as it is whole, so that one failure does not cost the others. */
    bool is_long;

    bool is_distributed; /* It shares its work among the ranks of team.h. Others refuse several. */

    int variant; /* For verbs that share a `run`. */
    bool (*run)(cli_job *job);
};

/* Its own options and then the shared ones, as one table. */
const option *command_options(const cli_command *command);

/* Brackets the computation, without reading and writing files. May be repeated. */
bool job_start_clock(cli_job *job);
bool job_stop_clock(cli_job *job);

/* A result in each form that its `formats` allow. */
typedef struct cli_content {
    const pentad_array *array;
    const table_content *table; /* NULL: `array`, of rank 2 at most, without a header. */
    const figure *figure;
    const image_data *image; /* For TIFF, and for PNG if there is no figure. NULL: `array`. */
    bool png_is_image;       /* Even though there is a figure, for SVG. */
    const vtk_grid *grid;    /* NULL: `array`, in cells of side 1. */
    const char *page;        /* The text of HTML or GeoJSON. */
} cli_content;

/* Whether any -o asks for the result in one of `formats`; to skip work that nobody wants. */
bool job_wants(const cli_job *job, const char *result, unsigned formats);

/* The same without --compare, which wants an array but saves none. */
bool job_wants_file(const cli_job *job, const char *result, unsigned formats);

/* Writes the result to each file that asks for it. They get their names if the job succeeds. */
bool job_write(cli_job *job, const char *result, const cli_content *content);

/* The same, but only to files of some `formats`. */
bool job_write_as(cli_job *job, const char *result, unsigned formats, const cli_content *content);

/* Writes the next frames of a result that has `total` of them, to each .npy that asks for it. */
bool job_write_frames(cli_job *job, const char *result, const pentad_array *frames, int64_t total);

/*
 * For a result that comes in parts, and whose first axis may still grow. A .npy takes the values
 * between the outlines of the whole array, and a table takes rows.
 */
bool job_start_array(cli_job *job, const char *result, const pentad_array *outline);
bool job_append(cli_job *job, const char *result, unsigned format, const cli_content *part);
bool job_end_appending(cli_job *job, const char *result, const pentad_array *outline);

/*
 * For a result of which every rank has parts. What the other ranks append from here on is held in
 * memory, until the collective job_collect() has the leader append it, in the order of the ranks.
 */
bool job_share_result(cli_job *job, const char *result, unsigned formats);
bool job_collect(cli_job *job);

/* Names the columns of a result's array, for --compare. `headings` lasts as long as the job. */
void job_name_columns(cli_job *job, const char *result, const char *const *headings);

/* An empty file, for a writer that opens its own. */
typedef struct job_path {
    const char *path; /* NULL if no other file asks for the result in that format. */
    const char *name; /* What it will be called, for messages. */
} job_path;

job_path job_take_path(cli_job *job, const char *result, unsigned format);

/* Says that it is whole, which matters to a command that `is_long`. */
bool job_finish_path(cli_job *job, job_path taken);

/* The size of a job that suits the back end. */
static inline int64_t by_backend(pentad_backend backend, int64_t cuda, int64_t cpu,
                                 int64_t reference)
{
    if (backend == PENTAD_BACKEND_CUDA) return cuda;
    return backend == PENTAD_BACKEND_CPU ? cpu : reference;
}

/* ---- pentad bench ---- */

/* One case on one back end. The CPU's may shrink, and the reference's further. */
typedef struct bench_run {
    pentad_context *ctx;
    pentad_backend backend;
    int variant;

    /* Filled by the case. */
    const char *size; /* The workload, in words. */
    double work;      /* In one call: bytes, points or whatever the case's `unit` counts. */
    pentad_verification verification; /* Ready for the engine's verify call. */

    /* Filled by bench_time(). */
    double seconds;
    size_t peak_bytes;
} bench_run;

typedef struct bench_case {
    const char *name;
    const char *unit; /* Such as "B/s" or "updates/s". */
    int variant;
    bool (*run)(bench_run *run);
} bench_case;

/* An array that is released after the case. */
bool bench_array_in(bench_run *run, pentad_memory memory, pentad_type type, int rank,
                    const int64_t *shape, pentad_array *out);

/* The same in the back end's own memory. */
bool bench_array(bench_run *run, pentad_type type, int rank, const int64_t *shape,
                 pentad_array *out);

/* The same, holding a copy of a host array. */
bool bench_upload(bench_run *run, const pentad_array *host, pentad_array *out);

/* Warms `call` up, repeats it, and sets `seconds` to the median. */
bool bench_time(bench_run *run, pentad_status (*call)(void *user), void *user);

/* ---- pentad demo and pentad doctor ---- */

/* An engine's showpiece: made inputs, a verified result and a figure, in about a second. */
typedef struct demo_run {
    cli_job *job; /* For its context and its clock. */

    /* Filled by the engine, in the arena. */
    const char *task;    /* A few words for the table. */
    const char *caption; /* A sentence or two for the page. */
    const char *check;   /* And one on how it was verified. */
    pentad_verification verification;
    figure figure;
} demo_run;

typedef struct cli_engine {
    const char *name;
    const char *summary;
    const cli_command *commands;
    const bench_case *benchmarks;
    const bench_case *huge_benchmark; /* Run only if it is named in full. */
    bool (*demo)(demo_run *run);

    /* A few milliseconds of work on `ctx`, and its verification. */
    bool (*check)(pentad_context *ctx, pentad_verification *verification);
} cli_engine;

/* The engines, and the commands that belong to none. Both lists end with NULL. */
extern const cli_engine *const cli_engines[];
extern const cli_command *const cli_tools[];

#endif
