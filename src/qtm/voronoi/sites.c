#include "qtm/voronoi/sites.h"

#include <inttypes.h>

#include "core/parallel.h"
#include "core/random.h"
#include "core/sort.h"
#include "qtm/outline.h"

enum { GRAIN = 1 << 11, MOST_IN_CACHE = 1 << 16 };

pentad_status pentad_qtm_check_voronoi(const pentad_array *latitudes,
                                       const pentad_array *longitudes, int level, int64_t first,
                                       const pentad_qtm_options *options,
                                       const pentad_array *nearest, const pentad_array *distances,
                                       qtm_batch *batch)
{
    int64_t sites;
    PENTAD_TRY(pentad_qtm_check_grid(level, options, batch));
    PENTAD_TRY(pentad_qtm_check_points(latitudes, longitudes, &sites));
    if (sites < 1 || sites > INT32_MAX)
        return pentad_fail(PENTAD_ERROR_ARGUMENT, "there are %" PRId64 " sites; use 1 to %d", sites,
                           INT32_MAX);
    PENTAD_TRY(pentad_qtm_check_result(nearest, "nearest", QTM_NUMBER_TYPES, PENTAD_ANY_LENGTH,
                                       latitudes, longitudes));
    *batch = qtm_part_of(*batch, first, nearest->shape[0]);
    if (first < 0 || first > qtm_cell_count(level) - batch->count)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "%" PRId64 " cells from %" PRId64 " are not among the %" PRId64
                           " of level %d",
                           batch->count, first, qtm_cell_count(level), level);
    if (!distances) return PENTAD_OK;
    PENTAD_TRY(pentad_qtm_check_result(distances, "distances", PENTAD_FLOAT_TYPES, batch->count,
                                       latitudes, longitudes));
    return pentad_check_apart(distances, "distances", nearest, "nearest");
}

typedef struct placing {
    qtm_points points;
    qtm_site *sites;
} placing;

static void place_range(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const placing *p = user;
    for (qtm_site *site = p->sites + begin; site < p->sites + end; site++) {
        const vec3 v = direction_of_point(p->points.latitudes[site->number],
                                          p->points.longitudes[site->number]);
        *site = (qtm_site){v.x + 0.0, v.y + 0.0, v.z + 0.0,
                           site->number}; /* So that no zero is negative. */
    }
}

qtm_sites pentad_qtm_read_sites(pentad_call *call, qtm_batch batch, const pentad_array *latitudes,
                                const pentad_array *longitudes)
{
    const int64_t count = latitudes->shape[0];
    qtm_points points = {.latitudes = pentad_call_input(call, latitudes, PENTAD_FLOAT64)};
    points.longitudes = pentad_call_input(call, longitudes, PENTAD_FLOAT64);
    qtm_sites sites = {.items = pentad_call_scratch(call, count, sizeof *sites.items)};
    batch.first = 0;
    for (int64_t k = 0; k < count && call->status == PENTAD_OK; k++) {
        const double latitude = points.latitudes[k], longitude = points.longitudes[k];
        const bool is_bad = is_out_of_range(latitude, longitude);
        if (is_bad && !batch.skip_invalid)
            call->status = pentad_qtm_report_fault(qtm_point_fault(&batch, k, latitude));
        if (!is_bad && !isnan(latitude) && !isnan(longitude)) sites.items[sites.count++].number = k;
    }
    if (call->status == PENTAD_OK && sites.count == 0)
        call->status =
            pentad_fail(PENTAD_ERROR_DATA,
                        "every site is missing; at least one needs a latitude and a longitude");
    if (call->status == PENTAD_OK)
        pentad_parallel_for(call->ctx, sites.count, GRAIN, place_range,
                            &(placing){points, sites.items});
    return sites;
}

static bool is_same_place(const qtm_site *a, const qtm_site *b)
{
    return a->x == b->x && a->y == b->y && a->z == b->z;
}

void pentad_qtm_drop_repeated_sites(pentad_call *call, qtm_sites *sites)
{
    uint64_t size = 2;
    while (size < 2 * (uint64_t)sites->count) size *= 2;
    int32_t *seen = pentad_call_scratch(call, (int64_t)size, sizeof *seen);
    if (call->status != PENTAD_OK) return;
    memset(seen, -1, size * sizeof *seen);

    int32_t kept = 0;
    for (int64_t k = 0; k < sites->count; k++) {
        const qtm_site site = sites->items[k];
        uint64_t slot = pentad_mix_bits(pentad_mix_bits(pentad_mix_bits(real_bits(site.x)) +
                                                        real_bits(site.y)) +
                                        real_bits(site.z)) &
                        (size - 1);
        while (seen[slot] >= 0 && !is_same_place(&sites->items[seen[slot]], &site))
            slot = (slot + 1) & (size - 1);
        if (seen[slot] >= 0) continue;
        seen[slot] = kept;
        sites->items[kept++] = site;
    }
    sites->count = kept;
}

/* Eight bits of each coordinate, interleaved. */
static uint64_t key_of_site(const qtm_site *site)
{
    const unsigned x = (unsigned)(127 * (site->x + 1)), y = (unsigned)(127 * (site->y + 1)),
                   z = (unsigned)(127 * (site->z + 1));
    uint64_t key = 0;
    for (int bit = 7; bit >= 0; bit--)
        key = key << 3 | (x >> bit & 1) << 2 | (y >> bit & 1) << 1 | (z >> bit & 1);
    return key;
}

void pentad_qtm_gather_sites(pentad_call *call, qtm_sites *sites)
{
    if (sites->count <= MOST_IN_CACHE) return;
    pentad_sorting sorting = pentad_call_sorting(call, sites->count, true);
    qtm_site *gathered = pentad_call_scratch(call, sites->count, sizeof *gathered);
    if (call->status != PENTAD_OK) return;
    for (int32_t k = 0; k < sites->count; k++) {
        sorting.items.keys[k] = key_of_site(&sites->items[k]);
        sorting.items.values[k] = k;
    }
    call->status = pentad_sort(call->ctx, PENTAD_BACKEND_CPU, &sorting, 3 * 8);
    for (int64_t k = 0; k < sites->count; k++) gathered[k] = sites->items[sorting.items.values[k]];
    sites->items = gathered;
}

const qtm_site *pentad_qtm_nearest_of_all(qtm_sites sites, vec3 center)
{
    double least = INFINITY;
    for (int64_t k = 0; k < sites.count; k++)
        least = real_min(least, squared_chord(center, direction_of_site(&sites.items[k])));
    const double limit = limit_of_ties(least);
    const qtm_site *site = sites.items;
    while (squared_chord(center, direction_of_site(site)) > limit) site++;
    return site;
}

vec3 pentad_qtm_center_on_globe(int64_t cell, int level, pentad_qtm_geometry geometry)
{
    const triangle t = triangle_at_row_major((uint64_t)cell, level);
    return on_globe(center_direction(t.row, t.column, level, geometry), t.octant);
}
