/* The files of PICMUS, the plane-wave imaging challenge. The grid is in a file of its own. */
#include <string.h>
#include <unistd.h>

#include "beamform/readers/readers.h"
#include "formats/h5.h"

tree_node picmus_dataset(tree_node root)
{
    return tree_find(root, "US/US_DATASET0000");
}

bool picmus_matches(tree_node root)
{
    return picmus_dataset(root).kind == TREE_GROUP;
}

/* An enumerator may be stored by its name or by its number. */
static bool is_either(const char *text, const char *name, const char *number)
{
    return strcmp(text, name) == 0 || strcmp(text, number) == 0;
}

/* NAME_scan.hdf5 goes with NAME_dataset_rf.hdf5, NAME_iq.hdf5 and the like. NULL if it is absent.
 */
static const char *find_scan_beside(const char *path)
{
    const char *name = input_short_name(path), *dot = strrchr(name, '.');
    if (!dot) return NULL;
    for (const char *end = dot; end > name; end--) {
        if (end != dot && *end != '_') continue;
        const char *scan = cli_format("%.*s_scan%s", (int)(end - path), path, dot);
        if (access(scan, F_OK) == 0) return scan;
        if (strncmp(end, "_dataset", strlen("_dataset")) == 0) break;
    }
    return NULL;
}

bool picmus_open(tree_node root, const source_hints *hints, source *out)
{
    const tree_node set = picmus_dataset(root), data = tree_find(set, "data");
    out->format = "PICMUS";
    if (tree_find(set, "x_axis").kind != TREE_ABSENT ||
        tree_find(set, "scan").kind != TREE_ABSENT || data.kind == TREE_ABSENT)
        return cli_fail("%s: holds no echoes; name the dataset, and give a scan with --scan",
                        out->name);
    const char *subtype = h5_attribute(&set, "subtype");
    if (*subtype && !is_either(subtype, "CPW", "1") && !(hints->overridden & STATES_WAVES))
        return cli_fail("%s: its subtype is %s, and only plane waves are described in such a file; "
                        "give --sources or --firing-elements",
                        out->name, subtype);

    take_parameter(set, "sampling_frequency", STATES_FS, hints, out);
    take_parameter(set, "modulation_frequency", STATES_FC, hints, out);
    take_parameter(set, "initial_time", STATES_T0, hints, out);
    take_parameter(set, "sound_speed", STATES_C, hints, out);
    take_parameter(set, "PRF", STATES_FRAME_RATE, hints, out);

    /* RF has imaginary parts too, all zero. */
    const char *signal = h5_attribute(&set, "signal_format");
    const bool is_iq = *signal ? is_either(signal, "IQ", "1") : out->states & STATES_FC;
    if (!array_open_transmits(is_iq ? tree_join_parts(data) : tree_find(data, "real"), out) ||
        !take_angles(tree_find(set, "angles"), hints, out) ||
        !(hints->overridden & STATES_PROBE ||
          take_element_table(tree_find(set, "probe_geometry"), 1, out)))
        return false;
    out->frame_rate /= (double)out->transmits.count;
    out->transmits.clock = PENTAD_BEAMFORM_CLOCK_ORIGIN;

    /* The aperture of the challenge's own beamformer. */
    out->options.f_number = 1.75;
    out->options.window = PENTAD_BEAMFORM_WINDOW_TUKEY;
    out->options.taper = 0.25;
    out->states |= STATES_CLOCK | STATES_F_NUMBER;

    const char *scan =
        hints->scan || hints->overridden & STATES_GRID ? NULL : find_scan_beside(out->name);
    if (scan) report_note("took the grid from %s; --scan names another", scan);
    return prefer_analytic(hints, out) && (!scan || scan_file_read(scan, out));
}
