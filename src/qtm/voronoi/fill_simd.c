/*
 * Fills final tiles on the CPU, a vector of a row's cells at a time. One vector's arithmetic is a
 * chain too long for the processor to overlap with the next, so each stage runs over a block.
 */
#include "qtm/lanes_vector.h"

#include "core/parallel.h"
#include "qtm/voronoi/tiles.h"

enum { GRAIN = 32, BLOCK_VECTORS = 32 };

typedef struct filling {
    qtm_survey survey;
    qtm_generation tiles;
} filling;

/* Up to LANES cells of a row. */
typedef struct stripe {
    int64_t row, column, count;
    int64_t at; /* In the results. */
} stripe;

typedef int32_t narrow_word __attribute__((vector_size(VECTOR_BYTES / 2)));

PENTAD_INLINE void write_numbers(const qtm_survey *survey, const stripe *s, word numbers)
{
    const narrow_word narrow = __builtin_convertvector(numbers, narrow_word);
    if (s->count < LANES)
        for (int64_t lane = 0; lane < s->count; lane++)
            write_nearest(survey, s->at + lane, narrow[lane]);
    else if (survey->nearest_is_wide)
        vu64_store((uint64_t *)survey->nearest + s->at, numbers);
    else
        memcpy((int32_t *)survey->nearest + s->at, &narrow, sizeof narrow);
}

PENTAD_INLINE void write_distances(const qtm_survey *survey, const stripe *s, real degrees)
{
    if (s->count == LANES && survey->distances_are_wide)
        vf64_store((double *)survey->distances + s->at, degrees);
    else
        for (int64_t lane = 0; lane < s->count; lane++)
            write_distance(survey, s->at + lane, degrees[lane]);
}

/* Rows of a tile are far apart, so the processor does not foresee them. */
PENTAD_INLINE void prefetch_results(const qtm_survey *survey, const stripe *s)
{
    __builtin_prefetch(
        (char *)survey->nearest + (s->at + s->count - 1) * (survey->nearest_is_wide ? 8 : 4), 1);
    if (survey->distances)
        __builtin_prefetch((char *)survey->distances +
                               (s->at + s->count - 1) * (survey->distances_are_wide ? 8 : 4),
                           1);
}

/* As find_winner(), in one pass, and with the squared chord. Gives false if a lane has a tie. */
PENTAD_INLINE bool find_clear_winner(const qtm_site *sites, const int32_t *members, int32_t count,
                                     vec3 center, word *number, real *least)
{
    real second = real_of(INFINITY);
    *least = squared_chord(center, direction_of_site(&sites[members[0]]));
    *number = word_of((uint64_t)sites[members[0]].number);
    for (int32_t k = 1; k < count; k++) {
        const real squared = squared_chord(center, direction_of_site(&sites[members[k]]));
        *number =
            word_select(squared < *least, word_of((uint64_t)sites[members[k]].number), *number);
        second = real_min(second, vf64_max(squared, *least));
        *least = real_min(*least, squared);
    }
    return count == 1 || !vi32_any((vi32)(second <= limit_of_ties(*least)));
}

static void fill_block(const qtm_survey *survey, const int32_t *members, qtm_tile tile,
                       const stripe *stripes, int count)
{
    vec3 centers[BLOCK_VECTORS];
    for (int k = 0; k < count; k++) {
        const stripe *s = &stripes[k];
        prefetch_results(survey, s);
        const word lanes = word_min((word)vi64_lane_numbers(), word_of((uint64_t)s->count - 1));
        centers[k] = center_direction(word_of((uint64_t)s->row), lanes + (uint64_t)s->column,
                                      survey->level, survey->geometry);
    }

    real chords[BLOCK_VECTORS];
    int unmeasured[BLOCK_VECTORS], left = 0;
    for (int k = 0; k < count; k++) {
        const vec3 center = on_globe(centers[k], (unsigned)tile.octant);
        word number;
        const bool is_clear =
            find_clear_winner(survey->sites, members, tile.count, center, &number, &chords[k]);
        if (is_clear && !(survey->distances && vi32_any((vi32)(chords[k] > 2)))) {
            write_numbers(survey, &stripes[k], number);
            unmeasured[left++] = k;
            continue;
        }
        const winner best = find_winner(survey->sites, members, tile.count, center);
        write_numbers(survey, &stripes[k], best.number);
        if (survey->distances)
            write_distances(survey, &stripes[k], degrees_between(center, best.direction));
    }
    for (int k = 0; k < left && survey->distances; k++)
        write_distances(survey, &stripes[unmeasured[k]],
                        degrees_of_squared_chord(chords[unmeasured[k]]));
}

static void fill_tile(const qtm_survey *survey, const int32_t *members, qtm_tile tile, int height)
{
    const bool is_settled = tile.count == 1 && !survey->distances;
    stripe stripes[BLOCK_VECTORS];
    int count = 0;
    for (int64_t row = (int64_t)tile.row << height; row < ((int64_t)tile.row + 1) << height;
         row++) {
        const column_span span = wanted_columns(survey, tile, height, row);
        const int64_t start = start_of_row(survey, tile, row);
        for (int64_t column = span.begin; column < span.end; column += LANES) {
            const stripe s = {row, column, pentad_min(span.end - column, LANES), start + column};
            if (is_settled)
                write_numbers(survey, &s, word_of((uint64_t)survey->sites[*members].number));
            else
                stripes[count++] = s;
            if (count < BLOCK_VECTORS) continue;
            fill_block(survey, members, tile, stripes, count);
            count = 0;
        }
    }
    fill_block(survey, members, tile, stripes, count);
}

static void fill_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const filling f = *(const filling *)user;
    for (int64_t k = begin; k < end; k++) {
        const qtm_tile tile = f.tiles.tiles[k];
        if (is_final(tile, f.tiles.height))
            fill_tile(&f.survey, f.tiles.members + tile.first, tile, f.tiles.height);
    }
}

static pentad_status fill(pentad_context *ctx, qtm_survey survey, qtm_generation tiles)
{
    pentad_parallel_for(ctx, tiles.count, GRAIN, fill_range, &(filling){survey, tiles});
    return PENTAD_OK;
}

const pentad_qtm_voronoi_kernels PENTAD_FOR_THIS_ISA(pentad_qtm_voronoi_kernels) = {
    PENTAD_FOR_THIS_ISA(pentad_qtm_divide), fill};
