/* Bodies as the commands hold them, and the files that they come from and go to. */
#ifndef CLI_NBODY_BODIES_H
#define CLI_NBODY_BODIES_H

#include <pentad/nbody.h>

#include "command.h"

enum { BODY_M, BODY_X, BODY_Y, BODY_Z, BODY_VX, BODY_VY, BODY_VZ, BODY_COLUMNS };

/* GADGET's numbers. Tipsy's gas, dark matter and stars are 0, 1 and 4. */
enum { BODY_GAS, BODY_HALO, BODY_DISC, BODY_BULGE, BODY_STAR, BODY_BLACK_HOLE };

/* Types run from 0 to below this. */
enum { BODY_TYPES = 64 };

/* All that bodies can be written in. */
enum { BODY_FORMATS = FORMAT_ARRAY | FORMAT_TABLE | FORMAT_SNAPSHOT };

/* A file's units in centimetres, grams and centimetres a second. All 0 if it has none. */
typedef struct body_units {
    double length, mass, velocity;
} body_units;

#define GIGAYEAR_IN_S 3.15576e16

typedef struct bodies {
    const char *name;   /* Of their file, for messages; or NULL. */
    const char *format; /* Of that file, in words. */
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

    bool is_little_endian; /* In the Tipsy files that are written. */
    bool is_converted; /* They only change format, so even one softening for all earns a column. */
} bodies;

/* All zeros, in the arena. */
bool bodies_alloc(int64_t count, int dimensions, bodies *out);
void bodies_set_dimensions(bodies *b, int dimensions);

enum { WITH_IDS = 1, WITH_TYPES = 2, WITH_SOFTENINGS = 4 };

/* Gives them zeros for each of those that `which` has. */
bool bodies_add(bodies *b, unsigned which);

/* Keeps the first `count`. */
void bodies_truncate(bodies *b, int64_t count);

/* "1024 bodies in 3D". */
const char *bodies_describe(const bodies *b);

static inline bool bodies_have_units(const bodies *b)
{
    return b->units.length > 0;
}

/* "plummer" or "spline". */
const char *body_kernel_name(pentad_nbody_kernel kernel);

typedef struct body_range {
    double least, most;
} body_range;

static inline void body_range_add(body_range *range, double value, bool is_first)
{
    if (is_first || value < range->least) range->least = value;
    if (is_first || value > range->most) range->most = value;
}

/* "0.4", or "0.4 to 1". */
const char *body_range_text(body_range range);

/* 0 to 0 if they have none. */
body_range bodies_softening(const bodies *b);

/* Along x, y and z. */
void bodies_extent(const bodies *b, body_range extent[3]);

/* ---- Types ---- */

/* Bodies without types count as dark matter. */
static inline int body_type(const bodies *b, int64_t row)
{
    return b->types ? b->types[row] : BODY_HALO;
}

/* "halo", or NULL beyond GADGET's six. */
const char *body_type_name(int type);

/* "type 1 (halo)". */
const char *body_type_describe(int type);

/* From a number or a name. `option_name` is for the usage error. */
bool body_type_parse(const char *option_name, const char *text, int *out);

/* The bodies of one type. */
typedef struct body_group {
    int64_t count;
    body_range mass, softening;
} body_group;

void bodies_group(const bodies *b, body_group groups[BODY_TYPES]);

/* ---- Files ---- */

/*
 * Reads the job's operand, in 2 dimensions if no body has a z or a vz. It takes --seed and
 * --byte-order.
 */
bool bodies_read(const cli_job *job, bool expect_com4521, bodies *out);

/* Sets `*time` if there is a file at `path` and its format has one. It reads no bodies. */
bool bodies_peek_time(const char *path, double *time);

/* For a command that writes bodies. */
extern const option byte_order_options[];

/* Takes --byte-order, if it is given. */
void bodies_choose_byte_order(const cli_job *job, bodies *b);

/* Checks that the format which the extension of `name` picks can hold their values. */
bool bodies_check_fit(const char *name, const bodies *b);

/* Writes the result "bodies", or shows its first rows if no -o wants it. */
bool bodies_deliver(cli_job *job, const bodies *b);

/*
 * Fills the empty file at `path`, in the format that the extension of `name` picks. It keeps no
 * memory, and notes what a format cannot hold only the first time.
 */
bool bodies_write_file(const cli_job *job, const char *path, const char *name, const bodies *b);

/* Shows the first rows of a contiguous float64 matrix. */
void report_first_rows(const pentad_array *matrix, const char *const *headings);

#endif
