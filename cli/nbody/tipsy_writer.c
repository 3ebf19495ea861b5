#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "nbody/tipsy.h"

static int kind_of(int type)
{
    if (type == BODY_GAS) return TIPSY_GAS;
    return type == BODY_STAR || type == BODY_BLACK_HOLE ? TIPSY_STAR : TIPSY_DARK;
}

/* With G m for m, the bodies move under G = 1 as they did under G. */
static double mass_factor(const bodies *b)
{
    return b->gravity > 0 ? b->gravity : 1;
}

static double stored_value(const bodies *b, int64_t row, int value)
{
    return b->rows[row][value] * (value == BODY_M ? mass_factor(b) : 1);
}

/* A phi that is 0 throughout would read as no ids. */
static bool ids_fit(const bodies *b)
{
    bool has_any = false;
    for (int64_t row = 0; b->ids && row < b->count; row++) {
        if (b->ids[row] >= TIPSY_ID_LIMIT) return false;
        has_any |= b->ids[row] != 0;
    }
    return has_any;
}

/* ---- Notes ---- */

static bool is_rounded(const bodies *b)
{
    for (int64_t row = 0; row < b->count; row++)
        for (int value = 0; value < BODY_COLUMNS; value++)
            if ((float)stored_value(b, row, value) != stored_value(b, row, value)) return true;
    return false;
}

static void note_types(const bodies *b)
{
    bool is_merged = false, is_reordered = false;
    for (int64_t row = 0; row < b->count; row++) {
        const int type = body_type(b, row);
        is_merged |= tipsy_records[kind_of(type)].type != type;
        is_reordered |= row > 0 && kind_of(type) < kind_of(body_type(b, row - 1));
    }
    if (is_merged)
        report_note("Tipsy has only gas (type 0), stars (4, and here also 5) and dark matter (1, "
                    "and here all others); .hdf5 keeps every type");
    if (is_reordered) report_note("Tipsy holds the bodies in the order gas, dark matter, stars");
}

void tipsy_note_losses(const bodies *b)
{
    if (mass_factor(b) != 1)
        report_note("Tipsy means G = 1, so its masses are multiplied by G = %.12g, which keeps "
                    "every orbit",
                    b->gravity);
    if (bodies_have_units(b)) report_note("Tipsy has no place for the units; .hdf5 keeps them");
    if (is_rounded(b)) report_note("Tipsy rounds to float32; .hdf5 and .npy keep every bit");
    if (b->softenings && !(b->has_kernel && b->kernel == PENTAD_NBODY_KERNEL_SPLINE))
        report_note("Tipsy's eps means the spline; read it with --kernel plummer for this law");
    note_types(b);
    if (ids_fit(b))
        report_note("Tipsy has no field for ids, so they are in phi, as Bonsai keeps them");
    else if (b->ids)
        report_note("Tipsy has no place for these ids, as phi tells only those from 1 to %u from a "
                    "potential; .hdf5 keeps them",
                    TIPSY_ID_LIMIT - 1);
}

/* ---- The file ---- */

static void write_words(FILE *stream, const bodies *b, uint32_t *words, int count)
{
    for (int k = 0; k < count && !b->is_little_endian; k++) words[k] = __builtin_bswap32(words[k]);
    fwrite(words, sizeof *words, (size_t)count, stream);
}

static void write_header(FILE *stream, const bodies *b)
{
    uint32_t words[TIPSY_HEADER_WORDS] = {[TIPSY_TOTAL] = (uint32_t)b->count,
                                          [TIPSY_DIMENSIONS] = 3};
    uint64_t time;
    memcpy(&time, &b->time, sizeof time);
    words[TIPSY_TIME + !b->is_little_endian] = (uint32_t)time;
    words[TIPSY_TIME + b->is_little_endian] = (uint32_t)(time >> 32);
    for (int64_t row = 0; row < b->count; row++) words[TIPSY_COUNTS + kind_of(body_type(b, row))]++;
    write_words(stream, b, words, TIPSY_HEADER_WORDS);
}

/* A coordinate may vanish, but such a mass would make a tracer, and such an eps reads as an id. */
static bool fill_record(const char *name, const bodies *b, int64_t row, const tipsy_record *record,
                        uint32_t *words)
{
    double values[TIPSY_MOST_WORDS] = {0};
    for (int value = 0; value < BODY_COLUMNS; value++) values[value] = stored_value(b, row, value);
    if (b->softenings) values[record->eps] = b->softenings[row] * TIPSY_EPS_PER_SOFTENING;
    if (b->potentials) values[record->words - 1] = b->potentials[row];

    for (int k = 0; k < record->words; k++) {
        const bool is_size = k == BODY_M || k == record->eps;
        if (fabs(values[k]) > FLT_MAX || (is_size && values[k] > 0 && values[k] < FLT_MIN))
            return cli_fail("%s: body %" PRId64 " has a value (%g) outside the range of Tipsy's "
                            "float32; write .hdf5, or use other units",
                            name, row, values[k]);
        memcpy(&words[k], &(float){(float)values[k]}, sizeof *words);
    }
    return true;
}

static bool check_count(const char *name, const bodies *b)
{
    return b->count <= INT32_MAX ||
           cli_fail("%s: Tipsy holds fewer than 2^31 bodies; write .hdf5", name);
}

bool tipsy_check(const char *name, const bodies *b)
{
    bool ok = check_count(name, b);
    uint32_t words[TIPSY_MOST_WORDS];
    for (int64_t row = 0; ok && row < b->count; row++)
        ok = fill_record(name, b, row, &tipsy_records[kind_of(body_type(b, row))], words);
    return ok;
}

bool tipsy_write(FILE *stream, const char *name, const bodies *b)
{
    if (!check_count(name, b)) return false;
    write_header(stream, b);
    const bool has_ids = ids_fit(b);
    for (int kind = 0; kind < TIPSY_KINDS; kind++) {
        const tipsy_record *record = &tipsy_records[kind];
        for (int64_t row = 0; row < b->count; row++) {
            if (kind_of(body_type(b, row)) != kind) continue;
            uint32_t words[TIPSY_MOST_WORDS];
            if (!fill_record(name, b, row, record, words)) return false;
            if (has_ids) words[record->words - 1] = (uint32_t)b->ids[row];
            write_words(stream, b, words, record->words);
        }
    }
    return true;
}
