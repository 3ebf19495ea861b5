/* PNG through libpng's full interface, since its simplified one changes values by their gamma. */
#include <png.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "formats/images/stored.h"

static void ignore_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

/* ---- Reading ---- */

typedef struct png_source {
    const input_file *file;
    size_t at;
    size_t row_end; /* How far the row being read can reach. */
} png_source;

bool png_matches(const input_file *file)
{
    return input_starts_with(file, "\x89PNG");
}

static void stop_reading(png_structp png, png_const_charp message)
{
    const png_source *source = png_get_error_ptr(png);
    cli_error(CLI_EXIT_FAILED, "%s: the PNG is damaged (%s); copy the file again",
              source->file->name, message);
    png_longjmp(png, 1);
}

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    png_source *source = png_get_io_ptr(png);
    if (size > source->file->size - source->at) {
        cli_error(CLI_EXIT_FAILED, "%s: the PNG is truncated; copy the file again",
                  source->file->name);
        png_longjmp(png, 1);
    }
    if (source->at > source->row_end) png_error(png, "it has far more data than its pixels");
    memcpy(to, source->file->bytes + source->at, size);
    source->at += size;
}

static bool read_palette(png_structp png, png_infop info, stored_image *out)
{
    png_colorp colors = NULL;
    png_bytep alphas = NULL;
    int alpha_count = 0;
    png_get_PLTE(png, info, &colors, &out->palette_size);
    png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
    out->palette = cli_alloc(out->palette_size, sizeof *out->palette);
    for (int k = 0; out->palette && k < out->palette_size; k++) {
        const uint8_t alpha = k < alpha_count ? alphas[k] : 255;
        memcpy(out->palette[k], (uint8_t[]){colors[k].red, colors[k].green, colors[k].blue, alpha},
               4);
    }
    return out->palette != NULL;
}

/* A grey level that is marked as transparent is how GIS programs write "no data". */
static void read_transparent_color(png_structp png, png_infop info, image_data *image)
{
    png_color_16p clear;
    if (!png_get_tRNS(png, info, NULL, NULL, &clear)) return;
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_RGB) png_set_tRNS_to_alpha(png);
    if (png_get_color_type(png, info) != PNG_COLOR_TYPE_GRAY) return;
    image->has_nodata = true;
    image->nodata = clear->gray;
}

static bool decode(png_structp png, png_infop info, stored_image *out)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* Texts may be bombs. */
    png_read_info(png, info);
    const int bits = png_get_bit_depth(png, info);
    out->bits = bits < 8 ? bits : 0;
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE && !read_palette(png, info, out))
        return false;
    read_transparent_color(png, info, &out->image);

    /* Deflate shrinks nothing by more than 1032 to 1, which exposes a false size. */
    png_source *source = png_get_io_ptr(png);
    const int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if ((double)png_get_rowbytes(png, info) * (double)height > 1032 * (double)source->file->size)
        png_error(png, "it is too short for its width and height");

    png_set_packing(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!image_allocate(&out->image, bits == 16 ? PENTAD_UINT16 : PENTAD_UINT8, 1, height, width,
                        png_get_channels(png, info)))
        return false;

    /* After the last row libpng inflates whatever is left, however much that is. */
    const size_t pitch = png_get_rowbytes(png, info), most_for_a_row = 16 * pitch + (1 << 17);
    for (int pass = 0; pass < passes; pass++) {
        for (int64_t row = 0; row < height; row++) {
            source->row_end = source->at + most_for_a_row;
            png_read_row(png, (uint8_t *)out->image.pixels.data + (size_t)row * pitch, NULL);
        }
    }
    source->row_end = SIZE_MAX;
    png_read_end(png, NULL);
    return !out->palette || check_palette_indices(out);
}

static bool try_to_decode(png_structp png, png_infop info, stored_image *out)
{
    if (setjmp(png_jmpbuf(png))) return false;
    return decode(png, info, out);
}

bool png_read(const input_file *file, stored_image *out)
{
    png_source source = {.file = file, .row_end = SIZE_MAX};
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, stop_reading, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &source, read_bytes);
    const bool ok =
        info ? try_to_decode(png, info, out) : cli_fail("%s: libpng does not start", file->name);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

/* ---- Writing ---- */

static void stop_writing(png_structp png, png_const_charp message)
{
    cli_error(CLI_EXIT_FAILED, "cannot encode a PNG: %s", message);
    png_longjmp(png, 1);
}

/* A failed write shows on the stream, where the caller looks for it. */
static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    fwrite(bytes, 1, size, png_get_io_ptr(png));
}

static void encode(png_structp png, png_infop info, const pentad_array *pixels)
{
    static const int color_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                      PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const int64_t size = (int64_t)pentad_type_size(pixels->type);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)pixels->shape[1], (png_uint_32)pixels->shape[0],
                 8 * (int)size, color_types[pixels->strides[1] - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (int64_t row = 0; row < pixels->shape[0]; row++)
        png_write_row(png, (const uint8_t *)pixels->data + row * pixels->strides[0] * size);
    png_write_end(png, NULL);
}

static bool try_to_encode(png_structp png, png_infop info, const pentad_array *pixels)
{
    if (setjmp(png_jmpbuf(png))) return false;
    encode(png, info, pixels);
    return true;
}

bool image_write_png(FILE *stream, const image_data *source)
{
    pentad_array pixels = source->pixels;
    if (pixels.rank != (source->channels > 1 ? 3 : 2) || source->channels > 4 ||
        (pixels.type != PENTAD_UINT8 && pixels.type != PENTAD_UINT16) ||
        pentad_array_count(&pixels) == 0)
        return cli_fail("a PNG holds one plane of uint8 or uint16, and this result is %s %s; write "
                        "it as .tif or .npy",
                        cli_shape_text(&pixels), pentad_type_name(pixels.type));
    if (!cli_array_as(&pixels, pixels.type, &pixels)) return false;

    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, stop_writing, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, stream, write_bytes, NULL);
    const bool ok = info ? try_to_encode(png, info, &pixels) : cli_fail("libpng does not start");
    png_destroy_write_struct(&png, &info);
    return ok;
}
