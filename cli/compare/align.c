/* Pairs off the values of two arrays that were saved in different ways. */
#include "compare/align.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "report.h"

enum {
    MOST_UNNAMED_COLUMNS = 8, /* Beyond these a table without a header is a grid. */
    ROWS_TO_JUDGE_BY = 1000
};

static int64_t count_of(const side *s)
{
    return pentad_array_count(&s->array);
}

/* ---- Complex values ---- */

static bool pair_up(side *real, const side *other)
{
    pentad_array *a = &real->array;
    if (count_of(real) != 2 * count_of(other))
        return cli_fail("%s: is real %s, and %s is complex %s; save both parts of each value",
                        real->name, cli_shape_text(a), other->name, cli_shape_text(&other->array));
    if (a->type != PENTAD_FLOAT32 && !cli_array_as(a, PENTAD_FLOAT64, a)) return false;
    report_note("%s: each two numbers were taken as a real and an imaginary part", real->name);
    *a =
        pentad_array_view(a->data, a->type == PENTAD_FLOAT32 ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128,
                          other->array.rank, other->array.shape);
    real->headings = NULL;
    real->table = NULL;
    real->exact = NULL;
    real->integer_columns = 0;
    return true;
}

/* ---- Columns ---- */

static const char *column_list(const side *s, const int *columns, int count, bool chosen)
{
    const char *list = "";
    for (int column = 0; column < s->array.shape[1]; column++) {
        bool is_listed = !chosen;
        for (int k = 0; k < count; k++)
            if (columns[k] == column) is_listed = chosen;
        if (is_listed)
            list = cli_format("%s%s%s", list, *list ? ", " : "",
                              s->headings ? s->headings[column] : cli_format("%d", column));
    }
    return list;
}

static bool take_columns(side *s, const int *columns, int count, const char *why)
{
    if (count < s->array.shape[1])
        report_note(
            "%s: only column%s %s compared, %s; not %s", s->name, count == 1 ? "" : "s",
            cli_format("%s %s", column_list(s, columns, count, true), count == 1 ? "is" : "are"),
            why, column_list(s, columns, count, false));
    return side_take_columns(s, columns, count);
}

/* Gives how many headings the two share. Each is used once. */
static int match_headings(const side *mine, const side *right, int *in_mine, int *in_right)
{
    int count = 0;
    uint32_t used = 0;
    for (int r = 0; r < right->array.shape[1]; r++)
        for (int m = 0; m < mine->array.shape[1]; m++) {
            if (used >> m & 1 || !table_names_match(mine->headings[m], right->headings[r]))
                continue;
            used |= 1U << m;
            in_mine[count] = m;
            in_right[count++] = r;
            break;
        }
    return count;
}

/* Signs do not count, since a wrong one is among the faults to be found. */
static double misfit(const side *narrow, const side *wide, int first)
{
    const int64_t rows = narrow->array.shape[0], width = narrow->array.shape[1];
    double sum = 0;
    for (int64_t row = 0; row < rows && row < ROWS_TO_JUDGE_BY; row++)
        for (int k = 0; k < width; k++) {
            const double a = magnitude(side_value(narrow, row * width + k));
            const double b = magnitude(side_value(wide, row * wide->array.shape[1] + first + k));
            sum += a == b ? 0 : fmin(fabs(a - b) / (a + b), 1);
        }
    return sum;
}

static bool take_best_columns(const side *narrow, side *wide)
{
    const int count = (int)narrow->array.shape[1];
    int best = 0, columns[MOST_COLUMNS];
    for (int first = 1; first + count <= wide->array.shape[1]; first++)
        if (misfit(narrow, wide, first) < 0.9 * misfit(narrow, wide, best)) best = first;
    for (int k = 0; k < count; k++) columns[k] = best + k;
    return take_columns(wide, columns, count, "as the best fit");
}

/* The width of a table of so many rows that holds the values, or 0. */
static int64_t width_as_table(const side *s, int64_t rows)
{
    const pentad_array *a = &s->array;
    const bool fits = a->rank == 1 ? a->shape[0] % rows == 0 : a->rank == 2 && a->shape[0] == rows;
    const int64_t width = fits ? count_of(s) / rows : 0;
    return width <= (s->headings ? MOST_COLUMNS : MOST_UNNAMED_COLUMNS) ? width : 0;
}

/* For tables with the same rows, whose columns are in another order or not all there. */
static bool align_columns(side *mine, side *right)
{
    const pentad_array *model = right->array.rank == 2 ? &right->array : &mine->array;
    const int64_t rows = model->rank == 2 ? model->shape[0] : 0;
    const int64_t mine_width = rows ? width_as_table(mine, rows) : 0;
    const int64_t right_width = rows ? width_as_table(right, rows) : 0;
    if (!mine_width || !right_width) return true;

    int in_mine[MOST_COLUMNS], in_right[MOST_COLUMNS];
    const int shared =
        mine->headings && right->headings ? match_headings(mine, right, in_mine, in_right) : 0;
    bool is_in_order = mine_width == right_width;
    for (int k = 0; k < shared; k++) is_in_order &= in_mine[k] == in_right[k];
    if (is_in_order) return true;

    mine->array = pentad_matrix(mine->array.data, mine->array.type, rows, mine_width);
    right->array = pentad_matrix(right->array.data, right->array.type, rows, right_width);
    if (shared == 0)
        return mine_width < right_width ? take_best_columns(mine, right)
                                        : take_best_columns(right, mine);
    if (shared == mine_width && shared == right_width)
        report_note("%s: its columns were put in the order of %s", mine->name, right->name);
    return take_columns(mine, in_mine, shared, "by name") &&
           take_columns(right, in_right, shared, "by name");
}

/* ---- Shapes ---- */

static pentad_array squeezed(const pentad_array *a)
{
    pentad_array out = {.type = a->type};
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] != 1) out.shape[out.rank++] = a->shape[axis];
    return out;
}

static void reshape(side *s, const side *model)
{
    const pentad_array from = squeezed(&s->array), to = squeezed(&model->array);
    if (from.rank > 1 && memcmp(from.shape, to.shape, sizeof to.shape) != 0)
        report_note("%s: has the shape %s, and its values were taken in order as %s", s->name,
                    cli_shape_text(&s->array), cli_shape_text(&model->array));
    if (model->array.rank != 2 || s->array.shape[1] != model->array.shape[1]) s->headings = NULL;
    s->array =
        pentad_array_view(s->array.data, s->array.type, model->array.rank, model->array.shape);
}

bool sides_align(side *mine, side *right)
{
    const bool is_complex = pentad_type_is_complex(mine->array.type);
    if (is_complex != pentad_type_is_complex(right->array.type) &&
        !(is_complex ? pair_up(right, mine) : pair_up(mine, right)))
        return false;
    if (!align_columns(mine, right)) return false;
    if (count_of(mine) != count_of(right)) {
        const bool is_slip =
            count_of(mine) == 2 * count_of(right) || 2 * count_of(mine) == count_of(right);
        return cli_fail("%s: has the shape %s, and %s has %s; %s", mine->name,
                        cli_shape_text(&mine->array), right->name, cli_shape_text(&right->array),
                        is_slip ? "one has half the values, so check the type and each sizeof"
                                : "they must have equally many values");
    }

    const bool right_is_list = squeezed(&right->array).rank <= 1;
    if (right_is_list && squeezed(&mine->array).rank > 1)
        reshape(right, mine);
    else if (right_is_list && right->table) /* A lone column has no use for a second index. */
        right->array = pentad_vector(right->array.data, right->array.type, count_of(right));
    if (right->array.rank != 2) right->headings = NULL;
    reshape(mine, right);
    return true;
}
