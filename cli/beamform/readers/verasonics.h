/* What the parts of the reader of Verasonics workspaces share. */
#ifndef CLI_BEAMFORM_VERASONICS_H
#define CLI_BEAMFORM_VERASONICS_H

#include "beamform/readers/readers.h"

/* One Receive that fills rows of a frame. Indices are from 0. */
typedef struct acquisition {
    int64_t receive;
    int64_t event; /* Or -1. */
    int64_t tx;    /* Or -1 if nothing was sent. */
    int64_t first_row, rows;
    double start_depth;
    int64_t *columns; /* Each element's, or -1 if it did not listen. */
} acquisition;

typedef struct workspace {
    tree_node root, trans;
    const source_hints *hints;
    source *source;
    double frequency, wavelength; /* The units of time and length, in SI. */
    int64_t buffer;               /* Which of RcvData, from 0. */
    int64_t stored_rows, stored_columns;

    /*
     * A frame of the buffer may repeat its sequence, as for Doppler, and each repeat is a frame of
     * ours. A transmit has one acquisition, or two that are interleaved.
     */
    acquisition *acquisitions;
    int64_t count, repeats, interleave;
} workspace;

/* Fills `acquisitions`, `count` and `repeats`, and gives the source its frame rate. */
bool verasonics_read_sequence(workspace *w);

/* Gives the source its waves and its start time, and orders each interleaved pair by time. */
bool verasonics_read_waves(workspace *w);

/* Gives the source its probe, and the aperture that the vendor's reconstruction has. */
bool verasonics_read_probe(const workspace *w);
bool verasonics_read_grid(const workspace *w);

/* Each element's column of RcvData under the aperture of a TX or a Receive; -1 if it has none. */
bool verasonics_connect(const workspace *w, tree_node user, int64_t *columns);

/* A field with a value for each element, or each connected one. Others get 0. */
bool verasonics_spread(const workspace *w, tree_node field, const int64_t *columns, double *values);

/* A whole number from `least` up. Anything else is an error, and gives `least`. */
int64_t verasonics_integer(tree_node node, const char *path, int64_t least, int64_t fallback);

#endif
