#include "compare/lattice.h"

#include <inttypes.h>

#include "arena.h"

lattice lattice_of(const comparison *c)
{
    lattice l = {.c = c};
    for (int axis = 0; axis < c->outline->rank; axis++) {
        if (c->outline->shape[axis] == 1) continue;
        l.shape[l.rank] = c->outline->shape[axis];
        l.strides[l.rank] = c->outline->strides[axis];
        l.numbers[l.rank++] = axis;
    }
    l.places = l.rank - c->is_table;
    return l;
}

lattice lattice_flat(const comparison *c)
{
    return (lattice){c, .rank = 1, .places = 1, .shape = {c->count}, .strides = {1}};
}

const char *lattice_noun(const lattice *l, int axis)
{
    if (l->rank == 1) return "value";
    if (axis == l->places) return l->rank == 2 ? "column" : "component";
    const int from_last = l->places - 1 - axis;
    return from_last == 1 || l->places == 1 ? "row"
           : from_last == 0                 ? "column"
           : l->places == 3                 ? "plane"
                                            : cli_format("axis-%d plane", l->numbers[axis]);
}

const char *index_text(const comparison *c, int64_t at)
{
    const pentad_array *a = c->outline;
    const char *text = "";
    for (int axis = 0; axis < a->rank; axis++) {
        const int64_t index = at / a->strides[axis] % a->shape[axis];
        text = cli_format("%s%s%s", text, axis ? ", " : "",
                          c->headings && axis == a->rank - 1 ? c->headings[index]
                                                             : cli_format("%" PRId64, index));
    }
    return cli_format("[%s]", text);
}

value_box box_of_all(const lattice *l)
{
    value_box box = {0};
    for (int axis = 0; axis < l->rank; axis++) {
        box.end[axis] = l->shape[axis];
        box.step[axis] = 1;
    }
    return box;
}

value_box box_of_slab(const lattice *l, int axis, int64_t first, int64_t end)
{
    value_box box = box_of_all(l);
    box.first[axis] = first;
    box.end[axis] = end;
    return box;
}

box_walk walk_begin(const lattice *l, const value_box *box)
{
    box_walk w = {.l = l, .box = box};
    for (int axis = 0; axis < l->rank; axis++) {
        if (box->first[axis] >= box->end[axis]) return (box_walk){.at = -1};
        w.index[axis] = box->first[axis];
        w.at += box->first[axis] * l->strides[axis];
    }
    return w;
}
