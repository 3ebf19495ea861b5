/* Fills final tiles on the CPU, a vector of a row's cells at a time. */
#include "qtm/lanes_vector.h"

#include "core/parallel.h"
#include "qtm/voronoi/tiles.h"

enum { GRAIN = 32 };

typedef struct filling {
    qtm_survey survey;
    qtm_generation tiles;
} filling;

typedef int32_t narrow_word __attribute__((vector_size(VECTOR_BYTES / 2)));

PENTAD_INLINE void write_numbers(const qtm_survey *survey, int64_t at, int64_t count, word numbers)
{
    const narrow_word narrow = __builtin_convertvector(numbers, narrow_word);
    if (count == LANES && !survey->nearest_is_wide)
        memcpy((int32_t *)survey->nearest + at, &narrow, sizeof narrow);
    else
        for (int64_t lane = 0; lane < count; lane++) write_nearest(survey, at + lane, narrow[lane]);
}

static void fill_row(const qtm_survey *survey, const int32_t *members, qtm_tile tile, int64_t row,
                     column_span span)
{
    const int64_t start = start_of_row(survey, tile, row);
    const bool is_settled = tile.count == 1 && !survey->distances;
    for (int64_t column = span.begin; column < span.end; column += LANES) {
        const int64_t count = pentad_min(span.end - column, LANES);
        if (is_settled) {
            write_numbers(survey, start + column, count,
                          word_of((uint64_t)survey->sites[*members].number));
            continue;
        }
        const word columns =
            word_min((word)vi64_lane_numbers() + (uint64_t)column, word_of((uint64_t)span.end - 1));
        const vec3 center = on_globe(
            center_direction(word_of((uint64_t)row), columns, survey->level, survey->geometry),
            (unsigned)tile.octant);
        const winner best = find_winner(survey->sites, members, tile.count, center);
        write_numbers(survey, start + column, count, best.number);
        if (!survey->distances) continue;
        const real degrees = degrees_between(center, best.direction);
        for (int64_t lane = 0; lane < count; lane++)
            write_distance(survey, start + column + lane, degrees[lane]);
    }
}

static void fill_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const filling f = *(const filling *)user;
    const int height = f.tiles.height;
    for (int64_t k = begin; k < end; k++) {
        const qtm_tile tile = f.tiles.tiles[k];
        if (!is_final(tile, height)) continue;
        for (int64_t row = (int64_t)tile.row << height; row < ((int64_t)tile.row + 1) << height;
             row++)
            fill_row(&f.survey, f.tiles.members + tile.first, tile, row,
                     wanted_columns(&f.survey, tile, height, row));
    }
}

static pentad_status fill(pentad_context *ctx, qtm_survey survey, qtm_generation tiles)
{
    pentad_parallel_for(ctx, tiles.count, GRAIN, fill_range, &(filling){survey, tiles});
    return PENTAD_OK;
}

const pentad_qtm_voronoi_kernels PENTAD_FOR_THIS_ISA(pentad_qtm_voronoi_kernels) = {
    PENTAD_FOR_THIS_ISA(pentad_qtm_divide), fill};
