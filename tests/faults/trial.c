#include "faults/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/checksum.h"
#include "core/random.h"
#include "core/ranks.h"
#include "faults/shortage.h"

static bool is_over(const trial *t)
{
    return t->complaint[0] || t->is_abandoned;
}

void trial_complain(trial *t, const char *format, ...)
{
    if (t->complaint[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->complaint, sizeof t->complaint, format, arguments);
    va_end(arguments);
}

void take_every_path(void)
{
    setenv("PENTAD_BANDED_FRAMES", "2", 1);
}

const char *layout_name(layout which)
{
    return (const char *[]){"host arrays", "strided host arrays", "device arrays"}[which];
}

/* ---- Calls ---- */

bool trial_begin_call(trial *t, const char *call)
{
    if (is_over(t)) return false;
    t->call = call;
    t->tries = 0;
    pentad_verification_init(&t->verdict, sizeof t->verdict);
    pentad_release_idle_scratch(t->ctx);
    pentad_set_error("(no message)");
    shortage_enter(call);
    return true;
}

bool trial_judge(trial *t, pentad_status status)
{
    shortage_leave();
    if (status == PENTAD_OK) return false;

    const bool is_first_try = t->tries++ == 0;
    const bool was_short = shortage_victim() || pentad_context_ranks(t->ctx) > 1;
    const char *message = pentad_last_error();
    if (is_first_try && was_short && status == PENTAD_ERROR_MEMORY && strstr(message, "memory")) {
        shortage_enter(t->call);
        return true;
    }
    t->is_abandoned = !is_first_try && status == PENTAD_ERROR_ARGUMENT &&
                      strstr(message, "part of a call that failed");
    if (!t->is_abandoned)
        trial_complain(t, "try %d of %s gave status %d: %s", t->tries, t->call, status, message);
    return false;
}

pentad_status trial_check_verdict(trial *t, pentad_status status)
{
    if (status != PENTAD_OK) return status;
    if (!t->verdict.passed)
        trial_complain(t, "%s found an error of %g, over the bound of %g", t->call,
                       t->verdict.error, t->verdict.bound);
    NOTE(t, t->verdict.error);
    return PENTAD_OK;
}

bool trial_holds_anywhere(trial *t, bool condition)
{
    int64_t any = condition;
    if (pentad_ranks_combine(t->ctx, &any, 1, PENTAD_COMBINE_MAX) != PENTAD_OK) abort();
    return any;
}

void trial_agree_to_go_on(trial *t)
{
    t->is_abandoned = trial_holds_anywhere(t, t->is_abandoned);
}

/* ---- Arrays ---- */

static void require(trial *t, pentad_status status)
{
    if (status != PENTAD_OK) trial_complain(t, "the trial's own call: %s", pentad_last_error());
}

static size_t bytes_of(const pentad_array *array)
{
    return (size_t)pentad_array_count(array) * pentad_type_size(array->type);
}

static pentad_array zeros_like(const pentad_array *like, pentad_type type)
{
    pentad_array zeros = pentad_array_view(NULL, type, like->rank, like->shape);
    zeros.data = calloc((size_t)pentad_array_count(like) + 1, pentad_type_size(type));
    if (!zeros.data) abort();
    return zeros;
}

/* Gives the array in `*out`, and whether it is new. */
static bool take_array(trial *t, pentad_type type, int rank, const int64_t *shape,
                       trial_array **out)
{
    if (t->arrays_used == MOST_ARRAYS) abort();
    trial_array *array = *out = &t->arrays[t->arrays_used++];
    if (t->arrays_used <= t->arrays_made) return false;
    t->arrays_made++;

    int64_t spaced[PENTAD_MAX_RANK];
    memcpy(spaced, shape, (size_t)rank * sizeof *shape);
    spaced[rank] = t->layout == STRIDED_ON_HOST ? 2 : 1;
    require(t, pentad_array_alloc(t->ctx, t->layout == ON_DEVICE ? PENTAD_DEVICE : PENTAD_HOST,
                                  type, rank + 1, spaced, &array->storage));
    array->view = pentad_array_select(&array->storage, rank, 0);
    return true;
}

const pentad_array *random_input(trial *t, double low, double high, pentad_type type, int rank,
                                 const int64_t *shape)
{
    trial_array *array;
    if (!take_array(t, type, rank, shape, &array)) return &array->view;
    const bool is_complex = pentad_type_is_complex(type), is_whole = pentad_type_is_integer(type);
    const pentad_array wide = zeros_like(&array->view, is_complex ? PENTAD_COMPLEX128
                                                       : is_whole ? PENTAD_INT64
                                                                  : PENTAD_FLOAT64);
    for (size_t k = 0; k < bytes_of(&wide) / sizeof(double); k++) {
        const double value = low + (high - low) * pentad_random_uniform(t->arrays_used, k);
        if (is_whole)
            ((int64_t *)wide.data)[k] = (int64_t)value;
        else
            ((double *)wide.data)[k] = value;
    }
    require(t, pentad_array_copy(t->ctx, &wide, &array->view));
    free(wide.data);
    return &array->view;
}

const pentad_array *given_input(trial *t, pentad_array on_host)
{
    trial_array *array;
    if (take_array(t, on_host.type, on_host.rank, on_host.shape, &array))
        require(t, pentad_array_copy(t->ctx, &on_host, &array->view));
    return &array->view;
}

/* It is cleared each time, so that an earlier play's answer cannot stand in for this one's. */
const pentad_array *output(trial *t, pentad_type type, int rank, const int64_t *shape)
{
    trial_array *array;
    take_array(t, type, rank, shape, &array);
    array->is_output = true;
    const pentad_array *all = &array->storage;
    if (all->data) require(t, pentad_zero_bytes(t->ctx, all->data, all->memory, bytes_of(all)));
    return &array->view;
}

void trial_close(trial *t)
{
    while (t->arrays_made > 0) pentad_array_free(t->ctx, &t->arrays[--t->arrays_made].storage);
}

/* ---- Answers ---- */

void trial_note(trial *t, const char *name, const void *bytes, size_t size)
{
    if (t->answers.count == MOST_ANSWERS) abort();
    t->answers.names[t->answers.count] = name;
    t->answers.checksums[t->answers.count++] = pentad_crc32(bytes, size);
}

static void note_output(trial *t, const pentad_array *storage)
{
    const pentad_array copy = zeros_like(storage, storage->type);
    require(t, pentad_array_copy(t->ctx, storage, &copy));
    trial_note(t, "an output", copy.data, bytes_of(&copy));
    free(copy.data);
}

void trial_play(trial *t, const scenario *s)
{
    t->answers.count = t->arrays_used = 0;
    t->is_abandoned = false;
    s->play(t);
    require(t, pentad_wait(t->ctx));
    for (int k = 0; k < t->arrays_used && !is_over(t); k++)
        if (t->arrays[k].is_output) note_output(t, &t->arrays[k].storage);

    const pentad_span span = t->ctx->progress_span;
    if (span.begin != 0 || span.end != 1) trial_complain(t, "the span of progress stayed narrow");
    pentad_release_idle_scratch(t->ctx);
    const allocation *leak = shortage_take_leak();
    if (leak)
        trial_complain(t, "allocation %d (%s, %zu bytes), in %s, was never given back",
                       leak->number, leak->kind, leak->bytes, leak->call);
}

void trial_expect(trial *t, const answers *wanted)
{
    if (t->answers.count != wanted->count)
        trial_complain(t, "there are %d answers, not %d", t->answers.count, wanted->count);
    for (int k = 0; k < wanted->count; k++)
        if (t->answers.checksums[k] != wanted->checksums[k])
            trial_complain(t, "answer %d of %d, %s, has other bits", k + 1, wanted->count,
                           wanted->names[k]);
}
