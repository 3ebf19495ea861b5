#include "formats/sigmf.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "error.h"
#include "formats/json_reader.h"
#include "formats/text.h"
#include "paths.h"
#include "report.h"

#define META ".sigmf-meta"
#define DATA ".sigmf-data"

/* Beyond any file, and small enough that a few such numbers add without overflow. */
#define MOST_BYTES (INT64_C(1) << 60)

typedef struct metadata {
    const char *name;
    const json_t *global, *captures, *annotations;
    int64_t offset;          /* The index of the file's first sample. */
    int64_t *capture_starts; /* In samples from that one. */
    int64_t sample_size;     /* In bytes, with all its channels. */
} metadata;

/* Some writers give a field that they leave unset as null. */
static const json_t *field_of(const json_t *object, const char *key)
{
    const json_t *field = json_object_get(object, key);
    return json_is_null(field) ? NULL : field;
}

/* ---- The two files ---- */

static bool is_named(const char *path, const char *extension)
{
    const char *actual = input_extension(path);
    return actual && strcmp(actual, extension) == 0;
}

/* The file of the same recording that has this extension, packed or not; or NULL. */
static const char *find_sibling(const char *path, const char *extension, const char **plain)
{
    const char *end = path + strlen(path);
    if (is_named(path, META) || is_named(path, DATA))
        while (end[0] != '.' || ascii_lower(end[1]) != 's') end--;
    *plain = cli_format("%.*s%s", (int)(end - path), path, extension);
    for (const char *const *packed = (const char *const[]){"", ".gz", ".xz", NULL}; *packed;
         packed++) {
        const char *sibling = cli_format("%s%s", *plain, *packed);
        if (access(sibling, F_OK) == 0) return sibling;
    }
    return NULL;
}

const char *sigmf_find_metadata(const char *path)
{
    const char *plain;
    return is_named(path, META) ? path : find_sibling(path, META, &plain);
}

bool sigmf_matches(const char *path)
{
    struct stat status;
    if (is_named(path, META) || is_named(path, DATA)) return true;
    return (!path_look_up(path, &status) || S_ISDIR(status.st_mode)) && sigmf_find_metadata(path);
}

static bool find_data(const metadata *m, const char *path, const char **data)
{
    const json_t *dataset = field_of(m->global, "core:dataset");
    const char *name = json_string_value(dataset), *wanted;
    if (dataset && (!name || !*name || strpbrk(name, "/\\")))
        return cli_fail("%s: core:dataset must be the name of a file beside it, with no folder",
                        m->name);
    if (dataset) {
        const char *folder = path_folder(m->name);
        wanted = cli_format("%s%s", *folder || strcmp(name, "-") != 0 ? folder : "./", name);
        *data = access(wanted, F_OK) == 0 ? wanted : NULL;
        if (is_named(path, DATA) && !path_is_same_file(path, wanted))
            return cli_fail("%s: describes \"%s\" and not %s; correct its core:dataset", m->name,
                            text_excerpt(text_of(name)), path);
    } else {
        *data = find_sibling(path, DATA, &wanted);
        if (is_named(path, DATA)) *data = path;
    }
    if (*data) return true;
    if (json_is_true(field_of(m->global, "core:metadata_only")))
        return cli_fail("%s: is marked core:metadata_only, and comes without samples", m->name);
    return cli_fail("%s: its samples are missing; put \"%s\" beside it", m->name,
                    dataset ? text_excerpt(text_of(name)) : input_short_name(wanted));
}

/* ---- Fields ---- */

static bool load(const char *path, metadata *m)
{
    input_file file;
    if (!input_open(path, &file)) return false;
    const json_t *texts = json_read_texts(&file, JSON_REJECT_DUPLICATES, "SigMF metadata is JSON");
    if (!texts) return false;
    if (json_array_size(texts) > 1)
        return cli_fail("%s: has more than one JSON text; keep the one for this recording", path);
    const json_t *root = json_array_get(texts, 0);
    *m = (metadata){.name = path,
                    .global = field_of(root, "global"),
                    .captures = field_of(root, "captures"),
                    .annotations = field_of(root, "annotations")};
    if (!json_is_object(m->global))
        return cli_fail("%s: has no \"global\" object, so it is not SigMF metadata", path);
    return ((!m->captures || json_is_array(m->captures)) &&
            (!m->annotations || json_is_array(m->annotations))) ||
           cli_fail("%s: \"captures\" and \"annotations\" must be lists", path);
}

/* An object of the metadata, for messages. `index` is -1 for the global one. */
typedef struct place {
    const json_t *object;
    const char *list;
    int64_t index;
} place;

static place global_of(const metadata *m)
{
    return (place){m->global, "global", -1};
}

static bool refuse_field(const metadata *m, place p, const char *key, const char *problem)
{
    const char *index = p.index < 0 ? "" : cli_format("[%" PRId64 "]", p.index);
    return cli_fail("%s: %s%s: %s %s", m->name, p.list, index, key, problem);
}

/* Leaves `*value` as it is if the key is absent. Some writers give 1000 as 1000.0. */
static bool whole_field(const metadata *m, place p, const char *key, int64_t *value)
{
    const json_t *field = field_of(p.object, key);
    if (!field) return true;
    const double real = json_real_value(field);
    *value = json_is_integer(field) ? json_integer_value(field) : -1;
    if (json_is_real(field) && real == floor(real) && fabs(real) <= 0x1p53) *value = (int64_t)real;
    return *value >= 0 || refuse_field(m, p, key, "must be a whole number from 0");
}

static bool start_field(const metadata *m, place p, int64_t *start)
{
    *start = -1;
    return whole_field(m, p, "core:sample_start", start) &&
           (*start >= 0 || refuse_field(m, p, "core:sample_start", "is missing"));
}

static bool read_type(const metadata *m, sigmf_recording *out)
{
    const char *name = out->datatype;
    if (!*name)
        return refuse_field(m, global_of(m), "core:datatype", "is missing; give --input-type");
    const bool is_sigmf_name = strchr("rcRC", name[0]) && name[1] && strchr("fiuFIU", name[1]);
    if (!is_sigmf_name || !binary_type_parse(name, &out->type))
        return refuse_field(m, global_of(m), "core:datatype",
                            cli_format("\"%s\" is not a type such as cf32_le; give --input-type",
                                       text_excerpt(text_of(name))));
    if (!out->type.names_order && pentad_type_size(out->type.part) > 1)
        report_note("%s: core:datatype %s has no byte order, and was taken as little-endian",
                    m->name, name);
    return true;
}

static bool read_global(metadata *m, const binary_type *type, sigmf_recording *out)
{
    const place global = global_of(m);
    const char *datatype = json_string_value(field_of(m->global, "core:datatype"));
    out->datatype = datatype ? cli_format("%s", datatype) : "";
    if (type) out->type = *type;
    if ((!type && !read_type(m, out)) || !whole_field(m, global, "core:offset", &m->offset) ||
        !whole_field(m, global, "core:num_channels", &out->channels))
        return false;
    if (out->channels < 1 || out->channels > SIGMF_MOST_CHANNELS)
        return refuse_field(m, global, "core:num_channels",
                            cli_format("must be from 1 to %d", SIGMF_MOST_CHANNELS));
    m->sample_size = out->channels * (int64_t)binary_type_size(out->type);

    const json_t *rate = field_of(m->global, "core:sample_rate");
    if (rate) out->sample_rate = json_number_value(rate);
    return !rate || out->sample_rate > 0 ||
           refuse_field(m, global, "core:sample_rate", "must be a number above 0");
}

/* ---- Where the samples lie ---- */

/* The standard also says that captures count from the file's start, and some writers follow that.
 */
static bool settle_offset(metadata *m)
{
    int64_t first = m->offset;
    const place capture = {json_array_get(m->captures, 0), "captures", 0};
    if (capture.object && !start_field(m, capture, &first)) return false;
    if (first >= m->offset) return true;
    if (json_array_size(m->annotations) > 0)
        report_note("%s: its first capture lies before core:offset, so its sample indices were "
                    "counted from the start of the file",
                    m->name);
    m->offset = 0;
    return true;
}

/* Each capture that has a header starts a stretch. */
static bool read_captures(metadata *m, sample_bytes *bytes)
{
    const int64_t count = (int64_t)json_array_size(m->captures);
    sample_stretch *stretches = cli_alloc(count + 1, sizeof *stretches);
    m->capture_starts = cli_alloc(count, sizeof *m->capture_starts);
    if (!stretches || !m->capture_starts || !settle_offset(m)) return false;
    bytes->stretches = stretches;
    bytes->stretch_count = 1;
    for (int64_t k = 0, headers = 0; k < count; k++) {
        const place capture = {json_array_get(m->captures, (size_t)k), "captures", k};
        int64_t start, header = 0;
        if (!start_field(m, capture, &start) ||
            !whole_field(m, capture, "core:header_bytes", &header))
            return false;
        m->capture_starts[k] = start -= m->offset;
        if (k > 0 && start < m->capture_starts[k - 1])
            return refuse_field(m, capture, "core:sample_start", "is out of order; sort the list");
        if (header == 0) continue;
        if (header > MOST_BYTES - headers || start > MOST_BYTES / m->sample_size)
            return refuse_field(m, capture, "core:header_bytes", "lies beyond any file");
        headers += header;
        start *= m->sample_size;
        stretches[bytes->stretch_count++] = (sample_stretch){start, start + headers};
    }
    return true;
}

/* A packed file is unpacked once more for this, and a pipe cannot be. */
static bool measure(const metadata *m, const sample_bytes *bytes, int64_t *size)
{
    struct stat status;
    if (!path_look_up(bytes->name, &status) || !S_ISREG(status.st_mode))
        return cli_fail("%s: is a pipe, and %s needs its length; save it as a file", bytes->name,
                        m->name);
    const cli_arena_mark mark = cli_mark();
    input_stream *again = input_stream_open(bytes->name);
    const bool ok = again && input_stream_drain(again);
    if (ok) *size = input_stream_size(again);
    cli_release_to(mark);
    return ok;
}

static bool find_size(const metadata *m, sample_bytes *bytes)
{
    int64_t trailer = 0, size = input_stream_size(bytes->stream);
    if (!whole_field(m, global_of(m), "core:trailing_bytes", &trailer)) return false;
    const bool is_needed =
        trailer > 0 || bytes->stretch_count > 1 || json_array_size(m->annotations) > 0;
    if (size < 0 && !is_needed) return true;
    if (size < 0 && !measure(m, bytes, &size)) return false;

    const sample_stretch *last = &bytes->stretches[bytes->stretch_count - 1];
    if (size - trailer < last->position)
        return cli_fail("%s: has %" PRId64 " bytes, too few for the headers and trailer that %s "
                        "gives it; it is cut short",
                        bytes->name, size, m->name);
    bytes->size = last->start + (size - trailer - last->position);
    return true;
}

static bool read_checksum(const metadata *m, sample_bytes *bytes)
{
    const json_t *field = field_of(m->global, "core:sha512");
    if (!field) return true;
    const char *digits = json_string_value(field);
    if (!digits || strlen(digits) != SHA512_DIGITS ||
        strspn(digits, "0123456789abcdefABCDEF") != SHA512_DIGITS)
        return refuse_field(m, global_of(m), "core:sha512",
                            "must be 128 hexadecimal digits; correct or delete it");
    input_file head;
    if (!input_stream_peek(bytes->stream, 0, &head)) return false;
    if (head.was_compressed && field_of(m->global, "core:dataset")) {
        report_note("%s: its SHA-512 was not checked, since it may be that of the compressed file",
                    bytes->name);
        return true;
    }
    bytes->checksum = cli_format("%s", digits);
    sha512_start(&bytes->hash);
    return true;
}

/* ---- Annotations ---- */

static int64_t end_of_capture(const metadata *m, int64_t sample, int64_t length)
{
    const size_t count = json_array_size(m->captures);
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (m->capture_starts[middle] <= sample)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? m->capture_starts[low] : length;
}

static int64_t clamped(int64_t sample, int64_t length)
{
    return sample < 0 ? 0 : sample > length ? length : sample;
}

/* On one line, since it will be printed. */
static const char *label_of(const json_t *annotation)
{
    const char *text = json_string_value(field_of(annotation, "core:label"));
    if (!text) text = json_string_value(field_of(annotation, "core:comment"));
    char *label = text_copy(text_of(text ? text : ""));
    if (label) text_make_printable(label);
    return label;
}

static bool read_annotations(const metadata *m, sigmf_recording *out)
{
    const int64_t length = out->bytes->size / m->sample_size;
    out->annotation_count = (int64_t)json_array_size(m->annotations);
    out->annotations = cli_alloc(out->annotation_count, sizeof *out->annotations);
    if (!out->annotations) return false;
    int64_t outside = 0;
    for (int64_t k = 0; k < out->annotation_count; k++) {
        const place p = {json_array_get(m->annotations, (size_t)k), "annotations", k};
        int64_t start, end, count = -1;
        if (!start_field(m, p, &start) || !whole_field(m, p, "core:sample_count", &count))
            return false;
        start -= m->offset;
        if (count < 0)
            end = end_of_capture(m, start, length);
        else if (__builtin_add_overflow(start, count, &end))
            end = INT64_MAX;
        outside += start < 0 || start > length || end > length;
        start = clamped(start, length);

        const char *label = label_of(p.object);
        if (!label) return false;
        out->annotations[k] = (sigmf_annotation){label, start, clamped(end, length) - start};
    }
    if (outside > 0)
        report_note("%s: cut %s to the %s of the file", m->name, cli_counted(outside, "annotation"),
                    cli_counted(length, "sample"));
    return true;
}

bool sigmf_open(const char *path, const binary_type *type, sigmf_recording *out)
{
    *out = (sigmf_recording){.channels = 1, .sample_rate = NAN};
    const char *meta = sigmf_find_metadata(path), *data;
    if (!meta)
        return cli_fail("%s: has no " META " file beside it; check the name, or give --input-type",
                        path);
    metadata m;
    if (!load(meta, &m) || !find_data(&m, path, &data) || !read_global(&m, type, out)) return false;

    input_stream *stream = input_stream_open(data);
    out->bytes = stream ? sample_bytes_after(data, stream, 0) : NULL;
    return out->bytes && read_captures(&m, out->bytes) && find_size(&m, out->bytes) &&
           read_checksum(&m, out->bytes) && read_annotations(&m, out);
}
