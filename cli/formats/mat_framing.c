#include "formats/mat_framing.h"

#define ZLIB_CONST
#include <zlib.h>

#include "arena.h"
#include "error.h"

enum { TAG_BYTES = 8 };

enum { TYPE_INT8 = 1, TYPE_INT32 = 5, TYPE_UINT32 = 6, TYPE_MATRIX = 14, TYPE_COMPRESSED = 15 };

enum { CLASS_CELL = 1, CLASS_STRUCT = 2, CLASS_DOUBLE = 6, CLASS_UINT64 = 15, CLASS_OPAQUE = 17 };

enum { FLAG_COMPLEX = 0x800 };

/* Bytes still to be read. */
typedef struct span {
    const uint8_t *bytes;
    size_t size;
    bool is_big_endian;
} span;

typedef struct element {
    uint32_t type;
    span content;
} element;

static uint32_t word_at(span s, size_t index)
{
    uint32_t word = 0;
    for (size_t k = 0; k < 4; k++)
        word = word << 8 | s.bytes[4 * index + (s.is_big_endian ? k : 3 - k)];
    return word;
}

/* Takes an element off the front, unless it is not all there. */
static bool take(span *from, element *out)
{
    if (from->size < TAG_BYTES) return false;

    /* Up to four bytes may sit in the tag itself. */
    const uint32_t first = word_at(*from, 0);
    const bool is_small = first >> 16 != 0;
    const size_t start = is_small ? 4 : TAG_BYTES;
    const size_t size = is_small ? first >> 16 : word_at(*from, 1);
    if (size > (is_small ? 4 : from->size - TAG_BYTES)) return false;
    *out = (element){first & 0xFFFF, {from->bytes + start, size, from->is_big_endian}};

    size_t taken = out->type == TYPE_COMPRESSED ? start + size : (start + size + 7) / 8 * 8;
    if (taken > from->size) taken = from->size;
    from->bytes += taken;
    from->size -= taken;
    return true;
}

static bool take_numbers(span *from, double count)
{
    static const int sizes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    element e;
    return take(from, &e) && e.type < sizeof sizes / sizeof *sizes &&
           (double)e.content.size == count * sizes[e.type] && (count == 0 || sizes[e.type] > 0);
}

static bool take_field_names(span *from, double *fields)
{
    element length, names;
    if (!take(from, &length) || length.type != TYPE_INT32 || length.content.size != 4 ||
        !take(from, &names) || names.type != TYPE_INT8)
        return false;
    *fields = names.content.size == 0 ? 0 : (double)names.content.size / word_at(length.content, 0);
    return true;
}

static bool matrix_is_whole(element matrix, int depth)
{
    if (matrix.type != TYPE_MATRIX || depth > MAT_DEEPEST_NESTING) return false;
    span rest = matrix.content;
    if (rest.size == 0) return true;

    element flags, shape, name;
    if (!take(&rest, &flags) || flags.type != TYPE_UINT32 || flags.content.size != 8) return false;
    const uint32_t class = word_at(flags.content, 0) & 0xFF;
    if (class == 0 || class >= CLASS_OPAQUE) return class == CLASS_OPAQUE;
    if (!take(&rest, &shape) || shape.type != TYPE_INT32 || shape.content.size < 8 ||
        shape.content.size % 4 != 0 || !take(&rest, &name) || name.type != TYPE_INT8)
        return false;
    double count = 1;
    for (size_t axis = 0; axis < shape.content.size / 4; axis++)
        count *= word_at(shape.content, axis);

    if (class >= CLASS_DOUBLE && class <= CLASS_UINT64)
        return take_numbers(&rest, count) &&
               (!(word_at(flags.content, 0) & FLAG_COMPLEX) || take_numbers(&rest, count)) &&
               rest.size == 0;
    if (class != CLASS_CELL && class != CLASS_STRUCT) return true;

    double fields = 1, children = 0;
    if (class == CLASS_STRUCT && !take_field_names(&rest, &fields)) return false;
    for (element child; take(&rest, &child); children++)
        if (!matrix_is_whole(child, depth + 1)) return false;
    return rest.size == 0 && children == count * fields;
}

/* The stream holds one element, whose tag says how much room the rest needs. */
static bool inflates_whole(z_stream *stream, bool is_big_endian)
{
    uint8_t tag[TAG_BYTES];
    stream->next_out = tag;
    stream->avail_out = sizeof tag;
    if (inflate(stream, Z_NO_FLUSH) < Z_OK || stream->avail_out != 0) return false;

    enum { GREATEST_DEFLATION = 1032 };

    const span head = {tag, sizeof tag, is_big_endian};
    const uint32_t size = word_at(head, 1);
    if (size / GREATEST_DEFLATION > stream->total_in + stream->avail_in) return false;
    uint8_t *content = cli_alloc(size, 1);
    if (!content) return false;

    stream->next_out = content;
    stream->avail_out = size;
    const bool is_whole =
        inflate(stream, Z_FINISH) == Z_STREAM_END &&
        matrix_is_whole(
            (element){word_at(head, 0), {content, size - stream->avail_out, is_big_endian}}, 0);
    cli_free(content);
    return is_whole;
}

static bool variable_is_whole(element variable)
{
    if (variable.type != TYPE_COMPRESSED) return matrix_is_whole(variable, 0);
    z_stream stream = {.next_in = variable.content.bytes, .avail_in = (uInt)variable.content.size};
    if (inflateInit(&stream) != Z_OK) return cli_fail("no memory to inflate a .mat file");
    const bool is_whole = inflates_whole(&stream, variable.content.is_big_endian);
    inflateEnd(&stream);
    return is_whole;
}

bool mat_check_framing(const input_file *file)
{
    span rest = {file->bytes + MAT_HEADER_BYTES, file->size - MAT_HEADER_BYTES,
                 file->bytes[MAT_HEADER_BYTES - 2] == 'M'};
    while (rest.size > 0) {
        const size_t start = file->size - rest.size;
        element variable;
        if (!take(&rest, &variable))
            return cli_fail("%s: is truncated in the variable at byte %zu; copy the file again",
                            file->name, start);
        if (!variable_is_whole(variable))
            return cli_fail("%s: the variable at byte %zu is damaged; copy the file again",
                            file->name, start);
    }
    return true;
}
