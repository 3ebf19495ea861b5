/* A Verasonics workspace's Trans and PData. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "beamform/readers/verasonics.h"

#define USUAL_SENSITIVITY_CUTOFF 0.6

/* ---- The probe ---- */

/* Of ElementPos, elementWidth and lensCorrection; 0 after an error. */
static double probe_unit(const workspace *w)
{
    const char *units = tree_text(w->trans, "units", NULL);
    if (!units) report_note("Trans has no units, so its lengths were taken for wavelengths");
    if (!units || strcmp(units, "wavelengths") == 0) return w->wavelength;
    if (strcmp(units, "mm") == 0) return 1e-3;
    tree_error(&w->trans, "has the units '%s', but they must be 'mm' or 'wavelengths'", units);
    return 0;
}

static bool place_elements(const workspace *w, double unit)
{
    source *out = w->source;
    const tree_node places = tree_find(w->trans, "ElementPos");
    const bool has_table = places.kind == TREE_NUMBERS && places.layout.rank == 2;
    out->probe.elements =
        verasonics_integer(w->trans, "numelements", 1, has_table ? places.layout.shape[1] : 0);
    if (out->probe.elements > 65536) return tree_fail(&w->trans, "has over 65536 elements");
    if (!tree_is_sound()) return false;
    if (places.kind != TREE_ABSENT) return take_element_table(places, unit, out);

    const double millimetres = tree_number(w->trans, "spacingMm", 0);
    out->probe.pitch =
        millimetres > 0 ? 1e-3 * millimetres : w->wavelength * tree_number(w->trans, "spacing", 0);
    if (out->probe.pitch > 0) out->states |= STATES_PROBE;
    out->probe.radius = w->wavelength * tree_number(w->trans, "radius", 0);
    if (out->probe.radius > 0) out->probe.kind = PENTAD_BEAMFORM_PROBE_CONVEX;
    return true;
}

/* Without a table, an element has the directivity of a strip of its width. */
static bool read_sensitivity(const workspace *w, double unit)
{
    enum { COUNT = PENTAD_BEAMFORM_SENSITIVITIES };

    const tree_node node = tree_find(w->trans, "ElementSens");
    const pentad_array found = tree_values(node);
    const double width = tree_number(w->trans, "elementWidth", 0) * unit / w->wavelength;
    if (!found.data && width <= 0) return true;
    if (found.data && pentad_array_count(&found) != COUNT)
        return tree_fail(&node, "has %" PRId64 " values, but needs %d, from -90 to 90 degrees",
                         pentad_array_count(&found), COUNT);
    double *responses = cli_alloc(COUNT, sizeof *responses);
    for (int k = 0; responses && k < COUNT; k++) {
        const double angle = M_PI * (k / (COUNT - 1.0) - 0.5), phase = M_PI * width * sin(angle);
        responses[k] = fabs(found.data ? ((const double *)found.data)[k]
                                       : cos(angle) * (phase == 0 ? 1 : sin(phase) / phase));
    }

    source *out = w->source;
    const tree_node recon = tree_item(tree_find(w->root, "Recon"), 0);
    out->probe.sensitivity = responses;
    out->options.sensitivity_cutoff = tree_number(recon, "senscutoff", USUAL_SENSITIVITY_CUTOFF);
    out->options.f_number = 0;
    out->states |= STATES_F_NUMBER;
    report_note("the aperture ends where an element's sensitivity falls to %g; "
                "--sensitivity-cutoff changes it",
                out->options.sensitivity_cutoff);
    return responses != NULL;
}

bool verasonics_read_probe(const workspace *w)
{
    const double unit = probe_unit(w);
    if (unit == 0 || !place_elements(w, unit)) return false;
    w->source->probe.lens_delay =
        2 * unit * tree_number(w->trans, "lensCorrection", 0) / w->source->recording.sound_speed;
    return read_sensitivity(w, unit) && tree_is_sound();
}

/* ---- Wiring ---- */

static tree_node find_either(tree_node node, const char *path, const char *older_path)
{
    const tree_node found = tree_find(node, path);
    return found.kind == TREE_ABSENT ? tree_find(node, older_path) : found;
}

bool verasonics_connect(const workspace *w, tree_node user, int64_t *columns)
{
    const int64_t elements = w->source->probe.elements;
    tree_node wiring = find_either(w->trans, "HVMux/ApertureES", "HVMux/Aperture");
    const bool is_multiplexed = wiring.kind != TREE_ABSENT;
    const int64_t aperture = is_multiplexed ? verasonics_integer(user, "aperture", 1, 1) - 1 : 0;
    if (!is_multiplexed) wiring = find_either(w->trans, "ConnectorES", "Connector");

    const pentad_array found = tree_values(wiring);
    const int64_t count = pentad_array_count(&found);
    if (found.data && (is_multiplexed ? count % elements != 0 : count != elements))
        return tree_fail(&wiring, "has %" PRId64 " values for %" PRId64 " elements", count,
                         elements);
    if (found.data && aperture >= count / elements)
        return tree_fail(&user, "has the aperture %" PRId64 ", but %s has only %" PRId64,
                         aperture + 1, wiring.path, count / elements);
    for (int64_t e = 0; e < elements; e++) {
        const double column =
            found.data ? ((const double *)found.data)[aperture * elements + e] : (double)(e + 1);
        if (!(column >= 0 && column <= INT32_MAX && column == floor(column)))
            return tree_fail(&wiring, "has %g, which is no channel", column);
        columns[e] = (int64_t)column - 1;
    }
    return tree_is_sound();
}

bool verasonics_spread(const workspace *w, tree_node field, const int64_t *columns, double *values)
{
    const int64_t elements = w->source->probe.elements;
    const pentad_array found = tree_values(field);
    const int64_t count = pentad_array_count(&found);
    int64_t connected = 0;
    for (int64_t e = 0; e < elements; e++) connected += columns[e] >= 0;
    if (found.data && count != elements && count != connected)
        return tree_fail(&field, "has %" PRId64 " values for %" PRId64 " connected elements", count,
                         connected);
    for (int64_t e = 0, k = 0; e < elements; e++) {
        const double *given = found.data;
        values[e] = columns[e] < 0 ? 0 : !given ? 1 : given[count == elements ? e : k++];
    }
    return tree_is_sound();
}

/* ---- The grid ---- */

static pentad_beamform_axis stepped_axis(double first, double step, double count)
{
    const double last = first + step * (count - 1);
    return (pentad_beamform_axis){fmin(first, last), fmax(first, last), (int64_t)count};
}

/* Up to three finite values. The rest stay as they are. */
static bool read_triple(tree_node pixels, const char *name, double *triple)
{
    const pentad_array found = tree_values(tree_find(pixels, name));
    const int64_t count = pentad_array_count(&found);
    for (int64_t k = 0; found.data && k < count && k < 3; k++) {
        triple[k] = ((const double *)found.data)[k];
        if (!(fabs(triple[k]) <= INT32_MAX)) return false;
    }
    return found.data != NULL;
}

/* A volume may have its rows run down y from the top left, and its pages along z. */
static void take_cartesian(const double *size, const double *origin, const double *step,
                           pentad_beamform_grid *grid)
{
    const bool has_pages_along_z = size[2] > 1 && origin[1] > 0 && step[1] > 0;
    grid->kind = PENTAD_BEAMFORM_GRID_CARTESIAN;
    grid->x = stepped_axis(origin[0], step[0], size[1]);
    grid->z = stepped_axis(origin[2], step[2], size[has_pages_along_z ? 2 : 0]);
    if (has_pages_along_z)
        grid->y = stepped_axis(origin[1], -step[1], size[0]);
    else if (size[2] > 1 || origin[1] != 0)
        grid->y = stepped_axis(origin[1], step[1], size[2]);
}

bool verasonics_read_grid(const workspace *w)
{
    const tree_node recon = tree_item(tree_find(w->root, "Recon"), 0);
    const tree_node pixels =
        tree_item(tree_find(w->root, "PData"), verasonics_integer(recon, "pdatanum", 1, 1) - 1);
    if (pixels.kind != TREE_GROUP) return tree_is_sound();

    const double both = tree_number(pixels, "pdelta", 0);
    double size[3] = {1, 1, 1}, origin[3] = {0};
    double step[3] = {tree_number(pixels, "pdeltaX", both), tree_number(pixels, "pdeltaY", both),
                      tree_number(pixels, "pdeltaZ", both)};
    read_triple(pixels, "PDelta", step);
    const char *coordinates = tree_text(pixels, "Coord", "rectangular");
    const bool is_polar = strcmp(coordinates, "polar") == 0;
    if (!read_triple(pixels, "Size", size) || !read_triple(pixels, "Origin", origin) ||
        !(step[0] > 0 && step[is_polar ? 1 : 2] > 0 &&
          fmin(size[0], fmin(size[1], size[2])) >= 1) ||
        (is_polar ? size[2] > 1 : strcmp(coordinates, "rectangular") != 0)) {
        report_note("%s is not a grid in x and z or a flat sector, so it was not used",
                    pixels.path);
        return tree_is_sound();
    }

    pentad_beamform_grid *grid = &w->source->grid;
    const double turn = step[0];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] *= w->wavelength;
        step[axis] *= w->wavelength;
    }
    if (is_polar) {
        grid->kind = PENTAD_BEAMFORM_GRID_SECTOR;
        grid->azimuth = stepped_axis(-turn * (size[1] - 1) / 2, turn, size[1]);
        grid->range = stepped_axis(0, step[1], size[0]);
        memcpy(grid->apex, origin, sizeof grid->apex);
    } else {
        take_cartesian(size, origin, step, grid);
    }
    w->source->states |= STATES_GRID;
    return true;
}
