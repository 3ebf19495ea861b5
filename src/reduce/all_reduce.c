/*
 * Adds the accumulators of all ranks. Their totals are written as 32-bit digits in 64-bit words, so
 * that a plain integer sum over as many as 2^31 ranks loses no carry. Only the digits that some
 * rank uses travel: a handful for ordinary data, of the 272 that a sum could need.
 */
#include <string.h>

#include "core/ranks.h"
#include "reduce/accumulator.h"

/* The powers of 2^64 that a sum reaches, over all outputs. None if `end` is not above `low`. */
typedef struct window {
    int32_t low, end;
} window;

/* What each rank tells the others first. */
typedef struct outline {
    int64_t shape[PENTAD_MAX_RANK];
    int64_t ddof, most_count;
    int32_t rank;
    int16_t operation, type;
    window windows[SUMS];
} outline;

static void widen(window *w, window other)
{
    if (other.end <= other.low) return;
    if (w->end <= w->low) *w = other;
    *w = (window){(int32_t)pentad_min(w->low, other.low), (int32_t)pentad_max(w->end, other.end)};
}

static int digits_in(window w)
{
    return 2 * (w.end - w.low);
}

/* ---- Outlines ---- */

static outline outline_of(const pentad_reduce_accumulator *a)
{
    outline own = {.ddof = a->ddof,
                   .most_count = a->most_count,
                   .rank = a->like.rank,
                   .operation = (int16_t)a->operation,
                   .type = (int16_t)a->like.type};
    memcpy(own.shape, a->like.shape, sizeof own.shape);
    const totals *all = a->totals.data;
    for (const totals *t = all; t < all + pentad_array_count(&a->like); t++)
        for (int k = 0; k < SUMS; k++)
            widen(&own.windows[k], (window){t->sums[k].low, t->sums[k].low + t->sums[k].length});
    return own;
}

static pentad_status refuse_difference(int rank, const char *what)
{
    return pentad_fail(PENTAD_ERROR_ARGUMENT,
                       "the accumulators of ranks 0 and %d differ in %s; make them alike", rank,
                       what);
}

/* Makes `whole`, which starts as rank 0's, take in that of another rank. */
static pentad_status join_outline(outline *whole, const outline *other, int rank)
{
    const pentad_array like = pentad_array_view(NULL, PENTAD_FLOAT64, whole->rank, whole->shape);
    const pentad_array its = pentad_array_view(NULL, PENTAD_FLOAT64, other->rank, other->shape);
    if (other->operation != whole->operation) return refuse_difference(rank, "operation");
    if (other->ddof != whole->ddof) return refuse_difference(rank, "ddof");
    if (pentad_reduce_check_shape(&its, "", &like) != PENTAD_OK)
        return refuse_difference(rank, "shape");
    PENTAD_TRY(pentad_reduce_check_room(whole->most_count, other->most_count));
    whole->most_count += other->most_count;
    whole->type = (int16_t)accumulator_joined_type(whole->type, other->type);
    for (int k = 0; k < SUMS; k++) widen(&whole->windows[k], other->windows[k]);
    return PENTAD_OK;
}

static pentad_status outline_all_ranks(pentad_reduce_accumulator *a, outline *whole)
{
    const int ranks = pentad_context_ranks(a->ctx);
    outline *all = pentad_calloc(ranks, sizeof *all);
    pentad_status status = all ? pentad_reduce_settle_accumulator(a)
                               : pentad_fail(PENTAD_ERROR_MEMORY, "no memory to add ranks' sums");
    status = pentad_ranks_agree(a->ctx, status);
    if (all && status == PENTAD_OK) {
        const outline own = outline_of(a);
        status = pentad_ranks_gather(a->ctx, &own, sizeof own, all);
        *whole = all[0];
        for (int rank = 1; rank < ranks && status == PENTAD_OK; rank++)
            status = join_outline(whole, &all[rank], rank);
    }
    pentad_free(all);
    return status;
}

/* ---- The message: for each output its count, and then each sum's kind and digits ---- */

static int64_t words_per_output(const window windows[SUMS])
{
    int64_t words = 1;
    for (int k = 0; k < SUMS; k++) words += 1 + digits_in(windows[k]);
    return words;
}

/* Kinds merge by OR, so each of the two bits gets half a word in which to be counted. */
static int64_t word_of_kind(total_kind kind)
{
    return (kind & PLUS_INFINITY ? 1 : 0) + (kind & MINUS_INFINITY ? 1LL << DIGIT_BITS : 0);
}

static total_kind kind_of_word(int64_t word)
{
    return (total_kind)(((uint32_t)word ? PLUS_INFINITY : 0) |
                        (word >> DIGIT_BITS ? MINUS_INFINITY : 0));
}

/* `words` are zero. */
static void spell(const totals *t, const window windows[SUMS], int64_t *words)
{
    *words++ = t->count;
    for (int k = 0; k < SUMS; words += digits_in(windows[k++])) {
        *words++ = word_of_kind(t->kinds[k]);
        const big *sum = &t->sums[k];
        const int64_t sign = sum->is_negative ? -1 : 1, first = sum->low - windows[k].low;
        for (int word = 0; word < sum->length; word++) {
            words[2 * (first + word)] = sign * (uint32_t)sum->words[word];
            words[2 * (first + word) + 1] = sign * (int64_t)(sum->words[word] >> DIGIT_BITS);
        }
    }
}

static void read_back(const int64_t *words, const window windows[SUMS], totals *t)
{
    t->count = *words++;
    for (int k = 0; k < SUMS; words += digits_in(windows[k++])) {
        t->kinds[k] = kind_of_word(*words++);
        big_from_digits(&t->sums[k], words, digits_in(windows[k]), windows[k].low);
    }
}

static pentad_status add_all_ranks(pentad_reduce_accumulator *a, const window windows[SUMS])
{
    const int64_t outputs = pentad_array_count(&a->like), stride = words_per_output(windows);
    totals *all = a->totals.data;
    pentad_buffer message = {0};
    pentad_status status =
        pentad_ranks_agree(a->ctx, pentad_buffer_reserve(a->ctx, PENTAD_HOST, outputs * stride,
                                                         sizeof(int64_t), &message));
    if (status == PENTAD_OK) {
        int64_t *words = memset(message.data, 0, (size_t)(outputs * stride) * sizeof *words);
        for (int64_t k = 0; k < outputs; k++) spell(&all[k], windows, words + k * stride);
        status = pentad_ranks_combine(a->ctx, words, outputs * stride, PENTAD_COMBINE_SUM);
        for (int64_t k = 0; k < outputs && status == PENTAD_OK; k++) {
            read_back(words + k * stride, windows, &all[k]);
            accumulator_tidy_totals(&all[k], a->operation);
        }
    }
    pentad_buffer_release(a->ctx, &message);
    return status;
}

static pentad_status all_reduce(pentad_reduce_accumulator *a)
{
    outline whole = {0};
    PENTAD_TRY(outline_all_ranks(a, &whole));
    PENTAD_TRY(add_all_ranks(a, whole.windows));
    a->most_count = whole.most_count;
    a->like.type = (pentad_type)whole.type;
    return PENTAD_OK;
}

pentad_status pentad_reduce_accumulator_all_reduce(pentad_reduce_accumulator *accumulator)
{
    PENTAD_REQUIRE(accumulator);
    if (!pentad_has_other_ranks(accumulator->ctx)) return pentad_reduce_check_usable(accumulator);
    return pentad_ranks_conclude(accumulator->ctx, all_reduce(accumulator));
}
