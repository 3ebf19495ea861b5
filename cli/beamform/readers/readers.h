/* A reader for each format, and what they share. Each fills a source that has its defaults. */
#ifndef CLI_BEAMFORM_READERS_H
#define CLI_BEAMFORM_READERS_H

#include "beamform/source.h"
#include "formats/tree.h"

/* ---- Formats ---- */

bool must_open(tree_node root, const source_hints *hints, source *out);

bool verasonics_matches(tree_node root);
bool verasonics_open(tree_node root, const source_hints *hints, source *out);

/* A struct like `exp_data`, of that name if `variable` is not NULL; or an absent node. */
tree_node capture_find(tree_node root, const char *variable);
bool capture_open(tree_node capture, const source_hints *hints, source *out);

bool uff_matches(tree_node root);
bool uff_open(tree_node root, const source_hints *hints, source *out);
tree_node uff_find_scan(tree_node root);
bool uff_read_waves(tree_node waves, const source_hints *hints, source *out);
tree_node uff_wave(tree_node waves, int64_t index);

/* Whether a spherical wave's time zero comes after it leaves `point`, and not before it is there.
 */
bool uff_is_behind(const double *point);

/* A uff.point as x, y and z. An absent one is the origin. */
void uff_read_point(tree_node point, double *xyz);

bool picmus_matches(tree_node root);
bool picmus_open(tree_node root, const source_hints *hints, source *out);
tree_node picmus_dataset(tree_node root);

bool pybf_matches(tree_node root);
bool pybf_open(tree_node root, const source_hints *hints, source *out);

/* ---- Bare arrays ---- */

/*
 * Takes (frame, transmit, element, sample), of which the first two may be left out. A lone third
 * axis is the transmits if the file or the options describe several, and otherwise the frames.
 */
bool array_open_echoes(tree_node array, const source_hints *hints, source *out);

/* The same, for a format in which a lone third axis is always the transmits. */
bool array_open_transmits(tree_node array, source *out);

/* Takes (frame, z, x) or (frame, z, y, x); from MATLAB, (z, x, frame) or (z, x, y, frame). */
bool array_open_images(tree_node array, source *out);

/* ---- Grids ---- */

/* A UFF or PICMUS scan. One that cannot serve echoes is passed over, with a note. */
bool scan_read(tree_node scan, source *out);
bool scan_file_read(const char *path, source *out);

/* Whether `count` values rise in equal steps, as nearly as float32 can tell. */
bool axis_from_values(const double *values, int64_t count, pentad_beamform_axis *out);

/* ---- Parameters ---- */

/*
 * Takes the number at `path`, if the file has it and no option does, as the parameter of `state`.
 * One that the parameter cannot be is an error, which names that option.
 */
void take_parameter(tree_node node, const char *path, unsigned state, const source_hints *hints,
                    source *out);

/* Keeps (elements, 3) of each, as a linear, convex or matrix probe if they are one. */
bool take_elements(const double *positions, const double *normals, source *out);

/* The same from rows, or columns, of x, y, z and perhaps azimuth and elevation. */
bool take_element_table(tree_node node, double unit, source *out);

/* Plane waves at `angles`, one for each transmit. */
bool take_angles(tree_node angles, const source_hints *hints, source *out);

/*
 * For formats whose own tools take the analytic signal of RF, and so often state no carrier: it is
 * then measured on the first frame.
 */
bool prefer_analytic(const source_hints *hints, source *out);

/* A unit vector. */
void direction_from_angles(double azimuth, double elevation, double *xyz);

#endif
