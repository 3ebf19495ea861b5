#include "formats/images/stored.h"

#include <inttypes.h>
#include <math.h>

#include "arena.h"
#include "error.h"
#include "formats/text.h"

bool image_allocate(image_data *image, pentad_type type, int64_t depth, int64_t height,
                    int64_t width, int channels)
{
    const int64_t shape[] = {depth, height, width, channels};
    const int first = depth == 1, rank = (channels > 1 ? 4 : 3) - first;
    const pentad_array wanted = pentad_array_view(NULL, type, rank, shape + first);
    if (depth < 1 || height < 1 || width < 1)
        return cli_fail("%s: has no pixels: its shape is %s", image->name, cli_shape_text(&wanted));

    const double bytes =
        (double)depth * (double)height * (double)width * channels * (double)pentad_type_size(type);
    if (bytes > (double)pentad_host_memory())
        return cli_fail("%s: its shape %s takes %.3g GB, and this machine has %.3g GB; the file is "
                        "damaged or too large",
                        image->name, cli_shape_text(&wanted), bytes / 1e9,
                        (double)pentad_host_memory() / 1e9);
    image->channels = channels;
    return cli_array(type, rank, shape + first, &image->pixels);
}

/* A copy of the byte in each lane keeps one bit, which the sum then carries to the lane's top. */
static uint64_t bits_as_bytes(uint8_t byte)
{
    const uint64_t ones = 0x0101010101010101;
    return ((byte * ones & 0x0102040810204080) + 0x7f * ones) >> 7 & ones;
}

void unpack_samples(const uint8_t *packed, int bits, int64_t count, void *samples)
{
    int64_t k = 0;
    for (; bits == 1 && k + 8 <= count; k += 8) {
        const uint64_t bytes = bits_as_bytes(*packed++);
        memcpy((uint8_t *)samples + k, &bytes, sizeof bytes);
    }
    uint32_t window = 0;
    for (int held = 0; k < count; k++) {
        for (; held < bits; held += 8) window = window << 8 | *packed++;
        held -= bits;
        const uint32_t sample = window >> held & ((1U << bits) - 1);
        if (bits > 8)
            ((uint16_t *)samples)[k] = (uint16_t)sample;
        else
            ((uint8_t *)samples)[k] = (uint8_t)sample;
    }
}

bool check_palette_indices(const stored_image *stored)
{
    const pentad_array *pixels = &stored->image.pixels;
    const uint8_t *indices = pixels->data;
    const int64_t count = pentad_array_count(pixels), width = pixels->shape[1];
    for (int64_t k = 0; k < count; k++)
        if (indices[k] >= stored->palette_size)
            return cli_fail("%s: row %" PRId64 ", column %" PRId64 " has colour %d of a palette of "
                            "%d; the file is damaged",
                            stored->image.name, k / width, k % width, indices[k],
                            stored->palette_size);
    return true;
}

double metres_in(table_text unit)
{
    /* Micro is either of Unicode's two letters, Latin-1's, or ImageJ's escape. */
    static const struct {
        double metres;
        const char *names[12];
    } units[] = {
        {1e-9, {"nm", "nanometer", "nanometre"}},
        {1e-6,
         {"um", "micron", "microns", "micrometer", "micrometre", "µm", "μm", "\xb5m", "\\u00b5m"}},
        {1e-3, {"mm", "millimeter", "millimetre"}},
        {1e-2, {"cm", "centimeter", "centimetre"}},
        {0.0000254, {"mil", "mils"}},
        {0.0254, {"in", "inch", "inches"}},
        {0.3048, {"ft", "foot", "feet"}},
        {1, {"m", "meter", "metre"}},
        {1e3, {"km"}},
    };

    for (size_t k = 0; k < sizeof units / sizeof *units; k++)
        if (text_is_one_of(unit, units[k].names)) return units[k].metres;
    return 0;
}

void image_set_spacing(image_data *image, const double sides[3], table_text unit)
{
    const double metres = metres_in(unit);
    bool has_any = false;
    for (int axis = 0; axis < 3; axis++) {
        const double side = sides[axis] * (metres > 0 ? metres : 1);
        image->spacing[axis] = side > 0 && isfinite(side) ? side : 0;
        has_any |= image->spacing[axis] > 0;
    }
    image->unit = !has_any ? "" : metres > 0 ? "m" : text_excerpt(unit);
}
