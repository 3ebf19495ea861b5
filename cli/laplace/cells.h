/* Files with a value for each cell: arrays, pictures, volumes, tables and keyword files. */
#ifndef CLI_LAPLACE_CELLS_H
#define CLI_LAPLACE_CELLS_H

#include "box.h"

typedef enum cells_kind {
    CELLS_NUMBERS,
    CELLS_WITH_GAPS, /* The same, but a table's empty cells are NaN. */
    CELLS_TO_FILL    /* A grid to fill: with gaps, and a picture may be in colour. */
} cells_kind;

/*
 * Reads a real grid of 2 or 3 axes, and then any channels, as --size, --input-type and --variable
 * say. Whatever has a shape of its own must agree with --size; a table without a header need only
 * have as many values.
 */
bool cells_read(const option_values *options, const char *path, cells_kind kind, image_data *out);

/* The same for a side's faces, which have one axis fewer and no options. */
bool cells_read_faces(const char *path, pentad_array *out);

/* The box of what cells_read() gave, without its spacing. */
grid_box cells_box(const image_data *file);

/* Whether the text is a number and so not a file's name. The number may be infinite or NaN. */
bool cells_parse_constant(const char *text, double *value);

/* Whether the text is RRGGBB, which may follow # or 0x. */
bool cells_parse_color(const char *text, uint32_t *color);

/* Sets element `offset` of an array of uint8, uint16, float32 or float64. */
static inline void cells_set(const pentad_array *array, int64_t offset, double value)
{
    switch (array->type) {
    case PENTAD_UINT8: ((uint8_t *)array->data)[offset] = (uint8_t)value; break;
    case PENTAD_UINT16: ((uint16_t *)array->data)[offset] = (uint16_t)value; break;
    case PENTAD_FLOAT32: ((float *)array->data)[offset] = (float)value; break;
    default: ((double *)array->data)[offset] = value;
    }
}

/* A value as a grid of `type` would hold it, to compare with its cells. */
static inline double cells_round(double value, pentad_type type)
{
    return type == PENTAD_FLOAT32 ? (float)value : value;
}

#endif
