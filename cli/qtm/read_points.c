/* Finds the coordinates in a file, and checks them while their place in it is known. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "formats/text.h"
#include "qtm/points.h"
#include "widest_vectors.h"

const option qtm_point_options[] = {
    {"lat", OPTION_TEXT, "COLUMN", .help = "the latitudes' heading, or their column from 1"},
    {"lon", OPTION_TEXT, "COLUMN", .help = "the longitudes' heading, or their column from 1"},
    {0}};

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

/* These are never taken unasked: right ascension may be in hours, and "dec" may be a month. */
static const char *sky_advice(const row_file *file)
{
    const char *ra = NULL, *dec = NULL;
    for (int k = 0; k < table_columns(file->table); k++) {
        const char *heading = table_heading(file->table, k);
        if (!ra && has_word(heading, WORDS("ra", "raj", "radeg"))) ra = heading;
        if (!dec && has_word(heading, WORDS("dec", "de", "dej", "decj", "dedeg"))) dec = heading;
    }
    return ra && dec ? cli_format(", or for the sky in degrees, --lat %s --lon %s",
                                  text_excerpt(text_of(dec)), text_excerpt(text_of(ra)))
                     : "";
}

static bool find_column(const row_file *file, const option_values *options,
                        const coordinate *wanted, int value_column, int *column)
{
    if (option_given(options, wanted->option))
        return row_file_pick(file, options, wanted->option, column);

    if (!file->table || !table_has_header(file->table)) {
        *column = wanted->usual_column;
        if (file->columns == (value_column == 2 ? 3 : 2)) return check_unit(file, wanted, *column);
        return cli_fail("%s: there are no headings, and the shape is (%" PRId64 ", %" PRId64
                        "), not (n, 2); number the columns with --lat and --lon",
                        file->name, file->count, file->columns);
    }
    if (!table_find(file->table, wanted->words, column)) return false;
    if (*column < 0 && !find_by_word(file, wanted, column)) return false;
    if (*column < 0)
        return cli_fail("%s: no heading names a %s; give its column with --%s%s", file->name,
                        wanted->name, wanted->option, sky_advice(file));
    return check_unit(file, wanted, *column);
}

static bool find_values(const row_file *file, const option_values *options, int *column)
{
    if (option_given(options, "value")) return row_file_pick(file, options, "value", column);
    if (file->table || file->columns != 3 || option_given(options, "lat") ||
        option_given(options, "lon"))
        return true;
    report_note("the values are column 3");
    *column = 2;
    return true;
}

bool point_columns_find(const row_file *file, const option_values *options, bool takes_values,
                        point_columns *out)
{
    if (!file->table && (file->array.rank != 2 || pentad_type_is_complex(file->array.type)))
        return cli_fail("%s: the array is %s of %s; give a real (n, 2) of latitude, longitude",
                        file->name, cli_shape_text(&file->array),
                        pentad_type_name(file->array.type));
    out->value = -1;
    if ((takes_values && !find_values(file, options, &out->value)) ||
        !find_column(file, options, &latitude, out->value, &out->latitude) ||
        !find_column(file, options, &longitude, out->value, &out->longitude))
        return false;
    if (out->latitude == out->longitude)
        return cli_fail("%s: column %s cannot be both coordinates; give two with --lat and --lon",
                        file->name, row_file_column_name(file, out->latitude));
    if (!option_given(options, "lat") || !option_given(options, "lon"))
        report_note("latitude is column %s and longitude is column %s, in degrees",
                    row_file_column_name(file, out->latitude),
                    row_file_column_name(file, out->longitude));
    return true;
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

static inline bool is_out_of_range(double lat, double lon)
{
    return (fabs(lat) > 90) | (lon < -180) | (lon > 360);
}

/* Gives how many are out of range. */
WIDEST_VECTORS static int64_t count_kinds(const point_rows *points, point_tally *tally)
{
    const pentad_array *values = points->values.data ? &points->values : &points->latitudes;
    int64_t bad = 0, missing = 0, missing_values = 0, above_180 = 0, below_0 = 0;
    for (int64_t row = 0; row < points->file.count; row++) {
        const double lat = point_number(&points->latitudes, row);
        const double lon = point_number(&points->longitudes, row),
                     value = point_number(values, row);
        const bool is_missing = isunordered(lat, lon);
        bad += is_out_of_range(lat, lon);
        missing += is_missing;
        missing_values += !is_missing & (value != value);
        above_180 += lon > 180;
        below_0 += lon < 0;
    }
    tally->rows += points->file.count;
    tally->missing += missing;
    tally->missing_values += missing_values;
    tally->above_180 += above_180;
    tally->below_0 += below_0;
    return bad;
}

bool point_tally_add(point_tally *tally, const point_rows *points)
{
    if (count_kinds(points, tally) == 0) return true;
    for (int64_t row = 0;; row++) {
        const double lat = point_number(&points->latitudes, row);
        const double lon = point_number(&points->longitudes, row);
        if (is_out_of_range(lat, lon)) return refuse_point(&points->file, row, lat, lon);
    }
}

bool point_tally_gather(point_tally *tally)
{
    int64_t n[] = {tally->rows, tally->missing, tally->missing_values, tally->above_180,
                   tally->below_0};
    if (!team_combine(n, sizeof n / sizeof *n, PENTAD_COMBINE_SUM)) return false;
    if (!team_leads()) memset(n, 0, sizeof n);
    *tally = (point_tally){n[0], n[1], n[2], n[3], n[4], tally->has_values};
    return true;
}

void point_tally_report_longitudes(const point_tally *tally)
{
    const bool is_to_360 = tally->above_180 > 0;
    const int least = is_to_360 && tally->below_0 == 0 ? 0 : -180;
    report_value("longitude_range", json_pack("[ii]", least, is_to_360 ? 360 : 180));
    if (is_to_360)
        report_note("longitudes run from %s0 to 360: %" PRId64 " above 180 %s read as west",
                    least < 0 ? "-180 to 180 and from " : "", tally->above_180,
                    tally->above_180 == 1 ? "is" : "are");
}

void point_tally_report(const point_tally *tally, const char *fate)
{
    report_value("rows", json_integer(tally->rows));
    report_value("missing", json_integer(tally->missing));
    point_tally_report_longitudes(tally);
    if (tally->missing > 0)
        report_note("%" PRId64 " of %" PRId64 " rows had no coordinates and %s", tally->missing,
                    tally->rows, fate);
    if (tally->has_values) report_value("missing_values", json_integer(tally->missing_values));
    if (tally->missing_values > 0)
        report_note("%s had no value, and count%s only as %s",
                    cli_counted(tally->missing_values, "point"),
                    tally->missing_values == 1 ? "s" : "",
                    tally->missing_values == 1 ? "a point" : "points");
}

/* ---- A whole file ---- */

static bool read_column(const row_file *file, int column, pentad_array *out)
{
    if (file->table)
        return cli_array(PENTAD_FLOAT64, 1, &file->count, out) &&
               table_chosen_numbers(file->table, &(table_choice){&column, 1, out->data, 0});
    *out = pentad_array_select(&file->array, 1, column);
    return out->type == PENTAD_FLOAT64 || cli_array_as(out, PENTAD_FLOAT64, out);
}

bool point_rows_read(const row_file *file, const point_columns *columns, point_rows *out,
                     point_tally *tally)
{
    *out = (point_rows){.file = *file};
    *tally = (point_tally){0};
    if (!read_column(file, columns->latitude, &out->latitudes) ||
        !read_column(file, columns->longitude, &out->longitudes) || !point_tally_add(tally, out))
        return false;
    out->missing = tally->missing;
    return true;
}

bool read_points(const row_file *file, const option_values *options, point_rows *out)
{
    point_columns columns;
    point_tally tally;
    if (!point_columns_find(file, options, false, &columns) ||
        !point_rows_read(file, &columns, out, &tally))
        return false;
    point_tally_report_longitudes(&tally);
    return true;
}
