/* Voxels one after another, whose shape and type are known from elsewhere. */
#include <inttypes.h>
#include <math.h>

#include "arena.h"
#include "error.h"
#include "formats/binary_type.h"
#include "formats/images/stored.h"
#include "formats/text.h"

bool raw_layout_set_type(raw_layout *layout, const char *name)
{
    binary_type type = {.part = PENTAD_UINT8};
    layout->is_bits = text_is(text_of(name), "bits");
    if (!layout->is_bits && !binary_type_parse(name, &type)) return false;
    layout->type = type.part;
    layout->is_big_endian = type.is_big_endian;
    return !type.is_complex && type.part != PENTAD_BFLOAT16;
}

int64_t raw_size(const raw_layout *layout, int channels)
{
    int64_t size = layout->is_bits ? 1 : channels * (int64_t)pentad_type_size(layout->type);
    for (int axis = 0; axis < layout->rank; axis++)
        if (layout->shape[axis] < 1 || __builtin_mul_overflow(size, layout->shape[axis], &size))
            return -1;
    return layout->is_bits ? (size - 1) / 8 + 1 : size;
}

double raw_file_size(const raw_layout *layout, int channels)
{
    if (layout->offset < 0 || layout->rank > 3) return -1;
    double size = layout->is_bits ? 1 : channels * (double)pentad_type_size(layout->type);
    for (int axis = 0; axis < layout->rank; axis++) {
        const double length = (double)layout->shape[axis];
        size *= layout->is_bits && axis == layout->rank - 1 ? ceil(length / 8) : length;
    }
    return (double)layout->offset + size;
}

static bool allocate(const raw_layout *layout, pentad_type type, int channels, image_data *image)
{
    const int64_t *plane = layout->shape + layout->rank - 2;
    return image_allocate(image, type, layout->rank == 3 ? layout->shape[0] : 1, plane[0], plane[1],
                          channels);
}

/* Unpacks runs of `length` bits, each of which starts a new byte. */
static void unpack_runs(const uint8_t *packed, int64_t length, const pentad_array *voxels)
{
    const int64_t count = pentad_array_count(voxels), runs = (count + length - 1) / length;
#pragma omp parallel for if (count > 1 << 24)
    for (int64_t run = 0; run < runs; run++) {
        const int64_t first = run * length;
        unpack_samples(packed + run * ((length + 7) / 8), 1,
                       count - first < length ? count - first : length,
                       (uint8_t *)voxels->data + first);
    }
}

/* Whether the bytes are just enough for packed bits whose rows are each filled to a whole byte. */
static bool has_padded_rows(const raw_layout *layout, int64_t available)
{
    raw_layout bytes = {.rank = layout->rank, .type = PENTAD_UINT8};
    memcpy(bytes.shape, layout->shape, sizeof bytes.shape);
    bytes.shape[bytes.rank - 1] = (bytes.shape[bytes.rank - 1] - 1) / 8 + 1;
    return layout->is_bits && raw_size(&bytes, 1) == available;
}

static bool refuse_size(const input_file *file, const raw_layout *layout, int64_t needed,
                        int64_t available)
{
    pentad_array voxels = {.rank = layout->rank};
    memcpy(voxels.shape, layout->shape, sizeof layout->shape);
    if (needed < 0)
        return cli_fail("%s: no file can have the shape %s", file->name, cli_shape_text(&voxels));
    return cli_fail("%s: has %" PRId64 " bytes of voxels, and %s %s takes %" PRId64 "; %s",
                    file->name, available, cli_shape_text(&voxels),
                    layout->is_bits ? "bits" : pentad_type_name(layout->type), needed,
                    available < needed ? "it is truncated, or the shape or type is wrong"
                                       : "check the shape, the type and the length of any header");
}

bool raw_read(const input_file *file, const raw_layout *layout, int channels, stored_image *out)
{
    if (layout->rank != 2 && layout->rank != 3)
        return cli_fail("%s: a raw file's shape has 2 or 3 lengths", file->name);
    if (layout->offset < 0 || (uint64_t)layout->offset > file->size)
        return cli_fail("%s: has %zu bytes, so its voxels cannot start at byte %" PRId64,
                        file->name, file->size, layout->offset);
    const uint8_t *bytes = file->bytes + layout->offset;
    const int64_t needed = raw_size(layout, channels);
    const int64_t available = (int64_t)file->size - layout->offset;
    if (needed < 0 || (available != needed && !has_padded_rows(layout, available)))
        return refuse_size(file, layout, needed, available);

    image_data *image = &out->image;
    if (layout->is_bits) {
        out->bits = 1;
        if (!allocate(layout, PENTAD_UINT8, 1, image)) return false;
        unpack_runs(bytes, available == needed ? 1 << 20 : layout->shape[layout->rank - 1],
                    &image->pixels);
        return true;
    }

    if (!allocate(layout, layout->type, channels, image)) return false;
    const int64_t size = (int64_t)pentad_type_size(layout->type);
    const int64_t mirror = layout->is_big_endian ? size - 1 : 0;
    uint8_t *copy = image->pixels.data;
    if (mirror == 0 && (uintptr_t)bytes % (uintptr_t)size == 0) {
        cli_free(copy); /* It was never touched, and the file's own bytes serve. */
        image->pixels.data = (void *)bytes;
        return true;
    }
#pragma omp parallel for if (needed > 1 << 24)
    for (int64_t k = 0; k < needed; k++) copy[k] = bytes[k ^ mirror];
    return true;
}
