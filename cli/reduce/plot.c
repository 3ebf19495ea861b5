#include "reduce/plot.h"

#include <inttypes.h>
#include <math.h>

#include "reduce/reduce.h"

/* Even half of the bins are narrower than a pixel. */
enum { BINS = 4096, MOST_COLUMNS = 8, MOST_CELLS = 1 << 22 };

typedef struct sample {
    int64_t row;
    double value;
} sample;

/* The extremes of some consecutive rows. */
typedef struct bin {
    sample least, greatest;
    bool is_filled;
} bin;

typedef enum plot_style { AS_IS, DECIBELS, MAGNITUDE, BOTH_PARTS } plot_style;

struct plot {
    const problem *problem;
    plot_style style;
    int curve_count; /* 0 for a map. */
    buffer cells;    /* Of a map, in float64. */
    int bin_bits;    /* A bin has 2^bits rows. */
    int64_t unseen;  /* Values that no axis can show. */
    bin (*bins)[BINS];
};

static plot_style style_of(const problem *p)
{
    const pentad_reduce_operation operation = p->options.operation;
    if (operation == PENTAD_REDUCE_POWER || operation == PENTAD_REDUCE_ENERGY) return DECIBELS;
    if (!pentad_type_is_complex(p->result.type)) return AS_IS;
    return reduce_is_dot(operation) || result_width(p) > MOST_COLUMNS ? MAGNITUDE : BOTH_PARTS;
}

plot *plot_start(const problem *p)
{
    const int64_t width = result_width(p);
    if (p->result.rank == 0) {
        cli_error(CLI_EXIT_USAGE, "one value makes no plot; add --block or --axis");
        return NULL;
    }
    if (p->result.rank > 2 || width < 1) {
        cli_error(CLI_EXIT_FAILED, "a plot shows one axis or two; reduce more axes, or write .npy");
        return NULL;
    }
    plot *pl = cli_alloc(1, sizeof *pl);
    if (!pl) return NULL;
    *pl = (plot){.problem = p, .style = style_of(p)};
    if (width > MOST_COLUMNS) return pl;
    pl->curve_count = (int)width * (pl->style == BOTH_PARTS ? 2 : 1);
    pl->bins = cli_alloc(pl->curve_count, sizeof *pl->bins);
    return pl->bins ? pl : NULL;
}

static void include(bin *b, sample s)
{
    if (!b->is_filled || s.value < b->least.value) b->least = s;
    if (!b->is_filled || s.value > b->greatest.value) b->greatest = s;
    b->is_filled = true;
}

static void halve(plot *pl)
{
    for (int curve = 0; curve < pl->curve_count; curve++)
        for (int k = 0; k < BINS; k++) {
            const bin old = pl->bins[curve][k];
            pl->bins[curve][k].is_filled = false;
            if (!old.is_filled) continue;
            include(&pl->bins[curve][k / 2], old.least);
            include(&pl->bins[curve][k / 2], old.greatest);
        }
    pl->bin_bits++;
}

static bool can_show(const plot *pl, double value)
{
    return isfinite(value) && (pl->style != DECIBELS || value > 0);
}

static double as_shown(const plot *pl, double value)
{
    return pl->style == DECIBELS ? 10 * log10(value) : value;
}

static void add_sample(plot *pl, int curve, sample s)
{
    if (can_show(pl, s.value))
        include(&pl->bins[curve][s.row >> pl->bin_bits], s);
    else
        pl->unseen++;
}

static bool add_cells(plot *pl, int64_t first, const pentad_array *values)
{
    if (first + values->shape[0] > MOST_CELLS)
        return cli_fail("a map shows %d values at most, and this result has more; write it as .npy",
                        MOST_CELLS);
    if (!buffer_reserve(&pl->cells, (first + values->shape[0]) * (int64_t)sizeof(double)))
        return false;
    double *cells = (double *)pl->cells.bytes + first;
    for (int64_t k = 0; k < values->shape[0]; k++) {
        const output z = output_at(values, k);
        const double value = pl->style == MAGNITUDE ? hypot(z.real, z.imaginary) : z.real;
        cells[k] = can_show(pl, value) ? as_shown(pl, value) : NAN;
        pl->unseen += isnan(cells[k]) != 0;
    }
    return true;
}

bool plot_add(plot *pl, int64_t first, const pentad_array *values)
{
    if (pl->curve_count == 0) return add_cells(pl, first, values);
    const int width = (int)result_width(pl->problem);
    for (int64_t k = 0, row = first / width; k < values->shape[0]; row++) {
        if (row >> pl->bin_bits == BINS) halve(pl);
        for (int column = 0; column < width; column++) {
            output value = output_at(values, k++);
            if (pl->style == MAGNITUDE) value.real = hypot(value.real, value.imaginary);
            const bool has_two = pl->style == BOTH_PARTS;
            add_sample(pl, column << has_two, (sample){row, value.real});
            if (has_two) add_sample(pl, 2 * column + 1, (sample){row, value.imaginary});
        }
    }
    return true;
}

/* ---- The figure ---- */

/* In samples, or as an index if the axis is not one of time. */
static int64_t position_of(const problem *p, int64_t row)
{
    if (p->series == LAGS) return span_of_row(p, row).lag;
    if (p->series != NO_SERIES) return span_of_row(p, row).start;
    return problem_inputs(p) > 0 && problem_keeps_axis_0(p) ? span_first(p->spans) + row : row;
}

/* Gives the length of one position along it. */
static double choose_x_axis(const problem *p, figure_axis *axis)
{
    const bool is_time =
        p->series != NO_SERIES || (problem_inputs(p) > 0 && problem_keeps_axis_0(p));
    if (!is_time || isnan(p->sample_rate)) {
        axis->label = p->series == LAGS ? "lag (samples)" : p->series ? "sample" : "index";
        return 1;
    }
    const int64_t rows = p->result.shape[0];
    const double reach =
        rows == 0 ? 0
                  : fmax(fabs((double)position_of(p, 0)), fabs((double)position_of(p, rows - 1))) /
                        p->sample_rate;

    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"ms", 1e-3}, {"µs", 1e-6}};

    const int unit = reach >= 1 ? 0 : reach >= 1e-3 ? 1 : 2;
    axis->label = cli_format("%s (%s)", p->series == LAGS ? "lag" : "time", units[unit].name);
    return 1 / (p->sample_rate * units[unit].seconds);
}

static const char *curve_label(const plot *pl, int curve)
{
    const problem *p = pl->problem;
    const bool has_two = pl->style == BOTH_PARTS;
    const char *part = curve % 2 ? "imaginary" : "real";
    if (p->result.rank == 1) return has_two ? part : NULL;
    if (result_column_names(p))
        return cli_format("%s%s%s", result_column_names(p)[curve >> has_two], has_two ? ", " : "",
                          has_two ? part : "");
    const bool is_channel = problem_inputs(p) > 0 && problem_source(p, 0)->is_recording;
    return cli_format("%s %d%s%s", is_channel ? "channel" : "column", curve >> has_two,
                      has_two ? ", " : "", has_two ? part : "");
}

/* An empty bin breaks the line. */
static bool trace(const plot *pl, int curve, double step, figure_series *out)
{
    const problem *p = pl->problem;
    double *x = cli_alloc((int64_t)2 * BINS, sizeof *x),
           *y = cli_alloc((int64_t)2 * BINS, sizeof *y);
    if (!x || !y) return false;
    int64_t count = 0;
    for (int64_t k = 0; k << pl->bin_bits < p->result.shape[0]; k++) {
        const bin *b = &pl->bins[curve][k];
        const sample gap = {k << pl->bin_bits, NAN};
        const bool rises = b->least.row < b->greatest.row;
        const sample ends[] = {rises ? b->least : b->greatest, rises ? b->greatest : b->least};
        for (int end = 0; end < (b->is_filled && ends[0].row != ends[1].row ? 2 : 1); end++) {
            const sample s = b->is_filled ? ends[end] : gap;
            x[count] = step * (double)position_of(p, s.row);
            y[count++] = as_shown(pl, s.value);
        }
    }
    *out = (figure_series){curve_label(pl, curve), x, y, count, .dots = p->series == ANNOTATIONS};
    return true;
}

static const char *title_of(const problem *p, const char *verb)
{
    if (problem_inputs(p) == 0) return cli_format("%s of the merged states", verb);
    const char *name = input_short_name(problem_source(p, 0)->name);
    return p->series == BLOCKS ? cli_format("%s of %s, in blocks of %" PRId64, verb, name, p->block)
                               : cli_format("%s of %s", verb, name);
}

static bool draw_curves(const plot *pl, const char *quantity, figure *out)
{
    figure_series *curves = cli_alloc(pl->curve_count, sizeof *curves);
    if (!curves) return false;
    out->y.label = quantity;
    out->series = curves;
    out->series_count = pl->curve_count;
    const double step = choose_x_axis(pl->problem, &out->x);
    for (int curve = 0; curve < pl->curve_count; curve++)
        if (!trace(pl, curve, step, &curves[curve])) return false;
    return true;
}

static bool draw_map(const plot *pl, const char *quantity, figure *out)
{
    const int64_t rows = pl->problem->result.shape[0], columns = pl->problem->result.shape[1];
    if (rows == 0) return cli_fail("the result has no values, so it makes no map");
    out->image = pentad_matrix(pl->cells.bytes, PENTAD_FLOAT64, rows, columns);
    out->x = (figure_axis){.label = "column", .low = -0.5, .high = (double)columns - 0.5};
    out->y = (figure_axis){.label = "row", .low = -0.5, .high = (double)rows - 0.5};
    out->y_down = true;
    out->value.label = quantity;
    return true;
}

bool plot_finish(plot *pl, figure *out)
{
    const char *verb = pentad_reduce_operation_name(pl->problem->options.operation);
    const char *quantity = pl->style == DECIBELS    ? cli_format("%s (dB relative to 1)", verb)
                           : pl->style == MAGNITUDE ? cli_format("|%s|", verb)
                                                    : verb;
    *out = (figure){.title = title_of(pl->problem, verb)};
    if (!(pl->curve_count ? draw_curves : draw_map)(pl, quantity, out)) return false;
    if (pl->unseen > 0)
        report_note("the plot leaves out %s that %s %snot finite", cli_counted(pl->unseen, "value"),
                    pl->unseen == 1 ? "is" : "are", pl->style == DECIBELS ? "zero or " : "");
    return true;
}
