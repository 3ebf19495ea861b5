/*
 * An evaluator on the CPU. A task walks the tree for a group, and then for each of its leaves.
 * Cells are tested and expanded a vector at a time; in all else the lanes are a leaf's bodies.
 */
#include "nbody/fmm/passes.h"
#include "nbody/fmm/pulls.h"

enum {
    WIDTH = sizeof(lanes) / sizeof(real),
    LEAF_VECTORS = FMM_LEAF_SIZE / WIDTH,
    STACK_LENGTH = 512,
    LIST_LENGTH = 1024,
    LEAVES_PER_SUM = 64,
    LEAVES_PER_TASK = 64
};

_Static_assert(STACK_LENGTH > FMM_HEIGHT(FMM_MOST_ROUNDS) + 2 * WIDTH, "see cells_to_pop()");

typedef JOIN(int, FMM_BITS, _t) lane_number;

#define FOR_EACH_LANE(lane) UNROLLED for (int lane = 0; lane < WIDTH; lane++)

/* ---- Cells in lanes ---- */

/* From a row of numbers for each lane to a vector for each column. It may read past a row's end. */
PENTAD_INLINE void load_columns(const real *const rows[WIDTH], int count, lanes columns[])
{
    FOR_EACH_TERM (k, 0, (count + WIDTH - 1) / WIDTH) {
        lanes square[WIDTH];
        FOR_EACH_LANE (lane) square[lane] = LANES(load)(rows[lane] + k * WIDTH);
        LANES(transpose)(square);
        FOR_EACH_LANE (lane)
            if (k * WIDTH + lane < count) columns[k * WIDTH + lane] = square[lane];
    }
}

_Static_assert(offsetof(fmm_cell, first_leaf) * WIDTH == sizeof(cell_lanes), "the same numbers");

/* Lanes past `count` repeat the first. */
PENTAD_INLINE cell_lanes load_cells(const fmm_cells *all, const int32_t *indices, int count)
{
    const real *rows[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++)
        rows[lane] = (const real *)&all->cells[indices[lane < count ? lane : 0]];
    lanes columns[sizeof(cell_lanes) / sizeof(lanes)];
    load_columns(rows, PENTAD_LENGTH(columns), columns);
    cell_lanes cells;
    memcpy(&cells, columns, sizeof cells);
    return cells;
}

/* ---- Walks ---- */

typedef struct cell_list {
    int count;
    int32_t cells[LIST_LENGTH];
} cell_list;

static bool is_nearly_full(const cell_list *list)
{
    return list->count > LIST_LENGTH - WIDTH;
}

/* On the stack, a cell within a small one is the complement of its number. */
typedef struct walk {
    fmm_walker walker;
    int height;
    int32_t stack[STACK_LENGTH];
    cell_list far, middle, near;
    lanes local[LOCAL_TERMS];
} walk;

static void begin_walk(walk *w, fmm_walker walker)
{
    w->walker = walker;
    w->height = w->far.count = w->middle.count = w->near.count = 0;
    memset(w->local, 0, sizeof w->local);
}

PENTAD_INLINE void append_if(cell_list *list, int32_t index, bool condition)
{
    list->cells[list->count] = index;
    list->count += condition;
}

/* Decides on the cells at the top of the stack. */
PENTAD_INLINE void take_step(const fmm_cells *all, walk *w, bool is_group)
{
    const int count = cells_to_pop(&all->tree, w->height, STACK_LENGTH, WIDTH);
    int32_t entries[WIDTH], indices[WIDTH] = {0};
    w->height -= count;
    for (int lane = 0; lane < count; lane++) {
        entries[lane] = w->stack[w->height + lane];
        indices[lane] = entries[lane] < 0 ? ~entries[lane] : entries[lane];
    }
    const cell_lanes cells = load_cells(all, indices, count);
    const lane_mask is_far = is_far_from_target(&w->walker, &cells);
    for (int lane = 0; lane < count; lane++) {
        const int32_t index = indices[lane];
        const fmm_cell *cell = &all->cells[index];
        const fmm_verdict verdict =
            is_group ? group_verdict(&w->walker, index, cell, is_far[lane])
                     : leaf_verdict(all, &w->walker, index, cell, is_far[lane], entries[lane] < 0);
        append_if(&w->far, index, verdict == CELL_IS_FAR);
        append_if(&w->near, index, verdict == CELL_IS_NEAR);
        if (verdict == CELL_IS_MIDDLE) append_if(&w->middle, index, true);
        const bool is_small = verdict == CELL_IS_OPENED_SMALL;
        w->stack[w->height] = is_small ? ~cell->right : cell->right;
        w->stack[w->height + 1] = is_small ? ~cell->left : cell->left;
        w->height += verdict >= CELL_IS_OPENED ? 2 : 0;
    }
}

static void expand_far_cells(const fmm_cells *all, walk *w)
{
    const fmm_target *target = &w->walker.target;
    lanes centre[3];
    for (int axis = 0; axis < 3; axis++) centre[axis] = LANES(splat)(target->centre[axis]);
    for (int first = 0; first < w->far.count; first += WIDTH) {
        static const real nothing[MOMENTS + WIDTH];
        const int32_t *indices = w->far.cells + first;
        const int count = w->far.count - first;
        const real *rows[WIDTH];
        for (int lane = 0; lane < WIDTH; lane++)
            rows[lane] = lane < count ? all->moments[indices[lane]].terms : nothing;
        const cell_lanes cells = load_cells(all, indices, count);
        far_cell far;
        place_far_cell(&w->walker, &cells, centre, &far);
        load_columns(rows, MOMENTS, far.moments);
        add_local_terms(&far, target->radius, w->local);
    }
    w->far.count = 0;
}

/* Sums each term's lanes. */
static void total_local_terms(const walk *w, real local[LOCAL_TERMS + WIDTH])
{
    for (int first = 0; first < LOCAL_TERMS; first += WIDTH) {
        lanes square[WIDTH];
        FOR_EACH_LANE (k) square[k] = w->local[first + k < LOCAL_TERMS ? first + k : 0];
        LANES(transpose)(square);
        FOR_EACH_LANE (k)
            if (k > 0) square[0] += square[k];
        LANES(store)(local + first, square[0]);
    }
}

/* ---- Bodies in lanes ---- */

typedef struct pulled_bodies {
    int vectors;
    pulled of[LEAF_VECTORS];
    lane_mask slots[LEAF_VECTORS];
} pulled_bodies;

static void load_bodies(const fmm_cells *all, const int32_t *slots, int count,
                        pulled_bodies *bodies)
{
    bodies->vectors = (count + WIDTH - 1) / WIDTH;
    memset(bodies->of, 0, (size_t)bodies->vectors * sizeof *bodies->of);
    for (int k = 0; k < bodies->vectors * WIDTH; k++) {
        const int32_t slot = slots[k < count ? k : 0];
        pulled *vector = &bodies->of[k / WIDTH];
        for (int axis = 0; axis < 3; axis++)
            vector->position[axis][k % WIDTH] = all->bodies[slot].position[axis];
        vector->size2[k % WIDTH] = size2_of(all, slot);
        bodies->slots[k / WIDTH][k % WIDTH] = slot;
    }
}

/* A run of slots. */
typedef struct run {
    int32_t first, end;
} run;

/* The runs are summed apart before they join the totals, which keeps both sums short. */
PENTAD_INLINE void pull_vectors(const fmm_cells *all, const run *runs, int run_count, nbody_law law,
                                bool may_be_self, int vectors, pulled *totals,
                                const lane_mask *slots)
{
    pulled targets[2];
    for (int v = 0; v < vectors; v++) {
        targets[v] = totals[v];
        for (int c = 0; c < NBODY_COMPONENTS; c++) targets[v].sums[c] = LANES(splat)(0);
    }
    for (int k = 0; k < run_count; k++)
        for (int32_t slot = runs[k].first; slot < runs[k].end; slot++) {
            const fmm_body *source = &all->bodies[slot];
            if (source->mass == 0) continue;
            const real size2 = law == NBODY_PLUMMER ? all->size2 : size2_of(all, slot);
            UNROLLED for (int v = 0; v < vectors; v++)
            {
                const lane_mask is_self = slots[v] == (lane_number)slot;
                add_pull_unless(law, source, size2, &targets[v], may_be_self, is_self);
            }
        }
    for (int v = 0; v < vectors; v++)
        for (int c = 0; c < NBODY_COMPONENTS; c++) totals[v].sums[c] += targets[v].sums[c];
}

PENTAD_INLINE void pull_under(const fmm_cells *all, const run *runs, int count, nbody_law law,
                              bool may_be_self, pulled_bodies *bodies)
{
    int v = 0;
    for (; v + 2 <= bodies->vectors; v += 2)
        pull_vectors(all, runs, count, law, may_be_self, 2, bodies->of + v, bodies->slots + v);
    if (v < bodies->vectors)
        pull_vectors(all, runs, count, law, may_be_self, 1, bodies->of + v, bodies->slots + v);
}

static void pull_by_runs(const fmm_cells *all, const run *runs, int count, bool may_be_self,
                         pulled_bodies *bodies)
{
    const nbody_law law = all->tree.field.system.law;
    if (law == NBODY_SPLINE)
        pull_under(all, runs, count, NBODY_SPLINE, true, bodies);
    else if (law == NBODY_PLUMMER_EACH || may_be_self)
        pull_under(all, runs, count, NBODY_PLUMMER_EACH, true, bodies);
    else
        pull_under(all, runs, count, NBODY_PLUMMER, false, bodies);
}

static run run_of_leaf(const fmm_cells *all, int32_t leaf)
{
    return (run){all->tree.leaf_starts[leaf], all->tree.leaf_starts[leaf + 1]};
}

static void pull_by_near_leaves(const fmm_cells *all, walk *w, pulled_bodies *bodies)
{
    run runs[LEAVES_PER_SUM + WIDTH];
    for (int k = 0; k < w->near.count; k++) runs[k] = run_of_leaf(all, w->near.cells[k] / 2);
    pull_by_runs(all, runs, w->near.count, false, bodies);
    w->near.count = 0;
}

static void pull_by_middle_cells(const fmm_cells *all, walk *w, pulled_bodies *bodies)
{
    for (int k = 0; k < w->middle.count; k++)
        for (int v = 0; v < bodies->vectors; v++)
            add_middle_pull(all, &w->walker, w->middle.cells[k], &bodies->of[v]);
    w->middle.count = 0;
}

static void pull_by_local_terms(const real *local, const fmm_target *target, pulled_bodies *bodies)
{
    for (int v = 0; v < bodies->vectors; v++)
        add_local_forces(local, target->centre, target->radius, bodies->of[v].position,
                         bodies->of[v].sums);
}

/* ---- Leaves and groups ---- */

/* What a group's walk gives its leaves. */
typedef struct walked_group {
    fmm_walker walker;
    real local[LOCAL_TERMS + WIDTH];
    int seed_count;
    int32_t seeds[LIST_LENGTH + STACK_LENGTH]; /* The cells that they walk on from. */
} walked_group;

/* If the near cells fill their list, it stops, and the leaves also get those still undecided. */
static void walk_group(const fmm_cells *all, int32_t first_leaf, walked_group *group)
{
    walk w;
    group->walker = group_walker(all, first_leaf);
    begin_walk(&w, group->walker);
    w.stack[w.height++] = all->tree.counters->cells.root;
    for (bool is_done = false; !is_done;) {
        take_step(all, &w, true);
        is_done = w.height == 0 || is_nearly_full(&w.near);
        if (is_done || is_nearly_full(&w.far)) expand_far_cells(all, &w);
    }
    total_local_terms(&w, group->local);
    group->seed_count = w.near.count + w.height;
    memcpy(group->seeds, w.near.cells, (size_t)w.near.count * sizeof(int32_t));
    memcpy(group->seeds + w.near.count, w.stack, (size_t)w.height * sizeof(int32_t));
}

/* Without a group, from the root. */
static void walk_leaf(const fmm_cells *all, const walked_group *group, const fmm_walker *leaf,
                      pulled_bodies *bodies)
{
    walk w;
    begin_walk(&w, *leaf);
    if (!group) w.stack[w.height++] = all->tree.counters->cells.root;
    const fmm_target *target = &w.walker.target;
    int32_t slots[FMM_LEAF_SIZE];
    for (int k = 0; k < FMM_LEAF_SIZE; k++) slots[k] = target->first + k;
    load_bodies(all, slots, target->count, bodies);

    for (int seeds = group ? group->seed_count : 0; seeds + w.height > 0;) {
        while (seeds > 0 && w.height < WIDTH) w.stack[w.height++] = group->seeds[--seeds];
        take_step(all, &w, false);
        const bool is_done = seeds + w.height == 0;
        if (is_done || is_nearly_full(&w.far)) expand_far_cells(all, &w);
        if (is_done || is_nearly_full(&w.middle)) pull_by_middle_cells(all, &w, bodies);
        if (is_done || w.near.count >= LEAVES_PER_SUM) pull_by_near_leaves(all, &w, bodies);
    }
    const run own = run_of_leaf(all, leaf->first_leaf);
    pull_by_runs(all, &own, 1, true, bodies);
    real local[LOCAL_TERMS + WIDTH];
    total_local_terms(&w, local);
    pull_by_local_terms(local, target, bodies);
    if (group) pull_by_local_terms(group->local, &group->walker.target, bodies);
}

static fmm_sums sums_of(const pulled_bodies *bodies, int body)
{
    fmm_sums sums;
    for (int c = 0; c < NBODY_COMPONENTS; c++)
        sums.of[c] = bodies->of[body / WIDTH].sums[c][body % WIDTH];
    return sums;
}

static void sum_leaf(const fmm_cells *all, const walked_group *group, int32_t leaf,
                     fmm_sums sums[FMM_LEAF_SIZE])
{
    fmm_walker walker = leaf_walker(all, &group->walker, leaf);
    for (bool from_root = false;; from_root = true) {
        pulled_bodies bodies;
        walk_leaf(all, from_root ? NULL : group, &walker, &bodies);
        real total = 0;
        for (int k = 0; k < walker.target.count; k++) {
            sums[k] = sums_of(&bodies, k);
            total += size_of_acceleration(&sums[k]);
        }
        if (!tighten_if_faint(all, &group->walker, &walker, total)) return;
    }
}

static void sum_group(const fmm_cells *all, int64_t first_leaf)
{
    if (all->group_ends[first_leaf] == 0) return;
    walked_group group;
    walk_group(all, (int32_t)first_leaf, &group);
    for (int32_t leaf = group.walker.first_leaf; leaf <= group.walker.last_leaf; leaf++) {
        fmm_sums sums[FMM_LEAF_SIZE];
        sum_leaf(all, &group, leaf, sums);
        const fmm_target *target = &all->leaves[leaf];
        for (int k = 0; k < target->count; k++) store_result(all, target->first + k, &sums[k]);
    }
}

/* ---- The sample ---- */

static void sum_sample_part(const fmm_cells *all, int64_t part)
{
    const int32_t end = sample_part_start(all, part + 1), stretch = 1024;
    for (int first = 0; first < FMM_SAMPLES; first += FMM_LEAF_SIZE) {
        int32_t slots[FMM_LEAF_SIZE];
        for (int k = 0; k < FMM_LEAF_SIZE; k++) slots[k] = sample_slot(all, first + k);
        pulled_bodies bodies;
        load_bodies(all, slots, FMM_LEAF_SIZE, &bodies);
        for (int32_t slot = sample_part_start(all, part); slot < end; slot += stretch) {
            const run sources = {slot, (int32_t)pentad_min(slot + stretch, end)};
            bool holds_sample = false;
            for (int k = 0; k < FMM_LEAF_SIZE; k++)
                holds_sample |= slots[k] >= sources.first && slots[k] < sources.end;
            pull_by_runs(all, &sources, 1, holds_sample, &bodies);
        }
        for (int k = 0; k < FMM_LEAF_SIZE; k++)
            all->sample_parts[part][first + k] = sums_of(&bodies, k);
    }
}

/* Among few bodies, neighbours in the sample share their walks. */
static void try_samples(void *user, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const fmm_cells *all = user;
    walked_group group;
    fmm_sums sums[FMM_LEAF_SIZE];
    int32_t last_group = -1, last_leaf = -1;
    for (int sample = (int)begin; sample < end; sample++) {
        const int32_t slot = sample_slot(all, sample), leaf = leaf_of_slot(&all->tree, slot);
        const int32_t first_leaf = group_of_leaf(all, leaf);
        if (sample == begin || first_leaf != last_group) walk_group(all, first_leaf, &group);
        if (sample == begin || leaf != last_leaf) sum_leaf(all, &group, leaf, sums);
        all->sample_trial[sample] = sums[slot - all->tree.leaf_starts[leaf]];
        last_group = first_leaf;
        last_leaf = leaf;
    }
}

/* ---- The table ---- */

DEFINE_PASS(pack_bodies, fmm_cells, pack_body)
DEFINE_PASS(build_cells, fmm_cells, build_from_leaf)
DEFINE_PASS(prepare_groups, fmm_cells, prepare_group)
DEFINE_PASS(sum_sample_parts, fmm_cells, sum_sample_part)
DEFINE_PASS(count_near_samples, fmm_cells, count_near_bodies)
DEFINE_PASS(sum_groups, fmm_cells, sum_group)

static pentad_status build(pentad_context *ctx, const fmm_tree *tree)
{
    fmm_cells all = lay_out_cells(tree);
    memset(all.group_ends, 0, all.zeroed_bytes);
    pentad_parallel_for(ctx, tree->sorting.count, LEAVES_PER_TASK * FMM_LEAF_SIZE, pack_bodies,
                        &all);
    pentad_parallel_for(ctx, tree->leaf_count, LEAVES_PER_TASK, build_cells, &all);
    pentad_parallel_for(ctx, tree->counters->cells.groups, 16, prepare_groups, &all);
    pentad_parallel_for(ctx, SAMPLE_PARTS, 1, sum_sample_parts, &all);
    return PENTAD_OK;
}

static pentad_status try_sample(pentad_context *ctx, const fmm_tree *tree)
{
    fmm_cells all = lay_out_cells(tree);
    pentad_parallel_for(ctx, FMM_SAMPLES, 16, try_samples, &all);
    fmm_errors errors = {0};
    for (int sample = 0; sample < FMM_SAMPLES; sample++)
        errors = join_errors(errors, errors_of_sample(&all, sample));
    tree->counters->cells.errors = errors;
    return PENTAD_OK;
}

static pentad_status count_near(pentad_context *ctx, const fmm_tree *tree)
{
    fmm_cells all = lay_out_cells(tree);
    pentad_parallel_for(ctx, COUNTING_SAMPLES, 4, count_near_samples, &all);
    return PENTAD_OK;
}

static pentad_status sum(pentad_context *ctx, const fmm_tree *tree)
{
    fmm_cells all = lay_out_cells(tree);
    if (tree->field.reports_progress)
        return pentad_parallel_for_watched(ctx, tree->leaf_count, LEAVES_PER_TASK, sum_groups,
                                           &all);
    pentad_parallel_for(ctx, tree->leaf_count, LEAVES_PER_TASK, sum_groups, &all);
    return PENTAD_OK;
}

const fmm_evaluator FMM_EVALUATOR = {room_bytes, build, try_sample, count_near, sum};
