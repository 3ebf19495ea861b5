/* How UFF lays objects and numbers out in HDF5. */
#ifdef PENTAD_HAVE_HDF5

#include <string.h>

#include "beamform/uff_objects.h"

static void put_attribute(hid_t object, const char *name, hid_t type, hsize_t count,
                          const void *values)
{
    const hid_t space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, values);
    H5Aclose(attribute);
    H5Sclose(space);
}

void uff_put_text(hid_t object, const char *name, const char *text)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    put_attribute(object, name, type, 0, text);
    H5Tclose(type);
}

void uff_put_flag(hid_t object, const char *name, int flag)
{
    put_attribute(object, name, H5T_NATIVE_INT, 1, &flag);
}

hid_t uff_put_object(hid_t parent, const char *name, const char *class, int count)
{
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    uff_put_text(group, "class", class);
    uff_put_text(group, "name", name);
    uff_put_flag(group, "array", count > 1);
    put_attribute(group, "size", H5T_NATIVE_INT, 2, (int[]){1, count});
    return group;
}

hid_t uff_create(hid_t parent, uff_dataset d)
{
    const hid_t space = H5Screate_simple(d.rank, d.shape, NULL);
    const hid_t id =
        H5Dcreate2(parent, d.name, d.type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sclose(space);
    uff_put_text(id, "class", d.class);
    uff_put_text(id, "name", d.name);
    uff_put_flag(id, "complex", false);
    uff_put_flag(id, "imaginary", strcmp(d.name, "imag") == 0);
    return id;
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
