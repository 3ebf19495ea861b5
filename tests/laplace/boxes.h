/* Problems for the solver's tests. They are built on the host, and live until the test ends. */
#ifndef TESTS_LAPLACE_BOXES_H
#define TESTS_LAPLACE_BOXES_H

#include <math.h>

#include "grids.h"

enum { X_LOW, X_HIGH, Y_LOW, Y_HIGH, Z_LOW, Z_HIGH };

typedef struct box {
    pentad_context *ctx;
    int64_t columns, rows, pages, cells;
    pentad_laplace_domain domain;
    pentad_laplace_load load;
    pentad_laplace_options options;
    pentad_laplace_report report;
    pentad_array u;
} box;

typedef struct position {
    int64_t x, y, z;
} position;

/* For a test that takes seconds: the GPU, and the widest instruction set that this CPU has. */
pentad_context *context_for_long_solve(void **state);

/* All the defaults. 0 pages make a 2D grid. */
box *new_box(pentad_context *ctx, int64_t pages, int64_t rows, int64_t columns);

position position_of(const box *b, int64_t cell);

/* A float64 array of one value, of the grid's shape or of a side's. */
const pentad_array *filled_cells(const box *b, double value);
const pentad_array *filled_faces(const box *b, int side, double value);

/* Each turns a constant into an array if it is not one yet, and gives the elements to change. */
double *conductivities(box *b);
double *sources(box *b);
double *fixed_values(box *b);
double *side_values(box *b, int side);
double *transfers(box *b, int side);

void set_side(box *b, int side, pentad_laplace_condition condition, double value);
void set_all_sides(box *b, pentad_laplace_condition condition);

/* Normal values, from which the mean over the conducting cells is taken. */
void set_balanced_source(box *b);

/* 1 in the top `share` of white noise that a Gaussian has blurred, and 0 elsewhere. */
double *blobs(const box *b, double blur, double share);

/* The same problem, with copies of its arrays in the memory of the back end under test. */
box *moved_to_backend(const box *b);

/* Sets up, solves into `b->u` and `b->report`, and gives the first failure. */
pentad_status try_to_solve(box *b);

pentad_verification verdict_on(const box *b, const pentad_array *u);

/* The verified solution. On the GPU, host and device arrays must give the same bits. */
const double *solved(box *b);

/* The largest difference over the largest wanted value. Only a NaN matches a NaN. */
double relative_difference(const double *got, const double *wanted, int64_t count);

pentad_laplace_tortuosity_options flow_along(pentad_laplace_axis axis, double tolerance);

/* Verified, with the box's conductivities in the back end's memory. `b->u` gets the potential. */
pentad_laplace_tortuosity_report tortuosity_of(box *b, pentad_laplace_tortuosity_options options);

#define assert_near(got, wanted, bound) assert_at_most(fabs((got) / (wanted) - 1), bound)

#endif
