/* Which column is which: by name if the table has names, and only otherwise by position. */
#include "nbody/layout.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "formats/text.h"

enum { NBABEL_COLUMNS = 8 };

static const layout plain_layout = {{0, 1, 2, 3, 4, 5, 6, ABSENT, ABSENT, ABSENT}};
static const layout nbabel_layout = {{1, 2, 3, 4, 5, 6, 7, ABSENT, 0, ABSENT}};
const layout com4521_layout = {{4, 0, 1, ABSENT, 2, 3, ABSENT, ABSENT, ABSENT, ABSENT}};

/* Each list ends with NULL. "float x" and the like are from the comment of a COM4521 file. */
enum { MOST_NAMES = 8, MOST_UNITS = 20 };

static const char *const names[BODY_VALUES][MOST_NAMES] = {
    {"mass", "m", "masses", "float mass"},
    {"x", "pos_x", "position_x", "x_pos", "rx", "x1", "float x"},
    {"y", "pos_y", "position_y", "y_pos", "ry", "x2", "float y"},
    {"z", "pos_z", "position_z", "z_pos", "rz", "x3"},
    {"vx", "vel_x", "velocity_x", "x_vel", "x_velocity", "v1", "float vx"},
    {"vy", "vel_y", "velocity_y", "y_vel", "y_velocity", "v2", "float vy"},
    {"vz", "vel_z", "velocity_z", "z_vel", "z_velocity", "v3"},
    {"softening", "eps", "softenings", "softening_length"},
    {"id", "particle_id", "particle_ids", "iord"},
    {"type", "particle_type", "part_type", "ptype"},
};

/* Only these may follow a name, or x_err and mass_ratio would pass for x and the mass. */
static const char *const mass_units[MOST_UNITS] = {"kg",   "g",    "sun",    "sol",    "solar",
                                                   "msun", "msol", "msolar", "mearth", "mjup"};
static const char *const length_units[MOST_UNITS] = {"m",  "cm", "km",  "au",
                                                     "ly", "pc", "kpc", "mpc"};
static const char *const speed_units[MOST_UNITS] = {
    "m/s",  "cm/s",   "km/s",       "mps",   "kps",       "kmps",   "m_per_s", "km_per_s",
    "au/d", "au/day", "au_per_day", "au/yr", "au_per_yr", "pc/myr", "kpc/myr", "kpc/gyr"};

/* Numbers that often come with bodies, and are neither a z nor a velocity. */
static const char *const bystanders[] = {"index", "i",      "n", "name",      "time",
                                         "t",     "radius", "r", "potential", NULL};

const char *body_value_name(int value)
{
    return names[value][0];
}

const char *row_place(const table *t, int64_t row)
{
    return t ? cli_format("line %" PRId64, table_line(t, row))
             : cli_format("row %" PRId64 " (from 0)", row);
}

/* ---- Columns by name ---- */

/* Column numbers, as pandas writes them, name nothing. */
static bool has_names(const table *t)
{
    for (int column = 0; table_has_header(t) && column < table_columns(t); column++) {
        const char *heading = table_heading(t, column);
        if (heading[strspn(heading, "0123456789")]) return true;
    }
    return false;
}

static bool is_bystander(const char *heading)
{
    for (const char *const *word = bystanders; *word; word++)
        if (strcasecmp(heading, *word) == 0) return true;
    return false;
}

static bool find_with_unit(const table *t, int value, int *column)
{
    const bool is_speed = value >= BODY_VX && value <= BODY_VZ;
    const char *const *units = value == BODY_M ? mass_units : is_speed ? speed_units : length_units;
    const char *headings[MOST_NAMES * MOST_UNITS] = {names[value][0]};
    int count = 1;
    for (const char *const *name = names[value]; *name; name++)
        for (const char *const *unit = units; *unit; unit++)
            headings[count++] = cli_format("%s_%s", *name, *unit);
    return table_find(t, headings, column);
}

static const char *add_heading(const char *list, const table *t, int column)
{
    return text_listed(list, table_heading(t, column));
}

static bool find_columns(const char *name, const table *t, layout *out)
{
    const char *with_units = "";
    for (int value = 0; value < BODY_VALUES; value++) {
        int *column = &out->columns[value];
        if (!table_find(t, names[value], column)) return false;
        if (*column != ABSENT || value > BODY_SOFTENING) continue;
        if (!find_with_unit(t, value, column)) return false;
        if (*column != ABSENT) with_units = add_heading(with_units, t, *column);
    }
    if (*with_units)
        report_note("%s: took %s as they are; no unit is converted, so they and --G must agree",
                    name, with_units);
    return true;
}

/* Stops if the columns that were not recognised could hold the z or the velocities that are absent.
 */
static bool check_unused(const char *name, const table *t, const layout *named, bool is_deep,
                         bool moves)
{
    const char *unused = "", *doubtful = "";
    int doubts = 0;
    bool has_telling_initial = false;
    for (int column = 0; column < table_columns(t); column++) {
        bool is_used = false;
        for (int value = 0; value < BODY_VALUES; value++)
            is_used |= named->columns[value] == column;
        const char *heading = table_heading(t, column);
        if (is_used || !*heading) continue;
        unused = add_heading(unused, t, column);
        if (is_bystander(heading) || !table_column_seems_numeric(t, column)) continue;
        doubtful = add_heading(doubtful, t, column);
        doubts++;
        has_telling_initial |=
            (!is_deep && strchr("zZ", *heading)) || (!moves && strchr("vV", *heading));
    }
    /* One column can be the z of bodies at rest. Anything else that is absent takes two. */
    if ((!is_deep || !moves) && (has_telling_initial || doubts >= (is_deep || moves ? 2 : 1)))
        return cli_fail(
            "%s: the columns not recognised (%s) may be %s; name them z, vx, vy or vz, or "
            "remove them",
            name, doubtful,
            is_deep ? "velocities"
            : moves ? "z and vz"
                    : "z or velocities");
    if (*unused) report_note("%s: these columns are not used: %s", name, unused);
    return true;
}

static bool choose_by_name(const char *name, const table *t, layout *out)
{
    if (!find_columns(name, t, out)) return false;
    const int *found = out->columns;
    const bool moves =
        found[BODY_VX] != ABSENT || found[BODY_VY] != ABSENT || found[BODY_VZ] != ABSENT;
    const bool is_deep = found[BODY_Z] != ABSENT || found[BODY_VZ] != ABSENT;
    for (int value = 0; value < BODY_COLUMNS; value++) {
        const bool is_needed =
            (value < BODY_VX || moves) && ((value != BODY_Z && value != BODY_VZ) || is_deep);
        if (is_needed && found[value] == ABSENT)
            return cli_fail("%s: no column is named %s; name the columns mass, x, y, z, vx, vy, vz "
                            "(z and the velocities may be left out)",
                            name, names[value][0]);
    }
    if (!check_unused(name, t, out, is_deep, moves)) return false;
    if (!moves) report_note("%s has no columns named vx and vy, so the bodies are at rest", name);
    return true;
}

/* ---- Columns by position ---- */

/* A table that has its id or a softening last would start with masses, which are seldom whole. */
static bool starts_with_ids(const table *t, bool *answer)
{
    pentad_array ids;
    if (!cli_array(PENTAD_FLOAT64, 1, (int64_t[]){table_rows(t)}, &ids) ||
        !table_numbers(t, 0, &ids, NULL))
        return false;
    const double *values = ids.data;
    *answer = true;
    for (int64_t row = 0; row < table_rows(t); row++)
        *answer &= values[row] == floor(values[row]) && fabs(values[row]) < 0x1p53;
    return true;
}

bool choose_layout(const char *name, const table *t, bool expect_com4521, layout *out)
{
    if (has_names(t)) return choose_by_name(name, t, out);

    const int columns = table_columns(t);
    bool is_nbabel = columns == NBABEL_COLUMNS;
    if (is_nbabel && !starts_with_ids(t, &is_nbabel)) return false;
    if (is_nbabel) {
        *out = nbabel_layout;
        report_note("%s: took the columns as NBabel's id m x y z vx vy vz", name);
    } else if (columns == BODY_COLUMNS) {
        *out = plain_layout;
        report_note("%s: took the columns as m x y z vx vy vz", name);
    } else if (columns == COM4521_COLUMNS && (expect_com4521 || table_separator(t) == ',')) {
        *out = com4521_layout;
        if (!expect_com4521)
            report_note("%s: took the columns as COM4521's x, y, vx, vy, mass; "
                        "--preset com4521 also sets that model's constants",
                        name);
    } else {
        return cli_fail("%s: has %d column%s without names; name them, or give m x y z vx vy "
                        "vz, with or without a whole-number id first",
                        name, columns, columns == 1 ? "" : "s");
    }
    return true;
}

bool choose_point_columns(const char *name, const table *t, int columns[3])
{
    const int width = table_columns(t);
    layout found = {{[BODY_X] = 0, [BODY_Y] = 1, [BODY_Z] = width == 3 ? 2 : ABSENT}};
    if (has_names(t)) {
        if (!find_columns(name, t, &found)) return false;
        if (found.columns[BODY_X] == ABSENT || found.columns[BODY_Y] == ABSENT)
            return cli_fail("%s: name the points' columns x, y and z (z may be left out)", name);
        if (found.columns[BODY_Z] == ABSENT && width > 2)
            report_note("%s has no column named z, so the points lie at z = 0", name);
    } else if (width != 2 && width != 3) {
        return cli_fail("%s: has %s without names; give points as x y z, or x y", name,
                        cli_counted(width, "column"));
    }
    memcpy(columns, &found.columns[BODY_X], 3 * sizeof *columns);
    return true;
}
