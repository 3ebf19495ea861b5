#include "nbody/gadget_header.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "formats/h5.h"
#include "formats/number_reader.h"
#include "formats/table_record.h"
#include "formats/text.h"

/* GADGET-4's and AREPO's, in cgs. */
#define GADGET_GRAVITY 6.6738e-8

#define SPLINE_EXTENT_PER_SOFTENING 2.8

/* ---- Attributes ---- */

/* Some codes store their parameter file as it was typed. */
static double number_of_text(const char *text)
{
    if (strcasecmp(text, "true") == 0) return 1;
    if (strcasecmp(text, "false") == 0) return 0;
    parsed_number number;
    return *text && number_parse(text_trim(text_of(text)), &number) ? number.value : NAN;
}

/* The attribute's first number, or NaN. SWIFT keeps even single values as lists. */
static double number_in(tree_node root, const char *group, const char *name)
{
    const cli_arena_mark mark = cli_mark();
    const tree_node node = tree_find(root, group);
    const pentad_array values = h5_attribute_numbers(&node, name);
    const double number = values.shape[0] > 0 ? *(const double *)values.data
                                              : number_of_text(h5_attribute(&node, name));
    cli_release_to(mark);
    return number;
}

/* The codes disagree on which group holds a setting. */
static double setting(tree_node root, const char *name)
{
    static const char *const groups[] = {"Units", "Parameters", "Header", "Cosmology"};
    double number = NAN;
    for (size_t k = 0; k < sizeof groups / sizeof *groups && isnan(number); k++)
        number = number_in(root, groups[k], name);
    return number;
}

/* The first of some spellings, which end with NULL, that the file has. */
static double any_setting(tree_node root, const char *const *names)
{
    double number = NAN;
    for (; *names && isnan(number); names++) number = setting(root, *names);
    return number;
}

double gadget_header_number(tree_node root, const char *name, double fallback)
{
    const double number = number_in(root, "Header", name);
    return isnan(number) ? fallback : number;
}

void gadget_type_list(tree_node root, const char *name, double fallback, double values[BODY_TYPES])
{
    const tree_node header = tree_find(root, "Header");
    const pentad_array list = h5_attribute_numbers(&header, name);
    if (list.shape[0] > BODY_TYPES)
        tree_error(&header, "has more than %d types in %s", BODY_TYPES, name);
    for (int type = 0; type < BODY_TYPES; type++)
        values[type] = type < list.shape[0] ? ((const double *)list.data)[type] : fallback;
}

/* ---- Cosmology ---- */

/* Why the snapshot is cosmological, or NULL. */
static const char *find_cosmology(tree_node root)
{
    static const char *const flags[] = {"ComovingIntegrationOn", "Cosmological run"};
    for (size_t k = 0; k < sizeof flags / sizeof *flags; k++) {
        const double flag = setting(root, flags[k]);
        if (!isnan(flag)) return flag != 0 ? cli_format("%s is %g", flags[k], flag) : NULL;
    }

    /* An isolated run has redshift 0, whatever Omega0 its parameter file happened to hold. */
    const double rounding = 1e-6, redshift = gadget_header_number(root, "Redshift", 0);
    if (fabs(redshift) > rounding) return cli_format("its redshift is %g", redshift);
    const double omega = setting(root, "Omega0");
    if (omega > 0 && gadget_header_number(root, "BoxSize", 0) > 0 &&
        fabs(gadget_header_number(root, "Time", 0) - 1) < rounding)
        return cli_format("it has Omega0 = %g and a box, and its time is today's scale factor; "
                          "if it is not, give /Header the attribute ComovingIntegrationOn = 0",
                          omega);
    return NULL;
}

bool gadget_check_isolated(tree_node root)
{
    const char *reason = find_cosmology(root);
    if (reason)
        return cli_fail("%s: is a cosmological snapshot (%s): its coordinates are comoving and "
                        "its time is a scale factor, and pentad follows only isolated systems",
                        root.file, reason);
    const double side = gadget_header_number(root, "BoxSize", 0);
    if (side > 0)
        report_note("%s has a box of side %g, which may be periodic; the bodies are taken as "
                    "isolated, without images",
                    root.file, side);
    return tree_is_sound();
}

/* ---- Units and the force law ---- */

static bool is_positive(double x)
{
    return x > 0 && isfinite(x);
}

/* The spellings are GADGET's and AREPO's, GIZMO's, and SWIFT's. */
static body_units read_units(tree_node root)
{
    static const char *const lengths[] = {"UnitLength_in_cm", "UnitLength_In_CGS",
                                          "Unit length in cgs (U_L)", NULL};
    static const char *const masses[] = {"UnitMass_in_g", "UnitMass_In_CGS",
                                         "Unit mass in cgs (U_M)", NULL};
    static const char *const velocities[] = {"UnitVelocity_in_cm_per_s", "UnitVelocity_In_CGS",
                                             NULL};
    static const char *const times[] = {"UnitTime_in_s", "Unit time in cgs (U_t)", NULL};

    body_units units = {any_setting(root, lengths), any_setting(root, masses),
                        any_setting(root, velocities)};
    if (isnan(units.velocity)) units.velocity = units.length / any_setting(root, times);
    if (is_positive(units.length) && is_positive(units.mass) && is_positive(units.velocity))
        return units;
    if (!isnan(units.length) || !isnan(units.mass) || !isnan(units.velocity))
        report_note("%s lacks a valid unit of length, mass or velocity, so none is used",
                    root.file);
    return (body_units){0};
}

/* GADGET takes a GravityConstantInternal of 0 to mean the physical value. */
static double read_gravity(tree_node root, const body_units *units)
{
    const double stated[] = {
        setting(root, "GravityConstantInternal"),
        setting(root, "Gravitational_Constant_In_Code_Inits"), /* GIZMO spells it so. */
        number_in(root, "PhysicalConstants/InternalUnits", "newton_G"),
        GADGET_GRAVITY * units->mass / units->length / (units->velocity * units->velocity)};
    for (size_t k = 0; k < sizeof stated / sizeof *stated; k++)
        if (is_positive(stated[k])) return stated[k];
    return 0;
}

static bool read_kernel(tree_node root, bodies *b)
{
    const tree_node parameters = tree_find(root, "Parameters");
    const char *name = h5_attribute(&parameters, "SofteningKernel");
    const bool is_plummer = strcmp(name, body_kernel_name(PENTAD_NBODY_KERNEL_PLUMMER)) == 0;
    if (*name && !is_plummer && strcmp(name, body_kernel_name(PENTAD_NBODY_KERNEL_SPLINE)) != 0)
        return tree_fail(&parameters, "has a SofteningKernel that is neither plummer nor spline");
    b->has_kernel = *name || b->softenings;
    b->kernel =
        b->has_kernel && !is_plummer ? PENTAD_NBODY_KERNEL_SPLINE : PENTAD_NBODY_KERNEL_PLUMMER;
    if (!*name && b->softenings && tree_find(root, "GravityScheme").kind == TREE_GROUP)
        report_note("%s: the spline stands in for SWIFT's Wendland kernel, with the same central "
                    "potential",
                    root.file);
    return true;
}

bool gadget_read_settings(tree_node root, bodies *b)
{
    b->time = gadget_header_number(root, "Time", 0);
    b->units = read_units(root);
    b->gravity = read_gravity(root, &b->units);
    return read_kernel(root, b) && tree_is_sound();
}

/* GADGET-4 gives each type a "Class" of softening, and AREPO a "Type". */
static double softening_by_class(tree_node root, const char *word, int type)
{
    const double class = setting(root, cli_format("Softening%sOfPartType%d", word, type));
    return isnan(class) ? NAN : setting(root, cli_format("SofteningComoving%s%g", word, class));
}

static double softening_by_name(tree_node root, int type)
{
    static const char *const names[] = {"Gas", "Halo", "Disk", "Bulge", "Stars", "Bndry"};
    return type <= BODY_BLACK_HOLE ? setting(root, cli_format("Softening%s", names[type])) : NAN;
}

static double gizmo_softening(tree_node root, int type)
{
    double extents[BODY_TYPES];
    gadget_type_list(root, "Fixed_ForceSoftening_Keplerian_Kernel_Extent", NAN, extents);
    return extents[type] / SPLINE_EXTENT_PER_SOFTENING;
}

static double swift_softening(tree_node root, int type)
{
    return number_in(
        root, "GravityScheme",
        cli_format("Maximal physical %s softening length (Plummer equivalent) [internal units]",
                   type == 1 || type == 2 ? "DM" : "baryon"));
}

double gadget_softening(tree_node root, int type)
{
    double length = softening_by_class(root, "Class", type);
    if (isnan(length)) length = softening_by_class(root, "Type", type);
    if (isnan(length)) length = softening_by_name(root, type);
    if (isnan(length)) length = gizmo_softening(root, type);
    return isnan(length) ? swift_softening(root, type) : length;
}
