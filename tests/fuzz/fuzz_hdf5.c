/*
 * GADGET, UFF, PICMUS, pybf and MATLAB 7.3. libhdf5 crashes on damaged bytes, which is the guard's
 * business, so the input is the recipe of a sound file with any shapes, types and links. Its first
 * line is "bodies", "echoes" or "matlab", and the others are:
 *
 *     /path|TYPE|SHAPE|VALUES        a dataset; its values repeat, and with none it stays unwritten
 *     /path@name|TYPE|SHAPE|VALUES   an attribute
 *     /path|hard||TARGET             a link; also "soft"
 *
 * A SHAPE is like "2 3", or empty for a scalar, or "null". Groups are made as they are needed.
 */
#include "formats/h5.h"
#include "fuzz.h"

#ifndef PENTAD_HAVE_HDF5

bool fuzz_target(uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    return h5_start("in");
}

#else

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_VALUES = 4096, MOST_AXES = 10, USER_BLOCK_BYTES = 512 };

static hid_t pair_of(hid_t part)
{
    const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part));
    H5Tinsert(pair, "real", 0, part);
    H5Tinsert(pair, "imag", H5Tget_size(part), part);
    return pair;
}

/* "f4", "u2", "c8" and so on, in upper case if big-endian; "enum", "ref", "text" or "heap". */
static hid_t make_type(const char *name, const char *values)
{
    if (strcmp(name, "ref") == 0) return H5Tcopy(H5T_STD_REF_OBJ);
    if (strcmp(name, "enum") == 0) {
        const hid_t type = H5Tenum_create(H5T_NATIVE_INT);
        H5Tenum_insert(type, "RF", &(int){0});
        H5Tenum_insert(type, "CPW", &(int){1});
        return type;
    }
    if (strcmp(name, "text") == 0 || strcmp(name, "heap") == 0) {
        const hid_t type = H5Tcopy(H5T_C_S1);
        H5Tset_size(type, *name == 'h' ? H5T_VARIABLE : strlen(values) + !*values);
        return type;
    }
    const int kind = *name | ' ',
              size = *name && name[1] > '0' && name[1] < '9' ? name[1] - '0' : 8;
    const hid_t real = size > 4 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
    if (kind == 'c') return pair_of(size == 2 ? H5T_STD_I16LE : real);
    const hid_t type = H5Tcopy(kind == 'f' ? real : kind == 'u' ? H5T_STD_U64LE : H5T_STD_I64LE);
    if (kind != 'f') H5Tset_size(type, (size_t)size);
    if (kind != *name) H5Tset_order(type, H5T_ORDER_BE);
    return type;
}

static hid_t make_space(char *shape)
{
    if (strcmp(shape, "null") == 0) return H5Screate(H5S_NULL);
    hsize_t lengths[MOST_AXES];
    int rank = 0;
    double count = 1;
    for (; rank < MOST_AXES && *shape >= ' ' && *shape <= '9'; rank++) {
        lengths[rank] = strtoull(shape, &shape, 10);
        count *= (double)lengths[rank] + 1;
    }
    return H5Screate_simple(count < 0x1p58 ? rank : 0, lengths, NULL);
}

/* `count` elements of `type`, in the arena. */
static void *make_values(hid_t file, hid_t type, int64_t count, char *text)
{
    const H5T_class_t class = H5Tget_class(type);
    const size_t size = H5Tget_size(type);
    char *values = cli_alloc(count, size + 2 * sizeof(double)), *rest = text;
    fuzz_require(values);
    if (class == H5T_STRING) {
        const void *one = H5Tis_variable_str(type) > 0 ? (void *)&text : text;
        for (int64_t k = 0; k < count; k++) memcpy(values + (size_t)k * size, one, size);
        return values;
    }
    const int64_t numbers = class == H5T_COMPOUND ? 2 * count : count;
    for (int64_t k = 0; k < numbers; k++) {
        const size_t length = strcspn(rest, " ");
        if (class == H5T_REFERENCE)
            H5Rcreate((hobj_ref_t *)values + k, file, cli_format("%.*s", (int)length, rest),
                      H5R_OBJECT, -1);
        else
            ((double *)values)[k] = strtod(rest, NULL);
        rest = rest[length] ? rest + length + 1 : text;
    }
    if (class == H5T_REFERENCE) return values;
    const hid_t part = class == H5T_COMPOUND ? H5Tget_member_type(type, 0)
                       : class == H5T_ENUM   ? H5Tget_super(type)
                                             : H5Tcopy(type);
    H5Tconvert(H5T_NATIVE_DOUBLE, part, (size_t)numbers, values, NULL, H5P_DEFAULT);
    H5Tclose(part);
    return values;
}

static void put_attribute(hid_t file, hid_t links, const char *path, const char *name, hid_t type,
                          hid_t space, const void *values)
{
    hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    if (object < 0) object = H5Gcreate2(file, path, links, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, values);
    H5Aclose(attribute);
    H5Oclose(object);
}

static void put_line(hid_t file, hid_t links, char *line)
{
    char *name = strsep(&line, "|"), *kind = strsep(&line, "|"), *shape = strsep(&line, "|");
    const char *path = strsep(&name, "@");
    if (!line) return;
    if (strcmp(kind, "hard") == 0 || strcmp(kind, "soft") == 0) {
        if (*kind == 'h') H5Lcreate_hard(file, line, file, path, links, H5P_DEFAULT);
        if (*kind == 's') H5Lcreate_soft(line, file, path, links, H5P_DEFAULT);
        return;
    }
    const hid_t type = make_type(kind, line), space = make_space(shape);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    const bool is_written = *line && count >= 0 && count <= MOST_VALUES;
    const void *values = is_written ? make_values(file, type, count, line) : NULL;
    if (name && values) put_attribute(file, links, path, name, type, space, values);
    if (!name) {
        const hid_t dataset = H5Dcreate2(file, path, type, space, links, H5P_DEFAULT, H5P_DEFAULT);
        if (values) H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
        H5Dclose(dataset);
    }
    H5Sclose(space);
    H5Tclose(type);
}

static void make_file(const char *name, bool is_matlab, char *lines)
{
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    H5Pset_userblock(creation, is_matlab ? USER_BLOCK_BYTES : 0);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
    while (lines) put_line(file, links, strsep(&lines, "\n"));
    fuzz_require(H5Fclose(file) >= 0);
    H5Pclose(links), H5Pclose(access), H5Pclose(creation);

    FILE *stream = is_matlab ? fopen(name, "r+b") : NULL;
    fuzz_require(!is_matlab || (stream && fputs("MATLAB 7.3", stream) >= 0 && fclose(stream) == 0));
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    char *lines = (char *)cli_format("%.*s", (int)size, (const char *)bytes);
    const char *kind = strsep(&lines, "\n");
    fuzz_require(h5_start("in"));
    make_file("in", strcmp(kind, "matlab") == 0, lines);
    fuzz_start_over();
    return strcmp(kind, "bodies") == 0 ? fuzz_command("nbody info in") : fuzz_recording("in");
}

#endif
