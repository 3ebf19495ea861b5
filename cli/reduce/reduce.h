/* The pieces of `pentad reduce`. */
#ifndef CLI_REDUCE_REDUCE_H
#define CLI_REDUCE_REDUCE_H

#include <pentad/reduce.h>

#include "command.h"

/* One array to reduce. */
typedef struct reduce_input {
    const char *name; /* Of its file. */
    pentad_array values;
    pentad_type stored_type; /* Decides the default precision. Not that of `values` for .cu8. */
    bool is_table;
} reduce_input;

/* `columns` is what --column says, or NULL. It applies only to a table. */
bool reduce_read(const input_file *file, const char *columns, reduce_input *out);

static inline pentad_reduce_options reduce_options(pentad_reduce_operation operation)
{
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = operation;
    return options;
}

extern const bench_case reduce_benchmarks[];
bool reduce_demo(demo_run *run);
bool reduce_check(pentad_context *ctx, pentad_verification *verification);

#endif
