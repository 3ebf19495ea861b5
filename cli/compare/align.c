/* Pairs off the values of two arrays that were saved in different ways. */
#include "compare/align.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "report.h"

enum { ROWS_TO_JUDGE_BY = 1000 };

static int64_t count_of(const side *s)
{
    return pentad_array_count(&s->array);
}

/* ---- Complex values ---- */

static bool pair_up(side *real, const side *other)
{
    pentad_array *a = &real->array;
    if (count_of(real) != 2 * count_of(other))
        return cli_fail("%s: is real %s, and %s is complex %s; save both parts of each value, or "
                        "compare with a real result, such as an envelope",
                        real->name, cli_shape_text(a), other->name, cli_shape_text(&other->array));
    if (a->type != PENTAD_FLOAT32 && !cli_array_as(a, PENTAD_FLOAT64, a)) return false;
    report_note("%s: each two numbers were taken as a real and an imaginary part", real->name);
    *a =
        pentad_array_view(a->data, a->type == PENTAD_FLOAT32 ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128,
                          other->array.rank, other->array.shape);
    real->headings = NULL;
    real->table = NULL;
    real->exact = NULL;
    real->is_integer = NULL;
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
            list = cli_joined(list, ", ",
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
    s->columns_left_out = (int)s->array.shape[1] - count;
    return side_take_columns(s, columns, count);
}

/* Gives how many headings the two share. Each is used once. */
static int match_headings(const side *mine, const side *right, int *in_mine, int *in_right)
{
    int count = 0;
    uint64_t used = 0;
    for (int r = 0; r < right->array.shape[1]; r++)
        for (int m = 0; m < mine->array.shape[1]; m++) {
            if (used >> m & 1 || !table_names_match(mine->headings[m], right->headings[r]))
                continue;
            used |= UINT64_C(1) << m;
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
    const bool is_grid =
        !wide->headings && count > 4 && wide->array.shape[0] <= 2 * wide->array.shape[1];
    if (is_grid) return true;
    int best = 0, columns[MOST_COLUMNS];
    for (int first = 1; first + count <= wide->array.shape[1]; first++)
        if (misfit(narrow, wide, first) < 0.9 * misfit(narrow, wide, best)) best = first;
    for (int k = 0; k < count; k++) columns[k] = best + k;
    return take_columns(wide, columns, count, "as the best fit");
}

/* A float4 has room for a mass or for nothing, where Pentad's columns have something else. */
static bool has_spare_last_column(const side *mine, const side *right)
{
    const int64_t rows = mine->array.shape[0], width = mine->array.shape[1];
    const int64_t right_width = right->array.shape[1];
    if (mine->headings || !right->headings || right->table || rows < 2 ||
        (width != 4 && width != 7))
        return false;
    bool is_constant = true, is_mass = true, right_varies = false;
    for (int64_t row = 0; row < rows; row++) {
        const double complex last = side_value(mine, (row + 1) * width - 1);
        const double complex first = side_value(right, row * right_width);
        is_constant &= last == side_value(mine, width - 1);
        is_mass &= magnitude(last - first) <= 1e-4 * magnitude(first);
        right_varies |=
            side_value(right, (row + 1) * right_width - 1) != side_value(right, right_width - 1);
    }
    /* A result that was never written is constant too. */
    return right_varies && (is_mass || is_constant) &&
           side_value(mine, 0) != side_value(mine, width - 1);
}

static bool drop_columns(side *s, int first, int end, const char *why)
{
    int *columns = cli_alloc(s->array.shape[1], sizeof *columns), count = 0;
    for (int k = 0; columns && k < s->array.shape[1]; k++)
        if (k < first || k >= end) columns[count++] = k;
    report_note("%s: %s, and not compared", s->name, why);
    return columns && side_take_columns(s, columns, count);
}

/* Whether the first column counts the rows, from 0 or 1. */
static bool is_numbered(const side *s)
{
    const pentad_array *a = &s->array;
    if (a->rank != 2 || a->shape[0] < 3 || a->shape[1] < 2) return false;
    const double start = side_value(s, 0) == 1;
    for (int64_t row = 0; row < a->shape[0]; row++)
        if (side_value(s, row * a->shape[1]) != start + (double)row) return false;
    return true;
}

/* Programs print "i value", "i x y z" or "i j value". */
static bool drop_indices(side *mine, const side *right)
{
    const int64_t rows = mine->array.shape[0], width = mine->array.shape[1];
    if (!mine->table || mine->array.rank != 2 || width < 2) return true;
    const int values =
        pentad_type_is_complex(right->array.type) && !pentad_type_is_complex(mine->array.type) ? 2
                                                                                               : 1;
    const int indices = (int)width - values;
    bool are_indices =
        rows == count_of(right) && rows > 2 && indices > 1 && indices == right->array.rank;
    for (int k = 0; are_indices && k < indices; k++) are_indices = side_is_integer_at(mine, k);
    if (are_indices)
        return drop_columns(mine, 0, indices, "the first columns are taken for indices");

    /* Of equally many values, a first column that only seems an index may be a wrong one. */
    const bool is_spare =
        count_of(mine) != values * count_of(right) || (right->headings && !right->table);
    return !is_spare || !is_numbered(mine) || is_numbered(right) ||
           drop_columns(mine, 0, 1, "the first column is taken for the row's number");
}

/* The width of a table of so many rows that holds the values, or 0. */
static int64_t width_as_table(const side *s, int64_t rows)
{
    const pentad_array *a = &s->array;
    const bool fits = a->rank == 1 ? a->shape[0] % rows == 0 : a->rank == 2 && a->shape[0] == rows;
    const int64_t width = fits ? count_of(s) / rows : 0;
    return width <= (s->headings ? MOST_COLUMNS : MOST_UNNAMED_COLUMNS) ? width : 0;
}

/* A column of ***** or the like, where the other side has numbers, is a wrong answer. */
static bool check_text_columns(const side *s, const side *other, int64_t other_width)
{
    for (int column = 0; s->table && column < table_columns(s->table); column++) {
        if (table_column_seems_numeric(s->table, column)) continue;
        const bool has_names = s->headings && other->headings;
        bool is_needed = !has_names && column > 0 && table_columns(s->table) <= other_width;
        for (int k = 0; has_names && k < other_width; k++)
            is_needed |= table_names_match(table_heading(s->table, column), other->headings[k]);
        if (is_needed)
            return cli_fail("%s: column %d holds no numbers, where %s has some", s->name,
                            column + 1, other->name);
    }
    return true;
}

/* For tables with the same rows, whose columns are in another order or not all there. */
static bool align_columns(side *mine, side *right)
{
    const pentad_array *model = right->array.rank == 2 ? &right->array : &mine->array;
    const int64_t rows = model->rank == 2 ? model->shape[0] : 0;
    int64_t mine_width = rows ? width_as_table(mine, rows) : 0;
    const int64_t right_width = rows ? width_as_table(right, rows) : 0;
    if (!mine_width || !right_width) return true;
    if (!check_text_columns(mine, right, right_width) ||
        !check_text_columns(right, mine, mine_width))
        return false;

    side as_table = *mine;
    as_table.array = pentad_matrix(mine->array.data, mine->array.type, rows, mine_width);
    if (right->array.rank == 2 && has_spare_last_column(&as_table, right)) {
        *mine = as_table;
        mine_width--;
        if (!drop_columns(mine, (int)mine_width, (int)mine_width + 1,
                          "the last column is taken for a mass or for padding"))
            return false;
    }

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
    if (shared < mine_width && shared < right_width)
        return cli_fail("%s: has %s, where %s has %s; rename those columns, or leave them out",
                        mine->name, column_list(mine, in_mine, shared, false), right->name,
                        column_list(right, in_right, shared, false));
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

static const char *advice_on_counts(const side *mine, const side *right)
{
    int64_t with_halo = 1;
    for (int axis = 0; axis < right->array.rank; axis++) with_halo *= right->array.shape[axis] + 2;
    if (right->array.rank > 0 && count_of(mine) == with_halo) return "save yours without its halo";
    for (int64_t times = 2; times <= 8 && !mine->table; times *= 2)
        if (count_of(mine) == times * count_of(right) || times * count_of(mine) == count_of(right))
            return cli_format("one has %d times the values, so check the type and each sizeof",
                              (int)times);
    return "they must have equally many values";
}

bool sides_align(side *mine, side *right)
{
    if (!drop_indices(mine, right)) return false;
    const bool is_complex = pentad_type_is_complex(mine->array.type);
    if (is_complex != pentad_type_is_complex(right->array.type) &&
        !(is_complex ? pair_up(right, mine) : pair_up(mine, right)))
        return false;
    if (!align_columns(mine, right)) return false;
    if (count_of(mine) != count_of(right))
        return cli_fail("%s: has the shape %s, and %s has %s; %s", mine->name,
                        cli_shape_text(&mine->array), right->name, cli_shape_text(&right->array),
                        advice_on_counts(mine, right));

    const bool right_is_list = squeezed(&right->array).rank <= 1;
    if (right_is_list && squeezed(&mine->array).rank > 1)
        reshape(right, mine);
    else if (right_is_list && right->table) /* A lone column has no use for a second index. */
        right->array = pentad_vector(right->array.data, right->array.type, count_of(right));
    if (right->array.rank != 2) right->headings = NULL;
    reshape(mine, right);
    return true;
}
