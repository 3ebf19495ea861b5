#include "reduce/box.h"

#include <pentad/ranks.h>

int64_t box_count(const box *b, uint32_t axes)
{
    int64_t count = 1;
    for (int axis = 0; axis < b->rank; axis++)
        if (has_axis(axes, axis) && __builtin_mul_overflow(count, b->length[axis], &count))
            count = INT64_MAX;
    return count;
}

axis_order order_of_c(int rank)
{
    axis_order order = {{0}};
    for (int k = 0; k < rank; k++) order.axes[k] = rank - 1 - k;
    return order;
}

static bool is_faster(int64_t stride, int64_t other)
{
    return stride != 0 && (other == 0 || stride < other);
}

axis_order order_of_strides(int rank, const int64_t *strides)
{
    axis_order order = order_of_c(rank);
    for (int k = 1; k < rank; k++) {
        const int axis = order.axes[k];
        int place = k;
        for (; place > 0 && is_faster(strides[axis], strides[order.axes[place - 1]]); place--)
            order.axes[place] = order.axes[place - 1];
        order.axes[place] = axis;
    }
    return order;
}

/* Doubles the fastest axis that is not whole yet, as far as the limit allows. */
static bool grow(const box *whole, uint32_t axes, int64_t limit, const axis_order *order, box *part)
{
    for (int k = 0; k < whole->rank; k++) {
        const int axis = order->axes[k];
        const int64_t length = part->length[axis];
        if (length == whole->length[axis]) continue;
        const int64_t room = limit / box_count(part, axes & ~(1U << axis));
        part->length[axis] = greater(length, lesser(lesser(2 * length, room), whole->length[axis]));
        return part->length[axis] > length;
    }
    return false;
}

box box_first_part(const box *whole, uint32_t axes, int64_t limit, const axis_order *orders,
                   int order_count)
{
    box part = *whole;
    for (int axis = 0; axis < whole->rank; axis++)
        if (has_axis(axes, axis)) part.length[axis] = 1;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int k = 0; k < order_count; k++)
            has_grown |= grow(whole, axes, limit, &orders[k], &part);
    }
    return part;
}

box box_first_like(const box *whole, const box *size)
{
    box part = *whole;
    for (int axis = 0; axis < whole->rank; axis++)
        part.length[axis] = lesser(size->length[axis], whole->length[axis]);
    return part;
}

bool box_next_part(const box *whole, const box *first, const axis_order *order, box *part)
{
    for (int k = 0; k < whole->rank; k++) {
        const int axis = order->axes[k];
        const int64_t end = whole->start[axis] + whole->length[axis];
        const int64_t next = part->start[axis] + first->length[axis];
        part->start[axis] = next < end ? next : whole->start[axis];
        part->length[axis] = lesser(first->length[axis], end - part->start[axis]);
        if (next < end) return true;
    }
    return false;
}

/* ---- Sharing a box among ranks ---- */

bool cut_is_even(const cut *c)
{
    return c->gain >= 0.875 * c->ranks;
}

cut cut_across(const box *whole, uint32_t axes, const box *grain, const axis_order *order,
               int ranks)
{
    cut best = {.ranks = ranks, .thickness = whole->length[0], .slabs = 1, .gain = 1};
    for (int k = whole->rank - 1; k >= 0 && !cut_is_even(&best); k--) {
        const int axis = order->axes[k];
        if (!has_axis(axes, axis) || whole->length[axis] == 0) continue;
        const int64_t length = whole->length[axis], thickness = grain ? grain->length[axis] : 1;
        const int64_t slabs = (length - 1) / thickness + 1;
        const int64_t largest = lesser(pentad_share_start(slabs, 1, ranks) * thickness, length);
        const double gain = (double)length / (double)largest;
        if (gain > best.gain) best = (cut){axis, ranks, thickness, slabs, gain};
    }
    return best;
}

box cut_share(const cut *c, const box *whole, int rank)
{
    const int64_t length = whole->length[c->axis];
    const int64_t first =
        lesser(pentad_share_start(c->slabs, rank, c->ranks) * c->thickness, length);
    const int64_t end =
        lesser(pentad_share_start(c->slabs, rank + 1, c->ranks) * c->thickness, length);
    box share = *whole;
    share.start[c->axis] += first;
    share.length[c->axis] = end - first;
    return share;
}
