#include "reduce/feed.h"

#include <string.h>

#include "arena.h"
#include "error.h"

/* Reading through a gap of this many bytes is cheaper than another call to the system. */
enum { SHORT_GAP = 4096 };

/* The elements that twins read in turn. */
enum { TWINS_STEP = 256 };

static int64_t element_size(const feed *f)
{
    return (int64_t)source_element_size(f->source);
}

bool buffer_reserve(buffer *b, int64_t bytes)
{
    if (b->bytes && bytes <= b->capacity) return true;
    b->bytes = cli_resize(b->bytes, bytes, 1);
    b->capacity = bytes;
    return b->bytes != NULL;
}

/* INT64_MAX until an open-ended source has ended. */
static int64_t length_of(const source *s)
{
    if (s->rank > 0 && s->shape[0] == SOURCE_OPEN_ENDED) return INT64_MAX;
    int64_t count = 1;
    for (int axis = 0; axis < s->rank; axis++) count *= s->shape[axis];
    return count;
}

bool feed_refuse_going_back(const feed *f)
{
    return cli_fail("%s: can be read only once and in order, and this job cannot then fit in "
                    "memory; give it as an uncompressed file",
                    f->source->name);
}

static void slide_to(feed *f, int64_t first)
{
    const int64_t size = element_size(f);
    if (first >= f->first && first < f->end)
        memmove(f->window.bytes, f->window.bytes + (first - f->first) * size,
                (size_t)((f->end - first) * size));
    else
        f->end = first;
    f->first = first;
}

static bool read_on(feed *f, int64_t end)
{
    int64_t got = 0;
    char *into = f->window.bytes + (f->end - f->first) * element_size(f);
    if (!source_read(f->source, f->end, end - f->end, into, &got)) return false;
    f->end += got;
    return true;
}

static bool make_room(feed *f, int64_t first, int64_t end, int64_t room)
{
    const bool is_seekable = f->source->is_seekable;
    if (first < f->first && !is_seekable) return feed_refuse_going_back(f);
    if (first < f->first || end - f->first > room || (is_seekable && first >= f->end))
        slide_to(f, first);
    return buffer_reserve(&f->window, room * element_size(f));
}

bool feed_hold(feed *f, int64_t first, int64_t count)
{
    const int64_t end = lesser(first + count, length_of(f->source));
    if (end <= first || (first >= f->first && end <= f->end)) return true;

    /* The slack spares most moves of an overlap, and lets a short pipe be read in any order. */
    const int64_t size = greater(element_size(f), f->twin ? element_size(f->twin) : 1);
    const int64_t room =
        greater(count + count / 2, f->source->is_seekable ? 0 : LARGE_PIECE / size);
    if (!f->twin) return make_room(f, first, end, room) && read_on(f, end);

    /* Twins pass over what comes before `first` in step too. */
    while (f->end < lesser(end, length_of(f->source)) || first < f->first) {
        const int64_t from = lesser(first, f->end), to = lesser(end, f->end + TWINS_STEP);
        if (!make_room(f, from, to, room + TWINS_STEP) ||
            !make_room(f->twin, from, to, room + TWINS_STEP) || !read_on(f, to) ||
            !read_on(f->twin, to))
            return false;
    }
    return true;
}

bool feed_drain(feed *f)
{
    while (length_of(f->source) == INT64_MAX)
        if (!feed_hold(f, f->end, SMALL_PIECE / element_size(f))) return false;
    return true;
}

/* ---- Boxes ---- */

static int64_t first_element(const layout *where, const box *part)
{
    int64_t first = where->origin;
    for (int axis = 0; axis < part->rank; axis++) first += part->start[axis] * where->strides[axis];
    return first;
}

/* From its first element to its last, both included. */
static int64_t extent_of(const layout *where, const box *part)
{
    int64_t extent = 1;
    for (int axis = 0; axis < part->rank; axis++)
        extent += (part->length[axis] - 1) * where->strides[axis];
    return extent;
}

static uint32_t moving_axes(const layout *where, const box *part)
{
    uint32_t axes = 0;
    for (int axis = 0; axis < part->rank; axis++)
        if (where->strides[axis] != 0 && part->length[axis] > 1) axes |= 1U << axis;
    return axes;
}

static bool is_dense(const layout *where, const box *part)
{
    return extent_of(where, part) == box_count(part, moving_axes(where, part));
}

pentad_array feed_view(const feed *f, const void *data, const box *part, const int64_t *strides)
{
    pentad_array view = pentad_array_view(data, f->source->type, part->rank, part->length);
    const int numbers = f->source->encoding.paired ? 2 : 1;
    for (int axis = 0; axis < part->rank; axis++) view.strides[axis] = numbers * strides[axis];
    if (numbers == 2) {
        view.shape[view.rank] = 2;
        view.strides[view.rank++] = 1;
    }
    return view;
}

static const char *held(const feed *f, int64_t element)
{
    return f->window.bytes + (element - f->first) * element_size(f);
}

bool feed_hold_both(feed *f, const layout *a, const layout *b, const box *part)
{
    if (!is_dense(a, part)) return true;
    const int64_t one = first_element(a, part), other = first_element(b, part);
    const int64_t first = lesser(one, other);
    return feed_hold(f, first, greater(one, other) - first + extent_of(a, part));
}

/* If the window must move, it takes in `ahead` elements, with which later runs come free. */
static bool read_run(feed *f, int64_t first, int64_t count, int64_t ahead, char *into)
{
    const bool is_held = first >= f->first && first + count <= f->end;
    int64_t got = 0;
    if (!is_held && ahead <= count && f->source->is_seekable)
        return source_read(f->source, first, count, into, &got);
    if (!is_held && !feed_hold(f, first, greater(count, ahead))) return false;
    memcpy(into, held(f, first), (size_t)(count * element_size(f)));
    return true;
}

/* Packs the box in the order of the file. */
static bool gather(feed *f, const layout *where, const box *part, buffer *spare, pentad_array *out)
{
    const axis_order order = order_of_strides(part->rank, where->strides);
    const uint32_t moving = moving_axes(where, part);
    box whole = *part, first_run = *part;
    int64_t strides[PENTAD_MAX_RANK] = {0}, count = 1, run_length = 1, gap = 0;
    for (int k = 0; k < part->rank; k++) {
        const int axis = order.axes[k];
        if (!has_axis(moving, axis)) {
            whole.length[axis] = first_run.length[axis] = 1;
            continue;
        }
        if (gap == 0) gap = where->strides[axis] - run_length;
        if (gap == 0)
            run_length *= part->length[axis];
        else
            first_run.length[axis] = 1;
        strides[axis] = count;
        count *= part->length[axis];
    }
    const int64_t size = element_size(f), end = first_element(where, part) + extent_of(where, part);
    if (!buffer_reserve(spare, count * size)) return false;

    const int64_t ahead = gap * size <= SHORT_GAP ? SMALL_PIECE / 16 / size : 0;
    char *into = spare->bytes;
    box run = first_run;
    do {
        const int64_t first = first_element(where, &run);
        if (!read_run(f, first, run_length, lesser(ahead, end - first), into)) return false;
        into += run_length * size;
    } while (box_next_part(&whole, &first_run, &order, &run));
    *out = feed_view(f, spare->bytes, part, strides);
    return true;
}

bool feed_load(feed *f, const layout *where, const box *part, buffer *spare, pentad_array *out)
{
    if (!is_dense(where, part)) return gather(f, where, part, spare, out);
    const int64_t first = first_element(where, part);
    if (!feed_hold(f, first, extent_of(where, part))) return false;
    *out = feed_view(f, held(f, first), part, where->strides);
    return true;
}
