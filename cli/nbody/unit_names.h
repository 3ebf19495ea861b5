/* Names for a file's units, from their sizes in centimetres, grams and centimetres a second. */
#ifndef CLI_NBODY_UNIT_NAMES_H
#define CLI_NBODY_UNIT_NAMES_H

/* "kpc", "1e+10 solar masses", "1 km/s" and the like, in the arena. */
const char *body_length_text(double cgs);
const char *body_mass_text(double cgs);
const char *body_speed_text(double cgs);

#endif
