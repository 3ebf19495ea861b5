#include "output_formats.h"

#include <string.h>
#include <strings.h>

#include "formats/h5.h"
#include "formats/npy.h"
#include "outputs.h"

static bool write_npy(FILE *stream, const cli_content *content)
{
    return npy_write(stream, content->array);
}

static bool write_table(FILE *stream, char separator, const cli_content *content)
{
    return content->table ? table_write(stream, separator, content->table)
                          : table_write_array(stream, separator, content->array);
}

static bool write_csv(FILE *stream, const cli_content *content)
{
    return write_table(stream, ',', content);
}

static bool write_tsv(FILE *stream, const cli_content *content)
{
    return write_table(stream, '\t', content);
}

static bool write_txt(FILE *stream, const cli_content *content)
{
    return write_table(stream, ' ', content);
}

static image_data image_of(const cli_content *content)
{
    return content->image ? *content->image : (image_data){.pixels = *content->array};
}

static bool write_png(FILE *stream, const cli_content *content)
{
    if (content->figure && !content->png_is_image) return figure_write_png(stream, content->figure);
    const image_data image = image_of(content);
    return image_write_png(stream, &image);
}

static bool write_tiff(FILE *stream, const cli_content *content)
{
    const image_data image = image_of(content);
    return image_write_tiff(stream, &image);
}

static bool write_vti(FILE *stream, const cli_content *content)
{
    if (content->grid) return vtk_write(stream, content->grid);
    const vtk_field field = {.name = "value", .count = 1, .components = {*content->array}};
    return vtk_write(stream, &(vtk_grid){.fields = &field, .field_count = 1});
}

static bool write_svg(FILE *stream, const cli_content *content)
{
    if (!content->figure) return cli_fail("this result has no figure for .svg; write it as .png");
    return figure_write_svg(stream, content->figure);
}

static bool write_gif(FILE *stream, const cli_content *content)
{
    return figure_write_gif(stream, content->figure);
}

static bool write_page(FILE *stream, const cli_content *content)
{
    if (!content->page) return cli_fail("this result has no text for that format");
    fputs(content->page, stream);
    return true;
}

static const file_format file_formats[] = {{".npy", FORMAT_ARRAY, write_npy},
                                           {".uff", FORMAT_UFF, NULL},
                                           {".hdf5", FORMAT_GADGET, NULL},
                                           {".h5", FORMAT_GADGET, NULL},
                                           {".tipsy", FORMAT_TIPSY, NULL},
                                           {".std", FORMAT_TIPSY, NULL},
                                           {".tif", FORMAT_TIFF, write_tiff},
                                           {".tiff", FORMAT_TIFF, write_tiff},
                                           {".vti", FORMAT_VTK, write_vti},
                                           {".csv", FORMAT_TABLE, write_csv},
                                           {".tsv", FORMAT_TABLE, write_tsv},
                                           {".txt", FORMAT_TABLE, write_txt},
                                           {".png", FORMAT_PICTURE, write_png},
                                           {".svg", FORMAT_PICTURE, write_svg},
                                           {".gif", FORMAT_FILM, write_gif},
                                           {".html", FORMAT_PAGE, write_page},
                                           {".geojson", FORMAT_GEOJSON, write_page},
                                           {".json", FORMAT_GEOJSON, write_page},
                                           {0}};

const char *outputs_extensions(unsigned formats)
{
    const char *list = "";
    for (const file_format *f = file_formats; f->extension; f++)
        if (f->kind & formats) list = cli_joined(list, " ", f->extension);
    return list;
}

const file_format *file_format_of(const char *path)
{
    const char *extension = strcmp(path, "-") == 0 ? ".csv" : strrchr(path, '.');
    for (const file_format *f = file_formats; extension && f->extension; f++)
        if (strcasecmp(f->extension, extension) == 0) return f;
    return NULL;
}

bool file_format_check_built(const file_format *format, const char *path)
{
    if (format->kind == FORMAT_TIFF) return image_check_tiff_is_built(path);
    if (format->kind == FORMAT_FILM) return figure_check_gif_is_built();
    return format->kind != FORMAT_GADGET || h5_start(path);
}
