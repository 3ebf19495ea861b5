#include "compare/map.h"

#include <inttypes.h>

#include "arena.h"
#include "compare/lattice.h"
#include "report.h"

enum { PICTURE_SIDE = 480, TEXT_WIDTH = 72, TEXT_HEIGHT = 17, TEXT_FOLD = 64, PICTURE_FOLD = 32 };

/* A grid shows its last two axes, with the others on top of each other. A list is folded. */
typedef struct sheet {
    int64_t rows, columns;
    int64_t depth; /* Values at each place: a table's components. */
    bool is_folded, is_stacked;
    const char *noun;      /* Of a folded list's items. */
    int64_t down, across;  /* Rows and columns in a cell, */
    int64_t height, width; /* and the cells. */
} sheet;

static int64_t parts_of(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* Powers of two keep a tile's edge in one place, from cell to cell. */
static int64_t cell_size(int64_t count, int64_t most_cells)
{
    int64_t size = 1;
    while (parts_of(count, size) > most_cells) size *= 2;
    return size;
}

static sheet sheet_of(const comparison *c, int64_t most_height, int64_t most_width)
{
    const lattice l = lattice_of(c);
    sheet s = {.depth = c->is_table ? c->column_count : 1, .is_folded = l.places < 2};
    const int64_t places = c->count / s.depth;
    if (s.is_folded) {
        /* Lines of text are not merged, so that a mark stands for one run of the list. */
        const bool is_text = most_height == TEXT_HEIGHT;
        s.columns = is_text ? TEXT_FOLD : PICTURE_FOLD;
        while (parts_of(places, s.columns) > (is_text ? most_height : s.columns)) s.columns *= 2;
        if (s.columns > places) s.columns = places;
        s.rows = parts_of(places, s.columns);
        s.noun = c->is_table ? "row" : "value";
    } else {
        s.rows = l.shape[l.places - 2];
        s.columns = l.shape[l.places - 1];
        s.is_stacked = l.places > 2;
    }
    s.down = cell_size(s.rows, most_height);
    s.across = cell_size(s.columns, most_width);
    s.height = parts_of(s.rows, s.down);
    s.width = parts_of(s.columns, s.across);
    return s;
}

/* Gives `add` each run of values that share a cell. */
static void fill_cells(const comparison *c, const sheet *s, void *cells,
                       void (*add)(const comparison *c, int64_t first, int64_t end, void *cells,
                                   int64_t cell))
{
    const int64_t line = s->columns * s->depth, run = s->across * s->depth;
    for (int64_t start = 0; start < c->count; start += line) {
        const int64_t end = start + line < c->count ? start + line : c->count;
        int64_t cell = start / line % s->rows / s->down * s->width;
        for (int64_t at = start; at < end; at += run)
            add(c, at, at + run < end ? at + run : end, cells, cell++);
    }
}

/* ---- The picture ---- */

static double shown_error(const comparison *c, int64_t at)
{
    const double error = comparison_error(c, at);
    return c->is_whole || error == 0 ? error : error / comparison_size(c, at);
}

static void keep_largest(const comparison *c, int64_t first, int64_t end, void *cells, int64_t cell)
{
    double *largest = (double *)cells + cell;
    for (int64_t at = first; at < end; at++) *largest = fmax(*largest, shown_error(c, at));
}

bool error_map_figure(const comparison *c, figure *out)
{
    const sheet s = sheet_of(c, PICTURE_SIDE, PICTURE_SIDE);
    *out = (figure){.colors = FIGURE_INFERNO, .y_down = true};
    if (!cli_array(PENTAD_FLOAT64, 2, (int64_t[]){s.height, s.width}, &out->image)) return false;
    double *errors = out->image.data;
    for (int64_t cell = 0; cell < s.height * s.width; cell++) errors[cell] = NAN;
    fill_cells(c, &s, errors, keep_largest);

    /* Black is right, and the least wrong value is well clear of it. */
    const double allowed = c->is_whole ? 1 : fmax(c->rounding, c->tolerance);
    const double largest = c->is_whole ? c->largest_error : c->largest_relative_error;
    const double high = c->not_finite > 0 ? fmax(largest, 1) : fmax(largest, allowed);
    const double low = c->wrong > 0 ? allowed * fmin(0.3, pow(allowed / high, 0.3))
                                    : fmax(epsilon_of(c->precision), allowed * 1e-6) / 10;
    out->value = (figure_axis){c->is_whole ? "error" : "relative error", low, fmin(high, 1e30),
                               .logarithmic = true};
    out->title = cli_format("%s: %" PRId64 " of %s wrong", input_short_name(c->mine.name), c->wrong,
                            cli_counted(c->count, "value"));
    out->x =
        (figure_axis){s.is_folded ? cli_format("%s, from the start of its line", s.noun) : "column",
                      -0.5, (double)(s.width * s.across) - 0.5, false};
    out->y = (figure_axis){s.is_folded    ? cli_format("line of %s", cli_counted(s.columns, s.noun))
                           : s.is_stacked ? "row (the worst of all planes)"
                                          : "row",
                           -0.5, (double)(s.height * s.down) - 0.5, false};
    return true;
}

/* ---- The text ---- */

static void note_states(const comparison *c, int64_t first, int64_t end, void *cells, int64_t cell)
{
    for (int64_t at = first; at < end; at++) ((uint8_t *)cells)[cell] |= 1U << c->states[at];
}

static char glyph_of(uint8_t states)
{
    if (states == 0) return '\0';
    if (!(states >> VALUE_WRONG & 1)) return '.';
    return states >> VALUE_RIGHT & 1 ? '+' : '#';
}

bool error_map_report(const comparison *c)
{
    const sheet s = sheet_of(c, TEXT_HEIGHT, TEXT_WIDTH);
    uint8_t *cells = cli_alloc(s.height * s.width, 1);
    if (!cells) return false;
    fill_cells(c, &s, cells, note_states);

    bool has_shape = false;
    for (int64_t cell = 0; cell < s.height * s.width; cell++)
        has_shape |= cells[cell] && glyph_of(cells[cell]) != '#';
    if (!has_shape) return true;

    report_line("map of %s%s (# wrong, + partly wrong, . right):",
                s.is_folded ? cli_format("the %ss, folded", s.noun) : "rows and columns",
                s.is_stacked ? ", all planes together" : "");
    for (int64_t row = 0; row < s.height; row++) {
        char line[TEXT_WIDTH + 1] = {0};
        for (int64_t k = 0; k < s.width; k++) line[k] = glyph_of(cells[row * s.width + k]);
        report_line("  %9" PRId64 " %s", row * s.down * (s.is_folded ? s.columns : 1), line);
    }
    return true;
}
