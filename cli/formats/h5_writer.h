/*
 * Writing HDF5 files, in a build with HDF5. They hold no times of day, so equal contents give equal
 * bytes. The library refuses what follows from a call that failed, so a writer checks only once.
 */
#ifndef CLI_FORMATS_H5_WRITER_H
#define CLI_FORMATS_H5_WRITER_H

#include <pentad/core.h>

/* A file, group or dataset. A file is also its root group. */
typedef int64_t h5_object;

/* A creation property list of that class, for calling HDF5 directly. The caller closes it. */
int64_t h5_without_times(int64_t class);

/* `name` is for messages. */
bool h5_create(const char *path, const char *name, h5_object *file);

/* Closes the file and all that is open in it, and says whether everything was written. */
bool h5_finish(h5_object file, const char *name);

h5_object h5_put_group(h5_object parent, const char *name);

/* Arrays are real, contiguous and on the host. This takes only the type and shape of `whole`. */
h5_object h5_put_dataset(h5_object parent, const char *name, const pentad_array *whole);

/* Fills its rows from `first` on. */
void h5_put_rows(h5_object dataset, int64_t first, const pentad_array *rows);
void h5_end_dataset(h5_object dataset);

/* Attributes. */
void h5_put_array(h5_object object, const char *name, const pentad_array *values);
void h5_put_real(h5_object object, const char *name, double value);
void h5_put_integer(h5_object object, const char *name, int32_t value);
void h5_put_text(h5_object object, const char *name, const char *text);

#endif
