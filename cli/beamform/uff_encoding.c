/* How UFF lays objects and numbers out in HDF5. */
#ifdef PENTAD_HAVE_HDF5

#include <string.h>

#include "beamform/uff_objects.h"

void uff_put_flag(hid_t object, const char *name, int flag)
{
    const pentad_array one = pentad_vector(&flag, PENTAD_INT32, 1);
    h5_put_array(object, name, &one);
}

hid_t uff_put_object(hid_t parent, const char *name, const char *class, int count)
{
    const hid_t group = h5_put_group(parent, name);
    h5_put_text(group, "class", class);
    h5_put_text(group, "name", name);
    uff_put_flag(group, "array", count > 1);
    const pentad_array size = pentad_vector((int32_t[]){1, count}, PENTAD_INT32, 2);
    h5_put_array(group, "size", &size);
    return group;
}

hid_t uff_create(hid_t parent, uff_dataset d)
{
    const hid_t space = H5Screate_simple(d.rank, d.shape, NULL);
    const hid_t creation = h5_without_times(H5P_DATASET_CREATE);
    const hid_t id = H5Dcreate2(parent, d.name, d.type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Sclose(space);
    h5_put_text(id, "class", d.class);
    h5_put_text(id, "name", d.name);
    uff_put_flag(id, "complex", false);
    uff_put_flag(id, "imaginary", strcmp(d.name, "imag") == 0);
    return id;
}

typedef struct spaces {
    hid_t memory, file;
} spaces;

static spaces open_spaces(uff_run run)
{
    hsize_t start[4] = {(hsize_t)run.frame}, shape[4] = {0};
    const hid_t file = H5Dget_space(run.dataset);
    const int rank = H5Sget_simple_extent_dims(file, shape, NULL);
    if (rank == 4) shape[0] = 1;
    if (rank > 0 && (hsize_t)run.count < shape[rank - 1])
        start[rank - 1] = (hsize_t)run.first, shape[rank - 1] = (hsize_t)run.count;
    H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, shape, NULL);
    return (spaces){H5Screate_simple(rank, shape, NULL), file};
}

static void close_spaces(spaces s)
{
    H5Sclose(s.memory);
    H5Sclose(s.file);
}

void uff_write_run(uff_run run, hid_t type, const void *values)
{
    const spaces s = open_spaces(run);
    H5Dwrite(run.dataset, type, s.memory, s.file, H5P_DEFAULT, values);
    close_spaces(s);
}

void uff_read_run(uff_run run, hid_t type, void *values)
{
    const spaces s = open_spaces(run);
    H5Dread(run.dataset, type, s.memory, s.file, H5P_DEFAULT, values);
    close_spaces(s);
}

void uff_put(hid_t parent, uff_dataset d, const double *values)
{
    const hid_t id = uff_create(parent, d);
    H5Dwrite(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(id);
}

void uff_put_vector(hid_t parent, const char *name, int64_t count, const double *values)
{
    uff_put(parent, (uff_dataset){name, "double", H5T_IEEE_F64LE, 1, &(hsize_t){(hsize_t)count}},
            values);
}

void uff_put_number(hid_t parent, const char *name, double value)
{
    uff_put(parent, (uff_dataset){name, "double", H5T_IEEE_F64LE, 2, (hsize_t[]){1, 1}}, &value);
}

#endif
