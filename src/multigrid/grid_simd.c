/*
 * A visit to a grid in one trip through memory. Its stages follow each other down the layers (rows,
 * or pages in 3D), each one layer behind the last, in place.
 *
 * A thread takes a band of layers, of which each stage can finish one fewer at either edge. A
 * second, short pass fills the notches between bands. The bits do not depend on the bands.
 */
#include "multigrid/cpu.h"
#include "multigrid/rows.h"
#include "multigrid/stages.h"

enum { WAVE_STAGES = HALF_SWEEPS + 1, LEAST_BAND = 2 * WAVE_STAGES };

typedef enum row_task { START_ROW, RELAX_ROW, RESIDUAL_ROW } row_task;

/* The new values of the cells from `x` on. A half-sweep changes the `chosen` ones. */
PENTAD_INLINE vf32 row_vector(const level *net, const row *line, int axes, row_task task,
                              vi32 chosen, int32_t x, bool at_end)
{
    const int64_t cell = line->start + x;
    const float *values = net->x + line->start, *across = net->forward[0] + line->start;
    const bool reads = task != START_ROW;
    const vf32 zero = {0};
    balances sum = grounded_balances(net, cell, reads ? vf32_load(values + x) : zero);
    add_links(&sum, floats_left(line, across, x, at_end),
              reads ? floats_left(line, values, x, at_end) : zero);
    add_links(&sum, vf32_load(across + x), reads ? floats_right(line, values, x, at_end) : zero);
    UNROLLED for (int axis = 1; axis < axes; axis++)
    {
        const float *weights = net->forward[axis] + cell;
        add_links(&sum, vf32_load(weights + line->before[axis]),
                  reads ? vf32_load(values + x + line->before[axis]) : zero);
        add_links(&sum, vf32_load(weights),
                  reads ? vf32_load(values + x + line->after[axis]) : zero);
    }
    return task == RESIDUAL_ROW ? sum.residual : vf32_select(chosen, relaxed(sum), sum.value);
}

/* Each vector is stored after the next is loaded, since a load that straddles a store stalls. */
PENTAD_INLINE void sweep_row(const level *restrict net, const row *line, int axes, row_task task,
                             int colour, const float *soon)
{
    const vi32 chosen = ((vi32_lane_numbers() + line->y + line->z + colour) & 1) == 0;
    float *to = (task == RESIDUAL_ROW ? net->spare : net->x) + line->start;
    vf32 pending = row_vector(net, line, axes, task, chosen, 0, true);
    int32_t x = 0;
    for (; x + 2 * F32_LANES < line->length; x += F32_LANES) {
        __builtin_prefetch(soon + x, 0, 2);
        const vf32 next = row_vector(net, line, axes, task, chosen, x + F32_LANES, false);
        vf32_store(to + x, pending);
        pending = next;
    }
    if (x + F32_LANES < line->length) {
        const vf32 next = row_vector(net, line, axes, task, chosen, x + F32_LANES, true);
        vf32_store(to + x, pending);
        pending = next;
        x += F32_LANES;
    }
    if (x + F32_LANES == line->length)
        vf32_store(to + x, pending);
    else
        vf32_store_first(to + x, pending, line->length - x);
}

static void prolong_row(const level *fine, const row *line)
{
    const level *coarse = fine + 1;
    float *values = fine->x + line->start;
    const vf32 boost = vf32_splat(fine->boost);
    int32_t x = 0;
    if (coarse->is_graph) {
        for (; x + F32_LANES <= line->length; x += F32_LANES)
            vf32_store(
                values + x,
                vf32_load(values + x) +
                    boost * gather_or_zero(coarse->x, vi32_load(fine->parent + line->start + x)));
    } else {
        const float *blocks = coarse->x + place_at(&coarse->box, 0, line->y / 2, line->z / 2).index;
        for (; x + F32_LANES <= line->length; x += F32_LANES) {
            const vf32 answers = vf32_load(blocks + x / 2);
            vf32_store(values + x,
                       vf32_load(values + x) +
                           boost * vf32_shuffle(answers, answers, vi32_lane_numbers() >> 1));
        }
    }
    for (; x < line->length; x++)
        prolong_node(fine, coarse, place_at(&fine->box, x, line->y, line->z));
}

PENTAD_INLINE void stage_row_in(const level *net, int stage, const row *line, int axes)
{
    /* Only the first stage meets new memory, so each of the others fetches an array for it. */
    const int64_t turn =
        stage < STAGE_PROLONG ? pentad_max(stage - STAGE_DOWN, 0) : stage - STAGE_PROLONG;
    const float *const arrays[WAVE_STAGES] = {net->x, net->ground, net->b, net->forward[0],
                                              net->forward[1]};
    const float *soon = arrays[turn] + line->start + (turn + 1) * net->box.stride[axes - 1];
    if (stage == STAGE_START)
        sweep_row(net, line, axes, START_ROW, RED, soon);
    else if (stage == STAGE_RESIDUAL)
        sweep_row(net, line, axes, RESIDUAL_ROW, RED, soon);
    else
        sweep_row(net, line, axes, RELAX_ROW, colour_in_stage(stage), soon);
}

static void stage_row(const level *net, int stage, int32_t y, int32_t z)
{
    const row line = row_at(&net->box, y, z);
    if (stage == STAGE_PROLONG)
        prolong_row(net, &line);
    else if (net->box.axes == 2)
        stage_row_in(net, stage, &line, 2);
    else
        stage_row_in(net, stage, &line, 3);
}

/* ---- The wave ---- */

typedef struct wave {
    const level *net;
    int stages[WAVE_STAGES];
    int64_t layers, bands;
} wave;

static void stage_layer(const wave *job, int k, int64_t layer)
{
    const lattice *box = &job->net->box;
    if (box->axes == 2)
        stage_row(job->net, job->stages[k], (int32_t)layer, 0);
    else
        for (int32_t y = 0; y < box->extent[1]; y++)
            stage_row(job->net, job->stages[k], y, (int32_t)layer);
}

static void cross_band(void *user, int64_t band, int64_t next_band, int thread)
{
    (void)thread;
    const wave *job = user;
    const int64_t begin = band * job->layers / job->bands,
                  end = next_band * job->layers / job->bands;
    for (int64_t front = begin; front < end; front++)
        for (int k = 0; k < WAVE_STAGES && front - k >= begin + k; k++)
            stage_layer(job, k, front - k);
}

static void fill_notch(void *user, int64_t band, int64_t next_band, int thread)
{
    (void)thread, (void)next_band;
    const wave *job = user;
    const int64_t seam = band * job->layers / job->bands + job->layers;
    for (int k = 1; k < WAVE_STAGES; k++)
        for (int64_t layer = seam - k; layer < seam + k; layer++)
            stage_layer(job, k, layer % job->layers);
}

static void stage_rows(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const wave *job = user;
    const int32_t rows = job->net->box.extent[1];
    for (int32_t number = (int32_t)begin; number < end; number++)
        stage_row(job->net, job->stages[0], number % rows, number / rows);
}

static void for_rows(const runner *run, const lattice *box, pentad_range_task task, void *user)
{
    pentad_parallel_for(run->call->ctx, box->cells / box->extent[0],
                        pentad_ceil_div(NODES_IN_RANGE, box->extent[0]), task, user);
}

/* ---- Restriction to a grid ---- */

static void restrict_rows(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const level *fine = user, *coarse = fine + 1;
    const vi32 evens = 2 * vi32_lane_numbers();
    for (int64_t number = begin; number < end; number++) {
        const row line = numbered_row(&coarse->box, number);
        const float *rows[4];
        int count = 0;
        place corner;
        for (int k = 0; k < 1 << fine->box.axes; k += 2)
            if (find_corner(&fine->box, (place){.y = line.y, .z = line.z}, k, &corner))
                rows[count++] = fine->spare + corner.index;

        for (int32_t x = 0; x < line.length; x += F32_LANES) {
            const int32_t left = fine->box.extent[0] - 2 * x;
            vf32 low = {0}, high = {0};
            for (int k = 0; k < count; k++) {
                low += vf32_load(rows[k] + 2 * x);
                high += vf32_load(rows[k] + 2 * x + F32_LANES);
            }
            const vf32 sum =
                vf32_shuffle(low, high, evens) +
                vf32_select(evens + 1 < left, vf32_shuffle(low, high, evens + 1), (vf32){0});
            if (x + F32_LANES <= line.length)
                vf32_store(coarse->b + line.start + x, sum);
            else
                vf32_store_first(coarse->b + line.start + x, sum, line.length - x);
        }
    }
}

void pentad_visit_grid(const runner *run, const level *fine, int first, int end)
{
    const pentad_context *ctx = run->call->ctx;
    wave job = {fine, {first}, fine->box.extent[fine->box.axes - 1], 0};
    for (int k = 1; k < WAVE_STAGES; k++) job.stages[k] = stage_after(job.stages[k - 1]);

    const int64_t useful_threads =
        pentad_min(ctx->threads, pentad_ceil_div(fine->nodes, NODES_IN_RANGE));
    job.bands = pentad_min(useful_threads, job.layers / LEAST_BAND);
    if (2 * job.bands >= useful_threads && job.bands > 0) {
        pentad_parallel_for(ctx, job.bands, 1, cross_band, &job);
        pentad_parallel_for(ctx, job.bands, 1, fill_notch, &job);
    } else {
        for (int k = 0; k < WAVE_STAGES; k++)
            for_rows(run, &fine->box, stage_rows, &(wave){.net = fine, .stages = {job.stages[k]}});
    }

    if (end != STAGE_PROLONG) return;
    if (fine[1].is_graph)
        pentad_restrict_to_graph(run, fine);
    else
        for_rows(run, &fine[1].box, restrict_rows, (void *)fine);
}
