/* Runs the generations of tiles for each piece of the result. */
#include "core/parallel.h"
#include "qtm/spellings.h"
#include "qtm/voronoi/sites.h"

enum { OCTANTS = 8, REFERENCE_GRAIN = 64 };

/* The most members that are divided at once. Sites along a line would otherwise take gigabytes. */
enum { HOST_BATCH = 1 << 20, DEVICE_BATCH = 1 << 24 };

typedef struct voronoi_job {
    qtm_batch batch;
    pentad_backend backend;
    const pentad_qtm_voronoi_kernels *kernels;
    qtm_survey survey;
    qtm_sites sites; /* On the host. */
    qtm_generation octants;
    pentad_buffer *spaces[2];
} voronoi_job;

static row_and_column locate_cell(int64_t cell, int level)
{
    const triangle t = triangle_at_row_major((uint64_t)cell, level);
    return (row_and_column){((int64_t)t.octant << level) + (int64_t)t.row, (int64_t)t.column};
}

/* Replaces `tiles` with their children, which it makes in `space`. */
static pentad_status next_generation(pentad_context *ctx, const voronoi_job *job,
                                     qtm_generation *tiles, pentad_buffer *space)
{
    const pentad_memory memory = pentad_backend_memory(job->backend);
    int64_t used[2];
    const size_t bytes = sizeof used + 4 * ((size_t)tiles->count * sizeof(qtm_tile) +
                                            (size_t)tiles->member_count * sizeof(int32_t));
    PENTAD_TRY(pentad_buffer_reserve(ctx, memory, 1, bytes, space));

    qtm_generation children = {tiles->height - 1, .used = space->data};
    children.tiles = (qtm_tile *)(children.used + PENTAD_LENGTH(used));
    children.members = (int32_t *)(children.tiles + 4 * tiles->count);
    PENTAD_TRY(pentad_zero_bytes(ctx, children.used, memory, sizeof used));
    PENTAD_TRY(job->kernels->divide(ctx, job->survey, *tiles, children));
    PENTAD_TRY(pentad_copy_bytes(ctx, children.used, memory, used, PENTAD_HOST, sizeof used));
    children.count = used[0];
    children.member_count = used[1];
    *tiles = children;
    return PENTAD_OK;
}

static int64_t batch_size(const voronoi_job *job)
{
    return job->backend == PENTAD_BACKEND_CUDA ? DEVICE_BATCH : HOST_BATCH;
}

static pentad_status finish_tiles(pentad_context *ctx, const voronoi_job *job, qtm_generation tiles,
                                  pentad_buffer *const spaces[2]);

/* Takes each batch of tiles to the end before the next. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than twice the level.
static pentad_status finish_in_batches(pentad_context *ctx, const voronoi_job *job,
                                       qtm_generation all)
{
    pentad_buffer copy = {0}, spaces[2] = {{0}};
    pentad_status status =
        pentad_buffer_reserve(ctx, PENTAD_HOST, all.count, sizeof(qtm_tile), &copy);
    if (status == PENTAD_OK)
        status = pentad_copy_bytes(ctx, all.tiles, pentad_backend_memory(job->backend), copy.data,
                                   PENTAD_HOST, (size_t)all.count * sizeof(qtm_tile));
    const qtm_tile *tiles = copy.data;
    for (int64_t begin = 0, end = 0; begin < all.count && status == PENTAD_OK; begin = end) {
        qtm_generation batch = {all.height, .tiles = all.tiles + begin, .members = all.members};
        do batch.member_count += tiles[end++].count;
        while (end < all.count && batch.member_count + tiles[end].count <= batch_size(job) / 2);
        batch.count = end - begin;

        const pentad_span whole = pentad_narrow_progress(ctx, (double)begin / (double)all.count,
                                                         (double)end / (double)all.count);
        status = finish_tiles(ctx, job, batch, (pentad_buffer *[]){&spaces[0], &spaces[1]});
        if (status == PENTAD_OK) status = pentad_report_progress(ctx, 1);
        ctx->progress_span = whole;
    }
    pentad_buffer_release(ctx, &copy);
    for (size_t k = 0; k < PENTAD_LENGTH(spaces); k++) pentad_buffer_release(ctx, &spaces[k]);
    return status;
}

/* Generations take turns in the two spaces, so children overwrite their grandparents. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than twice the level.
static pentad_status finish_tiles(pentad_context *ctx, const voronoi_job *job, qtm_generation tiles,
                                  pentad_buffer *const spaces[2])
{
    while (tiles.count > 0) {
        if (tiles.count > 1 && tiles.member_count > batch_size(job))
            return finish_in_batches(ctx, job, tiles);
        if (tiles.height <= GREATEST_FINAL_HEIGHT)
            PENTAD_TRY(job->kernels->fill(ctx, job->survey, tiles));
        if (tiles.height <= LEAST_HEIGHT) break;
        PENTAD_TRY(next_generation(ctx, job, &tiles, spaces[tiles.height % 2]));
    }
    return PENTAD_OK;
}

static void try_every_site(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const voronoi_job *job = user;
    const qtm_survey *survey = &job->survey;
    for (int64_t k = begin; k < end; k++) {
        const vec3 center =
            pentad_qtm_center_on_globe(survey->first_cell + k, survey->level, survey->geometry);
        const qtm_site *site = pentad_qtm_nearest_of_all(job->sites, center);
        write_nearest(survey, k, site->number);
        if (survey->distances)
            write_distance(survey, k, degrees_between(center, direction_of_site(site)));
    }
}

static pentad_status survey_piece(pentad_context *ctx, const pentad_piece *piece, void *user)
{
    voronoi_job *job = user;
    qtm_survey *survey = &job->survey;
    survey->first_cell = job->batch.first + piece->first;
    survey->first = locate_cell(survey->first_cell, survey->level);
    survey->last = locate_cell(survey->first_cell + piece->rows - 1, survey->level);
    survey->nearest = piece->data[0];
    survey->distances = piece->data[1];
    if (job->backend == PENTAD_BACKEND_REFERENCE)
        return pentad_parallel_for_watched(ctx, piece->rows, REFERENCE_GRAIN, try_every_site, job);
    return finish_tiles(ctx, job, job->octants, job->spaces);
}

static void *bytes_in_call(pentad_call *call, void *data, int64_t count, size_t size)
{
    if (call->memory == PENTAD_HOST) return data;
    void *copy = pentad_call_scratch(call, count, size);
    if (copy)
        call->status = pentad_copy_bytes(call->ctx, data, PENTAD_HOST, copy, call->memory,
                                         (size_t)count * size);
    return copy;
}

/* The first generation is the octants, which share one list of all the sites. */
static void start_tiles(pentad_call *call, voronoi_job *job)
{
    const int32_t count = (int32_t)job->sites.count;
    qtm_tile *tiles = pentad_call_scratch_in(call, PENTAD_HOST, OCTANTS, sizeof *tiles);
    int32_t *members = pentad_call_scratch_in(call, PENTAD_HOST, count, sizeof *members);
    if (call->status != PENTAD_OK) return;
    for (int32_t k = 0; k < OCTANTS; k++) tiles[k] = (qtm_tile){.octant = k, .count = count};
    for (int32_t k = 0; k < count; k++) members[k] = k;

    job->survey.sites = bytes_in_call(call, job->sites.items, count, sizeof(qtm_site));
    job->octants = (qtm_generation){
        .height = job->batch.level, .count = OCTANTS, .member_count = OCTANTS * job->sites.count};
    job->octants.tiles = bytes_in_call(call, tiles, OCTANTS, sizeof *tiles);
    job->octants.members = bytes_in_call(call, members, count, sizeof *members);
    for (size_t k = 0; k < PENTAD_LENGTH(job->spaces); k++)
        job->spaces[k] = pentad_call_borrow(call, call->memory);
}

static pentad_status survey_cells(pentad_context *ctx, voronoi_job *job,
                                  const qtm_operands *outputs)
{
    pentad_call call;
    pentad_call_begin(&call, ctx, job->backend);
    job->kernels = PENTAD_SELECT_TUNED_KERNELS(pentad_qtm_voronoi_kernels, ctx, job->backend);
    start_tiles(&call, job);
    pentad_call_in_pieces(&call, outputs->all, outputs->count, 1, survey_piece, job);
    return pentad_call_end(&call);
}

pentad_status pentad_qtm_voronoi(pentad_context *ctx, const pentad_array *latitudes,
                                 const pentad_array *longitudes, int level, int64_t first,
                                 const pentad_qtm_options *options, const pentad_array *nearest,
                                 const pentad_array *distances)
{
    PENTAD_REQUIRE(ctx);
    voronoi_job job = {0};
    PENTAD_TRY(pentad_qtm_check_voronoi(latitudes, longitudes, level, first, options, nearest,
                                        distances, &job.batch));
    job.survey =
        (qtm_survey){level, job.batch.geometry, .nearest_is_wide = nearest->type == PENTAD_INT64,
                     .distances_are_wide = distances && distances->type == PENTAD_FLOAT64};
    qtm_operands outputs = {0};
    pentad_qtm_add_operand(&outputs, nearest, nearest->type, true);
    pentad_qtm_add_operand(&outputs, distances, distances ? distances->type : PENTAD_FLOAT64, true);
    job.backend = pentad_qtm_choose_backend(
        ctx, &outputs, 3e-9 * (double)job.batch.count + 3e-7 * (double)latitudes->shape[0]);

    pentad_call call;
    pentad_call_begin_in(&call, ctx, PENTAD_HOST);
    job.sites = pentad_qtm_read_sites(&call, job.batch, latitudes, longitudes);
    if (job.backend != PENTAD_BACKEND_REFERENCE) {
        pentad_qtm_drop_repeated_sites(&call, &job.sites);
        pentad_qtm_gather_sites(&call, &job.sites);
    }
    if (call.status == PENTAD_OK) call.status = survey_cells(ctx, &job, &outputs);
    return pentad_call_end(&call);
}
