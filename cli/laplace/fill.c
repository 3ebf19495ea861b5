/* pentad laplace fill */
#include <inttypes.h>
#include <math.h>

#include "cells.h"
#include "fields.h"
#include "formats/element.h"
#include "iteration.h"
#include "laplace.h"
#include "voids.h"

typedef struct filling {
    image_data file;
    grid_view view;
    grid_voids voids;
    pentad_array filled; /* Of the file's shape, channels included. */
    int iterations;
    double residual;
    pentad_verification verdict;
} filling;

/* NumPy keeps a picture as (y, x, channel), which would pass for a very thin volume. */
static void recognize_color_array(image_data *file)
{
    const pentad_array *pixels = &file->pixels;
    if (file->channels > 1 || pixels->rank != 3 || pixels->type != PENTAD_UINT8 ||
        (pixels->shape[2] != 3 && pixels->shape[2] != 4))
        return;
    file->channels = (int)pixels->shape[2];
    file->kind = IMAGE_RGB;
    report_note("%s has shape %s, taken as a picture in colour", file->name,
                cli_shape_text(pixels));
}

static bool check_voids(const filling *f)
{
    const char *name = f->file.name;
    if (f->voids.count == box_cells(&f->view.box))
        return cli_fail("%s: every cell is a void, so there is nothing to fill them from; check "
                        "--nodata",
                        name);
    if (f->voids.count) return true;

    const value_range range = grid_range(&f->file.pixels);
    const char *values = cli_format("its values are from %.9g to %.9g", range.least, range.most);
    if (!f->voids.is_marked)
        return cli_fail_usage("%s: does not mark its voids, so give --nodata V or --mask FILE; %s",
                              name, values);
    report_note("%s has no voids: %s, and --nodata says which is one", name, values);
    return true;
}

static bool check_finite(const filling *f)
{
    const pentad_array *pixels = &f->file.pixels;
    const int64_t count = pentad_type_is_integer(pixels->type) ? 0 : pentad_array_count(pixels);
    const int64_t columns = box_extent(&f->view.box, 0), rows = box_extent(&f->view.box, 1);
    for (int64_t k = 0; k < count; k++) {
        const double value = element_real(pixels, k);
        if (!isinf(value)) continue;
        const int64_t cell = k / f->file.channels;
        if (((const uint8_t *)f->voids.mask.data)[cell]) continue;
        const char *page =
            f->view.box.rank == 3 ? cli_format("%" PRId64 ", ", cell / columns / rows) : "";
        return cli_fail("%s: cell [%s%" PRId64 ", %" PRId64
                        "] is %g; make it a void with --nodata %g",
                        f->file.name, page, cell / columns % rows, cell % columns, value, value);
    }
    return true;
}

static bool read_grid(const cli_job *job, filling *f)
{
    const option_values *options = job->options;
    if (!cells_read(options, option_operand(options, 0), CELLS_TO_FILL, &f->file)) return false;
    recognize_color_array(&f->file);
    f->view = (grid_view){.box = cells_box(&f->file), .file = &f->file};
    return box_read_spacing(options, &f->file, &f->view.box) &&
           box_read_plane(options, &f->view.box, -1, &f->view.plane) &&
           voids_find(options, &f->file, &f->voids) && check_finite(f) && check_voids(f);
}

static bool fill_channel(cli_job *job, filling *f, int channel)
{
    const cli_arena_mark mark = cli_mark();
    const int channels = f->file.channels;
    residual_history history = {.label = channels > 1 ? cli_format("channel %d", channel) : NULL};
    pentad_laplace_options options;
    pentad_array known;
    solution s = {.view = f->view};
    if (!iteration_options(job, &history, &options) ||
        !voids_blank(&f->voids, &f->file, channel, &known))
        return false;
    solution_pose(&s);
    s.domain.fixed_rule = PENTAD_LAPLACE_FIXED_RULE_CENTER;
    s.domain.fixed = s.load.fixed = &known;
    s.u = channels > 1 ? pentad_array_select(&f->filled, known.rank, channel) : f->filled;

    pentad_laplace_report report;
    if (!job_start_clock(job) ||
        !iteration_check(
            iteration_solve(job->ctx, &s.domain, &s.load, NULL, &options, &s.u, &report),
            f->file.name, &history, "residual") ||
        !job_stop_clock(job))
        return false;
    f->iterations += report.iterations;
    f->residual = fmax(f->residual, report.residual);

    if (job->verify) {
        pentad_verification verdict;
        pentad_verification_init(&verdict, sizeof verdict);
        if (!cli_check(
                pentad_laplace_solve_verify(job->ctx, &s.domain, &s.load, &options, &s.u, &verdict),
                f->file.name))
            return false;
        report_join_verifications(&f->verdict, &verdict, 0);
    }
    cli_release_to(mark);
    return true;
}

/* A picture stays a picture: in its own type, to the nearest level. */
static bool round_to_levels(const filling *f, pentad_array *out)
{
    if (!cli_array(f->file.pixels.type, f->filled.rank, f->filled.shape, out)) return false;
    const double *values = f->filled.data, top = out->type == PENTAD_UINT8 ? UINT8_MAX : UINT16_MAX;
    const int64_t count = pentad_array_count(out);
    for (int64_t k = 0; k < count; k++) cells_set(out, k, fmin(fmax(rint(values[k]), 0), top));
    return true;
}

static bool write_grid(cli_job *job, const filling *f)
{
    const image_data *file = &f->file;
    const pentad_type given = file->pixels.type;
    const bool is_picture = given == PENTAD_UINT8 || given == PENTAD_UINT16;
    const bool is_single = given == PENTAD_FLOAT16 || given == PENTAD_FLOAT32;
    pentad_array values;
    if (!cli_array_as(&f->filled, is_single ? PENTAD_FLOAT32 : PENTAD_FLOAT64, &values))
        return false;

    image_data image = view_image(&f->view, &values);
    image.channels = file->channels;
    image.kind = file->channels >= 3 ? IMAGE_RGB : IMAGE_GRAY;
    if (is_picture && !round_to_levels(f, &image.pixels)) return false;
    if (file->channels > 1) {
        if (job_wants(job, "grid", FORMAT_VTK) || job_wants(job, "figure", ~0U))
            return cli_fail_usage("%s: is in colour; write it as .png, .tif or .npy", file->name);
        return job_write(job, "grid", &(cli_content){.array = &values, .image = &image});
    }

    figure plot = view_plot(&f->view, &values,
                            cli_format("%s, filled", input_short_name(file->name)), "value");
    plot.contours = true;
    const vtk_field fields[] = {{"value", 1, {values}}, {"filled", 1, {f->voids.mask}}};
    const vtk_grid grid = view_vtk(&f->view, fields, 2);
    cli_content content = {.array = &values, .figure = &plot, .image = &image, .grid = &grid};
    if (!job_write(job, "figure", &content)) return false;
    content.png_is_image = is_picture && values.rank == 2;
    return job_write(job, "grid", &content);
}

bool laplace_fill(cli_job *job)
{
    filling f = {0};
    pentad_verification_init(&f.verdict, sizeof f.verdict);
    if (!read_grid(job, &f) ||
        !cli_array(PENTAD_FLOAT64, f.file.pixels.rank, f.file.pixels.shape, &f.filled))
        return false;
    for (int channel = 0; channel < f.file.channels; channel++)
        if (!fill_channel(job, &f, channel)) return false;

    report_line("%s: filled %" PRId64 " of %s%s", box_size_text(&f.view.box), f.voids.count,
                cli_counted(box_cells(&f.view.box), "cell"),
                f.file.channels > 1 ? cli_format(", in %d channels", f.file.channels) : "");
    report_value("shape", report_shape(&f.filled));
    report_value("filled", json_integer(f.voids.count));
    iteration_report(f.iterations, f.residual);
    if (!write_grid(job, &f)) return false;
    if (job->verify) report_verification(&f.verdict, "cells");
    return true;
}
