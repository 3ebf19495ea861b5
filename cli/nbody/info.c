/* pentad nbody info. */
#include <inttypes.h>
#include <math.h>

#include "nbody/commands.h"
#include "nbody/unit_names.h"

const option info_options[] = {{0}};

static json_t *json_vector(const double *v)
{
    return json_pack("[ooo]", report_number(v[0]), report_number(v[1]), report_number(v[2]));
}

static json_t *json_range(body_range range)
{
    return json_pack("[oo]", report_number(range.least), report_number(range.most));
}

static void report_vector(const char *label, const char *key, const double *v)
{
    report_line("%s (%.9g, %.9g, %.9g)", label, v[0], v[1], v[2]);
    report_value(key, json_vector(v));
}

/* ---- What the file states ---- */

static void report_units(const bodies *b)
{
    const body_units *u = &b->units;
    if (!bodies_have_units(b)) {
        report_line("no units");
        report_value("units", json_null());
        return;
    }
    const double seconds = u->length / u->velocity;
    report_line("units: %s, %s, %s, and so %.6g Myr", body_length_text(u->length),
                body_mass_text(u->mass), body_speed_text(u->velocity),
                seconds / GIGAYEAR_IN_S * 1000);
    report_value("units",
                 json_pack("{sosososo}", "length_in_cm", report_number(u->length), "mass_in_g",
                           report_number(u->mass), "velocity_in_cm_per_s",
                           report_number(u->velocity), "time_in_s", report_number(seconds)));
}

static void report_law(const bodies *b)
{
    const body_range softening = bodies_softening(b);
    report_line("%s, %s%s", b->gravity > 0 ? cli_format("G = %.12g", b->gravity) : "no G",
                b->softenings ? cli_format("softening %s", body_range_text(softening))
                              : "no softening",
                b->has_kernel ? cli_format(", %s kernel", body_kernel_name(b->kernel)) : "");
    report_value("G", b->gravity > 0 ? report_number(b->gravity) : json_null());
    report_value("kernel", b->has_kernel ? json_string(body_kernel_name(b->kernel)) : json_null());
    nbody_report_softening(b->softenings ? softening : (body_range){NAN, NAN});
}

static double mass_of_type(const bodies *b, int type)
{
    long double mass = 0;
    for (int64_t row = 0; row < b->count; row++)
        if (b->types[row] == type) mass += b->rows[row][BODY_M];
    return (double)mass;
}

static void report_types(const bodies *b)
{
    body_group groups[BODY_TYPES];
    bodies_group(b, groups);
    json_t *list = json_array();
    for (int type = 0; b->types && type < BODY_TYPES; type++) {
        const body_group *g = &groups[type];
        if (g->count == 0) continue;
        const double mass = mass_of_type(b, type);
        report_line("  %s: %" PRId64 " of mass %s, %.12g in all%s", body_type_describe(type),
                    g->count, body_range_text(g->mass), mass,
                    b->softenings ? cli_format(", softening %s", body_range_text(g->softening))
                                  : "");
        json_array_append_new(
            list, json_pack("{si ss? sI so so so}", "type", type, "name", body_type_name(type),
                            "bodies", (json_int_t)g->count, "mass", report_number(mass),
                            "mass_range", json_range(g->mass), "softening_range",
                            b->softenings ? json_range(g->softening) : json_null()));
    }
    report_value("types", list);
}

/* ---- What follows from the bodies ---- */

static void report_extent(const bodies *b)
{
    body_range e[3];
    bodies_extent(b, e);
    report_line("x from %.6g to %.6g, y from %.6g to %.6g, z from %.6g to %.6g", e[0].least,
                e[0].most, e[1].least, e[1].most, e[2].least, e[2].most);
    report_value("extent",
                 json_pack("[ooo]", json_range(e[0]), json_range(e[1]), json_range(e[2])));
}

static void report_totals(const pentad_nbody_totals *totals)
{
    report_line("mass %.12g, kinetic energy %.12g", totals->mass, totals->kinetic_energy);
    report_value("mass", report_number(totals->mass));
    report_value("kinetic_energy", report_number(totals->kinetic_energy));
    report_vector("centre of mass", "center_of_mass", totals->center_of_mass);
    report_vector("momentum", "momentum", totals->momentum);
    report_vector("angular momentum", "angular_momentum", totals->angular_momentum);
}

bool nbody_info(cli_job *job)
{
    bodies b;
    pentad_nbody_totals totals;
    if (!bodies_read(job, false, &b) || !job_start_clock(job) ||
        !cli_check(pentad_nbody_measure(job->ctx, &b.positions, &b.velocities, &b.masses, &totals,
                                        sizeof totals),
                   b.name) ||
        !job_stop_clock(job))
        return false;

    report_line("%s: %s, %s %s ids, at time %.12g", b.name, b.format, bodies_describe(&b),
                b.ids ? "with" : "without", b.time);
    report_value("format", json_string(b.format));
    report_value("bodies", json_integer(b.count));
    report_value("dimensions", json_integer(b.dimensions));
    report_value("has_ids", json_boolean(b.ids));
    report_value("time", report_number(b.time));
    report_types(&b);
    report_units(&b);
    report_law(&b);
    report_extent(&b);
    report_totals(&totals);
    if (job->verify) report_note("info sums no forces, so --verify checked nothing");
    return true;
}
