#include "formats/h5_storage.h"

#ifdef PENTAD_HAVE_HDF5

#include <hdf5.h>
#include <math.h>
#include <pentad/core.h>

enum { USUAL_CACHE_BYTES = 1 << 24, USUAL_CACHE_SLOTS = 10007 };

static void measure(hid_t dataset, hid_t creation, h5_storage *out)
{
    const hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    hsize_t lengths[H5S_MAX_RANK], sides[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    double chunk_bytes = out->bytes = (double)H5Tget_size(type), chunks = 1;
    H5Tclose(type);
    H5Sclose(space);
    for (int axis = 0; axis < rank; axis++) out->bytes *= (double)lengths[axis];
    if (rank < 1 || H5Pget_layout(creation) != H5D_CHUNKED ||
        H5Pget_chunk(creation, rank, sides) != rank)
        return;

    for (int axis = 0; axis < rank; axis++) {
        chunk_bytes *= (double)sides[axis];
        if (axis > 0) chunks *= ceil((double)lengths[axis] / fmax(1, (double)sides[axis]));
    }
    out->bytes = fmax(out->bytes, chunk_bytes);
    if (sides[0] == 1 || H5Pget_nfilters(creation) <= 0) return;
    out->slab_chunks = chunks;
    out->slab_bytes = chunks * chunk_bytes;
}

h5_storage h5_storage_of(int64_t dataset)
{
    h5_storage storage = {0};
    const hid_t creation = H5Dget_create_plist(dataset);
    if (creation < 0) return storage;
    storage.is_elsewhere =
        H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
    if (!storage.is_elsewhere) measure(dataset, creation, &storage);
    H5Pclose(creation);
    return storage;
}

void h5_set_usual_cache(int64_t file_access)
{
    H5Pset_cache(file_access, 0, USUAL_CACHE_SLOTS, USUAL_CACHE_BYTES, 1);
}

int64_t h5_with_cache_for(int64_t dataset, const h5_storage *storage)
{
    hobj_ref_t place;
    if (storage->slab_bytes <= USUAL_CACHE_BYTES ||
        storage->slab_bytes > (double)pentad_host_memory() / 4 ||
        H5Rcreate(&place, dataset, ".", H5R_OBJECT, -1) < 0)
        return dataset;

    /* Only the first opening sets the cache. Chunks that share a slot evict each other. */
    const hid_t file = H5Iget_file_id(dataset), access = H5Pcreate(H5P_DATASET_ACCESS);
    const size_t slots = USUAL_CACHE_SLOTS + 16 * (size_t)fmin(storage->slab_chunks, 1 << 18);
    H5Pset_chunk_cache(access, slots, (size_t)storage->slab_bytes, 0);
    H5Dclose(dataset);
    dataset = H5Rdereference2(file, access, H5R_OBJECT, &place);
    H5Pclose(access);
    H5Idec_ref(file);
    return dataset;
}

#endif
