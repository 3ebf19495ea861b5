/* The parts of `pentad laplace`. */
#ifndef CLI_LAPLACE_LAPLACE_H
#define CLI_LAPLACE_LAPLACE_H

#include <pentad/laplace.h>

#include "command.h"

/* A grid as its file had it, of which each rank has a slab of whole rows. */
typedef struct grid_file {
    const char *name;
    int64_t rows, columns; /* Of the whole, which is not empty. */
    pentad_array slab;     /* A real host matrix: the rows that team_share_of() gives this rank. */
    bool is_vector;        /* The file had one axis, which is the one row. */
} grid_file;

/* Reads a .npy or a table. `precision` is the one asked for, which limits a table's values. */
bool grid_read(const char *path, pentad_type precision, grid_file *out);

typedef struct value_range {
    double least, most;
} value_range;

/* Of a contiguous array, without its NaNs. */
value_range grid_range(const pentad_array *grid);

/* The grid's shape as it is saved, without data. */
pentad_array grid_outline(const grid_file *grid, pentad_type type);

/* Collective: writes the result "grid" from each rank's contiguous `slab` of it. */
bool grid_write(cli_job *job, const grid_file *grid, const pentad_array *slab, figure picture);

/* For that: a picture with row 0 at the top, which still lacks its image. */
figure grid_figure(const grid_file *grid, const char *title);

bool laplace_solve(cli_job *job);
bool laplace_tortuosity(cli_job *job);
bool laplace_impedance(cli_job *job);
bool laplace_fill(cli_job *job);
bool laplace_relax(cli_job *job);

bool laplace_bench_relax(bench_run *run); /* Its variant is the pentad_type. */

typedef enum bench_problem { BENCH_POISSON, BENCH_POROUS, BENCH_INCLUSIONS } bench_problem;

bool laplace_bench_solve(bench_run *run); /* Its variant is the bench_problem. */
bool laplace_bench_tortuosity(bench_run *run);
bool laplace_demo(demo_run *run);
bool laplace_check_sweeps(pentad_context *ctx, pentad_verification *verification);
bool laplace_check_solver(pentad_context *ctx, pentad_verification *verification);

#endif
