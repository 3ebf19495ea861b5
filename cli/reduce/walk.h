/*
 * Reduces a region of the inputs in bounded memory. Its outputs go in bands, which are handed on in
 * C order. A band goes in tiles, in the order of the file. A tile whose terms fit in memory takes
 * one call of the library, and any other goes through an accumulator in pieces.
 *
 * Several ranks share out the tiles of a band, and send their values to rank 0. If the tiles are
 * too few for that, or their sums are saved, they share out the terms of each, and add their
 * accumulators.
 */
#ifndef CLI_REDUCE_WALK_H
#define CLI_REDUCE_WALK_H

#include "reduce/results.h"
#include "reduce/state.h"
#include "reduce/verb_problem.h"

enum { BAND_OUTPUTS = 1 << 19 };

/* What lasts from one region to the next. */
typedef struct walk {
    cli_job *job;
    const problem *problem;
    results *results;
    pentad_context *reference; /* For --verify. */
    state_writer *state;       /* For --save, or NULL. */
    int ranks;                 /* That walk the region together: all of them, or this one alone. */
    buffer spares[2], values, band;
    int64_t outputs_before;    /* Those of the regions above this one, on whichever rank. */
    int64_t visited, expected; /* This rank's elements. The second is 0 if it is not known. */
    tally tally;
} walk;

/* `rows` samples of a span from `first`, or that many blocks of `block` samples if it is not 0. */
typedef struct region {
    const span *span;
    int64_t first, rows, block;
    bool is_open; /* A source may end before the rows do. */
} region;

bool walk_region(walk *w, const region *r);

/* The most elements that go in a piece of so many bytes of each input. */
int64_t walk_elements_in(const problem *p, int64_t bytes);

#endif
