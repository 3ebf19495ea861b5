/* .mat files as users of MUST save them: an array of echoes and, by habit, a struct `param`. */
#ifndef CLI_BEAMFORM_MUST_H
#define CLI_BEAMFORM_MUST_H

#include "beamform/scan.h"
#include "formats/mat.h"

typedef struct must_file {
    const char *name;
    mat_file mat; /* Empty for a file of another format, in which no field is found. */
} must_file;

/* The array that `variable` names or, if that is NULL, the only one that could be echoes. */
bool must_echoes(const must_file *file, const char *variable, pentad_array *out);

/*
 * Reads a field of any struct, or else a variable, as float64; letter case does not count. `out`
 * has NULL data if there is none. `flag` overrides the field, and is the advice in messages.
 */
bool must_field(const must_file *file, const char *field, const char *flag, pentad_array *out);

/* The same for one finite number, which may be repeated. Leaves `value` alone if there is none. */
bool must_number(const must_file *file, const char *field, const char *flag, double *value);

/* Refuses a probe that is not linear, or does not have the scan's elements. */
bool must_check_probe(const must_file *file, const scan *s);

/* Fills the transmits from TXangle or TXdelay, if the file has either. */
bool must_transmits(const must_file *file, scan *s);

#endif
