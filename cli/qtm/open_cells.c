/* Finds out what kind of list of cells the operands are. */
#include <inttypes.h>
#include <string.h>

#include "formats/geojson.h"
#include "formats/text.h"
#include "paths.h"
#include "qtm/cell_rows.h"

/* ---- The command line ---- */

static bool seems_typed(const char *operand)
{
    struct stat status;
    if (path_look_up(operand, &status)) return false;
    const bool is_htm_name = strchr("NS", operand[0]) && operand[0] && ascii_is_digit(operand[1]);
    const char *digits = operand + is_htm_name;
    return ascii_is_digit(digits[0]) && !digits[strspn(digits, "0123456789abcdefABCDEFxXNS, ")];
}

static bool open_typed(const option_values *options, cell_rows *out)
{
    int64_t most = 0;
    for (int k = 0; option_operand(options, k); k++)
        most += (int64_t)strlen(option_operand(options, k)) + 1;
    const char **words = (const char **)cli_alloc(most, sizeof *words);
    if (!words) return false;
    out->file = (row_file){.name = "the command line", .columns = 1};
    for (int k = 0; option_operand(options, k); k++) {
        const char *rest = option_operand(options, k);
        while (rest) {
            const char *word = option_next_field(&rest, ',');
            word += strspn(word, " ");
            if (*word) words[out->file.count++] = word;
        }
    }
    out->words = words;
    out->are_typed = true;
    return true;
}

/* ---- GeoJSON ---- */

/* Other programs drop the collection's record and the features' ids, but keep the properties. */
static const char *find_id_property(const geojson_file *file, qtm_record *record)
{
    json_t *properties = json_object_get(json_array_get(file->features, 0), "properties");
    const char *found = NULL;
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at)) {
        qtm_record its;
        if (!qtm_record_from_heading(json_object_iter_key(at), &its)) continue;
        if (found) return NULL;
        found = json_object_iter_key(at);
        *record = its;
    }
    return found;
}

static bool open_geojson(const input_file *input, const char *column, cell_rows *out)
{
    geojson_file file;
    if (!geojson_read(input, &file)) return false;
    const int64_t count = (int64_t)json_array_size(file.features);
    out->file = (row_file){.name = file.name, .count = count, .columns = 1};
    if (column)
        qtm_record_from_heading(column, &out->record);
    else if (!qtm_record_from_json(json_object_get(file.first, "qtm"), &out->record)) {
        column = find_id_property(&file, &out->record);
        if (!column)
            return cli_fail("%s: no one property names cell ids; choose it with --column, or turn "
                            "polygons into cells with `pentad qtm cover`",
                            file.name);
    }
    if (column) return geojson_pick_property(&file, "--column", column, &column, &out->words);

    const char **words = (const char **)cli_alloc(count, sizeof *words);
    for (int64_t k = 0; words && k < count; k++) {
        const json_t *id = json_object_get(json_array_get(file.features, (size_t)k), "id");
        words[k] = json_is_string(id) ? json_string_value(id) : "";
    }
    out->words = words;
    return words != NULL;
}

/* ---- Files ---- */

/* HTM's names are no numbers, so the first of a bare list is taken for a header. */
static bool rescue_first_name(cell_rows *rows)
{
    const table *t = rows->file.table;
    const char *heading = t && table_columns(t) == 1 ? table_heading(t, 0) : NULL;
    if (!heading || !pentad_qtm_cell_from_text(heading, strlen(heading), PENTAD_QTM_IDS_HTM))
        return true;
    const char **words = (const char **)cli_alloc(++rows->file.count, sizeof *words);
    if (!words) return false;
    words[0] = heading;
    for (int64_t row = 0; row < table_rows(t); row++) {
        words[row + 1] = text_copy(table_cell(t, row, 0));
        if (!words[row + 1]) return false;
    }
    rows->file.table = NULL;
    rows->words = words;
    return true;
}

/* An empty cover or set is written as a header alone, whose last heading is that of the cells. */
static bool open_if_empty(const input_file *input, cell_rows *out)
{
    const char *start = (const char *)input->bytes, *end = memchr(start, '\n', input->size);
    if (!end || end + 1 != start + input->size) return false;
    const char *last = end;
    while (last > start && !strchr(",\t ", last[-1])) last--;
    if (!qtm_record_from_heading(text_copy(text_between(last, end)), &out->record)) return false;
    static const char *const no_words[] = {NULL};
    out->file = (row_file){.name = input->name, .columns = 1};
    out->words = no_words;
    return true;
}

bool cell_rows_open_file(const char *path, const char *column, cell_rows *out)
{
    *out = (cell_rows){.record = QTM_NO_RECORD};
    input_file input;
    if (!input_open(path, &input)) return false;
    if (geojson_matches(&input)) return open_geojson(&input, column, out);
    if (open_if_empty(&input, out)) return true;
    return row_file_from_input(&input, &out->file) && rescue_first_name(out);
}

bool cell_rows_open(const option_values *options, cell_rows *out)
{
    const char *first = option_operand(options, 0);
    *out = (cell_rows){.record = QTM_NO_RECORD};
    if (seems_typed(first)) return open_typed(options, out);
    if (option_operand(options, 1))
        return cli_fail_usage("there is no use for '%s'; give one file, or ids alone",
                              option_operand(options, 1));
    return cell_rows_open_file(first, option_text(options, "column"), out);
}
