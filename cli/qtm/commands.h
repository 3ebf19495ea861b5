/* The parts of `pentad qtm`. */
#ifndef CLI_QTM_COMMANDS_H
#define CLI_QTM_COMMANDS_H

#include <pentad/qtm.h>

#include "command.h"

extern const option qtm_index_options[], qtm_neighbors_options[], qtm_cells_options[],
    qtm_cover_options[];
extern const cli_result qtm_index_results[], qtm_neighbors_results[], qtm_cells_results[],
    qtm_cover_results[];
extern const option qtm_bin_options[], qtm_join_options[], qtm_voronoi_options[];
extern const cli_result qtm_bin_results[], qtm_join_results[], qtm_voronoi_results[];

bool qtm_run_index(cli_job *job);
bool qtm_run_neighbors(cli_job *job);
bool qtm_run_cells(cli_job *job);
bool qtm_run_cover(cli_job *job);
bool qtm_run_bin(cli_job *job);
bool qtm_run_join(cli_job *job);
bool qtm_run_voronoi(cli_job *job);

bool qtm_bench_index(bench_run *run);
bool qtm_bench_neighbors(bench_run *run);
bool qtm_bench_voronoi(bench_run *run);
bool qtm_bench_join(bench_run *run);

enum { QTM_BIN_UNIFORM, QTM_BIN_CLUSTERED, QTM_BIN_VALUES };

bool qtm_bench_bin(bench_run *run);

bool qtm_check(pentad_context *ctx, pentad_verification *verification);
bool qtm_demo(demo_run *run);

#endif
