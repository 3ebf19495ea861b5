#include "multigrid/scan.h"

#include "multigrid/steps.h"

void pentad_scan(const runner *run, arena *work, int32_t *values, int32_t count)
{
    const lattice stretches = lattice_line(pentad_ceil_div(count, SCAN_STRETCH));
    scanning given = {values, count, NULL};
    if (stretches.cells > 1) {
        given.stretches = ARENA_TAKE(run, work, stretches.cells, int32_t);
        run_total_stretch(run, stretches, &given);
        pentad_scan(run, work, given.stretches, stretches.cells);
    }
    run_scan_stretch(run, stretches, &given);
}

int32_t *pentad_take_counters(const runner *run, arena *from, int64_t count)
{
    int32_t *counters = ARENA_TAKE(run, from, count, int32_t);
    pentad_run_zero(run, counters, (size_t)count * sizeof *counters);
    return counters;
}

int32_t pentad_lay_end_to_end(const runner *run, arena *work, int32_t *lengths, int32_t count)
{
    int32_t total = 0;
    if (!is_running(run)) return 0;
    pentad_run_zero(run, lengths + count, sizeof *lengths);
    pentad_scan(run, work, lengths, count + 1);
    pentad_run_copy(run, lengths + count, run->call->memory, &total, PENTAD_HOST, sizeof total);
    return total;
}
