#include "formats/mat.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/mat_framing.h"

static bool starts_like_one(const input_file *file)
{
    static const char start[] = "MATLAB ";
    return file->size >= strlen(start) && memcmp(file->bytes, start, strlen(start)) == 0;
}

bool mat_matches(const input_file *file)
{
    return starts_like_one(file) || strcmp(file->extension, ".mat") == 0;
}

#ifndef PENTAD_HAVE_MATIO

bool mat_read(const input_file *file, mat_file *out)
{
    (void)out;
    return cli_fail("%s: this build lacks .mat; install matio and build again, or use .npy",
                    file->name);
}

#else

#include <matio.h>
#include <stdio.h>
#include <sys/stat.h>

#include "formats/element.h"

/* Of HDF5, if matio has it. After a damaged file, its clean-up at exit prints lines of its own. */
int H5dont_atexit(void) __attribute__((weak));

/* matio's first complaint. Its log has no argument for the caller's state. */
static char complaint[200];

static void note_complaint(int level, char *message)
{
    const bool is_about_an_object = strstr(message, "not a supported class") != NULL;
    if (level > MATIO_LOG_LEVEL_CRITICAL || is_about_an_object || *complaint) return;
    snprintf(complaint, sizeof complaint, "%.*s", (int)strcspn(message, "\n"), message);
}

static pentad_type type_of(enum matio_classes class)
{
    switch (class) {
    case MAT_C_DOUBLE: return PENTAD_FLOAT64;
    case MAT_C_SINGLE: return PENTAD_FLOAT32;
    case MAT_C_INT8: return PENTAD_INT8;
    case MAT_C_UINT8: return PENTAD_UINT8;
    case MAT_C_INT16: return PENTAD_INT16;
    case MAT_C_UINT16: return PENTAD_UINT16;
    case MAT_C_INT32: return PENTAD_INT32;
    case MAT_C_UINT32: return PENTAD_UINT32;
    case MAT_C_INT64: return PENTAD_INT64;
    case MAT_C_UINT64: return PENTAD_UINT64;
    default: return PENTAD_TYPE_AUTO;
    }
}

/* matio keeps the real and imaginary parts apart. */
static bool interleave(const mat_complex_split_t *parts, pentad_array *values)
{
    const bool is_single = values->type == PENTAD_FLOAT32;
    pentad_array re = *values, im = *values;
    re.data = parts->Re;
    im.data = parts->Im;
    if (!cli_array(is_single ? PENTAD_COMPLEX64 : PENTAD_COMPLEX128, re.rank, re.shape, values))
        return false;
    for (int64_t k = 0, count = pentad_array_count(values); k < 2 * count; k++) {
        const double part = element_real(k % 2 ? &im : &re, k / 2);
        if (is_single)
            ((float *)values->data)[k] = (float)part;
        else
            ((double *)values->data)[k] = part;
    }
    return true;
}

static bool add_numbers(const matvar_t *variable, mat_array array, mat_file *out)
{
    const pentad_type type = type_of(variable->class_type);
    if (type == PENTAD_TYPE_AUTO || variable->rank > PENTAD_MAX_RANK) return true;
    int64_t shape[PENTAD_MAX_RANK];
    for (int axis = 0; axis < variable->rank; axis++)
        shape[axis] = (int64_t)variable->dims[variable->rank - 1 - axis];
    array.values = pentad_array_view(variable->data, type, variable->rank, shape);
    if (variable->isComplex && !interleave(variable->data, &array.values)) return false;

    /* The list doubles whenever its length reaches a power of two. */
    if ((out->count & (out->count - 1)) == 0)
        out->arrays = cli_resize(out->arrays, 2 * out->count + 1, sizeof *out->arrays);
    if (!out->arrays) return false;
    out->arrays[out->count++] = array;
    return true;
}

static bool add_arrays(matvar_t *variable, mat_array place, mat_file *out)
{
    if (!variable || !variable->data || !variable->dims) return true;
    size_t count = 1;
    for (int axis = 0; axis < variable->rank; axis++) count *= variable->dims[axis];

    if (variable->class_type == MAT_C_CELL) {
        for (size_t k = 0; k < count; k++) {
            const mat_array cell = {.path = cli_format("%s{%zu}", place.path, k + 1)};
            if (!add_arrays(Mat_VarGetCell(variable, (int)k), cell, out)) return false;
        }
        return true;
    }
    if (variable->class_type == MAT_C_STRUCT) {
        const size_t fields = Mat_VarGetNumberOfFields(variable);
        for (size_t k = 0; k < count * fields; k++) {
            const char *index = count == 1 ? "" : cli_format("(%zu)", k / fields + 1);
            const char *name = Mat_VarGetStructFieldnames(variable)[k % fields];
            const mat_array field = {.path = cli_format("%s%s.%s", place.path, index, name),
                                     .field = name};
            if (!add_arrays(Mat_VarGetStructFieldByIndex(variable, k % fields, k / fields), field,
                            out))
                return false;
        }
        return true;
    }
    return count == 0 || add_numbers(variable, place, out);
}

static void free_variable(void *variable)
{
    Mat_VarFree(variable);
}

/* MATLAB keeps the insides of objects in a variable without a name. */
static bool add_variables(mat_t *mat, mat_file *out)
{
    for (matvar_t *variable; (variable = Mat_VarReadNextInfo(mat)) != NULL;) {
        if (!cli_defer(free_variable, variable)) return false;
        const bool holds_numbers = type_of(variable->class_type) != PENTAD_TYPE_AUTO ||
                                   variable->class_type == MAT_C_CELL ||
                                   variable->class_type == MAT_C_STRUCT;
        if (!holds_numbers || !variable->name || !*variable->name) continue;
        const int error = Mat_VarReadDataAll(mat, variable);
        if (error == MATIO_E_OUT_OF_MEMORY) return cli_fail("no memory for %s", variable->name);
        if (error && !*complaint)
            snprintf(complaint, sizeof complaint, "%s cannot be read", variable->name);
        if (*complaint) break;
        if (!add_arrays(variable, (mat_array){.path = variable->name}, out)) return false;
    }
    return true;
}

static bool check_header(const input_file *file)
{
    if (file->size < MAT_HEADER_BYTES && starts_like_one(file))
        return cli_fail("%s: is truncated in its header; copy the file again", file->name);
    const uint8_t *mark = file->size < MAT_HEADER_BYTES ? NULL : file->bytes + MAT_HEADER_BYTES - 4;
    if (mark && memcmp(mark, "\0\2IM", 4) == 0) return true;
    if (mark && (memcmp(mark, "\0\1IM", 4) == 0 || memcmp(mark, "\1\0MI", 4) == 0))
        return mat_check_framing(file);
    return cli_fail("%s: is not a MATLAB file of version 5 or later; save it with -v7", file->name);
}

bool mat_read(const input_file *file, mat_file *out)
{
    *out = (mat_file){0};
    if (!check_header(file)) return false;

    /* matio opens the file for itself. */
    struct stat status;
    if (stat(file->name, &status) != 0 || (size_t)status.st_size != file->size)
        return cli_fail("%s: a .mat file cannot be piped or gzipped; name the plain file",
                        file->name);

    *complaint = '\0';
    if (H5dont_atexit) H5dont_atexit();
    Mat_LogInitFunc("pentad", note_complaint);
    mat_t *mat = Mat_Open(file->name, MAT_ACC_RDONLY);
    const bool opened = mat != NULL;
    const bool added = opened && add_variables(mat, out);
    if (opened) Mat_Close(mat);
    if (!opened || *complaint)
        return cli_fail("%s: is truncated or damaged (%s); copy the file again", file->name,
                        *complaint ? complaint : "it does not open");
    return added;
}

#endif
