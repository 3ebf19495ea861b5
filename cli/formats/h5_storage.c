#include "formats/h5_storage.h"

#ifdef PENTAD_HAVE_HDF5

#include <hdf5.h>
#include <math.h>
#include <pentad/core.h>

enum { USUAL_CACHE_BYTES = 1 << 24, USUAL_CACHE_SLOTS = 10007 };

static bool number_is_sound(hid_t type)
{
    enum { WIDEST_BITS = 128, WIDEST_EXPONENT = 15 };

    const size_t end = (size_t)H5Tget_offset(type) + H5Tget_precision(type);
    if (end == 0 || end > 8 * H5Tget_size(type) || end > WIDEST_BITS) return false;
    size_t sign, exponent, exponent_bits, mantissa, mantissa_bits;
    return H5Tget_class(type) == H5T_INTEGER ||
           (H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) >= 0 &&
            exponent_bits <= WIDEST_EXPONENT && mantissa + mantissa_bits <= exponent &&
            exponent + exponent_bits <= sign && sign < end);
}

/* Closes it. */
static bool part_is_sound(hid_t part)
{
    const bool is_sound = h5_type_is_sound(part);
    H5Tclose(part);
    return is_sound;
}

bool h5_type_is_sound(int64_t type)
{
    switch (H5Tget_class(type)) {
    case H5T_NO_CLASS: return false;
    case H5T_INTEGER:
    case H5T_FLOAT: return number_is_sound(type);
    case H5T_ENUM: return part_is_sound(H5Tget_super(type));
    case H5T_COMPOUND: /* Only pairs are read. */
        return H5Tget_nmembers(type) != 2 || (part_is_sound(H5Tget_member_type(type, 0)) &&
                                              part_is_sound(H5Tget_member_type(type, 1)));
    default: return true;
    }
}

static void measure(hid_t dataset, hid_t creation, h5_storage *out)
{
    const hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    hsize_t lengths[H5S_MAX_RANK], sides[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    double chunk_bytes = out->bytes = (double)H5Tget_size(type), chunks = 1;
    out->is_damaged = !part_is_sound(type) || rank < 0;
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
    if (H5Pget_nfilters(creation) <= 0) return;

    /* The library inflates all that a chunk holds, though no filter makes one much larger. */
    const double all_chunks = chunks * ceil((double)lengths[0] / fmax(1, (double)sides[0]));
    out->is_damaged |= (double)H5Dget_storage_size(dataset) > all_chunks * (2 * chunk_bytes + 4096);
    if (sides[0] == 1) return;
    out->slab_chunks = chunks;
    out->slab_bytes = chunks * chunk_bytes;
}

h5_storage h5_storage_of(int64_t dataset)
{
    h5_storage storage = {0};
    const hid_t creation = H5Dget_create_plist(dataset);
    if (creation < 0) return (h5_storage){.is_damaged = true};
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
