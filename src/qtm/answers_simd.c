/* Questions about cells on the CPU, built for each instruction set for its fused multiply-add. */
#include "core/parallel.h"
#include "core/simd.h"
#include "qtm/answers.h"

/* Elements of the answers that a thread takes at a time. */
enum { GRAIN = 1 << 12 };

typedef struct shared_work {
    qtm_batch batch;
    qtm_query query;
    const int64_t *cells;
    void *answers;
    uint64_t fault;
} shared_work;

static void answer_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    shared_work *work = user;
    const qtm_batch batch = work->batch;
    const qtm_query query = work->query;
    for (int64_t row = begin; row < end; row++) {
        const uint64_t fault = answer_row(&batch, &query, row, work->cells[row], work->answers);
        if (fault != PENTAD_NO_FAULT && !batch.skip_invalid)
            pentad_keep_lowest_fault(&work->fault, fault);
    }
}

pentad_status PENTAD_FOR_THIS_ISA(pentad_qtm_answer)(pentad_context *ctx, qtm_batch batch,
                                                     qtm_query query, const int64_t *cells,
                                                     void *answers)
{
    shared_work work = {batch, query, cells, answers, PENTAD_NO_FAULT};
    pentad_parallel_for(ctx, batch.count, pentad_ceil_div(GRAIN, query.width), answer_range, &work);
    return pentad_qtm_report_fault(work.fault);
}
