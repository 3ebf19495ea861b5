#ifdef PENTAD_HAVE_HDF5

#include "formats/h5_writer.h"

#include <hdf5.h>
#include <string.h>

#include "error.h"
#include "formats/h5.h"

static bool check_written(const char *name)
{
    return !h5_fault() || cli_fail("%s: cannot write: %s", name, h5_fault());
}

int64_t h5_without_times(int64_t class)
{
    const hid_t creation = H5Pcreate(class);
    H5Pset_obj_track_times(creation, false);
    return creation;
}

bool h5_create(const char *path, const char *name, h5_object *file)
{
    if (!h5_start(name)) return false;
    const hid_t creation = h5_without_times(H5P_FILE_CREATE), access = h5_file_access();
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    *file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    H5Pclose(access);
    H5Pclose(creation);
    return check_written(name);
}

bool h5_finish(h5_object file, const char *name)
{
    H5Fclose(file);
    return check_written(name);
}

h5_object h5_put_group(h5_object parent, const char *name)
{
    const hid_t creation = h5_without_times(H5P_GROUP_CREATE);
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    return group;
}

static hid_t space_of(const pentad_array *array)
{
    hsize_t lengths[PENTAD_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++) lengths[axis] = (hsize_t)array->shape[axis];
    return H5Screate_simple(array->rank, lengths, NULL);
}

h5_object h5_put_dataset(h5_object parent, const char *name, const pentad_array *whole)
{
    const hid_t type = h5_native_type(whole->type), space = space_of(whole);
    const hid_t creation = h5_without_times(H5P_DATASET_CREATE);
    const hid_t dataset = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

void h5_put_rows(h5_object dataset, int64_t first, const pentad_array *rows)
{
    const hid_t from = space_of(rows), to = H5Dget_space(dataset);
    hsize_t start[PENTAD_MAX_RANK] = {(hsize_t)first}, lengths[PENTAD_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(from, lengths, NULL);
    H5Sselect_hyperslab(to, H5S_SELECT_SET, start, NULL, lengths, NULL);
    H5Dwrite(dataset, h5_native_type(rows->type), from, to, H5P_DEFAULT, rows->data);
    H5Sclose(to);
    H5Sclose(from);
}

void h5_end_dataset(h5_object dataset)
{
    H5Dclose(dataset);
}

/* Closes `space`. */
static void put_attribute(hid_t object, const char *name, hid_t type, hid_t space,
                          const void *values)
{
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, values);
    H5Aclose(attribute);
    H5Sclose(space);
}

void h5_put_array(h5_object object, const char *name, const pentad_array *values)
{
    put_attribute(object, name, h5_native_type(values->type), space_of(values), values->data);
}

void h5_put_real(h5_object object, const char *name, double value)
{
    put_attribute(object, name, H5T_NATIVE_DOUBLE, H5Screate(H5S_SCALAR), &value);
}

void h5_put_integer(h5_object object, const char *name, int32_t value)
{
    put_attribute(object, name, H5T_NATIVE_INT32, H5Screate(H5S_SCALAR), &value);
}

void h5_put_text(h5_object object, const char *name, const char *text)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    put_attribute(object, name, type, H5Screate(H5S_SCALAR), text);
    H5Tclose(type);
}

#endif
