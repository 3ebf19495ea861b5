/* Where and how an HDF5 dataset keeps its values. All of it needs libhdf5. */
#ifndef CLI_FORMATS_H5_STORAGE_H
#define CLI_FORMATS_H5_STORAGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct h5_storage {
    bool is_elsewhere; /* In other files, or virtual. Even its shape may then open one. */
    bool is_damaged;   /* In a way that the library does not check for. */
    double bytes;      /* Once read: of the whole, or of one chunk if that is more. */
    double slab_bytes; /* Of the chunks that one index of the first axis cuts, or 0. */
    double slab_chunks;
} h5_storage;

h5_storage h5_storage_of(int64_t dataset);

/* Whether the bits of its numbers lie within them. The library converts any that it is given. */
bool h5_type_is_sound(int64_t type);

/* Gives a file the cache of chunks that serves most datasets. */
void h5_set_usual_cache(int64_t file_access);

/*
 * Read a frame at a time, a chunk that spans many frames would be inflated for each unless it is
 * cached. Gives the dataset, or closes it and gives it anew with room for that.
 */
int64_t h5_with_cache_for(int64_t dataset, const h5_storage *storage);

#endif
