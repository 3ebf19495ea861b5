/* Refuses a list of cells that is too large to write, before any work is done. */
#ifndef CLI_QTM_ROOM_H
#define CLI_QTM_ROOM_H

#include "qtm/grid.h"

/* What a result will hold. */
typedef struct qtm_listing {
    const char *result;
    double rows;        /* Which may be an estimate. */
    const char *noun;   /* What a row is, such as "cells". */
    double array_bytes; /* Of a row in a .npy. */
    double text_bytes;  /* Of a row's text beside its one id. */
    const char *advice; /* How to make it smaller. */
} qtm_listing;

/* Holds each file that asks for the result against the free space of its disk. */
bool qtm_check_room(const cli_job *job, const qtm_grid *grid, const qtm_listing *listing);

/* "17.2 GB". */
const char *qtm_size_text(double bytes);

#endif
