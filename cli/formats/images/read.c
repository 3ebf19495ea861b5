/* Finds out what kind of picture a file is. */
#include <sys/stat.h>

#include "error.h"
#include "formats/images/stored.h"
#include "formats/npy.h"
#include "formats/text.h"

static bool array_matches(const input_file *file)
{
    return input_starts_with(file, "\x93NUMPY");
}

static bool array_read(const input_file *file, stored_image *out)
{
    out->is_array = true;
    return npy_read(file, &out->image.pixels);
}

static const struct {
    bool (*matches)(const input_file *file);
    bool (*read)(const input_file *file, stored_image *out);
} formats[] = {{array_matches, array_read}, {tiff_matches, tiff_read},
               {png_matches, png_read},     {bmp_matches, bmp_read},
               {nrrd_matches, nrrd_read},   {metaimage_matches, metaimage_read},
               {esri_matches, esri_read},   {npy_matches, array_read}};

static bool refuse_unknown(const input_file *file, const char *raw_advice)
{
    static const struct {
        const char *start, *what;
    } others[] = {
        {"\xff\xd8\xff", "a JPEG, whose compression changes values; save the original as PNG"},
        {"GIF8", "a GIF; save it as PNG or TIFF"},
        {"PK\3\4", "a zip archive; unzip it"},
        {"\x89HDF", "an HDF5 file; save its array as .npy or TIFF"},
        {"MATLAB", "a .mat file; save its array as TIFF, with imwrite"},
        {"version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull"}};

    for (size_t k = 0; k < sizeof others / sizeof *others; k++)
        if (input_starts_with(file, others[k].start))
            return cli_fail("%s: is %s", file->name, others[k].what);

    static const char *const extensions[] = {".tif", ".tiff", ".png",  ".bmp", ".mhd",
                                             ".mha", ".nrrd", ".nhdr", NULL};
    if (text_is_one_of(text_of(file->extension), extensions))
        return cli_fail("%s: does not start as a %s file does; it is damaged or misnamed",
                        file->name, file->extension);
    return cli_fail("%s: is not .npy, TIFF, PNG, BMP, MetaImage, NRRD or an ESRI grid%s%s",
                    file->name, raw_advice ? "; if it is raw, " : "", raw_advice ? raw_advice : "");
}

/* Windows's editors and shells save a header or a grid so. */
static bool decode_utf16(input_file *file)
{
    table_text text;
    const bool has_mark =
        input_starts_with(file, "\xff\xfe") || input_starts_with(file, "\xfe\xff");
    /* Raw samples may start like the mark, so what follows it must look the part too. */
    if (!has_mark || !text_is_utf16((table_text){(const char *)file->bytes + 2, file->size - 2}))
        return true;
    if (!text_decode(file, "it is no header or grid in UTF-16", &text)) return false;
    file->bytes = (const uint8_t *)text.start;
    file->size = text.length;
    file->is_mapped = false;
    return true;
}

bool stored_read(const char *path, const image_request *request, stored_image *out)
{
    input_file file;
    if (request->opened)
        file = *request->opened;
    else if (!input_open_expecting(path, request->raw ? raw_file_size(request->raw, 1) : -1, &file))
        return false;
    *out = (stored_image){.image = {.name = file.name, .channels = 1, .unit = ""}};
    if (request->raw) return raw_read(&file, request->raw, 1, out);

    if (!decode_utf16(&file)) return false;
    for (size_t k = 0; k < sizeof formats / sizeof *formats; k++) {
        if (!formats[k].matches(&file)) continue;
        const bool ok = formats[k].read(&file, out);
        input_release_pages(&file);
        return ok;
    }
    return refuse_unknown(&file, request->raw_advice);
}

bool image_read(const char *path, const image_request *request, image_data *out)
{
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return folder_read(path, request, out);
    stored_image stored;
    return stored_read(path, request, &stored) && stored_to_form(&stored, request->form, out);
}
