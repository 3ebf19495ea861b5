#include "formats/vtk.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "figures/figure.h"
#include "formats/npy.h"
#include "formats/table_writer.h"

/* VTK has no float16. */
static pentad_type written_type(const vtk_field *field)
{
    const pentad_type type = field->components[0].type;
    return type == PENTAD_FLOAT16 ? PENTAD_FLOAT32 : type;
}

static int written_components(const vtk_field *field)
{
    return field->count > 1 ? 3 : 1;
}

static uint64_t bytes_of(const vtk_field *field)
{
    return (uint64_t)(pentad_array_count(&field->components[0]) * written_components(field)) *
           pentad_type_size(written_type(field));
}

static bool check_fields(const vtk_grid *grid)
{
    const pentad_array *first = &grid->fields[0].components[0];
    for (const vtk_field *field = grid->fields; field < grid->fields + grid->field_count; field++) {
        for (const pentad_array *a = field->components; a < field->components + field->count; a++)
            if (a->rank < 2 || a->rank > 3 || pentad_type_is_complex(a->type) ||
                pentad_array_count(a) == 0 || a->rank != first->rank ||
                memcmp(a->shape, first->shape, (size_t)a->rank * sizeof *a->shape) != 0)
                return cli_fail("a %s %s array cannot be VTK image data; write it as .npy",
                                cli_shape_text(a), pentad_type_name(a->type));
    }
    return true;
}

/* Names the first scalar, or vector, as the one that a viewer shows at first. */
static void write_active_field(FILE *stream, const vtk_grid *grid, bool is_vector)
{
    for (const vtk_field *field = grid->fields; field < grid->fields + grid->field_count; field++) {
        if ((field->count > 1) != is_vector) continue;
        fprintf(stream, " %s=\"", is_vector ? "Vectors" : "Scalars");
        figure_write_escaped(stream, field->name);
        fputc('"', stream);
        return;
    }
}

static void write_header(FILE *stream, const vtk_grid *grid)
{
    /* An extent counts corners, so a plane's cells have none along z. */
    const pentad_array *cells = &grid->fields[0].components[0];
    const char *extent =
        cli_format("0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, cells->shape[cells->rank - 1],
                   cells->shape[cells->rank - 2], cells->rank == 3 ? cells->shape[0] : 0);
    char sides[3][NUMBER_TEXT_SIZE];
    for (int axis = 0; axis < 3; axis++)
        number_to_text(grid->spacing[axis] > 0 ? grid->spacing[axis] : 1, PENTAD_FLOAT64,
                       sides[axis]);
    fprintf(stream,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"LittleEndian\" "
            "header_type=\"UInt64\">\n"
            "<ImageData WholeExtent=\"%s\" Origin=\"0 0 0\" Spacing=\"%s %s %s\">\n"
            "<Piece Extent=\"%s\">\n<CellData",
            extent, sides[0], sides[1], sides[2], extent);
    write_active_field(stream, grid, false);
    write_active_field(stream, grid, true);
    fputs(">\n", stream);

    uint64_t offset = 0;
    for (const vtk_field *field = grid->fields; field < grid->fields + grid->field_count; field++) {
        const char initial = *pentad_type_name(written_type(field));
        fprintf(stream, "<DataArray type=\"%s%zu\" Name=\"",
                initial == 'f'   ? "Float"
                : initial == 'u' ? "UInt"
                                 : "Int",
                8 * pentad_type_size(written_type(field)));
        figure_write_escaped(stream, field->name);
        fprintf(stream,
                "\" NumberOfComponents=\"%d\" format=\"appended\" offset=\"%" PRIu64 "\"/>\n",
                written_components(field), offset);
        offset += sizeof(uint64_t) + bytes_of(field);
    }
    fputs("</CellData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_", stream);
}

/* A plane at a time, since a vector's components must be interleaved. */
static bool write_values(FILE *stream, pentad_context *ctx, const vtk_field *field)
{
    const pentad_array *first = &field->components[0];
    const int64_t *plane_shape = first->shape + first->rank - 2;
    pentad_array plane;
    if (!cli_array(written_type(field), 3,
                   (int64_t[]){plane_shape[0], plane_shape[1], written_components(field)}, &plane))
        return false;

    const uint64_t bytes = bytes_of(field);
    fwrite(&bytes, sizeof bytes, 1, stream);
    for (int64_t z = 0; z < (first->rank == 3 ? first->shape[0] : 1); z++) {
        for (int k = 0; k < field->count; k++) {
            const pentad_array *all = &field->components[k];
            const pentad_array from = all->rank == 3 ? pentad_array_select(all, 0, z) : *all;
            const pentad_array to = pentad_array_select(&plane, 2, k);
            if (!cli_check(pentad_array_copy(ctx, &from, &to), NULL)) return false;
        }
        npy_write_values(stream, &plane);
    }
    cli_free(plane.data);
    return true;
}

bool vtk_write(FILE *stream, const vtk_grid *grid)
{
    pentad_context *ctx = NULL;
    bool ok = check_fields(grid) && cli_check(pentad_context_create(NULL, &ctx), NULL);
    if (ok) write_header(stream, grid);
    for (int k = 0; ok && k < grid->field_count; k++)
        ok = write_values(stream, ctx, &grid->fields[k]);
    fputs("\n</AppendedData>\n</VTKFile>\n", stream);
    pentad_context_destroy(ctx);
    return ok;
}
