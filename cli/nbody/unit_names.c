#include "nbody/unit_names.h"

#include <math.h>

#include "arena.h"

typedef struct named_unit {
    const char *name;
    double cgs;
} named_unit;

/* As a power of ten times the first of `units` that allows it; the last serves any value. */
static const char *unit_text(double cgs, const named_unit *units)
{
    /* The codes' values for the Sun's mass differ in the fourth digit. */
    const double slack = 3e-4;
    for (; units[1].name; units++) {
        const double exponent = log10(cgs / units->cgs), whole = round(exponent);
        if (fabs(exponent - whole) > slack || whole < 0) continue;
        return whole == 0 ? units->name : cli_format("%g %s", pow(10, whole), units->name);
    }
    return cli_format("%.7g %s", cgs / units->cgs, units->name);
}

const char *body_length_text(double cgs)
{
    static const named_unit lengths[] = {{"Mpc", 3.085678e24},
                                         {"kpc", 3.085678e21},
                                         {"pc", 3.085678e18},
                                         {"AU", 1.495979e13},
                                         {"cm", 1},
                                         {0}};
    return unit_text(cgs, lengths);
}

const char *body_mass_text(double cgs)
{
    static const named_unit masses[] = {{"solar masses", 1.989e33}, {"g", 1}, {0}};
    return unit_text(cgs, masses);
}

const char *body_speed_text(double cgs)
{
    static const named_unit speeds[] = {{"km/s", 1e5}, {0}};
    return unit_text(cgs, speeds);
}
