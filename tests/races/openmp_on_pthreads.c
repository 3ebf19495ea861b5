/*
 * The part of GCC's OpenMP that the library calls, on plain threads. ThreadSanitizer cannot see how
 * libgomp orders its own, and would take every parallel loop for a race.
 */
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

enum { DEFAULT_THREADS = 3 };

typedef struct member {
    pthread_t thread;
    int number;
    void (*body)(void *shared);
    void *shared;
} member;

static _Thread_local int own_number;

int omp_get_thread_num(void)
{
    return own_number;
}

int omp_get_max_threads(void)
{
    return DEFAULT_THREADS;
}

static void *run_member(void *user)
{
    const member *m = user;
    own_number = m->number;
    m->body(m->shared);
    return NULL;
}

void GOMP_parallel(void (*body)(void *shared), void *shared, unsigned threads, unsigned flags);

void GOMP_parallel(void (*body)(void *shared), void *shared, unsigned threads, unsigned flags)
{
    (void)flags;
    member *team = calloc(threads, sizeof *team);
    if (!team) abort();
    for (unsigned k = 1; k < threads; k++) {
        team[k] = (member){.number = (int)k, .body = body, .shared = shared};
        if (pthread_create(&team[k].thread, NULL, run_member, &team[k]) != 0) abort();
    }
    body(shared);
    for (unsigned k = 1; k < threads; k++) pthread_join(team[k].thread, NULL);
    free(team);
}
