/* Sums that go one way, shared among the host's threads: a field's, and Hermite's blocks. */
#include "core/parallel.h"
#include "nbody/host.h"
#include "nbody/ring.h"

/* Each target has one thread, so any number of them to a task gives the same bits. */
static int64_t targets_per_task(const pentad_context *ctx, int64_t targets, int64_t sources)
{
    const int64_t pairs_worth_a_thread = 8192, cost_of_a_target = 64, pair = 2;
    const int64_t even_share = pentad_round_up(pentad_ceil_div(targets, 4L * ctx->threads), pair);
    return pentad_max(
        pentad_round_up(pentad_ceil_div(pairs_worth_a_thread, sources + cost_of_a_target), pair),
        ctx->threads == 1 ? NBODY_TARGETS_PER_TASK
                          : pentad_min(even_share, NBODY_TARGETS_PER_TASK));
}

/* ---- A field ---- */

typedef struct field_job {
    const nbody_field *field;
    nbody_sum_targets sum;
    int64_t first_target;
    uint64_t fault;
} field_job;

static void sum_field_targets(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    field_job *job = user;
    const nbody_field field = *job->field;
    const nbody_sources sources = nbody_field_sources(&field);
    begin += job->first_target;
    end += job->first_target;
    for (int64_t first = begin; first < end; first += NBODY_TARGETS_PER_TASK) {
        const int count = (int)pentad_min(NBODY_TARGETS_PER_TASK, end - first);
        nbody_target targets[NBODY_TARGETS_PER_TASK];
        double sums[NBODY_TARGETS_PER_TASK][NBODY_SUMS];
        for (int t = 0; t < count; t++) targets[t] = nbody_field_target(&field, first + t);
        job->sum(&sources, targets, count, sums);
        for (int t = 0; t < count; t++) {
            const int64_t row = nbody_field_row(&field, first + t);
            if (!nbody_store(&field, row, sums[t]) &&
                __atomic_load_n(&job->fault, __ATOMIC_RELAXED) >
                    nbody_least_force_fault(&field, row))
                pentad_keep_lowest_fault(&job->fault, nbody_force_fault(&field, row));
        }
    }
}

pentad_status pentad_nbody_host_sum_one_way(pentad_context *ctx, const nbody_field *field,
                                            nbody_sum_targets sum)
{
    const nbody_share own = pentad_nbody_share(ctx, field, nbody_target_count(field));
    const int64_t sources = nbody_field_sources(field).count, targets = own.end - own.first;
    for (int64_t slot = 0; slot < nbody_source_stride(sources); slot++)
        nbody_pack_source(field, slot);

    field_job job = {field, sum, own.first, PENTAD_NO_FAULT};
    const int64_t grain = targets_per_task(ctx, targets, sources);
    if (field->reports_progress)
        PENTAD_TRY(pentad_parallel_for_watched(ctx, targets, grain, sum_field_targets, &job));
    else
        pentad_parallel_for(ctx, targets, grain, sum_field_targets, &job);
    return pentad_nbody_report_fault(job.fault);
}

/* ---- Hermite's blocks ---- */

enum { SOURCES_PER_PREDICTION = 4096 };

typedef struct block_job {
    const nbody_hermite *hermite;
    nbody_predict_sources predict;
    nbody_sum_targets sum;
    nbody_blocks *blocks;
} block_job;

static void predict_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const block_job *job = user;
    job->predict(job->hermite, begin, end, job->blocks->next);
}

static void move_due_bodies(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const block_job *job = user;
    const nbody_hermite *h = job->hermite;
    const double now = job->blocks->next;
    for (int64_t first = begin; first < end; first += NBODY_TARGETS_PER_TASK) {
        const int count = (int)pentad_min(NBODY_TARGETS_PER_TASK, end - first);
        nbody_target targets[NBODY_TARGETS_PER_TASK];
        double sums[NBODY_TARGETS_PER_TASK][NBODY_SUMS];
        for (int t = 0; t < count; t++) targets[t] = hermite_target(h, h->due[first + t], now);
        job->sum(&h->sources, targets, count, sums);
        for (int t = 0; t < count; t++)
            pentad_keep_lowest_fault(&job->blocks->fault,
                                     hermite_correct(h, h->due[first + t], now, sums[t]));
    }
}

/* Lists the bodies of the block, and gives how many they are. */
static int64_t list_due_bodies(const nbody_hermite *hermite, double now)
{
    const nbody_hermite h = *hermite;
    int64_t count = 0;
    if (h.purpose != HERMITE_STEP) {
        for (; count < h.slots; count++) h.due[count] = (int32_t)(h.first_slot + count);
        return count;
    }
    for (int32_t slot = 0; slot < h.system.count; slot++) {
        h.due[count] = slot;
        count += hermite_due_time(&h, slot) == now;
    }
    return count;
}

/* The shortest step always ends first, since every other ends at a multiple of it. */
static double next_block_time(const nbody_hermite *h, int64_t due_count)
{
    double next = 1;
    for (int64_t k = 0; k < due_count; k++) {
        const double due = hermite_due_time(h, h->due[k]);
        if (due < next) next = due;
    }
    return next;
}

pentad_status pentad_nbody_host_take_blocks(pentad_context *ctx, const nbody_hermite *hermite,
                                            nbody_blocks *blocks, nbody_predict_sources predict,
                                            nbody_sum_targets sum)
{
    block_job job = {hermite, predict, sum, blocks};
    const int64_t sources = hermite->sources.count;
    while (hermite_goes_on(hermite, blocks)) {
        pentad_parallel_for(ctx, sources, SOURCES_PER_PREDICTION, predict_range, &job);
        const int64_t due = list_due_bodies(hermite, blocks->next);
        pentad_parallel_for(ctx, due, targets_per_task(ctx, due, sources), move_due_bodies, &job);
        hermite_count_block(blocks, due, next_block_time(hermite, due));
    }
    return PENTAD_OK;
}
