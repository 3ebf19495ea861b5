/* A source of binary numbers: the chosen channels, in the native byte order. */
#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/npy.h"
#include "formats/number_reader.h"
#include "formats/text.h"
#include "reduce/source_reader.h"
#include "report.h"
#include "team.h"

enum {
    SCRATCH_BYTES = 1 << 18,
    NOT_CHOSEN = -1,
};

typedef struct binary_reader {
    source_reader base;
    stored_array array;
    bool is_npy;         /* Its header gave the length. */
    int64_t row_bytes;   /* For one step along axis 0. */
    int64_t channels[2]; /* Either may be NOT_CHOSEN. */
    uint8_t scratch[SCRATCH_BYTES];
} binary_reader;

/* ---- The length ---- */

static bool refuse_partial_sample(const binary_reader *r)
{
    const sample_bytes *bytes = r->array.bytes;
    const char *channels =
        r->array.rank > 1 ? cli_format(" of %s", cli_counted(r->array.shape[1], "channel")) : "";
    return cli_fail("%s: ends in a partial sample: a sample%s has %" PRId64 " bytes, and %" PRId64
                    " leave %" PRId64 " over; it is cut short, or has another type",
                    bytes->name, channels, r->row_bytes, bytes->size, bytes->size % r->row_bytes);
}

/* Once the bytes have been counted, they give the length or must agree with it. */
static bool settle_length(source *s)
{
    const binary_reader *r = (const binary_reader *)s->reader;
    const stored_array *array = &r->array;
    const int64_t size = array->bytes->size;
    if (size < 0) return true;
    if (r->is_npy) {
        const pentad_array view =
            pentad_array_view(NULL, binary_type_element(array->type), array->rank, array->shape);
        return npy_check_size(s->name, &view, (size_t)size);
    }
    if (size % r->row_bytes != 0) return refuse_partial_sample(r);
    s->shape[0] = size / r->row_bytes;
    return true;
}

/* ---- Reading ---- */

/* Only an open-ended source may give less than is asked for. */
static bool fetch(source *s, int64_t start, int64_t size, void *into, int64_t *got)
{
    const binary_reader *r = (const binary_reader *)s->reader;
    sample_bytes *bytes = r->array.bytes;
    size_t fetched;
    if (!sample_bytes_read(bytes, start, (size_t)size, into, &fetched)) return false;
    *got = (int64_t)fetched;
    if (*got == size) return true;
    if (bytes->size < 0 || (*got < bytes->size - start))
        return cli_fail("%s: ends early; it is cut short, or changed while it was read",
                        bytes->name);
    return settle_length(s);
}

static inline void copy_strided(size_t size, int64_t count, const uint8_t *from, int64_t from_step,
                                uint8_t *to, int64_t to_step)
{
    for (int64_t k = 0; k < count; k++) memcpy(to + k * to_step, from + k * from_step, size);
}

/* With the size a constant, each copy is one move. */
static void gather(size_t size, int64_t count, const uint8_t *from, int64_t from_step, uint8_t *to,
                   int64_t to_step)
{
    switch (size) {
    case 1: copy_strided(1, count, from, from_step, to, to_step); break;
    case 2: copy_strided(2, count, from, from_step, to, to_step); break;
    case 4: copy_strided(4, count, from, from_step, to, to_step); break;
    case 8: copy_strided(8, count, from, from_step, to, to_step); break;
    default: copy_strided(16, count, from, from_step, to, to_step);
    }
}

static int chosen_count(const binary_reader *r)
{
    return (r->channels[0] != NOT_CHOSEN) + (r->channels[1] != NOT_CHOSEN);
}

/* Takes the chosen channels out of rows that fit the scratch space. */
static bool read_interleaved(source *s, int64_t first, int64_t count, uint8_t *into, int64_t *got)
{
    binary_reader *r = (binary_reader *)s->reader;
    const int64_t size = (int64_t)binary_type_size(r->array.type), step = size * chosen_count(r);
    const int64_t most = SCRATCH_BYTES / r->row_bytes;
    for (int64_t rows = most; rows == most && *got < count; *got += rows) {
        int64_t bytes;
        rows = count - *got < most ? count - *got : most;
        if (!fetch(s, (first + *got) * r->row_bytes, rows * r->row_bytes, r->scratch, &bytes))
            return false;
        rows = bytes / r->row_bytes;
        for (int k = 0; k < chosen_count(r); k++)
            gather((size_t)size, rows, r->scratch + r->channels[k] * size, r->row_bytes,
                   into + *got * step + k * size, step);
    }
    return true;
}

/* For a .npy whose channels lie far apart: in Fortran order, or in rows too long to read whole. */
static bool read_apart(source *s, int64_t first, int64_t count, uint8_t *into, int64_t *got)
{
    binary_reader *r = (binary_reader *)s->reader;
    const stored_array *array = &r->array;
    const int64_t size = (int64_t)binary_type_size(array->type), step = size * chosen_count(r);
    const int64_t most = array->is_fortran ? SCRATCH_BYTES / size : 1;
    const int later_first = chosen_count(r) == 2 && r->channels[0] > r->channels[1];
    for (int64_t rows, bytes; *got < count; *got += rows) {
        const int64_t row = first + *got;
        rows = count - *got < most ? count - *got : most;
        for (int turn = 0; turn < chosen_count(r); turn++) {
            const int k = turn ^ later_first;
            const int64_t element = array->is_fortran ? r->channels[k] * array->shape[0] + row
                                                      : row * array->shape[1] + r->channels[k];
            if (!fetch(s, element * size, rows * size, r->scratch, &bytes)) return false;
            gather((size_t)size, rows, r->scratch, size, into + *got * step + k * size, step);
        }
    }
    return true;
}

static bool read_all_channels(source *s, int64_t first, int64_t count, uint8_t *into, int64_t *got)
{
    const int64_t size = (int64_t)source_element_size(s);
    if (!fetch(s, first * size, count * size, into, got)) return false;
    *got /= size;
    return true;
}

static void swap_bytes(void *numbers, int64_t count, size_t size)
{
    uint16_t *halves = numbers;
    uint32_t *words = numbers;
    uint64_t *doubles = numbers;
    for (int64_t k = 0; size == 2 && k < count; k++) halves[k] = __builtin_bswap16(halves[k]);
    for (int64_t k = 0; size == 4 && k < count; k++) words[k] = __builtin_bswap32(words[k]);
    for (int64_t k = 0; size == 8 && k < count; k++) doubles[k] = __builtin_bswap64(doubles[k]);
}

static bool read_elements(source *s, int64_t first, int64_t count, void *into, int64_t *got)
{
    const binary_reader *r = (const binary_reader *)s->reader;
    const bool is_apart = r->array.is_fortran || r->row_bytes > SCRATCH_BYTES;
    /* No stream is that long, and the positions of its bytes must not overflow. */
    const int64_t last = r->is_npy ? first : INT64_MAX / 2 / r->row_bytes;
    if (first > last) first = last;
    if (!(chosen_count(r) == 0 ? read_all_channels
          : is_apart           ? read_apart
                               : read_interleaved)(s, first, count, into, got))
        return false;
    const size_t part = pentad_type_size(r->array.type.part);
    if (r->array.type.is_big_endian)
        swap_bytes(into, *got * (int64_t)(source_element_size(s) / part), part);
    return true;
}

/* A hash cannot be put together from parts, so rank 0 reads on for it. */
static bool join(source *s)
{
    sample_bytes *bytes = ((const binary_reader *)s->reader)->array.bytes;
    if (!team_combine(&bytes->taken, 1, PENTAD_COMBINE_SUM)) return false;
    return !team_leads() || bytes->taken < bytes->size || sample_bytes_hash_rest(bytes);
}

/* A stream that was left before its last row may never end, so it is not read further. */
static bool finish(source *s)
{
    const binary_reader *r = (const binary_reader *)s->reader;
    sample_bytes *bytes = r->array.bytes;
    const int64_t last_row = r->array.rank > 0 ? r->array.shape[0] - 1 : 0;
    const bool is_read = r->array.is_fortran || bytes->reached >= last_row * r->row_bytes;
    if (r->is_npy && is_read && bytes->size < 0 && !(sample_bytes_drain(bytes) && settle_length(s)))
        return false;
    return sample_bytes_check(bytes);
}

/* ---- Opening ---- */

static bool parse_channels(const char *text, int64_t channels[2])
{
    const char *comma = strchr(text, ',');
    const table_text parts[] = {comma ? text_between(text, comma) : text_of(text),
                                text_of(comma ? comma + 1 : "")};
    for (int k = 0; k < (comma ? 2 : 1); k++)
        if (!number_parse_integer(parts[k], &channels[k]) || channels[k] < 0)
            return cli_fail_usage("--channel is '%s'; give one number from 0, or two as I,Q", text);
    return channels[0] != channels[1] ||
           cli_fail_usage("--channel %s names one channel twice; I and Q are two", text);
}

static bool choose_channels(const char *text, const char *name, binary_reader *r)
{
    const stored_array *array = &r->array;
    if (!parse_channels(text, r->channels)) return false;
    if (array->rank != 1 && array->rank != 2)
        return cli_fail("%s: has %d axes, and --channel needs (samples, channels); reshape it",
                        name, array->rank);
    const bool is_pair = chosen_count(r) == 2;
    if (is_pair && array->type.is_complex)
        return cli_fail("%s: its samples are complex already; give --channel one number", name);
    const int64_t count = array->rank == 2 ? array->shape[1] : 1;
    if (r->channels[0] >= count || r->channels[1] >= count)
        return cli_fail("%s: --channel %s: it has %s, counted from 0%s", name, text,
                        cli_counted(count, "channel"),
                        is_pair && count == 1 && !r->is_npy
                            ? "; if I and Q alternate, give an --input-type such as cs16"
                            : "");
    if (is_pair && array->is_fortran && !input_stream_is_seekable(r->base.stream))
        return cli_fail("%s: is in Fortran order, and piped or compressed, so two channels cannot "
                        "be read side by side; save it as a plain file",
                        name);

    if (is_pair)
        report_note("%s: read channel %" PRId64 " as I and %" PRId64 " as Q, counting from 0", name,
                    r->channels[0], r->channels[1]);
    else
        report_note("%s: read channel %" PRId64 " of %" PRId64 ", counting from 0", name,
                    r->channels[0], count);
    if (count == 1) r->channels[0] = NOT_CHOSEN;
    return true;
}

bool source_open_binary(const source_request *request, const stored_array *array, source *out)
{
    binary_reader *r = cli_alloc(1, sizeof *r);
    if (!r) return false;
    r->base = (source_reader){array->bytes->stream, read_elements, join, finish};
    if (!team_leads()) array->bytes->checksum = NULL;
    r->array = *array;
    r->is_npy = !out->is_recording;
    r->row_bytes = (int64_t)binary_type_size(array->type);
    for (int axis = 1; axis < array->rank; axis++) r->row_bytes *= array->shape[axis];
    r->channels[0] = r->channels[1] = NOT_CHOSEN;
    if (request->channels && !choose_channels(request->channels, out->name, r)) return false;

    binary_type type = array->type;
    type.is_complex |= chosen_count(r) == 2;
    out->reader = &r->base;
    out->type = binary_type_element(type);
    out->encoding.paired = type.is_complex && !pentad_type_is_complex(out->type);
    out->rank = request->channels ? 1 : array->rank;
    memcpy(out->shape, array->shape, (size_t)out->rank * sizeof *out->shape);
    out->is_fortran = array->is_fortran && out->rank > 1;
    out->is_seekable = input_stream_is_seekable(r->base.stream);
    return settle_length(out);
}
