#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "formats/number_list.h"
#include "nbody/tipsy.h"

enum { WORD = 4, BONSAI_LONG_ID_VERSION = 2 };

typedef struct tipsy_file {
    const input_file *input;
    bool is_big_endian;
    int64_t counts[TIPSY_KINDS], total;
    int64_t header_words;
} tipsy_file;

static uint32_t word_of(const tipsy_file *f, int64_t index)
{
    uint32_t word;
    memcpy(&word, f->input->bytes + index * WORD, sizeof word);
    return f->is_big_endian ? __builtin_bswap32(word) : word;
}

static uint64_t long_word_of(const tipsy_file *f, int64_t index)
{
    return word_of(f, index + f->is_big_endian) | (uint64_t)word_of(f, index + !f->is_big_endian)
                                                      << 32;
}

static float as_float(uint32_t word)
{
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

/* ---- The header ---- */

/* There is no magic number, but no text holds the bytes of the number of dimensions. */
static bool find_byte_order(const input_file *input, tipsy_file *out)
{
    *out = (tipsy_file){.input = input};
    if (input->size < (size_t)TIPSY_PAD * WORD) return false;
    out->is_big_endian = word_of(out, TIPSY_DIMENSIONS) != 3;
    return word_of(out, TIPSY_DIMENSIONS) == 3;
}

bool tipsy_matches(const input_file *file)
{
    tipsy_file f;
    return find_byte_order(file, &f);
}

/* Each byte of `high` gives a count its bits 32 to 39. Says whether the counts add up. */
static bool take_counts(tipsy_file *f, uint32_t high)
{
    f->total = word_of(f, TIPSY_TOTAL) | (int64_t)(high & 255) << 32;
    int64_t sum = 0;
    for (int kind = 0; kind < TIPSY_KINDS; kind++) {
        high >>= 8;
        f->counts[kind] = word_of(f, TIPSY_COUNTS + kind) | (int64_t)(high & 255) << 32;
        sum += f->counts[kind];
    }
    return f->total > 0 && sum == f->total;
}

static bool read_header(tipsy_file *f)
{
    const char *name = f->input->name;
    const int64_t size = (int64_t)f->input->size;
    const uint32_t pad = size >= (int64_t)TIPSY_HEADER_WORDS * WORD ? word_of(f, TIPSY_PAD) : 0;
    if (!take_counts(f, 0) && !take_counts(f, pad))
        return cli_fail("%s: starts like a Tipsy file, but its header counts %u bodies, and %u "
                        "gas, %u dark and %u stars",
                        name, word_of(f, TIPSY_TOTAL), word_of(f, TIPSY_COUNTS + TIPSY_GAS),
                        word_of(f, TIPSY_COUNTS + TIPSY_DARK),
                        word_of(f, TIPSY_COUNTS + TIPSY_STAR));

    int64_t needed = (int64_t)TIPSY_HEADER_WORDS * WORD;
    for (int kind = 0; kind < TIPSY_KINDS; kind++)
        needed += f->counts[kind] * tipsy_records[kind].words * WORD;

    /* A file without a pad has a mass there, unlike one that has lost its last word. */
    const bool lacks_pad = size == needed - WORD && isnormal(as_float(pad)) && as_float(pad) > 0;
    f->header_words = TIPSY_HEADER_WORDS - lacks_pad;
    return size == needed || lacks_pad ||
           cli_fail("%s: has %" PRId64 " bytes, where a Tipsy file of its %" PRId64
                    " bodies has %" PRId64 "; %s",
                    name, size, f->total, needed,
                    size < needed ? "it is truncated, so copy it again"
                                  : "if it has float64 positions or velocities, write it again "
                                    "with float32");
}

/* ---- Records ---- */

/* The two words whose meaning depends on the writer. */
typedef struct last_words {
    uint32_t eps, phi;
} last_words;

static void read_records(const tipsy_file *f, const bodies *b, last_words *lasts)
{
    static const char *const extras[TIPSY_KINDS] = {"density, temperature and metals of its gas",
                                                    NULL,
                                                    "metals and formation times of its stars"};
    int64_t at = f->header_words, row = 0;
    for (int kind = 0; kind < TIPSY_KINDS; kind++) {
        const tipsy_record *record = &tipsy_records[kind];
        const int phi = record->words - 1;
        bool has_extras = false;
        for (int64_t k = 0; k < f->counts[kind]; k++, row++, at += record->words) {
            for (int value = 0; value < BODY_COLUMNS; value++)
                b->rows[row][value] = as_float(word_of(f, at + value));
            for (int word = BODY_COLUMNS; word < phi; word++)
                has_extras |= word != record->eps && word_of(f, at + word) != 0;
            b->types[row] = record->type;
            lasts[row] = (last_words){word_of(f, at + record->eps), word_of(f, at + phi)};
        }
        if (has_extras)
            report_note("%s: the %s are not used or kept", f->input->name, extras[kind]);
    }
}

/* What the words say of themselves. Repeats are between neighbours. */
typedef struct evidence {
    bool has_eps, has_odd_eps, has_phi, has_large_phi, repeats_phi, repeats_both;
} evidence;

static evidence examine(const last_words *lasts, int64_t count)
{
    evidence e = {0};
    for (int64_t row = 0; row < count; row++) {
        const float eps = as_float(lasts[row].eps);
        const bool repeats_phi = row > 0 && lasts[row].phi == lasts[row - 1].phi;
        e.has_eps |= eps != 0;
        e.has_odd_eps |= eps != 0 && !(isnormal(eps) && eps > 0);
        e.has_phi |= lasts[row].phi != 0;
        e.has_large_phi |= lasts[row].phi >= TIPSY_ID_LIMIT;
        e.repeats_phi |= repeats_phi;
        e.repeats_both |= repeats_phi && lasts[row].eps == lasts[row - 1].eps;
    }
    return e;
}

/* Bonsai's second version has a uint64 id across both words, and says so in the pad. */
static bool take_ids_and_softenings(const tipsy_file *f, const last_words *lasts, bodies *b)
{
    const evidence e = examine(lasts, b->count);
    const bool has_long_ids = !e.has_large_phi && e.repeats_phi && !e.repeats_both &&
                              (e.has_odd_eps || word_of(f, TIPSY_PAD) == BONSAI_LONG_ID_VERSION);
    const bool has_ids = has_long_ids || (e.has_phi && !e.has_large_phi);
    const bool has_softenings = e.has_eps && !e.has_odd_eps && !has_long_ids;
    if (!bodies_add(b, (has_ids ? WITH_IDS : 0) | (has_softenings ? WITH_SOFTENINGS : 0)))
        return false;
    for (int64_t row = 0; row < b->count; row++) {
        const uint64_t eps = lasts[row].eps, phi = lasts[row].phi;
        if (has_ids) b->ids[row] = has_long_ids ? phi << 32 | eps : phi;
        if (has_softenings) b->softenings[row] = as_float(lasts[row].eps) / TIPSY_EPS_PER_SOFTENING;
    }
    b->has_kernel = has_softenings;
    if (has_softenings) b->kernel = PENTAD_NBODY_KERNEL_SPLINE;

    const char *name = f->input->name;
    if (has_long_ids)
        report_note("%s: took eps and phi as Bonsai's 64-bit ids, so it has no softening", name);
    else if (has_ids)
        report_note("%s: took phi as the bodies' ids, as Bonsai keeps them", name);
    if (e.has_odd_eps && !has_long_ids)
        report_note("%s: some eps are not lengths, so none is used; give --softening", name);
    return true;
}

/* ---- The ids of Gasoline and ChaNGa, in NAME.iord: a count and the values ---- */

static bool read_binary_ids(const tipsy_file *side, const bodies *b)
{
    const int64_t size = (int64_t)side->input->size;
    const bool is_long = size == WORD * (1 + 2 * b->count);
    if ((!is_long && size != WORD * (1 + b->count)) || word_of(side, 0) != b->count) return false;
    for (int64_t row = 0; row < b->count; row++)
        b->ids[row] = is_long ? long_word_of(side, 1 + 2 * row) : word_of(side, 1 + row);
    return true;
}

static bool read_text_ids(const input_file *side, const bodies *b)
{
    const table_text text = {(const char *)side->bytes, side->size};
    if (list_count_words(text) != 1 + b->count) return false;
    double *values = cli_alloc(1 + b->count, sizeof *values);
    if (!values || list_read_numbers(text, values).length > 0 || values[0] != (double)b->count)
        return false;
    for (int64_t row = 0; row < b->count; row++) {
        const double id = values[1 + row];
        if (!(id >= 0 && id < 0x1p53 && id == floor(id))) return false;
        b->ids[row] = (uint64_t)id;
    }
    return true;
}

static bool read_side_ids(const tipsy_file *f, bodies *b)
{
    const char *path = cli_format("%s.iord", f->input->name);
    if (b->ids || access(path, F_OK) != 0) return true;
    input_file side;
    if (!input_open(path, &side) || !bodies_add(b, WITH_IDS)) return false;
    if (!read_binary_ids(&(tipsy_file){.input = &side, .is_big_endian = f->is_big_endian}, b) &&
        !read_text_ids(&side, b))
        return cli_fail("%s: does not hold the ids of %" PRId64 " bodies; correct or remove it",
                        path, b->count);
    report_note("%s: took the ids from %s", f->input->name, path);
    return true;
}

/* ---- What the format leaves unsaid ---- */

static void note_doubts(const char *name, const bodies *b)
{
    enum { FEWEST_IN_A_UNIVERSE = 512 };

    body_range extent[3];
    bodies_extent(b, extent);
    double widest = 0;
    bool fills_unit_box = b->count >= FEWEST_IN_A_UNIVERSE;
    for (int axis = 0; axis < 3; axis++) {
        const double width = extent[axis].most - extent[axis].least;
        widest = fmax(widest, width);
        fills_unit_box &= extent[axis].least >= -0.5 && extent[axis].most <= 0.5 && width > 0.85;
    }
    if (fills_unit_box && b->time > 0 && b->time <= 1.001)
        report_note("%s fills the unit box as a cosmological run does, which Tipsy does not "
                    "record; it is taken as an isolated system",
                    name);
    const double largest = bodies_softening(b).most;
    if (widest > 0 && largest > widest)
        report_note("%s: a softening of %g exceeds the whole system, so eps may hold something "
                    "else; give --softening",
                    name, largest);
}

double tipsy_time(const input_file *file)
{
    tipsy_file f;
    find_byte_order(file, &f);
    const uint64_t bits = long_word_of(&f, TIPSY_TIME);
    double time;
    memcpy(&time, &bits, sizeof time);
    return time;
}

bool tipsy_read(const input_file *file, bodies *out)
{
    tipsy_file f;
    find_byte_order(file, &f);
    if (!read_header(&f) || !bodies_alloc(f.total, 3, out) || !bodies_add(out, WITH_TYPES))
        return false;
    last_words *lasts = cli_alloc(f.total, sizeof *lasts);
    if (!lasts) return false;
    read_records(&f, out, lasts);
    if (!take_ids_and_softenings(&f, lasts, out) || !read_side_ids(&f, out)) return false;
    cli_free(lasts);

    out->time = tipsy_time(file);
    out->gravity = 1;
    out->format = f.is_big_endian ? "big-endian Tipsy" : "little-endian Tipsy";
    note_doubts(file->name, out);
    return true;
}
