/*
 * A simulation as bytes. Version 2 is little-endian words of 8 bytes: the header below, the
 * attachment padded with zeros, the masses, any softenings, the integrator's track, any cells of a
 * map, and the CRC-32 of all that. Version 1 lacks the header's last two words, and sums directly.
 *
 * Every version starts with the magic, its number and the size, and ends with that checksum.
 */
#include <inttypes.h>

#include "core/checksum.h"
#include "nbody/body.h"
#include "nbody/simulation.h"

enum { VERSION = 2, WORD = 8 };

static const char magic[WORD] = {'P', 'E', 'N', 'T', 'A', 'D', 'N', 'B'};

/* Enumerations have their numbers in the public header. */
typedef struct header {
    char magic[WORD];
    int64_t version, size, attachment_size;

    int64_t backend, count, dimensions, precision, kernel, has_softenings;
    double gravity, softening;

    int64_t integrator;
    double time_step, eta, step_tolerance, start_time;

    double direction, time;
    int64_t steps, body_steps, earlier_steps, earlier_body_steps;
    double marks[NBODY_MARKS];

    int64_t cells[2], weight; /* No cells, no map. */
    double axes[3][3], low[3], high[3];

    int64_t method;   /* Never `auto`. */
    double tolerance; /* 0 for direct sums. */
} header;

_Static_assert(sizeof(header) == (size_t)51 * WORD && offsetof(header, method) == (size_t)49 * WORD,
               "stored checkpoints have this header");

static size_t stored_size(const header *h)
{
    return h->version == 1 ? offsetof(header, method) : sizeof *h;
}

/* The arrays that follow the attachment, in the back end's memory. */
enum { MASSES, SOFTENINGS, TRACK, CELLS, PARTS };

typedef struct parts {
    void *data[PARTS];
    size_t bytes[PARTS];
} parts;

static parts parts_of(const pentad_nbody_simulation *simulation)
{
    const nbody_field *bodies = &simulation->bodies;
    const size_t row = sizeof(double) * (size_t)bodies->system.count;
    return (parts){{(void *)bodies->masses, (void *)bodies->softenings, simulation->track,
                    simulation->map.cells},
                   {row, bodies->softenings ? row : 0,
                    row * simulation->integrator->rows(&bodies->system),
                    sizeof(nbody_cell) * (size_t)nbody_cell_count(&simulation->map)}};
}

static size_t padded(size_t bytes)
{
    return (bytes + WORD - 1) / WORD * WORD;
}

static size_t checkpoint_size(const pentad_nbody_simulation *simulation, size_t attachment_size)
{
    const parts arrays = parts_of(simulation);
    size_t size = sizeof(header) + padded(attachment_size) + WORD;
    for (int k = 0; k < PARTS; k++) size += arrays.bytes[k];
    return size;
}

/* ---- Saving ---- */

static header header_of(const pentad_nbody_simulation *simulation)
{
    const pentad_nbody *plan = simulation->plan;
    const pentad_nbody_stepping *stepping = &simulation->stepping;
    const pentad_nbody_grid *grid = &simulation->map.grid;
    header h = {.version = VERSION,
                .backend = plan->backend,
                .count = plan->system.count,
                .dimensions = plan->system.dimensions,
                .precision = simulation->single ? PENTAD_FLOAT32 : PENTAD_FLOAT64,
                .kernel = plan->kernel,
                .has_softenings = plan->softenings.data != NULL,
                .gravity = plan->system.gravity,
                .softening = plan->softenings.data ? 0 : plan->system.softening,
                .integrator = stepping->integrator,
                .time_step = stepping->time_step,
                .eta = stepping->eta,
                .step_tolerance = stepping->step_tolerance,
                .start_time = stepping->start_time,
                .direction = simulation->direction,
                .time = simulation->time,
                .steps = simulation->steps,
                .body_steps = simulation->body_steps,
                .earlier_steps = simulation->earlier_steps,
                .earlier_body_steps = simulation->earlier_body_steps,
                .cells = {grid->cells[0], grid->cells[1]},
                .weight = grid->weight,
                .method = plan->method,
                .tolerance = pentad_nbody_tolerance_in_use(plan)};
    memcpy(h.magic, magic, sizeof magic);
    memcpy(h.marks, simulation->marks, sizeof h.marks);
    memcpy(h.axes, grid->axes, sizeof h.axes);
    memcpy(h.low, grid->low, sizeof h.low);
    memcpy(h.high, grid->high, sizeof h.high);
    return h;
}

pentad_status pentad_nbody_simulation_save(pentad_nbody_simulation *simulation,
                                           const void *attachment, size_t attachment_size,
                                           void *bytes, size_t capacity, size_t *size)
{
    PENTAD_TRY(pentad_nbody_check_simulation(simulation));
    PENTAD_REQUIRE(size);
    if (attachment_size > 0) PENTAD_REQUIRE(attachment);
    if (attachment_size > SIZE_MAX / 4)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "attachment_size is %zu, which no memory holds",
                           attachment_size);
    *size = checkpoint_size(simulation, attachment_size);
    if (!bytes) return PENTAD_OK;
    if (capacity < *size)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "capacity is %zu; the checkpoint takes %zu bytes",
                           capacity, *size);

    header h = header_of(simulation);
    h.size = (int64_t)*size;
    h.attachment_size = (int64_t)attachment_size;
    uint8_t *next = (uint8_t *)bytes + sizeof h;
    memcpy(bytes, &h, sizeof h);
    if (attachment_size > 0) memcpy(next, attachment, attachment_size);
    memset(next + attachment_size, 0, padded(attachment_size) - attachment_size);
    next += padded(attachment_size);

    const pentad_nbody *plan = simulation->plan;
    const parts arrays = parts_of(simulation);
    for (int k = 0; k < PARTS; next += arrays.bytes[k++])
        PENTAD_TRY(pentad_copy_bytes(plan->ctx, arrays.data[k],
                                     pentad_backend_memory(plan->backend), next, PENTAD_HOST,
                                     arrays.bytes[k]));
    const uint64_t checksum = pentad_crc32(bytes, *size - WORD);
    memcpy(next, &checksum, sizeof checksum);
    return PENTAD_OK;
}

/* ---- Loading ---- */

static bool is_between(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

/* As far as it takes to find the arrays. What they mean is checked as any caller's input is. */
static bool is_consistent(const header *h)
{
    const int64_t room = h->size - (int64_t)stored_size(h) - WORD, most_steps = INT64_C(1) << 61;
    const int64_t choices[] = {h->dimensions, h->precision, h->kernel, h->integrator, h->weight};
    for (size_t k = 0; k < PENTAD_LENGTH(choices); k++)
        if (!is_between(choices[k], 0, INT32_MAX)) return false;
    if (h->method != PENTAD_NBODY_METHOD_FMM &&
        (h->method != PENTAD_NBODY_METHOD_DIRECT || h->tolerance != 0))
        return false;
    return is_between(h->attachment_size, 0, room) && is_between(h->has_softenings, 0, 1) &&
           is_between(h->count, 0, (room - h->attachment_size) / WORD / 2) &&
           is_between(h->backend, PENTAD_BACKEND_CUDA, PENTAD_BACKEND_REFERENCE) &&
           is_between(h->cells[0], 0, room) &&
           is_between(h->cells[1], 0, room / pentad_max(h->cells[0], 1)) &&
           is_between(h->steps, 0, most_steps) && is_between(h->body_steps, 0, most_steps) &&
           is_between(h->earlier_steps, 0, most_steps) &&
           is_between(h->earlier_body_steps, 0, most_steps) && isfinite(h->time) &&
           fabs(h->direction) == 1 && !(h->direction * h->time_step < 0);
}

static pentad_status read_header(const void *bytes, size_t size, header *h)
{
    if (size > 0) PENTAD_REQUIRE(bytes);
    *h = (header){0};
    if (size > 0) memcpy(h, bytes, size < sizeof *h ? size : sizeof *h);
    if (memcmp(h->magic, magic, sizeof magic) != 0)
        return pentad_fail(PENTAD_ERROR_DATA, "this is not an N-body checkpoint of Pentad's");
    if (size < offsetof(header, backend) || (uint64_t)h->size != size)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the checkpoint is cut short or damaged: it has %zu bytes, and was "
                           "written with %" PRId64,
                           size, h->size);

    uint64_t checksum;
    memcpy(&checksum, (const uint8_t *)bytes + size - WORD, sizeof checksum);
    if (checksum != pentad_crc32(bytes, size - WORD))
        return pentad_fail(PENTAD_ERROR_DATA, "the checkpoint is damaged: its checksum is wrong");
    if (!is_between(h->version, 1, VERSION))
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the checkpoint has version %" PRId64
                           ", and this release knows only 1 to %d; "
                           "use a later one",
                           h->version, VERSION);
    memset((uint8_t *)h + stored_size(h), 0, sizeof *h - stored_size(h));
    if (!is_consistent(h))
        return pentad_fail(PENTAD_ERROR_DATA, "the checkpoint is damaged: its header is not sound");
    return PENTAD_OK;
}

pentad_status pentad_nbody_checkpoint_describe(const void *bytes, size_t size,
                                               pentad_nbody_checkpoint_info *info, size_t info_size)
{
    PENTAD_REQUIRE(info);
    header h;
    PENTAD_TRY(read_header(bytes, size, &h));
    const pentad_nbody_checkpoint_info ours = {.version = (int32_t)h.version,
                                               .backend = (pentad_backend)h.backend,
                                               .attachment =
                                                   (const uint8_t *)bytes + stored_size(&h),
                                               .attachment_size = (size_t)h.attachment_size};
    pentad_export_struct(info, info_size, &ours, sizeof ours);
    return PENTAD_OK;
}

static pentad_backend choose_backend(pentad_context *ctx, pentad_backend writer)
{
    if (ctx->requested != PENTAD_BACKEND_AUTO) return ctx->requested;
    if (writer != PENTAD_BACKEND_CUDA) return writer;
    return pentad_choose_backend(ctx, (pentad_cost){.cpu_seconds = INFINITY});
}

/* `scalars` is the masses, and then any softenings. */
static pentad_status equip(pentad_context *ctx, const header *h, const double *scalars,
                           pentad_nbody_simulation *simulation)
{
    const pentad_array masses = pentad_vector(scalars, PENTAD_FLOAT64, h->count);
    const pentad_array softenings = pentad_vector(scalars + h->count, PENTAD_FLOAT64, h->count);
    pentad_nbody_options options;
    pentad_nbody_options_init(&options, sizeof options);
    options.gravity = h->gravity;
    options.softening = h->softening;
    options.softenings = h->has_softenings ? &softenings : NULL;
    options.kernel = (pentad_nbody_kernel)h->kernel;
    options.precision = (pentad_type)h->precision;
    options.method = (pentad_nbody_method)h->method;
    if (options.method == PENTAD_NBODY_METHOD_FMM) options.tolerance = h->tolerance;
    const pentad_nbody_stepping stepping = {.size = sizeof stepping,
                                            .integrator = (pentad_nbody_integrator)h->integrator,
                                            .time_step = h->time_step,
                                            .eta = h->eta,
                                            .step_tolerance = h->step_tolerance,
                                            .start_time = h->start_time};
    nbody_recipe recipe = {.backend = choose_backend(ctx, (pentad_backend)h->backend),
                           .dimensions = (int)h->dimensions,
                           .masses = &masses};
    PENTAD_TRY(pentad_nbody_read_recipe(&options, &stepping, &recipe));
    PENTAD_TRY(pentad_nbody_equip(ctx, &recipe, simulation));
    if (h->cells[0] == 0) return PENTAD_OK;

    pentad_nbody_grid grid = {.size = sizeof grid,
                              .cells = {h->cells[0], h->cells[1]},
                              .weight = (pentad_nbody_weight)h->weight};
    memcpy(grid.axes, h->axes, sizeof h->axes);
    memcpy(grid.low, h->low, sizeof h->low);
    memcpy(grid.high, h->high, sizeof h->high);
    return pentad_nbody_simulation_set_grid(simulation, &grid);
}

static pentad_status resume(const header *h, const uint8_t *next,
                            pentad_nbody_simulation *simulation)
{
    const size_t size = checkpoint_size(simulation, (size_t)h->attachment_size);
    if (size - sizeof *h + stored_size(h) != (size_t)h->size)
        return pentad_fail(PENTAD_ERROR_DATA, "its arrays do not fill it");
    for (int k = simulation->integrator->marks; k < NBODY_MARKS; k++)
        if (h->marks[k] != 0) return pentad_fail(PENTAD_ERROR_DATA, "a spare word is not 0");
    simulation->direction = h->direction;
    simulation->time = h->time;
    simulation->steps = h->steps;
    simulation->body_steps = h->body_steps;
    simulation->earlier_steps = h->earlier_steps;
    simulation->earlier_body_steps = h->earlier_body_steps;
    memcpy(simulation->marks, h->marks, sizeof h->marks);

    const pentad_nbody *plan = simulation->plan;
    const parts arrays = parts_of(simulation);
    pentad_call call;
    pentad_call_begin(&call, plan->ctx, plan->backend);
    for (int k = 0; k < PARTS && call.status == PENTAD_OK; next += arrays.bytes[k++])
        if (k >= TRACK)
            call.status = pentad_copy_bytes(plan->ctx, next, PENTAD_HOST, arrays.data[k],
                                            call.memory, arrays.bytes[k]);
    if (call.status == PENTAD_OK) call.status = pentad_catch_up(plan->ctx, plan->backend);
    if (call.status == PENTAD_OK) call.status = simulation->integrator->restore(simulation);
    return pentad_call_end(&call);
}

static pentad_status load(pentad_context *ctx, const header *h, const uint8_t *arrays,
                          pentad_nbody_simulation *simulation)
{
    /* By way of a copy, since the caller's bytes need not be aligned. */
    const int64_t scalars = h->count * (1 + h->has_softenings);
    pentad_buffer copy = {0};
    PENTAD_TRY(pentad_buffer_reserve(ctx, PENTAD_HOST, scalars + 1, sizeof(double), &copy));
    memcpy(copy.data, arrays, sizeof(double) * (size_t)scalars);
    pentad_status status = equip(ctx, h, copy.data, simulation);
    pentad_buffer_release(ctx, &copy);

    if (status == PENTAD_OK) status = resume(h, arrays, simulation);
    if (ctx->all_ranks_failed || (status != PENTAD_ERROR_ARGUMENT && status != PENTAD_ERROR_DATA))
        return status;
    return pentad_fail(PENTAD_ERROR_DATA, "the checkpoint is damaged: %s", pentad_last_error());
}

/* A failure may leave a simulation to destroy. */
static pentad_status open_checkpoint(pentad_context *ctx, const uint8_t *bytes, size_t size,
                                     pentad_nbody_simulation **out)
{
    PENTAD_REQUIRE(ctx);
    header h;
    PENTAD_TRY(read_header(bytes, size, &h));
    PENTAD_TRY(pentad_nbody_check_distributed(ctx, (pentad_nbody_method)h.method,
                                              (pentad_nbody_integrator)h.integrator));
    int64_t checksum;
    memcpy(&checksum, bytes + size - WORD, sizeof checksum);
    PENTAD_TRY(pentad_ranks_match(ctx, PENTAD_OK, checksum, "their checkpoints"));

    *out = pentad_calloc(1, sizeof **out);
    if (!*out) return pentad_fail(PENTAD_ERROR_MEMORY, "no memory for an N-body simulation");
    return load(ctx, &h, bytes + stored_size(&h) + padded((size_t)h.attachment_size), *out);
}

pentad_status pentad_nbody_simulation_load(pentad_context *ctx, const void *bytes, size_t size,
                                           pentad_nbody_simulation **out)
{
    if (!out) return pentad_ranks_conclude(ctx, pentad_fail(PENTAD_ERROR_ARGUMENT, "out is NULL"));
    pentad_nbody_simulation *made = NULL;
    const pentad_status status = open_checkpoint(ctx, bytes, size, &made);
    return pentad_nbody_hand_over(ctx, status, made, out);
}
