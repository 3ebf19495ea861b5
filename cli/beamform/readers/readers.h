/* A reader for each format, and what they share. Each fills a source that has its defaults. */
#ifndef CLI_BEAMFORM_READERS_H
#define CLI_BEAMFORM_READERS_H

#include "beamform/source.h"
#include "formats/tree.h"

/* ---- Formats ---- */

bool must_open(tree_node root, const source_hints *hints, source *out);

/* ---- Bare arrays ---- */

/*
 * Takes (frame, transmit, element, sample), of which the first two may be left out. A lone third
 * axis is the transmits if the file or the options describe several, and otherwise the frames.
 */
bool array_open_echoes(tree_node array, const source_hints *hints, source *out);

/* Takes (frame, z, x) or (frame, z, y, x); from MATLAB, (z, x, frame) or (z, x, y, frame). */
bool array_open_images(tree_node array, source *out);

#endif
