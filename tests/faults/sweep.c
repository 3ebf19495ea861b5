#include "faults/sweep.h"

#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/context.h"
#include "faults/pretend_gpu.h"
#include "faults/shortage.h"
#include "ranks/threads.h"
#include "support.h"

/*
 * After one failure the library frees its idle work space and asks again. After two it must give
 * up, although later requests would be granted.
 */
enum { SURVIVED = 1, FATAL = 2 };

enum { MOST_SCENARIOS = 32, SECONDS_TO_A_DEADLOCK = 120 };

static int rank_count;
static char whereabouts[MOST_RANKS][256];

// NOLINTBEGIN(bugprone-signal-handler): the program is lost anyway.
static void say_where(int signal_number)
{
    void *frames[24];
    for (int rank = 0; rank < rank_count; rank++)
        dprintf(STDERR_FILENO, "signal %d, %s\n", signal_number, whereabouts[rank]);
    backtrace_symbols_fd(frames, backtrace(frames, LENGTH(frames)), STDERR_FILENO);
    _exit(EXIT_FAILURE);
}

// NOLINTEND(bugprone-signal-handler)

static void play(trial *t, const scenario *s, int first, int in_a_row)
{
    const int rank = pentad_context_rank(t->ctx);
    snprintf(whereabouts[rank], sizeof *whereabouts,
             "%s with %s on rank %d, %d failing from allocation %d", s->name,
             layout_name(t->layout), rank, first ? in_a_row : 0, first);
    alarm(SECONDS_TO_A_DEADLOCK);
    shortage_plan(first, in_a_row);
    trial_play(t, s);
    alarm(0);
}

/* Other ranks may be waiting for this one, so among ranks a complaint ends the program. */
static bool is_sound(const trial *t)
{
    if (!t->complaint[0]) return true;
    fprintf(stderr, "%s:\n    %s\n", whereabouts[pentad_context_rank(t->ctx)], t->complaint);
    const allocation *victim = shortage_victim();
    if (victim)
        fprintf(stderr, "    It was %s, %zu bytes, in %s\n", victim->kind, victim->bytes,
                victim->call);
    if (rank_count > 1) _exit(EXIT_FAILURE);
    return false;
}

/* Gives how many allocations were failed, or -1 after a complaint. */
static int fail_each(trial *t, const scenario *s, const answers *wanted, int rank, int in_a_row)
{
    for (int number = 1;; number++) {
        play(t, s, pentad_context_rank(t->ctx) == rank ? number : 0, in_a_row);
        if (!is_sound(t)) return -1;
        const bool has_failed_one = trial_holds_anywhere(t, shortage_victim() != NULL);
        if (trial_holds_anywhere(t, t->is_abandoned)) play(t, s, 0, 0);
        trial_expect(t, wanted);
        if (!is_sound(t)) return -1;
        if (!has_failed_one) return number - 1;
    }
}

static int sweep_layout(trial *t, const scenario *s)
{
    play(t, s, 0, 0);
    const answers wanted = t->answers;
    int failed = is_sound(t) ? 0 : -1;
    for (int rank = 0; rank < rank_count && failed >= 0; rank++) {
        failed = fail_each(t, s, &wanted, rank, FATAL);
        if (failed > 0 && !small_cases_only()) failed = fail_each(t, s, &wanted, rank, SURVIVED);
    }
    return failed;
}

/* What tells the tuned back ends apart is their kernels, so one of them tries every layout. */
static bool suits(const pentad_context *ctx, layout which)
{
    if (ctx->requested == PENTAD_BACKEND_CUDA) return which != ON_HOST;
    if (ctx->requested == PENTAD_BACKEND_REFERENCE) return which == ON_HOST;
    return which == ON_HOST || ctx->isa == PENTAD_ISA_BASELINE;
}

static pentad_status sweep(pentad_context *ctx, void *user)
{
    if (ctx->requested != PENTAD_BACKEND_CUDA) attach_pretend_gpu(ctx);

    /* The driver is slow to pin memory, and cuts small blocks from any that it still has. */
    pentad_array anchor;
    PENTAD_TRY(pentad_array_alloc(ctx, PENTAD_PINNED, PENTAD_UINT8, SHAPE(1), &anchor));
    int failed = 0;
    bool are_all_sound = true;
    for (layout which = ON_HOST; which <= ON_DEVICE; which++) {
        if (!suits(ctx, which)) continue;
        trial t = {.ctx = ctx, .layout = which};
        const int count = sweep_layout(&t, user);
        trial_close(&t);
        are_all_sound &= count >= 0;
        failed += count;
    }
    pentad_array_free(ctx, &anchor);
    if (!are_all_sound) return pentad_fail(PENTAD_ERROR_DATA, "see above");
    if (failed == 0) return pentad_fail(PENTAD_ERROR_DATA, "the scenario allocates nothing");
    if (pentad_context_rank(ctx) == 0) printf("Failed %d allocations in turn.\n", failed);
    return PENTAD_OK;
}

static void survives_each_failed_allocation(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    signal(SIGSEGV, say_where);
    signal(SIGALRM, say_where);
    if (rank_count == 1) {
        assert_ok(sweep(ctx, *state));
        return;
    }
    crew ranks = {.ranks = rank_count, .backend = backend_under_test()};
    crew_run(&ranks, sweep, *state);
    assert_crew_ended(&ranks, PENTAD_OK, "");
}

int sweep_on_every_backend(const scenario *scenarios, int ranks, int argc, char **argv)
{
    struct CMUnitTest tests[MOST_SCENARIOS];
    size_t count = 0;
    for (const scenario *s = scenarios; s->name && count < MOST_SCENARIOS; s++)
        tests[count++] = (struct CMUnitTest){s->name, survives_each_failed_allocation,
                                             .initial_state = (void *)s};
    rank_count = ranks;
    take_every_path();
    return run_suite(tests, count, argc, argv);
}
