/* Bodies as the commands hold them, and the files that they come from and go to. */
#ifndef CLI_NBODY_BODIES_H
#define CLI_NBODY_BODIES_H

#include <pentad/nbody.h>

#include "command.h"

enum { BODY_M, BODY_X, BODY_Y, BODY_Z, BODY_VX, BODY_VY, BODY_VZ, BODY_COLUMNS };

/* GADGET's numbers. Tipsy's gas, dark matter and stars are 0, 1 and 4. */
enum { BODY_GAS, BODY_HALO, BODY_DISC, BODY_BULGE, BODY_STAR, BODY_BLACK_HOLE };

/* A file's units in centimetres, grams and centimetres a second. All 0 if it has none. */
typedef struct body_units {
    double length, mass, velocity;
} body_units;

typedef struct bodies {
    const char *name; /* Of their file, for messages; or NULL. */
    int64_t count;
    int dimensions;
    double (*rows)[BODY_COLUMNS];

    /* Views of `rows`. In 2 dimensions the last two leave z out. */
    pentad_array all, masses, positions, velocities;

    /* One for each body, or NULL where the file has none. */
    uint64_t *ids;
    int32_t *types;
    double *softenings; /* Plummer-equivalent. */
    double *potentials; /* For the formats that have a place for them. */

    double time;
    double gravity; /* 0 if the file does not say. */
    bool has_kernel;
    pentad_nbody_kernel kernel;
    body_units units;
} bodies;

/* All zeros, in the arena. */
bool bodies_alloc(int64_t count, int dimensions, bodies *out);
void bodies_set_dimensions(bodies *b, int dimensions);

/* Reads the job's operand, in 2 dimensions if no body has a z or a vz. It takes --seed. */
bool bodies_read(const cli_job *job, bool expect_com4521, bodies *out);

/* Writes a float64 matrix of BODY_COLUMNS at most, or shows its first rows if no -o wants it. */
bool deliver_rows(cli_job *job, const char *result, const pentad_array *matrix,
                  const char *const *headings);

/* The same for the result "bodies". */
bool bodies_deliver(cli_job *job, const bodies *b);

/* "1024 bodies in 3D". */
const char *bodies_describe(const bodies *b);

#endif
