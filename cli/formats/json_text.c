#include "formats/json_text.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "arena.h"
#include "error.h"
#include "formats/element.h"
#include "formats/number_forms.h"
#include "formats/number_reader.h"
#include "formats/number_writer.h"
#include "formats/table_cells.h"
#include "formats/text.h"

static void put_bytes(json_text *text, const char *bytes, size_t length)
{
    if (text->failed) return;
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 1;
        char *larger = cli_resize(text->bytes, (int64_t)text->capacity, 1);
        text->failed = !larger;
        if (!larger) return;
        text->bytes = larger;
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void json_text_put(json_text *text, const char *raw)
{
    put_bytes(text, raw, strlen(raw));
}

void json_text_put_string(json_text *text, table_text string)
{
    json_text_put(text, "\"");
    const char *plain = string.start, *end = text_end(string);
    for (const char *at = plain; at < end;) {
        const int length = utf8_length(at, end);
        if (length > 0 && (uint8_t)*at >= ' ' && *at != '"' && *at != '\\') {
            at += length;
            continue;
        }
        char escape[8] = {'\\', *at};
        if (*at != '"' && *at != '\\')
            snprintf(escape, sizeof escape, "\\u%04x", length > 0 ? (uint8_t)*at : 0xfffdU);
        put_bytes(text, plain, (size_t)(at - plain));
        json_text_put(text, escape);
        plain = ++at;
    }
    put_bytes(text, plain, (size_t)(end - plain));
    json_text_put(text, "\"");
}

void json_text_put_real(json_text *text, double value, pentad_type type)
{
    char number[NUMBER_TEXT_SIZE];
    if (isfinite(value))
        put_bytes(text, number, (size_t)(number_put_real(number, value, type) - number));
    else
        json_text_put(text, "null");
}

/* ---- Rows of a table ---- */

static bool read_number(table_text cell, parsed_number *out)
{
    return number_parse(cell, out) || number_parse_grouped(cell, out);
}

/* Whether the cell is a number that survives as a float64, and not a code made of digits. */
static bool read_plain_number(table_text cell, bool has_decimal_commas, double *value)
{
    parsed_number number;
    if (!(has_decimal_commas ? read_number : number_parse)(cell, &number) || number.overflowed ||
        text_has_any(cell, "xXdD") || (number.mark == ',' && !has_decimal_commas))
        return false;
    *value = number.value;
    if (!isfinite(number.value)) return isnan(number.value);
    const bool is_padded = cell.length > 1 && cell.start[0] == '0' && ascii_is_digit(cell.start[1]);
    return !is_padded && ascii_lower(text_end(cell)[-1]) != 'f' &&
           (number.mark || fabs(number.value) < 0x1p53 || text_has_any(cell, "+-"));
}

static bool holds_plain_numbers(const table *t, int column)
{
    const bool has_decimal_commas = table_column_has_decimal_commas(t, column);
    bool has_one = false;
    for (int64_t row = 0; row < table_rows(t); row++) {
        const table_text cell = table_stored_cell(t, row, column);
        double value;
        if (table_text_is_missing(cell)) continue;
        if (!read_plain_number(cell, has_decimal_commas, &value)) return false;
        has_one = true;
    }
    return has_one;
}

/* `taken` has the keys so far, each with the last number that was tried after it. */
static const char *distinct_key(json_t *taken, int column, const char *heading)
{
    if (!heading || !*heading) heading = cli_format("column%d", column + 1);
    const char *key = heading;
    json_t *number = json_object_get(taken, heading);
    while (json_object_get(taken, key)) {
        json_integer_set(number, json_integer_value(number) + 1);
        key = cli_format("%s_%lld", heading, (long long)json_integer_value(number));
        if (!*key) return NULL;
    }
    return json_object_set_new_nocheck(taken, key, json_integer(1)) == 0 ? key : NULL;
}

static bool find_keys(const json_members *members)
{
    const table_content *content = members->content;
    json_t *taken = json_object();
    bool ok = true;
    for (int k = 0; ok && k < members->count; k++) {
        const char *heading = k < members->kept_count
                                  ? table_heading(content->kept, k - content->kept->hidden)
                                  : content->columns[k - members->kept_count].heading;
        members->keys[k] = distinct_key(taken, k, heading);
        ok = members->keys[k] != NULL;
    }
    json_decref(taken);
    return ok || cli_fail("no memory for the names of a table's columns");
}

bool json_members_plan(const table_content *content, json_members *out)
{
    const table *kept = content->kept;
    const int kept_count = kept ? kept->hidden + kept->columns : 0;
    const int count = kept_count + content->column_count;
    *out = (json_members){content, (const char **)cli_alloc(count, sizeof *out->keys),
                          cli_alloc(kept_count, sizeof *out->is_numeric), count, kept_count};
    if (!out->keys || !out->is_numeric) return false;
    for (int k = 0; k < kept_count; k++)
        out->is_numeric[k] = holds_plain_numbers(kept, k - kept->hidden);
    return find_keys(out);
}

static void put_kept(json_text *text, table_text cell, bool is_numeric)
{
    parsed_number number;
    if (!is_numeric)
        json_text_put_string(text, cell);
    else
        json_text_put_real(text, read_number(cell, &number) ? number.value : NAN, PENTAD_FLOAT64);
}

static void put_integer(json_text *text, const table_column *column, int64_t value)
{
    char digits[NUMBER_TEXT_SIZE];
    table_text string = {digits, 0};
    if (column->labels) {
        if (value >= 0 && column->labels[value]) string = text_of(column->labels[value]);
    } else if (column->spell) {
        string.length = column->spell(value, column->form, digits);
    } else if (column->hexadecimal) {
        string.length = (size_t)snprintf(digits, sizeof digits, "0x%016" PRIx64, (uint64_t)value);
    } else {
        snprintf(digits, sizeof digits, "%" PRId64, value);
        json_text_put(text, digits);
        return;
    }
    if (string.length > 0)
        json_text_put_string(text, string);
    else
        json_text_put(text, "null");
}

static void put_new(json_text *text, const table_column *column, int64_t row)
{
    const pentad_array *values = &column->values;
    const int64_t offset = row * values->strides[0];
    if (column->missing && column->missing[row])
        json_text_put(text, "null");
    else if (pentad_type_is_integer(values->type))
        put_integer(text, column, element_integer(values, offset));
    else
        json_text_put_real(text, element_real(values, offset), values->type);
}

void json_text_put_members(json_text *text, const json_members *members, int64_t row)
{
    const table *kept = members->content->kept;
    for (int k = 0; k < members->count; k++) {
        if (k > 0) json_text_put(text, ",");
        json_text_put_string(text, text_of(members->keys[k]));
        json_text_put(text, ":");
        if (k < members->kept_count)
            put_kept(text, table_cell(kept, row, k - kept->hidden), members->is_numeric[k]);
        else
            put_new(text, &members->content->columns[k - members->kept_count], row);
    }
}
