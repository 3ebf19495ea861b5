/*
 * Tipsy files: a header, then the records of all gas, all dark matter and all stars, as float32.
 * G is 1, and there are no units.
 */
#ifndef CLI_NBODY_TIPSY_H
#define CLI_NBODY_TIPSY_H

#include "nbody/bodies.h"

enum { TIPSY_GAS, TIPSY_DARK, TIPSY_STAR, TIPSY_KINDS };

/* The header's words of 4 bytes. The time takes two, and 32-bit machines wrote no pad. */
enum {
    TIPSY_TIME = 0,
    TIPSY_TOTAL = 2,
    TIPSY_DIMENSIONS,
    TIPSY_COUNTS,
    TIPSY_PAD = TIPSY_COUNTS + TIPSY_KINDS,
    TIPSY_HEADER_WORDS
};

/* A record starts with m x y z vx vy vz, and ends with phi. */
typedef struct tipsy_record {
    int words;
    int eps; /* Where its softening is. For gas that is hsmooth, as in Gasoline and ChaNGa. */
    int type;
} tipsy_record;

enum { TIPSY_MOST_WORDS = 12 };

static const tipsy_record tipsy_records[TIPSY_KINDS] = {
    {12, 9, BODY_GAS}, {9, 7, BODY_HALO}, {11, 9, BODY_STAR}};

/* The spline ends at 2 eps, and at 2.8 Plummer-equivalent lengths. */
#define TIPSY_EPS_PER_SOFTENING 1.4

/*
 * Bonsai keeps an int32 id in phi. The bits of one below this limit are a positive float32 under
 * 5e-10, and a potential is never positive, so neither passes for the other.
 */
#define TIPSY_ID_LIMIT 0x30000000U

bool tipsy_matches(const input_file *file);

/* Of a file that matches. */
bool tipsy_read(const input_file *file, bodies *out);
double tipsy_time(const input_file *file);

/* Fails as writing them would. */
bool tipsy_check(const char *name, const bodies *b);

/* The caller checks the stream for errors. `name` is for messages. */
bool tipsy_write(FILE *stream, const char *name, const bodies *b);

/* Notes what such a file changes or leaves out. */
void tipsy_note_losses(const bodies *b);

#endif
