/* Tells what kind of input a path is, and opens it as that. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/npy.h"
#include "formats/number_writer.h"
#include "formats/sigmf.h"
#include "formats/text.h"
#include "reduce/source_reader.h"
#include "report.h"
#include "team.h"

enum { PROBE_BYTES = 4096 };

/* ---- What the numbers stand for ---- */

static const char *number_text(double value)
{
    char text[NUMBER_TEXT_SIZE];
    number_to_text(value, PENTAD_FLOAT64, text);
    return cli_format("%s", text);
}

/* What is done to each number, as the end of a note. */
static const char *encoding_text(const pentad_reduce_encoding *encoding, pentad_type part)
{
    const char *offset = number_text(encoding->offset), *scale = number_text(encoding->scale);
    if (encoding->offset != 0 && encoding->scale != 1)
        return cli_format(", each minus %s and then times %s", offset, scale);
    if (encoding->offset != 0) return cli_format(", each minus %s and unscaled", offset);
    if (encoding->scale != 1) return cli_format(", each times %s", scale);
    return pentad_type_is_integer(part) ? ", with no offset and unscaled" : "";
}

/* Unsigned I and Q swing round the middle of their range. */
static double usual_offset(binary_type type)
{
    const bool is_unsigned =
        type.part == PENTAD_UINT8 || type.part == PENTAD_UINT16 || type.part == PENTAD_UINT32;
    if (!type.is_complex || !is_unsigned) return 0;
    return ldexp(1, 8 * (int)pentad_type_size(type.part) - 1) - 0.5;
}

static void note_recording(const source *s, const stored_array *array)
{
    const binary_type type = array->type;
    const char *order = pentad_type_size(type.part) == 1 ? ""
                        : type.is_big_endian             ? "big-endian "
                                                         : "little-endian ";
    const char *part = type.part == PENTAD_UINT8 ? "unsigned bytes" : pentad_type_name(type.part);
    report_note("%s: read as %s%s%s%s%s", s->name,
                array->rank > 1 ? cli_format("%" PRId64 " channels of ", array->shape[1]) : "",
                type.is_complex ? "I, Q pairs of " : "", order, part,
                encoding_text(&s->encoding, type.part));
}

/* ---- Kinds of input ---- */

static bool open_recording(const source_request *request, sample_bytes *bytes, binary_type type,
                           int64_t channels, source *out)
{
    if (!bytes) return false;
    const stored_array array = {bytes, type, channels > 1 ? 2 : 1,
                                .shape = {SOURCE_OPEN_ENDED, channels}};
    out->is_recording = true;
    if (isnan(request->offset)) out->encoding.offset = usual_offset(type);
    note_recording(out, &array);
    return source_open_binary(request, &array, out);
}

static bool open_sigmf(const source_request *request, const binary_type *type, source *out)
{
    sigmf_recording recording;
    if (!sigmf_open(request->path, type, &recording)) return false;
    if (type && *recording.datatype)
        report_note("%s: --input-type %s replaces its core:datatype, %s", out->name,
                    request->input_type, text_excerpt(text_of(recording.datatype)));
    if (isnan(out->sample_rate)) out->sample_rate = recording.sample_rate;
    out->annotations = recording.annotations;
    out->annotation_count = recording.annotation_count;
    return open_recording(request, recording.bytes, recording.type, recording.channels, out);
}

/* A type of the same width takes the place of the header's, as NumPy's view() does. */
static bool retype(const source_request *request, binary_type type, const char *name,
                   binary_type *stored)
{
    if (binary_type_size(type) != binary_type_size(*stored))
        return cli_fail("%s: is a .npy array whose elements have %zu bytes, and those of "
                        "--input-type %s have %zu; leave the option out",
                        name, binary_type_size(*stored), request->input_type,
                        binary_type_size(type));
    if (!type.names_order) type.is_big_endian = stored->is_big_endian;
    if (type.part != stored->part || type.is_big_endian != stored->is_big_endian)
        report_note("%s: the bytes of each element were read as %s, whatever its header says", name,
                    request->input_type);
    *stored = type;
    return true;
}

static bool open_npy(const source_request *request, input_stream *stream, const binary_type *type,
                     source *out)
{
    input_file head;
    npy_description npy;
    if (!npy_describe_stream(stream, &head, &npy)) return false;
    if (npy.is_void && !type)
        return cli_fail("%s: its type 'V2' is two bytes of no numeric type; if they are bfloat16, "
                        "give --input-type bf16",
                        out->name);
    stored_array array = {.bytes = sample_bytes_after(out->name, stream, npy.offset),
                          .type = binary_type_of(npy.array.type, npy.is_big_endian),
                          .rank = npy.array.rank,
                          .is_fortran = npy.is_fortran};
    memcpy(array.shape, npy.array.shape, sizeof array.shape);
    return array.bytes && (!type || retype(request, *type, out->name, &array.type)) &&
           source_open_binary(request, &array, out);
}

static bool open_file(const source_request *request, const binary_type *type, source *out)
{
    input_stream *stream = input_stream_open(request->path);
    input_file head;
    if (!stream || !input_stream_peek(stream, PROBE_BYTES, &head)) return false;
    if (strcmp(head.extension, ".sigmf") == 0)
        return cli_fail("%s: is a SigMF archive; unpack it with tar -xf, and give the .sigmf-meta "
                        "file that it holds",
                        out->name);
    if (strcmp(head.extension, ".sigmf-collection") == 0)
        return cli_fail("%s: is a SigMF collection; give one of its recordings", out->name);
    if (npy_matches(&head)) return open_npy(request, stream, type, out);

    binary_type raw;
    const bool is_named_raw = binary_type_of_extension(head.extension, &raw);
    if (!is_named_raw && !type) return source_open_table(request, stream, NULL, out);
    if (!is_named_raw && !type->names_order && text_seems_likely(&head)) {
        if (source_table_takes(*type)) return source_open_table(request, stream, type, out);
        return cli_fail("%s: seems to be text, which can be read as f32, f64, int64, complex64 or "
                        "complex128; if it is binary, give --input-type %s_le",
                        out->name, request->input_type);
    }
    return open_recording(request, sample_bytes_after(out->name, stream, 0), type ? *type : raw, 1,
                          out);
}

/* A bare i8 or u8 counts bits, as i16 and cu8 do. */
static bool read_type(const char *name, binary_type *out)
{
    if (text_is_one_of(text_of(name), (const char *const[]){"i8", "u8", NULL})) {
        report_note("--input-type %s is taken as 8 bits; NumPy's 8 bytes are %c64", name, name[0]);
        name = cli_format("r%s", name);
    }
    return binary_type_parse(name, out) ||
           cli_fail_usage("--input-type is '%s'; %s", name,
                          binary_type_advice(name, "give one such as cu8, cs16, cf32, int16, f32, "
                                                   "bf16 or ci16_be"));
}

bool source_open(const source_request *request, source *out)
{
    *out = (source){.name = input_name(request->path),
                    .encoding = {.offset = isnan(request->offset) ? 0 : request->offset,
                                 .scale = isnan(request->scale) ? 1 : request->scale},
                    .sample_rate = request->sample_rate};
    binary_type given;
    const char *name = request->input_type;
    if (name && !read_type(name, &given)) return false;
    const binary_type *type = name ? &given : NULL;

    /* With a type, SigMF samples that have lost their metadata are a raw recording. */
    const bool is_sigmf =
        sigmf_matches(request->path) && (!type || sigmf_find_metadata(request->path));
    return (is_sigmf ? open_sigmf : open_file)(request, type, out);
}

bool source_read(source *s, int64_t first, int64_t count, void *into, int64_t *got)
{
    input_stream_settle(s->reader->stream);
    *got = 0;
    return count == 0 || s->reader->read(s, first, count, into, got);
}

bool source_finish(source *s, bool is_shared)
{
    return (!is_shared || s->reader->join(s)) && (!team_leads() || s->reader->finish(s));
}
