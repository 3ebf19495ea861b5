/* Ranks that are threads of one test, so that collective calls run without MPI, under any checker.
 */
#ifndef TESTS_RANKS_THREADS_H
#define TESTS_RANKS_THREADS_H

#include <pentad/ranks.h>

enum { MOST_RANKS = 9 };

typedef struct crew {
    int ranks;
    pentad_backend backend;
    bool takes_device_memory;

    /* What came of it, for each rank. */
    pentad_status statuses[MOST_RANKS];
    char messages[MOST_RANKS][512];
    size_t sent_bytes[MOST_RANKS]; /* By send() alone. */
    int sends[MOST_RANKS], polls[MOST_RANKS];
} crew;

/* It must not use cmocka, which knows only the main thread. */
typedef pentad_status (*rank_task)(pentad_context *ctx, void *user);

/* Runs `task` on every rank, by turns. A transfer is delivered only when its receiver waits. */
void crew_run(crew *c, rank_task task, void *user);

/* Asserts that every rank ended with `status`, and with a message that holds `words` if it failed.
 */
void assert_crew_ended(const crew *c, pentad_status status, const char *words);

#endif
