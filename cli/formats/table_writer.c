#include "formats/table_writer.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "error.h"
#include "formats/element.h"
#include "formats/number_forms.h"
#include "formats/number_writer.h"
#include "formats/table_cells.h"
#include "formats/table_formula.h"
#include "report.h"
#include "team.h"

enum { PART_ROWS = 1 << 12, ROWS_FOR_THREADS = 1 << 17 };

/* Gathers small pieces, since a call to stdio for each would take most of the time. */
typedef struct writer {
    FILE *stream;
    char separator;
    bool is_on_terminal;
    int cells; /* So far in this row. */
    bool disarmed_formula;
    size_t filled;
    char block[1 << 15];
} writer;

static void flush(writer *w)
{
    fwrite(w->block, 1, w->filled, w->stream);
    w->filled = 0;
}

static void put_byte(writer *w, char byte)
{
    if (w->filled == sizeof w->block) flush(w);
    w->block[w->filled++] = byte;
}

static void put_bytes(writer *w, table_text text)
{
    if (w->filled + text.length > sizeof w->block) flush(w);
    if (text.length > sizeof w->block) {
        fwrite(text.start, 1, text.length, w->stream);
        return;
    }
    memcpy(w->block + w->filled, text.start, text.length);
    w->filled += text.length;
}

/* Gives room for a number. */
static char *start_cell(writer *w)
{
    if (w->filled + 1 + NUMBER_TEXT_SIZE > sizeof w->block) flush(w);
    if (w->cells++ > 0) w->block[w->filled++] = w->separator;
    return w->block + w->filled;
}

static void end_row(writer *w)
{
    put_byte(w, '\n');
    w->cells = 0;
}

/* Any of the separators is quoted, so that no reader can mistake which one the file uses. */
static bool needs_quotes(const writer *w, table_text text)
{
    const char *content;
    if ((w->cells == 1 || w->separator == ' ') &&
        line_kind_at(text.start, text_end(text), &content) != LINE_CELLS)
        return true;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.start[i];
        if (c == w->separator || c == ',' || c == ';' || c == '|' || c == '"' || (uint8_t)c < ' ')
            return true;
    }
    return false;
}

/* An empty cell needs quotes where nothing else would show that it is there. */
static void put_empty(writer *w, bool alone)
{
    start_cell(w);
    if (w->separator != ' ' && !alone) return;
    put_byte(w, '"');
    put_byte(w, '"');
}

static void put_character(writer *w, char c)
{
    if (c == '"') put_byte(w, '"');
    put_byte(w, c);
}

/* A terminal would obey control characters. Only the white space among them is harmless. */
static void put_for_terminal(writer *w, table_text text)
{
    for (const char *at = text.start, *end = text_end(text); at < end;) {
        const int hidden = *at == '\t' || ascii_is_line_end(*at) ? 0 : text_control_length(at, end);
        put_character(w, (char)(hidden ? '?' : *at));
        at += hidden ? hidden : 1;
    }
}

static void put_text(writer *w, table_text text)
{
    if (text.length == 0) {
        put_empty(w, false);
        return;
    }
    start_cell(w);
    bool quoted = needs_quotes(w, text);
    if (quoted) put_byte(w, '"');
    if (formula_needs_guard(text)) {
        put_byte(w, FORMULA_GUARD);
        w->disarmed_formula = true;
    }
    if (w->is_on_terminal)
        put_for_terminal(w, text);
    else if (!quoted)
        put_bytes(w, text);
    else
        for (size_t i = 0; i < text.length; i++) put_character(w, text.start[i]);
    if (quoted) put_byte(w, '"');
}

/* New columns have decimal points, and one file must not mix the two marks. */
static void put_with_decimal_point(writer *w, table_text cell)
{
    char room[UNGROUPED_SIZE];
    const table_text number = number_ungrouped(cell, room);
    start_cell(w);
    for (size_t i = 0; i < number.length; i++)
        put_byte(w, (char)(number.start[i] == ',' ? '.' : number.start[i]));
}

static char *put_hexadecimal(char *out, uint64_t value)
{
    *out++ = '0';
    *out++ = 'x';
    for (int shift = 60; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[value >> shift & 15];
    return out;
}

static void put_element(writer *w, const pentad_array *array, int64_t offset, bool hexadecimal)
{
    char *out = start_cell(w);
    if (pentad_type_is_integer(array->type)) {
        int64_t value = element_integer(array, offset);
        bool negative = value < 0 && array->type != PENTAD_UINT64 && !hexadecimal;
        if (negative) *out++ = '-';
        uint64_t magnitude = negative ? 0 - (uint64_t)value : (uint64_t)value;
        out = hexadecimal ? put_hexadecimal(out, magnitude) : number_put_unsigned(out, magnitude);
    } else {
        out = number_put_real(out, element_real(array, offset), array->type);
    }
    w->filled = (size_t)(out - w->block);
}

static bool is_kept_heading(const table *kept, const char *heading)
{
    for (int k = 0; kept && table_has_header(kept) && k < kept->columns; k++)
        if (table_names_match(heading, table_heading(kept, k))) return true;
    return false;
}

static const char *kept_heading(const table *kept, int column)
{
    if (table_has_header(kept)) return table_heading(kept, column);
    return column < 0 ? "" : cli_format("column%d", column + 1);
}

/* A new column gets a number if a kept one has its name. */
static const char *new_heading(const table *kept, const char *heading)
{
    if (!heading) return "";
    const char *numbered = heading;
    for (int number = 2; is_kept_heading(kept, numbered); number++)
        numbered = cli_format("%s_%d", heading, number);
    if (numbered != heading)
        report_note("the input has a column \"%s\", so the new one is \"%s\"", heading, numbered);
    return numbered;
}

static void put_header(writer *w, const table_content *content)
{
    const table *kept = content->kept;
    bool wanted = content->column_count == 0 && kept && table_has_header(kept);
    bool fits_comment = !kept;
    for (int k = 0; k < content->column_count; k++) {
        const char *heading = content->columns[k].heading;
        wanted |= heading != NULL;
        fits_comment &= !heading || !strpbrk(heading, " \t\r\n");
    }
    if (!wanted) return;

    /* Programs that read bare numbers between spaces expect any header to be a comment. */
    if (w->separator == ' ' && fits_comment) fputs("# ", w->stream);
    for (int k = kept ? -kept->hidden : 0; kept && k < kept->columns; k++)
        put_text(w, text_of(kept_heading(kept, k)));
    for (int k = 0; k < content->column_count; k++)
        put_text(w, text_of(new_heading(kept, content->columns[k].heading)));
    end_row(w);
}

/* The text that a column's `labels` or `spell` give for a value. */
static table_text text_of_value(const table_column *column, int64_t value,
                                char spelled[NUMBER_TEXT_SIZE])
{
    if (column->spell) return (table_text){spelled, column->spell(value, column->form, spelled)};
    return text_of(value >= 0 && column->labels[value] ? column->labels[value] : "");
}

static void put_new_cell(writer *w, const table_column *column, int64_t row, bool alone)
{
    const int64_t offset = row * column->values.strides[0];
    if (column->missing && column->missing[row]) {
        put_empty(w, alone);
        return;
    }
    if (!column->labels && !column->spell) {
        put_element(w, &column->values, offset, column->hexadecimal);
        return;
    }
    char spelled[NUMBER_TEXT_SIZE];
    const table_text text =
        text_of_value(column, element_integer(&column->values, offset), spelled);
    if (text.length == 0) {
        put_empty(w, alone);
    } else if (column->labels) {
        put_text(w, text);
    } else {
        memcpy(start_cell(w), text.start, text.length);
        w->filled += text.length;
    }
}

static void put_row(writer *w, const table_content *content, const bool *decimal_commas,
                    int64_t row)
{
    const table *kept = content->kept;
    for (int k = 0; kept && k < kept->hidden + kept->columns; k++) {
        table_text cell = table_cell(kept, row, k - kept->hidden);
        if (decimal_commas[k] && cell.length)
            put_with_decimal_point(w, cell);
        else
            put_text(w, cell);
    }
    for (int k = 0; k < content->column_count; k++)
        put_new_cell(w, &content->columns[k], row, !kept && content->column_count == 1);
    end_row(w);
}

static bool has_disarmed_formula;

/* Once, though a table may be written in many pieces. */
static void note_disarmed_formula(void)
{
    if (!has_disarmed_formula)
        report_note("text that a spreadsheet would run as a formula is written with ' before it");
    has_disarmed_formula = true;
}

bool table_gather_notes(void)
{
    bool has_any = has_disarmed_formula;
    if (!team_any(&has_any)) return false;
    if (has_any) note_disarmed_formula();
    return true;
}

/* Each thread formats a part in memory, and the parts are written in order. */
static bool put_rows_on_threads(writer *whole, const table_content *content,
                                const bool *decimal_commas, int64_t rows)
{
    bool has_room = true;
    int write_error = 0;
    flush(whole);
#pragma omp parallel for ordered schedule(static, 1)
    for (int64_t first = 0; first < rows; first += PART_ROWS) {
        char *text = NULL;
        size_t length = 0;
        writer w = {.stream = open_memstream(&text, &length),
                    .separator = whole->separator,
                    .is_on_terminal = whole->is_on_terminal};
        bool is_whole = w.stream != NULL;
        if (is_whole) {
            for (int64_t row = first; row < first + PART_ROWS && row < rows; row++)
                put_row(&w, content, decimal_commas, row);
            flush(&w);
            is_whole = !ferror(w.stream);
            is_whole &= fclose(w.stream) == 0;
        }
#pragma omp ordered
        {
            has_room &= is_whole;
            if (has_room && fwrite(text, 1, length, whole->stream) < length) write_error = errno;
            whole->disarmed_formula |= w.disarmed_formula;
        }
        free(text);
    }
    if (write_error) errno = write_error; /* For whoever closes the stream, on this thread. */
    return has_room || cli_fail("no memory to write a table");
}

bool table_write(FILE *stream, char separator, const table_content *content)
{
    const table *kept = content->kept;
    int64_t rows = kept                    ? kept->rows
                   : content->column_count ? content->columns[0].values.shape[0]
                                           : 0;
    for (int k = 0; k < content->column_count; k++) {
        const pentad_array *values = &content->columns[k].values;
        if (values->rank != 1 || values->shape[0] != rows || pentad_type_is_complex(values->type))
            return cli_fail("column %d of a table to write is not one real number a row", k + 1);
    }
    int kept_count = kept ? kept->hidden + kept->columns : 0;
    bool *decimal_commas = cli_alloc(kept_count, sizeof *decimal_commas);
    if (!decimal_commas) return false;
    for (int k = 0; k < kept_count; k++)
        decimal_commas[k] = table_column_has_decimal_commas(kept, k - kept->hidden);

    writer w = {stream, separator, .is_on_terminal = stream == stdout && isatty(STDOUT_FILENO)};
    put_header(&w, content);
    if (rows < ROWS_FOR_THREADS || omp_get_max_threads() == 1)
        for (int64_t row = 0; row < rows; row++) put_row(&w, content, decimal_commas, row);
    else if (!put_rows_on_threads(&w, content, decimal_commas, rows))
        return false;
    flush(&w);
    if (w.disarmed_formula) note_disarmed_formula();
    return true;
}

bool table_write_array(FILE *stream, char separator, const pentad_array *array)
{
    if (array->rank > 2)
        return cli_fail("a table has two axes, and this result is %s; write it as .npy",
                        cli_shape_text(array));
    pentad_array real = *array;
    int parts = pentad_type_is_complex(array->type) ? 2 : 1;
    if (parts == 2) real.type = array->type == PENTAD_COMPLEX64 ? PENTAD_FLOAT32 : PENTAD_FLOAT64;
    for (int axis = array->rank; axis < 2; axis++) {
        real.shape[axis] = 1;
        real.strides[axis] = 0;
    }
    writer w = {.stream = stream, .separator = separator};
    for (int64_t row = 0; row < real.shape[0]; row++) {
        for (int64_t column = 0; column < real.shape[1]; column++) {
            int64_t offset = parts * (row * real.strides[0] + column * real.strides[1]);
            for (int part = 0; part < parts; part++) put_element(&w, &real, offset + part, false);
        }
        end_row(&w);
    }
    flush(&w);
    return true;
}
