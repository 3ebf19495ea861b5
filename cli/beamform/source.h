/* A recording in a file: what the file says of it, and its frames on demand. */
#ifndef CLI_BEAMFORM_SOURCE_H
#define CLI_BEAMFORM_SOURCE_H

#include <pentad/beamform.h>

#include "command.h"

/* What a file states. Options override any of it, and a default is reported. */
enum {
    STATES_FS = 1 << 0,
    STATES_FC = 1 << 1, /* recording.center_frequency, which for IQ is the mixer's. */
    STATES_C = 1 << 2,
    STATES_T0 = 1 << 3,
    STATES_PROBE = 1 << 4, /* Its geometry; `elements` is always set. */
    STATES_WAVES = 1 << 5, /* Their kind and steering; `count` is always set. */
    STATES_CLOCK = 1 << 6,
    STATES_GRID = 1 << 7,
    STATES_F_NUMBER = 1 << 8,
    STATES_BANDWIDTH = 1 << 9,
    STATES_FRAME_RATE = 1 << 10,
    STATES_APODIZATION = 1 << 11 /* Only as an option. */
};

typedef struct source source;

/* Its memory and open files are the arena's. It may be copied. */
struct source {
    const char *name;   /* Of its file, for messages. */
    const char *format; /* Such as "UFF". */
    unsigned states;

    /* These start as the library's defaults. A format may also set options that its users expect.
     */
    pentad_beamform_probe probe;
    pentad_beamform_transmits transmits;
    pentad_beamform_recording recording;
    pentad_beamform_grid grid;
    pentad_beamform_options options;
    double frame_rate;        /* Or 0. */
    double pulse_frequency;   /* The true carrier where it is not the mixer's; or 0. */
    bool is_carrier_measured; /* On the echoes, since the file does not give it. */
    bool may_be_unsigned;     /* Then source_find_offset() has work to do. */

    /* It holds images on `grid`, and no echoes. Without STATES_GRID the axes count pixels. */
    bool is_beamformed;
    int64_t frames;
    pentad_type type; /* As stored, so that int16 reaches the back end as int16. */

    /* The format's part of source_read_frames(). */
    bool (*read)(source *self, int64_t first, const pentad_array *to);
    void *reader;
};

/* What the options say that a reader needs before it can make sense of a file. */
typedef struct source_hints {
    const char *variable; /* --variable, or NULL. */
    const char *scan;     /* --scan: a PICMUS or UFF file that holds the grid; or NULL. */
    int64_t transmits;    /* How many waves the options describe, or 0. */
    double carrier;       /* --fc, or 0. */
    unsigned overridden;  /* The STATES_ that options give, so that a fault in them is harmless. */

    /*
     * Where a file holds both, take its beamformed data. A bare complex array is then images too,
     * unless a sampling frequency comes with it.
     */
    bool wants_images;
    bool holds_images; /* --beamformed: it is images even then. */
} source_hints;

/* It states nothing, and has the library's defaults. */
source source_blank(const char *name);

/* Knows the format by the file's content. Says what it assumes with report_note(). */
bool source_open_frames(const char *path, const source_hints *hints, source *out);

/* The shape of `frames` frames, as the library takes them, in an array without data. */
pentad_array source_layout(const source *self, int64_t frames);

/*
 * Fills contiguous host `to`, of source_layout(), with frames from `first`, and refuses values that
 * are not finite. Memory does not grow with the file's length. Compressed files are best read
 * forwards.
 */
bool source_read_frames(source *self, int64_t first, const pentad_array *to);

/* Collective. Samples that are never negative swing about an offset, which is their mean. */
bool source_find_offset(source *self);

#endif
