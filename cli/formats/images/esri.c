/* ESRI's ASCII grid: pairs of a key and a number, then the cells from the top left. */
#include <inttypes.h>
#include <math.h>

#include "arena.h"
#include "error.h"
#include "formats/images/stored.h"
#include "formats/number_list.h"
#include "formats/number_reader.h"
#include "formats/text.h"

enum { COLUMNS, ROWS, X_CORNER, Y_CORNER, X_CENTER, Y_CENTER, SIDE, DX, DY, NODATA, KEYS };

static const char *const keys[KEYS] = {"ncols",     "nrows",       "xllcorner", "yllcorner",
                                       "xllcenter", "yllcenter",   "cellsize",  "dx",
                                       "dy",        "nodata_value"};

/* KEYS for a word that is none. */
static int key_of(table_text word)
{
    int key = 0;
    while (key < KEYS && !text_is(word, keys[key])) key++;
    return key;
}

static table_text text_in(const input_file *file)
{
    const size_t mark = input_starts_with(file, "\xef\xbb\xbf") ? 3 : 0;
    return (table_text){(const char *)file->bytes + mark, file->size - mark};
}

bool esri_matches(const input_file *file)
{
    table_text rest = text_in(file);
    if (rest.length > 256) rest.length = 256;
    parsed_number number;
    return key_of(list_next_word(&rest)) <= ROWS && number_parse(list_next_word(&rest), &number);
}

static bool refuse_word(const input_file *file, table_text word, const char *wanted)
{
    int64_t line = 1;
    for (const char *at = (const char *)file->bytes; at < word.start; at++) line += *at == '\n';
    return cli_fail("%s: line %" PRId64 ": '%s' is not %s", file->name, line, text_excerpt(word),
                    wanted);
}

/* Takes the header off `rest`. A key that it lacks is NaN, or for NODATA the format's default. */
static bool read_header(const input_file *file, table_text *rest, double values[KEYS])
{
    for (int key = 0; key < KEYS; key++) values[key] = key == NODATA ? -9999 : NAN;
    for (table_text ahead = *rest;; *rest = ahead) {
        const table_text name = list_next_word(&ahead), word = list_next_word(&ahead);
        const int key = key_of(name);
        parsed_number number;
        if (key == KEYS) {
            if (!name.length || number_parse(name, &number)) break;
            return refuse_word(file, name, "a number, or a key of an ESRI grid");
        }
        if (!number_parse(word, &number)) return refuse_word(file, word, "a number");
        const double value = values[key] = number.value;
        if (key <= ROWS && !(value >= 1 && value < 0x1p31 && value == floor(value)))
            return refuse_word(file, word, "a count of cells");
        if (key >= SIDE && key <= DY && !(value > 0 && isfinite(value)))
            return refuse_word(file, word, "a length above 0");
    }
    return !isnan(values[COLUMNS] + values[ROWS]) ||
           cli_fail("%s: the header lacks '%s'; it is truncated or damaged", file->name,
                    keys[isnan(values[ROWS]) ? ROWS : COLUMNS]);
}

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

static bool place(const double values[KEYS], image_data *image)
{
    const double dx = either(values[DX], values[SIDE]), dy = either(values[DY], values[SIDE]);
    const double left = either(values[X_CORNER], values[X_CENTER] - dx / 2);
    const double top = either(values[Y_CORNER], values[Y_CENTER] - dy / 2) + values[ROWS] * dy;
    image_set_spacing(image, (double[]){dx, dy, 0}, text_of(""));
    return !isfinite(left + top + dx) || tiff_set_corner(image, left, top);
}

bool esri_read(const input_file *file, stored_image *out)
{
    table_text cells = text_in(file);
    double values[KEYS];
    if (!read_header(file, &cells, values)) return false;
    const int64_t rows = (int64_t)values[ROWS], columns = (int64_t)values[COLUMNS];
    const int64_t count = list_count_words(cells);
    if (count != rows * columns)
        return cli_fail("%s: has %s, but its header says %s of %" PRId64
                        "; it is truncated or damaged",
                        file->name, cli_counted(count, "value"), cli_counted(rows, "row"), columns);

    image_data *image = &out->image;
    if (!image_allocate(image, PENTAD_FLOAT64, 1, rows, columns, 1)) return false;
    double *heights = image->pixels.data;
    const table_text bad = list_read_numbers(cells, heights);
    if (bad.length) return refuse_word(file, bad, "a number");

    image->has_nodata = true;
    image->nodata = values[NODATA];
    /* The lowest float32 is a usual mark, and the header may give it to fewer digits. */
    for (int64_t k = 0; image->nodata <= -3.4e38 && k < count; k++)
        if (heights[k] <= -3.4e38) heights[k] = image->nodata;
    return place(values, image);
}
