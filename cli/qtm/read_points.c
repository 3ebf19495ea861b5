/* Finds the coordinates in a file, and checks them while their place in it is known. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "formats/text.h"
#include "qtm/rows.h"

typedef struct coordinate {
    const char *name, *option;
    int usual_column;
    const char *const *words;    /* That mark its heading. */
    const char *const *warnings; /* That mark another unit, or the opposite sign. */
} coordinate;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const coordinate latitude = {"latitude", "lat", 0, WORDS("lat", "latitude"),
                                    WORDS("rad", "radians", "s", "south")};
static const coordinate longitude = {"longitude", "lon", 1,
                                     WORDS("lon", "long", "lng", "longitude"),
                                     WORDS("rad", "radians", "w", "west")};

/* ---- Columns ---- */

/* The length of the word at `text`, which ends before a non-letter or a new capital. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length])) {
        length++;
        if (islower((unsigned char)text[length - 1]) && isupper((unsigned char)text[length])) break;
    }
    return length;
}

/* As "stop_lat", "decimalLatitude" and "Latitude WGS84" have. */
static bool has_word(const char *heading, const char *const *words)
{
    while (*heading) {
        const size_t length = word_length(heading);
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncasecmp(heading, *word, length) == 0) return true;
        heading += length > 0 ? length : 1;
    }
    return false;
}

static bool find_by_word(const row_file *file, const coordinate *wanted, int *column)
{
    for (int k = 0; k < table_columns(file->table); k++) {
        if (!has_word(table_heading(file->table, k), wanted->words)) continue;
        if (*column >= 0)
            return cli_fail("%s: columns %s and %s may both be the %s; choose with --%s",
                            file->name, row_file_column_name(file, *column),
                            row_file_column_name(file, k), wanted->name, wanted->option);
        *column = k;
    }
    return true;
}

static bool check_unit(const row_file *file, const coordinate *wanted, int column)
{
    if (!file->table) return true;
    const char *heading = table_heading(file->table, column);
    const char *unit = table_unit(file->table, column);
    if (!has_word(unit, wanted->warnings) && !(heading && has_word(heading, wanted->warnings)))
        return true;
    return cli_fail(
        "%s: column %s%s may not be in degrees, positive to the north and east; convert "
        "it, or if it is, name it with --%s",
        file->name, row_file_column_name(file, column),
        *unit ? cli_format(", with the unit \"%s\",", text_excerpt(text_of(unit))) : "",
        wanted->option);
}

static bool find_column(const row_file *file, const option_values *options,
                        const coordinate *wanted, int *column)
{
    if (option_given(options, wanted->option))
        return row_file_pick(file, options, wanted->option, column);

    if (!file->table || !table_has_header(file->table)) {
        *column = wanted->usual_column;
        if (file->columns == 2) return check_unit(file, wanted, *column);
        return cli_fail("%s: there are no headings, and the shape is (%" PRId64 ", %" PRId64
                        "), not (n, 2); number the columns with --lat and --lon",
                        file->name, file->count, file->columns);
    }
    if (!table_find(file->table, wanted->words, column)) return false;
    if (*column < 0 && !find_by_word(file, wanted, column)) return false;
    if (*column < 0)
        return cli_fail("%s: no heading names a %s; give its column with --%s", file->name,
                        wanted->name, wanted->option);
    return check_unit(file, wanted, *column);
}

static bool read_column(const row_file *file, int column, pentad_array *out)
{
    if (!file->table) {
        *out = pentad_array_select(&file->array, 1, column);
        return out->type == PENTAD_FLOAT64 || cli_array_as(out, PENTAD_FLOAT64, out);
    }
    bool *missing = cli_alloc(file->count, sizeof *missing);
    return missing && cli_array(PENTAD_FLOAT64, 1, &file->count, out) &&
           table_numbers(file->table, column, out, missing);
}

static bool read_columns(const row_file *file, const option_values *options, point_rows *points)
{
    if (!file->table && (file->array.rank != 2 || pentad_type_is_complex(file->array.type)))
        return cli_fail("%s: the array is %s of %s; give a real (n, 2) of latitude, longitude",
                        file->name, cli_shape_text(&file->array),
                        pentad_type_name(file->array.type));
    int lat_column;
    int lon_column;
    if (!find_column(file, options, &latitude, &lat_column) ||
        !find_column(file, options, &longitude, &lon_column))
        return false;
    if (lat_column == lon_column)
        return cli_fail("%s: column %s cannot be both coordinates; give two with --lat and --lon",
                        file->name, row_file_column_name(file, lat_column));
    if (!option_given(options, "lat") || !option_given(options, "lon"))
        report_note("latitude is column %s and longitude is column %s, in degrees",
                    row_file_column_name(file, lat_column), row_file_column_name(file, lon_column));
    return read_column(file, lat_column, &points->latitudes) &&
           read_column(file, lon_column, &points->longitudes);
}

/* ---- Values ---- */

static bool refuse_point(const row_file *file, int64_t row, double lat, double lon)
{
    char text[NUMBER_TEXT_SIZE];
    number_to_text(fabs(lat) > 90 ? lat : lon, PENTAD_FLOAT64, text);
    if (fabs(lat) > 90)
        return cli_fail("%s: latitude %s is outside -90 to 90; %s", row_file_place(file, row), text,
                        lat >= -180 && lat <= 360
                            ? "if the columns are swapped, choose them with --lat and --lon"
                            : "give degrees, or leave a missing value empty");
    return cli_fail("%s: longitude %s is outside -180 to 360; give degrees, or leave a missing "
                    "value empty",
                    row_file_place(file, row), text);
}

static bool survey(point_rows *points)
{
    const double *latitudes = points->latitudes.data;
    const double *longitudes = points->longitudes.data;
    int64_t wrapped = 0;
    for (int64_t row = 0; row < points->file.count; row++) {
        const double lat = latitudes[row * points->latitudes.strides[0]];
        const double lon = longitudes[row * points->longitudes.strides[0]];
        if (fabs(lat) > 90 || lon < -180 || lon > 360)
            return refuse_point(&points->file, row, lat, lon);
        points->missing += isunordered(lat, lon);
        wrapped += lon > 180;
    }
    if (wrapped > 0)
        report_note("longitudes run from 0 to 360: %" PRId64 " above 180 %s read as west", wrapped,
                    wrapped == 1 ? "is" : "are");
    return true;
}

bool read_points(const row_file *file, const option_values *options, point_rows *out)
{
    *out = (point_rows){.file = *file};
    return read_columns(file, options, out) && survey(out);
}
