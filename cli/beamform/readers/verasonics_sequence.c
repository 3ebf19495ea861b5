/* A Verasonics workspace's Receive and Event: where each transmit's echoes lie. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "beamform/readers/verasonics.h"

/* ---- Acquisitions ---- */

/* For each Receive, the first Event that uses it and that Event's TX. */
static acquisition *pair_with_events(const workspace *w, int64_t receives)
{
    const tree_node events = tree_find(w->root, "Event");
    acquisition *all = cli_alloc(receives, sizeof *all);
    for (int64_t r = 0; all && r < receives; r++) all[r] = (acquisition){r, .event = -1, .tx = -1};
    for (int64_t k = 0; all && k < tree_length(events) && tree_is_sound(); k++) {
        const cli_arena_mark mark = cli_mark();
        const tree_node event = tree_item(events, k);
        const int64_t r = verasonics_integer(event, "rcv", 0, 0) - 1;
        if (r >= receives)
            tree_error(&event, "uses Receive(%" PRId64 "), but there are only %" PRId64, r + 1,
                       receives);
        else if (r >= 0 && all[r].event < 0)
            all[r] = (acquisition){r, .event = k, .tx = verasonics_integer(event, "tx", 0, 0) - 1};
        cli_release_to(mark);
    }
    return tree_is_sound() ? all : NULL;
}

/* Each Receive's frame of the buffer, from 1; or 0 if it starts no rows there. */
static int64_t *find_frames(const workspace *w, tree_node receives, acquisition *all)
{
    const bool has_events = tree_find(w->root, "Event").kind != TREE_ABSENT;
    int64_t *frames = cli_alloc(tree_length(receives), sizeof *frames);
    for (int64_t r = 0; frames && r < tree_length(receives) && tree_is_sound(); r++) {
        const cli_arena_mark mark = cli_mark();
        const tree_node receive = tree_item(receives, r);
        if ((all[r].event >= 0 || !has_events) &&
            verasonics_integer(receive, "bufnum", 1, 1) == w->buffer + 1 &&
            verasonics_integer(receive, "mode", 0, 0) == 0) {
            frames[r] = verasonics_integer(receive, "framenum", 1, 1);
            all[r].first_row = verasonics_integer(receive, "startSample", 1, 0) - 1;
        }
        cli_release_to(mark);
    }
    return tree_is_sound() ? frames : NULL;
}

static int by_first_row(const void *a, const void *b)
{
    const acquisition *x = a, *y = b;
    const int64_t order =
        x->first_row != y->first_row ? x->first_row - y->first_row : x->receive - y->receive;
    return (order > 0) - (order < 0);
}

static bool are_same_tx(const workspace *w, int64_t a, int64_t b)
{
    static const char *const fields[] = {"Delay", "Apod", "aperture"};

    if (a == b || a < 0 || b < 0) return a == b;
    const cli_arena_mark mark = cli_mark();
    const tree_node list = tree_find(w->root, "TX");
    bool are_same = true;
    for (size_t k = 0; k < sizeof fields / sizeof *fields && are_same; k++) {
        const pentad_array x = tree_values(tree_find(tree_item(list, a), fields[k]));
        const pentad_array y = tree_values(tree_find(tree_item(list, b), fields[k]));
        const int64_t count = pentad_array_count(&x);
        are_same =
            count == pentad_array_count(&y) &&
            (!x.data || !y.data || memcmp(x.data, y.data, (size_t)count * sizeof(double)) == 0);
    }
    cli_release_to(mark);
    return are_same;
}

/* One plan serves all frames, so they must have one sequence. */
static bool check_alike(const workspace *w, tree_node receives, const acquisition *other)
{
    int64_t low = 0, high = w->count - 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (w->acquisitions[middle].first_row < other->first_row)
            low = middle + 1;
        else
            high = middle;
    }
    const acquisition *model = &w->acquisitions[low];
    if (model->first_row == other->first_row && are_same_tx(w, model->tx, other->tx)) return true;
    const tree_node receive = tree_item(receives, other->receive);
    return tree_fail(&receive, "has other rows or another TX than the first frame has; the frames "
                               "of a buffer must share one sequence");
}

static bool list_acquisitions(workspace *w, tree_node receives)
{
    const int64_t count = tree_length(receives);
    acquisition *all = pair_with_events(w, count);
    const int64_t *frames = all ? find_frames(w, receives, all) : NULL;
    w->acquisitions = cli_alloc(count, sizeof *w->acquisitions);
    if (!frames || !w->acquisitions) return false;

    int64_t first = INT64_MAX;
    for (int64_t r = 0; r < count; r++)
        if (frames[r] > 0 && frames[r] < first) first = frames[r];
    for (int64_t r = 0; r < count; r++)
        if (frames[r] == first) w->acquisitions[w->count++] = all[r];
    if (w->count == 0)
        return cli_fail("%s: has no Receive that fills buffer %" PRId64
                        "; save the whole workspace",
                        w->source->name, w->buffer + 1);
    qsort(w->acquisitions, (size_t)w->count, sizeof *w->acquisitions, by_first_row);
    for (int64_t r = 0; r < count; r++)
        if (frames[r] > 0 && !check_alike(w, receives, &all[r])) return false;
    return true;
}

static bool describe(const workspace *w, tree_node receive, acquisition *a)
{
    const int64_t elements = w->source->probe.elements;
    a->rows = verasonics_integer(receive, "endSample", a->first_row + 1, 0) - a->first_row;
    a->start_depth = tree_number(receive, "startDepth", 0);
    if (a->first_row + a->rows > w->stored_rows)
        return tree_fail(&receive, "ends at row %" PRId64 ", but the buffer has %" PRId64,
                         a->first_row + a->rows, w->stored_rows);

    double *weights = cli_alloc(elements, sizeof *weights);
    if (!weights || !verasonics_connect(w, receive, a->columns) ||
        !verasonics_spread(w, tree_find(receive, "Apod"), a->columns, weights))
        return false;
    for (int64_t e = 0; e < elements; e++) {
        if (weights[e] == 0) a->columns[e] = -1;
        if (a->columns[e] >= w->stored_columns)
            return tree_fail(
                &receive, "listens on channel %" PRId64 ", but the buffer has %" PRId64 " columns",
                a->columns[e] + 1, w->stored_columns);
    }
    return true;
}

/* Without Event, the TXs may still leave no doubt. */
static bool pair_in_order(workspace *w)
{
    const int64_t count = tree_length(tree_find(w->root, "TX"));
    if (count == 0 || w->count % count != 0)
        return w->hints->overridden & STATES_WAVES ||
               cli_fail("%s: has no Event to pair its %" PRId64 " TX with a frame's %" PRId64
                        " Receive; save TX and Event too, or give --angles",
                        w->source->name, count, w->count);
    if (count > 1) report_note("the file has no Event, so the TX were taken to fire in turn");
    for (int64_t k = 0; k < w->count; k++) w->acquisitions[k].tx = k % count;
    return true;
}

/* ---- Repeats ---- */

static bool repeats_after(const workspace *w, int64_t period)
{
    const size_t bytes = (size_t)w->source->probe.elements * sizeof(int64_t);
    bool repeats = w->count % period == 0;
    for (const acquisition *a = w->acquisitions; repeats && a + period < w->acquisitions + w->count;
         a++)
        repeats = a->tx == a[period].tx && a->rows == a[period].rows &&
                  a->start_depth == a[period].start_depth &&
                  memcmp(a->columns, a[period].columns, bytes) == 0;
    return repeats;
}

/* In microseconds; 0 if the event does not say. */
static double time_to_next(const workspace *w, tree_node event)
{
    const tree_node controls = tree_find(w->root, "SeqControl");
    const pentad_array found = tree_values(tree_find(event, "seqControl"));
    for (int64_t k = 0; found.data && k < pentad_array_count(&found); k++) {
        const double number = ((const double *)found.data)[k];
        if (!(number >= 1 && number <= (double)tree_length(controls))) continue;
        const tree_node control = tree_item(controls, (int64_t)number - 1);
        if (strcmp(tree_text(control, "command", ""), "timeToNextAcq") == 0)
            return tree_number(control, "argument", 0);
    }
    return 0;
}

/* From the first event of a frame of ours to the first of the next, if every wait is stated. */
static void read_frame_rate(const workspace *w)
{
    const tree_node events = tree_find(w->root, "Event"), receives = tree_find(w->root, "Receive");
    const acquisition *first = w->acquisitions;
    const int64_t next_row = first[w->repeats > 1 ? w->count / w->repeats : 0].first_row;
    double period = 0;
    for (int64_t k = first->event; k >= 0 && k < tree_length(events) && tree_is_sound(); k++) {
        const cli_arena_mark mark = cli_mark();
        const tree_node event = tree_item(events, k);
        const int64_t r = verasonics_integer(event, "rcv", 0, 0) - 1;
        const tree_node receive = tree_item(receives, r);
        if (k > first->event && r >= 0 && tree_number(receive, "mode", 0) == 0 &&
            tree_number(receive, "bufnum", 1) == (double)(w->buffer + 1) &&
            tree_number(receive, "startSample", 0) == (double)(next_row + 1)) {
            w->source->frame_rate = 1e6 / period;
            w->source->states |= STATES_FRAME_RATE;
            return;
        }
        const double wait = time_to_next(w, event);
        if (wait <= 0 && (r >= 0 || tree_number(event, "tx", 0) > 0)) return;
        period += fmax(wait, 0);
        cli_release_to(mark);
    }
}

bool verasonics_read_sequence(workspace *w)
{
    const tree_node receives = tree_find(w->root, "Receive");
    const int64_t elements = w->source->probe.elements;
    if (!list_acquisitions(w, receives)) return false;
    int64_t *columns = cli_alloc(w->count * elements, sizeof *columns);
    if (!columns) return false;
    for (int64_t k = 0; k < w->count; k++) {
        const cli_arena_mark mark = cli_mark();
        acquisition *a = &w->acquisitions[k];
        a->columns = columns + k * elements;
        if (!describe(w, tree_item(receives, a->receive), a)) return false;
        cli_release_to(mark);
    }
    if (w->acquisitions->event < 0 && !pair_in_order(w)) return false;

    /* Options that describe the waves say how many a frame has. */
    const tree_node first = tree_item(receives, w->acquisitions->receive);
    const int64_t unit = strcmp(tree_text(first, "sampleMode", ""), "NS200BWI") == 0 ? 2 : 1;
    int64_t period = unit * (w->hints->transmits > 0 ? w->hints->transmits : 1);
    while (period < w->count && !repeats_after(w, period)) period += unit;
    w->repeats = period < w->count ? w->count / period : 1;
    if (w->repeats > 1)
        report_note("each frame of the buffer has its sequence %" PRId64 " times, and so gives as "
                    "many frames",
                    w->repeats);
    read_frame_rate(w);
    return tree_is_sound();
}
