/* Contexts on two threads, each with a stream of its own on a GPU, run every engine at once. */
#include <pthread.h>
#include <stdio.h>

#include "faults/pretend_gpu.h"
#include "faults/trial.h"
#include "support.h"

/* From the CUDA runtime that the static library brings; absent from any other build. */
__attribute__((weak)) int cudaStreamCreateWithFlags(void **stream, unsigned flags);
__attribute__((weak)) int cudaStreamDestroy(void *stream);

enum { THREADS = 2, NON_BLOCKING = 1 };

static const scenario *const engines[] = {core_scenarios,    beamform_scenarios, nbody_scenarios,
                                          laplace_scenarios, qtm_scenarios,      reduce_scenarios};

typedef struct player {
    pthread_t thread;
    const scenario *scenario;
    trial trial;
} player;

static void *play(void *user)
{
    player *p = user;
    trial_play(&p->trial, p->scenario);
    trial_close(&p->trial);
    return NULL;
}

/* The threads go first, so that it is they who meet whatever is set up on first use. */
static int count_differences(pentad_context *const *contexts, const scenario *s, layout which)
{
    player players[THREADS + 1];
    for (int k = 0; k <= THREADS; k++)
        players[k] = (player){.scenario = s, .trial = {.ctx = contexts[k], .layout = which}};
    for (int k = 0; k < THREADS; k++)
        assert_int_equal(pthread_create(&players[k].thread, NULL, play, &players[k]), 0);
    for (int k = 0; k < THREADS; k++) pthread_join(players[k].thread, NULL);
    play(&players[THREADS]);

    int differences = 0;
    for (int k = 0; k <= THREADS; k++) {
        trial *t = &players[k].trial;
        trial_expect(t, &players[THREADS].trial.answers);
        if (!t->complaint[0]) continue;
        print_error("%s with %s, %s: %s\n", s->name, layout_name(which),
                    k < THREADS ? "beside another" : "alone", t->complaint);
        differences++;
    }
    return differences;
}

static void two_contexts_at_once_give_the_bits_of_one_alone(void **state)
{
    const bool on_gpu = backend_under_test() == PENTAD_BACKEND_CUDA;
    pentad_context *contexts[THREADS + 1];
    void *streams[THREADS] = {NULL};
    for (int k = 0; k <= THREADS; k++) {
        contexts[k] = context_or_skip(state);
        if (!on_gpu) attach_pretend_gpu(contexts[k]);
    }
    for (int k = 0; k < THREADS && on_gpu && cudaStreamCreateWithFlags; k++) {
        assert_int_equal(cudaStreamCreateWithFlags(&streams[k], NON_BLOCKING), 0);
        assert_ok(pentad_context_set_stream(contexts[k], streams[k]));
    }

    int differences = 0;
    for (size_t engine = 0; engine < LENGTH(engines); engine++)
        for (const scenario *s = engines[engine]; s->name; s++) {
            differences += count_differences(contexts, s, STRIDED_ON_HOST);
            if (on_gpu) differences += count_differences(contexts, s, ON_DEVICE);
        }

    for (int k = 0; k < THREADS && streams[k] && cudaStreamDestroy; k++) {
        assert_ok(pentad_context_release_stream(contexts[k]));
        assert_int_equal(cudaStreamDestroy(streams[k]), 0);
    }
    assert_int_equal(differences, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_contexts_at_once_give_the_bits_of_one_alone),
    };
    take_every_path();
    return run_on_every_backend(tests, argc, argv);
}
