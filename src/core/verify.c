#include "core/verify.h"

#include <math.h>
#include <string.h>

#include "core/call.h"
#include "core/random.h"
#include "core/ranks.h"

enum { SAMPLE_SEED = 5 };

static int64_t stretch_start(int64_t count, int64_t samples, int64_t k)
{
    return k * (count / samples) + pentad_min(k, count % samples);
}

int64_t pentad_sample_position(int64_t count, int64_t samples, int64_t k)
{
    if (k == 0) return 0;
    if (k == samples - 1) return count - 1;
    const int64_t start = stretch_start(count, samples, k);
    const uint64_t length = (uint64_t)(stretch_start(count, samples, k + 1) - start);
    return start + (int64_t)(pentad_random_bits(SAMPLE_SEED, (uint64_t)k) % length);
}

void pentad_verification_init(pentad_verification *report, size_t size)
{
    const pentad_verification blank = pentad_tally_begin(0);
    pentad_export_struct(report, size, &blank, sizeof blank);
}

pentad_status pentad_check_report(const pentad_verification *report)
{
    PENTAD_REQUIRE(report);
    if (report->size < offsetof(pentad_verification, passed) + sizeof report->passed ||
        report->size > PENTAD_LARGEST_STRUCT)
        return pentad_fail(PENTAD_ERROR_ARGUMENT,
                           "report.size is %zu; fill it with pentad_verification_init() first",
                           report->size);
    return PENTAD_OK;
}

pentad_verification pentad_tally_begin(double bound)
{
    return (pentad_verification){.size = sizeof(pentad_verification), .bound = bound, .worst = -1};
}

void pentad_tally_add(pentad_verification *tally, int64_t position, double error)
{
    tally->checked++;
    pentad_tally_note(tally, position, error);
}

void pentad_tally_note(pentad_verification *tally, int64_t position, double error)
{
    if (isnan(tally->error) || error <= tally->error) return;
    tally->error = error;
    tally->worst = position;
}

static uint64_t encoding_of(const void *value, bool is_single)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(is_single ? (void *)&narrow : &wide, value, is_single ? sizeof narrow : sizeof wide);
    return is_single ? narrow : wide;
}

double pentad_steps_between(const void *a, const void *b, pentad_type type)
{
    const bool is_single = type == PENTAD_FLOAT32;
    const uint64_t x = encoding_of(a, is_single), y = encoding_of(b, is_single);
    const uint64_t sign = 1ULL << (is_single ? 31 : 63);
    const uint64_t infinity = is_single ? 0xFFULL << 23 : 0x7FFULL << 52;
    if ((x & ~sign) > infinity || (y & ~sign) > infinity) return INFINITY;
    if ((x ^ y) & sign) return (double)((x & ~sign) + (y & ~sign) + 1);
    return (double)(x > y ? x - y : y - x);
}

void pentad_tally_join_ranks(pentad_call *call, pentad_verification *tally)
{
    const int ranks = pentad_context_ranks(call->ctx);
    pentad_verification *parts = pentad_call_scratch_in(call, PENTAD_HOST, ranks, sizeof *parts);
    call->status = pentad_ranks_agree(call->ctx, call->status);
    if (call->status == PENTAD_OK)
        call->status = pentad_ranks_gather(call->ctx, tally, sizeof *tally, parts);
    if (call->status != PENTAD_OK) return;

    *tally = pentad_tally_begin(tally->bound);
    for (int rank = 0; rank < ranks; rank++) {
        pentad_tally_note(tally, parts[rank].worst, parts[rank].error);
        tally->checked += parts[rank].checked;
        tally->skipped += parts[rank].skipped;
    }
}

void pentad_tally_end(pentad_verification *tally, pentad_verification *report)
{
    const bool all_were_skipped = tally->checked == 0 && tally->skipped > 0;
    tally->passed = tally->error <= tally->bound && !all_were_skipped;
    pentad_export_struct(report, report->size, tally, sizeof *tally);
}
