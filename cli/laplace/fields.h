/* A solution as files: its potential, flux and field, and pictures of them. */
#ifndef CLI_LAPLACE_FIELDS_H
#define CLI_LAPLACE_FIELDS_H

#include "box.h"
#include "command.h"

#define GRID_FORMATS (FORMAT_ARRAY | FORMAT_TIFF | FORMAT_VTK | FORMAT_PICTURE)

/* How a verb's grids are shown. */
typedef struct grid_view {
    grid_box box;
    box_plane plane;
    const image_data *file; /* Whose georeference a TIFF keeps, or NULL. */
} grid_view;

/* Of a 2D array, with a spacing of 1. */
grid_view view_of_sheet(const int64_t shape[2]);

/* The view's plane of an array of cells, with row 0 at the top. */
figure view_plot(const grid_view *view, const pentad_array *cells, const char *title,
                 const char *label);

/* An array of cells as a TIFF holds it. */
image_data view_image(const grid_view *view, const pentad_array *cells);

vtk_grid view_vtk(const grid_view *view, const vtk_field *fields, int count);

typedef struct solution {
    const char *title;
    grid_view view;
    pentad_laplace_domain domain;
    pentad_laplace_load load;
    pentad_array u;
    bool is_electric; /* So k is a permittivity, and the field matters more than the flux. */
} solution;

/* Gives the solution the default domain of its view's box, and an empty load. */
void solution_pose(solution *s);

/* Holds the low side of an axis at 1 and the high side at 0, as pentad_laplace_tortuosity() does.
 */
void solution_pose_flow(solution *s, const pentad_array *conductivity, int axis);

/* The magnitude of the flux in each cell, which is NaN where the potential is. */
bool solution_flux_magnitudes(cli_job *job, const solution *s, pentad_array *out);

/* Whether any -o asks for the result "potential", "flux" or "field". */
bool solution_is_wanted(const cli_job *job);

/* Writes those. */
bool solution_write(cli_job *job, const solution *s);

#endif
