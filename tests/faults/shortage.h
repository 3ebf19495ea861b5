/*
 * Makes a chosen allocation of the library fail, and finds those that it never gives back: host,
 * pinned and device memory, streams and events. The linker's --wrap puts it between the library
 * and the system. Each thread has its own, so that it orders nothing that a race checker should
 * see.
 */
#ifndef TESTS_FAULTS_SHORTAGE_H
#define TESTS_FAULTS_SHORTAGE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct allocation {
    const char *kind, *call;
    size_t bytes;
    int number;
    void *address;
} allocation;

/* Counts allocations from 1 again. Number `first` will fail, and so many in a row; 0 is none. */
void shortage_plan(int first, int in_a_row);

/* Only what is allocated between these counts. A shortage ends with the call that it began in. */
void shortage_enter(const char *call);
void shortage_leave(void);

/* The first that failed since the plan, or NULL. */
const allocation *shortage_victim(void);

/* One that was counted and is still held, or NULL. All of them are then forgotten. */
const allocation *shortage_take_leak(void);

#endif
