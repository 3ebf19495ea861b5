#include "box.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/text.h"
#include "quantity.h"
#include "report.h"

grid_box box_of_shape(int rank, const int64_t *shape)
{
    grid_box box = {.rank = rank, .spacing = {1, 1, 1}};
    for (int k = 0; k < rank; k++) box.shape[k] = shape[k];
    return box;
}

bool box_has_shape(const grid_box *box, const pentad_array *cells)
{
    return cells->rank == box->rank &&
           memcmp(cells->shape, box->shape, (size_t)box->rank * sizeof *box->shape) == 0;
}

bool box_check_count(const grid_box *size, const char *name, int64_t count)
{
    return count == box_cells(size) ||
           cli_fail("%s: has %s, but --size %s has %s; make them agree", name,
                    cli_counted(count, "value"), box_size_text(size),
                    cli_counted(box_cells(size), "cell"));
}

const char *box_size_text(const grid_box *box)
{
    const char *text = "";
    for (int axis = 0; axis < box->rank; axis++)
        text = cli_format("%s%s%c=%" PRId64, text, axis ? "," : "", axis_letter(axis),
                          box_extent(box, axis));
    return text;
}

pentad_laplace_domain box_domain(const grid_box *box)
{
    pentad_laplace_domain domain;
    pentad_laplace_domain_init(&domain, sizeof domain);
    domain.rank = box->rank;
    memcpy(domain.shape, box->shape, sizeof domain.shape);
    memcpy(domain.spacing, box->spacing, sizeof domain.spacing);
    return domain;
}

void box_report(const grid_box *box)
{
    const pentad_array cells = pentad_array_view(NULL, PENTAD_UINT8, box->rank, box->shape);
    report_value("shape", report_shape(&cells));
}

/* ---- Lists with an item for each axis ---- */

/* Gives how many fields there are, or 0 for over three. The rest of `fields` are NULL. */
static int split(const char *text, char separator, const char *fields[3])
{
    for (int k = 0; k < 3; k++) fields[k] = option_next_field(&text, separator);
    return text ? 0 : (fields[0] != NULL) + (fields[1] != NULL) + (fields[2] != NULL);
}

/* Takes "x=1,z=2". An axis that is not named gets NULL. */
static bool split_named(const char *text, const char *by_axis[3])
{
    const char *fields[3];
    const int count = split(text, ',', fields);
    by_axis[0] = by_axis[1] = by_axis[2] = NULL;
    for (int k = 0; k < count; k++) {
        const char *field = fields[k] + strspn(fields[k], " ");
        const int axis = ascii_lower(*field) - 'x';
        if (axis < 0 || axis > 2 || field[1] != '=' || by_axis[axis]) return false;
        by_axis[axis] = field + 2;
    }
    return count > 0;
}

/* ---- --size ---- */

static bool split_size(const char *text, const char *by_axis[3])
{
    if (strchr(text, '=')) return split_named(text, by_axis);
    if (strchr(text, ',')) { /* Some mean x first and some last, so it must not matter. */
        const int count = split(text, ',', by_axis);
        return count > 0 && strcmp(by_axis[0], by_axis[count - 1]) == 0;
    }
    const int count = split(text, 'x', by_axis);
    if (count == 1) by_axis[1] = by_axis[0];
    return count > 0;
}

bool box_read_size(const option_values *options, grid_box *out)
{
    *out = box_of_shape(0, NULL);
    const char *text = option_text(options, "size"), *by_axis[3] = {0};
    if (!text) return true;

    bool is_good = split_size(text, by_axis);
    double cells = 1;
    out->rank = by_axis[2] ? 3 : 2;
    for (int axis = 0; is_good && axis < out->rank; axis++) {
        int64_t *extent = &out->shape[out->rank - 1 - axis];
        is_good = parse_count(by_axis[axis] ? by_axis[axis] : "1", extent) && *extent > 0;
        cells *= (double)*extent;
    }
    if (!is_good)
        return cli_fail_usage("--size is '%s'; give the cells along each axis, 1 or more, as "
                              "x=100,y=20 or x=100,y=20,z=5",
                              text);
    return cells < 0x1p62 || cli_fail("--size %s is too large for any memory", text);
}

/* ---- --spacing ---- */

/* A length, which may be a fraction such as 1/64. */
static bool parse_length(const char *text, quantity *out)
{
    quantity divisor = {.value = 1};
    if (!parse_quantity(option_next_field(&text, '/'), "m", out) ||
        (text && !parse_quantity(text, NULL, &divisor)))
        return false;
    out->value /= divisor.value;
    return isfinite(out->value) && out->value > 0;
}

static bool take_typed_spacing(const char *text, grid_box *box, bool is_known[3])
{
    const char *by_axis[3] = {text, text, box->rank == 3 ? text : NULL};
    bool is_good = !strchr(text, '=') || split_named(text, by_axis);
    int lengths = 0, units = 0;
    for (int axis = 0; is_good && axis < 3; axis++) {
        if (!by_axis[axis]) continue;
        quantity length = {0};
        is_good = parse_length(by_axis[axis], &length);
        box->spacing[axis] = length.value;
        is_known[axis] = true;
        lengths++;
        units += length.has_unit;
    }
    if (!is_good)
        return cli_fail_usage("--spacing is '%s'; use a length above 0, such as 0.1, 5um or 1/64, "
                              "or one for each axis, as x=25,y=2.5",
                              text);
    if (units && units < lengths)
        return cli_fail_usage("--spacing is '%s'; use a unit on each number, or on none", text);
    if (units || !box->unit || lengths >= box->rank) box->unit = units ? "m" : "";
    return true;
}

bool box_read_spacing(const option_values *options, const image_data *file, grid_box *box)
{
    bool is_in_file[3] = {0}, is_typed[3] = {0};
    for (int axis = 0; file && axis < box->rank; axis++) {
        is_in_file[axis] = file->spacing[axis] > 0;
        if (!is_in_file[axis]) continue;
        box->spacing[axis] = file->spacing[axis];
        box->unit = file->unit ? file->unit : "";
    }
    const char *text = option_text(options, "spacing");
    if (text && !take_typed_spacing(text, box, is_typed)) return false;
    if (!box->unit) return true;

    /* A file that gives x and y alone, as many stacks do, most likely has cubic voxels. */
    const bool is_z_guessed = box->rank == 3 && is_in_file[0] && !is_in_file[2] && !is_typed[2];
    if (is_z_guessed) box->spacing[2] = box->spacing[0];

    const char *assumed = "";
    for (int axis = 0; axis < 3; axis++)
        if (axis < box->rank && !is_typed[axis])
            assumed = cli_format("%s, %c=%.7g%s%s (%s)", assumed, axis_letter(axis),
                                 box->spacing[axis], *box->unit ? " " : "", box->unit,
                                 is_in_file[axis] ? "from the file" : "assumed");
    if (*assumed) report_note("the spacing is %s; --spacing changes that", assumed + 2);
    return true;
}

/* ---- --crop ---- */

typedef struct cell_run {
    int64_t first, end, step;
} cell_run;

/* NumPy's START:STOP:STEP, or a count of cells from the start. */
static bool parse_run(const char *text, int64_t extent, cell_run *out)
{
    const char *fields[3];
    const int count = split(text + strspn(text, " "), ':', fields);
    *out = (cell_run){0, extent, 1};
    if (count == 1) return parse_count(fields[0], &out->end) && out->end >= 0;

    int64_t *const parts[] = {&out->first, &out->end, &out->step};
    for (int k = 0; k < count; k++)
        if (*fields[k] && !parse_count(fields[k], parts[k])) return false;
    if (out->first < 0) out->first += extent;
    if (out->end < 0) out->end += extent;
    return count > 0 && out->step > 0;
}

static bool split_crop(const char *text, int rank, const char *by_axis[3])
{
    if (strchr(text, '=')) return split_named(text, by_axis) && (rank == 3 || !by_axis[2]);

    const size_t length = strlen(text);
    if (*text == '[' && text[length - 1] == ']')
        text = cli_format("%.*s", (int)length - 2, text + 1);
    const char *fields[3];
    const int count = split(text, ',', fields);
    for (int axis = 0; axis < rank; axis++) by_axis[axis] = fields[count > 1 ? rank - 1 - axis : 0];
    return count == 1 || count == rank;
}

bool box_crop(const option_values *options, grid_box *box, pentad_array *cells)
{
    const char *text = option_text(options, "crop"), *by_axis[3];
    if (!text) return true;

    const bool is_split = split_crop(text, box->rank, by_axis);
    for (int axis = 0; axis < box->rank; axis++) {
        const int position = box->rank - 1 - axis;
        const int64_t extent = box->shape[position];
        cell_run run;
        if (!is_split || !parse_run(by_axis[axis] ? by_axis[axis] : ":", extent, &run))
            return cli_fail_usage("--crop is '%s'; use START:STOP for each of the %d axes, in "
                                  "NumPy's order, or name some, as x=0:64,y=10:",
                                  text, box->rank);
        if (run.first < 0 || run.end > extent || run.first >= run.end)
            return cli_fail("--crop is '%s', but %c has the cells 0:%" PRId64
                            "; keep at least one of them, and none beyond",
                            text, axis_letter(axis), extent);

        *cells = pentad_array_slice(cells, position, run.first, run.end - run.first);
        box->shape[position] = cells->shape[position] = (run.end - run.first - 1) / run.step + 1;
        if (box->shape[position] > 1) cells->strides[position] *= run.step;
        box->spacing[axis] *= (double)run.step;
        if (run.step > 1 && !box->unit) box->unit = "";
    }
    return true;
}

/* ---- --view and --layer ---- */

bool box_read_plane(const option_values *options, const grid_box *box, int along, box_plane *out)
{
    *out = (box_plane){.axis = PENTAD_LAPLACE_AXIS_Z};
    const bool has_view = option_given(options, "view"), has_layer = option_given(options, "layer");
    if (box->rank == 2)
        return !(has_view || has_layer) ||
               cli_fail_usage("the grid is 2D; leave %s out", has_view ? "--view" : "--layer");

    if (along == PENTAD_LAPLACE_AXIS_Z) out->axis = PENTAD_LAPLACE_AXIS_Y;
    for (int axis = 0; axis < 3; axis++)
        if (box_extent(box, axis) == 1) out->axis = axis;
    if (has_view) out->axis = PENTAD_LAPLACE_AXIS_Z - option_choice(options, "view");

    const int64_t extent = box_extent(box, out->axis);
    out->index = has_layer ? option_integer(options, "layer") : extent / 2;
    return out->index < extent ||
           cli_fail("--layer is %" PRId64 ", but the layers along %c are numbered 0 to %" PRId64,
                    out->index, axis_letter(out->axis), extent - 1);
}
