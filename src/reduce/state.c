/*
 * An accumulator as bytes: little-endian words, which docs/reduce.md lists. Every version starts
 * with the magic, its number and the size, and ends with a checksum.
 */
#include <inttypes.h>
#include <string.h>

#include "core/checksum.h"
#include "reduce/accumulator.h"

enum { VERSION = 1, WORD = 8, LEAST_WORDS = 4, LEAST_OUTPUT_WORDS = 7 };

static const char magic[WORD] = {'P', 'E', 'N', 'T', 'A', 'D', 'R', 'D'};

static int stored_sums(pentad_reduce_operation operation)
{
    return reduce_is_variance(operation) ? SUMS : SQUARES_SUM;
}

/* ---- Saving ---- */

typedef struct writer {
    unsigned char *bytes; /* Or NULL, only to count them. */
    size_t size;
} writer;

static void put_words(writer *w, const void *words, int count)
{
    if (w->bytes) memcpy(w->bytes + w->size, words, (size_t)count * WORD);
    w->size += (size_t)count * WORD;
}

static void put(writer *w, int64_t word)
{
    put_words(w, &word, 1);
}

/* Gives the size, which the bytes also hold and so must be told. */
static size_t write_state(const pentad_reduce_accumulator *a, void *bytes, size_t size)
{
    writer w = {bytes, 0};
    put_words(&w, magic, 1);
    const int64_t header[] = {VERSION, (int64_t)size, a->operation,
                              a->ddof, a->like.type,  a->like.rank};
    put_words(&w, header, PENTAD_LENGTH(header));
    put_words(&w, a->like.shape, a->like.rank);
    const totals *all = a->totals.data;
    for (const totals *t = all; t < all + pentad_array_count(&a->like); t++) {
        put(&w, t->count);
        for (int k = 0; k < stored_sums(a->operation); k++) {
            const big *sum = &t->sums[k];
            put(&w, t->kinds[k]);
            put(&w, sum->low);
            put(&w, sum->is_negative ? -sum->length : sum->length);
            put_words(&w, sum->words, sum->length);
        }
    }
    put(&w, bytes ? pentad_crc32(bytes, w.size) : 0);
    return w.size;
}

pentad_status pentad_reduce_accumulator_save(pentad_reduce_accumulator *accumulator, void *bytes,
                                             size_t capacity, size_t *size)
{
    PENTAD_REQUIRE(size);
    PENTAD_TRY(pentad_reduce_settle_accumulator(accumulator));
    *size = write_state(accumulator, NULL, 0);
    if (!bytes) return PENTAD_OK;
    if (capacity < *size)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "capacity is %zu; the accumulator takes %zu bytes", capacity, *size);
    write_state(accumulator, bytes, *size);
    return PENTAD_OK;
}

/* ---- Loading ---- */

typedef struct reader {
    const unsigned char *bytes;
    int64_t next, end; /* Words. Past the end all are zero, and `next` shows it. */
} reader;

static int64_t take(reader *r)
{
    int64_t word = 0;
    if (r->next < r->end) memcpy(&word, r->bytes + r->next * WORD, WORD);
    r->next++;
    return word;
}

/* Leaves the reader after the size, and its end before the checksum. */
static pentad_status open_envelope(const void *bytes, size_t size, reader *r)
{
    if (size < WORD || memcmp(bytes, magic, WORD) != 0)
        return pentad_fail(PENTAD_ERROR_DATA, "this is not the saved state of a reduction");
    *r = (reader){bytes, 1, (int64_t)(size / WORD)};
    const int64_t version = take(r), stated_size = take(r);
    if (version > VERSION)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the state has version %" PRId64 ", and this Pentad reads up to %d; "
                           "use a later release",
                           version, VERSION);
    if (r->end < LEAST_WORDS)
        return pentad_fail(PENTAD_ERROR_DATA, "the state is cut short, at %zu bytes", size);
    if ((uint64_t)stated_size != size || size % WORD != 0)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the state is damaged or cut short: it has %zu bytes, not %" PRId64,
                           size, stated_size);
    reader last = {bytes, r->end - 1, r->end};
    r->end--;
    if (version < 1 || take(&last) != pentad_crc32(bytes, size - WORD))
        return pentad_fail(PENTAD_ERROR_DATA, "the state is damaged: its checksum does not match");
    return PENTAD_OK;
}

static pentad_status refuse(const char *what)
{
    return pentad_fail(PENTAD_ERROR_DATA, "the state is damaged: its %s cannot be right", what);
}

static pentad_status read_header(pentad_context *ctx, reader *r, pentad_reduce_accumulator **out)
{
    const int64_t operation = take(r), ddof = take(r), type = take(r), rank = take(r);
    if (operation < 0 || operation > PENTAD_REDUCE_STD)
        return pentad_fail(PENTAD_ERROR_DATA,
                           "the state has operation %" PRId64 ", which this Pentad does not know",
                           operation);
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = (pentad_reduce_operation)operation;
    options.ddof = ddof;
    if (ddof < 0 || (ddof > 0 && !reduce_is_variance(options.operation))) return refuse("ddof");
    if (type != PENTAD_TYPE_AUTO &&
        type != pentad_reduce_result_type((pentad_type)(type & 15), PENTAD_TYPE_AUTO, &options,
                                          PENTAD_TYPE_AUTO))
        return refuse("type");
    if (rank < 0 || rank > PENTAD_MAX_RANK) return refuse("rank");

    pentad_array like = {.type = PENTAD_FLOAT64, .rank = (int)rank};
    for (int axis = 0; axis < rank; axis++) like.shape[axis] = take(r);
    if (pentad_check_extent(&like, "", PENTAD_FLOAT_TYPES) != PENTAD_OK ||
        pentad_array_count(&like) > r->end / LEAST_OUTPUT_WORDS)
        return refuse("shape");
    PENTAD_TRY(pentad_reduce_accumulator_create(ctx, like.rank, like.shape, &options, out));
    (*out)->like.type = (pentad_type)type;
    return PENTAD_OK;
}

/* Whether it is canonical, and within the words that `count` terms of `factors` factors reach. */
static bool read_sum(reader *r, int factors, int64_t count, total_kind *kind, big *sum)
{
    const int64_t stored_kind = take(r), low = take(r), length = take(r);
    if (stored_kind < FINITE || stored_kind > NOT_A_NUMBER) return false;
    *kind = (total_kind)stored_kind;
    if (length == 0) return low == 0 && (count > 0 || *kind == FINITE);

    const int lowest = LOWEST_WORD / 2 * factors, highest = HIGHEST_WORD / 2 * factors;
    if (count == 0 || *kind != FINITE || low < lowest || low > highest || length > highest - low ||
        length < low - highest)
        return false;
    sum->low = (int)low;
    sum->length = (int)(length < 0 ? -length : length);
    sum->is_negative = length < 0;
    for (int k = 0; k < sum->length; k++) sum->words[k] = (uint64_t)take(r);
    return sum->words[0] != 0 && sum->words[sum->length - 1] != 0;
}

/* Whether the sums agree with each other and with the type, as rounding them assumes. */
static bool are_consistent(const totals *t, const pentad_reduce_accumulator *a)
{
    if (t->count > 0 && a->like.type == PENTAD_TYPE_AUTO) return false;
    if (reduce_is_variance(a->operation)) {
        big_work work;
        return t->kinds[0] == t->kinds[1] && t->kinds[0] == t->kinds[2] &&
               (t->kinds[0] == NOT_A_NUMBER ||
                (t->kinds[0] == FINITE && !totals_spread(t, &work)->is_negative));
    }
    if (reduce_is_energy(a->operation) &&
        (t->sums[REAL_SUM].is_negative || t->kinds[REAL_SUM] == MINUS_INFINITY))
        return false;
    return pentad_type_is_complex(a->like.type) ||
           (t->kinds[IMAGINARY_SUM] == FINITE && t->sums[IMAGINARY_SUM].length == 0);
}

static pentad_status read_totals(reader *r, pentad_reduce_accumulator *a)
{
    totals *all = a->totals.data;
    for (totals *t = all; t < all + pentad_array_count(&a->like); t++) {
        t->count = take(r);
        if (t->count < 0) return refuse("count");
        a->most_count = pentad_max(a->most_count, t->count);
        for (int k = 0; k < stored_sums(a->operation); k++)
            if (!read_sum(r, 1 + reduce_sums_products(a->operation, k), t->count, &t->kinds[k],
                          &t->sums[k]))
                return refuse("sums");
        if (!are_consistent(t, a)) return refuse("sums");
    }
    return r->next == r->end ? PENTAD_OK : refuse("size");
}

pentad_status pentad_reduce_accumulator_load(pentad_context *ctx, const void *bytes, size_t size,
                                             pentad_reduce_accumulator **out)
{
    PENTAD_REQUIRE(out);
    *out = NULL;
    PENTAD_REQUIRE(ctx);
    PENTAD_REQUIRE(bytes);
    reader r;
    PENTAD_TRY(open_envelope(bytes, size, &r));
    PENTAD_TRY(read_header(ctx, &r, out));
    const pentad_status status = read_totals(&r, *out);
    if (status != PENTAD_OK) {
        pentad_reduce_accumulator_destroy(*out);
        *out = NULL;
    }
    return status;
}
