/* The grid's box, and the options that speak of its axes, such as --size, --spacing and --crop. */
#ifndef CLI_LAPLACE_BOX_H
#define CLI_LAPLACE_BOX_H

#include <pentad/laplace.h>

#include "formats/image.h"
#include "options.h"

typedef struct grid_box {
    int rank;          /* 2 or 3; 0 while unknown. */
    int64_t shape[3];  /* As an array's, so x is last. */
    double spacing[3]; /* By axis, so x is first. */
    const char *unit;  /* Of the spacing; "" if it has none, and NULL if nobody gave a spacing. */
} grid_box;

static inline char axis_letter(int axis)
{
    return (char)('x' + axis);
}

/* The cells along an axis. A 2D grid has one along z. */
static inline int64_t box_extent(const grid_box *box, int axis)
{
    return axis < box->rank ? box->shape[box->rank - 1 - axis] : 1;
}

static inline int64_t box_cells(const grid_box *box)
{
    return box_extent(box, 0) * box_extent(box, 1) * box_extent(box, 2);
}

/* The box of an array of cells, with a spacing of 1. */
grid_box box_of_shape(int rank, const int64_t *shape);

bool box_has_shape(const grid_box *box, const pentad_array *cells);

/* "x=100,y=20", as --size takes it. */
const char *box_size_text(const grid_box *box);

/* Refuses a file's list of values unless it has one for each cell of --size. */
bool box_check_count(const grid_box *size, const char *name, int64_t count);

/* The box of --size, whose rank is 0 without one. */
bool box_read_size(const option_values *options, grid_box *out);

/* Sets the spacing from --spacing, else from `file`, which may be NULL. */
bool box_read_spacing(const option_values *options, const image_data *file, grid_box *box);

/* Narrows the view `cells`, and its box, to --crop. */
bool box_crop(const option_values *options, grid_box *box, pentad_array *cells);

/* The layer of a volume that pictures show. */
typedef struct box_plane {
    int axis; /* Across it. */
    int64_t index;
} box_plane;

/* That of --view and --layer; else a middle one that contains the axis `along`. */
bool box_read_plane(const option_values *options, const grid_box *box, int along, box_plane *out);

/* A domain of this box, and otherwise the default one. */
pentad_laplace_domain box_domain(const grid_box *box);

/* The shape, for the JSON. */
void box_report(const grid_box *box);

#endif
