/* VTK's image data (.vti), which ParaView opens. */
#ifndef CLI_FORMATS_VTK_H
#define CLI_FORMATS_VTK_H

#include <pentad/core.h>
#include <stdio.h>

/* A value or a vector in each cell: real host arrays, (y, x) or (z, y, x), with any strides. */
typedef struct vtk_field {
    const char *name;
    int count;                  /* 1 for a scalar. A vector of 2 gets a z of zero. */
    pentad_array components[3]; /* Along x, y and z, all of one type. */
} vtk_field;

typedef struct vtk_grid {
    double spacing[3]; /* Along x, y and z. 0 means 1. */
    const vtk_field *fields;
    int field_count; /* At least one, all of one shape. */
} vtk_grid;

/* The caller checks the stream for errors. */
bool vtk_write(FILE *stream, const vtk_grid *grid);

#endif
