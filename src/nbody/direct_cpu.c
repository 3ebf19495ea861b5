/*
 * Direct summation on the CPU. Threads hold the meetings of a few rounds at once, each round with
 * its own pages of partial sums, and the pages then join the totals in the order of the rounds.
 */

#include "core/parallel.h"
#include "nbody/host.h"
#include "nbody/ring.h"
#include "nbody/tiles.h"

enum {
    FEWEST_FOR_TILES = 16,
    FEWEST_MEETINGS = 512,    /* Between barriers, which are slow on a busy machine, */
    MEETINGS_PER_THREAD = 32, /* and enough that threads finish close together. */
    BODIES_PER_PACKING = 1024,
    FEWEST_TO_FOLD_APART = 512, /* Fewer bodies cost less than waking the threads. */
    FEWEST_TO_DISCARD = 1 << 16 /* Beside so many pairs, fresh pages of work space cost nothing. */
};

typedef struct tournament {
    const nbody_field *field;
    nbody_meet_tiles meet;
    nbody_scales scales;
    int tile_size, tiles;
    int first_round, rounds; /* Those being held. */
    bool is_complete;        /* With them, the totals are. */

    double *bodies; /* Each tile's rows, which are floats in float32. */

    /* A page is (NBODY_COMPONENTS, tile_size), and each of these has one for each tile. */
    double *totals;
    uint32_t *lost;   /* What rounding kept out of a total: the upper half of that float64. */
    double *partials; /* For each round being held, if that is more than one. */

    uint64_t fault;
} tournament;

/* ---- One body at a time ---- */

/* In float64 and the caller's units: for a few bodies, and the rare one that the tiles fail. */
static uint64_t sum_one_body(const nbody_field *field, int64_t body)
{
    const nbody_law law = field->system.law;
    double own[3], total[NBODY_COMPONENTS] = {0}, running[NBODY_COMPONENTS] = {0};
    for (int axis = 0; axis < 3; axis++) own[axis] = nbody_coordinate(field, body, axis);

    for (int64_t source = 0; source < field->system.count; source++) {
        if (source == body || field->masses[source] == 0) continue;
        double d[3];
        for (int axis = 0; axis < 3; axis++)
            d[axis] = nbody_coordinate(field, source, axis) - own[axis];
        const double softening =
            f64_max(nbody_softening(field, body), nbody_softening(field, source));
        const f64_pair pair = nbody_pair_law(law, d, nbody_size_squared(law, softening));
        const double mass = nbody_mass(field, source);
        for (int c = 0; c < NBODY_COMPONENTS; c++) {
            running[c] += c == NBODY_POTENTIAL ? mass * pair.depth : mass * pair.pull * d[c];
            NBODY_FOLD(double, total[c], running[c]);
        }
    }
    return nbody_store(field, body, total) ? PENTAD_NO_FAULT : nbody_force_fault(field, body);
}

static pentad_status sum_each_body(const nbody_field *field)
{
    uint64_t lowest = PENTAD_NO_FAULT;
    for (int64_t body = 0; body < field->system.count; body++) {
        const uint64_t fault = sum_one_body(field, body);
        if (fault < lowest) lowest = fault;
    }
    return pentad_nbody_report_fault(lowest);
}

/* ---- Tiles ---- */

static int rounds_at_once(const pentad_context *ctx, int tiles)
{
    if (ctx->threads == 1) return 1;
    const int64_t wanted = pentad_max(FEWEST_MEETINGS, (int64_t)MEETINGS_PER_THREAD * ctx->threads);
    return (int)pentad_min(pentad_ceil_div(wanted, nbody_meetings_per_round(tiles)), tiles);
}

static double *page(const tournament *all, double *pages, int64_t number)
{
    return pages + number * NBODY_COMPONENTS * all->tile_size;
}

static int tile_rows(const nbody_system *system)
{
    return system->law == NBODY_PLUMMER ? NBODY_SIZE_ROW : NBODY_SIZE_ROW + 1;
}

static uint32_t *lost_page(const tournament *all, int64_t tile)
{
    return all->lost + tile * NBODY_COMPONENTS * all->tile_size;
}

static double *rows_of(const tournament *all, int64_t tile)
{
    return all->bodies + tile * tile_rows(&all->field->system) * all->tile_size;
}

static int bodies_in(const tournament *all, int64_t tile)
{
    const int64_t left = all->field->system.count - tile * all->tile_size;
    return (int)pentad_max(0, pentad_min(left, all->tile_size));
}

static double largest_magnitude(const double *values, int64_t count)
{
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t k = 0; k < count; k++)
        largest = fabs(values[k]) > largest ? fabs(values[k]) : largest;
    return largest;
}

static nbody_scales survey_bodies(const nbody_field *field)
{
    const double farthest =
        largest_magnitude(field->positions, field->system.count * field->system.dimensions);
    return nbody_choose_scales(&field->system, farthest,
                               largest_magnitude(field->masses, field->system.count));
}

static double scaled_value(const nbody_field *field, nbody_scales scales, int64_t body, int row)
{
    if (row == NBODY_MASS_ROW) return nbody_scaled_mass(field, scales, body);
    if (row == NBODY_SIZE_ROW) return nbody_scaled_size_squared(field, scales, body);
    return nbody_scaled_coordinate(field, scales, body, row);
}

static void pack_tiles(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const tournament *all = user;
    const nbody_field field = *all->field;
    const int size = all->tile_size;
    for (int64_t tile = begin; tile < end; tile++) {
        void *packed = rows_of(all, tile);
        for (int row = 0; row < tile_rows(&field.system); row++)
            for (int k = 0; k < size; k++) {
                const double value = scaled_value(&field, all->scales, tile * size + k, row);
                if (field.system.single)
                    ((float *)packed)[row * size + k] = (float)value;
                else
                    ((double *)packed)[row * size + k] = value;
            }
        memset(page(all, all->totals, tile), 0, sizeof(double) * NBODY_COMPONENTS * size);
        memset(lost_page(all, tile), 0, sizeof(uint32_t) * NBODY_COMPONENTS * size);
    }
}

/* What is lost is under an ulp, so 20 bits of it are plenty. */
static void fold_row(const double *restrict partial, int count, double *restrict total,
                     uint32_t *restrict lost)
{
    for (int k = 0; k < count; k++) {
        uint64_t bits = (uint64_t)lost[k] << 32;
        double running;
        memcpy(&running, &bits, sizeof running);
        running += partial[k];
        NBODY_FOLD(double, total[k], running);
        memcpy(&bits, &running, sizeof bits);
        lost[k] = (uint32_t)(bits >> 32);
    }
}

static void fold_page(const tournament *all, int64_t tile, const double *partial)
{
    for (int c = 0, row = 0; c < NBODY_COMPONENTS; c++, row += all->tile_size)
        if (nbody_is_summed(c, all->field->system.dimensions, all->field->potentials))
            fold_row(partial + row, bodies_in(all, tile), page(all, all->totals, tile) + row,
                     lost_page(all, tile) + row);
}

static double *partial_page(const tournament *all, int64_t tile, int round)
{
    return page(all, all->partials, (int64_t)(round - all->first_round) * all->tiles + tile);
}

/* No tile meets twice in a round, so a round that is held alone adds straight to the totals. */
static void hold_meetings(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const tournament *all = user;
    const int64_t earlier = (int64_t)all->first_round * nbody_meetings_per_round(all->tiles);
    const double softening2 = nbody_scaled_size_squared(all->field, all->scales, 0);
    _Alignas(64) double own_pages[2][NBODY_COMPONENTS * NBODY_LARGEST_TILE];
    for (int64_t number = earlier + begin; number < earlier + end; number++) {
        const nbody_meeting meeting = nbody_meeting_number(all->tiles, number);
        const int tiles[] = {meeting.targets, meeting.sources};
        const int sides = meeting.targets == meeting.sources ? 1 : 2;
        nbody_tile parts[2];
        for (int k = 0; k < sides; k++)
            parts[k] = (nbody_tile){
                rows_of(all, tiles[k]), bodies_in(all, tiles[k]), all->tile_size,
                all->partials ? partial_page(all, tiles[k], meeting.round) : own_pages[k]};
        all->meet(all->field, softening2, &parts[0], &parts[sides - 1]);
        for (int k = 0; k < sides && !all->partials; k++) fold_page(all, tiles[k], own_pages[k]);
    }
}

static void finish_tile(tournament *all, int64_t tile)
{
    const nbody_field field = *all->field;
    const double *sums = page(all, all->totals, tile);
    const int count = bodies_in(all, tile);
    for (int k = 0; k < count; k++) {
        const int64_t body = tile * all->tile_size + k;
        double totals[NBODY_COMPONENTS];
        for (int c = 0; c < NBODY_COMPONENTS; c++) totals[c] = sums[c * all->tile_size + k];
        if (!nbody_store_scaled(&field, all->scales, body, totals) &&
            __atomic_load_n(&all->fault, __ATOMIC_RELAXED) > nbody_least_force_fault(&field, body))
            pentad_keep_lowest_fault(&all->fault, sum_one_body(all->field, body));
    }
}

/* After the last round, also stores the results. */
static void fold_rounds(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    tournament *all = user;
    const int end_round = all->first_round + all->rounds;
    for (int64_t tile = begin; tile < end; tile++) {
        for (int round = all->first_round; round < end_round && all->partials; round++)
            fold_page(all, tile, partial_page(all, tile, round));
        if (all->is_complete) finish_tile(all, tile);
    }
}

static pentad_status add_other_ranks(pentad_context *ctx, tournament *all)
{
    const int64_t count = page(all, all->totals, all->tiles) - all->totals;
    PENTAD_TRY(pentad_nbody_ring_add(ctx, all->field->ring, all->totals, count));
    all->rounds = 0;
    all->is_complete = true;
    pentad_parallel_for(ctx, all->tiles, 1, fold_rounds, all);
    return PENTAD_OK;
}

/* That is also room for the sources of a sum that goes one way. */
size_t pentad_nbody_cpu_work_bytes(const pentad_context *ctx, const nbody_system *system,
                                   int tile_size)
{
    const int tiles = nbody_tile_count(system->count, tile_size);
    const int rounds = rounds_at_once(ctx, tiles), pages = 1 + (rounds > 1 ? rounds : 0);
    const size_t doubles = (size_t)tile_rows(system) + (size_t)NBODY_COMPONENTS * pages;
    return (sizeof(double) * doubles + sizeof(uint32_t) * NBODY_COMPONENTS) * tile_size * tiles;
}

pentad_status pentad_nbody_cpu_sum_forces(pentad_context *ctx, const nbody_field *field,
                                          int tile_size, nbody_meet_tiles meet)
{
    if (field->system.count < FEWEST_FOR_TILES) return sum_each_body(field);

    const int tiles = nbody_tile_count(field->system.count, tile_size);
    const int tiles_per_fold = field->system.count < FEWEST_TO_FOLD_APART ? tiles : 1;
    tournament all = {.field = field,
                      .meet = meet,
                      .scales = survey_bodies(field),
                      .tile_size = tile_size,
                      .tiles = tiles,
                      .bodies = field->work,
                      .fault = PENTAD_NO_FAULT};
    all.totals = rows_of(&all, tiles);
    all.lost = (uint32_t *)page(&all, all.totals, tiles);
    if (rounds_at_once(ctx, tiles) > 1) all.partials = (double *)lost_page(&all, tiles);

    pentad_parallel_for(ctx, tiles, BODIES_PER_PACKING / tile_size, pack_tiles, &all);
    const nbody_share own = pentad_nbody_share(ctx, field, tiles);
    for (all.first_round = (int)own.first; all.first_round < own.end;
         all.first_round += all.rounds) {
        if (field->reports_progress)
            PENTAD_TRY(pentad_report_progress(ctx, (double)(all.first_round - own.first) /
                                                       (double)(own.end - own.first)));
        all.rounds = (int)pentad_min(rounds_at_once(ctx, tiles), own.end - all.first_round);
        all.is_complete = !field->ring && all.first_round + all.rounds == tiles;
        pentad_parallel_for(ctx, (int64_t)all.rounds * nbody_meetings_per_round(tiles), 1,
                            hold_meetings, &all);
        if (all.partials || all.is_complete)
            pentad_parallel_for(ctx, tiles, tiles_per_fold, fold_rounds, &all);
    }
    if (field->ring) PENTAD_TRY(add_other_ranks(ctx, &all));
    if (field->system.count >= FEWEST_TO_DISCARD)
        pentad_discard_pages(field->work,
                             pentad_nbody_cpu_work_bytes(ctx, &field->system, tile_size));
    return pentad_nbody_report_fault(all.fault);
}
