#include "fields.h"

#include <inttypes.h>
#include <string.h>

#include "cells.h"
#include "formats/element.h"

/* ---- Views ---- */

grid_view view_of_sheet(const int64_t shape[2])
{
    return (grid_view){.box = box_of_shape(2, shape), .plane.axis = PENTAD_LAPLACE_AXIS_Z};
}

static figure_axis view_axis(const grid_box *box, int axis)
{
    const double cells = (double)box_extent(box, axis);
    if (!box->unit)
        return (figure_axis){cli_format("%c (cell)", axis_letter(axis)), .low = -0.5,
                             .high = cells - 0.5};

    figure_axis out = {.high = cells * box->spacing[axis]};
    const char *unit = box->unit;
    if (strcmp(unit, "m") == 0) { /* One multiple for all axes, which keeps the proportions. */
        static const char *const multiples[] = {"m", "mm", "µm", "nm"};
        double width = (double)box_extent(box, 0) * box->spacing[0];
        for (int k = 1; k < 4 && width < 0.999; k++) {
            width *= 1000;
            out.high *= 1000;
            unit = multiples[k];
        }
    }
    out.label = cli_format(*unit ? "%c (%s)" : "%c", axis_letter(axis), unit);
    return out;
}

figure view_plot(const grid_view *view, const pentad_array *cells, const char *title,
                 const char *label)
{
    const box_plane plane = view->plane;
    figure f = {.title = title,
                .x = view_axis(&view->box, plane.axis == PENTAD_LAPLACE_AXIS_X ? 1 : 0),
                .y = view_axis(&view->box, plane.axis == PENTAD_LAPLACE_AXIS_Z ? 1 : 2),
                .image = *cells,
                .value = {.label = label},
                .y_down = true};
    if (view->box.rank == 3) {
        f.image = pentad_array_select(cells, 2 - plane.axis, plane.index);
        f.title =
            cli_format("%s, layer %c = %" PRId64, title, axis_letter(plane.axis), plane.index);
    }
    return f;
}

image_data view_image(const grid_view *view, const pentad_array *cells)
{
    image_data image = {.pixels = *cells, .channels = 1, .unit = ""};
    if (view->file) image.georeference = view->file->georeference;
    if (!view->box.unit) return image;
    memcpy(image.spacing, view->box.spacing, (size_t)view->box.rank * sizeof *image.spacing);
    image.unit = view->box.unit;
    return image;
}

vtk_grid view_vtk(const grid_view *view, const vtk_field *fields, int count)
{
    const double *spacing = view->box.spacing;
    return (vtk_grid){
        {spacing[0], spacing[1], spacing[view->box.rank == 3 ? 2 : 0]}, fields, count};
}

/* ---- Solutions ---- */

void solution_pose(solution *s)
{
    s->domain = box_domain(&s->view.box);
    pentad_laplace_load_init(&s->load, sizeof s->load);
}

void solution_pose_flow(solution *s, const pentad_array *conductivity, int axis)
{
    solution_pose(s);
    s->domain.conductivity.array = conductivity;
    const int inlet = 2 * axis;
    s->domain.sides[inlet] = s->domain.sides[inlet + 1] = PENTAD_LAPLACE_CONDITION_DIRICHLET;
    s->load.sides[inlet].constant = 1;
}

bool solution_is_wanted(const cli_job *job)
{
    return job_wants(job, "potential", ~0U) || job_wants(job, "flux", ~0U) ||
           job_wants(job, "field", ~0U);
}

/* `name` is "flux" or "field". */
static bool find_vectors(cli_job *job, const solution *s, const char *name, pentad_array *vectors,
                         vtk_field *field)
{
    const int rank = s->u.rank;
    int64_t shape[4];
    memcpy(shape, s->u.shape, sizeof shape);
    shape[rank] = rank;
    if (!cli_array(s->u.type, rank + 1, shape, vectors)) return false;

    *field = (vtk_field){.name = name, .count = rank};
    for (int axis = 0; axis < rank; axis++)
        field->components[axis] = pentad_array_select(vectors, rank, axis);
    return cli_check((strcmp(name, "flux") == 0 ? pentad_laplace_flux : pentad_laplace_field)(
                         job->ctx, &s->domain, &s->load, &s->u, vectors),
                     NULL);
}

/* It is NaN where the potential is, so that pictures show the same outline. */
static bool find_magnitudes(const pentad_array *u, const pentad_array *vectors, pentad_array *out)
{
    if (!cli_array(u->type, u->rank, u->shape, out)) return false;
    const int64_t count = pentad_array_count(u);
#pragma omp parallel for
    for (int64_t cell = 0; cell < count; cell++) {
        double magnitude = isnan(element_real(u, cell)) ? NAN : 0;
        for (int axis = 0; axis < u->rank; axis++)
            magnitude = hypot(magnitude, element_real(vectors, cell * u->rank + axis));
        cells_set(out, cell, magnitude);
    }
    return true;
}

bool solution_flux_magnitudes(cli_job *job, const solution *s, pentad_array *out)
{
    pentad_array vectors;
    vtk_field field;
    return find_vectors(job, s, "flux", &vectors, &field) && find_magnitudes(&s->u, &vectors, out);
}

/* A line's conductors are left blank, or the ground could not be told from the space beside it. */
static bool plot_cells(const solution *s, const pentad_array *cells, const char *label, figure *out)
{
    pentad_array shown = *cells;
    if (s->is_electric) {
        if (!cli_array(cells->type, cells->rank, cells->shape, &shown)) return false;
        const int64_t count = pentad_array_count(cells);
        for (int64_t cell = 0; cell < count; cell++)
            cells_set(&shown, cell,
                      isnan(element_real(s->domain.fixed, cell)) ? element_real(cells, cell) : NAN);
    }
    *out = view_plot(&s->view, &shown, s->title, label);
    return true;
}

static bool write_vectors(cli_job *job, const solution *s, const char *name)
{
    if (!job_wants(job, name, ~0U)) return true;
    /* Differences lose digits of the potential. */
    if (job->compared_result && strcmp(job->compared_result, name) == 0)
        job->quality.accuracy = fmin(100 * job->quality.accuracy, 0.01);

    const cli_arena_mark mark = cli_mark();
    pentad_array vectors, magnitudes = s->u;
    vtk_field field;
    if (!find_vectors(job, s, name, &vectors, &field) ||
        (job_wants(job, name, FORMAT_TIFF | FORMAT_PICTURE) &&
         !find_magnitudes(&s->u, &vectors, &magnitudes)))
        return false;

    figure plot;
    if (!plot_cells(s, &magnitudes, cli_format("%s magnitude", name), &plot)) return false;
    plot.colors = FIGURE_INFERNO;
    plot.is_magnitude = true;
    const image_data image = view_image(&s->view, &magnitudes);
    const vtk_grid grid = view_vtk(&s->view, &field, 1);
    const bool is_written = job_write(
        job, name,
        &(cli_content){.array = &vectors, .figure = &plot, .image = &image, .grid = &grid});
    cli_release_to(mark);
    return is_written;
}

static bool write_potential(cli_job *job, const solution *s)
{
    const cli_arena_mark mark = cli_mark();
    vtk_field fields[3] = {{"potential", 1, {s->u}}};
    int count = 2;
    pentad_array vectors;
    if (job_wants(job, "potential", FORMAT_VTK) &&
        !find_vectors(job, s, s->is_electric ? "field" : "flux", &vectors, &fields[1]))
        return false;
    if (s->domain.conductivity.array)
        fields[count++] = (vtk_field){
            s->is_electric ? "permittivity" : "conductivity", 1, {*s->domain.conductivity.array}};

    figure plot;
    if (!plot_cells(s, &s->u, s->is_electric ? "potential (V)" : "potential", &plot)) return false;
    plot.contours = true;
    const image_data image = view_image(&s->view, &s->u);
    const vtk_grid grid = view_vtk(&s->view, fields, count);
    const bool is_written =
        job_write(job, "potential",
                  &(cli_content){.array = &s->u, .figure = &plot, .image = &image, .grid = &grid});
    cli_release_to(mark);
    return is_written;
}

bool solution_write(cli_job *job, const solution *s)
{
    return !solution_is_wanted(job) || (write_potential(job, s) && write_vectors(job, s, "flux") &&
                                        write_vectors(job, s, "field"));
}
