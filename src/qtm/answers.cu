// Questions about cells on the GPU. The answers are in answers.h.
#include "qtm/answers.h"
#include "qtm/faults.cuh"

namespace
{

constexpr int THREADS = 128;

// answers[i] = what `query` asks of cells[i], which it may overwrite
//
// Work:     a thread takes one cell.
// Limit:    float64 arithmetic for geometry; for wide answers, their scattered stores.
// Edges:    threads past the end do nothing.
// Rounding: fixed operations in float64, the same as on a CPU.
__global__ void __launch_bounds__(THREADS)
    answer_rows(qtm_batch batch, qtm_query query, const int64_t *cells, void *answers,
                pentad_fault_slot *fault)
{
    const int64_t row = int64_t{blockIdx.x} * THREADS + threadIdx.x;
    if (row >= batch.count) return;
    const uint64_t key = answer_row(&batch, &query, row, cells[row], answers);
    if (key != PENTAD_NO_FAULT && fault) pentad_raise_fault(fault, key);
}

} // namespace

pentad_status pentad_qtm_answer_cuda(pentad_context *ctx, qtm_batch batch, qtm_query query,
                                     const int64_t *cells, void *answers)
{
    pentad_fault_slot *fault;
    PENTAD_TRY(watch_batch(ctx, batch, &fault));
    const auto shape = pentad_shape_covering(batch.count, THREADS, THREADS);
    return pentad_launch(ctx, answer_rows, shape, batch, query, cells, answers, fault);
}
