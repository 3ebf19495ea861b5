/* The pieces of `pentad reduce`. */
#ifndef CLI_REDUCE_REDUCE_H
#define CLI_REDUCE_REDUCE_H

#include <pentad/reduce.h>

#include "command.h"

static inline pentad_reduce_options reduce_options(pentad_reduce_operation operation)
{
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = operation;
    return options;
}

static inline bool reduce_is_dot(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_DOTU || operation == PENTAD_REDUCE_DOTC;
}

static inline bool reduce_has_ddof(pentad_reduce_operation operation)
{
    return operation == PENTAD_REDUCE_VAR || operation == PENTAD_REDUCE_STD;
}

/* The verb of each operation, which is its command's `variant`, and the verb merge. */
bool reduce_run(cli_job *job);
bool reduce_merge(cli_job *job);

extern const bench_case reduce_benchmarks[];
bool reduce_demo(demo_run *run);
bool reduce_check(pentad_context *ctx, pentad_verification *verification);

#endif
