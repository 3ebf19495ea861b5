/* Starting libhdf5, and keeping what it would have printed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "formats/h5.h"

static char fault[160];

const char *h5_fault(void)
{
    return *fault ? fault : NULL;
}

void h5_forget_fault(void)
{
    *fault = '\0';
}

#ifndef PENTAD_HAVE_HDF5

bool h5_start(const char *name)
{
    return cli_fail("%s: this build lacks HDF5; install libhdf5 and build again, or use another "
                    "format, such as .npy or a .mat file saved with -v7",
                    name);
}

#else

#include <hdf5.h>

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *user)
{
    (void)depth, (void)user;
    if (*fault || !error->desc) return 0;

    /* The system's words lie deep in a list of the call's arguments. */
    static const char opening[] = "error message = '";
    const char *quoted = strstr(error->desc, opening);
    const char *cause = quoted ? quoted + strlen(opening) : error->desc;
    snprintf(fault, sizeof fault, "%.*s", (int)strcspn(cause, quoted ? "'" : "\n"), cause);
    return 0;
}

static herr_t keep_fault(hid_t stack, void *user)
{
    return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, user);
}

/* A file must not have another opened, nor a program loaded that the user has not pointed to. */
static bool shut_out_other_files(void)
{
    return (H5Lis_registered(H5L_TYPE_EXTERNAL) == 0 || H5Lunregister(H5L_TYPE_EXTERNAL) >= 0) &&
           (getenv("HDF5_PLUGIN_PATH") || H5PLset_loading_state(0) >= 0);
}

bool h5_start(const char *name)
{
    /* After a failure, the library's clean-up at exit prints lines of its own, or crashes. */
    H5dont_atexit();
    if (H5Eset_auto2(H5E_DEFAULT, keep_fault, NULL) < 0 || !shut_out_other_files())
        return cli_fail("%s: libhdf5 does not start", name);
    return true;
}

int64_t h5_native_type(pentad_type type)
{
    const hid_t types[] = {
        [PENTAD_INT8] = H5T_NATIVE_INT8,     [PENTAD_UINT8] = H5T_NATIVE_UINT8,
        [PENTAD_INT16] = H5T_NATIVE_INT16,   [PENTAD_UINT16] = H5T_NATIVE_UINT16,
        [PENTAD_INT32] = H5T_NATIVE_INT32,   [PENTAD_UINT32] = H5T_NATIVE_UINT32,
        [PENTAD_INT64] = H5T_NATIVE_INT64,   [PENTAD_UINT64] = H5T_NATIVE_UINT64,
        [PENTAD_FLOAT32] = H5T_NATIVE_FLOAT, [PENTAD_FLOAT64] = H5T_NATIVE_DOUBLE};
    return types[type];
}

int64_t h5_file_access(void)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, true, true); /* Go on where the file system has no locks. */
#endif
    return access;
}

#endif
