/* From the pixels that a file stores to values, colours or channels. */
#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/element.h"
#include "formats/images/stored.h"
#include "report.h"

static int64_t pixel_count(const image_data *image)
{
    return pentad_array_count(&image->pixels) / image->channels;
}

/* Gives `image` new pixels, with the same extent. */
static bool reallocate(image_data *image, pentad_type type, int channels)
{
    const int64_t *shape = image->pixels.shape;
    const int rank = image->pixels.rank - (image->channels > 1);
    return image_allocate(image, type, rank == 3 ? shape[0] : 1, shape[rank - 2], shape[rank - 1],
                          channels);
}

/* The first pixel that is not grey, or -1. */
static int64_t find_color(const image_data *image)
{
    if (image->channels < 3) return -1;
    const size_t size = pentad_type_size(image->pixels.type);
    const uint8_t *pixel = image->pixels.data;
    for (int64_t k = 0, count = pixel_count(image); k < count; k++) {
        if (memcmp(pixel, pixel + size, 2 * size) != 0) return k;
        pixel += size * (size_t)image->channels;
    }
    return -1;
}

/* Keeps the first channel, and the last too if that is alpha and `with_alpha`. */
static bool keep_gray(image_data *image, bool with_alpha)
{
    const int had = image->channels, kept = with_alpha && had % 2 == 0 ? 2 : 1;
    if (had == kept) return true;
    const size_t size = pentad_type_size(image->pixels.type);
    const uint8_t *from = image->pixels.data;
    if (!reallocate(image, image->pixels.type, kept)) return false;
    uint8_t *to = image->pixels.data;
    for (int64_t left = pixel_count(image); left > 0; left--) {
        memcpy(to, from, size);
        if (kept == 2) memcpy(to + size, from + size * (size_t)(had - 1), size);
        from += size * (size_t)had;
        to += size * (size_t)kept;
    }
    return true;
}

static bool apply_palette(const stored_image *stored, int channels, image_data *image)
{
    const pentad_array indices = image->pixels;
    if (!reallocate(image, PENTAD_UINT8, channels)) return false;
    uint8_t *to = image->pixels.data;
    for (int64_t k = 0, count = pixel_count(image); k < count; k++)
        memcpy(to + k * channels, stored->palette[element_integer(&indices, k)], (size_t)channels);
    image->has_nodata = false;
    return true;
}

/* Keeps what alpha, a palette or the nodata value says, for a form that is about to lose it. */
static bool flag_absent(const stored_image *stored, image_data *image)
{
    const int channels = image->channels;
    const bool has_alpha = channels % 2 == 0, has_level = image->has_nodata && channels == 1;
    if (!has_alpha && !has_level && !stored->palette) return true;
    const int64_t count = pixel_count(image);
    uint8_t *flags = cli_alloc(count, 1);
    if (!flags) return false;
    for (int64_t k = 0; k < count; k++) {
        const double last = element_real(&image->pixels, (k + 1) * channels - 1);
        flags[k] = (image->is_absent && image->is_absent[k]) || (has_alpha && last == 0) ||
                   (has_level && last == image->nodata) ||
                   (stored->palette && stored->palette[(int)last][3] == 0);
    }
    image->is_absent = flags;
    return true;
}

static bool palette_has_alpha(const stored_image *stored)
{
    for (int k = 0; stored->palette && k < stored->palette_size; k++)
        if (stored->palette[k][3] != 255) return true;
    return false;
}

/* Whether the palette only says that the indices are grey levels, as an 8-bit BMP's must. */
static bool palette_is_ramp(const stored_image *stored)
{
    const int last = stored->palette_size - 1;
    for (int k = 0; k <= last; k++) {
        const uint8_t *color = stored->palette[k];
        const int level = stored->bits == 1 || last == 0 ? 255 * k : k;
        if (color[0] != level || color[1] != level || color[2] != level) return false;
    }
    return true;
}

static bool refuse_color(const image_data *image, int64_t pixel)
{
    const int rank = image->pixels.rank - 1;
    const int64_t width = image->pixels.shape[rank - 1], height = image->pixels.shape[rank - 2];
    const int64_t first = pixel * image->channels;
    return cli_fail(
        "%s: is in colour: %srow %" PRId64 ", column %" PRId64 " has red %g, green %g "
        "and blue %g; save it in grey levels, or with a palette",
        image->name, rank == 3 ? cli_format("page %" PRId64 ", ", pixel / width / height) : "",
        pixel / width % height, pixel % width, element_real(&image->pixels, first),
        element_real(&image->pixels, first + 1), element_real(&image->pixels, first + 2));
}

static bool scale_to_colors(const stored_image *stored, image_data *image)
{
    const pentad_array from = image->pixels;
    if (from.type != PENTAD_UINT8 && from.type != PENTAD_UINT16)
        return cli_fail("%s: holds %s, and colours are uint8 or uint16; save it as a 24-bit BMP "
                        "or PNG",
                        image->name, pentad_type_name(from.type));
    const int had = image->channels;
    const int bits = stored->bits ? stored->bits : 8 * (int)pentad_type_size(from.type);
    if (had == 3 && bits == 8) return true;

    if (!reallocate(image, PENTAD_UINT8, 3)) return false;
    const int64_t most = (1 << bits) - 1;
    uint8_t *to = image->pixels.data;
    for (int64_t k = 0, count = pixel_count(image); k < count; k++) {
        for (int channel = 0; channel < 3; channel++) {
            int64_t level = element_integer(&from, k * had + (had < 3 ? 0 : channel));
            if (stored->zero_is_white) level = most - level;
            *to++ = (uint8_t)((level * 255 + most / 2) / most);
        }
    }
    return true;
}

/* An array does not say that its last axis holds colours, so it is taken so only on request. */
static bool array_as_picture(image_data *image)
{
    pentad_array *pixels = &image->pixels;
    const bool has_colors = pixels->rank == 3 && (pixels->shape[2] == 3 || pixels->shape[2] == 4);
    if ((!has_colors && pixels->rank != 2) || pentad_array_count(pixels) == 0)
        return cli_fail("%s: has the shape %s, and a picture in colour is (rows, columns, 3)",
                        image->name, cli_shape_text(pixels));
    if (has_colors) image->channels = (int)pixels->shape[2];
    return cli_array_as(pixels, pixels->type, pixels);
}

bool stored_to_form(const stored_image *stored, image_form form, image_data *out)
{
    *out = stored->image;
    if (stored->is_array && form == IMAGE_COLORS && !array_as_picture(out)) return false;

    const bool is_indexed = stored->palette && !palette_is_ramp(stored);
    const bool has_clear_colors = palette_has_alpha(stored);
    const bool takes_colors = form == IMAGE_CHANNELS && (is_indexed || has_clear_colors);
    if ((form == IMAGE_COLORS || (takes_colors && out->has_nodata)) && !flag_absent(stored, out))
        return false;
    if (takes_colors && !apply_palette(stored, has_clear_colors ? 4 : 3, out)) return false;

    const int64_t colored = find_color(out);
    out->kind = is_indexed ? IMAGE_INDEXED : colored >= 0 ? IMAGE_RGB : IMAGE_GRAY;
    if (form == IMAGE_COLORS)
        return stored->palette ? apply_palette(stored, 3, out) : scale_to_colors(stored, out);

    if (is_indexed && form == IMAGE_VALUES)
        report_note("%s has a palette; its values are the indices, so 0 is the colour %02x%02x%02x",
                    out->name, stored->palette[0][0], stored->palette[0][1], stored->palette[0][2]);
    if (stored->zero_is_white)
        report_note("%s shows 0 as white; its values are taken as they are stored", out->name);
    if (colored >= 0) return form == IMAGE_CHANNELS || refuse_color(out, colored);
    return keep_gray(out, form == IMAGE_CHANNELS);
}
