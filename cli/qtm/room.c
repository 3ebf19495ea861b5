#include "qtm/room.h"

#include <math.h>
#include <string.h>
#include <sys/statvfs.h>

#include "output_formats.h"
#include "outputs.h"
#include "paths.h"
#include "qtm/cell_geojson.h"

/* A larger list is a slip of the level, whatever the disk could hold. */
#define MOST_BYTES 100e9

static double row_bytes(const cli_job *job, const qtm_grid *grid, const qtm_listing *listing,
                        unsigned format)
{
    if (format == FORMAT_ARRAY) return listing->array_bytes;
    if (format == FORMAT_TABLE) return qtm_grid_id_length(grid) + 1 + listing->text_bytes;
    return format == FORMAT_GEOJSON ? qtm_geojson_cell_bytes(job, grid) + listing->text_bytes : 0;
}

static double free_bytes(const char *path)
{
    struct statvfs disk;
    if (strcmp(path, "-") == 0 || statvfs(cli_format("%s.", path_folder(path)), &disk) != 0 ||
        disk.f_blocks == 0)
        return INFINITY;
    return (double)disk.f_bavail * (double)disk.f_frsize;
}

const char *qtm_size_text(double bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    while (unit < 5 && bytes >= 999.5 * pow(1e3, unit + 1)) unit++;
    return cli_format("%.3g %s", bytes / pow(1e3, unit + 1), units[unit]);
}

bool qtm_check_room(const cli_job *job, const qtm_grid *grid, const qtm_listing *listing)
{
    for (int k = 0; outputs_at(job, k).path; k++) {
        const output_request file = outputs_at(job, k);
        if (strcmp(file.result, listing->result) != 0) continue;
        const unsigned format = file_format_of(file.path)->kind;
        const double bytes = listing->rows * row_bytes(job, grid, listing, format);
        const double room = free_bytes(file.path);
        if (bytes <= fmin(room, MOST_BYTES)) continue;
        return cli_fail("-o %s: too large to write: about %.3g %s would take %s, and %s; %s",
                        file.path, listing->rows, listing->noun, qtm_size_text(bytes),
                        room < MOST_BYTES
                            ? cli_format("the disk has %s free", qtm_size_text(room))
                            : cli_format("the limit is %s", qtm_size_text(MOST_BYTES)),
                        listing->advice);
    }
    return true;
}
