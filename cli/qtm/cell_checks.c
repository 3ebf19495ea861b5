#include "qtm/cell_checks.h"

#include <math.h>
#include <stdlib.h>

#include "job.h"
#include "qtm/spelling.h"

enum { SAMPLE_CELLS = 1 << 16 };

/* ---- Verdicts ---- */

static int64_t sample_stride(int64_t rows, int64_t cells_in_a_row)
{
    return 1 + (int64_t)((double)rows * (double)cells_in_a_row / SAMPLE_CELLS);
}

static pentad_verification no_verdict(void)
{
    pentad_verification verdict;
    pentad_verification_init(&verdict, sizeof verdict);
    verdict.error = verdict.bound = 0;
    verdict.worst = -1;
    verdict.passed = true;
    return verdict;
}

static void judge(pentad_verification *verdict, int64_t place, bool is_right)
{
    verdict->checked++;
    if (is_right) return;
    if (verdict->passed) verdict->worst = place;
    verdict->passed = false;
    verdict->error++;
}

static int64_t as_native(const qtm_grid *grid, int64_t id)
{
    return pentad_qtm_cell_convert(id, grid->level, grid->options.ids, PENTAD_QTM_IDS_NATIVE);
}

static int compare_ids(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* ---- Parents, children and spellings ---- */

static bool falls_in(pentad_context *reference, const double point[2], const qtm_grid *grid,
                     int level, int64_t id)
{
    double latitude = point[0], longitude = point[1];
    int64_t found = 0;
    const pentad_array lat = pentad_vector(&latitude, PENTAD_FLOAT64, 1);
    const pentad_array lon = pentad_vector(&longitude, PENTAD_FLOAT64, 1);
    const pentad_array cell = pentad_vector(&found, PENTAD_INT64, 1);
    return pentad_qtm_index(reference, &lat, &lon, level, &grid->options, &cell) == PENTAD_OK &&
           found == id;
}

static bool is_right_kin(pentad_context *reference, const cell_rows *given, const qtm_kin *kin,
                         int64_t row)
{
    static const int widths[] = {1, 1, 4, 2};
    const int width = widths[kin->kinship];
    const int64_t id = ((const int64_t *)given->cells.data)[row], *cells = kin->cells + width * row;
    const int64_t native = as_native(&given->grid, id);
    const int level = pentad_qtm_cell_level(native);
    const int kin_level = kin->kinship == QTM_SAME_CELL  ? level
                          : kin->kinship == QTM_CHILDREN ? level + 1
                                                         : kin->grid.level;
    bool is_right = true;
    for (int k = 0; k < width; k++) {
        const double *center = kin->centers[width * row + k];
        if (!native) {
            is_right &= cells[k] == pentad_qtm_no_cell(kin->grid.options.ids);
            continue;
        }
        is_right &= falls_in(reference, center, &kin->grid, kin_level, cells[k]);
        if (kin->kinship != QTM_PARENT)
            is_right &= falls_in(reference, center, &given->grid, level, id);
        if (kin->kinship == QTM_CHILDREN && k > 0) is_right &= cells[k] > cells[k - 1];
    }
    double center[2];
    if (native && kin->kinship == QTM_PARENT)
        is_right &= pentad_qtm_cell_center(native, given->grid.options.geometry, center) &&
                    falls_in(reference, center, &kin->grid, kin_level, cells[0]);
    if (native && kin->kinship == QTM_DESCENDANTS)
        is_right &= (cells[1] - cells[0]) / qtm_grid_id_step(&kin->grid) + 1 ==
                    (int64_t)1 << 2 * (kin_level - level);
    return is_right;
}

bool qtm_verify_kin(const cli_job *job, const cell_rows *given, const qtm_kin *kin)
{
    pentad_context *reference = job_context(job, PENTAD_BACKEND_REFERENCE);
    if (!reference) return false;
    pentad_verification verdict = no_verdict();
    const int64_t rows = given->file.count, stride = sample_stride(rows, 1);
    for (int64_t row = 0; row < rows; row += stride)
        judge(&verdict, row, is_right_kin(reference, given, kin, row));
    report_verification(&verdict, "rows");
    return true;
}

/* ---- Neighbours and discs ---- */

typedef struct walk {
    int steps;
    pentad_qtm_step step;
    int64_t *cells, count; /* What it should meet: native, and sorted. */
    int64_t *queue;
    int *distances; /* Of `cells`, in steps; -1 until they are met. */
} walk;

static bool share_a_corner(int64_t a, int64_t b)
{
    double ours[3][2], theirs[3][2];
    pentad_qtm_cell_boundary(a, PENTAD_QTM_GEOMETRY_LINEAR, 1, ours[0]);
    pentad_qtm_cell_boundary(b, PENTAD_QTM_GEOMETRY_LINEAR, 1, theirs[0]);
    for (int k = 0; k < 9; k++) {
        const double *p = ours[k / 3], *q = theirs[k % 3];
        if (p[0] == q[0] && (fabs(p[0]) == 90 || p[1] == q[1] || fabs(p[1] - q[1]) == 360))
            return true;
    }
    return false;
}

/* Whether the cell is in the list. */
static bool meet(const walk *w, int64_t cell, int distance, int64_t *met)
{
    const int64_t *at = bsearch(&cell, w->cells, (size_t)w->count, sizeof cell, compare_ids);
    if (at && w->distances[at - w->cells] < 0) {
        w->distances[at - w->cells] = distance;
        w->queue[(*met)++] = at - w->cells;
    }
    return at != NULL;
}

static bool meets_just_the_list(const walk *w, int64_t start)
{
    const bool is_ring = w->steps == QTM_CORNER_RING;
    for (int64_t k = 0; k < w->count; k++) w->distances[k] = -1;
    int64_t met = 0;
    if (!meet(w, start, 0, &met)) return false;
    for (int64_t next = 0; next < met && w->distances[w->queue[next]] != w->steps; next++) {
        const int64_t from = w->queue[next];
        int64_t around[12];
        int count = 3;
        if (is_ring || w->step == PENTAD_QTM_STEP_EDGE)
            pentad_qtm_cell_neighbors(w->cells[from], around);
        else
            count = pentad_qtm_cell_vertex_neighbors(w->cells[from], around);
        for (int k = 0; k < count; k++)
            if ((!is_ring || share_a_corner(start, around[k])) &&
                !meet(w, around[k], w->distances[from] + 1, &met))
                return false;
    }
    return met == w->count;
}

bool qtm_verify_walks(const cell_rows *given, int steps, pentad_qtm_step step,
                      const pentad_array *found)
{
    const int64_t rows = found->shape[0], width = found->shape[1];
    walk w = {steps, step, .cells = cli_alloc(width + 1, sizeof *w.cells),
              .queue = cli_alloc(width + 1, sizeof *w.queue),
              .distances = cli_alloc(width + 1, sizeof *w.distances)};
    if (!w.cells || !w.queue || !w.distances) return false;

    const int64_t none = pentad_qtm_no_cell(given->grid.options.ids);
    pentad_verification verdict = no_verdict();
    for (int64_t row = 0; row < rows; row += sample_stride(rows, width)) {
        const int64_t start = as_native(&given->grid, ((const int64_t *)given->cells.data)[row]);
        const int64_t *ids = (const int64_t *)found->data + row * width;
        w.count = 0;
        if (start && steps == QTM_CORNER_RING) w.cells[w.count++] = start;
        for (int64_t k = 0; k < width; k++)
            if (ids[k] != none) w.cells[w.count++] = as_native(&given->grid, ids[k]);
        qsort(w.cells, (size_t)w.count, sizeof *w.cells, compare_ids);
        judge(&verdict, row, start ? meets_just_the_list(&w, start) : w.count == 0);
    }
    report_verification(&verdict, "rows");
    return true;
}

/* ---- Sets ---- */

/* Cells of the finest level, as native ids. */
typedef struct probes {
    int64_t *cells, count;
} probes;

static void probe_ends(probes *p, const qtm_grid *grid, const pentad_array *cells)
{
    const int64_t count = cells->data ? cells->shape[0] : 0;
    for (int64_t row = 0; row < count; row += sample_stride(count, 16)) {
        const int64_t cell = as_native(grid, ((const int64_t *)cells->data)[row]);
        int64_t ends[2];
        if (!pentad_qtm_cell_descendants(cell, PENTAD_QTM_MAX_LEVEL, ends)) continue;
        const int64_t near[] = {ends[0] - 2, ends[0], ends[1], ends[1] + 2};
        for (int k = 0; k < 4; k++)
            if (pentad_qtm_cell_level(near[k]) >= 0) p->cells[p->count++] = near[k];
    }
}

/* A probe's ancestor of some level, as a file spells it. */
typedef struct spelled_probe {
    int64_t id, probe;
} spelled_probe;

static int64_t first_from(const spelled_probe *sorted, int64_t count, int64_t id)
{
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (sorted[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void mark_held(const probes *p, const cell_rows *rows, int level, spelled_probe *sorted,
                      bool *is_held)
{
    const pentad_qtm_ids ids = rows->grid.options.ids;
    for (int64_t k = 0; k < p->count; k++) {
        const int64_t ancestor = pentad_qtm_cell_parent(p->cells[k], level);
        sorted[k].id = pentad_qtm_cell_convert(ancestor, level, PENTAD_QTM_IDS_NATIVE, ids);
        sorted[k].probe = k;
    }
    qsort(sorted, (size_t)p->count, sizeof *sorted, compare_ids);
    const int64_t *firsts = rows->cells.data, *lasts = rows->lasts.data ? rows->lasts.data : firsts;
    for (int64_t row = 0; row < rows->file.count; row++) {
        if (!pentad_qtm_cell_is_valid(firsts[row], level, ids)) continue;
        for (int64_t k = first_from(sorted, p->count, firsts[row]);
             k < p->count && sorted[k].id <= lasts[row]; k++)
            is_held[sorted[k].probe] = true;
    }
}

static bool *find_held(const probes *p, const cell_rows *rows)
{
    bool *is_held = cli_alloc(p->count, sizeof *is_held);
    spelled_probe *sorted = cli_alloc(p->count, sizeof *sorted);
    if (!is_held || !sorted) return NULL;
    if (rows && rows->finest >= 0)
        for (int level = rows->coarsest; level <= rows->finest; level++)
            mark_held(p, rows, level, sorted, is_held);
    return is_held;
}

static bool choose_probes(pentad_context *ctx, const cell_rows *first, const cell_rows *second,
                          const pentad_qtm_set *result, probes *out)
{
    *out = (probes){cli_alloc(SAMPLE_CELLS, sizeof *out->cells), 0};
    qtm_grid native = {.level = PENTAD_QTM_ANY_LEVEL};
    pentad_qtm_options_init(&native.options, sizeof native.options);
    pentad_array compact;
    if (!out->cells || !cli_check(pentad_qtm_set_compact(result, NULL, &compact), NULL))
        return false;
    probe_ends(out, &native, &compact);
    pentad_array_free(ctx, &compact);
    probe_ends(out, &first->grid, &first->cells);
    if (second) probe_ends(out, &second->grid, &second->cells);
    return true;
}

bool qtm_verify_set(const cli_job *job, const cell_rows *first, const cell_rows *second,
                    qtm_set_operation operation, const pentad_qtm_set *result)
{
    probes p;
    pentad_array contained;
    if (!choose_probes(job->ctx, first, second, result, &p) ||
        !cli_array(PENTAD_UINT8, 1, &p.count, &contained))
        return false;
    const pentad_array cells = pentad_vector(p.cells, PENTAD_INT64, p.count);
    const bool *in_first = find_held(&p, first), *in_second = find_held(&p, second);
    if (!in_first || !in_second ||
        !cli_check(pentad_qtm_set_contains(result, &cells, PENTAD_QTM_MAX_LEVEL, NULL, &contained),
                   NULL))
        return false;

    pentad_verification verdict = no_verdict();
    for (int64_t k = 0; k < p.count; k++) {
        const bool belongs = operation == QTM_UNION          ? in_first[k] || in_second[k]
                             : operation == QTM_INTERSECTION ? in_first[k] && in_second[k]
                                                             : in_first[k] && !in_second[k];
        judge(&verdict, p.cells[k], ((const uint8_t *)contained.data)[k] == belongs);
    }
    report_verification_of_cells(&verdict, spelling_text(verdict.worst, PENTAD_QTM_IDS_NATIVE));
    return true;
}
