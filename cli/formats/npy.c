#include "formats/npy.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/packed.h"
#include "formats/text.h"

static const char magic[] = "\x93NUMPY";

enum { MAGIC_BYTES = sizeof magic - 1, HEADER_ALIGNMENT = 64, LONGEST_HEADER = 1 << 18 };

/* The first code of a type is the one written. */
static const struct {
    const char *code;
    pentad_type type;
} types[] = {
    {"i1", PENTAD_INT8},        {"u1", PENTAD_UINT8},   {"i2", PENTAD_INT16},
    {"u2", PENTAD_UINT16},      {"i4", PENTAD_INT32},   {"u4", PENTAD_UINT32},
    {"i8", PENTAD_INT64},       {"u8", PENTAD_UINT64},  {"f2", PENTAD_FLOAT16},
    {"f4", PENTAD_FLOAT32},     {"f8", PENTAD_FLOAT64}, {"c8", PENTAD_COMPLEX64},
    {"c16", PENTAD_COMPLEX128}, {"b1", PENTAD_UINT8},
};

/* The header is a Python dictionary; `at` is how far it has been read. */
typedef struct header {
    const char *name;
    const char *at, *end;
    bool big_endian, fortran_order;
    bool takes_void; /* The caller can tell what elements of no type hold. */
    bool is_void;
    pentad_array array;
} header;

static bool has_magic(const input_file *file)
{
    return file->size >= MAGIC_BYTES && memcmp(file->bytes, magic, MAGIC_BYTES) == 0;
}

bool npy_matches(const input_file *file)
{
    return has_magic(file) || strcmp(file->extension, ".npy") == 0 ||
           strcmp(file->extension, ".npz") == 0;
}

static bool damaged(const header *h)
{
    return cli_fail("%s: the .npy header is damaged; save the array again", h->name);
}

static bool take(header *h, const char *token)
{
    while (h->at < h->end && (ascii_is_blank(*h->at) || ascii_is_line_end(*h->at))) h->at++;
    size_t length = strlen(token);
    if ((size_t)(h->end - h->at) < length || memcmp(h->at, token, length) != 0) return false;
    h->at += length;
    return true;
}

static bool take_string(header *h, table_text *out)
{
    if (!take(h, "'") && !take(h, "\"")) return false;
    const char *close = memchr(h->at, h->at[-1], (size_t)(h->end - h->at));
    if (!close) return false;
    *out = text_between(h->at, close);
    h->at = close + 1;
    return true;
}

static const char *advice_for_type(char kind)
{
    switch (kind) {
    case 'O': return "pickled Python objects, which are never loaded; save an array of numbers";
    case 'S':
    case 'U': return "text; save an array of numbers";
    case 'M':
    case 'm': return "dates or durations; convert them with astype('int64')";
    case 'f': return "extended precision; convert it with astype('float64')";
    case 'c': return "extended precision; convert it with astype('complex128')";
    default: return "no numeric type; save an array of numbers";
    }
}

static bool take_type(header *h)
{
    if (take(h, "["))
        return cli_fail("%s: holds a structured array; save a plain one, such as "
                        "numpy.column_stack of its fields",
                        h->name);
    table_text written;
    if (!take_string(h, &written) || written.length < 2) return damaged(h);
    h->big_endian = written.start[0] == '>';
    bool has_order = text_has_any((table_text){written.start, 1}, "<>|=");
    table_text code = text_between(written.start + has_order, text_end(written));
    h->is_void = h->takes_void && code.start[0] == 'V' && text_is(code, "v2");
    if (h->is_void) code = text_of("u2");
    for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
        if (code.start[0] != types[k].code[0] || !text_is(code, types[k].code)) continue;
        h->array.type = types[k].type;
        return true;
    }
    return cli_fail("%s: its type '%s' is %s", h->name, text_excerpt(written),
                    advice_for_type(code.start[0]));
}

static bool take_order(header *h)
{
    h->fortran_order = take(h, "True");
    return h->fortran_order || take(h, "False") || damaged(h);
}

static bool take_shape(header *h)
{
    if (!take(h, "(")) return damaged(h);
    for (h->array.rank = 0; !take(h, ")"); h->array.rank++) {
        if (h->at == h->end || !ascii_is_digit(*h->at)) return damaged(h);
        if (h->array.rank == PENTAD_MAX_RANK)
            return cli_fail("%s: has more than %d axes; reshape it", h->name, PENTAD_MAX_RANK);
        int64_t length = 0;
        for (; h->at < h->end && ascii_is_digit(*h->at); h->at++)
            if (__builtin_mul_overflow(length, 10, &length) ||
                __builtin_add_overflow(length, *h->at - '0', &length))
                return cli_fail("%s: its shape is impossibly large; the file is damaged", h->name);
        h->array.shape[h->array.rank] = length;
        take(h, "L"); /* Python 2's long integers. */
        take(h, ",");
    }
    return true;
}

static bool parse_header(header *h)
{
    static const struct {
        const char *key;
        bool (*take_value)(header *h);
    } fields[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};

    enum { FIELDS = sizeof fields / sizeof *fields };

    unsigned seen = 0;
    if (!take(h, "{")) return damaged(h);
    while (!take(h, "}")) {
        table_text key;
        if (!take_string(h, &key) || !take(h, ":")) return damaged(h);
        unsigned k = 0;
        while (k < FIELDS && !text_is(key, fields[k].key)) k++;
        if (k == FIELDS) return damaged(h);
        if (!fields[k].take_value(h)) return false;
        seen |= 1U << k;
        take(h, ",");
    }
    return seen == (1U << FIELDS) - 1 || damaged(h);
}

static bool locate_header(const input_file *file, header *h)
{
    *h = (header){.name = file->name};
    if (file->size >= 2 && memcmp(file->bytes, "PK", 2) == 0)
        return cli_fail("%s: is a .npz archive; unzip it, or save one array with numpy.save",
                        file->name);
    if (memcmp(file->bytes, magic, file->size < MAGIC_BYTES ? file->size : MAGIC_BYTES) != 0)
        return cli_fail("%s: is not a .npy file; write it with numpy.save, or give it the "
                        "extension of its format",
                        file->name);
    if (file->size >= 12) {
        int version = file->bytes[MAGIC_BYTES];
        if (version < 1 || version > 3)
            return cli_fail("%s: is .npy version %d; versions 1 to 3 are read", file->name,
                            version);
        uint32_t length = 0;
        size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
        memcpy(&length, file->bytes + MAGIC_BYTES + 2, length_bytes);
        if (length <= file->size - start) {
            h->at = (const char *)file->bytes + start;
            h->end = h->at + length;
            return true;
        }
    }
    return cli_fail("%s: is truncated inside its .npy header; copy it again", file->name);
}

/* Sets the strides. */
static bool lay_out(header *h)
{
    pentad_array *array = &h->array;
    int64_t size = (int64_t)pentad_type_size(array->type), bytes = size;
    for (int k = 0; k < array->rank; k++) {
        int axis = h->fortran_order ? k : array->rank - 1 - k;
        array->strides[axis] = bytes / size;
        if (array->shape[axis] > 0 && __builtin_mul_overflow(bytes, array->shape[axis], &bytes))
            return cli_fail("%s: its shape %s is impossibly large; the file is damaged", h->name,
                            cli_shape_text(array));
    }
    /* No size of file vouches for these axes, and a result along them could fill a disk. */
    return pentad_array_count(array) > 0 || (size_t)bytes <= pentad_host_memory() ||
           cli_fail("%s: is empty, and its shape %s is impossibly large; the file is damaged",
                    h->name, cli_shape_text(array));
}

bool npy_check_size(const char *name, const pentad_array *array, size_t available)
{
    const size_t needed = (size_t)pentad_array_count(array) * pentad_type_size(array->type);
    if (available < needed)
        return cli_fail("%s: is truncated: %s %s takes %zu bytes, and %zu are there; copy it again",
                        name, cli_shape_text(array), pentad_type_name(array->type), needed,
                        available);
    if (available > needed)
        return cli_fail("%s: %zu bytes follow its %s array; save one array to a file", name,
                        available - needed, cli_shape_text(array));
    return true;
}

static bool read_header(const input_file *file, header *h, size_t *bytes)
{
    if (!locate_header(file, h) || !parse_header(h) || !lay_out(h)) return false;
    *bytes = file->size - (size_t)(h->end - (const char *)file->bytes);
    return npy_check_size(file->name, &h->array, *bytes);
}

bool npy_describe(const input_file *head, npy_description *out)
{
    header h;
    if (!locate_header(head, &h)) return false;
    h.takes_void = true;
    if (!parse_header(&h) || !lay_out(&h)) return false;
    const int64_t offset = h.end - (const char *)head->bytes;
    const double bytes =
        (double)pentad_array_count(&h.array) * (double)pentad_type_size(h.array.type);
    *out = (npy_description){h.array,   h.big_endian, h.fortran_order,
                             h.is_void, offset,       (double)offset + bytes};
    return true;
}

bool npy_describe_stream(input_stream *stream, input_file *head, npy_description *out)
{
    return input_stream_peek(stream, LONGEST_HEADER, head) && npy_describe(head, out) &&
           input_stream_expect(stream, out->file_size);
}

static size_t component_size(pentad_type type)
{
    return pentad_type_size(type) / (pentad_type_is_complex(type) ? 2 : 1);
}

static bool is_usable_in_place(const header *h)
{
    return !h->big_endian && (uintptr_t)h->end % component_size(h->array.type) == 0;
}

bool npy_read(const input_file *file, pentad_array *out)
{
    header h;
    size_t bytes;
    if (!read_header(file, &h, &bytes)) return false;

    *out = h.array;
    out->data = (void *)h.end;
    if (is_usable_in_place(&h)) return true;

    char *copy = cli_alloc((int64_t)bytes, 1);
    if (!copy) return false;
    size_t mirror = h.big_endian ? component_size(out->type) - 1 : 0;
    for (size_t i = 0; i < bytes; i++) copy[i] = h.end[i ^ mirror];
    out->data = copy;
    return true;
}

static bool read_c_order(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    return packed_read(node->state, node->layout.shape, start, to);
}

static bool read_fortran_order(const tree_node *node, const int64_t *start, const pentad_array *to)
{
    int64_t shape[PENTAD_MAX_RANK], corner[PENTAD_MAX_RANK];
    pentad_array reversed = *to;
    for (int axis = 0, mirror = to->rank - 1; axis < to->rank; axis++, mirror--) {
        shape[axis] = node->layout.shape[mirror];
        corner[axis] = start[mirror];
        reversed.shape[axis] = to->shape[mirror];
        reversed.strides[axis] = to->strides[mirror];
    }
    return packed_read(node->state, shape, corner, &reversed);
}

bool npy_open(const input_file *file, tree_node *out)
{
    static const tree_format formats[] = {{.read = read_c_order}, {.read = read_fortran_order}};

    header h;
    size_t bytes;
    packed_numbers *numbers = cli_alloc(1, sizeof *numbers);
    if (!numbers || !read_header(file, &h, &bytes)) return false;
    *numbers = (packed_numbers){.stream = stream_open(file, (const uint8_t *)h.end, bytes, false),
                                .type = h.array.type,
                                .is_big_endian = h.big_endian};
    *out = (tree_node){.kind = TREE_NUMBERS,
                       .file = file->name,
                       .path = "",
                       .name = "",
                       .layout = h.array,
                       .format = &formats[h.fortran_order],
                       .state = numbers};
    return numbers->stream != NULL;
}

bool npy_read_rows(const input_file *file, int64_t first, int64_t count, pentad_array *out)
{
    header h;
    size_t bytes;
    if (!read_header(file, &h, &bytes)) return false;
    if (count == h.array.shape[0]) return npy_read(file, out);

    /* In Fortran order the rows are spread over all pages of the file. */
    if (is_usable_in_place(&h) && !h.fortran_order) {
        h.array.data = (void *)h.end;
        *out = pentad_array_slice(&h.array, 0, first, count);
        return true;
    }
    h.array.shape[0] = count;
    if (!lay_out(&h)) return false;
    *out = h.array;
    out->data = cli_alloc(pentad_array_count(out), pentad_type_size(out->type));
    const int64_t start[PENTAD_MAX_RANK] = {first};
    tree_node node;
    return out->data && npy_open(file, &node) &&
           (pentad_array_count(out) == 0 || node.format->read(&node, start, out));
}

bool npy_write_header(FILE *stream, const pentad_array *array)
{
    if (pentad_type_size(array->type) == 0 || array->rank < 0 || array->rank > PENTAD_MAX_RANK)
        return cli_fail("an array to write has no valid type and shape");
    size_t k = 0;
    while (types[k].type != array->type) k++;
    char text[128 + 24 * PENTAD_MAX_RANK];
    int length = snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                          pentad_type_size(array->type) == 1 ? '|' : '<', types[k].code);
    for (int axis = 0; axis < array->rank; axis++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%" PRId64,
                           axis ? ", " : "", array->shape[axis]);
    length += snprintf(text + length, sizeof text - (size_t)length, "%s), }",
                       array->rank == 1 ? "," : "");

    const int prefix = MAGIC_BYTES + 4;
    const int digits = array->rank ? snprintf(NULL, 0, "%" PRId64, array->shape[0]) : 0;
    if (array->rank) length += (int)sizeof "9223372036854775807" - digits;
    int padded = ((prefix + length) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT - prefix;
    fprintf(stream, "%s%c%c%c%c%-*s\n", magic, 1, 0, padded & 255, padded >> 8, padded - 1, text);
    return true;
}

static bool is_contiguous(const pentad_array *array)
{
    int64_t stride = 1;
    for (int axis = array->rank - 1; axis >= 0; stride *= array->shape[axis--])
        if (array->shape[axis] > 1 && array->strides[axis] != stride) return false;
    return true;
}

static void write_gathered(FILE *stream, const pentad_array *array, int64_t count)
{
    char block[16384];
    size_t size = pentad_type_size(array->type), filled = 0;
    int64_t index[PENTAD_MAX_RANK] = {0}, offset = 0;
    while (count--) {
        memcpy(block + filled, (const char *)array->data + offset * (int64_t)size, size);
        filled += size;
        if (filled == sizeof block || count == 0) {
            fwrite(block, 1, filled, stream);
            filled = 0;
        }
        for (int axis = array->rank - 1; axis >= 0; axis--) {
            offset += array->strides[axis];
            if (++index[axis] < array->shape[axis]) break;
            offset -= array->strides[axis] * array->shape[axis];
            index[axis] = 0;
        }
    }
}

void npy_write_values(FILE *stream, const pentad_array *array)
{
    int64_t count = pentad_array_count(array);
    if (count > 0 && is_contiguous(array))
        fwrite(array->data, pentad_type_size(array->type), (size_t)count, stream);
    else
        write_gathered(stream, array, count);
}

bool npy_write(FILE *stream, const pentad_array *array)
{
    if (!npy_write_header(stream, array)) return false;
    npy_write_values(stream, array);
    return true;
}
