/* Tells what kind of file a side is, and reads it as that. */
#include "compare/side.h"

#include <inttypes.h>

#include "arena.h"
#include "error.h"
#include "formats/binary_type.h"
#include "formats/npy.h"
#include "formats/text.h"
#include "options.h"
#include "quantity.h"
#include "report.h"

static bool set_array(side *s, const pentad_array *array)
{
    const bool is_half = array->type == PENTAD_FLOAT16 || array->type == PENTAD_BFLOAT16;
    s->precision = binary_type_of(array->type, false).part;
    return cli_array_as(array, is_half ? PENTAD_FLOAT32 : array->type, &s->array);
}

bool side_of_npy(const input_file *file, side *out)
{
    *out = (side){.name = file->name};
    pentad_array array;
    return npy_read(file, &array) && set_array(out, &array);
}

/* Complex numbers that have no type of their own stay pairs of real ones. */
static bool read_raw(const input_file *file, binary_type type, side *out)
{
    const size_t part = pentad_type_size(type.part);
    if (file->size % binary_type_size(type) != 0)
        return cli_fail("%s: has %zu bytes, which is no whole number of values of %zu bytes; check "
                        "its type",
                        file->name, file->size, binary_type_size(type));
    const uint8_t *bytes = file->bytes;
    if (type.is_big_endian) {
        uint8_t *swapped = cli_alloc((int64_t)file->size, 1);
        if (!swapped) return false;
        for (size_t k = 0; k < file->size; k++) swapped[k] = bytes[k ^ (part - 1)];
        bytes = swapped;
    }
    const pentad_type element = binary_type_element(type);
    const pentad_array values =
        pentad_vector(bytes, element, (int64_t)(file->size / pentad_type_size(element)));
    return set_array(out, &values);
}

static bool read_table(const input_file *file, const char *raw_advice, side *out)
{
    out->table = table_read(file, &(table_hints){.binary_advice = raw_advice});
    int *columns = out->table ? cli_alloc(table_columns(out->table), sizeof *columns) : NULL;
    if (!columns) return false;
    int count = 0;
    for (int k = 0; k < table_columns(out->table); k++)
        if (table_column_seems_numeric(out->table, k))
            columns[count++] = k;
        else
            report_note("%s: column %d holds no numbers, and is not compared", file->name, k + 1);
    out->columns = columns;
    return count ? side_read_columns(out, count)
                 : cli_fail("%s: has no column of numbers to compare", file->name);
}

static bool apply_shape(const side_request *request, side *s)
{
    const char *text = request->shape;
    int64_t shape[PENTAD_MAX_RANK], count = 1;
    int rank = 0;
    for (const char *rest = text; rest; rank++)
        if (rank == PENTAD_MAX_RANK ||
            !parse_count(option_next_field(&rest, strchr(text, 'x') ? 'x' : ','), &shape[rank]) ||
            shape[rank] < 1 || __builtin_mul_overflow(count, shape[rank], &count))
            return cli_fail_usage("--%s is '%s'; use up to %d lengths, the slowest axis first, "
                                  "such as 480,640",
                                  request->shape_option, text, PENTAD_MAX_RANK);
    if (count != pentad_array_count(&s->array))
        return cli_fail("%s: has %s of %s, and --%s %s has %" PRId64
                        "; check the shape and the type",
                        s->name, cli_counted(pentad_array_count(&s->array), "value"),
                        pentad_type_name(s->array.type), request->shape_option, text, count);
    s->array = pentad_array_view(s->array.data, s->array.type, rank, shape);
    s->headings = NULL;
    return true;
}

/* A file with a shape of its own keeps it, since the given one may be meant for the other. */
static bool is_list(const side *s)
{
    return s->array.rank == 1 || (s->table && (s->array.shape[0] == 1 || s->array.shape[1] == 1));
}

static bool read_any(const input_file *file, const side_request *request, side *out)
{
    binary_type type = {0};
    if (request->type && !binary_type_parse(request->type, &type))
        return cli_fail_usage("--%s is '%s'; %s", request->type_option, request->type,
                              binary_type_advice(request->type, "give one such as f32, f64, int32 "
                                                                "or complex64"));
    if (npy_matches(file)) return side_of_npy(file, out);

    *out = (side){.name = file->name};
    if (!request->type && *file->extension && binary_type_parse(file->extension + 1, &type)) {
        report_note("%s: read as raw %s, as its name says", file->name, file->extension + 1);
        return read_raw(file, type, out);
    }
    if (request->type && (type.names_order || !text_seems_likely(file)))
        return read_raw(file, type, out);
    out->states_precision = request->type != NULL;
    out->precision = type.part;
    return read_table(file,
                      cli_format("if it is raw, give --%s, such as f32, or name it so: mine.f32",
                                 request->type_option),
                      out);
}

bool side_read(const char *path, const side_request *request, side *out)
{
    input_file file;
    return input_open(path, &file) && read_any(&file, request, out) &&
           (!request->shape || !is_list(out) || apply_shape(request, out));
}

static bool copy_columns(side *s, const int *columns, int count)
{
    const pentad_array all = s->array;
    const size_t size = pentad_type_size(all.type);
    if (!cli_array(all.type, 2, (int64_t[]){all.shape[0], count}, &s->array)) return false;
    char *to = s->array.data;
    for (int64_t row = 0; row < all.shape[0]; row++)
        for (int k = 0; k < count; k++, to += size)
            memcpy(to, (char *)all.data + (size_t)(row * all.shape[1] + columns[k]) * size, size);
    return true;
}

bool side_take_columns(side *s, const int *columns, int count)
{
    int *in_table = cli_alloc(count, sizeof *in_table);
    const char **headings = (const char **)cli_alloc(count, sizeof *headings);
    if (!in_table || !headings) return false;

    /* A table is read again, since fewer columns may be all integers, or have other digits. */
    if (s->table && s->array.shape[0] == table_rows(s->table)) {
        for (int k = 0; k < count; k++) in_table[k] = s->columns[columns[k]];
        s->columns = in_table;
        return side_read_columns(s, count);
    }
    for (int k = 0; s->headings && k < count; k++) headings[k] = s->headings[columns[k]];
    if (s->headings) s->headings = headings;
    s->is_integer = NULL;
    s->exact = NULL;
    return copy_columns(s, columns, count);
}
